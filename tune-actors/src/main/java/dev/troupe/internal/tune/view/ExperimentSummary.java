package dev.troupe.internal.tune.view;

import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.wire.JobHistory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Picks what the heads are told of an experiment, which has a bound however large that grows. */
public final class ExperimentSummary {
    private static final int TRIALS = 200;
    private static final int POINTS = 50;
    private static final int PARAMETERS = 16;
    private static final int OBJECTIVES = 8;

    private ExperimentSummary() {}

    public static JobHistory.Experiment of(long number, Overview overview, boolean over) {
        List<Row> all = overview.trials();
        Map<String, Integer> states = new LinkedHashMap<>();
        all.forEach(row -> states.merge(StatusLines.word(row.state()), 1, Integer::sum));
        Row best = overview.best().orElse(null);
        List<String> front = (overview.goal().objectives().size() > 1
                        ? overview.front().stream()
                        : Stream.ofNullable(best))
                .map(Row::id)
                .toList();
        Set<String> onFront = Set.copyOf(front);
        Set<String> chosen = new HashSet<>(ReportData.pick(front, 1, TRIALS / 2));
        for (int i = all.size() - 1; i >= 0 && chosen.size() < TRIALS; i--) {
            chosen.add(all.get(i).id());
        }
        return new JobHistory.Experiment(
                number,
                DisplayText.cut(overview.name(), 120),
                over,
                overview.metric(),
                overview.maximize(),
                overview.goal().objectives().stream()
                        .limit(OBJECTIVES)
                        .map(Goal.Objective::metric)
                        .toList(),
                overview.planned() == Integer.MAX_VALUE ? 0 : overview.planned(),
                overview.elapsedMs(),
                states,
                best == null ? null : best.id(),
                all.stream()
                        .filter(row -> chosen.contains(row.id()))
                        .map(row -> trialOf(row, overview.goal(), onFront.contains(row.id())))
                        .toList());
    }

    private static JobHistory.Trial trialOf(Row row, Goal goal, boolean front) {
        String metric = goal.first().metric();
        Map<String, String> params = new LinkedHashMap<>();
        row.params().asMap().entrySet().stream()
                .limit(PARAMETERS)
                .forEach(each -> params.put(
                        DisplayText.cut(each.getKey(), 60), DisplayText.cut(DisplayText.value(each.getValue()), 60)));
        List<JobHistory.Point> curve = new ArrayList<>();
        // The sample must include the last report that has the metric.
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
                goal.objectives().stream()
                        .limit(OBJECTIVES)
                        .map(each -> row.scores().getOrDefault(each.metric(), Double.NaN))
                        .toList(),
                goal.isMetBy(row.scores()),
                front,
                curve);
    }
}
