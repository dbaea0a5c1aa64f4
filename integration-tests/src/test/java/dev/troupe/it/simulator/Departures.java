package dev.troupe.it.simulator;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Drains that operators and spot notices ask for, and what must hold when any node leaves. */
final class Departures {
    private static final long HANDOVER_AFTER_NOTICE_MS = 30_000;

    /** The answers to {@link #drain}, in the order in which they came. */
    final List<QueryResult.Drained> answers = new ArrayList<>();

    /** The large states of detached actors that are on the heads' disks. */
    final Map<BlobId, Value> keptStates = new HashMap<>();

    boolean statesAreLarge;

    /** How many deadlines have passed while their nodes still had work. */
    int overrun;

    private final World world;
    private long lastTicket;

    Departures(World world) {
        this.world = world;
    }

    void plan() {
        Dice dice = world.dice;
        int atMs = 0;
        for (int i = dice.oneOf(0, 0, 1, 2, 5); i > 0; i--) {
            atMs = atMs > 0 && dice.chance(0.4)
                    ? atMs + dice.between(0, 50)
                    : dice.between(10, 2 * world.scenario.stormMs());
            world.time.after(atMs, this::drainAny);
        }
        if (world.fleet.settings != null && dice.chance(0.3)) {
            int lowerAtMs = dice.between(10, 3 * world.scenario.stormMs());
            world.time.after(lowerAtMs, lowerAtMs % 2 == 0 ? world.fleet::lowerCaps : world.fleet::lowerCapsLive);
        }
    }

    private void drainAny() {
        Dice dice = world.dice;
        List<NodeModel> nodes = world.membership.running().stream()
                .filter(node -> node.admitted)
                .toList();
        if (nodes.isEmpty()) {
            return;
        }
        List<NodeModel> busy =
                nodes.stream().filter(node -> !node.core().leases().isEmpty()).toList();
        NodeModel node = dice.pick(busy.isEmpty() || dice.chance(0.3) ? nodes : busy);
        int graceMs = dice.oneOf(0, 200, 3000, 30_000, 30_000);
        if (dice.chance(0.6) || (node.spec.head() && world.scenario.heads() == 1)) {
            drain(dice.pick(nodes), node, graceMs);
        } else {
            notice(node, graceMs);
        }
    }

    /** As {@code troupe drain} does, by way of any node. */
    void drain(NodeModel by, NodeModel node, long graceMs) {
        world.history.event(node + " is drained within " + graceMs + " ms");
        node.mayBeDrainedWithin(graceMs);
        long ticket = ++lastTicket;
        by.tell(core -> core.inquire(ticket, new Query.Remove(node.id, graceMs)));
    }

    void notice(NodeModel node, long graceMs) {
        world.history.event(node + " is given notice of " + graceMs + " ms");
        node.mayBeDrainedWithin(graceMs);
        node.hasNotice = true;
        node.tell(core -> core.noticeGiven(graceMs, world.nowMs()));
        world.time.after(graceMs + HANDOVER_AFTER_NOTICE_MS, () -> {
            if (node.alive) {
                new Faults(world).kill(node);
            }
        });
    }

    /** A node's core has said that it may go. It runs on while it leaves the cluster. */
    void leave(NodeModel node) {
        world.history.event(node + " leaves");
        Invariant.REMOVAL_SPARES_WORK.require(
                node.core().leases().isEmpty()
                        && node.core().bundles().isEmpty()
                        && node.workers.values().stream()
                                .allMatch(worker ->
                                        !worker.alive || worker.core.slots().isEmpty()),
                null,
                node + " leaves with work");
        boolean hasDrivers = node.links.values().stream().anyMatch(JobModel.Link::isInUse);
        Invariant.REMOVAL_SPARES_WORK.require(
                !hasDrivers || node.isOverdue() || node.lost, null, node + " leaves with a driver");
        node.left = true;
        // With nowhere to go, the objects of a node that has notice are lost, as are those that a driver goes on
        // writing.
        node.store.leave(hasDrivers || node.hasNotice);
        world.time.after(world.dice.oneOf(0, 20, 500), () -> {
            node.die();
            world.time.after(world.dice.oneOf(1, 300), () -> world.membership.down(node));
        });
    }
}
