package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorDiedException;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskFailedException;
import dev.troupe.pekko.BehaviorHandle;
import dev.troupe.pekko.NodeEvent;
import dev.troupe.pekko.TroupeStreams;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.stream.Attributes;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.SinkQueueWithCancel;
import org.apache.pekko.stream.javadsl.Source;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PekkoTest extends OnEmbeddedCluster {
    private static ActorSystem system;

    sealed interface Note {}

    record Add(int number) implements Note {}

    record Read(ActorRef<List<Integer>> replyTo) implements Note {}

    /** Is answered only when a number is next added. */
    record Await(ActorRef<Integer> replyTo) implements Note {}

    record Exit() implements Note {}

    record Stop() implements Note {}

    record Spill() implements Note {}

    @BeforeAll
    static void startSystem() {
        system = ActorSystem.create();
    }

    @AfterAll
    static void stopSystem() {
        system.terminate();
        system.getWhenTerminated().toCompletableFuture().join();
    }

    private static Behavior<Note> notebook(Signal stopped) {
        List<Integer> numbers = new ArrayList<>();
        List<ActorRef<Integer>> waiting = new ArrayList<>();
        return Behaviors.receive(
                (_, note) -> {
                    switch (note) {
                        case Add(int number) -> {
                            numbers.add(number);
                            waiting.forEach(each -> each.tell(number));
                            waiting.clear();
                        }
                        case Read(var replyTo) -> replyTo.tell(List.copyOf(numbers));
                        case Await(var replyTo) -> waiting.add(replyTo);
                        case Exit _ -> Runtime.getRuntime().halt(1);
                        case Spill _ -> throw new ArithmeticException("ink");
                        case Stop _ -> {
                            return Behaviors.stopped();
                        }
                    }
                    return Behaviors.same();
                },
                (_, signal) -> {
                    if (signal instanceof PostStop) {
                        stopped.raise();
                    }
                    return Behaviors.same();
                });
    }

    private static List<Integer> read(BehaviorHandle<Note> notes) {
        return notes.ask(Read::new, Eventually.PATIENCE).get();
    }

    @Test
    void theFlowKeepsOrderAndTakesNoMoreThanIsDemanded() {
        AtomicInteger taken = new AtomicInteger();
        SinkQueueWithCancel<Integer> results = Source.fromIterator(
                        () -> Stream.generate(taken::getAndIncrement).iterator())
                .via(TroupeStreams.<Integer, Integer>tasks(cluster(), 4, n -> n * n))
                .runWith(Sink.<Integer>queue().withAttributes(Attributes.inputBuffer(1, 1)), system);

        for (int n = 0; n < 200; n++) {
            assertEquals(n * n, results.pull().toCompletableFuture().join().orElseThrow());
            // Beside the flow's four, the sink holds up to two, and the source looks one ahead.
            assertTrue(taken.get() <= n + 1 + 4 + 3, () -> "it took " + taken);
        }
        results.cancel();
    }

    @Test
    void theFlowCopiesItsCapturesWhenItIsMade() {
        int[] factor = {2};
        var flow = TroupeStreams.<Integer, Integer>tasks(cluster(), 2, n -> n * factor[0]);

        factor[0] = 100;

        var results = Source.range(1, 2).via(flow).runWith(Sink.seq(), system);
        assertEquals(List.of(2, 4), results.toCompletableFuture().join());
    }

    @Test
    void aFailedTaskFailsTheStreamAndTheOthersAreCancelled() {
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        var done = Source.range(0, 1)
                .via(TroupeStreams.<Integer, Integer>tasks(cluster(), 2, n -> {
                    if (n == 1) {
                        started.raise();
                        never.await();
                    }
                    started.await();
                    throw new IllegalStateException("wrong");
                }))
                .runWith(Sink.ignore(), system)
                .toCompletableFuture();

        Throwable failure = assertThrows(CompletionException.class, done::join).getCause();

        assertMentions(assertInstanceOf(TaskFailedException.class, failure), "wrong");
        Eventually.allIsFree(cluster());
    }

    @Test
    void theSourceBeginsWithKeptEventsAndFailsWhenTheJobEnds() {
        SinkQueueWithCancel<NodeEvent> events;
        try (Cluster own = Cluster.local(Resources.cpus(1))) {
            events = TroupeStreams.events(own).runWith(Sink.queue(), system);
            NodeEvent first = events.pull().toCompletableFuture().join().orElseThrow();
            assertEquals("joined local", first.kind() + " " + first.subject());
        }
        assertInstanceOf(
                ClusterUnavailableException.class,
                assertThrows(CompletionException.class, events.pull().toCompletableFuture()::join)
                        .getCause());
    }

    @Test
    void aBehaviorHoldsItsLeaseHearsMessagesInOrderAndStopsWhenKilled() throws InterruptedException {
        Signal stopped = Signal.in(folder);
        BehaviorHandle<Note> notes =
                BehaviorHandle.spawn(cluster().actor().resource("licence", 1).named("notes"), () -> notebook(stopped));

        Ref<Integer> first = notes.ask(Await::new, Eventually.PATIENCE);
        List<Integer> numbers = IntStream.range(7, 500).boxed().toList();
        numbers.forEach(number -> notes.tell(new Add(number)));

        assertEquals(7, first.get());
        assertEquals(numbers, read(notes));
        assertEquals(numbers, cluster().submit(() -> read(notes)).get());
        assertEquals(notes, BehaviorHandle.find(cluster(), "notes").orElseThrow());
        assertEquals(0, cluster().nodes().getFirst().available().get("licence"));
        notes.kill();
        stopped.await();
    }

    @Test
    void aBehaviorThatLosesItsLastHandleStillHandlesItsMailbox() throws InterruptedException {
        Signal go = Signal.in(folder);
        Signal handled = Signal.in(folder);
        tellAndForget(go, handled);
        Eventually.holds("it has given up its lease", () -> {
            System.gc();
            return cluster().nodes().getFirst().available().get("licence") == 1;
        });
        go.raise();
        handled.await(3);
        assertEquals(3, handled.count());
    }

    private static void tellAndForget(Signal go, Signal handled) {
        BehaviorHandle<String> slow = BehaviorHandle.spawn(
                cluster().actor().resource("licence", 1),
                () -> Behaviors.receiveMessage(_ -> {
                    go.await();
                    handled.raise();
                    return Behaviors.same();
                }));
        Ref.getAll(Stream.of("a", "b", "c").map(slow::tell).toList());
    }

    @Test
    void anAskTimesOutAndMessagesFailOnceTheBehaviorHasStopped() {
        Signal stopped = Signal.in(folder);
        BehaviorHandle<Note> notes = BehaviorHandle.spawn(cluster().actor(), () -> notebook(stopped));

        Ref<Integer> unanswered = notes.ask(Await::new, Duration.ofMillis(50));
        assertInstanceOf(
                TimeoutException.class,
                assertThrows(TaskFailedException.class, unanswered::get).getCause());

        notes.tell(new Stop());
        Eventually.holds(
                "messages are refused",
                () -> notes.tell(new Add(1))
                        .toCompletionStage()
                        .handle((_, failure) ->
                                failure != null && failure.getMessage().contains("the behavior has stopped"))
                        .toCompletableFuture()
                        .join());
        notes.kill();
    }

    @Test
    void anOpenAskFailsWithWhatEndedTheBehavior() {
        Signal stopped = Signal.in(folder);
        BehaviorHandle<Note> notes = BehaviorHandle.spawn(cluster().actor(), () -> notebook(stopped));
        Ref<Integer> open = notes.ask(Await::new, Duration.ofHours(1));

        notes.tell(new Spill());

        assertMentions(
                assertThrows(TaskFailedException.class, open::get),
                "the behavior has stopped",
                "ArithmeticException: ink");
        notes.kill();
    }

    @Test
    void aBehaviorThatThrowsInItsSetupIsNeverReady() {
        BehaviorHandle<Note> notes = BehaviorHandle.spawn(
                cluster().actor(),
                () -> Behaviors.setup(_ -> {
                    throw new ArithmeticException("no paper");
                }));

        assertMentions(assertThrows(ActorDiedException.class, notes.ready()::get), "no paper", notes.id());
    }

    @Test
    @Tag("slow")
    void aBehaviorWhoseWorkerIsLostStartsAfresh() throws InterruptedException {
        Signal stopped = Signal.in(folder);
        BehaviorHandle<Note> notes =
                BehaviorHandle.spawn(cluster().actor().isolated().restarts(1), () -> notebook(stopped));
        notes.tell(new Add(1));
        Ref<Integer> open = notes.ask(Await::new, Eventually.PATIENCE);

        notes.tell(new Exit());

        assertThrows(ActorDiedException.class, open::get);
        assertEquals(List.of(), read(notes));
        notes.kill();
        stopped.await();
    }
}
