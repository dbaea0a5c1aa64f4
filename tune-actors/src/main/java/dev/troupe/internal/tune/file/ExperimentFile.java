package dev.troupe.internal.tune.file;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.document.Document;
import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.document.Durations;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.program.ArgumentTemplate;
import dev.troupe.internal.program.TrialProgram;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What an {@code experiment.yaml} says. */
public final class ExperimentFile {
    private static final List<String> KEYS = List.of(
            "command",
            "space",
            "minimize",
            "maximize",
            "objectives",
            "constraints",
            "rank_by",
            "start_from",
            "trials",
            "try_first",
            "searcher",
            "scheduler",
            "max_concurrent",
            "max_iterations",
            "time_limit",
            "target",
            "max_failures",
            "fail_fast",
            "resources",
            "strategy",
            "env",
            "keep_checkpoints",
            "working_dir",
            "directory",
            "quiet");

    private static final Map<String, String> RAY_KEYS = Map.of(
            "metric", "minimize or maximize",
            "mode", "minimize or maximize",
            "num_samples", "trials",
            "param_space", "space",
            "search_alg", "searcher",
            "points_to_evaluate", "try_first",
            "max_concurrent_trials", "max_concurrent",
            "time_budget_s", "time_limit",
            "resources_per_trial", "resources",
            "storage_path", "directory");

    private final Path file;
    private final DocumentValue root;
    private final Space space;
    private final Goal goal;
    private final TrialProgram program;
    private final List<UnaryOperator<Experiment>> settings = new ArrayList<>();

    private ExperimentFile(Path file) {
        this.file = file;
        root = Document.readYaml(file);
        root.refuseKeys(RAY_KEYS);
        root.checkKeys(KEYS, List.of());
        space = root.find("space")
                .map(SpaceSection::read)
                .orElse(Space.builder().build());
        List<List<ArgumentTemplate>> command = CommandSection.read(root.get("command", "[python3, train.py]"), space);
        Map<String, String> env = env();
        goal = GoalSection.read(root);
        program = new TrialProgram(command, env, Spaces.names(space), goal.metrics());
        set(root, each -> GoalSection.configure(each, goal));
        set("start_from", this::pathOrBucket, Experiment::startFrom);
        readSearch();
        readLimits();
        readResources();
        root.find("space").ifPresent(section -> SpaceSection.requireUsed(section, program.names()));
        if (root.find("trials").isEmpty()) {
            Searcher searcher =
                    root.find("searcher").map(AlgorithmSection::searcher).orElseGet(Searchers::grid);
            Spaces.whyEndless(space, searcher).ifPresent(why -> {
                throw root.error("has no trials, and " + why + "; say how many to run, as in 'trials: 20'");
            });
        }
    }

    /**
     * Reads and checks all of a file but its two folders.
     *
     * @throws DocumentException for a mistake in it
     */
    public static ExperimentFile read(Path file) {
        return new ExperimentFile(file);
    }

    public TrialProgram program() {
        return program;
    }

    /** Returns the experiment with all that the file sets but its directory. */
    public Experiment configure(Experiment experiment) {
        Experiment configured = experiment.space(space);
        for (UnaryOperator<Experiment> setting : settings) {
            configured = setting.apply(configured);
        }
        return configured;
    }

    public Goal goal() {
        return goal;
    }

    /** Returns the directory of the experiment to start from. */
    public Optional<Path> earlier() {
        return root.find("start_from").map(this::path);
    }

    public boolean failsFast() {
        return isSet("fail_fast");
    }

    /** Returns the folder that the file's paths are relative to. */
    public Path folder() {
        return requireNonNull(file.toAbsolutePath().normalize().getParent());
    }

    /**
     * Returns the folder to ship.
     *
     * @throws DocumentException if there is no such folder, or it is in the experiment's directory
     */
    public Path workingDirectory() {
        Optional<DocumentValue> stated = root.find("working_dir");
        Path working = stated.map(this::path).orElse(folder());
        if (!Files.isDirectory(working)) {
            throw stated.orElse(root).error("is " + working + ", but there is no such folder");
        } else if (directory().filter(working::startsWith).isPresent()) {
            throw root.get("directory", "runs/first")
                    .error("holds the working directory; give the experiment a folder of its own, such as runs/first");
        }
        return working;
    }

    public Optional<Path> directory() {
        return root.find("directory").map(this::pathOrBucket);
    }

