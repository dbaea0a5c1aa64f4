package dev.troupe.internal.autoscaler.config;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.provider.Launch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What {@code cluster.yaml} says, checked and with its defaults filled in.
 *
 * @param launchTimeout how long a launched node has to join
 * @param nodeTypes by name, in the file's order
 * @param headType the type whose resources and labels the head takes
 * @param storage where durable jobs are kept; null for the default
 * @param ignoredKeys the keys in the file that mean something only to Ray
 */
public record ClusterConfig(
        String name,
        int maxWorkers,
        double upscalingSpeed,
        Duration idleTimeout,
        Duration launchTimeout,
        String providerType,
        Map<String, Object> providerSettings,
        Map<String, NodeType> nodeTypes,
        @Nullable NodeType headType,
        @Nullable StorageLocation storage,
        List<String> ignoredKeys) {

    public ClusterConfig {
        providerSettings = Collections.unmodifiableMap(new LinkedHashMap<>(providerSettings));
        nodeTypes = Collections.unmodifiableMap(new LinkedHashMap<>(nodeTypes));
        ignoredKeys = List.copyOf(ignoredKeys);
    }

    public PlannerInput.Limits limits() {
        return new PlannerInput.Limits(maxWorkers, upscalingSpeed, idleTimeout);
    }

    /** Returns this with what a provider has looked up: the same node types, filled in. */
    public ClusterConfig with(Map<String, Object> settings, Map<String, NodeType> types) {
        return new ClusterConfig(
                name,
                maxWorkers,
                upscalingSpeed,
                idleTimeout,
                launchTimeout,
                providerType,
                settings,
                types,
                headType == null ? null : types.get(headType.name()),
                storage,
                ignoredKeys);
    }

    /** Returns the one warning about the file, if it needs any. */
    public Optional<String> warning() {
        return ignoredKeys.isEmpty()
                ? Optional.empty()
                : Optional.of("these keys of Ray's are ignored: " + String.join(", ", ignoredKeys));
    }

    /** Leaves out the provider's settings, which may hold secrets. */
    @Override
    public String toString() {
        return name + " on " + providerType + " " + nodeTypes.keySet();
    }

    /**
     * A kind of node that may be launched.
     *
     * @param storeBytes the size of a node's object store; null for the default
     * @param perLaunch how many nodes one launch brings
     */
    public record NodeType(
            String name,
            Resources resources,
            Map<String, String> labels,
            int minWorkers,
            int maxWorkers,
            @Nullable Double costPerHour,
            @Nullable Long storeBytes,
            Map<String, Object> nodeConfig,
            int perLaunch) {

        public NodeType with(Resources offered, Map<String, Object> config) {
            return new NodeType(
                    name, offered, labels, minWorkers, maxWorkers, costPerHour, storeBytes, config, perLaunch);
        }

        public PlannerInput.NodeType toPlan(boolean available) {
            return new PlannerInput.NodeType(
                    name, Amounts.of(resources), labels, minWorkers, maxWorkers, costPerHour, available, perLaunch);
        }

        /** Returns the order for a node that is named {@code TYPE-ID}, and joins through the seeds. */
        public Launch launch(String id, List<String> seeds) {
            Amounts amounts = Amounts.of(resources);
            List<String> arguments = new ArrayList<>(List.of(
                    "--seed-nodes=" + String.join(",", seeds),
                    "--launch-id=" + id,
                    "--name=" + name + "-" + id,
                    "--cpus=" + Amounts.show(amounts.get(Amounts.CPU))));
            amounts.units().forEach((resource, units) -> {
                if (!resource.equals(Amounts.CPU)) {
                    arguments.add("--resource=" + resource + "=" + Amounts.show(units));
                }
            });
            labels.forEach((key, value) -> arguments.add("--label=" + key + "=" + value));
            if (storeBytes != null) {
                arguments.add("--object-store-memory=" + storeBytes);
            }
            return Launch.of(id, name, resources, arguments).withNodeConfig(nodeConfig);
        }
    }
}
