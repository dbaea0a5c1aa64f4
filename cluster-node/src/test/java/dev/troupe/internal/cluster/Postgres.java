package dev.troupe.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** A PostgreSQL server of a test's own, on loopback. It refuses to run as root, so root runs it as "postgres". */
final class Postgres implements AutoCloseable {
    static final String PASSWORD = "a&b c";

    private final Path data;
    private final int port = TestNode.freePort();

    Postgres(Path directory) throws IOException, InterruptedException {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        data = directory.resolve("data");
        Path password = Files.writeString(directory.resolve("password"), PASSWORD);
        run("initdb", "--no-sync", "--auth=scram-sha-256", "--username=troupe", "--pwfile=" + password);
        run(
                "pg_ctl",
                "start",
                "--wait",
                "--log",
                data.resolve("log").toString(),
                "-o",
                "-h 127.0.0.1 -k '' -p " + port);
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=troupe";
    }

    @Override
    public void close() throws IOException, InterruptedException {
        run("pg_ctl", "stop", "--wait", "--mode=immediate");
    }

    private void run(String program, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(
                System.getProperty("user.name").equals("root")
                        ? List.of("runuser", "-u", "postgres", "--")
                        : List.of());
        Collections.addAll(command, locate(program), "-D", data.toString());
        Collections.addAll(command, arguments);
        Process process = new ProcessBuilder(command)
                .directory(data.getParent().toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), output);
    }

    // Debian keeps the server's programs off the path.
    private static String locate(String program) throws IOException {
        Path versions = Path.of("/usr/lib/postgresql");
        try (Stream<Path> installed = Files.isDirectory(versions) ? Files.list(versions) : Stream.empty()) {
            return installed
                    .map(version -> version.resolve("bin").resolve(program))
                    .filter(Files::exists)
                    .findAny()
                    .map(Path::toString)
                    .orElse(program);
        }
    }
}
