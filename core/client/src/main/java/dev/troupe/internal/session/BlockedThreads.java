package dev.troupe.internal.session;

import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The refs without which each thread of a task, a call or an entity can never go on. A wait with a time limit is not among them. */
public final class BlockedThreads {
    private static final Map<Thread, Supplier<Stream<Awaited>>> AWAITED = new ConcurrentHashMap<>();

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

    static Entry enter(Supplier<Stream<Awaited>> refs, Deadline deadline) {
        if (deadline.hasLimit() || WorkContext.current() == null) {
            return () -> {};
        }
        AWAITED.put(Thread.currentThread(), refs);
        return () -> AWAITED.remove(Thread.currentThread());
    }

    /** Returns the first few that are not done. It takes no lock. */
    public static List<Awaited> awaitedBy(@Nullable Thread thread) {
        return Stream.ofNullable(thread == null ? null : AWAITED.get(thread))
                .flatMap(Supplier::get)
                .filter(ref -> !ref.cell.isDone())
                .limit(EntityCall.Wait.MOST_BRANCHES)
                .toList();
    }
}
