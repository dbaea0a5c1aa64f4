package dev.troupe.internal.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Something that waits for resources: a job's demand for one shape, or a placement group. */
abstract sealed class Request permits LeaseDemand, Group {
    final List<LeaseRevocation.Claim> claims = new ArrayList<>();
    int priority;

    int depth;

    /** When it began to wait, or was last served. */
    long waitingSinceMs;

    /** Orders requests that are otherwise equal, so that they take turns. */
    long turn;

    /** When it last tried to make a claim. */
    long lastTryMs;
    /** How long its next claim may keep resources idle. */
    long patienceMs = LeaseRevocation.FIRST_PATIENCE_MS;

    /** Why no node could hold it; null if one could. */
    @Nullable
    String unfit;

    /** The version of the membership that {@link #unfit} is true of. */
    long judgedAt = -1;

    /** When to give up waiting for a node that could hold it; zero if we are not. */
    long hopeEndsMs;

    /** Returns how many more leases it could use; for a group, one if a bundle is missing. */
    abstract int unmet();

    /** Returns the experiment whose trial it is, or zero. */
    long experiment() {
        return 0;
    }

    /** Returns how many trials of its experiment have their resources. */
    long runningTrials() {
        LedgerJob job = payer();
        return job == null || experiment() == 0
                ? 0
                : job.groups.stream()
                        .filter(group -> group.experiment() == experiment() && group.isComplete())
                        .count();
    }

    /** A trial that has waited long still comes after those of its job's experiments that run fewer trials. */
    boolean yieldsTo(Request other) {
        return other.experiment() != 0
                && other.experiment() != experiment()
                && Objects.equals(payer(), other.payer())
                && other.runningTrials() < runningTrials();
    }

    /** Returns the job whose share it counts towards, or null for a detached group. */
    abstract @Nullable LedgerJob payer();
}
