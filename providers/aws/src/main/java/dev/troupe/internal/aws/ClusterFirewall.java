package dev.troupe.internal.aws;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.IpPermission;
import software.amazon.awssdk.services.ec2.model.IpRange;
import software.amazon.awssdk.services.ec2.model.ResourceType;
import software.amazon.awssdk.services.ec2.model.SecurityGroup;
import software.amazon.awssdk.services.ec2.model.TagSpecification;
import software.amazon.awssdk.services.ec2.model.UserIdGroupPair;

/** A cluster's security group. It lets in its own members, and the addresses that it is told of. */
final class ClusterFirewall {
    private static final String UNKNOWN = "InvalidGroup.NotFound";
    private static final int SSH_PORT = 22;
    private static final int LAST_PORT = 65_535;

    private final AwsClients aws;
    private final ClusterMark mark;
    private final Set<IpPermission> granted = new HashSet<>();
    private @Nullable String id;

    ClusterFirewall(AwsClients aws, ClusterMark mark) {
        this.aws = aws;
        this.mark = mark;
    }

    /** Makes the group unless it is there, and returns its id. */
    synchronized String prepare(String vpc) throws IOException, InterruptedException {
        Lag lag = new Lag(Lag.LONGEST);
        while (id == null) {
            id = find().stream()
                    .filter(group -> group.vpcId().equals(vpc))
                    .map(SecurityGroup::groupId)
                    .findFirst()
                    .orElse(null);
            if (id == null) {
                AwsClients.unless(() -> create(vpc), "InvalidGroup.Duplicate");
            }
            if (id == null && !lag.pause()) {
                throw new IOException("EC2 has the security group " + mark.name() + ", but does not list it");
            }
        }
        String group = id;
        // Workers also call each other on ports that are picked at random.
        grant(
                group,
                IpPermission.builder()
                        .ipProtocol("-1")
                        .userIdGroupPairs(
                                UserIdGroupPair.builder().groupId(group).build())
                        .build());
        return group;
    }

    private void create(String vpc) {
        id = aws.ec2()
                .createSecurityGroup(group -> group.groupName(mark.name())
                        .description("The nodes of a Troupe cluster")
                        .vpcId(vpc)
                        .tagSpecifications(TagSpecification.builder()
                                .resourceType(ResourceType.SECURITY_GROUP)
                                .tags(mark.tags())
                                .build()))
                .groupId();
    }

    private List<SecurityGroup> find() {
        return aws.ec2().describeSecurityGroupsPaginator(ask -> ask.filters(mark.own())).securityGroups().stream()
                .toList();
    }

    /** Lets in a head that is outside the group. */
    synchronized void allowHead(String group, String address) throws InterruptedException {
        grant(group, tcp(address + "/32", 0, LAST_PORT));
    }

    /** Lets these ranges reach a node's four ports, and shuts out those that were let in before. */
    synchronized void allowOnly(String group, List<String> ranges, int port, boolean ssh) throws InterruptedException {
        List<IpPermission> wanted = new ArrayList<>();
        for (String range : ranges) {
            wanted.add(tcp(range, port, port + 3));
            if (ssh) {
                wanted.add(tcp(range, SSH_PORT, SSH_PORT));
            }
        }
        List<IpPermission> stale = find().stream()
                .filter(each -> each.groupId().equals(group))
                .flatMap(each -> each.ipPermissions().stream())
                .filter(rule -> rule.ipProtocol().equals("tcp"))
                .flatMap(rule ->
                        rule.ipRanges().stream().map(range -> tcp(range.cidrIp(), rule.fromPort(), rule.toPort())))
                .filter(rule -> !wanted.contains(rule))
                .toList();
        for (IpPermission rule : stale) {
            AwsClients.unless(
                    () -> aws.ec2()
                            .revokeSecurityGroupIngress(
                                    revoke -> revoke.groupId(group).ipPermissions(rule)),
                    "InvalidPermission.NotFound");
            granted.remove(rule);
        }
        for (IpPermission rule : wanted) {
            grant(group, rule);
        }
    }

    private static IpPermission tcp(String range, int firstPort, int lastPort) {
        return IpPermission.builder()
                .ipProtocol("tcp")
                .fromPort(firstPort)
                .toPort(lastPort)
                .ipRanges(IpRange.builder().cidrIp(range).build())
                .build();
    }

    private void grant(String group, IpPermission rule) throws InterruptedException {
        if (!mark.inside() && !granted.contains(rule)) {
            Lag.outlast(
                    () -> AwsClients.unless(
                            () -> aws.ec2()
                                    .authorizeSecurityGroupIngress(
                                            grant -> grant.groupId(group).ipPermissions(rule)),
                            "InvalidPermission.Duplicate"),
                    UNKNOWN);
            granted.add(rule);
        }
    }

    synchronized void remove() throws InterruptedException {
        Set<String> groups = new TreeSet<>(Stream.ofNullable(id).toList());
        find().forEach(group -> groups.add(group.groupId()));
        for (String group : groups) {
            // An instance's network interfaces outlast it for a while.
            Lag.outlast(
                    () -> AwsClients.unless(
                            () -> aws.ec2().deleteSecurityGroup(delete -> delete.groupId(group)), UNKNOWN),
                    "DependencyViolation");
        }
        id = null;
        granted.clear();
    }
}
