package dev.troupe.internal.listing;

import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lists experiments and their trials. JSON has no NaN or infinity, so only a trial's {@code values} have them, as strings. */
public final class ExperimentListing {
    private static final Set<String> UNFINISHED = Set.of("pending", "running", "paused");

    /** {@code trials} counts them by state. */
    public record Item(
            String id,
            String job,
            String name,
            String state,
            String metric,
            boolean maximize,
            List<String> objectives,
            @Nullable Integer planned,
            double seconds,
            Map<String, Integer> trials,
            @Nullable Trial best)
            implements Row.OfOneState {}

    /** The name is its experiment's. Each point of the curve is an iteration and a value. */
    public record Trial(
            String id,
            String experiment,
            String name,
            String job,
            String state,
            int iterations,
            @Nullable Double value,
            List<@Nullable Double> values,
            boolean feasible,
            boolean front,
            Map<String, String> params,
            @Nullable String error,
            List<List<Number>> curve)
            implements Row.OfOneState {
        @Override
        public List<String> inStates() {
            return List.of(state);
        }
    }

    private ExperimentListing() {}

    static Listing list(String cluster, @Nullable JobId job) {
        List<Item> items = new ArrayList<>();
        for (QueryResult.JobRow row : JobListing.histories(cluster, job, Query.Part.EXPERIMENTS)) {
            for (JobHistory.Experiment each : row.history().experiments()) {
                items.add(new Item(
                        idOf(row, each),
                        row.job().toString(),
                        each.name(),
                        each.over() || row.endedMs() != null ? "ended" : "running",
                        each.metric(),
                        each.maximize(),
                        each.objectives(),
                        each.planned() == 0 ? null : each.planned(),
                        each.elapsedMs() / 1000.0,
                        statesOf(row, each.states()),
                        each.trials().stream()
                                .filter(trial -> trial.id().equals(each.best()))
                                .findFirst()
                                .map(trial -> trialOf(row, each, trial))
                                .orElse(null)));
            }
        }
        return new Listing(items, List.of());
    }

    static Listing trials(String cluster, @Nullable JobId job) {
        List<Trial> trials = new ArrayList<>();
        for (QueryResult.JobRow row : JobListing.histories(cluster, job, Query.Part.EXPERIMENTS)) {
            row.history()
                    .experiments()
                    .forEach(each -> each.trials().forEach(trial -> trials.add(trialOf(row, each, trial))));
        }
        return new Listing(trials, List.of());
    }

    /** A driver that is killed cannot say so. Its trials go on when the experiment is resumed. */
    private static String stateOf(QueryResult.JobRow row, String told) {
        return row.endedMs() != null && UNFINISHED.contains(told) ? "interrupted" : told;
    }

    static Map<String, Integer> statesOf(QueryResult.JobRow row, Map<String, Integer> told) {
        Map<String, Integer> states = new LinkedHashMap<>();
        told.forEach((state, count) -> states.merge(stateOf(row, state), count, Integer::sum));
        return states;
    }

    private static String idOf(QueryResult.JobRow row, JobHistory.Experiment experiment) {
        return row.job() + "-" + experiment.number();
    }

    private static Trial trialOf(QueryResult.JobRow row, JobHistory.Experiment experiment, JobHistory.Trial trial) {
        List<@Nullable Double> values = new ArrayList<>();
        trial.scores()
                .forEach(score ->
                        values.add(Double.isFinite(score) || !trial.curve().isEmpty() ? score : null));
        Double first = values.getFirst();
        return new Trial(
                trial.id(),
                idOf(row, experiment),
                experiment.name(),
                row.job().toString(),
                stateOf(row, trial.state()),
                trial.iterations(),
                first != null && Double.isFinite(first) ? first : null,
                values,
                trial.feasible(),
                trial.front(),
                trial.params(),
                trial.error(),
                trial.curve().stream()
                        .filter(point -> Double.isFinite(point.value()))
                        .map(point -> List.<Number>of(point.iteration(), point.value()))
                        .toList());
    }
}
