package dev.troupe.internal.node.core;

/**
 * How a worker's process has ended.
 *
 * @param how the words that follow its name in a sentence
 * @param lastWords the end of its standard error, which is for its job alone to see
 */
public record WorkerExit(Cause cause, String how, String lastWords) {
    public enum Cause {
        SIGTERM,
        HEAP_FULL,
        /** It has ended itself, to be rid of a killed actor. */
        KILLED_ACTOR,
        OTHER
    }

    public static WorkerExit of(String how) {
        return new WorkerExit(Cause.OTHER, how, "");
    }

    String describe() {
        return lastWords.isBlank() ? how : how + ": " + lastWords.strip();
    }
}
