package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.Codecs.copyThroughView;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Task;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Any graph of users' objects and the JDK's containers arrives with the same shape, and its tables still work. */
@SuppressWarnings({"JdkObsolete", "IdentityHashMapUsage", "ReferenceEquality"})
class GraphPropertiesTest {
    private static class Node implements Comparable<Node> {
        static final Node NONE = new Node(-1);

        Object links;
        transient Object more;
        final String name;

        Node(int number) {
            name = "n" + number;
        }

        @Override
        public int compareTo(Node other) {
            return name.compareTo(other.name);
        }
    }

    private static final class Named extends Node {
        Named(int number) {
            super(number);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Named that && name.equals(that.name);
        }

        @Override
        public int hashCode() {
            return name.hashCode();
        }
    }

    private record Edge(Node from, Node to) {}

    private record Box(Object content) {}

    private static final class Generator {
        final Random random;
        final List<Node> nodes;
        final List<Object> made = new ArrayList<>();

        Generator(long seed) {
            random = new Random(seed);
            nodes = IntStream.range(0, 1 + random.nextInt(8))
                    .mapToObj(i -> random.nextBoolean() ? new Named(i) : new Node(i))
                    .toList();
            for (Node node : nodes) {
                node.links = value(3);
                node.more = random.nextInt(4) == 0 ? value(1) : null;
            }
        }

        Node node() {
            return nodes.get(random.nextInt(nodes.size()));
        }

        <T> List<T> some(Supplier<T> each) {
            return Stream.generate(each).limit(random.nextInt(5)).toList();
        }

        Object key() {
            return switch (random.nextInt(6)) {
                case 0 -> new Edge(node(), node());
                case 1 -> List.of(node(), "key");
                case 2 -> List.of(TimeUnit.values()).get(random.nextInt(7));
                default -> node();
            };
        }

        <K> Map<K, Object> fill(Map<K, Object> map, Supplier<K> keys, int depth) {
            some(keys).forEach(key -> map.put(key, value(depth - 1)));
            return map;
        }

        Object value(int depth) {
            Object value = depth <= 0 || random.nextInt(5) == 0 ? leaf() : container(depth);
            made.add(value);
            return value;
        }

        Object leaf() {
            return switch (random.nextInt(8)) {
                case 0 -> random.nextLong();
                case 1 -> "text" + random.nextInt(3);
                case 2 -> random.doubles(random.nextInt(2000)).toArray();
                case 3 -> ByteBuffer.allocate(16).putLong(random.nextLong()).limit(8 + random.nextInt(9));
                case 4 -> made.isEmpty() ? node() : made.get(random.nextInt(made.size()));
                default -> node();
            };
        }

        Object container(int depth) {
            Supplier<Object> inner = () -> value(depth - 1);
            return switch (random.nextInt(22)) {
                case 0 -> new ArrayList<>(some(inner));
                case 1 -> new LinkedList<>(some(inner));
                case 2 -> List.copyOf(some(inner));
                case 3 -> some(inner).toArray();
                case 4 -> new HashSet<>(some(this::key));
                case 5 -> new LinkedHashSet<>(some(this::key));
                case 6 -> Set.copyOf(some(this::key));
                case 7 -> new TreeSet<>(some(this::node));
                case 8 -> new PriorityQueue<>(some(this::node));
                case 9 -> fill(new HashMap<>(), this::key, depth);
                case 10 -> fill(new LinkedHashMap<>(4, 0.75f, true), this::key, depth);
                case 11 -> fill(new ConcurrentHashMap<>(), this::key, depth);
                case 12 -> fill(new Hashtable<>(), this::key, depth);
                case 13 -> fill(new IdentityHashMap<>(), this::node, depth);
                case 14 -> fill(new TreeMap<>(Comparator.<Node>reverseOrder()), this::node, depth);
                case 15 -> Map.copyOf(fill(new HashMap<>(), this::key, depth));
                case 16 -> fill(new HashMap<>(), this::key, depth).keySet();
                case 17 -> new ArrayList<>(some(inner)).reversed();
                case 18 -> Optional.of(inner.get());
                case 19 -> new AtomicReference<>(inner.get());
                case 20 -> new Box(inner.get());
                default -> {
                    Object captured = inner.get();
                    yield (Task<Object>) () -> captured;
                }
            };
        }
    }

    /** Spells a graph out, with a number for each object that it has met before, and checks each table on the way. */
    private static final class Description {
        final Map<Object, Integer> numbers = new IdentityHashMap<>();
        final StringBuilder text = new StringBuilder();

        static String of(Object root) throws Exception {
            Description description = new Description();
            description.add(root);
            return description.text.toString();
        }

        static String label(Object key) {
            return switch (key) {
                case Node node -> node.name;
                case Edge edge -> edge.from.name + ">" + edge.to.name;
                case List<?> list -> "[" + label(list.getFirst());
                default -> key.toString();
            };
        }

        static List<?> ordered(Collection<?> keys, boolean sequenced) {
            keys.forEach(key -> assertTrue(keys.contains(key), label(key)));
            return sequenced
                    ? List.copyOf(keys)
                    : keys.stream()
                            .sorted(Comparator.comparing(Description::label))
                            .toList();
        }

        void add(Object value) throws Exception {
            if (value == null || value instanceof Long || value instanceof String || value instanceof Enum) {
                text.append(value).append(' ');
                return;
            }
            Integer number = numbers.putIfAbsent(value, numbers.size());
            if (number != null) {
                text.append('#').append(number).append(' ');
                return;
            }
            // A key set that travels alone arrives as a set with an order.
            boolean keySet =
                    value instanceof LinkedHashSet || value.getClass().getName().endsWith("KeySet");
            boolean renamed = keySet || value instanceof Task || value instanceof ByteBuffer;
            text.append(renamed ? "" : value.getClass().getName()).append('(');
            switch (value) {
                case Node node ->
                    addAll(Arrays.asList(node.name, node == Node.NONE ? "none" : "", node.links, node.more));
                case Edge edge -> addAll(List.of(edge.from, edge.to));
                case Box box -> add(box.content);
                case Task<?> task -> add(task.call());
                case Optional<?> maybe -> add(maybe.orElseThrow());
                case AtomicReference<?> reference -> add(reference.get());
                case double[] doubles -> text.append(Arrays.hashCode(doubles));
                case ByteBuffer buffer -> text.append(List.of(buffer.getLong(0), buffer.position(), buffer.limit()));
                case Object[] array -> addAll(Arrays.asList(array));
                case Set<?> set -> addAll(ordered(set, keySet || set instanceof SequencedSet));
                case Collection<?> collection -> addAll(collection);
                case Map<?, ?> map -> {
                    Map<Object, Object> values = new IdentityHashMap<>(map);
                    for (Object key : ordered(map.keySet(), map instanceof SequencedMap)) {
                        add(key);
                        add(values.get(key));
                    }
                }
                default -> throw new AssertionError(value);
            }
            text.append(')');
        }

        void addAll(Collection<?> values) throws Exception {
            for (Object value : values) {
                add(value);
            }
        }
    }

    @Property(tries = 1000, seed = "17")
    void aGraphArrivesAsItWas(@ForAll long seed) throws Exception {
        Generator generator = new Generator(seed);
        Node end = new Node(99);
        end.links = Node.NONE;
        Object root = new Object[] {generator.value(2), generator.node(), end};

        assertEquals(Description.of(root), Description.of(seed % 2 == 0 ? copy(root) : copyThroughView(root)));
    }
}
