package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.link.Clock;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;

/**
 * Relays what a worker's JVM and its child processes write to its two pipes, in whole lines. It reads no further than
 * a few pieces ahead of the node, so a writer that is faster than its driver waits. Safe for any thread.
 */
final class WorkerOutput {
    private static final int CHUNK_CHARS = 16 * 1024;
    private static final int PIECES_AHEAD = 8;
    private static final int LAST_WORDS = 600;

    /** More than a pipe and the buffers after it hold. */
    private static final int PIPE_CHARS = 128 * 1024;

    /** More than the largest pipe that an ordinary user can make holds. */
    private static final int PIECES_AFTER_EXIT = 256;

    private static final long CATCH_UP_MS = 2000;

    interface Sink {
        void wrote(boolean error, String lines);
    }

    private final Semaphore credit = new Semaphore(PIECES_AHEAD);
    private final List<Relay> relays = new CopyOnWriteArrayList<>();
    private volatile String lastWords = "";

    void relay(InputStream stream, boolean error, String threadName, Sink sink) {
        Relay relay = new Relay(stream, error, threadName, sink);
        relays.add(relay);
        relay.thread.start();
    }

    void resume() {
        credit.release();
    }

    /** Nobody listens any more, so nothing is held back. */
    void unblock() {
        credit.release(1 << 24);
    }

    boolean isHeldBack() {
        return credit.hasQueuedThreads();
    }

    /** Returns the end of its standard error. */
    String lastWords() {
        return lastWords;
    }

    /** Waits, if output is flowing, until what is in the pipes now has been passed on: a result must not overtake it. */
    void catchUp() {
        for (int i = 0; i < relays.size(); i++) {
            Relay relay = relays.get(i);
            if (relay.flowing) {
                relay.catchUp();
            }
        }
    }

    /** Passes on what an ended worker has left in its pipes. A stray child could hold them open, hence the bound. */
    void finish(Duration patience) throws InterruptedException {
        credit.release(PIECES_AFTER_EXIT);
        for (Relay relay : relays) {
            if (!relay.thread.join(patience)) {
                relay.thread.interrupt();
            }
        }
    }

    private final class Relay {
        final Thread thread;
        volatile boolean flowing;
        private final boolean error;
        private final Sink sink;
        private long charsDone;

        Relay(InputStream stream, boolean error, String threadName, Sink sink) {
            this.error = error;
            this.sink = sink;
            thread = Thread.ofPlatform().name(threadName).daemon().unstarted(() -> run(stream));
        }

        private void run(InputStream stream) {
            try (Reader reader = new InputStreamReader(stream, UTF_8)) {
                StringBuilder text = new StringBuilder();
                char[] chunk = new char[CHUNK_CHARS];
                for (int count = reader.read(chunk); count >= 0; count = reader.read(chunk)) {
                    flowing = true;
                    int whole = text.append(chunk, 0, count).lastIndexOf("\n") + 1;
                    pass(text, whole == 0 && text.length() >= 2 * CHUNK_CHARS ? text.length() : whole);
                    done(count, reader.ready());
                }
                pass(text, text.length());
            } catch (IOException | InterruptedException e) {
                // The JDK closes the stream of a process that has ended, and a stray child is not listened to.
            } finally {
                done(0, false);
            }
        }

        private void pass(StringBuilder text, int length) throws InterruptedException {
            if (length > 0) {
                String lines = text.substring(0, length);
                text.delete(0, length);
                if (error) {
                    String words = lastWords + lines;
                    lastWords = words.substring(Math.max(0, words.length() - LAST_WORDS));
                }
                credit.acquire();
                sink.wrote(error, lines);
            }
        }

        private synchronized void done(int chars, boolean more) {
            charsDone += chars;
            flowing = more;
            notifyAll();
        }

        synchronized void catchUp() {
            long goal = charsDone + PIPE_CHARS;
            long endMs = Clock.nowMs() + CATCH_UP_MS;
            try {
                for (long leftMs = CATCH_UP_MS; flowing && charsDone < goal && leftMs > 0; ) {
                    wait(leftMs);
                    leftMs = endMs - Clock.nowMs();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
