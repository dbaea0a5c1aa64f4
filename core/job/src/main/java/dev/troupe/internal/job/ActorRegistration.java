package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobOrigin;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Claims the names of the job's own actors, and tells their records and nodes where they are. */
final class ActorRegistration {
    /** How long after a drain's deadline a large state is still kept, once the heads are no longer copying it. */
    private static final long OVERDUE_MS = 20_000;

    private final EventLoop loop;
    private final JobPeers peers;
    private final RefGraph refs;
    private final RecordRequests records;
    private final OwnActors actors;

    /** That of this job, which its detached actors keep. */
    @Nullable
    JobOrigin origin;

    /** The one actor of a job that exists only to run it. */
    private @Nullable OwnActor hosted;

    /** This job has a large state that neither the heads nor the next incarnation of that actor have read. */
    private boolean handingOver;

    /** The record keeps the large state that this job began with, until the actor is constructed. */
    private boolean stateIsKept;

    private long handOverByMs = Long.MAX_VALUE;

    /** When the heads last said that they are copying that state. */
    private long copyingAtMs = Long.MIN_VALUE;

    /** The node has been asked to call off its drain, half way to that time. */
    private boolean objected;

    ActorRegistration(EventLoop loop, JobPeers peers, RefGraph refs, RecordRequests records, OwnActors actors) {
        this.loop = loop;
        this.peers = peers;
        this.refs = refs;
        this.records = records;
        this.actors = actors;
    }

    void claim(JobProcess from, FromProcess.Spawn spawn, Code code, Consumer<JobReply> answer) {
        ActorOptions options = spawn.options();
        Invocation constructor = spawn.constructor();
        String name = options.name() == null ? spawn.id().toString() : options.name();
        HostedActorSpec hosting = options.detached()
                ? HostedActorSpec.of(
                        spawn.id(),
                        name,
                        options,
                        requireNonNull(constructor.function()).bytes(),
                        constructor.site(),
                        code,
                        origin)
                : null;
        OwnActor own = options.detached() ? null : new OwnActor(spawn.id(), constructor, options, name, refs);
        Consumer<JobReply> failed = why -> {
            refs.unpinAll(own == null ? List.of() : own.construction.inputs());
            answer.accept(why);
        };
        records.askOfActor(name, new ToRecord.Claim(spawn.id(), options.callRetries(), hosting), failed, listing -> {
            if (listing == null || !listing.actor().equals(spawn.id())) {
                failed.accept(new JobReply.Refused(
                        "an actor named '" + name + "' exists already; find it with findActor, or kill it first"));
                return;
            }
            if (own != null) {
                actors.start(own, from, spawn.parent());
                if (listing.death() != null) {
                    actors.kill(own.id);
                }
            }
            answer.accept(new JobReply.Done());
        });
    }

    /** Makes this job the driver of a detached actor. */
    void host(HostedActorSpec hosting) {
        Invocation constructor = new Invocation(
                new Payload.Inline(hosting.constructor(), List.of()), List.of(), Invocation.Form.VALUE, hosting.site());
        OwnActor actor = new OwnActor(hosting.actor(), constructor, hosting.options(), hosting.name(), refs);
        actor.incarnation = hosting.incarnation();
        if (hosting.saved() instanceof Payload.Inline state) {
            actors.keepState(actor, state);
        } else if (hosting.saved() instanceof Payload.Stored state) {
            actor.inherited = state;
            actor.checkpointed = true;
            stateIsKept = true;
        }
        hosted = actor;
        actors.host(actor);
        publish(actor, null, null);
    }

    void publish(OwnActor actor, ActorListing.@Nullable Place place, ToRecord.@Nullable Move move) {
        if (actor.name == null) {
            return;
        }
        stateIsKept &= place == null;
        handingOver |= !stateIsKept && move != null && move.state() instanceof Payload.Stored;
        Failure death = actor.state.death();
        String why = death == null ? null : death.message();
        ActorListing listing =
                new ActorListing(actor.id, peers.job, actor.incarnation, actor.options.callRetries(), place, why);
        JobLease lease = actor.state.lease();
        if (lease != null) {
            peers.send(lease.node, new ToNode.Advertise(lease.id, actor.name, place == null ? null : listing));
        }
        records.askOfActor(actor.name, new ToRecord.Update(listing, move), null, recorded -> {
            if (lives(actor, recorded)
                    && peers.job.equals(requireNonNull(recorded).owner())) {
                actors.confirmed(actor);
            } else {
                actors.kill(actor.id);
            }
        });
    }

    private static boolean lives(OwnActor actor, @Nullable ActorListing listing) {
        return listing != null && listing.actor().equals(actor.id) && listing.death() == null;
    }

    /** Returns whether this job exists for a detached actor that is now dead, and whose record knows it. */
    boolean hostingIsOver() {
        return hosted != null && hosted.isDead() && !handingOver && !records.busy();
    }

    /** The deadline of a drain of this job's node has passed. */
    void overdue() {
        handOverByMs = Math.min(handOverByMs, loop.nowMs + OVERDUE_MS);
    }

    void drainCalledOff(NodeId node) {
        if (node.equals(peers.attachedTo)) {
            handOverByMs = Long.MAX_VALUE;
            objected = false;
        }
    }

    void headsAreKeeping(boolean done) {
        if (done && handingOver) {
            handingOver = false;
            // The move is finished, whatever a drain's deadline has found.
            peers.tellLedger(new ToLedger.Killed(requireNonNull(peers.attachedTo), peers.job.toString(), ""));
        }
        copyingAtMs = loop.nowMs;
        handOverByMs = Math.max(handOverByMs, loop.nowMs + OVERDUE_MS);
    }

    /** The record names the nodes that have the state, so it must not be moved meanwhile. */
    boolean isHandingOver() {
        return handingOver;
    }

    /** Returns whether a node that has waited since then for the state to be read should wait no longer. */
    boolean isHandOverStuck(long sinceMs) {
        return loop.nowMs >= Math.max(sinceMs, copyingAtMs) + OVERDUE_MS / 2;
    }

    String whyNotHandedOver() {
        return "no head could take the state of " + requireNonNull(hosted).label() + ", and no node has started it";
    }

    void tick() {
        if (handingOver && !objected && loop.nowMs >= handOverByMs - OVERDUE_MS / 2) {
            objected = true;
            handOverByMs = Math.max(handOverByMs, loop.nowMs + OVERDUE_MS / 2);
            peers.send(requireNonNull(peers.attachedTo), new ToNode.CannotLeave(whyNotHandedOver()));
        }
        handingOver &= loop.nowMs < handOverByMs;
        if (handingOver && !records.busy()) {
            OwnActor actor = requireNonNull(hosted);
            records.askOfActor(requireNonNull(actor.name), new ToRecord.Look(), null, listing -> {
                handingOver &= lives(actor, listing) && requireNonNull(listing).place() == null;
            });
        }
    }

    boolean busy() {
        return handingOver;
    }
}
