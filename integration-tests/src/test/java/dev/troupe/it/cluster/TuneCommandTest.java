package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.Ports;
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
        assertEquals(result(11, 2), json(ended.out()));
        assertMentions(ended.err(), "training 0.00001");
    }

    @Test
    void aMetricThatIsNeverReportedFailsWithTheNamesThatAre() throws Exception {
        write("maximize: accuracy\ntrials: 1");

        Shell.Ended ended = shell("local").run("troupe tune --json project/experiment.yaml");

        assertEquals(1, ended.code(), ended::toString);
        assertEquals(json("{\"best\": null, \"trials\": 1, \"failed\": 1}"), json(ended.out()));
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

        int port = Ports.findFree(Set.of());
        Shell there = shell("127.0.0.1:" + port);
        Program head =
                new Program(folder, there.home(), "node", "--head", "--port=" + port, "--object-store-memory=16m");
        try {
            head.awaitOutput("ready");
            String id = there.output("troupe tune --detach --json project/experiment.yaml")
                    .strip();
            there.output("troupe wait --output fetched " + id);

            String log = there.output("troupe logs " + id);
            assertEquals(result(11, 2), json(log.substring(log.indexOf("{\n"))));
            assertEquals(3, there.read("fetched/runs/first/results.csv").lines().count());
            assertFalse(Files.exists(folder.resolve("fetched/train")));
        } finally {
            head.process.destroy();
            head.process.waitFor();
        }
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
