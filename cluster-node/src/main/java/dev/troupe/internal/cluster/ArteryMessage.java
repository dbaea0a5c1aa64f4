package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.core.Starvation;
import dev.troupe.internal.wire.NodeId;
import java.nio.ByteBuffer;
import org.apache.pekko.remote.PriorityMessage;

/** All that Troupe itself sends over Artery. */
sealed interface ArteryMessage {
    /** One part of an encoded frame. The sender and its serial number say which frame. */
    record Piece(NodeId sender, long serial, int index, int count, ByteBuffer bytes) implements ArteryMessage {}

    record RecordPiece(String record, Piece piece) implements ArteryMessage, RecordShell.Addressed {}

    record Wake(String record) implements ArteryMessage, RecordShell.Addressed {}

    /** Removes a record from the journal, unless it is live again. */
    record Erase(String record) implements ArteryMessage, RecordShell.Addressed {}

    /** A heartbeat, or the answer to one. */
    record Heartbeat(NodeId from, boolean answer) implements ArteryMessage, PriorityMessage {}

    record Ping() implements ArteryMessage {}

    record Pong(NodeId from) implements ArteryMessage {}

    record Probe(NodeId from) implements ArteryMessage {}

    /** The answer to a probe, with the member's {@link Starvation}. */
    record Probed(NodeId from, double slowdown) implements ArteryMessage {}
}
