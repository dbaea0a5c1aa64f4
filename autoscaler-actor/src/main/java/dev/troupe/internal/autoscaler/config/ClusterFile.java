package dev.troupe.internal.autoscaler.config;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterConfig.NodeType;
import dev.troupe.internal.document.Document;
import dev.troupe.internal.document.DocumentException;
import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.document.Spelling;
import dev.troupe.internal.storage.StorageLocation;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads {@code cluster.yaml}. Each method throws {@link DocumentException} for a mistake in it. */
public final class ClusterFile {
    private static final List<String> KEYS = List.of(
            "cluster_name",
            "max_workers",
            "upscaling_speed",
            "idle_timeout_minutes",
            "launch_timeout_minutes",
            "provider",
            "available_node_types",
            "head_node_type",
            "storage");
    private static final List<String> RAY_KEYS = List.of(
            "auth",
            "docker",
            "file_mounts",
            "cluster_synced_files",
            "file_mounts_sync_continuously",
            "rsync_exclude",
            "rsync_filter",
            "initialization_commands",
            "setup_commands",
            "head_setup_commands",
            "worker_setup_commands",
            "head_start_ray_commands",
            "worker_start_ray_commands",
            "no_restart",
            "metadata",
            "min_workers",
            "initial_workers",
            "autoscaling_mode",
            "target_utilization_fraction",
            "head_node",
            "worker_nodes",
            "worker_default_node_type");
    private static final List<String> TYPE_KEYS = List.of(
            "resources", "min_workers", "max_workers", "labels", "cost_per_hour", "object_store_memory", "node_config");
    private static final List<String> RAY_TYPE_KEYS =
            List.of("docker", "initialization_commands", "worker_setup_commands", "idle_timeout_s");

