package dev.troupe;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A function of two arguments that can travel to another process. */
@FunctionalInterface
public interface Task2<A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object>
        extends Serializable {
    R call(A a, B b) throws Exception;
}
