package dev.troupe.it.autoscaler;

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
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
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
    void aHeadThatCannotStartShowsItsLogAndIsNotRecorded() throws Exception {
        int port = FreePorts.findFree(Set.of());
        try (ServerSocket _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            assertFails(troupe.run("up", "--port=" + port), "cannot listen on");
        }
        assertEquals(Optional.empty(), BackgroundNode.read(home.resolve("up")));
    }

    @Test
    void aProviderThatIsLackingIsRefusedBeforeAnythingStarts() throws Exception {
        Path file = Files.writeString(home.resolve("cluster.yaml"), CONFIG.replace("local", "aws"));

        assertFails(troupe.run("up", "--port=0", file.toString()), "cluster.yaml:1: provider.type is aws");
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
