package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.channel.SetIndex;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;

/** Decides when a job has ended, and tells all who hold something for it. */
final class LedgerJobs {
    /** How long a driver has to attach again after its node or the ledger was lost. */
    static final long REATTACH_MS = 45_000;

    /** How long a detached actor's job is looked for. It covers news of a member that is on its way to this ledger. */
    static final long HOSTED_PATIENCE_MS = 5000;

    /** How long a record's request for a job outlives its last repetition. */
    static final long HOST_REQUEST_MS = 5000;

    private static final int ENDED_REMEMBERED = 10_000;
    private static final int ENDED_LISTED = 200;

    private final Ledger ledger;
    private final Endpoint endpoint;
    private final LedgerNodes members;
    private final Map<JobId, LedgerJob> table = new LinkedHashMap<>();
    private final SetIndex<NodeId, LedgerJob> byRoute = new SetIndex<>();
    private final BoundedMap<JobId, String> ended = new BoundedMap<>(ENDED_REMEMBERED);

    /** The jobs whose drivers are out of touch, with when each is given up. */
    private final Map<LedgerJob, Long> missing = new LinkedHashMap<>();

    private final BoundedMap<AttemptId, JobId> hosts = new BoundedMap<>(ENDED_REMEMBERED);
    private long lastHost;

    LedgerJobs(Ledger ledger) {
        this.ledger = ledger;
        endpoint = ledger.endpoint;
        members = ledger.members;
    }

    Collection<LedgerJob> all() {
        return table.values();
    }

    QueryResult.Jobs listing() {
        Map<JobId, Boolean> isRunning = new LinkedHashMap<>();
        List<JobId> over = List.copyOf(ended.keys());
        over.subList(Math.max(0, over.size() - ENDED_LISTED), over.size()).forEach(id -> isRunning.put(id, false));
        table.keySet().forEach(id -> isRunning.put(id, true));
        return new QueryResult.Jobs(isRunning);
    }

    boolean hasEnded(JobId id) {
        return ended.contains(id);
    }

    boolean isKnown(JobId id) {
        return table.containsKey(id);
    }

    boolean isAttached(JobId id) {
        LedgerJob job = table.get(id);
        return job != null && job.isAttached();
    }

    String whyEnded(JobId id) {
        return requireNonNull(ended.get(id));
    }

    /** Returns a job's entry. One that is not heard of yet is not dead: its driver gets time to register. */
    LedgerJob of(JobId id) {
        LedgerJob job = table.get(id);
        if (job == null) {
            job = new LedgerJob(id);
            if (!ended.contains(id)) {
                table.put(id, job);
                missing.put(job, ledger.nowMs + REATTACH_MS);
            }
        }
        return job;
    }

    /** Returns the jobs whose drivers were last attached to a node. */
    List<LedgerJob> routedBy(NodeId node) {
        return byRoute.get(node);
    }

    void route(LedgerJob job, DriverRoute route) {
        unroute(job);
        job.route = route;
        byRoute.add(route.node(), job);
    }

    private void unroute(LedgerJob job) {
        if (job.route != null) {
            byRoute.remove(job.route.node(), job);
        }
    }

    void register(LedgerJob job, ToLedger.Register register) {
        boolean moved = register.route().attachment() > 1;
        route(job, register.route());
        job.movable = register.movable();
        if (job.isAttached()) {
            missing.remove(job);
        }
        if (!members.contains(register.route().node())) {
            missing.putIfAbsent(job, ledger.nowMs + REATTACH_MS);
        }
        if (moved) {
            toAllNodes(new ToNode.JobMoved(job.id, register.route()));
        }
        ledger.detached.tellIfStopping(job);
        ledger.grants.reconsider();
    }

    void detached(ToLedger.Detached detached) {
        if (ended.contains(detached.job())) {
            return;
        }
        LedgerJob job = of(detached.job());
        job.lastDetached = Math.max(job.lastDetached, detached.route().attachment());
        if (!job.isAttached()) {
            missing.merge(job, ledger.nowMs + detached.graceMs(), Math::min);
        }
    }

