package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays out the best trials and the running ones in so many columns and lines. */
final class TrialTable {
    private static final int MAX_TRIALS = 20;
    private static final int BEST_TRIALS = 5;
    private static final int CELL_COLUMNS = 22;
    private static final String GAP = "  ";
    private static final String MORE = GAP + "...";

    private TrialTable() {}

    static List<String> of(Overview overview, int columns, int height) {
        List<String> lines = new ArrayList<>(List.of(StatusLines.status(overview)));
        List<Row> rows = choose(overview, Math.clamp(height - 2L, 0, MAX_TRIALS));
        if (!rows.isEmpty()) {
            lines.addAll(sideBySide(cells(overview, rows), columns));
        }
        return lines.stream()
                .limit(height)
                .map(line -> DisplayText.cut(line, columns))
                .toList();
    }

    /** The best come first. Running trials keep their order below them, so that the eye can follow one. */
    private static List<Row> choose(Overview overview, int room) {
        List<Row> running = overview.trials().stream()
                .filter(row -> row.state() == State.RUNNING)
                .toList();
        int best = Math.min(
                running.isEmpty() ? 2 * BEST_TRIALS : BEST_TRIALS, Math.max((room + 1) / 2, room - running.size()));
        Map<String, Row> chosen = new LinkedHashMap<>();
        Stream.concat(
                        overview.trials().stream()
                                .filter(overview::isScored)
                                .sorted(overview.ranking())
                                .limit(best),
                        running.stream())
                .forEachOrdered(row -> chosen.putIfAbsent(row.id(), row));
        return chosen.values().stream().limit(room).toList();
    }

    private static List<List<String>> cells(Overview overview, List<Row> rows) {
        String best = overview.best().map(Row::id).orElse(null);
        List<String> metrics = Columns.metrics(overview);
        List<List<String>> columns = new ArrayList<>();
        columns.add(column("  trial", rows, row -> (row.id().equals(best) ? "* " : "  ") + row.id()));
        columns.add(column("status", rows, row -> StatusLines.word(row.state())));
        columns.add(column("iter", rows, row -> row.reports().size()));
        columns.add(column(overview.metric(), rows, row -> row.scores().get(overview.metric())));
        for (String name : Columns.parameters(overview).keySet()) {
            columns.add(column(name, rows, row -> row.params().asMap().get(name)));
        }
        for (String name : metrics.subList(1, metrics.size())) {
            columns.add(column(name, rows, row -> row.metrics().get(name)));
        }
        return columns;
    }

    private static List<String> column(String title, List<Row> rows, Function<Row, @Nullable Object> cell) {
        List<String> texts = new ArrayList<>(List.of(title));
        for (Row row : rows) {
            Object value = cell.apply(row);
            texts.add(value == null ? "-" : DisplayText.value(value));
        }
        texts.replaceAll(text -> DisplayText.cut(DisplayText.printable(text), CELL_COLUMNS));
        return texts;
    }

    /** A column that does not fit is left out whole, as half a number would mislead. */
    private static List<String> sideBySide(List<List<String>> columns, int room) {
        String[] lines = new String[columns.getFirst().size()];
        Arrays.fill(lines, "");
        int start = 0;
        for (List<String> column : columns) {
            int width = column.stream().mapToInt(DisplayText::width).max().orElse(0);
            if (start + width > room) {
                lines[0] += DisplayText.width(lines[0]) + MORE.length() <= room ? MORE : "";
                break;
            }
            for (int i = 0; i < lines.length; i++) {
                lines[i] += " ".repeat(start - DisplayText.width(lines[i])) + column.get(i);
            }
            start += width + GAP.length();
        }
        return List.of(lines);
    }
}
