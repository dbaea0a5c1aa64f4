package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.submitted.Heads;
import dev.troupe.internal.submitted.JobIds;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "submit",
        description = {
            "Runs a program on a head, where it outlives this terminal, and prints its job's id.",
            "APP may be any program, such as a shell script, which can call troupe.",
            "Options come before APP; everything after APP is the program's."
        },
        customSynopsis = "troupe submit [OPTIONS] APP [ARGS...]",
        footer = {
            "",
            "Example:",
            "  id=$(troupe submit --working-dir docs examples/WordCount.java .)",
            "  troupe logs -f $id",
            "  troupe wait --output results $id"
        },
        sortOptions = false)
final class SubmitCommand implements Callable<Integer> {
    @Mixin
    private ClusterOption cluster = new ClusterOption();

    @Option(
            names = "--durable",
            description = "Record its results, and start it again if its driver or its head is lost.")
    private boolean durable;

    @Option(
            names = "--id",
            paramLabel = "NAME",
            description = "A durable job's id. If a job has it already, it is printed and nothing starts.")
    private @Nullable String id;

    @Option(
            names = "--working-dir",
            paramLabel = "DIR",
            description = "Ships this folder, and runs the program in it. Default: an empty one.")
    private @Nullable Path directory;

    @Option(
            names = "--env",
            paramLabel = "NAME[=VALUE]",
            description = "Gives the program a variable; by default with its value here.")
    private List<String> variables = new ArrayList<>();

    @Mixin
    private AppOptions program = new AppOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Map<String, String> env = UsageException.check(() -> EnvOptions.exported(variables));
        if (directory != null && !Files.isDirectory(directory)) {
            throw new CommandException("cannot ship " + directory + ": there is no such folder");
        }
        if (id != null && !durable) {
            throw new UsageException("Only a durable job has an id of your choice, so --id needs --durable");
        }
        String name = id;
        JobId key = name == null ? null : UsageException.check(() -> JobIds.keyOf(name));
        List<String> other = program.otherProgram().orElse(null);
        if (other != null && durable) {
            throw new UsageException(
                    "Only a Java program's results can be recorded; for a durable array, use 'troupe map --detach'");
        }
        App app = other == null ? program.app() : null;
        try (SubmissionClient head = SubmissionClient.open(Heads.pick(cluster.addresses()))) {
            if (key != null
                    && ((SubmissionRequest.Jobs) head.ask(new SubmissionRequest.Describe(key)))
                            .jobs().stream().anyMatch(job -> job.label().equals(name))) {
                System.out.println(name);
                return 0;
            }
            if (durable) {
                var _ = head.ask(new SubmissionRequest.CheckStorage());
            }
            SubmissionRequest.Start start = app == null
                    ? ProgramCommand.upload(head, requireNonNull(other), env)
                    : JobFileTransfer.upload(head, program, app, env);
            if (directory != null) {
                JobFileTransfer.upload(head, directory, "work", List.of());
            }
            JobFileTransfer.start(head, durable ? new SubmissionRequest.StartDurable(start, name) : start);
            return 0;
        } catch (IOException e) {
            throw new CommandException(
                    "cannot submit the job: " + (e instanceof FileSystemException ? e : e.getMessage()), e);
        }
    }
}
