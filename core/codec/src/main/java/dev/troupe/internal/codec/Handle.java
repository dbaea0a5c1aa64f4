package dev.troupe.internal.codec;

/** A ref, an actor handle or a cluster inside a value. It travels as a token that only its session can write or read. */
public interface Handle {
    /** Returns the handle that this one stands for now. */
    default Handle current() {
        return this;
    }
}
