package dev.troupe.internal.spawn;

import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.JobOrigin;
import java.util.List;
import java.util.StringJoiner;

/** Who runs this process and how, as the jobs that it starts are listed. */
public final class ThisProgram {
    /** Names the user in place of the account, which many may share. */
    public static final String USER_VARIABLE = "TROUPE_USER";

    private static final String COMMAND = "troupe.job-command";
    private static final String NAME = "troupe.job-name";
    private static final int MOST_SHOWN_CHARS = 1000;
    private static final String HIDDEN = "...";

    private ThisProgram() {}

    public static String user() {
        String given = System.getenv(USER_VARIABLE);
        return Excerpt.of(given == null || given.isBlank() ? System.getProperty("user.name") : given.strip());
    }

    public static JobOrigin origin() {
        return new JobOrigin(user(), System.getProperty(COMMAND, cut("java " + javaCommand())));
    }

    /** Has the main class or the jar, and the arguments. The JVM's options, where passwords often are, are not in it. */
    private static String javaCommand() {
        return System.getProperty("sun.java.command", "").replaceFirst("^jdk\\.compiler/\\S+ ", "");
    }

    /** Returns whether a command has said what its jobs are called. */
    public static boolean isNamed() {
        return System.getProperty(NAME) != null;
    }

    /** Returns the name that was given, or else the main class or the jar. */
    public static String name() {
        String main = javaCommand().split(" ", 2)[0];
        return System.getProperty(NAME, Excerpt.of(main.substring(main.lastIndexOf('/') + 1)));
    }

    /** Names its jobs for a file or a program, without the folder. */
    public static void nameFor(String path) {
        System.setProperty(NAME, Excerpt.of(path.substring(path.lastIndexOf('/') + 1)));
    }

    public static void startedAs(List<String> words) {
        System.setProperty(COMMAND, shown(words));
    }

    /** Variables are how secrets are passed, so their values are not shown. */
    private static String lessSecret(List<String> words, int index) {
        String word = words.get(index);
        if (index >= 2
                && words.get(index - 2).matches("--?genv|-env")
                && !words.get(index - 1).contains("=")) {
            return HIDDEN;
        }
        return index >= 1 && words.get(index - 1).matches("--?(g?env|x)")
                ? word.replaceFirst("(?s)=.*", "=" + HIDDEN)
                : word.replaceFirst("(?s)^((?:--?g?env=|-x=?)[^=]+=).*", "$1" + HIDDEN);
    }

    /** Returns a command as users would type it, less the values of variables, and cut to a length that lists can hold. */
    public static String shown(List<String> words) {
        StringJoiner line = new StringJoiner(" ");
        for (int i = 0; i < words.size() && line.length() <= 2 * MOST_SHOWN_CHARS; i++) {
            String word = lessSecret(words, i);
            line.add(
                    word.matches("[\\p{L}\\p{N}_@%+=:,./-]+") || word.indexOf(0) >= 0
                            ? word
                            : ShellQuoting.quote(word));
        }
        return cut(line.toString());
    }

    private static String cut(String line) {
        return line.codePointCount(0, line.length()) <= MOST_SHOWN_CHARS
                ? line
                : line.substring(0, line.offsetByCodePoints(0, MOST_SHOWN_CHARS)) + "...";
    }
}
