package dev.troupe.internal.tune.schedule;

import dev.troupe.internal.tune.search.Mutation;
import dev.troupe.internal.tune.search.Seeds;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.rng.UniformRandomProvider;

/** Asynchronous population-based training: no trial waits for another, and each is ranked by its latest loss. */
record PopulationBased(int interval, double quantile, List<String> mutated) implements Scheduler {
    @Override
    public Schedule start(Space space, long seed) {
        List<String> names = Spaces.names(space);
        for (String name : mutated) {
            if (!names.contains(name)) {
                throw new IllegalArgumentException("population-based training is to mutate " + name
                        + ", which is not in the space; it has " + names);
            }
        }
        return new Population(space, Seeds.stream(seed, Long.MIN_VALUE));
    }

    @Override
    public String toString() {
        return "populationBased(" + interval + ", " + quantile
                + mutated.stream().map(name -> ", " + name).collect(Collectors.joining()) + ")";
    }

    private record Standing(String trial, Params params, double loss, boolean checkpointed) {}

    private final class Population implements Schedule {
        private final Space space;
        private final UniformRandomProvider random;
        private final Map<String, Params> paramsByTrial = new HashMap<>();
        /** The live trials that have reported with their present parameters. */
        private final Map<String, Standing> standings = new LinkedHashMap<>();

        Population(Space space, UniformRandomProvider random) {
            this.space = space;
            this.random = random;
        }

        @Override
        public List<Decision> added(String trial, Params params) {
            paramsByTrial.put(trial, params);
            return List.of();
        }

        @Override
        public List<Decision> reported(String trial, int iteration, double loss, boolean checkpointed) {
            Params params = paramsByTrial.get(trial);
            if (params == null) {
                return List.of();
            }
            standings.put(trial, new Standing(trial, params, loss, checkpointed));
            List<Standing> donors = iteration % interval == 0 ? donorsFor(loss) : List.of();
            if (donors.isEmpty()) {
                return List.of();
            }
            Standing donor = donors.get(random.nextInt(donors.size()));
            Params changed =
                    Mutation.of(space, donor.params(), name -> mutated.isEmpty() || mutated.contains(name), random);
            paramsByTrial.put(trial, changed);
            standings.remove(trial);
            return List.of(Decision.exploit(trial, donor.trial(), changed));
        }

        /** Returns none unless the loss is in the worst quantile. */
        private List<Standing> donorsFor(double loss) {
            List<Standing> ranked = standings.values().stream()
                    .sorted(Comparator.comparingDouble(Standing::loss))
                    .toList();
            int share = Math.min(ranked.size() / 2, (int) Math.ceil(quantile * ranked.size()));
            if (share == 0
                    || Double.compare(loss, ranked.get(ranked.size() - share).loss()) < 0) {
                return List.of();
            }
            return ranked.subList(0, share).stream()
                    .filter(donor -> donor.checkpointed() && Double.compare(donor.loss(), loss) < 0)
                    .toList();
        }

        @Override
        public List<Decision> ended(String trial, TrialResult.Status status) {
            paramsByTrial.remove(trial);
            standings.remove(trial);
            return List.of();
        }
    }
}
