package dev.troupe.internal.benchmarks;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class ComparisonTest {
    @Test
    void aRatioAboveOneFavoursTroupeForRatesAndForTimes() {
        Comparison comparison = new Comparison();
        Bench ours = new Bench(1, 1, comparison::note, () -> 0);
        Bench ray = new Bench(1, 1, line -> comparison.note(line.replace("troupe", "ray")), () -> 0);
        ours.report("tune_trials", 300, "trials/s");
        ours.report("chain_1k", 0.5, "s");
        ours.report("ours_alone", 1, "s");
        ray.report("tune_trials_reuse", 20, "trials/s");
        ray.report("chain_1k", 0.25, "s");

        assertEquals(
                List.of("tune_trials trials/s 300 20 15 - -", "chain_1k s 0.5 0.25 0.5 - -"),
                comparison
                        .table(List.of("ray", "dask"))
                        .lines()
                        .skip(1)
                        .map(line -> line.replaceAll(" +", " "))
                        .toList());
    }
}
