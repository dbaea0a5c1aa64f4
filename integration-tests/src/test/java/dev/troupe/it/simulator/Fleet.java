package dev.troupe.it.simulator;

import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.autoscaler.core.Instance;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.ledger.ScalingOutlook;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LoadSnapshot;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ScalingDecision;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The cluster's autoscaling, if it has any: its config, and the invariants of its launches. */
final class Fleet {
    /** Longer than the longest back-off, launch and drain together. */
    private static final long SETTLING_MS = 7 * 60_000;

    /** Null if there is no autoscaler. */
    Autoscaler.Settings settings;

    private final World world;
    private final Set<NodeId> cordoned = new HashSet<>();
    private long lastLaunch;

    Fleet(World world) {
        this.world = world;
    }

    /** Picks a config in which any work of the workload fits a large node, and one can always be had. */
    void pick() {
        Dice dice = world.dice;
        long gpus = world.scenario.placement() ? 20_000 : 0;
        Amounts large = new Amounts(Map.of(Amounts.CPU, 30_000L, TaskMoves.CUSTOM, 10_000L, Amounts.GPU, gpus));
        boolean batch = dice.chance(0.3);
        int perLaunch = batch ? dice.between(1, 3) : 1;
        int small = perLaunch * dice.between(1, batch ? 2 : 3);
        settings = new Autoscaler.Settings(
                List.of(
                        new PlannerInput.NodeType(
                                "small",
                                Stage.cpus(2),
                                Map.of(Placing.ZONE, "b"),
                                dice.oneOf(0, 0, 1),
                                small,
                                null,
                                true,
                                perLaunch),
                        new PlannerInput.NodeType(
                                "large",
                                large,
                                Map.of(Placing.ZONE, "a"),
                                dice.oneOf(0, 0, 1),
                                dice.between(1, 3),
                                null,
                                true,
                                1)),
                new PlannerInput.Limits(small + dice.between(1, 2), 1.0, Duration.ofMillis(dice.oneOf(0, 100, 1500))),
                dice.oneOf(6000, 10_000));
        double trouble = dice.percent(0, 20, 50);
        world.provider.queueMs = batch ? () -> dice.oneOf(0, 500, 12_000) : null;
        world.provider.longestBootMs = dice.oneOf(20, 500, 2000);
        world.provider.mishaps = _ -> world.isStormy() && dice.chance(trouble)
                ? dice.pick(List.of(ProviderModel.Mishap.values()))
                : ProviderModel.Mishap.NONE;
        world.history.event("the autoscaler has " + settings);
    }

    Supplier<Autoscaler.Revision> revisions() {
        return settings == null ? null : () -> new Autoscaler.Revision(settings, 0, "");
    }

    /** A head takes over with lower caps. */
    void lowerCaps() {
        lowerCapsLive();
        world.membership.restartLedger();
    }

    /** The config now allows one launch of each type, so busy nodes may have to go. */
    void lowerCapsLive() {
        world.history.event("the caps are lowered");
        settings = new Autoscaler.Settings(
                settings.types().stream()
                        .map(type -> new PlannerInput.NodeType(
                                type.name(),
                                type.resources(),
                                type.labels(),
                                type.min(),
                                type.perLaunch(),
                                null,
                                true,
                                type.perLaunch()))
                        .toList(),
                settings.limits(),
                settings.launchTimeoutMs());
    }

