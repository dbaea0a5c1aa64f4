package dev.troupe.internal.session;

import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The refs without which a task, a call or an entity cannot go on. Only a wait for refs, with no time limit, is sure. A thread
 * that waits for something else, such as a combined future or another thread, does not say for which refs. Once it has long stood in
 * one such wait, all count that its work has made stages of, and all that the threads which are no work's own wait for.
 */
public final class BlockedThreads {
    private static final long PATIENCE_MS = 1000 * Long.getLong("troupe.cycle-seconds", 60);
    private static final Map<Thread, Wait> AWAITED = new ConcurrentHashMap<>();
    private static final Set<Wait> STAGES = ConcurrentHashMap.newKeySet();
    private static final ScopedValue<Optional<WorkContext>> CALLING_BACK = ScopedValue.newInstance();

    private record Wait(@Nullable WorkContext owner, Supplier<Stream<Awaited>> refs, boolean needsAll) {
        boolean isSure() {
            return needsAll || refs.get().limit(2).count() < 2;
        }
    }

    private BlockedThreads() {}

    /** A ref that a thread waits for. It does not hold the value in the store. */
    public static final class Awaited {
        private final Session session;
        private final RefState cell;

        Awaited(Session session, RefState cell) {
            this.session = session;
            this.cell = cell;
        }

        public RefId id() {
            return cell.id;
        }

        /** Has the ref's job go on with a search for a cycle. */
        public void trace(List<EntityCall.Wait> chain) {
            if (!chain.isEmpty()) {
                session.host().send(new FromProcess.Trace(chain));
            }
        }

        public void cancel() {
            session.locked(() -> session.send(new FromProcess.Cancel(cell.id)));
            session.port.flush();
        }
    }

    /** A wait, until it is closed. */
    interface Entry extends AutoCloseable {
        @Override
        void close();
    }

    /** Notes that the current thread needs all of these refs. */
    static Entry enter(Supplier<Stream<Awaited>> refs, Deadline deadline) {
        return deadline.hasLimit() ? () -> {} : enter(new Wait(owner(), refs, true));
    }

    /** Notes that the current thread needs one of these refs, which is sure only of the last. */
    static Entry enterForAny(Supplier<Stream<Awaited>> refs) {
        return enter(new Wait(owner(), refs, false));
    }

    private static Entry enter(Wait wait) {
        AWAITED.put(Thread.currentThread(), wait);
        return () -> AWAITED.remove(Thread.currentThread());
    }

    /** Notes that a stage has been made of a ref. Returns what runs the stage's callbacks, as a part of the same work. */
    static Runnable enterStage(Awaited ref, Runnable complete) {
        WorkContext owner = owner();
        Wait wait = new Wait(owner, () -> Stream.of(ref), false);
        STAGES.add(wait);
        return () -> {
            STAGES.remove(wait);
            ScopedValue.where(CALLING_BACK, Optional.ofNullable(owner)).run(complete);
        };
    }

    /** Any thread but a work's own may be a pool's, which serves others too. */
    private static @Nullable WorkContext owner() {
        return (CALLING_BACK.isBound()
                        ? CALLING_BACK.get()
                        : Optional.ofNullable(WorkContext.current()).filter(WorkContext::isOwnThread))
                .orElse(null);
    }

    /**
     * Returns the first few that hold up some work. It takes no session's lock.
     *
     * @param thread null if the work has returned a stage
     */
    public static List<Awaited> awaitedBy(WorkContext work, @Nullable Thread thread) {
        return awaitedBy(work, thread, Clock.nowMs());
    }

    static List<Awaited> awaitedBy(WorkContext work, @Nullable Thread thread, long nowMs) {
        Wait own = thread == null ? null : AWAITED.get(thread);
        List<Awaited> needed = unfinished(Stream.ofNullable(own).filter(Wait::isSure));
        if (!needed.isEmpty()) {
            return needed;
        }
        long stalledMs = Stalls.lengthMs(work, thread == null ? work : Stalls.blockerOf(thread), nowMs);
        return stalledMs < PATIENCE_MS ? List.of() : unfinished(Stream.concat(waitsOf(work), waitsOf(null)));
    }

    private static Stream<Wait> waitsOf(@Nullable WorkContext owner) {
        return Stream.concat(AWAITED.values().stream(), STAGES.stream())
                .filter(wait -> Objects.equals(owner, wait.owner));
    }

    private static List<Awaited> unfinished(Stream<Wait> waits) {
        return waits.flatMap(wait -> wait.refs.get())
                .filter(ref -> !ref.cell.isDone())
                .limit(EntityCall.Wait.MOST_BRANCHES)
                .toList();
    }
}
