package dev.troupe.internal.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.WorkContext;
import dev.troupe.internal.wire.FromProcess;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends what users' code prints to its driver, in whole lines, marked with the task that printed it. */
final class OutputForwarder extends OutputStream {
    private static final int LONGEST_LINE = 32 * 1024;

    private final boolean error;
    private final Supplier<@Nullable WorkerJob> owner;

    /** The process's own stream, which the node reads. It takes what shutdown hooks print. */
    private final PrintStream original;

    /** For threads that belong to no task. */
    private final Lines stray = new Lines();

    static final class Lines {
        private final ByteArrayOutputStream out = new ByteArrayOutputStream();
        private final ByteArrayOutputStream err = new ByteArrayOutputStream();

        ByteArrayOutputStream of(boolean error) {
            return error ? err : out;
        }
    }

    private OutputForwarder(boolean error, Supplier<@Nullable WorkerJob> owner) {
        this.error = error;
        this.owner = owner;
        original = error ? System.err : System.out;
    }

    static void capture(Supplier<@Nullable WorkerJob> owner) {
        System.setOut(new OutputForwarder(false, owner).shared());
        System.setErr(new OutputForwarder(true, owner).shared());
    }

    /** Returns a stream that stays open, so that a task that closes it does not silence the others in its JVM. */
    private PrintStream shared() {
        return new PrintStream(this, true, UTF_8) {
            @Override
            public void close() {
                flush();
            }
        };
    }

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        RunningWork execution = (RunningWork) WorkContext.current();
        WorkerJob workerJob =
                execution == null || execution.workerJob.session.hasEnded() ? owner.get() : execution.workerJob;
        if (workerJob == null || workerJob.session.hasEnded()) {
            original.write(bytes, offset, length);
            original.flush();
            return;
        }
        ByteArrayOutputStream line = linesOf(execution).of(error);
        int end = offset + length;
        for (int from = offset; from < end; ) {
            int limit = Math.min(end, from + LONGEST_LINE);
            int cut = limit;
            while (cut > from && bytes[cut - 1] != '\n') {
                cut--;
            }
            boolean whole = cut > from;
            line.write(bytes, from, (whole ? cut : limit) - from);
            from = whole ? cut : limit;
            if (whole || line.size() >= LONGEST_LINE) {
                send(workerJob, execution, error, line);
            }
        }
    }

    private Lines linesOf(@Nullable RunningWork execution) {
        if (execution == null) {
            return stray;
        }
        synchronized (execution) {
            Lines lines = execution.lines == null ? new Lines() : execution.lines;
            execution.lines = lines;
            return lines;
        }
    }

    static void finish(RunningWork execution) {
        Lines lines = execution.lines;
        if (lines != null) {
            send(execution.workerJob, execution, false, lines.out);
            send(execution.workerJob, execution, true, lines.err);
        }
    }

    private static void send(
            WorkerJob workerJob, @Nullable RunningWork execution, boolean error, ByteArrayOutputStream line) {
        String text = line.toString(UTF_8);
        line.reset();
        if (!text.isEmpty()) {
            Session session = workerJob.session;
            session.throttle();
            session.locked(() -> session.send(new FromProcess.Printed(
                    execution == null ? null : execution.asCaller().work(), error, text)));
        }
    }
}
