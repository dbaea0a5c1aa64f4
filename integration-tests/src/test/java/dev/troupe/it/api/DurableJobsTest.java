package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.ObjectLostException;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskContext;
import dev.troupe.TaskFailedException;
import dev.troupe.WorkerLocal;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.driver.ClientImplementation;
import dev.troupe.internal.durable.DurableSettings;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.testkit.LeakCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Runs a program twice on the same records. Each task that really runs leaves a line in a file. */
@Tag("slow")
@ExtendWith(LeakCheck.class)
class DurableJobsTest {

    @TempDir
    Path folder;

    /** Can be captured. */
    record Runs(String file) {
        <T> T note(String task, T result) throws IOException {
            Files.writeString(Path.of(file), task + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            return result;
        }

        /** Returns those since the last call. */
        List<String> take() throws IOException {
            var _ = note("", 0);
            List<String> lines = Files.readAllLines(Path.of(file)).stream()
                    .filter(line -> !line.isEmpty())
                    .sorted()
                    .toList();
            Files.delete(Path.of(file));
            return lines;
        }
    }

    interface Program<T> {
        T run(Cluster cluster, Runs runs) throws Exception;
    }

    private Runs runs() {
        return new Runs(folder.resolve("runs").toString());
    }

    private Cluster open(boolean retryFailed) {
        DurableSettings settings = new DurableSettings(
                folder.resolve("storage").toString(), "job", FencedLog.NEXT_EPOCH, 0, retryFailed, null);
        return ClientImplementation.builder(Home.directory(), settings)
                .address("local")
                .resources(Resources.cpus(2))
                .jvmOptions("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
                .open();
    }

    private <T> T run(Program<T> program) throws Exception {
        try (Cluster cluster = open(false)) {
            return program.run(cluster, runs());
        }
    }

    /** Returns the tasks that the second run has repeated. */
    private List<String> repeatedBy(Program<?> program) throws Exception {
        Object first = run(program);
        assertNotEquals(List.of(), runs().take());
        assertEquals(first, run(program));
        return runs().take();
    }

    private static byte[] noise() {
        byte[] bytes = new byte[200_000];
        ThreadLocalRandom.current().nextBytes(bytes);
        return bytes;
    }

    private List<Path> files(String part) throws IOException {
        try (Stream<Path> all = Files.walk(folder.resolve("storage/job").resolve(part))) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    @Test
    void equalTasksStayDistinctAndEachComesBackWithItsOwnValue() throws Exception {
        assertEquals(List.of(), repeatedBy((cluster, runs) -> {
            List<Ref<String>> same = Stream.generate(() -> cluster.submit(() -> runs.note("same", "ok")))
                    .limit(10)
                    .toList();
            // Half of the arguments have been handed over to the driver, and forgotten by the job.
            same.get(4).get();
            List<Double> draws = Ref.getAll(same.stream()
                    .map(ref -> cluster.submit(_ -> runs.note("draw", Math.random()), ref))
                    .toList());
            assertEquals(10, Set.copyOf(draws).size());
            return List.of(
                    draws,
                    cluster.map(List.of(1, 1, 2), _ -> runs.note("map", Math.random()))
                            .toList());
        }));
    }

    @Test
    void aDriverThatSubmitsInAnotherOrderFindsAllAndANewInputRunsOnlyWhatFollowsFromIt() throws Exception {
        List<Integer> order = new ArrayList<>(List.of(1, 2, 3));
        Program<Map<Integer, Double>> program = (cluster, runs) -> {
            Map<Integer, Ref<Double>> results = new TreeMap<>();
            for (int item : order) {
                Ref<Integer> first = cluster.submit(
                        set -> runs.note("first " + item, set.size()), cluster.put(Set.of("a", "b", "c", "" + item)));
                results.put(item, cluster.submit(() -> runs.note("second", first.get() + Math.random())));
            }
            return results.entrySet().stream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey, each -> each.getValue().get()));
        };
        Map<Integer, Double> before = run(program);
        runs().take();

        order.clear();
        order.addAll(List.of(4, 3, 2, 1));
        assertTrue(run(program).entrySet().containsAll(before.entrySet()));
        assertEquals(List.of("first 4", "second"), runs().take());
    }

