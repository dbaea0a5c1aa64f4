package dev.troupe.internal.aws;

import static dev.troupe.internal.aws.ClusterMark.filter;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.spi.Excerpt;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import software.amazon.awssdk.services.ec2.model.ArchitectureType;
import software.amazon.awssdk.services.ec2.model.BlockDeviceMapping;
import software.amazon.awssdk.services.ec2.model.GpuDeviceInfo;
import software.amazon.awssdk.services.ec2.model.Image;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;
import software.amazon.awssdk.services.ec2.model.LaunchTemplateSpecification;
import software.amazon.awssdk.services.ec2.model.ResponseLaunchTemplateData;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.SecurityGroup;
import software.amazon.awssdk.services.ec2.model.SpotInstanceType;
import software.amazon.awssdk.services.ec2.model.Subnet;
import software.amazon.awssdk.services.ec2.model.VolumeType;

/** Asks EC2 for what a {@code node_config} leaves out. It changes nothing there. */
final class Ec2Catalog {
    private static final String CANONICAL = "099720109477";
    private static final int DISK_GIB = 100;

    private final AwsClients aws;
    private final AwsSettings settings;

    Ec2Catalog(AwsClients aws, AwsSettings settings) {
        this.aws = aws;
        this.settings = settings;
    }

    /** Returns what a node of the type offers. What the file states wins, even if that is 0. */
    Resources resources(InstanceSpec spec, ClusterConfig.NodeType type) {
        InstanceTypeInfo info = typeOf(spec, withTemplate(spec));
        long bytes = info.memoryInfo().sizeInMiB() << 20;
        long store = type.storeBytes() == null ? bytes * 3 / 10 : type.storeBytes();
        Resources resources =
                Resources.cpus(info.vCpuInfo().defaultVCpus()).with("memory", (double) Math.max(0, bytes - store));
        var cpus = spec.request().cpuOptions();
        if (cpus != null && cpus.coreCount() != null && cpus.threadsPerCore() != null) {
            resources = resources.with("CPU", cpus.coreCount() * (double) cpus.threadsPerCore());
        }
        if (gpus(info) > 0) {
            resources = resources.with("GPU", gpus(info));
        }
        for (String name : type.resources().names()) {
            resources = resources.with(name, type.resources().get(name));
        }
        return resources;
    }

    private static int gpus(InstanceTypeInfo info) {
        return info.gpuInfo() == null
                ? 0
                : info.gpuInfo().gpus().stream()
                        .map(GpuDeviceInfo::count)
                        .filter(Objects::nonNull)
                        .mapToInt(Integer::intValue)
                        .sum();
    }

    private InstanceTypeInfo typeOf(InstanceSpec spec, RunInstancesRequest request) {
        String name = request.instanceTypeAsString();
        if (name == null) {
            throw spec.error("has no InstanceType, and nor has its launch template; add one");
        }
        List<InstanceTypeInfo> found = new ArrayList<>();
        AwsClients.unless(
                () -> found.addAll(aws.ec2()
                        .describeInstanceTypes(ask -> ask.instanceTypesWithStrings(name))
                        .instanceTypes()),
                "InvalidInstanceType",
                "InvalidInstanceType.NotFound");
        if (found.isEmpty()) {
            throw spec.error("has the InstanceType " + name + ", which " + aws.region() + " does not offer");
        }
        return found.getFirst();
    }

