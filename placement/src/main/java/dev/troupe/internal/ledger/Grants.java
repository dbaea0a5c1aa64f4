package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Hosting;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Route;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Turns unmet demand into leases, and tells jobs what can never be met. */
final class Grants {
    /** How long work that fits no node waits for one that it fits, where nodes can join. */
    static final long HOPE_MS = 5 * 60_000;

    private final LedgerId self;
    private final boolean closed;
    private final Endpoint endpoint;
    private final Members members;
    private final Set<Want> unmet = new LinkedHashSet<>();
    private long lastLease;
    private boolean changed;
    private boolean hoping;

    Grants(LedgerId self, boolean closed, Endpoint endpoint, Members members) {
        this.self = self;
        this.closed = closed;
        this.endpoint = endpoint;
        this.members = members;
    }

    void demand(JobBook job, ToLedger.Demand demand) {
        Want want = job.want(demand.shape());
        want.wanted = demand.leases();
        want.depth = demand.depth();
        want.near = demand.near();
        if (want.hopeEndsMs == 0) {
            // New work has come since the last was refused, and needs an answer of its own.
            want.unfit = null;
        }
        review(want);
    }

    void add(NodeBook node, LeaseId lease, Want want) {
        node.add(lease, want);
        want.held++;
        want.job.leases++;
        review(want);
    }

    void remove(NodeBook node, LeaseId lease) {
        Want want = node.remove(lease);
        if (want != null) {
            want.held--;
            want.job.leases--;
            review(want);
        }
    }

    void withdraw(JobBook job) {
        for (Want want : List.copyOf(job.wants.values())) {
            want.wanted = 0;
            review(want);
        }
    }

    /** Something may fit now that did not. */
    void reconsider() {
        changed = true;
    }

    private void review(Want want) {
        changed = true;
        if (want.unmet() > 0) {
            unmet.add(want);
            return;
        }
        unmet.remove(want);
        want.unfit = null;
        if (want.wanted == 0 && want.held == 0) {
            want.job.wants.remove(want.shape);
        }
    }

    void flush(long nowMs) {
        if (!changed) {
            return;
        }
        List<Want> order = new ArrayList<>(unmet);
        order.sort(Comparator.<Want>comparingInt(want -> -want.depth).thenComparingInt(want -> want.job.leases));
        // The deepest work is served first; wants of one depth take turns.
        for (int from = 0, to = 0; from < order.size(); from = to) {
            while (to < order.size() && order.get(to).depth == order.get(from).depth) {
                to++;
            }
            Deque<Want> turns = new ArrayDeque<>(order.subList(from, to));
            for (Want want = turns.poll(); want != null; want = turns.poll()) {
                if (grant(want) && want.unmet() > 0) {
                    turns.add(want);
                }
            }
        }
        if (members.allHaveReported()) {
            unmet.forEach(want -> judge(want, nowMs));
        }
        hoping = unmet.stream().anyMatch(want -> want.unfit != null && want.hopeEndsMs != 0);
        changed = false;
    }

    private boolean grant(Want want) {
        JobBook job = want.job;
        Hosting hosting = job.unstarted;
        NodeBook node = hosting != null || job.isAttached() ? members.choose(want) : null;
        if (node == null) {
            return false;
        }
        if (hosting != null) {
            job.unstarted = null;
            job.route = new Route(node.spec.id(), 0);
        }
        LeaseId lease = new LeaseId(self.epoch(), ++lastLease);
        add(node, lease, want);
        endpoint.send(node.spec.id(), new ToNode.Grant(lease, job.id, requireNonNull(job.route), want.shape, hosting));
        return true;
    }

    private void judge(Want want, long nowMs) {
        String why = members.whyUnfit(want.shape);
        if (why != null && want.unfit == null) {
            want.hopeEndsMs = closed ? nowMs : nowMs + HOPE_MS;
            if (!closed && want.job.unstarted == null) {
                String warning = (want.shape.actor() ? "an actor" : "a task") + " fits no node: " + why
                        + ". It fails unless such a node joins within five minutes.";
                endpoint.send(want.job.id, new ToJob.Unfit(want.shape, warning, false));
            }
        }
        want.unfit = why;
        if (why != null && want.hopeEndsMs != 0 && nowMs >= want.hopeEndsMs) {
            want.hopeEndsMs = 0;
            Hosting hosting = want.job.unstarted;
            if (hosting == null) {
                endpoint.send(want.job.id, new ToJob.Unfit(want.shape, why, true));
            } else {
                endpoint.post(RecordId.ofActor(hosting.name()), null, new ToRecord.Unhostable(hosting.actor(), why));
            }
        }
    }

    void tick(long nowMs) {
        changed |= hoping
                && unmet.stream()
                        .anyMatch(want -> want.unfit != null && want.hopeEndsMs != 0 && nowMs >= want.hopeEndsMs);
    }

    boolean busy() {
        return hoping;
    }

    List<Finding.Pending> pending() {
        return unmet.stream()
                .map(want -> new Finding.Pending(want.job.id, want.shape, want.unmet(), want.unfit))
                .toList();
    }
}
