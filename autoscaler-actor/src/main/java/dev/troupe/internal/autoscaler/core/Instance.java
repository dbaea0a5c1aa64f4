package dev.troupe.internal.autoscaler.core;

import dev.troupe.internal.wire.NodeId;
import org.jspecify.annotations.Nullable;

/**
 * One node of a launch, from the decision until the provider has stopped the launch.
 *
 * @param id the node's {@code --launch-id}: the launch's id for its first node, and that with {@code _1}, {@code _2} and so on for others
 * @param node null until its node has joined
 */
public record Instance(
        String id, String type, Phase phase, @Nullable NodeId node) {
    public enum Phase {
        /** The provider is being asked. */
        ORDERED,
        /** It waits in a batch system's queue, for as long as that takes. */
        QUEUED,
        /** The provider has accepted. */
        STARTING,
        JOINED,
        /** Its node has gone or was given up, but the launch has others. */
        ENDED,
        STOPPING
    }

    public static String idOf(String launch, int index) {
        return index == 0 ? launch : launch + "_" + index;
    }

    public static String launchOf(String id) {
        int end = id.indexOf('_');
        return end < 0 ? id : id.substring(0, end);
    }

    public String launch() {
        return launchOf(id);
    }

    Instance in(Phase next) {
        return new Instance(id, type, next, node);
    }

    boolean isUnderWay() {
        return phase == Phase.ORDERED || phase == Phase.QUEUED || phase == Phase.STARTING;
    }
}
