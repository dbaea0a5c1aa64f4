package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.internal.codec.FunctionSnapshot;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One pass over a mapping. It keeps a window of work ahead of the result that is due next. */
final class MapPass {
    /** Inputs whose actor has died this often run alone, so that the next death tells. */
    private static final int SUSPECT_AT_DEATHS = 2;

    private static final int MOST_RETRIES = 3;

    /** A pool gets room in ways that no result of this pass shows. */
    private static final Duration LOOK_FOR_ROOM = Duration.ofMillis(10);

    /** The inputs of one task or call. */
    private static final class Unit {
        final long first;
        final int size;

        /** Null once it will not be sent again. */
        @Nullable
        List<FunctionSnapshot> inputs;

        List<? extends Ref<?>> refs = List.of();
        int deaths;
        boolean done;

        Unit(long first, List<FunctionSnapshot> inputs) {
            this.first = first;
            this.inputs = inputs;
            size = inputs.size();
        }
    }

    private final TaskMapping<?> options;
    private final Session session;
    private final MapTarget target;
    private final boolean asRefs;

    /** Otherwise it simply waits for the oldest. */
    private final boolean listens;

    private final Iterator<?> unread;
    private final @Nullable ProgressBar bar;
    private final SequencedSet<Unit> untaken = new LinkedHashSet<>();
    private final BlockingQueue<Unit> finished = new LinkedBlockingQueue<>();
    private final Deque<Unit> toGive = new ArrayDeque<>();
    private final Queue<Unit> toRetry = new PriorityQueue<>(Comparator.comparingLong(unit -> unit.first));
    private Iterator<?> results = Collections.emptyIterator();
    private Runnable forget = () -> {};

    /** Why an input could not be read or submitted. It is due after the results before it. */
    private @Nullable RuntimeException refusal;

    private @Nullable Unit suspect;
    private long inputsRead;
    private int running;
    private boolean exhausted;

    MapPass(TaskMapping<?> options, boolean asRefs) {
        this.options = options;
        this.asRefs = asRefs;
        session = options.session();
        target = options.target();
        listens = target.isPool() || !options.ordered();
        target.begin();
        unread = options.inputs().iterator();
        String label = options.label();
        bar = label == null
                ? null
                : ProgressBar.onStandardError(label, options.inputs() instanceof Collection<?> all ? all.size() : -1);
    }

    void endWhenCollected(Object iterator) {
        forget = session.compute(() -> session.refs.whenCollected(iterator, this::end));
    }

    boolean hasNext() {
        if (results.hasNext()) {
            return true;
        }
        fill();
        if (untaken.isEmpty() && refusal == null) {
            end();
            return false;
        }
        return true;
    }

