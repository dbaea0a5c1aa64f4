package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Moves the job's actors off a draining node, a bundle that gives way or a retired worker: each finishes its calls,
 * saves its state, stops, and starts elsewhere.
 */
final class ActorMigration {
    private static final String DRAINED = "its node is being drained";
    private static final String STOPPED = "its cluster was stopped";

    private final JobPeers peers;
    private final RefGraph refs;
    private final JobLeases leases;
    private final TaskEventLog log;
    private final OwnActors actors;
    private final ActorCalls calls;

    /** Actors whose move must wait, and is considered again at each tick. */
    private final Set<OwnActor> postponed = new LinkedHashSet<>();

    /** When a detached actor must have saved, as the cluster stops. */
    private long stopByMs = Long.MAX_VALUE;

    /** That stop ends an actor that has not saved. */
    private boolean forced;

    ActorMigration(
            JobPeers peers, RefGraph refs, JobLeases leases, TaskEventLog log, OwnActors actors, ActorCalls calls) {
        this.calls = calls;
        this.peers = peers;
        this.refs = refs;
        this.leases = leases;
        this.log = log;
        this.actors = actors;
    }

    void drain(NodeId node) {
        peers.draining.add(node);
        if (node.equals(peers.attachedTo)) {
            List.copyOf(actors.all()).forEach(this::consider);
        } else {
            for (JobLease lease : peers.leasesOn(node)) {
                if (lease.actor instanceof OwnActor actor) {
                    consider(actor);
                }
            }
        }
    }

    void clusterStops(long byMs, boolean force) {
        forced = force;
        stopByMs = Math.min(stopByMs, byMs);
        List.copyOf(actors.all()).forEach(this::consider);
    }

    private boolean isStopping() {
        return stopByMs < Long.MAX_VALUE;
    }

    /** Ends a detached actor that has not left by itself. It comes back if that loses nothing that it needs. */
    private void stop(OwnActor actor, JobLease lease) {
        if (!forced && !actor.isDead() && (!actor.isMovable() || actor.lacksItsState())) {
            stayThroughStop(
                    actor.isMovable() ? actor.label() + " has not finished its calls and saved by the deadline" : null);
            return;
        }
        actor.upgrading = false;
        if (!actor.isMovable() || actor.lacksItsState()) {
            reportKilled(lease.node, lease);
        }
        if (actor.isMovable()) {
            actors.restartForFree(actor, STOPPED);
        } else {
            actors.end(actor, actor.died(STOPPED, null), OwnActors.Ending.FINAL);
        }
    }

    private void stayThroughStop(@Nullable String unsaved) {
        stopByMs = Long.MAX_VALUE;
        peers.tellLedger(new ToLedger.Stays(unsaved));
    }

    /** A detached actor could not be saved. It goes on where it is, and whatever needed it to leave is called off if it can be. */
    private void stay(OwnActor actor, JobLease lease, Failure failure) {
        String why = actor.label() + " cannot be saved: " + failure.message();
        actor.stateIsOld = "saving it failed: " + failure.message();
        calls.open(actor, lease);
        if (isStopping() && forced) {
            stop(actor, lease);
        } else if (isStopping()) {
            stayThroughStop(why);
        }
        peers.draining.stream()
                .filter(node -> node.equals(lease.node) || node.equals(peers.attachedTo))
                .forEach(node -> peers.send(node, new ToNode.CannotLeave(why)));
    }

    /** The deadline has passed on the node of a detached actor's job, which ends the actor wherever it runs. */
    void overdue(NodeId node) {
        for (OwnActor actor : List.copyOf(actors.all())) {
            JobLease lease = actor.state.lease();
            if (lease == null || !actor.options.detached()) {
                continue;
            }
            actor.upgrading = false;
            reportKilled(node, lease);
            // On its job's node an eviction reaches it.
            if (losesItsJob(actor) && !lease.node.equals(peers.attachedTo)) {
                if (actor.isMovable()) {
                    actors.restartForFree(actor, DRAINED);
                } else {
                    actors.end(actor, actor.died("the node of its job was drained", null), OwnActors.Ending.CRASHED);
                }
            }
        }
    }

    /** Tells the ledger the name of what the deadline of a drain has killed on a lease. */
    void reportKilled(NodeId node, JobLease lease) {
        WorkItem work = lease.actor instanceof OwnActor actor
                ? (actor.isDead() ? null : actor.construction)
                : lease.currentTasks().stream().findFirst().orElse(null);
        // The node's own words for a rank are better than those of the actor that stands for it.
        if (lease.pool != null && (work == null || !work.shape().profile().process())) {
            String what = work == null ? "" : work.label() + " of job " + peers.job;
            peers.tellLedger(new ToLedger.Killed(node, lease.id.toString(), what));
        }
    }

    /** A detached actor's job cannot leave its node, so the actor must start again under another. */
    private boolean losesItsJob(OwnActor actor) {
        return actor.options.detached() && (isStopping() || peers.draining.contains(peers.attachedTo));
    }

    /** Moves an actor if it has a reason to leave, and may be constructed again. */
    void consider(OwnActor actor) {
        if (actor.state instanceof ActorState.Unplaced && losesItsJob(actor)) {
            // It has not been constructed, so any actor may move.
            actors.restartForFree(actor, DRAINED);
        } else if (actor.isAlive() && !actor.upgrades.isEmpty()) {
            actor.upgrading = true;
            move(actor);
        } else if (actor.state instanceof ActorState.Alive(JobLease lease)
                && actor.isMovable()
                && mustLeave(actor, lease)) {
            move(actor);
        }
    }

