package dev.troupe.internal.tune.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.DesiredTrialState.Tally;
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
 */
public final class ExperimentCore {
    private final ExperimentSettings settings;
    private final ExperimentState book;
    private final TrialReservations seats;
    private final Step step = new Step();
    private final Deque<Decision> decisions = new ArrayDeque<>();
    private boolean over;

    /** Makes a core. {@code newGroup} gives a fresh address, with a higher number than the last, for the group of the named trial */
    public ExperimentCore(ExperimentSettings settings, ExperimentState book, Function<String, GroupAddress> newGroup) {
        this.settings = settings;
        this.book = book;
        seats = new TrialReservations(settings, book, newGroup, step::add);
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
        List<Overview.Row> rows = book.trials().stream()
                .map(trial -> trial.row(seats.isRunning(trial.id)))
                .toList();
        return new Overview(
                name,
                settings.space(),
                settings.metric(),
                settings.maximize(),
                seats.planned(),
                seats.waiting(),
                elapsedMs,
                rows);
    }

    private void begin() {
        over = book.trials().stream()
                .flatMap(trial -> trial.history().stream())
                .anyMatch(report -> reachesTarget(report.metrics()));
        book.trials().stream().filter(TrialState::wantsToRun).forEach(trial -> seats.request(trial.id));
    }

