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
import java.util.Optional;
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
    /** The best report among those with the parameters of the last. */
    private Overview.@Nullable Report best;

    /** The last value of each metric as of that report. */
    private Map<String, Double> atBest = Map.of();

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
            best = null;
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
        metrics = overlaid(metrics, report.metrics());
        if (best == null
                || !best.params().equals(report.params())
                || settings.goal().prefers(metrics, atBest)) {
            best = report;
            atBest = metrics;
        }
    }

    static Map<String, Double> overlaid(Map<String, Double> values, Map<String, Double> newer) {
        if (newer.keySet().containsAll(values.keySet())) {
            return newer;
        }
        Map<String, Double> merged = new LinkedHashMap<>(values);
        merged.putAll(newer);
        return Collections.unmodifiableMap(merged);
    }

    List<Overview.Report> history() {
        return Collections.unmodifiableList(Arrays.asList(reports).subList(0, iterations));
    }

    Map<String, Double> metrics() {
        return metrics;
    }

    /** Returns a report's values, with the last earlier one of each metric of the goal's that it lacks. */
    private Map<String, Double> knownAt(Overview.Report report) {
        Map<String, Double> known = report.metrics();
        for (String metric : settings.goal().metrics()) {
            for (int i = report.iteration() - 2;
                    i >= 0 && metrics.containsKey(metric) && !known.containsKey(metric);
                    i--) {
                Double value = reports[i].metrics().get(metric);
                known = value == null ? known : overlaid(known, Map.of(metric, value));
            }
        }
        return known;
    }

    /** Returns the report that a checkpoint came with, unless that was another trial's or has been replaced. */
    private Overview.@Nullable Report reportOf(Checkpoint checkpoint) {
        int at = checkpoint.iteration();
        return at >= 1 && at <= iterations && checkpoint.name().equals(reports[at - 1].checkpoint())
                ? reports[at - 1]
                : null;
    }

    public Map<String, Double> metricsOf(Checkpoint checkpoint) {
        Overview.Report report = reportOf(checkpoint);
        return report == null ? Map.of() : report.metrics();
    }

    /** A metric that had no value by then has its last. */
    public Map<String, Double> bestMetrics() {
        return best == null ? metrics : overlaid(metrics, atBest);
    }

    /** Returns the values by which it is ranked. */
    Map<String, Double> scores() {
        return settings.goal().byBest() ? bestMetrics() : metrics;
    }

    /** Returns the best of the checkpoints that are kept and were reported with its last parameters, or else the last. */
    public Optional<Checkpoint> bestCheckpoint() {
        Checkpoint found = checkpoints.peekLast();
        Overview.Report leader = null;
        for (Checkpoint each : checkpoints) {
            Overview.Report report = reportOf(each);
            if (report != null
                    && report.params().equals(reports[iterations - 1].params())
                    && (leader == null || settings.goal().prefers(knownAt(report), knownAt(leader)))) {
                leader = report;
                found = each;
            }
        }
        return Optional.ofNullable(found);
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
        return new Overview.Row(id, state, params, metrics, scores(), history(), failures, error);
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
    public boolean paused() {
        return paused && status == null;
    }

    @Override
    public double loss() {
        return settings.goal().first().loss(shown());
    }

    @Override
    public List<Double> losses() {
        return settings.goal().losses(shown());
    }

    @Override
    public List<Double> excesses() {
        return settings.goal().excesses(shown());
    }

    private Map<String, Double> shown() {
        return status == TrialResult.Status.FAILED ? Map.of() : scores();
    }

    @Override
    public int iterations() {
        return iterations;
    }
}
