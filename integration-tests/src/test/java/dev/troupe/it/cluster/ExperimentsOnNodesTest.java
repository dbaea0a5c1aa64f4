package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import dev.troupe.testkit.TestWorker;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Results;
import dev.troupe.tune.TrialResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ExperimentsOnNodesTest {
    private static final int EPOCHS = 12;

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(
            NodeConfig.head("head").cpus(0),
            NodeConfig.node("a").cpus(2),
            NodeConfig.node("b").cpus(2));

    @TempDir
    Path folder;

    /** Each trial waits at the gates after its third, sixth and ninth checkpoint. */
    private FutureTask<Results> begin(List<Gate> gates, Gate epochs) {
        Cluster cluster = nodes.connect();
        Experiment experiment = Experiment.of(trial -> {
                    for (int epoch = trial.checkpoint(long[].class)
                                    .map(state -> (int) state[0])
                                    .orElse(0);
                            epoch < EPOCHS;
                            epoch++) {
                        if (epoch % 3 == 0 && epoch > 0 && epoch / 3 <= gates.size()) {
                            gates.get(epoch / 3 - 1).pass();
                        }
                        epochs.sign();
                        long[] state = new long[20_000];
                        state[0] = epoch + 1L;
                        trial.report(Map.of("loss", 1.0 / (epoch + 1)), state);
                    }
                })
                .minimize("loss")
                .trials(4)
                .directory(folder.resolve("run"))
                .quiet();
        FutureTask<Results> run = new FutureTask<>(() -> experiment.run(cluster));
        Thread.ofPlatform().daemon().start(run);
        return run;
    }

    private static void awaitAll(Gate gate) {
        TestCluster.await("all trials wait at a gate", () -> gate.arrivals().size() >= 4);
    }

    private static void assertNothingWasLostOrRepeated(Results results, Gate epochs) {
        assertEquals(
                Collections.nCopies(4, List.of(TrialResult.Status.COMPLETED, EPOCHS, 0)),
                results.trials().stream()
                        .map(trial -> List.of(trial.status(), trial.iterations(), trial.failures()))
                        .toList());
        assertEquals(4 * EPOCHS, epochs.arrivals().size());
    }

    /** ray#34508 */
    @Test
    void trialsFinishFromTheirCheckpointsWhileNodeAfterNodeIsKilled() throws Exception {
        List<Gate> gates = List.of(Gate.in(folder), Gate.in(folder), Gate.in(folder));
        Gate epochs = Gate.in(folder);
        FutureTask<Results> run = begin(gates, epochs);

        for (int round = 0; round < gates.size(); round++) {
            awaitAll(gates.get(round));
            TestNode victim = nodes.node(round % 2 == 0 ? "a" : "b");
            List<TestWorker> workers = victim.workers();
            victim.kill();
            TestCluster.await(
                    "its workers have gone with it", () -> workers.stream().noneMatch(TestWorker::isAlive));
            gates.get(round).open();
            victim.restart();
        }

        assertNothingWasLostOrRepeated(run.get(), epochs);
    }

    @Test
    void anExperimentSurvivesAHeadChangeAndGivesAllBack() throws Exception {
        Gate gate = Gate.in(folder);
        Gate epochs = Gate.in(folder);
        FutureTask<Results> run = begin(List.of(gate), epochs);
        awaitAll(gate);

        nodes.node("head").kill();
        gate.open();
        nodes.node("head").restart();

        assertEquals(
                Collections.nCopies(4, List.of(EPOCHS, 0)),
                run.get().trials().stream()
                        .map(trial -> List.of(trial.iterations(), trial.failures()))
                        .toList());
        Cluster other = nodes.connect();
        other.group().bundles(4, Resources.cpus(1)).reserve().ready().get(Duration.ofSeconds(30));
    }

    /** ray#30861 */
    @Test
    void aRunThatIsKilledWithItsClusterResumesWithItsHistoryAndItsRungs() throws Exception {
        String source = """
                import dev.troupe.tune.*;
                void main(String[] args) {
                    try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
                        boolean hangs = args.length > 1;
                        Results results = Experiment.of(trial -> {
                                    for (int epoch = trial.checkpoint(Integer.class).orElse(0); epoch < 9; epoch++) {
                                        if (hangs && trial.id().endsWith("07")) {
                                            IO.println("at trial 7");
                                            new CountDownLatch(1).await();
                                        }
                                        trial.report(Map.of("loss", Math.abs(trial.params().getDouble("x") - 0.3)), epoch + 1);
                                    }
                                })
                                .space(Space.builder().uniform("x", 0, 1).build()).minimize("loss").trials(20).maxConcurrent(1)
                                .searcher(Searchers.tpe(3)).scheduler(Schedulers.asha(9, 1, 3))
                                .directory(Path.of(args[0])).run(cluster);
                        results.trials().forEach(trial -> IO.println(trial.params() + " " + trial.iterations()));
                    }
                }
                """;
        String app = Files.writeString(
                        folder.resolve("Search.java"), "import module java.base;\nimport dev.troupe.*;\n" + source)
                .toString();
        String broken = folder.resolve("broken").toString();
        try (Program first = new Program(folder, nodes.home(), "run", app, broken, "hang")) {
            first.awaitOutput("at trial 7");
        }

        try (Program resumed = new Program(folder, nodes.home(), "run", app, broken);
                Program unbroken = new Program(
                        folder,
                        nodes.home(),
                        "run",
                        app,
                        folder.resolve("unbroken").toString())) {
            assertEquals(20, resumed.output().lines().distinct().count());
            assertEquals(unbroken.output(), resumed.output());
            assertTrue(resumed.output().lines().skip(8).anyMatch(line -> line.endsWith(" 1")));
        }
    }
}
