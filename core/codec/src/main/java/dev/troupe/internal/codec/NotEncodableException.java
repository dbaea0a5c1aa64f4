package dev.troupe.internal.codec;

import dev.troupe.SerializationException;
import dev.troupe.TroupeException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says what cannot be encoded, and gathers the way to it while the recursion unwinds. */
final class NotEncodableException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int MAX_STEPS = 24;

    private final boolean tooDeep;
    private final ArrayDeque<String> path = new ArrayDeque<>();

    private NotEncodableException(String message, @Nullable Throwable cause, boolean tooDeep) {
        super(message, cause, false, false);
        this.tooDeep = tooDeep;
    }

    NotEncodableException(String what, String why) {
        this("cannot serialize " + what + ": " + why, null, false);
    }

    static NotEncodableException deeperThan(int depth) {
        return new NotEncodableException(
                "cannot serialize a value that is nested over " + depth + " objects deep", null, true);
    }

    /** Blames a failure on the given object, unless it is already blamed on one inside it. */
    static NotEncodableException of(@Nullable Object value, Throwable failure) {
        Throwable cause = unwrap(failure);
        if (cause instanceof NotEncodableException refusal) {
            return refusal;
        }
        if (cause instanceof OutOfMemoryError error) {
            throw error;
        }
        String what = value == null ? "null" : value.getClass().getTypeName();
        String why = cause instanceof SerializationException ? cause.getMessage() : cause.toString();
        return new NotEncodableException("cannot serialize " + what + ": " + why, cause, false);
    }

    static TroupeException unreadable(String what, Throwable failure) {
        Throwable cause = unwrap(failure);
        if (cause instanceof OutOfMemoryError error) {
            throw error;
        }
        return cause instanceof TroupeException known
                ? known
                : new SerializationException("cannot deserialize " + what + ": " + cause, cause);
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof InvocationTargetException && failure.getCause() != null
                ? failure.getCause()
                : failure;
    }

    boolean tooDeep() {
        return tooDeep;
    }

    /** Adds a step in front. Of a long path, both ends are kept. */
    NotEncodableException via(String step) {
        if (path.size() > MAX_STEPS) {
            List<String> steps = new ArrayList<>(path);
            steps.remove(MAX_STEPS / 2);
            steps.set(MAX_STEPS / 2, "...");
            path.clear();
            path.addAll(steps);
        }
        path.addFirst(step);
        return this;
    }

    SerializationException toException() {
        String way = path.isEmpty() ? "" : ". It is reached through " + String.join(" -> ", path);
        return new SerializationException(getMessage() + way, getCause());
    }
}