    @Test
    void largeValuesCommandsAndSeveralResultsAreRecordedAndOnlyThoseThatAreReadAreFetched() throws Exception {
        Program<List<?>> program = (cluster, runs) -> {
            Ref<byte[]> large = cluster.submit(() -> runs.note("large", noise()));
            byte[] table = new byte[100_000];
            Ref<Integer> hash = cluster.submit(
                    (bytes, put) -> runs.note("hash", Arrays.hashCode(bytes) + put.length + table.length),
                    large,
                    cluster.put(new long[50_000]));
            List<Ref<Double>> two =
                    cluster.submitMany(2, () -> runs.note("two", List.of(Math.random(), Math.random())));
            CommandRef command = cluster.command(
                    Command.of("sh", "-c", "echo command >> " + runs.file + "; head -c 99000 /dev/urandom")
                            .stdoutTo("out"));
            Ref<Integer> size = cluster.submit(
                    blob -> runs.note("blob", Arrays.hashCode(blob.open().readAllBytes())), command.file("out"));
            return List.of(
                    hash.get(),
                    Ref.all(two).get(),
                    size.get(),
                    Ref.await(List.of(large), 1, Duration.ofMinutes(1)).size());
        };
        List<?> first = run(program);
        runs().take();
        assertEquals(2, files("values").size());
        for (Path value : files("values")) {
            Files.delete(value);
        }

        assertEquals(first, run(program));
        assertEquals(List.of(), runs().take());
    }

    @Test
    void aLargeValueIsReadBackForANewTaskAndOneThatIsDamagedIsAnErrorAndIsThenMadeAgain() throws Exception {
        boolean[] hashes = {false};
        Program<Integer> program = (cluster, runs) -> {
            Ref<byte[]> large = cluster.submit(() -> runs.note("large", noise()));
            return hashes[0] ? cluster.submit(Arrays::hashCode, large).get() : Arrays.hashCode(large.get());
        };
        int first = run(program);
        assertEquals(first, run(program));
        hashes[0] = true;
        assertEquals(first, run(program));
        assertEquals(List.of("large"), runs().take());

        byte[] bytes = Files.readAllBytes(files("values").getFirst());
        bytes[1000]++;
        Files.write(files("values").getFirst(), bytes);
        hashes[0] = false;
        assertTrue(assertThrows(ObjectLostException.class, () -> run(program))
                .getMessage()
                .contains("damaged"));
        int second = run(program);
        hashes[0] = true;
        assertEquals(second, run(program));
        assertEquals(List.of("large"), runs().take());
    }

    @Test
    void aParentThatReturnsRefsIsReplayedWithAllThatTheyLeadTo() throws Exception {
        assertEquals(List.of(), repeatedBy((cluster, runs) -> {
            List<Ref<?>> refs = cluster.submit(() -> runs.note(
                            "parent",
                            List.<Ref<?>>of(
                                    cluster.submit(() -> runs.note("child", Math.random())),
                                    Ref.all(List.of(cluster.submit(() -> runs.note("child", Math.random())))),
                                    cluster.put(Base64.getEncoder().encodeToString(noise())))))
                    .get();
            return List.of(
                    refs.stream().map(Ref::get).toList(),
                    cluster.submit(() -> runs.note("reader", refs.getFirst().get() + " " + Math.random()))
                            .get());
        }));
    }

