package dev.troupe;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A function of no arguments that can travel to another process. What it captures travels with it. */
@FunctionalInterface
public interface Task<R extends @Nullable Object> extends Serializable {
    R call() throws Exception;
}
