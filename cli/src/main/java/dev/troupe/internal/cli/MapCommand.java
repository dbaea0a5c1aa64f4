package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.TaskBuilder;
import dev.troupe.TroupeException;
import dev.troupe.internal.array.ArrayProgram;
import dev.troupe.internal.array.ArrayRun;
import dev.troupe.internal.array.ItemSources;
import dev.troupe.internal.array.ResultsFolder;
import dev.troupe.internal.array.TextSpool;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.document.ByteSizes;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.submitted.Heads;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "map",
        description = {
            "Runs a program once for each item. {} in an argument is the item, and so is $TROUPE_ITEM.",
            "The same command again runs only what has failed, is new or has changed."
        },
        customSynopsis = "troupe map [OPTIONS] PROGRAM [ARGS...]",
        footer = {"", "Example:", "  troupe map --files 'reads/*.fq' --output result.bam --results out ./align.sh {}"},
        sortOptions = false)
final class MapCommand implements Callable<Integer> {
    @Option(names = "--range", paramLabel = "FIRST-LAST", description = "The items are these numbers.")
    private @Nullable String range;

    @Option(names = "--lines", paramLabel = "FILE", description = "The items are its lines; - is standard input.")
    private @Nullable String lines;

    @Option(
            names = "--files",
            paramLabel = "GLOB",
            description = "The items are these files, each shipped to its run. Quote it.")
    private @Nullable String files;

    @Option(names = "--input", paramLabel = "PATH", description = "A file or a folder that every run gets.")
    private List<Path> inputs = new ArrayList<>();

    @Option(
            names = "--output",
            paramLabel = "NAME",
            description = "A file that every run must write, which is brought back.")
    private List<String> outputs = new ArrayList<>();

