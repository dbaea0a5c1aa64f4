package dev.troupe;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A {@link Task1} that returns nothing. */
@FunctionalInterface
public interface Action1<A extends @Nullable Object> extends Serializable {
    void run(A a) throws Exception;
}
