package dev.troupe.internal.tune;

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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The results of an experiment that has ended. Checkpoints are read from its directory when they are asked for. */
final class StoredResults implements Results {
    private final List<TrialResult> trials = new ArrayList<>();
    private final Path directory;
    private @Nullable TrialResult best;

    StoredResults(Overview overview, ExperimentState state, ExperimentDirectory stored, ValueCodec codec) {
        directory = stored.root();
        String bestId = overview.best().map(Overview.Row::id).orElse(null);
        for (TrialState trial : state.trials()) {
            Checkpoint last =
                    trial.checkpoints().isEmpty() ? null : trial.checkpoints().getLast();
            Saved saved = last == null ? null : new Saved(stored.contentOf(trial.id(), last), last.folder(), codec);
            trials.add(new Outcome(trial.row(false), saved));
            best = trial.id().equals(bestId) ? trials.getLast() : best;
        }
    }

    /** Returns the overview of a run that has ended, in which the trials that it has cut short count as stopped. */
    static Overview settled(Overview overview) {
        List<Overview.Row> rows = overview.trials().stream()
                .map(row -> switch (row.state()) {
                    case PENDING, RUNNING, PAUSED ->
                        new Overview.Row(
                                row.id(),
                                Overview.State.STOPPED,
                                row.params(),
                                row.metrics(),
                                row.reports(),
                                row.failures(),
                                row.error());
                    case COMPLETED, STOPPED, FAILED -> row;
                })
                .toList();
        return new Overview(
                overview.name(),
                overview.space(),
                overview.metric(),
                overview.maximize(),
                overview.planned(),
                0,
                overview.elapsedMs(),
                rows);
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
    public Path directory() {
        return directory;
    }

    @Override
    public String toString() {
        return trials.size() + " trials in " + directory
                + (best == null ? ", and no best" : ", of which the best is " + best);
    }

    private record Saved(Path content, boolean folder, ValueCodec codec) {}

    private record Outcome(Overview.Row row, @Nullable Saved saved) implements TrialResult {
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
                case PENDING, RUNNING, PAUSED, STOPPED -> Status.STOPPED;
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
            return Optional.ofNullable(saved).map(each -> {
                Checkpoints.expect(false, each.folder);
                return Checkpoints.valueOf(ValueCodec.blobOf(each.content, Arena.ofAuto()), type, each.codec);
            });
        }

        @Override
        public Optional<Path> checkpointDirectory() {
            return Optional.ofNullable(saved).map(each -> {
                Checkpoints.expect(true, each.folder);
                return each.content;
            });
        }

        @Override
        public String toString() {
            return id() + " " + status() + " " + params() + " " + metrics();
        }
    }
}
