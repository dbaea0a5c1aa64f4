package dev.troupe.internal.tune.schedule;

import dev.troupe.tune.Decision;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Asynchronous successive halving, in the form that stops a trial at a rung and never promotes it later. */
record Asha(int maxIterations, int grace, int factor, boolean stopAtMax) implements Scheduler {
    @Override
    public Schedule start(Space space, long seed) {
        return new Ladder();
    }

    @Override
    public String toString() {
        return "asha(" + maxIterations + ", " + grace + ", " + factor + (stopAtMax ? ")" : ", false)");
    }

    private final class Ladder implements Schedule {
        private final NavigableMap<Integer, Losses> rungs = new TreeMap<>();
        private final Map<String, Integer> lastRung = new HashMap<>();

        Ladder() {
            for (long iteration = grace; iteration <= maxIterations; iteration *= factor) {
                rungs.put((int) iteration, new Losses());
            }
        }

        @Override
        public List<Decision> reported(String trial, int iteration, double loss, boolean checkpointed) {
            if (stopAtMax && iteration >= maxIterations) {
                return List.of(Decision.complete(trial));
            }
            Map.Entry<Integer, Losses> rung = rungs.floorEntry(iteration);
            if (rung == null || rung.getKey().equals(lastRung.put(trial, rung.getKey()))) {
                return List.of();
            }
            boolean rejected = rung.getValue().rejects(loss, factor);
            rung.getValue().add(loss);
            return rejected ? List.of(Decision.stop(trial)) : List.of();
        }

        @Override
        public List<Decision> ended(String trial, TrialResult.Status status) {
            lastRung.remove(trial);
            return List.of();
        }
    }
}
