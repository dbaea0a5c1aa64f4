package dev.troupe.internal.operations;

import dev.troupe.TroupeException;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.submitted.JobIds;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds, stops and removes jobs by the ids that users know. */
public record JobOperations(String cluster) {
    /** A token says nothing of who holds it. */
    private static final String UNNAMED_USER = "http";

    private static final int MOST_USER_CHARS = 160;

    /** Returns the user that a request stands for, which may name none. */
    public static String user(@Nullable String given) {
        String name = given == null ? "" : given.strip();
        if (name.length() > MOST_USER_CHARS || name.chars().anyMatch(Character::isISOControl)) {
            throw OperationException.invalid(
                    "'user' may have " + MOST_USER_CHARS + " characters, and no control characters");
        }
        return name.isEmpty() ? UNNAMED_USER : name;
    }

    public static SubmissionRequest.Requester requester(@Nullable String user, boolean force) {
        return new SubmissionRequest.Requester(user(user), force);
    }

    private static OperationException noSuchJob(String id) {
        return OperationException.notFound("the cluster knows no job '" + id + "'");
    }

    private static JobId keyOf(String id) {
        try {
            return JobIds.keyOf(id);
        } catch (IllegalArgumentException _) {
            throw noSuchJob(id);
        }
    }

    public JobListing.Detail detail(String id) throws InterruptedException {
        return JobListing.detail(cluster, keyOf(id)).orElseThrow(() -> noSuchJob(id));
    }

    public SubmittedJob submitted(String id) throws InterruptedException {
        var _ = keyOf(id.strip());
        Optional<SubmittedJob> job;
        try {
            job = SubmittedJob.lookUp(cluster, id);
        } catch (TroupeException e) {
            // A head that is silent may have it.
            throw new OperationException(OperationException.Reason.UNAVAILABLE, String.valueOf(e.getMessage()));
        }
        return job.orElseThrow(() -> OperationException.notFound("no head has a submitted job '" + id + "'"));
    }

    /** Returns once the job has ended. */
    public JobListing.Item await(String id) throws InterruptedException {
        try (SubmittedJob job = submitted(id)) {
            job.waitPatiently(_ -> {});
            SubmissionRequest.Status status = job.status();
            for (; status.state() == SubmissionRequest.State.RUNNING; status = job.status()) {
                Thread.sleep(SubmittedJob.LOOK_EVERY);
            }
            return JobListing.item(cluster, status, job.head());
        }
    }

    public JobListing.Item stop(String id, SubmissionRequest.Requester by) throws InterruptedException {
        try (SubmittedJob job = submitted(id)) {
            return JobListing.item(cluster, job.status(new SubmissionRequest.Stop(job.id, by)), job.head());
        }
    }

    /** Returns the job's id. */
    public String remove(String id, SubmissionRequest.Requester by) throws InterruptedException {
        try (SubmittedJob job = submitted(id)) {
            var _ = job.ask(new SubmissionRequest.Remove(job.id, by));
            return job.label;
        }
    }
}
