package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Clusters that {@code troupe up} starts through a real {@code sshd}. */
@Tag("servers")
class SshClusterTest {
    private static final String AWKWARD = "it's \"é\" $(echo no) `echo no` \\ !\nmore";

    @TempDir
    Path home;

    private Troupe troupe;
    private Sshd sshd;

    @BeforeEach
    void start() throws Exception {
        troupe = new Troupe(home);
        sshd = new Sshd(home.resolve("sshd"));
    }

    @AfterEach
    void stop() throws Exception {
        try (var _ = sshd) {
            troupe.down();
        }
    }

    private static List<NodeSpec> workers(BackgroundNode head) {
        return QueryClient.status(head.address()).nodes().stream()
                .map(NodeStatus::spec)
                .filter(node -> !node.head())
                .sorted(Comparator.comparing(NodeSpec::name))
                .toList();
    }

    private static List<ProcessRecord> processes(List<NodeSpec> nodes) {
        return nodes.stream()
                .map(node ->
                        ProcessHandle.of(node.pid()).flatMap(ProcessRecord::of).orElseThrow())
                .toList();
    }

    private static long count(BackgroundNode head, ClusterEvent.Kind kind) {
        return ((QueryResult.Events) QueryClient.inspect(head.address(), new Query.Events()))
                .events().stream().filter(event -> event.kind() == kind).count();
    }

    private static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    private static List<Path> secretsIn(Path folder) throws IOException {
        return filesIn(folder).stream()
                .filter(file -> file.endsWith(CredentialsFile.NAME))
                .toList();
    }

    private static void assertFails(Troupe.Result result, String... patterns) {
        assertEquals(1, result.code(), result::toString);
        for (String pattern : patterns) {
            assertTrue(result.err().matches("(?s).*(?-s:" + pattern + ").*"), () -> pattern + " in " + result);
        }
    }

    @Test
    void aJobGrowsAClusterPastTheHostsThatFailAndItShrinksAgain() throws Exception {
        Path shared = home.resolve("a shared home");
        sshd.unreachable("gone");
        sshd.hostWithoutJdk("bare");
        sshd.host("aa", shared);
        sshd.host("bb", shared);
        Path file = Files.writeString(home.resolve("cluster.yaml"), """
                idle_timeout_minutes: 0.02
                provider: {type: ssh, head_ip: 127.0.0.1, worker_ips: [gone, bare, aa, bb], ssh_config: '%s'}
                auth: {ssh_user: '%s'}
                available_node_types:
                  small: {resources: {CPU: 1}, max_workers: 2, object_store_memory: 64m, labels: {"%s": yes}}
                """.formatted(
                        sshd.config(),
                        System.getProperty("user.name"),
                        AWKWARD.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")));
        BackgroundNode head = troupe.up(file.toString());
        String gate = home.resolve("gate").toString();
        List<ProcessRecord> nodes;
        try (Cluster cluster = Cluster.connect(head.address())) {
            List<Ref<String>> tasks = Stream.generate(() -> cluster.submit(() -> {
                        Files.createFile(Path.of(gate + TaskContext.current().nodeName()));
                        await("the gate is open", () -> Files.exists(Path.of(gate)));
                        return TaskContext.current().nodeName();
                    }))
                    .limit(2)
                    .toList();
            await("both tasks run", () -> home.toFile().list((_, name) -> name.startsWith("gate")).length == 2);
            List<NodeSpec> workers = workers(head);
            nodes = processes(workers);
            workers.forEach(node -> assertTrue(node.labels().containsKey(AWKWARD), node::toString));
            Files.createFile(Path.of(gate));
            assertEquals(2, Set.copyOf(Ref.getAll(tasks, Duration.ofMinutes(1))).size());
        }

        await(
                "both nodes have gone",
                () -> workers(head).isEmpty() && nodes.stream().noneMatch(ProcessRecord::isAlive));
        await("both launches are stopped", () -> count(head, ClusterEvent.Kind.STOP) == 2);
        assertEquals(
                List.of(2L, 0L, 0L),
                Stream.of(ClusterEvent.Kind.LAUNCH, ClusterEvent.Kind.LAUNCH_FAILED, ClusterEvent.Kind.LOST)
                        .map(kind -> count(head, kind))
                        .toList());
        assertEquals(1, shared.resolve("ssh/code").toFile().list().length);
        troupe.down();
        assertEquals(List.of(), secretsIn(shared));
    }

    @Test
    void aHostfileGivesNamedNodesAndNamedFailuresAndDownWaitsForAHostThatIsAway() throws Exception {
        Path own = home.resolve("aa/credentials.pem");
        CredentialsFile.write(own, CredentialsFile.fresh());
        String ownText = Files.readString(own);
        sshd.host("aa", home.resolve("aa"));
        sshd.host("bb", home.resolve("bb"));
        sshd.unreachable("gone");
        sshd.hostWithoutJdk("bare");
        sshd.hostWithoutOurKey("locked");
        Path good = Files.writeString(home.resolve("good"), "aa slots=2\nbb slots=1\n");
        Path all = Files.writeString(home.resolve("all"), Files.readString(good) + "gone\nbare\nlocked\n");

        assertFails(
                troupe.run("up", "--port=0", "--host=127.0.0.1", "--hostfile=" + all, "--ssh-config=" + sshd.config()),
                "gone failed: .*Connection refused",
                "bare failed: it has no JDK 25",
                "locked failed: .*Permission denied",
                "only 2 of 5 hosts");

        BackgroundNode head = BackgroundNode.read(home.resolve("up")).orElseThrow();
        List<NodeSpec> workers = workers(head);
        List<ProcessRecord> nodes = processes(workers);
        assertEquals(
                List.of("aa 2", "bb 1"),
                workers.stream()
                        .map(node ->
                                node.name() + " " + Amounts.show(node.total().get(Amounts.CPU)))
                        .toList());
        Troupe.Result ranks =
                troupe.run("exec", "--hostfile", good.toString(), "sh", "-c", "echo $TROUPE_RANK $TROUPE_NODE");
        assertEquals(
                List.of("0 aa", "1 aa", "2 bb"), ranks.out().lines().sorted().toList(), ranks::toString);

        assertEquals(ownText, Files.readString(own));
        Path secret = secretsIn(home.resolve("aa/ssh")).getFirst();
        assertEquals(CredentialsFile.own().export(), Files.readString(secret));
        assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(secret)));

        sshd.unreachable("bb");
        try {
            assertFails(troupe.run("down"), "bb may still run the node");
            assertFalse(nodes.getFirst().isAlive() || head.process().isAlive());
        } finally {
            sshd.host("bb", home.resolve("bb"));
        }
        troupe.down();
        assertFalse(nodes.getLast().isAlive());
        assertEquals(List.of(own), secretsIn(home.resolve("aa")));
        assertEquals(List.of(), secretsIn(home.resolve("bb")));
    }

    @Test
    void noClusterIsLeftWhenNoHostWorks() throws Exception {
        sshd.hostWithoutJdk("bare");
        Path file = Files.writeString(home.resolve("hosts"), "bare\n");
        assertFails(
                troupe.run("up", "--port=0", "--hostfile=" + file, "--ssh-config=" + sshd.config()),
                "bare failed: it has no JDK 25",
                "no cluster is up");
        assertEquals(Optional.empty(), BackgroundNode.read(home.resolve("up")));
    }
}
