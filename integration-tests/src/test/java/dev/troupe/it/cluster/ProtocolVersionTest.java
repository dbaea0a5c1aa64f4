package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.cheaply;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.members;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.grpc.GrpcDialer;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.wire.Wire;
import dev.troupe.testkit.TestCluster;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.okhttp.OkHttpServerBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ProtocolVersionTest {
    private static final int MAGIC = 0x54525045;
    private static final int OTHER = Wire.VERSION + 1;

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head"));

    @Test
    void aDriverRefusesASocketOfAnotherVersionAndNamesBoth(@TempDir Path folder) throws Exception {
        Path pointer = pointer();
        Path real = Files.readSymbolicLink(pointer);
        try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
                var thread = Executors.newSingleThreadExecutor()) {
            server.bind(UnixDomainSocketAddress.of(folder.resolve("socket")));
            Files.delete(pointer);
            Files.createSymbolicLink(pointer, folder.resolve("socket"));
            Future<byte[]> served = thread.submit(() -> greetAsAnotherVersion(server.accept()));

            assertNamesBoth(assertThrows(ClusterUnavailableException.class, () -> connect(nodes)));
            served.get();
        } finally {
            Files.delete(pointer);
            Files.createSymbolicLink(pointer, real);
        }
    }

    @Test
    void aNodeTellsASocketOfAnotherVersionItsOwnHangsUpAndCarriesOn() throws Exception {
        byte[] answer = greetAsAnotherVersion(
                SocketChannel.open(UnixDomainSocketAddress.of(Files.readSymbolicLink(pointer()))));

        assertArrayEquals(greeting(Wire.VERSION).array(), answer);
        assertEquals(Set.of("head"), members(connect(nodes)));
    }

    @Test
    void overGrpcANodeTellsADriverOfAnotherVersionItsOwnAndCarriesOn() throws Exception {
        var constructor = GrpcDialer.class.getDeclaredConstructor(int.class);
        constructor.setAccessible(true);
        var dialer = constructor.newInstance(OTHER);

        var refusal = assertThrows(
                ClusterUnavailableException.class, () -> dialer.dial("127.0.0.1", port(), Duration.ofMinutes(1)));
        assertMentions(refusal.getMessage(), nodes.address() + " speaks Troupe protocol version " + Wire.VERSION);
        assertEquals(Set.of("head"), members(nodes.connectRemotely(Jobs::cheaply)));
    }

    @Test
    void overGrpcADriverRefusesANodeOfAnotherVersionAndNamesBoth() throws Exception {
        Metadata trailers = new Metadata();
        trailers.put(Metadata.Key.of("troupe-protocol", Metadata.ASCII_STRING_MARSHALLER), Integer.toString(OTHER));
        var attach = MethodDescriptor.newBuilder(new Unread(), new Unread())
                .setFullMethodName("troupe.Node/Attach")
                .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
                .build();
        Server other = OkHttpServerBuilder.forPort(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), InsecureServerCredentials.create())
                .addService(ServerServiceDefinition.builder("troupe.Node")
                        .addMethod(attach, (call, _) -> {
                            call.close(Status.FAILED_PRECONDITION, trailers);
                            return new ServerCall.Listener<>() {};
                        })
                        .build())
                .build()
                .start();
        try {
            assertNamesBoth(assertThrows(
                    ClusterUnavailableException.class,
                    () -> nodes.connectRemotely(builder -> cheaply(builder).address("127.0.0.1:" + other.getPort()))));
        } finally {
            other.shutdownNow().awaitTermination();
        }
    }

    private static final class Unread implements MethodDescriptor.Marshaller<InputStream> {
        @Override
        public InputStream stream(InputStream value) {
            return value;
        }

        @Override
        public InputStream parse(InputStream stream) {
            return stream;
        }
    }

    private static void assertNamesBoth(Exception refusal) {
        assertMentions(refusal.getMessage(), "version " + OTHER, "version " + Wire.VERSION, "same release");
    }

    /** Returns all that the peer says before it hangs up. */
    private static byte[] greetAsAnotherVersion(SocketChannel socket) throws IOException {
        try (socket) {
            socket.write(greeting(OTHER));
            return Channels.newInputStream(socket).readAllBytes();
        }
    }

    private static ByteBuffer greeting(int version) {
        return ByteBuffer.allocate(8).putInt(MAGIC).putInt(version).flip();
    }

    private static Path pointer() throws IOException {
        return LocalSockets.pointer(nodes.home(), "127.0.0.1", port());
    }

    private static int port() {
        return URI.create("//" + nodes.address()).getPort();
    }
}
