package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.CancelledException;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.StreamItem;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One copy of a stream, with its own place in it. One thread reads it, and any may close it. */
final class StreamInstance<R extends @Nullable Object> implements RefStream<R>, Handle {
    /** How many values have been taken, and their digest. */
    record Place(long index, long digest) {}

    private record Fetched<R extends @Nullable Object>(long digest, RefInstance<R> ref, boolean mayBeLost) {}

    private record Batch<R extends @Nullable Object>(
            List<Fetched<R>> items, @Nullable Failure failure) {}

    /** Counts this copy like a ref. */
    final RefInstance<?> anchor;

    volatile Place place;

    private final Session session;
    private final RefId id;
    private final RefId reader;
    private final boolean original;
    private final Deque<Fetched<R>> fetched = new ArrayDeque<>();
    private @Nullable CompletableFuture<Batch<R>> asked;
    private boolean begun;
    private boolean lost;
    private boolean exhausted;
    private volatile boolean closed;

    StreamInstance(RefInstance<?> anchor, Place place, boolean original) {
        this.anchor = anchor;
        this.place = place;
        this.original = original;
        session = anchor.session;
        id = anchor.cell().id;
        reader = session.mintId(1);
    }

    static <R extends @Nullable Object> StreamInstance<R> of(Session session, RefId producer) {
        return new StreamInstance<>(session.refs.mint(producer, false), new Place(0, 0), true);
    }

    @Override
    public Iterator<R> iterator() {
        return pass(item -> {
            try {
                return item.ref.get();
            } finally {
                if (item.mayBeLost && item.ref.cell().outcome() != null) {
                    item.ref.release();
                }
            }
        });
    }

    @Override
    public Iterable<Ref<R>> refs() {
        return () -> pass(Fetched::ref);
    }

    private <T extends @Nullable Object> Iterator<T> pass(Function<Fetched<R>, T> read) {
        if (exhausted) {
            throw new IllegalStateException("the stream has been read to its end, and its values are not kept");
        }
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return fill();
            }

            @Override
            public T next() {
                while (fill()) {
                    Fetched<R> item = fetched.element();
                    try {
                        T value = read.apply(item);
                        fetched.remove();
                        place = new Place(place.index + 1, item.digest);
                        return value;
                    } catch (ObjectLostException _) {
                        lost = true;
                        dropFetched();
                    }
                }
                throw new NoSuchElementException();
            }
        };
    }

    private void dropFetched() {
        fetched.stream().filter(Fetched::mayBeLost).forEach(item -> item.ref.release());
        fetched.clear();
    }

    private boolean fill() {
        if (closed) {
            dropFetched();
            throw new CancelledException("the stream was closed");
        } else if (!fetched.isEmpty() || exhausted) {
            return !exhausted;
        }
        if (asked == null) {
            JobRequest request = new JobRequest.TakeItems(id, reader, !begun, place.index, place.digest, lost);
            asked = session.starting(() -> session.pose(request)).thenApply(this::accept);
            begun = true;
            lost = false;
        }
        Batch<R> batch = await(asked);
        asked = null;
        session.checkOpen();
        if (batch.failure != null) {
            throw session.values().exceptionOf(batch.failure);
        }
        fetched.addAll(batch.items);
        exhausted = fetched.isEmpty();
        return !exhausted;
    }

    private Batch<R> await(CompletableFuture<Batch<R>> answer) {
        CountDownLatch arrived = new CountDownLatch(1);
        var _ = answer.whenComplete((_, _) -> arrived.countDown());
        session.port.flush();
        try (var _ = BlockedThreads.enter(anchor::outstanding, Deadline.NEVER)) {
            var _ = Deadline.NEVER.await(arrived);
        } finally {
            Reference.reachabilityFence(this);
        }
        return answer.join();
    }

    /** Takes on the holds at once, so that they are given back even if nobody reads on. */
    private Batch<R> accept(JobReply reply) {
        if (!(reply instanceof JobReply.Items batch)) {
            return new Batch<>(List.of(), null);
        }
        List<Fetched<R>> items = new ArrayList<>(batch.items().size());
        for (StreamItem item : batch.items()) {
            RefId held = item.ref();
            items.add(new Fetched<>(
                    item.digest(),
                    held == null
                            ? session.refs.local(session.mintId(1), requireNonNull(item.value()))
                            : session.compute(() -> instanceOf(held)),
                    held != null));
        }
        return new Batch<>(items, batch.failure());
    }

    private RefInstance<R> instanceOf(RefId held) {
        RefState cell = session.refs.accept(List.of(held)).getFirst();
        RefInstance<R> ref = session.refs.instanceOf(held);
        session.refs.drop(cell);
        return ref;
    }

    @Override
    public void close() {
        session.locked(() -> {
            if (!closed) {
                closed = true;
                session.send(new FromProcess.CloseStream(id, original ? null : reader));
                anchor.release();
            }
        });
    }

    @Override
    public String toString() {
        return "RefStream[" + id + "]";
    }
}
