package dev.troupe.internal.tune.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.DesiredTrialState.Tally;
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

/** Decides which trials ask the cluster for resources, and words the wishes that steer them. */
final class TrialReservations {
    /** Trials that wait are the demand that grows a cluster. With as many more as are running, it can double each time. */
    private static final int LEAST_WAITING = 32;

    private final ExperimentSettings settings;
    private final ExperimentState book;
    private final Function<String, GroupAddress> newGroup;
    private final Consumer<ExperimentEffect> effects;

    private final Map<String, TrialReservation> seats = new LinkedHashMap<>();

    /** Trials that have started before, and want to go on. */
    private final Set<String> queue = new LinkedHashSet<>();

    /** Seats whose trial has no parameters yet. The searcher is asked only once it can run, when more is known. */
    private final Set<String> unnamed = new LinkedHashSet<>();

    /** What trials without a seat last said of themselves. Attempts must never be numbered alike. */
    private final Map<String, Tally> tallies = new HashMap<>();

    private int taken;
    private int running;
    private int lastNumber = -1;
    private long lastVersion;
    private boolean exhausted;

    TrialReservations(
            ExperimentSettings settings,
            ExperimentState book,
            Function<String, GroupAddress> newGroup,
            Consumer<ExperimentEffect> effects) {
        this.settings = settings;
        this.book = book;
        this.newGroup = newGroup;
        this.effects = effects;
    }

    @Nullable
    TrialReservation find(String trial) {
        return seats.get(trial);
    }

    boolean isRunning(String trial) {
        TrialReservation seat = seats.get(trial);
        return seat != null && seat.isRunning();
    }

    List<TrialReservation> all() {
        return List.copyOf(seats.values());
    }

    /** Returns how many trials there will be in all. */
    int planned() {
        return Math.max(book.trials().size(), exhausted ? 0 : settings.limits().trials());
    }

    int waiting() {
        return taken - running;
    }

    /** Returns whether no trial runs, or will unless a paused one is resumed. */
    boolean areIdle() {
        return taken == 0 && queue.isEmpty() && book.trials().size() == planned();
    }

    /** The trial wants to run, and has no attempt. */
    void request(String trial) {
        TrialReservation seat = seats.get(trial);
        if (seat == null || seat.isResting()) {
            queue.add(trial);
        }
    }

    /** The trial has been paused or has ended. An attempt that is running keeps the seat until it is over. */
    void withdraw(String trial) {
        queue.remove(trial);
        TrialReservation seat = seats.get(trial);
        if (seat != null && seat.isWaiting()) {
            release(seat);
        }
    }

    void named(TrialReservation seat) {
        unnamed.remove(seat.trial);
    }

    /** The searcher has nothing more to try. */
    void exhaust() {
        exhausted = true;
        List.copyOf(unnamed).forEach(trial -> release(requireNonNull(seats.get(trial))));
    }

    void fill() {
        int most = (int) Math.min(settings.limits().concurrent(), 2L * running + LEAST_WAITING);
        for (Iterator<String> each = queue.iterator(); taken < most && each.hasNext(); ) {
            String trial = each.next();
            // A trial has one group at a time, so that it need not remember an earlier one.
            if (!seats.containsKey(trial)) {
                each.remove();
                seat(trial, book.get(trial).failures, 1);
            }
        }
        while (taken < most && queue.isEmpty() && book.trials().size() + unnamed.size() < planned()) {
            String trial = "trial_" + Checkpoint.padded(++lastNumber, 5);
            if (book.find(trial) == null) {
                unnamed.add(trial);
                seat(trial, 0, 0);
            }
        }
    }

    private void seat(String trial, int failures, int priority) {
        GroupAddress address = newGroup.apply(trial);
        JobId job = requireNonNull(address.trial()).job();
        GroupSpec group = new GroupSpec(address, settings.bundles(), settings.strategy(), priority, job);
        Tally tally = Objects.requireNonNullElse(tallies.remove(trial), new Tally(0, failures, 0, false));
        TrialReservation seat = new TrialReservation(
                trial,
                new DesiredTrialState(
                        ++lastVersion,
                        group,
                        Phase.WANTED,
                        tally,
                        settings.limits().failures()));
        seats.put(trial, seat);
        taken++;
        effects.accept(new ExperimentEffect.Steer(seat.wish));
    }

    void steer(TrialReservation seat, Phase phase, Tally tally) {
        running += (phase == Phase.RUNNING ? 1 : 0) - (seat.isRunning() ? 1 : 0);
        seat.wish = new DesiredTrialState(++lastVersion, seat.wish.group(), phase, tally, seat.wish.maxFailures());
        effects.accept(new ExperimentEffect.Steer(seat.wish));
    }

    void release(TrialReservation seat) {
        release(seat, seat.wish.tally());
    }

    void release(TrialReservation seat, Tally tally) {
        taken--;
        unnamed.remove(seat.trial);
        steer(seat, Phase.RESTING, tally);
    }

    /** The seat's group has ended. */
    void remove(TrialReservation seat) {
        seats.remove(seat.trial);
        TrialState trial = book.find(seat.trial);
        if (trial != null && !trial.ended()) {
            tallies.put(seat.trial, seat.wish.tally());
        }
    }
}
