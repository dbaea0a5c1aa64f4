package dev.troupe.internal.cluster;

import java.lang.reflect.Method;

/** Keeps Troupe's libraries from warning a user, whose driver has no JVM flags, about things the user cannot change. */
public final class RuntimeWarnings {
    private static final String SLF4J_VERBOSITY = "slf4j.internal.verbosity";

    private RuntimeWarnings() {}

    /** Call it before anything touches Pekko or asks SLF4J for a logger. */
    public static void silence() {
        // SLF4J warns when there is no logging back end, and the choice of one is the user's.
        System.getProperties().putIfAbsent(SLF4J_VERBOSITY, "ERROR");
        try {
            // The JDK warns once of sun.misc.Unsafe, which Pekko and Scala use. This marks the warning as given.
            Method markWarned = Class.forName("sun.misc.Unsafe").getDeclaredMethod("trySetMemoryAccessWarned");
            markWarned.setAccessible(true);
            markWarned.invoke(null);
        } catch (ReflectiveOperationException | RuntimeException _) {
            // Another JDK may not allow it, and then prints its warning.
        }
    }
}
