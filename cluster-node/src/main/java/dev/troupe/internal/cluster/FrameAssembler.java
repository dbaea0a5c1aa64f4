package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.ArteryMessage.Piece;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Wire;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;

/** Puts frames together again. One that misses a piece is dropped, and so are the oldest when memory is at its bound. */
final class FrameAssembler {
    private static final long MAX_BYTES = 128 << 20;

    private record Key(NodeId sender, long serial) {}

    private final long maxPieces;
    private final SequencedMap<Key, List<Piece>> partial = new LinkedHashMap<>();
    private long heldPieces;

    FrameAssembler() {
        this(MAX_BYTES / FrameSplitter.PIECE_BYTES);
    }

    FrameAssembler(long maxPieces) {
        this.maxPieces = maxPieces;
    }

    Optional<Frame> add(Piece piece) {
        if (piece.count() == 1) {
            return Optional.of(decode(List.of(piece)));
        }
        Key key = new Key(piece.sender(), piece.serial());
        List<Piece> pieces = Objects.requireNonNullElseGet(partial.remove(key), ArrayList::new);
        heldPieces -= pieces.size();
        if (piece.index() != pieces.size()) {
            return Optional.empty();
        }
        pieces.add(piece);
        if (pieces.size() == piece.count()) {
            return Optional.of(decode(pieces));
        }
        partial.putLast(key, pieces);
        heldPieces += pieces.size();
        while (heldPieces > maxPieces) {
            heldPieces -= partial.pollFirstEntry().getValue().size();
        }
        return Optional.empty();
    }

    private static Frame decode(List<Piece> pieces) {
        byte[] bytes = new byte
                [pieces.stream().mapToInt(piece -> piece.bytes().remaining()).sum()];
        ByteBuffer whole = ByteBuffer.wrap(bytes);
        pieces.forEach(piece -> whole.put(piece.bytes().duplicate()));
        return (Frame) Wire.decode(bytes, 0, bytes.length).getFirst();
    }
}
