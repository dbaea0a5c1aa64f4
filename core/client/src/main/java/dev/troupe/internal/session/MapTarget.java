package dev.troupe.internal.session;

import dev.troupe.Ref;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a mapping's work runs: as tasks, or on a pool. */
interface MapTarget {
    /** Starts a function, and returns its refs: one, or with some results, one for each element of its list. */
    List<? extends Ref<?>> start(Object function, int results);

    /** Returns whether its work is calls, which have one result, wait for room, and may be tried again if their actor dies. */
    default boolean isPool() {
        return false;
    }

    default boolean hasRoom() {
        return true;
    }

    /** Returns how much work may be untaken unless the user says otherwise. */
    default int window() {
        return 256;
    }

    /** A pass begins. */
    default void begin() {}

    /** Runs a step that reads the inputs, and may wait for them. */
    default <T extends @Nullable Object> T reading(Supplier<T> step) {
        return step.get();
    }
}