    /** A request's fields replace its template's, so those that Troupe reads or adds to are taken from there first. */
    private RunInstancesRequest withTemplate(InstanceSpec spec) {
        RunInstancesRequest request = spec.request();
        LaunchTemplateSpecification named = request.launchTemplate();
        if (named == null) {
            return request;
        }
        ResponseLaunchTemplateData template = aws.ec2()
                .describeLaunchTemplateVersions(ask -> ask.launchTemplateId(named.launchTemplateId())
                        .launchTemplateName(named.launchTemplateName())
                        .versions(Objects.requireNonNullElse(named.version(), "$Default")))
                .launchTemplateVersions()
                .getFirst()
                .launchTemplateData();
        if (!template.networkInterfaces().isEmpty()
                && request.networkInterfaces().isEmpty()) {
            throw spec.error(
                    "has a launch template with network interfaces; give NetworkInterfaces here too, so that Troupe can add its security group");
        }
        if (Boolean.TRUE.equals(template.disableApiTermination())) {
            throw spec.error(
                    "has a launch template that would keep 'troupe down' from ending the instances; turn its termination protection off");
        }
        var spot = template.instanceMarketOptions() == null
                ? null
                : template.instanceMarketOptions().spotOptions();
        if (spot != null && spot.spotInstanceType() == SpotInstanceType.PERSISTENT) {
            throw spec.error(
                    "has a launch template whose spot request is persistent, and would bring instances back after they were stopped; make it one-time");
        }
        RunInstancesRequest.Builder merged = request.toBuilder();
        if (request.instanceTypeAsString() == null) {
            merged.instanceType(template.instanceTypeAsString());
        }
        if (request.imageId() == null) {
            merged.imageId(template.imageId());
        }
        if (request.securityGroupIds().isEmpty()) {
            merged.securityGroupIds(template.securityGroupIds());
        }
        if (request.iamInstanceProfile() == null && template.iamInstanceProfile() != null) {
            merged.iamInstanceProfile(
                    profile -> profile.arn(template.iamInstanceProfile().arn())
                            .name(template.iamInstanceProfile().name()));
        }
        if (request.userData() == null && template.userData() != null) {
            merged.userData(new String(Base64.getMimeDecoder().decode(template.userData()), UTF_8));
        }
        return merged.build();
    }

    /** Returns the request with an instance type, an image, and disks that go when the instance does. */
    RunInstancesRequest complete(InstanceSpec spec) {
        RunInstancesRequest request = withTemplate(spec);
        if (request.imageId() != null && request.imageId().startsWith("resolve:ssm:")) {
            return request.toBuilder()
                    .blockDeviceMappings(disks(request.blockDeviceMappings(), List.of()))
                    .build();
        }
        Image image =
                request.imageId() == null ? defaultImage(spec, typeOf(spec, request)) : image(spec, request.imageId());
        RunInstancesRequest.Builder complete = request.toBuilder().imageId(image.imageId());
        if (request.launchTemplate() != null && request.blockDeviceMappings().isEmpty()) {
            return complete.build();
        }
        List<BlockDeviceMapping> stated = new ArrayList<>(request.blockDeviceMappings());
        if (request.imageId() == null
                && stated.stream().noneMatch(disk -> image.rootDeviceName().equals(disk.deviceName()))) {
            // Ubuntu's own 8 GiB leave no room for objects to spill to.
            stated.add(BlockDeviceMapping.builder()
                    .deviceName(image.rootDeviceName())
                    .ebs(disk -> disk.volumeSize(DISK_GIB).volumeType(VolumeType.GP3))
                    .build());
        }
        return complete.blockDeviceMappings(disks(stated, image.blockDeviceMappings()))
                .build();
    }

    private static List<BlockDeviceMapping> disks(List<BlockDeviceMapping> stated, List<BlockDeviceMapping> ofImage) {
        Map<String, BlockDeviceMapping> disks = new LinkedHashMap<>();
        for (BlockDeviceMapping disk : ofImage) {
            if (disk.ebs() != null && !Boolean.TRUE.equals(disk.ebs().deleteOnTermination())) {
                disks.put(
                        disk.deviceName(),
                        disk.toBuilder()
                                .ebs(ebs ->
                                        ebs.volumeSize(disk.ebs().volumeSize()).deleteOnTermination(true))
                                .build());
            }
        }
        for (BlockDeviceMapping disk : stated) {
            disks.put(
                    disk.deviceName(),
                    disk.ebs() == null || disk.ebs().deleteOnTermination() != null
                            ? disk
                            : disk.toBuilder()
                                    .ebs(disk.ebs().toBuilder()
                                            .deleteOnTermination(true)
                                            .build())
                                    .build());
        }
        return List.copyOf(disks.values());
    }

    private Image image(InstanceSpec spec, String id) {
        List<Image> found = new ArrayList<>();
        AwsClients.unless(
                () -> found.addAll(
                        aws.ec2().describeImages(ask -> ask.imageIds(id)).images()),
                "InvalidAMIID.NotFound",
                "InvalidAMIID.Unavailable");
        if (found.isEmpty()) {
            throw spec.error("has the ImageId " + Excerpt.of(id) + ", which " + aws.region()
                    + " does not have; name another, or remove it for Ubuntu's");
        }
        return found.getFirst();
    }

