package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.config.ConfigChange;
import dev.troupe.internal.home.RentedHead;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;

/** What is read from a file, and made of it, before any client of the SDK is. */
class AwsFileTest {
    private static final String PROVIDER = "provider: {type: aws, region: us-west-2}\n";

    @TempDir
    Path folder;

    private final AwsProviderFactory factory = new AwsProviderFactory();

    private ClusterConfig read(String text) throws IOException {
        ClusterConfig config =
                ClusterFile.readToRun(Files.writeString(folder.resolve("cluster.yaml"), text), List.of("aws"));
        factory.check(config);
        return config;
    }

    private InstanceSpec spec(String nodeConfig) throws IOException {
        return specOf(read(PROVIDER + "available_node_types: {w: {node_config: {" + nodeConfig + "}}}"), "w");
    }

    private static InstanceSpec specOf(ClusterConfig config, String type) {
        return InstanceSpec.of(type, config.nodeTypes().get(type).nodeConfig());
    }

    @Test
    void aFileWithNoNodeTypesHasAHeadAndAWorker() throws IOException {
        ClusterConfig config =
                read(PROVIDER + "max_workers: 5\nmin_workers: 1\nworker_nodes: {InstanceType: c5.large}");

        assertTrue(factory.rentsHead(config));
        assertEquals(
                "m5.large", specOf(config, config.headType().name()).request().instanceTypeAsString());
        assertEquals("c5.large", specOf(config, "ray.worker.default").request().instanceTypeAsString());
        assertEquals(
                List.of(1, 5),
                List.of(
                        config.nodeTypes().get("ray.worker.default").minWorkers(),
                        config.nodeTypes().get("ray.worker.default").maxWorkers()));
        assertEquals(List.of(), config.ignoredKeys());
    }

    @Test
    void theHeadIsRentedOnlyIfItsTypeDescribesAMachine() throws IOException {
        String types = PROVIDER + "available_node_types: {w: {node_config: {InstanceType: m5.large}}, %s}\n";

        assertTrue(
                factory.rentsHead(read(types.formatted("ray.head.default: {node_config: {InstanceType: m5.large}}"))));
        assertFalse(factory.rentsHead(read(types.formatted("h: {resources: {CPU: 1}}") + "head_node_type: h")));
        assertFalse(factory.rentsHead(read(types.formatted("h: {node_config: {InstanceType: m5.large}}"))));
    }

    @Test
    void eachMachineHasTheCommonCommandsAndThenItsOwn() throws IOException {
        ClusterConfig config = read("""
                provider: {type: aws, region: us-west-2, cache_stopped_nodes: false}
                auth: {ssh_user: me, ssh_private_key: key.pem}
                initialization_commands: [first]
                setup_commands: [common]
                head_setup_commands: [head]
                worker_setup_commands: [worker]
                head_node_type: h
                available_node_types:
                  h: {node_config: {InstanceType: m5.large}}
                  a: {node_config: {InstanceType: m5.large}}
                  b: {node_config: {InstanceType: m5.large}, worker_setup_commands: [own]}
                """);

        assertEquals(
                List.of("first", "common", "head"),
                AwsSettings.of(config.providerSettings()).headCommands());
        assertEquals(List.of("first", "common", "worker"), specOf(config, "a").commands());
        assertEquals(List.of("first", "common", "own"), specOf(config, "b").commands());
        assertEquals(List.of("provider.cache_stopped_nodes", "auth.ssh_private_key"), config.ignoredKeys());
    }

    @Test
    void theRegionCannotChangeWhileTheClusterRuns() throws IOException {
        ConfigChange change = new ConfigChange(read(PROVIDER), read(PROVIDER.replace("west", "east")));

        assertTrue(assertThrows(IllegalArgumentException.class, change::checkLive)
                .getMessage()
                .startsWith("the region"));
    }

