package dev.troupe.it.simulator;

import dev.troupe.internal.tune.core.Checkpoint;
import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.ExperimentSettings;
import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.core.Fact;
import dev.troupe.internal.tune.core.TrialState;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.tune.TrialResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** An experiment's directory, which outlives its runs, and what must hold of all that is written to it. */
final class ExperimentChecks {
    private final ExperimentPlan plan;
    private final List<Fact> journal = new ArrayList<>();
    private final Map<String, Truth> trials = new HashMap<>();

    /** What has really become of one trial. */
    private static final class Truth {
        final List<Checkpoint> checkpoints = new ArrayList<>();
        TrialAttempt last;
        boolean charged;
        int failures;
        int iteration;

        /** What it has had from donors since its last report. Its metrics are not of these. */
        final List<Checkpoint> borrowed = new ArrayList<>();
    }

    ExperimentChecks(ExperimentPlan plan) {
        this.plan = plan;
    }

    private Truth truthOf(String trial) {
        return trials.computeIfAbsent(trial, _ -> new Truth());
    }

    void keep(String trial, Checkpoint checkpoint) {
        truthOf(trial).checkpoints.add(checkpoint);
    }

    void inherit(ExperimentEffect.Inherit order) {
        Invariant.ITERATIONS_COUNT_ONCE.require(
                truthOf(order.donor()).checkpoints.contains(order.from()), null, order + " finds no checkpoint");
        keep(order.trial(), order.to());
    }

    void discard(String trial, Checkpoint checkpoint) {
        List<Checkpoint> kept = truthOf(trial).checkpoints;
        Invariant.ITERATIONS_COUNT_ONCE.require(
                kept.remove(checkpoint) && !kept.isEmpty(), null, trial + " cannot spare " + checkpoint);
    }

    void launched(TrialAttempt attempt) {
        DesiredTrialState desired = attempt.launch.desired();
        Truth trial = truthOf(desired.trial().name());
        if (trial.last != null && trial.last.launch.desired().trial().equals(desired.trial())) {
            Invariant.ONE_ATTEMPT_COUNTS.require(
                    trial.last.finished
                            && trial.last.launch.desired().counts().attempts()
                                    < desired.counts().attempts(),
                    trial.last.id(),
                    "still runs, or has the number of the next attempt");
        }
        Checkpoint latest = trial.checkpoints.isEmpty() ? null : trial.checkpoints.getLast();
        Invariant.ITERATIONS_COUNT_ONCE.require(
                Objects.equals(latest, attempt.launch.from()),
                null,
                desired.trial() + " does not start from " + latest);
        trial.last = attempt;
        trial.charged = false;
        trial.iteration = latest == null ? 0 : latest.iteration();
    }

    void write(Fact fact) {
        journal.add(fact);
        switch (fact) {
            case Fact.Reported report -> reported(truthOf(report.trial()), report);
            case Fact.Failed failed -> {
                Truth trial = truthOf(failed.trial());
                Invariant.LOSS_IS_NO_FAILURE.require(
                        trial.last.isAtFault() && !trial.charged, trial.last.id(), "is charged: " + failed);
                trial.charged = true;
                trial.failures++;
            }
            case Fact.Exploited exploit -> truthOf(exploit.trial()).borrowed.add(exploit.checkpoint());
            case Fact.Ended ended -> ended(truthOf(ended.trial()), ended);
            default -> {}
        }
    }

    private static void reported(Truth trial, Fact.Reported report) {
        Invariant.ONE_ATTEMPT_COUNTS.require(
                report.metrics().get(ExperimentPlan.ATTEMPT) == trial.last.serial && !trial.last.finished,
                trial.last.id(),
                "is not the running attempt behind " + report);
        trial.iteration++;
        trial.borrowed.clear();
        Invariant.ITERATIONS_COUNT_ONCE.require(
                report.iteration() == trial.iteration && report.metrics().get(ExperimentPlan.STEP) == trial.iteration,
                trial.last.id(),
                "is at iteration " + trial.iteration + ", but has " + report);
    }

    private void ended(Truth trial, Fact.Ended ended) {
        trial.checkpoints.removeAll(trial.borrowed);
        ExperimentSettings.Limits limits = plan.settings().limits();
        Invariant.LOSS_IS_NO_FAILURE.require(
                (ended.status() == TrialResult.Status.FAILED) == (trial.failures > limits.failures()),
                trial.last.id(),
                "has had " + trial.failures + " failures, and " + ended);
        Invariant.ITERATIONS_COUNT_ONCE.require(
                ended.status() != TrialResult.Status.COMPLETED
                        || trial.iteration == plan.iterations()
                        || !Double.isNaN(limits.target()),
                trial.last.id(),
                "is complete at iteration " + trial.iteration);
    }

    ExperimentState replay() {
        ExperimentState book = new ExperimentState(plan.settings());
        journal.forEach(book::replay);
        return book;
    }

    /** Checks the book of a run that is over, by itself or by an interrupt. */
    void conclude(ExperimentState book, boolean interrupted) {
        Invariant.FACTS_REPLAY.require(
                contentOf(book).equals(contentOf(replay())), null, "the book is not the sum of " + journal);
        for (TrialState trial : book.trials()) {
            List<Double> steps = trial.row(false).reports().stream()
                    .map(report -> report.metrics().get(ExperimentPlan.STEP))
                    .toList();
            Invariant.ITERATIONS_COUNT_ONCE.require(
                    IntStream.range(0, steps.size()).allMatch(index -> steps.get(index) == index + 1)
                            && trial.checkpoints().equals(truthOf(trial.id()).checkpoints),
                    null,
                    trial.id() + " has kept " + steps + " and " + trial.checkpoints() + ", not "
                            + truthOf(trial.id()).checkpoints);
        }
        ExperimentSettings.Limits limits = plan.settings().limits();
        boolean cutShort = interrupted
                || (limits.failFast() && trials.values().stream().anyMatch(trial -> trial.failures > limits.failures()))
                || journal.stream()
                        .anyMatch(fact -> fact instanceof Fact.Reported report
                                && report.metrics().get(ExperimentPlan.LOSS) <= limits.target());
        Invariant.EXPERIMENT_ENDS.require(
                cutShort || book.trials().stream().filter(TrialState::ended).count() == limits.trials(),
                null,
                "an experiment is over before its trials are: " + journal);
    }

    private static List<?> contentOf(ExperimentState book) {
        return book.trials().stream()
                .map(trial -> List.of(trial.row(false), trial.checkpoints()))
                .toList();
    }
}
