package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Action;
import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskContext;
import dev.troupe.TaskFailedException;
import dev.troupe.TaskTimeoutException;
import dev.troupe.UnschedulableException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

class TaskFailuresTest extends OnEmbeddedCluster {
    private static int divide(int by) {
        return 1 / by;
    }

    @Test
    void aFailureHasTheRemoteStackAndThePlaceOfSubmission() {
        Ref<Integer> ref = cluster().task().named("divider").submit(() -> divide(0));

        var failure = assertThrows(TaskFailedException.class, ref::get);
        assertMentions(
                failure,
                "divider",
                "aFailureHasTheRemoteStackAndThePlaceOfSubmission(TaskFailuresTest.java:",
                "node local",
                "/ by zero");
        assertInstanceOf(ArithmeticException.class, failure.getCause());
        assertEquals("divide", failure.getCause().getStackTrace()[0].getMethodName());
    }

    @Test
    void aFailedArgumentFailsWhatDependsOnItWithoutRunningIt() {
        Signal ran = Signal.in(folder);
        Ref<Integer> broken = cluster().submit(() -> divide(0));
        List<Ref<?>> dependents = List.of(
                cluster().submit(_ -> ran.raise(), broken),
                cluster().task().after(broken).submit(ran::raise),
                Ref.all(List.of(broken)));

        for (Ref<?> dependent : dependents) {
            assertInstanceOf(
                    ArithmeticException.class,
                    assertThrows(TaskFailedException.class, dependent::get).getCause());
        }
        assertEquals(0, ran.count());
    }

    @Test
    void getAllThrowsAsSoonAsOneFails() {
        Signal never = Signal.in(folder);
        Ref<Void> endless = cluster().run(never::await);
        assertThrows(
                TaskFailedException.class,
                () -> Ref.getAll(List.of(endless, cluster().run(() -> divide(0)))));
        endless.cancel();
    }

    @Test
    void onlyTheExceptionsThatRetryOnNamesAreRetried() {
        Signal tries = Signal.in(folder);
        Task<Integer> flaky = () -> {
            if (tries.raise() % 4 != 0) {
                throw new NoSuchFileException("not yet");
            }
            return TaskContext.current().attempt();
        };

        assertEquals(
                3, cluster().task().retryOn(IOException.class).submit(flaky).get());
        assertThrows(
                TaskFailedException.class,
                cluster().task().retries(1).retryOn(IOException.class).submit(flaky)::get);
        assertEquals(6, tries.count());
        assertThrows(
                TaskFailedException.class,
                cluster().task().retryOn(ArithmeticException.class).submit(flaky)::get);
        assertEquals(7, tries.count());
    }

    @Test
    void aTimeoutInterruptsEachAttempt() {
        Signal never = Signal.in(folder);
        Signal interrupted = Signal.in(folder);
        Action waiting = () -> {
            try {
                never.await();
            } finally {
                interrupted.raise();
            }
        };
        Ref<Void> ref = cluster()
                .task()
                .timeout(Duration.ofMillis(50))
                .retries(1)
                .retryOn(TaskTimeoutException.class)
                .run(waiting);

        assertMentions(assertThrows(TaskTimeoutException.class, ref::get), "50 ms");
        Eventually.holds("both attempts were interrupted", () -> interrupted.count() == 2);
    }

    /** ray#46315. */
    @Test
    void aTaskCanBeCancelledInEveryState() throws InterruptedException {
        Cluster cluster = cluster();
        Signal never = Signal.in(folder);
        Signal started = Signal.in(folder);
        Signal ran = Signal.in(folder);
        Ref<Void> running = cluster.run(() -> {
            started.raise();
            never.await();
        });
        Ref<Void> retrying = cluster.task()
                .retries(Integer.MAX_VALUE)
                .retryOn(IOException.class)
                .run(() -> {
                    started.raise();
                    throw new IOException("again");
                });
        started.await(3);
        Ref<Long> queued = cluster.task().cpus(2).submit(ran::raise);
        Ref<Long> awaiting = cluster.submit(_ -> ran.raise(), running);
        Ref<Void> sent = cluster.task().cpus(0).isolated().run(never::await);

        for (Ref<?> ref : List.of(awaiting, queued, sent, retrying, running)) {
            ref.cancel();
            ref.cancel();
            assertThrows(CancelledException.class, ref::get);
        }
        Eventually.allIsFree(cluster);
        assertEquals(0, ran.count());
    }

    @Test
    void cancellingAFinishedTaskChangesNothing() {
        Ref<Integer> done = cluster().submit(() -> 1);
        done.get();
        done.cancel();
        assertEquals(1, done.get());
    }

    @Test
    void cancellingAParentInterruptsItsChildren() throws InterruptedException {
        Signal never = Signal.in(folder);
        Signal child = Signal.in(folder);
        Ref<Void> parent = cluster()
                .run(() -> Cluster.current()
                        .run(() -> {
                            child.raise();
                            try {
                                never.await();
                            } finally {
                                child.raise();
                            }
                        })
                        .get());
        child.await();

        parent.cancel();
        child.await(2);
        assertThrows(CancelledException.class, parent::get);
    }

