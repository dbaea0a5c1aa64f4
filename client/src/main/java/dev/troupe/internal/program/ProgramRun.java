package dev.troupe.internal.program;

import dev.troupe.internal.command.CommandTask;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.wire.ProcessNews;
import dev.troupe.tune.Trial;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** One attempt at a trial. However it ends, the program and its descendants have ended too. */
record ProgramRun(Program program, Trial trial, Path folder, PrintStream output) {
    private static final String CHECKPOINT_DIR = "TROUPE_CHECKPOINT_DIR";
    private static final String CUDA_DEVICES = "CUDA_VISIBLE_DEVICES";

    /** Throws {@link CommandFailedException} for whatever the program does wrong. */
    void run() throws InterruptedException {
        List<String> argv = program.argv(trial.params());
        Reports reports = new Reports(program.metric());
        try (OwnedProcess process = start(argv);
                Transcript transcript = new Transcript(process, reports, output)) {
            // One that starts from its last checkpoint may have nothing left to do.
            boolean reported = trial.iteration() > 0;
            for (var next = transcript.next(); next.isPresent(); next = transcript.next()) {
                report(next.get(), argv.getFirst());
                reported = true;
            }
            int code = process.await();
            if (code != 0 || !reported) {
                String trouble = code != 0 ? new ProcessNews.Exit(code, null).predicate() : reports.whyNone();
                throw CommandTask.failure(argv.getFirst(), code, trouble, transcript.errors());
            }
        }
    }

    private OwnedProcess start(List<String> argv) {
        ProcessBuilder builder =
                new ProcessBuilder(argv).directory(folder.toFile()).redirectInput(new File("/dev/null"));
        Map<String, String> env = builder.environment();
        String ownGpus = env.getOrDefault(CUDA_DEVICES, "");
        env.put("PYTHONUNBUFFERED", "1");
        env.remove(CHECKPOINT_DIR);
        env.putAll(program.env());
        if (!ownGpus.isEmpty()) {
            env.put(CUDA_DEVICES, ownGpus);
        }
        env.put("PWD", folder.toString());
        env.put("TROUPE_TRIAL_ID", trial.id());
        trial.checkpointDirectory()
                .ifPresent(last -> env.put(CHECKPOINT_DIR, last.toAbsolutePath().toString()));
        try {
            return OwnedProcess.start(builder);
        } catch (IOException e) {
            ProcessNews.Exit exit = new ProcessNews.Exit(OwnedProcess.NOT_STARTED, String.valueOf(e.getMessage()));
            throw CommandTask.failure(argv.getFirst(), exit.code(), exit.predicate(), "");
        }
    }

    private void report(Reports.Report report, String name) {
        String checkpoint = report.checkpoint();
        if (checkpoint == null) {
            trial.report(report.metrics());
        } else if (checkpoint.indexOf('\0') < 0 && Files.isDirectory(folder.resolve(checkpoint))) {
            trial.reportDirectory(report.metrics(), folder.resolve(checkpoint));
        } else {
            throw CommandTask.failure(
                    name,
                    0,
                    "named the checkpoint '" + checkpoint
                            + "', which is not a folder; finish the folder before the report, and then leave it as it is",
                    "");
        }
    }
}
