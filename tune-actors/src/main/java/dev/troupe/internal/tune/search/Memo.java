package dev.troupe.internal.tune.search;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Optional;
import java.util.function.Predicate;

/** The latest results of a costly pure function. What a searcher suggests never depends on what is found here. */
final class Memo<T> {
    private static final int SIZE = 24;

    private final Deque<T> entries = new ArrayDeque<>();

    /** Returns the most recently used entry that fits. */
    synchronized Optional<T> find(Predicate<T> fits) {
        for (Iterator<T> each = entries.iterator(); each.hasNext(); ) {
            T entry = each.next();
            if (fits.test(entry)) {
                each.remove();
                entries.addFirst(entry);
                return Optional.of(entry);
            }
        }
        return Optional.empty();
    }

    synchronized T add(T entry) {
        entries.addFirst(entry);
        if (entries.size() > SIZE) {
            entries.removeLast();
        }
        return entry;
    }
}
