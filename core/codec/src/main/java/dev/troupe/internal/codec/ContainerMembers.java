package dev.troupe.internal.codec;

import java.io.InvalidObjectException;
import java.lang.reflect.Method;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.BlockingQueue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells which containers depend on the state of their members, and whether they have arrived with all of them. */
@SuppressWarnings("ReferenceEquality")
final class ContainerMembers {
    /** What a table may have beyond the objects of its graph, as enum constants are not counted among those. */
    private static final int UNNUMBERED_KEYS = 1024;

    private static final Pattern TABLE_NAME =
            Pattern.compile("(scala\\.collection|com\\.google\\.common\\.collect)\\..*(Set|[Mm]ap|Table)");

    private static final ClassValue<Boolean> HASHED_BY_IDENTITY = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return type.getMethod("hashCode").getDeclaringClass() == Object.class;
            } catch (NoSuchMethodException | LinkageError e) {
                return false;
            }
        }
    };

    private ContainerMembers() {}

    /** Returns whether making a container of the JDK's looks into members that may be unfinished. */
    static boolean areInspectedBy(Object container) {
        boolean ordered = container instanceof SortedSet
                || container instanceof SortedMap
                || container instanceof PriorityQueue
                || container instanceof BlockingQueue;
        if (!(ordered || container instanceof Set || container instanceof Map)) {
            return false;
        }
        try {
            for (Object key : keysOf(container)) {
                if (!isScalar(key) && !(key instanceof Enum) && (ordered || !isHashedByIdentity(key.getClass()))) {
                    return true;
                }
            }
            return false;
        } catch (RuntimeException unfinished) {
            return true;
        }
    }

    static boolean isContainer(@Nullable Object value) {
        return value instanceof Collection || value instanceof Map;
    }

    static boolean isHashedByIdentity(Class<?> type) {
        return HASHED_BY_IDENTITY.get(type);
    }

    static boolean isScalar(@Nullable Object value) {
        return Scalars.includes(value)
                || value instanceof String
                || value instanceof Character
                || value instanceof Short
                || value instanceof Byte;
    }

    /**
     * Returns whether a set or map that is copied field by field may need {@link #rehash}, as its keys may have other
     * hash codes in another process. One with more keys than there are objects computes them, and holds no table.
     */
    static boolean mayMove(Object table, int objects) {
        try {
            return sizeOf(table) <= objects + UNNUMBERED_KEYS
                    && !keysOf(table).stream().allMatch(ContainerMembers::isScalar)
                    && findsAll(table);
        } catch (RuntimeException notIterable) {
            return false;
        }
    }

    @SuppressWarnings("unchecked")
    static void rehash(Object table) throws InvalidObjectException {
        if (findsAll(table)) {
            return;
        }
        int size = sizeOf(table);
        try {
            if (table instanceof Map<?, ?> map) {
                List<Map.Entry<Object, Object>> entries = new ArrayList<>();
                map.forEach((key, value) -> entries.add(new AbstractMap.SimpleEntry<>(key, value)));
                map.clear();
                entries.forEach(entry -> ((Map<Object, Object>) map).put(entry.getKey(), entry.getValue()));
            } else {
                Collection<Object> set = (Collection<Object>) table;
                List<Object> members = new ArrayList<>(set);
                set.clear();
                set.addAll(members);
            }
        } catch (UnsupportedOperationException immutable) {
            size = -1;
        }
        if (sizeOf(table) != size || !findsAll(table)) {
            throw new InvalidObjectException(
                    table.getClass().getName() + " keeps its keys by hash codes that differ from process to process");
        }
    }

    static void checkSize(Object container, int expected) throws InvalidObjectException {
        if (sizeOf(container) != expected) {
            throw new InvalidObjectException(
                    "only " + sizeOf(container) + " of its " + expected
                            + " keys are distinct; one has changed since it was added, or differs only in what does not travel");
        }
    }

    /** Blames a key that no equal key would find where it arrives, and returns whether there is one. */
    static boolean blameFixedHash(WriteContext writing, References written) {
        if (writing.fixedHashes.isEmpty()) {
            return false;
        }
        Set<Object> fixed = Collections.newSetFromMap(new IdentityHashMap<>());
        fixed.addAll(writing.fixedHashes);
        List<Object> keys = new ArrayList<>();
        written.forEachWritten((object, _) -> {
            boolean sorted = object instanceof SortedSet || object instanceof SortedMap;
            if ((object instanceof Set || object instanceof Map) && !sorted) {
                keysOf(object).stream().filter(fixed::contains).limit(1).forEach(keys::add);
            }
        });
        if (!keys.isEmpty()) {
            writing.refuse(
                    keys.getFirst(),
                    "it is a key, and its constructor takes its hash code from an enum's, which differs from process to"
                            + " process; work it out in hashCode(), or from the enum's name()");
        }
        return !keys.isEmpty();
    }

    /** Returns the first suspect whose copy differs from it, or null. */
    static @Nullable Object firstChanged(List<WriteContext.Suspect> suspects, References written, References read) {
        for (WriteContext.Suspect suspect : suspects) {
            Object original = suspect.object();
            Object copy = read.readObject(suspect.id());
            int size = sizeOf(original);
            if (size >= 0 && copy != original && (copy == null || sizeOf(copy) != size || !findsAll(copy))) {
                return original;
            }
            if (copy != original && original instanceof Queue<?> queue && copy instanceof Queue<?> other) {
                Iterator<?> copies = other.iterator();
                for (Object member : queue) {
                    Object found = copies.next();
                    int id = member == null ? -1 : written.idOf(member);
                    if (id >= 0 && read.readObject(id) != found) {
                        return original;
                    }
                }
            }
        }
        return null;
    }

    private static boolean findsAll(Object container) {
        return switch (container) {
            case Map<?, ?> map -> map.keySet().stream().allMatch(map::containsKey);
            case Set<?> set -> set.stream().allMatch(set::contains);
            default -> true;
        };
    }

    private static Collection<?> keysOf(Object container) {
        return container instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) container;
    }

    /** Returns -1 for what is no container. */
    static int sizeOf(@Nullable Object object) {
        return switch (object) {
            case null -> -1;
            case Collection<?> collection -> collection.size();
            case Map<?, ?> map -> map.size();
            default -> TABLE_NAME.matcher(object.getClass().getName()).find() ? statedSize(object) : -1;
        };
    }

    /** Scala's sets and Guava's multimaps are not collections to the JDK. */
    private static int statedSize(Object table) {
        try {
            Method size = table.getClass().getMethod("size");
            return size.trySetAccessible() && size.invoke(table) instanceof Integer count ? count : -1;
        } catch (ReflectiveOperationException e) {
            return -1;
        }
    }
}
