package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.tune.search.Goal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Writes one row for each trial. Text that a spreadsheet would run as a formula gets an apostrophe in front; numbers never
 * do.
 */
public final class ResultsCsv {
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r]|\\s*[=+@-]");
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?");

    private ResultsCsv() {}

    /** Replaces the file atomically. */
    public static void write(Path file, Overview overview) throws IOException {
        List<String> metrics = Columns.metrics(overview);
        Set<String> parameters = Columns.parameters(overview).keySet();
        Map<String, Function<Overview.Row, String>> verdicts = verdicts(overview);
        StringBuilder csv = new StringBuilder(header(metrics, verdicts.keySet(), parameters));
        for (Overview.Row row : overview.trials()) {
            StringJoiner cells = new StringJoiner(",", "", "\n")
                    .add(inert(row.id()))
                    .add(row.state().name())
                    .add(Integer.toString(row.reports().size()))
                    .add(Integer.toString(row.failures()));
            for (String metric : metrics) {
                cells.add(FileFormats.cell(row.metrics().get(metric)));
            }
            verdicts.values().forEach(verdict -> cells.add(verdict.apply(row)));
            for (String name : parameters) {
                Object value = row.params().asMap().getOrDefault(name, "");
                cells.add(value instanceof Number ? value.toString() : inert(FileFormats.text(value)));
            }
            csv.append(cells.add(inert(DisplayText.gist(row.error()))));
        }
        AtomicFile.replace(file, csv.toString().getBytes(UTF_8));
    }

    /** Returns the columns that only some goals have. */
    private static Map<String, Function<Overview.Row, String>> verdicts(Overview overview) {
        Goal goal = overview.goal();
        Map<String, Function<Overview.Row, String>> columns = new LinkedHashMap<>();
        for (String metric : goal.byBest() ? goal.metrics() : List.<String>of()) {
            columns.put("best/" + metric, row -> FileFormats.cell(row.scores().get(metric)));
        }
        if (!goal.constraints().isEmpty()) {
            columns.put("feasible", row -> goal.isMetBy(row.scores()) ? "True" : "False");
        }
        if (goal.objectives().size() > 1) {
            Set<String> front = overview.front().stream().map(Overview.Row::id).collect(Collectors.toSet());
            columns.put("front", row -> front.contains(row.id()) ? "True" : "False");
        }
        return columns;
    }

    private static String header(List<String> metrics, Set<String> verdicts, Set<String> parameters) {
        List<String> before = List.of("trial_id", "status", "iterations", "failures");
        List<String> after = new ArrayList<>(verdicts);
        for (String name : parameters) {
            after.add("config/" + name);
        }
        after.add("error");
        Set<String> taken = new HashSet<>(before);
        taken.addAll(after);
        StringJoiner cells = new StringJoiner(",", "", "\n").add(String.join(",", before));
        for (String metric : metrics) {
            cells.add(inert(FileFormats.column(metric, taken)));
        }
        for (String name : after) {
            cells.add(inert(name));
        }
        return cells.toString();
    }

    /** Returns a cell that no spreadsheet runs. */
    public static String inert(String text) {
        boolean formula =
                FORMULA.matcher(text).lookingAt() && !NUMBER.matcher(text).matches();
        return FileFormats.cell(formula ? "'" + text : text);
    }
}
