package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A function, and what to call it with.
 *
 * @param function null if it is too large to travel inline; it is then the value of the first argument
 * @param site where in the user's code it was submitted
 * @param context the submitter's context for logging
 */
public record Invocation(
        Payload.@Nullable Inline function, List<RefId> arguments, Form form, String site, Map<String, String> context) {
    public Invocation(Payload.@Nullable Inline function, List<RefId> arguments, Form form, String site) {
        this(function, arguments, form, site, Map.of());
    }

    /** What the function returns, which with the number of arguments says which interface it implements. */
    public enum Form {
        VALUE,
        NOTHING,
        MANY,
        /** Nothing, and its last parameter is an emitter. */
        STREAM,
        /** A stage, which completes with the result. */
        STAGE;

        /** Returns whether the job hears more of such work than its end, and so must know of it. */
        public boolean needsJob() {
            return this == STREAM || this == STAGE;
        }
    }

    public int weight() {
        return 16
                + site.length()
                + 64 * context.size()
                + 24 * arguments.size()
                + (function == null ? 0 : function.weight());
    }
}
