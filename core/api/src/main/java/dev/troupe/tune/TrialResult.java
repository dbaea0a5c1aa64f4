package dev.troupe.tune;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** How a trial ended. */
public interface TrialResult {
    enum Status {
        /** Its function returned, or it reached the experiment's limit of iterations. */
        COMPLETED,
        /** The scheduler stopped it, or the experiment ended before it did. */
        STOPPED,
        /** It failed more often than the experiment allows. */
        FAILED
    }

    String id();

    /** Returns the parameters with which it made its last report, if it has made any. */
    Params params();

    Status status();

    /**
     * Returns the last value that the trial reported under this name, or NaN if it never reported at all.
     *
     * @throws IllegalArgumentException if it reported only other names
     */
    double metric(String name);

    /** Returns the last value of each metric. */
    Map<String, Double> metrics();

    /** Returns the metrics of the iteration at which the first objective was best, and the last values of those that it lacks. */
    Map<String, Double> bestMetrics();

    int iterations();

    /** Returns how often it failed by its own fault. A lost node, a drain or a neighbour's crash does not count. */
    int failures();

    /** Returns why a {@link Status#FAILED} trial failed, with the stack if it threw. */
    Optional<String> error();

    /**
     * Reads the last checkpoint from the experiment's directory. No cluster is needed.
     *
     * @throws IllegalStateException if the checkpoint is a folder, or is not of this type
     * @throws java.io.UncheckedIOException if it cannot be read
     */
    <T> Optional<T> checkpoint(Class<T> type);

    /**
     * Returns the last checkpoint's folder in the experiment's directory.
     *
     * @throws IllegalStateException if the checkpoint is a value
     */
    Optional<Path> checkpointDirectory();

    /** As {@link #checkpoint}, for the best of those that are kept. {@link Experiment#rankByBest} keeps the best of all. */
    <T> Optional<T> bestCheckpoint(Class<T> type);

    /** As {@link #checkpointDirectory}, for the checkpoint of {@link #bestCheckpoint}. */
    Optional<Path> bestCheckpointDirectory();

    /** Returns what it reported together with its latest checkpoint. That is empty if it has none of its own. */
    Map<String, Double> checkpointMetrics();

    /** Returns what it reported together with its best checkpoint. That is not its best iteration, if that saved none or none is kept. */
    Map<String, Double> bestCheckpointMetrics();
}
