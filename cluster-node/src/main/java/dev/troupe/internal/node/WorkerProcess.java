package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.Scratches;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.WorkerId;
import dev.troupe.internal.worker.ProcessGroups;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One worker's OS process, with its streams, its descendants and its link. Safe for any thread. */
final class WorkerProcess {
    private static final int CHUNK_BYTES = 16 * 1024;
    private static final int LAST_WORDS = 600;

    /** How long to wait for the rest of a dead worker's messages and output, which a stray child could hold open. */
    private static final Duration DRAIN = Duration.ofSeconds(2);

    final WorkerId id;

    /** Completes with how it ended, once the process and its group are gone and all that it said has been passed on. */
    final CompletableFuture<String> ended = new CompletableFuture<>();

    private final Path folder;
    private final CountDownLatch linkClosed = new CountDownLatch(1);
    private final List<Message> unsent = new ArrayList<>();
    private @Nullable Link link;
    private @Nullable Process process;
    private boolean killed;
    private volatile boolean launched;
    private volatile String lastWords = "";

    interface Output {
        void wrote(boolean error, String lines);
    }

    WorkerProcess(WorkerId id, Path folder) {
        this.id = id;
        this.folder = folder;
    }

    /** Starts the process on a thread of its own, which then waits for it. */
    void start(ProcessBuilder command, byte[] token, Output output) {
        launched = true;
        Thread.ofPlatform().name("troupe-worker-" + id).daemon().start(() -> {
            try {
                ended.complete(run(command, token, output));
            } catch (IOException | InterruptedException | RuntimeException e) {
                kill();
                ended.complete("could not be started: " + e.getMessage());
            }
        });
    }

    private String run(ProcessBuilder command, byte[] token, Output output) throws IOException, InterruptedException {
        Process started = Locales.forJvm(command).start();
        synchronized (this) {
            process = started;
            if (killed) {
                kill();
            }
        }
        // Not in its command line or environment, which others can read and its children inherit.
        try (OutputStream input = started.getOutputStream()) {
            input.write(token);
        } catch (IOException _) {
            // It has ended already, and its code says why.
        }
        List<Thread> readers =
                List.of(relay(started.getInputStream(), false, output), relay(started.getErrorStream(), true, output));
        int code = started.waitFor();
        ProcessGroups.kill(started.toHandle(), WorkerCommand.LEADS_GROUP);
        for (Thread reader : readers) {
            var _ = reader.join(DRAIN);
        }
        Link connected;
        synchronized (this) {
            killed = true;
            connected = link;
        }
        if (connected != null && !linkClosed.await(DRAIN.toMillis(), TimeUnit.MILLISECONDS)) {
            connected.close();
            linkClosed.await();
        }
        Scratches.delete(folder);
        String how = code > 128 && code < 160 ? "was killed by signal " + (code - 128) : "exited with code " + code;
        return lastWords.isBlank() ? how : how + ": " + lastWords.strip();
    }

    private Thread relay(InputStream stream, boolean error, Output output) {
        return Thread.ofPlatform().name("troupe-worker-output-" + id).daemon().start(() -> {
            try (BufferedReader reader = new BufferedReader(new InputStreamReader(stream, UTF_8))) {
                StringBuilder lines = new StringBuilder();
                for (int next = reader.read(); next >= 0; next = reader.read()) {
                    lines.append((char) next);
                    if (lines.length() >= CHUNK_BYTES * (next == '\n' ? 1 : 2) || (next == '\n' && !reader.ready())) {
                        pass(lines, error, output);
                    }
                }
                pass(lines, error, output);
            } catch (IOException e) {
                // The JDK closes the stream of a process that has ended.
            }
        });
    }

    private void pass(StringBuilder lines, boolean error, Output output) {
        if (!lines.isEmpty()) {
            String text = lines.toString();
            lines.setLength(0);
            if (error) {
                String words = lastWords + text;
                lastWords = words.substring(Math.max(0, words.length() - LAST_WORDS));
            }
            output.wrote(error, text);
        }
    }

    /** Returns false if it is too late for that. */
    synchronized boolean connected(Link newLink) {
        if (killed || link != null) {
            return false;
        }
        link = newLink;
        newLink.send(List.copyOf(unsent));
        unsent.clear();
        return true;
    }

    synchronized void send(List<? extends Message> messages) {
        if (link == null) {
            unsent.addAll(messages);
        } else {
            link.send(messages);
        }
    }

    /** A worker without its link is of no use. It is given a moment to exit by itself, so that its own code is seen. */
    void linkClosed() {
        linkClosed.countDown();
        Thread.ofPlatform().name("troupe-worker-exit-" + id).daemon().start(() -> {
            try {
                var _ = ended.get(DRAIN.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException | ExecutionException | InterruptedException e) {
                kill();
            }
        });
    }

    /** Waits until it has ended, if it was ever started. */
    void awaitEnd() {
        if (launched) {
            ended.join();
        }
    }

    synchronized void kill() {
        killed = true;
        if (process != null) {
            if (!WorkerCommand.LEADS_GROUP) {
                ProcessGroups.kill(process.toHandle(), false);
            }
            // Through the handle, as the process would also close the streams that hold its last words.
            process.toHandle().destroyForcibly();
        }
    }
}
