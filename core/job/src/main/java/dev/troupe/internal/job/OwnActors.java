package dev.troupe.internal.job;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The life of the job's own actors: construction, saved state, restarts and death. */
final class OwnActors {
    /** How long work may starve before we ask whether a forgotten handle is what keeps an actor on its resources. */
    private static final long FIRST_COLLECT_MS = 1000;

    private static final long LAST_COLLECT_MS = 60_000;

    /** The origin of the ids that the job mints itself, which no process has. */
    private static final long OWN_ORIGIN = -2;

    /** Hears of each construction, restart and death. A move asks the record of a detached actor to start it again. */
    interface Listener {
        void changed(OwnActor actor, ActorListing.@Nullable Place place, ToRecord.@Nullable Move move);
    }

    /** Why an actor ends in this job. After the last two, the record of a detached one may start it in another. */
    enum Ending {
        UNHELD,
        FINAL,
        CRASHED,
        MOVED
    }

    private final EventLoop loop;
    private final JobPeers peers;
    private final RefGraph refs;
    private final JobLeases leases;
    private final LeaseScheduler scheduler;
    private final TaskEventLog log;
    private final BackPressure backPressure;
    private final ActorCalls calls;
    private final Listener listener;
    private final Map<RefId, OwnActor> table = new LinkedHashMap<>();

    /** The detached actor that this job hosts, which may not start until its record has confirmed that. */
    private @Nullable OwnActor unconfirmed;

    private int unnamedWithResources;
    private long lastCheckpoint;
    private long collectAtMs;
    private long collectAfterMs = FIRST_COLLECT_MS;

    OwnActors(
            EventLoop loop,
            JobPeers peers,
            RefGraph refs,
            JobLeases leases,
            LeaseScheduler scheduler,
            TaskEventLog log,
            BackPressure backPressure,
            ActorCalls calls,
            Listener listener) {
        this.loop = loop;
        this.peers = peers;
        this.refs = refs;
        this.leases = leases;
        this.scheduler = scheduler;
        this.log = log;
        this.backPressure = backPressure;
        this.calls = calls;
        this.listener = listener;
    }

    Collection<OwnActor> all() {
        return table.values();
    }

    @Nullable
    OwnActor find(RefId id) {
        return table.get(id);
    }

    void spawn(JobProcess from, FromProcess.Spawn spawn) {
        OwnActor actor = new OwnActor(spawn.id(), spawn.constructor(), spawn.options(), null, refs);
        actor.entry = refs.create(actor.id, from, "");
        actor.entry.actor = actor;
        start(actor, from, spawn.parent());
    }

    void start(OwnActor actor, JobProcess from, @Nullable AttemptId parent) {
        backPressure.submitted(actor.construction, from, parent);
        unnamedWithResources += takesResources(actor) ? 1 : 0;
        table.put(actor.id, actor);
        log.note(actor.id, TaskEventLog.Step.SUBMITTED, actor.construction.invocation.site());
        queueWhenReady(actor);
    }

    void host(OwnActor actor) {
        unconfirmed = actor;
        start(actor, peers.driver, null);
    }

    void confirmed(OwnActor actor) {
        if (actor.equals(unconfirmed)) {
            unconfirmed = null;
            if (actor.state instanceof ActorState.Constructing(JobLease lease)) {
                sendConstructor(actor, lease);
            }
        }
    }

    private static boolean takesResources(OwnActor actor) {
        return actor.name == null && !actor.options.shape().resources().units().isEmpty();
    }

    private void queueWhenReady(OwnActor actor) {
        actor.construction.await(refs, actor.nextInputs(), failure -> {
            actor.construction.stopWaiting();
            if (failure == null) {
                scheduler.enqueue(actor.construction, false);
            } else {
                String why = "its saved state or an argument of its constructor failed: " + failure.message();
                end(actor, actor.died(why, failure.cause()), Ending.FINAL);
            }
        });
    }

    /** Puts an actor on a lease. Returns false, and lets it wait again, if it has lost an argument meanwhile. */
    boolean construct(OwnActor actor, JobLease lease) {
        if (!RefGraph.haveValues(actor.nextInputs())) {
            queueWhenReady(actor);
            return false;
        }
        actor.state = new ActorState.Constructing(lease);
        lease.actor = actor;
        if (!actor.equals(unconfirmed)) {
            sendConstructor(actor, lease);
        }
        return true;
    }

    private void sendConstructor(OwnActor actor, JobLease lease) {
        log.note(actor.id, TaskEventLog.Step.SENT, lease.worker);
        WorkItem work = actor.construction;
        List<ToProcess.Argument> arguments = new ArrayList<>(work.shareWith(refs, lease.worker));
        if (actor.checkpoint != null) {
            Payload state = (Payload) refs.shareWith(actor.checkpoint, lease.worker);
            arguments.add(new ToProcess.Argument(actor.checkpoint.id, state));
        } else if (actor.inherited != null) {
            arguments.add(new ToProcess.Argument(actor.id, actor.inherited));
        }
        ToProcess construct = new ToProcess.Construct(
                lease.id,
                actor.id,
                work.invocation.function(),
                arguments,
                actor.incarnation,
                actor.concurrency,
                work.shape().resources().get(Amounts.CPU) > 0,
                InheritedOptions.of(work.shape(), actor.options.priority()),
                actor.checkpoint != null || actor.inherited != null,
                actor.options.restarts() > 0,
                actor.options.detached(),
                RecordId.kindHostedBy(actor.name));
        peers.tell(lease.worker, construct);
    }

