package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The refs that this process holds. Every method needs the session's lock.
 *
 * <p>Most refs are made, awaited and dropped in one process. When such a ref gets a small outcome, the process takes it
 * over and the job forgets it, so that it costs neither the job nor the collector anything more. If it travels after
 * all, it is put back.
 */
final class RefTable {
    private final Session session;
    private final Map<RefId, Cell> cells = new HashMap<>();
    private final Set<Tracker> trackers = new HashSet<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    private @Nullable Thread reaper;
    private @Nullable Failure ended;

    /** Stands for one instance, and is queued once that has been collected. */
    static final class Tracker extends PhantomReference<Object> {
        final Cell cell;

        Tracker(Object instance, Cell cell, ReferenceQueue<Object> queue) {
            super(instance, queue);
            this.cell = cell;
        }
    }

    RefTable(Session session) {
        this.session = session;
    }

    boolean holdsAny() {
        return !trackers.isEmpty();
    }

    /** Makes the ref of something that this process is about to tell the job of. */
    <T extends @Nullable Object> RefInstance<T> mint(RefId id, boolean outcomeFollows) {
        Cell cell = new Cell(id);
        cell.holds = 1;
        cell.users = 1;
        cell.watched = outcomeFollows;
        cells.put(id, cell);
        RefInstance<T> ref = new RefInstance<>(session, cell);
        if (outcomeFollows) {
            cell.untracked = ref;
        } else {
            track(ref);
        }
        return ref;
    }

    /** Makes the ref of a small value, which the job need not hear of yet. Needs no lock. */
    <T extends @Nullable Object> RefInstance<T> local(RefId id, Outcome outcome) {
        Cell cell = new Cell(id);
        cell.users = 1;
        cell.local = true;
        cell.outcome = outcome;
        cell.done = true;
        return new RefInstance<>(session, cell);
    }

    /** Makes another instance of a ref that something else keeps alive for now. */
    <T extends @Nullable Object> RefInstance<T> instanceOf(RefId id) {
        Cell cell = cells.computeIfAbsent(id, Cell::new);
        cell.users++;
        RefInstance<T> ref = new RefInstance<>(session, cell);
        track(ref);
        return ref;
    }

    /** Prepares a ref for a message that names it. */
    RefId share(RefInstance<?> ref) {
        Cell cell = ref.cell();
        if (cell.local) {
            cell.local = false;
            cell.holds = 1;
            cells.put(cell.id, cell);
            session.send(new FromProcess.Put(cell.id, requireNonNull(cell.outcome)));
            track(ref);
        } else if (cell.untracked != null) {
            track(cell.untracked);
        }
        return cell.id;
    }

    /** Takes on the holds that came with a payload, until they are dropped. */
    List<Cell> accept(List<RefId> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        List<Cell> accepted = new ArrayList<>(ids.size());
        for (RefId id : ids) {
            Cell cell = cells.computeIfAbsent(id, Cell::new);
            cell.holds++;
            cell.users++;
            accepted.add(cell);
        }
        return accepted;
    }

    /** Records the outcome of a put, whose inner refs this process holds already. */
    void known(Cell cell, Payload payload) {
        cell.inner =
                payload.refs().stream().map(id -> requireNonNull(cells.get(id))).toList();
        cell.inner.forEach(inner -> inner.users++);
        cell.watched = true;
        complete(cell, payload);
    }

    void resolved(RefId id, Outcome outcome) {
        List<Cell> inner = outcome instanceof Payload payload ? accept(payload.refs()) : List.of();
        Cell cell = cells.get(id);
        if (cell == null || cell.outcome != null) {
            inner.forEach(this::drop);
            return;
        }
        List<Cell> stale = cell.inner;
        cell.inner = inner;
        stale.forEach(this::drop);
        if (cell.untracked != null && isPlain(outcome) && inner.isEmpty()) {
            cell.untracked = null;
            cell.local = true;
            forget(cell);
        } else if (cell.untracked != null) {
            track(cell.untracked);
        }
        complete(cell, outcome);
    }

    private static boolean isPlain(Outcome outcome) {
        return outcome instanceof Payload.Inline || outcome instanceof Failure;
    }

    private void complete(Cell cell, Outcome outcome) {
        cell.outcome = outcome;
        cell.done = true;
        if (cell.listeners != null) {
            cell.listeners.forEach(session::afterwards);
            cell.listeners = null;
        }
    }

    /** Makes sure that the outcome will come. */
    void watch(Cell cell) {
        if (cell.outcome == null && ended != null) {
            complete(cell, ended);
        } else if (cell.outcome == null && !cell.watched) {
            cell.watched = true;
            session.send(new FromProcess.Watch(cell.id));
        }
    }

    /** Runs the listener, outside the lock, once the cell has an outcome. */
    void listen(Cell cell, Runnable listener) {
        watch(cell);
        if (cell.outcome != null) {
            session.afterwards(listener);
            return;
        }
        if (cell.listeners == null) {
            cell.listeners = new ArrayList<>(1);
        }
        cell.listeners.add(listener);
    }

    /** The bytes were not where this outcome said, so the next wait asks the job again. */
    @SuppressWarnings("ReferenceEquality") // Another thread may have fetched a fresh one that looks the same.
    void doubt(Cell cell, Outcome stale) {
        if (cell.outcome == stale) {
            cell.outcome = null;
            cell.watched = false;
        }
    }

    void release(Cell cell, @Nullable Tracker tracker) {
        if (tracker == null || trackers.remove(tracker)) {
            cell.untracked = null;
            drop(cell);
        }
    }

    void drop(Cell cell) {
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

    private void forget(Cell cell) {
        cells.remove(cell.id);
        if (cell.holds > 0) {
            session.send(new FromProcess.Release(cell.id, cell.holds));
            cell.holds = 0;
        }
    }

    private void track(RefInstance<?> ref) {
        Cell cell = ref.cell();
        cell.untracked = null;
        if (ended != null) {
            return;
        }
        ref.tracker = new Tracker(ref, cell, collected);
        trackers.add(ref.tracker);
        if (reaper == null) {
            reaper = Thread.ofPlatform()
                    .name("troupe-refs")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(this::reap);
        }
    }

    // A Cleaner would do, but its thread cannot be stopped, and it would take the lock once for each ref.
    private void reap() {
        try {
            while (true) {
                List<Tracker> batch = new ArrayList<>();
                for (Object next = collected.remove();
                        next != null;
                        next = batch.size() < 1024 ? collected.poll() : null) {
                    batch.add((Tracker) next);
                }
                session.locked(() -> batch.forEach(tracker -> release(tracker.cell, tracker)));
            }
        } catch (InterruptedException e) {
            // The session has ended.
        }
    }

    /** Fails every wait, now and later. */
    void end(Failure failure) {
        ended = failure;
        List.copyOf(cells.values()).forEach(this::watch);
        trackers.clear();
        if (reaper != null) {
            reaper.interrupt();
        }
    }
}
