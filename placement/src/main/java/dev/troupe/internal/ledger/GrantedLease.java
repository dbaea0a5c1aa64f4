package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeStatus;
import java.util.List;

/** A lease, from the moment that it is offered to its node. */
final class GrantedLease extends Occupant {
    final LeaseId id;
    final LeaseDemand demand;
    boolean lent;

    GrantedLease(LeaseId id, LeaseDemand demand, ResourceScope scope, List<Integer> gpus) {
        super(scope, demand.shape.resources(), gpus);
        this.id = id;
        this.demand = demand;
    }

    @Override
    String holder() {
        return (demand.shape.actor() ? "actors" : "tasks") + " of job " + demand.job.id;
    }

    @Override
    boolean isLent() {
        return lent;
    }

    @Override
    boolean isTask() {
        return !demand.shape.actor();
    }

    NodeStatus.Obligation obligation() {
        NodeStatus.Kind task = lent ? NodeStatus.Kind.BLOCKED_TASK : NodeStatus.Kind.RUNNING_TASK;
        NodeStatus.Kind actor = demand.shape.profile().process() ? NodeStatus.Kind.PROCESS : NodeStatus.Kind.ACTOR;
        return new NodeStatus.Obligation(demand.shape.actor() ? actor : task, demand.job.id);
    }
}
