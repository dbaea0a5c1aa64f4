package dev.troupe.it.aws;

import static dev.troupe.testkit.TestCluster.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.RentedHead;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.it.autoscaler.Troupe;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.ec2.model.IpPermission;

/** A cluster that {@code troupe up} starts wholly on EC2, from a file as one writes it for Ray. */
class AwsClusterCases {
    private static final String NAME = "whole";
    private static final String SECRET = "it's a $ecret";

    private static String clusterFile() {
        return """
            cluster_name: whole
            max_workers: 1
            idle_timeout_minutes: 0.01
            provider: {type: aws, region: us-west-2, availability_zone: "us-west-2a,us-west-2b", jdk_url: "%s/mock/jdk.tar.gz"}
            auth: {ssh_user: "%s"}
            setup_commands:
              - |
                cat >>~/.bashrc <<'END'
                export FROM_SETUP="it's a \\$ecret"
                END
            worker_setup_commands: ['echo "FROM_SETUP+=!" >>~/.bashrc']
            head_node_type: head
            available_node_types:
              head: {resources: {CPU: 0}, object_store_memory: 64m, node_config: {InstanceType: m5.large}}
              scarce: {cost_per_hour: 1, node_config: {InstanceType: c5.large}}
              spot:
                cost_per_hour: 2
                object_store_memory: 64m
                node_config:
                  InstanceType: m5.xlarge
                  InstanceMarketOptions: {MarketType: spot}
                  BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 50}}]
            """.formatted(FakeAws.URL, System.getProperty("user.name"));
    }

    @TempDir
    Path home;

    private final FakeAws aws = FakeAws.fresh(true);

    @AfterEach
    void showLogs() throws IOException {
        for (StandInMachine machine : aws.machines) {
            System.out.println(machine.log());
        }
    }

    private static long count(String head, ClusterEvent.Kind kind) {
        return ((QueryResult.Events) QueryClient.inspect(head, new Query.Events()))
                .events().stream().filter(event -> event.kind() == kind).count();
    }

    @Test
    void itGrowsThroughAHeadRestartDrainsOnASpotNoticeShrinksAndLeavesNothing() throws Exception {
        List<String> before = aws.things();
        aws.full.addAll(List.of("c5.large", "us-west-2a"));
        Troupe troupe = new Troupe(home);
        Path file = Files.writeString(home.resolve("cluster.yaml"), clusterFile());

        Troupe.Result up = troupe.run("up", file.toString());

        assertTrue(up.code() == 0 && up.out().startsWith("ready " + StandInMachine.PUBLIC), up::toString);
        String head = up.out().substring("ready ".length()).strip();
        try (Cluster cluster = MachineTasks.connect(head, home.resolve("classes"))) {
            aws.gate = new CountDownLatch(1);
            cluster.requestCapacity(List.of(Resources.cpus(1)));
            Ref<String> setUp = MachineTasks.variable(cluster, "FROM_SETUP");
            restartHeadInMidLaunch();
            assertEquals(SECRET + "!", setUp.get());
            assertEquals(2, aws.instances(NAME).size(), "the head and one worker");
            assertEquals(
                    List.of(0.0, 4.0),
                    cluster.nodes().stream()
                            .map(node -> node.total().get("CPU"))
                            .sorted()
                            .toList());

            Ref<byte[]> onlyCopy = MachineTasks.onlyCopy(cluster);
            Ref.await(List.of(onlyCopy), 1, Duration.ofMinutes(1));
            StandInMachine first = aws.machines.getLast();
            first.spotNotice = true;
            await(
                    "the spot instance has gone",
                    () -> aws.alive(NAME).stream()
                            .noneMatch(each -> each.instanceId().equals(first.id)));
            assertEquals(1 << 20, onlyCopy.get().length);
            await(
                    "another has taken its place",
                    () -> aws.machines.size() == 3 && cluster.nodes().size() == 2);
            assertEquals(
                    List.of(1L, 0L),
                    List.of(count(head, ClusterEvent.Kind.DRAINED), count(head, ClusterEvent.Kind.LOST)));
        }
        await("the idle worker has gone", () -> aws.alive(NAME).size() == 1);
        assertTrue(troupe.run("list", "events").out().contains("no capacity"));
        assertNothingIsExposed(FakeAws.CALLER + "/32");

        Files.writeString(
                file, Files.readString(file).replace("type: aws,", "type: aws, allow_from: 198.51.100.0/24,"));
        Troupe.Result change = troupe.run("up", file.toString());
        assertEquals("~ provider.allow_from has changed\nready " + head + "\n", change.out(), change::toString);
        assertNothingIsExposed("198.51.100.0/24");

        String job = troupe.run("submit", "sh", "-c", "echo said; echo made > result")
                .out()
                .strip();
        assertEquals(0, troupe.run("wait", job).code());

        troupe.down();

        Path rescued = home.resolve("rescued").resolve(job);
        assertEquals(
                "said\nmade\n",
                Files.readString(rescued.resolve("log")) + Files.readString(rescued.resolve("files/result")));
        assertEquals(before, aws.things());
        assertEquals(Optional.empty(), RentedHead.read(home.resolve("up")));
    }

    /** The new head is not shown the instance that the old one ordered, so only the client token prevents a second. */
    private void restartHeadInMidLaunch() throws Exception {
        await("a worker has been ordered", () -> ordersOfWorker() == 1);
        ProcessHandle node = aws.machines.getFirst().node();
        node.destroyForcibly();
        node.onExit().join();
        aws.late.set(Integer.MAX_VALUE);
        await("the new head has repeated the order", () -> ordersOfWorker() == 2);
        aws.late.set(0);
        aws.gate.countDown();
    }

    private long ordersOfWorker() {
        return aws.runs.stream()
                .filter(run -> run.get("InstanceType").equals("m5.xlarge")
                        && run.get("(zone)").equals("us-west-2b"))
                .count();
    }

    private void assertNothingIsExposed(String admitted) {
        for (Map<String, String> run : aws.runs) {
            String userData = new String(Base64.getDecoder().decode(run.get("UserData")), UTF_8);
            assertFalse(userData.contains("FROM_SETUP"));
            assertTrue(CredentialsFile.own()
                    .export()
                    .lines()
                    .filter(line -> line.length() > 20)
                    .noneMatch(userData::contains));
            assertEquals("required", run.get("MetadataOptions.HttpTokens"));
        }
        List<IpPermission> rules = aws.ec2
                .describeSecurityGroups(ask -> ask.groupIds(aws.runs.getFirst().get("SecurityGroupId.1")))
                .securityGroups()
                .getFirst()
                .ipPermissions();
        assertEquals(
                List.of(admitted + " 7400-7403"),
                rules.stream()
                        .flatMap(rule -> rule.ipRanges().stream()
                                .map(range -> range.cidrIp() + " " + rule.fromPort() + "-" + rule.toPort()))
                        .toList());
        assertEquals(
                List.of("RunInstances", "TerminateInstances"),
                aws.callsOfMachines.stream()
                        .filter(call -> !call.startsWith("Describe"))
                        .sorted()
                        .toList(),
                "what the head's role allows");
    }
}
