package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Ref;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.WaitReason;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One instance of a ref. It holds the object until it is released or collected. */
final class RefInstance<T extends @Nullable Object> implements Ref<T>, Handle, RefTable.Instance {
    final Session session;
    TrackedRefs.@Nullable Tracker tracker;

    private final RefId id;
    private volatile @Nullable RefState cell;

    RefInstance(Session session, RefState cell) {
        this.session = session;
        this.cell = cell;
        id = cell.id;
    }

    static RefInstance<?> of(Ref<?> ref) {
        if (requireNonNull(ref, "a ref is null") instanceof RefInstance<?> instance) {
            return instance;
        }
        if (ref instanceof CommandInstance command) {
            return of(command.result());
        }
        throw new IllegalArgumentException(
                "Troupe did not make this ref: " + ref.getClass().getName());
    }

    /** Checks that a ref can be named in a message of the given session. */
    static RefInstance<?> of(Ref<?> ref, Session session) {
        RefInstance<?> instance = of(ref);
        if (!instance.session.hasJob()) {
            return session.refs.local(
                    session.mintId(1), session.values().pack(instance.get()).payload());
        }
        if (!instance.session.equals(session)) {
            throw new IllegalArgumentException(instance.belongsElsewhere(session));
        }
        instance.cell();
        return instance;
    }

    String belongsElsewhere(Session other) {
        return "ref " + id + " belongs to job " + session.job + " and cannot pass to job " + other.job
                + "; pass its value";
    }

    /** Called under the lock, this also keeps the instance from being let go before the message that names it is sent. */
    @Override
    public RefState cell() {
        RefState current = cell;
        if (current == null) {
            throw new IllegalStateException("ref " + id + " was released");
        }
        return current;
    }

    /** Returns it as something to wait for, unless it is done or released. */
    Stream<BlockedThreads.Awaited> outstanding() {
        return Stream.ofNullable(cell)
                .filter(each -> !each.isDone())
                .map(each -> new BlockedThreads.Awaited(session, each));
    }

    @Override
    public String id() {
        return id.toString();
    }

    @Override
    public T get() {
        return get(Deadline.NEVER);
    }

    @Override
    public T get(Duration timeout) {
        return get(new Deadline(requireNonNull(timeout, "timeout")));
    }

    T get(Deadline deadline) {
        try {
            return valueOf(cell(), deadline);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // T is what the task returned, which may be null.
    private T valueOf(RefState source, Deadline deadline) {
        while (true) {
            Outcome outcome = source.outcome();
            if (outcome instanceof Failure failure) {
                throw session.values().exceptionOf(failure);
            } else if (outcome instanceof Payload.Stored stored && stored.isAway()) {
                session.locked(() -> session.refs.invalidate(source, outcome));
            } else if (outcome instanceof Payload payload) {
                try {
                    return (T) session.values().read(payload, deadline);
                } catch (BlobUnavailableException e) {
                    new Deadline(Payloads.PAUSE_AFTER_MISS).await(new CountDownLatch(1));
                    session.locked(() -> session.refs.invalidate(source, outcome));
                }
            } else if (!awaitOutcome(source, deadline)) {
                throw deadline.expired("ref " + id + " was not ready");
            }
        }
    }

    private boolean awaitOutcome(RefState source, Deadline deadline) {
        CountDownLatch arrived = new CountDownLatch(1);
        Runnable listener = arrived::countDown;
        session.locked(() -> session.refs.listen(source, listener));
        session.port.flush();
        try (var _ = BlockedThreads.enter(this::outstanding, deadline)) {
            return deadline.await(arrived);
        } finally {
            if (arrived.getCount() > 0) {
                session.locked(() -> source.unlisten(listener));
            }
        }
    }

    @Override
    public boolean isDone() {
        RefState current = cell();
        if (!current.isDone()) {
            session.locked(() -> session.refs.watch(current));
        }
        return current.isDone();
    }

    @Override
    public void cancel() {
        RefState current = cell();
        if (!current.isDone() || current.outcome() instanceof Failure) {
            session.checkNotFenced();
            session.locked(() -> session.send(new FromProcess.Cancel(cell().id)));
        }
    }

    @Override
    public String explain() {
        RefState current = cell();
        // Of a task that is over, the job knows only what the cache had for it.
        boolean asks = !current.isDone() || (session.hasJob() && !session.hasEnded());
        QueryResult found = asks ? ((JobReply.Informed) session.ask(new JobRequest.Explain(id))).finding() : null;
        // An outcome that came meanwhile is newer than the answer, and the job may have forgotten it.
        if (found == null || current.isDone()) {
            WaitReason state =
                    new WaitReason.Settled(current.outcome() instanceof Failure failure ? failure.message() : null);
            found = new QueryResult.Explained(
                    "ref " + id,
                    found instanceof QueryResult.Explained(var _, WaitReason.Cached cached)
                            ? new WaitReason.Cached(state, cached.verdict())
                            : state);
        }
        return ((QueryResult.Explained) found).sentence();
    }

    @Override
    public CompletionStage<T> toCompletionStage() {
        RefState source = cell();
        BlockedThreads.Awaited awaited = new BlockedThreads.Awaited(session, source);
        CompletableFuture<T> stage = new LendingFuture<>(awaited);
        Runnable complete = () -> {
            try {
                stage.complete(valueOf(source, Deadline.NEVER));
            } catch (RuntimeException | Error e) {
                stage.completeExceptionally(e);
            } finally {
                session.locked(() -> session.refs.drop(source));
            }
        };
        session.locked(() -> {
            session.refs.use(cell());
            Runnable callbacks = BlockedThreads.enterStage(awaited, complete);
            // Reading may wait for a fetch, and what users chain to the stage may wait for anything.
            session.refs.listen(
                    source,
                    () -> Thread.ofVirtual()
                            .inheritInheritableThreadLocals(false)
                            .start(callbacks));
        });
        return stage;
    }

    @Override
    public void release() {
        session.locked(() -> {
            RefState current = cell;
            cell = null;
            if (current != null) {
                session.refs.release(current, tracker);
            }
        });
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CommandInstance command
                ? equals(command.result())
                : other instanceof RefInstance<?> that && id.equals(that.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }

    @Override
    public String toString() {
        return "Ref[" + id + "]";
    }
}
