package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeStatus;
import java.util.List;

/** A lease, from the moment that it is offered to its node. */
final class GrantedLease extends Occupant {
    final LeaseId id;
    final LeaseDemand want;
    boolean lent;

    GrantedLease(LeaseId id, LeaseDemand want, ResourceScope room, List<Integer> gpus) {
        super(room, want.shape.resources(), gpus);
        this.id = id;
        this.want = want;
    }

    @Override
    String holder() {
        return (want.shape.actor() ? "actors" : "tasks") + " of job " + want.job.id;
    }

    @Override
    boolean isLent() {
        return lent;
    }

    @Override
    boolean isTask() {
        return !want.shape.actor();
    }

    NodeStatus.Obligation obligation() {
        NodeStatus.Kind task = lent ? NodeStatus.Kind.BLOCKED_TASK : NodeStatus.Kind.RUNNING_TASK;
        NodeStatus.Kind actor = want.shape.profile().process() ? NodeStatus.Kind.PROCESS : NodeStatus.Kind.ACTOR;
        return new NodeStatus.Obligation(want.shape.actor() ? actor : task, want.job.id);
    }
}
