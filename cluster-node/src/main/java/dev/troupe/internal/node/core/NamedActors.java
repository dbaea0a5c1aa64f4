package dev.troupe.internal.node.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The named actors that take calls on this node, so that any job can find them while the heads are away. */
final class NamedActors {
    final Set<NodeId> members = new LinkedHashSet<>();

    private final NodeId self;
    private final Endpoint endpoint;
    private final Consumer<NodeEffect> effects;
    private final Map<String, ToNode.Advertise> byName = new HashMap<>();
    private final Predicate<LeaseId> isHeld;
    private int sweepAtSize = 64;

    NamedActors(NodeId self, Endpoint endpoint, Predicate<LeaseId> isHeld, Consumer<NodeEffect> effects) {
        this.self = self;
        this.endpoint = endpoint;
        this.isHeld = isHeld;
        this.effects = effects;
    }

    void advertise(ToNode.Advertise news) {
        if (news.listing() == null) {
            byName.computeIfPresent(news.name(), (_, known) -> known.lease().equals(news.lease()) ? null : known);
        } else if (isHeld.test(news.lease())) {
            byName.put(news.name(), news);
        }
        if (byName.size() >= sweepAtSize) {
            byName.values().removeIf(known -> !isHeld.test(known.lease()));
            sweepAtSize = 64 + 2 * byName.size();
        }
    }

    /** Keeps nothing of the job that asks, as most nodes never hear of its end. */
    void locate(Frame frame, ToNode.Locate question) {
        for (String name : question.names()) {
            ToNode.Advertise known = byName.get(name);
            if (known != null && isHeld.test(known.lease())) {
                endpoint.post(frame.from(), frame.route(), new ToJob.Located(name, requireNonNull(known.listing())));
            }
        }
        if (requireNonNull(frame.route()).node().equals(self)) {
            members.stream()
                    .filter(member -> !member.equals(self))
                    .map(member -> new Frame(frame.from(), member, frame.route(), 0, 0, frame.messages()))
                    .forEach(copy -> effects.accept(new NodeEffect.Send(copy)));
        }
    }
}
