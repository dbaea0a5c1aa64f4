package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.ArteryMessage.Piece;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.link.Shortcuts;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Wire;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.pekko.actor.AllDeadLetters;
import org.apache.pekko.actor.Dropped;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.MailboxSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.eventstream.EventStream;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/** Carries a frame to its address, or drops it if there is no way there now. Safe for any thread. */
final class FrameSender {
    private static final String NAME = "troupe-frames";
    static final String PATH = "/system/" + NAME;

    private final NodeId self;
    private final MemberList memberList;
    private final FrameSplitter splitter;
    private final LongAdder dropped = new LongAdder();
    private final Set<NodeId> recipients = ConcurrentHashMap.newKeySet();
    private volatile boolean sentToRecord;
    private volatile @Nullable Shortcuts shortcuts;
    private volatile Predicate<HostPort> cutOff = _ -> false;
    private volatile Consumer<Frame> node = _ -> {};
    private volatile Consumer<Frame> records = _ -> {};
    private volatile @Nullable Consumer<Frame> ledger;

    FrameSender(NodeId self, MemberList memberList, FrameSplitter splitter) {
        this.self = self;
        this.memberList = memberList;
        this.splitter = splitter;
    }

    void open(ActorSystem<?> system, Consumer<Frame> toNode, Consumer<Frame> toRecords) {
        node = toNode;
        records = toRecords;
        FrameAssembler assembler = new FrameAssembler();
        Behavior<Piece> receiver = Behaviors.receiveMessage(piece -> {
            assembler.add(piece).ifPresent(this::arrived);
            return Behaviors.same();
        });
        system.systemActorOf(
                Behaviors.supervise(receiver).onFailure(SupervisorStrategy.resume()),
                NAME,
                MailboxSelector.fromConfig("troupe-frames-mailbox"));
    }

    /** Sends and receives frames by shortcuts too. As on Artery, only members are heard, and the drivers attached to them. */
    void use(Shortcuts direct) {
        direct.listen((sender, frames) -> {
            for (Frame frame : frames) {
                DriverRoute route = frame.route();
                Peer peer = sender instanceof NodeId member
                        ? memberList.get(member)
                        : route == null ? null : memberList.get(route.node());
                if (peer != null && !cutOff.test(peer.address())) {
                    CallerRunsExecutor.lendDuring(() -> arrived(frame));
                }
            }
        });
        shortcuts = direct;
    }

    /** Has a test's partition cut the shortcuts as it cuts Artery. */
    void respect(Partitions partitions) {
        cutOff = partitions::cutOff;
    }

    /** Also counts what Artery and the mailbox have no room for. */
    void watchDrops(ActorSystem<?> system) {
        Behavior<AllDeadLetters> counter = Behaviors.receiveMessage(deadLetter -> {
            dropped.add(deadLetter instanceof Dropped || deadLetter.message() instanceof Piece ? 1 : 0);
            return Behaviors.same();
        });
        system.eventStream()
                .tell(new EventStream.Subscribe<>(
                        AllDeadLetters.class, system.systemActorOf(counter, "troupe-drops", Props.empty())));
    }

    long dropped() {
        return dropped.sum();
    }

    void close() {
        node = _ -> {};
        records = _ -> {};
    }

    /** Says where frames for a ledger on this node go; null when there is none. */
    void ledgerHere(@Nullable Consumer<Frame> inbox) {
        ledger = inbox;
    }

    void send(Frame frame) {
        if (frame.to() instanceof RecordId) {
            sentToRecord = true;
            records.accept(frame);
            return;
        }
        NodeId target = target(frame);
        if (self.equals(target)) {
            deliver(frame);
            return;
        }
        Peer peer = target == null ? null : memberList.get(target);
        if (peer != null) {
            if (!recipients.contains(peer.node())) {
                recipients.add(peer.node());
            }
            Shortcuts direct = shortcuts;
            boolean sent = direct != null
                    && !cutOff.test(peer.address())
                    && ((frame.to() instanceof JobId job && direct.offer(job, frame))
                            || direct.offer(peer.node(), frame));
            if (!sent) {
                splitter.split(
                        Wire.encode(List.of(frame)),
                        piece -> peer.inbox().tell(piece, org.apache.pekko.actor.ActorRef.noSender()));
            }
        } else {
            dropped.increment();
        }
    }

    /** Names those that were sent a frame since the last call, and null for the records. */
    void takeRecipients(Consumer<@Nullable NodeId> taker) {
        for (NodeId recipient : List.copyOf(recipients)) {
            recipients.remove(recipient);
            taker.accept(recipient);
        }
        if (sentToRecord) {
            sentToRecord = false;
            taker.accept(null);
        }
    }

    // A frame may have been meant for an earlier node at this address.
    private void arrived(Frame frame) {
        if (frame.to().equals(LedgerId.CURRENT) || self.equals(target(frame))) {
            deliver(frame);
        }
    }

    private void deliver(Frame frame) {
        Consumer<Frame> recipient = frame.to() instanceof LedgerId ? ledger : node;
        if (recipient != null) {
            recipient.accept(frame);
        } else {
            dropped.increment();
        }
    }

    private @Nullable NodeId target(Frame frame) {
        return switch (frame.to()) {
            case NodeId id -> id;
            case JobId _ -> frame.route() == null ? null : frame.route().node();
            case LedgerId id -> id.equals(LedgerId.CURRENT) ? ledgerHost() : id.node();
            case RecordId _ -> null;
        };
    }

    // A singleton runs on the oldest member of its role.
    private @Nullable NodeId ledgerHost() {
        return ledger != null ? self : memberList.oldestHead().map(Peer::node).orElse(null);
    }
}
