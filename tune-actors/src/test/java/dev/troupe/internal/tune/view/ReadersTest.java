package dev.troupe.internal.tune.view;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import dev.troupe.tune.Space;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs {@code chromium} on the PATH, and pandas in {@code python3} or in the Python that {@code PANDAS_PYTHON} names. */
@Tag("servers")
class ReadersTest {
    @TempDir
    Path temp;

    @Test
    void pandasReadsEveryFile() throws Exception {
        List<Map<String, Double>> metrics = List.of(
                Map.of("loss", 1e-5, "timestamp", 7.0),
                Map.of("loss", Double.NaN),
                Map.of("loss", Double.NEGATIVE_INFINITY, "a,\"b\"\né", 2.5));
        Map<String, Object> params = Map.of("lr", -0.5, "note", "x,\"y\"\nz", "sizes", List.of(1, 2));
        for (int reports = 1; reports < 3; reports++) {
            TrialFiles.append(temp, Samples.row("t1", State.RUNNING, params, metrics.subList(0, reports), null));
        }
        Row row = Samples.row("t1", State.COMPLETED, params, metrics, null);
        TrialFiles.append(temp, row);
        ResultsCsv.write(temp.resolve("results.csv"), Samples.of(row, Samples.row("t2", State.FAILED)));

        String printed = run(List.of(Objects.requireNonNullElse(System.getenv("PANDAS_PYTHON"), "python3"), "-c", """
                import json, pandas as pd
                result = pd.read_json("result.json", lines=True)
                for frame in result, pd.read_csv("progress.csv"):
                    print(*frame.loss, *frame.done, *frame.training_iteration, round(frame.time_total_s[2], 3),
                          int(frame["metrics/timestamp"][0]), frame['a,"b"\\n\\xe9'][2], frame.checkpoint_dir_name[1])
                print(result.config[0] == json.load(open("params.json")))
                trials = pd.read_csv("results.csv")
                print(*trials.status, trials["config/lr"][0], repr(trials["config/note"][0]), trials["config/sizes"][0])
                """));

        assertEquals("""
                1e-05 nan -inf False False True 1 2 3 3.003 7 2.5 checkpoint_2
                1e-05 nan -inf False False True 1 2 3 3.003 7 2.5 checkpoint_2
                True
                COMPLETED FAILED -0.5 'x,"y"\\nz' [1,2]
                """, printed);
    }

    @Test
    void chromiumDrawsTheFrontAndWhatMattered() throws Exception {
        List<Row> rows = IntStream.rangeClosed(1, 4)
                .mapToObj(x -> Samples.row(
                        "t" + x,
                        State.COMPLETED,
                        Map.of("x", x, "y", x % 2),
                        List.of(Map.of("loss", 1.0 * x, "speed", x == 3 ? 0.0 : x)),
                        null))
                .toList();
        Goal goal = Goal.minimizing("loss")
                .with(new Goal.Objective("speed", true))
                .with(new Goal.Constraint("loss", false, 2));

        String page = drawn(
                new Overview(
                        "demo",
                        Space.builder().integer("x", 1, 4).integer("y", 0, 1).build(),
                        goal,
                        4,
                        0,
                        1,
                        rows),
                "");

        assertTrue(page.contains("Best trial: t2<") && page.contains("Orange is the front: 2 trials"), page);
        assertTrue(page.contains(">What mattered<") && page.contains(">broken<"), page);
    }

    @Test
    void chromiumDrawsTheChartsAndSortsTheTable() throws Exception {
        Overview overview = Samples.search(30, 6);
        Row worst = overview.trials().stream()
                .filter(row -> !Double.isNaN(overview.loss(row)))
                .max(Comparator.comparingDouble(overview::loss))
                .orElseThrow();

        String page = drawn(overview, "for (const _ of [1, 2]) document.querySelector('th [title=loss]').click()");

        assertTrue(page.contains("Best trial: " + overview.best().orElseThrow().id() + "<"), page);
        assertEquals(3, page.split("<svg", -1).length - 1);
        assertEquals(3, page.split("class=\"trial \\w* best\"", -1).length - 1);
        assertTrue(
                page.contains(">log</text>") && page.contains(">rmsprop</text>") && page.contains(">none</text>"),
                page);
        assertTrue(page.split("</td>", 2)[0].endsWith(">" + worst.id()), page);
        assertTrue(page.contains("Train.java:41"), page);
    }

    @Test
    void chromiumShowsMarkupAsText() throws Exception {
        String page = drawn(
                Samples.saying(Samples.MARKUP),
                "document.querySelector('main').append(document.images.length + ' images')");

        assertTrue(page.contains("<h1>" + Samples.MARKUP.replace("<", "&lt;").replace(">", "&gt;") + "</h1>"), page);
        assertTrue(page.contains("<h2>Failures</h2>") && page.endsWith(">0 images"), page);
    }

    @Test
    void chromiumSaysSoWhenThereIsNothingToDraw() throws Exception {
        String page = drawn(Samples.of(Samples.row("t1", State.COMPLETED, Double.NaN)), "");

        assertTrue(page.contains("No best trial") && page.contains("no finite value of loss"), page);
    }

    /** Returns the page's main element, after its own script and then this one have run. */
    private String drawn(Overview overview, String script) throws Exception {
        Path file = temp.resolve("report.html");
        ReportPage.write(file, overview);
        Files.writeString(file, "<script>" + script + "</script>", StandardOpenOption.APPEND);
        List<String> command = new ArrayList<>(List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + temp.resolve("profile"),
                "--dump-dom",
                file.toUri().toString()));
        if (System.getProperty("user.name").equals("root")) {
            command.add(1, "--no-sandbox");
        }
        String page = run(command);
        String main = page.substring(page.indexOf("<main>"), page.indexOf("</main>"));
        assertFalse(main.matches("(?s).* d=\"[^\"]*(NaN|Infinity).*"), main);
        return main;
    }

    private String run(List<String> command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(temp.toFile())
                .redirectOutput(temp.resolve("out").toFile())
                .redirectError(temp.resolve("err").toFile())
                .start();
        try {
            assertTrue(process.waitFor(60, TimeUnit.SECONDS), command.getFirst() + " hangs");
        } finally {
            process.destroyForcibly();
        }
        assertEquals(0, process.exitValue(), Files.readString(temp.resolve("err")));
        return Files.readString(temp.resolve("out"));
    }
}
