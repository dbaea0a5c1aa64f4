package dev.troupe.internal.job;

import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A process that runs the job's code, and may hold its refs: the driver, or a worker. */
final class JobProcess {
    final WorkerId id;

    /** Null for the driver. */
    final @Nullable NodeId node;

    final Set<JobLease> leases = new LinkedHashSet<>();

    /** The entries that it has made with {@code Ref.all}. */
    final Set<RefEntry> gatherings = new LinkedHashSet<>();

    /** Its routes to actors that the job has sent calls since it last told this process anything. */
    final Set<ActorRoute> uninformed = new LinkedHashSet<>();

    /** The unfinished tasks that direct calls have started here, by the call, which the job may yet take over. */
    final Map<RefId, SequencedSet<JobTask>> childrenOfDirectCalls = new HashMap<>();

    boolean calledDirectly;

    final ExpressLanes.Way way = new ExpressLanes.Way();

    List<ToProcess> outbox = new ArrayList<>();
    int entriesHeld;

    /** The end of the chain of the entries that a worker holds as their first holder. See {@link RefEntry}. */
    @Nullable
    RefEntry lastHeld;

    /** The entries that it holds beside their first holder. */
    final Set<RefEntry> alsoHeld = new LinkedHashSet<>();

    boolean lost;

    /** It had other jobs' actors too, so its crash may be theirs. */
    boolean shared;

    /** How many calls to entities it has yet to answer. */
    int entityCallsOut;

    /** We asked its node to end it, so nothing that dies with it is to blame. */
    boolean ending;

    /** A killed actor runs on in it, so it takes nothing new, and ends with its last lease. */
    boolean retired;

    /** Its node finds no sign of life in it. */
    boolean frozen;

    /** How it is using up its node's memory; null unless its node says that it is. */
    @Nullable
    String overrun;

    JobProcess(WorkerId id, @Nullable NodeId node) {
        this.id = id;
        this.node = node;
    }

    @Nullable
    Attempt attemptAt(RefId task) {
        return leases.stream()
                .map(lease -> lease.attempts.get(task))
                .filter(attempt -> attempt != null && attempt.isCurrent())
                .findFirst()
                .orElse(null);
    }
}
