package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The objects whose content can be replaced where a final field holds them. */
final class Contents {
    private Contents() {}

    static boolean canBeReplaced(@Nullable Object value) {
        return value instanceof Map
                || value instanceof Collection
                || value instanceof StringBuilder
                || value instanceof AtomicBoolean
                || value instanceof AtomicInteger
                || value instanceof AtomicLong
                || value instanceof AtomicReference
                || (value != null && value.getClass().isArray());
    }

    /** Returns whether it is one of the JDK's arrays or containers that can be changed. */
    static boolean isOpen(Object value) {
        Class<?> type = value.getClass();
        return canBeReplaced(value)
                && OwnCode.isPlatform(type)
                && (type.isArray() || !type.getName().matches(".*(Immutable|Unmodifiable|Empty|Singleton).*"));
    }

    static boolean isContainer(Class<?> type) {
        return Map.class.isAssignableFrom(type) || Collection.class.isAssignableFrom(type);
    }

    /** Returns whether a final field of a type can take other content. */
    static boolean isReplaceable(Class<?> type) {
        return isContainer(type) || type.getName().contains(".Atomic");
    }

    /** Returns whether it is sure that nothing can change it. */
    static boolean isFixed(@Nullable Object value) {
        return value == null
                || (isImmutable(value)
                        && (value instanceof Map<?, ?> map ? map.values() : (Collection<?>) value)
                                .stream()
                                        .allMatch(part -> part instanceof String
                                                || part instanceof Number
                                                || part instanceof Enum));
    }

    /** Returns whether it is as {@code new} makes it. */
    static boolean isBlank(@Nullable Object value) {
        return switch (value) {
            case null -> false;
            case Map<?, ?> map -> map.isEmpty();
            case Collection<?> all -> all.isEmpty();
            case AtomicBoolean flag -> !flag.get();
            case Number number -> number.longValue() == 0;
            case AtomicReference<?> reference -> reference.get() == null;
            case Object[] rows ->
                Arrays.stream(rows)
                        .allMatch(row -> row == null || (row.getClass().isArray() && isBlank(row)));
            default ->
                value.getClass().isArray()
                        && Objects.deepEquals(
                                value, Array.newInstance(value.getClass().componentType(), Array.getLength(value)));
        };
    }

    /** Throws a {@link RuntimeException} if it cannot. */
    @SuppressWarnings({"unchecked", "rawtypes", "SuspiciousSystemArraycopy"})
    static void replace(Object target, @Nullable Object sent) {
        Object source = requireNonNull(sent);
        switch (target) {
            case Map map
            when isImmutable(map) -> ((Map) source).forEach((key, value) -> replacePart(map.get(key), value));
            case List list
            when isImmutable(list) -> {
                for (int i = 0; i < list.size(); i++) {
                    replacePart(list.get(i), ((List) source).get(i));
                }
            }
            case Map map -> {
                map.clear();
                map.putAll((Map) source);
            }
            case List list
            when list.size() == ((List) source).size() -> {
                var elements = ((List) source).iterator();
                list.replaceAll(_ -> elements.next());
            }
            case Collection all -> {
                all.clear();
                all.addAll((Collection) source);
            }
            case StringBuilder text -> text.replace(0, text.length(), source.toString());
            case AtomicBoolean flag -> flag.set(((AtomicBoolean) source).get());
            case AtomicInteger number -> number.set(((AtomicInteger) source).get());
            case AtomicLong number -> number.set(((AtomicLong) source).get());
            case AtomicReference reference -> reference.set(((AtomicReference) source).get());
            default -> {
                int length = Math.max(Array.getLength(target), Array.getLength(source));
                System.arraycopy(source, 0, target, 0, length);
            }
        }
    }

    static boolean isImmutable(Object container) {
        return container.getClass().getName().startsWith("java.util.ImmutableCollections");
    }

    /** Gives an element that must stay where it is the content or the fields of its copy. */
    static void replacePart(@Nullable Object part, @Nullable Object sent) {
        if (canBeReplaced(part)) {
            replace(requireNonNull(part), sent);
            return;
        }
        try {
            for (Class<?> level = requireNonNull(part).getClass();
                    level.getClassLoader() != null && !level.isRecord();
                    level = level.getSuperclass()) {
                for (Field field : level.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                        field.set(part, field.get(sent));
                    }
                }
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
