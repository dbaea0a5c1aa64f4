package dev.troupe.internal.session;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.RefId;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BlockedThreadsTest {
    private final CountDownLatch end = new CountDownLatch(1);
    private final WorkContext work = work(true);

    private static WorkContext work(boolean onOwnThread) {
        return (WorkContext) Proxy.newProxyInstance(
                WorkContext.class.getClassLoader(),
                new Class<?>[] {WorkContext.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "equals" -> System.identityHashCode(self) == System.identityHashCode(arguments[0]);
                    case "hashCode" -> 0;
                    default -> onOwnThread;
                });
    }

    @AfterEach
    void letGo() {
        end.countDown();
    }

    private Thread parked(Callable<?> wait) {
        Thread thread = Thread.ofPlatform().daemon().start(new FutureTask<>(wait));
        while (LockSupport.getBlocker(thread) == null || thread.getState() == Thread.State.RUNNABLE) {
            Thread.onSpinWait();
        }
        return thread;
    }

    private Object forGood() throws InterruptedException {
        end.await();
        return null;
    }

    private void awaitRef(WorkContext owner, int number) {
        var ref = new BlockedThreads.Awaited(null, new RefState(new RefId(1, 1, number)));
        parked(() -> {
            WorkContext.setCurrent(owner);
            try (var _ = BlockedThreads.enter(() -> Stream.of(ref), Deadline.NEVER)) {
                return forGood();
            }
        });
    }

    /** Looks once a second, and returns the second at which each ref first counted. */
    private Map<RefId, Integer> firstSuspected(Thread thread) {
        Map<RefId, Integer> found = new HashMap<>();
        for (int second = 0; second < 100; second++) {
            for (BlockedThreads.Awaited ref : BlockedThreads.awaitedBy(work, thread, second * 1000L)) {
                found.putIfAbsent(ref.id(), second);
            }
        }
        return found;
    }

    @Test
    void aStalledThreadWaitsForWhatPoolsDoAfterAMinuteAndNeverForOtherWork() {
        awaitRef(null, 1);
        awaitRef(work(false), 2);
        awaitRef(work(true), 3);

        assertEquals(Map.of(), firstSuspected(Thread.currentThread()));
        assertEquals(Map.of(new RefId(1, 1, 1), 60, new RefId(1, 1, 2), 60), firstSuspected(parked(this::forGood)));
    }
}