    @Nullable
    Object next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        try {
            if (!results.hasNext()) {
                results = resultsOf(nextUnit()).iterator();
            }
            if (bar != null) {
                bar.advance();
            }
            return results.next();
        } catch (RuntimeException e) {
            end();
            throw e;
        }
    }

    private Unit nextUnit() {
        while (listens && !untaken.isEmpty() && (options.ordered() ? !untaken.getFirst().done : toGive.isEmpty())) {
            Unit unit = finished.isEmpty() ? awaitUnit() : finished.poll();
            if (unit != null) {
                ended(unit);
            }
            fill();
        }
        if (untaken.isEmpty()) {
            throw requireNonNull(refusal);
        }
        return options.ordered() ? untaken.getFirst() : toGive.remove();
    }

    private @Nullable Unit awaitUnit() {
        List<Ref<?>> awaited = untaken.stream()
                .limit(options.ordered() ? 1 : EntityCall.Wait.MOST_BRANCHES)
                .<Ref<?>>flatMap(unit -> unit.refs.stream().limit(1))
                .toList();
        try (var _ = BlockedThreads.enterForAny(
                () -> awaited.stream().flatMap(ref -> RefInstance.of(ref).outstanding()))) {
            return Deadline.NEVER.<@Nullable Unit>lending(_ ->
                    target.isPool() ? finished.poll(LOOK_FOR_ROOM.toNanos(), TimeUnit.NANOSECONDS) : finished.take());
        }
    }

    private void ended(Unit unit) {
        running--;
        if (!untaken.contains(unit)) {
            return;
        }
        suspect = unit.equals(suspect) ? null : suspect;
        boolean died = outcomeOf(unit) instanceof Failure failure
                && failure.kind() == Failure.Kind.ACTOR_DIED
                && failure.cause() == null;
        if (target.isPool() && died && ++unit.deaths <= MOST_RETRIES) {
            toRetry.add(unit);
            return;
        }
        unit.done = true;
        if (!options.ordered()) {
            toGive.add(unit);
        }
    }

    private static @Nullable Outcome outcomeOf(Unit unit) {
        return RefInstance.of(unit.refs.getFirst()).cell().outcome();
    }

    private List<?> resultsOf(Unit unit) {
        Ref<?> first = unit.refs.getFirst();
        if (!first.isDone()) {
            var _ = Waits.await(List.of(first), 1, Deadline.NEVER.remaining());
        }
        if (outcomeOf(unit) instanceof Failure failure) {
            OptionalInt culprit = unit.size == 1
                    ? OptionalInt.of(0)
                    : InputBatch.culpritOf(session.values().exceptionOf(failure).getCause());
            String which = culprit.isPresent()
                    ? "input " + (unit.first + culprit.getAsInt())
                    : "inputs " + unit.first + " to " + (unit.first + unit.size - 1);
            throw session.values()
                    .exceptionOf(new Failure(failure.kind(), which + ": " + failure.message(), failure.cause()));
        }
        boolean batched = options.batchSize() > 1;
        if (asRefs && !(batched && target.isPool())) {
            untaken.remove(unit);
            return unit.refs;
        }
        Object value = first.get();
        untaken.remove(unit);
        first.release();
        return batched ? (List<?>) requireNonNull(value) : Collections.singletonList(value);
    }

    private void fill() {
        try {
            for (Unit unit = finished.poll(); unit != null; unit = finished.poll()) {
                ended(unit);
            }
            while (suspect == null
                    && !toRetry.isEmpty()
                    && (toRetry.element().deaths < SUSPECT_AT_DEATHS || running == 0)
                    && target.hasRoom()) {
                Unit unit = toRetry.remove();
                suspect = unit.deaths >= SUSPECT_AT_DEATHS ? unit : null;
                start(unit);
            }
            while (!exhausted
                    && suspect == null
                    && toRetry.isEmpty()
                    && untaken.size() < requireNonNullElse(options.window(), target.window())) {
                exhausted = !hasInput();
                if (exhausted) {
                    return;
                }
                boolean room = target.hasRoom();
                if (room || untaken.isEmpty()) {
                    read(room);
                }
                if (!room) {
                    return;
                }
            }
        } catch (RuntimeException e) {
            exhausted = true;
            refusal = e;
        }
    }

    /** What has been read goes out even if the next input cannot be. */
    private void read(boolean room) {
        List<FunctionSnapshot> inputs = new ArrayList<>(Math.min(options.batchSize(), 1024));
        try {
            do {
                inputs.add(keep(target.<@Nullable Object>reading(unread::next), inputsRead + inputs.size()));
            } while (inputs.size() < options.batchSize() && hasInput());
        } finally {
            if (!inputs.isEmpty()) {
                Unit unit = new Unit(inputsRead, inputs);
                inputsRead += unit.size;
                if (room) {
                    start(unit);
                } else {
                    toRetry.add(unit);
                }
                untaken.add(unit);
            }
        }
    }

    private boolean hasInput() {
        return target.reading(unread::hasNext);
    }

    /** An input that is not sent at once, or may be sent again, is copied, as its source may use the same object for the next. */
    private FunctionSnapshot keep(@Nullable Object input, long index) {
        try {
            return target.isPool() || options.batchSize() > 1
                    ? session.values().codec().keep(input)
                    : FunctionSnapshot.ofFixed(input);
        } catch (SerializationException e) {
            throw new SerializationException("input " + index + ": " + e.getMessage(), e.getCause());
        }
    }

    private void start(Unit unit) {
        List<FunctionSnapshot> kept = requireNonNull(unit.inputs);
        List<@Nullable Object> inputs =
                new ArrayList<>(kept.stream().map(FunctionSnapshot::value).toList());
        boolean batched = options.batchSize() > 1;
        boolean apart = batched && asRefs && !target.isPool();
        Cluster keeper = asRefs && target.isPool() ? session.cluster() : null;
        try {
            unit.refs = options.function()
                    .beside(kept)
                    .send(copy -> target.start(
                            batched
                                    ? new Bound(new InputBatch(copy, keeper, apart), inputs)
                                    : new Bound(copy, inputs.getFirst()),
                            apart ? unit.size : 0));
        } catch (RuntimeException e) {
            // Nothing after it is given.
            untaken.removeIf(later -> later.first >= unit.first);
            toGive.removeIf(later -> later.first >= unit.first);
            toRetry.removeIf(later -> later.first >= unit.first);
            suspect = null;
            throw e instanceof SerializationException
                    ? new SerializationException(
                            "input " + unit.first + (unit.size > 1 ? " or one after it: " : ": ") + e.getMessage(),
                            e.getCause())
                    : e;
        }
        unit.inputs = target.isPool() ? kept : null;
        if (listens) {
            running++;
            BlockingQueue<Unit> queue = finished;
            session.locked(() ->
                    session.refs.listen(RefInstance.of(unit.refs.getFirst()).cell(), () -> queue.add(unit)));
        }
    }

    void end() {
        exhausted = true;
        refusal = null;
        results = Collections.emptyIterator();
        // Last first, or the later ones would start in the room that the earlier ones leave.
        while (!untaken.isEmpty()) {
            List<? extends Ref<?>> unwanted = untaken.removeLast().refs;
            unwanted.stream().limit(1).forEach(Ref::cancel);
            unwanted.forEach(Ref::release);
        }
        toRetry.clear();
        toGive.clear();
        forget.run();
        if (bar != null) {
            bar.finish();
        }
    }
}
