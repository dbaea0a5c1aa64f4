package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.Codecs.copyThroughView;
import static dev.troupe.internal.codec.UserValuesTest.refusal;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.SerializationException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"JdkObsolete", "IdentityHashMapUsage", "serial"})
class CyclesTest {
    private record Name(String text) {}

    /** Its fields are read in the order of their names, so the edges come before what it is hashed by. */
    private static final class Vertex implements Comparable<Vertex> {
        Object edges;
        final Name name;

        Vertex(String name) {
            this.name = new Name(name);
        }

        @Override
        public int compareTo(Vertex other) {
            return name.text.compareTo(other.name.text);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Vertex that && name.equals(that.name);
        }

        @Override
        public int hashCode() {
            return name.hashCode();
        }
    }

    private static final class Hooked implements Serializable {
        final Set<Hooked> edges = new HashSet<>();
        final int id;
        transient int reads;

        Hooked(int id) {
            this.id = id;
        }

        private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
            stream.defaultReadObject();
            reads++;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Hooked that && id == that.id;
        }

        @Override
        public int hashCode() {
            return id;
        }
    }

    private record Copying(List<Object> members) {
        Copying {
            members = new ArrayList<>(members);
        }
    }

    /** Puts each key where its hash code says, and has no methods for serialization. */
    private static class Table extends AbstractSet<Object> {
        final Object[] slots = new Object[1024];

        @Override
        public boolean add(Object key) {
            int slot = key.hashCode() & 1023;
            while (slots[slot] != null) {
                slot = (slot + 1) & 1023;
            }
            slots[slot] = key;
            return true;
        }

        @Override
        public boolean contains(Object key) {
            for (int slot = key.hashCode() & 1023; slots[slot] != null; slot = (slot + 1) & 1023) {
                if (slots[slot].equals(key)) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public void clear() {
            Arrays.fill(slots, null);
        }

        @Override
        public Iterator<Object> iterator() {
            return Arrays.stream(slots).filter(Objects::nonNull).iterator();
        }

        @Override
        public int size() {
            return (int) Arrays.stream(slots).filter(Objects::nonNull).count();
        }
    }

    private static final class FrozenTable extends Table {
        @Override
        public void clear() {
            throw new UnsupportedOperationException();
        }
    }

    static <T> Map<T, Integer> keyed(Collection<T> keys) {
        return keys.stream().collect(Collectors.toMap(key -> key, _ -> 1));
    }

    @Test
    void everyKindOfTableKeepsItsMembersInACycle() {
        List<Function<List<Vertex>, Object>> kinds = List.of(
                HashSet::new,
                LinkedHashSet::new,
                TreeSet::new,
                Set::copyOf,
                ConcurrentSkipListSet::new,
                CopyOnWriteArraySet::new,
                PriorityQueue::new,
                PriorityBlockingQueue::new,
                all -> Collections.unmodifiableSet(new HashSet<>(all)),
                all -> keyed(all),
                all -> keyed(all).keySet(),
                all -> Map.copyOf(keyed(all)),
                all -> new LinkedHashMap<>(keyed(all)),
                all -> new TreeMap<>(keyed(all)),
                all -> new Hashtable<>(keyed(all)),
                all -> new IdentityHashMap<>(keyed(all)),
                all -> new ConcurrentHashMap<>(keyed(all)),
                all -> new ConcurrentSkipListMap<>(keyed(all)));
        for (Function<List<Vertex>, Object> kind : kinds) {
            List<Vertex> all = Stream.of("d", "a", "c", "b").map(Vertex::new).toList();
            all.forEach(vertex -> vertex.edges = kind.apply(all));

            List<Vertex> copies = copyThroughView(all);

            for (Vertex vertex : copies) {
                Collection<?> edges =
                        vertex.edges instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) vertex.edges;
                String what = all.getFirst().edges.getClass().getName();
                assertEquals(4, edges.size(), what);
                assertTrue(edges.containsAll(copies), what);
                edges.forEach(edge -> assertSame(copies.get(copies.indexOf((Vertex) edge)), edge, what));
                if (edges instanceof Queue<?> queue) {
                    assertEquals(new Vertex("a"), queue.peek(), what);
                }
            }
        }
    }

    @Test
    void anObjectWithItsOwnMethodsIsAWholeKeyAndIsReadOnce() {
        List<Hooked> all = IntStream.range(0, 3).mapToObj(Hooked::new).toList().reversed();
        all.forEach(each -> each.edges.addAll(all));

        List<Hooked> copies = copy(all);

        for (Hooked each : copies) {
            assertEquals(Set.copyOf(copies), each.edges);
            assertTrue(each.edges.containsAll(copies));
            assertEquals(1, each.reads);
        }
    }

    @Test
    void aCycleThatCannotBeRebuiltIsRefusedWithItsField() {
        Vertex vertex = new Vertex("a");
        Vertex holder = new Vertex("holder");
        Copying record = new Copying(List.of(vertex, "more"));
        vertex.edges = record;
        holder.edges = record;

        String message = refusal(holder);

        assertTrue(message.contains("members") && message.contains("Vertex.edges"), message);
    }

    @Test
    void aHandleInACycleIsListedOnce() {
        Vertex vertex = new Vertex("a");
        vertex.edges = new HashMap<>(Map.of(vertex, new Codecs.Token(7)));

        assertEquals(List.of(new Codecs.Token(7)), CODEC.encode(vertex).handles());
        assertEquals(new Codecs.Token(7), ((Map<?, ?>) copy(vertex).edges).get(vertex));
    }

    @Test
    void aTableOfTheUsersFindsKeysThatAreHashedByIdentityOrIsRefused() {
        List<Object> keys = Stream.generate(Object::new).limit(20).toList();
        Table table = new Table();
        Table frozen = new FrozenTable();
        table.addAll(keys);
        frozen.addAll(keys);

        List<Collection<Object>> both = copy(List.of(table, keys));

        assertTrue(both.get(0).containsAll(both.get(1)));
        assertTrue(refusal(frozen).contains("hash codes"));
    }

    @Test
    void keysThatHaveBecomeEqualAreAnErrorAndNotASmallerSet() {
        for (Set<List<Integer>> set : List.<Set<List<Integer>>>of(new HashSet<>(), new LinkedHashSet<>())) {
            List<Integer> changed = new ArrayList<>(List.of(1));
            set.addAll(List.of(changed, List.of(2)));
            changed.set(0, 2);

            Exception failure = assertThrows(SerializationException.class, () -> copy(set));

            assertTrue(failure.getMessage().contains("only 1 of its 2 keys"), failure.getMessage());
        }
    }
}
