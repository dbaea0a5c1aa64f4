package dev.troupe.internal.tune.schedule;

import static java.util.Objects.requireNonNull;

import dev.troupe.tune.Decision;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;

/**
 * One round of successive halving. Trials come one by one, so it judges none until it is closed: by being full, or because
 * no more will come. Otherwise an experiment that runs one trial at a time would promote each for lack of rivals.
 */
final class Bracket {
    private final int factor;
    private final int maxIterations;
    private final SequencedSet<String> live = new LinkedHashSet<>();
    private final Map<String, Double> lossAtMilestone = new HashMap<>();
    private long vacancies;
    private long capacity;
    private int halvingsLeft;
    private int milestone;

    Bracket(long capacity, int halvings, int factor, int maxIterations) {
        this.factor = factor;
        this.maxIterations = maxIterations;
        this.capacity = capacity;
        vacancies = capacity;
        halvingsLeft = halvings;
        milestone = maxIterations / Math.powExact(factor, halvings);
    }

    boolean closed() {
        return vacancies == 0;
    }

    void add(String trial) {
        live.add(trial);
        vacancies--;
    }

    List<Decision> reported(String trial, int iteration, double loss) {
        if (iteration < milestone || !live.contains(trial)) {
            return List.of();
        }
        lossAtMilestone.put(trial, loss);
        if (!complete()) {
            return List.of(Decision.pause(trial));
        }
        // The last to arrive was never paused.
        return judge().stream()
                .filter(decision -> !decision.equals(Decision.resume(trial)))
                .toList();
    }

    List<Decision> remove(String trial) {
        live.remove(trial);
        lossAtMilestone.remove(trial);
        return complete() ? judge() : List.of();
    }

    List<Decision> close() {
        vacancies = 0;
        return complete() ? judge() : List.of();
    }

    private boolean complete() {
        return closed() && !live.isEmpty() && lossAtMilestone.size() == live.size();
    }

    private List<Decision> judge() {
        capacity = halvingsLeft == 0 ? 0 : Math.ceilDiv(capacity, factor);
        // The sort is stable, so of equals the later trial wins. NaN sorts last.
        List<String> ranked = live.reversed().stream()
                .sorted(Comparator.comparing(trial -> requireNonNull(lossAtMilestone.get(trial))))
                .toList();
        int promoted = (int) Math.min(capacity, ranked.size());
        List<Decision> decisions = new ArrayList<>();
        for (String trial : ranked.subList(promoted, ranked.size())) {
            live.remove(trial);
            decisions.add(halvingsLeft == 0 ? Decision.complete(trial) : Decision.stop(trial));
        }
        ranked.subList(0, promoted).forEach(trial -> decisions.add(Decision.resume(trial)));
        lossAtMilestone.clear();
        halvingsLeft = Math.max(0, halvingsLeft - 1);
        // The first milestone was rounded down, which must not cost the winners their last iterations.
        milestone = halvingsLeft == 0 ? maxIterations : milestone * factor;
        return decisions;
    }
}
