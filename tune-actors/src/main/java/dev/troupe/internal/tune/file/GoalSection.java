package dev.troupe.internal.tune.file;

import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.tune.Experiment;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the keys that say what makes a trial good. */
final class GoalSection {
    private GoalSection() {}

    static Goal read(DocumentValue root) {
        Goal goal = objectives(root);
        for (Map.Entry<String, DocumentValue> entry : root.find("constraints")
                .map(DocumentValue::entries)
                .orElse(Map.of())
                .entrySet()) {
            goal = constrained(goal, named(entry), entry.getValue());
        }
        return root.find("rank_by")
                        .filter(by -> by.word(List.of("last", "best")).equals("best"))
                        .isPresent()
                ? goal.rankedByBest()
                : goal;
    }

    private static Goal objectives(DocumentValue root) {
        List<String> given = Stream.of("minimize", "maximize", "objectives")
                .filter(key -> root.find(key).isPresent())
                .toList();
        if (given.isEmpty()) {
            throw root.error("names no metric; add 'minimize: loss' or 'maximize: accuracy'");
        }
        DocumentValue value = root.get(given.getLast(), "loss");
        if (given.size() > 1) {
            throw value.error("is set, and so is " + given.getFirst()
                    + "; remove one, or list several as in 'objectives: {loss: minimize, speed: maximize}'");
        } else if (given.contains("objectives")) {
            return several(value);
        } else if (value.text().isBlank() || value.plain() instanceof Boolean) {
            throw value.error("must name a metric, such as loss");
        }
        return Goal.NONE.with(new Goal.Objective(value.text().strip(), given.contains("maximize")));
    }

    private static Goal several(DocumentValue objectives) {
        if (!objectives.isMap() || objectives.entries().isEmpty()) {
            throw objectives.error("must give each metric's direction, as in {loss: minimize, speed: maximize}");
        }
        Goal goal = Goal.NONE;
        for (Map.Entry<String, DocumentValue> entry : objectives.entries().entrySet()) {
            goal = goal.with(new Goal.Objective(
                    named(entry),
                    entry.getValue().word(List.of("minimize", "maximize")).equals("maximize")));
        }
        return goal;
    }

    private static String named(Map.Entry<String, DocumentValue> entry) {
        if (entry.getKey().isBlank()) {
            throw entry.getValue().error("must name a metric, such as loss");
        }
        return entry.getKey().strip();
    }

    private static Goal constrained(Goal goal, String metric, DocumentValue limits) {
        if (!limits.isMap() || limits.entries().isEmpty()) {
            throw limits.error("must give a limit, as in {at_most: 4} or {at_least: 0.9}");
        }
        limits.checkKeys(List.of("at_most", "at_least"), List.of());
        Goal constrained = goal;
        for (Map.Entry<String, DocumentValue> limit : limits.entries().entrySet()) {
            Goal before = constrained;
            Goal.Constraint constraint = new Goal.Constraint(
                    metric, limit.getKey().equals("at_most"), limit.getValue().number());
            constrained = limit.getValue().check(() -> before.with(constraint));
        }
        return constrained;
    }

    static Experiment configure(Experiment experiment, Goal goal) {
        Experiment configured = goal.byBest() ? experiment.rankByBest() : experiment;
        for (Goal.Objective each : goal.objectives()) {
            configured = each.maximize() ? configured.maximize(each.metric()) : configured.minimize(each.metric());
        }
        for (Goal.Constraint each : goal.constraints()) {
            configured = each.atMost()
                    ? configured.atMost(each.metric(), each.limit())
                    : configured.atLeast(each.metric(), each.limit());
        }
        return configured;
    }
}
