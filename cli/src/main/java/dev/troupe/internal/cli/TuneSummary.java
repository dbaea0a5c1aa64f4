package dev.troupe.internal.cli;

import dev.troupe.internal.program.ArgumentTemplate;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.tune.Results;
import dev.troupe.tune.TrialResult;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

record TuneSummary(Results results, Goal goal) {
    private static final int MOST_OF_FRONT = 20;

    private List<TrialResult> failed() {
        return results.trials().stream()
                .filter(trial -> trial.status() == TrialResult.Status.FAILED)
                .toList();
    }

    String json() {
        Map<String, @Nullable Object> view = new LinkedHashMap<>();
        view.put("best", results.best().map(this::view).orElse(null));
        view.put("front", results.front().stream().map(this::view).toList());
        view.put("importance", results.importance());
        view.put("trials", results.trials().size());
        view.put("failed", failed().size());
        view.put("directory", results.directory().toString());
        return ListingOptions.json(view);
    }

    private Map<String, Double> scores(TrialResult trial) {
        return goal.byBest() ? trial.bestMetrics() : trial.metrics();
    }

    private Optional<Path> checkpoint(TrialResult trial) {
        return goal.byBest() ? trial.bestCheckpointDirectory() : trial.checkpointDirectory();
    }

    /** Returns what was reported with the checkpoint, if that is not what the trial is ranked by. */
    private Optional<Map<String, Double>> otherScoresOfCheckpoint(TrialResult trial) {
        Map<String, Double> own = goal.byBest() ? trial.bestCheckpointMetrics() : trial.checkpointMetrics();
        return Optional.of(own).filter(_ -> !scores(trial).entrySet().containsAll(own.entrySet()));
    }

    /** JSON has no NaN and no infinity. */
    private static Map<String, @Nullable Double> finite(Map<String, Double> values) {
        Map<String, @Nullable Double> metrics = new LinkedHashMap<>();
        values.forEach((name, value) -> metrics.put(name, Double.isFinite(value) ? value : null));
        return metrics;
    }

    private Map<String, @Nullable Object> view(TrialResult trial) {
        Map<String, @Nullable Object> view = new LinkedHashMap<>();
        view.put("id", trial.id());
        view.put("status", trial.status().name());
        view.put("params", trial.params().asMap());
        view.put("metrics", finite(scores(trial)));
        view.put("checkpoint", checkpoint(trial).map(Path::toString).orElse(null));
        otherScoresOfCheckpoint(trial).ifPresent(own -> view.put("checkpoint_metrics", finite(own)));
        if (trial.status() != TrialResult.Status.COMPLETED) {
            view.put("completed", false);
        }
        return view;
    }

    String text() {
        TextTable table = new TextTable(
                "trials",
                results.trials().size() + (failed().isEmpty() ? "" : ", of which " + failed().size() + " failed"));
        results.best().ifPresent(best -> {
            table.add(
                    "best",
                    best.id()
                            + (best.status() == TrialResult.Status.COMPLETED || goal.byBest()
                                    ? ""
                                    : ", though no trial has completed"));
            table.add("params", pairs(best.params().asMap()));
            table.add("metrics", pairs(scores(best)));
            checkpoint(best)
                    .ifPresent(folder -> table.add(
                            "checkpoint",
                            folder
                                    + otherScoresOfCheckpoint(best)
                                            .map(own -> ", of another iteration, with " + pairs(own))
                                            .orElse("")));
        });
        List<TrialResult> front = goal.objectives().size() > 1 ? results.front() : List.of();
        for (TrialResult trial : front.subList(0, Math.min(front.size(), MOST_OF_FRONT))) {
            Map<String, Double> objectives = new LinkedHashMap<>();
            goal.objectives()
                    .forEach(each ->
                            objectives.put(each.metric(), scores(trial).getOrDefault(each.metric(), Double.NaN)));
            table.add("front", trial.id() + " " + pairs(objectives));
        }
        if (front.size() > MOST_OF_FRONT) {
            table.add("front", "and " + (front.size() - MOST_OF_FRONT) + " more in results.csv");
        }
        Map<String, String> shares = new LinkedHashMap<>();
        results.importance().forEach((name, share) -> shares.put(name, Math.round(100 * share) + "%"));
        if (shares.size() > 1) {
            table.add("importance", pairs(shares));
        }
        table.add("report", results.directory().resolve("report.html"));
        return table.toString();
    }

    private static String pairs(Map<String, ?> values) {
        return values.entrySet().stream()
                .map(each -> each.getKey() + "=" + ArgumentTemplate.format(each.getValue()))
                .collect(Collectors.joining(" "))
                .replaceAll("\\p{Cc}", "?");
    }

    /** Says why the command has failed, if it has: there is no best trial, or a failure has cut the experiment short. */
    Optional<String> failure(boolean failsFast) {
        Optional<String> first = failed().stream()
                .findFirst()
                .map(trial ->
                        trial.id() + " failed: " + trial.error().orElse("").strip());
        if (results.best().isPresent()) {
            return first.filter(_ -> failsFast);
        } else if (results.trials().stream()
                .anyMatch(trial -> trial.status() == TrialResult.Status.COMPLETED && !goal.isMetBy(scores(trial)))) {
            return Optional.of("no trial completed within the constraints " + goal.constraints());
        }
        return Optional.of((results.trials().stream().anyMatch(trial -> trial.status() == TrialResult.Status.COMPLETED)
                        ? "no trial completed with a number for "
                        : "no trial ended with a number for ")
                + goal.objectives().stream().map(Goal.Objective::metric).collect(Collectors.joining(" and "))
                + first.map(why -> "; " + why).orElse(""));
    }
}
