package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class TuneCommandTest {
    /** Reports twice with a checkpoint. Its first attempt does {@code $BETWEEN} between the two. */
    private static final String TRAIN = """
            #!/bin/sh
            [ ! -e runs/first ] || exit 9
            report() {
              mkdir "saved$1" && echo "$1" > "saved$1/step"
              echo "{\\"loss\\": $2, \\"step\\": $1, \\"checkpoint\\": \\"saved$1\\"}"
            }
            if [ -z "$TROUPE_CHECKPOINT_DIR" ]; then
              echo "training $1"
              report 1 9
              eval "$BETWEEN"
              report 2 "$1"
            else
              report $(($(cat "$TROUPE_CHECKPOINT_DIR/step") + 10)) "$1"
            fi
            """;

    @TempDir
    Path folder;

    private Shell shell(String cluster) {
        return new Shell(folder, folder.resolve("home"), cluster);
    }

    private void write(String more) throws IOException {
        Path project = Files.createDirectories(folder.resolve("project"));
        assertTrue(Files.writeString(project.resolve("train"), TRAIN).toFile().setExecutable(true));
        Files.writeString(project.resolve("experiment.yaml"), """
                command: [./train, "{x}"]
                space: {x: {grid: [3, 1e-5]}}
                directory: runs/first
                """ + more);
    }

    private static JsonNode json(String text) throws IOException {
        return new ObjectMapper()
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .readTree(text);
    }

    /** Returns a result less what differs from run to run, which has a test of its own. */
    private static JsonNode counts(String text) throws IOException {
        ObjectNode result = (ObjectNode) json(text);
        if (result.get("best") instanceof ObjectNode best) {
            best.remove(List.of("id", "status", "checkpoint"));
        }
        return result.remove(List.of("front", "importance", "directory"));
    }

    private static JsonNode result(int step, int trials) throws IOException {
        return json("""
                {"best": {"params": {"x": 1e-5}, "metrics": {"loss": 1e-5, "step": %d.0}}, "trials": %d, "failed": 0}
                """.formatted(step, trials));
    }

    @Test
    void aProgramThatFailsGoesOnFromItsCheckpointAndOnlyTheResultIsOnStandardOutput() throws Exception {
        write("minimize: loss\nmax_failures: 1\nenv: {BETWEEN: exit 1}");

        Shell.Ended ended = shell("local").run("troupe tune --json project/experiment.yaml");

        assertEquals(0, ended.code(), ended::toString);
        assertEquals(result(11, 2), counts(ended.out()));
        assertMentions(ended.err(), "training 1e-5");
        JsonNode result = json(ended.out());
        Path directory = Path.of(result.get("directory").asText());
        Path trial = directory.resolve(result.at("/best/id").asText());
        assertTrue(Files.isSameFile(folder.resolve("project/runs/first"), directory));
        assertEquals("COMPLETED", result.at("/best/status").asText());
        assertEquals(
                trial.resolve("checkpoint_000001").toString(),
                result.at("/best/checkpoint").asText());
        assertEquals(json("[" + result.get("best") + "]"), result.get("front"));
        assertEquals(json("{}"), result.get("importance"));
        assertMentions(Files.readString(trial.resolve("trial.log")), "training 1e-5", "from checkpoint_000000");
    }

    @Test
    void aMetricThatIsNeverReportedFailsWithTheNamesThatAre() throws Exception {
        write("maximize: accuracy\ntrials: 1");

        Shell.Ended ended = shell("local").run("troupe tune --json project/experiment.yaml");

        assertEquals(1, ended.code(), ended::toString);
        assertEquals(json("{\"best\": null, \"trials\": 1, \"failed\": 1}"), counts(ended.out()));
        assertMentions(ended.err(), "never reported accuracy, only loss, step");
        assertFalse(ended.err().contains("\tat "), ended.err());
    }

    @Test
    void aSignalEndsTheProgramsAndADetachedRunResumesThemFromTheirCheckpoints() throws Exception {
        write("minimize: loss\nenv: {BETWEEN: 'sleep 600 & echo $! >> " + folder.resolve("pids") + "; wait'}");
        Shell here = shell("local");
        Process tuning = here.start("exec troupe tune --cpus 2 project/experiment.yaml");
        List<ProcessRecord> sleepers;
        try {
            sleepers = here.awaitProcesses("pids", 2);
            TestCluster.await(
                    "both trials have reported",
                    () -> Stream.of("trial_00000", "trial_00001")
                            .allMatch(trial -> here.read("project/runs/first/" + trial + "/result.json")
                                    .contains("loss")));
        } finally {
            tuning.destroy();
        }
        Shell.Ended ended = here.await(tuning);
        assertEquals(143, ended.code(), ended::toString);
        Shell.awaitEnd(sleepers);

        int port = FreePorts.findFree(Set.of());
        Shell there = shell("127.0.0.1:" + port);
        Program head =
                new Program(folder, there.home(), "node", "--head", "--port=" + port, "--object-store-memory=16m");
        try {
            head.awaitOutput("ready");
            String id = there.output("troupe tune --detach --json project/experiment.yaml")
                    .strip();
            there.output("troupe wait --output fetched " + id);

            String log = there.output("troupe logs " + id);
            assertEquals(result(11, 2), counts(log.substring(log.indexOf("{\n"))));
            assertEquals(3, there.read("fetched/runs/first/results.csv").lines().count());
            assertFalse(Files.exists(folder.resolve("fetched/train")));
        } finally {
            head.process.destroy();
            head.process.waitFor();
        }
    }

    @Test
    void valuesStayAsTypedAndAResumeNoticesWhatHasChanged() throws Exception {
        Files.writeString(folder.resolve("train.sh"), "echo got $1; echo \"{\\\"loss\\\": ${#1}}\"\n");
        String file = """
                command: [sh, train.sh, "{x}"%s]
                space: {x: {grid: [3.10, 3.1, 1e3]}}
                maximize: loss
                max_concurrent: 1
                directory: runs
                trials: %d
                """;
        Path yaml = Files.writeString(folder.resolve("experiment.yaml"), file.formatted("", 1));
        Shell shell = shell("local");
        assertMentions(shell.output("troupe tune --json experiment.yaml"), "\"x\" : 3.10");

        Files.writeString(yaml, file.formatted(", --fast", 3));
        Shell.Ended refused = shell.run("troupe tune experiment.yaml");
        assertEquals(1, refused.code(), refused::toString);
        assertMentions(refused.err(), "--allow-changes");

        Shell.Ended mixed = shell.run("echo >> train.sh; troupe tune --allow-changes experiment.yaml");
        assertMentions(mixed.out(), "x=3.10");
        assertMentions(mixed.err(), "code has changed", "train.sh", "got 1e3");
        assertEquals(
                List.of("config/x", "3.10", "3.1", "1e3"),
                shell.read("runs/results.csv")
                        .lines()
                        .map(line -> line.split(",", -1)[5])
                        .toList());
    }

    @Test
    void aProgramThatTheRunsEndStopsHasLongerThanACancelledTask() throws Exception {
        Files.writeString(folder.resolve("train.sh"), """
                trap 'sleep 3; touch "$MARKS/tidied"; exit' TERM
                if [ $1 = 0 ]; then
                  until [ -e "$MARKS/ready" ]; do sleep 0.1; done
                  echo '{"loss": 0}'
                else
                  touch "$MARKS/ready"; sleep 600
                fi
                """);
        Files.writeString(folder.resolve("experiment.yaml"), """
                command: [sh, train.sh, "{x}"]
                space: {x: {grid: [0, 1]}}
                minimize: loss
                target: 0
                env: {MARKS: %s}
                """.formatted(folder));

        shell("local").output("troupe tune --cpus 2 experiment.yaml");

        assertTrue(Files.exists(folder.resolve("tidied")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "2"})
    void aStoredExperimentOpensAndIsExtended(String format) throws Exception {
        Shell shell = shell("local");
        shell.output("cp -R " + Program.CHECKOUT + "/integration-tests/samples/experiment-" + format + "/. .");

        JsonNode result = json(
                shell.output("sed -i 's/trials: 2/trials: 3/' experiment.yaml && troupe tune --json experiment.yaml"));

        assertEquals(json("{\"rate\": 1e-3, \"bias\": \"True\"}"), result.at("/best/params"));
        assertEquals(
                List.of(3, 0),
                List.of(result.get("trials").asInt(), result.get("failed").asInt()));
    }

    @Test
    @Tag("servers")
    void thePythonExampleLearns() throws Exception {
        String example = "cp " + Program.CHECKOUT + "/examples/tune-python/*.* .";

        JsonNode result = json(shell("local").output(example + " && troupe tune --json experiment.yaml"));

        assertEquals(0, result.get("failed").asInt());
        assertTrue(result.at("/best/metrics/accuracy").asDouble() > 0.9, result::toString);
    }
}
