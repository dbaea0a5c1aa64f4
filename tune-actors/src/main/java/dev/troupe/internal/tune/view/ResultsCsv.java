package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.home.AtomicFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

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
        StringBuilder csv = new StringBuilder(header(metrics, parameters));
        for (Overview.Row row : overview.trials()) {
            StringJoiner cells = new StringJoiner(",", "", "\n")
                    .add(inert(row.id()))
                    .add(row.state().name())
                    .add(Integer.toString(row.reports().size()))
                    .add(Integer.toString(row.failures()));
            for (String metric : metrics) {
                cells.add(FileFormats.cell(row.metrics().get(metric)));
            }
            for (String name : parameters) {
                Object value = row.params().asMap().getOrDefault(name, "");
                cells.add(value instanceof Number ? value.toString() : inert(FileFormats.text(value)));
            }
            csv.append(cells.add(inert(DisplayText.gist(row.error()))));
        }
        AtomicFile.replace(file, csv.toString().getBytes(UTF_8));
    }

    private static String header(List<String> metrics, Set<String> parameters) {
        List<String> before = List.of("trial_id", "status", "iterations", "failures");
        List<String> after = new ArrayList<>();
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

    private static String inert(String text) {
        boolean formula =
                FORMULA.matcher(text).lookingAt() && !NUMBER.matcher(text).matches();
        return FileFormats.cell(formula ? "'" + text : text);
    }
}
