package dev.troupe.internal.autoscaler.batch;

import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.spawn.ToolRun;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Runs a batch system's programs, from the PATH or from the provider's {@code bin_directory}. */
final class BatchTools {
    static final String FOLDER_KEY = "bin_directory";

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final String folder;

    /** Throws unless all the programs are there. */
    BatchTools(String type, SettingsSection provider, List<String> programs) throws IOException {
        folder = provider.absolutePath(FOLDER_KEY).map(path -> path + "/").orElse("");
        for (String program : programs) {
            if (!OwnedProcess.isInstalled(pathOf(program))) {
                throw new IOException("the provider " + type + " needs " + program + ", which is not "
                        + (folder.isEmpty() ? "on the PATH" : "in " + folder)
                        + "; run the head on a machine that can submit jobs");
            }
        }
    }

    String pathOf(String program) {
        return folder + program;
    }

    /** @param changes the arguments of {@code env} that make the program's environment */
    ToolRun.Result attempt(List<String> changes, String program, List<String> arguments, String input)
            throws IOException, InterruptedException {
        List<String> line = new ArrayList<>(List.of("env"));
        line.addAll(changes);
        line.add(pathOf(program));
        line.addAll(arguments);
        try {
            return ToolRun.of(line).input(input).timeout(PATIENCE).run();
        } catch (IOException e) {
            throw new IOException("cannot run " + program + ": " + e.getMessage(), e);
        }
    }

    String run(String program, List<String> arguments, String input) throws IOException, InterruptedException {
        return outputOf(program, attempt(List.of(), program, arguments, input));
    }

    /** Throws with the program's complaint if it has failed. */
    static String outputOf(String program, ToolRun.Result result) throws IOException {
        if (result.code() != 0) {
            String complaint = result.err().isBlank() ? result.out() : result.err();
            throw new IOException(
                    complaint.isBlank()
                            ? program + " exited with " + result.code()
                            : complaint.strip().lines().limit(10).collect(Collectors.joining("; ")));
        }
        return result.out();
    }
}
