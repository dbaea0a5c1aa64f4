package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.ToJob;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Ends the waits of broken groups that need each other's bundles, where none could give way. Once no new node can be
 * hoped for, what waits for a lost bundle fails. The groups stay, with all that runs in them. A new ledger starts over.
 */
final class GroupDeadlocks {
    private static final int MOST_CHECKS_A_ROUND = 4;
    private static final int MOST_NAMED = 5;

    private static final class Wait {
        List<Group> blockers = List.of();
        long nextCheckMs;

        /** When what waits for its lost bundles begins to fail; zero unless its blockers are blocked too. */
        long hopeEndsMs;
    }

    private final Ledger ledger;
    private final Function<Group, List<Reservation>> needed;
    private final Map<Group, Wait> waits = new LinkedHashMap<>();

    /** @param needed returns the bundles of other broken groups that would make a group whole */
    GroupDeadlocks(Ledger ledger, Function<Group, List<Reservation>> needed) {
        this.ledger = ledger;
        this.needed = needed;
    }

    /** The bundles that a group needs were asked to empty, and did not. */
    void notVacatedFor(Group group) {
        waits.putIfAbsent(group, new Wait());
    }

    void tick() {
        waits.keySet().removeIf(group -> !ledger.grants.broken().contains(group));
        waits.entrySet().stream()
                .filter(each -> ledger.nowMs >= each.getValue().nextCheckMs)
                .sorted(Comparator.comparingLong(each -> each.getValue().nextCheckMs))
                .limit(MOST_CHECKS_A_ROUND)
                .toList()
                .forEach(each -> check(each.getKey(), each.getValue()));
    }

    /** Returns what a group waits for if that is other broken groups, and otherwise null. */
    @Nullable
    String causeFor(Group group) {
        List<Group> blockers = blockersOf(group);
        return blockers.isEmpty()
                ? null
                : blockers.stream()
                        .limit(MOST_NAMED)
                        .map(blocker -> "group " + blocker.address)
                        .collect(Collectors.joining(
                                " and ",
                                "room for a lost bundle; that is held by ",
                                ", which has lost a bundle too, and has an actor or a blocked task that cannot move;"
                                        + " close one of the groups, or add a node"));
    }

    private List<Group> blockersOf(Group group) {
        Wait wait = waits.get(group);
        return wait == null ? List.of() : wait.blockers;
    }

    private void check(Group group, Wait wait) {
        wait.nextCheckMs = ledger.nowMs + BrokenGroups.PATIENCE_MS;
        // A task that runs will end by itself.
        wait.blockers = needed.apply(group).stream()
                .filter(bundle -> !bundle.inside.occupants.stream().allMatch(Occupant::isRunningTask))
                .map(bundle -> bundle.group)
                .distinct()
                .toList();
        String cause = causeFor(group);
        if (cause == null
                || wait.blockers.stream().anyMatch(other -> blockersOf(other).isEmpty())
                || mayGetANode(group)) {
            wait.hopeEndsMs = 0;
        } else if (wait.hopeEndsMs == 0) {
            // One fails well before the other, which is whole if the failed one's program closes its group.
            boolean first = wait.blockers.stream().allMatch(other -> BrokenGroups.PRECEDENCE.compare(other, group) < 0);
            wait.hopeEndsMs = ledger.nowMs + (first ? 1 : 2) * Feasibility.HOPE_MS;
            if (group.owner != null) {
                ledger.endpoint.send(
                        group.owner.id, new ToJob.Warning("group " + group.address + " waits for " + cause));
            }
        } else if (ledger.nowMs >= wait.hopeEndsMs) {
            refuse(group, "group " + group.address + " has waited in vain for " + cause);
        }
    }

    private boolean mayGetANode(Group group) {
        var bundles = requireNonNull(group.spec).bundles();
        return group.missing()
                .mapToObj(bundles::get)
                .allMatch(bundle -> ledger.outlook.launchable().stream()
                        .anyMatch(type -> new FreeResources(type.total()).fits(bundle)));
    }

    private void refuse(Group group, String why) {
        Failure failure = new Failure(Failure.Kind.UNSCHEDULABLE, why);
        group.watchers.forEach(job -> ledger.endpoint.send(job, new ToJob.GroupStuck(group.address, failure)));
        group.watchers.clear();
        group.demands.stream()
                .filter(demand -> demand.unmet() > 0 && needsALostBundle(demand, group))
                .toList()
                .forEach(demand -> ledger.feasibility.refuse(demand, why));
    }

    private boolean needsALostBundle(LeaseDemand demand, Group group) {
        int index = requireNonNull(demand.shape.constraints().bundle()).index();
        if (index != BundleId.ANY) {
            return !group.bundles.containsKey(index);
        }
        return ledger.grants.choose(demand) == null
                && group.bundles.values().stream()
                        .filter(bundle -> bundle.inside.couldHold(demand.shape))
                        .noneMatch(bundle -> bundle.vacating
                                || bundle.inside.occupants.stream().anyMatch(Occupant::isRunningTask));
    }
}
