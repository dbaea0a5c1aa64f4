package dev.troupe;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The results of one task for each input, in the order of the inputs. Nothing runs until results are taken, and inputs
 * are read only a bounded number ahead. Immutable: each pass over it runs the tasks anew.
 *
 * <p>Taking a result throws what {@link Ref#get()} does, or what reading or submitting an input throws. The results
 * before it are given first. That ends the pass, and cancels its other tasks. A failure's message names its input's index.
 * A loop that is left early cancels the rest once its iterator is collected; closing a {@link #stream()} does so at once.
 */
public interface Mapping<R extends @Nullable Object> extends Iterable<R> {
    /**
     * Sets how many tasks may be submitted whose results have not been taken. The default is 256, or 8 for each actor of a pool. The cluster sees no
     * more demand than this, so keep it well above the number of CPUs that should work.
     *
     * @throws IllegalArgumentException if it is less than one
     */
    Mapping<R> inFlight(int tasks);

    /** Gives the results as they finish. */
    Mapping<R> unordered();

    /**
     * Has each task take this many inputs, which share one copy of the captures, and succeed, fail and are retried together. The results still come one by one.
     *
     * @throws IllegalArgumentException if it is less than one
     */
    Mapping<R> batch(int inputs);

    /** Gives a ref to each result once that is made, without fetching it, so that another {@code map} can take it as an input. */
    Iterable<Ref<R>> refs();

    /** Shows on standard error how many results have been taken: as a bar on a terminal, and otherwise in a line now and then. */
    Mapping<R> progress(String label);

    /** Returns one pass as a sequential stream. Closing it cancels the unfinished tasks, and closes a stream of inputs. */
    Stream<R> stream();

    /** Takes all the results. */
    default List<R> toList() {
        try (Stream<R> results = stream()) {
            return results.toList();
        }
    }
}
