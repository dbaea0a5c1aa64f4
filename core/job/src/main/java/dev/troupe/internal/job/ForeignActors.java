package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds actors by name, and follows those of other jobs while this one calls them. It asks their records, or else the nodes. */
final class ForeignActors {
    private static final long LOOK_AGAIN_MS = 50;
    private static final long FORGET_IDLE_MS = 10_000;

    /** How long a record may be silent before the nodes are asked where an actor is. */
    private static final long RECORD_PATIENCE_MS = 500;

    /** Likewise for a name. That is longer, as only its record is sure to know of a recent kill. */
    private static final long SEARCH_PATIENCE_MS = 3000;

    private static final long LOCATE_AGAIN_MS = 1000;
    private static final int MOST_NAMES_AT_ONCE = 100;

    /** A question that a record has yet to answer. The node that runs the actor may answer instead. */
    private record Search(
            String name, @Nullable ForeignActor actor, long patienceEndsMs, Predicate<ActorListing> accepts) {}

    private final EventLoop loop;
    private final JobPeers peers;
    private final RecordRequests records;
    private final JobLeases leases;
    private final ActorCalls calls;
    private final Map<RefId, ForeignActor> table = new LinkedHashMap<>();

    /** With when to ask the nodes next. */
    private final Map<Search, Long> searches = new LinkedHashMap<>();

    ForeignActors(EventLoop loop, JobPeers peers, RecordRequests records, JobLeases leases, ActorCalls calls) {
        this.loop = loop;
        this.peers = peers;
        this.records = records;
        this.leases = leases;
        this.calls = calls;
    }

    Collection<ForeignActor> all() {
        return table.values();
    }

    /** Follows an actor that this job does not run, or no longer does. */
    ForeignActor follow(ActorAddress address) {
        if (address.name() != null) {
            return table.computeIfAbsent(address.id(), _ -> new ForeignActor(address));
        }
        ForeignActor gone = new ForeignActor(address);
        gone.state = new ActorState.Dead(gone.died("no handle to it was left", null));
        return gone;
    }

    void find(String name, Consumer<JobReply> answer) {
        Search search = search(name, null, SEARCH_PATIENCE_MS, listing -> {
            answer.accept(replyOf(listing));
            return true;
        });
        Consumer<JobReply> once = reply -> {
            if (searches.remove(search) != null) {
                answer.accept(reply);
            }
        };
        records.askOfActor(name, new ToRecord.Look(), once, listing -> once.accept(replyOf(listing)));
    }

    private static JobReply replyOf(@Nullable ActorListing listing) {
        if (listing == null || listing.death() != null) {
            return new JobReply.Done();
        }
        ActorListing.Place place = listing.place();
        return new JobReply.Found(listing.actor(), place == null ? List.of() : place.types());
    }

    private Search search(String name, @Nullable ForeignActor actor, long patienceMs, Predicate<ActorListing> accepts) {
        Search search = new Search(name, actor, loop.nowMs + patienceMs, accepts);
        searches.put(search, search.patienceEndsMs);
        return search;
    }

    void located(ToJob.Located news) {
        searches.keySet()
                .removeIf(search -> loop.nowMs >= search.patienceEndsMs
                        && search.name.equals(news.name())
                        && search.accepts.test(news.listing()));
    }

    /** The incarnation that we called is gone, though its record may not know yet. */
    void lostSightOf(ForeignActor actor) {
        actor.incarnation++;
        actor.reviewAtMs = 0;
        locate(actor);
    }

    /** Finds an actor that has calls waiting, once its last incarnation has answered for all that it was sent. */
    void locate(ForeignActor actor) {
        JobLease lease = actor.state.lease();
        if (lease != null && lease.attempts.isEmpty()) {
            leases.remove(lease);
            actor.leaveLease();
            lostSightOf(actor);
        } else if (actor.state instanceof ActorState.Unplaced
                && actor.unfinishedCalls > 0
                && loop.nowMs >= actor.reviewAtMs) {
            actor.reviewAtMs = Long.MAX_VALUE;
            String name = requireNonNull(actor.name);
            // If it has left the place that a node names, the calls come back unstarted.
            Search search = search(name, actor, RECORD_PATIENCE_MS, listing -> attach(actor, listing));
            records.askOfActor(name, new ToRecord.Look(), null, listing -> {
                searches.remove(search);
                actor.reviewAtMs = loop.nowMs + LOOK_AGAIN_MS;
                if (listing == null || !listing.actor().equals(actor.id)) {
                    end(actor, actor.died("it has ended, and its name is no longer its own", null));
                } else if (listing.death() != null) {
                    end(actor, new Failure(Failure.Kind.ACTOR_DIED, listing.death()));
                } else {
                    attach(actor, listing);
                }
            });
        }
    }

    /** Returns whether the actor takes calls now. */
    private boolean attach(ForeignActor actor, ActorListing listing) {
        ActorListing.Place place = listing.place();
        if (place != null
                && actor.state instanceof ActorState.Unplaced
                && listing.actor().equals(actor.id)
                && listing.incarnation() >= actor.incarnation
                && leases.find(place.lease()) == null
                && peers.introduce(place.node())) {
            actor.incarnation = listing.incarnation();
            actor.callOptions =
                    new TaskOptions(actor.callOptions.shape(), listing.callRetries(), List.of(), 0, null, 0);
            JobLease lease = leases.add(place.lease(), place.node(), place.worker(), null);
            lease.actor = actor;
            calls.open(actor, lease);
            used(actor);
        }
        return actor.isAlive();
    }

    void kill(RefId id) {
        ForeignActor actor = table.get(id);
        if (actor != null) {
            end(actor, actor.died("it was killed", null));
        }
    }

    private void end(ForeignActor actor, Failure death) {
        if (!actor.isDead()) {
            calls.close(actor, death);
            calls.markDirty(actor);
            forget(actor);
        }
    }

    private void forget(ForeignActor actor) {
        table.remove(actor.id, actor);
        searches.keySet().removeIf(search -> actor.equals(search.actor));
    }

    /** Notes that an actor is in use, which a tick may not see if its calls are short. */
    void used(ForeignActor actor) {
        if (actor.isAlive()) {
            actor.reviewAtMs = loop.nowMs + FORGET_IDLE_MS;
        }
    }

    void tick() {
        Set<String> names = new LinkedHashSet<>();
        for (Map.Entry<Search, Long> due : searches.entrySet()) {
            if (loop.nowMs >= due.getValue() && names.size() < MOST_NAMES_AT_ONCE) {
                names.add(due.getKey().name);
                due.setValue(loop.nowMs + LOCATE_AGAIN_MS);
            }
        }
        if (!names.isEmpty() && peers.attachedTo != null) {
            peers.post(peers.attachedTo, new ToNode.Locate(List.copyOf(names)));
        }
        for (ForeignActor actor : List.copyOf(table.values())) {
            boolean idle = actor.unfinishedCalls == 0 && !actor.hasCallsOut();
            if (idle && (!actor.isAlive() || loop.nowMs >= actor.reviewAtMs)) {
                forget(actor);
                Optional.ofNullable(actor.state.lease()).ifPresent(leases::remove);
                actor.state = new ActorState.Dead(actor.died("it is no longer followed", null));
            } else if (!actor.isAlive()) {
                locate(actor);
            } else if (!idle) {
                used(actor);
            }
        }
    }

    boolean busy() {
        return !table.isEmpty();
    }
}
