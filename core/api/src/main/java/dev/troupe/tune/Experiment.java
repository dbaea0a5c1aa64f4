package dev.troupe.tune;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.spi.ExperimentFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * A search for the parameters that give the best value of a metric. It is immutable: each method returns a new
 * experiment, and throws {@link IllegalArgumentException} for a value that makes no sense.
 *
 * {@snippet :
 * Results results = Experiment.of(trial -> trial.report(Map.of("loss", train(trial.params().getDouble("rate")))))
 *         .space(Space.builder().logUniform("rate", 1e-5, 1e-1).build())
 *         .minimize("loss").trials(100).directory(Path.of("runs/first"))
 *         .run(cluster);
 * }
 */
public interface Experiment {
    /** Describes an experiment whose trials run this function. Nothing is checked until {@link #run}. */
    static Experiment of(Trainable function) {
        return ExperimentFactory.<Trainable, Experiment>get().experiment(requireNonNull(function, "function"));
    }

    /** Sets the parameters to search. */
    Experiment space(Space space);

    /**
     * Adds an objective: a metric that should be least. With several, {@link Results#front} has the best compromises, and the
     * scheduler, the target and {@link Results#best} go by the first. Naming a metric again sets its direction.
     */
    Experiment minimize(String metric);

    /** As {@link #minimize}, for a metric that should be greatest. */
    Experiment maximize(String metric);

    /** Adds a constraint: a trial whose metric is above the limit is never best, and searchers steer away from it. */
    Experiment atMost(String metric, double limit);

    /** As {@link #atMost}, for a metric that must not be below the limit. */
    Experiment atLeast(String metric, double limit);

    /**
     * Ranks each trial by the iteration at which its first objective was best, and not by its last. Its best checkpoint is then
     * kept beside the latest.
     */
    Experiment rankByBest();

    /**
     * Starts a new experiment from what the one in this folder has found. That one's best point runs first, and the searcher
     * learns from each of its trials that fits this space. They are not among this one's trials or results.
     */
    Experiment startFrom(Path earlier);

    /**
     * Sets the total number of trials, over all runs. It is required if anything is drawn at random. Otherwise each point to
     * try first and each grid point runs once by default.
     */
    Experiment trials(int count);

    /** Adds a point to try before the searcher's. Parameters that it leaves out are drawn at random. */
    Experiment tryFirst(Map<String, ?> point);

    /** The default walks the grid, and draws the other parameters at random. */
    Experiment searcher(Searcher searcher);

    /** By default nothing is stopped early. */
    Experiment scheduler(Scheduler scheduler);

    /** Limits how many trials run, or wait for resources, at once. Paused trials do not count. */
    Experiment maxConcurrent(int count);

    /** Completes each trial after this many reports. */
    Experiment maxIterations(int count);

    /** Ends this run after the given time. Running the experiment again goes on with the trials that it interrupts. */
    Experiment timeLimit(Duration limit);

    /** Ends the experiment once a trial reports this value of the metric, or a better one. */
    Experiment target(double value);

    /** Sets how often a trial is restarted after a failure of its own. The default is zero. */
    Experiment maxFailures(int count);

    /** Ends this run as soon as a trial has failed for good. {@link #run} still returns the results. */
    Experiment failFast();

    /** Sets what each trial reserves. The default is one CPU. */
    Experiment resources(Resources resources);

    /** Has each trial reserve several bundles. Its function takes the first, and its tasks and actors may use all. */
    Experiment resources(Strategy strategy, List<Resources> bundles);

    /** Sets an environment variable for the trials. Each then gets a JVM to itself. */
    Experiment env(String key, String value);

    /** Sets how many of each trial's latest checkpoints are kept. The default is one. */
    Experiment keepCheckpoints(int count);

    /**
     * Sets where the experiment is kept: on the driver's disk, or at {@code Path.of("s3://BUCKET/PREFIX")}. The default is a new
     * folder in {@code TROUPE_HOME}.
     */
    Experiment directory(Path directory);

    /** Resumes even if the directory's trials ran another function or environment, and so ranks old and new trials together. */
    Experiment allowChanges();

    /** Prints no progress to standard error. */
    Experiment quiet();

    /**
     * Runs the experiment to its end. If the directory holds an earlier run, this resumes it, or extends it to a larger
     * number of trials. Whatever this throws, all that was reported is kept. A failed trial is a result, not an exception.
     *
     * @throws IllegalArgumentException if the metric or a required number of trials is not set, or the directory holds
     *     something else than an experiment with these objectives, function and environment, and this space or a
     *     narrower one; it is left untouched
     * @throws IllegalStateException if another run is using the directory, or if this is not the job's driver
     * @throws dev.troupe.TroupeException if the function cannot travel, a trial's resources can never be had, the cluster
     *     is lost, or the thread is interrupted
     * @throws java.io.UncheckedIOException if the directory cannot be written
     */
    Results run(Cluster cluster);
}
