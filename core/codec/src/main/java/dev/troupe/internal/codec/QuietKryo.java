package dev.troupe.internal.codec;

import java.lang.invoke.MethodHandles;

/**
 * Keeps Kryo from probing {@code sun.misc.Unsafe}, at which the JVM would print a warning. Kryo reads its switch once,
 * so the switch is then put back, and a user's own copy of Kryo is not affected.
 */
final class QuietKryo {
    private static final String SWITCH = "kryo.unsafe";

    static {
        String before = System.setProperty(SWITCH, "false");
        try {
            MethodHandles.lookup().ensureInitialized(com.esotericsoftware.kryo.kryo5.util.Util.class);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        } finally {
            if (before == null) {
                System.clearProperty(SWITCH);
            } else {
                System.setProperty(SWITCH, before);
            }
        }
    }

    private QuietKryo() {}

    /** Must come before the first use of Kryo. The class's initializer does the work, once. */
    static void prepare() {}
}
