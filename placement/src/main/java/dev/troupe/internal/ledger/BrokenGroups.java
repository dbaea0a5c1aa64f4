package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.ToJob;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps groups that have each lost a bundle from blocking each other. Where one could be whole with what later ones
 * still hold, those give way: their bundles take no more work, their jobs are asked to move what is in them, and they
 * are released once all are empty. If some work cannot move, the bundles open again and another group has its turn.
 * A new ledger starts over.
 */
final class BrokenGroups {
    /** How long a group waits for room to come by itself. */
    static final long PATIENCE_MS = 5000;

    /** How long bundles may take to empty, and the first pause before the same group tries again. */
    static final long VACATE_MS = 10_000;

    private static final long LONGEST_PAUSE_MS = 600_000;
    private static final long ROUND_MS = 500;
    private static final int MOST_TRIES_A_ROUND = 4;

    /** Those that have lost least come first among equals, so a group that has given way does not take back. */
    static final Comparator<Group> PRECEDENCE = Comparator.<Group>comparingInt(group -> group.priority)
            .thenComparingDouble(group -> (double) group.bundles.size()
                    / requireNonNull(group.spec).bundles().size())
            .reversed()
            .thenComparingLong(group -> group.turn);

    private record Exchange(Group taker, List<Reservation> bundles, long endsMs) {}

    final GroupDeadlocks deadlocks;

    private final Ledger ledger;
    private @Nullable Exchange exchange;
    private long lastRoundMs;

    BrokenGroups(Ledger ledger) {
        this.ledger = ledger;
        deadlocks = new GroupDeadlocks(ledger, group -> needed(group, waiting().reversed()));
    }

    void tick() {
        if (Math.abs(ledger.nowMs - lastRoundMs) < ROUND_MS) {
            return;
        }
        lastRoundMs = ledger.nowMs;
        if (exchange == null && ledger.grants.broken().size() > 1) {
            begin();
        }
        if (exchange != null) {
            advance(exchange);
        }
        deadlocks.tick();
    }

    private List<Group> waiting() {
        return ledger.grants.broken().stream()
                .filter(group -> ledger.nowMs - group.waitingSinceMs >= PATIENCE_MS)
                .sorted(PRECEDENCE)
                .toList();
    }

    private void begin() {
        List<Group> waiting = waiting();
        List<Group> takers = waiting.stream()
                .filter(group -> ledger.nowMs >= group.nextExchangeMs && ledger.groups.mayPlace(group))
                .limit(MOST_TRIES_A_ROUND)
                .toList();
        for (Group taker : takers) {
            taker.nextExchangeMs = ledger.nowMs + PATIENCE_MS;
            List<Reservation> bundles = needed(taker, waiting.reversed());
            if (!bundles.isEmpty()) {
                bundles.forEach(bundle -> bundle.vacating = true);
                exchange = new Exchange(taker, bundles, ledger.nowMs + VACATE_MS);
                return;
            }
        }
    }

    /** Returns the bundles of the first few givers that would make the taker whole; none if it needs none, or more. */
    private List<Reservation> needed(Group taker, List<Group> givers) {
        List<Reservation> offered = new ArrayList<>();
        if (layout(taker, offered) != null) {
            return List.of();
        }
        List<Group> inOrder = givers.stream()
                .filter(giver -> !giver.equals(taker) && !giver.bundles.isEmpty())
                .sorted(Comparator.comparing(giver ->
                        giver.bundles.values().stream().anyMatch(bundle -> !bundle.inside.occupants.isEmpty())))
                .toList();
        for (Group giver : inOrder) {
            // One that only waits for tasks to end will be whole without help.
            if (layout(giver, List.of()) == null) {
                offered.addAll(giver.bundles.values());
                Map<Integer, BundlePlacer.Spot<LedgerNode>> layout = layout(taker, offered);
                if (layout != null) {
                    Set<LedgerNode> used = layout.values().stream()
                            .map(BundlePlacer.Spot::node)
                            .collect(Collectors.toSet());
                    return offered.stream()
                            .filter(bundle -> used.contains(bundle.scope.node))
                            .toList();
                }
            }
        }
        return List.of();
    }

    /** Places a group's missing bundles as if the given ones had gone, and the running tasks, which it can claim. */
    private @Nullable Map<Integer, BundlePlacer.Spot<LedgerNode>> layout(Group group, List<Reservation> gone) {
        Set<Occupant> leaving = new HashSet<>(gone);
        return group.layout(ledger.members::couldHold, node -> {
            if (!node.isOpen()) {
                return new FreeResources(Amounts.NONE);
            }
            FreeResources scope = node.scope.free.firm();
            node.scope.occupants.stream()
                    .filter(each -> leaving.contains(each) || each.isRunningTask())
                    .forEach(each -> each.vacate(scope));
            return scope;
        });
    }

    private void advance(Exchange open) {
        Group taker = open.taker;
        boolean stands = taker.unmet() > 0
                && open.bundles.stream()
                        .allMatch(bundle -> !bundle.gone
                                && bundle.state == Reservation.State.COMMITTED
                                && bundle.group.unmet() > 0);
        List<Occupant> leases = open.bundles.stream()
                .flatMap(bundle -> bundle.inside.occupants.stream())
                .toList();
        if (stands && leases.isEmpty()) {
            open.bundles.forEach(ledger.groups::release);
        } else if (stands && ledger.nowMs < open.endsMs) {
            leases.stream()
                    .map(GrantedLease.class::cast)
                    .forEach(lease -> ledger.endpoint.send(lease.demand.job.id, new ToJob.Vacate(lease.id)));
            return;
        } else if (stands) {
            taker.exchangePauseMs = Math.clamp(2 * taker.exchangePauseMs, VACATE_MS, LONGEST_PAUSE_MS);
            taker.nextExchangeMs = ledger.nowMs + taker.exchangePauseMs;
            deadlocks.notVacatedFor(taker);
        }
        open.bundles.forEach(bundle -> bundle.vacating = false);
        exchange = null;
        ledger.grants.reconsider();
    }

    boolean busy() {
        return exchange != null;
    }
}
