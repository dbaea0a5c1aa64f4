package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.process.Terminals;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** This process's standard error as a terminal, which all its experiments share. It needs no native access. */
final class StandardError {
    private static final Screen.Size USUAL = new Screen.Size(80, 24);
    private static final Pattern LINES_AND_COLUMNS = Pattern.compile("([1-9]\\d{0,4}) ([1-9]\\d{0,4})");
    private static @Nullable StandardError current;

    private final File device;
    private final PrintStream out = System.out;
    private final PrintStream err = System.err;
    private final Screen screen = new Screen(err);
    private final PrintStream sharedOut = screen.sharing(out);
    private final PrintStream sharedErr = screen.sharing(err);
    private final Thread atExit = new Thread(screen::retire, "troupe-tune-screen");
    private int users;

    private StandardError(File device) {
        this.device = device;
    }

    /** Returns null unless the stream is standard error, and that a terminal. Wraps the standard streams until released. */
    @SuppressWarnings("ReferenceEquality")
    static synchronized @Nullable StandardError acquire(PrintStream stream) {
        StandardError terminal = current;
        if (terminal == null) {
            File device = stream == System.err ? Terminals.ofStandardError() : null;
            if (device == null) {
                return null;
            }
            terminal = new StandardError(device);
            try {
                Runtime.getRuntime().addShutdownHook(terminal.atExit);
            } catch (IllegalStateException exiting) {
                return null;
            }
            System.setOut(terminal.sharedOut);
            System.setErr(terminal.sharedErr);
            current = terminal;
        } else if (stream != terminal.err && stream != terminal.sharedErr) {
            return null;
        }
        terminal.users++;
        return terminal;
    }

    /** The last user puts the streams back, unless someone else has replaced them since. */
    @SuppressWarnings("ReferenceEquality")
    static synchronized void release(StandardError terminal) {
        if (--terminal.users > 0) {
            return;
        }
        current = null;
        if (System.out == terminal.sharedOut) {
            System.setOut(terminal.out);
        }
        if (System.err == terminal.sharedErr) {
            System.setErr(terminal.err);
        }
        try {
            Runtime.getRuntime().removeShutdownHook(terminal.atExit);
        } catch (IllegalStateException exiting) {
            // The hook runs, and finds nothing to erase.
        }
    }

    Screen screen() {
        return screen;
    }

    /** Asks {@code stty}, which takes a few milliseconds; 80 by 24 if it cannot tell. */
    Screen.Size size() {
        ProcessBuilder stty =
                new ProcessBuilder("stty", "size").redirectInput(device).redirectError(ProcessBuilder.Redirect.DISCARD);
        try (InputStream answer = stty.start().getInputStream()) {
            Matcher size = LINES_AND_COLUMNS.matcher(new String(answer.readAllBytes(), UTF_8).strip());
            return size.matches()
                    ? new Screen.Size(Integer.parseInt(size.group(2)), Integer.parseInt(size.group(1)))
                    : USUAL;
        } catch (IOException e) {
            return USUAL;
        }
    }
}
