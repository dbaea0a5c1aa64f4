package dev.troupe.internal.blob;

import dev.troupe.StoreFullException;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.StoreMessage.Refused;
import dev.troupe.internal.wire.StoreMessage.Reply;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The requests on which threads are waiting, and the replies that have come for each. */
final class PendingRequests {
    static final String LINK_CLOSED = "the link to the node has closed";

    private final Map<Long, Request> waiting = new HashMap<>();
    private long lastNumber;
    private boolean closed;

    synchronized Request begin(BlobId blob) throws BlobUnavailableException {
        if (closed) {
            throw unavailable(blob, LINK_CLOSED);
        }
        Request request = new Request(++lastNumber, blob);
        waiting.put(request.number, request);
        return request;
    }

    /** A reply that nobody waits for needs no answer: whoever gave up has sent a release. */
    synchronized void deliver(Reply reply) {
        Request request = waiting.get(reply.request());
        if (request != null) {
            request.replies.add(reply);
        }
    }

    synchronized void close() {
        closed = true;
        waiting.forEach((number, request) -> request.replies.add(new Refused(number, false, LINK_CLOSED)));
    }

    static BlobUnavailableException unavailable(BlobId blob, String reason) {
        return new BlobUnavailableException("blob " + blob + " is unavailable: " + reason);
    }

    final class Request implements AutoCloseable {
        final long number;
        final BlobId blob;

        // Bounded by the window of chunks.
        private final BlockingQueue<Reply> replies = new LinkedBlockingQueue<>();

        private Request(long number, BlobId blob) {
            this.number = number;
            this.blob = blob;
        }

        <T extends Reply> T await(Class<T> expected) throws InterruptedException, BlobUnavailableException {
            return accept(replies.take(), expected);
        }

        <T extends Reply> T await(Class<T> expected, long deadlineNanos)
                throws InterruptedException, BlobUnavailableException, TimeoutException {
            Reply reply = replies.poll(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
            if (reply == null) {
                throw new TimeoutException("blob " + blob + " did not arrive in time");
            }
            return accept(reply, expected);
        }

        private <T extends Reply> T accept(Reply reply, Class<T> expected) throws BlobUnavailableException {
            if (reply instanceof Refused refused) {
                if (refused.full()) {
                    throw new StoreFullException(refused.reason());
                }
                throw unavailable(blob, refused.reason());
            }
            return expected.cast(reply);
        }

        @Override
        public void close() {
            synchronized (PendingRequests.this) {
                waiting.remove(number);
            }
        }
    }
}
