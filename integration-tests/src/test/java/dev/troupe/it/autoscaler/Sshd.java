package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.spawn.ToolRun;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** OpenSSH's server on loopback, and a client's configuration in which aliases make several hosts of it. */
final class Sshd implements AutoCloseable {
    private final Path folder;
    private final int port = FreePorts.findFree(Set.of());
    private final Map<String, String> hosts = new LinkedHashMap<>();
    private final OwnedProcess server;

    /** Holds a port on which nothing listens. */
    private final Socket closed = new Socket();

    Sshd(Path folder) throws IOException, InterruptedException {
        this.folder = Files.createDirectories(folder);
        closed.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
        for (String key : List.of("host-key", "key")) {
            ToolRun.Result made = ToolRun.of(
                            List.of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder + "/" + key))
                    .run();
            assertEquals(0, made.code(), made::toString);
        }
        Files.writeString(folder.resolve("known"), "sshd " + Files.readString(folder.resolve("host-key.pub")));
        Path settings = Files.writeString(folder.resolve("sshd_config"), """
                ListenAddress 127.0.0.1:%2$d
                HostKey %1$s/host-key
                AuthorizedKeysFile %1$s/key.pub
                PidFile none
                UsePAM no
                StrictModes no
                AcceptEnv TROUPE_* JAVA_HOME PATH
                """.formatted(folder, port));
        Path log = folder.resolve("log");
        server = OwnedProcess.start(new ProcessBuilder("/usr/sbin/sshd", "-D", "-e", "-f", settings.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile()));
        await("sshd has spoken", () -> read(log).contains("\n"));
        assertTrue(read(log).contains("Server listening"), () -> read(log));
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Begins a login that stays pending until it is closed. */
    Socket pendingLogin() throws IOException {
        return new Socket(InetAddress.ofLiteral("127.0.0.1"), port);
    }

    Path config() {
        return folder.resolve("ssh_config");
    }

    /** Adds a host, or mends one. */
    void host(String name, Path home) throws IOException {
        put(
                name,
                "SetEnv \"TROUPE_HOME=%s\" JAVA_HOME=%s \"TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\""
                        .formatted(home, System.getProperty("java.home")));
    }

    void hostWithoutJdk(String name) throws IOException {
        Path bin = Files.createDirectories(folder.resolve("bin"));
        Files.createSymbolicLink(bin.resolve("bash"), Path.of("/bin/bash"));
        put(name, "SetEnv TROUPE_HOME=%1$s/none JAVA_HOME=%1$s PATH=%1$s TROUPE_JDK_FOLDERS=%1$s".formatted(bin));
    }

    void unreachable(String name) throws IOException {
        put(name, "Port " + closed.getLocalPort());
    }

    /** The server asks this one for a password. */
    void hostWithoutOurKey(String name) throws IOException {
        put(name, "PubkeyAuthentication no");
    }

    private void put(String name, String setting) throws IOException {
        hosts.put(name, setting);
        StringBuilder text = new StringBuilder();
        hosts.forEach((host, line) -> text.append("Host " + host + "\n" + line + "\n"));
        Files.writeString(config(), text + """
                Host *
                HostName 127.0.0.1
                Port %2$d
                HostKeyAlias sshd
                UserKnownHostsFile %1$s/known
                IdentityFile %1$s/key
                IdentitiesOnly yes
                IdentityAgent none
                KexAlgorithms curve25519-sha256
                """.formatted(folder, port));
    }

    @Override
    public void close() throws IOException {
        server.close();
        closed.close();
    }
}
