package dev.troupe.internal.wire;

import dev.troupe.internal.spi.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    // Options that say what work has from its submitter. The node acts on them, and none goes on a command line.
    private static final String INHERITED = "-Dtroupe.inherited.";
    private static final String FOLDER = INHERITED + "folder=";
    private static final String ASSERTION = INHERITED + "assertion=";
    private static final String PROPERTY = INHERITED + "property=";

    /** Says that the folder is a submitted job's, which is another in each attempt and goes with the job. */
    public static final String SHIPPED_FOLDER = INHERITED + "shipped";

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

    /** Returns the option by which a JVM starts in a folder, if its node has that. */
    public static String folder(String path) {
        return FOLDER + path;
    }

    /** Takes an option such as {@code -ea}. */
    public static String inheritedAssertion(String option) {
        return ASSERTION + option;
    }

    public static String inheritedProperty(String key, String value) {
        return PROPERTY + key + '\0' + value;
    }

    /** Returns whether an option is the same for all of a job's work. */
    public static boolean isFixedByDriver(String option) {
        return option.startsWith(FOLDER) || option.startsWith(ASSERTION) || option.equals(SHIPPED_FOLDER);
    }

    public Optional<String> folder() {
        return valuesOf(FOLDER).findFirst();
    }

    public Map<String, String> inheritedProperties() {
        Map<String, String> properties = new TreeMap<>();
        valuesOf(PROPERTY).map(pair -> pair.split("\0", 2)).forEach(pair -> properties.put(pair[0], pair[1]));
        return properties;
    }

    /** Returns what its JVM is started with. */
    public List<String> commandLine() {
        return Stream.concat(valuesOf(ASSERTION), jvmOptions.stream().filter(option -> !option.startsWith(INHERITED)))
                .toList();
    }

    private Stream<String> valuesOf(String prefix) {
        return jvmOptions.stream()
                .filter(option -> option.startsWith(prefix))
                .map(option -> option.substring(prefix.length()));
    }

    public JvmProfile withoutShippedFolder() {
        return jvmOptions.contains(SHIPPED_FOLDER) ? without(FOLDER).without(SHIPPED_FOLDER) : this;
    }

    /** Returns it for work that outlives its job. No node has the folder that replaces a shipped one, so each takes a stand-in. */
    public JvmProfile lasting() {
        return jvmOptions.contains(SHIPPED_FOLDER)
                ? withoutShippedFolder().withJvmOptions(List.of(folder("/troupe-submitted-jobs")))
                : this;
    }

    public JvmProfile withoutInheritedProperties() {
        return without(PROPERTY);
    }

    /** Returns it with another's folder and inherited properties, but for those that its own options set. It is isolated if either is. */
    public JvmProfile inheritingFrom(JvmProfile other) {
        List<String> options = new ArrayList<>(withoutInheritedProperties().without(FOLDER).jvmOptions);
        other.lasting().folder().ifPresent(path -> options.add(folder(path)));
        other.inheritedProperties().forEach((key, value) -> {
            if (!sets(key)) {
                options.add(inheritedProperty(key, value));
            }
        });
        return new JvmProfile(isolated || other.isolated, env, List.copyOf(options), process);
    }

    public boolean sets(String property) {
        return jvmOptions.stream().anyMatch(option -> (option + "=").startsWith("-D" + property + "="));
    }

    private JvmProfile without(String prefix) {
        return new JvmProfile(
                isolated,
                env,
                jvmOptions.stream().filter(option -> !option.startsWith(prefix)).toList(),
                process);
    }

    /** Variables and properties are how secrets are passed, so no log shows their values. */
    @Override
    public String toString() {
        return "JvmProfile[" + (process ? "process" : isolated ? "isolated" : "shared") + ", " + env.keySet() + ", "
                + commandLine() + "]";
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
