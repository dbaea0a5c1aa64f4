package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** Why there is no value. Each reader makes an exception of its own from this. */
public record Failure(Kind kind, String message, @Nullable Thrown cause) implements Outcome {
    public enum Kind {
        TASK_FAILED,
        WORKER_LOST,
        ACTOR_DIED,
        OBJECT_LOST,
        STORE_FULL,
        UNSCHEDULABLE,
        CANCELLED,
        TIMED_OUT,
        SERIALIZATION,
        CLUSTER_UNAVAILABLE,
        COMMAND_FAILED,
        /** Its node killed it. Like a crash, that is retried whatever {@code retryOn} says. */
        COMMAND_OUT_OF_MEMORY
    }

    public Failure(Kind kind, String message) {
        this(kind, message, null);
    }

    public static Failure groupClosed(GroupAddress group) {
        return new Failure(Kind.CANCELLED, "group " + group + " was closed");
    }

    @Override
    public int weight() {
        return 64
                + message.length()
                + (cause == null
                        ? 0
                        : cause.encoded().length
                                + cause.summary().length()
                                + cause.trace().length());
    }
}
