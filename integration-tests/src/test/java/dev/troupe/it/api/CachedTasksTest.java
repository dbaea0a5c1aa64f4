package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Action;
import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CachedTasksTest extends OnEmbeddedCluster {
    /** The cache outlives the tests, so each takes a version of its own. */
    private final String version = UUID.randomUUID().toString();

    private static Ref<String> describe(TaskBuilder tasks, Object capture, Ref<?> argument) {
        return tasks.submit(
                value -> UUID.randomUUID() + " " + capture + " "
                        + value.getClass().getSimpleName(),
                argument);
    }

    @Test
    void aTaskRunsAgainExactlyWhenItsVersionCaptureArgumentOrEnvironmentDiffers() {
        TaskBuilder cached = cluster().task().cached(version);
        byte[] large = new byte[1 << 20];
        byte[] nearly = large.clone();
        nearly[large.length - 1] = 1;
        List<Supplier<Ref<String>>> tasks = List.of(
                () -> describe(cached, 1, cluster().put(1)),
                () -> describe(cached, 1L, cluster().put(1)),
                () -> describe(cached, 1, cluster().put(2)),
                () -> describe(cached, 1, cluster().put(large)),
                () -> describe(cached, 1, cluster().put(nearly)),
                () -> describe(cached, 1, Ref.all(List.of(cluster().put(1)))),
                () -> describe(
                        cached, 1, Ref.all(List.of(cluster().put(1), cluster().put(1)))),
                () -> describe(cached.env("A", "b"), 1, cluster().put(1)),
                () -> describe(cached.cached(version + "2"), 1, cluster().put(1)));

        List<String> first = tasks.stream().map(task -> task.get().get()).toList();
        List<String> second = tasks.stream().map(task -> task.get().get()).toList();

        assertEquals(first, second);
        assertEquals(
                tasks.size(),
                first.stream().map(text -> text.split(" ", -1)[0]).distinct().count());
    }

    @Test
    void largeManyAndEmptyResultsAreKeptAndATaskThatIsFoundNeedsNoResources() {
        Task<List<long[]>> parts = () -> List.of(
                new long[] {System.nanoTime()}, LongStream.range(0, 1 << 17).toArray());
        Action nothing = () -> {};
        TaskBuilder cached = cluster().task().cached(version);
        List<long[]> made = Ref.getAll(cached.submitMany(2, parts));
        cached.run(nothing).get();

        List<long[]> found = Ref.getAll(cached.cpus(1000).submitMany(2, parts));
        assertNull(cached.cpus(1000).run(nothing).get());

        assertArrayEquals(made.getFirst(), found.getFirst());
        assertArrayEquals(LongStream.range(0, 1 << 17).toArray(), found.get(1));
    }

    @Test
    void aFunctionThatGivesOneListIsNotTheOneThatGivesAListOfOne() {
        Task<List<String>> one = () -> List.of("only");
        TaskBuilder cached = cluster().task().cached(version);

        assertEquals(List.of("only"), Ref.getAll(cached.submitMany(1, one)));
        assertEquals(List.of("only"), cached.submit(one).get());
    }

    @Test
    void aTaskThatATaskSubmitsIsCachedToo() {
        String same = version;
        Task<Long> parent = () ->
                Cluster.current().task().cached(same).submit(System::nanoTime).get();

        assertEquals(cluster().submit(parent).get(), cluster().submit(parent).get());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aCommandRunsAgainWhenItsScriptChangesAndExplainSaysSo(int ranks) throws IOException {
        Path script = Files.writeString(folder.resolve("step.sh"), "echo old $$");
        Command plain = Command.of("sh", script.toString());
        Command command = ranks == 0 ? plain : plain.ranks(ranks);
        TaskBuilder cached = cluster().task().cached(version);
        String first = cached.command(command).get().stdout();

        CommandRef again = cached.command(command);
        assertEquals(first, again.get().stdout());
        assertTrue(again.explain().endsWith("It came from the task cache."), again::explain);

        Files.writeString(script, "echo new $$");
        CommandRef edited = cached.command(command);
        assertTrue(edited.get().stdout().startsWith("new "));
        assertTrue(edited.explain().endsWith("a change in the file " + script + "."), edited::explain);
    }

    @Test
    void aFunctionRunsAgainExactlyWhenItsFileAppearsChangesOrGoes() throws IOException {
        Path file = folder.resolve("rates");
        Ref<String> name = cluster().put(file.toString());
        Supplier<Ref<String>> read = () -> cluster()
                .task()
                .cached(version)
                .submit(
                        text -> (Files.exists(Path.of(text)) ? Files.readString(Path.of(text)) : "none") + " "
                                + UUID.randomUUID(),
                        name);
        String absent = read.get().get();
        for (String content : List.of("1", "2")) {
            Files.writeString(file, content);
            Ref<String> edited = read.get();

            assertTrue(edited.get().startsWith(content + " "), edited::get);
            assertTrue(edited.explain().endsWith("a change in the file " + file + "."), edited::explain);
            assertEquals(edited.get(), read.get().get());
        }
        Files.delete(file);
        assertEquals(absent, read.get().get());
    }

    @Test
    void aFunctionThatWritesAFileRunsAgainOnceThatIsGoneOrAltered() throws IOException {
        Path file = folder.resolve("output");
        Task<String> write = () -> {
            String made = UUID.randomUUID().toString();
            Files.writeString(file, made);
            return made;
        };
        TaskBuilder cached = cluster().task().cached(version);
        assertEquals(cached.submit(write).get(), cached.submit(write).get());

        Files.delete(file);
        assertEquals(cached.submit(write).get(), Files.readString(file));

        Files.writeString(file, "altered");
        assertEquals(cached.submit(write).get(), Files.readString(file));
    }

    @Test
    void aCommandWhoseFileChangesWhileItRunsIsNotKept() throws IOException {
        Path data = folder.resolve("data");
        Command command = Command.of("sh", "-c", "cat \"$0\" >&2; echo $$ | tee \"$0\"", data.toString());
        TaskBuilder cached = cluster().task().cached(version);
        for (int round = 0; round < 2; round++) {
            Files.writeString(data, "the same");
            CommandRef ran = cached.command(command);

            assertEquals(ran.get().stdout(), Files.readString(data));
            assertTrue(ran.explain().endsWith("changed while it ran."), ran::explain);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aCommandRunsAgainWhenAFileWhoseNameItBuildsChanges(int ranks) throws IOException {
        Path data = Files.writeString(folder.resolve("part-" + ranks), "1");
        String backwards = new StringBuilder(data.toString()).reverse().toString();
        Command plain = Command.of(
                "sh", "-c", "cat $(echo \"$0\" | sed 's/./&\\n/g' | tac | tr -d '\\n'); echo \" $$\"", backwards);
        Command command = ranks == 0 ? plain : plain.ranks(ranks);
        TaskBuilder cached = cluster().task().cached(version);
        String first = cached.command(command).get().stdout();
        assertEquals(first, cached.command(command).get().stdout());

        Files.writeString(data, "2");

        assertTrue(cached.command(command).get().stdout().startsWith("2 "));
    }

    @Test
    void commandsThatDifferOnlyInAVariableEachHit() throws IOException {
        Path runs = folder.resolve("runs");
        Command command = Command.of("sh", "-c", "echo run >> \"$0\"; cat \"$DATA\"", runs.toString());
        for (String name : List.of("a", "b", "a", "b")) {
            Path data = Files.writeString(folder.resolve(name), name);
            TaskBuilder cached = cluster().task().cached(version).env("DATA", data.toString());

            assertEquals(name, cached.command(command).get().stdout());
        }
        assertEquals(2, Files.readAllLines(runs).size());
    }

    @Test
    void aCommandThatAsksAServerIsNotKept() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 9, InetAddress.getLoopbackAddress())) {
            Command command = Command.of("bash", "-c", "echo $$ </dev/tcp/127.0.0.1/" + server.getLocalPort());
            TaskBuilder cached = cluster().task().cached(version);
            String first = cached.command(command).get().stdout();
            CommandRef again = cached.command(command);

            assertNotEquals(first, again.get().stdout());
            assertTrue(again.explain().contains("it asks the server at port " + server.getLocalPort()), again::explain);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    @Tag("servers")
    void aCommandThatCannotBeWatchedRunsAgainUnwatchedUnlessItHasNoRetries(int ranks) {
        Command plain = Command.of("python3", "-c", "import ctypes; print(ctypes.CDLL(None).ptrace(0, 0, 0, 0))");
        Command command = ranks == 0 ? plain : plain.ranks(ranks);
        CommandRef ran = cluster().task().cached(version).command(command);
        assertEquals(Set.of("0"), Set.copyOf(ran.get().stdout().lines().toList()));
        assertTrue(ran.explain().contains("not cached, as it traces a process"), ran::explain);

        CommandRef once = cluster().task().cached(version).retries(0).command(command);
        assertTrue(assertThrows(RuntimeException.class, once::get)
                .getMessage()
                .contains("cannot be cached, as it traces"));
    }

    @Test
    void aTaskThatIsGivenANamedActorIsNotCached() {
        ActorHandle<AtomicLong> counter = cluster().actor().named(version).spawn(AtomicLong::new);
        TaskBuilder cached = cluster().task().cached(version);
        for (long expected = 1; expected <= 2; expected++) {
            assertEquals(
                    expected,
                    cached.submit(
                                    actor -> actor.call(AtomicLong::incrementAndGet)
                                            .get(),
                                    cluster().put(counter))
                            .get());
        }
        counter.kill();
    }

    @Test
    void failuresAndResultsWithRefsAreNotKeptAndACapturedRefIsRefused() {
        TaskBuilder cached = cluster().task().cached(version);
        Action failing = () -> {
            throw new IllegalStateException("at " + System.nanoTime());
        };
        Task<Ref<Long>> putting = () -> Cluster.current().put(System.nanoTime());
        Set<Object> seen = new HashSet<>();
        for (int round = 0; round < 2; round++) {
            seen.add(assertThrows(TaskFailedException.class, cached.run(failing)::get)
                    .getCause()
                    .getMessage());
            seen.add(cached.submit(putting).get().get());
        }
        assertEquals(4, seen.size());

        Ref<Integer> captured = cluster().put(1);
        assertMentions(
                assertThrows(IllegalArgumentException.class, () -> cached.submit(() -> captured.get())),
                "pass a ref as an argument");
    }
}
