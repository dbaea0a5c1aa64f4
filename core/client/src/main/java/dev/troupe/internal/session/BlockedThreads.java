package dev.troupe.internal.session;

import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The refs without which a task, a call or an entity can never go on. A wait with a time limit is not among them. A thread that waits for
 * something else, such as a derived future or another thread, does not say for which refs. Once it has long been stalled, those count that its work's
 * stages and other threads wait for, and later those of shared pools' threads.
 */
public final class BlockedThreads {
    private static final long PATIENCE_MS = 10_000;
    private static final long PATIENCE_WITH_POOLS_MS = 60_000;
    private static final Map<Thread, Wait> AWAITED = new ConcurrentHashMap<>();
    private static final Set<Wait> STAGES = ConcurrentHashMap.newKeySet();
    private static final ScopedValue<WorkContext> CALLING_BACK = ScopedValue.newInstance();

    private record Wait(@Nullable WorkContext owner, Supplier<Stream<Awaited>> refs) {}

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

    /** Notes that the current thread waits for these refs. */
    static Entry enter(Supplier<Stream<Awaited>> refs, Deadline deadline) {
        if (deadline.hasLimit()) {
            return () -> {};
        }
        AWAITED.put(Thread.currentThread(), new Wait(owner(), refs));
        return () -> AWAITED.remove(Thread.currentThread());
    }

    /** Notes that the current work has made a stage of a ref. Returns what runs the stage's callbacks, as a part of that work. */
    static Runnable enterStage(Awaited ref, Runnable complete) {
        WorkContext owner = owner();
        if (owner == null) {
            return complete;
        }
        Wait wait = new Wait(owner, () -> Stream.of(ref));
        STAGES.add(wait);
        return () -> {
            STAGES.remove(wait);
            ScopedValue.where(CALLING_BACK, owner).run(complete);
        };
    }

    private static @Nullable WorkContext owner() {
        return CALLING_BACK.isBound() ? CALLING_BACK.get() : WorkContext.current();
    }

    /** Returns the first few that hold up some work, which runs on this thread. It takes no session's lock. */
    public static List<Awaited> awaitedBy(WorkContext work, @Nullable Thread thread) {
        return awaitedBy(work, thread, Clock.nowMs());
    }

    static List<Awaited> awaitedBy(WorkContext work, @Nullable Thread thread, long nowMs) {
        if (thread == null) {
            return List.of();
        }
        Wait own = AWAITED.get(thread);
        return (own == null ? suspects(work, Stalls.lengthMs(thread, nowMs)) : Stream.of(own))
                .flatMap(wait -> wait.refs.get())
                .filter(ref -> !ref.cell.isDone())
                .limit(EntityCall.Wait.MOST_BRANCHES)
                .toList();
    }

    private static Stream<Wait> suspects(WorkContext work, long stalledMs) {
        if (stalledMs < PATIENCE_MS) {
            return Stream.empty();
        }
        return Stream.concat(
                Stream.concat(AWAITED.values().stream(), STAGES.stream()).filter(wait -> work.equals(wait.owner)),
                AWAITED.values().stream()
                        .filter(wait -> stalledMs >= PATIENCE_WITH_POOLS_MS
                                && (wait.owner == null || wait.owner.hasReturned())));
    }
}
