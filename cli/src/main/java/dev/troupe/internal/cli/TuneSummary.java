package dev.troupe.internal.cli;

import dev.troupe.internal.program.ArgumentTemplate;
import dev.troupe.internal.program.TrialProgram;
import dev.troupe.tune.Results;
import dev.troupe.tune.TrialResult;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

record TuneSummary(Results results, TrialProgram program) {
    private List<TrialResult> failed() {
        return results.trials().stream()
                .filter(trial -> trial.status() == TrialResult.Status.FAILED)
                .toList();
    }

    String json() {
        Map<String, @Nullable Object> view = new LinkedHashMap<>();
        view.put("best", results.best().map(TuneSummary::view).orElse(null));
        view.put("trials", results.trials().size());
        view.put("failed", failed().size());
        return ListingOptions.json(view);
    }

    private static Map<String, Object> view(TrialResult trial) {
        // JSON has no NaN and no infinity.
        Map<String, @Nullable Double> metrics = new LinkedHashMap<>();
        trial.metrics().forEach((name, value) -> metrics.put(name, Double.isFinite(value) ? value : null));
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("params", trial.params().asMap());
        view.put("metrics", metrics);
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
                            + (best.status() == TrialResult.Status.COMPLETED ? "" : ", though no trial has completed"));
            table.add("params", pairs(best.params().asMap()));
            table.add("metrics", pairs(best.metrics()));
            best.checkpointDirectory().ifPresent(folder -> table.add("checkpoint", folder));
        });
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
        }
        return Optional.of((results.trials().stream().anyMatch(trial -> trial.status() == TrialResult.Status.COMPLETED)
                        ? "no trial completed with a number for "
                        : "no trial ended with a number for ")
                + program.metric()
                + first.map(why -> "; " + why).orElse(""));
    }
}
