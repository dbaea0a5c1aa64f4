package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.code.SystemLoader;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads the JDK's private fields. Many of its defaults have no getter, and others' getters make one, which would fix
 * settings that the program has yet to give.
 */
final class JdkFields {
    private static final Map<String, MethodHandle> GETTERS = new ConcurrentHashMap<>();

    private static final Map<String, Optional<Class<?>>> CLASSES = new ConcurrentHashMap<>();

    private JdkFields() {}

    /** Returns whether a class of that internal name has been initialized. */
    static boolean isInUse(String owner) {
        Class<?> type = find(owner);
        return type != null && ClassFiles.isInitialized(type);
    }

    private static @Nullable Class<?> find(String owner) {
        return CLASSES.computeIfAbsent(owner, JdkFields::load).orElse(null);
    }

    private static Optional<Class<?>> load(String owner) {
        try {
            return Optional.of(Class.forName(owner.replace('/', '.'), false, ClassLoader.getPlatformClassLoader()));
        } catch (ClassNotFoundException _) {
            return Optional.empty(); // This runtime lacks its module.
        }
    }

    /** Sets a static field to null. */
    static void clear(String owner, String field) throws ReflectiveOperationException {
        SystemLoader.trustedLookup()
                .unreflectVarHandle(requireNonNull(find(owner)).getDeclaredField(field))
                .setVolatile((Object) null);
    }

    /** Returns null if the class is not in use. */
    static @Nullable Object ofClass(String owner, String field) {
        Class<?> type = find(owner);
        return type == null || !ClassFiles.isInitialized(type) ? null : read(type, field, null);
    }

    static @Nullable Object ofObject(Object whole, String field) {
        return read(whole.getClass(), field, whole);
    }

    private static @Nullable Object read(Class<?> type, String field, @Nullable Object whole) {
        String name = type.getName() + "." + field;
        try {
            MethodHandle getter = GETTERS.get(name);
            if (getter == null) {
                getter = SystemLoader.trustedLookup().unreflectGetter(type.getDeclaredField(field));
                GETTERS.put(name, getter);
            }
            return whole == null ? getter.invoke() : getter.invoke(whole);
        } catch (Throwable e) {
            throw new SerializationException(
                    "this release of Troupe cannot read " + name + " of JDK " + Runtime.version(), e);
        }
    }
}
