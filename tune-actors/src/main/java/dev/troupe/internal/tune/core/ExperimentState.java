package dev.troupe.internal.tune.core;

import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.search.GridWalk;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sum of an experiment's facts. Facts that are replayed and facts that are new take the same way, to the scheduler too. */
public final class ExperimentState {
    private final ExperimentSettings settings;
    private final Scheduler.Schedule schedule;
    private final Map<String, TrialState> byId = new HashMap<>();
    private final List<TrialState> trials = new ArrayList<>();

    private final List<Earlier> earlier = new ArrayList<>();
    /** The points that were suggested, as they were then. */
    private final List<Params> suggestions = new ArrayList<>();

    private @Nullable GridWalk walk;

    public ExperimentState(ExperimentSettings settings) {
        this.settings = settings;
        schedule = settings.scheduler().start(settings.space(), settings.seed());
    }

    /**
     * Takes in a fact from the journal. What the scheduler made of it follows there as facts, so its decisions are dropped.
     *
     * @throws IllegalArgumentException if it cannot follow those before it
     */
    public void replay(Fact fact) {
        var _ = apply(fact, _ -> {});
    }

    /** Returns the scheduler's decisions. The listener hears of each checkpoint that is no longer kept. */
    List<Decision> apply(Fact fact, Consumer<ExperimentEffect.Discard> outdated) {
        switch (fact) {
            case Fact.Added added -> {
                TrialState trial = new TrialState(added.trial(), added.params(), settings);
                if (byId.putIfAbsent(trial.id, trial) != null) {
                    throw new IllegalArgumentException(trial.id + " is added twice");
                }
                trials.add(trial);
                if (added.suggested()) {
                    suggestions.add(added.params());
                }
                return schedule.added(trial.id, trial.params);
            }
            case Fact.Reported report -> {
                return reported(get(report.trial()), report, outdated);
            }
            case Fact.Failed failed -> {
                get(failed.trial()).failures++;
                get(failed.trial()).error = failed.error();
            }
            case Fact.Paused paused -> get(paused.trial()).paused = true;
            case Fact.Resumed resumed -> get(resumed.trial()).paused = false;
            case Fact.Exploited exploit -> {
                TrialState trial = get(exploit.trial());
                trial.paused = false;
                trial.params = exploit.params();
                trial.firstBorrowed =
                        Math.min(trial.firstBorrowed, exploit.checkpoint().number());
                keep(trial, exploit.checkpoint(), outdated);
            }
            case Fact.Ended ended -> {
                TrialState trial = get(ended.trial());
                trial.status = ended.status();
                trial.undoExploit();
                trial.error = ended.error() == null ? trial.error : ended.error();
                return schedule.ended(trial.id, ended.status());
            }
            case Fact.Learnt learnt -> earlier.add(new Earlier(learnt, settings.goal()));
            case Fact.Stalled _ -> {
                return schedule.stalled();
            }
        }
        return List.of();
    }

    private List<Decision> reported(
            TrialState trial, Fact.Reported report, Consumer<ExperimentEffect.Discard> outdated) {
        if (report.iteration() < 1 || report.iteration() > trial.iterations() + 1) {
            throw new IllegalArgumentException(trial.id + " cannot be at iteration " + report.iteration());
        }
        Checkpoint checkpoint = report.checkpoint();
        trial.add(new Overview.Report(
                report.iteration(),
                trial.params,
                report.metrics(),
                report.atMs(),
                report.tookMs(),
                report.node(),
                checkpoint == null ? null : checkpoint.name()));
        if (checkpoint != null) {
            keep(trial, checkpoint, outdated);
        }
        Double value = report.metrics().get(settings.goal().first().metric());
        if (value == null || report.iteration() <= trial.heard) {
            return List.of();
        }
        trial.heard = report.iteration();
        return schedule.reported(
                trial.id, report.iteration(), settings.goal().first().lossOf(value), !trial.checkpoints.isEmpty());
    }

