package dev.troupe.internal.cache;

/** No key could stand for all that a task depends on. The message follows "as" in a sentence. */
public final class Uncacheable extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Uncacheable(String why) {
        super(why);
    }
}
