package dev.troupe.internal.channel;

import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The ledger's core, as its singleton shell sees it. */
public interface LedgerRole extends Core {
    /** A member is up. The shell reports those that are up already before the first flush. */
    void memberUp(NodeId node, long nowMs);

    void memberRemoved(NodeId node, long nowMs);

    /** A member has stopped answering, or answers again. */
    void reachabilityChanged(NodeId node, boolean reachable, long nowMs);

    /** The records of these jobs, the latest first, have what earlier ledgers knew of them. */
    default void recall(List<JobId> endedJobs) {}

    /** Says why the journal takes no writes on the ledger's head, or with null that it does. */
    default void journalChecked(@Nullable String trouble) {}

    /** Makes the core for one epoch, which has been written to the journal. */
    interface Factory {
        LedgerRole create(LedgerId self, Consumer<Frame> network, long nowMs);
    }
}
