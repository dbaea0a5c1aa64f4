package dev.troupe.it.simulator;

import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Failure;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Says which failures the guarantees allow, given what has really happened. */
final class Causes {
    private final World world;
    private final Set<Fact> tried = new HashSet<>();

    Causes(World world) {
        this.world = world;
    }

    /** A ref fails for a cause of its own, or with the failure of something that it waited for. */
    boolean explain(Fact fact, Failure.Kind kind) {
        if (!tried.add(fact)) {
            return false;
        }
        boolean own =
                kind == Failure.Kind.OBJECT_LOST ? mayBeLost(fact) : fact.plan != null && mayFail(fact.plan, kind);
        return own
                || (fact.plan == null ? fact.parts : fact.plan.inputs).stream().anyMatch(input -> explain(input, kind));
    }

    private boolean mayFail(Plan plan, Failure.Kind kind) {
        return switch (kind) {
            case TASK_FAILED -> plan.thrown > 0 && (!plan.retriesOnThrow || isOutOfRetries(plan));
            case WORKER_LOST ->
                plan.target == null
                        && (plan.retries == 0
                                ? count(plan, worker -> worker.isLost() || worker.evicted) > 0
                                        || plan.sentTo.stream().anyMatch(world.history::isLostUnstarted)
                                : ownCrashes(plan) > 0 && isOutOfRetries(plan));
            case TIMED_OUT -> plan.timed;
            case CANCELLED -> mayBeCancelled(plan);
            case UNSCHEDULABLE ->
                plan.impossible
                        || (plan.group != null && plan.group.mayBeUnschedulable())
                        || (plan.pinnedTo != null && (plan.pinnedTo.lost || plan.pinnedTo.left));
            case ACTOR_DIED -> plan.target != null && (mayHaveDied(plan.target) || mayHaveMetADrain(plan));
            case OBJECT_LOST, STORE_FULL, SERIALIZATION, CLUSTER_UNAVAILABLE, COMMAND_FAILED, COMMAND_OUT_OF_MEMORY ->
                false;
        };
    }

    /** Only its own exceptions, its timeouts and the crashes of a JVM that it had to itself are charged to a task. */
    private boolean isOutOfRetries(Plan plan) {
        return plan.timed || plan.thrown + ownCrashes(plan) > plan.retries;
    }

    private long ownCrashes(Plan plan) {
        return count(plan, worker -> worker.isolated && worker.crashed);
    }

    private long count(Plan plan, Predicate<SimulatedWorker> test) {
        return plan.sentTo.stream()
                .map(world.history.workers::get)
                .filter(Objects::nonNull)
                .filter(test)
                .count();
    }

    private static boolean mayBeCancelled(Plan plan) {
        if (plan.group != null && plan.group.mayBeClosed()) {
            return true;
        }
        Run parent = plan.submitter.run();
        if (plan.cancelled || parent == null || plan.target != null) {
            return plan.cancelled;
        }
        return parent.threw
                // Its group has given way to another.
                || (parent.calledOff && parent.plan.group != null)
                || parent.plan.timed
                || !parent.worker.alive
                || parent.worker.node.lost
                || parent.worker.stoppedLeases.contains(parent.work.lease())
                || (parent.plan.target != null
                        && (parent.plan.target.killed || mayHaveLostItsGroup(parent.plan.target)))
                || mayBeCancelled(parent.plan);
    }

    private static boolean mayHaveLostItsGroup(Plan plan) {
        return plan.group != null && plan.group.mayHaveEnded();
    }

    private boolean mayHaveDied(Plan actor) {
        ActorOptions options = actor.actor;
        // A detached actor has a job and a worker before its constructor is sent.
        long losses = options.detached() ? world.history.processesLost : count(actor, SimulatedWorker::isLost);
        return actor.killed
                || mayHaveLostItsGroup(actor)
                || actor.thrown > 0
                // It dies rather than go on from an older state.
                || (wasEvicted(actor) && options.restarts() == 0)
                || (actor.checkpointed && (losses > 0 || wasEvicted(actor)) && (actor.wasUnsaved || options.detached()))
                || (actor.saves > 0 && actor.checkpointed && actor.job.damaged)
                || losses > Math.min(options.restarts(), options.callRetries())
                || (actor.job.mayEnd && !options.detached())
                // A task that runs again to rebuild a value may have outlived the last handle.
                || (actor.job.damaged && actor.name() == null)
                || actor.inputs.stream().anyMatch(this::mayFailAtAll);
    }

    private boolean wasEvicted(Plan actor) {
        return actor.actor.detached() ? world.departures.overrun > 0 : count(actor, worker -> worker.evicted) > 0;
    }

    /** A call that may have started is not sent again unless it has retries. */
    private boolean mayHaveMetADrain(Plan call) {
        // Another job knows that its call never reached a node only if the ledger has had that node's last word.
        boolean unsure = !call.job.equals(call.target.job) || call.target.actor.detached();
        unsure &= world.scenario.loss() > 0
                || world.scenario.lateness() > 0
                || world.scenario.faults() > 0
                || world.membership.epoch() > 1;
        return call.retries == 0
                && (count(call, worker -> worker.evicted) > 0
                        || (unsure && call.starts == 0 && count(call, worker -> worker.node.left) > 0));
    }

    boolean mayHaveLostState(Plan actor) {
        return wasEvicted(actor)
                || actor.killed
                || (actor.actor.detached() ? world.history.processesLost : count(actor, SimulatedWorker::isLost)) > 0;
    }

    private boolean mayFailAtAll(Fact fact) {
        return Stream.of(Failure.Kind.values()).anyMatch(kind -> new Causes(world).explain(fact, kind));
    }

    private boolean mayBeLost(Fact fact) {
        if (fact.kind == Fact.Kind.STATE) {
            return fact.job.damaged;
        }
        if (!fact.large || !fact.job.damaged || fact.kind == Fact.Kind.SPOOLED) {
            return false;
        }
        Plan plan = fact.plan;
        if (world.scenario.tightLineage()) {
            return true;
        }
        if (plan == null || plan.target != null || plan.retries == 0) {
            return fact.damaged;
        }
        return mayHaveLostItsGroup(plan)
                || Stream.of(
                                Failure.Kind.TASK_FAILED,
                                Failure.Kind.WORKER_LOST,
                                Failure.Kind.TIMED_OUT,
                                Failure.Kind.UNSCHEDULABLE)
                        .anyMatch(kind -> mayFail(plan, kind));
    }
}
