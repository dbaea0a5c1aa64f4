package dev.troupe.internal.tune.core;

import dev.troupe.internal.tune.view.Overview;
import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.TrialResult;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What has happened to one trial. */
public final class TrialState implements Searcher.Observation {
    final String id;
    private final ExperimentSettings settings;

    Params params;
    boolean paused;
    TrialResult.@Nullable Status status;
    int failures;

    @Nullable
    String error;

    /** The last iteration that the scheduler has heard of. */
    int heard;

    final Deque<Checkpoint> checkpoints = new ArrayDeque<>(2);
    int lastCheckpoint = -1;

    /** The number of the first checkpoint that it has had from a donor since its last report, if any. */
    int firstBorrowed = Integer.MAX_VALUE;

    // A slot is written once, so that a row can share the array with us.
    private Overview.Report[] reports = new Overview.Report[1];
    private int iterations;
    private Map<String, Double> metrics = Map.of();

    TrialState(String id, Params params, ExperimentSettings settings) {
        this.id = id;
        this.params = params;
        this.settings = settings;
    }

    void add(Overview.Report report) {
        if (report.iteration() <= iterations) {
            iterations = report.iteration() - 1;
            reports = reports.clone();
            metrics = Map.of();
            history().forEach(this::take);
        } else if (iterations == reports.length) {
            reports = Arrays.copyOf(reports, 2 * iterations);
        }
        reports[iterations++] = report;
        firstBorrowed = Integer.MAX_VALUE;
        take(report);
    }

    /** A trial that ends before it reports with a donor's checkpoint keeps the parameters that its metrics are of. */
    public void undoExploit() {
        if (firstBorrowed <= lastCheckpoint && iterations > 0) {
            params = history().getLast().params();
            checkpoints.removeIf(checkpoint -> checkpoint.number() >= firstBorrowed);
        }
    }

    private void take(Overview.Report report) {
        if (report.metrics().keySet().containsAll(metrics.keySet())) {
            metrics = report.metrics();
        } else {
            Map<String, Double> merged = new LinkedHashMap<>(metrics);
            merged.putAll(report.metrics());
            metrics = Collections.unmodifiableMap(merged);
        }
    }

    List<Overview.Report> history() {
        return Collections.unmodifiableList(Arrays.asList(reports).subList(0, iterations));
    }

    Map<String, Double> metrics() {
        return metrics;
    }

    Checkpoint nextCheckpoint(int iteration, boolean folder) {
        return new Checkpoint(lastCheckpoint + 1, iteration, folder);
    }

    boolean wantsToRun() {
        return status == null && !paused;
    }

    public String id() {
        return id;
    }

    /** Returns the checkpoints that are kept, oldest first. */
    public List<Checkpoint> checkpoints() {
        return List.copyOf(checkpoints);
    }

    /** Forgets the checkpoints that are no longer on the disk, so that the trial starts from before them. */
    public void forgetCheckpoints(Predicate<Checkpoint> missing) {
        checkpoints.removeIf(missing);
    }

    /** Returns whether a checkpoint of this number has been journaled. */
    public boolean hasHad(int checkpoint) {
        return checkpoint <= lastCheckpoint;
    }

    public Overview.Row row(boolean running) {
        Overview.State live = running ? Overview.State.RUNNING : Overview.State.PENDING;
        Overview.State state = switch (status) {
            case null -> paused ? Overview.State.PAUSED : live;
            case COMPLETED -> Overview.State.COMPLETED;
            case STOPPED -> Overview.State.STOPPED;
            case FAILED -> Overview.State.FAILED;
        };
        return new Overview.Row(id, state, params, metrics, history(), failures, error);
    }

    @Override
    public Params params() {
        return params;
    }

    @Override
    public boolean ended() {
        return status != null;
    }

    @Override
    public double loss() {
        return status == TrialResult.Status.FAILED
                ? Double.NaN
                : settings.lossOf(metrics.getOrDefault(settings.metric(), Double.NaN));
    }

    @Override
    public int iterations() {
        return iterations;
    }
}
