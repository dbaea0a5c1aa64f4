package dev.troupe.tune;

import java.io.Serializable;

/** What a trial runs. It travels to a worker like a task, and may submit tasks through {@code Cluster.current()}. */
@FunctionalInterface
public interface Trainable extends Serializable {
    /** Trains with the trial's parameters, and reports at least once. What this throws is the trial's own failure. */
    void train(Trial trial) throws Exception;
}
