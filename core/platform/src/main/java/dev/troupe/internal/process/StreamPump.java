package dev.troupe.internal.process;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Passes on one of a program's streams, on a thread of its own. A sink that blocks holds the program back. */
public final class StreamPump {
    private static final int CHUNK_BYTES = 32 * 1024;

    /** A process that has left the program's group may hold the pipe open for good. */
    private static final Duration SILENCE_AFTER_EXIT = Duration.ofSeconds(1);

    /** Null for an output that has ended, and is empty. */
    private final @Nullable Thread thread;

    /** Odd while the thread waits for the stream. */
    private final AtomicLong turns = new AtomicLong();

    private volatile boolean abandoned;

    public interface Sink {
        void accept(byte[] chunk) throws IOException, InterruptedException;
    }

    private volatile @Nullable IOException failure;

    public StreamPump(InputStream stream, Sink sink) {
        thread = stream instanceof ByteArrayInputStream whole && whole.available() == 0
                ? null
                : Thread.ofPlatform().name("troupe-pump").daemon().start(() -> run(stream, sink));
    }

    private void run(InputStream stream, Sink sink) {
        byte[] buffer = new byte[CHUNK_BYTES];
        try (stream) {
            for (int count = read(stream, buffer); count >= 0 && !abandoned; count = read(stream, buffer)) {
                sink.accept(Arrays.copyOf(buffer, count));
            }
        } catch (IOException e) {
            failure = e;
        } catch (InterruptedException e) {
            // Its owner wants no more.
        }
    }

    private int read(InputStream stream, byte[] buffer) {
        turns.incrementAndGet();
        try {
            return stream.read(buffer);
        } catch (IOException closed) {
            return -1;
        } finally {
            turns.incrementAndGet();
        }
    }

    /**
     * Waits until all that a program wrote before it exited has been passed on.
     *
     * @throws IOException if the sink has failed
     */
    public void awaitEnd() throws IOException, InterruptedException {
        for (long before = turns.get();
                !abandoned && thread != null && !thread.join(SILENCE_AFTER_EXIT);
                before = turns.get()) {
            abandoned |= before % 2 == 1 && before == turns.get();
        }
        IOException failed = failure;
        if (failed != null) {
            throw failed;
        }
    }

    /** Drops the rest. */
    public void abandon() {
        abandoned = true;
        if (thread != null) {
            thread.interrupt();
        }
    }
}
