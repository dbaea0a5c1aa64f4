package dev.troupe.internal.cluster;

import dev.troupe.internal.wire.NodeId;
import java.nio.ByteBuffer;

/** All that Troupe itself sends over Artery. */
sealed interface Letter {
    /** One part of an encoded frame. The sender and its serial number say which frame. */
    record Piece(NodeId sender, long serial, int index, int count, ByteBuffer bytes) implements Letter {}

    /** A piece of a frame for a record. */
    record RecordPiece(String record, Piece piece) implements Letter, RecordShell.Addressed {}

    /** Starts a record, if it is not running. */
    record Wake(String record) implements Letter, RecordShell.Addressed {}

    /** Removes a record from the journal, unless it is live again. */
    record Erase(String record) implements Letter, RecordShell.Addressed {}

    record Ping() implements Letter {}

    record Pong(NodeId from) implements Letter {}

    /** The answer to a ping that is a probe, with the member's {@link Starvation}. */
    record Probed(NodeId from, double slowdown) implements Letter {}
}
