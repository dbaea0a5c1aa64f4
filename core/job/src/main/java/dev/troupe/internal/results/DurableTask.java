package dev.troupe.internal.results;

import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.RefId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A task as the keeper sees it. */
public final class DurableTask {
    /** Tasks are told apart from their equals by their order among those of one scope. */
    public static final class Scope {
        /** Null for the driver's scope, and for that of its actors. */
        public final @Nullable DurableTask parent;

        /** How often the parent has been tried again for an exception or a timeout; with no parent, the scope's number. */
        public final int round;

        /** How many tasks of each key it has had. The keeper's own. */
        public final Map<ResultKey, Long> counts = new HashMap<>();

        public Scope(@Nullable DurableTask parent, int round) {
            this.parent = parent;
            this.round = round;
        }
    }

    /** The options that tell otherwise equal tasks apart. */
    public record Marks(@Nullable String name, Constraints where, boolean callsEntity) {
        public Marks(@Nullable String name, Constraints where) {
            this(name, where, false);
        }
    }

    public final RefId id;
    public final Scope scope;
    public final Invocation invocation;
    public final JvmProfile profile;
    public final Marks marks;
    public final int results;

    /** The first is the function, if that is too large to travel inline. */
    public final List<ValueNote> arguments;

    public final List<ValueNote> captures;
    public final List<ValueNote> after;

    /** The keeper's own. */
    public @Nullable Object attachment;

    public DurableTask(
            RefId id,
            Scope scope,
            Invocation invocation,
            JvmProfile profile,
            Marks marks,
            int results,
            List<ValueNote> arguments,
            List<ValueNote> captures,
            List<ValueNote> after) {
        this.id = id;
        this.scope = scope;
        this.invocation = invocation;
        this.profile = profile;
        this.marks = marks;
        this.results = results;
        this.arguments = arguments;
        this.captures = captures;
        this.after = after;
    }
}
