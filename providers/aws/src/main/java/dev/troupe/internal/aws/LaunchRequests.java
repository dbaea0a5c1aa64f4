package dev.troupe.internal.aws;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import software.amazon.awssdk.services.ec2.model.HttpTokensState;
import software.amazon.awssdk.services.ec2.model.InstanceMetadataEndpointState;
import software.amazon.awssdk.services.ec2.model.InstanceMetadataOptionsRequest;
import software.amazon.awssdk.services.ec2.model.ResourceType;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.ShutdownBehavior;
import software.amazon.awssdk.services.ec2.model.Tag;
import software.amazon.awssdk.services.ec2.model.TagSpecification;

/** Adds to a user's {@code RunInstances} request what makes its instance a node of the cluster. */
final class LaunchRequests {
    private LaunchRequests() {}

    static RunInstancesRequest forLaunch(RunInstancesRequest stated, ClusterMark mark, String launch, String nodeType) {
        InstanceMetadataOptionsRequest.Builder metadata = stated.metadataOptions() == null
                ? InstanceMetadataOptionsRequest.builder()
                : stated.metadataOptions().toBuilder();
        if (metadata.build().httpTokens() == null) {
            metadata.httpTokens(HttpTokensState.REQUIRED);
        }
        return stated.toBuilder()
                .minCount(1)
                .maxCount(1)
                .instanceInitiatedShutdownBehavior(ShutdownBehavior.TERMINATE)
                .metadataOptions(metadata.httpEndpoint(InstanceMetadataEndpointState.ENABLED)
                        .build())
                .tagSpecifications(tags(stated, mark, launch, nodeType))
                .build();
    }

    /** The tags come with the launch, so that no instance is ever without them. */
    private static List<TagSpecification> tags(
            RunInstancesRequest stated, ClusterMark mark, String launch, String nodeType) {
        Map<String, Map<String, Tag>> byResource = new LinkedHashMap<>();
        List<String> marked = List.of(ResourceType.INSTANCE.toString(), ResourceType.VOLUME.toString());
        Tag name = ClusterMark.tag("Name", "troupe-" + mark.cluster() + "-" + nodeType);
        marked.forEach(resource -> add(byResource, resource, List.of(name)));
        stated.tagSpecifications().forEach(each -> add(byResource, each.resourceTypeAsString(), each.tags()));
        for (String resource : marked) {
            add(byResource, resource, mark.tags());
            add(byResource, resource, List.of(ClusterMark.tag(ClusterMark.LAUNCH_TAG, launch)));
        }
        return byResource.entrySet().stream()
                .map(each -> TagSpecification.builder()
                        .resourceType(each.getKey())
                        .tags(each.getValue().values())
                        .build())
                .toList();
    }

    private static void add(Map<String, Map<String, Tag>> byResource, String resource, List<Tag> tags) {
        tags.forEach(tag ->
                byResource.computeIfAbsent(resource, _ -> new LinkedHashMap<>()).put(tag.key(), tag));
    }

    /** Where a request has network interfaces, EC2 takes the subnet and the groups only in those. */
    static RunInstancesRequest in(RunInstancesRequest request, String subnet, List<String> groups) {
        List<String> all = union(request.securityGroupIds(), groups);
        RunInstancesRequest.Builder placed = request.toBuilder().securityGroups((Collection<String>) null);
        if (request.networkInterfaces().isEmpty()) {
            return placed.subnetId(subnet).securityGroupIds(all).build();
        }
        return placed.subnetId(null)
                .securityGroupIds((Collection<String>) null)
                .networkInterfaces(request.networkInterfaces().stream()
                        .map(each -> each.toBuilder()
                                .subnetId(Objects.requireNonNullElse(each.subnetId(), subnet))
                                .deleteOnTermination(!Boolean.FALSE.equals(each.deleteOnTermination()))
                                .groups(union(each.groups(), all))
                                .build())
                        .toList())
                .build();
    }

    private static List<String> union(List<String> some, List<String> more) {
        return Stream.concat(some.stream(), more.stream()).distinct().toList();
    }
}
