package dev.troupe.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.cluster.ArteryMessage.Erase;
import dev.troupe.internal.cluster.ArteryMessage.Heartbeat;
import dev.troupe.internal.cluster.ArteryMessage.Piece;
import dev.troupe.internal.cluster.ArteryMessage.Ping;
import dev.troupe.internal.cluster.ArteryMessage.Pong;
import dev.troupe.internal.cluster.ArteryMessage.Probe;
import dev.troupe.internal.cluster.ArteryMessage.Probed;
import dev.troupe.internal.cluster.ArteryMessage.RecordPiece;
import dev.troupe.internal.cluster.ArteryMessage.Wake;
import dev.troupe.internal.wire.NodeId;
import java.nio.ByteBuffer;
import org.apache.pekko.serialization.ByteBufferSerializer;
import org.apache.pekko.serialization.SerializerWithStringManifest;

public final class ArteryMessageSerializer extends SerializerWithStringManifest implements ByteBufferSerializer {
    private static final int MAX_BYTES = 256 << 10;

    @Override
    public int identifier() {
        return 7400;
    }

    @Override
    public String manifest(Object message) {
        return switch ((ArteryMessage) message) {
            case Piece _ -> "f";
            case RecordPiece _ -> "r";
            case Wake _ -> "w";
            case Erase _ -> "e";
            case Heartbeat _ -> "h";
            case Ping _ -> "i";
            case Pong _ -> "o";
            case Probe _ -> "q";
            case Probed _ -> "p";
        };
    }

    @Override
    public void toBinary(Object message, ByteBuffer out) {
        switch ((ArteryMessage) message) {
            case Piece piece ->
                out.putLong(piece.sender().value())
                        .putLong(piece.serial())
                        .putInt(piece.index())
                        .putInt(piece.count())
                        .put(piece.bytes().duplicate());
            case RecordPiece(String record, Piece piece) -> toBinary(piece, putText(out, record));
            case Wake(String record) -> putText(out, record);
            case Erase(String record) -> putText(out, record);
            case Heartbeat(NodeId from, boolean answer) ->
                out.putLong(from.value()).put((byte) (answer ? 1 : 0));
            case Ping _ -> {}
            case Pong(NodeId from) -> out.putLong(from.value());
            case Probe(NodeId from) -> out.putLong(from.value());
            case Probed(NodeId from, double slowdown) ->
                out.putLong(from.value()).putDouble(slowdown);
        }
    }

    @Override
    public Object fromBinary(ByteBuffer in, String manifest) {
        return switch (manifest) {
            case "f" -> piece(in);
            case "r" -> new RecordPiece(text(in), piece(in));
            case "w" -> new Wake(text(in));
            case "e" -> new Erase(text(in));
            case "h" -> new Heartbeat(new NodeId(in.getLong()), in.get() == 1);
            case "i" -> new Ping();
            case "o" -> new Pong(new NodeId(in.getLong()));
            case "q" -> new Probe(new NodeId(in.getLong()));
            case "p" -> new Probed(new NodeId(in.getLong()), in.getDouble());
            default -> throw new IllegalArgumentException("no Artery message has the manifest " + manifest);
        };
    }

    @Override
    public byte[] toBinary(Object message) {
        ByteBuffer out = ByteBuffer.allocate(MAX_BYTES).order(java.nio.ByteOrder.LITTLE_ENDIAN);
        toBinary(message, out);
        return take(out.flip(), out.remaining());
    }

    @Override
    public Object fromBinary(byte[] bytes, String manifest) {
        // The order that Artery's own buffers have.
        return fromBinary(ByteBuffer.wrap(bytes).order(java.nio.ByteOrder.LITTLE_ENDIAN), manifest);
    }

    private static Piece piece(ByteBuffer in) {
        return new Piece(
                new NodeId(in.getLong()),
                in.getLong(),
                in.getInt(),
                in.getInt(),
                ByteBuffer.wrap(take(in, in.remaining())));
    }

    private static ByteBuffer putText(ByteBuffer out, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return out.putChar((char) bytes.length).put(bytes);
    }

    private static String text(ByteBuffer in) {
        return new String(take(in, in.getChar()), UTF_8);
    }

    private static byte[] take(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }
}
