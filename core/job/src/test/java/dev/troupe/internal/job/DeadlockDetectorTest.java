package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DeadlockDetectorTest {
    private final Rig rig = new Rig(1 << 20);
    private final RefId parent = rig.submit(Rig.retries(3));
    private final Rig.LeasedWorker leased = rig.lease(1, 1, Rig.CPU);

    private void crowdedFor(long ms) {
        for (long passed = 0; passed <= ms; passed += 1000) {
            rig.from(Rig.LEDGER, new ToJob.Crowded(Rig.CPU));
            rig.pass(1000);
        }
    }

    private Stream<RefId> failed() {
        return rig.told(ToProcess.Resolved.class).stream()
                .filter(resolved -> resolved.outcome() instanceof Failure)
                .map(ToProcess.Resolved::id);
    }

    @Test
    void aChainWhoseNextChildOnlyItsOwnEndCouldMakeRoomForFailsAlone() {
        RefId unrelated = rig.submit(Rig.retries(3));
        RefId child = rig.submitChild(leased, parent);
        rig.worker(leased, new FromProcess.Blocked(leased.lease(), true));

        crowdedFor(DeadlockDetector.PATIENCE_MS);

        assertEquals(Failure.Kind.UNSCHEDULABLE, rig.failureOf(parent));
        assertEquals(List.of(child), failed().toList());
        assertNull(rig.outcomes.get(unrelated));
    }

    @Test
    void childrenWaitWhileSomethingRunsThatTheBlockedMayBeWaitingFor() {
        Shape other = Rig.CPU.asIsolated();
        rig.submit(new TaskOptions(other, 3, List.of(), 0, null, 0));
        rig.lease(2, 2, other);
        rig.submitChild(leased, parent);
        rig.worker(leased, new FromProcess.Blocked(leased.lease(), true));

        crowdedFor(10 * DeadlockDetector.PATIENCE_MS);

        assertEquals(List.of(), failed().toList());
    }

    @Test
    void aTaskOfTheDriverThatTheBlockedWaitForGetsTheRoomOfAChild() {
        RefId awaited = rig.submit(Rig.retries(3));
        rig.worker(leased, new FromProcess.Blocked(leased.lease(), true));

        crowdedFor(DeadlockDetector.PATIENCE_MS);

        assertEquals(1, rig.told(ToLedger.Demand.class).getLast().depth());
        assertNull(rig.outcomes.get(awaited));
    }
}
