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
        TPE
    }

    @Override
    public Optional<Params> suggest(Search search) {
        UniformRandomProvider random = Seeds.stream(seed.orElseGet(search::seed), search.number());
        return Optional.of(
                switch (method) {
                    case GRID -> Grid.point(search.space(), search.number(), random);
                    case RANDOM -> Spaces.draw(search.space(), random);
                    case TPE -> Tpe.suggest(search.space(), search.trials(), random);
                });
    }

    @Override
    public String toString() {
        return method.name().toLowerCase(Locale.ROOT) + "(" + (seed.isPresent() ? seed.getAsLong() : "") + ")";
    }
}