    PlannerInput.NodeType type(String name) {
        return settings.types().stream()
                .filter(type -> type.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    long launchTimeoutMs() {
        return settings.launchTimeoutMs();
    }

    ScalingOutlook outlook() {
        return new ScalingOutlook(
                world.scenario.embedded(),
                settings == null
                        ? null
                        : settings.types().stream()
                                .map(type -> new ScalingOutlook.Type(type.resources(), type.labels(), type.max()))
                                .toList(),
                0);
    }

    /** Notes the nodes that are leaving, or that the autoscaler removes for being over a cap, as those may be replaced before they have gone. */
    void told(Frame frame) {
        for (Message message : frame.messages()) {
            if (message instanceof ScalingDecision advice) {
                advice.retire().stream()
                        .filter(each -> each.drain().mode() == Drain.Mode.WHEN_FREE)
                        .forEach(each -> cordoned.add(each.node()));
            } else if (message instanceof LoadSnapshot snapshot) {
                snapshot.nodes().stream()
                        .filter(LoadSnapshot.Node::draining)
                        .forEach(node -> cordoned.add(node.spec().id()));
            }
        }
    }

    /** Checks the caps of each type of which more has just been launched. */
    void journaled(Autoscaler.State state, Autoscaler.Settings rules) {
        int launched = (int) (state.lastLaunch() - lastLaunch);
        Invariant.LAUNCHES_ADD_UP.require(launched >= 0, null, "launch ids are used again");
        lastLaunch = state.lastLaunch();
        List<Instance> counted = state.instances().stream()
                .filter(each -> each.phase() != Instance.Phase.STOPPING
                        && each.phase() != Instance.Phase.ENDED
                        && !cordoned.contains(each.node()))
                .toList();
        for (Instance fresh : state.instances().reversed().stream()
                .filter(each -> each.id().equals(each.launch()))
                .limit(launched)
                .toList()) {
            int most = rules.types().stream()
                    .filter(type -> type.name().equals(fresh.type()))
                    .mapToInt(PlannerInput.NodeType::max)
                    .sum();
            Invariant.CAPS_HOLD.require(
                    counted.stream()
                                    .filter(each -> each.type().equals(fresh.type()))
                                    .count()
                            <= most,
                    null,
                    "too many of a type: " + counted);
            Invariant.CAPS_HOLD.require(counted.size() <= rules.limits().maxWorkers(), null, "too many: " + counted);
        }
    }

    /** Once the last job has ended the fleet must shrink to its minimum. The autoscaler is then taken away, so that all can fall quiet. */
    void windDown() {
        windDown(Long.MAX_VALUE);
    }

    private void windDown(long untilMs) {
        if (settings == null) {
            return;
        }
        boolean used = world.jobs.values().stream().anyMatch(job -> job.alive);
        String amiss = used ? "jobs run" : amiss();
        if (amiss == null) {
            settings = null;
            world.records.erase(RecordId.AUTOSCALER);
            return;
        }
        Invariant.LAUNCHES_ADD_UP.require(used || world.nowMs() < untilMs, null, amiss);
        world.time.after(1000, () -> windDown(used ? Long.MAX_VALUE : Math.min(untilMs, world.nowMs() + SETTLING_MS)));
    }

    /** Returns null if the instances that run are just those in the journal, are members, and are as few as may be. */
    private String amiss() {
        NodeModel host = world.membership.ledgerHost();
        Autoscaler.State state = (Autoscaler.State) world.records.stateOf(RecordId.AUTOSCALER);
        if (host == null || !host.alive || state == null || host.ledger.core().busy() || world.provider.isBusy()) {
            return "the ledger or the provider is busy";
        }
        List<Instance> live = state.instances().stream()
                .filter(each -> each.phase() != Instance.Phase.ENDED)
                .toList();
        // A machine that has no node any more is held for as long as the rest of its launch.
        Set<String> held = state.instances().stream()
                .filter(each -> each.phase() == Instance.Phase.ENDED
                        && live.stream().anyMatch(other -> other.launch().equals(each.launch())))
                .map(Instance::id)
                .collect(Collectors.toSet());
        List<ProviderModel.Machine> running = world.provider.running().stream()
                .filter(machine -> !held.contains(machine.id))
                .toList();
        List<NodeStatus> members = host.ledger.core().status().nodes();
        boolean settled = running.size() + held.size() == state.instances().size()
                && members.stream().noneMatch(NodeStatus::draining)
                && members.stream()
                                .filter(node -> node.spec().launchId() != null)
                                .count()
                        == running.size()
                && running.stream()
                        .allMatch(machine -> machine.node != null
                                && !machine.node.lost
                                && !machine.node.cutOff
                                && machine.node.admitted
                                && !machine.node.core().isCordoned()
                                && state.instances()
                                        .contains(new Instance(
                                                machine.id,
                                                machine.type.name(),
                                                Instance.Phase.JOINED,
                                                machine.node.id)))
                && settings.types().stream().allMatch(type -> areJustEnough(live, type));
        return settled ? null : "these run: " + running + ", and these are journaled: " + state.instances();
    }

    /** Returns whether a type has its minimum, and would not without any one of its launches. */
    private static boolean areJustEnough(List<Instance> live, PlannerInput.NodeType type) {
        Map<String, Long> launches = live.stream()
                .filter(each -> each.type().equals(type.name()))
                .collect(Collectors.groupingBy(Instance::launch, Collectors.counting()));
        long nodes = launches.values().stream().mapToLong(Long::longValue).sum();
        return nodes >= type.min() && launches.values().stream().allMatch(size -> nodes - size < type.min());
    }
}
