package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.ArteryMessage.Piece;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Wire;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Encodes one member's frames, and cuts them to fit under Artery's cap. Safe for any thread. */
final class FrameSplitter {
    static final int PIECE_BYTES = 192 << 10;

    private final NodeId self;
    private final AtomicLong serials = new AtomicLong();

    FrameSplitter(NodeId self) {
        this.self = self;
    }

    void split(Frame frame, Consumer<Piece> pieces) {
        split(Wire.encode(List.of(frame)), pieces);
    }

    void split(byte[] bytes, Consumer<Piece> pieces) {
        long serial = serials.incrementAndGet();
        int count = Math.ceilDiv(bytes.length, PIECE_BYTES);
        for (int index = 0; index < count; index++) {
            int start = index * PIECE_BYTES;
            pieces.accept(new Piece(
                    self,
                    serial,
                    index,
                    count,
                    ByteBuffer.wrap(bytes, start, Math.min(PIECE_BYTES, bytes.length - start))));
        }
    }
}
