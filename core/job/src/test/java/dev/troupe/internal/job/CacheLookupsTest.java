package dev.troupe.internal.job;

import static dev.troupe.internal.job.Rig.CPU;
import static dev.troupe.internal.job.Rig.retries;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CacheLookupsTest {
    private static final TaskOptions CACHED = retries(1).with(CPU, "key");

    private final Rig rig = new Rig(1 << 20);

    @Test
    void aTaskThatIsFoundAsksForNoResources() {
        RefId task = rig.submit(CACHED);
        rig.driver(new FromProcess.LookedUp(task, "entry", List.of(Payload.NOTHING)));

        assertEquals(List.of(Payload.NOTHING), rig.outcomes.get(task));
        assertEquals(List.of(), rig.told(ToLedger.Demand.class));
        rig.assertEmptyAfterRelease();
    }

    private Rig.LeasedWorker askFromANode(RefId task, int node) {
        Rig.LeasedWorker leased = rig.lease(node, node, CPU);
        rig.worker(leased, new FromProcess.Ask(1, new JobRequest.LookUp(task, Map.of("part", "digest"))));
        return leased;
    }

    @Test
    void whatIsFoundOnceTheNodeIsKnownIsTheResultWhateverTheAttemptReports() {
        RefId task = rig.submit(CACHED);
        rig.driver(new FromProcess.LookedUp(task, FromProcess.LookedUp.ASK_THE_NODE, List.of()));
        Rig.LeasedWorker leased = askFromANode(task, 1);

        rig.driver(new FromProcess.LookedUp(task, "entry", List.of(Payload.NOTHING)));
        rig.finish(leased, task, new Failure(Failure.Kind.TASK_FAILED, "it need not run"));

        assertEquals(List.of(Payload.NOTHING), rig.outcomes.get(task));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void resultsAreKeptForTheNodeThatMadeThemAndNotForOneThatWasLost() {
        RefId task = rig.submit(CACHED);
        rig.driver(new FromProcess.LookedUp(task, FromProcess.LookedUp.ASK_THE_NODE, List.of()));
        rig.from(Rig.LEDGER, new ToJob.NodeGone(askFromANode(task, 1).node(), ToJob.Loss.WITH_ITS_NODE));
        Rig.LeasedWorker second = askFromANode(task, 2);

        rig.driver(new FromProcess.LookedUp(task, "of the first node", List.of(Payload.NOTHING)));
        rig.driver(new FromProcess.LookedUp(task, "of the second node", List.of()));
        rig.worker(second, new FromProcess.Ask(2, new JobRequest.Keep(task, List.of(Rig.value(1)))));

        assertEquals(
                List.of("of the second node"),
                rig.told(ToProcess.Keep.class).stream()
                        .map(ToProcess.Keep::entry)
                        .toList());
    }

    @Test
    void whatIsFoundForACancelledTaskIsFreed() {
        RefId task = rig.submit(CACHED);
        rig.driver(new FromProcess.Cancel(task));
        BlobId blob = new BlobId(Rig.JOB, WorkerId.DRIVER, 99);
        rig.driver(new FromProcess.Writing(blob, Rig.LEDGER.node()));
        rig.driver(new FromProcess.LookedUp(
                task, "entry", List.of(new Payload.Stored(blob, 1 << 20, List.of(), List.of()))));

        assertEquals(Failure.Kind.CANCELLED, rig.failureOf(task));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void aTaskWhoseArgumentIsRebuiltWhileItQueuesIsLookedUpAgain() {
        RefId argument = rig.submit(retries(1));
        Rig.LeasedWorker first = rig.lease(1, 1, CPU);
        rig.finish(first, argument, rig.write(first));
        Shape other = CPU.asIsolated();
        RefId task = rig.submit(retries(1).with(other, "key"), argument);
        rig.driver(new FromProcess.LookedUp(task, "for the first value", List.of()));
        rig.from(Rig.LEDGER, new ToJob.NodeGone(first.node(), ToJob.Loss.WITH_ITS_NODE));
        rig.driver(new FromProcess.Watch(argument));
        Rig.LeasedWorker second = rig.lease(2, 2, CPU);
        rig.finish(second, argument, rig.write(second));

        Rig.LeasedWorker leased = rig.lease(2, 3, other);

        assertEquals(List.of(), rig.sentTo(leased));
        assertEquals(2, rig.told(ToProcess.LookUp.class).size());
    }
}
