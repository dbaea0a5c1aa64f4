package dev.troupe.internal.cluster;

import dev.troupe.internal.wire.NodeId;
import java.nio.ByteBuffer;

/** All that Troupe itself sends over Artery. */
sealed interface ArteryMessage {
    /** One part of an encoded frame. The sender and its serial number say which frame. */
    record Piece(NodeId sender, long serial, int index, int count, ByteBuffer bytes) implements ArteryMessage {}

    record RecordPiece(String record, Piece piece) implements ArteryMessage, RecordShell.Addressed {}

    record Wake(String record) implements ArteryMessage, RecordShell.Addressed {}

    /** Removes a record from the journal, unless it is live again. */
    record Erase(String record) implements ArteryMessage, RecordShell.Addressed {}

    record Ping() implements ArteryMessage {}

    record Pong(NodeId from) implements ArteryMessage {}

    /** The answer to a ping that is a probe, with the member's {@link Starvation}. */
    record Probed(NodeId from, double slowdown) implements ArteryMessage {}
}