    private Path pathOrBucket(DocumentValue value) {
        try {
            return StorageLocation.parse(value.text().strip(), folder()) instanceof StorageLocation.Bucket bucket
                    ? Path.of(bucket.toString())
                    : path(value);
        } catch (IllegalArgumentException e) {
            throw value.error("cannot be used: " + e.getMessage());
        }
    }

    private Path path(DocumentValue value) {
        try {
            return folder().resolve(Home.expand(value.text().strip())).normalize();
        } catch (InvalidPathException e) {
            throw value.error("is not a path: " + e.getReason());
        }
    }

    private Map<String, String> env() {
        Map<String, String> env = new LinkedHashMap<>();
        root.find("env").map(DocumentValue::entries).orElse(Map.of()).forEach((name, value) -> {
            if (!name.matches("[^=\\s\\x00]+")) {
                throw value.error("must have a name with no '=' or space in it; write 'NAME: value'");
            }
            env.put(name, value.isEmpty() ? value.typed() : CommandSection.textOf(value));
        });
        return env;
    }

    private void readSearch() {
        for (DocumentValue point : root.find("try_first")
                .map(given -> given.isMap() ? List.of(given) : given.items())
                .orElse(List.of())) {
            Map<String, Object> values = SpaceSection.point(point, space);
            var _ = point.check(() -> Spaces.complete(space, Params.of(values), 0));
            set(point, each -> each.tryFirst(values));
        }
        set("searcher", AlgorithmSection::searcher, Experiment::searcher);
        set(
                "scheduler",
                given -> AlgorithmSection.scheduler(given, root.find("max_iterations"), space),
                Experiment::scheduler);
    }

    private void readLimits() {
        set("trials", DocumentValue::positiveCount, Experiment::trials);
        set("max_concurrent", DocumentValue::positiveCount, Experiment::maxConcurrent);
        set("max_iterations", DocumentValue::positiveCount, Experiment::maxIterations);
        set("time_limit", ExperimentFile::timeLimit, Experiment::timeLimit);
        set("target", DocumentValue::number, Experiment::target);
        set("max_failures", DocumentValue::count, Experiment::maxFailures);
        set("keep_checkpoints", DocumentValue::positiveCount, Experiment::keepCheckpoints);
        if (failsFast()) {
            settings.add(Experiment::failFast);
        }
        if (isSet("quiet")) {
            settings.add(Experiment::quiet);
        }
    }

    private static Duration timeLimit(DocumentValue value) {
        return Durations.parse(value.text())
                .filter(Duration::isPositive)
                .orElseThrow(() -> value.error("must be a time such as 90s, 30m or 2h, but is '" + value.text() + "'"));
    }

    private void readResources() {
        Optional<DocumentValue> several = root.find("resources").filter(DocumentValue::isList);
        Optional<DocumentValue> strategy = root.find("strategy");
        if (several.isEmpty() && strategy.isPresent()) {
            throw strategy.get().error("places several bundles; list them, as in 'resources: [{CPU: 1}, {GPU: 1}]'");
        } else if (several.isEmpty()) {
            set("resources", ExperimentFile::ownResources, Experiment::resources);
            return;
        }
        List<Resources> bundles =
                several.get().items().stream().map(DocumentValue::resources).toList();
        if (bundles.isEmpty()) {
            throw several.get().error("has no bundle; write it like {CPU: 2}");
        }
        Strategy placing = strategy.map(
                        given -> Strategy.valueOf(given.word(List.of("pack", "spread", "strict_pack", "strict_spread"))
                                .toUpperCase(Locale.ROOT)))
                .orElse(Strategy.PACK);
        set(several.get(), each -> each.resources(placing, bundles));
    }

    /** As a task does, a trial takes a CPU unless it says otherwise. */
    private static Resources ownResources(DocumentValue value) {
        Resources stated = value.resources();
        return stated.names().contains("CPU") ? stated : stated.with("CPU", 1);
    }

    private boolean isSet(String key) {
        return root.find(key).map(DocumentValue::flag).orElse(false);
    }

    private <T> void set(String key, Function<DocumentValue, T> reader, BiFunction<Experiment, T, Experiment> setter) {
        root.find(key).ifPresent(given -> {
            T value = reader.apply(given);
            set(given, each -> setter.apply(each, value));
        });
    }

    private void set(DocumentValue given, UnaryOperator<Experiment> setting) {
        settings.add(each -> given.check(() -> setting.apply(each)));
    }
}
