package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Recent;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.Event;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ledger's part in removing nodes: it places nothing more on them, and names the nodes that can take their objects. */
final class Drains {
    private static final int MOST_RECIPIENTS = 16;
    private static final int EMPTIED_REMEMBERED = 1000;

    private final Ledger ledger;
    private final Set<NodeBook> draining = new LinkedHashSet<>();
    private final Recent<NodeId, Boolean> emptied = new Recent<>(EMPTIED_REMEMBERED);
    private boolean recipientsChanged;

    Drains(Ledger ledger) {
        this.ledger = ledger;
    }

    /** Cordons a node. Returns why it may not go, or null if it has been asked to. */
    @Nullable
    String order(NodeBook node, Drain drain) {
        if (node.spec.head()
                && ledger.members.reported.values().stream()
                        .noneMatch(other -> !other.equals(node) && other.spec.head() && other.drain == null)) {
            return "it is the only head; stop the cluster instead";
        }
        if (node.drain == null || drain.mode().compareTo(node.drain.mode()) > 0 || drain.hasDeadline()) {
            begin(node, drain);
            node.cordonsUnanswered++;
            ledger.endpoint.send(node.spec.id(), new ToNode.Cordon(drain));
        }
        return null;
    }

    /** The node's word on its drain, which is the last. It may have begun one by itself, or before this ledger. */
    void reported(NodeBook node, ToLedger.DrainIs news) {
        node.cordonsUnanswered -= news.answersCordon() ? 1 : 0;
        if (news.drain() != null) {
            begin(node, news.drain());
            // It may have called off an earlier drain, and forgotten the recipients with it.
            changed();
        } else if (node.cordonsUnanswered == 0 && draining.remove(node)) {
            String why = requireNonNull(news.refusal());
            node.drain = null;
            node.lastBusyMs = ledger.nowMs;
            ledger.events.add(Event.Kind.DRAIN_REFUSED, node.spec.name(), why);
            ledger.inquiries.drainRefused(node, why);
            changed();
            ledger.grants.reconsider();
        }
    }

    private void begin(NodeBook node, Drain drain) {
        if (node.drain == null || drain.mode().compareTo(node.drain.mode()) > 0) {
            ledger.events.add(Event.Kind.DRAIN, node.spec.name(), drain.reason());
            node.drain = drain;
            draining.add(node);
            ledger.scaling.cordoned();
            changed();
        }
    }

    void emptied(NodeId node) {
        emptied.put(node, true);
    }

    /** A call that was on its way to a node that left in good order never started, so its job may send it again. */
    ToJob.NodeGone newsOf(NodeId gone) {
        return new ToJob.NodeGone(gone, emptied.contains(gone) ? ToJob.Loss.IDLE : ToJob.Loss.WITH_ITS_NODE);
    }

    void removed(NodeBook node) {
        draining.remove(node);
        if (node.drain == null || !(node.reachable || emptied.contains(node.spec.id()))) {
            ledger.events.add(Event.Kind.LOST, node.spec.name(), "it stopped, or was declared down");
        } else {
            ledger.events.add(Event.Kind.DRAINED, node.spec.name(), node.drain.reason());
        }
        changed();
    }

    void changed() {
        recipientsChanged = true;
        ledger.scaling.changed();
    }

    void flush() {
        if (recipientsChanged && !draining.isEmpty() && ledger.members.allHaveReported()) {
            recipientsChanged = false;
            // Busy nodes first and idle ones last, which may be the next to go.
            List<NodeId> recipients = ledger.members.reported.values().stream()
                    .filter(NodeBook::isOpen)
                    .sorted(Comparator.comparingInt(
                            node -> !node.room.occupants.isEmpty() ? 0 : node.spec.head() ? 1 : 2))
                    .limit(MOST_RECIPIENTS)
                    .map(node -> node.spec.id())
                    .toList();
            draining.forEach(node -> ledger.endpoint.send(node.spec.id(), new ToNode.Recipients(recipients)));
        }
    }
}
