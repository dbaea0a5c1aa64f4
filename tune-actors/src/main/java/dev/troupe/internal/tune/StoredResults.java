package dev.troupe.internal.tune;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.trial.Checkpoints;
import dev.troupe.internal.tune.core.Checkpoint;
import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.core.TrialState;
import dev.troupe.internal.tune.store.ExperimentDirectory;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.tune.Params;
import dev.troupe.tune.Results;
import dev.troupe.tune.TrialResult;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The results of an experiment that has ended. Checkpoints are read from its directory when they are asked for. */
final class StoredResults implements Results {
    private final List<TrialResult> trials = new ArrayList<>();
    private final Path directory;
    private final Overview overview;
    private final Map<String, TrialResult> byId = new HashMap<>();
    private @Nullable TrialResult best;

    StoredResults(Overview overview, ExperimentState state, ExperimentDirectory stored, ValueCodec codec) {
        directory = stored.root();
        this.overview = overview;
        String bestId = overview.best().map(Overview.Row::id).orElse(null);
        for (TrialState trial : state.trials()) {
            Checkpoint last =
                    trial.checkpoints().isEmpty() ? null : trial.checkpoints().getLast();
            Function<Checkpoint, Saved> saved =
                    each -> new Saved(stored.contentOf(trial.id(), each), each.folder(), codec, trial.metricsOf(each));
            trials.add(new Outcome(
                    trial.row(false),
                    trial.bestMetrics(),
                    last == null ? null : saved.apply(last),
                    trial.bestCheckpoint().map(saved).orElse(null)));
            byId.put(trial.id(), trials.getLast());
            best = trial.id().equals(bestId) ? trials.getLast() : best;
        }
    }

    /** Returns the overview of a run that has ended, in which the trials that it has cut short are marked so. */
    static Overview settled(Overview overview) {
        List<Overview.Row> rows = overview.trials().stream()
                .map(row -> switch (row.state()) {
                    case PENDING, RUNNING, PAUSED ->
                        new Overview.Row(
                                row.id(),
                                Overview.State.INTERRUPTED,
                                row.params(),
                                row.metrics(),
                                row.scores(),
                                row.reports(),
                                row.failures(),
                                row.error());
                    case COMPLETED, STOPPED, INTERRUPTED, FAILED -> row;
                })
                .toList();
        return new Overview(
                overview.name(), overview.space(), overview.goal(), overview.planned(), 0, overview.elapsedMs(), rows);
    }

    @Override
    public List<TrialResult> trials() {
        return Collections.unmodifiableList(trials);
    }

    @Override
    public Optional<TrialResult> best() {
        return Optional.ofNullable(best);
    }

    @Override
    public List<TrialResult> front() {
        return overview.front().stream()
                .map(row -> requireNonNull(byId.get(row.id())))
                .toList();
    }

    @Override
    public Map<String, Double> importance() {
        return overview.importance();
    }

    @Override
    public Path directory() {
        return directory;
    }

    @Override
    public String toString() {
        return trials.size() + " trials in " + directory
                + (best == null ? ", and no best" : ", of which the best is " + best);
    }

    private record Saved(Path content, boolean folder, ValueCodec codec, Map<String, Double> metrics) {
        <T> T value(Class<T> type) {
            Checkpoints.expect(false, folder);
            return Checkpoints.valueOf(ValueCodec.blobOf(content, Arena.ofAuto()), type, codec);
        }

        Path directory() {
            Checkpoints.expect(true, folder);
            return content;
        }
    }

    private record Outcome(
            Overview.Row row,
            Map<String, Double> bestMetrics,
            @Nullable Saved saved,
            @Nullable Saved best) implements TrialResult {
        @Override
        public String id() {
            return row.id();
        }

        @Override
        public Params params() {
            return row.params();
        }

        @Override
        public Status status() {
            return switch (row.state()) {
                case COMPLETED -> Status.COMPLETED;
                case FAILED -> Status.FAILED;
                case PENDING, RUNNING, PAUSED, STOPPED, INTERRUPTED -> Status.STOPPED;
            };
        }

        @Override
        public double metric(String name) {
            if (!metrics().isEmpty() && !metrics().containsKey(name)) {
                throw new IllegalArgumentException(
                        id() + " never reported " + name + ", only " + metrics().keySet());
            }
            return metrics().getOrDefault(name, Double.NaN);
        }

        @Override
        public Map<String, Double> metrics() {
            return row.metrics();
        }

        @Override
        public int iterations() {
            return row.reports().size();
        }

        @Override
        public int failures() {
            return row.failures();
        }

        @Override
        public Optional<String> error() {
            return status() == Status.FAILED ? Optional.ofNullable(row.error()) : Optional.empty();
        }

        @Override
        public <T> Optional<T> checkpoint(Class<T> type) {
            return Optional.ofNullable(saved).map(each -> each.value(type));
        }

        @Override
        public Optional<Path> checkpointDirectory() {
            return Optional.ofNullable(saved).map(Saved::directory);
        }

        @Override
        public <T> Optional<T> bestCheckpoint(Class<T> type) {
            return Optional.ofNullable(best).map(each -> each.value(type));
        }

        @Override
        public Optional<Path> bestCheckpointDirectory() {
            return Optional.ofNullable(best).map(Saved::directory);
        }

        @Override
        public Map<String, Double> checkpointMetrics() {
            return saved == null ? Map.of() : saved.metrics;
        }

        @Override
        public Map<String, Double> bestCheckpointMetrics() {
            return best == null ? Map.of() : best.metrics;
        }

        @Override
        public String toString() {
            return id() + " " + status() + " " + params() + " " + metrics();
        }
    }
}
