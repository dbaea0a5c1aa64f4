package dev.troupe.internal.channel;

import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import java.util.function.Consumer;

/** The ledger's core, as its singleton shell sees it. */
public interface LedgerRole extends Core {
    /** A member is up. The shell reports those that are up already before the first flush. */
    void memberUp(NodeId node, long nowMs);

    void memberRemoved(NodeId node, long nowMs);

    /** A member has stopped answering, or answers again. */
    void reachabilityChanged(NodeId node, boolean reachable, long nowMs);

    /** Makes the core for one epoch, which has been written to the journal. */
    interface Factory {
        LedgerRole create(LedgerId self, Consumer<Frame> network, long nowMs);
    }
}
