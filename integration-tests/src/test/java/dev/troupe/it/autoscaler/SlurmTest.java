package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskContext;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.autoscaler.batch.PilotProvider;
import dev.troupe.internal.autoscaler.provider.BatchProvider;
import dev.troupe.internal.autoscaler.provider.BatchProvider.Standing;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The provider {@code slurm}, against real daemons. */
@Tag("servers")
class SlurmTest {
    private static final String AWKWARD = "it's 100%j \"$HOME\"; *";
    private static final String LOOPBACK = "--host=127.0.0.1";

    private static SlurmServers slurm;

    @TempDir
    Path home;

    @BeforeAll
    static void startSlurm(@TempDir Path folder) throws Exception {
        slurm = new SlurmServers(folder);
        slurm.start();
    }

    @AfterAll
    static void stopSlurm() throws InterruptedException {
        slurm.stop();
    }

    @AfterEach
    void down() throws Exception {
        try {
            if (BackgroundNode.read(home.resolve("up")).isPresent()) {
                new Troupe(home).down();
                assertEquals(List.of(), slurm.jobs());
            }
        } finally {
            slurm.cancelJobs();
        }
    }

    @Nested
    class Contract extends PilotContract {
        @Override
        protected NodeProvider.Factory factory() {
            return new PilotProvider.ForSlurm();
        }

        @Override
        protected Map<String, Object> settings() {
            return Map.of(
                    "slurm_conf",
                    slurm.configuration.toString(),
                    "log_directory",
                    home.toString(),
                    "setup",
                    QUICK_JVMS);
        }
    }

    private Path file(String nodeConfig) throws IOException {
        return Files.writeString(
                home.resolve("cluster.yaml"), """
                cluster_name: demo
                max_workers: 2
                idle_timeout_minutes: 0.03
                provider:
                  type: slurm
                  slurm_conf: %s
                  log_directory: >-
                    %s
                  setup: export GREETING="it's set"
                available_node_types:
                  small:
                    resources: {CPU: 1, memory: 1g}
                    object_store_memory: 64m
                    node_config: %s
                """.formatted(slurm.configuration, home.resolve(AWKWARD), nodeConfig));
    }

    @Test
    void aJobOfTwoMachinesWaitsItsTurnOutlivesOneOfItsNodesAndEndsWhenIdle() throws Exception {
        BackgroundNode head = new Troupe(home)
                .up(
                        LOOPBACK,
                        file("{nodes: 2, partition: closed, interface: lo}").toString());
        try (Cluster cluster = Cluster.connect(head.address())) {
            List<ActorHandle<AtomicInteger>> actors = Stream.generate(
                            () -> cluster.actor().cpus(1).<AtomicInteger>spawn(AtomicInteger::new))
                    .limit(2)
                    .toList();
            await(
                    "the wait is explained",
                    () -> new Pilots(head)
                            .reasons(ClusterEvent.Kind.QUEUED).stream()
                                    .anyMatch(reason -> reason.endsWith("is PENDING: PartitionDown")));
            String job = slurm.jobs().getFirst();
            assertEquals("2 1G", slurm.run("squeue", "-h", "-o", "%D %m"));
            String script = slurm.run("scontrol", "write", "batch_script", job, "-");
            assertTrue(script.contains(CredentialsFile.VARIABLE)
                    && CredentialsFile.own()
                            .export()
                            .lines()
                            .filter(line -> line.length() > 20)
                            .noneMatch(script::contains));

            slurm.run("scontrol", "update", "JobId=" + job, "Partition=main");
            List<String> places = Ref.getAll(actors.stream()
                    .map(actor -> actor.call(_ -> System.getenv("SLURMD_NODENAME") + " " + System.getenv("GREETING")))
                    .toList());
            assertEquals(Set.of("n1 it's set", "n2 it's set"), Set.copyOf(places));
            assertEquals(
                    List.of("SLURM_CONF"),
                    actors.getLast()
                            .call(_ -> System.getenv().keySet().stream()
                                    .filter(name -> name.startsWith("SLURM_"))
                                    .toList())
                            .get());

            String doomed = actors.getFirst()
                    .call(_ -> TaskContext.current().nodeName())
                    .get();
            NodeSpec node = new Pilots(head)
                    .workers().stream()
                            .filter(each -> each.name().equals(doomed))
                            .findFirst()
                            .orElseThrow();
            assertFalse(ignoresInterrupts(node.pid()));
            // With an actor on it, the autoscaler might hear of the loss before the job does, and replace the node.
            actors.getFirst().kill();
            await(
                    "the node is idle",
                    () -> QueryClient.status(head.address()).nodes().stream()
                            .anyMatch(each -> each.spec().equals(node)
                                    && each.obligations().isEmpty()));
            ProcessHandle.of(node.pid()).orElseThrow().destroyForcibly();
            await("the node is lost", () -> new Pilots(head).workers().size() == 1);
            Ref<byte[]> onlyCopy = actors.getLast().call(_ -> new byte[1 << 20]);
            assertEquals(
                    1, actors.getLast().call(AtomicInteger::incrementAndGet).get());
            assertEquals(List.of(job), slurm.jobs());

            actors.getLast().kill();
            await(
                    "the launch is stopped",
                    () -> new Pilots(head).reasons(ClusterEvent.Kind.STOP).size() == 1
                            && slurm.jobs().isEmpty());
            assertEquals(1 << 20, onlyCopy.get().length);
            assertEquals(1, new Pilots(head).reasons(ClusterEvent.Kind.LAUNCH).size());
            assertEquals(1, new Pilots(head).reasons(ClusterEvent.Kind.DRAINED).size());
            String log = Files.readString(home.resolve(AWKWARD)
                    .resolve("demo/troupe-" + node.launchId().replace("_1", "") + ".log"));
            assertTrue(log.contains("0: ready 127.0.0.1:") && log.contains("1: ready 127.0.0.1:"), log);
        }
    }

