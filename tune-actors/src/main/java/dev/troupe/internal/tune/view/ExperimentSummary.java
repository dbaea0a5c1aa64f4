package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.wire.JobHistory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Picks what the heads are told of an experiment, which has a bound however large that grows. */
public final class ExperimentSummary {
    private static final int TRIALS = 200;
    private static final int POINTS = 50;
    private static final int PARAMETERS = 16;

    private ExperimentSummary() {}

    public static JobHistory.Experiment of(long number, Overview overview, boolean over) {
        List<Row> all = overview.trials();
        Map<String, Integer> states = new LinkedHashMap<>();
        all.forEach(row -> states.merge(StatusLines.word(row.state()), 1, Integer::sum));
        List<Row> shown = new ArrayList<>(all.subList(Math.max(0, all.size() - TRIALS), all.size()));
        Row best = overview.best().orElse(null);
        if (best != null && shown.stream().noneMatch(row -> row.id().equals(best.id()))) {
            shown.set(0, best);
        }
        return new JobHistory.Experiment(
                number,
                DisplayText.cut(overview.name(), 120),
                over,
                overview.metric(),
                overview.maximize(),
                overview.planned() == Integer.MAX_VALUE ? 0 : overview.planned(),
                overview.elapsedMs(),
                states,
                best == null ? null : best.id(),
                shown.stream().map(row -> trialOf(row, overview.metric())).toList());
    }

    private static JobHistory.Trial trialOf(Row row, String metric) {
        Map<String, String> params = new LinkedHashMap<>();
        row.params().asMap().entrySet().stream()
                .limit(PARAMETERS)
                .forEach(each -> params.put(
                        DisplayText.cut(each.getKey(), 60), DisplayText.cut(DisplayText.value(each.getValue()), 60)));
        List<JobHistory.Point> curve = new ArrayList<>();
        // The curve's end is shown as the trial's value, so it must be the last report that has the metric.
        int end = row.reports().size();
        while (end > 0 && !row.reports().get(end - 1).metrics().containsKey(metric)) {
            end--;
        }
        for (Overview.Report report : ReportData.pick(row.reports().subList(0, end), 1, POINTS)) {
            Double value = report.metrics().get(metric);
            if (value != null) {
                curve.add(new JobHistory.Point(report.iteration(), value));
            }
        }
        return new JobHistory.Trial(
                row.id(),
                StatusLines.word(row.state()),
                row.reports().size(),
                params,
                row.error() == null ? null : DisplayText.cut(DisplayText.gist(row.error()), 300),
                curve);
    }
}
