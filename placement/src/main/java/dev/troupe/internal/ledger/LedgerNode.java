package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Shape;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the ledger knows of one node: its report, the changes since, and the offers that are on their way to it. */
final class LedgerNode {
    /** Each blocked task costs a thread. Beyond this many tasks, only children are started, up to five times as many. */
    static final int MOST_TASKS = 2000;

    /** Tasks that ask for no CPU are not limited by anything else. */
    static final int MOST_RUNNING_WITHOUT_CPU = 256;

    private static final int LEAST_ISOLATED_LIMIT = 16;

    final NodeSpec spec;
    final ResourceScope scope;
    final Map<LeaseId, GrantedLease> leases = new LinkedHashMap<>();
    final Map<BundleId, Reservation> bundles = new LinkedHashMap<>();
    boolean reachable = true;

    /** Null unless it is cordoned. */
    @Nullable
    Drain drain;

    /** The deadline of its drain has passed. */
    boolean overdue;

    int cordonsUnanswered;

    boolean admitted;
    int transfers;
    List<JobId> submitted = List.of();
    long lastBusyMs;

    private int tasks;
    private int running;
    private int runningIsolated;

    @SuppressWarnings("NullAway") // The scope only keeps the reference.
    LedgerNode(NodeSpec spec) {
        this.spec = spec;
        scope = new ResourceScope(this, null, new FreeResources(spec.total()));
    }

    /** Returns whether anything new may be placed here. */
    boolean isOpen() {
        return reachable && drain == null && admitted;
    }

    /** A drain without a deadline waits for the node's work, so what can run nowhere else must still get in. */
    boolean isOpenTo(Constraints constraints) {
        return isOpen() || (reachable && drain != null && drain.stillTakes(constraints) && !scope.occupants.isEmpty());
    }

    /** Returns whether the node's limits on threads and JVMs allow another lease. */
    boolean admits(Shape shape, int depth) {
        long mostIsolated = Math.max(LEAST_ISOLATED_LIMIT, 2 * spec.total().get(Amounts.CPU) / Amounts.ONE);
        return shape.actor()
                || (tasks < (depth == 0 ? MOST_TASKS : 5 * MOST_TASKS)
                        && (shape.resources().get(Amounts.CPU) > 0 || running < MOST_RUNNING_WITHOUT_CPU)
                        && (!shape.profile().isolated() || runningIsolated < mostIsolated));
    }

    /** Returns whether it has as many tasks as it may, so that only their end makes room, and all are blocked. */
    boolean isCrowded() {
        return tasks >= MOST_TASKS && running == 0;
    }

    void count(Shape shape, int leased, int unblocked) {
        if (!shape.actor()) {
            tasks += leased;
            running += unblocked;
            runningIsolated += shape.profile().isolated() ? unblocked : 0;
        }
    }

    Stream<NodeStatus.Obligation> obligations() {
        return Stream.concat(
                leases.values().stream().map(GrantedLease::obligation),
                bundles.keySet().stream()
                        .map(bundle -> new NodeStatus.Obligation(
                                NodeStatus.Kind.BUNDLE,
                                new JobId(bundle.group().id().job()))));
    }
}
