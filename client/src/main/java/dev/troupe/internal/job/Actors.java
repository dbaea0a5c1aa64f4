package dev.troupe.internal.job;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Heritage;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Thrown;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The life of the job's own actors: construction, restarts and death. */
final class Actors {
    /** How long work may starve before we ask whether a forgotten handle is what keeps an actor on its resources. */
    private static final long FIRST_COLLECT_MS = 1000;

    private static final long LAST_COLLECT_MS = 60_000;

    private final Job job;
    private final Map<RefId, Actor> table = new LinkedHashMap<>();
    private int unnamedWithResources;
    private long collectAtMs;
    private long collectAfterMs = FIRST_COLLECT_MS;

    Actors(Job job) {
        this.job = job;
    }

    Collection<Actor> all() {
        return table.values();
    }

    @Nullable
    Actor find(RefId id) {
        return table.get(id);
    }

    void add(Actor actor) {
        table.put(actor.id, actor);
    }

    void remove(Actor actor) {
        table.remove(actor.id, actor);
    }

    void spawn(Holder from, FromProcess.Spawn spawn) {
        Actor actor = new Actor(spawn.id(), spawn.constructor(), spawn.options(), null, false, job.entries);
        actor.entry = job.entries.create(actor.id, from, "");
        actor.entry.actor = actor;
        job.backPressure.submitted(actor, from, spawn.parent());
        unnamedWithResources += takesResources(actor) ? 1 : 0;
        start(actor);
    }

    private static boolean takesResources(Actor actor) {
        return actor.name == null && !actor.shape().resources().units().isEmpty();
    }

    void start(Actor actor) {
        add(actor);
        job.story.note(actor.id, Story.Step.SUBMITTED, actor.invocation.site());
        queueWhenReady(actor);
    }

    private void queueWhenReady(Actor actor) {
        actor.waiter = new Waiter(actor.makings(), failure -> {
            actor.waiter = null;
            if (failure == null) {
                job.pools.enqueue(actor, false);
            } else {
                end(
                        actor,
                        died(
                                actor,
                                "its saved state or an argument of its constructor failed: " + failure.message(),
                                failure.cause()),
                        false);
            }
        });
        job.entries.await(actor.waiter);
    }

    /** Puts an actor on a lease. Returns false, and lets it wait again, if it has lost an argument meanwhile. */
    boolean construct(Actor actor, Lease lease) {
        if (!Entries.haveValues(actor.makings())) {
            queueWhenReady(actor);
            return false;
        }
        actor.lease = lease;
        lease.actor = actor;
        if (!actor.unconfirmed) {
            sendConstructor(actor, lease);
        }
        return true;
    }

    void confirmed(Actor actor) {
        actor.unconfirmed = false;
        if (actor.lease != null && actor.death == null) {
            sendConstructor(actor, actor.lease);
        }
    }

    private void sendConstructor(Actor actor, Lease lease) {
        job.story.note(actor.id, Story.Step.SENT, lease.worker);
        List<ToProcess.Argument> arguments = new ArrayList<>(actor.handOver(job.entries, lease.worker));
        if (actor.checkpoint != null) {
            arguments.add(new ToProcess.Argument(
                    actor.checkpoint.id, (Payload) job.entries.handOver(actor.checkpoint, lease.worker)));
        } else if (actor.inherited != null) {
            arguments.add(new ToProcess.Argument(actor.id, actor.inherited));
        }
        boolean lends = actor.shape().resources().get(Amounts.CPU) > 0;
        job.peers.tell(
                lease.worker,
                new ToProcess.Construct(
                        lease.id,
                        actor.id,
                        actor.invocation.function(),
                        arguments,
                        actor.incarnation,
                        actor.options.concurrency(),
                        lends,
                        Heritage.of(actor.shape(), actor.priority()),
                        actor.checkpoint != null || actor.inherited != null,
                        actor.options.restarts() > 0,
                        actor.options.detached()));
    }

    void constructed(Actor actor, Lease lease, List<String> types) {
        if (actor.death != null) {
            return;
        }
        ActorListing.Place place = new ActorListing.Place(lease.node, lease.worker.id, lease.id, types);
        job.directory.publish(actor, place, false);
        job.calls.opened(actor);
        job.backPressure.finished(actor);
        actor.checkpointed = place.isCheckpointed();
        actor.needsLatestState = place.needsLatestState();
        if (actor.options.restarts() == 0) {
            actor.stateIsOld = "an actor without restarts saves only when it moves";
        }
        job.moves.consider(actor);
    }

    void constructorFailed(Actor actor, Failure failure) {
        end(actor, died(actor, "its constructor failed: " + failure.message(), failure.cause()), false);
    }

