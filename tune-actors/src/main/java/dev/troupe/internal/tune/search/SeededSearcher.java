package dev.troupe.internal.tune.search;

import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.commons.rng.UniformRandomProvider;

/** A built-in searcher. Each suggestion has a random stream of its own, so there is no state to keep over a resume. */
public record SeededSearcher(Method method, OptionalLong seed) implements Searcher {
    public enum Method {
        GRID,
        RANDOM,
        TPE,
        GP,
        CMA_ES,
        AUTO
    }

    @Override
    public Optional<Params> suggest(Search search) {
        long chosen = seed.orElseGet(search::seed);
        UniformRandomProvider random = Seeds.stream(chosen, search.number());
        return Optional.of(
                switch (method) {
                    case GRID -> Grid.point(search.space(), search.number(), random);
                    case RANDOM -> Spaces.draw(search.space(), random);
                    case TPE -> Tpe.suggest(search.space(), search.trials(), random);
                    case GP ->
                        GpSearch.suggest(
                                new Evidence(search.space(), search.trials()),
                                search.trials().size(),
                                chosen,
                                random);
                    case CMA_ES -> CmaEs.suggest(search.space(), search.trials(), 0, random);
                    case AUTO -> AutoSearch.suggest(search, chosen, random);
                });
    }

    @Override
    public String toString() {
        return (method == Method.CMA_ES ? "cmaEs" : method.name().toLowerCase(Locale.ROOT)) + "("
                + (seed.isPresent() ? seed.getAsLong() : "") + ")";
    }
}
