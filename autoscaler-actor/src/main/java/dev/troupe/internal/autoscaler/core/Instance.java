package dev.troupe.internal.autoscaler.core;

import dev.troupe.internal.wire.NodeId;
import org.jspecify.annotations.Nullable;

/**
 * One launch, from the decision until the provider has stopped it.
 *
 * @param node null until its node has joined
 */
public record Instance(
        String id, String type, Phase phase, @Nullable NodeId node) {
    public enum Phase {
        /** The provider is being asked. */
        ORDERED,
        /** The provider has accepted. */
        STARTING,
        JOINED,
        STOPPING
    }

    Instance in(Phase next) {
        return new Instance(id, type, next, node);
    }

    boolean isUnderWay() {
        return phase == Phase.ORDERED || phase == Phase.STARTING;
    }
}
