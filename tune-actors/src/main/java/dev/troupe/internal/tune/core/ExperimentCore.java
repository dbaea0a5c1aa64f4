package dev.troupe.internal.tune.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.wire.DesiredTrialState.AttemptCounts;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.TrialResult.Status;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a search. It asks the searcher and the scheduler, turns their answers into facts, and tells each trial what state it
 * wants. What either of them throws comes out of {@link #handle}; only {@link ExperimentEvent.Interrupted} may follow that.
 * Facts are journaled, and a resumed run starts from the {@link ExperimentState} that replaying them gives.
 */
public final class ExperimentCore {
    private final ExperimentSettings settings;
    private final ExperimentState state;
    private final TrialReservations reservations;
    private final Step step = new Step();
    private final Deque<Decision> decisions = new ArrayDeque<>();
    private boolean over;

    /** Makes a core. {@code newGroup} gives a fresh address, with a higher number than the last, for the group of the named trial */
    public ExperimentCore(ExperimentSettings settings, ExperimentState state, Function<String, GroupAddress> newGroup) {
        this.settings = settings;
        this.state = state;
        reservations = new TrialReservations(settings, state, newGroup, step::add);
    }

    public List<ExperimentEffect> handle(ExperimentEvent event) {
        switch (event) {
            case ExperimentEvent.Began _ -> begin();
            case ExperimentEvent.Heard heard -> {
                switch (heard.news()) {
                    case TrialUpdate.Order order -> ordered(order);
                    case TrialUpdate.Reported report -> reported(report, heard.atMs());
                    case TrialUpdate.Disturbed news -> disturbed(news);
                }
            }
            case ExperimentEvent.Finished finished -> finished(finished);
            case ExperimentEvent.Interrupted _ -> {
                step.abandon();
                end();
            }
        }
        if (!over) {
            proceed();
        }
        return step.take();
    }

    public boolean isOver() {
        return over;
    }

    public Overview overview(String name, long elapsedMs) {
        List<Overview.Row> rows = state.trials().stream()
                .map(trial -> trial.row(reservations.isRunning(trial.id)))
                .toList();
        return new Overview(
                name,
                settings.space(),
                settings.goal(),
                reservations.planned(),
                reservations.waiting(),
                elapsedMs,
                rows);
    }

    private void begin() {
        over = state.trials().stream().anyMatch(this::hasReachedTarget);
        state.trials().stream().filter(TrialState::wantsToRun).forEach(trial -> reservations.request(trial.id));
    }

    private void proceed() {
        while (reservations.areIdle() && !over) {
            List<TrialState> paused =
                    state.trials().stream().filter(trial -> !trial.ended()).toList();
            if (paused.isEmpty()) {
                end();
            } else {
                unstall(paused);
            }
        }
        if (!over) {
            reservations.fill();
        }
    }

    private void unstall(List<TrialState> paused) {
        record(new Fact.Stalled());
        decide();
        if (paused.stream().allMatch(trial -> trial.paused && !trial.ended())) {
            paused.forEach(trial -> end(trial, Status.STOPPED, null));
            decisions.clear();
        }
    }

    private void end() {
        over = true;
        for (TrialReservation reservation : reservations.all()) {
            if (reservation.isRunning()) {
                step.add(new ExperimentEffect.Cancel(reservation.trial));
            }
            if (!reservation.isResting()) {
                reservations.release(reservation);
            }
        }
    }

    private void ordered(TrialUpdate.Order order) {
        TrialReservation reservation = reservations.find(order.trial().name());
        if (reservation == null || reservation.desired.version() != order.version()) {
            return;
        }
        if (reservation.isResting()) {
            reservations.remove(reservation);
            return;
        }
        if (reservation.desired.phase() == Phase.FAILED) {
            record(new Fact.Failed(reservation.trial, reservation.error));
        }
        switch (order.step()) {
            case START -> start(reservation, order.counts());
            case GIVE_UP ->
                fail(
                        state.get(reservation.trial),
                        reservation.desired.phase() == Phase.FAILED
                                ? null
                                : "it lost " + order.counts().losses() + " attempts in a row; last, "
                                        + reservation.error);
            case RELEASED -> groupEnded(reservation, order);
            case WAIT -> throw new IllegalArgumentException("the job keeps " + order + " to itself");
        }
    }

    private void groupEnded(TrialReservation reservation, TrialUpdate.Order order) {
        Failure why = requireNonNull(order.why());
        if (why.kind() == Failure.Kind.UNSCHEDULABLE) {
            end();
            step.add(new ExperimentEffect.Refuse(why.message()));
        } else {
            reservations.release(reservation, order.counts());
            if (state.find(reservation.trial) != null) {
                reservations.request(reservation.trial);
            }
        }
    }

    private void start(TrialReservation reservation, AttemptCounts counts) {
        if (state.find(reservation.trial) == null) {
            Optional<Fact.Added> added = state.next(reservation.trial);
            if (added.isEmpty()) {
                reservations.exhaust();
                return;
            }
            reservations.named(reservation);
            record(added.get());
            step.changed(state.get(reservation.trial), false);
            decide();
        }
        if (reservation.isWaiting()) {
            TrialState trial = state.get(reservation.trial);
            Checkpoint from = trial.checkpoints.peekLast();
            reservation.iteration = from == null ? 0 : from.iteration();
            reservation.progressed = false;
            reservation.halted = false;
            reservation.blame = null;
            reservations.steer(reservation, Phase.RUNNING, counts);
            step.add(new ExperimentEffect.Launch(reservation.desired, trial.params, from));
        }
    }

    private void reported(TrialUpdate.Reported news, long atMs) {
        TrialUpdate.Report report = news.report();
        TrialReservation reservation = reservations.find(report.trial().name());
        if (reservation == null || !reservation.runs(report.attempt()) || reservation.halted) {
            step.add(new ExperimentEffect.Answer(news.ticket(), false));
            return;
        }
        TrialState trial = state.get(reservation.trial);
        int iteration = ++reservation.iteration;
        Checkpoint checkpoint = report.checkpoint() == null ? null : trial.nextCheckpoint(iteration, report.folder());
        if (checkpoint != null) {
            step.add(new ExperimentEffect.Keep(news.ticket(), trial.id, checkpoint));
        }
        Map<String, Double> metrics = new LinkedHashMap<>();
        report.metrics().forEach(metric -> metrics.put(metric.name(), metric.value()));
        reservation.progressed |= checkpoint != null;
        step.changed(trial, iteration > trial.iterations());
        record(new Fact.Reported(
                trial.id,
                iteration,
                Collections.unmodifiableMap(metrics),
                atMs,
                report.tookMs(),
                news.node(),
                checkpoint));
        boolean reached = reachesTarget(trial.history().getLast(), trial.metrics());
        if (reached || iteration >= settings.limits().iterations()) {
            complete(trial);
        }
        decide();
        // It leaves a node that is being drained at the first point where that loses nothing.
        reservation.halted |= news.draining() && checkpoint != null;
        if (reached) {
            end();
        }
        step.add(new ExperimentEffect.Answer(news.ticket(), !reservation.halted && !over));
    }

    private boolean hasReachedTarget(TrialState trial) {
        Map<String, Double> known = Map.of();
        for (Overview.Report report : trial.history()) {
            known = TrialState.overlaid(known, report.metrics());
            if (reachesTarget(report, known)) {
                return true;
            }
        }
        return false;
    }

    /** @param known the last value of each metric as of that report */
    private boolean reachesTarget(Overview.Report report, Map<String, Double> known) {
        Goal goal = settings.goal();
        return goal.first().loss(report.metrics())
                        <= goal.first().lossOf(settings.limits().target())
                && goal.isMetBy(known);
    }

    private void disturbed(TrialUpdate.Disturbed news) {
        TrialReservation reservation = reservations.find(news.trial().name());
        if (reservation != null && reservation.blame != Phase.LOST) {
            reservation.blame = news.blame();
        }
    }

    private void finished(ExperimentEvent.Finished finished) {
        TrialReservation reservation = reservations.find(finished.trial());
        if (reservation == null || !reservation.runs(finished.attempt())) {
            return;
        }
        TrialState trial = state.get(reservation.trial);
        if (!reservation.halted && finished.ending() == ExperimentEvent.Ending.RETURNED) {
            complete(trial);
            decide();
        }
        if (!reservation.isRunning()) {
            return;
        }
        AttemptCounts was = reservation.desired.counts();
        AttemptCounts counts = new AttemptCounts(
                was.attempts(), was.failures(), reservation.progressed ? 0 : was.losses(), was.isolated());
        reservation.error = finished.error();
        if (trial.wantsToRun()) {
            reservations.steer(
                    reservation,
                    reservation.halted ? Phase.WANTED : blameFor(finished.ending(), reservation.blame),
                    counts);
        } else {
            reservations.release(reservation, counts);
        }
    }

    /** A function may throw because an actor or a task of its own was lost, and that is no more its fault than its own loss. */
    private static Phase blameFor(ExperimentEvent.Ending ending, @Nullable Phase disturbance) {
        return switch (ending) {
            case RETURNED, THREW -> disturbance == Phase.LOST ? Phase.LOST : Phase.FAILED;
            case DIED -> disturbance == null ? Phase.LOST : disturbance;
            case DEPRIVED -> Phase.LOST;
        };
    }

    private void complete(TrialState trial) {
        Set<String> names = trial.metrics().keySet();
        Optional<String> missing = settings.goal().metrics().stream()
                .filter(name -> !names.contains(name))
                .findFirst();
        if (missing.isEmpty()) {
            end(trial, Status.COMPLETED, null);
        } else {
            String error = "it never reported the metric \"" + missing.get() + "\", "
                    + (names.isEmpty() ? "or any other" : "only " + String.join(", ", names));
            record(new Fact.Failed(trial.id, error));
            fail(trial, null);
        }
    }

    private void fail(TrialState trial, @Nullable String error) {
        end(trial, Status.FAILED, error);
        decide();
        if (settings.limits().failFast()) {
            end();
        }
    }

    private void end(TrialState trial, Status status, @Nullable String error) {
        record(new Fact.Ended(trial.id, status, error));
        step.changed(trial, false);
        halt(trial);
        reservations.withdraw(trial.id);
    }

    private void halt(TrialState trial) {
        TrialReservation reservation = reservations.find(trial.id);
        if (reservation != null) {
            reservation.halted = true;
        }
    }

    private void record(Fact fact) {
        step.add(fact);
        decisions.addAll(state.apply(fact, step::add));
    }

    private void decide() {
        for (Decision next = decisions.poll(); next != null; next = decisions.poll()) {
            TrialState trial = chosen(next, next.trial());
            if (!trial.ended()) {
                obey(next, trial);
            }
        }
    }

    private TrialState chosen(Decision decision, String id) {
        TrialState trial = state.find(id);
        if (trial == null) {
            throw new IllegalArgumentException("the scheduler decided " + decision + ", but there is no trial " + id);
        }
        return trial;
    }

    private void obey(Decision decision, TrialState trial) {
        switch (decision.kind()) {
            case STOP -> end(trial, Status.STOPPED, null);
            case COMPLETE -> complete(trial);
            case PAUSE -> {
                if (!trial.paused) {
                    record(new Fact.Paused(trial.id));
                    halt(trial);
                    reservations.withdraw(trial.id);
                }
            }
            case RESUME -> {
                if (trial.paused) {
                    record(new Fact.Resumed(trial.id));
                    reservations.request(trial.id);
                }
            }
            case EXPLOIT ->
                exploit(
                        trial,
                        chosen(decision, decision.donor().orElseThrow()),
                        state.checked(decision.params().orElseThrow(), "scheduler"));
        }
    }

    private void exploit(TrialState trial, TrialState donor, Params params) {
        Checkpoint from = donor.checkpoints.peekLast();
        if (from != null) {
            Checkpoint to = trial.nextCheckpoint(trial.iterations(), from.folder());
            step.add(new ExperimentEffect.Inherit(donor.id, from, trial.id, to));
            record(new Fact.Exploited(trial.id, donor.id, params, to));
            step.changed(trial, false);
            halt(trial);
            reservations.request(trial.id);
        }
    }
}