    private void keep(TrialState trial, Checkpoint checkpoint, Consumer<ExperimentEffect.Discard> outdated) {
        trial.checkpoints.add(checkpoint);
        trial.lastCheckpoint = checkpoint.number();
        Checkpoint spared = settings.goal().byBest() ? trial.bestCheckpoint().orElse(null) : null;
        List<Checkpoint> old = new ArrayList<>(trial.checkpoints)
                .subList(
                        0,
                        Math.max(0, trial.checkpoints.size() - settings.limits().checkpoints()));
        old.remove(spared);
        if (!old.isEmpty()) {
            trial.checkpoints.removeAll(old);
            outdated.accept(new ExperimentEffect.Discard(trial.id, old.getLast(), spared));
        }
    }

    @Nullable
    TrialState find(String trial) {
        return byId.get(trial);
    }

    TrialState get(String trial) {
        TrialState found = byId.get(trial);
        if (found == null) {
            throw new IllegalArgumentException("there is no trial " + trial);
        }
        return found;
    }

    /** Returns the trials, oldest first. */
    public List<TrialState> trials() {
        return Collections.unmodifiableList(trials);
    }

    /** Returns the next trial under the given name, or nothing if the searcher has run out. */
    Optional<Fact.Added> next(String trial) {
        int suggested = suggestions.size();
        int given = trials.size() - suggested;
        if (given < settings.firstPoints().size()) {
            return Optional.of(new Fact.Added(trial, settings.firstPoints().get(given), false));
        }
        return suggestion().map(params -> new Fact.Added(trial, checked(params, "searcher"), true));
    }

    private Optional<Params> suggestion() {
        if (suggestions.isEmpty() && !earlier.isEmpty()) {
            return Optional.of(earlier.getFirst().params());
        }
        List<Searcher.Observation> shown = earlier.isEmpty()
                ? Collections.unmodifiableList(trials)
                : Stream.<Searcher.Observation>concat(earlier.stream(), trials.stream())
                        .toList();
        IntFunction<Optional<Params>> numbered = number -> settings.searcher()
                .suggest(new Shown(
                        settings.space(),
                        settings.seed(),
                        number,
                        settings.limits().trials(),
                        shown));
        return walk == null ? numbered.apply(suggestions.size()) : walk.next(suggestions, numbered);
    }

    /** Has a searcher that walks the grid look for the points that are left, as their numbers no longer tell. */
    public void renumberGrid() {
        walk = Spaces.walksGrid(settings.searcher()) ? new GridWalk(settings.space()) : null;
    }

    public boolean hasLearnt() {
        return !earlier.isEmpty();
    }

    /** Returns what another experiment may learn from the trials that have ended with a score, the best first. */
    public List<Fact.Learnt> lessons() {
        Goal goal = settings.goal();
        return trials.stream()
                .filter(trial -> trial.ended() && !trial.losses().contains(Double.NaN))
                .sorted(Comparator.<TrialState, Boolean>comparing(trial -> !goal.isMetBy(trial.scores()))
                        .thenComparing(trial -> !goal.byBest() && trial.status != TrialResult.Status.COMPLETED)
                        .thenComparingDouble(TrialState::loss))
                .map(trial -> new Fact.Learnt(trial.params, trial.scores(), trial.iterations()))
                .toList();
    }

    /** Returns the point with the space's own order and types. */
    Params checked(Params params, String chooser) {
        Spaces.misfit(settings.space(), params).ifPresent(why -> {
            throw new IllegalArgumentException(
                    "the " + chooser + " chose " + params + ", which is not in the space: " + why);
        });
        return Spaces.complete(settings.space(), params, 0);
    }

    private record Earlier(Params params, List<Double> losses, List<Double> excesses, int iterations)
            implements Searcher.Observation {
        Earlier(Fact.Learnt learnt, Goal goal) {
            this(learnt.params(), goal.losses(learnt.metrics()), goal.excesses(learnt.metrics()), learnt.iterations());
        }

        @Override
        public boolean ended() {
            return true;
        }

        @Override
        public double loss() {
            return losses.getFirst();
        }
    }

    private record Shown(Space space, long seed, int number, int budget, List<Searcher.Observation> trials)
            implements Searcher.Search {}
}
