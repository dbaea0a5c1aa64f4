package dev.troupe.internal.session;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.troupe.ActorHandle;
import dev.troupe.Ref;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A pool's actors. It gives each call to the one that has least to do, replaces those that die, and adds more while calls wait. */
final class PoolActors<A> implements MapTarget {
    /** One call running on each actor, and one on its way there. */
    private static final int CALLS_PER_ACTOR = 2;

    /** How far the others may get ahead of a slow call whose result is due next. */
    private static final int RESULTS_PER_ACTOR = 8;

    private static final int MOST_REPLACEMENTS_IN_A_ROW = 3;
    private static final long GROW_AFTER_MS = 200;
    private static final long SHRINK_AFTER_MS = 5000;

    /** Inputs that are this late may be waiting for an added actor's resources. An idle one then ends, and none is added for a while. */
    private static final long STARVED_AFTER_MS = 300;

    private static final long NO_GROWTH_MS = 30_000;

    /** Starts an actor: one of the pool's own by its index, or with a negative one, another for a while. */
    interface Spawner<A> {
        ActorInstance<A> spawn(int index);
    }

    private static final class Member<A> {
        final int index;
        final AtomicInteger load = new AtomicInteger();
        ActorInstance<A> handle;

        /** Succeeds once it takes calls. It is null until that is asked, at first and after a death. */
        volatile @Nullable Ref<Void> ready;

        volatile long usedMs = Clock.nowMs();
        int replacements;
        boolean hasStarted;

        Member(int index, ActorInstance<A> handle) {
            this.index = index;
            this.handle = handle;
        }
    }

    private final List<Member<A>> members = new ArrayList<>();

    /** Null in a copy of a pool, which only uses the actors that it was given. */
    private final @Nullable Spawner<A> spawner;

    private final int most;

    /** Since when calls have been waiting, and when one last was. */
    private long crowdedSinceMs;

    private long crowdedAtMs = Long.MIN_VALUE;
    private boolean closed;
    private long noGrowthUntilMs = Long.MIN_VALUE;
    private volatile long readingSinceMs = Long.MAX_VALUE;

    PoolActors(List<ActorInstance<A>> first, @Nullable Spawner<A> spawner, int most) {
        this.spawner = spawner;
        this.most = most;
        first.forEach(handle -> members.add(new Member<>(members.size(), handle)));
    }

    synchronized List<ActorInstance<A>> handles(boolean all) {
        return members.stream()
                .filter(member -> all || member.index >= 0)
                .map(member -> member.handle)
                .toList();
    }

    @Override
    public boolean isPool() {
        return true;
    }

    @Override
    public synchronized int window() {
        return RESULTS_PER_ACTOR * members.size();
    }

    /** What has kept an actor from being replaced may have passed. */
    @Override
    public synchronized void begin() {
        members.forEach(member -> member.replacements = 0);
    }

    @Override
    public <T extends @Nullable Object> T reading(Supplier<T> step) {
        readingSinceMs = Clock.nowMs();
        try {
            return step.get();
        } finally {
            readingSinceMs = Long.MAX_VALUE;
        }
    }

    /** Returns null while it starts. */
    private @Nullable Outcome readinessOf(Member<A> member) {
        Ref<Void> ready = requireNonNullElseGet(member.ready, member.handle::ready);
        member.ready = ready;
        Outcome outcome = RefInstance.of(ready).cell().outcome();
        if (outcome instanceof Payload) {
            member.replacements = 0;
            member.hasStarted = true;
        } else if (outcome instanceof Failure death
                && (death.cause() == null || member.hasStarted)
                && spawner != null
                && !closed
                && member.replacements++ < MOST_REPLACEMENTS_IN_A_ROW) {
            member.handle = spawner.spawn(member.index);
            member.ready = null;
            return null;
        }
        return outcome;
    }

    /** If all are dead for good it returns one of them, whose calls say why. */
    private @Nullable Member<A> leastBusy() {
        Member<A> best = null;
        boolean anyStarts = false;
        for (Member<A> member : members) {
            Outcome readiness = readinessOf(member);
            anyStarts |= readiness == null;
            if (readiness instanceof Payload && (best == null || member.load.get() < best.load.get())) {
                best = member;
            }
        }
        return best != null || anyStarts ? best : members.getFirst();
    }

    @Override
    public synchronized boolean hasRoom() {
        Member<A> best = leastBusy();
        boolean room = best != null && best.load.get() < CALLS_PER_ACTOR;
        if (best != null && !room) {
            growIfDue();
        }
        return room;
    }

    /** It doubles at most, and only once the last that were added have started. */
    private void growIfDue() {
        long nowMs = Clock.nowMs();
        crowdedSinceMs = crowdedAtMs < nowMs - GROW_AFTER_MS ? nowMs : crowdedSinceMs;
        crowdedAtMs = nowMs;
        if (spawner == null
                || closed
                || members.size() >= most
                || nowMs < noGrowthUntilMs
                || nowMs - crowdedSinceMs < GROW_AFTER_MS
                || members.stream().anyMatch(member -> member.index < 0 && !(readinessOf(member) instanceof Payload))) {
            return;
        }
        crowdedSinceMs = nowMs;
        for (int more = Math.min(members.size(), most - members.size()); more > 0; more--) {
            Member<A> extra = new Member<>(-1, spawner.spawn(-1));
            members.add(extra);
            Thread.ofVirtual()
                    .name("troupe-pool")
                    .inheritInheritableThreadLocals(false)
                    .start(() -> endWhenIdle(extra));
        }
    }

    private void endWhenIdle(Member<A> extra) {
        do {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(STARVED_AFTER_MS / 2));
        } while (!removeIfIdle(extra));
        extra.handle.kill();
    }

    private synchronized boolean removeIfIdle(Member<A> extra) {
        if (extra.load.get() == 0 && readingSinceMs < Clock.nowMs() - STARVED_AFTER_MS) {
            noGrowthUntilMs = Clock.nowMs() + NO_GROWTH_MS;
            return members.remove(extra);
        }
        // One that is still starting is wanted for as long as calls wait.
        long wantedMs = Math.max(extra.usedMs, crowdedAtMs);
        return (closed || (extra.load.get() == 0 && Clock.nowMs() - wantedMs >= SHRINK_AFTER_MS))
                && members.remove(extra);
    }

    @Override
    public List<? extends Ref<?>> start(Object function, int results) {
        Member<A> member;
        ActorInstance<A> handle;
        synchronized (this) {
            member = requireNonNullElse(leastBusy(), members.getFirst());
            handle = member.handle;
            member.load.incrementAndGet();
        }
        try {
            Ref<?> result = handle.invoke(function, Invocation.Form.VALUE);
            RefState cell = RefInstance.of(result).cell();
            handle.session.locked(() -> handle.session.refs.listen(cell, () -> {
                if (cell.outcome() instanceof Failure failure && failure.kind() == Failure.Kind.ACTOR_DIED) {
                    member.ready = null;
                }
                member.usedMs = Clock.nowMs();
                member.load.decrementAndGet();
            }));
            return List.of(result);
        } catch (RuntimeException e) {
            member.load.decrementAndGet();
            throw e;
        }
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        handles(true).forEach(ActorHandle::kill);
    }
}
