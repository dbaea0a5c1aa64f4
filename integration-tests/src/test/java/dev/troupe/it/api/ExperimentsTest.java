package dev.troupe.it.api;

import static java.util.Collections.nCopies;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.SerializationException;
import dev.troupe.Strategy;
import dev.troupe.UnschedulableException;
import dev.troupe.internal.session.ProcessClient;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Params;
import dev.troupe.tune.Results;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import dev.troupe.tune.Trainable;
import dev.troupe.tune.Trial;
import dev.troupe.tune.TrialResult;
import dev.troupe.tune.TrialResult.Status;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExperimentsTest extends OnEmbeddedCluster {
    private static final Space X = Space.builder().uniform("x", 0, 1).build();

    private Experiment experiment(Trainable function) {
        return uncounted(function).trials(1);
    }

    private Experiment uncounted(Trainable function) {
        return Experiment.of(function)
                .space(X)
                .minimize("loss")
                .directory(folder.resolve("run"))
                .quiet();
    }

    private static TrialResult only(Results results) {
        assertEquals(1, results.trials().size());
        return results.trials().getFirst();
    }

    private static void countTo(int last, Trial trial) {
        for (int epoch = trial.checkpoint(Integer.class).orElse(0); epoch < last; epoch++) {
            trial.report(Map.of("loss", trial.params().getDouble("x") + 1.0 / (epoch + 1), "epoch", epoch), epoch + 1);
        }
    }

    @Test
    void eachGridPointRunsOnceAfterThePointsToTryFirst() throws IOException {
        Results results = uncounted(trial -> trial.report(Map.of(
                        "loss", trial.params().getInt("a") * trial.params().getInt("b"))))
                .space(Space.builder().grid("a", 1, 2, 3).grid("b", 10, 20).build())
                .tryFirst(Map.of("a", 3, "b", 20))
                .run(cluster());

        assertEquals(60, results.trials().getFirst().metric("loss"));
        assertEquals(
                List.of(10.0, 20.0, 20.0, 30.0, 40.0, 60.0, 60.0),
                results.trials().stream()
                        .map(trial -> trial.metric("loss"))
                        .sorted()
                        .toList());
        assertEquals(
                Params.of(Map.of("a", 1, "b", 10)), results.best().orElseThrow().params());
        assertEquals(
                8,
                Files.readAllLines(results.directory().resolve("results.csv")).size());
        assertTrue(Files.exists(results.directory().resolve("report.html")));
    }

    @Test
    void aTrialThatThrowsGoesOnFromItsCheckpointAndItsFilesHaveEachIterationOnce() throws IOException {
        Signal thrown = Signal.in(folder);
        Results results = experiment(trial -> {
                    countTo(2, trial);
                    trial.report(Map.of("loss", 7));
                    if (thrown.raise() <= 2) {
                        throw new IOException("flaky");
                    }
                })
                .maxFailures(2)
                .run(cluster());

        TrialResult trial = only(results);
        assertEquals(List.of(Status.COMPLETED, 2, 3), List.of(trial.status(), trial.failures(), trial.iterations()));
        assertEquals(Map.of("loss", 7.0, "epoch", 1.0), trial.metrics());
        assertEquals(Optional.of(2), trial.checkpoint(Integer.class));
        assertEquals(Optional.empty(), trial.error());
        assertEquals(
                3,
                Files.readAllLines(results.directory().resolve(trial.id() + "/result.json"))
                        .size());
        assertMentions(assertThrows(IllegalStateException.class, () -> trial.checkpoint(String.class)), "Integer");
    }

    @Test
    void aTrialThatFailsTooOftenHasItsStackAndFailFastEndsTheRun() {
        Results results = experiment(_ -> {
                    throw new IllegalStateException("diverged");
                })
                .trials(50)
                .maxConcurrent(1)
                .maxFailures(1)
                .failFast()
                .run(cluster());

        assertEquals(
                List.of(Status.FAILED, 2),
                List.of(only(results).status(), only(results).failures()));
        assertTrue(only(results).error().orElseThrow().matches("(?s).*diverged.*at .*ExperimentsTest.*"));
        assertEquals(Optional.empty(), results.best());
    }

    @Test
    void aTrialThatNeverReportsTheMetricFailsWithTheNamesThatItDid() {
        TrialResult trial = only(
                experiment(each -> each.report(Map.of("los", 1, "accuracy", 2))).run(cluster()));

        assertEquals(Optional.of("it never reported the metric \"loss\", only accuracy, los"), trial.error());
    }

    @Test
    void aFolderIsInTheDirectoryOnceReportReturnsAndComesBackWhole() throws IOException {
        Path scratch = folder;
        Path kept = folder.resolve("run/trial_00000");
        byte[] weights = new byte[3 << 20];
        new Random(1).nextBytes(weights);
        int hash = Arrays.hashCode(weights);
        Files.write(Files.createDirectories(scratch.resolve("model/layer 1")).resolve("w"), weights);
        TrialResult trial = only(experiment(each -> {
                    if (each.checkpointDirectory().isPresent()) {
                        byte[] read = Files.readAllBytes(
                                each.checkpointDirectory().get().resolve("layer 1/w"));
                        each.report(Map.of("loss", 0, "hash", Arrays.hashCode(read)));
                        return;
                    }
                    for (int i = 0; i < 3; i++) {
                        each.reportDirectory(Map.of("loss", 1), scratch.resolve("model"));
                    }
                    each.report(Map.of("loss", 1), "x".repeat((int)
                                    Files.size(kept.resolve("checkpoint_000002/layer 1/w"))));
                    each.reportDirectory(Map.of("loss", 1), scratch.resolve("model"));
                    throw new IOException("restart me");
                })
                .maxFailures(1)
                .keepCheckpoints(2)
                .run(cluster()));

        assertEquals(List.of(6, (double) hash), List.of(trial.iterations(), trial.metric("hash")));
        assertArrayEquals(
                weights,
                Files.readAllBytes(trial.checkpointDirectory().orElseThrow().resolve("layer 1/w")));
        assertEquals(
                List.of("checkpoint_000003", "checkpoint_000004"),
                Stream.of(kept.toFile().list())
                        .filter(name -> name.startsWith("checkpoint"))
                        .sorted()
                        .toList());
    }

    /** ray#23812 */
    @Test
    void nanRanksLastAndOnlyNanGivesNoBest() {
        Results mixed = experiment(
                        trial -> trial.report(Map.of("loss", trial.id().endsWith("0") ? Double.NaN : 5)))
                .trials(3)
                .maxConcurrent(1)
                .run(cluster());
        Results none = experiment(trial -> trial.report(Map.of("loss", Double.NaN)))
                .maximize("loss")
                .trials(12)
                .searcher(Searchers.tpe(1))
                .directory(folder.resolve("other"))
                .run(cluster());

        assertEquals("trial_00001", mixed.best().orElseThrow().id());
        assertEquals(12, none.trials().size());
        assertEquals(Optional.empty(), none.best());
    }

    @Test
    void aStoppedTrialIsNotBestWhileAnotherHasCompleted() {
        Results results = uncounted(trial -> {
                    for (double loss : trial.params().getString("name").equals("a")
                            ? List.of(0.5, 0.1, 0.4, 0.6)
                            : List.of(0.55, 0.9, 0.9, 0.9)) {
                        trial.report(Map.of("loss", loss));
                    }
                })
                .space(Space.builder().grid("name", "a", "b").build())
                .scheduler(Schedulers.asha(4))
                .maxConcurrent(1)
                .run(cluster());

        assertEquals(Status.STOPPED, results.trials().getLast().status());
        assertEquals("a", results.best().orElseThrow().params().getString("name"));
    }

    @Test
    void aTrialThatEndsStraightAfterAnExploitKeepsTheParametersOfItsMetrics() {
        Scheduler copier = (_, _) -> (trial, _, _, _) -> trial.equals("trial_00001")
                ? List.of(Decision.exploit(trial, "trial_00000", Params.of(Map.of("x", 0.5))))
                : List.of();
        Results results = experiment(trial -> countTo(1, trial))
                .tryFirst(Map.of("x", 1))
                .tryFirst(Map.of("x", 0))
                .trials(2)
                .maxConcurrent(1)
                .scheduler(copier)
                .run(cluster());

        TrialResult best = results.best().orElseThrow();
        assertEquals(List.of(0.0, 1.0), List.of(best.params().getDouble("x"), best.metric("loss")));
        assertEquals(Optional.empty(), best.checkpoint(Integer.class));
    }

    @Test
    void aSpaceThatIsDrawnFromNeedsANumberOfTrials() {
        Experiment drawn = uncounted(trial -> countTo(1, trial));

        assertMentions(assertThrows(IllegalArgumentException.class, () -> drawn.run(cluster())), "how many trials");
    }

    private static Trainable counting(int epochs) {
        return trial -> countTo(epochs, trial);
    }

    @Test
    void anotherFunctionOrVariableIsRefusedUnlessChangesAreAllowed() {
        var _ = experiment(counting(1)).run(cluster());
        Map.of(
                        "ran the function", experiment(trial -> countTo(2, trial)),
                        "the variable SCALE", experiment(counting(1)).env("SCALE", "2"))
                .forEach((reason, changed) -> assertMentions(
                        assertThrows(
                                IllegalArgumentException.class,
                                () -> changed.trials(2).run(cluster())),
                        reason));

        assertEquals(
                2, experiment(counting(1)).trials(2).run(cluster()).trials().size());
        assertEquals(
                3,
                experiment(trial -> countTo(2, trial))
                        .trials(3)
                        .allowChanges()
                        .run(cluster())
                        .trials()
                        .size());
    }

    /** ray#25239 */
    @Test
    void aTrialsTaskBorrowsItsCpu() {
        Results results = experiment(trial -> trial.report(Map.of(
                        "loss",
                        Cluster.current().task().cpus(2).submit(() -> 42).get())))
                .resources(Resources.cpus(2))
                .run(cluster());

        assertEquals(42, only(results).metric("loss"));
    }

    @Test
    void aTrialsActorRunsInItsSecondBundle() {
        Results results = experiment(trial -> trial.report(Map.of(
                        "loss",
                        Cluster.current()
                                .actor()
                                .resource("licence", 1)
                                .spawn(AtomicInteger::new)
                                .call(AtomicInteger::incrementAndGet)
                                .get())))
                .resources(
                        Strategy.PACK,
                        List.of(Resources.cpus(1), Resources.none().with("licence", 1)))
                .trials(3)
                .run(cluster());

        assertEquals(
                List.of(1.0, 1.0, 1.0),
                results.trials().stream().map(trial -> trial.metric("loss")).toList());
    }

    @Test
    void aTrialThatCrashesItsJvmFailsAndItsNeighbourDoesNot() {
        Signal neighbour = Signal.in(folder);
        Signal crashed = Signal.in(folder);
        Results results = experiment(trial -> {
                    if (trial.id().endsWith("0")) {
                        neighbour.await();
                        crashed.raise();
                        Runtime.getRuntime().halt(3);
                    }
                    neighbour.raise();
                    crashed.await(2);
                    trial.report(Map.of("loss", 1));
                })
                .trials(2)
                .run(cluster());

        assertEquals(
                Set.of("trial_00000 FAILED 1", "trial_00001 COMPLETED 0"),
                results.trials().stream()
                        .map(trial -> trial.id() + " " + trial.status() + " " + trial.failures())
                        .collect(Collectors.toSet()));
    }

    @Test
    void limitsOnIterationsAndATargetEndEndlessTrials() {
        Experiment endless = experiment(trial -> countTo(Integer.MAX_VALUE, trial))
                .tryFirst(Map.of("x", 0))
                .maxConcurrent(1);

        assertEquals(3, only(endless.trials(1).maxIterations(3).run(cluster())).iterations());
        Experiment aimed = endless.trials(9).target(0.2).directory(folder.resolve("aimed"));
        assertEquals(5, only(aimed.run(cluster())).iterations());
        assertEquals(5, only(aimed.run(cluster())).iterations());
    }

    @Test
    void aRunThatIsOutOfTimeOrInterruptedLeavesItsTrialsToTheNext() throws Exception {
        Signal waiting = Signal.in(folder);
        Signal go = Signal.in(folder);
        Experiment experiment = experiment(trial -> {
            countTo(2, trial);
            waiting.raise();
            go.await();
            trial.report(Map.of("loss", 0));
        });
        FutureTask<Results> first = new FutureTask<>(() -> experiment.run(cluster()));
        Thread thread = Thread.ofPlatform().start(first);
        waiting.await();
        assertMentions(assertThrows(IllegalStateException.class, () -> experiment.run(cluster())), "in use");
        thread.interrupt();
        assertInstanceOf(
                CancelledException.class,
                assertThrows(ExecutionException.class, first::get).getCause());

        TrialResult cut = only(experiment.timeLimit(Duration.ofMillis(100)).run(cluster()));
        go.raise();
        TrialResult whole = only(experiment.run(cluster()));

        assertEquals(List.of(Status.STOPPED, 2), List.of(cut.status(), cut.iterations()));
        assertEquals(List.of(Status.COMPLETED, 3, 0), List.of(whole.status(), whole.iterations(), whole.failures()));
    }

    @Test
    void anExperimentThatIsExtendedAfterATornLineTriesWhatOneLongRunWould() throws IOException {
        Experiment experiment = experiment(trial -> countTo(2, trial))
                .searcher(Searchers.tpe(7))
                .maxConcurrent(1);
        Path journal = experiment.trials(12).run(cluster()).directory().resolve("journal.jsonl");
        String text = Files.readString(journal);
        Files.writeString(journal, text.substring(0, text.lastIndexOf("\"checkpoint\"")));

        Results extended = experiment.trials(16).run(cluster());
        Results unbroken =
                experiment.trials(16).directory(folder.resolve("unbroken")).run(cluster());

        assertEquals(unbroken.trials().toString(), extended.trials().toString());
    }

    @Test
    void anotherSpaceGoalOrFormatIsRefusedAndTheDirectoryIsLeftUntouched() throws IOException {
        Experiment experiment = experiment(trial -> countTo(2, trial));
        Path journal = experiment.run(cluster()).directory().resolve("journal.jsonl");
        String sound = Files.readString(journal);
        Map<String, Callable<Experiment>> refusals = Map.of(
                "the parameter x was {uniform=[0.0, 1.0]}, and is now {uniform=[0.5, 2.0]}",
                () -> experiment.space(Space.builder().uniform("x", 0.5, 2).build()),
                "to minimize loss, not to maximize loss",
                () -> experiment.maximize("loss"),
                "has format 3, from a newer release",
                () -> after(Files.writeString(journal, sound.replace("\"format\":2", "\"format\":3")), experiment),
                "damaged at line 3",
                () -> after(Files.writeString(journal, sound.replace("\"added\"", "added")), experiment));

        refusals.forEach((reason, attempt) -> assertDoesNotThrow(() -> {
            Files.writeString(journal, sound + "{\"torn");
            Experiment refused = attempt.call();
            String before = listing();
            assertMentions(assertThrows(IllegalArgumentException.class, () -> refused.run(cluster())), reason);
            assertEquals(before, listing());
        }));
    }

    private static Experiment after(Path changed, Experiment experiment) {
        assertTrue(Files.exists(changed));
        return experiment;
    }

    private String listing() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.map(Path::toFile)
                    .sorted()
                    .map(file -> file + " " + file.length() + " " + file.lastModified())
                    .toList()
                    .toString();
        }
    }

    @Test
    void whatCannotWorkIsRefusedWithItsCause() throws IOException {
        Thread thread = Thread.currentThread();
        Experiment fine = experiment(trial -> countTo(1, trial));

        assertThrows(
                SerializationException.class,
                () -> experiment(_ -> thread.getName()).run(cluster()));
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class,
                        () -> fine.tryFirst(Map.of("y", 1)).run(cluster())),
                "y");
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class,
                        () -> Experiment.of(_ -> {}).run(cluster())),
                "minimize");
        assertFalse(Files.exists(folder.resolve("run")));
        assertMentions(
                assertThrows(
                        UnschedulableException.class,
                        () -> fine.resources(Resources.cpus(64)).trials(9).run(cluster())),
                "64");
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class,
                        () -> fine.searcher(_ -> Optional.of(Params.of(Map.of("x", 5.0))))
                                .run(cluster())),
                "the searcher chose");
        Files.writeString(folder.resolve("results.csv"), "mine");
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class,
                        () -> fine.directory(folder).run(cluster())),
                "results.csv");
    }

    @Test
    void hyperBandPausesAndResumesTrialsWithoutRepeatingAnIteration() {
        Signal iterations = Signal.in(folder);
        Results results = experiment(trial -> {
                    for (int epoch = trial.checkpoint(int.class).orElse(0); true; epoch++) {
                        iterations.raise();
                        trial.report(Map.of("loss", trial.params().getDouble("x")), epoch + 1);
                    }
                })
                .trials(17)
                .scheduler(Schedulers.hyperBand(9))
                .run(cluster());

        assertEquals(
                iterations.count(),
                results.trials().stream().mapToInt(TrialResult::iterations).sum());
        assertEquals(
                Set.of(1, 3, 9),
                results.trials().stream().map(TrialResult::iterations).collect(Collectors.toSet()));
        assertEquals(9, results.best().orElseThrow().iterations());
    }

    /** ray#9036 */
    @Test
    void aTrialThatExploitsAnotherHasItsCheckpointThoughTheDonorHasMovedOn() {
        Signal exploited = Signal.in(folder);
        Signal donated = Signal.in(folder);
        Signal movedOn = Signal.in(folder);
        Scheduler copier = (_, _) -> (trial, iteration, _, _) -> trial.equals("trial_00001") && iteration == 1
                ? List.of(Decision.exploit(trial, "trial_00000", Params.of(Map.of("x", 0.5))))
                : List.of();
        Results results = experiment(trial -> {
                    if (trial.id().equals("trial_00000")) {
                        trial.report(Map.of("loss", 1), 111);
                        donated.raise();
                        exploited.await();
                        trial.report(Map.of("loss", 1), 222);
                        movedOn.raise();
                    } else if (trial.iteration() == 0) {
                        donated.await();
                        trial.report(Map.of("loss", 9), 999);
                    } else {
                        exploited.raise();
                        movedOn.await();
                        trial.report(Map.of(
                                "loss",
                                trial.checkpoint(Integer.class).orElseThrow()
                                        + trial.params().getDouble("x")));
                    }
                })
                .trials(2)
                .scheduler(copier)
                .run(cluster());

        assertEquals(
                List.of(1.0, 111.5),
                results.trials().stream()
                        .map(trial -> trial.metric("loss"))
                        .sorted()
                        .toList());
    }

    @Test
    void anExperimentThatComesLaterDoesNotWaitForAllTheTrialsOfTheFirst() throws Exception {
        Signal started = Signal.in(folder);
        Signal secondIsDone = Signal.in(folder);
        Signal turn = Signal.in(folder);
        File claim = folder.resolve("claim").toFile();
        FutureTask<Results> first = new FutureTask<>(() -> experiment(trial -> {
                    // One ends when it is told to, and the others would hold their CPUs for ever.
                    started.raise();
                    (claim.createNewFile() ? turn : secondIsDone).await();
                    trial.report(Map.of("loss", 1));
                })
                .trials(6)
                .run(cluster()));
        Thread.ofPlatform().start(first);
        started.await(2);
        FutureTask<Results> second = new FutureTask<>(() -> experiment(trial -> countTo(1, trial))
                .trials(4)
                .directory(folder.resolve("second"))
                .run(cluster()));
        Thread.ofPlatform().start(second);
        ProcessClient heads = new ProcessClient(cluster());
        Eventually.holds(
                "all ten trials have asked for their groups",
                () -> heads.groups().size() == 10);
        turn.raise();

        assertEquals(4, second.get().trials().size());
        secondIsDone.raise();
        assertEquals(
                nCopies(6, Optional.empty()),
                first.get().trials().stream().map(TrialResult::error).toList());
    }
}
