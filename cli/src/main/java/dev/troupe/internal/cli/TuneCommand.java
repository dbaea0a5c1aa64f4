package dev.troupe.internal.cli;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TroupeException;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.program.Digests;
import dev.troupe.internal.program.DurableUpload;
import dev.troupe.internal.program.ProgramTrainable;
import dev.troupe.internal.program.WorkingFolder;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.submitted.Heads;
import dev.troupe.internal.tune.ProgramExperiments;
import dev.troupe.internal.tune.file.ExperimentFile;
import dev.troupe.internal.tune.store.EarlierExperiment;
import dev.troupe.internal.wire.SubmissionRequest;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Results;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tune",
        description = {
            "Searches for the parameters with which a program reports the best value of a metric.",
            "Running it again resumes the experiment in the file's directory, or extends it."
        },
        footer = {
            "",
            "A file:",
            "  command: [python3, train.py, --rate, \"{rate}\"]",
            "  space:",
            "    rate: {log_uniform: [1e-5, 0.1]}",
            "  minimize: loss",
            "  trials: 50",
            "  directory: runs/first",
            "",
            "The program reports by printing lines such as {\"loss\": 0.25}.",
            "",
            "Example:",
            "  troupe tune examples/tune-python/experiment.yaml"
        },
        sortOptions = false)
