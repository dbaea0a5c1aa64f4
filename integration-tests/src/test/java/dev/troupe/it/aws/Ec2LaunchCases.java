package dev.troupe.it.aws;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.BatchProvider.Standing;
import dev.troupe.internal.autoscaler.provider.CloudProvider;
import dev.troupe.internal.aws.AwsProviderFactory;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.ec2.model.Instance;

/** The provider's calls, against an EC2 that misbehaves as the real one may. */
class Ec2LaunchCases {
    @TempDir
    Path folder;

    private final String cluster = "é-" + UUID.randomUUID();
    private final FakeAws aws = FakeAws.fresh(false);
    private final List<CloudProvider> opened = new ArrayList<>();
    private List<String> before;

    @BeforeEach
    void start() throws IOException {
        SmallInstallation.use(folder.resolve("installation"));
        before = aws.things();
    }

    @AfterEach
    void removeAll() throws Exception {
        var _ = FakeAws.fresh(false);
        assertEquals(List.of(), opened.getFirst().removeAll());
        opened.forEach(NodeProvider::close);
        assertEquals(before, aws.things());
    }

    private ClusterConfig config(String nodeConfig, String more) throws IOException {
        return ClusterFile.read(Files.writeString(folder.resolve("cluster.yaml"), """
                cluster_name: %s
                provider: {type: aws, region: us-west-2, availability_zone: "us-west-2b, us-west-2a", jdk_url: "%s/mock/jdk.tar.gz"}
                auth: {ssh_user: "%s"}
                available_node_types: {small: {node_config: {%s}}}
                %s
                """.formatted(
                        cluster, FakeAws.URL, System.getProperty("user.name"), nodeConfig, more)));
    }

    private CloudProvider open(ClusterConfig config, String state) {
        opened.add(new AwsProviderFactory()
                .open(ProviderContext.of(cluster, folder.resolve(state)).withSettings(config.providerSettings())));
        return opened.getLast();
    }

    private CloudProvider open() throws IOException {
        return open(config("InstanceType: m5.large", ""), "state");
    }

    private Launch order(String id) throws IOException {
        return order(config("InstanceType: m5.large", ""), id);
    }

    private static Launch order(ClusterConfig config, String id) {
        return config.nodeTypes().get("small").launch(id, List.of("127.0.0.1:7400"));
    }

    private List<String> zonesTried() {
        return aws.runs.stream().map(run -> run.get("(zone)")).toList();
    }

    @Test
    void instancesAreFoundAndStoppedThroughPagedLateAndThrottledReplies() throws Exception {
        CloudProvider provider = open();
        aws.throttled.set(1);
        for (String id : List.of("a-1", "a-2", "a-3")) {
            provider.launch(order(id));
        }
        aws.throttled.set(1);
        assertEquals(Set.of("a-1", "a-2", "a-3"), provider.running());
        assertTrue(aws.laterPages.get() > 0);

        aws.late.set(4);
        open().launch(order("a-2"));
        open().stop("a-2");
        provider.stop("*");

        assertEquals(3, aws.instances(cluster).size());
        assertEquals(Set.of("a-1", "a-3"), provider.running());
    }

    /** ray#20774. */
    @Test
    void eachZoneIsTriedOnceInTheFilesOrderAndTheFailureNamesThem() throws Exception {
        aws.full.add("m5.large");
        CloudProvider provider = open();

        String message = assertThrows(IOException.class, () -> provider.launch(order("a-1")))
                .getMessage();
        provider.stop("a-1");

        assertEquals(List.of("us-west-2b", "us-west-2a"), zonesTried());
        assertTrue(
                message.contains("no capacity for it in us-west-2b (InsufficientInstanceCapacity), us-west-2a"),
                message);
    }

