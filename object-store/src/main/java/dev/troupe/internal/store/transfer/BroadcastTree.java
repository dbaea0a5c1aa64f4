package dev.troupe.internal.store.transfer;

import dev.troupe.internal.wire.NodeId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Turns a broadcast into a tree: a large blob goes to few askers at once, and the rest are sent to those that have it. */
final class BroadcastTree {
    private static final long LARGE_BYTES = 8 << 20;
    private static final int BRANCHES = 2;

    sealed interface Turn {}

    record Send() implements Turn {}

    record Redirect(NodeId holder) implements Turn {}

    record KeepWaiting() implements Turn {}

    private static final class Crowd {
        final Deque<NodeId> freshHolders = new ArrayDeque<>();
        int present;
        int sending;
    }

    private final Map<TransferItem, Crowd> crowds = new HashMap<>();

    synchronized Place join(TransferItem item) {
        Crowd crowd = crowds.computeIfAbsent(item, _ -> new Crowd());
        crowd.present++;
        return new Place(item, crowd);
    }

    final class Place implements AutoCloseable {
        private final TransferItem item;
        private final Crowd crowd;
        private boolean sending;

        private Place(TransferItem item, Crowd crowd) {
            this.item = item;
            this.crowd = crowd;
        }

        Turn await(boolean redirectable, Duration patience) throws InterruptedException {
            boolean large = item instanceof TransferItem.OfBlob blob && blob.size() >= LARGE_BYTES;
            long deadlineNanos = System.nanoTime() + patience.toNanos();
            synchronized (BroadcastTree.this) {
                while (large && crowd.sending >= BRANCHES) {
                    if (redirectable && !crowd.freshHolders.isEmpty()) {
                        return new Redirect(crowd.freshHolders.remove());
                    }
                    long leftNanos = deadlineNanos - System.nanoTime();
                    if (leftNanos <= 0) {
                        return new KeepWaiting();
                    }
                    TimeUnit.NANOSECONDS.timedWait(BroadcastTree.this, leftNanos);
                }
                crowd.sending++;
                sending = true;
                return new Send();
            }
        }

        void delivered(NodeId asker) {
            synchronized (BroadcastTree.this) {
                for (int i = 0; i < BRANCHES && crowd.freshHolders.size() < crowd.present; i++) {
                    crowd.freshHolders.add(asker);
                }
            }
        }

        @Override
        public void close() {
            synchronized (BroadcastTree.this) {
                crowd.sending -= sending ? 1 : 0;
                if (--crowd.present == 0) {
                    crowds.remove(item);
                }
                BroadcastTree.this.notifyAll();
            }
        }
    }
}
