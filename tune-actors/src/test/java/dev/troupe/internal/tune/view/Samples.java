package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.view.Overview.Report;
import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** Made-up experiments to show. */
final class Samples {
    static final String MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\">";
    static final String ESCAPES = "a\033[2J\rb\u009b31m\007";

    private static final Space SPACE = Space.builder()
            .logUniform("lr", 1e-5, 1)
            .integer("layers", 1, 8)
            .choice("batch", 16, 32, 64, 128)
            .choice("optimizer", "sgd", "adam", "rmsprop")
            .when("optimizer", "sgd", Space.builder().uniform("momentum", 0, 1).build())
            .build();

    private Samples() {}

    static Row row(
            String id, State state, Map<String, ?> values, List<Map<String, Double>> metrics, @Nullable String error) {
        Params params = Params.of(values);
        List<Report> reports = new ArrayList<>();
        Map<String, Double> last = new LinkedHashMap<>();
        for (Map<String, Double> each : metrics) {
            int iteration = reports.size() + 1;
            String checkpoint = iteration % 2 == 0 ? "checkpoint_" + iteration : null;
            reports.add(new Report(
                    iteration, params, each, 1_700_000_000_000L + 1001L * iteration, 1001, "node-1", checkpoint));
            last.putAll(each);
        }
        return new Row(id, state, params, last, reports, error == null ? 0 : 1, error);
    }

    static Row row(String id, State state, double... losses) {
        List<Map<String, Double>> metrics =
                Arrays.stream(losses).mapToObj(loss -> Map.of("loss", loss)).toList();
        return row(id, state, Map.of("x", -1.5), metrics, state == State.FAILED ? "it broke\n\tat there" : null);
    }

    static Overview of(Row... rows) {
        return new Overview(
                "demo", Space.builder().build(), Goal.minimizing("loss"), rows.length, 0, 1500, List.of(rows));
    }

    /** Has the text wherever a user can put text. */
    static Overview saying(String text) {
        Row good = row("t1", State.COMPLETED, Map.of(text, text), List.of(Map.of(text, 1.0)), null);
        Row bad = row("t2", State.FAILED, Map.of(text, text), List.of(), text + "\n" + text);
        return new Overview(
                text,
                Space.builder().choice(text, text).build(),
                Goal.NONE.with(new Goal.Objective(text, false)),
                2,
                0,
                10,
                List.of(good, bad));
    }

    /** A search that stops poor trials early, in which some diverge and every 23rd fails. */
    static Overview search(int trials, int iterations) {
        Random random = new Random(1);
        List<Row> rows = new ArrayList<>();
        for (int i = 1; i <= trials; i++) {
            double exponent = -5 * random.nextDouble();
            int layers = 1 + random.nextInt(8);
            String optimizer = List.of("sgd", "adam", "rmsprop").get(random.nextInt(3));
            Map<String, Object> params = new LinkedHashMap<>();
            params.put("lr", Math.pow(10, exponent));
            params.put("layers", layers);
            params.put("batch", 16 << random.nextInt(4));
            params.put("optimizer", optimizer);
            if (optimizer.equals("sgd")) {
                params.put("momentum", random.nextDouble());
            }
            double floor = 0.05 + 0.2 * Math.pow(exponent + 2.7, 2) + 0.03 * Math.abs(layers - 5);
            int length = floor > 0.5 ? (iterations + 2) / 3 : iterations;
            List<Map<String, Double>> metrics = new ArrayList<>();
            for (int step = 1; step <= length; step++) {
                double loss = floor + 2 * Math.exp(-6.0 * step / iterations) + 0.04 * random.nextDouble();
                metrics.add(
                        Map.of("loss", exponent > -0.2 && step > 2 ? Double.NaN : loss, "accuracy", 1 / (1 + loss)));
            }
            String error =
                    i % 23 == 0 ? "java.lang.OutOfMemoryError: Java heap space\n\tat Train.step(Train.java:41)" : null;
            State ended = length < iterations ? State.STOPPED : State.COMPLETED;
            rows.add(row("t" + i, error == null ? ended : State.FAILED, params, metrics, error));
        }
        return new Overview("digits", SPACE, Goal.minimizing("loss"), trials, 0, 754_000, rows);
    }
}
