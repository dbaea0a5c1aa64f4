package dev.troupe.internal.trial;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.Blob;
import dev.troupe.Ref;
import dev.troupe.TroupeException;
import dev.troupe.internal.session.TrialClient;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialUpdate;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Sends what an attempt prints to its trial's log: before each report, at its end, and otherwise within a second. The text travels
 * as the checkpoint of a report that belongs to no attempt.
 */
public final class OutputSender {
    /** The attempt of such a report. */
    public static final int PRINTED = -2;

    private static final int CHUNK_BYTES = 256 << 10;
    /** Printing never waits for the driver, as the JVM's other tasks share the streams. So beyond this, output is left out. */
    private static final int MOST_WAITING_BYTES = 64 << 20;

    private final TrialId trial;
    private final TrialClient line;
    private final Semaphore due = new Semaphore(0);
    private final Object sending = new Object();
    private ByteArrayOutputStream waiting = new ByteArrayOutputStream();
    private long leftOut;
    private boolean started;
    private volatile boolean closed;

    OutputSender(TrialId trial, TrialClient line) {
        this.trial = trial;
        this.line = line;
    }

    synchronized void add(byte[] bytes) {
        if (closed || waiting.size() > MOST_WAITING_BYTES) {
            leftOut += bytes.length;
            return;
        }
        if (waiting.size() < CHUNK_BYTES && waiting.size() + bytes.length >= CHUNK_BYTES) {
            due.release();
        }
        waiting.writeBytes(bytes);
        if (!started) {
            started = true;
            Thread.ofPlatform().name("troupe-trial-log").daemon().start(this::follow);
        }
    }

    private void follow() {
        try {
            while (!closed) {
                var _ = due.tryAcquire(1, TimeUnit.SECONDS);
                flush();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized byte[] take() {
        if (leftOut > 0 && !closed) {
            waiting.writeBytes(("\n[troupe] " + leftOut + " bytes came too fast, and are left out\n").getBytes(UTF_8));
            leftOut = 0;
        }
        byte[] taken = waiting.toByteArray();
        waiting = new ByteArrayOutputStream();
        return taken;
    }

    void flush() {
        synchronized (sending) {
            byte[] bytes = take();
            if (bytes.length == 0) {
                return;
            }
            try {
                Ref<Blob> text = line.put(List.of(MemorySegment.ofArray(bytes)));
                try {
                    var _ = line.report(text, id -> new TrialUpdate.Report(trial, PRINTED, List.of(), 0, id, false));
                } finally {
                    text.release();
                }
            } catch (TroupeException over) {
                // The attempt was cancelled, or its job has ended.
            }
        }
    }

    void close() {
        flush();
        closed = true;
        due.release();
    }
}
