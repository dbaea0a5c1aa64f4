package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;

/** Runs a searcher on a function, with no cluster. */
final class Study implements Searcher.Search {
    record Seen(Params params, boolean ended, double loss, int iterations) implements Searcher.Observation {}

    private final Searcher searcher;
    private final Space space;
    private final List<Searcher.Observation> trials = new ArrayList<>();

    Study(Searcher searcher, Space space) {
        this.searcher = searcher;
        this.space = space;
    }

    /** Returns the median over consecutive seeds of the best loss of 100 trials, run one at a time. */
    static double medianBest(LongFunction<Searcher> searcher, Landscape landscape, long firstSeed, int seeds) {
        double[] bests = LongStream.range(firstSeed, firstSeed + seeds)
                .mapToDouble(seed -> new Study(searcher.apply(seed), landscape.space())
                        .run(100, landscape.loss())
                        .best())
                .sorted()
                .toArray();
        return bests[seeds / 2];
    }

    Params next() {
        return searcher.suggest(this).orElseThrow();
    }

    Study run(int count, ToDoubleFunction<Params> loss) {
        for (int i = 0; i < count; i++) {
            Params params = next();
            trials.add(new Seen(params, true, loss.applyAsDouble(params), 1));
        }
        return this;
    }

    double best() {
        return trials.stream()
                .mapToDouble(Searcher.Observation::loss)
                .sorted()
                .findFirst()
                .orElseThrow();
    }

    List<Params> points() {
        return trials.stream().map(Searcher.Observation::params).toList();
    }

    @Override
    public Space space() {
        return space;
    }

    @Override
    public long seed() {
        return 0;
    }

    @Override
    public int number() {
        return trials.size();
    }

    @Override
    public List<Searcher.Observation> trials() {
        return trials;
    }
}
