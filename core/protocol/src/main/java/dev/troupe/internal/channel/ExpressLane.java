package dev.troupe.internal.channel;

import dev.troupe.internal.wire.Message;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One end of the numbering by which a batch between a job and its worker may go past their node's relay. The relay is
 * reliable and keeps order, while the lane may lose or delay anything. Each message still arrives once, in order: a batch
 * takes the lane only once all before it are acknowledged, and unless it is acknowledged too, the relay repeats it before
 * anything later.
 */
public final class ExpressLane<M extends Message> {
    public interface Wrapper<M> {
        M wrap(long number, long acknowledged, List<M> messages);
    }

    private final Wrapper<M> wrapper;
    private long sent;
    private long acknowledged;
    private long received;
    private @Nullable M unconfirmed;

    public ExpressLane(Wrapper<M> wrapper) {
        this.wrapper = wrapper;
    }

    /** Returns whether all that was sent has arrived. Only a first mark can show that of what came before the numbering. */
    public boolean isClear() {
        return sent > 0 && acknowledged == sent;
    }

    /** Returns a batch as it goes by the lane, which must be clear. */
    public M overtake(List<M> messages) {
        M batch = wrapper.wrap(++sent, received, messages);
        unconfirmed = batch;
        return batch;
    }

    /** Returns what must follow a batch that goes by the relay. */
    public M mark() {
        return wrapper.wrap(++sent, received, List.of());
    }

    public boolean isUnconfirmed() {
        return unconfirmed != null;
    }

    /** Returns what the relay must repeat before it carries anything else, or null. */
    public @Nullable M takeUnconfirmed() {
        M batch = unconfirmed;
        unconfirmed = null;
        return batch;
    }

    /** Takes the numbers of a batch or a mark, and returns false if it has come the other way already. */
    public boolean accept(long number, long acknowledgedByPeer) {
        acknowledged = Math.max(acknowledged, acknowledgedByPeer);
        if (acknowledged == sent) {
            unconfirmed = null;
        }
        if (number <= received) {
            return false;
        }
        received = number;
        return true;
    }
}
