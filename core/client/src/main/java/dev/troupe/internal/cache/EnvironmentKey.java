package dev.troupe.internal.cache;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** An environment as parts of a key. Only digests leave the process, as a value may be a secret. */
public final class EnvironmentKey {
    /** A JVM takes options from these, and so system properties. */
    static final Set<String> JVM_OPTIONS = Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    private static final String PART = "the variable ";

    /** These only name a login or a machine. The manual lists them. */
    private static final Pattern NAMES_ONLY = Pattern.compile(
            "_|PWD|OLDPWD|SHLVL|USER|LOGNAME|MAIL|HOSTNAME|DISPLAY|WINDOWID|TERM_SESSION_ID|TMUX|TMUX_PANE|STY"
                    + "|SSH_.*|XDG_SESSION_.*|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS"
                    + "|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID"
                    + "|CUDA_VISIBLE_DEVICES|TROUPE_HOME|TROUPE_CLUSTER|TROUPE_CREDENTIALS");

    private EnvironmentKey() {}

    /** Returns whether a variable names a login, a machine or a batch job. */
    public static boolean variesByRun(String name) {
        return NAMES_ONLY.matcher(name).matches() || name.matches("TMP(DIR)?|HOST|JOB_(ID|NAME)|(PBS|SGE|SLURMD)_.*");
    }

    public static boolean isVariable(String part) {
        return part.startsWith(PART);
    }

    public static Map<String, String> partsOf(Map<String, String> environment) {
        Map<String, String> parts = new TreeMap<>();
        environment.forEach((name, value) ->
                parts.put(PART + name, new CacheKeys().add(value).finish()));
        return parts;
    }

    /** Returns the parts for the named variables, and if asked, for all others that do more than name a login or a machine. */
    public static Map<String, String> select(Map<String, String> parts, Set<String> named, boolean others) {
        Predicate<String> counts = name ->
                named.contains(name) || (others && !NAMES_ONLY.matcher(name).matches());
        Map<String, String> chosen = new TreeMap<>(parts);
        chosen.keySet().removeIf(part -> !part.startsWith(PART) || !counts.test(part.substring(PART.length())));
        return chosen;
    }
}
