package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.job.Rig.LeasedWorker;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FrozenWorkerTest {
    private final Rig rig = new Rig(Long.MAX_VALUE);
    private final RefId task = rig.submit(new TaskOptions(Rig.CPU, 3, List.of(), 3000, null, 0));
    private final LeasedWorker leased = rig.lease(1, 1, Rig.CPU);

    @Test
    void theTimeoutOfATaskThatCannotStartRunsFromTheFreeze() {
        rig.pass(10_000);
        rig.from(leased.node(), new ToJob.Frozen(leased.worker(), true));
        rig.pass(900);
        assertEquals(Map.of(), rig.outcomes);

        rig.pass(200);

        assertEquals(Failure.Kind.TIMED_OUT, rig.failureOf(task));
    }

    @Test
    void afterAThawTheTimeoutWaitsForTheStartAgain() {
        rig.from(leased.node(), new ToJob.Frozen(leased.worker(), true));
        rig.pass(1000);
        rig.from(leased.node(), new ToJob.Frozen(leased.worker(), false));

        rig.pass(10_000);

        assertEquals(Map.of(), rig.outcomes);
    }
}
