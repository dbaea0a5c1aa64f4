package dev.troupe.internal.listing;

import dev.troupe.internal.submitted.JobIds;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.JobId;
import org.jspecify.annotations.Nullable;

/** What narrows a listing. One that could match nothing is a mistake, and must not look like an empty cluster. */
public record Filter(
        @Nullable String job,
        @Nullable String state,
        @Nullable String node,
        @Nullable String name) {
    /** Throws {@link IllegalArgumentException} unless the job could be one, and the state is one of the kind's. */
    public void check(ListingKind kind) {
        if (job != null) {
            var _ = JobIds.keyOf(job);
        }
        if (state != null && kind.states().stream().noneMatch(state::equalsIgnoreCase)) {
            throw new IllegalArgumentException(
                    "'" + state + "' is not one of the states " + String.join(", ", kind.states()));
        }
    }

    /**
     * Puts in place of a durable job's id what rows of the kind know it by.
     *
     * @throws IllegalArgumentException if that is a name which no job has
     */
    public Filter resolve(ListingKind kind, String cluster) throws InterruptedException {
        if (job == null || (kind == ListingKind.JOBS && JobId.parse(job).isPresent())) {
            return this;
        }
        if (kind == ListingKind.EVENTS) {
            // The job may have been removed.
            return new Filter(JobIds.keyOf(job).toString(), state, node, name);
        }
        JobId latest = SubmittedJob.latestAttempt(cluster, job)
                .orElseThrow(() -> new IllegalArgumentException(
                        "'" + job + "' is not the id of a job, which 'troupe list jobs' shows"));
        return new Filter((kind == ListingKind.JOBS ? JobIds.keyOf(job) : latest).toString(), state, node, name);
    }

    @Nullable
    JobId jobId() {
        return job == null ? null : JobId.parse(job).orElseThrow();
    }

    boolean allows(Row row) {
        return (job == null || job.equalsIgnoreCase(row.job()))
                && (state == null || row.inStates().stream().anyMatch(state::equalsIgnoreCase))
                && (node == null || row.onNodes().contains(node))
                && (name == null || name.equals(row.name()));
    }
}
