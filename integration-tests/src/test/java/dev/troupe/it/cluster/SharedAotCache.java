package dev.troupe.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.Map;

/** One AOT cache for all that tests start from this checkout. Users have one too, and it halves each start. */
public final class SharedAotCache {
    private static final Path HOME = Program.CHECKOUT.resolve("integration-tests/target/aot-home");
    private static boolean built;

    private SharedAotCache() {}

    /** Has a command use the cache, after building it. */
    public static void useIn(Map<String, String> environment) {
        build();
        if (Boolean.getBoolean("tests.aot")) {
            environment.remove("TROUPE_NO_AOT");
            environment.put("TROUPE_AOT_HOME", HOME.toString());
        } else {
            environment.put("TROUPE_NO_AOT", "1");
        }
    }

    /** The first call takes a minute, so only the {@code servers} profile does it, and it must not count against a deadline. */
    public static synchronized void build() {
        if (Boolean.getBoolean("tests.aot") && !built) {
            ProcessBuilder build = new ProcessBuilder(
                            Program.CHECKOUT.resolve("bin/troupe").toString(), "aot")
                    .redirectErrorStream(true);
            build.environment()
                    .putAll(Map.of("TROUPE_HOME", HOME.toString(), "JAVA_HOME", System.getProperty("java.home")));
            build.environment().remove("TROUPE_NO_AOT");
            assertDoesNotThrow(() -> {
                Process process = build.start();
                String output = new String(process.getInputStream().readAllBytes(), UTF_8);
                assertEquals(0, process.waitFor(), output);
            });
            built = true;
        }
    }
}
