package dev.troupe.internal.job;

import static dev.troupe.internal.job.Rig.CPU;
import static dev.troupe.internal.job.Rig.retries;
import static dev.troupe.internal.job.Rig.value;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TaskTimeoutException;
import dev.troupe.internal.channel.Core;
import dev.troupe.internal.job.Rig.LeasedWorker;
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

        LeasedWorker first = rig.lease(1, 2, CPU.asIsolated());
        LeasedWorker second = rig.lease(1, 3, CPU.asIsolated());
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

        LeasedWorker late = rig.lease(1, 2, CPU);
        rig.pass(20);

        assertEquals(0, rig.demandFor(CPU));
        assertEquals(List.of(new ToNode.Return(late.lease())), rig.told(ToNode.Return.class));
    }

    @Test
    void aTaskWaitsForTheNodeOfItsLargeArgumentOnlyIfItCouldRunThere() {
        RefId argument = rig.submit(retries(1));
        LeasedWorker maker = rig.lease(1, 1, CPU);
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
        LeasedWorker leased = rig.lease(1, 1, CPU);
        rig.worker(leased, new FromProcess.Blocked(leased.lease(), true));
        rig.crash(leased);

        assertEquals(0, rig.demandFor(CPU.asIsolated()));
        assertEquals(1, rig.sentTo(rig.lease(1, 2, CPU)).size());
    }

    @Test
    void aTaskThatTakesItsNodeDownByItsMemoryIsIsolatedAndThenCharged() {
        RefId task = rig.submit(retries(1));
        for (int node = 1; node <= 3; node++) {
            LeasedWorker leased = rig.lease(node, node, node == 1 ? CPU : CPU.asIsolated());
            assertEquals(List.of(task), rig.sentTo(leased));
            rig.from(leased.node(), new ToJob.Overrunning(leased.worker(), "it held a lot"));
            rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));
        }

        String message = ((Failure) rig.outcomes.get(task).getFirst()).message();
        assertTrue(message.endsWith("node node-3 was lost as it ran out of memory: it held a lot"), message);
    }

    @Test
    void aShortageThatHasPassedIsNotCharged() {
        RefId task = rig.submit(new TaskOptions(CPU.asIsolated(), 1, List.of(), 0, null, 0));
        for (int node = 1; node <= 3; node++) {
            LeasedWorker leased = rig.lease(node, node, CPU.asIsolated());
            assertEquals(List.of(task), rig.sentTo(leased));
            rig.from(leased.node(), new ToJob.Overrunning(leased.worker(), "it held a lot"));
            rig.from(leased.node(), new ToJob.Overrunning(leased.worker(), null));
            rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));
        }

        assertEquals(Map.of(), rig.outcomes);
    }

    @Test
    void aNodeIsToldOnlyWhenALeaseChangesBetweenRetriableTasksAndOthers() {
        List<RefId> tasks =
                List.of(rig.submit(retries(1)), rig.submit(retries(0)), rig.submit(retries(0)), rig.submit(retries(1)));
        LeasedWorker leased = rig.lease(1, 1, CPU);
        tasks.forEach(task -> rig.finish(leased, task, value(1)));

        assertEquals(
                List.of(new ToNode.Retriable(leased.lease(), false), new ToNode.Retriable(leased.lease(), true)),
                rig.told(ToNode.Retriable.class));
    }

    @Test
    void lostNodesUseUpNoRetry() {
        RefId task = rig.submit(retries(1));
        for (int node = 1; node <= 5; node++) {
            LeasedWorker leased = rig.lease(node, node, CPU);
            assertEquals(List.of(task), rig.sentTo(leased));
            rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));
        }

        assertEquals(Map.of(), rig.outcomes);
    }

    @Test
    void aTaskBehindALongOneMovesOnlyOnceItsWorkerSaysThatItHasNotStarted() {
        RefId quick = rig.submit(retries(3));
        RefId slow = rig.submit(retries(3));
        RefId behind = rig.submit(retries(3));
        LeasedWorker busy = rig.lease(1, 1, CPU);
        rig.finish(busy, quick, value(1));
        assertEquals(List.of(quick, slow, behind), rig.sentTo(busy));

        rig.pass(JobLeases.REVOKE_AFTER_MS);
        LeasedWorker free = rig.lease(2, 2, CPU);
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
        LeasedWorker leased = rig.lease(1, 1, CPU);
        rig.finish(leased, quick, value(1));

        assertEquals(List.of(quick, next), rig.sentTo(leased));
    }

    @Test
    void veryShortTasksLeaveInFullBatchesWithoutWaitingForAReport() {
        RefId first = rig.submit(retries(3));
        LeasedWorker leased = rig.lease(1, 1, CPU);
        rig.worker(leased, new FromProcess.Finished(leased.lease(), first, List.of(value(1)), 1));

        for (int i = 0; i < 200; i++) {
            rig.submit(retries(3));
        }
        assertEquals(2, rig.sentTo(leased).size());
        rig.submit(retries(3));

        assertEquals(202, rig.sentTo(leased).size());

        rig.submit(retries(3));
        assertEquals(202, rig.sentTo(leased).size());
        rig.core.driverWaits();
        rig.exchange();
        assertEquals(203, rig.sentTo(leased).size());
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
        LeasedWorker leased = rig.lease(1, 1, CPU);
        if (stage == Stage.QUEUED) {
            rig.from(leased.node(), new ToJob.Recall(leased.lease()));
        }
        if (stage != Stage.AWAITING_ARGUMENTS) {
            rig.finish(leased, argument, value(1));
        }
        if (stage == Stage.RETRYING) {
            rig.crash(leased);
        }

        rig.driver(new FromProcess.Cancel(task));
        rig.driver(new FromProcess.Cancel(task));
        boolean out = stage == Stage.SENT || stage == Stage.RUNNING;
        assertEquals(out ? 1 : 0, rig.told(ToProcess.Interrupt.class).size());
        switch (stage) {
            case AWAITING_ARGUMENTS -> rig.finish(leased, argument, value(1));
            case SENT -> rig.worker(leased, new FromProcess.Bounced(leased.lease(), task));
            case RUNNING -> rig.finish(leased, task, rig.write(leased));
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
        LeasedWorker leased = rig.lease(1, 1, CPU);
        rig.driver(new FromProcess.Cancel(stubborn));
        rig.pass(2 * JobLeases.INTERRUPT_PATIENCE_MS);
        assertEquals(List.of(), rig.told(ToNode.EndWorker.class));

        rig.finish(leased, once, value(1));
        rig.pass(Core.TICK_MS);

        assertEquals(List.of(new ToNode.EndWorker(leased.worker())), rig.told(ToNode.EndWorker.class));
    }

    /** distributed#6689. */
    @Test
    void aLateFailureOfTheFirstAttemptIsIgnoredAfterTheSecondHasSucceeded() {
        RefId task = rig.submit(new TaskOptions(CPU, 1, List.of(TaskTimeoutException.class.getName()), 100, null, 0));
        LeasedWorker first = rig.lease(1, 1, CPU);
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
        LeasedWorker leased = rig.lease(1, 1, CPU);
        rig.submitChild(leased, parent);
        RefId escaped = rig.submitChild(leased, parent);
        rig.worker(leased, Rig.task(rig.mint(leased.worker()), retries(3), null, escaped));
        rig.crash(leased);

        assertEquals(List.of(escaped), rig.sentTo(rig.lease(1, 2, CPU)));
        assertEquals(List.of(), rig.sentTo(rig.lease(1, 2, CPU)));
    }

    @Test
    void childrenThatTheirParentOnlyGatheredHaveNotEscaped() {
        RefId parent = rig.submit(retries(0));
        LeasedWorker leased = rig.lease(1, 1, CPU);
        RefId all = rig.mint(leased.worker());
        rig.worker(
                leased,
                new FromProcess.Gather(all, List.of(rig.submitChild(leased, parent), rig.submitChild(leased, parent))));
        rig.worker(leased, new FromProcess.Watch(all));
        rig.crash(leased);

        assertEquals(List.of(), rig.sentTo(rig.lease(1, 2, CPU)));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void childrenWhoseGatheringWasPassedOnHaveEscaped() {
        RefId parent = rig.submit(retries(0));
        LeasedWorker leased = rig.lease(1, 1, CPU);
        RefId child = rig.submitChild(leased, parent);
        RefId all = rig.mint(leased.worker());
        rig.worker(leased, new FromProcess.Gather(all, List.of(child)));
        rig.worker(leased, Rig.task(rig.mint(leased.worker()), retries(3), null, all));
        rig.crash(leased);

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
