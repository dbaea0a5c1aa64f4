package dev.troupe.internal.cli;

import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The driver of a submitted job that is not Java: it runs the program with {@code troupe} on its PATH. */
@Command(name = "program", hidden = true)
final class ProgramCommand implements Callable<Integer> {
    private static final int FIRST_LINE_BYTES = 256;

    @Option(names = "--shipped", required = true)
    private Path shipped = Path.of("");

    @Parameters(arity = "1..*")
    private List<String> argv = new ArrayList<>();

    private static String firstLineOf(Path file) throws IOException {
        try (InputStream content = Files.newInputStream(file)) {
            return new String(content.readNBytes(FIRST_LINE_BYTES), StandardCharsets.UTF_8).split("\n", 2)[0];
        }
    }

    /** Returns whether a word names a program that is not Java: a file here, or else one on the head's PATH. */
    static boolean names(String word) throws IOException {
        Path file = Path.of(word);
        if (word.matches("(?i).*\\.(java|jar|war|class)")) {
            return false;
        } else if (!Files.isRegularFile(file)) {
            return !Files.exists(file) && !word.contains("/");
        }
        return !firstLineOf(file).matches("(?s)PK.*|#!.*[/ ](java|troupe)(\\s.*)?");
    }

    /** The system's own words for these are that the script does not exist. */
    static void checkScript(Path file) throws IOException {
        String first = firstLineOf(file);
        if (first.startsWith("\uFEFF#!") || (first.startsWith("#!") && first.endsWith("\r"))) {
            throw new CommandException("cannot run " + file + ": it was saved with "
                    + (first.endsWith("\r") ? "Windows line ends" : "a byte order mark")
                    + ", which no interpreter takes; dos2unix mends that");
        }
    }

    /** Uploads the program if it is a file, and returns how to start it. */
    static SubmissionRequest.Start upload(SubmissionClient head, List<String> words, Map<String, String> env)
            throws IOException, InterruptedException {
        Path file = Path.of(words.getFirst());
        String name = String.valueOf(file.getFileName());
        head.post(new SubmissionRequest.Upload("app/own", SubmissionRequest.Mode.FOLDER, new byte[0]));
        if (Files.exists(file)) {
            checkScript(file);
            JobFileTransfer.upload(head, file, "app/own/" + name, List.of());
        }
        return SubmissionRequest.Start.ofCommand(
                "program", name, words.subList(1, words.size()), env, ThisProgram.user());
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path bin = Files.createDirectories(shipped.resolve("bin"));
        String troupe = TroupeCommand.line(List.of("-XX:TieredStopAtLevel=1")).stream()
                .map(ShellQuoting::quote)
                .collect(Collectors.joining(" "));
        var _ = Files.writeString(bin.resolve("troupe"), "#!/bin/sh\nexec " + troupe + " \"$@\"\n")
                .toFile()
                .setExecutable(true);
        List<String> line = new ArrayList<>(List.of("/bin/sh", "-c", "exec \"$@\"", "troupe"));
        File own = shipped.resolve("own").resolve(argv.getFirst()).toFile();
        // A path names a file of the head or of the working folder, whose mode is not ours to change.
        line.add(
                !argv.getFirst().contains("/") && own.isFile() && own.setExecutable(true)
                        ? own.getPath()
                        : argv.getFirst());
        line.addAll(argv.subList(1, argv.size()));
        ProcessBuilder builder = new ProcessBuilder(line).inheritIO();
        builder.environment().merge("PATH", bin.toString(), (usual, ours) -> ours + File.pathSeparator + usual);
        // A signal reaches the program by itself, as it is in this process's group.
        try (Signals _ = Signals.interrupting(Thread.currentThread(), new AtomicInteger())) {
            return builder.start().onExit().join().exitValue();
        }
    }
}
