package dev.troupe.internal.tune.file;

import dev.troupe.internal.document.DocumentException;
import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a searcher or a scheduler: its type alone, or a map of its type and settings. */
final class AlgorithmSection {
    private static final String MAX_ITERATIONS = "max_iterations";

    /** How far ASHA has milestones when nothing says how long a trial is. */
    private static final int OPEN_ENDED = 1 << 20;

    private static final Map<String, String> RAY_KEYS = Map.of(
            "max_t", MAX_ITERATIONS,
            "grace_period", "grace",
            "reduction_factor", "factor",
            "min_samples_required", "min_trials",
            "perturbation_interval", "interval",
            "quantile_fraction", "quantile",
            "hyperparam_mutations", "mutate");

    private final DocumentValue given;
    private final String type;

    private AlgorithmSection(DocumentValue given, String... types) {
        this.given = given;
        type = (given.isMap() ? given.get("type", types[0]) : given).word(List.of(types));
    }

    static Searcher searcher(DocumentValue given) {
        AlgorithmSection method = new AlgorithmSection(given, "tpe", "auto", "gp", "cma_es", "random", "grid");
        method.takes("seed");
        Optional<Long> seed = method.find("seed").map(DocumentValue::whole);
        return switch (method.type) {
            case "tpe" -> seed.map(Searchers::tpe).orElseGet(Searchers::tpe);
            case "auto" -> seed.map(Searchers::auto).orElseGet(Searchers::auto);
            case "gp" -> seed.map(Searchers::gp).orElseGet(Searchers::gp);
            case "cma_es" -> seed.map(Searchers::cmaEs).orElseGet(Searchers::cmaEs);
            case "random" -> seed.map(Searchers::random).orElseGet(Searchers::random);
            default -> seed.map(Searchers::grid).orElseGet(Searchers::grid);
        };
    }

    /** Takes the experiment's own limit of iterations, which stands in for the scheduler's. */
    static Scheduler scheduler(DocumentValue given, Optional<DocumentValue> limit, Space space) {
        AlgorithmSection method =
                new AlgorithmSection(given, "asha", "median", "hyperband", "population_based", "pbt", "none");
        Optional<Integer> most = method.find(MAX_ITERATIONS).or(() -> limit).map(DocumentValue::positiveCount);
        return given.check(() -> switch (method.type) {
            case "asha" -> method.asha(most);
            case "median" -> method.median();
            case "hyperband" -> method.hyperBand(most);
            case "population_based", "pbt" -> method.populationBased(space);
            default -> {
                method.takes();
                yield Schedulers.none();
            }
        });
    }

    private Scheduler asha(Optional<Integer> most) {
        takes(MAX_ITERATIONS, "grace", "factor", "stop_at_max", "pause");
        if (find("pause").map(DocumentValue::flag).orElse(false)) {
            find("stop_at_max").filter(stops -> !stops.flag()).ifPresent(stops -> {
                throw stops.error("cannot be false with pause; remove one");
            });
            return Schedulers.ashaPausing(
                    most.orElseThrow(() -> lacks(MAX_ITERATIONS, 27)), count("grace", 1), count("factor", 4));
        }
        return Schedulers.asha(
                most.orElse(OPEN_ENDED),
                count("grace", 1),
                count("factor", 4),
                find("stop_at_max").map(DocumentValue::flag).orElse(most.isPresent()));
    }

    private Scheduler median() {
        takes("grace", "min_trials", "pause");
        int grace = count("grace", 1);
        int minTrials = count("min_trials", 3);
        return find("pause").map(DocumentValue::flag).orElse(false)
                ? Schedulers.medianPausing(grace, minTrials)
                : Schedulers.median(grace, minTrials);
    }

    private Scheduler hyperBand(Optional<Integer> most) {
        takes(MAX_ITERATIONS, "factor");
        return Schedulers.hyperBand(most.orElseThrow(() -> lacks(MAX_ITERATIONS, 27)), count("factor", 3));
    }

    private Scheduler populationBased(Space space) {
        takes("interval", "quantile", "mutate");
        List<String> names = Spaces.names(space);
        return Schedulers.populationBased(
                find("interval").map(DocumentValue::count).orElseThrow(() -> lacks("interval", 5)),
                find("quantile").map(DocumentValue::number).orElse(0.25),
                find("mutate").map(each -> each.isList() ? each.items() : List.of(each)).orElse(List.of()).stream()
                        .map(name -> name.oneOf(names))
                        .toArray(String[]::new));
    }

    private void takes(String... settings) {
        if (given.isMap()) {
            List<String> keys =
                    Stream.concat(Stream.of("type"), Stream.of(settings)).toList();
            Map<String, String> renamed = new HashMap<>(RAY_KEYS);
            renamed.values().retainAll(keys);
            given.refuseKeys(renamed);
            given.checkKeys(keys, List.of());
        }
    }

    private Optional<DocumentValue> find(String setting) {
        return given.isMap() ? given.find(setting) : Optional.empty();
    }

    private int count(String setting, int otherwise) {
        return find(setting).map(DocumentValue::count).orElse(otherwise);
    }

    private DocumentException lacks(String setting, int example) {
        return given.error("has no " + setting + "; write {type: " + type + ", " + setting + ": " + example + "}");
    }
}
