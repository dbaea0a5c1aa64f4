package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Mapping;
import dev.troupe.Ref;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Keeps a window of tasks ahead of the result that is due next. */
record TaskMapping<T extends @Nullable Object, R extends @Nullable Object>(
        Iterable<T> inputs,
        Runnable closeInputs,
        Function<T, Ref<R>> submit,
        int window,
        @Nullable String label) implements Mapping<R> {
    private static final int DEFAULT_WINDOW = 256;

    TaskMapping(Iterable<T> inputs, Runnable closeInputs, Function<T, Ref<R>> submit) {
        this(inputs, closeInputs, submit, DEFAULT_WINDOW, null);
    }

    @Override
    public Mapping<R> inFlight(int tasks) {
        return new TaskMapping<>(inputs, closeInputs, submit, WorkOptions.atLeast(1, "inFlight", tasks), label);
    }

    @Override
    public Mapping<R> progress(String newLabel) {
        return new TaskMapping<>(inputs, closeInputs, submit, window, requireNonNull(newLabel, "label"));
    }

    @Override
    public Iterator<R> iterator() {
        return new Pass();
    }

    @Override
    public Stream<R> stream() {
        Pass pass = new Pass();
        return StreamSupport.stream(Spliterators.spliteratorUnknownSize(pass, Spliterator.ORDERED), false)
                .onClose(pass::end)
                .onClose(closeInputs);
    }

    private final class Pass implements Iterator<R> {
        private final Iterator<T> unread = inputs.iterator();
        private final Deque<Ref<R>> results = new ArrayDeque<>();
        private final @Nullable ProgressBar bar = label == null
                ? null
                : ProgressBar.onStandardError(label, inputs instanceof Collection<?> all ? all.size() : -1);

        /** Why an input could not be read or submitted. It is due after the results before it. */
        private @Nullable RuntimeException refusal;

        private boolean exhausted;

        @Override
        public boolean hasNext() {
            fill();
            if (results.isEmpty() && refusal == null) {
                end();
                return false;
            }
            return true;
        }

        @Override
        public R next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            try {
                if (results.isEmpty()) {
                    throw requireNonNull(refusal);
                }
                R value = results.element().get();
                results.remove().release();
                if (bar != null) {
                    bar.advance();
                }
                return value;
            } catch (RuntimeException e) {
                end();
                throw e;
            }
        }

        private void fill() {
            try {
                while (!exhausted && results.size() < window) {
                    exhausted = !unread.hasNext();
                    if (!exhausted) {
                        results.add(submit.apply(unread.next()));
                    }
                }
            } catch (RuntimeException e) {
                exhausted = true;
                refusal = e;
            }
        }

        void end() {
            exhausted = true;
            refusal = null;
            // Last first, or the later ones would start in the room that the earlier ones leave.
            for (Ref<R> unwanted = results.pollLast(); unwanted != null; unwanted = results.pollLast()) {
                unwanted.cancel();
                unwanted.release();
            }
            if (bar != null) {
                bar.finish();
            }
        }
    }
}
