package dev.troupe.internal.submitted;

import dev.troupe.TroupeException;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops and removes submitted jobs for their owners, or for others who insist, and tells the cluster's events who did. */
record JobEndings(String cluster, Submissions own, DurableJobs durable) {
    private static final Logger LOG = LoggerFactory.getLogger(JobEndings.class);

    /** Returns once the job has ended. Anyone may ask this of one that has, as it changes nothing. */
    SubmissionRequest.Status stop(JobId id, SubmissionRequest.Requester by) throws IOException, InterruptedException {
        SubmissionRequest.Status job = find(id);
        if (job.state() != SubmissionRequest.State.RUNNING) {
            return job;
        }
        check(job, by, "stop");
        if (job.durable() != null) {
            return durable.stop(id, () -> tell(ClusterEvent.Kind.JOB_STOPPED, job, by, "stopped"));
        }
        Submissions.stop(List.of(own.folderOf(id)));
        SubmissionRequest.Status ended = find(id);
        if (ended.state() == SubmissionRequest.State.STOPPED) {
            tell(ClusterEvent.Kind.JOB_STOPPED, job, by, "stopped");
        }
        return ended;
    }

    void remove(JobId id, SubmissionRequest.Requester by) throws IOException, InterruptedException {
        SubmissionRequest.Status job = find(id);
        check(job, by, "remove");
        Runnable removed = () -> tell(ClusterEvent.Kind.JOB_REMOVED, job, by, "removed");
        if (job.durable() != null) {
            durable.remove(id, removed);
        } else {
            own.remove(id);
            removed.run();
        }
    }

    private SubmissionRequest.Status find(JobId id) throws IOException, InterruptedException {
        return (own.has(id) ? own.describe(id) : durable.describe(id))
                .stream().findFirst().orElseThrow(() -> new TroupeException("job " + id + " has been removed"));
    }

    /** A job that was stored without an owner is everybody's. */
    private static boolean isAnothers(SubmissionRequest.Status job, SubmissionRequest.Requester by) {
        return job.owner() != null && !job.owner().equals(by.user());
    }

    private static void check(SubmissionRequest.Status job, SubmissionRequest.Requester by, String verb) {
        if (isAnothers(job, by) && !by.force()) {
            throw new TroupeException("job " + job.label() + " belongs to " + job.owner() + ", and you are " + by.user()
                    + "; to " + verb + " it anyway, give --force, or force=true in an API");
        }
    }

    /** The log has it too, as events are only in the ledger's memory. */
    private void tell(
            ClusterEvent.Kind kind, SubmissionRequest.Status job, SubmissionRequest.Requester by, String did) {
        String reason = by.user() + " " + did + " " + Excerpt.of(job.name())
                + (isAnothers(job, by) ? " by force; it was " + job.owner() + "'s" : "");
        LOG.info("Job {}: {}", job.label(), reason);
        try {
            var _ = QueryClient.inspect(cluster, new Query.Note(kind, job.label(), reason));
        } catch (TroupeException e) {
            LOG.warn("No event says of job {} that {}: {}", job.label(), reason, e.getMessage());
        }
    }
}
