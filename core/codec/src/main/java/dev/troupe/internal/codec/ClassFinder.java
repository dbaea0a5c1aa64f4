package dev.troupe.internal.codec;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.WorkerJars;
import java.lang.invoke.SerializedLambda;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

final class ClassFinder {
    private final ClassLoader users;

    /** Bounded by the classes that the loaders can define. */
    private final Map<String, Class<?>> found = new ConcurrentHashMap<>();

    ClassFinder(ClassLoader users) {
        this.users = users;
    }

    /** Returns null unless values come from, or go to, a process that may have other versions of the classes. */
    @Nullable
    CallerVersion peer() {
        return users instanceof CallerVersion peer ? peer : null;
    }

    /** Returns the class to make objects of, where an encoding names this one. */
    Class<?> toInstantiate(String name) {
        CallerVersion peer = peer();
        return peer == null ? named(name) : peer.toInstantiate(named(name));
    }

    /** Returns the class that an encoding names for an object of this one. */
    Class<?> toName(Class<?> type) {
        CallerVersion peer = peer();
        return peer == null ? type : peer.toName(type);
    }

    /** Throws unless the process that reads an object of this class would read it rightly. */
    void checkWritable(Class<?> type) {
        checkNotCopied(type.getName());
        CallerVersion peer = peer();
        if (peer != null) {
            peer.checkFields(type);
        }
    }

    /** Throws unless the process that reads a lambda would give it the body that it has here. */
    void checkWritable(SerializedLambda lambda) {
        CallerVersion peer = peer();
        if (peer != null) {
            peer.checkSameBody(lambda);
        }
    }

    static void checkNotCopied(String className) {
        int mark = className.indexOf(CallerVersion.COPY);
        if (mark >= 0) {
            throw new NotEncodableException(
                    "a function of " + className.substring(0, mark),
                    "it is a caller's version of that class, which exists only in this actor's JVM, as the actor has other code than the caller; make the call from a method of the actor's own class");
        }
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

    /** A driver's class path may hold a second copy of Troupe, whose classes the runtime would not recognize. */
    private static @Nullable Class<?> ours(String name) {
        try {
            Class<?> type = Class.forName(name, false, ClassFinder.class.getClassLoader());
            return WorkerJars.contain(type) ? type : null;
        } catch (ClassNotFoundException e) {
            return null;
        }
    }
}
