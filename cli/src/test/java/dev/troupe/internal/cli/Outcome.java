package dev.troupe.internal.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

record Outcome(long pid, int code, String out, String err) {
    static Outcome of(ProcessBuilder command, Path scratch) throws IOException, InterruptedException {
        Path out = Files.createTempFile(scratch, "out", ".txt");
        Path err = Files.createTempFile(scratch, "err", ".txt");
        Process process =
                command.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        try {
            return new Outcome(process.pid(), process.waitFor(), Files.readString(out), Files.readString(err));
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor();
        }
    }
}
