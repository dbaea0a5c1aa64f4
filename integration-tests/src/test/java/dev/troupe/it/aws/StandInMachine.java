package dev.troupe.it.aws;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Stands for an instance: it runs the user data as a process, with a folder, a home and a metadata service of its own. Its
 * private address is on loopback, and so is a public one, from which the first port of a node is forwarded.
 */
final class StandInMachine implements AutoCloseable {
    static final String PRIVATE = "127.0.1.";
    static final String PUBLIC = "127.0.2.";
    static final String SDK_KEY = "machine";
    static final String ROLE_KEY = "role";
    static final String ROLE_SECRET = "dummy/secret+1";
    static final String ROLE_TOKEN = "dummy/token+1==";
    private static final String SESSION = "session";
    private static final int PORT = 7400;

    final String id;
    volatile boolean spotNotice;

    private final int number;
    private final Path folder;
    private final Process process;
    private final ServerSocket forwarder;

    StandInMachine(String id, int number, Path folder, byte[] userData) throws IOException {
        this.id = id;
        this.number = number;
        this.folder = Files.createDirectories(folder);
        String mock = FakeAws.URL + "/mock/" + id;
        Path bin = Files.createDirectory(folder.resolve("bin"));
        script(bin.resolve("shutdown"), "exec curl -s " + mock + "/shutdown");
        Files.write(folder.resolve("user-data"), userData);
        Files.writeString(folder.resolve(".bash_profile"), ". ~/.bashrc\n");
        Files.writeString(folder.resolve(".bashrc"), "");
        ProcessBuilder builder =
                new ProcessBuilder("setsid", "bash", "-c", ". ./user-data; wait").directory(folder.toFile());
        builder.environment().clear();
        builder.environment().putAll(FakeAws.environment(SDK_KEY));
        builder.environment()
                .putAll(Map.of(
                        "PATH",
                        bin + ":/usr/bin:/bin",
                        "HOME",
                        folder.toString(),
                        "TROUPE_MACHINE_FOLDER",
                        folder.toString(),
                        "AWS_EC2_METADATA_SERVICE_ENDPOINT",
                        mock));
        forwarder = new ServerSocket(PORT, 50, InetAddress.ofLiteral(PUBLIC + number));
        Thread.startVirtualThread(this::forward);
        process = builder.redirectErrorStream(true)
                .redirectOutput(folder.resolve("console").toFile())
                .start();
    }

    private static void script(Path file, String line) throws IOException {
        assertTrue(Files.writeString(file, "#!/bin/sh\n" + line + "\n").toFile().setExecutable(true));
    }

    /** Returns a small archive whose programs run those of this JVM's JDK. */
    static synchronized byte[] jdkArchive(Path scratch) throws IOException, InterruptedException {
        Path jdk =
                Files.createDirectory(Files.createTempDirectory(scratch, "jdk").resolve("jdk-25"));
        Path real = Path.of(System.getProperty("java.home"));
        Files.copy(real.resolve("release"), jdk.resolve("release"));
        Files.createDirectory(jdk.resolve("bin"));
        for (String tool : List.of("bin/java", "bin/javac", "bin/jar")) {
            script(jdk.resolve(tool), "exec '" + real.resolve(tool) + "' \"$@\"");
        }
        Process tar = new ProcessBuilder("tar", "-cz", "-C", jdk.getParent().toString(), "jdk-25").start();
        byte[] archive = tar.getInputStream().readAllBytes();
        assertEquals(0, tar.waitFor());
        return archive;
    }

    /** Answers as the second version of the service does, which wants a session. */
    Optional<String> metadata(String method, String path, String session) {
        if (method.equals("PUT") && path.equals("latest/api/token")) {
            return Optional.of(SESSION);
        }
        return Optional.ofNullable(
                !SESSION.equals(session)
                        ? null
                        : switch (path) {
                            case "latest/meta-data/local-ipv4" -> PRIVATE + number;
                            case "latest/meta-data/iam/security-credentials/" -> "its-role";
                            case "latest/meta-data/iam/security-credentials/its-role" ->
                                "{\n  \"Code\" : \"Success\",\n  \"AccessKeyId\" : \"" + ROLE_KEY
                                        + "\",\n  \"SecretAccessKey\" : \"" + ROLE_SECRET + "\",\n  \"Token\" : \""
                                        + ROLE_TOKEN + "\"\n}";
                            case "latest/meta-data/spot/instance-action" ->
                                spotNotice ? "{\"action\": \"terminate\", \"time\": \"2030-01-01T00:02:00Z\"}" : null;
                            default -> null;
                        });
    }

    ProcessHandle node() throws IOException {
        return ProcessHandle.of(Long.parseLong(
                        Files.readString(folder.resolve("home/node.pid")).strip()))
                .orElseThrow();
    }

    String log() throws IOException {
        return id + ":\n" + Files.readString(folder.resolve("console")) + Files.readString(folder.resolve("start.log"));
    }

    private void forward() {
        try {
            while (true) {
                Socket outer = forwarder.accept();
                try {
                    Socket inner = new Socket(PRIVATE + number, PORT);
                    Thread.startVirtualThread(() -> pump(outer, inner));
                    Thread.startVirtualThread(() -> pump(inner, outer));
                } catch (IOException refused) {
                    outer.close();
                }
            }
        } catch (IOException _) {
            // The machine has ended.
        }
    }

    private static void pump(Socket from, Socket to) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException _) {
            // The other direction has closed both.
        }
    }

    @Override
    public void close() {
        // Parents come first, so that none starts a child again.
        List<ProcessHandle> family = process.descendants().toList();
        process.destroyForcibly();
        family.forEach(ProcessHandle::destroyForcibly);
        try {
            forwarder.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
