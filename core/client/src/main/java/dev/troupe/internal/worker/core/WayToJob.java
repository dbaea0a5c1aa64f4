package dev.troupe.internal.worker.core;

import dev.troupe.internal.channel.ExpressLane;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToProcess;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a worker's batch goes through its node, or straight to its driver. Only the first batch after a call
 * that came straight may. The job waits for that one, and asks again through the node if it is lost.
 */
public final class WayToJob {
    private static final int MOST_BYTES = 16 * 1024;

    private final Consumer<List<Message>> relay;

    /** Null until the job numbers its batches. */
    private @Nullable ExpressLane<FromProcess> lane;

    private @Nullable Consumer<FromProcess> asker;

    public WayToJob(Consumer<List<Message>> relay) {
        this.relay = relay;
    }

    /** Takes the way back if the batch came straight, and null if it was relayed. Returns whether its messages are new. */
    public boolean accept(ToProcess.Express batch, @Nullable Consumer<FromProcess> back) {
        if (lane == null) {
            lane = new ExpressLane<>(FromProcess.Express::new);
        }
        boolean isNew = lane.accept(batch.number(), batch.acknowledged());
        if (back == null) {
            relayAll();
        } else if (isNew) {
            asker = back;
        }
        return isNew;
    }

    /** Sends a batch, which it may add to. */
    public void send(List<Message> batch) {
        if (lane != null && asker != null && lane.isClear() && isOneResult(batch)) {
            asker.accept(lane.overtake(List.of((FromProcess) batch.getFirst())));
            asker = null;
            return;
        }
        if (lane != null) {
            relayAll();
            batch.add(lane.mark());
        }
        relay.accept(batch);
    }

    /** Anything else may concern the node, or follow what the node's store has been told. */
    private static boolean isOneResult(List<Message> batch) {
        return batch.size() == 1
                && batch.getFirst() instanceof FromProcess.Finished finished
                && finished.outcomes().size() == 1
                && finished.outcomes().getFirst() instanceof Payload.Inline
                && finished.weight() <= MOST_BYTES;
    }

    /** Makes sure that all that was sent reaches the job before the news of this worker's end. */
    public void relayAll() {
        asker = null;
        FromProcess batch = lane == null ? null : lane.takeUnconfirmed();
        if (batch != null) {
            relay.accept(List.of(batch));
        }
    }
}
