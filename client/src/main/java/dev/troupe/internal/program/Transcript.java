package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.command.Tail;
import dev.troupe.internal.launch.WholeLines;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.Pump;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Reads a running program's two streams: reports wait here for the trial's thread, and all else is passed on. */
final class Transcript implements AutoCloseable {
    /** With this many waiting, the pipe fills and holds the program back. */
    private static final int MOST_WAITING = 16;

    private static final int STDERR_BYTES = 8 << 10;

    private final Reports reports;
    private final PrintStream output;
    private final Tail errors = new Tail(STDERR_BYTES);
    private final BlockingQueue<Optional<Reports.Report>> waiting = new ArrayBlockingQueue<>(MOST_WAITING);
    private final WholeLines outLines = new WholeLines(false, (_, _, lines) -> sift(lines));
    private final WholeLines errLines = new WholeLines(false, (_, _, lines) -> passOn(new String(lines, UTF_8)));
    private final List<Pump> pumps;
    private final Thread closer;
    private boolean withinLongLine;

    Transcript(OwnedProcess process, Reports reports, PrintStream output) {
        this.reports = reports;
        this.output = output;
        pumps = List.of(
                new Pump(process.output(), chunk -> outLines.output(0, false, chunk)),
                new Pump(process.errors(), chunk -> {
                    errors.add(chunk);
                    errLines.output(0, true, chunk);
                }));
        closer = Thread.ofPlatform().name("troupe-program").daemon().start(() -> awaitEnd(process));
    }

    /** Returns the next report, or nothing once the program has ended and all its lines are read. */
    Optional<Reports.Report> next() throws InterruptedException {
        return waiting.take();
    }

    /** Returns the end of its standard error. */
    String errors() {
        return errors.toString();
    }

    private void sift(byte[] lines) {
        try {
            for (String line : new String(lines, UTF_8).lines().toList()) {
                Optional<Reports.Report> report = withinLongLine ? Optional.empty() : reports.read(line);
                withinLongLine = false;
                if (report.isPresent()) {
                    waiting.put(report);
                } else {
                    passOn(line + "\n");
                }
            }
            withinLongLine = lines[lines.length - 1] != '\n';
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void passOn(String lines) {
        output.print(lines.endsWith("\n") ? lines : lines + "\n");
    }

    private void awaitEnd(OwnedProcess process) {
        try {
            var _ = process.await();
            try {
                for (Pump pump : pumps) {
                    pump.awaitEnd();
                }
                outLines.finish();
                errLines.finish();
            } catch (IOException e) {
                throw new AssertionError("neither sink throws this", e);
            }
            waiting.put(Optional.empty());
        } catch (InterruptedException closed) {
            // Nobody waits for the end any more.
        }
    }

    /** Drops what has not been read. */
    @Override
    public void close() {
        closer.interrupt();
        pumps.forEach(Pump::abandon);
    }
}
