package dev.troupe.internal.spawn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;

public final class ShellQuoting {
    private ShellQuoting() {}

    /**
     * Returns one word that the shell reads as exactly this text. Plain words are quoted too, as some are keywords.
     *
     * @throws IllegalArgumentException if it has a NUL, which no argument of a program can
     */
    public static String quote(String text) {
        if (text.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("'" + Excerpt.of(text.replace("\0", "\\0"))
                    + "' has a NUL character, so it cannot be passed to a program");
        }
        return "'" + text.replace("'", "'\\''") + "'";
    }

    /** Returns the command line that the shell splits into exactly these words. */
    public static String line(List<String> words) {
        return words.stream().map(ShellQuoting::quote).collect(Collectors.joining(" "));
    }

    /** Returns {@code bin/jdk.bash}, for a script that starts a JVM on another machine. */
    public static String jdkFunctions() {
        return script(ShellQuoting.class, "jdk.bash");
    }

    public static String script(Class<?> beside, String name) {
        try (InputStream text = requireNonNull(beside.getResourceAsStream(name), name)) {
            return new String(text.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
