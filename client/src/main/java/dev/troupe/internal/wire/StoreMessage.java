package dev.troupe.internal.wire;

/** What a process and its node's object store say to each other. */
public sealed interface StoreMessage extends Message {
    /** The store is short of room: collect garbage, so that unreachable refs and views let go. */
    record Collect() implements StoreMessage {}
}
