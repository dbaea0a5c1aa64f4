package dev.troupe.internal.tune.core;

import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The sum of an experiment's facts. Facts that are replayed and facts that are new take the same way, to the scheduler too. */
public final class ExperimentState {
    private final ExperimentSettings settings;
    private final Scheduler.Schedule schedule;
    private final Map<String, TrialState> byId = new HashMap<>();
    private final List<TrialState> trials = new ArrayList<>();
    private int suggested;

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
        var _ = apply(fact, (_, _) -> {});
    }

    /** Returns the scheduler's decisions. The listener hears of each checkpoint that is no longer kept. */
    List<Decision> apply(Fact fact, BiConsumer<String, Checkpoint> outdated) {
        switch (fact) {
            case Fact.Added added -> {
                TrialState trial = new TrialState(added.trial(), added.params(), settings);
                if (byId.putIfAbsent(trial.id, trial) != null) {
                    throw new IllegalArgumentException(trial.id + " is added twice");
                }
                trials.add(trial);
                suggested += added.suggested() ? 1 : 0;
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
            case Fact.Stalled _ -> {
                return schedule.stalled();
            }
        }
        return List.of();
    }

    private List<Decision> reported(TrialState trial, Fact.Reported report, BiConsumer<String, Checkpoint> outdated) {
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
        Double value = report.metrics().get(settings.metric());
        if (value == null || report.iteration() <= trial.heard) {
            return List.of();
        }
        trial.heard = report.iteration();
        return schedule.reported(trial.id, report.iteration(), settings.lossOf(value), !trial.checkpoints.isEmpty());
    }

    private void keep(TrialState trial, Checkpoint checkpoint, BiConsumer<String, Checkpoint> outdated) {
        trial.checkpoints.add(checkpoint);
        trial.lastCheckpoint = checkpoint.number();
        if (trial.checkpoints.size() > settings.limits().checkpoints()) {
            outdated.accept(trial.id, trial.checkpoints.remove());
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
        int given = trials.size() - suggested;
        if (given < settings.firstPoints().size()) {
            return Optional.of(new Fact.Added(trial, settings.firstPoints().get(given), false));
        }
        return settings.searcher()
                .suggest(new Shown(settings.space(), settings.seed(), suggested, Collections.unmodifiableList(trials)))
                .map(params -> new Fact.Added(trial, checked(params, "searcher"), true));
    }

    /** Returns the point with the space's own order and types. */
    Params checked(Params params, String chooser) {
        Spaces.misfit(settings.space(), params).ifPresent(why -> {
            throw new IllegalArgumentException(
                    "the " + chooser + " chose " + params + ", which is not in the space: " + why);
        });
        return Spaces.complete(settings.space(), params, 0);
    }

    private record Shown(Space space, long seed, int number, List<Searcher.Observation> trials)
            implements Searcher.Search {}
}
