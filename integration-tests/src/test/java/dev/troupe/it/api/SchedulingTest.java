package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskContext;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SchedulingTest extends OnEmbeddedCluster {
    @Test
    void workOfAHigherPriorityStartsFirst() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal go = Signal.in(folder);
        Signal order = Signal.in(folder);
        TaskBuilder whole = cluster().task().cpus(2);
        whole.run(() -> {
            started.raise();
            go.await();
        });
        started.await();
        List<Ref<Long>> ranks = Stream.of(0, -5, 9, 3)
                .map(priority -> whole.priority(priority).submit(order::raise))
                .toList();

        go.raise();
        assertEquals(List.of(3L, 4L, 1L, 2L), Ref.getAll(ranks));
    }

    @Test
    void aLargeTaskIsNotStarvedByAStreamOfSmallOnes() {
        Cluster cluster = cluster();
        Deque<Ref<Void>> stream = new ArrayDeque<>();
        Runnable feed = () -> {
            while (stream.size() < 50) {
                stream.add(cluster.run(() -> Thread.sleep(10)));
            }
            stream.remove().get();
        };
        feed.run();
        Ref<Integer> large = cluster.task().cpus(2).submit(() -> 1);

        Eventually.holds("the large task has run", () -> {
            feed.run();
            return large.isDone();
        });
        assertEquals(1, large.get());
        Ref.getAll(stream);
    }

    @Test
    void aCpuThatIsLentAndBorrowedIsHeldOnce() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal go = Signal.in(folder);
        Ref<Void> parent = cluster().run(() -> {
            Cluster.current()
                    .task()
                    .cpus(2)
                    .run(() -> {
                        started.raise();
                        go.await();
                    })
                    .get();
        });
        started.await();
        Ref<Void> queued = cluster().task().cpus(1.5).run(() -> {});

        String why = queued.explain();
        go.raise();
        Ref.getAll(List.of(parent, queued));
        assertTrue(why.matches(".*held by.* tasks of job \\w+ '[^']+' \\(2\\).*"), why);
    }

    @Test
    void eachWorkerSeesOnlyItsOwnGpus() {
        Signal arrived = Signal.in(folder);
        Task<List<String>> meet = () -> {
            arrived.raise();
            arrived.await(3);
            assertEquals(String.join(",", TaskContext.current().gpuIds()), System.getenv("CUDA_VISIBLE_DEVICES"));
            return TaskContext.current().gpuIds();
        };
        TaskBuilder task = cluster().task().cpus(0);

        List<List<String>> seen = Ref.getAll(List.of(
                task.gpus(0.5).submit(meet),
                task.gpus(0.5).submit(meet),
                task.gpus(1).submit(meet)));
        assertEquals(seen.get(0), seen.get(1));
        assertEquals(Set.of(List.of("0"), List.of("1")), Set.of(seen.get(1), seen.get(2)));
        assertEquals(List.of(), task.submit(meet).get());
        assertMentions(assertThrows(IllegalArgumentException.class, () -> task.gpus(1.5)), "1.5");
    }

    @Test
    void aTaskThatExceedsItsMemoryIsNamed() {
        TaskBuilder small = cluster().task().named("hoarder").memory(64 << 20).retries(0);
        assertEquals(1_000_000, small.submit(() -> new long[1_000_000].length).get());
        assertMentions(
                assertThrows(WorkerLostException.class, small.submit(() -> new long[20_000_000].length)::get),
                "hoarder",
                "exceeded its memory of 67108864 bytes");
    }

    @Test
    void nodesAreChosenByNameAndLabel() {
        TaskBuilder task = cluster().task();
        assertEquals(
                1,
                task.onNode("local")
                        .label("zone", "!in(a, b)")
                        .spread()
                        .submit(() -> 1)
                        .get());
        assertMentions(
                assertThrows(UnschedulableException.class, task.onNode("mars").submit(() -> 1)::get),
                "no node is named 'mars'");
        assertMentions(
                assertThrows(
                        UnschedulableException.class,
                        task.label("zone", "in(a,b)").submit(() -> 1)::get),
                "zone=in(a,b)");
        for (String malformed : List.of("", "in(", "in()", "a,b", "!!a", "in(a,)")) {
            assertMentions(
                    assertThrows(IllegalArgumentException.class, () -> task.label("zone", malformed)),
                    "'" + malformed + "'",
                    "zone");
        }
    }

    @Test
    void aRefSaysWhatItIsWaitingFor() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal go = Signal.in(folder);
        TaskBuilder licensed = cluster().task().resource("licence", 1);
        Ref<Void> running = licensed.named("holder").run(() -> {
            started.raise();
            go.await();
        });
        started.await();
        Ref<Void> queued = licensed.run(() -> {});
        Ref<Integer> dependent = cluster().submit(_ -> 1, running);
        ActorHandle<String> actor = cluster().actor().resource("licence", 1).spawn(() -> "a");
        Ref<Integer> call = actor.call(String::length);

        assertEquals("task " + running.id() + " (holder) is running on node local.", running.explain());
        assertTrue(
                dependent.explain().endsWith("waits for its argument " + running.id() + ", from task holder."),
                dependent.explain());
        String shortage = "licence is short on 1 of the 1 node that could hold it, and is held by";
        assertTrue(
                queued.explain().contains(shortage)
                        && queued.explain()
                                .matches(".*tasks of job " + cluster().jobId() + " '\\w+\\.java' \\(1\\).*"),
                queued.explain());
        assertTrue(
                call.explain().matches("call .* waits for actor .*, which waits for 1 licence: " + shortage + ".*"),
                call.explain());

        actor.kill();
        go.raise();
        Ref.getAll(List.of(queued, dependent));
        assertTrue(queued.explain().contains("has finished"));
        assertTrue(call.explain().contains("was killed"));
    }
}
