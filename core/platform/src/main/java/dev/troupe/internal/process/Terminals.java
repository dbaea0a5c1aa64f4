package dev.troupe.internal.process;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds this process's terminal without native access. The JDK's console speaks only of standard input and output. */
public final class Terminals {
    private Terminals() {}

    /** Returns the device behind standard error, if that is a terminal that can redraw a line. */
    public static @Nullable File ofStandardError() {
        if (Objects.requireNonNullElse(System.getenv("TERM"), "dumb").equals("dumb")) {
            return null;
        }
        try {
            String target = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty") ? new File(target) : null;
        } catch (IOException noProc) {
            return succeeds(new ProcessBuilder("test", "-t", "2").redirectError(ProcessBuilder.Redirect.INHERIT))
                    ? new File("/dev/tty")
                    : null;
        }
    }

    private static boolean succeeds(ProcessBuilder command) {
        try {
            return command.start().onExit().join().exitValue() == 0;
        } catch (IOException e) {
            return false;
        }
    }
}
