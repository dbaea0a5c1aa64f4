package dev.troupe.internal.tune;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.tune.core.ExperimentSettings;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Params;
import dev.troupe.tune.Results;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import dev.troupe.tune.Trainable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An experiment as its user describes it. Each setter changes a copy, which nobody else has yet. */
final class ExperimentOptions implements Experiment, Cloneable {
    final Trainable function;
    Space space = Space.builder().build();

    @Nullable
    Path earlier;

    private Goal goal = Goal.NONE;
    Strategy strategy = Strategy.PACK;
    List<Resources> bundles = List.of(Resources.cpus(1));
    Map<String, String> env = Map.of();

    @Nullable
    Duration timeLimit;

    @Nullable
    Path directory;

    boolean quiet;
    boolean allowChanges;

    /** The digests of a program's files, by their paths. */
    Map<String, String> files = Map.of();

    private List<Params> firstPoints = List.of();
    private Searcher searcher = Searchers.grid();
    private Scheduler scheduler = Schedulers.none();
    private int trials;
    private int maxConcurrent = Integer.MAX_VALUE;
    private int maxIterations = Integer.MAX_VALUE;
    private double target = Double.NaN;
    private int maxFailures;
    private boolean failFast;
    private int checkpoints = 1;

    ExperimentOptions(Trainable function) {
        this.function = function;
    }

