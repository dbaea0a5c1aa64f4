package dev.troupe.it.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** Asks a running JVM about itself. */
final class Jcmd {
    private Jcmd() {}

    /** Returns what has been printed within half a minute, as a JVM that is stuck may never answer. */
    static String ask(long pid, String command) {
        try {
            Path output = Files.createTempFile("troupe-jcmd-", ".txt");
            Process jcmd = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "jcmd")
                                    .toString(),
                            Long.toString(pid),
                            command)
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile())
                    .start();
            jcmd.onExit().completeOnTimeout(jcmd, 30, TimeUnit.SECONDS).join().destroyForcibly();
            String answer = Files.readString(output);
            Files.delete(output);
            return answer;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
