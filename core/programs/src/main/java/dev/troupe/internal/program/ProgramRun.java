package dev.troupe.internal.program;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.command.CommandTask;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.trial.RunEnd;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.tune.Trial;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt at a trial. However it ends, the program and its descendants have ended too. */
record ProgramRun(TrialProgram program, Trial trial, Path folder, PrintStream output) {
    private static final String CHECKPOINT_DIR = "TROUPE_CHECKPOINT_DIR";
    private static final String CUDA_DEVICES = "CUDA_VISIBLE_DEVICES";
    private static final Duration LAST_OUTPUT = Duration.ofSeconds(2);

    /** Throws {@link CommandFailedException} for whatever the program does wrong. */
    void run() throws IOException, InterruptedException {
        List<String> argv = program.argv(trial.params());
        // Beside the folder and not in it, as a checkpoint may be the whole folder.
        Path scratch = Files.createTempDirectory(requireNonNull(folder.getParent()), "reports")
                .toRealPath();
        try (SaveWatcher saves = new SaveWatcher(
                Stream.concat(Stream.of(folder), trial.checkpointDirectory().filter(Files::isDirectory).stream())
                        .toList())) {
            HeldOutput held = HeldOutput.isSupported() ? new HeldOutput(scratch.resolve("stdout"), saves) : null;
            try (OwnedProcess process = start(argv, held)) {
                ReportParser reports = new ReportParser(program.metrics());
                CheckpointCopier copier =
                        new CheckpointCopier(folder, scratch, new CheckpointGuard(process.pid(), held), saves);
                try (ProgramOutput programOutput =
                        new ProgramOutput(process, held == null ? process.output() : held, reports, copier, output)) {
                    try {
                        follow(argv.getFirst(), process, programOutput, reports);
                    } finally {
                        stop(process, programOutput);
                    }
                }
            }
        } finally {
            ScratchFolders.delete(scratch);
        }
    }

    private void follow(String name, OwnedProcess process, ProgramOutput programOutput, ReportParser reports)
            throws InterruptedException {
        // One that starts from its last checkpoint may have nothing left to do.
        boolean reported = trial.iteration() > 0;
        try (RunEnd end = RunEnd.watch(trial, programOutput::dismiss)) {
            for (var next = programOutput.next(); next.isPresent(); next = programOutput.next()) {
                report(next.get());
                reported = true;
            }
            if (end.hasCome()) {
                return;
            }
        } catch (CheckpointCopier.Unsound e) {
            throw CommandTask.failure(name, 0, String.valueOf(e.getMessage()), "");
        }
        int code = process.awaitUnlessPreempted();
        Optional<String> trouble = code != 0
                ? process.whyKilled().or(() -> Optional.of(new ProcessReply.Exit(code, null).predicate()))
                : reported ? reports.whyUnfinished() : Optional.of(reports.whyNone());
        if (trouble.isPresent()) {
            throw CommandTask.failure(name, code, trouble.get(), programOutput.errors());
        }
    }

    /** Gives a program that is still running the time to end by itself, and passes on what it prints meanwhile. */
    private static void stop(OwnedProcess process, ProgramOutput programOutput) throws InterruptedException {
        programOutput.dismiss();
        Termination.end(process, ProgramTrainable.GRACE);
        programOutput.awaitEnd(LAST_OUTPUT);
    }

    private OwnedProcess start(List<String> argv, @Nullable HeldOutput held) {
        ProcessBuilder builder =
                new ProcessBuilder(argv).directory(folder.toFile()).redirectInput(new File("/dev/null"));
        Map<String, String> env = builder.environment();
        String ownGpus = env.getOrDefault(CUDA_DEVICES, "");
        env.put("PYTHONUNBUFFERED", "1");
        env.remove(CHECKPOINT_DIR);
        env.putAll(program.variables(trial.params()));
        if (!ownGpus.isEmpty()) {
            env.put(CUDA_DEVICES, ownGpus);
        }
        env.put("PWD", folder.toString());
        env.put("TROUPE_TRIAL_ID", trial.id());
        trial.checkpointDirectory()
                .ifPresent(last -> env.put(CHECKPOINT_DIR, last.toAbsolutePath().toString()));
        try {
            if (held == null) {
                return OwnedProcess.start(builder);
            }
            OwnedProcess process =
                    OwnedProcess.start(builder.redirectOutput(held.path().toFile()), HeldOutput.gate(env));
            held.hold(process.pid());
            return process;
        } catch (IOException e) {
            if (held != null) {
                held.close();
            }
            ProcessReply.Exit exit = new ProcessReply.Exit(OwnedProcess.NOT_STARTED, String.valueOf(e.getMessage()));
            throw CommandTask.failure(argv.getFirst(), exit.code(), exit.predicate(), "");
        }
    }

    private void report(CheckpointCopier.Iteration iteration) {
        Path copy = iteration.checkpoint();
        if (copy == null) {
            trial.report(iteration.metrics());
        } else {
            trial.reportDirectory(iteration.metrics(), copy);
            ScratchFolders.delete(copy);
        }
    }
}