    private Experiment with(Consumer<ExperimentOptions> change) {
        try {
            ExperimentOptions copy = (ExperimentOptions) super.clone();
            change.accept(copy);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    private static int atLeast(int least, String what, int count) {
        if (count < least) {
            throw new IllegalArgumentException(what + " must be at least " + least + ", but is " + count);
        }
        return count;
    }

    @Override
    public Experiment space(Space space) {
        return with(copy -> copy.space = requireNonNull(space, "space"));
    }

    @Override
    public Experiment minimize(String metric) {
        return seek(metric, false);
    }

    @Override
    public Experiment maximize(String metric) {
        return seek(metric, true);
    }

    private Experiment seek(String name, boolean highest) {
        return with(copy -> copy.goal = goal.with(new Goal.Objective(named(name), highest)));
    }

    private static String named(String metric) {
        if (metric.isBlank()) {
            throw new IllegalArgumentException("the metric needs a name");
        }
        return metric;
    }

    @Override
    public Experiment atMost(String metric, double limit) {
        return bound(metric, true, limit);
    }

    @Override
    public Experiment atLeast(String metric, double limit) {
        return bound(metric, false, limit);
    }

    private Experiment bound(String metric, boolean atMost, double limit) {
        if (!Double.isFinite(limit)) {
            throw new IllegalArgumentException("the limit of " + metric + " must be a finite number, but is " + limit);
        }
        return with(copy -> copy.goal = goal.with(new Goal.Constraint(named(metric), atMost, limit)));
    }

    @Override
    public Experiment rankByBest() {
        return with(copy -> copy.goal = goal.rankedByBest());
    }

    @Override
    public Experiment startFrom(Path earlier) {
        if (StorageLocation.bucketIn(earlier).isPresent()) {
            throw new IllegalArgumentException(
                    "an experiment can start only from a folder; give the copy of that bucket's experiment in TROUPE_HOME/experiments");
        }
        return with(copy -> copy.earlier = earlier.toAbsolutePath().normalize());
    }

    @Override
    public Experiment trials(int count) {
        return with(copy -> copy.trials = atLeast(1, "the number of trials", count));
    }

    @Override
    public Experiment tryFirst(Map<String, ?> point) {
        return with(copy -> copy.firstPoints =
                Stream.concat(firstPoints.stream(), Stream.of(Params.of(point))).toList());
    }

    @Override
    public Experiment searcher(Searcher searcher) {
        return with(copy -> copy.searcher = requireNonNull(searcher, "searcher"));
    }

    @Override
    public Experiment scheduler(Scheduler scheduler) {
        return with(copy -> copy.scheduler = requireNonNull(scheduler, "scheduler"));
    }

    @Override
    public Experiment maxConcurrent(int count) {
        return with(copy -> copy.maxConcurrent = atLeast(1, "the number of concurrent trials", count));
    }

    @Override
    public Experiment maxIterations(int count) {
        return with(copy -> copy.maxIterations = atLeast(1, "the number of iterations", count));
    }

    @Override
    public Experiment timeLimit(Duration limit) {
        if (!limit.isPositive()) {
            throw new IllegalArgumentException("a time limit must be positive, but is " + limit);
        }
        return with(copy -> copy.timeLimit = limit);
    }

    @Override
    public Experiment target(double value) {
        if (Double.isNaN(value)) {
            throw new IllegalArgumentException("the target must be a number, but is NaN");
        }
        return with(copy -> copy.target = value);
    }

    @Override
    public Experiment maxFailures(int count) {
        return with(copy -> copy.maxFailures = atLeast(0, "the number of failures", count));
    }

    @Override
    public Experiment failFast() {
        return with(copy -> copy.failFast = true);
    }

    @Override
    public Experiment resources(Resources resources) {
        return resources(Strategy.PACK, List.of(resources));
    }

    @Override
    public Experiment resources(Strategy strategy, List<Resources> bundles) {
        if (bundles.isEmpty() || bundles.size() > GroupSpec.MOST_BUNDLES) {
            throw new IllegalArgumentException(
                    "a trial needs 1 to " + GroupSpec.MOST_BUNDLES + " bundles, but has " + bundles.size());
        }
        bundles.forEach(bundle -> GroupSpec.checkBundle(Amounts.of(bundle)));
        return with(copy -> {
            copy.strategy = requireNonNull(strategy, "strategy");
            copy.bundles = List.copyOf(bundles);
        });
    }

    @Override
    public Experiment env(String key, String value) {
        Map<String, String> changed = new LinkedHashMap<>(env);
        changed.put(requireNonNull(key, "key"), requireNonNull(value, "value"));
        return with(copy -> copy.env = changed);
    }

    @Override
    public Experiment keepCheckpoints(int count) {
        return with(copy -> copy.checkpoints = atLeast(1, "the number of checkpoints", count));
    }

    @Override
    public Experiment directory(Path directory) {
        Path kept = StorageLocation.bucketIn(directory).isPresent()
                ? directory
                : directory.toAbsolutePath().normalize();
        return with(copy -> copy.directory = kept);
    }

    @Override
    public Experiment allowChanges() {
        return with(copy -> copy.allowChanges = true);
    }

    @Override
    public Experiment quiet() {
        return with(copy -> copy.quiet = true);
    }

    @Override
    public Results run(Cluster cluster) {
        return ExperimentRun.toItsEnd(this, cluster);
    }

    /** Throws an {@link IllegalArgumentException} if the options do not fit together. */
    ExperimentSettings settings(long seed) {
        if (goal.objectives().isEmpty()) {
            throw new IllegalArgumentException("the experiment has no metric; name one with minimize or maximize");
        }
        List<Params> points = IntStream.range(0, firstPoints.size())
                .mapToObj(index -> Spaces.complete(space, firstPoints.get(index), seed + index))
                .toList();
        if (trials == 0) {
            Spaces.whyEndless(space, searcher).ifPresent(why -> {
                throw new IllegalArgumentException(why + "; say how many trials to run, as in trials(20)");
            });
        }
        long wholeGrid = Math.min(Spaces.gridSize(space), Integer.MAX_VALUE - points.size()) + points.size();
        ExperimentSettings.Limits limits = new ExperimentSettings.Limits(
                trials > 0 ? trials : (int) wholeGrid,
                maxConcurrent,
                maxIterations,
                target,
                maxFailures,
                failFast,
                checkpoints);
        return new ExperimentSettings(
                space,
                goal,
                seed,
                points,
                searcher,
                scheduler,
                limits,
                strategy,
                bundles.stream().map(Amounts::of).toList());
    }
}
