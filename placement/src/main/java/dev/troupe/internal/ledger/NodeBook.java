package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Shape;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the ledger knows of one node: its report, the changes since, and the grants that are on their way to it. */
final class NodeBook {
    /** Each blocked task costs a thread. Beyond this many tasks, only children are started, up to five times as many. */
    static final int MOST_TASKS = 2000;

    /** Tasks that ask for no CPU are not limited by anything else. */
    static final int MOST_RUNNING_WITHOUT_CPU = 256;

    private static final int LEAST_ISOLATED_LIMIT = 16;

    final NodeSpec spec;
    final Tally tally;
    final Map<LeaseId, Granted> leases = new LinkedHashMap<>();

    private final Tally empty;
    private int tasks;
    private int running;
    private int runningIsolated;

    static final class Granted {
        final Want want;
        boolean lent;

        Granted(Want want) {
            this.want = want;
        }
    }

    NodeBook(NodeSpec spec) {
        this.spec = spec;
        tally = new Tally(spec.total());
        empty = new Tally(spec.total());
    }

    /** Returns whether the shape would fit if the node were empty. Work that asks for nothing stays off a node with no CPUs. */
    boolean couldHold(Shape shape) {
        return empty.fits(shape) && (!shape.resources().units().isEmpty() || empty.cpus() > 0);
    }

    boolean canHold(Shape shape, int depth) {
        if (!tally.fits(shape) || !couldHold(shape)) {
            return false;
        }
        return shape.actor()
                || (tasks < (depth == 0 ? MOST_TASKS : 5 * MOST_TASKS)
                        && (shape.resources().get(Amounts.CPU) > 0 || running < MOST_RUNNING_WITHOUT_CPU)
                        && (!shape.profile().isolated()
                                || runningIsolated
                                        < Math.max(
                                                LEAST_ISOLATED_LIMIT,
                                                2 * spec.total().toResources().get(Amounts.CPU))));
    }

    void add(LeaseId id, Want want) {
        leases.put(id, new Granted(want));
        tally.take(want.shape);
        tasks += want.shape.actor() ? 0 : 1;
        countRunning(want.shape, 1);
    }

    @Nullable
    Want remove(LeaseId id) {
        lend(id, false);
        Granted lease = leases.remove(id);
        if (lease == null) {
            return null;
        }
        tally.giveBack(lease.want.shape, false);
        tasks -= lease.want.shape.actor() ? 0 : 1;
        countRunning(lease.want.shape, -1);
        return lease.want;
    }

    void lend(LeaseId id, boolean lent) {
        Granted lease = leases.get(id);
        if (lease != null && lease.lent != lent) {
            lease.lent = lent;
            tally.lend(lease.want.shape.resources(), lent);
            countRunning(lease.want.shape, lent ? -1 : 1);
        }
    }

    private void countRunning(Shape shape, int change) {
        if (!shape.actor()) {
            running += change;
            runningIsolated += shape.profile().isolated() ? change : 0;
        }
    }

    Stream<NodeStatus.Obligation> obligations() {
        return leases.values().stream().map(lease -> {
            NodeStatus.Kind task = lease.lent ? NodeStatus.Kind.BLOCKED_TASK : NodeStatus.Kind.RUNNING_TASK;
            return new NodeStatus.Obligation(
                    lease.want.shape.actor() ? NodeStatus.Kind.ACTOR : task, lease.want.job.id);
        });
    }
}
