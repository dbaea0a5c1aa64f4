package dev.troupe.it.simulator;

import dev.troupe.Strategy;
import dev.troupe.internal.ledger.FreeResources;
import dev.troupe.internal.ledger.LedgerCore;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.WaitReason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Looks at the groups now and then, once the storm is over. Users' groups can keep each other and all else waiting for
 * good, so while the ledger says that something lacks resources, another job closes one. Any other wait is left to hang.
 */
final class GroupWatch {
    private static final long EVERY_MS = 10_000;
    /** One look may catch a group  between two steps. */
    private static final int LOOKS = 3;

    /** A claim that has lapsed three times holds for 128 s. */
    private static final int LOOKS_BEHIND_A_CLAIM = 15;

    private final World world;
    private final Map<GroupPlan, Integer> looksAmiss = new HashMap<>();

    GroupWatch(World world) {
        this.world = world;
    }

    void look() {
        if (!world.hasDrivers()) {
            return;
        }
        world.time.after(EVERY_MS, this::look);
        for (GroupPlan group : world.history.groups.values()) {
            String trouble = (group.known || group.isOfATrial()) && !group.mayHaveEnded() ? troubleWith(group) : null;
            if (trouble == null) {
                looksAmiss.remove(group);
            } else if (looksAmiss.merge(group, 1, Integer::sum) >= (anyClaim() ? LOOKS_BEHIND_A_CLAIM : LOOKS)) {
                throw Invariant.GROUP_IS_WHOLE.broken(
                        group.spec.address().id(),
                        trouble + ", while these wait: "
                                + world.membership
                                        .ledgerHost()
                                        .ledger
                                        .core()
                                        .status()
                                        .pending());
            }
        }
        NodeModel host = world.membership.ledgerHost();
        if (host != null && looksAmiss.isEmpty()) {
            breakDeadlock(host.ledger.core());
        }
    }

    private boolean anyClaim() {
        NodeModel host = world.membership.ledgerHost();
        return host != null
                && host.ledger.core().status().pending().stream()
                        .anyMatch(pending -> pending.reason().predicate().contains("a claim for work"));
    }

    /** Returns null if the group is whole, or waits with good cause and holds nothing new. */
    String troubleWith(GroupPlan group) {
        if (world.membership.running().stream().flatMap(group::bundlesOn).anyMatch(bundle -> !bundle.committed())) {
            return "keeps bundles that are not committed";
        }
        if (world.membership.running().stream()
                .anyMatch(node -> node.core().isCordoned()
                        && !node.isSurelyOverdue()
                        && group.bundlesOn(node).anyMatch(ToLedger.HeldBundle::released))) {
            return null; // A bundle moves once its work has ended, or the deadline of the drain has passed.
        }
        Map<Integer, NodeModel> nodes = group.nodes();
        int distinct = Set.copyOf(nodes.values()).size();
        Strategy strategy = group.spec.strategy();
        if ((strategy == Strategy.STRICT_PACK && distinct > 1)
                || (strategy == Strategy.STRICT_SPREAD && distinct < nodes.size())) {
            return "lies against its strategy: " + nodes;
        }
        return nodes.size() < group.spec.bundles().size() && group.fits(nodes, GroupWatch::roomOn)
                ? "lacks bundles for which there is room"
                : null;
    }

    private static FreeResources roomOn(NodeModel node) {
        if (node.core().isCordoned() || !node.admitted) {
            return new FreeResources(Amounts.NONE);
        }
        FreeResources room = new FreeResources(node.spec.total());
        node.core().bundles().forEach(bundle -> room.take(bundle.amounts(), bundle.gpus()));
        node.core().leases().stream()
                .filter(lease -> lease.bundle() == null)
                .forEach(lease -> room.take(lease.shape().resources(), lease.gpus()));
        return room;
    }

    private void breakDeadlock(LedgerCore ledger) {
        List<QueryResult.GroupRow> open = ledger.groups().groups().stream()
                .filter(row -> row.spec().address().trial() == null)
                .toList();
        boolean lacks = ledger.status().pending().stream()
                .map(QueryResult.Pending::reason)
                .anyMatch(reason -> reason instanceof WaitReason.Shortfall || reason instanceof WaitReason.Impossible);
        if (lacks && !open.isEmpty()) {
            GroupPlan victim =
                    world.history.groups.get(world.dice.pick(open).spec().address());
            world.runJob((script, next) -> GroupMoves.close(script, victim, next));
        }
    }
}
