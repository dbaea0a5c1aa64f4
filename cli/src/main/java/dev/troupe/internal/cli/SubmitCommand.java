package dev.troupe.internal.cli;

import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.submitted.Heads;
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
    public Integer call() throws InterruptedException {
        Map<String, String> env = UsageException.check(() -> EnvOptions.exported(variables));
        if (directory != null && !Files.isDirectory(directory)) {
            throw new CommandException("cannot ship " + directory + ": there is no such folder");
        }
        App app = program.app();
        try (SubmissionClient head = SubmissionClient.open(Heads.pick(cluster.addresses()))) {
            List<String> classPath = new ArrayList<>();
            for (Path entry : withManifestEntries(app)) {
                classPath.add("app/" + classPath.size() + (Files.isDirectory(entry) ? "" : ".jar"));
                JobFileTransfer.upload(head, entry, classPath.getLast(), List.of());
            }
            if (directory != null) {
                JobFileTransfer.upload(head, directory, "work", List.of());
            }
            SubmissionRequest start = new SubmissionRequest.Start(
                    program.name(), classPath, app.mainClass(), program.arguments(), env, program.noCache);
            System.out.println(
                    ((SubmissionRequest.Jobs) head.ask(start)).jobs().getFirst().id());
            return 0;
        } catch (IOException e) {
            throw new CommandException(
                    "cannot submit the job: " + (e instanceof FileSystemException ? e : e.getMessage()), e);
        }
    }

    private static List<Path> withManifestEntries(App app) throws IOException {
        try (UserLoader loader = UserLoader.of(app.classPath())) {
            return ClassPaths.of(loader);
        }
    }
}
