package dev.troupe;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A {@link Task2} that returns nothing. */
@FunctionalInterface
public interface Action2<A extends @Nullable Object, B extends @Nullable Object> extends Serializable {
    void run(A a, B b) throws Exception;
}
