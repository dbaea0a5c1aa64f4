package dev.troupe.internal.tune.schedule;

import static java.util.Objects.requireNonNull;

import dev.troupe.tune.Decision;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Scheduler.Schedule;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Asynchronous successive halving as Li and others (2020) gave it: a trial waits at a rung until it is among the best there. */
record PausingAsha(int maxIterations, int grace, int factor) implements Scheduler {
    private record Arrival(String trial, double loss) {}

    @Override
    public Schedule start(Space space, long seed) {
        return new Rungs();
    }

    @Override
    public String toString() {
        return "ashaPausing(" + maxIterations + ", " + grace + ", " + factor + ")";
    }

    private final class Rungs implements Schedule {
        /** All that have come to each rung, the best first. */
        private final NavigableMap<Integer, List<Arrival>> rungs = new TreeMap<>();

        private final Map<String, Integer> lastRung = new HashMap<>();
        private final Set<String> paused = new HashSet<>();

        Rungs() {
            for (long iteration = grace; iteration < maxIterations; iteration *= factor) {
                rungs.put((int) iteration, new ArrayList<>());
            }
        }

        @Override
        public List<Decision> reported(String trial, int iteration, double loss, boolean checkpointed) {
            if (iteration >= maxIterations) {
                return List.of(Decision.complete(trial));
            }
            Map.Entry<Integer, List<Arrival>> rung = rungs.floorEntry(iteration);
            if (rung == null || rung.getKey().equals(lastRung.put(trial, rung.getKey()))) {
                return List.of();
            }
            rung.getValue().add(new Arrival(trial, loss));
            rung.getValue().sort(Comparator.comparingDouble(Arrival::loss));
            paused.add(trial);
            List<String> promoted = promote(rung.getKey(), rung.getValue().size() / factor);
            List<Decision> decisions = new ArrayList<>();
            if (!promoted.remove(trial)) {
                decisions.add(Decision.pause(trial));
            }
            promoted.forEach(each -> decisions.add(Decision.resume(each)));
            return decisions;
        }

        /** Takes those that wait among a rung's best out of the paused ones, and returns them. */
        private List<String> promote(int rung, int places) {
            List<String> promoted = new ArrayList<>();
            for (Arrival each : requireNonNull(rungs.get(rung)).subList(0, places)) {
                if (!Double.isNaN(each.loss)
                        && Objects.equals(lastRung.get(each.trial), rung)
                        && paused.remove(each.trial)) {
                    promoted.add(each.trial);
                }
            }
            return promoted;
        }

        /** No more trials will come, so the places are rounded up. That takes one trial to the end, however few there are. */
        @Override
        public List<Decision> stalled() {
            for (Map.Entry<Integer, List<Arrival>> rung : rungs.entrySet()) {
                List<String> promoted =
                        promote(rung.getKey(), Math.ceilDiv(rung.getValue().size(), factor));
                if (!promoted.isEmpty()) {
                    return promoted.stream().map(Decision::resume).toList();
                }
            }
            return List.of();
        }

        /** One that has failed gives up its places. */
        @Override
        public List<Decision> ended(String trial, TrialResult.Status status) {
            lastRung.remove(trial);
            paused.remove(trial);
            if (status == TrialResult.Status.FAILED) {
                rungs.values().forEach(arrivals -> arrivals.removeIf(each -> each.trial.equals(trial)));
            }
            return List.of();
        }
    }
}
