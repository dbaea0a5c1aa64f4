package dev.troupe.internal.job;

import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;

/**
 * What a job is, and its bounds.
 *
 * @param profile what its workers run with unless a task says otherwise
 * @param movable whether the job can outlive the node that it is attached to
 * @param lineageBytes how much of the driver's heap finished tasks may take, so that they can run again
 * @param keptInputBytes how much of the stores released values may take that such tasks need and no task can rebuild
 * @param queueBytes how much of the heap unfinished tasks and calls may take
 * @param caches whether its driver has a task cache
 */
public record JobSettings(
        JobId id,
        Code code,
        JvmProfile profile,
        boolean movable,
        long lineageBytes,
        long keptInputBytes,
        long queueBytes,
        boolean caches) {
    /** Returns the settings of the job that drives a detached actor. What that starts gets ordinary workers. */
    public static JobSettings hosting(JobId id, HostedActorSpec hosting) {
        return new JobSettings(id, hosting.code(), JvmProfile.SHARED, false).withoutCache();
    }

    public JobSettings(JobId id, Code code, JvmProfile profile, boolean movable) {
        this(id, code, profile, movable, 128L << 20, 256L << 20);
    }

    public JobSettings(
            JobId id, Code code, JvmProfile profile, boolean movable, long lineageBytes, long keptInputBytes) {
        this(id, code, profile, movable, lineageBytes, keptInputBytes, 128L << 20, true);
    }

    public JobSettings withoutCache() {
        return new JobSettings(id, code, profile, movable, lineageBytes, keptInputBytes, queueBytes, false);
    }

    public JobSettings withQueueBytes(long bytes) {
        return new JobSettings(id, code, profile, movable, lineageBytes, keptInputBytes, bytes, caches);
    }
}
