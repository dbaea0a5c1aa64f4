package dev.troupe;

import java.io.Serializable;

/** A {@link Task} that returns nothing. */
@FunctionalInterface
public interface Action extends Serializable {
    void run() throws Exception;
}
