package dev.troupe.internal.wire;

/** What a process and its node say about the link between them. */
public sealed interface LinkMessage extends Message {
    /** Asks for a {@link Pong}, so that a silent node is noticed. */
    record Ping() implements LinkMessage {}

    record Pong() implements LinkMessage {}
}
