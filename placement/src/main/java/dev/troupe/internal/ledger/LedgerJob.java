package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the ledger knows of one job. */
final class LedgerJob {
    final JobId id;
    final Map<Shape, LeaseDemand> demands = new LinkedHashMap<>();
    final Set<Group> groups = new LinkedHashSet<>();

    /** The records that want to hear of its end. */
    final Set<RecordId> followers = new LinkedHashSet<>();

    /** The units that count towards its share: those of its bundles and of its leases, less what is lent or recalled. */
    final Map<String, Double> used = new HashMap<>();

    /** Null until it has registered. */
    @Nullable
    DriverRoute route;

    boolean movable = true;

    /** Those of the state that its detached actor is to have. */
    StateTries tries = new StateTries();

    /** Why its detached actor, or that one's state, is still there though the cluster stops. Null until that is known. */
    ToLedger.@Nullable Stays stays;

    /** A node has reported that it runs this job, for a detached actor. */
    boolean hasItsNode;

    /** When to give up a detached actor's job that no node has reported; zero if it is none. */
    long lostAtMs;

    /** The last attachment that a node has reported closed. */
    int lastDetached = -1;

    /** The detached actor for which the job is still to be started. */
    @Nullable
    HostedActorSpec unstarted;

    /** The heads that have been asked to keep that actor's large state and have yet to answer, and the answers. */
    final Set<NodeId> keeping = new LinkedHashSet<>();

    final Map<NodeId, ToLedger.Kept> kept = new LinkedHashMap<>();

    /** Where its spread work went last. */
    NodeId lastSpreadTo = new NodeId(Long.MIN_VALUE);

    int spreadCount;

    /** What it wants the cluster to be able to hold. */
    List<Amounts> floor = List.of();

    LedgerJob(JobId id) {
        this.id = id;
    }

    LeaseDemand demand(Shape shape) {
        return demands.computeIfAbsent(shape, _ -> new LeaseDemand(this, shape));
    }

    boolean isAttached() {
        return route != null && route.attachment() > lastDetached;
    }

    /** Returns whether it runs in a node, for a detached actor. */
    boolean isHosted() {
        return route != null && route.attachment() == 0;
    }

    static void add(Map<String, Double> use, Amounts amounts, int sign) {
        amounts.units().forEach((resource, units) -> use.merge(resource, sign * (double) units, Double::sum));
    }
}
