package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.spawn.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class QuietLogsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final Pattern NOISE = Pattern.compile("(?im)warn|error|exception|^\\s+at ");

    private static final String APP = """
            import dev.troupe.*;
            import dev.troupe.tune.*;
            import java.nio.file.Path;
            import java.util.*;

            public class App {
                public static void main(String[] args) {
                    try (Cluster cluster = Cluster.open()) {
                        Ref<byte[]> large = cluster.put(new byte[4 << 20]);
                        System.out.println(cluster.submit(bytes -> bytes.length, large).get());
                        if (args.length > 0) {
                            cluster.spawn(() -> new ArrayList<String>()).call(list -> list.add("")).get();
                            Experiment.of(trial -> trial.report(Map.of("loss", trial.params().getDouble("x"))))
                                    .space(Space.builder().uniform("x", 0, 1).build())
                                    .minimize("loss").trials(2).directory(Path.of(args[0])).run(cluster);
                        }
                    }
                }
            }
            """;

    @TempDir
    Path home;

    private final List<Process> nodes = new ArrayList<>();
    private final Set<Integer> ports = new HashSet<>();
    private Troupe troupe;
    private String app;

    @BeforeEach
    void makeHome() throws IOException {
        troupe = new Troupe(home);
        app = Files.writeString(Files.createDirectory(home.resolve("app")).resolve("App.java"), APP)
                .toString();
    }

    @AfterEach
    void stopAll() throws Exception {
        for (Process node : nodes) {
            node.destroyForcibly().waitFor();
        }
        if (BackgroundNode.read(home.resolve("up")).isPresent()) {
            troupe.down();
        }
    }

    @Test
    void nodesThatStartInAnyOrderRunAJobAndStopPrintOnlyThatTheyAreReady() throws Exception {
        int port = freePort();
        String address = "127.0.0.1:" + port;
        Process early = node("early", freePort(), "--seed-nodes=" + address, "--cpus=1");
        awaitLogged("Waiting to join");
        Process head = node("head", port, "--head", "--cpus=0");
        awaitReady("head");
        Process late = node("late", freePort(), "--seed-nodes=" + address, "--cpus=1");
        awaitReady("early");
        awaitReady("late");

        succeeds("run", "--cluster=" + address, app, home.resolve("experiment").toString());
        succeeds("drain", "--cluster=" + address, "early");
        assertEquals(0, early.waitFor());
        head.destroy();
        head.waitFor();
        awaitLogged("is out of reach");
        late.destroy();
        late.waitFor();

        for (String name : List.of("early", "head", "late")) {
            String printed = Files.readString(home.resolve(name + ".out"));
            assertTrue(printed.matches("ready \\S+\n"), printed);
        }
        assertLogsAreQuietAndMention(
                "starts head head at " + address, "is up", "has left", "The node drains", "stopped: it was drained");
    }

    @Test
    void aClusterThatGrowsShrinksAndGoesDownWarnsOfNothing() throws Exception {
        Path file = Files.writeString(home.resolve("cluster.yaml"), """
                idle_timeout_minutes: 0.02
                provider: {type: local}
                available_node_types:
                  kept: {resources: {other: 1}, min_workers: 1, object_store_memory: 64m}
                  small: {resources: {CPU: 1}, object_store_memory: 64m}
                """);
        succeeds("up", "--port=0", file.toString());
        succeeds("run", app);
        awaitLogged("Stopping launch");
        succeeds("down");

        assertLogsAreQuietAndMention("of node type kept", "of node type small", "has left");
        assertEquals(logs().split(" starts ", -1).length, logs().split("has stopped", -1).length, logs());
    }

    private int freePort() throws IOException {
        int port = FreePorts.findFree(ports);
        ports.add(port);
        return port;
    }

    private Process node(String name, int port, String... options) throws IOException {
        ProcessBuilder builder =
                troupe.command("node", "--name=" + name, "--port=" + port, "--object-store-memory=64m");
        // On a busy machine a head may take longer to start than a node keeps quiet about it.
        builder.environment().merge("TROUPE_JAVA_OPTS", " -Dtroupe.cluster.warn-after=2m", String::concat);
        builder.command().addAll(List.of(options));
        Process node = builder.redirectErrorStream(true)
                .redirectOutput(home.resolve(name + ".out").toFile())
                .start();
        nodes.add(node);
        return node;
    }

    private void succeeds(String... arguments) throws Exception {
        Troupe.Result result = troupe.run(arguments);
        assertEquals(0, result.code(), result::toString);
        assertFalse(NOISE.matcher(result.err()).find(), result::toString);
    }

    /** Returns the nodes' own files, and what those in the background have printed. */
    private String logs() throws IOException {
        StringBuilder all = new StringBuilder();
        for (Path folder : List.of(home.resolve("logs"), home.resolve("up"))) {
            try (Stream<Path> files = Files.exists(folder) ? Files.walk(folder) : Stream.empty()) {
                for (Path file : files.filter(each -> each.endsWith("node.log")).toList()) {
                    all.append(Files.readString(file));
                }
            }
        }
        return all.toString();
    }

    private void assertLogsAreQuietAndMention(String... phrases) throws IOException {
        String logs = logs();
        assertFalse(NOISE.matcher(logs).find(), logs);
        assertFalse(logs.contains("crashed"), logs);
        assertFalse(logs.contains(CredentialsFile.own().bearerToken()));
        for (String phrase : phrases) {
            assertTrue(logs.contains(phrase), () -> phrase + " is not in\n" + logs);
        }
    }

    private void awaitReady(String name) throws Exception {
        await(() -> Files.readString(home.resolve(name + ".out")).contains("ready "));
    }

    private void awaitLogged(String phrase) throws Exception {
        await(() -> logs().contains(phrase));
    }

    private void await(Callable<Boolean> condition) throws Exception {
        long began = System.nanoTime();
        while (!condition.call()) {
            assertTrue(System.nanoTime() - began < PATIENCE.toNanos(), logs());
            LockSupport.parkNanos(50_000_000);
        }
    }
}
