package dev.troupe.tune;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The trials of an experiment, from all its runs. */
public interface Results {
    /** Returns the trials, oldest first. */
    List<TrialResult> trials();

    /**
     * Returns the completed trial whose last value of the metric is best. Only while none has completed may it be one that
     * was stopped. A failed trial, or a value of NaN, is never best.
     */
    Optional<TrialResult> best();

    /** Returns the experiment's directory, which has {@code results.csv} and {@code report.html}. */
    Path directory();
}
