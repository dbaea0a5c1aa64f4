package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Entity;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.testkit.TestCluster;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a sole head has stored outlasts its crash, {@code down}, {@code up}, and a disk that takes no writes. */
@Tag("slow")
class KeptStateTest {
    @TempDir
    Path home;

    private Troupe troupe;

    @BeforeEach
    void makeHome() {
        troupe = new Troupe(home);
    }

    @AfterEach
    void down() throws Exception {
        troupe.down();
    }

    private String succeeds(String... arguments) throws Exception {
        Troupe.Result result = troupe.run(arguments);
        assertEquals(0, result.code(), result::toString);
        return result.out().strip();
    }

    private static List<QueryResult.JobRow> histories(BackgroundNode head) {
        return ((QueryResult.Histories)
                        QueryClient.inspect(head.address(), new Query.Histories(null, Query.Part.SPANS)))
                .jobs();
    }

    @Test
    void aJobGoesOnAcrossACrashAndOnlyFreshDiscardsWhatItLeft() throws Exception {
        Path program = Files.writeString(home.resolve("Waiter.java"), """
                import java.nio.file.*;
                public class Waiter {
                    public static void main(String[] args) throws Exception {
                        while (Files.notExists(Path.of(args[0]))) Thread.sleep(50);
                        Files.writeString(Path.of("result"), "42");
                        System.out.println("written");
                    }
                }
                """);
        BackgroundNode head = troupe.up("--cpus=1");
        try (Cluster cluster = Cluster.builder().address(head.address()).open()) {
            assertEquals(1, cluster.submit(() -> 1).get());
        }
        List<QueryResult.JobRow> history = histories(head);
        assertEquals(1, history.getFirst().history().spans().size());
        String id = succeeds("submit", program.toString(), home.resolve("go").toString());

        head.process().find().orElseThrow().destroyForcibly();
        TestCluster.await("the head is dead", () -> !head.process().isAlive());
        assertEquals("ready " + head.address(), succeeds("up"));
        Files.createFile(home.resolve("go"));
        succeeds("wait", id);
        troupe.down();

        assertEquals(history, histories(troupe.up()));
        assertEquals("written", succeeds("logs", id));
        succeeds("wait", "--output", home.resolve("fetched").toString(), id);
        assertEquals("42", Files.readString(home.resolve("fetched/result")));
        Path folder = home.resolve("up/state/jobs/" + id);
        assertTrue(Files.exists(folder.resolve("fetched-log")) && Files.exists(folder.resolve("fetched-files")));
        troupe.down();

        assertEquals(List.of(), histories(troupe.up("--fresh")));
        assertFalse(Files.exists(folder));
    }

    static final class Tally implements Checkpointed<long[]> {
        long[] counts;
        boolean failsToSave;

        Tally(int size) {
            counts = new long[size];
        }

        long add() {
            return ++counts[counts.length - 1];
        }

        @Override
        public long[] save() {
            if (failsToSave) {
                throw new IllegalStateException("the books are open");
            }
            return counts;
        }

        @Override
        public void restore(long[] state) {
            counts = state;
        }
    }

    private static List<Long> addToEach(Cluster cluster, String... names) {
        return Ref.getAll(Stream.of(names)
                .map(name -> cluster.findActor(name, Tally.class).orElseThrow().call(Tally::add))
                .toList());
    }

    @Test
    void detachedActorsGoOnFromTheirStatesAfterDownAndUp() throws Exception {
        Path busy = home.resolve("busy");
        try (Cluster cluster =
                Cluster.builder().address(troupe.up("--cpus=1").address()).open()) {
            cluster.actor().named("small").detached().spawn(() -> new Tally(1));
            cluster.actor().named("large").detached().spawn(() -> new Tally(700_000));
            ActorHandle<Tally> stuck =
                    cluster.actor().named("stuck").restarts(1).detached().spawn(() -> new Tally(20_000));
            cluster.actor().named("plain").detached().spawn(Object::new).ready().get();
            assertEquals(List.of(1L, 1L, 1L), addToEach(cluster, "small", "large", "stuck"));
            var _ = stuck.run(tally -> {
                tally.add();
                Files.createFile(busy);
                new CountDownLatch(1).await();
            });
            TestCluster.await("the call runs", () -> Files.exists(busy));
        }

        Troupe.Result down = troupe.run("down", "--deadline=8s");

        assertEquals(0, down.code());
        assertLinesMatch(
                Stream.of("troupe: warning: actor plain of job \\w+ is not saved, and ends"),
                down.err().lines());
        File states = home.resolve("up/state/actors").toFile();
        assertEquals(2, states.list().length);

        try (Cluster cluster =
                Cluster.builder().address(troupe.up("--cpus=1").address()).open()) {
            assertEquals(List.of(2L, 2L, 2L), addToEach(cluster, "small", "large", "stuck"));
            assertEquals(Optional.empty(), cluster.findActor("plain", Object.class));
            TestCluster.await("the states are deleted", () -> states.list().length == 0);
        }
    }

