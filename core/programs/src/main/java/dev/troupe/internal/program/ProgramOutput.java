package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.command.StreamTail;
import dev.troupe.internal.launch.WholeLines;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.StreamPump;
import dev.troupe.internal.program.CheckpointCopier.Arrival;
import dev.troupe.internal.program.CheckpointCopier.Iteration;
import dev.troupe.internal.program.CheckpointCopier.Unsound;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Reads a running program's two streams: reports wait here for the trial's thread, and all else is passed on. */
final class ProgramOutput implements AutoCloseable {
    /** With this many waiting, each perhaps with a copy of its checkpoint, the program is held back. */
    private static final int MOST_WAITING = 2;

    private static final int STDERR_BYTES = 8 << 10;

    /** Output of this size may have been sent because a buffer was full, long after it was printed. */
    private static final int BUFFER_BYTES = 4096;

    private final ReportParser reports;
    private final CheckpointCopier copier;
    private final PrintStream output;
    private final StreamTail errors = new StreamTail(STDERR_BYTES);
    private final BlockingDeque<Optional<Iteration>> waiting = new LinkedBlockingDeque<>();
    private final Semaphore queueSpace = new Semaphore(MOST_WAITING);
    private final WholeLines outLines = new WholeLines(false, (_, _, lines) -> sift(lines));
    private final WholeLines errLines = new WholeLines(false, (_, _, lines) -> passOn(new String(lines, UTF_8)));
    private final List<StreamPump> pumps;
    private final Thread closer;
    private boolean withinLongLine;
    private boolean endsLine;
    private boolean onlyEndsLine;
    private volatile boolean dismissed;
    private volatile @Nullable Unsound unsound;

    ProgramOutput(
            OwnedProcess process,
            InputStream stdout,
            ReportParser reports,
            CheckpointCopier copier,
            PrintStream output) {
        this.reports = reports;
        this.copier = copier;
        this.output = output;
        pumps = List.of(
                new StreamPump(stdout, chunk -> {
                    endsLine = chunk[chunk.length - 1] == '\n';
                    onlyEndsLine = endsLine && chunk.length == 1;
                    outLines.output(0, false, chunk);
                }),
                new StreamPump(process.errors(), chunk -> {
                    errors.add(chunk);
                    errLines.output(0, true, chunk);
                }));
        closer = Thread.ofPlatform().name("troupe-program").daemon().start(() -> awaitEnd(process));
    }

    /** Returns the next report, or nothing once the program has ended and all its lines are read, or it is dismissed. */
    Optional<Iteration> next() throws InterruptedException, Unsound {
        Optional<Iteration> next = waiting.take();
        queueSpace.release();
        Unsound failure = unsound;
        if (next.isEmpty() && failure != null) {
            throw failure;
        }
        return next;
    }

    /** Takes no more reports. Other output is still passed on. Any thread may call it. */
    synchronized void dismiss() {
        if (!dismissed) {
            dismissed = true;
            waiting.addFirst(Optional.empty());
            queueSpace.release(Integer.MAX_VALUE / 2);
        }
    }

    /** Waits at most so long until the program has ended and all its lines are read. */
    void awaitEnd(Duration patience) throws InterruptedException {
        var _ = closer.join(patience);
    }

    String errors() {
        return errors.toString();
    }

    private void sift(byte[] bytes) {
        List<ReportParser.Report> found = new ArrayList<>();
        List<String> lines = new String(bytes, UTF_8).lines().toList();
        boolean endsWithReport = false;
        for (String line : lines) {
            Optional<ReportParser.Report> report = withinLongLine ? Optional.empty() : reports.read(line);
            withinLongLine = false;
            report.ifPresentOrElse(found::add, () -> passOn(line + "\n"));
            endsWithReport = report.isPresent() || (endsWithReport && line.isBlank());
        }
        withinLongLine = bytes[bytes.length - 1] != '\n';
        boolean prompt = endsWithReport && endsLine && (lines.size() == 1 || bytes.length < BUFFER_BYTES);
        Arrival last = !prompt ? Arrival.CROWDED : onlyEndsLine ? Arrival.UNBUFFERED : Arrival.ALONE;
        try {
            for (int i = 0; i < found.size() && !dismissed && unsound == null; i++) {
                List<ReportParser.Report> later = found.subList(i + 1, found.size());
                for (Iteration each : copier.take(found.get(i), later, later.isEmpty() ? last : Arrival.CROWDED)) {
                    queueSpace.acquire();
                    waiting.add(Optional.of(each));
                }
            }
        } catch (Unsound e) {
            unsound = e;
            waiting.add(Optional.empty());
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void passOn(String lines) {
        output.print(lines.endsWith("\n") ? lines : lines + "\n");
    }

    private void awaitEnd(OwnedProcess process) {
        try {
            int code = process.await();
            try {
                for (StreamPump pump : pumps) {
                    pump.awaitEnd();
                }
                outLines.finish();
                errLines.finish();
            } catch (IOException e) {
                throw new AssertionError("neither sink throws this", e);
            }
            copier.finish(code == 0).ifPresent(last -> waiting.add(Optional.of(last)));
            waiting.add(Optional.empty());
        } catch (InterruptedException closed) {
            // Nobody waits for the end any more.
        }
    }

    /** Drops what has not been read. */
    @Override
    public void close() {
        closer.interrupt();
        pumps.forEach(StreamPump::abandon);
    }
}