    private static boolean ignoresInterrupts(long pid) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                .anyMatch(line -> line.startsWith("SigIgn:")
                        && (Long.parseUnsignedLong(line.substring(7).strip(), 16) & 2) != 0);
    }

    /** Slurm looks at time limits twice a minute. With a long notice, a limit that is cut short is due at the next look. */
    @Test
    void aNodeFinishesItsWorkAndHandsOverItsObjectsBeforeTheWallTimeEnds() throws Exception {
        BackgroundNode head = new Troupe(home)
                .up(LOOPBACK, file("{time: 1h, notice_seconds: 300}").toString());
        String started = home.resolve("started").toString();
        String finish = home.resolve("finish").toString();
        try (Cluster cluster = Cluster.connect(head.address())) {
            Ref<byte[]> onlyRun = cluster.task().retries(0).submit(() -> {
                Files.createFile(Path.of(started));
                while (!Files.exists(Path.of(finish))) {
                    Thread.sleep(50);
                }
                return new byte[1 << 20];
            });
            await("the task runs", () -> Files.exists(Path.of(started)));
            String job = slurm.jobs().getFirst();

            slurm.run("scontrol", "update", "JobId=" + job, "TimeLimit=5");
            await(
                    "the node drains",
                    () -> !new Pilots(head).reasons(ClusterEvent.Kind.DRAIN).isEmpty());
            Files.createFile(Path.of(finish));
            Ref.await(List.of(onlyRun), 1, Duration.ofMinutes(1));

            await(
                    "the job is over",
                    () -> !slurm.jobs().contains(job)
                            && !new Pilots(head)
                                    .reasons(ClusterEvent.Kind.DRAINED)
                                    .isEmpty());
            assertEquals(1 << 20, onlyRun.get().length);
            assertEquals(List.of(), new Pilots(head).reasons(ClusterEvent.Kind.LOST));
            cluster.requestCapacity(List.of(Resources.cpus(1)));
            await("there is a job for 'down' to cancel", () -> !slurm.jobs().isEmpty());
        }
    }

    /** Pre-emption with a grace time signals a job's steps just as this scancel does. */
    @Test
    void workThatIsPreemptedIsNotBlamed() throws Exception {
        BackgroundNode head = new Troupe(home).up(LOOPBACK, file("{}").toString());
        String started = home.resolve("started").toString();
        String ran = home.resolve("ran").toString();
        try (Cluster cluster = Cluster.connect(head.address())) {
            Ref<Void> onlyRun = cluster.task().cpus(0.5).retries(0).run(() -> {
                Files.createFile(Path.of(started));
                Thread.currentThread().join();
            });
            var command = cluster.task()
                    .cpus(0.5)
                    .command(Command.of(
                            "sh", "-c", "[ -e \"$0\" ] || { touch \"$0\"; exec sleep 600; }; echo again", ran));
            await("both run", () -> Files.exists(Path.of(started)) && Files.exists(Path.of(ran)));

            slurm.run("scancel", "--signal=TERM", slurm.jobs().getFirst());

            String why = assertThrows(WorkerLostException.class, onlyRun::get).getMessage();
            assertTrue(why.contains("its node was told to stop"), why);
            assertEquals("again\n", command.get().stdout());
        }
    }

    @Test
    void aQueuedJobIsWithdrawnWhenItsWorkHasGone() throws Exception {
        Pilots.up(home, "type: slurm, slurm_conf: " + slurm.configuration, "{partition: closed}")
                .withdrawAJobWhoseWorkHasGone(slurm::jobs);
    }

    /** This Slurm has no accounting, without which it knows no other cluster. */
    @Test
    void aJobForAnotherClusterIsNotRunOnThisOne() throws Exception {
        ProcessBuilder up =
                new Troupe(home).command("up", "--port=0", LOOPBACK, file("{}").toString());
        up.environment().put("SLURM_CLUSTERS", "elsewhere");
        assertEquals(0, up.start().waitFor());
        BackgroundNode head = BackgroundNode.read(home.resolve("up")).orElseThrow();
        try (Cluster cluster = Cluster.connect(head.address())) {
            cluster.requestCapacity(List.of(Resources.cpus(1)));

            await(
                    "Slurm has refused",
                    () -> new Pilots(head)
                            .reasons(ClusterEvent.Kind.LAUNCH_FAILED)
                            .toString()
                            .contains("SLURM_CLUSTERS"));
            assertEquals(List.of(), slurm.jobs());
        }
    }

    @Test
    void aWrongSettingIsRefusedBeforeAnythingStarts() throws Exception {
        Troupe.Result result = new Troupe(home)
                .run("up", "--port=0", LOOPBACK, file("{partiton: main}").toString());

        assertTrue(
                result.code() == 1
                        && result.err().lines().count() == 1
                        && result.err()
                                .contains("node_config.partiton is not a known key here; did you mean partition?"),
                result::toString);
    }

    private BatchProvider open(Path configuration) throws IOException {
        return (BatchProvider) new PilotProvider.ForSlurm()
                .open(ProviderContext.of("direct", home)
                        .withSettings(
                                Map.of("slurm_conf", configuration.toString(), "log_directory", home.toString())));
    }

    private static Launch launch(String id, Map<String, ?> nodeConfig) {
        return Launch.of(id, "small", Resources.cpus(1), List.of("--seed-nodes=127.0.0.1:1"))
                .withNodeConfig(nodeConfig);
    }

    @Test
    void aRefusalComesInSlurmsWords() throws Exception {
        BatchProvider provider = open(slurm.configuration);

        String message = assertThrows(
                        IOException.class, () -> provider.launch(launch("refused", Map.of("partition", AWKWARD))))
                .getMessage();

        assertTrue(message.contains("invalid partition specified: " + AWKWARD), message);
    }

    @Test
    void aSetupThatFailsIsExplainedFromItsLog() throws Exception {
        BatchProvider provider = open(slurm.configuration);

        provider.launch(launch("broken", Map.of("setup", List.of("echo 'no such module' >&2", "false"))));
        await("the job has ended", () -> slurm.jobs().isEmpty());

        String reason = ((Standing.Ended) provider.standing("broken")).reason();
        assertTrue(
                reason.matches(
                        "Slurm's job \\d+ has ended as FAILED; its log is .*no such module.*the setup script failed with status 1"),
                reason);
    }

    @Test
    void aQueueThatCannotBeReadIsNotTakenForAnEmptyOne() throws Exception {
        BatchProvider provider = open(
                Files.writeString(home.resolve("slurm.conf"), Files.readString(slurm.configuration) + "NoSuchKey=1\n"));

        assertTrue(
                assertThrows(IOException.class, provider::running).getMessage().startsWith("squeue: "));
        assertThrows(IOException.class, () -> provider.stop("any"));
        assertThrows(IOException.class, () -> provider.standing("any"));
    }
}
