package dev.troupe.internal.tune.schedule;

import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Deals trials into {@link Bracket}s, from the one that never halves to the one that halves most, and then again. */
record HyperBand(int maxIterations, int factor) implements Scheduler {
    @Override
    public Schedule start(Space space, long seed) {
        return new Band();
    }

    @Override
    public String toString() {
        return "hyperBand(" + maxIterations + ", " + factor + ")";
    }

    private final class Band implements Schedule {
        private final long kinds = Math.round(StrictMath.log(maxIterations) / StrictMath.log(factor)) + 1;
        private final Map<String, Bracket> brackets = new HashMap<>();
        private int nextHalvings;
        private Bracket newest = open();

        private Bracket open() {
            // Since the number of kinds is rounded, the last one's first milestone may lie before the first iteration.
            if (nextHalvings == kinds || Math.powExact((long) factor, nextHalvings) > maxIterations) {
                nextHalvings = 0;
            }
            int halvings = nextHalvings++;
            long capacity = Math.ceilDiv(kinds * Math.powExact((long) factor, halvings), halvings + 1);
            return new Bracket(capacity, halvings, factor, maxIterations);
        }

        @Override
        public List<Decision> added(String trial, Params params) {
            if (newest.closed()) {
                newest = open();
            }
            brackets.put(trial, newest);
            newest.add(trial);
            return List.of();
        }

        @Override
        public List<Decision> reported(String trial, int iteration, double loss, boolean checkpointed) {
            Bracket bracket = brackets.get(trial);
            return bracket == null ? List.of() : bracket.reported(trial, iteration, loss);
        }

        @Override
        public List<Decision> ended(String trial, TrialResult.Status status) {
            Bracket bracket = brackets.remove(trial);
            return bracket == null ? List.of() : bracket.remove(trial);
        }

        @Override
        public List<Decision> stalled() {
            return newest.close();
        }
    }
}
