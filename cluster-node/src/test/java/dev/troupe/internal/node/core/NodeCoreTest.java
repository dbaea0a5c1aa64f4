package dev.troupe.internal.node.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeCoreTest {
    private static final NodeId NODE = new NodeId(1);
    private static final LedgerId LEDGER = new LedgerId(1, new NodeId(9));
    private static final LedgerId NEXT_LEDGER = new LedgerId(2, new NodeId(8));
    private static final JobId JOB = new JobId(7);
    private static final DriverRoute ROUTE = new DriverRoute(NODE, 1);

    private final List<NodeEffect> effects = new ArrayList<>();
    private final NodeCore core = new NodeCore(
            new NodeSpec(
                    NODE,
                    "n1",
                    "",
                    0,
                    false,
                    new Amounts(Map.of(Amounts.CPU, 80_000L, "GPU", 10_000L)),
                    Map.of(),
                    List.of("0"),
                    null),
            effects::add);
    private final Map<Address, Long> framesFrom = new HashMap<>();
    private long lastLease;

    private static Shape cpus(int count, boolean actor) {
        return new Shape(new Amounts(Map.of(Amounts.CPU, count * 10_000L)), actor, JvmProfile.SHARED);
    }

    private void from(Address address, ToNode message) {
        DriverRoute route = address instanceof JobId ? ROUTE : null;
        core.receive(new Frame(address, NODE, route, framesFrom.merge(address, 1L, Long::sum), 0, List.of(message)), 0);
        core.flush(0);
    }

    /** Returns null if the node refuses. */
    private ToJob.Leased grant(Shape shape) {
        LeaseId lease = new LeaseId(1, ++lastLease);
        List<Integer> gpus = shape.resources().get(Amounts.GPU) > 0 ? List.of(0) : List.of();
        from(LEDGER, new ToNode.Grant(new ToLedger.HeldLease(lease, JOB, shape, null, gpus, false), ROUTE, null));
        return told(JOB, ToJob.Leased.class).stream()
                .filter(leased -> leased.lease().equals(lease))
                .findFirst()
                .orElse(null);
    }

    private void block(ToJob.Leased leased, boolean blocked) {
        core.fromWorker(leased.worker(), List.of(new FromProcess.Blocked(leased.lease(), blocked)));
        core.flush(0);
    }

    private <T> List<T> told(Address address, Class<T> type) {
        return effects.stream()
                .flatMap(effect -> effect instanceof NodeEffect.Send(Frame frame)
                                && frame.to().equals(address)
                        ? frame.messages().stream()
                        : Stream.empty())
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    private WorkerId spareWorker() {
        core.startSpareWorker(List.of());
        return ((NodeEffect.StartWorker) effects.getLast()).worker();
    }

    @Test
    void theSpareWorkerGoesToTheFirstLeaseThatWantsAPlainJvmAndIsThenNotStopped() {
        WorkerId spare = spareWorker();
        Amounts cpu = cpus(1, false).resources();

        assertNotEquals(
                spare,
                grant(new Shape(cpu, false, JvmProfile.SHARED.withEnv("A", "b")))
                        .worker());
        assertNotEquals(
                spare,
                grant(new Shape(cpu, false, JvmProfile.SHARED.withJvmOptions(List.of("-ea"))))
                        .worker());
        assertNotEquals(
                spare,
                grant(new Shape(new Amounts(Map.of("GPU", 10_000L)), false, JvmProfile.SHARED))
                        .worker());
        assertEquals(spare, grant(cpus(1, false)).worker());
        assertNotEquals(spare, grant(cpus(1, true)).worker());
        core.stopSpareWorker();

        assertEquals(
                5,
                effects.stream()
                        .filter(NodeEffect.StartWorker.class::isInstance)
                        .count());
        assertEquals(
                0,
                effects.stream().filter(NodeEffect.StopWorker.class::isInstance).count());
    }

    @Test
    void noLeaseGetsASpareWorkerThatWasStoppedOrHasDied() {
        WorkerId stopped = spareWorker();
        core.stopSpareWorker();
        assertEquals(new NodeEffect.StopWorker(stopped, false), effects.getLast());
        assertNotEquals(stopped, grant(cpus(1, false)).worker());

        WorkerId dead = spareWorker();
        core.workerExited(dead, WorkerExit.of("was killed by signal 9"));
        assertNotEquals(dead, grant(cpus(1, true)).worker());
    }

    @Test
    void aSharedWorkerWithPropertiesThatItsJobHasLeftBehindEndsOnceIdle() {
        List<ToJob.Leased> rounds = new ArrayList<>();
        for (String round : List.of("1", "2")) {
            JvmProfile profile =
                    JvmProfile.SHARED.withJvmOptions(List.of(JvmProfile.inheritedProperty("round", round)));
            rounds.add(grant(new Shape(cpus(1, false).resources(), false, profile)));
            from(JOB, new ToNode.Return(rounds.getLast().lease()));
        }
        core.tick(WorkerPool.IDLE_MS);

        assertEquals(
                List.of(new NodeEffect.StopWorker(rounds.getFirst().worker(), true)),
                effects.stream().filter(NodeEffect.StopWorker.class::isInstance).toList());
    }

    @Test
    void theOldestIdleWorkerIsNotStoppedAsItGetsALeaseAgain() {
        List<WorkerId> workers = new ArrayList<>();
        // Eight may be idle, and the first is the oldest of them when its properties come back.
        for (int round = 0; round <= 9; round++) {
            JvmProfile profile = JvmProfile.SHARED.withJvmOptions(
                    List.of(JvmProfile.inheritedProperty("round", String.valueOf(round % 9))));
            ToJob.Leased leased = grant(new Shape(cpus(1, true).resources(), true, profile));
            workers.add(leased.worker());
            from(JOB, new ToNode.Return(leased.lease()));
        }

        assertEquals(workers.getFirst(), workers.getLast());
        assertEquals(
                List.of(),
                effects.stream().filter(NodeEffect.StopWorker.class::isInstance).toList());
    }

    @Test
    void aGrantThatDoesNotFitIsRefused() {
        grant(cpus(1, false));

        assertNull(grant(cpus(8, false)));
        assertEquals(List.of(new ToLedger.LeaseEnded(new LeaseId(1, 2))), told(LEDGER, ToLedger.LeaseEnded.class));
    }

    @Test
    void oneLentAndSevenFreeCpusRunAnEightCpuChild() {
        block(grant(cpus(1, false)), true);

        assertNotNull(grant(cpus(8, false)));
    }

    @Test
    void nothingButCpusIsLent() {
        Shape gpu = new Shape(new Amounts(Map.of(Amounts.CPU, 10_000L, "GPU", 10_000L)), false, JvmProfile.SHARED);
        block(grant(gpu), true);

        assertNull(grant(gpu));
    }

    @Test
    void aLenderThatResumesRecallsOnlyAsManyOfTheYoungestBorrowersAsItMust() {
        ToJob.Leased lender = grant(cpus(2, false));
        block(lender, true);
        List<LeaseId> borrowers = IntStream.range(0, 8)
                .mapToObj(_ -> grant(cpus(1, false)).lease())
                .toList();

        block(lender, false);
        block(lender, true);
        block(lender, false);

        assertEquals(
                List.of(new ToJob.Recall(borrowers.get(7)), new ToJob.Recall(borrowers.get(6))),
                told(JOB, ToJob.Recall.class));
    }

    @Test
    void anActorLendsToTasksButNotToAnotherActorWhichCouldNeverGiveWay() {
        block(grant(cpus(8, true)), true);

        assertNull(grant(cpus(1, true)));
        assertNotNull(grant(cpus(8, false)));
    }

    @Test
    void tasksShareOneWorkerActorsAnotherAndIsolatedWorkHasItsOwn() {
        Shape task = cpus(1, false);
        List<WorkerId> workers = Stream.of(task, task, cpus(1, true), task.asIsolated(), task.asIsolated())
                .map(shape -> grant(shape).worker())
                .toList();

        assertEquals(workers.get(0), workers.get(1));
        assertEquals(4, Set.copyOf(workers).size());
    }

    @Test
    void theLeasesOfAWorkerEndWithItEvenIfTheyAreLent() {
        ToJob.Leased leased = grant(cpus(8, false));
        block(leased, true);

        core.workerExited(leased.worker(), WorkerExit.of("exited"));

        assertNotNull(grant(cpus(8, false)));
        assertNull(grant(cpus(1, false)));
        assertEquals(1, told(JOB, ToJob.WorkerLost.class).size());
    }

    private List<ToJob.Loss> losses(long nowMs) {
        core.tick(nowMs);
        core.flush(nowMs);
        return told(JOB, ToJob.WorkerLost.class).stream()
                .distinct()
                .map(ToJob.WorkerLost::loss)
                .toList();
    }

    @Test
    void workersThatGetSigtermWithTheirNodeAreNotChargedWhicheverHearsFirst() {
        List<WorkerId> workers = Stream.generate(
                        () -> grant(cpus(1, false).asIsolated()).worker())
                .limit(3)
                .toList();

        core.workerExited(workers.get(0), new WorkerExit(WorkerExit.Cause.SIGTERM, "was killed by signal 15", ""));
        assertEquals(List.of(), losses(0));
        core.noticeGiven(30_000, 0);
        core.workerExited(
                workers.get(1), new WorkerExit(WorkerExit.Cause.SIGTERM, "was killed by signal 15", "last words"));
        core.workerExited(workers.get(2), WorkerExit.of("was killed by signal 11"));

        assertEquals(List.of(ToJob.Loss.EVICTED, ToJob.Loss.EVICTED, ToJob.Loss.CRASHED), losses(0));
    }

    @Test
    void aWorkerThatGetsSigtermAloneHasCrashedAndIsGivenNoMoreWork() {
        WorkerId worker = grant(cpus(1, false)).worker();

        core.workerExited(worker, new WorkerExit(WorkerExit.Cause.SIGTERM, "was killed by signal 15", ""));

        assertNotEquals(worker, grant(cpus(1, false)).worker());
        assertEquals(List.of(), losses(0));
        assertEquals(List.of(ToJob.Loss.CRASHED), losses(Preemption.NOTICE_WAIT_MS));
    }

    private <T> List<T> done(Class<T> type) {
        return effects.stream().filter(type::isInstance).map(type::cast).toList();
    }

    private static Shape gpu(long share, String variant) {
        return new Shape(new Amounts(Map.of(Amounts.GPU, share)), false, JvmProfile.SHARED.withEnv("VARIANT", variant));
    }

    private List<WorkerId> started() {
        return done(NodeEffect.StartWorker.class).stream()
                .map(NodeEffect.StartWorker::worker)
                .toList();
    }

    @Test
    void workersExitInOrderWhenIdleAndWithTheirJobButNotWhenTheyIgnoreAnInterrupt() {
        ToJob.Leased idle = grant(cpus(1, false).asIsolated());
        ToJob.Leased stubborn = grant(cpus(1, false));
        ToJob.Leased actor = grant(cpus(1, true));

        from(JOB, new ToNode.Return(idle.lease()));
        core.tick(WorkerPool.IDLE_MS);
        from(JOB, new ToNode.EndWorker(stubborn.worker()));
        from(LEDGER, new ToNode.JobEnded(JOB, "it ended"));

        assertEquals(
                List.of(
                        new NodeEffect.StopWorker(idle.worker(), true),
                        new NodeEffect.StopWorker(stubborn.worker(), false),
                        new NodeEffect.StopWorker(actor.worker(), true)),
                done(NodeEffect.StopWorker.class));
    }

    @Test
    void outputIsHeldBackWhileItsJobLagsAndNoneIsDropped() {
        WorkerId worker = grant(cpus(1, false)).worker();
        int pieces = 3000;
        for (int i = 0; i < pieces; i++) {
            core.workerWrote(worker, false, "line\n");
            core.flush(0);
        }
        assertTrue(done(NodeEffect.ResumeOutput.class).size() < pieces);

        for (int round = 0; round < 3; round++) {
            long last = done(NodeEffect.Send.class).stream()
                    .filter(send -> send.frame().to().equals(JOB))
                    .mapToLong(send -> send.frame().number())
                    .max()
                    .orElseThrow();
            core.receive(new Frame(JOB, NODE, ROUTE, 0, last, List.of()), 0);
            core.flush(0);
        }

        assertEquals(pieces, done(NodeEffect.ResumeOutput.class).size());
        assertEquals(pieces, told(JOB, ToJob.FromWorker.class).size());
    }

    @Test
    void aWorkerIsKilledOnlyAfterAnUnbrokenRunOfProbesWithNoSignOfLife() {
        WorkerId worker = grant(cpus(1, false)).worker();
        for (int probe = 1; probe < 2 * WorkerPool.FROZEN_PROBES; probe++) {
            core.workersProbed(Map.of(worker, probe == WorkerPool.FROZEN_PROBES));
        }
        assertEquals(List.of(), done(NodeEffect.StopWorker.class));

        core.workersProbed(Map.of(worker, false));

        assertEquals(List.of(new NodeEffect.StopWorker(worker, false)), done(NodeEffect.StopWorker.class));
        assertTrue(causeOfExit(worker).contains("frozen"));
        assertEquals(
                List.of(true, false, true),
                told(JOB, ToJob.Frozen.class).stream().map(ToJob.Frozen::frozen).toList());
    }

    private String causeOfExit(WorkerId worker) {
        core.workerExited(worker, WorkerExit.of("was killed by signal 9"));
        core.flush(0);
        return told(JOB, ToJob.WorkerLost.class).getLast().cause();
    }

    private void memoryLeft(long mib, Map<WorkerId, Long> mibHeld, long nowMs) {
        Map<WorkerId, Long> bytes = new HashMap<>(mibHeld);
        bytes.replaceAll((_, held) -> held << 20);
        core.memoryRunsOut(new MemoryUse("its cgroup", 2000L << 20, mib << 20), bytes, List.of(), nowMs);
        core.flush(nowMs);
    }

    @Test
    void theLargestRetriableWorkerGoesFirstAndTheNextOnlyIfThatDidNotHelp() {
        WorkerId actor = grant(cpus(1, true)).worker();
        ToJob.Leased once = grant(cpus(1, false).asIsolated());
        WorkerId large = grant(cpus(1, false)).worker();
        WorkerId tiny = grant(cpus(1, false).asIsolated()).worker();
        from(JOB, new ToNode.Retriable(once.lease(), false));
        Map<WorkerId, Long> all = Map.of(actor, 700L, once.worker(), 600L, large, 400L, tiny, 30L);

        memoryLeft(50, all, 0);
        memoryLeft(50, all, 5000);
        assertEquals(List.of(new NodeEffect.StopWorker(large, false)), done(NodeEffect.StopWorker.class));
        assertTrue(causeOfExit(large)
                .contains("out of memory: its cgroup had 50 of 2000 MiB left, and the worker held 400"));

        Map<WorkerId, Long> rest = Map.of(actor, 1100L, once.worker(), 600L, tiny, 30L);
        memoryLeft(50, rest, 5100);
        assertEquals(1, done(NodeEffect.StopWorker.class).size());
        memoryLeft(50, rest, 5000 + MemoryGuard.SETTLE_MS);
        assertEquals(actor, done(NodeEffect.StopWorker.class).getLast().worker());
    }

    @Test
    void aCommandIsEndedAloneUnlessItsWorkerHoldsMore() {
        WorkerId worker = grant(cpus(1, false)).worker();
        MemoryUse use = new MemoryUse("its cgroup", 2000L << 20, 50L << 20);
        RunningCommand small = new RunningCommand(worker, 11, 100L << 20);
        List<RunningCommand> both = List.of(small, new RunningCommand(worker, 12, 900L << 20));

        core.memoryRunsOut(use, Map.of(worker, 1200L << 20), both, 0);
        core.memoryRunsOut(use, Map.of(worker, 1200L << 20), both, 5000);
        assertEquals(
                List.of(12L),
                done(NodeEffect.KillCommand.class).stream()
                        .map(NodeEffect.KillCommand::pid)
                        .toList());
        assertEquals(List.of(), done(NodeEffect.StopWorker.class));

        core.memoryRunsOut(use, Map.of(worker, 1200L << 20), List.of(small), 6000);
        assertEquals(List.of(new NodeEffect.StopWorker(worker, false)), done(NodeEffect.StopWorker.class));
    }

    @Test
    void aJobIsWarnedOfItsWorkersGrowthAndOfItsEnd() {
        WorkerId worker = grant(cpus(1, false)).worker();

        memoryLeft(900, Map.of(worker, 500L), 0);
        memoryLeft(700, Map.of(worker, 700L), 100);
        core.memoryIsAmple();
        core.flush(200);

        assertEquals(
                List.of(true, false),
                told(JOB, ToJob.Overrunning.class).stream()
                        .map(news -> news.how() != null)
                        .toList());
        assertEquals(List.of(), done(NodeEffect.StopWorker.class));
    }

    @Test
    void noWorkerPaysForMemoryThatOtherProgramsHold() {
        memoryLeft(10, Map.of(grant(cpus(1, false)).worker(), 40L), 0);

        assertEquals(List.of(), done(NodeEffect.StopWorker.class));
    }

    @Test
    void aGpuIsClearedOfIdleJvmsBeforeOtherWorkStartsOnIt() {
        ToJob.Leased first = grant(gpu(10_000, "a"));
        from(JOB, new ToNode.Return(first.lease()));
        ToJob.Leased same = grant(gpu(10_000, "a"));
        assertEquals(first.worker(), same.worker());
        from(JOB, new ToNode.Return(same.lease()));

        ToJob.Leased half = grant(gpu(5_000, "a"));
        ToJob.Leased other = grant(gpu(5_000, "b"));
        from(JOB, new ToNode.Introduce(new Code(List.of()), JvmProfile.SHARED));
        from(JOB, new ToNode.Deliver(other.worker(), List.of(new ToProcess.Collect())));
        core.codeFetched(JOB, List.of());
        assertEquals(List.of(new NodeEffect.StopWorker(first.worker(), true)), done(NodeEffect.StopWorker.class));
        assertEquals(List.of(first.worker()), started());
        assertEquals(List.of(), done(NodeEffect.TellWorker.class));

        core.workerExited(first.worker(), WorkerExit.of("exited"));
        assertEquals(List.of(first.worker(), half.worker(), other.worker()), started());
        assertEquals(
                List.of(new ToProcess.Collect()),
                done(NodeEffect.TellWorker.class).getLast().messages());
    }

    @Test
    void aNewLedgerIsToldTheLeasesAndTheOldOneCanGrantNoMore() {
        ToJob.Leased leased = grant(cpus(1, false));
        block(leased, true);

        from(NEXT_LEDGER, new ToNode.Hello());

        assertEquals(
                List.of(new ToLedger.HeldLease(leased.lease(), JOB, leased.shape(), null, List.of(), true)),
                told(NEXT_LEDGER, ToLedger.Report.class).getFirst().leases());
        assertNull(grant(cpus(1, false)));
    }

    @Test
    void aNewLedgerIsToldOfADriverThatLeftBeforeTheNodeHeardOfIt() {
        from(LEDGER, new ToNode.Hello());
        core.driverAttached(JOB, 1);
        core.driverDetached(JOB, 1, 0);

        from(NEXT_LEDGER, new ToNode.Hello());

        assertEquals(List.of(new ToLedger.Detached(JOB, ROUTE, 0)), told(NEXT_LEDGER, ToLedger.Detached.class));
    }

    @Test
    void aGuestWhoseCodeCannotBeFetchedHasItsCallsFailedAndIsNotToldThatTheActorIsLost() {
        ToJob.Leased actor = grant(cpus(0, true));
        JobId guest = new JobId(8);
        RefId captured = new RefId(8, 0, 1);
        Payload.Inline function = new Payload.Inline(new byte[1], List.of(captured));
        from(guest, new ToNode.Introduce(new Code(List.of()), JvmProfile.SHARED));
        from(
                guest,
                new ToNode.Deliver(
                        actor.worker(),
                        List.of(new ToProcess.Invoke(
                                actor.lease(),
                                captured.plus(1),
                                function,
                                List.of(),
                                Invocation.Form.VALUE,
                                0,
                                Map.of()))));

        for (int i = 0; i < 200; i++) {
            core.codeFailed(guest, "no source answers", 0);
        }
        core.flush(0);

        List<FromProcess> reports =
                told(guest, ToJob.FromWorker.class).getFirst().messages();
        assertInstanceOf(
                Failure.class,
                ((FromProcess.Finished) reports.getFirst()).outcomes().getFirst());
        assertEquals(new FromProcess.Release(captured, 1), reports.getLast());
        assertEquals(List.of(), told(guest, ToJob.WorkerLost.class));
    }
}
