package dev.troupe;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The results of one task for each input, in the order of the inputs. Nothing runs until results are taken, and inputs
 * are read only a bounded number ahead. Immutable: each pass over it runs the tasks anew.
 *
 * <p>Taking a result throws what {@link Ref#get()} does, or what reading or submitting an input throws. The results
 * before it are given first. That ends the pass, and cancels its other tasks. A loop that is left early cancels nothing:
 * close a {@link #stream()} for that.
 */
public interface Mapping<R extends @Nullable Object> extends Iterable<R> {
    /**
     * Sets how many tasks may be submitted whose results have not been taken. The default is 256. The cluster sees no
     * more demand than this, so keep it well above the number of CPUs that should work.
     *
     * @throws IllegalArgumentException if it is less than one
     */
    Mapping<R> inFlight(int tasks);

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
