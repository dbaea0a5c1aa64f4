package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Hosting;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Profile;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Reply;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The job's dealings with actor records: it claims names, says where its named actors are, and finds others'. */
final class Directory {
    private static final long LOOK_AGAIN_MS = 50;
    private static final long FORGET_IDLE_MS = 10_000;

    /** How long a record may be silent before the nodes are asked where an actor is. */
    private static final long RECORD_PATIENCE_MS = 500;

    /** Likewise for a name. That is longer, as only its record is sure to know of a recent kill. */
    private static final long SEARCH_PATIENCE_MS = 3000;

    private static final long LOCATE_AGAIN_MS = 1000;
    private static final int MOST_NAMES_AT_ONCE = 100;

    /** How long after a drain's deadline a large state is still kept for the actor's next job. */
    private static final long OVERDUE_MS = 20_000;

    private final Job job;
    private final Set<Search> searches = new LinkedHashSet<>();

    /** This job has a large state that the next incarnation of its detached actor has yet to read. */
    private boolean handingOver;

    private long handOverByMs = Long.MAX_VALUE;

    private final Set<Actor> foreign = new LinkedHashSet<>();

    /** The one actor of a job that exists only to run it. */
    private @Nullable Actor hosted;

    Directory(Job job) {
        this.job = job;
    }

    void claim(Holder from, FromProcess.Spawn spawn, Consumer<Reply> answer) {
        ActorOptions options = spawn.options();
        String name = options.name() == null ? spawn.id().toString() : options.name();
        Hosting hosting = options.detached()
                ? Hosting.of(
                        spawn.id(),
                        name,
                        options,
                        requireNonNull(spawn.constructor().function()).bytes(),
                        spawn.constructor().site(),
                        job.settings.code())
                : null;
        Actor own = options.detached()
                ? null
                : new Actor(spawn.id(), spawn.constructor(), options, name, false, job.entries);
        Consumer<Reply> failed = why -> {
            if (own != null) {
                job.entries.unpinAll(own.inputs());
            }
            answer.accept(why);
        };
        ask(name, new ToRecord.Claim(spawn.id(), options.callRetries(), hosting), failed, listing -> {
            boolean granted = listing != null && listing.actor().equals(spawn.id());
            if (own != null && granted) {
                job.backPressure.submitted(own, from, spawn.parent());
                job.actors.start(own);
                if (requireNonNull(listing).death() != null) {
                    job.actors.kill(own.id);
                }
            } else if (own != null) {
                job.entries.unpinAll(own.inputs());
            }
            answer.accept(
                    granted
                            ? new Reply.Done()
                            : new Reply.Refused("an actor named '" + name
                                    + "' exists already; find it with findActor, or kill it first"));
        });
    }

    void find(String name, Consumer<Reply> answer) {
        Search search = new Search(name, null, job.nowMs + SEARCH_PATIENCE_MS, listing -> {
            answer.accept(found(listing));
            return true;
        });
        searches.add(search);
        Consumer<Reply> once = reply -> {
            if (searches.remove(search)) {
                answer.accept(reply);
            }
        };
        ask(name, new ToRecord.Look(), once, listing -> once.accept(found(listing)));
    }

    private static Reply found(@Nullable ActorListing listing) {
        return listing == null || listing.death() != null
                ? new Reply.Done()
                : new Reply.Found(
                        listing.actor(),
                        listing.place() == null ? List.of() : listing.place().types());
    }

    /** A question that a record has yet to answer. The node that runs the actor may answer instead. */
    private static final class Search {
        final String name;
        final @Nullable Actor actor;
        final Predicate<ActorListing> accepts;
        long locateAtMs;
        boolean locating;

        Search(String name, @Nullable Actor actor, long locateAtMs, Predicate<ActorListing> accepts) {
            this.name = name;
            this.actor = actor;
            this.locateAtMs = locateAtMs;
            this.accepts = accepts;
        }
    }

    void located(ToJob.Located news) {
        for (Search search : List.copyOf(searches)) {
            if (search.locating && search.name.equals(news.name()) && search.accepts.test(news.listing())) {
                searches.remove(search);
            }
        }
    }

