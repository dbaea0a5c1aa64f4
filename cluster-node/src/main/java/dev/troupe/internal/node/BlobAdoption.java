package dev.troupe.internal.node;

import dev.troupe.internal.blob.BlobClient;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.blob.View;
import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.store.NodeStore;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.ToNode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fetches primary copies from nodes that are leaving, as a client of this node's own store. */
final class BlobAdoption implements AutoCloseable {
    private static final int AT_ONCE = 4;

    /** The store gives up on a source that stalls long before this. */
    private static final Duration LONGEST = Duration.ofHours(1);

    private final NodeStore store;
    private final Link link;
    private final BlobClient blobs;
    private final ThreadPoolExecutor threads = IdlePools.of(AT_ONCE, "troupe-adopt");

    BlobAdoption(NodeStore store, ClientLinks clients) {
        this.store = store;
        MemoryLink ends = new MemoryLink();
        link = ends;
        blobs = new BlobClient(link, true);
        clients.accept(ends.peer(), true);
        link.listen(new Link.Listener() {
            @Override
            public void received(List<Message> messages) {
                for (Message message : messages) {
                    if (message instanceof StoreMessage news && !(news instanceof StoreMessage.Collect)) {
                        blobs.receive(news);
                    }
                }
            }

            @Override
            public void closed(String reason) {
                blobs.close();
            }
        });
    }

    /** Calls back with null once the blob is pinned here, or with why it is not. */
    void adopt(ToNode.Adopt order, Consumer<@Nullable String> done) {
        threads.execute(() -> {
            try (View _ = blobs.open(order.blob(), order.size(), order.sources(), LONGEST)) {
                // While the view is open, the copy cannot be evicted before it is pinned.
                store.promote(order.blob());
                done.accept(null);
            } catch (BlobUnavailableException | TimeoutException | InterruptedException | RuntimeException e) {
                done.accept(String.valueOf(e.getMessage()));
            }
        });
    }

    @Override
    public void close() {
        threads.shutdownNow();
        link.close();
    }
}
