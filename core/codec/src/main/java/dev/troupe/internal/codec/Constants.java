package dev.troupe.internal.codec;

import dev.troupe.SerializationException;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the objects that a static field holds and that stand for themselves: singletons, typesafe enums and sentinels.
 * Such an object is written with the name of its field, so that the reader can use its own in place of a copy.
 *
 * <p>Fields are looked for in the classes that values have had, those around them, and those beside their lambdas. A
 * field is read, which initializes its class, only when an object of its type is written.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class Constants {
    final Sentinels sentinels = new Sentinels(this);

    private final ClassFinder classes;
    private final Set<Class<?>> met = ConcurrentHashMap.newKeySet();
    final Set<Class<?>> classesMet = Collections.unmodifiableSet(met);
    private final Queue<Class<?>> unsearched = new ConcurrentLinkedQueue<>();
    private final AtomicInteger version = new AtomicInteger();

    // Guarded by this.
    private final Set<Class<?>> holders = new HashSet<>();
    private final Set<Field> fields = new HashSet<>();
    private final List<Class<?>> unscanned = new ArrayList<>();

    Constants(ClassFinder classes) {
        this.classes = classes;
    }

    /** Notes the class of a value or a lambda. It costs no reflection until a graph is written. */
    void meet(Class<?> type) {
        if (!met.contains(type)) {
            unsearched.add(type);
            sentinels.meet(type);
            version.incrementAndGet();
            met.add(type);
        }
    }

    /** Finds the constants among the objects of one class, for one thread. */
    final class Finder {
        private final Class<?> type;
        private final IdentityHashMap<Object, Found> settled = new IdentityHashMap<>();

        /** The fields that may yet be given a value. */
        private List<Field> unsettled = List.of();

        private int seenVersion = -1;

        Finder(Class<?> type) {
            this.type = type;
        }

        /** The owner is the class of the object that refers to this one. */
        @Nullable
        Field fieldOf(Object object, @Nullable Class<?> owner) {
            if (seenVersion != version.get()) {
                seenVersion = version.get();
                unsettled = candidates(type);
            }
            Found found = unsettled.isEmpty() ? null : settle(object);
            if (found == null && !settled.isEmpty()) {
                found = settled.get(object);
            }
            // Any other static object is data: a task may change its copy, and must not change its neighbours'.
            return found != null && (found.unique || owner == type || owner == found.field.getDeclaringClass())
                    ? found.field
                    : null;
        }

        private @Nullable Found settle(Object object) {
            Found found = null;
            List<Field> left = new ArrayList<>();
            for (Field field : unsettled) {
                try {
                    Object value = field.get(null);
                    if (value == null || !Modifier.isFinal(field.getModifiers())) {
                        left.add(field);
                        found = value == object ? new Found(field, true) : found;
                    } else if (value.getClass() == type && !settled.containsKey(value)) {
                        settled.put(value, new Found(field, isUnique(field, value)));
                    }
                } catch (IllegalAccessException | LinkageError _) {
                    // A class that cannot be initialized holds nothing.
                }
            }
            unsettled = left;
            return found;
        }
    }

    private record Found(Field field, boolean unique) {}

    private static boolean isUnique(Field field, Object value) {
        return ClassLayout.isJdk(field.getDeclaringClass())
                || isSingleton(field, value)
                || GraphWalker.cannotChange(value);
    }

    private static boolean isSingleton(Field field, Object value) {
        Class<?> holder = field.getDeclaringClass();
        return field.getName().equals("INSTANCE")
                || (holder.isInstance(value) && hasOnlyPrivateConstructors(holder))
                || (ClassLayout.enclosingOf(holder) == value.getClass()
                        && hasOnlyPrivateConstructors(value.getClass()));
    }

    /** Throws if a copy cannot stand in for a constant, as code would not take it for the same. */
    static void checkCopyWillDo(Field field, Object own, Object copy) {
        Class<?> type = own.getClass();
        boolean link = Stream.of(type.getDeclaredFields())
                .anyMatch(each -> each.getType() == type && !Modifier.isStatic(each.getModifiers()));
        if ((link || isSingleton(field, own)) && !own.equals(copy)) {
            throw differs(field.getDeclaringClass().getName() + "." + field.getName());
        }
    }

    static SerializationException differs(String constant) {
        return new SerializationException("cannot deserialize the constant " + constant
                + ": its content here is not the sender's, and a copy would not be == to it; send its content in an"
                + " ordinary object, have each process read the constant for itself, or make its caches static");
    }

    private static boolean hasOnlyPrivateConstructors(Class<?> type) {
        return !type.isInterface()
                && Stream.of(type.getDeclaredConstructors())
                        .allMatch(each -> each.isSynthetic() || Modifier.isPrivate(each.getModifiers()));
    }

    private List<Field> candidates(Class<?> type) {
        if (ClassLayout.isJdk(type) && type != Object.class) {
            return Stream.of(type.getFields())
                    .filter(field -> Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers()))
                    .filter(field -> field.getType().isAssignableFrom(type) && field.trySetAccessible())
                    .toList();
        }
        List<Field> all;
        synchronized (this) {
            for (Class<?> next = unsearched.poll(); next != null; next = unsearched.poll()) {
                searchAround(next);
            }
            while (type == Object.class && !unscanned.isEmpty()) {
                addSentinelsUsedBy(unscanned.removeLast());
            }
            all = List.copyOf(fields);
        }
        // Sorted, so that an object with two fields has the same name in every process.
        return all.stream()
                .filter(field -> mayHold(field, type))
                .sorted(Comparator.comparing(
                                (Field field) -> !field.getDeclaringClass().isAssignableFrom(type))
                        .thenComparing(Field::toString))
                .toList();
    }

    private static boolean mayHold(Field field, Class<?> type) {
        Class<?> holder = field.getDeclaringClass();
        return field.getType().isAssignableFrom(type)
                && (!ClassLayout.isJdk(field.getType())
                        || type == Object.class
                        || holder.isAssignableFrom(type)
                        || holder == ClassLayout.enclosingOf(type));
    }

    private void searchAround(Class<?> type) {
        if (type.isArray() || !ClassLayout.isOpen(type)) {
            return;
        }
        try {
            if (type.isHidden()) {
                Stream.of(type.getNestHost().getNestMembers()).forEach(this::search);
                return;
            }
            search(type);
            if (hasOnlyPrivateConstructors(type)) {
                Stream.of(type.getDeclaredClasses()).forEach(this::search);
            }
        } catch (LinkageError _) {
            // It names a class that is missing here.
        }
    }

    private void search(@Nullable Class<?> holder) {
        if (holder == null || !ClassLayout.isOpen(holder) || !holders.add(holder)) {
            return;
        }
        unscanned.add(holder);
        try {
            for (Field field : holder.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers())
                        && !field.getType().isPrimitive()
                        && !field.isEnumConstant()
                        && (Modifier.isFinal(field.getModifiers()) || accessorOf(field) != null)
                        && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
            search(holder.getSuperclass());
            Stream.of(holder.getInterfaces()).forEach(this::search);
            search(ClassLayout.enclosingOf(holder));
        } catch (LinkageError _) {
            // As above.
        }
    }

    /** A bare Object has no class to say where it is kept, but the code that compares with it names its field. */
    private void addSentinelsUsedBy(Class<?> user) {
        FieldUse.classFileOf(user).ifPresent(file -> {
            for (PoolEntry entry : file.constantPool()) {
                if (entry instanceof FieldRefEntry used && used.type().equalsString("Ljava/lang/Object;")) {
                    Field field = named(
                            used.owner().asInternalName().replace('/', '.'),
                            used.name().stringValue());
                    if (field != null && Modifier.isFinal(field.getModifiers())) {
                        fields.add(field);
                    }
                }
            }
        });
    }

    /** Returns the {@code getInstance} of a singleton that is made on demand and kept in this field, or null. */
    private static @Nullable Method accessorOf(Field field) {
        Class<?> type = field.getDeclaringClass();
        if (field.getType() != type || !hasOnlyPrivateConstructors(type)) {
            return null;
        }
        List<Method> makers = Stream.of(type.getDeclaredMethods())
                .filter(method -> Modifier.isStatic(method.getModifiers()) && method.getReturnType() == type)
                .filter(method -> !method.isSynthetic() && !Modifier.isPrivate(method.getModifiers()))
                .toList();
        return makers.size() == 1 && makers.getFirst().getParameterCount() == 0 ? makers.getFirst() : null;
    }

    /** Returns a field as a writer has named it, or null if there is none such here. */
    @Nullable
    Field named(String holder, String name) {
        try {
            Field field = classes.named(holder).getDeclaredField(name);
            return Modifier.isStatic(field.getModifiers()) && field.trySetAccessible() ? field : null;
        } catch (NoSuchFieldException | SerializationException | LinkageError e) {
            return null;
        }
    }

    /** Returns this process's value of a constant, or null if it cannot have one. */
    static @Nullable Object valueOf(Field field) {
        try {
            Object value = field.get(null);
            Method accessor = value == null ? accessorOf(field) : null;
            return accessor != null && accessor.trySetAccessible() ? accessor.invoke(null) : value;
        } catch (ReflectiveOperationException | LinkageError e) {
            return null;
        }
    }
}
