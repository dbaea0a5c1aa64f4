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
public record Profile(boolean isolated, Map<String, String> env, List<String> jvmOptions, boolean process) {
    public static final Profile SHARED = new Profile(false, Map.of(), List.of());
    public static final Profile PROCESS = new Profile(true, Map.of(), List.of(), true);

    public Profile(boolean isolated, Map<String, String> env, List<String> jvmOptions) {
        this(isolated, env, jvmOptions, false);
    }

    /** Adds options, which later win over earlier ones. */
    public Profile withJvmOptions(List<String> options) {
        for (String option : options) {
            if (!option.startsWith("-")) {
                throw new IllegalArgumentException(
                        "a JVM option starts with '-', but this is '" + Excerpt.of(option) + "'");
            }
        }
        return new Profile(
                isolated,
                env,
                Stream.concat(jvmOptions.stream(), options.stream()).toList(),
                process);
    }

    public Profile withEnv(String key, String value) {
        Map<String, String> more = new TreeMap<>(env);
        more.put(key, value);
        return new Profile(isolated, more, jvmOptions, process);
    }

    public Profile asIsolated() {
        return new Profile(true, env, jvmOptions, process);
    }
}
