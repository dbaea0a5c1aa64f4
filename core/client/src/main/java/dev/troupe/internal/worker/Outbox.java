package dev.troupe.internal.worker;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Gathers a worker's messages into batches. Nothing waits to fill one: a batch is what came while the last was sent. */
final class Outbox {
    private final Link link;
    private final Thread sender = Thread.currentThread();
    private final Object sendLock = new Object();
    private List<Message> queued = new ArrayList<>();
    private boolean senderCalled;

    /** Must be made by the thread that will call {@link #run()}. */
    Outbox(Link link) {
        this.link = link;
    }

    /** Queues a message. The caller follows it with {@link #flush()} or {@link #flushSoon()}. */
    synchronized void add(Message message) {
        queued.add(message);
    }

    /** Has another thread send what is queued, as the caller has more to do. */
    void flushSoon() {
        synchronized (this) {
            if (senderCalled) {
                return;
            }
            senderCalled = true;
        }
        LockSupport.unpark(sender);
    }

    void flush() {
        synchronized (sendLock) {
            List<Message> batch;
            synchronized (this) {
                if (queued.isEmpty()) {
                    return;
                }
                batch = queued;
                queued = new ArrayList<>();
            }
            link.send(batch);
        }
    }

    /** Serves {@link #flushSoon()} until the process ends. */
    void run() {
        while (true) {
            boolean called;
            synchronized (this) {
                called = senderCalled;
                senderCalled = false;
            }
            if (called) {
                flush();
            } else {
                // A task may interrupt any thread that it can find.
                var _ = Thread.interrupted();
                LockSupport.park();
            }
        }
    }
}
