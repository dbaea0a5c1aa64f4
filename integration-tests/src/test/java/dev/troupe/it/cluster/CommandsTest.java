package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.MIB;
import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.cheaply;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.members;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.objects;
import static dev.troupe.it.cluster.Jobs.on;
import static dev.troupe.it.cluster.Jobs.status;
import static dev.troupe.it.cluster.Jobs.store;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class CommandsTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head"), node("spare"));

    @TempDir
    Path folder;

    @Test
    void troupeNodeJoinsRunsTasksAndLeavesWithItsWorkersOnSigterm() throws Exception {
        String address = vacantAddress();
        try (Program node = troupe(
                "node",
                "--seed-nodes",
                nodes.address(),
                "--port",
                portOf(address),
                "--name",
                "by-hand",
                "--cpus",
                "3",
                "--resource",
                "licence=1",
                "--label",
                "rack=7",
                "--object-store-memory",
                "8m")) {
            node.awaitOutput("ready " + address);
            Cluster cluster = connect(nodes);
            NodeInfo joined = cluster.nodes().stream()
                    .filter(each -> each.name().equals("by-hand"))
                    .findAny()
                    .orElseThrow();
            assertEquals(
                    Resources.cpus(3)
                            .with("licence", 1)
                            .with("memory", joined.total().get("memory")),
                    joined.total());
            assertEquals(Map.of("rack", "7"), joined.labels());
            assertEquals(8 * MIB, store(nodes, "by-hand").capacityBytes());
            ProcessHandle worker = ProcessHandle.of(
                            on("licence", cluster).submit(Jobs::pid).get())
                    .orElseThrow();

            node.process.destroy();
            node.process.waitFor();

            assertFalse(worker.isAlive());
            assertEquals("", node.errors());
            await("the node has left", () -> members(cluster).equals(Set.of("head")));
        }
    }

    @Test
    void troupeNodeFoundsAClusterThatStatusShows() throws Exception {
        String address = vacantAddress();
        try (Program head = troupe(
                "node",
                "--head",
                "--port",
                portOf(address),
                "--state-dir",
                folder.resolve("state").toString())) {
            head.awaitOutput("ready " + address);
            JsonNode listed = json("status", "--cluster", address, "--json").get("nodes");
            assertEquals(1, listed.size());
            assertEquals(head.process.pid(), listed.get(0).get("pid").asLong());
            assertEquals("", head.errors());
        }
    }

    @Test
    void statusShowsWhatKeepsANodeBusyAndWhyWorkWaits() throws Exception {
        Cluster cluster = connect(nodes);
        Gate gate = Gate.in(folder);
        on("head", cluster).run(gate::pass);
        on("head", cluster).isolated().run(gate::pass);
        await(
                "one task runs and one waits",
                () -> gate.arrivals().size() == 1 && !status(nodes).pending().isEmpty());

        try (Program status = troupe("status", "--cluster", nodes.address())) {
            assertMentions(
                    status.output(),
                    "spare",
                    nodes.node("head").address(),
                    "0/1 CPU",
                    "1 running-task",
                    "1 driver",
                    cluster.jobId(),
                    "1 task",
                    "CPU is short on 1 of the 1 node that could hold it, and is held by tasks of job");
        }
    }

    @Test
    void listObjectsShowsSizePlaceAndHolder() throws Exception {
        Ref<byte[]> value = connect(nodes, "spare").put(new byte[3 << 20]);
        await("the object is listed", () -> !objects(nodes).objects().isEmpty());

        try (Program list = troupe("list", "objects", "--cluster", nodes.address())) {
            assertMentions(list.output(), value.id(), "3.0 MiB", "spare (memory)", "driver");
        }
        JsonNode object = json("list", "objects", "--cluster", nodes.address(), "--json")
                .get("objects")
                .get(0);
        assertEquals(value.id(), object.get("id").asText());
        assertEquals("spare", object.get("copies").get(0).get("node").asText());
    }

    @Test
    void aPortInUseIsNamedAndItsOwnerCarriesOn() throws Exception {
        String address = nodes.node("head").address();
        try (Program second = troupe("node", "--head", "--port", portOf(address))) {
            assertMentions(second.complaint(), "cannot listen on " + address, "--port");
        }
        assertEquals(Set.of("head", "spare"), members(connect(nodes)));
    }

    @Test
    void anObjectPortInUseIsNamedToo() throws Exception {
        int port = Integer.parseInt(portOf(vacantAddress()));
        try (var _ = new ServerSocket(port + 3, 1, InetAddress.getLoopbackAddress());
                Program node = troupe("node", "--seed-nodes", nodes.address(), "--port", Integer.toString(port))) {
            assertMentions(node.complaint(), "cannot listen", "127.0.0.1:" + (port + 3));
        }
    }

    @Test
    void withNoClusterAtTheAddressDriversAndCommandsSaySo() throws Exception {
        String address = vacantAddress();
        try (Program status = troupe("status", "--cluster", address);
                Program run = troupe("run", "--cluster", address, "examples/ParameterServer.java")) {
            var refusal = assertThrows(
                    ClusterUnavailableException.class,
                    () -> nodes.connect(builder -> cheaply(builder).address(address)));
            for (String text : List.of(refusal.getMessage(), status.complaint(), run.complaint())) {
                assertMentions(text, "no Troupe cluster answers at " + address, "troupe node --head");
            }
        }
    }

    /** Returns an address whose four ports are ours, and free. */
    private static String vacantAddress() {
        nodes.node("spare").kill();
        await("the spare node is gone", () -> status(nodes).nodes().size() == 1);
        return nodes.node("spare").address();
    }

    private static String portOf(String address) {
        return address.substring(address.indexOf(':') + 1);
    }

    private Program troupe(String... arguments) throws IOException {
        return new Program(folder, nodes.home(), arguments);
    }

    private JsonNode json(String... arguments) throws Exception {
        try (Program program = troupe(arguments)) {
            return new ObjectMapper().readTree(program.output());
        }
    }
}