    private Image defaultImage(InstanceSpec spec, InstanceTypeInfo type) {
        boolean arm = type.processorInfo().supportedArchitectures().contains(ArchitectureType.ARM64);
        boolean nvidia = gpus(type) > 0
                && "NVIDIA".equalsIgnoreCase(type.gpuInfo().gpus().getFirst().manufacturer());
        String name = nvidia
                ? "Deep Learning *Base OSS Nvidia Driver GPU AMI (Ubuntu 24.04)*"
                : "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-*-server-*";
        return aws
                .ec2()
                .describeImagesPaginator(ask -> ask.owners(nvidia ? "amazon" : CANONICAL)
                        .filters(
                                filter("name", name),
                                filter("architecture", arm ? "arm64" : "x86_64"),
                                filter("state", "available")))
                .images()
                .stream()
                .max(Comparator.comparing(Image::creationDate))
                .orElseThrow(() -> spec.error("needs an ImageId, as " + aws.region() + " has no image named " + name));
    }

    /** Returns the network that the type's subnets or security groups are in, if it names any. */
    Optional<String> vpcOf(InstanceSpec spec) {
        if (!spec.subnets().isEmpty()) {
            return Optional.of(named(spec).getFirst().vpcId());
        }
        List<String> groups = withTemplate(spec).securityGroupIds();
        return groups.isEmpty()
                ? Optional.empty()
                : aws.ec2().describeSecurityGroups(ask -> ask.groupIds(groups)).securityGroups().stream()
                        .map(SecurityGroup::vpcId)
                        .findFirst();
    }

    String defaultVpc() {
        return aws.ec2().describeVpcsPaginator(ask -> ask.filters(filter("is-default", "true"))).vpcs().stream()
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        aws.region() + " has no default VPC; give provider.vpc_id, or SubnetIds in a node_config"))
                .vpcId();
    }

    private List<Subnet> named(InstanceSpec spec) {
        return aws.ec2().describeSubnets(ask -> ask.subnetIds(spec.subnets())).subnets().stream()
                .sorted(Comparator.comparingInt(subnet -> spec.subnets().indexOf(subnet.subnetId())))
                .toList();
    }

    /** Returns the subnets to try, in an order that is the same on every head. */
    List<Subnet> subnets(InstanceSpec spec, String vpc) {
        List<Subnet> subnets = spec.subnets().isEmpty() ? allOf(vpc) : named(spec);
        for (Subnet subnet : subnets) {
            if (!subnet.vpcId().equals(vpc)) {
                throw spec.error("names " + subnet.subnetId() + " of " + subnet.vpcId() + ", but the cluster is in "
                        + vpc + "; keep all nodes in one VPC");
            }
        }
        var placement = spec.request().placement();
        List<String> zones = placement == null || placement.availabilityZone() == null
                ? settings.zones()
                : List.of(placement.availabilityZone());
        List<Subnet> usable = subnets.stream()
                .filter(subnet -> zones.isEmpty() || zones.contains(subnet.availabilityZone()))
                .sorted(Comparator.comparingInt(subnet -> zones.indexOf(subnet.availabilityZone())))
                .toList();
        if (usable.isEmpty()) {
            throw spec.error("has no subnet of " + vpc + (zones.isEmpty() ? "" : " in " + String.join(" or ", zones))
                    + "; change availability_zone or SubnetIds");
        }
        return usable;
    }

    /** A machine with no public address may have no way to S3, so such subnets are taken only for want of others. */
    private List<Subnet> allOf(String vpc) {
        List<Subnet> all =
                aws.ec2().describeSubnetsPaginator(ask -> ask.filters(filter("vpc-id", vpc))).subnets().stream()
                        .sorted(Comparator.comparing(Subnet::availabilityZone).thenComparing(Subnet::subnetId))
                        .toList();
        List<Subnet> open = all.stream()
                .filter(subnet -> Boolean.TRUE.equals(subnet.mapPublicIpOnLaunch()))
                .toList();
        return open.isEmpty() || settings.internalIps() ? all : open;
    }

    /** {@code RunInstances} takes the names of security groups only where it is given no subnet. */
    List<String> groupIds(InstanceSpec spec, String vpc) {
        List<String> ids = new ArrayList<>();
        for (String name : spec.request().securityGroups()) {
            ids.add(aws
                    .ec2()
                    .describeSecurityGroupsPaginator(
                            ask -> ask.filters(filter("vpc-id", vpc), filter("group-name", name)))
                    .securityGroups()
                    .stream()
                    .findFirst()
                    .orElseThrow(() -> spec.error(
                            "names the security group " + Excerpt.of(name) + ", which " + vpc + " does not have"))
                    .groupId());
        }
        return ids;
    }
}
