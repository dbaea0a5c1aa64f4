package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.Action;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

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
