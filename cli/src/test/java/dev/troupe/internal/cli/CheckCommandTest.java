package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class CheckCommandTest {
    @TempDir
    Path folder;

    private static Arguments cluster(String provider, String nodeConfig, int code, String said) {
        return Arguments.of(
                "cluster",
                "provider: {" + provider + "}\navailable_node_types: {a: {resources: {CPU: 1}, node_config: {"
                        + nodeConfig + "}}}",
                code,
                said);
    }

    static Stream<Arguments> files() {
        return Stream.of(
                Arguments.of("hosts", "a slots=2\nb:4", 0, "a hostfile, with the hosts a, b"),
                Arguments.of("hosts", "a\nb slots=many", 2, "hosts:2"),
                Arguments.of("e.yaml", "command: [echo]\nminimize: loss\ntrials: 2", 0, "an experiment file"),
                Arguments.of("e.yaml", "command: [echo]\nminimize: loss\ntrails: 2", 2, "trails"),
                Arguments.of("c.yml", "", 2, "empty"),
                cluster("type: local", "", 0, "the node types a"),
                cluster("type: locl", "", 2, "no such provider"),
                cluster("type: pbs, bin_directory: /nowhere", "queue: long", 0, "the provider pbs"),
                cluster("type: pbs", "partition: long", 2, "node_config.partition"),
                cluster("type: grid_engine", "time: soon", 2, "node_config.time"),
                cluster("type: slurm", "queue: long", 2, "node_config.queue"),
                cluster("type: ssh, worker_ips: [a.invalid]", "", 0, "the provider ssh"),
                cluster("type: ssh", "", 2, "worker_ips"));
    }

    @ParameterizedTest
    @MethodSource("files")
    void aFileIsToldByItsKeysAndItsFirstMistakeIsNamed(String name, String text, int code, String said)
            throws IOException {
        Path file = Files.writeString(folder.resolve(name), text);
        StringWriter printed = new StringWriter();

        int given = new CommandLine(new CheckCommand())
                .setOut(new PrintWriter(printed))
                .setErr(new PrintWriter(printed))
                .execute(file.toString());

        assertEquals(code, given, printed::toString);
        assertTrue(printed.toString().contains(said), printed::toString);
    }
}
