package dev.troupe.internal.tune.core;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Gathers what one event leads to. Files come before the facts that name them, and the facts before all else. */
final class Step {
    private final List<ExperimentEffect> files = new ArrayList<>();
    private final Map<TrialState, Boolean> grown = new LinkedHashMap<>();
    private final List<Fact> facts = new ArrayList<>();
    private final List<ExperimentEffect> rest = new ArrayList<>();

    void add(ExperimentEffect effect) {
        (effect instanceof ExperimentEffect.Keep || effect instanceof ExperimentEffect.Inherit ? files : rest)
                .add(effect);
    }

    void add(Fact fact) {
        facts.add(fact);
    }

    /** @param appended whether all that has changed in the trial's files is one more report at their end */
    void changed(TrialState trial, boolean appended) {
        grown.merge(trial, appended, (_, _) -> false);
    }

    List<ExperimentEffect> take() {
        List<ExperimentEffect> effects = new ArrayList<>(files);
        grown.forEach((trial, appended) -> effects.add(new ExperimentEffect.Show(trial.row(true), appended)));
        if (!facts.isEmpty()) {
            effects.add(new ExperimentEffect.Write(List.copyOf(facts)));
        }
        effects.addAll(rest);
        files.clear();
        grown.clear();
        facts.clear();
        rest.clear();
        return effects;
    }

    /** Keeps of a step that has failed only its desired states, which the trials must hear so that later ones make sense. */
    void abandon() {
        files.clear();
        grown.clear();
        facts.clear();
        rest.removeIf(effect -> !(effect instanceof ExperimentEffect.Steer));
    }
}
