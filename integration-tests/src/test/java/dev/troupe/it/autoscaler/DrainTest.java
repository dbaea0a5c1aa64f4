package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.NodeConfig.head;
import static dev.troupe.testkit.NodeConfig.node;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskContext;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.it.cluster.SharedAotCache;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DrainTest {
    @RegisterExtension
    final TestCluster nodes = TestCluster.of(head("head").cpus(0), node("old").cpus(2));

    @TempDir
    Path folder;

    static final class Counter implements Checkpointed<long[]> {
        private long[] counts = new long[700_000];
        boolean failsToSave;

        long add() {
            return ++counts[0];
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

    @BeforeAll
    static void buildTheCache() {
        SharedAotCache.build();
    }

    private static String here() {
        return TaskContext.current().nodeName();
    }

    private Troupe.Result troupe(String command, String... arguments) throws Exception {
        return new Troupe(folder)
                .run(Stream.concat(Stream.of(command, "--cluster", nodes.address()), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    private NodeStatus old() {
        return QueryClient.status(nodes.home(), nodes.address()).nodes().getLast();
    }

    @Test
    void aNodeThatCrashesDuringItsDrainIsNotCalledSafelyDrained() throws Exception {
        nodes.connect().actor().named("fixed").spawn(Object::new).ready().get();
        FutureTask<Troupe.Result> drain = new FutureTask<>(() -> troupe("drain", "--deadline", "5m", "old"));
        Thread.ofVirtual().start(drain);
        await("the node drains", () -> old().draining());

        nodes.node("old").kill();

        assertEquals(1, drain.get().code());
        assertTrue(drain.get().err().contains("it was lost before it had emptied"), drain.get()::toString);
    }

    @Test
    void aDrainThatDeclaresANodeDownNamesItsWork() {
        nodes.connect().actor().named("fixed").spawn(Object::new).ready().get();
        nodes.node("old").pause();
        await("the node is unreachable", () -> !old().reachable());

        QueryResult.Drained drained = QueryClient.drain(nodes.address(), "old", Duration.ZERO);

        assertLinesMatch(List.of("the actors of job \\w+"), drained.killed());
        nodes.node("old").kill();
    }

    @Test
    void aDetachedActorWithNoNodeToGoToKeepsItsStateUntilOneComes() throws Exception {
        ActorHandle<Counter> detached =
                nodes.connect().actor().cpus(1).detached().spawn(Counter::new);
        assertEquals(1, detached.call(Counter::add).get());
        detached.run(it -> it.failsToSave = true).get();
        String refusal =
                QueryClient.drain(nodes.address(), "old", Duration.ofMinutes(5)).refusal();
        assertTrue(String.valueOf(refusal).contains("the books are open"), refusal);
        detached.run(it -> it.failsToSave = false).get();

        Troupe.Result drain = troupe("drain", "old");

        assertEquals(new Troupe.Result(0, "drained old\n", ""), drain);
        assertEquals(0, nodes.node("old").awaitExit());
        nodes.add(node("new").cpus(2));
        assertEquals("new 2", detached.call(it -> here() + " " + it.add()).get());
        detached.kill();
    }

    @Test
    void aDrainMovesObjectsActorsBundlesAndDriversAndCostsNothing() throws Exception {
        TestNode old = nodes.node("old");
        Cluster cluster =
                nodes.connect(builder -> builder.address(old.address()).jvmOptions("-XX:TieredStopAtLevel=1"));
        Ref<byte[]> onlyCopy = cluster.put(new byte[1 << 20]);
        PlacementGroup group = cluster.group().bundle(Resources.cpus(0.5)).reserve();
        ActorHandle<Counter> counter = cluster.actor().in(group).restarts(1).spawn(Counter::new);
        ActorHandle<Counter> detached = cluster.actor().detached().spawn(Counter::new);
        assertEquals(List.of(1L, 1L), Ref.getAll(List.of(counter.call(Counter::add), detached.call(Counter::add))));
        // Its one retry is used by its own exception, after the drain.
        Ref<String> evicted = cluster.task()
                .retries(1)
                .retryOn(IOException.class)
                .submit(() -> {
                    if (here().equals("old")) {
                        new CountDownLatch(1).await();
                    }
                    if (TaskContext.current().attempt() == 1) {
                        throw new IOException("its own fault");
                    }
                    return here();
                });
        await("the task runs", () -> evicted.explain().contains("is running"));
        assertTrue(troupe("drain", "head").err().contains("it is the only head"));
        assertTrue(troupe("drain", "nobody").err().contains("there is no such node"));
        nodes.add(node("new").cpus(2));
        assertTrue(troupe("explain", "old").out().matches("node old is kept by .*1 bundle .*1 running-task .*\n"));

        Troupe.Result drain = troupe("drain", "--deadline", "5s", "old");

        assertEquals("drained old\n", drain.out(), drain::toString);
        assertEquals(1, drain.code());
        assertTrue(
                drain.err().matches("(?s).*its drain killed:\\s+task DrainTest.java:\\d+ of job \\w+\\s*"),
                drain::toString);
        assertEquals(0, old.awaitExit());
        assertEquals("new", evicted.get());
        assertEquals(1 << 20, onlyCopy.get().length);
        assertEquals("new", group.bundle(0).node().orElseThrow().name());
        assertEquals(
                List.of("new 2", "new 2"),
                Ref.getAll(Stream.of(counter, detached)
                        .map(actor -> actor.call(it -> here() + " " + it.add()))
                        .toList()));

        // The move used up no restart, and a crash forgets no call that was answered.
        assertThrows(ActorDiedException.class, counter.run(_ -> System.exit(1))::get);
        assertEquals(3, counter.call(Counter::add).get());
        detached.kill();
    }
}
