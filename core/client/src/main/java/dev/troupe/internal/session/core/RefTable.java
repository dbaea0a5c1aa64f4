package dev.troupe.internal.session.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns the refs that one process holds, with their outcomes and who waits for them. The job counts each time that it
 * gives a ref to the process, and gets that count back once, when the last user here has gone; a value's inner refs
 * are kept as long as the value. It recovers nothing: the job drops the holds of a process that dies, and when the job
 * ends every wait fails. Every method needs the session's lock.
 *
 * <p>Most refs are made, awaited and dropped in one process. When such a ref gets a small outcome, the process takes it
 * over and the job forgets it, so that it costs neither the job nor the collector anything more. If it travels after
 * all, it is put back.
 */
public abstract class RefTable {
    /** A user's object, which is one user of its cell. */
    public interface Instance {
        RefState cell();
    }

    private final Map<RefId, RefState> cells = new HashMap<>();
    private @Nullable Failure ended;

    protected abstract void send(FromProcess message);

    /** Runs a listener once the lock is released. */
    protected abstract void afterwards(Runnable listener);

    /** Sees to it that the instance is {@link #release}d if it is collected. */
    protected abstract void track(Instance instance);

    /** Takes on the first instance, with a new cell, of something that this process tells the job of. */
    public final <I extends Instance> I mint(I instance, boolean outcomeFollows) {
        RefState cell = instance.cell();
        cell.holds = 1;
        cell.users = 1;
        cell.watched = outcomeFollows;
        cell.untracked = instance;
        cells.put(cell.id, cell);
        if (!outcomeFollows) {
            trackFirst(cell);
        }
        return instance;
    }

    /** Begins another use of a ref that something else keeps alive for now. It ends with a {@link #drop}. */
    public final RefState use(RefId id) {
        return use(cells.computeIfAbsent(id, RefState::new));
    }

    public final RefState use(RefState cell) {
        cell.users++;
        return cell;
    }

    /** Prepares a ref for a message that names it. */
    public final RefId share(Instance ref) {
        RefState cell = ref.cell();
        cell.shared = true;
        publish(cell);
        if (cell.local) {
            cell.local = false;
            cell.holds = 1;
            cells.put(cell.id, cell);
            send(new FromProcess.Put(cell.id, requireNonNull(cell.outcome)));
            track(ref);
        }
        trackFirst(cell);
        return cell.id;
    }

    /**
     * Keeps from the job a ref that has just been minted, as this process will learn its outcome without it. The publisher
     * is run if the ref is needed there before that. The withholding ends with {@link #published} or {@link #settle}.
     */
    public final RefState withhold(RefId id, Runnable publisher) {
        RefState cell = use(id);
        cell.holds = 0;
        cell.publisher = publisher;
        return cell;
    }

    /** Sees to it that the job knows of a ref that has no outcome yet. */
    public final void publish(RefId id) {
        RefState cell = cells.get(id);
        if (cell != null) {
            publish(cell);
        }
    }

    private static void publish(RefState cell) {
        if (cell.publisher != null) {
            cell.publisher.run();
        }
    }

    /** The job has been sent the work behind a withheld ref, and will send its outcome. */
    public final void published(RefState cell) {
        cell.publisher = null;
        cell.holds = 1;
        drop(cell);
    }

    /** Gives a withheld ref a small value that contains no refs. */
    public void settle(RefState cell, Payload.Inline value) {
        cell.publisher = null;
        resolved(cell.id, value);
        drop(cell);
    }

    /** Returns the values of some arguments if all are here, are small and contain no refs; otherwise null. */
    public final @Nullable List<ToProcess.Argument> plainArguments(Invocation invocation) {
        if (invocation.arguments().isEmpty()) {
            return List.of();
        }
        List<ToProcess.Argument> values = new ArrayList<>();
        for (RefId id : invocation.arguments()) {
            RefState cell = cells.get(id);
            if (cell == null
                    || !(cell.outcome instanceof Payload.Inline value)
                    || !value.refs().isEmpty()) {
                return null;
            }
            values.add(new ToProcess.Argument(id, value));
        }
        return values;
    }

