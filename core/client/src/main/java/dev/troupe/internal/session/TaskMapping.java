package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Mapping;
import dev.troupe.Ref;
import dev.troupe.internal.codec.FunctionSnapshot;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A mapping's options.
 *
 * @param window null for the target's own
 */
record TaskMapping<R extends @Nullable Object>(
        Session session,
        Iterable<?> inputs,
        Runnable closeInputs,
        FunctionSnapshot function,
        MapTarget target,
        @Nullable Integer window,
        int batchSize,
        boolean ordered,
        @Nullable String label)
        implements Mapping<R> {
    private static final Pattern IN_MEMORY = Pattern.compile(
            "java\\.util\\.(Array|Linked|Hash|Tree|Vector|Stack|Priority|Identity|.*Enum|concurrent\\.CopyOnWrite)");

    TaskMapping(
            Session session, Iterable<?> inputs, Runnable closeInputs, FunctionSnapshot function, MapTarget target) {
        this(session, asOfNow(inputs), closeInputs, function, target, null, 1, true, null);
    }

    /** A caller may refill its list before it reads the results. Other inputs may be endless, or be made as they are read. */
    private static Iterable<?> asOfNow(Iterable<?> inputs) {
        return inputs instanceof Collection<?> all
                        && IN_MEMORY.matcher(all.getClass().getName()).lookingAt()
                ? Arrays.asList(all.toArray())
                : inputs;
    }

    private Mapping<R> with(@Nullable Integer tasks, int size, boolean inOrder, @Nullable String name) {
        return new TaskMapping<>(session, inputs, closeInputs, function, target, tasks, size, inOrder, name);
    }

    @Override
    public Mapping<R> inFlight(int tasks) {
        return with(WorkOptions.atLeast(1, "inFlight", tasks), batchSize, ordered, label);
    }

    @Override
    public Mapping<R> unordered() {
        return with(window, batchSize, false, label);
    }

    @Override
    public Mapping<R> batch(int size) {
        return with(window, WorkOptions.atLeast(1, "a batch's size", size), ordered, label);
    }

    @Override
    public Mapping<R> progress(String newLabel) {
        return with(window, batchSize, ordered, requireNonNull(newLabel, "label"));
    }

    @Override
    public Iterator<R> iterator() {
        return new Results<>(new MapPass(this, false));
    }

    @Override
    public Iterable<Ref<R>> refs() {
        return () -> new Results<>(new MapPass(this, true));
    }

    @Override
    public Stream<R> stream() {
        Results<R> results = new Results<>(new MapPass(this, false));
        return StreamSupport.stream(
                        Spliterators.spliteratorUnknownSize(results, ordered ? Spliterator.ORDERED : 0), false)
                .onClose(results.pass::end)
                .onClose(closeInputs);
    }

    /** All that the user holds of a pass, so that its collection shows that the rest is not wanted. */
    private static final class Results<T extends @Nullable Object> implements Iterator<T> {
        final MapPass pass;

        Results(MapPass pass) {
            this.pass = pass;
            pass.endWhenCollected(this);
        }

        @Override
        public boolean hasNext() {
            try {
                return pass.hasNext();
            } finally {
                Reference.reachabilityFence(this);
            }
        }

        @Override
        @SuppressWarnings({"unchecked", "NullAway"}) // T is what the function returned, or a ref to that.
        public T next() {
            try {
                return (T) pass.next();
            } finally {
                Reference.reachabilityFence(this);
            }
        }
    }
}
