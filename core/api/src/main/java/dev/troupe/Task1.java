package dev.troupe;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A function of one argument that can travel to another process. */
@FunctionalInterface
public interface Task1<A extends @Nullable Object, R extends @Nullable Object> extends Serializable {
    R call(A a) throws Exception;
}
