package dev.troupe.internal.tune.file;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.document.DocumentException;
import dev.troupe.internal.spi.Numeral;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Params;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExperimentFileTest {
    private static final String LEAST = "command: [train]\nminimize: loss\n";
    private static final String DEPENDENT = """
            minimize: loss
            trials: 9
            space:
              optimizer:
                choice: [sgd, adam]
                when:
                  sgd: {momentum: {uniform: [0, 1]}, rate: {log_uniform: [1e-3, 1]}}
                  adam: {rate: {log_uniform: [1e-5, 0.1]}}
            """;

    @TempDir
    Path folder;

    private ExperimentFile read(String text) throws IOException {
        return ExperimentFile.read(Files.writeString(folder.resolve("experiment.yaml"), text));
    }

    /** Returns the arguments of each call that the file makes on an experiment. */
    private Map<String, List<Object>> calls(String text) throws IOException {
        Map<String, List<Object>> calls = new TreeMap<>();
        var _ = read(text).configure((Experiment) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Experiment.class}, (self, method, arguments) -> {
                    calls.computeIfAbsent(method.getName(), _ -> new ArrayList<>())
                            .addAll(arguments == null ? List.of() : List.of(arguments));
                    return self;
                }));
        return calls;
    }

    private List<String> argv(String text, Map<String, ?> params) throws IOException {
        return read(text).program().argv(Params.of(params));
    }

    @Test
    void objectivesAndConstraintsAreRead() throws IOException {
        String text = """
                command: [train]
                objectives: {speed: maximize, loss: minimize}
                constraints: {memory: {at_most: 4, at_least: 1e-1}}
                rank_by: best
                start_from: runs/old
                searcher: {type: cma_es, seed: 3}
                """;
        Map<String, List<Object>> calls = calls(text);

        assertEquals("speed", read(text).program().metrics().getFirst());
        assertEquals(List.of("speed"), calls.get("maximize"));
        assertEquals(List.of("loss"), calls.get("minimize"));
        assertEquals(List.of("memory", 4.0), calls.get("atMost"));
        assertEquals(List.of("memory", 0.1), calls.get("atLeast"));
        assertEquals(List.of(), calls.get("rankByBest"));
        assertEquals(List.of(folder.resolve("runs/old")), calls.get("startFrom"));
        assertEquals(List.of(Searchers.cmaEs(3)), calls.get("searcher"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            objectives: [loss, speed] | each metric's direction
            objectives: {loss: lowest} | minimize
            objectives: {loss: minimize}; maximize: speed | remove one
            minimize: loss; constraints: {memory: 4} | at_most: 4
            minimize: loss; constraints: {memory: {at_mots: 4}} | at_most
            minimize: loss; constraints: {memory: {at_most: 1, at_least: 2}} | no trial can have
            minimize: loss; scheduler: {type: asha, pause: true} | max_iterations
            """)
    void aMistakenGoalIsRefused(String lines, String hint) {
        String message = assertThrows(
                        DocumentException.class, () -> calls("command: [train]\n" + lines.replace("; ", "\n")))
                .getMessage();

        assertTrue(message.contains(hint), message);
    }

    @Test
    void everyKindOfParameterIsRead() throws IOException {
        Space expected = Space.builder()
                .uniform("a", -1, 1)
                .logUniform("b", 1e-5, 0.1)
                .integer("c", -2, 1000)
                .logInteger("d", 1, 10_000_000_000L)
                .quantized("e", 0, 1, 0.25)
                .normal("f", 0, 2)
                .choice("g", new Numeral("1e-5"), 3, "no", true, "7", List.of(64, 64), Map.of("depth", 2))
                .grid("h", 1, 2)
                .when("h", 2, Space.builder().choice("i", 20).build())
                .build();

        assertEquals(List.of(expected), calls(LEAST + """
                trials: 9
                env: {ALL: "{a} {b} {c} {d} {e} {f} {g} {i}"}
                space:
                  a: {uniform: {low: -1, high: 1}}
                  b: {log_uniform: [1e-5, "0.1"]}
                  c: {integer: [-2, 1e3]}
                  d: {log_integer: [1, 10_000_000_000]}
                  e: {quantized: [0, 1, .25]}
                  f: {normal: [0, 2]}
                  g: {choice: [1e-5, 3, no, true, "7", [64, 64], {depth: 2}]}
                  h: {grid: [1, 2], when: {2: {i: 20}}}
                """).get("space"));
    }

    @Test
    void everyOptionReachesTheExperiment() throws IOException {
        Map<String, List<Object>> calls = calls("""
                command: [train, "{a}"]
                space: {a: {uniform: [0, 1]}}
                maximize: score
                trials: 50
                try_first: [{a: 1e-2}, {a: 1}]
                max_concurrent: 2
                max_iterations: 9
                time_limit: 1.5 hours
                target: -1e-3
                max_failures: 3
                fail_fast: yes
                keep_checkpoints: 4
                quiet: true
                resources: {gpu: 0.5}
                """);

        assertEquals(
                "{failFast=[], keepCheckpoints=[4], maxConcurrent=[2], maxFailures=[3], maxIterations=[9], maximize=[score],"
                        + " quiet=[], resources=[{CPU: 1, GPU: 0.5}], space=[[a: uniform {low=0.0, high=1.0}]],"
                        + " target=[-0.001], timeLimit=[PT1H30M], trials=[50], tryFirst=[{a=0.01}, {a=1}]}",
                calls.toString());
    }

    @Test
    void aListOfResourcesIsSeveralBundles() throws IOException {
        assertEquals(
                List.of(
                        Strategy.STRICT_SPREAD,
                        List.of(Resources.cpus(1), Resources.none().with("GPU", 2))),
                calls(LEAST + "resources: [{CPU: 1}, {GPU: 2}]\nstrategy: STRICT-SPREAD")
                        .get("resources"));
    }

    static Stream<Map.Entry<String, Object>> methods() {
        return Stream.of(
                Map.entry("searcher: TPE", Searchers.tpe()),
                Map.entry("searcher: {type: tpe, seed: -1}", Searchers.tpe(-1)),
                Map.entry("searcher: {type: random, seed: 2}", Searchers.random(2)),
                Map.entry("searcher: grid", Searchers.grid()),
                Map.entry("scheduler: none", Schedulers.none()),
                Map.entry("scheduler: {type: asha, max_iterations: 20}", Schedulers.asha(20)),
                Map.entry(
                        "scheduler: {type: asha, grace: 2, factor: 3, stop_at_max: no}\nmax_iterations: 9",
                        Schedulers.asha(9, 2, 3, false)),
                Map.entry("scheduler: median", Schedulers.median(1, 3)),
                Map.entry(
                        "scheduler: {type: median, grace: 4, min_trials: 2, pause: true}",
                        Schedulers.medianPausing(4, 2)),
                Map.entry("scheduler: {type: HyperBand, max_iterations: 8, factor: 2}", Schedulers.hyperBand(8, 2)),
                Map.entry(
                        "scheduler: {type: pbt, interval: 2, quantile: 0.5, mutate: [a]}\nspace: {a: 1}\nenv: {A: {a}}",
                        Schedulers.populationBased(2, 0.5, "a")));
    }

    @ParameterizedTest
    @org.junit.jupiter.params.provider.MethodSource("methods")
    void searchersAndSchedulersGetTheirSettings(Map.Entry<String, Object> method) throws IOException {
        String key = method.getKey().substring(0, method.getKey().indexOf(':'));

        assertEquals(
                "[" + method.getValue() + "]",
                calls(LEAST + method.getKey()).get(key).toString());
    }

    @Test
    void argumentsAreFilledWithNoShell() throws IOException {
        String file = """
                minimize: loss
                space: {a: 1, b: 1, c: 1}
                command: [run, {a}, "--b={b} $x", '{{"c": {c}}}', 010, ""]
                """;

        assertEquals(
                List.of("run", "0.00001", "--b=$1 {a} $x", "{\"c\": [2.0,\"\\\"\"]}", "010", ""),
                argv(file, Map.of("a", 1e-5, "b", "$1 {a}", "c", List.of(2.0, "\""))));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "3.10",
                "1e3",
                "1E-05",
                "0.00001",
                "010",
                "0x10",
                "0o7",
                "1_000",
                "1_0.5",
                ".5",
                "5.",
                "+1",
                "-0",
                "-0.0",
                "yes",
                "No",
                "True",
                "false",
                "null",
                "~",
                ".inf",
                ".nan",
                "2024-01-02",
                "1:30",
                "12345678901234567890",
                "1e400"
            })
    void aListedValueReachesTheProgramAsItWasTyped(String typed) throws IOException {
        String text = """
                minimize: loss
                command: [run, "{a}", "{b}", %1$s]
                env: {A: "a={a} {other}", B: %1$s}
                space:
                  a: {grid: [%1$s, 3.1], when: {%1$s: {b: %1$s}}}
                """.formatted(typed);
        Space space = (Space) calls(text).get("space").getFirst();
        Params point = Spaces.complete(
                space,
                Params.of(Map.of("a", space.parameters().getFirst().values().getFirst())),
                0);

        assertEquals(List.of("run", typed, typed, typed), read(text).program().argv(point));
        assertEquals(
                Map.of("A", "a=" + typed + " {other}", "B", typed),
                read(text).program().variables(point));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "space: {a: {choice: [1, 2]}}",
                "space: {a: {uniform: [1, 2]}}\ntry_first: {a: 1}",
                "space: {a: {grid: [1, 2]}}\nsearcher: tpe",
                "space: {b: {grid: [1, 2], when: {2: {a: {choice: [1, 2]}}}}}"
            })
    void aSearchThatDrawsNeedsANumberOfTrials(String search) {
        assertRefused("command: [run, '{a}']\nminimize: loss\n" + search, ":1: the file has no trials");
    }

    @Test
    void aPlainCommandMayBeOneLine() throws IOException {
        assertEquals(
                List.of("python3", "train.py", "--a", "3"),
                argv("minimize: loss\nspace: {a: 3}\ncommand: python3 train.py  --a {a}", Map.of("a", 3)));
    }

    @Test
    void aMissingParameterTakesItsOptionOrItsGroupWithIt() throws IOException {
        String file = DEPENDENT
                + "command: [run, -m, '{momentum}', -v, '--m={momentum}', [set, m, '{momentum}'], -r, '{rate}']";

        assertEquals(List.of("run", "-v", "-r", "0.1"), argv(file, Map.of("optimizer", "adam", "rate", 0.1)));
        assertEquals(
                List.of("run", "-m", "0.5", "-v", "--m=0.5", "set", "m", "0.5", "-r", "0.1"),
                argv(file, Map.of("optimizer", "sgd", "rate", 0.1, "momentum", 0.5)));
    }

    @Test
    void aScriptIsNotLeftOutForAMissingParameter() {
        assertRefused(
                DEPENDENT + "command: [sh, -c, 'run {momentum}']",
                ":9: command[2] names a parameter that some trials lack");
    }

    @Test
    void pathsAreRelativeToTheFile() throws IOException {
        Files.createDirectory(folder.resolve("src"));
        ExperimentFile file = read(LEAST + "working_dir: src\ndirectory: runs/first");

        assertEquals(folder.resolve("src"), file.workingDirectory());
        assertEquals(Optional.of(folder.resolve("runs/first")), file.directory());
        assertEquals(folder, read(LEAST).workingDirectory());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            trails: 5                                     | trails is not a known key; did you mean trials?
            num_samples: 5                                | num_samples is not a known key; use trials
            trials: 0                                     | trials must be 1 or more, but is '0'
            maximize: score                               | maximize is set, and so is minimize
            time_limit: soon                              | time_limit must be a time such as 90s
            space: {a: [1, 2]}                            | space.a is a bare list
            space: {a: }                                  | space.a has no kind
            space: {a: 'uniform(0, 1)'}                   | space.a is the text 'uniform(0, 1)'
            space: {a: {loguniform: [1, 2]}}              | space.a.loguniform is not a known key; did you mean log_uniform?
            space: {a: {randint: [1, 2]}}                 | space.a.randint is not a known key; use integer
            space: {a: {uniform: [0,5, 1]}}               | space.a.uniform must be 2 numbers, [low, high], but has 3
            space: {a: {log_uniform: [0, 1]}}             | space.a is wrong: the parameter a is on a log scale
            space: {a: {integer: [1, 2.5]}}               | space.a.integer[1] must be a whole number
            space: {a: {choice: [1, [null]]}}             | space.a.choice[1][0] is empty
            space: {a: {grid: [1, 2]}}                    | space.a is never used
            space: {a: {grid: [1], when: {1: {b: 2}}}}    | space.a.when.1.b is never used
            space: {a: {choice: [1], grid: [1]}}          | space.a is both choice and grid
            space: {a: {choice: [sgd], when: {sdg: {}}}}  | space.a.when.sdg names no value of space.a.choice; did you mean sgd?
            try_first: [{a: 1}]                           | try_first[0].a is not in the space
            searcher: tep                                 | searcher cannot be 'tep'; did you mean tpe?
            scheduler: hyperband                          | scheduler has no max_iterations
            scheduler: {type: asha, max_t: 3}             | scheduler.max_t is not a known key; use max_iterations
            scheduler: {type: asha, factor: 1}            | scheduler is wrong: ASHA's factor must be at least 2
            resources: {cpus: 2}                          | resources.cpus is not a built-in resource; did you mean CPU?
            strategy: spread                              | strategy places several bundles
            working_dir: nowhere                          | working_dir is /
            directory: .                                  | directory holds the working directory
            """)
    void aMistakeIsNamedWithItsLine(String line, String problem) {
        assertRefused(LEAST + line, ":3: " + problem);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [run, '{rat}']       | command[1] has {rat}, which is not in the space (for a brace, write {{); did you mean rate?
            [run, '{rate']       | command[1] has a { that is not closed
            [run, {a: b}]        | command[1] is not text to YAML
            []                   | command names no program
            run > log            | command is not run by a shell
            """)
    void aMistakeInTheCommandIsNamed(String command, String problem) {
        assertRefused("minimize: loss\nspace: {rate: 1}\ncommand: " + command, ":3: " + problem);
    }

    @Test
    void aFirstPointOutsideItsRangeIsNamedWithItsLine() {
        assertRefused(
                LEAST + "space: {a: {uniform: [0, 1]}}\ntry_first: [{a: 3}]",
                ":4: try_first[0] is wrong: the parameter a is 3");
    }

    private void assertRefused(String text, String problem) {
        String message = assertThrows(DocumentException.class, () -> read(text).workingDirectory())
                .getMessage();
        assertTrue(message.startsWith(folder.resolve("experiment.yaml") + problem), message);
    }
}