    @Test
    void anInterruptedParentFindsItsChildrenAndOneWithAnUnfinishedChildRunsAgain() throws Exception {
        Signal go = Signal.in(Files.createDirectory(folder.resolve("go")));
        Signal waiting = Signal.in(Files.createDirectory(folder.resolve("waiting")));
        Program<Ref<Double>> program = (cluster, runs) -> {
            cluster.run(() -> runs.note("careless", cluster.task().cpus(0).run(() -> {
                        waiting.raise();
                        go.await();
                    })))
                    .get();
            return cluster.submit(() -> {
                double draw = cluster.task()
                        .retries(0)
                        .submit(() -> runs.note("child", Math.random()))
                        .get();
                waiting.raise();
                go.await();
                return draw;
            });
        };
        run((cluster, runs) -> {
            program.run(cluster, runs);
            Eventually.holds("both wait", () -> waiting.count() == 2);
            return null;
        });
        assertEquals(List.of("careless", "child"), runs().take());

        go.raise();
        run((cluster, runs) -> program.run(cluster, runs).get());
        assertEquals(List.of("careless"), runs().take());
    }

    @Test
    void aParentThatLosesItsWorkerFindsItsChildrenButOneThatThrowsStartsThemAfresh() throws Exception {
        run((cluster, runs) -> cluster.task()
                .isolated()
                .retryOn(IllegalStateException.class)
                .submit(() -> {
                    int attempt = TaskContext.current().attempt();
                    cluster.submit(() -> runs.note("child", Math.random())).get();
                    if (attempt == 0) {
                        Runtime.getRuntime().halt(1);
                    } else if (attempt == 1) {
                        throw new IllegalStateException();
                    }
                    return attempt;
                })
                .get());

        assertEquals(List.of("child", "child"), runs().take());
    }

    @Test
    void aFailureIsReplayedAndAnInterruptedTaskWithNoRetriesFailsUntilFailuresAreRetried() throws Exception {
        Signal go = Signal.in(Files.createDirectory(folder.resolve("go")));
        Signal started = Signal.in(Files.createDirectory(folder.resolve("started")));
        Program<List<Ref<Integer>>> program = (cluster, runs) -> List.of(
                cluster.submit(() -> runs.note("throws", 1) / (int) go.count()),
                cluster.task().retries(0).submit(() -> {
                    var _ = runs.note("once", 0);
                    started.raise();
                    go.await();
                    return 2;
                }));
        String message = run((cluster, runs) -> {
            Ref<Integer> throwing = program.run(cluster, runs).getFirst();
            started.await();
            return assertThrows(TaskFailedException.class, throwing::get).getMessage();
        });
        runs().take();
        go.raise();

        run((cluster, runs) -> {
            List<Ref<Integer>> refs = program.run(cluster, runs);
            TaskFailedException again = assertThrows(TaskFailedException.class, refs.getFirst()::get);
            assertEquals(message, again.getMessage());
            assertInstanceOf(ArithmeticException.class, again.getCause());
            return assertThrows(WorkerLostException.class, refs.getLast()::get);
        });
        assertEquals(List.of(), runs().take());

        try (Cluster cluster = open(true)) {
            assertEquals(List.of(1, 2), Ref.getAll(program.run(cluster, runs())));
        }
        assertEquals(List.of("once", "throws"), runs().take());
    }

