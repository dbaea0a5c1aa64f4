package dev.troupe.tune;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The trials of an experiment, from all its runs. */
public interface Results {
    /** Returns the trials, oldest first. */
    List<TrialResult> trials();

    /**
     * Returns the completed trial whose last value of the metric is best. Only while none has completed may it be one that
     * was stopped. A failed trial, a value of NaN or a trial that breaks a constraint is never best. Of several objectives the
     * first counts. With {@link Experiment#rankByBest}, stopped trials compete too, and each with its best value.
     */
    Optional<TrialResult> best();

    /** Returns those of the trials that may be {@link #best} that no other beats on every objective, by the first objective. */
    List<TrialResult> front();

    /**
     * Returns each parameter's share in how the first objective varies over the space, the largest first. The shares add up to
     * one. The map is empty while there are too few different results to tell.
     */
    Map<String, Double> importance();

    /** Returns the experiment's directory, which has {@code results.csv} and {@code report.html}. */
    Path directory();
}
