package dev.troupe.internal.store;

import static dev.troupe.internal.store.Rig.JOB;
import static dev.troupe.internal.store.Rig.MIB;
import static dev.troupe.internal.store.Rig.assertMentions;
import static dev.troupe.internal.store.Rig.blob;
import static dev.troupe.internal.store.Rig.eventually;
import static dev.troupe.internal.store.Rig.filesIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.StoreFullException;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.wire.StoreReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SpillingTest {
    enum Damage {
        FLIPPED,
        TRUNCATED,
        DELETED;

        void applyTo(Path file) throws IOException {
            byte[] bytes = Files.readAllBytes(file);
            bytes[bytes.length - 1] ^= 1;
            switch (this) {
                case FLIPPED -> Files.write(file, bytes);
                case TRUNCATED -> Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
                case DELETED -> Files.delete(file);
            }
        }
    }

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void manyThreadsPushFarMoreThanFitsThroughTheStore() throws Exception {
        Rig.Node node = rig.node(4 * MIB, 256 * MIB);
        List<Callable<Object>> threads = new ArrayList<>();
        for (int thread = 0; thread < 4; thread++) {
            Client client = node.client(thread % 2 == 0);
            int first = thread * 100;
            threads.add(() -> {
                for (int i = 0; i < 30; i++) {
                    client.write(first + i, 70_000 * (i + 1));
                }
                for (int i = 0; i < 30; i++) {
                    client.assertReads(first + i, 70_000 * (i + 1));
                }
                return client;
            });
        }
        for (Future<Object> thread : rig.background.invokeAll(threads)) {
            thread.get();
        }

        StoreReport report = node.report();
        assertEquals(4 * 70_000L * 465, report.memoryBytes() + report.spilledBytes());
        assertEquals(List.of(), node.dropped);
        node.store.endJob(JOB);
        node.awaitEmpty();
    }

    @Test
    void fullStoreSaysWhatFillsItAndWorksAgainOnceThereIsRoom() throws Exception {
        rig.fullWait = Duration.ofMillis(150);
        Rig.Node node = rig.node(MIB, MIB);
        Client client = node.client(true);
        client.write(1, MIB);
        client.write(2, MIB);

        StoreFullException full = assertThrows(StoreFullException.class, () -> client.write(3, MIB));

        assertMentions("1.0 MiB referenced", full);
        assertMentions("job " + JOB, full);
        assertMentions("quota of 1.0 MiB", full);
        client.assertReads(1, MIB);
        client.assertReads(2, MIB);
        node.store.free(List.of(blob(1)));
        client.write(3, MIB);
        client.assertReads(3, MIB);
    }

    @Test
    void collectingGarbageMakesRoom() throws Exception {
        Rig.Node node = rig.node(MIB, 0);
        Client client = node.client(true);
        client.write(1, MIB);
        node.whenPressed = jobs -> node.store.free(jobs.equals(List.of(JOB)) ? List.of(blob(1)) : List.of());

        client.write(2, MIB);

        client.assertReads(2, MIB);
    }

    @Test
    void aDiskThatOthersHaveFilledToItsReserveIsNotWrittenToWithinTheQuota() throws Exception {
        rig.fullWait = Duration.ofMillis(300);
        rig.keepFreeBytes = rig.folder.toFile().getTotalSpace();
        Rig.Node node = rig.node(MIB, 8 * MIB);
        Client client = node.client(true);
        client.write(1, MIB);

        assertMentions("must keep", assertThrows(StoreFullException.class, () -> client.write(2, MIB)));

        client.assertReads(1, MIB);
        assertEquals(List.of(), Rig.filesIn(node.scratch));
    }

    @Test
    void aStoreThatFailsHalfWayStops() throws Exception {
        Rig.Node node = rig.node(MIB, 8 * MIB);
        Client client = node.client(true);
        client.write(1, MIB);
        node.whenPressed = _ -> {
            throw new IllegalStateException("a fault");
        };

        var _ = rig.background.submit(() -> {
            client.write(2, MIB);
            return null;
        });

        eventually("the actor has stopped", () -> node.system.whenTerminated().isCompleted());
    }

    @Test
    void diskThatFailsLosesNothingAndIsUsedAgainWhenItWorks() throws Exception {
        rig.fullWait = Duration.ofMillis(300);
        Rig.Node node = rig.node(MIB, 8 * MIB);
        Client client = node.client(true);
        client.write(1, MIB);
        Files.delete(node.scratch);

        assertMentions("cannot be written", assertThrows(StoreFullException.class, () -> client.write(2, MIB)));

        client.assertReads(1, MIB);
        Files.createDirectory(node.scratch);
        eventually("a write succeeds", () -> {
            try {
                client.write(2, MIB);
                return true;
            } catch (StoreFullException e) {
                return false;
            }
        });
        client.assertReads(1, MIB);
    }

    @ParameterizedTest
    @EnumSource
    void damagedSpillFileIsDroppedAndNeverRead(Damage damage) throws Exception {
        Rig.Node node = withDamagedBlob(damage);

        assertMentions(
                "spill file",
                assertThrows(
                        BlobUnavailableException.class, () -> node.client(true).open(1, MIB)));

        assertEquals(List.of(blob(1)), node.dropped);
        node.client(true).assertReads(2, MIB);
    }

    @ParameterizedTest
    @EnumSource
    void damagedSpillFileIsNeverGivenToAPeer(Damage damage) throws Exception {
        Rig.Node holder = withDamagedBlob(damage);
        Rig.Node asker = rig.node(MIB, 0);
        asker.meet(holder);

        assertMentions(
                "spill file",
                assertThrows(
                        BlobUnavailableException.class, () -> asker.client(true).open(1, MIB, holder.id)));

        assertEquals(List.of(blob(1)), holder.dropped);
        asker.awaitEmpty();
    }

    @Test
    void readerOfADamagedFileGetsTheBlobFromAnotherHolder() throws Exception {
        Rig.Node node = withDamagedBlob(Damage.FLIPPED);
        Rig.Node other = rig.node(MIB, 0);
        other.client(true).write(1, MIB);
        node.meet(other);

        node.client(true).assertReads(1, MIB, node.id, other.id);

        assertEquals(List.of(blob(1)), node.dropped);
        assertEquals(List.of(blob(1)), node.copied);
    }

    private Rig.Node withDamagedBlob(Damage damage) throws Exception {
        Rig.Node node = rig.node(MIB, 8 * MIB);
        node.client(true).write(1, MIB);
        node.client(true).write(2, MIB);
        damage.applyTo(filesIn(node.scratch).getFirst());
        return node;
    }
}
