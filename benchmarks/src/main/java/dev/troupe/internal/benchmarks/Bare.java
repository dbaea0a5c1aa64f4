package dev.troupe.internal.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;

/** What the machine can do without Troupe, to set beside the figures for large values. */
final class Bare {
    static final String NAME = "bare";

    private Bare() {}

    static void run(Bench bench) throws IOException {
        try (Arena arena = Arena.ofShared();
                ServerSocketChannel server =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                SocketChannel out = SocketChannel.open(server.getLocalAddress());
                SocketChannel in = server.accept()) {
            MemorySegment from = OneNode.largeArray(arena);
            MemorySegment to = arena.allocate(from.byteSize());
            bench.rate("bare_copy", () -> to.copyFrom(from), OneNode.LARGE_GIGABYTES, "GB/s");
            bench.rate(
                    "bare_socket",
                    () -> {
                        CompletableFuture<Void> sent = CompletableFuture.runAsync(() -> pump(from, out::write));
                        pump(to, in::read);
                        sent.join();
                    },
                    OneNode.LARGE_GIGABYTES,
                    "GB/s");
        }
    }

    private interface Transfer {
        int some(ByteBuffer bytes) throws IOException;
    }

    private static void pump(MemorySegment memory, Transfer transfer) {
        try {
            for (ByteBuffer bytes = memory.asByteBuffer(); bytes.hasRemaining(); ) {
                Bench.check(transfer.some(bytes) >= 0, "the socket");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
