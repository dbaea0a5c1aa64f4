package dev.troupe.internal.job;

import static dev.troupe.internal.job.Rig.CPU;
import static dev.troupe.internal.job.Rig.retries;
import static dev.troupe.internal.job.Rig.value;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TaskTimeoutException;
import dev.troupe.internal.channel.Core;
import dev.troupe.internal.job.Rig.Seat;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TaskLifecycleTest {
    private static final Failure INTERRUPTED = new Failure(Failure.Kind.TASK_FAILED, "it was interrupted");

    private final Rig rig = new Rig(1 << 20);

    @Test
    void aSharedCrashIsChargedToNobodyAndOnlyTheTaskThatCrashesAloneFails() {
        RefId guilty = rig.submit(retries(1));
        RefId neighbour = rig.submit(retries(1));
        rig.lease(1, 1, CPU);
        rig.crash(rig.lease(1, 1, CPU));
        assertEquals(2, rig.demandFor(CPU.asIsolated()));

        Seat first = rig.lease(1, 2, CPU.asIsolated());
        Seat second = rig.lease(1, 3, CPU.asIsolated());
        assertEquals(List.of(guilty), rig.sentTo(first));
        rig.crash(first);
        assertEquals(Map.of(), rig.outcomes);
        rig.crash(rig.lease(1, 4, CPU.asIsolated()));
        rig.finish(second, neighbour, Payload.NOTHING);

        assertEquals(Failure.Kind.WORKER_LOST, rig.failureOf(guilty));
        assertEquals(List.of(Payload.NOTHING), rig.outcomes.get(neighbour));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void aLeaseThatComesWhenNoWorkIsLeftIsNotAskedForAgain() {
        RefId task = rig.submit(retries(0));
        rig.crash(rig.lease(1, 1, CPU));
        assertEquals(Failure.Kind.WORKER_LOST, rig.failureOf(task));

        Seat late = rig.lease(1, 2, CPU);
        rig.pass(20);

        assertEquals(0, rig.demandFor(CPU));
        assertEquals(List.of(new ToNode.Return(late.lease())), rig.told(ToNode.Return.class));
    }

    @Test
    void aTaskWaitsForTheNodeOfItsLargeArgumentOnlyIfItCouldRunThere() {
        RefId argument = rig.submit(retries(1));
        Seat maker = rig.lease(1, 1, CPU);
        rig.finish(maker, argument, new Payload.Stored(rig.write(maker).blob(), 1 << 30, List.of(), List.of()));
        Shape fits = CPU.asIsolated();
        Shape tooLarge = CPU.with(CPU.resources().plus(CPU.resources()));
        rig.submit(new TaskOptions(fits, 1, List.of(), 0, null, 0), argument);
        RefId large = rig.submit(new TaskOptions(tooLarge, 1, List.of(), 0, null, 0), argument);

        assertEquals(List.of(), rig.sentTo(rig.lease(2, 2, fits)));
        assertEquals(List.of(large), rig.sentTo(rig.lease(2, 3, tooLarge)));
    }

    @Test
    void aBlockedTaskIsNoSuspect() {
        rig.submit(retries(1));
        Seat seat = rig.lease(1, 1, CPU);
        rig.worker(seat, new FromProcess.Blocked(seat.lease(), true));
        rig.crash(seat);

        assertEquals(0, rig.demandFor(CPU.asIsolated()));
        assertEquals(1, rig.sentTo(rig.lease(1, 2, CPU)).size());
    }

    @Test
    void aTaskThatTakesItsNodeDownByItsMemoryIsIsolatedAndThenCharged() {
        RefId task = rig.submit(retries(1));
        for (int node = 1; node <= 3; node++) {
            Seat seat = rig.lease(node, node, node == 1 ? CPU : CPU.asIsolated());
            assertEquals(List.of(task), rig.sentTo(seat));
            rig.from(seat.node(), new ToJob.Overrunning(seat.worker(), "it held a lot"));
            rig.from(Rig.LEDGER, new ToJob.NodeGone(seat.node(), ToJob.Loss.WITH_ITS_NODE));
        }

        String message = ((Failure) rig.outcomes.get(task).getFirst()).message();
        assertTrue(message.endsWith("node node-3 was lost as it ran out of memory: it held a lot"), message);
    }

    @Test
    void aShortageThatHasPassedIsNotCharged() {
        RefId task = rig.submit(new TaskOptions(CPU.asIsolated(), 1, List.of(), 0, null, 0));
        for (int node = 1; node <= 3; node++) {
            Seat seat = rig.lease(node, node, CPU.asIsolated());
            assertEquals(List.of(task), rig.sentTo(seat));
            rig.from(seat.node(), new ToJob.Overrunning(seat.worker(), "it held a lot"));
            rig.from(seat.node(), new ToJob.Overrunning(seat.worker(), null));
            rig.from(Rig.LEDGER, new ToJob.NodeGone(seat.node(), ToJob.Loss.WITH_ITS_NODE));
        }

        assertEquals(Map.of(), rig.outcomes);
    }

    @Test
    void aNodeIsToldOnlyWhenALeaseChangesBetweenRetriableTasksAndOthers() {
        List<RefId> tasks =
                List.of(rig.submit(retries(1)), rig.submit(retries(0)), rig.submit(retries(0)), rig.submit(retries(1)));
        Seat seat = rig.lease(1, 1, CPU);
        tasks.forEach(task -> rig.finish(seat, task, value(1)));

        assertEquals(
                List.of(new ToNode.Retriable(seat.lease(), false), new ToNode.Retriable(seat.lease(), true)),
                rig.told(ToNode.Retriable.class));
    }

    @Test
    void lostNodesUseUpNoRetry() {
        RefId task = rig.submit(retries(1));
        for (int node = 1; node <= 5; node++) {
            Seat seat = rig.lease(node, node, CPU);
            assertEquals(List.of(task), rig.sentTo(seat));
            rig.from(Rig.LEDGER, new ToJob.NodeGone(seat.node(), ToJob.Loss.WITH_ITS_NODE));
        }

        assertEquals(Map.of(), rig.outcomes);
    }

    @Test
    void aTaskBehindALongOneMovesOnlyOnceItsWorkerSaysThatItHasNotStarted() {
        RefId quick = rig.submit(retries(3));
        RefId slow = rig.submit(retries(3));
        RefId behind = rig.submit(retries(3));
        Seat busy = rig.lease(1, 1, CPU);
        rig.finish(busy, quick, value(1));
        assertEquals(List.of(quick, slow, behind), rig.sentTo(busy));

        rig.pass(JobLeases.REVOKE_AFTER_MS);
        Seat free = rig.lease(2, 2, CPU);
        assertEquals(List.of(new ToProcess.Revoke(busy.lease())), rig.told(ToProcess.Revoke.class));
        assertEquals(List.of(), rig.sentTo(free));
        rig.worker(busy, new FromProcess.Bounced(busy.lease(), behind));

        assertEquals(List.of(behind), rig.sentTo(free));
        assertEquals(0, rig.told(ToProcess.Run.class).getLast().attempt());
    }

    @Test
    void aTaskWithNoRetriesIsNeverPipelined() {
        RefId quick = rig.submit(retries(3));
        RefId next = rig.submit(retries(3));
        rig.submit(retries(0));
        Seat seat = rig.lease(1, 1, CPU);
        rig.finish(seat, quick, value(1));

        assertEquals(List.of(quick, next), rig.sentTo(seat));
    }

    enum Stage {
        AWAITING_ARGUMENTS,
        QUEUED,
        SENT,
        RUNNING,
        RETRYING
    }

    /** ray#46315. */
    @ParameterizedTest
    @EnumSource(Stage.class)
    void aCancelledTaskHasOneOutcomeAndLeavesNothing(Stage stage) {
        RefId argument = rig.submit(retries(3));
        RefId task = rig.submit(retries(3), argument);
        Seat seat = rig.lease(1, 1, CPU);
        if (stage == Stage.QUEUED) {
            rig.from(seat.node(), new ToJob.Recall(seat.lease()));
        }
        if (stage != Stage.AWAITING_ARGUMENTS) {
            rig.finish(seat, argument, value(1));
        }
        if (stage == Stage.RETRYING) {
            rig.crash(seat);
        }

        rig.driver(new FromProcess.Cancel(task));
        rig.driver(new FromProcess.Cancel(task));
        boolean out = stage == Stage.SENT || stage == Stage.RUNNING;
        assertEquals(out ? 1 : 0, rig.told(ToProcess.Interrupt.class).size());
        switch (stage) {
            case AWAITING_ARGUMENTS -> rig.finish(seat, argument, value(1));
            case SENT -> rig.worker(seat, new FromProcess.Bounced(seat.lease(), task));
            case RUNNING -> rig.finish(seat, task, rig.write(seat));
            case QUEUED, RETRYING -> {}
        }

        assertEquals(Failure.Kind.CANCELLED, rig.failureOf(task));
        assertEquals(List.of(), rig.sentTo(rig.lease(1, 2, CPU)));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void workThatIgnoresAnInterruptEndsItsJvmOnlyOnceNoTaskWithoutRetriesWouldBeLost() {
        RefId stubborn = rig.submit(retries(3));
        RefId once = rig.submit(retries(0));
        rig.lease(1, 1, CPU);
        Seat seat = rig.lease(1, 1, CPU);
        rig.driver(new FromProcess.Cancel(stubborn));
        rig.pass(2 * JobLeases.INTERRUPT_PATIENCE_MS);
        assertEquals(List.of(), rig.told(ToNode.EndWorker.class));

        rig.finish(seat, once, value(1));
        rig.pass(Core.TICK_MS);

        assertEquals(List.of(new ToNode.EndWorker(seat.worker())), rig.told(ToNode.EndWorker.class));
    }

    /** distributed#6689. */
    @Test
    void aLateFailureOfTheFirstAttemptIsIgnoredAfterTheSecondHasSucceeded() {
        RefId task = rig.submit(new TaskOptions(CPU, 1, List.of(TaskTimeoutException.class.getName()), 100, null, 0));
        Seat first = rig.lease(1, 1, CPU);
        rig.worker(first, new FromProcess.Started(first.lease(), task));
        rig.pass(200);
        rig.finish(rig.lease(2, 2, CPU), task, Payload.NOTHING);

        rig.finish(first, task, INTERRUPTED);
        rig.driver(new FromProcess.Watch(task));

        assertEquals(List.of(Payload.NOTHING, Payload.NOTHING), rig.outcomes.get(task));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void aDeadAttemptsChildrenAreCancelledUnlessTheirRefsEscaped() {
        RefId parent = rig.submit(retries(0));
        Seat seat = rig.lease(1, 1, CPU);
        rig.submitChild(seat, parent);
        RefId escaped = rig.submitChild(seat, parent);
        rig.worker(seat, Rig.task(rig.mint(seat.worker()), retries(3), null, escaped));
        rig.crash(seat);

        assertEquals(List.of(escaped), rig.sentTo(rig.lease(1, 2, CPU)));
        assertEquals(List.of(), rig.sentTo(rig.lease(1, 2, CPU)));
    }

    @Test
    void childrenThatTheirParentOnlyGatheredHaveNotEscaped() {
        RefId parent = rig.submit(retries(0));
        Seat seat = rig.lease(1, 1, CPU);
        RefId all = rig.mint(seat.worker());
        rig.worker(
                seat,
                new FromProcess.Gather(all, List.of(rig.submitChild(seat, parent), rig.submitChild(seat, parent))));
        rig.worker(seat, new FromProcess.Watch(all));
        rig.crash(seat);

        assertEquals(List.of(), rig.sentTo(rig.lease(1, 2, CPU)));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void childrenWhoseGatheringWasPassedOnHaveEscaped() {
        RefId parent = rig.submit(retries(0));
        Seat seat = rig.lease(1, 1, CPU);
        RefId child = rig.submitChild(seat, parent);
        RefId all = rig.mint(seat.worker());
        rig.worker(seat, new FromProcess.Gather(all, List.of(child)));
        rig.worker(seat, Rig.task(rig.mint(seat.worker()), retries(3), null, all));
        rig.crash(seat);

        assertEquals(List.of(child), rig.sentTo(rig.lease(1, 2, CPU)));
    }

    @Test
    void aChainOfAHundredThousandFailsWithoutADeepStack() {
        RefId head = rig.submit(retries(3));
        RefId last = head;
        for (int i = 0; i < 100_000; i++) {
            last = rig.submit(retries(3), last);
        }

        rig.finish(rig.lease(1, 1, CPU), head, INTERRUPTED);

        assertEquals(Failure.Kind.TASK_FAILED, rig.failureOf(last));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void aRefusalThatFindsItsTaskCancelledDoesNotLeaveTheNextUnanswered() {
        rig.driver(new FromProcess.Cancel(rig.submit(retries(3))));
        rig.from(Rig.LEDGER, new ToJob.Unfit(CPU, "no node has any"));
        rig.told.clear();

        rig.submit(retries(3));

        assertEquals(1, rig.demandFor(CPU));
    }
}