    private void askNodes() {
        Set<String> names = new LinkedHashSet<>();
        for (Search search : searches) {
            if (job.nowMs >= search.locateAtMs && names.size() < MOST_NAMES_AT_ONCE) {
                names.add(search.name);
                search.locating = true;
                search.locateAtMs = job.nowMs + LOCATE_AGAIN_MS;
            }
        }
        if (!names.isEmpty() && job.attachedTo != null) {
            job.endpoint.post(job.attachedTo, null, new ToNode.Locate(List.copyOf(names)));
        }
    }

    void kill(RefId actor, String name, Consumer<Reply> answer) {
        job.actors.kill(actor);
        ask(name, new ToRecord.Kill(actor), answer, _ -> answer.accept(new Reply.Done()));
    }

    /** Makes this job the driver of a detached actor. */
    void host(Hosting hosting) {
        Invocation constructor = new Invocation(
                new Payload.Inline(hosting.constructor(), List.of()), List.of(), Invocation.Form.VALUE, hosting.site());
        Actor actor = new Actor(hosting.actor(), constructor, hosting.options(), hosting.name(), false, job.entries);
        actor.incarnation = hosting.incarnation();
        actor.unconfirmed = true;
        if (hosting.saved() instanceof Payload.Inline state) {
            job.moves.keep(actor, state);
        } else if (hosting.saved() instanceof Payload.Stored state) {
            actor.inherited = state;
        }
        hosted = actor;
        job.actors.start(actor);
        publish(actor, null, false);
    }

    /** Returns whether this job exists for a detached actor that is now dead, and whose record knows it. */
    boolean hostingIsOver() {
        return hosted != null && hosted.death != null && !handingOver && !job.requests.busy();
    }

    boolean isHandingOver() {
        return handingOver;
    }

    /** The deadline of a drain of this job's node has passed. */
    void overdue() {
        handOverByMs = Math.min(handOverByMs, job.nowMs + OVERDUE_MS);
    }

    private void awaitSuccessor(Actor actor) {
        if (job.nowMs >= handOverByMs) {
            handingOver = false;
        } else if (!job.requests.busy()) {
            ask(
                    requireNonNull(actor.name),
                    new ToRecord.Look(),
                    listing -> handingOver &= listing != null
                            && listing.actor().equals(actor.id)
                            && listing.death() == null
                            && listing.place() == null);
        }
    }

    /** Tells the record of one of our actors how it is. */
    void publish(Actor actor, ActorListing.@Nullable Place place, boolean crashed) {
        if (actor.name == null || actor.foreign) {
            return;
        }
        String death = actor.death == null ? null : actor.death.message();
        ToRecord.Move move = crashed && actor.options.detached() && !Actors.lacksItsState(actor)
                ? new ToRecord.Move(job.moves.stateToPassOn(actor), actor.moving)
                : null;
        handingOver |= move != null && move.state() instanceof Payload.Stored;
        JobId self = job.settings.id();
        ActorListing listing =
                new ActorListing(actor.id, self, actor.incarnation, actor.options.callRetries(), place, death);
        if (actor.lease != null) {
            job.endpoint.send(
                    actor.lease.node, new ToNode.Advertise(actor.lease.id, actor.name, place == null ? null : listing));
        }
        ask(actor.name, new ToRecord.Update(listing, move), recorded -> {
            if (recorded == null
                    || !recorded.actor().equals(actor.id)
                    || !self.equals(recorded.owner())
                    || recorded.death() != null) {
                job.actors.kill(actor.id);
            } else if (actor.unconfirmed) {
                job.actors.confirmed(actor);
            }
        });
    }

    /** Begins to follow an actor that this job does not run, or no longer does. */
    Actor visit(ActorAddress address) {
        String name = address.name();
        ActorOptions options = new ActorOptions(
                new Shape(Amounts.NONE, true, Profile.SHARED),
                0,
                0,
                1,
                name == null ? address.id().toString() : name,
                false,
                0);
        Actor actor = new Actor(address.id(), Actor.NO_FUNCTION, options, name, true, job.entries);
        if (name == null) {
            actor.death = Actors.died(actor, "no handle to it was left", null);
        } else {
            job.actors.add(actor);
            foreign.add(actor);
        }
        return actor;
    }

    /** The incarnation that we called is gone, though its record may not know yet. */
    void lostSightOf(Actor actor) {
        actor.incarnation++;
        actor.reviewAtMs = 0;
        notAlive(actor);
    }