    void constructed(OwnActor actor, JobLease lease, List<String> types) {
        ActorListing.Place place = new ActorListing.Place(lease.node, lease.worker.id, lease.id, types);
        listener.changed(actor, place, null);
        calls.open(actor, lease);
        backPressure.finished(actor.construction);
        if (actor.previous != null) {
            actor.upgraded(null, refs);
        }
        actor.checkpointed = place.isCheckpointed();
        actor.needsLatestState = place.needsLatestState();
        if (actor.options.restarts() == 0) {
            actor.stateIsOld = "an actor without restarts saves only when it moves";
        }
    }

    void keepState(OwnActor actor, Payload state) {
        dropState(actor);
        RefId id = new RefId(peers.job.value(), OWN_ORIGIN, ++lastCheckpoint);
        RefEntry entry = refs.create(id, peers.driver, "it is the saved state of " + actor.label());
        refs.pin(entry);
        refs.release(peers.driver, id, 1);
        actor.checkpoint = entry;
        actor.checkpointed = true;
        actor.stateIsOld = null;
        actor.inherited = null;
        refs.publish(entry, state);
    }

    private void dropState(OwnActor actor) {
        if (actor.checkpoint != null) {
            refs.unpinAll(List.of(actor.checkpoint));
            actor.checkpoint = null;
        }
    }

    /** Restarts a living actor that has lost its worker, or ends it. One that is spared uses up no restart, but needs one. */
    void workerLost(OwnActor actor, String cause, ToJob.Loss loss, boolean spared) {
        int restarts = actor.options.restarts();
        boolean onTrial = actor.previous != null;
        actor.upgrading = false;
        if (onTrial) {
            actor.upgraded(cause, refs);
        }
        if (onTrial || (loss == ToJob.Loss.EVICTED ? actor.isMovable() : spared && restarts > 0)) {
            restartForFree(actor, cause);
        } else if (restarts > 0 && actor.lacksItsState()) {
            endWithoutState(actor, cause);
        } else if (!actor.options.detached() && actor.incarnation - actor.freeRestarts < restarts) {
            restart(actor, cause);
        } else {
            end(actor, actor.died(cause, null), Ending.CRASHED);
        }
    }

    private void restart(OwnActor actor, String why) {
        actor.incarnation++;
        log.note(actor.id, TaskEventLog.Step.RETRIED, why);
        listener.changed(actor, null, null);
        queueWhenReady(actor);
    }

    /** A detached one is started again by its record, under a new job. */
    void restartForFree(OwnActor actor, String why) {
        if (actor.lacksItsState()) {
            endWithoutState(actor, why);
        } else if (actor.options.detached()) {
            end(actor, actor.died(why, null), Ending.MOVED);
        } else {
            actor.freeRestarts++;
            restart(actor, why);
        }
    }

    private void endWithoutState(OwnActor actor, String cause) {
        String why = actor.stateIsOld == null ? "its saved state is lost" : actor.stateIsOld;
        end(actor, actor.died(cause + ". It cannot go on without its latest state: " + why, null), Ending.FINAL);
    }

    void kill(RefId id) {
        OwnActor actor = table.get(id);
        if (actor != null) {
            end(actor, actor.died("it was killed", null), Ending.FINAL);
        }
    }

    /** No handle and no call is left. */
    void unheld(OwnActor actor) {
        end(actor, actor.died("no handle to it was left", null), Ending.UNHELD);
        table.remove(actor.id, actor);
    }

    /** Ends an actor for good, as far as this job is concerned. */
    void end(OwnActor actor, Failure death, Ending ending) {
        if (actor.isDead()) {
            return;
        }
        actor.construction.stopWaiting();
        log.note(actor.id, TaskEventLog.Step.ENDED, death.message());
        calls.close(actor, death);
        boolean upgrading = actor.upgrading && ending == Ending.MOVED;
        while (!actor.upgrades.isEmpty()) {
            actor.upgraded(death.message(), refs);
        }
        backPressure.finished(actor.construction);
        refs.unpinAll(actor.construction.inputs());
        unnamedWithResources -= takesResources(actor) ? 1 : 0;
        ToRecord.Move move = null;
        if ((ending == Ending.CRASHED || ending == Ending.MOVED)
                && actor.options.detached()
                && !actor.lacksItsState()) {
            Outcome state = actor.checkpoint == null ? actor.inherited : refs.outcomeOf(actor.checkpoint);
            move = new ToRecord.Move((Payload) state, ending == Ending.MOVED, actor.hadNeighbours, upgrading);
        }
        listener.changed(actor, null, move);
        // A large state stays until the heads have read it.
        if (move == null || !(move.state() instanceof Payload.Stored)) {
            dropState(actor);
        }
        if (actor.name != null) {
            // Its record answers for it from now on.
            table.remove(actor.id, actor);
        }
        JobLease lease = actor.state.lease();
        if (lease != null) {
            peers.tell(lease.worker, new ToProcess.Stop(lease.id, ending != Ending.UNHELD));
            leases.expectToEnd(lease);
        }
    }

    void tick() {
        if (!busy()) {
            collectAtMs = 0;
        } else if (collectAtMs == 0) {
            collectAfterMs = FIRST_COLLECT_MS;
            collectAtMs = loop.nowMs + collectAfterMs;
        } else if (loop.nowMs >= collectAtMs) {
            peers.askToCollect();
            collectAfterMs = Math.min(2 * collectAfterMs, LAST_COLLECT_MS);
            collectAtMs = loop.nowMs + collectAfterMs;
        }
    }

    boolean busy() {
        return unnamedWithResources > 0 && scheduler.anyStarved();
    }
}