    private static final String LOCAL = "local";
    private static final String STORE = "object_store_memory";
    private static final int DEFAULT_MAX_WORKERS = 2;
    private static final int MOST_PER_LAUNCH = 1000;
    private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);

    /** A century: longer than anyone waits, and short enough to add to a time in nanoseconds. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private final Path folder;
    private final DocumentValue root;
    private final DocumentValue provider;
    private final Map<String, DocumentValue> types;
    private final List<String> ignored = new ArrayList<>();

    private ClusterFile(Path file, Path original) {
        folder = original.toAbsolutePath().resolveSibling("");
        root = Document.readYaml(file);
        ignored.addAll(root.checkKeys(KEYS, RAY_KEYS));
        provider = root.get("provider", "{type: local}");
        types = root.find("available_node_types").map(DocumentValue::entries).orElse(Map.of());
    }

    /** Reads a file whatever its provider is, as one of Ray's for a cloud. */
    public static ClusterConfig read(Path file) {
        return new ClusterFile(file, file).config();
    }

    /** Reads a file, and also refuses one that no cluster can be started from with the given types of provider. */
    public static ClusterConfig readToRun(Path file, Collection<String> providerTypes) {
        return readCopyToRun(file, file, providerTypes);
    }

    /** Likewise for a copy, whose paths start from the original's folder. */
    public static ClusterConfig readCopyToRun(Path copy, Path original, Collection<String> providerTypes) {
        ClusterFile reader = new ClusterFile(copy, original);
        reader.checkProvider(providerTypes);
        ClusterConfig config = reader.config();
        reader.checkLaunchable(config);
        return config;
    }

    private ClusterConfig config() {
        String head = root.find("head_node_type")
                .map(value -> value.oneOf(types.keySet()))
                .orElse(isAws() && types.containsKey(AwsFile.HEAD) ? AwsFile.HEAD : null);
        Optional<Integer> statedMax = root.find("max_workers").map(DocumentValue::count);
        Map<String, NodeType> nodeTypes = new LinkedHashMap<>();
        types.forEach((name, type) ->
                nodeTypes.put(name, nodeType(name, type, name.equals(head) ? Optional.of(0) : statedMax)));
        long least = nodeTypes.values().stream().mapToLong(NodeType::minWorkers).sum();
        long most = nodeTypes.values().stream().mapToLong(NodeType::maxWorkers).sum();
        if (statedMax.isPresent() && least > statedMax.get()) {
            throw root.get("max_workers", "8")
                    .error("is " + statedMax.get() + ", but the node types' min_workers come to " + least
                            + "; raise it, or lower them");
        }
        ClusterConfig config = new ClusterConfig(
                root.find("cluster_name").map(ClusterFile::clusterName).orElse("default"),
                statedMax.orElse(Math.clamp(most, 0, Integer.MAX_VALUE)),
                root.find("upscaling_speed").map(DocumentValue::amount).orElse(1.0),
                root.find("idle_timeout_minutes").map(ClusterFile::minutes).orElse(DEFAULT_TIMEOUT),
                root.find("launch_timeout_minutes")
                        .map(ClusterFile::launchTimeout)
                        .orElse(DEFAULT_TIMEOUT),
                providerType(),
                providerSettings(),
                nodeTypes,
                head == null ? null : nodeTypes.get(head),
                root.find("storage").map(this::storage).orElse(null),
                ignored);
        return isAws() ? AwsFile.adapt(config, root) : config;
    }

    private boolean isAws() {
        return providerType().equals(AwsFile.TYPE);
    }

    private StorageLocation storage(DocumentValue value) {
        try {
            return StorageLocation.parse(value.text().strip(), folder);
        } catch (IllegalArgumentException e) {
            throw value.error("cannot be used: " + e.getMessage());
        }
    }

    private String providerType() {
        return provider.get("type", LOCAL).text().strip().toLowerCase(Locale.ROOT);
    }

    private Map<String, Object> providerSettings() {
        Map<String, Object> settings = new LinkedHashMap<>(provider.plainMap());
        settings.remove("type");
        if (providerType().equals(LOCAL)) {
            settings.keySet().forEach(key -> ignored.add("provider." + key));
        }
        if (providerType().equals("ssh") && ignored.remove("auth")) {
            root.find("auth").ifPresent(auth -> settings.put("auth", auth.plainMap()));
        }
        return settings;
    }

    private NodeType nodeType(String name, DocumentValue type, Optional<Integer> defaultMax) {
        if (name.isBlank()) {
            throw type.error("has no name; give it one, such as small");
        }
        ignored.addAll(type.checkKeys(TYPE_KEYS, RAY_TYPE_KEYS));
        int min = type.find("min_workers").map(DocumentValue::count).orElse(0);
        int perLaunch = perLaunch(type);
        int max = type.find("max_workers")
                .map(DocumentValue::count)
                .orElse(Math.max(
                        wholeLaunches(min, perLaunch),
                        defaultMax.orElse(wholeLaunches(DEFAULT_MAX_WORKERS, perLaunch))));
        if (min > max) {
            throw type.get("min_workers", "0")
                    .error("is " + min + ", above its max_workers of " + max + "; lower it, or raise max_workers");
        }
        int least = wholeLaunches(Math.max(min, 1), perLaunch);
        if (max > 0
                && Math.min(
                                max,
                                root.find("max_workers")
                                        .map(DocumentValue::count)
                                        .filter(_ -> perLaunch > 1)
                                        .orElse(max))
                        < least) {
            throw type.error("comes " + perLaunch + " nodes at a time, so it needs a max_workers of at least " + least
                    + ", and so does the cluster");
        }
        Resources stated = type.find("resources")
                .map(ClusterFile::checkNames)
                .map(DocumentValue::resources)
                .orElse(Resources.none());
        // Ray has the store's size among the resources.
        Resources resources = Resources.none();
        for (String resource : stated.names()) {
            resources = resource.equals(STORE) ? resources : resources.with(resource, stated.get(resource));
        }
        Optional<DocumentValue> store =
                type.find(STORE).or(() -> type.find("resources").flatMap(each -> each.find(STORE)));
        return new NodeType(
                name,
                resources,
                type.find("labels")
                        .map(ClusterFile::checkNames)
                        .map(DocumentValue::texts)
                        .orElse(Map.of()),
                min,
                max,
                type.find("cost_per_hour").map(DocumentValue::amount).orElse(null),
                store.map(ClusterFile::storeBytes).orElse(null),
                type.find("node_config").map(DocumentValue::plainMap).orElse(Map.of()),
                perLaunch);
    }

    private int perLaunch(DocumentValue type) {
        Optional<DocumentValue> nodes = type.find("node_config")
                .filter(_ -> List.of("slurm", "grid_engine", "pbs").contains(providerType()))
                .flatMap(config -> config.find("nodes"));
        if (nodes.isPresent() && nodes.get().positiveCount() > MOST_PER_LAUNCH) {
            throw nodes.get().error("must be at most " + MOST_PER_LAUNCH);
        }
        return nodes.map(DocumentValue::positiveCount).orElse(1);
    }

    private static int wholeLaunches(int nodes, int perLaunch) {
        return Math.clamp(Math.ceilDiv((long) nodes, perLaunch) * perLaunch, 0, Integer.MAX_VALUE);
    }

    /** A node is given these as {@code NAME=VALUE}. */
    private static DocumentValue checkNames(DocumentValue map) {
        map.entries().forEach((name, value) -> {
            if (name.isBlank() || name.contains("=")) {
                throw value.error("must have a name with no '=' in it; write 'name: value'");
            }
        });
        return map;
    }

    private static long storeBytes(DocumentValue value) {
        if (value.bytes() < 1 << 20) {
            throw value.error("is only " + value.bytes() + " bytes; give a unit, as in 512m");
        }
        return value.bytes();
    }

    private static String clusterName(DocumentValue value) {
        // Systems differ in whether an accent is a character of its own.
        String name =
                Normalizer.normalize(value.text().strip(), Normalizer.Form.NFC).replaceAll("\\h+", "-");
        if (!name.matches("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.-]{0,62}")) {
            throw value.error("cannot be '" + name + "'; use up to 63 letters, digits, '_', '-' and '.'");
        }
        return name;
    }

    private static Duration minutes(DocumentValue value) {
        return Duration.ofMillis(Math.min(Math.round(value.amount() * 60_000), LONGEST.toMillis()));
    }

    private static Duration launchTimeout(DocumentValue value) {
        if (minutes(value).isZero()) {
            throw value.error("leaves a node no time to start; make it more than 0");
        }
        return minutes(value);
    }

    private void checkProvider(Collection<String> installed) {
        String type = providerType();
        Optional<DocumentValue> hosts = provider.find("worker_ips").or(() -> provider.find("coordinator_address"));
        if (type.equals(LOCAL) && hosts.isPresent()) {
            throw hosts.get()
                    .error("names other machines. Ray's local provider is Troupe's ssh, and Troupe's local starts"
                            + " nodes on this machine; write 'type: ssh', or remove this key");
        }
        if (!installed.contains(type)) {
            throw provider.get("type", LOCAL)
                    .error("is " + type + ", but Troupe has no such provider; "
                            + Spelling.advice(
                                    type,
                                    installed,
                                    "use " + String.join(" or ", installed)
                                            + ", put a provider's jar in TROUPE_HOME/providers, or start the machines yourself"
                                            + " and run 'troupe node --seed-nodes' on each"));
        }
    }

    private void checkLaunchable(ClusterConfig config) {
        if (isAws()) {
            return; // It has default types, and its provider looks their resources up.
        }
        if (types.isEmpty()) {
            throw root.error("has no node types; add 'available_node_types: {small: {resources: {CPU: 2}}}'");
        }
        for (NodeType type : config.nodeTypes().values()) {
            if (type.maxWorkers() > 0 && type.resources().equals(Resources.none())) {
                throw requireNonNull(types.get(type.name()))
                        .error(
                                "has no resources, and Troupe does not look them up; state them, as in 'resources: {CPU: 2}'");
            }
        }
    }
}
