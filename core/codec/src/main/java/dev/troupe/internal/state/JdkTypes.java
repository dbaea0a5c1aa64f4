package dev.troupe.internal.state;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The JDK's types that a state stores under tags of their own. The tags are part of the format. */
final class JdkTypes {
    /** Those whose text is their value. Their tag is their simple name. */
    static final Map<Class<?>, Function<String, Object>> TEXTS = Map.ofEntries(
            Map.entry(Byte.class, Byte::valueOf),
            Map.entry(Short.class, Short::valueOf),
            Map.entry(Integer.class, Integer::valueOf),
            Map.entry(Long.class, Long::valueOf),
            Map.entry(Float.class, Float::valueOf),
            Map.entry(Double.class, Double::valueOf),
            Map.entry(Character.class, text -> text.charAt(0)),
            Map.entry(BigInteger.class, BigInteger::new),
            Map.entry(BigDecimal.class, BigDecimal::new),
            Map.entry(StringBuilder.class, StringBuilder::new),
            Map.entry(UUID.class, UUID::fromString),
            Map.entry(Instant.class, Instant::parse),
            Map.entry(Duration.class, Duration::parse),
            Map.entry(LocalDate.class, LocalDate::parse),
            Map.entry(LocalTime.class, LocalTime::parse),
            Map.entry(LocalDateTime.class, LocalDateTime::parse),
            Map.entry(OffsetDateTime.class, OffsetDateTime::parse));

    static final Map<String, Class<?>> TEXT_TAGS =
            TEXTS.keySet().stream().collect(Collectors.toMap(Class::getSimpleName, type -> type));

    /** {@code List} and {@code Set} are those that cannot be changed. */
    @SuppressWarnings("JdkObsolete") // Users' states have them.
    static final Map<String, Function<List<@Nullable Object>, Object>> COLLECTIONS = Map.ofEntries(
            Map.entry("List", Collections::unmodifiableList),
            Map.entry("Set", elements -> Collections.unmodifiableSet(new LinkedHashSet<>(elements))),
            Map.entry("Arrays.asList", elements -> Arrays.asList(elements.toArray())),
            Map.entry("ArrayList", ArrayList::new),
            Map.entry("LinkedList", LinkedList::new),
            Map.entry("ArrayDeque", ArrayDeque::new),
            Map.entry("PriorityQueue", PriorityQueue::new),
            Map.entry("HashSet", HashSet::new),
            Map.entry("LinkedHashSet", LinkedHashSet::new),
            Map.entry("TreeSet", TreeSet::new),
            Map.entry("CopyOnWriteArrayList", CopyOnWriteArrayList::new),
            Map.entry("ConcurrentLinkedQueue", ConcurrentLinkedQueue::new));

    static final Map<String, Function<Map<@Nullable Object, @Nullable Object>, Object>> MAPS = Map.of(
            "Map", Collections::unmodifiableMap,
            "HashMap", HashMap::new,
            "LinkedHashMap", entries -> entries,
            "TreeMap", TreeMap::new,
            "ConcurrentHashMap", ConcurrentHashMap::new,
            "ConcurrentSkipListMap", ConcurrentSkipListMap::new);

    private static final Pattern FIXED = Pattern.compile(
            "java\\.util\\.(ImmutableCollections\\$.*|Collections\\$(Empty|Singleton|Unmodifiable)(List|RandomAccessList|Set|Map))");

    private static final ClassValue<String> TAGS = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
            if (FIXED.matcher(type.getName()).matches()) {
                return List.class.isAssignableFrom(type)
                        ? "List"
                        : Set.class.isAssignableFrom(type) ? "Set" : Map.class.isAssignableFrom(type) ? "Map" : "";
            } else if (type.getName().equals("java.util.Arrays$ArrayList")) {
                return "Arrays.asList";
            }
            String name = type.getName().startsWith("java.util.") ? type.getSimpleName() : "";
            return !name.isEmpty() && !type.isMemberClass() && (COLLECTIONS.containsKey(name) || MAPS.containsKey(name))
                    ? name
                    : "";
        }
    };

    private JdkTypes() {}

    /** Returns the tag of a collection or a map, or null if its elements are not all that there is to it. */
    static @Nullable String tagOf(Object container) {
        String tag = TAGS.get(container.getClass());
        return tag.isEmpty() || hasOwnOrder(container) ? null : tag;
    }

    /**
     * Returns what an unmodifiable view shows, or null if it is no view, or one of something that cannot be stored. Only Java's
     * serialization gives that away.
     */
    static @Nullable Object backingOf(Object container) throws IOException {
        if (!isView(container)) {
            return null;
        }
        List<Object> shown = new ArrayList<>();
        try (ObjectOutputStream out = new ObjectOutputStream(OutputStream.nullOutputStream()) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected @Nullable Object replaceObject(Object part) {
                if (isView(part)) {
                    return part;
                }
                shown.add(part);
                return null;
            }
        }) {
            out.writeObject(container);
        }
        return shown.stream()
                .filter(part -> tagOf(part) != null
                        || (part instanceof Serializable && (part instanceof SortedSet || part instanceof SortedMap)))
                .findFirst()
                .orElse(null);
    }

    private static boolean isView(Object container) {
        return container.getClass().getName().startsWith("java.util.Collections$Unmodifiable");
    }

    private static boolean hasOwnOrder(Object container) {
        return switch (container) {
            case SortedSet<?> set -> set.comparator() != null;
            case SortedMap<?, ?> map -> map.comparator() != null;
            case PriorityQueue<?> queue -> queue.comparator() != null;
            case LinkedHashMap<?, ?> map -> isInAccessOrder(map);
            default -> false;
        };
    }

    @SuppressWarnings({"unchecked", "NonApiType"})
    private static boolean isInAccessOrder(LinkedHashMap<?, ?> map) {
        LinkedHashMap<Object, Object> probe = (LinkedHashMap<Object, Object>) map.clone();
        probe.clear();
        probe.put(1, 1);
        probe.put(2, 2);
        probe.put(1, 1);
        return probe.firstEntry().getKey().equals(2);
    }
}
