package dev.troupe.internal.statics;

import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.nio.file.Path;
import java.security.Key;
import java.security.KeyPair;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Looks through the objects that a value is made of: containers, and the fields of classes that are not the JDK's. */
final class Parts {
    private static final List<Class<?>> DATA = List.of(
            CharSequence.class,
            Number.class,
            Boolean.class,
            Character.class,
            Enum.class,
            Class.class,
            UUID.class,
            Date.class,
            Calendar.class,
            Path.class,
            File.class,
            URI.class,
            Key.class,
            KeyPair.class,
            Optional.class,
            AtomicBoolean.class);

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> level = type; level != null && !OwnCode.isPlatform(level); level = level.getSuperclass()) {
                for (Field field : OwnCode.fieldsOf(level)) {
                    if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                        fields.add(field);
                    }
                }
            }
            return fields;
        }
    };

    private Parts() {}

    static List<Field> fieldsOf(Object whole) {
        return whole instanceof Enum || whole.getClass().isHidden() ? List.of() : FIELDS.get(whole.getClass());
    }

    static @Nullable Object read(Field field, Object whole) {
        try {
            return field.get(whole);
        } catch (IllegalAccessException e) {
            throw new AssertionError("the field was made accessible", e);
        }
    }

    private static List<@Nullable Object> partsOf(Object whole) {
        List<@Nullable Object> parts = new ArrayList<>();
        switch (whole) {
            case Map<?, ?> map -> {
                parts.addAll(map.keySet());
                parts.addAll(map.values());
            }
            case Collection<?> all -> parts.addAll(all);
            case Object[] array -> parts.addAll(Arrays.asList(array));
            case AtomicReference<?> reference -> parts.add(reference.get());
            case Optional<?> optional -> parts.add(optional.orElse(null));
            default -> fieldsOf(whole).forEach(field -> parts.add(read(field, whole)));
        }
        return parts;
    }

    /** Returns a value and all the objects in it, but for strings and numbers that cannot change. */
    static Set<Object> of(@Nullable Object value) {
        Set<Object> found = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> left = new ArrayDeque<>();
        for (Object whole = new Object[] {value}; whole != null; whole = left.poll()) {
            for (Object part : partsOf(whole)) {
                if (part != null && !isScalar(part) && found.add(part) && !Plans.isLocal(part.getClass())) {
                    left.add(part);
                }
            }
        }
        return found;
    }

    static boolean isScalar(Object part) {
        return part instanceof String
                || (part instanceof Number && OwnCode.isPlatform(part.getClass()) && !Contents.canBeReplaced(part));
    }

    /** Returns whether a program could tell an object from its copy, other than by comparing values with {@code ==}. */
    static boolean hasIdentity(Object part) {
        Class<?> type = part.getClass();
        return OwnCode.isPlatform(type)
                ? Contents.isOpen(part) || part instanceof Date || part instanceof Calendar || part instanceof BitSet
                : !(part instanceof Enum
                        || part instanceof Record
                        || type.isHidden()
                        || Plans.isLocal(type)
                        || type.getName().contains("Immutable"));
    }

    /** Returns whether a value holds what is sure to belong to one JVM: a generator, a resource, a logger or a lock. */
    static boolean isLive(@Nullable Object value) {
        return of(value).stream().anyMatch(Parts::isLivePart);
    }

    private static boolean isLivePart(Object part) {
        return part instanceof RandomGenerator || part instanceof AutoCloseable || Plans.isLocal(part.getClass());
    }

    /** Returns whether a value holds nothing that belongs to one JVM, such as a generator, a client or a thread. */
    static boolean isData(@Nullable Object value) {
        return of(value).stream().allMatch(part -> {
            Class<?> type = part.getClass();
            return !isLivePart(part)
                    && (!OwnCode.isPlatform(type)
                            || Contents.canBeReplaced(part)
                            || type.getName().startsWith("java.time.")
                            || DATA.stream().anyMatch(each -> each.isInstance(part)));
        });
    }
}
