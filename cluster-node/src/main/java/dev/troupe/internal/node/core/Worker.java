package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Profile;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker JVM, from the decision to start it until its exit. */
final class Worker {
    /** Leases of one kind can share a worker, or follow each other in one. */
    record Kind(JobId job, boolean actors, Profile profile) {}

    final WorkerId id;
    final Kind kind;
    final Set<LeaseId> leases = new LinkedHashSet<>();

    /** The jobs whose code it has been given. */
    final Set<JobId> entered = new LinkedHashSet<>();

    /** What jobs have sent it while their code is fetched. */
    final Map<JobId, List<ToProcess>> waiting = new LinkedHashMap<>();

    /** Why we are stopping it; null if we are not. */
    @Nullable
    String stoppedFor;

    /** A drain stopped it, so nothing that ran in it is to blame. */
    boolean evicted;

    /** One of its classes may be broken, so it gets no more leases, and stops with its last. */
    boolean spoiled;

    long idleSinceMs;

    Worker(WorkerId id, Kind kind) {
        this.id = id;
        this.kind = kind;
    }
}
