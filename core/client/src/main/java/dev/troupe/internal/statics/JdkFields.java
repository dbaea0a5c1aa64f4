package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.code.SystemLoader;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads the JDK's private fields. Many of its defaults have no getter, and others' getters make one, which would fix
 * settings that the program has yet to give.
 */
final class JdkFields {
    private static final Map<String, MethodHandle> GETTERS = new ConcurrentHashMap<>();

    private JdkFields() {}

    /** Returns whether a class of that internal name has been initialized. */
    static boolean isInUse(String owner) {
        Class<?> type = find(owner);
        return type != null && ClassFiles.isInitialized(type);
    }

    private static @Nullable Class<?> find(String owner) {
        try {
            return Class.forName(owner.replace('/', '.'), false, ClassLoader.getPlatformClassLoader());
        } catch (ClassNotFoundException _) {
            return null; // This runtime lacks its module.
        }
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
