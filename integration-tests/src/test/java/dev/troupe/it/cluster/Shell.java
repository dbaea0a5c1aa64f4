package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.testkit.TestCluster;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Runs a line of {@code sh} in a folder, in which {@code troupe} is the command and uses a given cluster. */
record Shell(Path folder, Path home, String cluster) {
    record Ended(int code, String out, String err) {
        List<String> sortedLines() {
            return out.lines().sorted().toList();
        }
    }

    Shell(Path folder, TestCluster nodes) {
        this(folder, nodes.home(), nodes.address());
    }

    Process start(String line) throws IOException {
        ProcessBuilder command = new ProcessBuilder("sh", "-c", line)
                .directory(folder.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(folder.resolve("stdout").toFile())
                .redirectError(folder.resolve("stderr").toFile());
        SharedAotCache.useIn(command.environment());
        command.environment()
                .putAll(Map.of(
                        "PATH",
                        Program.CHECKOUT.resolve("bin") + ":" + System.getenv("PATH"),
                        "TROUPE_HOME",
                        home.toString(),
                        "TROUPE_CLUSTER",
                        cluster,
                        "TROUPE_JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData",
                        "JAVA_HOME",
                        System.getProperty("java.home")));
        return command.start();
    }

    Ended await(Process process) throws IOException, InterruptedException {
        try {
            return new Ended(process.waitFor(), read("stdout"), read("stderr"));
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor();
        }
    }

    Ended run(String line) throws IOException, InterruptedException {
        return await(start(line));
    }

    /** Runs a line that must succeed, and returns its output. */
    String output(String line) throws IOException, InterruptedException {
        Ended ended = run(line);
        assertEquals(0, ended.code, ended::toString);
        return ended.out;
    }

    /** Returns a file of the folder, which is empty until it is there. */
    String read(String file) {
        try {
            return Files.exists(folder.resolve(file)) ? Files.readString(folder.resolve(file)) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until a file of the folder has this many process ids, and returns them. */
    List<ProcessRecord> awaitProcesses(String file, int count) {
        TestCluster.await(
                count + " processes have started", () -> read(file).lines().count() == count);
        return read(file)
                .lines()
                .map(pid -> ProcessRecord.of(
                                ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
                        .orElseThrow())
                .toList();
    }

    static void awaitEnd(List<ProcessRecord> processes) {
        TestCluster.await("the processes have ended", () -> processes.stream().noneMatch(ProcessRecord::isAlive));
    }
}
