package dev.troupe.internal.wire;

import java.util.Locale;

/**
 * A decision about the cluster's nodes, or something that happened to one.
 *
 * @param timeMs since the epoch
 * @param subject a node's name, a launch's id, or what waits
 */
public record ClusterEvent(long timeMs, Kind kind, String subject, String reason) {
    public enum Kind {
        LAUNCH,
        QUEUED,
        LAUNCH_FAILED,
        UNMET,
        JOINED,
        DRAIN,
        DRAIN_REFUSED,
        DRAINED,
        LOST,
        STOP;

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }
}
