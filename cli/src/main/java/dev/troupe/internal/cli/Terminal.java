package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.launch.RankLauncher;
import dev.troupe.internal.launch.WholeLines;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ties the ranks' streams to this process's own. It passes on bytes, whatever they encode. */
final class Terminal implements RankLauncher.Streams, AutoCloseable {
    private static final int INPUT_CHUNK_BYTES = 64 * 1024;

    /** What a shell reports for a program that died of SIGPIPE. */
    private static final int BROKEN_PIPE = 141;

    /** What each line starts with. */
    record Marks(boolean tag, boolean timestamp) {
        static Marks parse(List<String> options) {
            List<String> words = options.stream()
                    .flatMap(option -> Stream.of(option.toLowerCase(Locale.ROOT).split("[,:]", -1)))
                    .toList();
            for (String word : words) {
                if (!word.equals("tag") && !word.equals("timestamp")) {
                    throw new IllegalArgumentException(
                            "--output takes tag and timestamp, so '" + word + "' is not supported");
                }
            }
            return new Marks(words.contains("tag"), words.contains("timestamp"));
        }

        boolean any() {
            return tag || timestamp;
        }

        /** The 1 is where PRRTE has the job's number in its session. */
        byte[] mark(int rank, boolean error, byte[] lines) {
            String time = timestamp ? "[" + Instant.now().truncatedTo(ChronoUnit.MILLIS) + "]" : "";
            String prefix = time + (tag ? "[1," + rank + "]" : "") + (error ? "<stderr>: " : "<stdout>: ");
            ByteArrayOutputStream marked = new ByteArrayOutputStream();
            for (int from = 0, to = 0; from < lines.length; from = ++to) {
                while (to < lines.length && lines[to] != '\n') {
                    to++;
                }
                marked.writeBytes(prefix.getBytes(UTF_8));
                marked.write(lines, from, to - from);
                marked.write('\n');
            }
            return marked.toByteArray();
        }
    }

    private final Marks marks;
    private final RankLauncher launcher;
    private final WholeLines lines;
    private Gang.@Nullable Result writeFailure;

    /** One rank's output can mix with no other's, so a prompt or a progress bar need not wait for its newline. */
    private final boolean raw;

    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final OutputStream err = new FileOutputStream(FileDescriptor.err);

    /** A channel, as its read can be interrupted: a thread that is stuck in one delays the JVM's exit. */
    private final FileChannel in = new FileInputStream(FileDescriptor.in).getChannel();

    private final ExecutorService reader = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("troupe-input").daemon().factory());

    Terminal(Marks marks, int ranks, RankLauncher launcher) {
        this.marks = marks;
        this.launcher = launcher;
        raw = ranks == 1 && !marks.any();
        lines = new WholeLines(!marks.any(), this::print);
    }

    @Override
    public void output(int rank, boolean error, byte[] bytes) {
        if (raw) {
            print(rank, error, bytes);
        } else {
            lines.output(rank, error, bytes);
        }
    }

    private void print(int rank, boolean error, byte[] bytes) {
        try {
            (error ? err : out).write(marks.any() ? marks.mark(rank, error, bytes) : bytes);
        } catch (IOException e) {
            boolean readerLeft = "Broken pipe".equals(e.getMessage());
            writeFailure = new Gang.Result(
                    readerLeft ? BROKEN_PIPE : 1,
                    readerLeft ? "" : "the ranks' output cannot be written: " + e.getMessage(),
                    false);
            launcher.failAfter(Duration.ZERO, writeFailure);
        }
    }

    @Override
    public void readInput(Consumer<byte[]> then) {
        reader.execute(() -> {
            ByteBuffer chunk = ByteBuffer.allocate(INPUT_CHUNK_BYTES);
            try {
                var _ = in.read(chunk);
            } catch (IOException e) {
                // An input that is closed or cannot be read has ended.
            }
            then.accept(Arrays.copyOf(chunk.array(), chunk.position()));
        });
    }

    /** Prints the last lines. Ranks that succeeded are no success if their output is lost. */
    Gang.Result finish(Gang.Result result) {
        lines.finish();
        return result.code() == 0 && writeFailure != null ? writeFailure : result;
    }

    @Override
    public void close() {
        reader.shutdownNow();
    }
}
