package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.tune.Decision;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Params;
import dev.troupe.tune.Results;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import dev.troupe.tune.Trainable;
import dev.troupe.tune.Trial;
import dev.troupe.tune.TrialResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExperimentGoalsTest extends OnEmbeddedCluster {
    private Experiment experiment(Trainable function, Space.Builder space) {
        return Experiment.of(function)
                .space(space.build())
                .minimize("loss")
                .directory(folder.resolve("run"))
                .quiet();
    }

    private static void trade(Trial trial) {
        double x = trial.params().getDouble("x");
        trial.report(Map.of("loss", x, "speed", x == 3 ? 0 : x, "memory", 10 - x));
    }

    private static List<Object> xs(List<TrialResult> trials) {
        return trials.stream().map(trial -> trial.params().get("x")).toList();
    }

    @Test
    void theFrontHasTheFeasibleTrialsThatNoOtherBeats() throws IOException {
        Experiment experiment = experiment(
                        ExperimentGoalsTest::trade, Space.builder().grid("x", 1, 2, 3, 4))
                .maximize("speed")
                .atMost("memory", 8)
                .maxConcurrent(1);

        Results results = experiment.run(cluster());

        assertEquals(List.of(2, 4), xs(results.front()));
        assertEquals(results.front().getFirst(), results.best().orElseThrow());
        assertEquals(Map.of("x", 1.0), results.importance());
        assertEquals(
                List.of(
                        "trial_id,status,iterations,failures,loss,speed,memory,feasible,front,config/x,error",
                        "trial_00000,COMPLETED,1,0,1.0,1.0,9.0,False,False,1,",
                        "trial_00001,COMPLETED,1,0,2.0,2.0,8.0,True,True,2,"),
                Files.readAllLines(results.directory().resolve("results.csv")).subList(0, 3));
        assertEquals(
                Optional.empty(), experiment.atMost("memory", 1).run(cluster()).best());
        assertThrows(
                IllegalArgumentException.class,
                () -> experiment.minimize("speed").run(cluster()));
    }

    @Test
    void aTargetIsNotReachedByATrialThatBreaksAConstraint() {
        Results results = experiment(ExperimentGoalsTest::trade, Space.builder().grid("x", 1, 2, 4))
                .atMost("memory", 8)
                .target(2)
                .maxConcurrent(1)
                .run(cluster());

        assertEquals(List.of(1, 2), xs(results.trials()));
    }

    @Test
    void aTrialThatNeverReportsAnObjectiveFails() {
        TrialResult trial = experiment(
                        ExperimentGoalsTest::trade, Space.builder().grid("x", 1))
                .maximize("sped")
                .run(cluster())
                .trials()
                .getFirst();

        assertTrue(trial.error().orElseThrow().contains("never reported the metric \"sped\""));
    }

    @Test
    void anIterationIsJudgedByWhatWasKnownThenAndACheckpointHasItsOwnMetrics() {
        TrialResult best = experiment(
                        trial -> {
                            trial.report(Map.of("loss", 3, "memory", 3), "first");
                            trial.report(Map.of("loss", 2));
                            trial.report(Map.of("loss", 1, "memory", 9), "last");
                        },
                        Space.builder().grid("x", 1))
                .atMost("memory", 4)
                .rankByBest()
                .run(cluster())
                .best()
                .orElseThrow();

        assertEquals(Map.of("loss", 2.0, "memory", 3.0), best.bestMetrics());
        assertEquals(Optional.of("first"), best.bestCheckpoint(String.class));
        assertEquals(Map.of("loss", 3.0, "memory", 3.0), best.bestCheckpointMetrics());
    }

    @Test
    void aTargetThatWasNotReachedIsNotReachedByResuming() {
        Trainable late = trial -> {
            trial.report(Map.of("loss", 0.05));
            trial.report(Map.of("loss", 0.5, "memory", 1));
        };
        Function<Space.Builder, Integer> trialsIn = space -> experiment(late, space)
                .atMost("memory", 4)
                .target(0.1)
                .run(cluster())
                .trials()
                .size();

        assertEquals(1, trialsIn.apply(Space.builder().grid("x", 1)));
        assertEquals(2, trialsIn.apply(Space.builder().grid("x", 1, 2)));
    }

    @Test
    void aTrialMayBeRankedByItsBestValueAndKeepsThatCheckpoint() throws IOException {
        Experiment experiment = experiment(
                        trial -> {
                            List<Integer> losses =
                                    trial.params().getInt("x") == 1 ? List.of(5, 1, 7, 8, 9) : List.of(4, 3);
                            losses.forEach(loss -> trial.report(Map.of("loss", loss), "at " + loss));
                        },
                        Space.builder().grid("x", 1, 2))
                .rankByBest();

        for (int run = 0; run < 2; run++) {
            TrialResult best = experiment.run(cluster()).best().orElseThrow();

            assertEquals(
                    List.of(Map.of("loss", 1.0), Map.of("loss", 9.0)), List.of(best.bestMetrics(), best.metrics()));
            assertEquals(Optional.of("at 1"), best.bestCheckpoint(String.class));
            assertEquals(Optional.of("at 9"), best.checkpoint(String.class));
            try (Stream<Path> files = Files.list(folder.resolve("run").resolve(best.id()))) {
                assertEquals(2, files.filter(Files::isDirectory).count());
            }
        }
    }

    @Test
    void aWiderGridRunsOnlyItsNewPointsAndCannotBeNarrowedAgain() {
        Experiment narrow = experiment(
                ExperimentGoalsTest::trade, Space.builder().grid("y", "a", "b").grid("x", 1, 2));
        Experiment wide = narrow.space(
                Space.builder().grid("y", "a", "b").grid("x", 0, 1, 2).build());
        var _ = narrow.trials(3).run(cluster());
        var _ = wide.trials(4).run(cluster());

        List<TrialResult> trials = wide.run(cluster()).trials();

        assertEquals(6, trials.size());
        assertEquals(6, trials.stream().map(TrialResult::params).distinct().count());
        assertTrue(assertThrows(IllegalArgumentException.class, () -> narrow.run(cluster()))
                .getMessage()
                .contains("the parameter x was"));
    }

    @Test
    void aNewExperimentStartsFromAnothersTrialsAndNeedsThemOnlyOnce() throws IOException {
        Path old = experiment(ExperimentGoalsTest::trade, Space.builder().grid("x", 0, 2, 4, 5))
                .run(cluster())
                .directory();
        List<Integer> seen = new ArrayList<>();
        Experiment next = experiment(ExperimentGoalsTest::trade, Space.builder().integer("x", 1, 9))
                .directory(folder.resolve("next"))
                .startFrom(old)
                .maxConcurrent(1)
                .searcher(search -> {
                    seen.add(search.trials().size());
                    return Optional.of(Params.of(Map.of("x", 9)));
                });
        Experiment unfit =
                next.space(Space.builder().integer("x", 7, 9).build()).trials(1);
        assertTrue(assertThrows(IllegalArgumentException.class, () -> unfit.run(cluster()))
                .getMessage()
                .contains("none of its trials fits"));
        assertFalse(Files.exists(folder.resolve("next")));

        var _ = next.trials(2).run(cluster());
        Files.delete(old.resolve("journal.jsonl"));

        assertEquals(List.of(2, 9, 9), xs(next.trials(3).run(cluster()).trials()));
        assertEquals(List.of(4, 5), seen);
    }

    @Test
    void aSearchThatIsExtendedTriesWhatAWholeOneDoes() {
        for (Searcher searcher : List.of(Searchers.auto(5), Searchers.cmaEs(5))) {
            Experiment experiment = experiment(
                            ExperimentGoalsTest::trade,
                            Space.builder().uniform("x", 0, 1).logUniform("y", 1, 9))
                    .searcher(searcher)
                    .maxConcurrent(1);
            Experiment parts = experiment.directory(folder.resolve(searcher + " parts"));
            var _ = parts.trials(8).run(cluster());

            assertEquals(
                    xs(experiment
                            .directory(folder.resolve(searcher + " whole"))
                            .trials(14)
                            .run(cluster())
                            .trials()),
                    xs(parts.trials(14).run(cluster()).trials()));
        }
    }

    @Test
    void aTrialsLogHasWhatItPrintsAndWhyItFailedAndOneFileIsACheckpoint() throws IOException {
        String model = Files.writeString(folder.resolve("model.bin"), "weights").toString();
        TrialResult result = experiment(
                        trial -> {
                            System.out.println("before the report");
                            trial.reportDirectory(Map.of("loss", 1), Path.of(model));
                            System.err.print("last words");
                            throw new IOException("out of luck");
                        },
                        Space.builder())
                .run(cluster())
                .trials()
                .getFirst();

        String log = Files.readString(folder.resolve("run/trial_00000/trial.log"));
        assertTrue(log.matches("(?s).*starts.*before the report\n.*last words.*out of luck.*"), log);
        assertEquals(
                "weights",
                Files.readString(result.checkpointDirectory().orElseThrow().resolve("model.bin")));
    }

    @Test
    void theResultsTellAPrunedTrialFromAnInterruptedOne() throws IOException {
        Scheduler pauseAndPrune = (_, _) -> (trial, _, loss, _) ->
                loss == 5 ? List.of(Decision.stop(trial)) : loss == 4 ? List.of(Decision.pause(trial)) : List.of();

        var _ = experiment(ExperimentGoalsTest::trade, Space.builder().grid("x", 5, 4, 1))
                .scheduler(pauseAndPrune)
                .target(1)
                .maxConcurrent(1)
                .run(cluster());

        assertEquals(
                List.of("status", "STOPPED", "INTERRUPTED", "COMPLETED"),
                Files.readAllLines(folder.resolve("run/results.csv")).stream()
                        .map(line -> line.split(",", -1)[1])
                        .toList());
    }
}
