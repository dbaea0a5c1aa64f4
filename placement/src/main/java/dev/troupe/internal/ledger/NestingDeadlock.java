package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.ToJob;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells a job when its own blocked tasks fill all the nodes on which its waiting tasks could run. Only the job can tell
 * whether anything else will unblock them.
 */
final class NestingDeadlock {
    static final long EVERY_MS = 1000;

    private final Ledger ledger;
    private long lastRoundMs;

    NestingDeadlock(Ledger ledger) {
        this.ledger = ledger;
    }

    void tick() {
        if (Math.abs(ledger.nowMs - lastRoundMs) < EVERY_MS || !ledger.members.allHaveReported()) {
            return;
        }
        lastRoundMs = ledger.nowMs;
        ledger.members.reported.values().stream()
                .filter(LedgerNode::isCrowded)
                .map(NestingDeadlock::largestHolder)
                .distinct()
                .flatMap(job -> job.demands.values().stream())
                .filter(this::isShutOut)
                .forEach(demand -> ledger.endpoint.send(demand.job.id, new ToJob.Crowded(demand.shape)));
    }

    private static LedgerJob largestHolder(LedgerNode node) {
        Map<LedgerJob, Integer> counts = new LinkedHashMap<>();
        node.leases.values().stream()
                .filter(GrantedLease::isTask)
                .forEach(lease -> counts.merge(lease.demand.job, 1, Integer::sum));
        return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private boolean isShutOut(LeaseDemand demand) {
        if (demand.unmet() == 0) {
            return false;
        }
        List<ResourceScope> scopes = ledger.scopes(demand.shape.constraints().bundle())
                .filter(scope -> scope.node.drain == null && scope.couldHold(demand.shape))
                .toList();
        return !scopes.isEmpty()
                && scopes.stream()
                        .allMatch(scope -> scope.node.isCrowded() && !scope.node.admits(demand.shape, demand.depth));
    }
}
