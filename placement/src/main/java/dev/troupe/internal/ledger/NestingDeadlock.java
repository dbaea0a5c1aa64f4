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
                .flatMap(job -> job.wants.values().stream())
                .filter(this::isShutOut)
                .forEach(want -> ledger.endpoint.send(want.job.id, new ToJob.Crowded(want.shape)));
    }

    private static LedgerJob largestHolder(LedgerNode node) {
        Map<LedgerJob, Integer> counts = new LinkedHashMap<>();
        node.leases.values().stream()
                .filter(GrantedLease::isTask)
                .forEach(lease -> counts.merge(lease.want.job, 1, Integer::sum));
        return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private boolean isShutOut(LeaseDemand want) {
        if (want.unmet() == 0) {
            return false;
        }
        List<ResourceScope> rooms = ledger.rooms(want.shape.constraints().bundle())
                .filter(room -> room.node.drain == null && room.couldHold(want.shape))
                .toList();
        return !rooms.isEmpty()
                && rooms.stream().allMatch(room -> room.node.isCrowded() && !room.node.admits(want.shape, want.depth));
    }
}
