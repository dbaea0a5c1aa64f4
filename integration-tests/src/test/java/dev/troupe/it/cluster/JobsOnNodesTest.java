package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.MIB;
import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.cheaply;
import static dev.troupe.it.cluster.Jobs.checksum;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.here;
import static dev.troupe.it.cluster.Jobs.members;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.numbers;
import static dev.troupe.it.cluster.Jobs.objects;
import static dev.troupe.it.cluster.Jobs.on;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Task1;
import dev.troupe.TaskContext;
import dev.troupe.WorkerLostException;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestWorker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class JobsOnNodesTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(
            head("head").cpus(0),
            node("a").resource("slot", 1),
            node("b").resource("slot", 1).ownHome());

    @TempDir
    Path folder;

    static final class Counter {
        int count;

        int next() {
            return ++count;
        }
    }

    @Test
    void oneJobGivesOneAnswerEmbeddedOnTheSocketAndOverGrpc() {
        try (Cluster embedded = cheaply(Cluster.builder())
                .address("local")
                .resources(Resources.cpus(1))
                .open()) {
            assertNestedTasksAndAnActorWork(embedded);
        }
        assertNestedTasksAndAnActorWork(nodes.connect());
        assertNestedTasksAndAnActorWork(nodes.connectRemotely(Jobs::cheaply));
    }

    private static void assertNestedTasksAndAnActorWork(Cluster cluster) {
        ActorHandle<Counter> counter = cluster.spawn(Counter::new);
        Ref<long[]> large = cluster.put(numbers(1, MIB));
        Ref<Long> nested = cluster.submit(() -> {
            counter.call(Counter::next).get();
            return cluster.submit(Jobs::checksum, large).get();
        });
        assertEquals(checksum(numbers(1, MIB)), nested.get());
        assertEquals(2, counter.call(Counter::next).get());
    }

    @Test
    void aProgramsClassesReachEveryNodeByTheirHashEvenOneWithAHomeOfItsOwn() throws Exception {
        String source = """
                public class Greeter {
                    record Greeting(String text) {}

                    public static void main(String[] args) {
                        try (Cluster cluster = Cluster.open()) {
                            for (String node : List.of("a", "b")) {
                                Ref<Greeting> greeting = cluster.task().resource(node, 1)
                                        .submit(() -> new Greeting("WORD " + TaskContext.current().nodeName()));
                                System.out.println(greeting.get().text());
                            }
                        }
                    }
                }
                """;
        // The same class with other bytes must not be taken from the cache.
        for (String word : List.of("hello", "goodbye")) {
            try (Program program = Program.runSource(folder, nodes, "Greeter", source.replace("WORD", word))) {
                assertEquals(word + " a\n" + word + " b\n", program.output());
            }
        }
    }

    @Test
    void aLostNodesTasksRunElsewhereUnlessTheyHaveNoRetries() {
        Cluster cluster = connect(nodes);
        Gate gate = Gate.in(folder);
        Ref<Void> once = on("a", cluster).cpus(0).retries(0).run(gate::pass);
        List<Ref<String>> tasks = IntStream.range(0, 6)
                .mapToObj(_ -> cluster.submit(() -> {
                    gate.pass();
                    return here();
                }))
                .toList();
        await("both nodes run tasks", () -> gate.arrivals().size() == 3);

        nodes.node("a").kill();
        assertMentions(assertThrows(WorkerLostException.class, once::get).getMessage(), "node a");
        gate.open();

        assertEquals(Collections.nCopies(6, "b"), Ref.getAll(tasks));
        assertEquals(Set.of("head", "b"), members(cluster));
    }

    @Test
    void aLostNodesActorsRestartElsewhereIfTheyMay() {
        Cluster cluster = connect(nodes);
        ActorHandle<Counter> lasting =
                cluster.actor().resource("slot", 1).restarts(1).callRetries(1).spawn(Counter::new);
        String home = lasting.call(counter -> counter.next() + here()).get().substring(1);
        ActorHandle<Counter> mortal = cluster.actor().resource(home, 1).spawn(Counter::new);
        mortal.ready().get();

        nodes.node(home).kill();

        assertEquals(1, lasting.call(Counter::next).get());
        assertEquals(1, lasting.call(_ -> TaskContext.current().attempt()).get());
        assertNotEquals(home, lasting.call(_ -> here()).get());
        assertMentions(
                assertThrows(ActorDiedException.class, mortal.call(Counter::next)::get)
                        .getMessage(),
                "node " + home);
    }

    @Test
    void aDriverWhoseNodeDiesCarriesOnThroughAnother() {
        Cluster cluster = connect(nodes, "a");
        ActorHandle<Counter> counter = cluster.actor().resource("b", 1).spawn(Counter::new);
        assertEquals(1, counter.call(Counter::next).get());

        nodes.node("a").kill();

        assertEquals(
                checksum(numbers(2, MIB)),
                cluster.submit(Jobs::checksum, cluster.put(numbers(2, MIB))).get());
        assertEquals(2, counter.call(Counter::next).get());
    }

    @Test
    void aPausedWorkerGoesOnWhenResumedAndAKilledOnesTaskRunsAgain() {
        Cluster cluster = connect(nodes);
        TestWorker worker = nodes.worker(on("a", cluster).submit(Jobs::pid).get());
        worker.pause();
        Ref<Long> held = on("a", cluster).submit(Jobs::pid);
        on("b", cluster).submit(Jobs::pid).get();
        assertFalse(held.isDone());
        worker.resume();
        assertEquals(worker.pid(), held.get());

        Gate gate = Gate.in(folder);
        Ref<Integer> attempt = on("a", cluster).submit(() -> {
            gate.pass();
            return TaskContext.current().attempt();
        });
        await("the task runs", () -> !gate.arrivals().isEmpty());
        worker.kill();
        gate.open();
        assertEquals(1, attempt.get());
    }

    @Test
    void aDetachedActorOutlivesItsProgramServesAnothersClassesAndRestartsWhenItsNodeDies() throws Exception {
        try (Program owner = Program.runSource(folder, nodes, "Owner", """
                public class Owner {
                    static final class Tally implements IntUnaryOperator {
                        int total;

                        public int applyAsInt(int amount) {
                            return total += amount;
                        }
                    }

                    public static void main(String[] args) {
                        try (Cluster cluster = Cluster.open()) {
                            var tally = cluster.actor().named("tally").detached().restarts(1).callRetries(1)
                                    .resource("slot", 1).spawn(Tally::new);
                            System.out.println(tally.call(it -> it.applyAsInt(40)).get());
                        }
                    }
                }
                """)) {
            assertEquals("40\n", owner.output());
        }
        record Seen(int total, String node) {}
        Task1<IntUnaryOperator, Seen> addTwo = tally -> new Seen(tally.applyAsInt(2), here());
        Cluster cluster = connect(nodes);
        var tally = cluster.findActor("tally", IntUnaryOperator.class).orElseThrow();
        Seen before = tally.call(addTwo).get();
        assertEquals(42, before.total());

        nodes.node(before.node()).kill();

        assertEquals(
                new Seen(2, before.node().equals("a") ? "b" : "a"),
                tally.call(addTwo).get());
        tally.kill();
        assertEquals(Optional.empty(), cluster.findActor("tally", Object.class));
    }

    @Test
    void aKilledDriverFreesItsTasksActorsNamesObjectsAndWorkers() throws Exception {
        List<TestWorker> workers = new ArrayList<>();
        try (Program driver = Program.runSource(folder, nodes, "Hoarder", """
                public class Hoarder {
                    public static void main(String[] args) {
                        Cluster cluster = Cluster.open();
                        var value = cluster.put(new byte[1 << 20]);
                        var actor = cluster.actor().named("hoard").resource("slot", 1).spawn(ArrayList<Object>::new);
                        actor.call(List::add, value).get();
                        var endless = cluster.submit(() -> {
                            System.out.println("holding " + value.get().length + " with " + actor.id());
                            return new CompletableFuture<Integer>().get();
                        });
                        endless.get();
                    }
                }
                """)) {
            driver.awaitOutput("holding");
            assertFalse(objects(nodes).objects().isEmpty());
            Stream.of("a", "b").forEach(name -> workers.addAll(nodes.node(name).workers()));
        }
        // Leases and objects are looked at after every test.
        await(
                "its two workers end",
                () -> workers.stream().filter(worker -> !worker.isAlive()).count() >= 2);
        Cluster cluster = connect(nodes);
        await(
                "its actor's name is free",
                () -> cluster.findActor("hoard", Object.class).isEmpty());
    }
}
