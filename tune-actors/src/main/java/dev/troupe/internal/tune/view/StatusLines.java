package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** Says in lines of printable text how an experiment is going. */
final class StatusLines {
    private static final int LINE_COLUMNS = 1000;
    private static final int VALUE_COLUMNS = 80;

    private StatusLines() {}

    static boolean ended(Row row) {
        return row.state() == State.COMPLETED || row.state() == State.STOPPED || row.state() == State.FAILED;
    }

    static String word(State state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    /** As in "digits: 12/40 trials ended in 3.2s (2 running, 11 completed, 1 failed)". */
    static String status(Overview overview) {
        Map<State, Integer> byState = new EnumMap<>(State.class);
        int ended = 0;
        for (Row row : overview.trials()) {
            byState.merge(row.state(), 1, Integer::sum);
            ended += ended(row) ? 1 : 0;
        }
        // A pending trial is among those that wait.
        byState.remove(State.PENDING);
        StringJoiner parts = new StringJoiner(", ", " (", ")").setEmptyValue("");
        byState.forEach((state, count) -> parts.add(count + " " + word(state)));
        if (overview.waiting() > 0) {
            parts.add(overview.waiting() + " waiting");
        }
        boolean bounded = overview.planned() != Integer.MAX_VALUE;
        return line(overview.name() + ": " + ended + (bounded ? "/" + overview.planned() : "") + " trials ended in "
                + DisplayText.duration(overview.elapsedMs()) + parts);
    }

    static String statusAndBest(Overview overview) {
        return status(overview)
                + overview.best()
                        .map(row -> line("; best " + score(overview, row)))
                        .orElse("");
    }

    static String ending(Overview overview, Row row) {
        String outcome = row.state() == State.FAILED ? DisplayText.gist(row.error()) : score(overview, row);
        return line(overview.name() + ": " + row.id() + " " + word(row.state()) + " after "
                + DisplayText.count(row.reports().size(), "iteration") + ": " + outcome
                + (row.params().asMap().isEmpty() ? "" : " (" + params(row) + ")"));
    }

    /** Returns the best trial and the failures. */
    static List<String> summary(Overview overview) {
        List<String> lines = new ArrayList<>();
        Row best = overview.best().orElse(null);
        if (overview.trials().isEmpty()) {
            lines.add("No trial has started");
        } else if (best == null
                && !overview.goal().constraints().isEmpty()
                && overview.trials().stream().anyMatch(overview::isScored)) {
            lines.add(line("No best trial: none meets the constraints "
                    + overview.goal().constraints()));
        } else if (best == null) {
            boolean anyCompleted = overview.trials().stream().anyMatch(row -> row.state() == State.COMPLETED);
            lines.add(line("No best trial: none has a number for " + overview.metric()
                    + (anyCompleted ? " and has completed" : " without having failed")));
        } else {
            lines.add(line("Best: " + best.id() + " with " + score(overview, best) + " after "
                    + DisplayText.count(best.reports().size(), "iteration")
                    + (best.state() == State.COMPLETED || overview.goal().byBest()
                            ? ""
                            : ", though no trial has completed")));
            best.params()
                    .asMap()
                    .forEach((name, value) -> lines.add(line("  " + name + " = " + FileFormats.text(value))));
        }
        List<Row> failed = overview.trials().stream()
                .filter(row -> row.state() == State.FAILED)
                .toList();
        if (!failed.isEmpty()) {
            lines.add(line(DisplayText.count(failed.size(), "trial") + " failed; the first, "
                    + failed.getFirst().id() + ": "
                    + DisplayText.gist(failed.getFirst().error())));
        }
        return lines;
    }

    private static String score(Overview overview, Row row) {
        StringJoiner text = new StringJoiner(", ");
        for (String metric : overview.goal().metrics()) {
            Double value = row.scores().get(metric);
            text.add(value == null ? "no " + metric : metric + "=" + DisplayText.value(value));
        }
        return text.toString();
    }

    private static String params(Row row) {
        StringJoiner text = new StringJoiner(", ");
        row.params()
                .asMap()
                .forEach((name, value) ->
                        text.add(name + "=" + DisplayText.cut(DisplayText.value(value), VALUE_COLUMNS)));
        return text.toString();
    }

    private static String line(String text) {
        return DisplayText.cut(DisplayText.printable(text), LINE_COLUMNS);
    }
}
