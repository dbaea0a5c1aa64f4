package dev.troupe.internal.wire;

import java.util.Locale;

/**
 * A decision about the cluster's nodes, something that happened to one, or what a user has done to a job.
 *
 * @param timeMs since the epoch
 * @param subject a node's name, a launch's or a job's id, or what waits
 */
public record ClusterEvent(long timeMs, Kind kind, String subject, String reason) {
    public enum Kind {
        LAUNCH,
        QUEUED,
        LAUNCH_FAILED,
        UNMET,
        /** A changed {@code cluster.yaml} was applied, or refused. */
        CONFIG,
        JOINED,
        DRAIN,
        DRAIN_REFUSED,
        DRAINED,
        LOST,
        STOP,
        JOB_STOPPED,
        JOB_REMOVED;

        public boolean isOfJob() {
            return this == JOB_STOPPED || this == JOB_REMOVED;
        }

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }
}
