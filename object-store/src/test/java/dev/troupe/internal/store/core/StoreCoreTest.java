package dev.troupe.internal.store.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.store.core.StoreEffect.Grant;
import dev.troupe.internal.store.core.StoreEffect.Press;
import dev.troupe.internal.store.core.StoreEffect.Refuse;
import dev.troupe.internal.store.core.StoreEffect.Reserve;
import dev.troupe.internal.store.core.StoreEffect.Spill;
import dev.troupe.internal.store.core.StoreEvent.Freed;
import dev.troupe.internal.store.core.StoreEvent.ReadAsked;
import dev.troupe.internal.store.core.StoreEvent.TimePassed;
import dev.troupe.internal.store.core.StoreEvent.WorkDone;
import dev.troupe.internal.store.core.StoreEvent.WorkFailed;
import dev.troupe.internal.store.core.StoreEvent.WriteAsked;
import dev.troupe.internal.store.core.StoreEvent.WriteEnded;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StoreCoreTest {
    private static final JobId JOB = new JobId(7);
    private static final long UNIT = 32 << 20;

    private final StoreCore core =
            new StoreCore(new NodeId(1), new StoreLimits(2 * UNIT, 10 * UNIT, 5000, 8, UNIT), new Random(1));

    @Test
    void bytesAreSafeEveryWaitEndsAndAllRoomReturns() {
        for (long seed = 0; seed < 400; seed++) {
            try {
                World world = new World(seed);
                for (int i = 0; i < 300; i++) {
                    world.step();
                }
                world.assertEveryWaitEnds();
                world.assertAllRoomReturns();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e, e);
            }
        }
    }

    @Test
    void freedPagesAreReusedBeforeColdOnes() {
        store(1);
        core.handle(new Freed(List.of(blob(1))), 0);

        assertEquals(List.of(new Grant(2, new BlobLocation.Memory(0, UNIT))), write(2, 0));
    }

    @Test
    void viewsOfManyFreedBlobsAreAskedForBeforeMoreColdPagesAreUsed() {
        long large = 1L << 30;
        StoreCore roomy = new StoreCore(new NodeId(1), new StoreLimits(4 * large, 0, 5000, 8, UNIT), new Random(1));
        Stream.of(
                        new WriteAsked(1, blob(1), large),
                        new WorkDone(1, 0),
                        new WriteEnded(1),
                        new ReadAsked(10, blob(1), large, List.of(), false),
                        new Freed(List.of(blob(1))))
                .forEach(event -> roomy.handle(event, 0));

        assertEquals(
                List.of(new Press(List.of(JOB)), new StoreEffect.WakeAt(100)),
                roomy.handle(new WriteAsked(2, blob(2), UNIT), 0));
        assertEquals(
                List.of(new Grant(2, new BlobLocation.Memory(0, UNIT))), roomy.handle(new StoreEvent.Released(10), 30));
    }

    @Test
    void jobsGetAMomentBeforeTheFirstSpillButNotBeforeTheNext() {
        store(1);
        store(2);

        assertEquals(List.of(new Press(List.of(JOB)), new StoreEffect.WakeAt(100)), write(3, 0));
        assertEquals(List.of(new Spill(1, new BlobLocation.Memory(0, UNIT))), core.handle(new TimePassed(), 100));
        core.handle(new WorkDone(1, 0), 110);
        core.handle(new WriteEnded(3), 120);
        assertEquals(List.of(new Spill(2, new BlobLocation.Memory(UNIT, UNIT))), write(4, 130));
    }

    @Test
    void jobsWhoseGarbageMadeRoomAreAskedAgainSoon() {
        store(1);
        store(2);
        write(3, 0);
        assertEquals(
                List.of(new Grant(3, new BlobLocation.Memory(0, UNIT))), core.handle(new Freed(List.of(blob(1))), 20));

        assertTrue(write(4, 40).contains(new Press(List.of(JOB))));
    }

    @Test
    void memoryThatCannotGrowIsSpilledLikeMemoryThatIsFull() {
        store(1);
        write(2, 0);
        core.handle(new WorkFailed(2, StoreEvent.Fault.LOCAL, "No space left on device"), 0);

        assertEquals(List.of(new Spill(1, new BlobLocation.Memory(0, UNIT))), core.handle(new TimePassed(), 100));
        assertEquals(List.of(new Grant(2, new BlobLocation.Memory(0, UNIT))), core.handle(new WorkDone(1, 0), 110));
    }

    @Test
    void blobGoesToAFileWhenReadersPinTheMemory() {
        for (long number = 1; number <= 2; number++) {
            store(number);
            core.handle(new ReadAsked(10 + number, blob(number), UNIT, List.of(), false), 0);
        }
        write(3, 0);

        assertEquals(List.of(new Reserve(3, new BlobLocation.Disk(3, UNIT))), core.handle(new TimePassed(), 100));
    }

    @Test
    void blobThatCanNeverFitIsRefusedAtOnce() {
        List<StoreEffect> effects = core.handle(new WriteAsked(1, blob(1), 11 * UNIT), 0);

        assertTrue(assertInstanceOf(Refuse.class, effects.getFirst()).full());
    }

    @Test
    void writeThatIsFreedKeepsItsPagesUntilItsWriterHasFinished() {
        write(1, 0);
        core.handle(new WorkDone(1, 0), 0);

        assertEquals(List.of(), core.handle(new Freed(List.of(blob(1))), 0));
        assertEquals(UNIT, core.report().memoryBytes());
        assertInstanceOf(Refuse.class, core.handle(new WriteEnded(1), 0).getFirst());
        assertEquals(0, core.report().memoryBytes());
    }

    @Test
    void promotingWhatIsNotHereReportsItDropped() {
        assertEquals(List.of(new StoreEffect.TellDropped(blob(1))), core.handle(new StoreEvent.Promoted(blob(1)), 0));
    }

    private void store(long number) {
        write(number, 0);
        core.handle(new WorkDone(number, 0), 0);
        core.handle(new WriteEnded(number), 0);
    }

    private List<StoreEffect> write(long number, long now) {
        return core.handle(new WriteAsked(number, blob(number), UNIT), now);
    }

    private static BlobId blob(long number) {
        return new BlobId(JOB, WorkerId.DRIVER, number);
    }
}