    /** Finds a foreign actor that has calls waiting, once its last incarnation has answered for all that it was sent. */
    void notAlive(Actor actor) {
        Lease lease = actor.lease;
        if (lease != null) {
            if (lease.attempts.isEmpty()) {
                job.leases.remove(lease);
                actor.lease = null;
                lostSightOf(actor);
            }
        } else if (actor.death == null && actor.unfinishedCalls > 0 && job.nowMs >= actor.reviewAtMs) {
            actor.reviewAtMs = Long.MAX_VALUE;
            String name = requireNonNull(actor.name);
            Search search =
                    new Search(name, actor, job.nowMs + RECORD_PATIENCE_MS, listing -> tryPlace(actor, listing));
            searches.add(search);
            ask(name, new ToRecord.Look(), listing -> {
                searches.remove(search);
                seen(actor, listing);
            });
        }
    }

    private void seen(Actor actor, @Nullable ActorListing listing) {
        actor.reviewAtMs = job.nowMs + LOOK_AGAIN_MS;
        if (actor.death != null) {
            return;
        }
        if (listing == null || !listing.actor().equals(actor.id)) {
            job.actors.end(actor, Actors.died(actor, "it has ended, and its name is no longer its own", null), false);
            return;
        }
        ActorListing.Place place = listing.place();
        if (listing.death() != null) {
            job.actors.end(actor, new Failure(Failure.Kind.ACTOR_DIED, listing.death()), false);
        } else if (place != null
                && actor.lease == null
                && listing.incarnation() >= actor.incarnation
                && job.leases.find(place.lease()) == null
                && job.peers.meet(place.node())) {
            actor.incarnation = listing.incarnation();
            actor.callOptions = new TaskOptions(actor.shape(), listing.callRetries(), List.of(), 0, null, 0);
            actor.lease = job.leases.add(
                    new Lease(place.lease(), place.node(), job.peers.worker(place.worker(), place.node()), null));
            actor.lease.actor = actor;
            job.calls.opened(actor);
        }
    }

    private void ask(String name, ToRecord.Change change, Consumer<@Nullable ActorListing> then) {
        ask(name, change, null, then);
    }

    private void ask(
            String name,
            ToRecord.Change change,
            @Nullable Consumer<Reply> failed,
            Consumer<@Nullable ActorListing> then) {
        job.requests.ask(RecordId.ofActor(name), change, failed, listed -> then.accept(listed.listing()));
    }

    void tick() {
        if (handingOver) {
            awaitSuccessor(requireNonNull(hosted));
        }
        askNodes();
        for (Actor actor : List.copyOf(foreign)) {
            boolean idle = actor.unfinishedCalls == 0 && (actor.lease == null || actor.lease.attempts.isEmpty());
            if (idle && (!actor.alive || job.nowMs >= actor.reviewAtMs)) {
                forget(actor);
            } else if (!actor.alive) {
                notAlive(actor);
            } else if (!idle) {
                actor.reviewAtMs = job.nowMs + FORGET_IDLE_MS;
            }
        }
    }

    /** Calls to an actor that lives do not need the heads. If it has left that place, they come back unstarted. */
    private boolean tryPlace(Actor actor, ActorListing listing) {
        if (listing.actor().equals(actor.id)) {
            seen(actor, listing);
            actor.reviewAtMs = actor.alive ? job.nowMs + FORGET_IDLE_MS : Long.MAX_VALUE;
        }
        return actor.alive;
    }

    /** Notes that a foreign actor is in use, which a tick may not see if its calls are short. */
    void used(Actor actor) {
        if (actor.foreign && actor.alive) {
            actor.reviewAtMs = job.nowMs + FORGET_IDLE_MS;
        }
    }

    private void forget(Actor actor) {
        foreign.remove(actor);
        searches.removeIf(search -> actor.equals(search.actor));
        job.actors.remove(actor);
        if (actor.lease != null) {
            job.leases.remove(actor.lease);
        }
        actor.lease = null;
        actor.alive = false;
        actor.death = Actors.died(actor, "it is no longer followed", null);
    }

    boolean busy() {
        return !foreign.isEmpty() || handingOver;
    }
}
