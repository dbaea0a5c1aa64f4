package dev.troupe.internal.autoscaler.plan;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Group;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Limits;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import dev.troupe.internal.autoscaler.plan.PlannerInput.NodeType;
import dev.troupe.internal.wire.Amounts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A snapshot that a test builds up. */
final class Scene {
    final Map<String, NodeType> types = new LinkedHashMap<>();
    final List<Node> nodes = new ArrayList<>();
    final List<Demand> demands = new ArrayList<>();
    final List<Group> groups = new ArrayList<>();
    final List<Demand> floor = new ArrayList<>();
    int maxWorkers = Limits.MOST_WORKERS;
    Double speed;
    Duration idleTimeout = Duration.ofSeconds(60);

    static Amounts cpus(double cpus) {
        return Amounts.of(Resources.cpus(cpus));
    }

    static Amounts gpus(double cpus, double gpus) {
        return Amounts.of(Resources.cpus(cpus).with("GPU", gpus));
    }

    void type(NodeType type) {
        types.put(type.name(), type);
    }

    void type(String name, Amounts size, int min, int max) {
        type(new NodeType(name, size, Map.of(), min, max, null, true, 1));
    }

    void priced(String name, Amounts size, double cost) {
        type(new NodeType(name, size, Map.of(), 0, 1000, cost, true, 1));
    }

    void busy(String id, String type, Amounts free) {
        nodes.add(new Node(id, type, false, false, types.get(type).resources(), free, Map.of(), null, id));
    }

    void idle(String id, String type, int seconds) {
        Amounts size = types.get(type).resources();
        nodes.add(new Node(id, type, false, false, size, size, Map.of(), Duration.ofSeconds(seconds), id));
    }

    void pending(String id, String type) {
        nodes.add(Node.pending(id, types.get(type)));
    }

    void demand(Amounts each, long count) {
        demands.add(new Demand(each, count));
    }

    void group(Strategy strategy, Amounts each, long count, String... barred) {
        groups.add(new Group("g" + groups.size(), strategy, List.of(new Demand(each, count)), Set.of(barred)));
    }

    Plan plan() {
        return Planner.plan(new PlannerInput(
                List.copyOf(types.values()),
                new Limits(maxWorkers, speed, idleTimeout),
                nodes,
                demands,
                groups,
                floor));
    }

    Map<String, Integer> launches() {
        return plan().launchCounts();
    }

    List<String> terminations() {
        return plan().terminate().stream().map(Plan.Termination::node).toList();
    }

    List<Plan.Obstacle> obstacles() {
        return plan().unmet().stream().map(Plan.Unmet::reason).toList();
    }
}
