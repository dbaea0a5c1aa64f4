package dev.troupe.internal.job;

import static dev.troupe.internal.job.Rig.CPU;
import static dev.troupe.internal.job.Rig.retries;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.job.Rig.LeasedWorker;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import org.junit.jupiter.api.Test;

class TaskLineageTest {
    private static RefId storedResult(Rig rig, LeasedWorker leased, RefId... arguments) {
        RefId task = rig.submit(retries(3), arguments);
        rig.finish(leased, task, rig.write(leased));
        return task;
    }

    @Test
    void aReleasedInputIsFreedAndIsRebuiltWhenTheResultThatNeedsItIsLost() {
        Rig rig = new Rig(1 << 20);
        LeasedWorker leased = rig.idleLease();
        RefId input = storedResult(rig, leased);
        RefId result = storedResult(rig, leased, input);
        rig.driver(new FromProcess.Release(input, 1));
        assertEquals(1, rig.told(ToNode.Free.class).size());

        rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));
        LeasedWorker other = rig.lease(2, 2, CPU);
        rig.finish(other, input, rig.write(other));
        rig.finish(other, result, rig.write(other));

        assertEquals(List.of(input, result), rig.sentTo(other));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void aRebuildReachesThroughAReleasedGatheringToItsParts() {
        Rig rig = new Rig(1 << 20);
        LeasedWorker leased = rig.idleLease();
        RefId part = storedResult(rig, leased);
        RefId all = rig.mint(WorkerId.DRIVER);
        rig.driver(new FromProcess.Gather(all, List.of(part)));
        RefId result = storedResult(rig, leased, all);
        rig.driver(new FromProcess.Release(part, 1));
        rig.driver(new FromProcess.Release(all, 1));

        rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));
        LeasedWorker other = rig.lease(2, 2, CPU);
        rig.finish(other, part, rig.write(other));
        rig.finish(other, result, rig.write(other));

        assertEquals(List.of(part, result), rig.sentTo(other));
        rig.assertEmptyAfterRelease();
    }

    @Test
    void atItsBoundLineageForgetsTheOldestTaskAndSaysSo() {
        Rig rig = new Rig(1000);
        LeasedWorker leased = rig.idleLease();
        RefId old = storedResult(rig, leased);
        RefId recent = storedResult(rig, leased);

        rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));
        rig.driver(new FromProcess.Watch(old));

        Failure lost = assertInstanceOf(Failure.class, rig.outcomes.get(old).getLast());
        assertEquals(Failure.Kind.OBJECT_LOST, lost.kind());
        assertTrue(lost.message().contains("node-1") && lost.message().contains("outgrew its bound"), lost.message());
        assertEquals(List.of(recent), rig.sentTo(rig.lease(2, 2, CPU)));
    }

    @Test
    void aCachedCopyBecomesThePrimaryInsteadOfARebuild() {
        Rig rig = new Rig(1 << 20);
        LeasedWorker leased = rig.idleLease();
        RefId task = storedResult(rig, leased);
        BlobId blob = ((Payload.Stored) rig.outcomes.get(task).getFirst()).blob();
        LeasedWorker other = rig.lease(2, 2, CPU);
        rig.from(other.node(), new ToJob.Copied(blob));

        rig.from(Rig.LEDGER, new ToJob.NodeGone(leased.node(), ToJob.Loss.WITH_ITS_NODE));

        assertEquals(List.of(new ToNode.Promote(blob)), rig.told(ToNode.Promote.class));
        assertEquals(List.of(), rig.sentTo(other));
    }

    @Test
    void aReleasedResultThatIsLostBeforeItsReportArrivesIsFreed() {
        Rig rig = new Rig(1 << 20);
        LeasedWorker leased = rig.idleLease();
        RefId task = rig.submit(retries(3));
        rig.driver(new FromProcess.Release(task, 1));
        Payload.Stored value = rig.write(leased);
        rig.from(leased.node(), new ToJob.Dropped(value.blob()));

        rig.finish(leased, task, value);

        rig.assertEmptyAfterRelease();
    }
}
