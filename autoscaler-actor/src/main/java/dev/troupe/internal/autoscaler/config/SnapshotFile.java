package dev.troupe.internal.autoscaler.config;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Group;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Limits;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import dev.troupe.internal.autoscaler.plan.PlannerInput.NodeType;
import dev.troupe.internal.document.Document;
import dev.troupe.internal.document.DocumentException;
import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.wire.Amounts;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the snapshot that {@code troupe plan} decides on. Each method throws {@link DocumentException} for a mistake. */
public final class SnapshotFile {
    private static final List<String> KEYS = List.of(
            "node_types",
            "max_nodes",
            "upscaling_speed",
            "idle_timeout_s",
            "nodes",
            "demands",
            "placement_groups",
            "min_cluster");

    /** What a test case has beside its inputs. */
    private static final List<String> REMARKS = List.of("id", "source", "note", "expect", "ray_version");

    private SnapshotFile() {}

    /** Reads JSON, or YAML if the file's name says so. */
    public static PlannerInput read(Path file) {
        return of(file.toString().matches("(?i).*\\.ya?ml") ? Document.readYaml(file) : Document.readJson(file));
    }

    public static PlannerInput of(DocumentValue root) {
        root.checkKeys(KEYS, REMARKS);
        Map<String, NodeType> types = new LinkedHashMap<>();
        root.get("node_types", "{small: {resources: {CPU: 2}}}")
                .entries()
                .forEach((name, type) -> types.put(name, type(name, type)));
        Map<String, Node> nodes = new LinkedHashMap<>();
        for (DocumentValue each : items(root, "nodes")) {
            Node node = node(each, types);
            if (nodes.put(node.id(), node) != null) {
                throw each.error("has the id " + node.id() + ", as an earlier node does; give each its own");
            }
        }
        int notWorkers = (int) nodes.values().stream()
                .filter(node -> node.head() || node.type() == null)
                .count();
        Limits limits = new Limits(
                root.find("max_nodes").map(most -> most.count() - notWorkers).orElse(Limits.MOST_WORKERS),
                root.find("upscaling_speed").map(DocumentValue::amount).orElse(null),
                root.find("idle_timeout_s").map(SnapshotFile::seconds).orElse(null));
        return new PlannerInput(
                List.copyOf(types.values()),
                limits,
                List.copyOf(nodes.values()),
                demands(root, "demands"),
                items(root, "placement_groups").stream()
                        .map(SnapshotFile::group)
                        .toList(),
                demands(root, "min_cluster"));
    }

    private static NodeType type(String name, DocumentValue type) {
        type.checkKeys(
                List.of(
                        "resources",
                        "labels",
                        "min_workers",
                        "max_workers",
                        "cost_per_hour",
                        "available",
                        "nodes_per_launch"),
                List.of());
        return new NodeType(
                name,
                amounts(type.get("resources", "{CPU: 2}")),
                type.find("labels").map(DocumentValue::texts).orElse(Map.of()),
                type.find("min_workers").map(DocumentValue::count).orElse(0),
                type.find("max_workers").map(DocumentValue::count).orElse(Limits.MOST_WORKERS),
                type.find("cost_per_hour").map(DocumentValue::amount).orElse(null),
                type.find("available").map(DocumentValue::flag).orElse(true),
                type.find("nodes_per_launch")
                        .map(DocumentValue::positiveCount)
                        .map(count -> Math.min(count, Limits.MOST_WORKERS + 1))
                        .orElse(1));
    }

    private static Node node(DocumentValue node, Map<String, NodeType> types) {
        node.checkKeys(
                List.of("id", "type", "state", "head", "total", "available", "labels", "idle_s", "launch"), List.of());
        Optional<NodeType> type = node.find("type").map(name -> types.get(name.oneOf(types.keySet())));
        Amounts total = node.find("total")
                .map(SnapshotFile::amounts)
                .or(() -> type.map(NodeType::resources))
                .orElseThrow(() -> node.error("has no type; give it one, or else its total"));
        Amounts available = node.find("available").map(SnapshotFile::amounts).orElse(total);
        String state = node.find("state")
                .map(each -> each.oneOf(List.of("running", "pending", "queued")))
                .orElse("running");
        Duration idle = node.find("idle_s").map(SnapshotFile::seconds).orElse(Duration.ZERO);
        return new Node(
                node.get("id", "n1").text(),
                type.map(NodeType::name).orElse(null),
                !state.equals("running"),
                node.find("head").map(DocumentValue::flag).orElse(false),
                total,
                available,
                node.find("labels")
                        .map(DocumentValue::texts)
                        .or(() -> type.map(NodeType::labels))
                        .orElse(Map.of()),
                state.equals("pending") || (idle.isZero() && !available.equals(total)) ? null : idle,
                node.find("launch")
                        .map(launch -> "launch " + launch.text())
                        .orElse(node.get("id", "n1").text()));
    }

    private static Group group(DocumentValue group) {
        group.checkKeys(List.of("strategy", "bundles", "barred_nodes"), List.of());
        String strategy = group.get("strategy", "PACK")
                .oneOf(Stream.of(Strategy.values()).map(Enum::name).toList());
        return new Group(
                group.path(),
                Strategy.valueOf(strategy),
                demands(group, "bundles"),
                items(group, "barred_nodes").stream().map(DocumentValue::text).collect(Collectors.toSet()));
    }

    private static List<Demand> demands(DocumentValue parent, String key) {
        return items(parent, key).stream().map(SnapshotFile::demand).toList();
    }

    private static Demand demand(DocumentValue demand) {
        demand.checkKeys(List.of("resources", "count", "labels"), List.of());
        Map<String, String> wanted =
                demand.find("labels").map(DocumentValue::texts).orElse(Map.of());
        return new Demand(
                amounts(demand.get("resources", "{CPU: 1}")),
                demand.find("count").map(DocumentValue::count).orElse(1),
                labels -> labels.entrySet().containsAll(wanted.entrySet()));
    }

    private static List<DocumentValue> items(DocumentValue parent, String key) {
        return parent.find(key).map(DocumentValue::items).orElse(List.of());
    }

    private static Amounts amounts(DocumentValue resources) {
        return Amounts.of(resources.resources());
    }

    private static Duration seconds(DocumentValue value) {
        return Duration.ofMillis(Math.round(value.amount() * 1000));
    }
}
