package dev.troupe.internal.worker;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.worker.core.WayToJob;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers a worker's messages into batches. A batch is what came while the last was sent, or within a short pause after it. */
final class Outbox {
    /** The least time between two batches of a run of very short work. Each batch wakes two other processes. */
    private static final long PACE_NANOS = 300_000;

    /** What is to go by one link. */
    final class Lane {
        private final Consumer<List<Message>> link;
        private final Object sendLock = new Object();
        private List<Message> queued = new ArrayList<>();

        private Lane(Consumer<List<Message>> link) {
            this.link = link;
        }

        /** Queues a message. The caller follows it with {@link Outbox#flush()} or {@link #flushSoon()}. */
        void add(Message message) {
            synchronized (Outbox.this) {
                if (queued.isEmpty() && !equals(toNode)) {
                    filled.add(this);
                }
                queued.add(message);
            }
        }

        private void flush() {
            synchronized (sendLock) {
                List<Message> batch;
                synchronized (Outbox.this) {
                    if (queued.isEmpty()) {
                        return;
                    }
                    batch = queued;
                    queued = new ArrayList<>();
                }
                link.accept(batch);
            }
        }
    }

    final Lane toNode;
    private final WayToJob toJob;
    private final Thread sender = Thread.currentThread();
    private final Deque<Lane> filled = new ArrayDeque<>();
    private boolean senderCalled;
    private boolean paced;
    private boolean pausing;

    /** Must be made by the thread that will call {@link #run()}. */
    @SuppressWarnings("NullAway") // A lane only keeps the reference until it is first called.
    Outbox(Link node) {
        toJob = new WayToJob(node::send);
        toNode = new Lane(toJob::send);
    }

    /** See {@link WayToJob#accept}. */
    boolean accept(ToProcess.Express batch, @Nullable Consumer<FromProcess> back) {
        synchronized (toNode.sendLock) {
            return toJob.accept(batch, back);
        }
    }

    /** Hands the node all that this process has to say, as it is about to end. */
    void flushLast() {
        synchronized (toNode.sendLock) {
            toJob.relayAll();
        }
        flush();
    }

    Lane to(Link link) {
        return new Lane(link::send);
    }

    /** Has another thread send what is queued, as the caller has more to do. */
    void flushSoon() {
        synchronized (this) {
            if (senderCalled || (toNode.queued.isEmpty() && filled.isEmpty())) {
                return;
            }
            senderCalled = true;
        }
        LockSupport.unpark(sender);
    }

    /** Likewise for the result of very short work with more behind it, which may wait for the next few. */
    void flushAtPace() {
        synchronized (this) {
            boolean noted = paced || pausing;
            paced = true;
            if (noted) {
                return;
            }
        }
        LockSupport.unpark(sender);
    }

    void flush() {
        toNode.flush();
        int lanes;
        synchronized (this) {
            lanes = filled.size();
        }
        for (; lanes > 0; lanes--) {
            Lane next;
            synchronized (this) {
                next = filled.poll();
            }
            if (next != null) {
                next.flush();
            }
        }
    }

    /** Serves {@link #flushSoon()} until the process ends. */
    void run() {
        while (true) {
            boolean called;
            boolean pause;
            synchronized (this) {
                called = senderCalled || paced;
                pause = paced;
                pausing = pause;
                senderCalled = false;
                paced = false;
            }
            if (called) {
                flush();
            }
            // A task may interrupt any thread that it can find.
            var _ = Thread.interrupted();
            if (pause) {
                LockSupport.parkNanos(PACE_NANOS);
            } else if (!called) {
                LockSupport.park();
            }
        }
    }
}