    @Test
    void aLaunchWhoseAnswerWasLostIsRepeatedInItsOwnZoneThoughAnEarlierOneHasRoomAgain() throws Exception {
        aws.full.add("us-west-2b");
        aws.gate = new CountDownLatch(1);
        CloudProvider first = open();
        Launch launch = order("a-1");
        FutureTask<Launch> unanswered = new FutureTask<>(() -> {
            first.launch(launch);
            return launch;
        });
        Thread.ofPlatform().daemon().start(unanswered);
        await("the second zone has the request", () -> aws.runs.size() == 2);
        aws.full.clear();
        aws.late.set(1);

        open().launch(launch);

        assertEquals(List.of("us-west-2b", "us-west-2a", "us-west-2a"), zonesTried());
        assertEquals(aws.runs.get(1), aws.runs.get(2));
        assertEquals(1, aws.instances(cluster).size());
        aws.gate.countDown();
        assertEquals(launch, unanswered.get());
    }

    @Test
    void removingAClusterSparesAnotherOfTheSameName() throws Exception {
        ClusterConfig config = config("InstanceType: m5.large", "");
        CloudProvider spared = open(config, "spared");
        CloudProvider removed = open(config, "removed");
        spared.claim();
        removed.claim();
        spared.launch(order("a-1"));
        List<String> things = aws.things();
        removed.launch(order("b-1"));

        assertEquals(List.of(), removed.removeAll());

        assertEquals(things, aws.things());
    }

    @Test
    void aUsersOwnTemplateProfileGroupAndTagsAreUsedAndLeft() throws Exception {
        String group = aws.ec2
                .createSecurityGroup(create -> create.groupName("theirs").description("theirs"))
                .groupId();
        aws.iam.createRole(role -> role.roleName("theirs").assumeRolePolicyDocument("{}"));
        aws.iam.createInstanceProfile(profile -> profile.instanceProfileName("theirs"));
        aws.iam.addRoleToInstanceProfile(
                add -> add.instanceProfileName("theirs").roleName("theirs"));
        aws.ec2.createLaunchTemplate(create -> create.launchTemplateName("theirs")
                .launchTemplateData(data -> data.instanceType("g4dn.12xlarge").imageId("ami-00000001")));
        before = aws.things();
        ClusterConfig config = new AwsProviderFactory()
                .complete(config(
                        "LaunchTemplate: {LaunchTemplateName: theirs, Version: 1},"
                                + " IamInstanceProfile: {Name: theirs}, SecurityGroups: [theirs], TagSpecifications: [{ResourceType: instance, Tags: [{Key: team, Value: 7}]}]",
                        ""));

        open(config, "state").launch(order(config, "a-1"));

        assertEquals(
                Resources.cpus(48).with("GPU", 4).with("memory", (double) ((192L << 30) - (192L << 30) * 3 / 10)),
                config.nodeTypes().get("small").resources());
        Instance instance = aws.instances(cluster).getFirst();
        assertEquals("ami-00000001", instance.imageId());
        assertTrue(instance.tags().stream()
                .anyMatch(tag -> tag.key().equals("team") && tag.value().equals("7")));
        assertEquals(group, aws.runs.getFirst().get("SecurityGroupId.2"));
        assertEquals("theirs", aws.runs.getFirst().get("IamInstanceProfile.Name"));
        String bucket = aws.things().stream()
                .filter(name -> name.startsWith("troupe-") && !before.contains(name))
                .findFirst()
                .orElseThrow();
        assertTrue(aws.s3.getBucketPolicy(get -> get.bucket(bucket)).policy().contains(":role/theirs"));
    }

    @Test
    void aMachineWhoseSetupFailsEndsItselfAndSaysWhy() throws Exception {
        aws.boots = true;
        ClusterConfig config =
                config("InstanceType: m5.large", "setup_commands: ['true', 'echo no such package; exit 3']");
        CloudProvider provider = open(config, "state");

        provider.launch(order(config, "a-1"));
        await("it has ended", () -> aws.alive(cluster).isEmpty());

        String reason =
                assertInstanceOf(Standing.Ended.class, provider.standing("a-1")).reason();
        assertTrue(
                reason.contains("failed to start: setup command 2 of 2 exited with 3")
                        && reason.contains("no such package"),
                reason);
    }
}
