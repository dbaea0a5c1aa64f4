package dev.troupe.internal.program;

import dev.troupe.Blob;
import dev.troupe.Ref;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.worker.WorkerMain;
import dev.troupe.tune.Trainable;
import dev.troupe.tune.Trial;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Runs a program in a copy of the working folder that is the attempt's own. */
public record ProgramTrainable(TrialProgram program, Ref<Blob> workingFolder) implements Trainable {
    /** How long a program that is stopped has between SIGTERM and SIGKILL. */
    public static final Duration GRACE = Duration.ofSeconds(10);

    @Override
    public void train(Trial trial) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(Files.createDirectories(WorkerMain.scratch()), "trial");
        try {
            try (InputStream packed = workingFolder.get().open()) {
                WorkingFolder.unpack(packed, folder);
            }
            // The driver's standard output is for the result.
            new ProgramRun(program, trial, folder, System.err).run();
        } finally {
            ScratchFolders.delete(folder);
        }
    }
}