    /** Takes on the holds that came with a payload, until they are dropped. */
    public final List<RefState> accept(List<RefId> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        List<RefState> accepted = new ArrayList<>(ids.size());
        for (RefId id : ids) {
            RefState cell = use(id);
            cell.holds++;
            accepted.add(cell);
        }
        return accepted;
    }

    /** Records the outcome of a put, whose inner refs this process holds already. */
    public final void known(RefState cell, Payload payload) {
        cell.inner = payload.refs().stream().map(this::use).toList();
        cell.watched = true;
        complete(cell, payload);
    }

    public final void resolved(RefId id, Outcome outcome) {
        List<RefState> inner = outcome instanceof Payload payload ? accept(payload.refs()) : List.of();
        RefState cell = cells.get(id);
        if (cell == null || cell.outcome != null) {
            inner.forEach(this::drop);
            return;
        }
        cell.inner = cell.inner.isEmpty() ? inner : union(cell.inner, inner);
        if (cell.untracked != null
                && (outcome instanceof Payload.Inline || outcome instanceof Failure)
                && inner.isEmpty()) {
            cell.untracked = null;
            cell.local = true;
            forget(cell);
        }
        trackFirst(cell);
        complete(cell, outcome);
    }

    /** The refs in a value that is replaced stay too, as another thread may have its bytes and be about to read them. */
    private List<RefState> union(List<RefState> stale, List<RefState> fresh) {
        Set<RefState> all = new LinkedHashSet<>();
        Stream.concat(stale.stream(), fresh.stream())
                .filter(cell -> !all.add(cell))
                .forEach(this::drop);
        return List.copyOf(all);
    }

    private void complete(RefState cell, Outcome outcome) {
        cell.outcome = outcome;
        cell.done = true;
        if (cell.listeners != null) {
            cell.listeners.forEach(this::afterwards);
            cell.listeners = null;
        }
    }

    /** Makes sure that the outcome will come. */
    public final void watch(RefState cell) {
        if (cell.outcome == null && ended != null) {
            complete(cell, ended);
        } else if (cell.outcome == null && !cell.watched) {
            cell.watched = true;
            send(new FromProcess.Watch(cell.id));
        }
    }

    /** Runs the listener, outside the lock, once the cell has an outcome. */
    public final void listen(RefState cell, Runnable listener) {
        watch(cell);
        if (cell.outcome != null) {
            afterwards(listener);
            return;
        }
        if (cell.listeners == null) {
            cell.listeners = new ArrayList<>(1);
        }
        cell.listeners.add(listener);
    }

    /** The bytes were not where this outcome said, so the next wait asks the job again. */
    @SuppressWarnings("ReferenceEquality") // Another thread may have fetched a fresh one that looks the same.
    public final void invalidate(RefState cell, Outcome stale) {
        if (cell.outcome == stale) {
            cell.outcome = null;
            cell.watched = false;
        }
    }

    public final void release(RefState cell) {
        cell.untracked = null;
        drop(cell);
    }

    public final void drop(RefState cell) {
        if (--cell.users > 0 || cell.local) {
            return;
        }
        forget(cell);
        if (cell.outcome == null) {
            complete(
                    cell, new Failure(Failure.Kind.CANCELLED, "ref " + cell.id + " was released while it was awaited"));
        }
        cell.inner.forEach(this::drop);
        cell.inner = List.of();
    }

    private void forget(RefState cell) {
        cells.remove(cell.id);
        if (cell.holds > 0) {
            send(new FromProcess.Release(cell.id, cell.holds));
            cell.holds = 0;
        }
    }

    private void trackFirst(RefState cell) {
        Instance first = cell.untracked;
        cell.untracked = null;
        if (first != null) {
            track(first);
        }
    }

    /** Fails every wait, now and later. */
    public void end(Failure failure) {
        ended = failure;
        List.copyOf(cells.values()).forEach(this::watch);
    }
}
