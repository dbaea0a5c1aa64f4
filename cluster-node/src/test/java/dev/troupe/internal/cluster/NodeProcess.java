package dev.troupe.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.wire.NodeId;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A {@link TestNode} in a JVM of its own, so that it can be sent signals. It ends when its input does. */
final class NodeProcess implements AutoCloseable {
    final Lines heard = new Lines();
    private final Process process;
    private final Thread reader;
    private NodeId id;

    NodeProcess(MemberSettings settings) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Xmx256m",
                "-cp",
                System.getProperty("java.class.path"),
                NodeProcess.class.getName(),
                Integer.toString(settings.port()),
                Integer.toString(settings.head() ? settings.heads() : 0),
                Objects.toString(settings.stateDirectory(), ""),
                Objects.toString(settings.journalUrl(), "")));
        command.addAll(settings.seeds());
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        reader = Thread.ofPlatform().start(() -> {
            try (BufferedReader output = process.inputReader(UTF_8)) {
                output.lines().forEach(heard::add);
            } catch (IOException | UncheckedIOException _) {
                // Killing the process closes its output.
            }
        });
    }

    /** Waits until the node has joined. */
    NodeId id() throws InterruptedException {
        if (id == null) {
            id = new NodeId(Long.parseLong(heard.await("ready")));
        }
        return id;
    }

    void signal(String name) throws IOException, InterruptedException {
        assertEquals(
                0,
                new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor());
    }

    void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
        reader.join();
    }

    @Override
    public void close() throws InterruptedException {
        kill();
    }

    public static void main(String[] args) throws IOException {
        int heads = Integer.parseInt(args[1]);
        var settings = new MemberSettings(
                false,
                heads > 0,
                "127.0.0.1",
                "127.0.0.1",
                Integer.parseInt(args[0]),
                List.of(args).subList(4, args.length),
                heads,
                args[2].isEmpty() ? null : Path.of(args[2]),
                args[3].isEmpty() ? null : args[3],
                Postgres.PASSWORD,
                null);
        TestNode node = new TestNode(settings, System.out::println);
        node.member
                .join(node)
                .whenComplete((_, failure) -> System.out.println(
                        failure == null ? "ready " + node.member.id().value() : "refused " + failure));
        System.in.transferTo(OutputStream.nullOutputStream());
    }
}