    @Test
    void tasksThatCanReachAnOrdinaryActorRunAgainAndWhatFollowsFromEqualValuesDoesNot() throws Exception {
        assertEquals(
                List.of("captures", "finds", "named", "passes on", "returns", "through a ref"),
                repeatedBy((cluster, runs) -> {
                    ActorHandle<AtomicInteger> counter = cluster.spawn(AtomicInteger::new);
                    ActorHandle<AtomicInteger> named =
                            cluster.actor().named("counter").spawn(AtomicInteger::new);
                    cluster.submit(() -> runs.note(
                                    "captures",
                                    counter.call(AtomicInteger::incrementAndGet).get()))
                            .get();
                    cluster.submit(
                                    refs -> runs.note(
                                            "through a ref",
                                            refs.getFirst()
                                                    .get()
                                                    .call(AtomicInteger::incrementAndGet)
                                                    .get()),
                                    cluster.put(List.of(cluster.put(counter))))
                            .get();
                    cluster.submit(() -> runs.note(
                                    "named",
                                    named.call(AtomicInteger::incrementAndGet).get()))
                            .get();
                    cluster.submit(() -> runs.note(
                                    "finds",
                                    cluster.findActor("counter", AtomicInteger.class)
                                            .orElseThrow()
                                            .call(AtomicInteger::incrementAndGet)
                                            .get()))
                            .get();
                    ActorHandle<AtomicInteger> made = cluster.submit(
                                    () -> runs.note("returns", cluster.spawn(AtomicInteger::new)))
                            .get();
                    Ref<Integer> given = cluster.put(1);
                    assertEquals(
                            given,
                            cluster.submit(() -> runs.note("passes on", given)).get());
                    return List.of(
                            cluster.submit(
                                            count -> runs.note("follows", count + Math.random()),
                                            counter.call(AtomicInteger::get))
                                    .get(),
                            named.call(AtomicInteger::get).get(),
                            made.call(AtomicInteger::get).get(),
                            cluster.submit(() -> runs.note(
                                            "private",
                                            cluster.spawn(Random::new)
                                                    .call(Random::nextDouble)
                                                    .get()))
                                    .get());
                }));
    }

    @Test
    void aDriverThatHasBeenOvertakenShowsNoFurtherResult() throws Exception {
        try (Cluster earlier = open(false);
                Cluster later = open(false)) {
            Task<Double> draw = Math::random;
            double value = later.submit(draw).get();
            assertTrue(assertThrows(
                            ClusterUnavailableException.class,
                            () -> earlier.submit(draw).get())
                    .getMessage()
                    .contains("later attempt"));
            assertEquals(
                    value, (double) run((cluster, _) -> cluster.submit(draw).get()));
        }
    }

    @Test
    void aTornWriteIsDroppedAndNothingBeforeIt() throws Exception {
        Program<List<Double>> program = (cluster, runs) -> IntStream.range(0, 3)
                .mapToObj(i -> cluster.submit(() -> runs.note("task " + i, Math.random()))
                        .get())
                .toList();
        List<Double> first = run(program);
        runs().take();
        Path log = files("log").getLast();
        byte[] bytes = Files.readAllBytes(log);
        int end = bytes.length;
        while (bytes[end - 1] == 0) {
            end--;
        }
        Files.write(log, Arrays.copyOf(bytes, end - 5));

        assertEquals(first.subList(0, 2), run(program).subList(0, 2));
        assertEquals(List.of("task 2"), runs().take());
    }

    @Test
    void aTaskWithNoRetriesRunsOnceWhetherOrNotTheCallsThatItTakesHaveFinished() throws Exception {
        for (boolean finished : List.of(false, true)) {
            run((cluster, runs) -> {
                Ref<Integer> call = cluster.spawn(AtomicInteger::new).call(AtomicInteger::get);
                if (finished) {
                    call.get();
                }
                TaskBuilder once = cluster.task().retries(0);
                Ref<Integer> first = once.submit(n -> runs.note("argument", n), call);
                return Ref.getAll(List.of(
                        once.submit(() -> runs.note("captures", call.get())),
                        once.submit(() -> runs.note("captures a follower", first.get())),
                        once.submit(n -> runs.note("follows", n), first),
                        once.after(call).submit(() -> runs.note("after", 0))));
            });
        }
        assertEquals(List.of("after", "argument", "captures", "captures a follower", "follows"), runs().take());
    }

    @Test
    void aTaskThatEndsBeforeARefThatItCapturesDoesNotWaitForThatTheNextTime() throws Exception {
        assertEquals(List.of("first"), repeatedBy((cluster, runs) -> {
            Ref<Void> never = cluster.task().cpus(0).run(() -> new CountDownLatch(1).await());
            boolean done =
                    cluster.submit(() -> runs.note("first", never.isDone())).get();
            never.cancel();
            return List.of(done, cluster.submit(() -> runs.note("next", 0)).get());
        }));
    }

