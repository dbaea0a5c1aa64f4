package dev.troupe.internal.session;

import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The shell of a {@link RefTable}: it makes the instances, and finds out when they are collected. */
final class TrackedRefs extends RefTable {
    private final Session session;
    private final Set<Tracker> trackers = new HashSet<>();
    private final Map<Reference<?>, Runnable> cleanUps = new HashMap<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    private @Nullable Thread reaper;

    /** Stands for one instance, and is queued once that has been collected. */
    static final class Tracker extends PhantomReference<Object> {
        final RefState cell;

        Tracker(Object instance, RefState cell, ReferenceQueue<Object> queue) {
            super(instance, queue);
            this.cell = cell;
        }
    }

    TrackedRefs(Session session) {
        this.session = session;
    }

    boolean holdsAny() {
        return !trackers.isEmpty() || !cleanUps.isEmpty();
    }

    <T extends @Nullable Object> RefInstance<T> mint(RefId id, boolean outcomeFollows) {
        return mint(new RefInstance<>(session, new RefState(id)), outcomeFollows);
    }

    /** Needs no lock. */
    <T extends @Nullable Object> RefInstance<T> local(RefId id, Outcome outcome) {
        return new RefInstance<>(session, RefState.local(id, outcome));
    }

    <T extends @Nullable Object> RefInstance<T> instanceOf(RefId id) {
        RefInstance<T> ref = new RefInstance<>(session, use(id));
        track(ref);
        return ref;
    }

    void release(RefState cell, @Nullable Tracker tracker) {
        if (tracker == null || trackers.remove(tracker)) {
            release(cell);
        }
    }

    @Override
    protected void send(FromProcess message) {
        session.send(message);
    }

    @Override
    protected void afterwards(Runnable listener) {
        session.afterwards(listener);
    }

    @Override
    protected void track(Instance instance) {
        if (session.hasEnded()) {
            return;
        }
        Tracker tracker = new Tracker(instance, instance.cell(), collected);
        ((RefInstance<?>) instance).tracker = tracker;
        trackers.add(tracker);
        startReaper();
    }

    /** Runs an action, outside the lock, once an object has been collected. Returns what calls that off. */
    Runnable whenCollected(Object object, Runnable action) {
        Reference<?> reference = new PhantomReference<>(object, collected);
        if (!session.hasEnded()) {
            cleanUps.put(reference, action);
            startReaper();
        }
        return () -> session.locked(() -> cleanUps.remove(reference));
    }

    private void startReaper() {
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
                List<Object> batch = new ArrayList<>();
                for (Object next = collected.remove();
                        next != null;
                        next = batch.size() < 1024 ? collected.poll() : null) {
                    batch.add(next);
                }
                session.locked(() -> batch.forEach(this::collected));
            }
        } catch (InterruptedException e) {
            // The session has ended.
        }
    }

    private void collected(Object reference) {
        if (reference instanceof Tracker tracker) {
            release(tracker.cell, tracker);
        } else {
            Optional.ofNullable(cleanUps.remove(reference)).ifPresent(session::afterwards);
        }
    }

    @Override
    public void end(Failure failure) {
        super.end(failure);
        trackers.clear();
        cleanUps.clear();
        if (reaper != null) {
            reaper.interrupt();
        }
    }
}
