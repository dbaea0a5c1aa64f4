package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Moves actors off nodes that are being drained: each finishes its calls, saves its state, stops, and starts elsewhere. */
final class Moves {
    /** The origin of the ids that the job mints itself, which no process has. */
    private static final long OWN_ORIGIN = -2;

    private final Job job;
    private final Set<NodeId> draining = new LinkedHashSet<>();
    private long lastCheckpoint;

    Moves(Job job) {
        this.job = job;
    }

    void drain(NodeId node) {
        draining.add(node);
        List.copyOf(job.actors.all()).forEach(this::consider);
    }

    /** Ends a detached actor that runs on another node than its job, where no eviction would reach it. */
    void overdue() {
        job.directory.overdue();
        for (Actor actor : List.copyOf(job.actors.all())) {
            if (losesItsJob(actor) && actor.lease != null && !actor.lease.node.equals(job.attachedTo)) {
                if (actor.isMovable()) {
                    job.actors.moved(actor);
                } else {
                    job.actors.end(actor, Actors.died(actor, "the node of its job was drained", null), true);
                }
            }
        }
    }

    /** A detached actor's job cannot leave its node, so the actor must start again under another. */
    private boolean losesItsJob(Actor actor) {
        return actor.options.detached() && draining.contains(job.attachedTo);
    }

    boolean isDraining(NodeId node) {
        return draining.contains(node);
    }

    void stay(NodeId node) {
        draining.remove(node);
    }

    /** Begins the move of an actor that is alive on a draining node, if it may be constructed again. */
    void consider(Actor actor) {
        Lease lease = actor.lease;

        if (lease == null && losesItsJob(actor)) {
            // It has not been constructed, so any actor may move.
            job.actors.moved(actor);
        } else if (lease != null
                && !actor.foreign
                && actor.alive
                && actor.isMovable()
                && (lease.recalled
                        || losesItsJob(actor)
                        || (lease.worker.retired && leavesRetiredWorker(actor, lease))
                        || (draining.contains(lease.node) && !job.evictions.postpones(actor, lease)))) {
            actor.alive = false;
            actor.moving = true;
            job.story.note(actor.id, Story.Step.MOVING, lease.worker);
            job.peers.tell(lease.worker, new ToProcess.Save(lease.id, actor.id, 0));
        }
    }

    /** A call that runs beside others may be waiting for a later one, which a move would hold back for good. */
    private boolean leavesRetiredWorker(Actor actor, Lease lease) {
        if (!actor.checkpointed || actor.options.detached() || (lease.width() > 1 && actor.name != null)) {
            return false;
        }
        boolean waits = lease.width() > 1 && !lease.attempts.isEmpty();
        if (waits) {
            job.evictions.postpone(actor);
        }
        return !waits;
    }

    void saved(Actor actor, Lease lease, Outcome outcome) {
        if (actor.death != null) {
            job.blobs.discard(outcome);
            return;
        }
        if (outcome instanceof Failure failure) {
            if (actor.stateIsOld != null || !actor.needsLatestState) {
                actor.stateIsOld = "saving it failed: " + failure.message();
                job.peers.warn(actor.describe() + " cannot take its latest state along: " + actor.stateIsOld);
            }
        } else if (!(outcome instanceof Payload.Inline inline && inline.bytes().length == 0)) {
            keep(actor, (Payload) outcome);
        }
        // In a drain it is left to the deadline, so that the drain names it.
        if (!Actors.lacksItsState(actor) || lease.worker.retired) {
            job.peers.tell(lease.worker, new ToProcess.Stop(lease.id, false));
        }
    }

    /** Takes the state after a batch of calls, whose results the worker passes on once it hears of that. */
    void savedAfterCalls(@Nullable Lease lease, FromProcess.Saved saved) {
        Actor actor = lease == null ? null : lease.actor;
        if (lease == null || actor == null || actor.death != null) {
            job.blobs.discard(saved.state());
            return;
        }
        if (saved.state() instanceof Failure failure) {
            actor.stateIsOld = "it was not saved after its last calls: " + failure.message();
        } else {
            keep(actor, (Payload) saved.state());
        }
        job.peers.tell(lease.worker, new ToProcess.Recorded(lease.id, saved.batch()));
    }

    /** Returns what the next job of a detached actor needs to find its state, or null if it has none. */
    @Nullable
    Payload stateToPassOn(Actor actor) {
        Outcome state = actor.checkpoint == null ? actor.inherited : actor.checkpoint.outcome;
        return actor.checkpoint != null && state instanceof Payload.Stored stored
                ? job.blobs.located(stored)
                : (Payload) state;
    }

    void keep(Actor actor, Payload state) {
        forget(actor);
        RefId id = new RefId(job.settings.id().value(), OWN_ORIGIN, ++lastCheckpoint);
        Entry entry = job.entries.create(id, job.peers.driver, "it is the saved state of " + actor.label());
        job.entries.pin(entry);
        job.entries.release(job.peers.driver, id, 1);
        actor.checkpoint = entry;
        actor.checkpointed = true;
        actor.stateIsOld = null;
        actor.inherited = null;
        job.entries.publish(entry, state);
    }

    void forget(Actor actor) {
        if (actor.checkpoint != null) {
            job.entries.unpinAll(List.of(actor.checkpoint));
            actor.checkpoint = null;
        }
    }
}