    @Test
    void namesTellEqualTasksApart() throws Exception {
        Task<Double> draw = Math::random;
        List<Double> both = run((cluster, _) -> Stream.of("a", "b")
                .map(name -> cluster.task().named(name).submit(draw).get())
                .toList());
        assertEquals(
                both.getLast(),
                run((cluster, _) -> cluster.task().named("b").submit(draw).get()));
    }

    @Test
    void aTaskWithNoRetriesWhoseSubmitterIsUnknownFailsRatherThanRunTwice() throws Exception {
        Program<String> program = (cluster, runs) -> {
            ActorHandle<AtomicInteger> actor = cluster.spawn(AtomicInteger::new);
            return cluster.submit(() -> {
                        actor.call(AtomicInteger::get).get();
                        return CompletableFuture.supplyAsync(() -> cluster.task()
                                        .retries(0)
                                        .submit(() -> runs.note("once", "ran"))
                                        .get())
                                .exceptionally(
                                        failure -> failure.getCause().getClass().getSimpleName())
                                .get();
                    })
                    .get();
        };
        assertEquals(List.of("ran", "WorkerLostException"), List.of(run(program), run(program)));
        assertEquals(List.of("once"), runs().take());
    }

    @Test
    void groupsAndBundlesTellEqualTasksApart() throws Exception {
        Task<Double> draw = Math::random;
        List<Map<String, Double>> drawn = new ArrayList<>();
        for (List<String> order : List.of(List.of("a0", "a1", "b0"), List.of("b0", "a1", "a0"))) {
            drawn.add(run((cluster, _) -> {
                Map<String, Double> values = new TreeMap<>();
                for (String place : order) {
                    try (PlacementGroup group = cluster.group()
                            .named(place.substring(0, 1))
                            .bundle(Resources.cpus(1))
                            .bundle(Resources.cpus(1))
                            .reserve()) {
                        values.put(
                                place,
                                cluster.task()
                                        .in(group.bundle(place.charAt(1) - '0'))
                                        .submit(draw)
                                        .get());
                    }
                }
                return values;
            }));
        }
        assertEquals(drawn.getFirst(), drawn.getLast());
    }

    @Test
    void tasksWithNoRetriesThatCaptureCallsDoNotRunAgainInAnotherOrder() throws Exception {
        for (List<Integer> order : List.of(List.of(1, 2), List.of(2, 1))) {
            run((cluster, runs) -> {
                ActorHandle<AtomicInteger> actor = cluster.spawn(AtomicInteger::new);
                for (int number : order) {
                    Ref<Integer> call = actor.call(_ -> number);
                    Ref<Integer> once = cluster.task().retries(0).submit(() -> runs.note("once " + call.get(), 0));
                    if (order.getFirst() == 1) {
                        once.get();
                    } else {
                        assertThrows(WorkerLostException.class, once::get);
                    }
                }
                return 0;
            });
        }
        assertEquals(List.of("once 1", "once 2"), runs().take());
    }

    @Test
    void aStreamIsReadFromItsRecords() throws Exception {
        assertEquals(List.of(), repeatedBy((cluster, runs) -> {
            List<Integer> read = new ArrayList<>();
            cluster.<byte[]>submitStream(out -> {
                        for (int i = 0; i < 300; i++) {
                            out.emit(runs.note(
                                    "emit", i % 100 == 0 ? noise() : new byte[] {(byte) (256 * Math.random())}));
                        }
                    })
                    .forEach(bytes -> read.add(Arrays.hashCode(bytes)));
            assertEquals(300, read.size());
            return read;
        }));
    }

    @Test
    void aTaskThatCapturesAWorkerLocalIsRecorded() throws Exception {
        assertEquals(List.of(), repeatedBy((cluster, runs) -> {
            WorkerLocal<String> local = WorkerLocal.of(() -> "warm");
            return cluster.submit(() -> runs.note("local", local.get() + Math.random()))
                    .get();
        }));
    }
}
