package dev.troupe.internal.codec;

import dev.troupe.SerializationException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the classes that an encoding names. */
final class Classes {
    private final ClassLoader users;

    /** Bounded by the classes that the loaders can define. */
    private final Map<String, Class<?>> found = new ConcurrentHashMap<>();

    Classes(ClassLoader users) {
        this.users = users;
    }

    Class<?> named(String name) {
        Class<?> type = found.get(name);
        if (type == null) {
            type = load(name);
            found.put(name, type);
        }
        return type;
    }

    private Class<?> load(String name) {
        Class<?> type = name.startsWith("dev.troupe.internal.") ? ours(name) : Class.forPrimitiveName(name);
        try {
            return type != null ? type : Class.forName(name, false, users);
        } catch (ClassNotFoundException e) {
            throw new SerializationException(
                    "cannot deserialize a value: the class " + name + " is not on this process's class path", e);
        }
    }

    /** A driver's class path may hold a second copy of this module, whose classes the runtime would not recognize. */
    private static @Nullable Class<?> ours(String name) {
        try {
            Class<?> type = Class.forName(name, false, Classes.class.getClassLoader());
            return type.getProtectionDomain().equals(Classes.class.getProtectionDomain()) ? type : null;
        } catch (ClassNotFoundException e) {
            return null;
        }
    }
}