    private boolean mustLeave(OwnActor actor, JobLease lease) {
        // A call that runs beside others may be waiting for a later one, which a move would hold back for good.
        boolean flees = lease.worker.retired
                && actor.checkpointed
                && !actor.options.detached()
                && (actor.concurrency == 1 || actor.name == null);
        boolean drains = peers.draining.contains(lease.node);
        if (losesItsJob(actor)
                || (flees && (actor.concurrency == 1 || !(actor.hasCallsOut() || hasRoutes(actor))))
                || (drains && !hasGroupTasksBeside(actor, lease))) {
            return true;
        }
        if (flees || drains) {
            postponed.add(actor);
        }
        return false;
    }

    /** Takes back the direct calls to an actor, so that the next look shows whether any is running. */
    private static boolean hasRoutes(OwnActor actor) {
        actor.routes.forEach(ActorRoute::revoke);
        return !actor.routes.isEmpty();
    }

    /** A task that calls it would keep its bundle from following it. */
    private boolean hasGroupTasksBeside(OwnActor actor, JobLease lease) {
        GroupAddress group = actor.options.shape().group();
        return group != null
                && peers.leasesOn(lease.node).stream()
                        .anyMatch(other -> other.pool != null
                                && !other.pool.shape.actor()
                                && group.equals(other.pool.shape.group()));
    }

    void move(OwnActor actor) {
        if (actor.state instanceof ActorState.Alive(JobLease lease) && (actor.isMovable() || actor.upgrading)) {
            actor.state = new ActorState.Moving(lease);
            log.note(actor.id, TaskEventLog.Step.MOVING, lease.worker);
            actor.routes.forEach(ActorRoute::revoke);
            saveIfUnrouted(actor);
        }
    }

    /** Direct calls that are under way come before the saving of the state. */
    void saveIfUnrouted(OwnActor actor) {
        if (actor.state instanceof ActorState.Moving(JobLease lease) && actor.routes.isEmpty()) {
            // The save after a running call may yet fail. A drain takes that risk, as other jobs' calls would wait in
            // the worker and fail with it at the deadline.
            boolean atRisk = actor.lacksItsState() || (actor.needsLatestState && isStopping() && !forced);
            actor.mayStay = actor.upgrading || (actor.options.detached() && atRisk);
            peers.tell(lease.worker, new ToProcess.Save(lease.id, actor.id, 0, actor.upgrading, actor.mayStay));
        }
    }

    void saved(OwnActor actor, JobLease lease, Outcome outcome) {
        if (actor.isDead()) {
            refs.discard(outcome);
            return;
        }
        if (outcome instanceof Failure failure && actor.upgrading) {
            actor.upgraded("saving its state failed: " + failure.message(), refs);
            calls.open(actor, lease);
            consider(actor);
            return;
        } else if (outcome instanceof Failure failure && actor.mayStay) {
            if (isStopping() && !actor.lacksItsState()) {
                stop(actor, lease);
            } else {
                stay(actor, lease, failure);
            }
            return;
        } else if (outcome instanceof Failure failure) {
            if (actor.stateIsOld != null || !actor.needsLatestState) {
                actor.stateIsOld = "saving it failed: " + failure.message();
                peers.warn(actor.describe() + " cannot take its latest state along: " + actor.stateIsOld);
                // Its worker takes no more calls, so it cannot stay.
                forced = true;
            }
        } else if (!(outcome instanceof Payload.Inline inline && inline.bytes().length == 0)) {
            actors.keepState(actor, (Payload) outcome);
        }
        // In a drain it is left to the deadline, so that the drain names it.
        if (!actor.lacksItsState() || lease.worker.retired || actor.upgrading) {
            peers.tell(lease.worker, new ToProcess.Stop(lease.id, false));
        }
    }

    /** The constructor of an upgrade has failed, so the actor starts again with its last. */
    void fallBack(OwnActor actor, JobLease lease, String why) {
        actor.upgraded(why, refs);
        actor.state = new ActorState.Moving(lease);
        peers.tell(lease.worker, new ToProcess.Stop(lease.id, false));
    }

    void stopped(OwnActor actor, JobLease lease) {
        actor.leaveLease();
        leases.release(lease);
        if (!actor.isDead()) {
            if (actor.upgrading && !actor.options.detached()) {
                actor.tryUpgrade(refs);
            }
            actors.restartForFree(
                    actor,
                    actor.upgrading
                            ? "it is being upgraded"
                            : lease.worker.retired ? "a killed actor ran on in its JVM" : DRAINED);
        }
    }

    void tick(long nowMs) {
        for (OwnActor actor : isStopping() ? List.copyOf(actors.all()) : List.<OwnActor>of()) {
            JobLease lease = actor.state.lease();
            if (lease != null
                    && actor.options.detached()
                    && (nowMs >= stopByMs || (actor.isAlive() && !actor.isMovable()))) {
                stop(actor, lease);
            }
        }
        List<OwnActor> due = List.copyOf(postponed);
        postponed.clear();
        due.stream().filter(Callee::isAlive).forEach(this::consider);
    }

    boolean busy() {
        return !postponed.isEmpty() || isStopping();
    }
}
