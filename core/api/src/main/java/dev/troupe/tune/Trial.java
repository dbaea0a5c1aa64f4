package dev.troupe.tune;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * One attempt at a trial, as its function sees it. The function is called again, from the last checkpoint, after a
 * failure, a lost node or a pause.
 *
 * <p>Each report waits for the scheduler's decision. If the trial is not to go on, the report throws an {@link Error}
 * that ends the function: let it pass.
 */
public interface Trial {
    String id();

    Params params();

    /** Returns how many iterations the trial has behind it, including those of the checkpoint that it started from. */
    int iteration();

    /**
     * Reports an iteration.
     *
     * @throws IllegalArgumentException if a name or a value is null
     */
    void report(Map<String, ? extends Number> metrics);

    /**
     * Reports an iteration with a checkpoint, which is in the experiment's directory when this returns.
     *
     * @param checkpoint any value that can travel and contains no refs
     * @throws dev.troupe.SerializationException if it cannot travel
     */
    void report(Map<String, ? extends Number> metrics, Object checkpoint);

    /**
     * Reports an iteration with a copy of a folder as its checkpoint, which is in the experiment's directory when this
     * returns. The folder stays the caller's. One file may be given in its place, and stands for a folder that has only it.
     *
     * @throws java.io.UncheckedIOException if the folder cannot be read
     */
    void reportDirectory(Map<String, ? extends Number> metrics, Path folder);

    /**
     * Returns the value that this attempt starts from, if there is one.
     *
     * @throws IllegalStateException if the checkpoint is a folder, or is not of this type
     */
    <T> Optional<T> checkpoint(Class<T> type);

    /**
     * Returns a local copy of the folder that this attempt starts from, if there is one. It is removed afterwards.
     *
     * @throws IllegalStateException if the checkpoint is a value
     */
    Optional<Path> checkpointDirectory();
}
