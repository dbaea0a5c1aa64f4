package dev.troupe.internal.wire;

/** How a driver gives its class path to the node that it is attached to. */
public sealed interface CodeMessage extends Message {
    /** Asks which of these entries the node lacks. */
    record Offer(Code code) implements CodeMessage {}
}