    @Test
    void aTaskThatIgnoresItsCancellationLosesItsJvmAndItsNeighbourIsRunAgain() throws InterruptedException {
        Signal never = Signal.in(folder);
        Signal started = Signal.in(folder);
        Ref<Void> stubborn = cluster().run(() -> {
            started.raise();
            never.awaitStubbornly();
        });
        Ref<Integer> neighbour = cluster().task().retries(1).submit(() -> {
            started.raise();
            if (TaskContext.current().attempt() == 0) {
                never.await();
            }
            return TaskContext.current().attempt();
        });
        started.await(2);

        stubborn.cancel();
        assertEquals(1, neighbour.get());
    }

    static final class Awkward extends RuntimeException {
        private static final long serialVersionUID = 1;
        final Thread owner = Thread.currentThread();

        Awkward() {
            super("cannot travel");
        }
    }

    /** ray#21075. */
    @Test
    void anExceptionThatCannotBeSerializedArrivesAsText() {
        var failure = assertThrows(TaskFailedException.class, cluster().run(() -> {
            throw new Awkward();
        })::get);

        assertMentions(failure, Awkward.class.getName(), "cannot travel");
        assertTrue(failure.getCause().toString().contains("Awkward"));
        assertEquals(
                TaskFailuresTest.class.getName(),
                failure.getCause().getStackTrace()[0].getClassName());
    }

    /** ray#21075. */
    @Test
    void anExceptionWhoseClassTheDriverLacksArrivesAsText() throws IOException {
        Path source = Files.writeString(
                folder.resolve("Exotic.java"),
                "public class Exotic extends Exception { public Exotic() { super(\"rare\"); } }");
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()));
        Path classes = folder;

        var failure = assertThrows(TaskFailedException.class, cluster().run(() -> {
            try (URLClassLoader loader =
                    new URLClassLoader(new URL[] {classes.toUri().toURL()})) {
                throw loader.loadClass("Exotic")
                        .asSubclass(Exception.class)
                        .getConstructor()
                        .newInstance();
            }
        })::get);

        assertMentions(failure, "Exotic: rare");
        assertTrue(failure.getCause().toString().contains("Exotic: rare"));
        assertTrue(Stream.of(failure.getCause().getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(TaskFailuresTest.class.getName())));
    }

    record Settings(String name, Thread watcher) {}

    /** ray#23347. */
    @Test
    void aCaptureThatCannotTravelFailsAtSubmitNamingItsFieldAndClass() {
        Settings settings = new Settings("x", Thread.currentThread());
        assertMentions(
                assertThrows(SerializationException.class, () -> cluster().submit(() -> settings.name())),
                "watcher",
                "java.lang.Thread");
        assertEquals(1, cluster().submit(() -> 1).get());
    }

    @Test
    void aResultThatCannotTravelFailsItsTask() {
        assertMentions(
                assertThrows(
                        SerializationException.class,
                        cluster().submit(() -> new Settings("x", Thread.currentThread()))::get),
                "watcher");
    }

    @Test
    void aListOfTheWrongSizeFailsEveryRefOfSubmitMany() {
        for (Ref<Integer> ref : cluster().<Integer>submitMany(3, () -> List.of(1, 2))) {
            assertMentions(assertThrows(TaskFailedException.class, ref::get), "expects 3", "list of 2");
        }
    }

    @Test
    void whatNoNodeCouldHoldFailsAtOnceEveryTime() {
        for (int i = 0; i < 3; i++) {
            assertMentions(
                    assertThrows(
                            UnschedulableException.class,
                            cluster().task().cpus(3).submit(() -> 1)::get),
                    "3 CPU",
                    "has 2");
        }
        assertMentions(
                assertThrows(
                        UnschedulableException.class,
                        cluster().actor().resource("TPU", 1).spawn(Object::new).ready()::get),
                "TPU");
    }

    @Test
    void senselessOptionsAreRefusedByName() {
        TaskBuilder task = cluster().task();
        assertMentions(assertThrows(IllegalArgumentException.class, () -> task.cpus(-1)), "CPU", "-1");
        assertMentions(
                assertThrows(IllegalArgumentException.class, () -> task.resource("disk", Double.NaN)), "disk", "NaN");
        assertMentions(assertThrows(IllegalArgumentException.class, () -> task.retries(-1)), "retries");
        assertMentions(assertThrows(IllegalArgumentException.class, () -> task.timeout(Duration.ZERO)), "timeout");
        assertMentions(assertThrows(IllegalArgumentException.class, () -> task.jvmOptions("Xmx1g")), "Xmx1g");
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class, () -> cluster().actor().concurrency(0)),
                "concurrency");
    }
}
