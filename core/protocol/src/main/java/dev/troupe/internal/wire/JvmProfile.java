package dev.troupe.internal.wire;

import dev.troupe.internal.spi.Excerpt;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What kind of JVM some work needs.
 *
 * @param isolated whether the JVM may hold only one lease at a time
 * @param process whether it is no JVM at all, but a Process actor that runs a program
 */
public record JvmProfile(boolean isolated, Map<String, String> env, List<String> jvmOptions, boolean process) {
    public static final JvmProfile SHARED = new JvmProfile(false, Map.of(), List.of());
    public static final JvmProfile PROCESS = new JvmProfile(true, Map.of(), List.of(), true);

    public JvmProfile(boolean isolated, Map<String, String> env, List<String> jvmOptions) {
        this(isolated, env, jvmOptions, false);
    }

    /** Adds options, which later win over earlier ones. */
    public JvmProfile withJvmOptions(List<String> options) {
        for (String option : options) {
            if (!option.startsWith("-")) {
                throw new IllegalArgumentException(
                        "a JVM option starts with '-', but this is '" + Excerpt.of(option) + "'");
            }
        }
        return new JvmProfile(
                isolated,
                env,
                Stream.concat(jvmOptions.stream(), options.stream()).toList(),
                process);
    }

    public JvmProfile withEnv(String key, String value) {
        Map<String, String> more = new TreeMap<>(env);
        more.put(key, value);
        return new JvmProfile(isolated, more, jvmOptions, process);
    }

    public JvmProfile asIsolated() {
        return new JvmProfile(true, env, jvmOptions, process);
    }
}
