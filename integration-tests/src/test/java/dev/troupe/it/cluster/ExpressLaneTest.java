package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import dev.troupe.internal.session.Session;
import dev.troupe.testkit.TestCluster;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A driver's quick calls, one at a time, which go past the node to its worker. */
@Tag("slow")
class ExpressLaneTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(Jobs.head("head").cpus(0), Jobs.node("a"));

    @TempDir
    Path folder;

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    /** Calls until a hundred more calls have taken a lane. */
    private static void getOntoLane(Cluster cluster, Runnable call) throws ReflectiveOperationException {
        Object dialed = field(Session.portOf(cluster), "dialed");
        long enough = (long) field(dialed, "uses") + 100;
        while ((long) field(dialed, "uses") < enough) {
            call.run();
        }
    }

    @Test
    void anActorsCallsRunOnceAndInOrderAsTheyLeaveTheLaneAndComeBack() throws Exception {
        Cluster cluster = Jobs.connect(nodes);
        ActorHandle<AtomicInteger> actor = cluster.spawn(() -> new AtomicInteger());
        AtomicInteger made = new AtomicInteger();
        Runnable count = () -> assertEquals(
                made.incrementAndGet(),
                actor.call(AtomicInteger::incrementAndGet).get());

        getOntoLane(cluster, count);
        for (int i = 0; i < 1000; i++) {
            int before = made.getAndIncrement();
            actor.run(it -> it.compareAndSet(before, before + 1));
        }
        getOntoLane(cluster, count);
        assertEquals(1 << 20, actor.call(_ -> new byte[1 << 20]).get().length);
        getOntoLane(cluster, count);
        assertThrows(
                TaskFailedException.class,
                () -> actor.call(_ -> Integer.parseInt("x")).get());
        getOntoLane(cluster, count);
        assertThrows(
                ActorDiedException.class,
                () -> actor.run(_ -> Runtime.getRuntime().halt(1)).get());
    }

    @Test
    void aTaskThatCameByTheLaneCanWaitForItsChildAndBeCancelled() throws Exception {
        Cluster cluster = Jobs.connect(nodes);
        TaskBuilder once = cluster.task().retries(0);
        Runnable quick = () -> assertEquals(1, once.submit(() -> 1).get());

        getOntoLane(cluster, quick);
        assertEquals(
                2, once.submit(() -> Cluster.current().submit(() -> 2).get()).get());
        getOntoLane(cluster, quick);
        Path started = folder.resolve("started");
        Ref<Void> endless = once.run(() -> {
            assertTrue(started.toFile().createNewFile());
            Thread.currentThread().join();
        });
        TestCluster.await("the task has started", started.toFile()::exists);
        endless.cancel();
        assertThrows(CancelledException.class, endless::get);
        getOntoLane(cluster, quick);
    }
}