    /** One that is spared uses up no restart, though it must have one. */
    void processLost(Actor actor, Lease lease, String cause, ToJob.Loss loss, boolean spared) {
        actor.lease = null;
        actor.alive = false;
        job.calls.attemptsLost(actor, lease, died(actor, cause, null), loss);
        if (actor.death != null) {
            return;
        }
        if (actor.foreign) {
            job.directory.lostSightOf(actor);
        } else if (loss == ToJob.Loss.EVICTED ? actor.isMovable() : spared && actor.options.restarts() > 0) {
            startAgainForFree(actor, cause);
        } else if (actor.options.restarts() > 0 && lacksItsState(actor)) {
            endWithoutState(actor, cause);
        } else if (!actor.options.detached() && actor.incarnation - actor.moves < actor.options.restarts()) {
            restart(actor, cause);
        } else {
            actor.moving = false;
            end(actor, died(actor, cause, null), true);
        }
    }

    private void restart(Actor actor, String why) {
        actor.moving = false;
        actor.incarnation++;
        job.story.note(actor.id, Story.Step.RETRIED, why);
        job.directory.publish(actor, null, false);
        queueWhenReady(actor);
    }

    /** A drain has taken it off its node. */
    void moved(Actor actor) {
        startAgainForFree(actor, "its node is being drained");
    }

    /** A detached one is started again by its record, under a new job. */
    private void startAgainForFree(Actor actor, String why) {
        if (lacksItsState(actor)) {
            endWithoutState(actor, why);
        } else if (actor.options.detached()) {
            actor.moving = true;
            end(actor, died(actor, why, null), true);
        } else {
            actor.moves++;
            restart(actor, why);
        }
    }

    static boolean lacksItsState(Actor actor) {
        return (actor.needsLatestState && actor.stateIsOld != null)
                || (actor.checkpoint != null && !(actor.checkpoint.outcome instanceof Payload));
    }

    private void endWithoutState(Actor actor, String cause) {
        String why = actor.stateIsOld == null ? "its saved state is lost" : actor.stateIsOld;
        end(actor, died(actor, cause + ". It cannot go on without its latest state: " + why, null), false);
    }

    static Failure died(Actor actor, String why, @Nullable Thrown cause) {
        return new Failure(Failure.Kind.ACTOR_DIED, actor.describe() + " died: " + why, cause);
    }

    void kill(RefId id) {
        Actor actor = table.get(id);
        if (actor != null) {
            end(actor, died(actor, "it was killed", null), false);
        }
    }

    /** No handle and no call is left. */
    void unheld(Actor actor) {
        actor.unheld = true;
        if (actor.death == null) {
            end(actor, died(actor, "no handle to it was left", null), false);
        }
        remove(actor);
    }

    /**
     * Ends an actor for good, as far as this job is concerned.
     *
     * @param crashed whether it lost its process, after which the record of a detached actor may start it again
     */
    void end(Actor actor, Failure death, boolean crashed) {
        if (actor.death != null) {
            return;
        }
        actor.death = death;
        actor.alive = false;
        actor.stopWaiting();
        job.story.note(actor.id, Story.Step.ENDED, death.message());
        job.calls.failAll(actor, death);
        job.backPressure.finished(actor);
        job.entries.unpinAll(actor.inputs());
        unnamedWithResources -= takesResources(actor) ? 1 : 0;
        actor.moving &= crashed;
        job.directory.publish(actor, null, crashed);
        if (!job.directory.isHandingOver()) {
            job.moves.forget(actor);
        }
        if (actor.name != null) {
            // Its record answers for it from now on.
            remove(actor);
        }
        Lease lease = actor.lease;
        if (lease != null && actor.foreign) {
            job.calls.vacated(actor);
        } else if (lease != null) {
            job.peers.tell(lease.worker, new ToProcess.Stop(lease.id, !actor.unheld));
            job.leases.expectToEnd(lease);
        }
    }

    void stopped(Actor actor, Lease lease) {
        actor.lease = null;
        job.leases.giveBack(lease);
        if (actor.death == null) {
            startAgainForFree(
                    actor, lease.worker.retired ? "a killed actor ran on in its JVM" : "its node is being drained");
        }
    }

    void tick() {
        if (!busy()) {
            collectAtMs = 0;
        } else if (collectAtMs == 0) {
            collectAfterMs = FIRST_COLLECT_MS;
            collectAtMs = job.nowMs + collectAfterMs;
        } else if (job.nowMs >= collectAtMs) {
            job.peers.askToCollect();
            collectAfterMs = Math.min(2 * collectAfterMs, LAST_COLLECT_MS);
            collectAtMs = job.nowMs + collectAfterMs;
        }
    }

    boolean busy() {
        return unnamedWithResources > 0 && job.pools.anyStarved();
    }
}
