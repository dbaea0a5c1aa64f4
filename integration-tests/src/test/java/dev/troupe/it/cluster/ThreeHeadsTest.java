package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.members;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.on;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Ref;
import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.submitted.Heads;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class ThreeHeadsTest {
    static Postgres database;

    @RegisterExtension
    final TestCluster nodes = TestCluster.of();

    @BeforeAll
    static void startDatabase(@TempDir Path folder) throws Exception {
        database = Postgres.withoutPassword(folder);
    }

    @AfterAll
    static void stopDatabase() throws Exception {
        database.close();
    }

    @Test
    void theJobSurvivesTheOldestHeadsDeathAndATaskWithNoRetriesRunsExactlyOnce(@TempDir Path folder) {
        List<TestNode> heads = nodes.add(Stream.of("h1", "h2", "h3")
                .map(name -> head(name).cpus(0).journal(database.url()))
                .toArray(NodeConfig[]::new));
        nodes.add(node("a"), node("b"));
        // The first seed founds the cluster, so it is the oldest.
        TestNode oldest = heads.getFirst();
        assertMentions(oldest.log(), "The ledger runs here");
        assertEquals(
                1,
                heads.stream()
                        .map(head -> Heads.pick(head.address().replace("127.0.0.1", "localhost")))
                        .map(picked -> picked.replace("localhost", "127.0.0.1"))
                        .distinct()
                        .count(),
                "one head takes the jobs, whichever is named and however");
        Workload job = new Workload(connect(nodes, oldest.name()), "a");
        Gate gate = Gate.in(folder);
        Ref<Void> once = on("b", job.cluster).cpus(0).retries(0).run(gate::pass);
        Workload.Round round = job.hold(folder, "a", "b");
        await("the task with no retries runs", () -> !gate.arrivals().isEmpty());

        Recovery recovery = new Recovery("killing the oldest of three heads");
        oldest.kill();

        round.assertRight();
        recovery.reached("right answer");
        assertEquals("b", on("b", connect(nodes)).submit(Jobs::here).get());
        recovery.reached("a new job has run a task");
        gate.open();
        once.get();
        assertEquals(List.of("b"), gate.arrivals());
        job.assertActorIsIntact();

        oldest.restart();
        job.flow(folder).assertRight();
        assertEquals(Set.of("h1", "h2", "h3", "a", "b"), members(job.cluster));
    }
}
