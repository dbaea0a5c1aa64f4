package dev.troupe.internal.wire;

import java.util.List;

@SuppressWarnings("ArrayRecordComponent") // Chunks are passed on, never changed or compared.
public sealed interface CodeMessage extends Message {
    /** Asks which of these entries the node lacks. */
    record Offer(Code code) implements CodeMessage {}

    record Missing(List<String> hashes) implements CodeMessage {}

    /** Carries the next bytes of an entry. Entries are sent one after another. */
    record Piece(String hash, byte[] bytes, boolean last) implements CodeMessage {
        @Override
        public int weight() {
            return 128 + bytes.length;
        }
    }

    /** Acknowledges one {@link Piece}; after the last, the entry is in the node's cache. */
    record Taken() implements CodeMessage {}

    /** The node could not keep an entry. */
    record Rejected(String reason) implements CodeMessage {}
}
