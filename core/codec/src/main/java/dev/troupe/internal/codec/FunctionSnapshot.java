package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a function with what it captures, to be sent later, and many times. A value that is sent with it may share
 * objects with the original, as an input of {@code map} does that is also a key in a captured table. The two still
 * share them when they arrive.
 */
public final class FunctionSnapshot {
    private static final ScopedValue<FunctionSnapshot> CURRENT = ScopedValue.newInstance();

    private final @Nullable Object value;
    private final Map<Object, Object> copies;
    private final Map<Object, Field> constants;

    /** What it was made from by {@link #beside}; otherwise null. */
    private @Nullable FunctionSnapshot outer;

    /** Both maps are by identity: from each original to its copy, and from the copy of a constant to its field. */
    FunctionSnapshot(@Nullable Object value, Map<Object, Object> copies, Map<Object, Field> constants) {
        this.value = value;
        this.copies = copies;
        this.constants = constants;
    }

    /** Runs a step that encodes the copy, ahead of anything that may share objects with the original. */
    public <T> T send(Function<Object, T> step) {
        return copies.isEmpty() && constants.isEmpty() && outer == null
                ? step.apply(requireNonNull(value))
                : ScopedValue.where(CURRENT, this).call(() -> step.apply(requireNonNull(value)));
    }

    /** Returns a snapshot of what does not change before it is sent, and so needs no copy. */
    public static FunctionSnapshot ofFixed(@Nullable Object value) {
        return new FunctionSnapshot(value, Map.of(), Map.of());
    }

    public @Nullable Object value() {
        return value;
    }

    /** Returns a snapshot of this function that is to be sent with the copies in some others, which share what their originals did with it. */
    public FunctionSnapshot beside(List<FunctionSnapshot> others) {
        if (others.stream().allMatch(other -> other.copies.isEmpty() && other.constants.isEmpty())) {
            return this;
        }
        FunctionSnapshot joined = new FunctionSnapshot(value, new IdentityHashMap<>(), new IdentityHashMap<>());
        joined.outer = this;
        for (FunctionSnapshot other : others) {
            joined.constants.putAll(other.constants);
            if (!copies.isEmpty()) {
                other.copies.forEach((original, copy) ->
                        Optional.ofNullable(copies.get(original)).ifPresent(shared -> joined.copies.put(copy, shared)));
            }
        }
        return joined;
    }

    /** Returns a snapshot of the list of some others' copies. */
    public static FunctionSnapshot listOf(List<FunctionSnapshot> parts) {
        return ofFixed(new ArrayList<>(
                        parts.stream().map(FunctionSnapshot::value).toList()))
                .beside(parts);
    }

    static @Nullable FunctionSnapshot current() {
        return CURRENT.isBound() ? CURRENT.get() : null;
    }

    @Nullable
    Object copyOf(Object original) {
        Object copy = copies.get(original);
        return copy != null || outer == null ? copy : outer.copyOf(original);
    }

    @Nullable
    Field constantOf(Object copy) {
        Field field = constants.isEmpty() ? null : constants.get(copy);
        return field != null || outer == null ? field : outer.constantOf(copy);
    }
}
