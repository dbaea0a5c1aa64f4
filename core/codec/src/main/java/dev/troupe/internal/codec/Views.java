package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Properties;
import java.util.Queue;
import java.util.SequencedCollection;
import java.util.SequencedMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Spliterator;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Delayed;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's collections that cannot be taken apart, most of them views. One that travels alone arrives as a copy that
 * compares and orders as it did. One that travels with what it shows must not drift apart from that unnoticed.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class Views {
    private static final Pattern REVERSED =
            Pattern.compile("java\\.util\\..*(Reverse\\w*View(\\$Rand)?|CopyOnWriteArrayList\\$Reversed)");

    /** What a field or a cast may expect of the copy. */
    private static final List<Class<?>> KINDS = List.of(
            SequencedCollection.class,
            SequencedMap.class,
            NavigableSet.class,
            NavigableMap.class,
            Deque.class,
            BlockingQueue.class,
            ConcurrentMap.class);

    private static final Set<Class<?>> SYNCHRONIZED = Set.of(
            Collections.synchronizedSet(Set.of()).getClass(),
            Collections.synchronizedCollection(Set.of()).getClass());

    private Views() {}

    private enum Part {
        KEYS,
        VALUES,
        ENTRIES,
        DESCENDING_KEYS;

        @Nullable
        Object of(Map<?, ?> map) {
            return switch (this) {
                case KEYS -> map.keySet();
                case VALUES -> map.values();
                case ENTRIES -> map.entrySet();
                case DESCENDING_KEYS -> map instanceof TreeMap<?, ?> tree ? tree.descendingKeySet() : null;
            };
        }
    }

    private record PartOf(Map<?, ?> map, Part part) implements Substitutes.Recipe {
        @Override
        public Object make() {
            return requireNonNull(part.of(map));
        }
    }

    private record KeyOrder(Comparator<Object> ofEntries) implements Comparator<Object> {
        @Override
        public int compare(Object a, Object b) {
            return ofEntries.compare(new AbstractMap.SimpleEntry<>(a, a), new AbstractMap.SimpleEntry<>(b, b));
        }
    }

    private record Reversed(Object backing) implements Substitutes.Recipe {
        @Override
        public Object make() {
            return reversed(backing);
        }
    }

    private record Delays(List<Delayed> members) implements Substitutes.Recipe {
        @Override
        public Object make() {
            return new DelayQueue<>(members);
        }
    }

    private record NoWeakKeys() implements Substitutes.Recipe {
        @Override
        public Object make() {
            return new WeakHashMap<>();
        }
    }

    static boolean isReversed(Class<?> type) {
        return REVERSED.matcher(type.getName()).matches();
    }

    private static Object reversed(Object view) {
        return view instanceof SequencedMap<?, ?> map ? map.reversed() : ((SequencedCollection<?>) view).reversed();
    }

    /** Returns what to write in place of a collection or map. */
    static Object substitute(Object view) {
        Class<?> type = view.getClass();
        if (view instanceof WeakHashMap<?, ?> weak) {
            if (!weak.isEmpty()) {
                throw new NotEncodableException(
                        type.getName(),
                        "nothing would hold its keys where it arrives, so its entries would vanish; copy it to a HashMap");
            }
            return new NoWeakKeys();
        } else if (view instanceof DelayQueue<?> queue) {
            return new Delays(new ArrayList<>(queue));
        } else if ((view instanceof SequencedCollection || view instanceof SequencedMap) && isReversed(type)) {
            return new Reversed(reversed(view));
        }
        if (ClassLayout.enclosingOf(type) == IdentityHashMap.class) {
            return byIdentity((Collection<?>) view);
        }
        if (type.getName().matches("java\\.util\\..*EntrySet(View)?")) {
            return new PartOf(mapOf((Set<?>) view), Part.ENTRIES);
        }
        Object copy = copyOf(view);
        if (Modifier.isPublic(type.getModifiers())
                || KINDS.stream().anyMatch(kind -> kind.isInstance(view) && !kind.isInstance(copy))) {
            throw new NotEncodableException(
                    type.getName(), "it would arrive as another type; copy it to an ordinary collection");
        }
        return copy;
    }

    @SuppressWarnings("unchecked")
    private static Map<?, ?> mapOf(Set<?> entries) {
        Spliterator<?> order = entries.spliterator();
        Map<Object, Object> map = order.hasCharacteristics(Spliterator.SORTED) && order.getComparator() != null
                ? new TreeMap<>(new KeyOrder((Comparator<Object>) order.getComparator()))
                : new LinkedHashMap<>();
        ((Set<Map.Entry<?, ?>>) entries).forEach(entry -> map.put(entry.getKey(), entry.getValue()));
        return map;
    }

    private static Object byIdentity(Collection<?> view) {
        IdentityHashMap<@Nullable Object, @Nullable Object> map = new IdentityHashMap<>();
        if (!(view instanceof Set)) {
            view.forEach(value -> map.put(new Object(), value));
            return new PartOf(map, Part.VALUES);
        } else if (view.getClass().getSimpleName().equals("KeySet")) {
            view.forEach(key -> map.put(key, null));
            return new PartOf(map, Part.KEYS);
        }
        for (Object each : view) {
            Map.Entry<?, ?> entry = (Map.Entry<?, ?>) each;
            map.put(entry.getKey(), entry.getValue());
        }
        return new PartOf(map, Part.ENTRIES);
    }

    @SuppressWarnings("JdkObsolete") // A LinkedList is the queue that takes null.
    private static Object copyOf(Object view) {
        String name = view.getClass().getName();
        boolean concurrent = name.startsWith("java.util.concurrent.");
        return switch (view) {
            case SortedSet<?> set -> concurrent ? new ConcurrentSkipListSet<>(set) : new TreeSet<>(set);
            case Set<?> set -> new LinkedHashSet<>(set);
            case Queue<?> queue -> new LinkedList<>(queue);
            case List<?> list
            when name.startsWith("java.util.ImmutableCollections") ->
                Collections.unmodifiableList(new ArrayList<>(list));
            case List<?> list when concurrent -> new CopyOnWriteArrayList<>(list);
            case Collection<?> collection -> new ArrayList<>(collection);
            case SortedMap<?, ?> map -> new TreeMap<>(map);
            default -> new LinkedHashMap<>((Map<?, ?>) view);
        };
    }

    /** Looks for the backing of each view in a draft. Returns whether it found any, so that a new draft is due. */
    @SuppressWarnings("ByteBufferBackingArray") // The offset is written with the buffer.
    static boolean link(WriteContext writing, References written) {
        if (writing.views.isEmpty() || writing.links != null) {
            return false;
        }
        IdentityHashMap<Object, Object> links = new IdentityHashMap<>();
        Set<Object> others = Collections.newSetFromMap(new IdentityHashMap<>());
        List<List<?>> sublists = new ArrayList<>();
        List<Map.Entry<?, ?>> entries = new ArrayList<>();
        List<Map<?, ?>> maps = new ArrayList<>();
        for (Object view : writing.views) {
            if (view instanceof ByteBuffer buffer) {
                if (written.idOf(buffer.array()) >= 0) {
                    links.put(buffer, buffer.array());
                }
            } else if (view instanceof List<?> list) {
                sublists.add(list);
            } else if (view instanceof Map.Entry<?, ?> entry) {
                entries.add(entry);
            } else {
                others.add(view);
            }
        }
        if (!others.isEmpty() || !entries.isEmpty()) {
            List<Object> wrappers =
                    others.stream().filter(Views::isSynchronized).toList();
            // A LinkedHashMap makes a backward view anew each time, but the reverse of that is the one that it keeps.
            IdentityHashMap<Object, List<Object>> backwards = new IdentityHashMap<>();
            others.stream()
                    .filter(view -> ClassLayout.enclosingOf(view.getClass()) == LinkedHashMap.class)
                    .forEach(view -> backwards
                            .computeIfAbsent(reversed(view), _ -> new ArrayList<>())
                            .add(view));
            written.forEachWritten((object, _) -> {
                if (object instanceof Map<?, ?> map
                        && (ClassLayout.isJdk(map.getClass()) || map instanceof HashMap || map instanceof TreeMap)) {
                    maps.add(map);
                    // A map keeps the views that it has handed out.
                    for (Part part : Part.values()) {
                        Object view = part.of(map);
                        if (others.contains(view)
                                || (map instanceof Hashtable && view != null && written.idOf(view) >= 0)) {
                            links.put(view, new PartOf(map, part));
                        }
                        for (Object backward : backwards.getOrDefault(view, List.of())) {
                            links.put(view, new PartOf(map, part));
                            links.put(backward, new Reversed(requireNonNull(view)));
                        }
                        if (map instanceof Properties && view instanceof Collection<?> fresh) {
                            wrappers.stream()
                                    .filter(wrapper -> isLike((Collection<?>) wrapper, fresh, map))
                                    .forEach(wrapper -> links.put(wrapper, new PartOf(map, part)));
                        }
                    }
                }
            });
        }
        for (Object view : others) {
            if (view instanceof SortedSet<?> range && !links.containsKey(view) && isRange(range)) {
                refuseBesideItsWhole(range, writing, written);
            } else if (ClassLayout.enclosingOf(view.getClass()) == SequencedMap.class) {
                refuseBesideItsMap((Collection<?>) view, writing, written);
            }
        }
        if (!entries.isEmpty()) {
            MapEntries.link(entries, maps, writing, links);
        }
        Sublist.link(sublists, written, writing.copies, links);
        writing.links = links;
        return !links.isEmpty() || writing.hasBlame();
    }

    /** The views of a Properties are such wrappers, made anew each time. */
    static boolean isSynchronized(Object object) {
        return SYNCHRONIZED.contains(object.getClass());
    }

    /** Returns whether a wrapper is the same view of a map as a fresh one. It gives its map away by locking it. */
    private static boolean isLike(Collection<?> wrapper, Collection<?> fresh, Map<?, ?> map) {
        boolean[] locks = {false};
        var _ = wrapper.toArray(size -> {
            locks[0] = Thread.holdsLock(map);
            return new Object[size];
        });
        return locks[0]
                && wrapper.spliterator().getClass() == fresh.spliterator().getClass()
                && new ArrayList<>(wrapper).equals(new ArrayList<>(fresh));
    }

    /** Nothing tells which map a sequenced view of a sorted or reversed map shows, but that it has the same content. */
    private static void refuseBesideItsMap(Collection<?> view, WriteContext writing, References written) {
        written.forEachWritten((object, _) -> {
            if (object instanceof SequencedMap<?, ?> map
                    && map.size() == view.size()
                    && writing.copies.stream().noneMatch(copy -> copy instanceof PartOf part && part.map == map)
                    && Stream.<Collection<?>>of(map.keySet(), map.values(), map.entrySet())
                            .map(part -> new ArrayList<Object>(part))
                            .anyMatch(part -> part.equals(new ArrayList<>(view))
                                    || part.reversed().equals(new ArrayList<>(view)))) {
                var _ = writing.blame(
                        view,
                        "it is a view, and would no longer follow the map that travels with it; send keySet(), values()"
                                + " or entrySet(), or take the view where it is used");
            }
        });
    }

    /** Returns whether a sorted set is a range of another, or runs backwards. Only its spliterator gives that away. */
    static boolean isRange(SortedSet<?> set) {
        String kind = set.spliterator().getClass().getName();
        return kind.contains("SubMap") || kind.contains("Descending");
    }

    private static void refuseBesideItsWhole(SortedSet<?> range, WriteContext writing, References written) {
        written.forEachWritten((object, _) -> {
            SortedSet<?> whole = switch (object) {
                case TreeSet<?> set when !isRange(set) -> set;
                case TreeMap<?, ?> map -> map.navigableKeySet();
                default -> null;
            };
            if (whole != null && writing.copies.stream().noneMatch(copy -> copy == object) && covers(whole, range)) {
                var _ = writing.blame(
                        range,
                        "it is a view, and would no longer follow the sorted collection that travels with it; copy it"
                                + " with new TreeSet<>(...), or take the view where it is used");
            }
        });
    }

    private static boolean covers(SortedSet<?> whole, SortedSet<?> range) {
        try {
            return whole.containsAll(range);
        } catch (ClassCastException | NullPointerException otherKeys) {
            return false;
        }
    }
}
