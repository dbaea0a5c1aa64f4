package dev.troupe.internal.node;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Message;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One end of a link within this JVM. The sender's thread delivers, unless another is delivering already. */
final class MemoryLink implements Link {
    private final Deque<List<Message>> inbox = new ArrayDeque<>();
    private final MemoryLink peer;
    private @Nullable Listener listener;
    private boolean delivering;
    private boolean closed;

    MemoryLink() {
        peer = new MemoryLink(this);
    }

    private MemoryLink(MemoryLink peer) {
        this.peer = peer;
    }

    Link peer() {
        return peer;
    }

    @Override
    public void listen(Listener newListener) {
        synchronized (this) {
            listener = newListener;
        }
        deliver();
    }

    @Override
    public void send(List<? extends Message> messages) {
        synchronized (peer) {
            if (peer.closed) {
                return;
            }
            peer.inbox.add(Collections.unmodifiableList(messages));
        }
        peer.deliver();
    }

    @Override
    public void close() {
        for (MemoryLink end : List.of(this, peer)) {
            synchronized (end) {
                end.closed = true;
            }
            end.deliver();
        }
    }

    private void deliver() {
        Listener target;
        synchronized (this) {
            if (delivering || listener == null) {
                return;
            }
            delivering = true;
            target = listener;
        }
        while (true) {
            List<Message> batch;
            synchronized (this) {
                batch = inbox.poll();
                if (batch == null && !closed) {
                    delivering = false;
                    return;
                }
            }
            if (batch == null) {
                // It stays marked as delivering, so this is the last that the listener hears.
                target.closed("the link was closed");
                return;
            }
            target.received(batch);
        }
    }
}
