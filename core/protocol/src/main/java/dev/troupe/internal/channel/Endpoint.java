package dev.troupe.internal.channel;

import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToLedger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A core's channels to all its peers. This is the one place that drops what is repeated, what comes from a peer that
 * is gone, and what comes from a ledger that has been replaced.
 */
public final class Endpoint {
    private static final int GONE_REMEMBERED = 10_000;

    private final Address self;
    private final Consumer<Frame> network;
    private final Map<Address, Peer> peers = new LinkedHashMap<>();
    private final BoundedMap<Address, Boolean> gone = new BoundedMap<>(GONE_REMEMBERED);
    private final List<Peer> dirty = new ArrayList<>();
    private final List<Peer> unsettled = new ArrayList<>();
    private @Nullable DriverRoute ownRoute;
    private @Nullable LedgerId ledger;

    private static final class Peer {
        final Address address;
        final Channel channel = new Channel();

        @Nullable
        DriverRoute route;

        boolean isDirty;
        boolean isUnsettled;
        boolean isGone;

        Peer(Address address) {
            this.address = address;
        }
    }

    public Endpoint(Address self, Consumer<Frame> network) {
        this.self = self;
        this.network = network;
    }

    /** Queues a message until the next flush. It is dropped if the peer is gone. */
    public void send(Address to, Message message) {
        Peer peer = peer(to);
        if (peer != null) {
            peer.channel.add(message);
            touch(peer);
        }
    }

    /** Sends to the current ledger, if there is one. A new ledger is told everything anew in any case. */
    public void tellLedger(ToLedger message) {
        if (ledger != null) {
            send(ledger, message);
        }
    }

    /** Sends one frame now, outside any channel. It may be lost. */
    public void post(Address to, @Nullable DriverRoute route, Message message) {
        network.accept(new Frame(self, to, route == null ? ownRoute : route, 0, 0, List.of(message)));
    }

    /** Returns the messages to act on, in order. */
    public List<Message> receive(Frame frame, long nowMs) {
        if (!frame.to().equals(self) && !frame.to().equals(LedgerId.CURRENT)) {
            return List.of();
        }
        if (frame.from() instanceof RecordId) {
            return frame.messages();
        }
        if (frame.from() instanceof LedgerId from && !from.equals(ledger)) {
            return List.of();
        }
        Peer peer = peer(frame.from());
        if (peer == null) {
            return List.of();
        }
        if (frame.from() instanceof JobId job && frame.route() != null) {
            route(job, frame.route());
        }
        touch(peer);
        return peer.channel.receive(frame, nowMs);
    }

    /** Talks to this ledger from now on, and returns true, if it is newer than the current one. */
    public boolean follow(LedgerId candidate) {
        if (ledger != null && candidate.epoch() <= ledger.epoch()) {
            return false;
        }
        if (ledger != null) {
            forget(ledger);
        }
        ledger = candidate;
        return true;
    }

    public @Nullable LedgerId ledger() {
        return ledger;
    }

    /** Says how to reach a job, unless a later way is known. */
    public void route(JobId job, DriverRoute route) {
        Peer peer = peer(job);
        if (peer != null && (peer.route == null || route.attachment() > peer.route.attachment())) {
            peer.route = route;
            peer.channel.rerouted();
            touch(peer);
        }
    }

    /** Says how this endpoint, which is a job's, is reached from now on. */
    public void attach(DriverRoute route) {
        ownRoute = route;
        for (Peer peer : peers.values()) {
            peer.channel.rerouted();
            touch(peer);
        }
    }

    /** Ends the conversation with a peer for good. */
    public void forget(Address address) {
        Peer peer = peers.remove(address);
        if (peer != null) {
            peer.isGone = true;
        }
        gone.put(address, true);
    }

    /** Returns whether messages to this peer are waiting for room in its window. */
    public boolean isBackedUp(Address address) {
        Peer peer = peers.get(address);
        return peer != null && peer.channel.isBackedUp();
    }

    /** Returns whether a peer has acknowledged all that it was sent. */
    public boolean isDelivered(Address address) {
        Peer peer = peers.get(address);
        return peer != null && peer.channel.isDelivered();
    }

    public boolean isGone(Address address) {
        return gone.contains(address);
    }

    public void flush(long nowMs) {
        for (int i = 0; i < dirty.size(); i++) {
            Peer peer = dirty.get(i);
            peer.isDirty = false;
            for (Channel.Batch batch = peer.channel.next(nowMs); batch != null; batch = peer.channel.next(nowMs)) {
                emit(peer, batch.number(), batch.messages());
            }
            if (peer.channel.mustAcknowledge()) {
                emit(peer, 0, List.of());
            }
        }
        dirty.clear();
    }

    public void tick(long nowMs) {
        for (Peer peer : unsettled) {
            for (Channel.Batch batch : peer.channel.overdue(nowMs)) {
                emit(peer, batch.number(), batch.messages());
            }
            if (peer.channel.owesAcknowledgement()) {
                emit(peer, 0, List.of());
            }
            peer.isUnsettled = !peer.isGone && !peer.channel.settled();
        }
        unsettled.removeIf(peer -> !peer.isUnsettled);
    }

    public boolean busy() {
        return !unsettled.isEmpty();
    }

    private void emit(Peer peer, long number, List<Message> messages) {
        DriverRoute route = peer.address instanceof JobId ? peer.route : ownRoute;
        long acknowledged = peer.channel.acknowledge();
        if (!peer.isGone && (route != null || !(peer.address instanceof JobId))) {
            network.accept(new Frame(self, peer.address, route, number, acknowledged, messages));
        }
    }

    private @Nullable Peer peer(Address address) {
        Peer peer = peers.get(address);
        if (peer == null && !gone.contains(address)) {
            peer = new Peer(address);
            peers.put(address, peer);
        }
        return peer;
    }

    private void touch(Peer peer) {
        if (!peer.isDirty) {
            peer.isDirty = true;
            dirty.add(peer);
        }
        if (!peer.isUnsettled) {
            peer.isUnsettled = true;
            unsettled.add(peer);
        }
    }
}
