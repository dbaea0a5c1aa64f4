package dev.troupe;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A function of three arguments that can travel to another process. */
@FunctionalInterface
public interface Task3<
                A extends @Nullable Object,
                B extends @Nullable Object,
                C extends @Nullable Object,
                R extends @Nullable Object>
        extends Serializable {
    R call(A a, B b, C c) throws Exception;
}
