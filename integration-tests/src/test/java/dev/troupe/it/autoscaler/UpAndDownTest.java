package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.provider.NodeProvider;
import dev.troupe.testkit.TestCluster;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpAndDownTest {
    private static final String CONFIG =
            "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 1}}}, auth: {}}";

    @TempDir
    Path home;

    private Troupe troupe;

    @BeforeEach
    void makeHome() {
        troupe = new Troupe(home);
    }

    @AfterEach
    void down() throws Exception {
        if (BackgroundNode.read(home.resolve("up")).isPresent()) {
            troupe.down();
        }
    }

    private String listed(String kind) {
        return assertDoesNotThrow(() -> troupe.run("list", kind)).out();
    }

    private static void assertFails(Troupe.Result result, String words) {
        assertTrue(result.code() == 1 && result.out().isEmpty() && result.err().contains(words), result::toString);
    }

    @Test
    @Tag("slow")
    void theRecordedClusterIsUsedAndDownStopsItsNodesThoughItsHeadIsDead() throws Exception {
        Path file = Files.writeString(home.resolve("cluster.yaml"), CONFIG);
        ClusterConfig config = ClusterFile.read(file);
        BackgroundNode head = troupe.up(file.toString());
        Files.delete(file);

        JsonNode node = new ObjectMapper()
                .readTree(troupe.run("status", "--json").out())
                .at("/nodes/0");
        assertEquals(head.address(), node.get("address").asText());
        assertEquals(0, node.at("/total/CPU").asInt(-1));
        assertFails(troupe.run("up", "--port=0"), "up already");

        // To another machine that shares the home, the head's pid names no such process.
        Path record = home.resolve("up/process");
        Files.writeString(record, Files.readString(record).replaceFirst("^\\d+", "99999999"));
        try {
            assertFails(troupe.run("down"), "stop it where it runs");
        } finally {
            head.write();
        }

        head.process().find().orElseThrow().destroyForcibly();
        try (NodeProvider provider = Providers.open(config, Providers.stateIn(home.resolve("up/state")))) {
            provider.launch(config.nodeTypes().get("small").launch("left", List.of(head.address())));
            assertFails(troupe.run("status"), "is gone");
            assertEquals(Set.of("left"), provider.running());

            troupe.down();

            assertEquals(Set.of(), provider.running());
        }
        assertEquals(Optional.empty(), BackgroundNode.read(home.resolve("up")));
    }

    @Test
    @Tag("slow")
    void aChangedFileIsAppliedToTheRunningClusterAndABadOneChangesNothing() throws Exception {
        String first =
                "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 1}, min_workers: 1}}}";
        Path file = Files.writeString(home.resolve("cluster.yaml"), first);
        troupe.up(file.toString());
        TestCluster.await("a small node has joined", () -> listed("nodes").contains("small-"));

        Files.writeString(file, first.replace("{provider", "{cluster_name: other, provider"));
        assertFails(troupe.run("up", file.toString()), "cluster_name cannot change");
        Files.writeString(file, first.replace("small", "large").replace("CPU: 1", "CPU: 2"));
        List<String> printed = troupe.run("up", file.toString()).out().lines().toList();

        assertEquals(
                List.of("- small: its nodes are drained", "+ large: 1 to 2 nodes with {CPU: 2}"),
                printed.subList(0, 2));
        Files.writeString(home.resolve("up/cluster.yaml"), "max_wrokers: 0", StandardOpenOption.APPEND);
        TestCluster.await("the events tell all", () -> {
            String events = listed("events");
            return events.contains("refused: ")
                    && events.matches("(?s).*drained +small-.*")
                    && events.matches("(?s).*joined +large-.*");
        });
        assertTrue(listed("nodes").contains("large-"));
        ProcessHandle head = BackgroundNode.read(home.resolve("up"))
                .orElseThrow()
                .process()
                .find()
                .orElseThrow();
        head.destroyForcibly();
        head.onExit().join();
        assertEquals(0, troupe.run("up").code(), "the head starts from its last good file");
        Files.copy(file, home.resolve("up/cluster.yaml"), StandardCopyOption.REPLACE_EXISTING);
    }

    @Test
    void aHeadThatCannotStartShowsItsLogAndIsNotRecorded() throws Exception {
        int port = FreePorts.findFree(Set.of());
        try (ServerSocket _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            assertFails(troupe.run("up", "--port=" + port), "cannot listen on");
        }
        assertEquals(Optional.empty(), BackgroundNode.read(home.resolve("up")));
    }

    @Test
    void aProviderThatIsLackingIsRefusedBeforeAnythingStarts() throws Exception {
        Path file = Files.writeString(home.resolve("cluster.yaml"), CONFIG.replace("local", "gcp"));

        assertFails(troupe.run("up", "--port=0", file.toString()), "cluster.yaml:1: provider.type is gcp");
        assertFalse(Files.exists(home.resolve("up")));
    }

    @Test
    void planPrintsADecisionAndItsReasons() throws Exception {
        Path file = Files.writeString(home.resolve("snapshot.json"), """
                {"node_types": {"two": {"resources": {"CPU": 2}}, "one": {"resources": {"CPU": 1}}},
                 "max_nodes": 4, "idle_timeout_s": 5,
                 "nodes": [{"id": "h", "head": true, "total": {}}, {"id": "old", "type": "one", "idle_s": 6}],
                 "demands": [{"resources": {"CPU": 2}, "count": 5}]}
                """);

        JsonNode plan = new ObjectMapper()
                .readTree(troupe.run("plan", file.toString(), "--json").out());

        assertEquals(
                "{\"two\":2} 3 [\"old\"]", plan.get("launch") + " " + plan.get("unmet") + " " + plan.get("terminate"));
        assertEquals(
                "the cluster would exceed its max_workers of 3",
                plan.at("/reasons/1/reason").asText());
    }
}
