package dev.troupe.internal.autoscaler.core;

import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.LoadSnapshot;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Joins the ledger's load snapshot with the launches under way into what the planner reads. */
final class SnapshotBuilder {
    private SnapshotBuilder() {}

    static PlannerInput of(
            LoadSnapshot load,
            Collection<Instance> instances,
            Function<Instance, @Nullable Duration> unwantedFor,
            List<PlannerInput.NodeType> types,
            PlannerInput.Limits limits) {
        Map<String, Instance> byId = new HashMap<>();
        instances.forEach(instance -> byId.put(instance.id(), instance));
        Set<NodeId> seen = new HashSet<>();
        List<PlannerInput.Node> nodes = new ArrayList<>();
        for (LoadSnapshot.Node node : load.nodes()) {
            NodeSpec spec = node.spec();
            Instance instance = byId.get(spec.launchId());
            seen.add(spec.id());
            boolean usable = node.admitted() || (instance != null && instance.phase() == Instance.Phase.JOINED);
            if (usable && !node.draining()) {
                nodes.add(new PlannerInput.Node(
                        spec.id().toString(),
                        instance == null ? null : instance.type(),
                        false,
                        spec.head(),
                        spec.total(),
                        node.available(),
                        spec.labels(),
                        node.idleMs() == null ? null : Duration.ofMillis(node.idleMs()),
                        instance == null ? spec.id().toString() : instance.launch()));
            }
        }
        for (Instance instance : instances) {
            // A node that a new ledger has not heard of yet is not dead, so it still counts.
            if (instance.isUnderWay()
                    || (instance.phase() == Instance.Phase.JOINED && !seen.contains(instance.node()))) {
                types.stream()
                        .filter(type -> type.name().equals(instance.type()))
                        .forEach(type -> nodes.add(PlannerInput.Node.pending(instance.id(), type)
                                .from(instance.launch())
                                .idleFor(unwantedFor.apply(instance))));
            }
        }
        List<PlannerInput.Demand> demands = load.waiting().stream()
                .map(each -> new PlannerInput.Demand(
                        each.shape().resources(), each.count(), each.shape().constraints()::allow))
                .toList();
        return new PlannerInput(
                types,
                limits,
                nodes,
                demands,
                load.groups().stream().map(SnapshotBuilder::groupOf).toList(),
                counted(load.floor()));
    }

    private static PlannerInput.Group groupOf(LoadSnapshot.WaitingGroup group) {
        return new PlannerInput.Group(
                group.id(),
                group.strategy(),
                counted(group.bundles()),
                group.holders().stream().map(NodeId::toString).collect(Collectors.toSet()));
    }

    private static List<PlannerInput.Demand> counted(List<Amounts> bundles) {
        Map<Amounts, Long> counts = new LinkedHashMap<>();
        bundles.forEach(bundle -> counts.merge(bundle, 1L, Long::sum));
        return counts.entrySet().stream()
                .map(each -> new PlannerInput.Demand(each.getKey(), each.getValue()))
                .toList();
    }
}
