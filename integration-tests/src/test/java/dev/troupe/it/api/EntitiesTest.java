package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorBuilder;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Entities;
import dev.troupe.Entity;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.SerializationException;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.TaskFailedException;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.entity.EntityHost;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.wire.EntityCall;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class EntitiesTest extends OnEmbeddedCluster {
    /** The storage outlasts a run of the tests. */
    private static final String KIND = "account " + UUID.randomUUID();

    static final class Account implements Checkpointed<List<Integer>> {
        final String key;
        List<Integer> entries = new ArrayList<>();

        Account(String key) {
            this.key = key;
        }

        int add(int amount) {
            entries.add(amount);
            return entries.size();
        }

        @Override
        public List<Integer> save() {
            return entries;
        }

        @Override
        public void restore(List<Integer> state) {
            entries = state;
        }
    }

    private static Entities<Account> accounts;

    @BeforeAll
    static void define() {
        accounts = cluster().entities(KIND, Account::new);
    }

    private static Entity<Account> fresh() {
        return accounts.get(UUID.randomUUID().toString());
    }

    private static List<Integer> entriesOf(Entity<Account> account) {
        return account.read(a -> a.entries).get();
    }

    @Test
    void callsRunOneAtATimeInTheirCallersOrder() {
        Entity<Account> account = fresh();
        List<Ref<Integer>> counts = IntStream.range(0, 5000)
                .mapToObj(i -> account.call(a -> a.add(i)))
                .toList();

        assertEquals(IntStream.rangeClosed(1, 5000).boxed().toList(), Ref.getAll(counts));
    }

    @Test
    void aCallThatThrowsAndAReadChangeNothing() {
        Entity<Account> account = fresh();
        account.call(a -> a.add(1));
        Ref<Integer> failed = account.call(a -> a.add(2) / (a.entries.size() - 2));
        assertEquals(2, account.read(a -> a.add(3)).get());
        Ref<Object> unreturnable =
                account.call(a -> a.add(4) > 0 ? Cluster.current().put(4) : null);

        assertInstanceOf(
                ArithmeticException.class,
                assertThrows(TaskFailedException.class, failed::get).getCause());
        assertMentions(assertThrows(SerializationException.class, unreturnable::get), "pass its value");
        assertEquals(List.of(1), entriesOf(account));
    }

    @Test
    void aRepeatedRequestGetsTheFirstResultFromAnyCallerAndAfterADeletion() {
        Entity<Account> account = fresh();
        assertThrows(TaskFailedException.class, account.call("r", a -> a.entries.getFirst())::get);

        assertEquals(
                List.of(7),
                account.call("r", a -> a.add(7) > 0 ? a.entries : null).get());
        assertEquals(
                List.of(7),
                cluster()
                        .submit(() -> account.<Object>call("r", a -> a.add(8)).get())
                        .get());
        account.delete().get();
        assertEquals(List.of(7), account.<Object>call("r", a -> a.add(9)).get());
        assertEquals(List.of(), entriesOf(account));
    }

    @Test
    void keysAreData() {
        List<String> keys = List.of(
                "", " ", "..", "../../x", "a/b", "A", "a", "\0", "\u00e9", "e\u0301", "?", "\ud83d\ude00".repeat(512));
        keys.forEach(key -> accounts.get(key).call(a -> a.add(1)));
        kill(keys.stream().map(accounts::get).findFirst().orElseThrow());

        keys.forEach(key -> assertEquals(
                key + "[1]", accounts.get(key).read(a -> a.key + a.entries).get()));
        assertMentions(assertThrows(IllegalArgumentException.class, () -> accounts.get("\ud800")), "surrogate");
        assertMentions(assertThrows(IllegalArgumentException.class, () -> accounts.get("k".repeat(1025))), "1024");
    }

    private static void kill(Entity<Account> hosted) {
        long host = hosted.read(_ -> pid()).get();
        ProcessHandle.of(host).orElseThrow().destroyForcibly();
        Eventually.hasExited(host);
    }

    @Test
    void aCallThatLosesItsJvmAfterCallingAnotherTakesEffectOnceOnBoth() {
        Entity<Account> from = fresh();
        Entity<Account> awaited = fresh();
        Entity<Account> told = fresh();
        String mark = folder.resolve("crashed").toString();

        Ref<Integer> paid = from.call(a -> {
            told.call(b -> b.add(2));
            int count = awaited.call(b -> b.add(1)).get();
            if (new File(mark).createNewFile()) {
                Runtime.getRuntime().halt(1);
            }
            return a.add(-3) + count;
        });

        assertEquals(2, paid.get());
        Eventually.holds("the other call arrives", () -> !entriesOf(told).isEmpty());
        assertEquals(
                List.of(List.of(-3), List.of(1), List.of(2)),
                Stream.of(from, awaited, told).map(EntitiesTest::entriesOf).toList());
    }

    @Test
    void aCycleFailsWithItsEntitiesAndACallThatIsNotAwaitedIsNone() {
        Entity<Account> left = accounts.get("left");
        Entity<Account> right = accounts.get("right");
        String here = folder.toString();
        Task2<String, Entity<Account>, Integer> meet = (name, other) -> {
            new File(here, name).createNewFile();
            Eventually.holds("both run", () -> new File(here).list().length == 2);
            return other.call(b -> b.add(1)).get();
        };

        List<Ref<Integer>> calls =
                List.of(left.call(_ -> meet.call("l", right)), right.call(_ -> meet.call("r", left)));

        assertEquals(1, calls.getFirst().get());
        assertMentions(
                assertThrows(TaskFailedException.class, calls.getLast()::get),
                "cycle",
                "'left' waits for",
                "'right' waits for");
        assertMentions(
                assertThrows(
                        TaskFailedException.class,
                        left.call(_ -> Ref.all(List.of(left.read(a -> a.key))).get())::get),
                "cycle");
        left.call(_ -> {
                    left.call(a -> a.add(2));
                    return Cluster.current().submit(() -> 1).get();
                })
                .get();
        Eventually.holds("it has called itself", () -> entriesOf(left).equals(List.of(2)));
    }

    @Test
    void aCycleThroughTasksFailsWithThem() {
        Entity<Account> one = fresh();
        List<Task1<Account, Object>> ways = List.of(
                _ -> Cluster.current().submit(() -> one.read(a -> a.key).get()).get(),
                _ -> Cluster.current()
                        .submit(() -> Cluster.current()
                                .submit(() -> one.read(a -> a.key)
                                        .toCompletionStage()
                                        .toCompletableFuture()
                                        .join())
                                .get())
                        .get(),
                _ -> Ref.getAll(List.of(Cluster.current()
                        .submit(
                                key -> key,
                                Cluster.current()
                                        .submit(() -> one.read(a -> a.key).get())))));

        for (Task1<Account, Object> way : ways) {
            assertMentions(assertThrows(TaskFailedException.class, one.call(way)::get), "cycle", "waits for task");
        }
        assertEquals(1, one.call(a -> a.add(1)).get());
    }

    private static CompletableFuture<String> future(Ref<String> ref) {
        return ref.toCompletionStage().toCompletableFuture();
    }

    private static Ref<String> throughATask(Entity<Account> back) {
        return Cluster.current().submit(() -> back.read(a -> a.key).get());
    }

    private static String keyOf(Entity<Account> entity) {
        return entity.read(a -> a.key).get();
    }

    private static void assertCycles(Entities<Account> kind, List<Task1<Entity<Account>, Object>> ways) {
        List<Ref<Object>> calls = ways.stream()
                .map(way -> {
                    Entity<Account> one = kind.get(UUID.randomUUID().toString());
                    return one.call(_ -> way.call(one));
                })
                .toList();

        calls.forEach(call -> assertMentions(assertThrows(TaskFailedException.class, call::get), "cycle"));
    }

    @Test
    void aCycleThroughDerivedFuturesMapsAndStreamsFails() {
        assertCycles(
                accounts,
                List.of(
                        one -> future(one.read(a -> a.key))
                                .thenApply(String::length)
                                .join(),
                        one -> Cluster.current()
                                .submit(() -> future(one.read(a -> a.key))
                                        .thenApply(String::length)
                                        .join())
                                .get(),
                        one -> Cluster.current()
                                .map(List.of(1, 2), _ -> keyOf(one))
                                .toList(),
                        one -> Cluster.current()
                                .map(List.of(1), _ -> keyOf(one))
                                .unordered()
                                .toList(),
                        one -> Cluster.current()
                                .<String>submitStream(out -> out.emit(keyOf(one)))
                                .iterator()
                                .next()));
    }

    @Test
    void aCycleThroughWaitsThatDoNotSayWhatTheyAreForFailsAfterItsTime() {
        ActorBuilder impatient = cluster().actor().jvmOptions("-Dtroupe.cycle-seconds=1");
        var actor = impatient.named(UUID.randomUUID().toString()).spawn(() -> new StringBuilder());

        assertCycles(
                impatient.entities("impatient " + KIND, Account::new),
                List.of(
                        one -> future(Cluster.current().put("first"))
                                .orTimeout(1, TimeUnit.HOURS)
                                .thenCompose(_ -> future(throughATask(one)))
                                .join(),
                        one -> CompletableFuture.allOf(future(one.read(a -> a.key)))
                                .join(),
                        one -> actor.callAsync(_ -> one.read(a -> a.key).toCompletionStage())
                                .get(),
                        one -> CompletableFuture.supplyAsync(() -> keyOf(one)).join(),
                        one -> Ref.asCompleted(List.of(throughATask(one), throughATask(one)))
                                .iterator()
                                .next()
                                .get(),
                        one -> {
                            Future<String> key;
                            try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
                                key = threads.submit(() -> throughATask(one).get());
                            }
                            return key.get();
                        }));
        actor.kill();
    }

    @Test
    void aWaitThatEndsByItselfIsNoCycle() {
        Entity<Account> one = fresh();

        Ref<Integer> gaveUp = one.call(_ -> Cluster.current()
                .task()
                .submit(() -> one.call(a -> a.add(1)).get())
                .toCompletionStage()
                .toCompletableFuture()
                .completeOnTimeout(-1, 3, TimeUnit.SECONDS)
                .join());

        Entity<Account> other = fresh();
        Ref<String> either = other.call(_ -> future(other.read(a -> a.key))
                .applyToEither(
                        new CompletableFuture<String>().completeOnTimeout("late", 1, TimeUnit.SECONDS), text -> text)
                .join());

        assertEquals(-1, gaveUp.get());
        assertEquals("late", either.get());
    }

    @Test
    void aCycleThroughAnActorFailsWhicheverIsCalledFirst() {
        Entity<Account> one = fresh();
        String name = UUID.randomUUID().toString();
        var actor = cluster().actor().named(name).spawn(() -> new StringBuilder());

        assertMentions(
                assertThrows(
                        TaskFailedException.class,
                        one.call(
                                _ -> actor.call(_ -> one.read(a -> a.key).get()).get())::get),
                "cycle",
                "an actor of java.lang.StringBuilder");
        assertMentions(
                assertThrows(
                        TaskFailedException.class,
                        actor.call(_ -> one.call(_ -> actor.call(
                                                text -> text.append("ran").length())
                                        .get())
                                .get())::get),
                "cycle",
                "an actor of java.lang.StringBuilder");
        assertEquals(1, one.call(a -> a.add(1)).get());
        assertEquals(0, actor.call(StringBuilder::length).get());
        actor.kill();
    }

    @Test
    void aBlockedEntityHoldsUpNoOther() {
        Entity<Account> slow = accounts.get("Aa");
        String gate = folder.resolve("gate").toString();
        Ref<Integer> waiting = slow.call(a -> {
            Eventually.holds("the gate opens", () -> new File(gate).exists());
            return a.add(1);
        });

        // These two keys have one hash, and so one shard.
        assertTrue(accounts.get("BB").call(_ -> new File(gate).createNewFile()).get());
        assertEquals(1, waiting.get());
    }

    @Test
    void aTaskGetsTheKindByItsName() {
        String kind = KIND;
        Entity<Account> returned = cluster()
                .submit(() -> {
                    Entity<Account> account = Cluster.current()
                            .entities(kind, key -> new Account(key))
                            .get("from a task");
                    account.call(a -> a.add(1));
                    return account;
                })
                .get();

        assertEquals(List.of(1), entriesOf(returned));
    }

    @Test
    @Tag("slow")
    void aCallThatKillsEveryJvmIsGivenUpAlone() {
        Entity<Account> poisoned = fresh();
        Ref<Object> poison = poisoned.call(_ -> {
            Runtime.getRuntime().halt(1);
            return null;
        });
        Ref<Integer> innocent = poisoned.call(a -> a.add(1));

        assertMentions(assertThrows(WorkerLostException.class, poison::get), "crashed");
        assertEquals(1, innocent.get());
    }

    @Test
    void whatCannotBeHostedOrSentSaysWhy() {
        Ref<Integer> ref = cluster().put(1);
        assertMentions(
                assertThrows(SerializationException.class, () -> fresh().call(a -> a.add(ref.get()))), "pass values");
        assertThrows(
                IllegalArgumentException.class,
                () -> cluster().actor().concurrency(2).entities("x", Account::new));

        Entities<Account> large = cluster().actor().cpus(64).entities(KIND + " large", Account::new);
        assertMentions(assertThrows(UnschedulableException.class, large.get("a").read(a -> a.key)::get), "64 CPU");
    }

    @Test
    void aChangeFromACallbackNeedsARequestIdAndANestedCallReturnsWhatADriversDoes() {
        Entity<Account> other = fresh();
        assertMentions(
                assertThrows(
                        TaskFailedException.class,
                        fresh().call(_ -> CompletableFuture.supplyAsync(() -> other.call(b -> b.add(1)))
                                .join()
                                .get())::get),
                "give it a request id");
        assertEquals(
                OptionalInt.of(1),
                fresh().call(_ -> other.call(b -> OptionalInt.of(b.add(1))).get())
                        .get());
    }

    @Test
    void aCycleThroughAConstructorFails() {
        String kind = UUID.randomUUID().toString();
        Entity<Account> first = fresh();
        Entities<Account> needy = cluster()
                .entities(kind, key -> new Account(first.read(a -> a.key).get() + key));
        assertMentions(
                assertThrows(
                        TaskFailedException.class,
                        first.call(_ -> needy.get("b").read(b -> b.key).get())::get),
                "cycle");
    }

    @Test
    void theLastDefinitionCounts() {
        String kind = UUID.randomUUID().toString();
        for (String name : List.of("one", "two", "one")) {
            assertEquals(
                    name,
                    cluster()
                            .entities(kind, _ -> new Account(name))
                            .get("")
                            .read(a -> a.key)
                            .get());
        }
    }

    @Test
    void aLogThatGoesWhileItIsInUseIsNotBegunAgain() throws IOException {
        String kind = UUID.randomUUID().toString();
        Entity<Account> account = cluster().entities(kind, Account::new).get("a");
        assertEquals(1, account.call(a -> a.add(1)).get());
        Path log = Home.directory().resolve("storage").resolve(EntityHost.folderOf(kind, EntityCall.shardOf("a")));
        Files.move(log, log.resolveSibling("away"));
        assertMentions(assertThrows(ObjectLostException.class, account.call(a -> a.add(1))::get), "has gone");
    }

    @Test
    void anEmbeddedClusterThatClosesLetsCallsBetweenEntitiesArrive() {
        String kind = UUID.randomUUID().toString();
        Path arrived = folder.resolve("arrived");
        try (Cluster own = Cluster.local(Resources.cpus(1))) {
            Entities<Account> all = own.entities(kind, Account::new);
            all.get("from")
                    .call(_ -> {
                        all.get("to").call(_ -> {
                            Thread.sleep(1000);
                            return Files.createFile(arrived).toString();
                        });
                        return null;
                    })
                    .get();
        }
        assertTrue(Files.exists(arrived));
    }

    @Test
    @Tag("slow")
    void aCallThatKillsEveryJvmAfterCallingAnotherLetsItsNeighbourFinish() throws InterruptedException {
        Entities<Account> all = cluster()
                .actor()
                .jvmOptions("-XX:TieredStopAtLevel=1")
                .entities(UUID.randomUUID().toString(), Account::new);
        Signal begun = Signal.in(folder);
        Path harmless = folder.resolve("harmless");
        Ref<Integer> innocent = all.get("innocent").call(a -> {
            all.get("other").call(b -> b.add(1)).get();
            begun.raise();
            Thread.sleep(1500);
            return a.add(1);
        });
        begun.await();
        Ref<Integer> culprit = all.get("bad").call(a -> {
            all.get("another").call(b -> b.add(1)).get();
            if (!Files.exists(harmless)) {
                Runtime.getRuntime().halt(1);
            }
            return a.add(1);
        });
        Eventually.holds("the neighbour finishes", innocent::isDone);
        assertEquals(1, innocent.get());
        assertDoesNotThrow(() -> Files.createFile(harmless));
        assertEquals(1, culprit.get());
    }
}
