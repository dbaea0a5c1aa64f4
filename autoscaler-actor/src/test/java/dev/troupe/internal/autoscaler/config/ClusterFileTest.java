package dev.troupe.internal.autoscaler.config;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.document.DocumentException;
import dev.troupe.internal.wire.Amounts;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterFileTest {
    private static final String CLEAN = """
            cluster_name: demo
            max_workers: 8
            idle_timeout_minutes: 0.5
            provider:
              type: local
            available_node_types:
              small:
                resources: {CPU: 2, GPU: 0.5}
                min_workers: 1
                max_workers: 4
                labels: {zone: no, version: 1.10}
                cost_per_hour: 0.25
                object_store_memory: 64m
            """;

    @TempDir
    Path folder;

    private Path file(String text) throws IOException {
        return Files.writeString(folder.resolve("cluster.yaml"), text);
    }

    private ClusterConfig read(String text) throws IOException {
        return ClusterFile.read(file(text));
    }

    private String refusal(String text) throws IOException {
        Path file = file(text);
        return assertThrows(DocumentException.class, () -> ClusterFile.readToRun(file, List.of("local")))
                .getMessage();
    }

    @Test
    void aTypeBecomesTheArgumentsOfItsNodes() throws IOException {
        ClusterConfig config = read(CLEAN);

        assertEquals(new PlannerInput.Limits(8, 1.0, Duration.ofSeconds(30)), config.limits());
        assertEquals(Optional.empty(), config.warning());
        assertEquals(
                List.of(
                        "--seed-nodes=a:1,b:2",
                        "--launch-id=7",
                        "--name=small-7",
                        "--cpus=2",
                        "--resource=GPU=0.5",
                        "--label=zone=no",
                        "--label=version=1.10",
                        "--object-store-memory=67108864"),
                config.nodeTypes()
                        .get("small")
                        .launch("7", List.of("a:1", "b:2"))
                        .arguments());
    }

    @Test
    void filesThatPeopleAndEditorsWriteReadAsTheCleanOne() throws IOException {
        ClusterConfig clean = read(CLEAN);

        assertEquals(clean, read("\uFEFF" + CLEAN.replace("\n", "\r\n")));
        assertEquals(
                clean,
                read(CLEAN.replace(": 8", ": \"8\"").replace("0.5", "'0.5'").replace(": 4", ": 4.0")));
        assertEquals(clean, read(CLEAN.replace("CPU", "cpu").replace("GPU", "Gpu")));
        assertEquals(clean, read("---\n" + CLEAN + "upscaling_speed:\n---\n"));
        assertEquals(
                clean, ClusterFile.read(Files.writeString(folder.resolve("wide"), CLEAN, StandardCharsets.UTF_16)));
    }

    @Test
    void yamlThatIsNoFiniteTreeOfTextKeysIsRefused() {
        StringBuilder doubling = new StringBuilder("a0: &a0 [x]\n");
        for (int i = 1; i < 60; i++) {
            doubling.append("a%d: &a%<d [*a%d, *a%<d]\n".formatted(i, i - 1));
        }
        Map.of(
                        doubling.toString(),
                        "more than 1000000 values",
                        "a: &a [*a]",
                        "alias of itself",
                        "a: {{b}}",
                        "quote it",
                        "[".repeat(5000),
                        "Nesting Depth")
                .forEach((text, words) -> {
                    String message = assertThrows(DocumentException.class, () -> read(text))
                            .getMessage();
                    assertTrue(message.contains(words), message);
                });
    }

    @Test
    void anchorsAndMergesAreFollowed() throws IOException {
        ClusterConfig config = read("""
                max_workers: &most 7
                provider: {type: local}
                available_node_types:
                  a: &base {resources: {CPU: 2}, min_workers: 1, max_workers: *most}
                  b: {min_workers: 3, <<: *base}
                """);

        assertEquals(
                new PlannerInput.NodeType("b", Amounts.of(Resources.cpus(2)), Map.of(), 3, 7, null, true, 1),
                config.nodeTypes().get("b").toPlan(true));
    }

    @Test
    void aFileForRayLoadsWithOneWarningButCannotRunWithoutItsProvider() throws IOException {
        String ray = """
                max_workers: 5
                provider: {type: gcp, region: north, spot: true}
                auth: {ssh_user: me}
                head_node_type: boss
                available_node_types:
                  boss:
                    resources: {}
                  hand:
                    resources: {CPU: 4, object_store_memory: 2000000}
                    node_config: {Disks: [{Size: 100}], Mode: 0644}
                    docker: {worker_image: mine}
                setup_commands: []
                """;

        ClusterConfig config = read(ray);

        assertEquals(List.of("auth", "setup_commands", "available_node_types.hand.docker"), config.ignoredKeys());
        assertEquals(Map.of("region", "north", "spot", true), config.providerSettings());
        assertEquals(0, config.headType().maxWorkers());
        assertEquals(
                new ClusterConfig.NodeType(
                        "hand",
                        Resources.cpus(4),
                        Map.of(),
                        0,
                        5,
                        null,
                        2_000_000L,
                        Map.of("Disks", List.of(Map.of("Size", 100L)), "Mode", "0644"),
                        1),
                config.nodeTypes().get("hand"));
        assertTrue(refusal(ray)
                .contains("cluster.yaml:2: provider.type is gcp, but Troupe has no such provider; use local"));
    }

    @Test
    void aSlurmTypeComesAsManyNodesAtATimeAsItsJobsHaveMachines() throws IOException {
        String file =
                "{provider: {type: slurm}, available_node_types: {big: {resources: {CPU: 1}, node_config: {nodes: 4}}}}";

        ClusterConfig.NodeType big = read(file).nodeTypes().get("big");

        assertEquals(List.of(4, 4), List.of(big.perLaunch(), big.maxWorkers()));
        assertEquals(
                1, read(file.replace("slurm", "local")).nodeTypes().get("big").perLaunch());
        for (String capped : List.of(
                file.replace("{provider", "{max_workers: 3, provider"),
                file.replace("{resources", "{max_workers: 3, resources"))) {
            assertTrue(assertThrows(DocumentException.class, () -> read(capped))
                    .getMessage()
                    .contains("needs a max_workers of at least 4"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max_workers: 8      | max_wrokers: 8              | 2  | did you mean max_workers?
            max_workers: 8      | maxWorkers: 8               | 2  | did you mean max_workers?
            max_workers: 8      | max_workers: lots           | 2  | a whole number
            max_workers: 8      | max_workers: 2.5            | 2  | a whole number
            max_workers: 8      | max_workers: -1             | 2  | 0 or more
            max_workers: 8      | max_workers: 0              | 2  | min_workers come to 1
            max_workers: 8      | cluster_name: again         | 2  | on line 1
            max_workers: 8      | head_node_type: smal        | 2  | did you mean small?
            max_workers: 8      | launch_timeout_minutes: 0   | 2  | more than 0
            max_workers: 8      | max_workers: *nowhere       | 2  | no anchor
            name: demo          | name: ../demo               | 1  | letters, digits
            minutes: 0.5        | minutes: 0,5                | 3  | such as 2 or 0.5
            _minutes: 0.5       | : 0.5                       | 3  | did you mean idle_timeout_minutes?
            type: local         | tpye: local                 | 5  | did you mean type?
            type: local         | type: lcoal                 | 5  | did you mean local?
            type: local         | {type: local, worker_ips: [a]} | 5 | type: ssh
            {CPU: 2, GPU: 0.5}  | {}                          | 7  | has no resources
            {CPU: 2, GPU: 0.5}  | [CPU]                       | 8  | must be a map
            {CPU: 2, GPU: 0.5}  | {CPU:2}                     | 8  | a number
            CPU: 2              | cpus: 2                     | 8  | did you mean CPU?
            CPU: 2              | CUP: 2                      | 8  | did you mean CPU?
            CPU: 2              | gpu: 2                      | 8  | a second time
            GPU: 0.5}           | GPU: 0.5                    | 9  | from line 8
            min_workers: 1      | min_workers: 5              | 9  | above its max_workers of 4
            zone: no            | zone=a                      | 11 | name: value
            64m                 | 64                          | 13 | give a unit
            """)
    void aMistakeIsRefusedWithItsLineAndWhatToDo(String right, String wrong, int line, String advice)
            throws IOException {
        String message = refusal(CLEAN.replace(right, wrong));

        assertTrue(
                message.startsWith(folder.resolve("cluster.yaml") + ":" + line + ": ") && message.contains(advice),
                message);
    }

    @Test
    void aFileThatIsEmptyMissingOrInAnotherEncodingIsSaidToBe() throws IOException {
        Path latin = Files.writeString(folder.resolve("latin"), "# caf\u00e9\n" + CLEAN, StandardCharsets.ISO_8859_1);

        assertTrue(refusal("# nothing\n").endsWith("the file is empty"));
        assertTrue(assertThrows(DocumentException.class, () -> ClusterFile.read(latin))
                .getMessage()
                .contains("UTF-8"));
        assertTrue(assertThrows(DocumentException.class, () -> ClusterFile.read(folder.resolve("none")))
                .getMessage()
                .contains("no such file"));
    }

    @Test
    void aNoBreakSpaceIsASpaceInTheLayoutAndStaysInText() throws IOException {
        assertEquals(read(CLEAN), read(CLEAN.replace(' ', '\u00A0').replace("\n", "\u00A0\n")));
        assertEquals(
                Map.of("a", "😀 x:\u00A0y", "b", "echo a,\u00A0b\nc:\u00A0d\n"),
                read("provider:\n  type:\u00A0ssh\n  a: '😀 x:\u00A0y'\n  b:\u00A0|\n    echo a,\u00A0b\n    c:\u00A0d\n")
                        .providerSettings());
    }

    @Test
    void anAccentGivesOneNameHoweverItIsEncoded() throws IOException {
        assertEquals("café", read(CLEAN.replace("demo", "cafe\u0301")).name());
    }
}
