package dev.troupe.internal.store;

import static dev.troupe.internal.store.Rig.JOB;
import static dev.troupe.internal.store.Rig.MIB;
import static dev.troupe.internal.store.Rig.assertBytes;
import static dev.troupe.internal.store.Rig.assertMentions;
import static dev.troupe.internal.store.Rig.blob;
import static dev.troupe.internal.store.Rig.bytes;
import static dev.troupe.internal.store.Rig.eventually;
import static dev.troupe.internal.store.Rig.failure;
import static dev.troupe.internal.store.Rig.filesIn;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.blob.View;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.StoreReport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeStoreTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void blobsOfAnySizeComeBackAsWritten(boolean sameMachine) throws Exception {
        Rig.Node node = rig.node(4 * MIB, 64 * MIB);
        Client writer = node.client(sameMachine);
        for (int size : List.of(0, 1, 65_537, StoreMessage.CHUNK_BYTES, 3 * MIB + 5, 9 * MIB + 1)) {
            MemorySegment all = bytes(size, size);
            writer.blobs.write(
                    blob(size), List.of(all.asSlice(0, size / 3), MemorySegment.NULL, all.asSlice(size / 3)));
            for (Client reader : List.of(node.client(true), node.client(false))) {
                try (View view = reader.open(size, size)) {
                    assertBytes(size, size, view.bytes());
                    assertEquals(0, view.bytes().address() % 64);
                    assertTrue(view.bytes().isReadOnly());
                }
            }
        }
        node.store.endJob(JOB);
        node.awaitEmpty();
        assertMentions("job has ended", assertThrows(BlobUnavailableException.class, () -> writer.write(2, 10)));
    }

    // An embedded driver's link delivers on the sender's thread, which may then wait for a thread that calls the store.
    @Test
    void theStoreTakesRequestsWhileItsReplyIsBeingDelivered() throws Exception {
        Client client = rig.node(4 * MIB, 0).client(true);
        List<Boolean> taken = new CopyOnWriteArrayList<>();
        client.tap = message -> {
            if (message instanceof StoreMessage.Reply) {
                taken.add(CompletableFuture.supplyAsync(
                                () -> {
                                    client.toNode.send(new StoreMessage.Release(-1));
                                    return true;
                                },
                                rig.background)
                        .completeOnTimeout(false, 10, TimeUnit.SECONDS)
                        .join());
            }
            return message;
        };

        client.write(1, MIB);

        assertEquals(List.of(true, true), taken);
    }

    @Test
    @Tag("slow")
    void blobOverTwoGibibytesIsReadInPlace() throws Exception {
        Client client = rig.node(2100L * MIB, 0).client(true);
        MemorySegment part = bytes(1, MIB + 1);
        client.blobs.write(blob(1), Collections.nCopies(2050, part));

        try (View view = client.open(1, 2050 * part.byteSize())) {
            assertBytes(1, MIB + 1, view.bytes().asSlice(2049 * part.byteSize()));
        }
    }

    @Test
    void chunksAreSmallAndFewAreUnanswered() throws Exception {
        Client client = rig.node(16 * MIB, 0).client(false);
        AtomicInteger sent = new AtomicInteger();
        client.tap = message -> {
            if (message instanceof StoreMessage.Write write && write.bytes().length <= 256 * 1024) {
                sent.incrementAndGet();
            }
            return message instanceof StoreMessage.Written ? null : message;
        };
        Future<?> write = rig.background.submit(() -> written(client, 1, 8 * MIB));
        eventually("the window is full", () -> sent.get() >= StoreMessage.WINDOW_CHUNKS);

        client.closeLink();

        assertMentions("closed", failure(BlobUnavailableException.class, write));
        assertEquals(StoreMessage.WINDOW_CHUNKS, sent.get());
    }

    @Test
    void processThatCannotMapTheArenaUsesTheLink() throws Exception {
        Rig.Node node = rig.node(4 * MIB, 0);
        Path another = Files.write(rig.folder.resolve("another"), new byte[8 * MIB]);
        Client client = node.client(true);
        client.tap = message -> message instanceof StoreMessage.Granted(long request, StoreMessage.InArena at)
                ? new StoreMessage.Granted(
                        request,
                        new StoreMessage.InArena(another.toString(), at.token(), at.offset(), at.slot(), at.stamp()))
                : message;

        client.write(1, MIB);

        client.assertReads(1, MIB);
        assertArrayEquals(new byte[8 * MIB], Files.readAllBytes(another));
        node.store.free(List.of(blob(1)));
        node.awaitEmpty();
    }

    @Test
    void blobThatLostAChunkIsNeverSealed() throws Exception {
        Rig.Node node = rig.node(4 * MIB, 0);
        Client client = node.client(false);
        client.tap = message -> message instanceof StoreMessage.Write write
                ? new StoreMessage.Write(write.request(), new byte[1])
                : message;

        assertMentions("before it was whole", assertThrows(BlobUnavailableException.class, () -> client.write(1, MIB)));
        node.awaitEmpty();
    }

    @Test
    void retainedSliceHoldsItsPagesUntilItIsCollected() throws Exception {
        Rig.Node node = rig.node(MIB, 8 * MIB);
        Client client = node.client(true);
        client.write(1, MIB);
        List<ByteBuffer> held =
                new ArrayList<>(List.of(retain(client, 1).asSlice(0, 100).asByteBuffer()));
        node.store.free(List.of(blob(1)));
        System.gc();

        client.write(2, MIB);

        assertEquals(-1, bytes(1, MIB).asSlice(0, 100).mismatch(MemorySegment.ofBuffer(held.getFirst())));
        assertEquals(
                new StoreReport.Copy(blob(1), MIB, true, true, false, 1, StoreReport.Stage.FREED),
                node.report().blobs().getFirst());
        held.clear();
        node.store.free(List.of(blob(2)));
        System.gc();
        node.awaitEmpty();
    }

    @Test
    void repeatedReadsShareOneMappingAndAskNothing() throws Exception {
        Client client = rig.node(MIB, 0).client(true);
        client.write(1, MIB);
        MemorySegment first = retain(client, 1);
        client.tap = message -> {
            throw new AssertionError("sent " + message);
        };

        assertSame(first, retain(client, 1));
        client.tap = message -> message;
    }

    @Test
    void viewsKeepTheirBytesAfterTheirLinkClosesAndThenGiveTheRoomBack() throws Exception {
        Rig.Node node = rig.node(2 * MIB, 8 * MIB);
        Client leaver = node.client(true);
        Client stayer = node.client(true);
        leaver.write(1, MIB);
        leaver.write(2, MIB);
        List<MemorySegment> retained = new ArrayList<>(List.of(retain(leaver, 1)));
        View open = leaver.open(2, MIB);

        leaver.closeLink();
        node.store.free(List.of(blob(1), blob(2)));
        stayer.write(3, MIB);
        stayer.write(4, MIB);

        assertBytes(1, MIB, retained.getFirst());
        assertBytes(2, MIB, open.bytes());
        open.close();
        retained.clear();
        System.gc();
        node.store.endJob(JOB);
        node.awaitEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void viewsOutliveTheirNode(boolean sameMachine) throws Exception {
        Rig.Node node = rig.node(4 * MIB, 0);
        Client client = node.client(sameMachine);
        client.write(1, MIB);
        client.write(2, MIB);
        MemorySegment early = retain(client, 1);
        MemorySegment late;
        try (View view = client.open(2, MIB)) {
            node.close();
            client.closeLink();
            late = view.retain();
        }

        assertBytes(1, MIB, early);
        assertBytes(2, MIB, late);
    }

    @Test
    void largeValueRetainedByARemoteDriverOutlivesItsView() throws Exception {
        Rig.Node node = rig.node(80 * MIB, 0);
        node.client(true).write(1, 65 * MIB);
        MemorySegment retained;
        try (View view = node.client(false).open(1, 65 * MIB)) {
            retained = view.retain();
        }
        assertBytes(1, 65 * MIB, retained);
    }

    @Test
    void grantThatNeverArrivedIsTakenBackWhenTheLinkCloses() throws Exception {
        Rig.Node node = rig.node(MIB, 0);
        Client client = node.client(true);
        client.tap = message -> message instanceof StoreMessage.Granted ? null : message;
        Future<?> write = rig.background.submit(() -> written(client, 1, MIB));
        eventually("room is given", () -> node.report().memoryBytes() == MIB);

        client.closeLink();

        failure(BlobUnavailableException.class, write);
        node.awaitEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                StoreMessage.Create.class,
                StoreMessage.Granted.class,
                StoreMessage.Seal.class,
                StoreMessage.Sealed.class
            })
    void writeThatIsInterruptedAtAnyStepLeavesNothing(Class<?> step) throws Exception {
        Rig.Node node = rig.node(MIB, 0);
        Client client = node.client(true);
        Thread writer = Thread.currentThread();
        client.tap = message -> {
            if (step.isInstance(message)) {
                writer.interrupt();
            }
            return step.isInstance(message) && message instanceof StoreMessage.Reply ? null : message;
        };

        assertThrows(InterruptedException.class, () -> client.write(1, MIB));

        client.tap = message -> message;
        node.awaitEmpty();
        client.write(2, MIB);
        client.assertReads(2, MIB);
    }

    @Test
    void interruptedThreadCanRetainAndStaysInterrupted() throws Exception {
        Client client = rig.node(MIB, 0).client(true);
        client.write(1, MIB);
        try (View view = client.open(1, MIB)) {
            Thread.currentThread().interrupt();
            MemorySegment retained = view.retain();

            assertTrue(Thread.interrupted());
            assertTrue(retained.isMapped());
            assertBytes(1, MIB, retained);
        }
    }

    @Test
    void withoutSharedMemoryTheStoreUsesAMappedFile() throws Exception {
        rig.constants = new StoreConstants(rig.folder.resolve("absent"), Rig.PATIENCE, 8, MIB, MIB);
        Rig.Node node = rig.node(MIB, 0);
        Client client = node.client(true);

        client.write(1, MIB);

        client.assertReads(1, MIB);
        assertEquals(MIB, node.report().memoryBytes());
    }

    @Test
    void arenaHasNoNameAndCloseLeavesNoMappingThreadOrFile() throws Exception {
        Rig.Node node = rig.node(MIB, 8 * MIB);
        Client client = node.client(true);
        AtomicReference<StoreMessage.InArena> granted = new AtomicReference<>();
        client.tap = message -> {
            if (message instanceof StoreMessage.Granted(long _, StoreMessage.InArena access)) {
                granted.set(access);
            }
            return message;
        };
        client.write(1, MIB);
        client.write(2, MIB);
        Path descriptor = Path.of(granted.get().path());
        String target = Files.readSymbolicLink(descriptor).toString();
        assertTrue(target.endsWith("(deleted)"), target);
        for (Path file : List.of(descriptor, filesIn(node.scratch).getFirst())) {
            assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
        }

        node.close();
        client.closeLink();

        assertFalse(Files.readString(Path.of("/proc/self/maps")).contains(target));
        assertEquals(List.of(), filesIn(node.scratch));
        eventually(
                "the threads have ended",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("troupe-store")));
        failure(IOException.class, node.store.report().toCompletableFuture());
    }

    @Test
    void portInUseIsNamed() throws Exception {
        Rig.Node first = rig.node(MIB, 0);
        StoreSettings same = new StoreSettings(
                new NodeId(9), rig.folder, MIB, 0, 0, first.address(), Rig.CREDENTIALS, rig.folder, Duration.ZERO);

        assertMentions(
                ":" + first.address().getPort(), assertThrows(IOException.class, () -> NodeStore.open(same, first)));
    }

    private static MemorySegment retain(Client client, long number) throws Exception {
        try (View view = client.open(number, MIB)) {
            return view.retain();
        }
    }

    private static boolean written(Client client, long number, int size) throws Exception {
        client.write(number, size);
        return true;
    }
}