    void nodeRemoved(NodeId node) {
        for (LedgerJob job : List.copyOf(table.values())) {
            boolean wasThere = job.route != null && job.route.node().equals(node);
            if (wasThere && !job.movable) {
                end(job.id, "its node was lost");
            } else if (job.route != null) {
                endpoint.send(job.id, ledger.drains.newsOf(node));
                if (wasThere) {
                    missing.putIfAbsent(job, ledger.nowMs + REATTACH_MS);
                }
            }
        }
    }

    void follow(RecordId record, ToLedger.Follow follow) {
        String reason = ended.get(follow.job());
        if (reason != null) {
            endpoint.post(record, null, new ToRecord.JobEnded(follow.job(), reason));
            return;
        }
        LedgerJob job = of(follow.job());
        job.followers.add(record);
        if (follow.hosted() && job.lostAtMs == 0) {
            job.lostAtMs = ledger.nowMs + HOSTED_PATIENCE_MS;
        }
        if (job.isAttached()) {
            follow.killed().forEach(actor -> endpoint.send(job.id, new ToJob.ActorKilled(actor)));
            Optional.ofNullable(follow.upgraded())
                    .ifPresent(actor -> endpoint.send(job.id, new ToJob.Upgrading(actor)));
        }
    }

    /** Makes a job for a detached actor, unless this incarnation has one already. Its record takes the first that reports. */
    void host(HostedActorSpec hosting) {
        AttemptId incarnation = new AttemptId(hosting.actor(), hosting.incarnation());
        JobId id = hosts.get(incarnation);
        LedgerJob job = id == null ? null : table.get(id);
        if (job == null) {
            id = JobId.of(new SplittableRandom(ledger.self.node().value() ^ (ledger.self.epoch() << 40) ^ ++lastHost)
                    .nextLong());
            hosts.put(incarnation, id);
            job = of(id);
            job.movable = false;
            job.unstarted = hosting;
            members.reported.values().stream()
                    .filter(node -> node.spec.head())
                    .forEach(head -> endpoint.send(head.spec.id(), new ToNode.Keep(hosting.code())));
        }
        if (job.unstarted != null) {
            missing.put(job, ledger.nowMs + HOST_REQUEST_MS);
            HostedActorSpec ready = ledger.detached.prepare(job, hosting);
            if (ready != null) {
                job.unstarted = ready;
                ledger.grants.demand(job, new ToLedger.Demand(hosting.options().shape(), 1, 0, 1, List.of(), false));
            }
        }
    }

    void end(JobId id, String reason) {
        if (ended.contains(id)) {
            return;
        }
        ended.put(id, reason);
        ledger.histories.ended(id, reason);
        LedgerJob job = table.remove(id);
        if (job != null) {
            missing.remove(job);
            unroute(job);
            ledger.grants.withdraw(job);
            List.copyOf(job.groups).forEach(ledger.groups::endWithJob);
            job.followers.forEach(record -> endpoint.post(record, null, new ToRecord.JobEnded(id, reason)));
        }
        toAllNodes(new ToNode.JobEnded(id, reason));
        endpoint.forget(id);
    }

    private void toAllNodes(ToNode message) {
        members.reported.keySet().forEach(node -> endpoint.send(node, message));
        members.awaited.forEach(node -> endpoint.send(node, message));
    }

    private boolean isOnNoNode(LedgerJob job) {
        return job.lostAtMs != 0
                && ledger.nowMs >= job.lostAtMs
                && job.route == null
                && job.unstarted == null
                && !job.hasItsNode;
    }

    void tick() {
        for (LedgerJob job : missing.entrySet().stream()
                .filter(each -> ledger.nowMs >= each.getValue() || isOnNoNode(each.getKey()))
                .map(Map.Entry::getKey)
                .toList()) {
            if (job.isAttached() && members.contains(requireNonNull(job.route).node())) {
                missing.remove(job);
            } else if (job.route != null || job.unstarted != null || members.allHaveReported()) {
                end(job.id, "its driver went away");
            }
        }
    }

    boolean busy() {
        return !missing.isEmpty();
    }
}
