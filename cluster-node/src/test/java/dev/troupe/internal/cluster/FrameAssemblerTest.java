package dev.troupe.internal.cluster;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.cluster.ArteryMessage.Piece;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FrameAssemblerTest {
    private static final Frame FRAME =
            Fakes.frame(new NodeId(1), new NodeId(2), "x".repeat(FrameSplitter.PIECE_BYTES * 5 / 2));

    private final FrameSplitter splitter = new FrameSplitter(new NodeId(1));

    @Test
    void interleavedFramesSurviveTheSerializerAndOneWithAGapIsDropped() {
        ArteryMessageSerializer serializer = new ArteryMessageSerializer();
        FrameAssembler assembler = new FrameAssembler();
        List<Piece> a = pieces();
        List<Piece> b = pieces();
        List<Frame> frames = Stream.of(a.get(0), b.get(0), a.get(1), b.get(2), a.get(2))
                .map(piece -> (Piece) serializer.fromBinary(serializer.toBinary(piece), serializer.manifest(piece)))
                .flatMap(piece -> assembler.add(piece).stream())
                .toList();
        assertTrue(List.of(FRAME).equals(frames));
    }

    @Test
    void atTheBoundTheOldestUnfinishedFrameIsDropped() {
        FrameAssembler assembler = new FrameAssembler(3);
        List<Piece> old = pieces();
        List<Piece> young = pieces();
        Stream.of(old.get(0), old.get(1), young.get(0), young.get(1))
                .forEach(piece -> assertTrue(assembler.add(piece).isEmpty()));
        assertTrue(assembler.add(old.get(2)).isEmpty());
        assertTrue(assembler.add(young.get(2)).isPresent());
    }

    private List<Piece> pieces() {
        List<Piece> pieces = new ArrayList<>();
        splitter.split(FRAME, pieces::add);
        return pieces;
    }
}
