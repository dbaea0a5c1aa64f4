package dev.troupe.internal.wire;

import java.util.List;

/** Anything that travels on a link or in a frame. */
public sealed interface Message permits Frame, LinkMessage, StoreMessage, CodeMessage {
    /** Estimates the encoded size in bytes, for windows and batches. */
    default int weight() {
        return 64;
    }

    static int weightOf(List<? extends Message> messages) {
        long weight = 0;
        for (Message message : messages) {
            weight += message.weight();
        }
        return (int) Math.min(weight, Integer.MAX_VALUE / 2);
    }
}
