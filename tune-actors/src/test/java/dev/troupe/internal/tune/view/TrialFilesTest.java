package dev.troupe.internal.tune.view;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrialFilesTest {
    private static final List<String> FILES = List.of("params.json", "result.json", "progress.csv");

    @TempDir
    Path temp;

    @Test
    void appendingGivesWhatWritingGivesThroughNewMetricsRollbacksTornLinesAndChangedParams() throws IOException {
        Random random = new Random(3);
        List<Map<String, Double>> metrics = new ArrayList<>();
        Path grown = temp.resolve("a/grown");
        Path whole = temp.resolve("whole");
        for (int step = 0; step < 150; step++) {
            int event = step == 0 ? -1 : random.nextInt(12);
            if (event == 0) {
                metrics.subList(random.nextInt(metrics.size()), metrics.size()).clear();
            } else if (event == 1 || event == 2) {
                Files.writeString(grown.resolve(FILES.get(event)), "1,2", StandardOpenOption.APPEND);
            } else if (event == 3) {
                metrics.add(Map.of("missed", 1.0));
            }
            metrics.add(Map.of("loss", random.nextDouble(), "é,\"" + random.nextInt(4), Double.NaN));
            Row row = Samples.row(
                    "t", event == 4 ? State.COMPLETED : State.RUNNING, Map.of("x", step / 40), metrics, null);

            TrialFiles.append(grown, row);
            TrialFiles.write(whole, row);

            for (String name : FILES) {
                assertEquals(
                        Files.readString(whole.resolve(name)), Files.readString(grown.resolve(name)), "step " + step);
            }
        }
    }

    @Test
    void anOrdinaryReportIsAddedInPlace() throws IOException {
        TrialFiles.append(temp, Samples.row("t", State.RUNNING, 3));
        Object before = identity(temp.resolve("result.json"));

        TrialFiles.append(temp, Samples.row("t", State.COMPLETED, 3, 2));

        assertEquals(before, identity(temp.resolve("result.json")));
        assertEquals(2, Files.readAllLines(temp.resolve("result.json")).size());
        assertTrue(Files.readString(temp.resolve("progress.csv")).endsWith(",node-1,1.001,2.002\n"));
    }

    @Test
    void aMetricNeverTakesTheColumnOfAFieldOrOfAnotherMetric() throws IOException {
        Map<String, Double> metrics = Map.of("done", 1.0, "metrics/done", 2.0, "metrics/map", 3.0);

        TrialFiles.write(temp, Samples.row("t", State.RUNNING, Map.of(), List.of(metrics), null));

        String csv = Files.readString(temp.resolve("progress.csv"));
        assertTrue(csv.startsWith("metrics/done,metrics/metrics/done,metrics/map,timestamp,"), csv);
    }

    private static Object identity(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }
}
