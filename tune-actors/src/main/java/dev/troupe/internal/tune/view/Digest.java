package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.wire.History;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Picks what the heads are told of an experiment, which has a bound however large that grows. */
public final class Digest {
    private static final int TRIALS = 200;
    private static final int POINTS = 50;
    private static final int PARAMETERS = 16;

    private Digest() {}

    public static History.Experiment of(long number, Overview overview, boolean over) {
        List<Row> all = overview.trials();
        Map<String, Integer> states = new LinkedHashMap<>();
        all.forEach(row -> states.merge(Lines.word(row.state()), 1, Integer::sum));
        List<Row> shown = new ArrayList<>(all.subList(Math.max(0, all.size() - TRIALS), all.size()));
        Row best = overview.best().orElse(null);
        if (best != null && shown.stream().noneMatch(row -> row.id().equals(best.id()))) {
            shown.set(0, best);
        }
        return new History.Experiment(
                number,
                Text.cut(overview.name(), 120),
                over,
                overview.metric(),
                overview.maximize(),
                overview.planned() == Integer.MAX_VALUE ? 0 : overview.planned(),
                overview.elapsedMs(),
                states,
                best == null ? null : best.id(),
                shown.stream().map(row -> trialOf(row, overview.metric())).toList());
    }

    private static History.Trial trialOf(Row row, String metric) {
        Map<String, String> params = new LinkedHashMap<>();
        row.params().asMap().entrySet().stream()
                .limit(PARAMETERS)
                .forEach(each -> params.put(Text.cut(each.getKey(), 60), Text.cut(Text.value(each.getValue()), 60)));
        List<History.Point> curve = new ArrayList<>();
        // The curve's end is shown as the trial's value, so it must be the last report that has the metric.
        int end = row.reports().size();
        while (end > 0 && !row.reports().get(end - 1).metrics().containsKey(metric)) {
            end--;
        }
        for (Overview.Report report : ReportData.pick(row.reports().subList(0, end), 1, POINTS)) {
            Double value = report.metrics().get(metric);
            if (value != null) {
                curve.add(new History.Point(report.iteration(), value));
            }
        }
        return new History.Trial(
                row.id(),
                Lines.word(row.state()),
                row.reports().size(),
                params,
                row.error() == null ? null : Text.cut(Text.gist(row.error()), 300),
                curve);
    }
}
