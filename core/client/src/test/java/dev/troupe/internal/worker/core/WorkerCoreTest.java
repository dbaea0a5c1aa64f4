package dev.troupe.internal.worker.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.troupe.internal.wire.DirectMessage;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Calls that wait for a lost argument or for a call of the job, which few of the simulator's seeds reach. */
class WorkerCoreTest implements WorkerCore.Effects, Execution.JobSender {
    private static final LeaseId LEASE = new LeaseId(1, 1);

    private final WorkerCore core = new WorkerCore(this);
    private int wakeUps;

    @Test
    void aCallThatStepsAsideHoldsBackOnlyItsOwnCallerAndIsWokenWhenThereIsRoom() {
        Execution constructor = add(new ToProcess.Construct(
                LEASE, new RefId(1, 0, 1), null, List.of(), 0, 1, false, null, false, false, false, null));
        Slot slot = constructor.slot();
        assertEquals(constructor, core.next(slot, 0));
        Execution first = call(2, 1);
        Execution second = call(3, 1);
        Execution other = call(4, 2);
        assertEquals(first, core.finish(constructor, 0, 0));

        assertTrue(core.stepAside(first, 0));
        assertEquals(other, core.next(slot, 0));
        assertFalse(core.stepBack(first));
        assertNull(core.finish(other, 0, 0));

        assertEquals(1, wakeUps);
        assertTrue(core.stepBack(first));
        assertEquals(second, core.finish(first, 0, 0));
    }

    @Test
    void aDirectCallWaitsForTheCallsThatTheJobHadSentBeforeIt() {
        Execution constructor = add(new ToProcess.Construct(
                LEASE, new RefId(1, 0, 1), null, List.of(), 0, 1, false, null, false, false, false, null));
        assertEquals(constructor, core.next(constructor.slot(), 0));
        RefId route = new RefId(1, 2, 1);
        assertTrue(core.admit(new ToProcess.Admit(LEASE, route, false)));
        ToProcess.Invoke direct =
                new ToProcess.Invoke(LEASE, new RefId(1, 2, 2), null, List.of(), Invocation.Form.VALUE, 2, Map.of());

        core.receive(new DirectMessage.Call(route, 1, direct), _ -> {});
        Execution earlier = call(2, 1);

        assertEquals(earlier, core.finish(constructor, 0, 0));
        assertEquals(direct, core.finish(earlier, 0, 0).work);
    }

    private Execution call(int number, int caller) {
        return add(new ToProcess.Invoke(
                LEASE, new RefId(1, 0, number), null, List.of(), Invocation.Form.VALUE, caller, Map.of()));
    }

    private Execution add(ToProcess.Work work) {
        Execution execution = executionOf(this, work);
        core.add(execution, 0);
        return execution;
    }

    @Override
    public Execution executionOf(Execution.JobSender job, ToProcess.Work work) {
        return new Execution(job, work) {
            @Override
            protected boolean isPlain() {
                return true;
            }

            @Override
            protected List<Outcome> results() {
                return List.of(Payload.NOTHING);
            }

            @Override
            protected void abandonResults() {}

            @Override
            protected void dropRefs() {}

            @Override
            protected void interrupt(boolean fenced) {}
        };
    }

    @Override
    public void wakeReturning() {
        wakeUps++;
    }

    @Override
    public void giveUpSavingAfter(long nanos, Slot slot, long batch) {
        fail("the actor saves nothing");
    }

    @Override
    public void evict(Object actor, boolean killed) {
        fail("the actor is not stopped");
    }

    @Override
    public void send(FromProcess message) {}

    @Override
    public void report(FromProcess message) {}

    @Override
    public void tickSoon() {}
}
