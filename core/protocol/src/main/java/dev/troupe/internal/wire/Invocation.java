package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A function, and what to call it with.
 *
 * @param function null if it is too large to travel inline; it is then the value of the first argument
 * @param site where in the user's code it was submitted
 */
public record Invocation(Payload.@Nullable Inline function, List<RefId> arguments, Form form, String site) {
    /** What the function returns, which with the number of arguments says which interface it implements. */
    public enum Form {
        VALUE,
        NOTHING,
        MANY
    }

    public int weight() {
        return 16 + site.length() + 24 * arguments.size() + (function == null ? 0 : function.weight());
    }
}
