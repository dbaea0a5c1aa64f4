package dev.troupe.internal.autoscaler.config;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterConfig.NodeType;
import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.storage.StorageLocation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the keys of Ray's that only the provider {@code aws} uses, and hands them to it among its settings. */
public final class AwsFile {
    static final String TYPE = "aws";

    /** Ray takes the type of this name for the head's, unless {@code head_node_type} names another. */
    static final String HEAD = "ray.head.default";

    /** The key, in a {@code node_config}, of all the commands that set a worker up. */
    public static final String WORKER_COMMANDS = "(setup commands)";

    /** The key, in the provider's settings, of all the commands that set the head up. */
    public static final String HEAD_COMMANDS = "(head setup commands)";

    /** The key, in the provider's settings, of the bucket and prefix in {@code storage}. */
    public static final String STORAGE = "(storage)";

    private static final String WORKER = "ray.worker.default";
    private static final List<String> RAY_PROVIDER_KEYS =
            List.of("cache_stopped_nodes", "key_pair", "security_group", "cloudwatch", "disable_launch_config_check");

    private final DocumentValue root;
    private final List<String> ignored;

    private AwsFile(DocumentValue root, List<String> ignored) {
        this.root = root;
        this.ignored = new ArrayList<>(ignored);
    }

    static ClusterConfig adapt(ClusterConfig config, DocumentValue root) {
        return new AwsFile(root, config.ignoredKeys()).adapt(config);
    }

    /** Returns where a cluster on AWS has all its things, and nothing for any other. */
    static List<@Nullable Object> network(ClusterConfig config) {
        Map<String, Object> settings = config.providerType().equals(TYPE) ? config.providerSettings() : Map.of();
        return Arrays.asList(settings.get("region"), settings.get("vpc_id"));
    }

    private ClusterConfig adapt(ClusterConfig config) {
        boolean hasTypes = !config.nodeTypes().isEmpty();
        int maxWorkers = hasTypes || root.find("max_workers").isPresent() ? config.maxWorkers() : 2;
        String head = !hasTypes
                ? HEAD
                : config.headType() == null ? null : config.headType().name();
        Map<String, NodeType> types = new LinkedHashMap<>();
        for (NodeType type : hasTypes ? config.nodeTypes().values() : defaultTypes(maxWorkers)) {
            Map<String, Object> nodeConfig = new LinkedHashMap<>(type.nodeConfig());
            nodeConfig.put(WORKER_COMMANDS, commands(type.name(), "worker_setup_commands"));
            types.put(type.name(), type.with(type.resources(), nodeConfig));
        }
        Map<String, Object> settings = settings(config);
        if (head != null) {
            settings.put(HEAD_COMMANDS, commands(head, "head_setup_commands"));
        }
        return new ClusterConfig(
                config.name(),
                maxWorkers,
                config.upscalingSpeed(),
                config.idleTimeout(),
                // A machine has to boot and be set up.
                root.find("launch_timeout_minutes").isPresent() ? config.launchTimeout() : Duration.ofMinutes(20),
                TYPE,
                settings,
                types,
                head == null ? null : types.get(head),
                config.storage(),
                ignored);
    }

    private Map<String, Object> settings(ClusterConfig config) {
        Map<String, Object> settings = new LinkedHashMap<>(config.providerSettings());
        for (String key : RAY_PROVIDER_KEYS) {
            if (settings.remove(key) != null) {
                ignored.add("provider." + key);
            }
        }
        take("auth").map(DocumentValue::plainMap).orElse(Map.of()).forEach((key, value) -> {
            if (key.equals("ssh_user")) {
                settings.put(key, value);
            } else {
                ignored.add("auth." + key);
            }
        });
        if (config.storage() instanceof StorageLocation.Bucket bucket) {
            settings.put(STORAGE, bucket.toString());
        }
        return settings;
    }

    /** Ray's older files describe one head and one kind of worker, or leave both to its defaults. */
    private List<NodeType> defaultTypes(int maxWorkers) {
        Optional<DocumentValue> least = take("min_workers");
        int min = least.map(DocumentValue::count).orElse(0);
        if (min > maxWorkers) {
            throw least.orElseThrow()
                    .error("is " + min + ", above the max_workers of " + maxWorkers
                            + "; lower it, or raise max_workers");
        }
        return List.of(defaultType(HEAD, "head_node", 0, 0), defaultType(WORKER, "worker_nodes", min, maxWorkers));
    }

    private NodeType defaultType(String name, String key, int min, int max) {
        Map<String, Object> nodeConfig =
                new LinkedHashMap<>(take(key).map(DocumentValue::plainMap).orElse(Map.of()));
        if (!nodeConfig.containsKey("LaunchTemplate")) {
            nodeConfig.putIfAbsent("InstanceType", "m5.large");
        }
        return new NodeType(name, Resources.none(), Map.of(), min, max, null, null, nodeConfig, 1);
    }

    private List<String> commands(String type, String lastKey) {
        return Stream.of("initialization_commands", "setup_commands", lastKey)
                .flatMap(key -> ownOrCommon(type, key).stream())
                .flatMap(value -> value.isList() ? value.items().stream() : Stream.of(value))
                .filter(command -> !command.isEmpty())
                .map(command -> {
                    if (command.isMap()) {
                        throw command.error("must be a command, but its ': ' makes it a map; put it in quotes");
                    }
                    return command.text();
                })
                .toList();
    }

    private Optional<DocumentValue> ownOrCommon(String type, String key) {
        Optional<DocumentValue> common = take(key);
        ignored.remove("available_node_types." + type + "." + key);
        return root.find("available_node_types")
                .flatMap(types -> types.find(type))
                .flatMap(own -> own.find(key))
                .or(() -> common);
    }

    private Optional<DocumentValue> take(String key) {
        ignored.remove(key);
        return root.find(key);
    }
}