    @Option(
            names = "--results",
            paramLabel = "DIR",
            description = "Where item N leaves N/stdout, N/stderr and its outputs. Default: results.")
    private Path results = Path.of("results");

    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "The CPUs of each run, or of each of its ranks. Default: 1.")
    private double cpus = 1;

    @Option(names = "--gpus", paramLabel = "N", description = "Likewise, its GPUs.")
    private double gpus;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            description = "Likewise, the memory that is reserved for it, such as 4g.")
    private @Nullable String memory;

    @Option(
            names = {"--ranks", "-n"},
            paramLabel = "N",
            description = "Run each item as this many MPI ranks.")
    private @Nullable Integer ranks;

    @Option(names = "--retries", paramLabel = "N", description = "How often an item that fails runs again. Default: 0.")
    private int retries;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = DrainCommand.Time.class,
            description = "End a run that takes longer.")
    private @Nullable Duration timeout;

    @Option(
            names = "--env",
            paramLabel = "NAME[=VALUE]",
            description = "Gives each run a variable; by default with its value here.")
    private List<String> variables = new ArrayList<>();

    @Option(
            names = "--cluster",
            paramLabel = "CLUSTER",
            description = "HOST:PORT[,...], or local. Default: TROUPE_CLUSTER, else the one that is up, else local.")
    private @Nullable String cluster;

    @Option(
            names = "--detach",
            description =
                    "Run it on a head as a durable job, and print its id. 'troupe wait --output DIR ID' fetches the results.")
    private boolean detach;

    /** Where a detached array's items and files are on its head. The options that name them are then only a record. */
    @Option(names = "--shipped", hidden = true)
    private @Nullable Path shipped;

    @Parameters(
            paramLabel = "PROGRAM [ARGS...]",
            hideParamSyntax = true,
            arity = "1..*",
            description = "One that is named by a relative path is shipped.")
    private List<String> argv = new ArrayList<>();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        check();
        try (TextSpool items = new TextSpool()) {
            list(items);
            ArrayProgram program = program();
            ItemSources.forEach(items.file(), program::check);
            return detach && shipped == null ? submit(program, items) : run(program, items);
        } catch (IOException e) {
            throw new CommandException(
                    e instanceof NoSuchFileException
                            ? "there is no file " + e.getMessage()
                            : e instanceof FileSystemException ? e.toString() : String.valueOf(e.getMessage()),
                    e);
        }
    }

    private void check() {
        ClusterOption.allowEmbedded(cluster, null);
        ClusterOption.checkCpus(cpus);
        if (Stream.of(range, lines, files).filter(Objects::nonNull).count() != 1) {
            throw new UsageException("Give the items with one of --range, --lines and --files");
        } else if (retries < 0 || (ranks != null && ranks < 1) || (timeout != null && timeout.toMillis() < 1)) {
            throw new UsageException("--retries cannot be negative, and --ranks and --timeout must be positive");
        } else if (files != null
                && shipped == null
                && Files.isRegularFile(Path.of(files))
                && Files.isRegularFile(Path.of(argv.getFirst()))
                && !Files.isExecutable(Path.of(argv.getFirst()))
                && !argv.getFirst().startsWith("./")) {
            throw new UsageException("The shell has expanded the pattern of --files; put it in quotes");
        }
        UsageException.check(() ->
                outputs.stream().reduce(dev.troupe.Command.of(argv), dev.troupe.Command::output, (_, last) -> last));
        for (String output : outputs) {
            if (ResultsFolder.RESERVED.contains(
                            Path.of(output).normalize().getName(0).toString())
                    || output.contains("{}")) {
                throw new UsageException("An output cannot be called " + output
                        + "; each item has a folder of its own, with stdout and stderr in it");
            }
        }
    }

    private void list(TextSpool items) throws IOException, InterruptedException {
        if (shipped != null) {
            ItemSources.spooled(shipped.resolve("items"), items);
        } else if (range != null) {
            ItemSources.range(range, items);
        } else if (lines != null) {
            ItemSources.lines(lines.equals("-") ? System.in : Files.newInputStream(Path.of(lines)), lines, items);
        } else {
            ItemSources.files(requireNonNull(files), results, items);
        }
        if (items.size() == 0) {
            throw new CommandException(files == null ? lines + " has no items" : "no file matches " + files);
        }
    }

    private ArrayProgram program() throws IOException {
        Path app = shipped;
        SortedMap<String, Path> named = app == null
                ? ShippedInputs.of(inputs, argv.getFirst(), results)
                : ShippedInputs.in(app.resolve("inputs"));
        List<String> words = new ArrayList<>(argv);
        if (words.getFirst().startsWith("../")) {
            words.set(0, "./" + ArrayProgram.nameOf(Path.of(words.getFirst())));
        }
        return new ArrayProgram(
                words,
                named,
                outputs,
                UsageException.check(() -> EnvOptions.exported(variables)),
                ranks == null ? 0 : ranks,
                timeout == null ? 0 : timeout.toMillis(),
                retries,
                files == null ? null : (number, item) -> app == null ? Path.of(item) : app.resolve("files/" + number));
    }

    private Resources resources() {
        Resources some = Resources.cpus(cpus);
        some = gpus == 0 ? some : some.with("GPU", gpus);
        return memory == null ? some : some.with("memory", (double) ByteSizes.parse(memory));
    }

    private int run(ArrayProgram program, TextSpool items) throws IOException, InterruptedException {
        Resources resources = UsageException.check(this::resources);
        Path folder = shipped == null ? results : Path.of(resultsInJob());
        AtomicInteger signalCode = new AtomicInteger();
        try (ResultsFolder stored = ResultsFolder.open(folder);
                ArrayRun array = new ArrayRun(program, items, stored, shipped != null)) {
            long due;
            ArrayRun.Tally tally;
            ThisProgram.nameFor(argv.getFirst());
            // The workers only start programs, so the optimizing compiler would not pay.
            try (Cluster opened =
                    ClusterOption.openWithoutCode(shipped == null ? cluster : null, "-XX:TieredStopAtLevel=1")) {
                TaskBuilder tasks = opened.task().resources(resources).named(argv.getFirst());
                due = array.plan(opened, tasks, resources, lines == null ? null : Path.of(lines));
                try (Signals _ = Signals.interrupting(Thread.currentThread(), signalCode)) {
                    if (due > 0) {
                        array.run(opened, tasks);
                    }
                } catch (InterruptedException | IOException | TroupeException e) {
                    if (signalCode.get() == 0) {
                        throw e;
                    }
                } finally {
                    var _ = Thread.interrupted();
                    tally = array.summarize();
                }
                if (due > 0 && (signalCode.get() == 0 || shipped == null)) {
                    array.settle(true);
                }
            }
            System.err.println("troupe: " + tally.succeeded() + " of " + items.size() + " succeeded"
                    + (due == items.size() ? "" : " (" + (items.size() - due) + " in earlier runs)")
                    + (tally.failed() == 0 ? "" : ", " + tally.failed() + " failed")
                    + (tally.unfinished() == 0 ? "" : ", " + tally.unfinished() + " unfinished")
                    + "; see " + folder.resolve("summary.csv"));
            if (signalCode.get() != 0 && shipped != null) {
                // To a durable job's head this must look like the signal, and not like an exit.
                Runtime.getRuntime().halt(signalCode.get());
            }
            return signalCode.get() != 0 ? signalCode.get() : tally.succeeded() == items.size() ? 0 : 1;
        }
    }

    private String resultsInJob() {
        return ArrayProgram.nameOf(results).isEmpty() ? "." : ArrayProgram.nameOf(results);
    }

    private int submit(ArrayProgram program, TextSpool items) throws IOException, InterruptedException {
        var _ = UsageException.check(this::resources);
        String addresses = ClusterOption.toDetachTo(cluster);
        try (SubmissionClient head = SubmissionClient.open(Heads.pick(addresses))) {
            var _ = head.ask(new SubmissionRequest.CheckStorage());
            JobFileTransfer.upload(head, items.file(), "app/items", List.of());
            for (Map.Entry<String, Path> input : program.inputs().entrySet()) {
                JobFileTransfer.upload(head, input.getValue(), "app/inputs/" + input.getKey(), List.of());
            }
            if (files != null) {
                ItemSources.forEach(
                        items.file(),
                        (number, item) ->
                                JobFileTransfer.upload(head, Path.of(item), "app/files/" + number, List.of()));
            }
            if (Files.exists(results.resolve(".troupe-map")) && !resultsInJob().equals(".")) {
                JobFileTransfer.upload(head, results, "work/" + resultsInJob(), List.of());
            }
            List<String> typed =
                    requireNonNull(spec).commandLine().getParseResult().originalArgs();
            JobFileTransfer.start(
                    head,
                    new SubmissionRequest.StartDurable(
                            SubmissionRequest.Start.ofCommand(
                                    "map", "map", typed.subList(1, typed.size()), program.env(), ThisProgram.user()),
                            null));
            return 0;
        }
    }
}
