package dev.troupe.internal.codec;

import java.lang.reflect.Field;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a function with what it captures, to be sent later, and many times. A value that is sent with it may share
 * objects with the original, as an input of {@code map} does that is also a key in a captured table. The two still
 * share them when they arrive.
 */
public final class FunctionSnapshot {
    private static final ScopedValue<FunctionSnapshot> CURRENT = ScopedValue.newInstance();

    private final Object value;
    private final Map<Object, Object> copies;
    private final Map<Object, Field> constants;

    /** Both maps are by identity: from each original to its copy, and from the copy of a constant to its field. */
    FunctionSnapshot(Object value, Map<Object, Object> copies, Map<Object, Field> constants) {
        this.value = value;
        this.copies = copies;
        this.constants = constants;
    }

    /** Runs a step that encodes the copy, ahead of anything that may share objects with the original. */
    public <T> T send(Function<Object, T> step) {
        return copies.isEmpty()
                ? step.apply(value)
                : ScopedValue.where(CURRENT, this).call(() -> step.apply(value));
    }

    static @Nullable FunctionSnapshot current() {
        return CURRENT.isBound() ? CURRENT.get() : null;
    }

    @Nullable
    Object copyOf(Object original) {
        return copies.get(original);
    }

    @Nullable
    Field constantOf(Object copy) {
        return constants.isEmpty() ? null : constants.get(copy);
    }
}
