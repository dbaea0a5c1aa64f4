package dev.troupe.testkit;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/**
 * A shell beside the test's JVM. It sends the signals that Java cannot, and cleans up when its input ends, as it does however
 * the JVM dies. Nodes could not see to that themselves, since they may be paused.
 */
final class NodeReaper implements AutoCloseable {
    private static final String SCRIPT = """
            trap '' INT HUP TERM PIPE
            pids=
            while read -r order pid; do
              case $order in
                guard) pids="$pids $pid" ;;
                forget) kept=; for each in $pids; do [ "$each" = "$pid" ] || kept="$kept $each"; done; pids=$kept ;;
                *) kill -s "$order" "$pid" ;;
              esac
              echo done
            done
            [ -z "$pids" ] || kill -s KILL $pids
            rm -rf "$1" || { sleep 1; rm -rf "$1"; }
            """;

    private final Process shell;
    private final Writer orders;
    private final BufferedReader answers;
    private boolean closed;

    /** Takes over a folder, which it deletes in the end. */
    NodeReaper(Path folder) throws IOException {
        shell = new ProcessBuilder("sh", "-c", SCRIPT, "troupe-node-reaper", folder.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        orders = shell.outputWriter(StandardCharsets.US_ASCII);
        answers = shell.inputReader(StandardCharsets.US_ASCII);
    }

    /** Kills the process in the end, unless it is forgotten. */
    void guard(ProcessHandle process) {
        order("guard", process);
    }

    /** Must follow the end of a guarded process, as another may get its id. */
    void forget(ProcessHandle process) {
        order("forget", process);
    }

    void signal(String name, ProcessHandle process) {
        if (process.isAlive()) {
            order(name, process);
        }
    }

    private synchronized void order(String order, ProcessHandle process) {
        if (closed) {
            return;
        }
        try {
            orders.write(order + " " + process.pid() + "\n");
            orders.flush();
            if (answers.readLine() == null) {
                throw new IOException("it has ended");
            }
        } catch (IOException e) {
            throw new UncheckedIOException("the shell that guards the test's nodes does not answer", e);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        try (answers) {
            orders.close();
            Poll.until(Footprint.PATIENCE, () -> !shell.isAlive());
        }
    }
}