    @Test
    void downStopsNothingWhileAStateCannotBeSaved() throws Exception {
        String address = troupe.up("--cpus=1").address();
        Path program = Files.writeString(home.resolve("Waiter.java"), """
                void main(String[] args) throws Exception {
                    Files.writeString(Path.of(args[0] + ".started"), "");
                    while (Files.notExists(Path.of(args[0]))) Thread.sleep(50);
                }
                """);
        String job = succeeds(
                "submit", "--durable", program.toString(), home.resolve("go").toString());
        try (Cluster cluster = Cluster.builder().address(address).open()) {
            ActorHandle<Tally> open = cluster.actor().named("open").detached().spawn(() -> new Tally(1));
            cluster.actor().named("sound").detached().spawn(() -> new Tally(1));
            ActorHandle<StringBuilder> plain = cluster.actor().detached().spawn(() -> new StringBuilder("kept"));
            assertEquals(List.of(1L, 1L), addToEach(cluster, "open", "sound"));
            open.run(tally -> tally.failsToSave = true).get();
            plain.ready().get();
            TestCluster.await("the job runs", () -> Files.exists(home.resolve("go.started")));

            Troupe.Result down = troupe.run("down");

            assertEquals(1, down.code());
            assertTrue(
                    down.err().contains("nothing is stopped") && down.err().contains("the books are open"),
                    down::toString);
            assertEquals(List.of(2L, 2L), addToEach(cluster, "open", "sound"));
            assertEquals("kept", plain.call(text -> text.toString()).get());
            Files.createFile(home.resolve("go"));
            succeeds("wait", job);
        }
        Troupe.Result forced = troupe.run("down", "--force");
        assertTrue(forced.code() == 0 && forced.err().contains("actor open of job"), forced::toString);
    }

    @Test
    void downSavesTheDetachedActorsOfLaunchedNodesThoughTheHeadIsDead() throws Exception {
        Path file = Files.writeString(
                home.resolve("cluster.yaml"),
                "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 1}}}}");
        BackgroundNode head = troupe.up(file.toString());
        try (Cluster cluster = Cluster.builder().address(head.address()).open()) {
            cluster.actor().cpus(1).named("tally").detached().spawn(() -> new Tally(1));
            assertEquals(List.of(1L), addToEach(cluster, "tally"));
        }
        head.process().find().orElseThrow().destroyForcibly();
        TestCluster.await("the head is dead", () -> !head.process().isAlive());
        troupe.down();
        try (Cluster cluster =
                Cluster.builder().address(troupe.up(file.toString()).address()).open()) {
            assertEquals(List.of(2L), addToEach(cluster, "tally"));
        }
    }

    @Test
    void downSavesTheDetachedActorsOfANodeThatWasJoinedByHandThoughTheHeadIsDead() throws Exception {
        BackgroundNode head = troupe.up("--cpus=0");
        Process node = troupe.command(
                        "node",
                        "--seed-nodes=" + head.address(),
                        "--port=" + FreePorts.findFree(Set.of(head.port())),
                        "--cpus=1")
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("joined.log").toFile())
                .start();
        try {
            TestCluster.await(
                    "it has joined",
                    () -> QueryClient.status(head.address()).nodes().size() == 2);
            try (Cluster cluster = Cluster.builder().address(head.address()).open()) {
                cluster.actor().cpus(1).named("tally").detached().spawn(() -> new Tally(1));
                assertEquals(List.of(1L), addToEach(cluster, "tally"));
            }
            head.process().find().orElseThrow().destroyForcibly();
            TestCluster.await("the head is dead", () -> !head.process().isAlive());
            troupe.down();
        } finally {
            node.destroyForcibly().waitFor();
        }
        try (Cluster cluster =
                Cluster.builder().address(troupe.up("--cpus=1").address()).open()) {
            assertEquals(List.of(2L), addToEach(cluster, "tally"));
        }
    }

    @Test
    void aReconnectingClusterGoesOnWithItsBuildersAndEntitiesOnTheNextCluster() throws Exception {
        String storage = "--storage=" + home.resolve("kept");
        String address = troupe.up("--cpus=1", storage).address();
        try (Cluster cluster = Cluster.builder().address(address).reconnecting().open()) {
            TaskBuilder small = cluster.task().cpus(0.5);
            Entity<Tally> tally = cluster.entities("tally", _ -> new Tally(1)).get("t");
            assertEquals(1, tally.call(Tally::add).get());
            Ref<Void> endless = small.run(() -> new CountDownLatch(1).await());
            troupe.down();
            succeeds("up", "--fresh", "--cpus=1", storage, "--port=" + address.substring(address.lastIndexOf(':') + 1));
            assertThrows(ClusterUnavailableException.class, endless::get);
            assertEquals(2, small.submit(() -> tally.call(Tally::add).get()).get());
        }
    }

    @Test
    void whileTheDiskTakesNoWritesSpawnSaysSoAndAfterwardsAllWorks() throws Exception {
        BackgroundNode head = troupe.up("--cpus=1");
        try (Cluster cluster = Cluster.builder().address(head.address()).open()) {
            assertEquals(1, cluster.submit(() -> 1).get());

            limitFileSize(head, "1");
            String why = assertThrows(
                            ClusterUnavailableException.class,
                            () -> cluster.actor().named("refused").detached().spawn(() -> "first"))
                    .getMessage();
            assertTrue(why.contains("cannot write its journal in " + home.toRealPath()), why);
            Status status = Status.of(head.address());
            assertEquals(List.of(why), status.problems());
            assertEquals("unhealthy", status.nodes().getFirst().state());

            limitFileSize(head, "unlimited");
            TestCluster.await(
                    "the head is well",
                    () -> Status.of(head.address()).problems().isEmpty());
            assertEquals(Optional.empty(), cluster.findActor("refused", String.class));
            cluster.actor()
                    .named("refused")
                    .detached()
                    .spawn(() -> "second")
                    .ready()
                    .get();
        }
    }

    /** A write past the limit fails as one to a full disk does, and setting it needs no root. */
    private static void limitFileSize(BackgroundNode head, String bytes) throws Exception {
        var command = new ProcessBuilder("prlimit", "--pid=" + head.process().pid(), "--fsize=" + bytes + ":");
        assertEquals(0, command.inheritIO().start().waitFor());
    }
}
