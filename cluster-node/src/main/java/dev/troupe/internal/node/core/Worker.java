package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker JVM, from the decision to start it until its exit. */
final class Worker {
    /** Leases of one kind can share a worker, or follow each other in one. */
    record Kind(JobId job, boolean actors, JvmProfile profile) {}

    final WorkerId id;
    final Kind kind;
    final Set<LeaseId> leases = new LinkedHashSet<>();

    /** The jobs whose work it runs. Only one that detached actors share has several. */
    final SequencedSet<JobId> tenants = new LinkedHashSet<>();

    /** The jobs whose code it has been given. */
    final Set<JobId> entered = new LinkedHashSet<>();

    @Nullable
    JobId firstEntered;

    /** What jobs have sent it while their code is fetched. */
    final Map<JobId, List<ToProcess>> waiting = new LinkedHashMap<>();

    /** Why we are stopping it; null if we are not. */
    @Nullable
    String stoppedFor;

    /** A drain stopped it, so nothing that ran in it is to blame. */
    boolean evicted;

    /** A class in it may be broken, or a killed actor runs on, so it gets no more leases, and stops with its last. */
    boolean spoiled;

    /** Its job has changed its system properties since it started, so more work is unlikely to come for it. */
    boolean outdated;

    /** It is being stopped without its shutdown hooks. */
    boolean killed;

    /** The GPUs that it sees, on which it may hold memory until it exits. */
    final List<Integer> gpus;

    /** How much of them its leases hold. */
    final long gpuShare;

    /** The workers that must have left its GPUs before it starts. */
    final Set<WorkerId> predecessors = new LinkedHashSet<>();

    /** What its shell is to do once they have. */
    final List<NodeEffect> deferred = new ArrayList<>();

    /** Those of its leases whose tasks must not run twice. */
    final Set<LeaseId> unretriable = new LinkedHashSet<>();

    /** The memory that its leases asked for; zero if they did not. */
    long heapBytes;

    int probesFailed;

    long idleSinceMs;

    Worker(WorkerId id, Kind kind, List<Integer> gpus, long gpuShare) {
        this.id = id;
        this.kind = kind;
        tenants.add(kind.job());
        this.gpus = gpus;
        this.gpuShare = gpuShare;
    }

    /** Returns the job whose messages are not marked as a guest's. */
    JobId owner() {
        return firstEntered == null ? kind.job() : firstEntered;
    }

    /** Returns the job that hears what belongs to no lease, such as the JVM's own output. */
    JobId job() {
        return tenants.getFirst();
    }

    /** Returns whether all that it runs could simply run again. An actor would lose its state. */
    boolean isRetriable() {
        return leases.isEmpty() || (!kind.actors() && unretriable.isEmpty());
    }
}
