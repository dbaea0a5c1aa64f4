package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * The recent history of supply and demand. It needs no timer: nothing changes between two inputs, so a sample that is
 * taken just before one has held since the last.
 */
final class LoadSamples {
    private static final long EVERY_MS = 1000;
    private static final int KEPT = 900;

    private final Ledger ledger;
    private final Deque<QueryResult.Sample> samples = new ArrayDeque<>();
    private long dueMs;
    private long settledMs = -1;

    LoadSamples(Ledger ledger) {
        this.ledger = ledger;
    }

    void beforeInput(long nowMs) {
        if (nowMs < dueMs || settledMs < 0) {
            return;
        }
        dueMs = nowMs + EVERY_MS;
        QueryResult.Sample sample = take(ledger.outlook.timeAtZeroMs() + settledMs);
        QueryResult.Sample last = samples.peekLast();
        if (last == null
                || !sample.equals(new QueryResult.Sample(
                        sample.timeMs(), last.nodes(), last.total(), last.used(), last.wanted()))) {
            samples.add(sample);
        }
        if (samples.size() > KEPT) {
            samples.removeFirst();
        }
    }

    void settled(long nowMs) {
        settledMs = nowMs;
    }

    List<QueryResult.Sample> untilNow() {
        List<QueryResult.Sample> all = new ArrayList<>(samples);
        all.add(take(ledger.timeMs()));
        return all;
    }

    private QueryResult.Sample take(long timeMs) {
        long total = 0;
        long free = 0;
        for (LedgerNode node : ledger.members.reported.values()) {
            total += node.spec.total().get(Amounts.CPU);
            free += Math.max(0, node.scope.free.cpus());
        }
        long wanted = 0;
        for (Request request : ledger.grants.unmet()) {
            wanted += switch (request) {
                // What runs inside a bundle has been counted with the bundle.
                case LeaseDemand demand ->
                    demand.shape.group() == null
                            ? demand.unmet() * demand.shape.resources().get(Amounts.CPU)
                            : 0;
                case Group group ->
                    group.spec == null
                            ? 0
                            : group.spec.bundles().stream()
                                    .mapToLong(bundle -> bundle.get(Amounts.CPU))
                                    .sum();
            };
        }
        return new QueryResult.Sample(timeMs, ledger.members.reported.size(), total, total - free, wanted);
    }
}