    private void proceed() {
        while (seats.areIdle() && !over) {
            List<TrialState> paused =
                    book.trials().stream().filter(trial -> !trial.ended()).toList();
            if (paused.isEmpty()) {
                end();
            } else {
                unstall(paused);
            }
        }
        if (!over) {
            seats.fill();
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
        for (TrialReservation seat : seats.all()) {
            if (seat.isRunning()) {
                step.add(new ExperimentEffect.Cancel(seat.trial));
            }
            if (!seat.isResting()) {
                seats.release(seat);
            }
        }
    }

    private void ordered(TrialUpdate.Order order) {
        TrialReservation seat = seats.find(order.trial().name());
        if (seat == null || seat.wish.version() != order.version()) {
            return;
        }
        if (seat.isResting()) {
            seats.remove(seat);
            return;
        }
        if (seat.wish.phase() == Phase.FAILED) {
            record(new Fact.Failed(seat.trial, seat.error));
        }
        switch (order.step()) {
            case START -> start(seat, order.tally());
            case GIVE_UP ->
                fail(
                        book.get(seat.trial),
                        seat.wish.phase() == Phase.FAILED
                                ? null
                                : "it lost " + order.tally().losses() + " attempts in a row; last, " + seat.error);
            case RELEASED -> groupEnded(seat, order);
            case WAIT -> throw new IllegalArgumentException("the job keeps " + order + " to itself");
        }
    }

    private void groupEnded(TrialReservation seat, TrialUpdate.Order order) {
        Failure why = requireNonNull(order.why());
        if (why.kind() == Failure.Kind.UNSCHEDULABLE) {
            end();
            step.add(new ExperimentEffect.Refuse(why.message()));
        } else {
            seats.release(seat, order.tally());
            if (book.find(seat.trial) != null) {
                seats.request(seat.trial);
            }
        }
    }

    private void start(TrialReservation seat, Tally tally) {
        if (book.find(seat.trial) == null) {
            Optional<Fact.Added> added = book.next(seat.trial);
            if (added.isEmpty()) {
                seats.exhaust();
                return;
            }
            seats.named(seat);
            record(added.get());
            step.changed(book.get(seat.trial), false);
            decide();
        }
        if (seat.isWaiting()) {
            TrialState trial = book.get(seat.trial);
            Checkpoint from = trial.checkpoints.peekLast();
            seat.iteration = from == null ? 0 : from.iteration();
            seat.progressed = false;
            seat.halted = false;
            seat.blame = null;
            seats.steer(seat, Phase.RUNNING, tally);
            step.add(new ExperimentEffect.Launch(seat.wish, trial.params, from));
        }
    }

    private void reported(TrialUpdate.Reported news, long atMs) {
        TrialUpdate.Report report = news.report();
        TrialReservation seat = seats.find(report.trial().name());
        if (seat == null || !seat.runs(report.attempt()) || seat.halted) {
            step.add(new ExperimentEffect.Answer(news.ticket(), false));
            return;
        }
        TrialState trial = book.get(seat.trial);
        int iteration = ++seat.iteration;
        Checkpoint checkpoint = report.checkpoint() == null ? null : trial.nextCheckpoint(iteration, report.folder());
        if (checkpoint != null) {
            step.add(new ExperimentEffect.Keep(news.ticket(), trial.id, checkpoint));
        }
        Map<String, Double> metrics = new LinkedHashMap<>();
        report.metrics().forEach(metric -> metrics.put(metric.name(), metric.value()));
        seat.progressed |= checkpoint != null;
        step.changed(trial, iteration > trial.iterations());
        record(new Fact.Reported(
                trial.id,
                iteration,
                Collections.unmodifiableMap(metrics),
                atMs,
                report.tookMs(),
                news.node(),
                checkpoint));
        boolean reached = reachesTarget(metrics);
        if (reached || iteration >= settings.limits().iterations()) {
            complete(trial);
        }
        decide();
        // It leaves a node that is being drained at the first point where that loses nothing.
        seat.halted |= news.draining() && checkpoint != null;
        if (reached) {
            end();
        }
        step.add(new ExperimentEffect.Answer(news.ticket(), !seat.halted && !over));
    }

    private boolean reachesTarget(Map<String, Double> metrics) {
        return settings.lossOf(metrics.getOrDefault(settings.metric(), Double.NaN))
                <= settings.lossOf(settings.limits().target());
    }

    private void disturbed(TrialUpdate.Disturbed news) {
        TrialReservation seat = seats.find(news.trial().name());
        if (seat != null && seat.blame != Phase.LOST) {
            seat.blame = news.blame();
        }
    }

    private void finished(ExperimentEvent.Finished finished) {
        TrialReservation seat = seats.find(finished.trial());
        if (seat == null || !seat.runs(finished.attempt())) {
            return;
        }
        TrialState trial = book.get(seat.trial);
        if (!seat.halted && finished.ending() == ExperimentEvent.Ending.RETURNED) {
            complete(trial);
            decide();
        }
        if (!seat.isRunning()) {
            return;
        }
        Tally was = seat.wish.tally();
        Tally tally = new Tally(was.attempts(), was.failures(), seat.progressed ? 0 : was.losses(), was.isolated());
        seat.error = finished.error();
        if (trial.wantsToRun()) {
            seats.steer(seat, seat.halted ? Phase.WANTED : blameFor(finished.ending(), seat.blame), tally);
        } else {
            seats.release(seat, tally);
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
        if (names.contains(settings.metric())) {
            end(trial, Status.COMPLETED, null);
        } else {
            String error = "it never reported the metric \"" + settings.metric() + "\", "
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
        seats.withdraw(trial.id);
    }

    private void halt(TrialState trial) {
        TrialReservation seat = seats.find(trial.id);
        if (seat != null) {
            seat.halted = true;
        }
    }

    private void record(Fact fact) {
        step.add(fact);
        decisions.addAll(
                book.apply(fact, (trial, checkpoint) -> step.add(new ExperimentEffect.Discard(trial, checkpoint))));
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
        TrialState trial = book.find(id);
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
                    seats.withdraw(trial.id);
                }
            }
            case RESUME -> {
                if (trial.paused) {
                    record(new Fact.Resumed(trial.id));
                    seats.request(trial.id);
                }
            }
            case EXPLOIT ->
                exploit(
                        trial,
                        chosen(decision, decision.donor().orElseThrow()),
                        book.checked(decision.params().orElseThrow(), "scheduler"));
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
            seats.request(trial.id);
        }
    }
}
