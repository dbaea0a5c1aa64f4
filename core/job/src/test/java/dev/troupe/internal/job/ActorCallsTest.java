package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Checkpointed;
import dev.troupe.internal.job.Rig.LeasedWorker;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import org.junit.jupiter.api.Test;

class ActorCallsTest {
    private static final Shape ACTOR = new Shape(Amounts.NONE, true, JvmProfile.SHARED);

    private final Rig rig = new Rig(1 << 20);
    private final RefId actor = rig.mint(WorkerId.DRIVER);

    private static Invocation function(RefId... arguments) {
        return new Invocation(Rig.value(0), List.of(arguments), Invocation.Form.VALUE, "App.java");
    }

    private void spawn(int restarts, int callRetries) {
        rig.driver(new FromProcess.Spawn(
                actor, function(), new ActorOptions(ACTOR, restarts, callRetries, 1, null, false, 0)));
    }

    private LeasedWorker construct(int worker) {
        LeasedWorker leased = rig.lease(9, worker, ACTOR);
        rig.worker(leased, new FromProcess.Constructed(leased.lease(), List.of()));
        return leased;
    }

    private RefId call(RefId... arguments) {
        RefId id = rig.mint(WorkerId.DRIVER);
        rig.driver(new FromProcess.Call(id, new ActorAddress(actor, null), function(arguments), null));
        return id;
    }

    private List<RefId> invoked() {
        return rig.told(ToProcess.Invoke.class).stream()
                .map(ToProcess.Invoke::id)
                .toList();
    }

    @Test
    void aCallThatMayHaveStartedFailsWithItsIncarnationAndLaterOnesReachTheNext() {
        spawn(1, 0);
        LeasedWorker first = construct(10);
        RefId lost = call();
        rig.crash(first);
        RefId later = call();
        construct(11);

        assertEquals(Failure.Kind.ACTOR_DIED, rig.failureOf(lost));
        assertEquals(List.of(lost, later), invoked());
    }

    @Test
    void aRetriedCallKeepsItsPlace() {
        spawn(1, 1);
        LeasedWorker first = construct(10);
        RefId retried = call();
        RefId later = call();
        rig.crash(first);
        construct(11);

        assertEquals(List.of(retried, retried, later), invoked());
    }

    @Test
    void aCallThatLostItsArgumentDoesNotHoldBackTheCallOfTheTaskThatRebuildsIt() {
        spawn(0, 0);
        RefId argument = rig.submit(Rig.retries(3));
        LeasedWorker maker = rig.lease(1, 1, Rig.CPU);
        rig.finish(maker, argument, rig.write(maker));
        RefId waiting = call(argument);
        RefId behind = call();
        rig.from(Rig.LEDGER, new ToJob.NodeGone(maker.node(), ToJob.Loss.WITH_ITS_NODE));
        LeasedWorker home = construct(10);

        LeasedWorker rebuilder = rig.lease(2, 2, Rig.CPU);
        RefId needed = rig.mint(rebuilder.worker());
        rig.worker(
                rebuilder,
                new FromProcess.Call(needed, new ActorAddress(actor, null), function(), new AttemptId(argument, 1)));
        assertEquals(List.of(needed), invoked());
        rig.finish(home, needed, Payload.NOTHING);
        rig.finish(rebuilder, argument, rig.write(rebuilder));

        assertEquals(List.of(needed, waiting, behind), invoked());
    }

    /** Kills a second actor in the worker, which never stops. */
    private LeasedWorker killStubbornNeighbour(int worker) {
        RefId stubborn = rig.mint(WorkerId.DRIVER);
        rig.driver(new FromProcess.Spawn(stubborn, function(), new ActorOptions(ACTOR, 0, 0, 1, null, false, 0)));
        LeasedWorker leased = construct(worker);
        rig.driver(new FromProcess.Kill(stubborn));
        rig.pass(2 * JobLeases.INTERRUPT_PATIENCE_MS);
        return leased;
    }

    @Test
    void aKilledActorThatRunsOnGivesUpItsLeaseAndCostsItsNeighbourNothing() {
        spawn(1, 0);
        construct(10);

        LeasedWorker stubborn = killStubbornNeighbour(10);

        assertEquals(List.of(new ToNode.RetireWorker(stubborn.worker())), rig.told(ToNode.RetireWorker.class));
        assertEquals(List.of(new ToNode.Return(stubborn.lease())), rig.told(ToNode.Return.class));
        assertEquals(List.of(), rig.told(ToNode.EndWorker.class));
        assertEquals(List.of(call()), invoked());
    }

    @Test
    void aCheckpointedNeighbourWithoutRestartsMovesAwayOnceItsConcurrentCallsAreOver() {
        rig.driver(new FromProcess.Spawn(actor, function(), new ActorOptions(ACTOR, 0, 0, 2, null, false, 0)));
        LeasedWorker old = rig.lease(9, 10, ACTOR);
        rig.worker(old, new FromProcess.Constructed(old.lease(), List.of(Checkpointed.class.getName())));
        RefId running = call();
        killStubbornNeighbour(10);
        assertEquals(List.of(), rig.told(ToProcess.Save.class));

        rig.finish(old, running, Payload.NOTHING);
        rig.pass(100);
        RefId later = call();
        Payload state = Rig.value(6);
        rig.finish(old, actor, state);
        rig.worker(old, new FromProcess.Stopped(old.lease()));
        construct(11);

        assertEquals(
                state,
                rig.told(ToProcess.Construct.class)
                        .getLast()
                        .arguments()
                        .getLast()
                        .value());
        assertEquals(List.of(running, later), invoked());
    }
}
