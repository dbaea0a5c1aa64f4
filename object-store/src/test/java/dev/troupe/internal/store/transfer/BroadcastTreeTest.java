package dev.troupe.internal.store.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.WorkerId;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BroadcastTreeTest {
    private static final TransferItem LARGE =
            new TransferItem.OfBlob(new BlobId(new JobId(1), WorkerId.DRIVER, 1), 100 << 20);

    private final BroadcastTree tree = new BroadcastTree();

    @Test
    void askersBeyondTwoWaitAndAreThenSentToWhoeverHasTheBlob() throws Exception {
        List<BroadcastTree.Place> places =
                Stream.generate(() -> tree.join(LARGE)).limit(6).toList();
        assertEquals(new BroadcastTree.Send(), places.get(0).await(true, Duration.ZERO));
        assertEquals(new BroadcastTree.Send(), places.get(1).await(true, Duration.ZERO));
        assertEquals(new BroadcastTree.KeepWaiting(), places.get(2).await(true, Duration.ZERO));

        places.get(0).delivered(new NodeId(5));
        places.get(0).close();

        assertEquals(new BroadcastTree.Send(), places.get(2).await(true, Duration.ZERO));
        assertEquals(new BroadcastTree.KeepWaiting(), places.get(3).await(false, Duration.ZERO));
        assertEquals(new BroadcastTree.Redirect(new NodeId(5)), places.get(4).await(true, Duration.ZERO));
        assertEquals(new BroadcastTree.Redirect(new NodeId(5)), places.get(5).await(true, Duration.ZERO));
    }
}
