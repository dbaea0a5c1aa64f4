package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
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
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CachedTasksTest extends OnEmbeddedCluster {
    /** The cache outlives the tests, so each takes a version of its own. */
    private final String version = UUID.randomUUID().toString();

    private static Ref<String> describe(TaskBuilder tasks, Signal ran, Object capture, Ref<?> argument) {
        return tasks.submit(
                value -> ran.raise() + " " + capture + " " + value.getClass().getSimpleName(), argument);
    }

    @Test
    void aTaskRunsAgainExactlyWhenItsVersionCaptureArgumentOrEnvironmentDiffers() {
        Signal ran = Signal.in(folder);
        TaskBuilder cached = cluster().task().cached(version);
        byte[] large = new byte[1 << 20];
        byte[] nearly = large.clone();
        nearly[large.length - 1] = 1;
        List<Supplier<Ref<String>>> tasks = List.of(
                () -> describe(cached, ran, 1, cluster().put(1)),
                () -> describe(cached, ran, 1L, cluster().put(1)),
                () -> describe(cached, ran, 1, cluster().put(2)),
                () -> describe(cached, ran, 1, cluster().put(large)),
                () -> describe(cached, ran, 1, cluster().put(nearly)),
                () -> describe(cached, ran, 1, Ref.all(List.of(cluster().put(1)))),
                () -> describe(
                        cached,
                        ran,
                        1,
                        Ref.all(List.of(cluster().put(1), cluster().put(1)))),
                () -> describe(cached.env("A", "b"), ran, 1, cluster().put(1)),
                () -> describe(cached.cached(version + "2"), ran, 1, cluster().put(1)));

        List<String> first = tasks.stream().map(task -> task.get().get()).toList();
        List<String> second = tasks.stream().map(task -> task.get().get()).toList();

        assertEquals(first, second);
        assertEquals(tasks.size(), ran.count());
    }

    @Test
    void largeManyAndEmptyResultsAreKeptAndATaskThatIsFoundNeedsNoResources() {
        Signal ran = Signal.in(folder);
        Task<List<long[]>> parts = () ->
                List.of(new long[] {ran.raise()}, LongStream.range(0, 1 << 17).toArray());
        Action nothing = ran::raise;
        TaskBuilder cached = cluster().task().cached(version);
        Ref.getAll(cached.submitMany(2, parts));
        cached.run(nothing).get();

        List<long[]> found = Ref.getAll(cached.cpus(1000).submitMany(2, parts));
        assertNull(cached.cpus(1000).run(nothing).get());

        assertEquals(2, ran.count());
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
        Signal ran = Signal.in(folder);
        String same = version;
        Task<Long> parent =
                () -> Cluster.current().task().cached(same).submit(ran::raise).get();

        assertEquals(
                List.of(1L, 1L),
                List.of(cluster().submit(parent).get(), cluster().submit(parent).get()));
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
    void aCommandWhoseFileChangesWhileItRunsIsNotKept() throws IOException {
        Path data = folder.resolve("data");
        Command command = Command.of("sh", "-c", "echo $$ | tee \"$0\"", data.toString());
        TaskBuilder cached = cluster().task().cached(version);
        for (int round = 0; round < 2; round++) {
            Files.writeString(data, "the same");
            CommandRef ran = cached.command(command);

            assertEquals(ran.get().stdout(), Files.readString(data));
            assertTrue(ran.explain().endsWith("changed while it ran."), ran::explain);
        }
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
        Signal ran = Signal.in(folder);
        TaskBuilder cached = cluster().task().cached(version);
        for (int round = 0; round < 2; round++) {
            assertThrows(
                    TaskFailedException.class,
                    cached.submit(() -> ran.raise() / List.of().size())::get);
            cached.submit(() -> Cluster.current().put(ran.raise())).get();
        }
        assertEquals(4, ran.count());

        Ref<Integer> captured = cluster().put(1);
        assertMentions(
                assertThrows(IllegalArgumentException.class, () -> cached.submit(() -> captured.get())),
                "pass a ref as an argument");
    }
}
