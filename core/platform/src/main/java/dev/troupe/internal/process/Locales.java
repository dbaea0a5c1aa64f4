package dev.troupe.internal.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Keeps arguments, variables and file names whole. A JVM encodes them as the locale that it started in does, so in the C
 * locale, or one that is not installed, all but ASCII is lost. Such a JVM of ours is started with {@code LC_ALL=C.UTF-8}
 * instead, and first of all puts the user's value back. {@code use_utf8} in {@code bin/jdk.bash} starts one likewise.
 */
public final class Locales {
    /** The option that says to put {@code LC_ALL} back: "=" and its value, or nothing if it was not set. */
    private static final String USERS = "troupe.lc-all";

    private static final String UTF_8 = "C.UTF-8";

    /** That of arguments, variables and file names. */
    public static final Charset NATIVE = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));

    private static final char UNREADABLE = '\uFFFD';

    private Locales() {}

    /** A class of its own, as it must not be loaded before {@link #restore} has run. */
    private static final class Inherited {
        static final Map<String, String> VARIABLES = new HashMap<>(System.getenv());
    }

    /** Must run before anything reads the environment, as the JDK reads it only once. */
    @SuppressWarnings("restricted") // The JDK has no way of its own to set a variable.
    public static void restore() {
        String users = System.getProperty(USERS);
        if (users == null) {
            return;
        }
        Linker linker = Linker.nativeLinker();
        MethodHandle change = linker.downcallHandle(
                linker.defaultLookup().findOrThrow(users.isEmpty() ? "unsetenv" : "putenv"),
                FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS));
        // The environment goes on using this memory.
        MemorySegment text = Arena.global().allocateFrom("LC_ALL" + users);
        try {
            var _ = (int) change.invokeExact(text);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot set LC_ALL", e);
        }
    }

    /**
     * Prepares the start of a JVM whose main method calls {@link #restore}, once its variables are all set.
     *
     * @throws IOException as {@link #check} does
     */
    public static ProcessBuilder forJvm(ProcessBuilder builder) throws IOException {
        check(builder);
        Map<String, String> env = builder.environment();
        Map<String, String> locale = localeIn(env);
        if (!System.getProperty("os.name").equals("Linux")) {
            return builder;
        }
        if (locale.isEmpty()) {
            env.put("LC_CTYPE", UTF_8);
        } else if (!isKnownToDo(locale) && !goesBeyondAscii(locale)) {
            String users = env.put("LC_ALL", UTF_8);
            List<String> line = new ArrayList<>(builder.command());
            int java = line.indexOf(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString());
            line.add(java + 1, "-D" + USERS + "=" + (users == null ? "" : "=" + users));
            builder.command(line);
        }
        return builder;
    }

    private static Map<String, String> localeIn(Map<String, String> env) {
        return env.entrySet().stream()
                .filter(each -> each.getKey().matches("LANG|LOCPATH|LC_.*"))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static boolean isKnownToDo(Map<String, String> locale) {
        return System.getProperty(USERS) == null
                && !NATIVE.equals(US_ASCII)
                && locale.equals(localeIn(System.getenv()));
    }

    /** Any complaint counts, as one part of a locale that is not installed puts a JVM in the C locale. */
    private static boolean goesBeyondAscii(Map<String, String> locale) {
        ProcessBuilder question = new ProcessBuilder("locale", "charmap").redirectErrorStream(true);
        question.environment().clear();
        question.environment().putAll(locale);
        try (InputStream answer = question.start().getInputStream()) {
            return new String(answer.readAllBytes(), US_ASCII).strip().matches("(?!ANSI_X3.4-1968|.*ASCII)\\S+");
        } catch (IOException noSuchProgram) {
            return false;
        }
    }

    /** Throws if this JVM would put question marks into a program's arguments or variables. */
    public static void check(ProcessBuilder builder) throws IOException {
        for (String argument : builder.command()) {
            check("the argument '" + argument + "'", argument);
        }
        for (Map.Entry<String, String> each : builder.environment().entrySet()) {
            // What is inherited keeps its bytes.
            if (!each.getValue().equals(Inherited.VARIABLES.get(each.getKey()))) {
                check("the variable " + each.getKey(), each.getKey() + each.getValue());
            }
        }
    }

    public static void check(String what, String text) throws IOException {
        if (!NATIVE.newEncoder().canEncode(text)) {
            throw new IOException(what + " cannot be written in " + NATIVE
                    + ", the encoding of the locale that the node's JVM started in" + hint());
        }
    }

    /**
     * Refuses what this JVM was given by the system, if it could not read all of it.
     *
     * @throws IllegalArgumentException if so
     */
    public static String requireReadable(String what, String text) {
        if (text.indexOf(UNREADABLE) >= 0) {
            throw new IllegalArgumentException(what + " has bytes that are not text in " + NATIVE
                    + ", the encoding of this JVM's locale" + hint());
        }
        return text;
    }

    /** Refuses users' text that can only have come from an argument, variable or file name that was read as ASCII. */
    public static void requireUndamaged(String what, String text) {
        if (NATIVE.equals(US_ASCII)) {
            var _ = requireReadable(what, text);
        }
    }

    private static String hint() {
        return NATIVE.name().equals("UTF-8") ? "" : "; start it in a UTF-8 locale, as with LC_ALL=" + UTF_8;
    }
}
