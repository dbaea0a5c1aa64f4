package dev.troupe.internal.aws;

import dev.troupe.internal.autoscaler.config.AwsFile;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spi.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import software.amazon.awssdk.services.ec2.model.InstanceInterruptionBehavior;
import software.amazon.awssdk.services.ec2.model.InstanceNetworkInterfaceSpecification;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.ShutdownBehavior;
import software.amazon.awssdk.services.ec2.model.SpotInstanceType;
import software.amazon.awssdk.services.ec2.model.SpotMarketOptions;

/**
 * A node type's {@code node_config}.
 *
 * @param request what it says of {@code RunInstances}, with user data as plain text
 * @param subnets those that it names, in any of the ways; empty for any
 * @param commands set a worker up
 */
record InstanceSpec(String path, RunInstancesRequest request, List<String> subnets, List<String> commands) {
    static boolean namesMachine(Map<String, Object> nodeConfig) {
        return !Set.of(AwsFile.WORKER_COMMANDS).containsAll(nodeConfig.keySet());
    }

    /** Throws {@link IllegalArgumentException} for a mistake. It contacts nothing. */
    static InstanceSpec of(String nodeType, Map<String, Object> nodeConfig) {
        SettingsSection keys = new SettingsSection("available_node_types." + nodeType + ".node_config", nodeConfig);
        Map<String, Object> fields = new LinkedHashMap<>(nodeConfig);
        // SubnetIds is Ray's own, and Ray too sets the counts itself.
        fields.keySet().removeAll(List.of(AwsFile.WORKER_COMMANDS, "SubnetIds", "MinCount", "MaxCount"));
        RunInstancesRequest.Builder builder = RunInstancesRequest.builder();
        SdkModels.fill(builder, fields, keys.path());
        RunInstancesRequest request = builder.build();
        checkMachine(keys, request);
        checkItCanBeRemoved(keys, request);
        List<String> subnets = Stream.of(
                        keys.texts("SubnetIds").stream(),
                        Stream.ofNullable(request.subnetId()),
                        request.networkInterfaces().stream()
                                .limit(1)
                                .map(InstanceNetworkInterfaceSpecification::subnetId))
                .flatMap(each -> each)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return new InstanceSpec(keys.path(), request, subnets, keys.texts(AwsFile.WORKER_COMMANDS));
    }

    private static void checkMachine(SettingsSection keys, RunInstancesRequest request) {
        String type = request.instanceTypeAsString();
        if (type == null && request.launchTemplate() == null) {
            throw keys.error("InstanceType", "is missing; add one, as in 'node_config: {InstanceType: m5.large}'");
        }
        if (type != null && !type.matches("[a-z0-9-]+\\.[a-z0-9-]+")) {
            throw keys.error("InstanceType", "cannot be '" + Excerpt.of(type) + "'; write it like m5.large");
        }
        if (request.userData() != null && !request.userData().startsWith("#")) {
            throw keys.error("UserData", "must be plain text that begins with #! or #cloud-config");
        }
        for (String key : List.of("ClientToken", "DryRun")) {
            if (keys.has(key)) {
                throw keys.error(key, "is Troupe's to set; remove it");
            }
        }
        if (request.networkInterfaces().stream().anyMatch(each -> each.networkInterfaceId() != null)) {
            throw keys.error(
                    "NetworkInterfaces",
                    "names an interface that exists, but each node needs new ones; remove NetworkInterfaceId");
        }
    }

    private static void checkItCanBeRemoved(SettingsSection keys, RunInstancesRequest request) {
        if (Boolean.TRUE.equals(request.disableApiTermination())) {
            throw keys.error("DisableApiTermination", "would keep 'troupe down' from ending the instances; remove it");
        }
        if (request.instanceInitiatedShutdownBehavior() == ShutdownBehavior.STOP) {
            throw keys.error(
                    "InstanceInitiatedShutdownBehavior",
                    "would leave the disks of ended nodes to be paid for; remove it");
        }
        SpotMarketOptions spot = request.instanceMarketOptions() == null
                ? null
                : request.instanceMarketOptions().spotOptions();
        if (spot != null
                && (spot.spotInstanceType() == SpotInstanceType.PERSISTENT
                        || (spot.instanceInterruptionBehavior() != null
                                && spot.instanceInterruptionBehavior() != InstanceInterruptionBehavior.TERMINATE))) {
            throw keys.error(
                    "InstanceMarketOptions.SpotOptions",
                    "would bring instances back after they were stopped;"
                            + " remove SpotInstanceType and InstanceInterruptionBehavior");
        }
    }

    IllegalArgumentException error(String problem) {
        return new IllegalArgumentException(path + " " + problem);
    }
}
