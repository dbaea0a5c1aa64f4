package dev.troupe.internal.tune.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.DesiredTrialState.AttemptCounts;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides which trials ask the cluster for resources, and sends each its desired state. */
final class TrialReservations {
    /** Trials that wait are the demand that grows a cluster. With as many more as are running, it can double each time. */
    private static final int LEAST_WAITING = 32;

    private final ExperimentSettings settings;
    private final ExperimentState state;
    private final Function<String, GroupAddress> newGroup;
    private final Consumer<ExperimentEffect> effects;

    private final Map<String, TrialReservation> reservations = new LinkedHashMap<>();

    /** Trials that have started before, and want to go on. */
    private final Set<String> queue = new LinkedHashSet<>();

    /** Reservations whose trial has no parameters yet. The searcher is asked only once it can run, when more is known. */
    private final Set<String> unnamed = new LinkedHashSet<>();

    /** What trials without a reservation last said of themselves. Attempts must never be numbered alike. */
    private final Map<String, AttemptCounts> countsByTrial = new HashMap<>();

    private int taken;
    private int running;
    private int lastNumber = -1;
    private long lastVersion;
    private boolean exhausted;

    TrialReservations(
            ExperimentSettings settings,
            ExperimentState state,
            Function<String, GroupAddress> newGroup,
            Consumer<ExperimentEffect> effects) {
        this.settings = settings;
        this.state = state;
        this.newGroup = newGroup;
        this.effects = effects;
    }

    @Nullable
    TrialReservation find(String trial) {
        return reservations.get(trial);
    }

    boolean isRunning(String trial) {
        TrialReservation reservation = reservations.get(trial);
        return reservation != null && reservation.isRunning();
    }

    List<TrialReservation> all() {
        return List.copyOf(reservations.values());
    }

    int planned() {
        return Math.max(state.trials().size(), exhausted ? 0 : settings.limits().trials());
    }

    int waiting() {
        return taken - running;
    }

    /** Returns whether no trial runs, or will unless a paused one is resumed. */
    boolean areIdle() {
        return taken == 0 && queue.isEmpty() && state.trials().size() == planned();
    }

    /** The trial wants to run, and has no attempt. */
    void request(String trial) {
        TrialReservation reservation = reservations.get(trial);
        if (reservation == null || reservation.isResting()) {
            queue.add(trial);
        }
    }

    /** The trial has been paused or has ended. An attempt that is running keeps the reservation until it is over. */
    void withdraw(String trial) {
        queue.remove(trial);
        TrialReservation reservation = reservations.get(trial);
        if (reservation != null && reservation.isWaiting()) {
            release(reservation);
        }
    }

    void named(TrialReservation reservation) {
        unnamed.remove(reservation.trial);
    }

    /** The searcher has nothing more to try. */
    void exhaust() {
        exhausted = true;
        List.copyOf(unnamed).forEach(trial -> release(requireNonNull(reservations.get(trial))));
    }

    void fill() {
        int most = (int) Math.min(settings.limits().concurrent(), 2L * running + LEAST_WAITING);
        for (Iterator<String> each = queue.iterator(); taken < most && each.hasNext(); ) {
            String trial = each.next();
            // A trial has one group at a time, so that it need not remember an earlier one.
            if (!reservations.containsKey(trial)) {
                each.remove();
                reserve(trial, state.get(trial).failures, 1);
            }
        }
        while (taken < most && queue.isEmpty() && state.trials().size() + unnamed.size() < planned()) {
            String trial = "trial_" + Checkpoint.padded(++lastNumber, 5);
            if (state.find(trial) == null) {
                unnamed.add(trial);
                reserve(trial, 0, 0);
            }
        }
    }

    private void reserve(String trial, int failures, int priority) {
        GroupAddress address = newGroup.apply(trial);
        JobId job = requireNonNull(address.trial()).job();
        GroupSpec group = new GroupSpec(address, settings.bundles(), settings.strategy(), priority, job);
        AttemptCounts counts =
                Objects.requireNonNullElse(countsByTrial.remove(trial), new AttemptCounts(0, failures, 0, false));
        TrialReservation reservation = new TrialReservation(
                trial,
                new DesiredTrialState(
                        ++lastVersion,
                        group,
                        Phase.WANTED,
                        counts,
                        settings.limits().failures()));
        reservations.put(trial, reservation);
        taken++;
        effects.accept(new ExperimentEffect.Steer(reservation.desired));
    }

    void steer(TrialReservation reservation, Phase phase, AttemptCounts counts) {
        running += (phase == Phase.RUNNING ? 1 : 0) - (reservation.isRunning() ? 1 : 0);
        reservation.desired = new DesiredTrialState(
                ++lastVersion, reservation.desired.group(), phase, counts, reservation.desired.maxFailures());
        effects.accept(new ExperimentEffect.Steer(reservation.desired));
    }

    void release(TrialReservation reservation) {
        release(reservation, reservation.desired.counts());
    }

    void release(TrialReservation reservation, AttemptCounts counts) {
        taken--;
        unnamed.remove(reservation.trial);
        steer(reservation, Phase.RESTING, counts);
    }

    /** The reservation's group has ended. */
    void remove(TrialReservation reservation) {
        reservations.remove(reservation.trial);
        TrialState trial = state.find(reservation.trial);
        if (trial != null && !trial.ended()) {
            countsByTrial.put(reservation.trial, reservation.desired.counts());
        }
    }
}