final class TuneCommand implements Callable<Integer> {
    @Option(
            names = "--cluster",
            paramLabel = "CLUSTER",
            description = "HOST:PORT[,...], or local. Default: TROUPE_CLUSTER, else the one that is up, else local.")
    private @Nullable String cluster;

    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "The CPUs of an embedded cluster. Default: this machine's.")
    private @Nullable Double cpus;

    @Option(names = "--json", description = "Print the result as JSON.")
    private boolean json;

    @Option(
            names = "--detach",
            description =
                    "Run it on a head, and print its job's id. 'troupe wait --output DIR ID' fetches the results.")
    private boolean detach;

    @Option(
            names = "--allow-changes",
            description = "Resume even if command or env has changed, and rank old and new trials together.")
    private boolean allowChanges;

    /** This and the next two say where a detached experiment's folders are on its head. */
    @Option(names = "--working-dir", hidden = true)
    private @Nullable Path shippedTo;

    @Option(names = "--directory", hidden = true)
    private @Nullable Path keptIn;

    @Option(names = "--start-from", hidden = true)
    private @Nullable Path earlierIn;

    @Parameters(paramLabel = "FILE", description = "The experiment.yaml.")
    private Path path = Path.of("");

    @Override
    public Integer call() throws InterruptedException {
        ClusterOption.allowEmbedded(cluster, cpus);

        ExperimentFile file = ExperimentFile.read(path);
        // Whatever the experiment itself refuses is refused before anything starts.
        var _ = file.configure(Experiment.of(_ -> {}));
        Path working = shippedTo != null ? shippedTo : file.workingDirectory();
        if (detach) {
            return submit(file, working);
        }
        Optional<Path> directory = Optional.ofNullable(keptIn).or(file::directory);
        ThisProgram.nameFor(path.toString());
        AtomicInteger signalCode = new AtomicInteger();
        try (Cluster opened = ClusterOption.openWithoutCode(cluster)) {
            Shipped shipped = ship(opened, working, experimentsOf(directory, file));
            Map<String, String> code = new TreeMap<>(shipped.digests);
            code.putAll(file.program().surroundings(working));
            Experiment configured =
                    file.configure(ProgramExperiments.of(new ProgramTrainable(file.program(), shipped.archive), code));
            Experiment started = earlierIn == null ? configured : configured.startFrom(earlierIn);
            Experiment experiment = allowChanges ? started.allowChanges() : started;
            try (Signals _ = Signals.interrupting(Thread.currentThread(), signalCode)) {
                return print(
                        directory.map(experiment::directory).orElse(experiment).run(opened), file);
            } catch (IllegalStateException inUse) {
                throw new CommandException(String.valueOf(inUse.getMessage()), inUse);
            } finally {
                // The cluster is to close in good order.
                var _ = Thread.interrupted();
                shipped.archive.release();
            }
        } catch (TroupeException e) {
            if (signalCode.get() == 0) {
                throw e;
            }
            System.err.println("troupe: "
                    + (directory.isPresent()
                            ? "interrupted; all that was reported is kept, and the same command resumes the experiment"
                            : e.getMessage()));
            return signalCode.get();
        }
    }

    private record Shipped(Ref<Blob> archive, Map<String, String> digests) {}

    /** Returns the directories that are not shipped with the working one. */
    private static List<Path> experimentsOf(Optional<Path> directory, ExperimentFile file) {
        return Stream.concat(directory.stream(), file.earlier().stream()).toList();
    }

    private Shipped ship(Cluster cluster, Path working, List<Path> leftOut) {
        try {
            Path archive = Files.createTempFile("troupe-working-dir", ".zip");
            try {
                List<Path> files = WorkingFolder.pack(working, leftOut, archive);
                return new Shipped(DurableUpload.of(archive, cluster), Digests.ofCode(working, files, path));
            } finally {
                Files.deleteIfExists(archive);
            }
        } catch (IOException e) {
            throw new CommandException(
                    "cannot ship " + working + ": " + (e instanceof FileSystemException ? e : e.getMessage()), e);
        }
    }

    /** The job's folder holds only the experiment's directory, so that fetching it replaces none of the user's sources. */
    private int submit(ExperimentFile file, Path working) throws InterruptedException {
        String addresses = ClusterOption.toDetachTo(cluster);
        Optional<Path> directory = file.directory().filter(Path::isAbsolute);
        Optional<Path> bucket = file.directory().filter(kept -> !kept.isAbsolute());
        Path inJob = directory
                .map(kept -> kept.startsWith(file.folder()) && !kept.equals(file.folder())
                        ? file.folder().relativize(kept)
                        : kept.getFileName())
                .orElse(Path.of("results"));
        List<String> arguments = new ArrayList<>(List.of(
                "--working-dir=../app/working", "--directory=" + bucket.orElse(inJob), "../app/experiment.yaml"));
        if (json) {
            arguments.addFirst("--json");
        }
        if (allowChanges) {
            arguments.addFirst("--allow-changes");
        }
        try (SubmissionClient head = SubmissionClient.open(Heads.pick(addresses))) {
            boolean durable = hasStorage(head);
            JobFileTransfer.upload(head, path, "app/experiment.yaml", List.of());
            JobFileTransfer.upload(head, working, "app/working", experimentsOf(directory, file));
            Optional<Path> earlier =
                    file.earlier().map(EarlierExperiment::journalIn).filter(Files::exists);
            if (earlier.isPresent()) {
                JobFileTransfer.upload(
                        head, earlier.get(), "app/earlier/" + earlier.get().getFileName(), List.of());
                arguments.addFirst("--start-from=../app/earlier");
            }
            if (directory.filter(Files::exists).isPresent()) {
                JobFileTransfer.upload(head, directory.get(), "work/" + inJob, List.of());
            }
            SubmissionRequest.Start start = new SubmissionRequest.Start(
                    String.valueOf(path.getFileName()), List.of(), "", arguments, Map.of(), false, ThisProgram.user());
            JobFileTransfer.start(head, durable ? new SubmissionRequest.StartDurable(start, null) : start);
            return 0;
        } catch (IOException e) {
            throw new CommandException(
                    "cannot submit the experiment: " + (e instanceof FileSystemException ? e : e.getMessage()), e);
        }
    }

    private static boolean hasStorage(SubmissionClient head) throws IOException, InterruptedException {
        try {
            var _ = head.ask(new SubmissionRequest.CheckStorage());
            return true;
        } catch (TroupeException e) {
            System.err.println("troupe: warning: the experiment ends if its head is lost: " + e.getMessage());
            return false;
        }
    }

    private int print(Results results, ExperimentFile file) {
        TuneSummary summary = new TuneSummary(results, file.goal());
        System.out.print(json ? summary.json() : summary.text());
        Optional<String> failure = summary.failure(file.failsFast());
        failure.ifPresent(why -> System.err.println("troupe: " + why));
        return failure.isPresent() ? 1 : 0;
    }
}
