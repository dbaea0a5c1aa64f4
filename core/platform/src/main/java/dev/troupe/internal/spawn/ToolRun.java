package dev.troupe.internal.spawn;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.process.OwnedProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One run of a program such as {@code ssh} or {@code sbatch}, with no shell and no terminal. It is immutable. */
public final class ToolRun {
    static final int MOST_OUTPUT_BYTES = 8 << 20;
    private static final int MOST_ERROR_BYTES = 64 << 10;
    private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(10);

    /** A daemon that the program has left may hold its streams open for good. */
    private static final Duration STREAMS_END = Duration.ofSeconds(3);

    private final List<String> command;
    private final Map<String, String> env;
    private final Input input;
    private final Duration timeout;

    /** How a program ended. Only the first 64 KiB of its standard error are kept. */
    public record Result(int code, String out, String err) {}

    /** Writes a program's standard input, on a thread of its own. */
    @FunctionalInterface
    public interface Input {
        void writeTo(OutputStream stream) throws IOException;
    }

    private ToolRun(List<String> command, Map<String, String> env, Input input, Duration timeout) {
        this.command = List.copyOf(command);
        this.env = Map.copyOf(env);
        this.input = input;
        this.timeout = timeout;
    }

    /** Returns a run with empty input, this JVM's environment, and ten minutes to end in. */
    public static ToolRun of(List<String> command) {
        return new ToolRun(command, Map.of(), _ -> {}, DEFAULT_TIMEOUT);
    }

    /** Sets the variables that are added to this JVM's. */
    public ToolRun env(Map<String, String> env) {
        return new ToolRun(command, env, input, timeout);
    }

    public ToolRun input(String text) {
        return input(stream -> stream.write(text.getBytes(UTF_8)));
    }

    public ToolRun input(Input input) {
        return new ToolRun(command, env, input, timeout);
    }

    public ToolRun timeout(Duration timeout) {
        return new ToolRun(command, env, input, timeout);
    }

    /**
     * Runs the program to its end. However this returns, the program and its process group have been ended.
     *
     * @throws IOException if it cannot be started, runs out of time, prints more than 8 MiB, or its input cannot be made
     */
    public Result run() throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command);
        // A tool such as sbatch hands its environment on to other machines.
        builder.environment().remove("TROUPE_JOURNAL_PASSWORD");
        builder.environment().putAll(env);
        try (OwnedProcess process = OwnedProcess.start(builder)) {
            Capture out = new Capture(process.output(), MOST_OUTPUT_BYTES);
            Capture err = new Capture(process.errors(), MOST_ERROR_BYTES);
            FutureTask<Integer> exit = new FutureTask<>(process::await);
            CompletableFuture<Exception> inputFailure = new CompletableFuture<>();
            var _ = start(exit);
            var _ = start(() -> feed(process, inputFailure));
            int code = exit.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
            if (inputFailure.isDone()) {
                throw new IOException(
                        "cannot make the input of " + command.getFirst() + ": " + inputFailure.get(),
                        inputFailure.get());
            }
            Result result = new Result(code, out.text(), err.text());
            if (out.overflowed) {
                throw new IOException(command.getFirst() + " printed more than " + (MOST_OUTPUT_BYTES >> 20) + " MiB");
            }
            return result;
        } catch (TimeoutException e) {
            throw new IOException(command.getFirst() + " did not end within " + timeout.toSeconds() + " s", e);
        } catch (ExecutionException e) {
            throw new IOException("cannot wait for " + command.getFirst() + ": " + e.getCause(), e);
        }
    }

    private void feed(OwnedProcess process, CompletableFuture<Exception> failure) {
        Pipe pipe = new Pipe(process.input());
        try {
            input.writeTo(pipe);
        } catch (IOException | RuntimeException e) {
            if (!pipe.broken) {
                // Before the pipe closes, or the program would take a part of its input for the whole.
                failure.complete(e);
                process.kill();
            }
        }
        try {
            process.input().close();
        } catch (IOException _) {
            // A program need not read its input. Its exit code says how it went.
        }
    }

    private static Thread start(Runnable work) {
        return Thread.ofPlatform().name("troupe-tool").daemon().start(work);
    }

    /** Tells a program that has stopped reading from an input that has failed. */
    private static final class Pipe extends OutputStream {
        private final OutputStream stream;
        private boolean broken;

        Pipe(OutputStream stream) {
            this.stream = stream;
        }

        @Override
        public void write(int oneByte) throws IOException {
            write(new byte[] {(byte) oneByte}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            broken = true;
            stream.write(bytes, from, length);
            broken = false;
        }
    }

    /** Reads a stream to its end, so that the program never blocks on it, and keeps its start. */
    private static final class Capture {
        private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
        private final Thread reader;
        private volatile boolean overflowed;

        Capture(InputStream stream, int mostBytes) {
            reader = start(() -> read(stream, mostBytes));
        }

        private void read(InputStream stream, int mostBytes) {
            byte[] buffer = new byte[8192];
            try (stream) {
                for (int count = stream.read(buffer); count >= 0; count = stream.read(buffer)) {
                    int remaining = mostBytes - kept.size();
                    kept.write(buffer, 0, Math.min(count, remaining));
                    if (count > remaining) {
                        overflowed = true;
                    }
                }
            } catch (IOException _) {
                // The program has been killed.
            }
        }

        String text() throws InterruptedException {
            var _ = reader.join(STREAMS_END);
            return kept.toString(UTF_8);
        }
    }
}
