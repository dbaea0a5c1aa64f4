package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.testkit.TestCluster;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** A run of {@code bin/troupe}. Closing it sends SIGKILL. */
final class Program implements AutoCloseable {
    static final Path CHECKOUT = Path.of(System.getProperty("checkout")).normalize();

    final Process process;
    private final Path out;
    private final Path err;

    Program(Path folder, Path home, String... arguments) throws IOException {
        this(folder, home, Map.of(), arguments);
    }

    /** The options in {@code TROUPE_JAVA_OPTS} of the variables are added to the usual ones. */
    Program(Path folder, Path home, Map<String, String> variables, String... arguments) throws IOException {
        out = Files.createTempFile(folder, "out", "");
        err = Files.createTempFile(folder, "err", "");
        ProcessBuilder command = new ProcessBuilder(
                        Stream.concat(Stream.of(CHECKOUT.resolve("bin/troupe").toString()), Stream.of(arguments))
                                .toList())
                .directory(CHECKOUT.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        SharedAotCache.useIn(command.environment());
        command.environment().putAll(variables);
        command.environment().put("TROUPE_HOME", home.toString());
        command.environment()
                .put(
                        "TROUPE_JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir=" + folder + " "
                                + variables.getOrDefault("TROUPE_JAVA_OPTS", ""));
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        process = command.start();
    }

    /** Starts {@code troupe run} on a test's cluster. */
    static Program run(Path folder, TestCluster nodes, String... arguments) throws IOException {
        return new Program(
                folder,
                nodes.home(),
                Stream.concat(Stream.of("run", "--cluster", nodes.address()), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    /** Starts a program of one file, which has the API and {@code java.base} imported. */
    static Program runSource(Path folder, TestCluster nodes, String name, String source) throws IOException {
        Path file = Files.createTempDirectory(folder, "app").resolve(name + ".java");
        return run(
                folder,
                nodes,
                Files.writeString(file, "import module java.base;\nimport dev.troupe.*;\n" + source)
                        .toString());
    }

    /** Waits for success, and returns the output. */
    String output() throws InterruptedException {
        assertEquals(0, exitCode(), () -> read(err));
        return read(out);
    }

    /** Waits for failure, and returns the complaint, which is no stack trace. */
    String complaint() throws InterruptedException {
        assertEquals(1, exitCode(), () -> read(out) + read(err));
        assertFalse(read(err).contains("\tat "), () -> read(err));
        return read(err);
    }

    /** A test that times out is interrupted here, which is the last chance to see where the program stands. */
    private int exitCode() throws InterruptedException {
        try {
            return process.waitFor();
        } catch (InterruptedException e) {
            System.err.println("---- The program has not ended. It wrote "
                    + read(out).length() + " characters, and these errors:\n" + read(err));
            for (ProcessHandle each : Stream.concat(Stream.of(process.toHandle()), process.descendants())
                    .toList()) {
                System.err.println("---- " + each.info().commandLine().orElse("") + "\n" + threadsOf(each));
            }
            throw e;
        }
    }

    private static String threadsOf(ProcessHandle jvm) {
        return jvm.info().command().orElse("").endsWith("/java") ? Jcmd.ask(jvm.pid(), "Thread.print") : "";
    }

    void awaitOutput(String text) {
        TestCluster.await(
                "the program prints " + text,
                () -> !process.isAlive() || read(out).contains(text));
        assertTrue(read(out).contains(text), () -> read(out) + read(err));
    }

    String errors() {
        return read(err);
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
