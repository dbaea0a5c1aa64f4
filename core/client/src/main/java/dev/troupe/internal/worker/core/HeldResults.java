package dev.troupe.internal.worker.core;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds back the results of an actor's calls until its job has a state that includes them, or knows that it has none.
 * It decides when to save: before any call that may take long, and otherwise once for a run of calls.
 */
final class HeldResults {
    /** How long results wait for the calls that still run. Those may be waiting for one of the results. */
    private static final long PATIENCE_NANOS = 50_000_000;

    private static final long BRIEF_NANOS = 250_000;
    private static final long LEAST_RUN_NANOS = 2_000_000;
    private static final int MOST_FUNCTIONS = 256;

    private final Set<Long> briefFunctions = new HashSet<>();
    private final Deque<Batch> unconfirmed = new ArrayDeque<>();
    private List<Execution> unsaved = new ArrayList<>();
    private long sinceNanos;
    private long saveNanos;
    private long batches;
    private boolean behind;

    private record Batch(long number, List<Execution> results) {}

    /** Returns whether it is the first result of its batch. */
    boolean hold(Execution call, long nowNanos) {
        long function = call.function();
        if (call.tookNanos > Math.max(BRIEF_NANOS, saveNanos)) {
            briefFunctions.remove(function);
        } else if (briefFunctions.size() < MOST_FUNCTIONS) {
            briefFunctions.add(function);
        }
        unsaved.add(call);
        if (unsaved.size() == 1) {
            sinceNanos = nowNanos;
        }
        return unsaved.size() == 1;
    }

    /** Returns whether the state must be saved before the given call starts, or before going idle. */
    boolean isSaveDue(@Nullable Execution next, long nowNanos) {
        return !unsaved.isEmpty()
                && (next == null || !briefFunctions.contains(next.function()) || nowNanos - sinceNanos > runNanos());
    }

    /** Saving takes at most about a fifth of a busy actor's time. */
    private long runNanos() {
        return Math.max(LEAST_RUN_NANOS, 4 * saveNanos);
    }

    /** Returns how long the open batch may wait to be saved. There is nothing to lose if the job has no state anyway. */
    long patienceNanos() {
        return runNanos() + (behind ? 0 : PATIENCE_NANOS);
    }

    /** Returns the number that the open batch will have. */
    long openBatch() {
        return batches + 1;
    }

    /** Closes the open batch, as its state is being saved or has been given up. Returns its number. */
    long close(boolean saving) {
        behind = !saving;
        unconfirmed.add(new Batch(++batches, unsaved));
        unsaved = new ArrayList<>();
        return batches;
    }

    void saved(long tookNanos) {
        saveNanos = tookNanos;
    }

    /** Returns the results that may be passed on, now that the job has heard of a batch. */
    List<Execution> confirmed(long number) {
        List<Execution> free = new ArrayList<>();
        while (!unconfirmed.isEmpty() && unconfirmed.element().number <= number) {
            free.addAll(unconfirmed.remove().results);
        }
        return free;
    }
}
