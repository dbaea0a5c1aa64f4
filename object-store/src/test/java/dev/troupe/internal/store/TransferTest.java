package dev.troupe.internal.store;

import static dev.troupe.internal.store.Rig.JOB;
import static dev.troupe.internal.store.Rig.MIB;
import static dev.troupe.internal.store.Rig.assertMentions;
import static dev.troupe.internal.store.Rig.blob;
import static dev.troupe.internal.store.Rig.eventually;
import static dev.troupe.internal.store.Rig.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.store.transfer.FakeHolder;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TransferTest {
    private static final NodeId FAKE = new NodeId(99);

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void concurrentReadersShareOneFetch() throws Exception {
        Rig.Node holder = rig.node(8 * MIB, 0);
        Rig.Node asker = rig.node(8 * MIB, 0);
        holder.client(true).write(1, 5 * MIB + 3);
        List<Future<?>> reads = IntStream.range(0, 6)
                .<Future<?>>mapToObj(_ -> read(asker, 1, 5 * MIB + 3, holder.id))
                .toList();
        eventually("the fetch waits to hear of its source", () -> asker.report().transfers() == 1);

        asker.meet(holder);

        for (Future<?> read : reads) {
            read.get();
        }
        assertEquals(List.of(blob(1)), asker.copied);
        assertEquals(5 * MIB + 3, asker.report().memoryBytes());
    }

    @Test
    void cachedCopyIsEvictedButAPromotedOneIsKept() throws Exception {
        Rig.Node holder = rig.node(8 * MIB, 0);
        Rig.Node asker = rig.node(2 * MIB, 0);
        asker.meet(holder);
        for (int i = 1; i <= 3; i++) {
            holder.client(true).write(i, MIB);
            asker.client(true).assertReads(i, MIB, holder.id);
            asker.store.promote(blob(1));
        }

        assertEquals(List.of(blob(2)), asker.dropped);
        asker.client(true).assertReads(1, MIB);
    }

    @Test
    void twoFullNodesFetchFromEachOther() throws Exception {
        Rig.Node left = rig.node(2 * MIB, 64 * MIB);
        Rig.Node right = rig.node(2 * MIB, 64 * MIB);
        left.meet(right);
        List<Future<?>> reads = new ArrayList<>();
        for (int i = 1; i <= 6; i++) {
            left.client(true).write(i, i * MIB / 2);
            right.client(true).write(10 + i, i * MIB / 2);
        }
        for (int i = 1; i <= 6; i++) {
            reads.add(read(right, i, i * MIB / 2, left.id));
            reads.add(read(left, 10 + i, i * MIB / 2, right.id));
        }
        for (Future<?> read : reads) {
            read.get();
        }
        for (Rig.Node node : List.of(left, right)) {
            node.store.endJob(JOB);
            node.awaitEmpty();
        }
    }

    @Test
    void anyHolderServesWhenOthersHaveNothing() throws Exception {
        Rig.Node first = rig.node(MIB, 0);
        Rig.Node second = rig.node(MIB, 0);
        Rig.Node third = rig.node(MIB, 0);
        second.meet(first);
        third.meet(first);
        third.meet(second);
        first.client(true).write(1, MIB);
        second.client(true).assertReads(1, MIB, first.id);
        first.store.free(List.of(blob(1)));

        assertMentions("does not have it", failure(BlobUnavailableException.class, read(third, 1, MIB, first.id)));
        third.client(true).assertReads(1, MIB, first.id, second.id);
    }

    @Test
    void broadcastReachesEveryNode() throws Exception {
        List<Rig.Node> nodes = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            Rig.Node node = rig.node(16 * MIB, 0);
            nodes.forEach(node::meet);
            nodes.add(node);
        }
        Rig.Node origin = nodes.removeFirst();
        origin.client(true).write(1, 16 * MIB);

        for (Future<?> read :
                nodes.stream().map(node -> read(node, 1, 16 * MIB, origin.id)).toList()) {
            read.get();
        }

        nodes.forEach(node -> assertEquals(List.of(blob(1)), node.copied));
    }

    @Test
    void askerThatIsSentOnFetchesFromTheHolderNamed() throws Exception {
        Rig.Node holder = rig.node(MIB, 0);
        Rig.Node asker = rig.node(MIB, 0);
        asker.meet(holder);
        holder.client(true).write(1, MIB);
        ServerSocket busy = fakePeerOf(asker);
        Future<?> read = read(asker, 1, MIB, FAKE);

        answer(busy, 3, holder.id.value());

        read.get();
        assertEquals(List.of(blob(1)), asker.copied);
    }

    @Test
    void stalledSourceIsAbandoned() throws Exception {
        rig.constants = new StoreConstants(StoreConstants.STANDARD.sharedMemory(), Duration.ofMillis(200), 8, MIB, MIB);
        Rig.Node asker = rig.node(MIB, 0);
        fakePeerOf(asker);

        assertMentions("stalled", failure(BlobUnavailableException.class, read(asker, 1, MIB, FAKE)));
        asker.awaitEmpty();
    }

    @Test
    void removingThePeerEndsItsFetch() throws Exception {
        Rig.Node asker = rig.node(MIB, 0);
        ServerSocket peer = fakePeerOf(asker);
        Future<?> read = read(asker, 1, MIB, FAKE);
        answer(peer, 2, MIB).getOutputStream().write(new byte[1000]);

        asker.store.peerRemoved(FAKE);

        assertMentions("left the cluster", failure(BlobUnavailableException.class, read));
        asker.awaitEmpty();
    }

    @Test
    void freeingTheBlobEndsItsFetch() throws Exception {
        Rig.Node asker = rig.node(MIB, 0);
        ServerSocket peer = fakePeerOf(asker);
        Future<?> read = read(asker, 1, MIB, FAKE);
        answer(peer, 2, MIB);

        asker.store.free(List.of(blob(1)));

        assertMentions("freed", failure(BlobUnavailableException.class, read));
        asker.awaitEmpty();
        assertEquals(List.of(), asker.copied);
    }

    @Test
    void fetchOutlastsAReaderThatTimesOut() throws Exception {
        Rig.Node holder = rig.node(MIB, 0);
        Rig.Node asker = rig.node(MIB, 0);
        holder.client(true).write(1, MIB);

        assertThrows(
                TimeoutException.class,
                () -> asker.client(true).blobs.open(blob(1), MIB, List.of(holder.id), Duration.ZERO));

        asker.meet(holder);
        eventually("the copy arrives", () -> !asker.copied.isEmpty());
        assertEquals(0, asker.report().blobs().getFirst().readers());
    }

    @Test
    void bytesThatTheHolderDoesNotVouchForAreDiscarded() throws Exception {
        Rig.Node asker = rig.node(MIB, 0);
        ServerSocket peer = fakePeerOf(asker);
        Future<?> read = read(asker, 1, 1000, FAKE);

        try (Socket connection = answer(peer, 2, 1000)) {
            connection.getOutputStream().write(new byte[1000]);
        }

        failure(BlobUnavailableException.class, read);
        assertEquals(List.of(), asker.copied);
    }

    @Test
    void peerOfAnotherVersionIsToldSoAndNamed() throws Exception {
        Rig.Node node = rig.node(MIB, 0);
        ServerSocket peer = fakePeerOf(node);
        Future<?> read = read(node, 1, MIB, FAKE);
        rig.own(peer.accept())
                .getOutputStream()
                .write(ByteBuffer.allocate(9).putLong(1, Wire.VERSION + 1).array());
        assertMentions("protocol version " + (Wire.VERSION + 1), failure(BlobUnavailableException.class, read));

        Socket newer =
                rig.own(new Socket(node.address().getAddress(), node.address().getPort()));
        newer.getOutputStream()
                .write(ByteBuffer.allocate(20)
                        .put("TrOb".getBytes(UTF_8))
                        .putInt(Wire.VERSION + 1)
                        .array());
        DataInputStream reply = new DataInputStream(newer.getInputStream());
        assertEquals(0, reply.readByte());
        assertEquals(Wire.VERSION, reply.readLong());
    }

    private Future<?> read(Rig.Node node, long number, int size, NodeId source) {
        return rig.background.submit(() -> {
            node.client(true).assertReads(number, size, source);
            return true;
        });
    }

    private ServerSocket fakePeerOf(Rig.Node node) throws IOException {
        ServerSocket peer = rig.own(new ServerSocket(0, 8, InetAddress.getLoopbackAddress()));
        node.store.peerUp(FAKE, (InetSocketAddress) peer.getLocalSocketAddress());
        return peer;
    }

    private Socket answer(ServerSocket peer, int kind, long number) throws IOException {
        Socket connection = rig.own(peer.accept());
        FakeHolder.greet(connection, Rig.CREDENTIALS);
        DataOutputStream out = new DataOutputStream(connection.getOutputStream());
        out.writeByte(kind);
        out.writeLong(number);
        return connection;
    }

    @Test
    void silentStrangersInEveryPlaceGiveWayToAFetch() throws Exception {
        rig.constants = new StoreConstants(StoreConstants.STANDARD.sharedMemory(), Duration.ofHours(1), 8, MIB, MIB);
        Rig.Node holder = rig.node(8 * MIB, 0);
        Rig.Node asker = rig.node(8 * MIB, 0);
        asker.meet(holder);
        holder.client(true).write(1, MIB);
        for (int i = 0; i < 130; i++) {
            rig.own(new Socket(holder.address().getAddress(), holder.address().getPort()));
        }

        asker.client(true).assertReads(1, MIB, holder.id);
    }
}
