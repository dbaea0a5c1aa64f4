package dev.troupe.it.simulator;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The losses of a storm, other than those of single frames. */
final class Faults {
    /** A node that is cut off for longer than this is downed. */
    private static final int DOWN_AFTER_MS = 5000;

    private final World world;
    private final Dice dice;

    Faults(World world) {
        this.world = world;
        dice = world.dice;
    }

    void plan() {
        List<Runnable> kinds = new ArrayList<>(List.of(this::crashWorker, this::freezeWorker, this::corruptCopy));
        if (!world.scenario.embedded()) {
            kinds.addAll(List.of(
                    () -> onNode(this::kill),
                    () -> onNode(this::kill),
                    () -> onNode(this::cutOff),
                    this::changeHead,
                    this::changeHead,
                    () -> world.records.refuseWrites(dice.oneOf(300, 2000, 6000)),
                    this::troubleDriver));
        }
        int atMs = 0;
        for (int i = 0; i < world.scenario.faults(); i++) {
            // Half of them strike while the cluster is still recovering from the one before.
            atMs = i > 0 && dice.chance(0.5)
                    ? atMs + dice.between(0, dice.oneOf(20, 1000))
                    : dice.between(10, world.scenario.stormMs());
            world.time.after(atMs, dice.pick(kinds));
        }
        for (int i = dice.oneOf(0, 2, 10); i > 0; i--) {
            world.time.after(dice.between(10, world.scenario.stormMs()), () -> onNode(node -> node.store.squeeze()));
        }
    }

    private <T> void onOneOf(List<T> victims, Consumer<T> fault) {
        if (!victims.isEmpty()) {
            fault.accept(dice.pick(victims));
        }
    }

    private void onNode(Consumer<NodeModel> fault) {
        onOneOf(world.membership.running(), fault);
    }

    private void crashWorker() {
        onOneOf(
                world.membership.running().stream()
                        .flatMap(node -> node.workers.values().stream())
                        .toList(),
                worker -> {
                    if (worker.id.value() % 3 == 0) {
                        worker.useUpMemory();
                    } else {
                        worker.crash();
                    }
                });
    }

    private void freezeWorker() {
        onNode(node -> onOneOf(
                List.copyOf(node.workers.values()),
                worker -> node.freeze(worker, dice.oneOf(1, 4, Integer.MAX_VALUE))));
    }

    private void corruptCopy() {
        onOneOf(
                world.membership.running().stream()
                        .filter(node -> !node.store.blobs().isEmpty())
                        .toList(),
                node -> {
                    node.store.squeeze();
                    world.time.after(200, node.store::damageFile);
                });
    }

    void kill(NodeModel node) {
        node.die();
        int noticedMs = dice.oneOf(10, 10, 500, DOWN_AFTER_MS);
        world.time.after(noticedMs / 2, () -> world.membership.reachability(node, false));
        world.time.after(noticedMs, () -> world.membership.down(node));
    }

    /** A node that is downed runs on, with its ledger if it has one, and may be heard again before it learns. */
    private void cutOff(NodeModel node) {
        if (!node.cutOff && !node.lost) {
            cutOff(node, dice.oneOf(300, 2000, DOWN_AFTER_MS + 2500));
        }
    }

    /** Leaves a host of entities running, with the storage in its reach, while others take its shards. */
    void cutOffHost() {
        onOneOf(
                world.membership.running().stream()
                        .filter(node -> !node.cutOff
                                && !node.lost
                                && !node.spec.head()
                                && node.workers.values().stream().anyMatch(worker -> worker.host != null))
                        .toList(),
                node -> cutOff(node, DOWN_AFTER_MS + 5000));
    }

    private void cutOff(NodeModel node, int forMs) {
        world.history.event(node + " is cut off for " + forMs + " ms");
        node.cutOff = true;
        world.time.after(250, () -> world.membership.reachability(node, false));
        world.time.after(forMs, () -> {
            node.cutOff = false;
            world.membership.reachability(node, node.alive);
        });
        if (forMs > DOWN_AFTER_MS) {
            world.time.after(DOWN_AFTER_MS, () -> world.membership.down(node));
            world.time.after(forMs + dice.between(0, 1000), node::die);
        }
    }

    private void changeHead() {
        NodeModel host = world.membership.ledgerHost();
        if (host != null && dice.chance(0.6)) {
            kill(host);
        } else {
            world.membership.restartLedger();
        }
    }

    private void troubleDriver() {
        onOneOf(
                world.jobs.values().stream()
                        .filter(job -> job.alive && !job.hosted)
                        .toList(),
                job -> {
                    if (dice.chance(0.4)) {
                        job.exit();
                    } else {
                        world.history.event("job " + job.id + " loses its link");
                        job.cutLink(dice.chance(0.2) ? JobModel.REMOTE_GRACE_MS : 0);
                    }
                });
    }
}
