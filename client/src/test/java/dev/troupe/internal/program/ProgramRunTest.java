package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.CommandFailedException;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.tune.Params;
import dev.troupe.tune.Trial;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProgramRunTest {
    @TempDir
    Path folder;

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final FakeTrial trial = new FakeTrial();

    private static final class Stop extends Error {
        private static final long serialVersionUID = 1;
    }

    private static final class FakeTrial implements Trial {
        final List<Map<String, ? extends Number>> reports = new ArrayList<>();
        final List<Path> checkpoints = new ArrayList<>();
        Optional<Path> restored = Optional.empty();
        Runnable afterReport = () -> {};

        @Override
        public String id() {
            return "t7";
        }

        @Override
        public Params params() {
            return Params.of(Map.of("rate", 0.5));
        }

        @Override
        public int iteration() {
            return reports.size() + (restored.isPresent() ? 1 : 0);
        }

        @Override
        public void report(Map<String, ? extends Number> metrics) {
            reports.add(metrics);
            afterReport.run();
        }

        @Override
        public void report(Map<String, ? extends Number> metrics, Object checkpoint) {
            throw new AssertionError("a program's checkpoint is a folder");
        }

        @Override
        public void reportDirectory(Map<String, ? extends Number> metrics, Path folder) {
            checkpoints.add(folder);
            report(metrics);
        }

        @Override
        public <T> Optional<T> checkpoint(Class<T> type) {
            throw new AssertionError("a program's checkpoint is a folder");
        }

        @Override
        public Optional<Path> checkpointDirectory() {
            return restored;
        }
    }

    private void run(String script) throws IOException, InterruptedException {
        Files.writeString(folder.resolve("train.sh"), script);
        List<Template> command =
                Stream.of("sh", "train.sh", "{rate}").map(Template::new).toList();
        new ProgramRun(
                        new Program(List.of(command), Map.of("COLOUR", "red"), "loss"),
                        trial,
                        folder,
                        new PrintStream(output, true, UTF_8))
                .run();
    }

    private String failureOf(String script) {
        return assertThrows(CommandFailedException.class, () -> run(script)).getMessage();
    }

    @Test
    void onlyObjectsThatHoldTheMetricAreReports() throws Exception {
        run("""
                echo starting
                echo '{"epochs": 3}'
                echo '{"loss": NaN, "up": Infinity, "down": -Infinity, "note": "x", "deep": {"loss": 1}, "ok": true}'
                echo '{"loss": 1} and more'
                echo '{"loss": 2'
                printf '50%%\\r {"loss": 1e-3}\\r\\n'
                printf '{"loss": %s}' $1
                """);

        assertEquals(
                List.of(
                        Map.of("loss", Double.NaN, "up", Double.POSITIVE_INFINITY, "down", Double.NEGATIVE_INFINITY),
                        Map.of("loss", 0.001),
                        Map.of("loss", 0.5)),
                trial.reports);
        assertEquals("starting\n{\"epochs\": 3}\n{\"loss\": 1} and more\n{\"loss\": 2\n50%\n", output.toString(UTF_8));
    }

    @Test
    void noPartOfAnOverlongLineIsAReport() throws Exception {
        run("printf 'x%1100000s{\"loss\": 1}\\n' ''; echo '{\"loss\": 2}'");

        assertEquals(List.of(Map.of("loss", 2.0)), trial.reports);
    }

    @Test
    void aRestartedProgramFindsItsCheckpointAndNeedNotReport() throws Exception {
        trial.restored = Optional.of(folder.resolve("last"));
        run("echo $TROUPE_CHECKPOINT_DIR $TROUPE_TRIAL_ID $PYTHONUNBUFFERED $COLOUR");

        assertEquals(folder.resolve("last") + " t7 1 red\n", output.toString(UTF_8));
    }

    @Test
    void allThatCameBeforeAFailureIsReported() {
        String message = failureOf("""
                mkdir saved
                for i in $(seq 100); do echo '{"loss": 1, "checkpoint": "saved"}'; done
                echo out of luck >&2
                exit 3
                """);

        assertEquals("sh exited with code 3. Its standard error ends:\nout of luck", message);
        assertEquals(Collections.nCopies(100, folder.resolve("saved")), trial.checkpoints);
    }

    @Test
    void aProgramThatNeverReportsTheMetricFailsWithWhatItDidReport() {
        assertEquals(
                "sh never reported loss, only val_loss, epoch", failureOf("echo '{\"val_loss\": 1, \"epoch\": 1}'"));
        assertTrue(failureOf("echo \"{'loss': 1}\"").endsWith("such as {\"loss\": 0.5}, unlike {'loss': 1}"));
    }

    @Test
    void aCheckpointMustBeAFolder() {
        assertTrue(failureOf("echo '{\"loss\": 1, \"checkpoint\": \"train.sh\"}'")
                .startsWith("sh named the checkpoint 'train.sh', which is not a folder"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStopOrAnInterruptEndsTheProgramAndItsChildren(boolean interrupt) throws Exception {
        List<ProcessRecord> family = new ArrayList<>();
        trial.afterReport = () -> {
            Stream.of("loss", "child")
                    .map(name -> ProcessHandle.of(
                                    trial.reports.getFirst().get(name).longValue())
                            .orElseThrow())
                    .forEach(process -> family.add(ProcessRecord.of(process).orElseThrow()));
            if (!interrupt) {
                throw new Stop();
            }
            Thread.currentThread().interrupt();
        };

        Class<? extends Throwable> expected = interrupt ? InterruptedException.class : Stop.class;
        assertThrows(expected, () -> run("sleep 600 & echo \"{\\\"loss\\\": $$, \\\"child\\\": $!}\"; wait"));
        assertEquals(2, family.size());
        while (family.stream().anyMatch(ProcessRecord::isAlive)) {
            assertFalse(Thread.interrupted(), "the processes live on");
        }
    }
}