    @Test
    void valuesTakeTheTypesThatRunInstancesWants() throws IOException {
        InstanceSpec spec = spec(
                "InstanceType: z9.future, EbsOptimized: 'True', SubnetIds: [subnet-2, subnet-1],"
                        + " BlockDeviceMappings: [{Ebs: {VolumeSize: '140'}}], InstanceMarketOptions: {SpotOptions: {MaxPrice: 0.0005}}");

        assertEquals("z9.future", spec.request().instanceTypeAsString());
        assertTrue(spec.request().ebsOptimized());
        assertEquals(List.of("subnet-2", "subnet-1"), spec.subnets());
        assertEquals(140, spec.request().blockDeviceMappings().getFirst().ebs().volumeSize());
        assertEquals(
                "0.0005", spec.request().instanceMarketOptions().spotOptions().maxPrice());
    }

    @Test
    void withNetworkInterfacesTheSubnetAndGroupsGoInThose() throws IOException {
        RunInstancesRequest request = LaunchRequests.in(
                spec("InstanceType: m5.large, NetworkInterfaces: [{DeviceIndex: 0, Groups: [sg-1]}]")
                        .request(),
                "subnet-1",
                List.of("sg-2"));

        assertNull(request.subnetId());
        assertFalse(request.hasSecurityGroupIds());
        assertEquals("subnet-1", request.networkInterfaces().getFirst().subnetId());
        assertEquals(
                List.of("sg-1", "sg-2"), request.networkInterfaces().getFirst().groups());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ImageId: ami-1 | InstanceType is missing
            InstanceTyp: m5.large | did you mean InstanceType?
            InstanceType: m5large | write it like m5.large
            InstanceType: m5.large, BlockDeviceMappings: [{Ebs: {VolumeSize: 1TB}}] | BlockDeviceMappings[0].Ebs.VolumeSize must be a whole number
            InstanceType: m5.large, IamInstanceProfile: mine | IamInstanceProfile must be a map
            InstanceType: m5.large, DisableApiTermination: true | would keep 'troupe down'
            InstanceType: m5.large, InstanceMarketOptions: {SpotOptions: {SpotInstanceType: persistent}} | would bring instances back
            """)
    void aMistakeInANodeConfigIsNamed(String nodeConfig, String words) {
        String message = assertThrows(IllegalArgumentException.class, () -> spec(nodeConfig))
                .getMessage();

        assertTrue(message.startsWith("available_node_types.w.node_config.") && message.contains(words), message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            use_internal_ips: true | region is missing
            region: us-west-2a | write it like us-west-2
            region: us-west-2, availability_zone: us-east-1a | is not in us-west-2
            region: us-west-2, allow_from: 0.0.0.0/0 | open the cluster to the world
            region: us-west-2, allow_from: [10.0.0.256] | write IPv4 addresses
            region: us-west-2, aws_credentials: {aws_access_key_id: a} | set AWS_PROFILE
            """)
    void aMistakeInTheSettingsIsNamed(String settings, String words) {
        String message = assertThrows(
                        IllegalArgumentException.class, () -> read("provider: {type: aws, " + settings + "}"))
                .getMessage();

        assertTrue(message.startsWith("provider.") && message.contains(words), message);
    }

    @Test
    void aUsersOwnUserDataComesBeforeTroupesAndMustFit() {
        URI bucket = URI.create("https://bucket.example");
        String text = new String(
                Base64.getDecoder().decode(BootScripts.userData(bucket, "us-west-2", "a-1", "#cloud-config")), UTF_8);

        assertTrue(
                text.matches(
                        "(?s)Content-Type: multipart/mixed.*text/plain.*I2Nsb3VkLWNvbmZpZwo=.*text/x-shellscript.*--\n"),
                text);
        assertThrows(
                IllegalArgumentException.class,
                () -> BootScripts.userData(bucket, "us-west-2", "a-1", "#".repeat(12_000)));
    }

    @Test
    void theSampleOfARentedClustersFolderOpens() throws IOException {
        Path up = Path.of("../../integration-tests/samples/rented-head-1");

        assertEquals(Optional.of(new RentedHead("203.0.113.7:7400")), RentedHead.read(up));
        assertEquals(
                "troupe-0123456789abcdef0123",
                ClusterMark.of("demo", up.resolve("rented/provider"), "us-west-2")
                        .name());
    }
}
