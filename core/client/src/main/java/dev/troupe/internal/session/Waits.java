package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Ref;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public final class Waits {
    private Waits() {}

    private record Listening(Session session, RefState cell, Runnable listener) {}

    public static <T extends @Nullable Object> List<T> getAll(
            Collection<? extends Ref<? extends T>> refs, @Nullable Duration timeout) {
        Deadline deadline = new Deadline(timeout);
        List<RefInstance<?>> instances = instancesOf(refs);
        if (!awaitSome(instances, instances.size(), true, deadline)) {
            long done = instances.stream().filter(ref -> ref.cell().isDone()).count();
            throw deadline.expired("only " + done + " of " + instances.size() + " refs were ready");
        }
        for (RefInstance<?> ref : instances) {
            if (ref.cell().outcome() instanceof Failure failure) {
                throw ref.session.values().exceptionOf(failure);
            }
        }
        List<T> values = new ArrayList<>(instances.size());
        for (RefInstance<?> ref : instances) {
            @SuppressWarnings("unchecked")
            T value = (T) ref.get(deadline);
            values.add(value);
        }
        return values;
    }

    public static <F extends Ref<?>> List<F> await(Collection<F> refs, int count, Duration timeout) {
        if (count < 0 || count > refs.size()) {
            throw new IllegalArgumentException("cannot wait for " + count + " of " + refs.size() + " refs");
        }
        List<F> done = firstDone(refs, count);
        if (done.size() == count) {
            return done;
        }
        awaitSome(instancesOf(refs), count, false, new Deadline(requireNonNull(timeout, "timeout")));
        return firstDone(refs, count);
    }

    private static <F extends Ref<?>> List<F> firstDone(Collection<F> refs, int count) {
        List<F> done = new ArrayList<>();
        for (Iterator<F> each = refs.iterator(); done.size() < count && each.hasNext(); ) {
            F ref = each.next();
            if (RefInstance.of(ref).cell().isDone()) {
                done.add(ref);
            }
        }
        return done;
    }

    public static <F extends Ref<?>> Iterable<F> asCompleted(Collection<F> refs) {
        List<F> all = List.copyOf(refs);
        return () -> {
            BlockingQueue<F> finished = new LinkedBlockingQueue<>();
            List<RefInstance<?>> instances = instancesOf(all);
            listen(instances, (index, _) -> () -> finished.add(all.get(index)));
            return Stream.generate(() -> next(finished, instances))
                    .limit(all.size())
                    .iterator();
        };
    }

    private static <F> F next(BlockingQueue<F> finished, List<RefInstance<?>> all) {
        F ready = finished.poll();
        if (ready != null) {
            return ready;
        }
        try (var _ = BlockedThreads.enterForAny(() -> all.stream().flatMap(RefInstance::outstanding))) {
            return Deadline.NEVER.lending(_ -> finished.take());
        }
    }

    public static <T extends @Nullable Object> Ref<List<T>> all(Collection<? extends Ref<? extends T>> refs) {
        Session session = instancesOf(refs).stream()
                .map(ref -> ref.session)
                .filter(each -> each.hasJob())
                .findFirst()
                .orElse(null);
        if (session == null) {
            List<Payload> lists = instancesOf(refs).stream()
                    .map(ref -> (Payload) requireNonNull(ref.cell().outcome()))
                    .toList();
            return EmptyAllRef.gather(lists);
        }
        List<RefInstance<?>> parts = refs.stream()
                .<RefInstance<?>>map(ref -> RefInstance.of(ref, session))
                .toList();
        return session.starting(() -> {
            RefId id = session.mintId(1);
            session.send(new FromProcess.Gather(
                    id, parts.stream().map(session.refs::share).toList()));
            return session.refs.mint(id, false);
        });
    }

    private static List<RefInstance<?>> instancesOf(Collection<? extends Ref<?>> refs) {
        List<RefInstance<?>> instances = new ArrayList<>(refs.size());
        refs.forEach(ref -> instances.add(RefInstance.of(ref)));
        return instances;
    }

    /** Returns false if the time ran out before that many were done, or one had failed where that is enough. */
    private static boolean awaitSome(List<RefInstance<?>> refs, int count, boolean failureEnds, Deadline deadline) {
        if (count == 0) {
            return true;
        }
        CountDownLatch enough = new CountDownLatch(1);
        AtomicInteger missing = new AtomicInteger(count);
        List<Listening> listening = listen(refs, (_, cell) -> () -> {
            if (missing.decrementAndGet() == 0 || (failureEnds && cell.outcome() instanceof Failure)) {
                enough.countDown();
            }
        });
        Supplier<Stream<BlockedThreads.Awaited>> awaited = () -> refs.stream().flatMap(RefInstance::outstanding);
        try (var _ = count == refs.size() || deadline.hasLimit()
                ? BlockedThreads.enter(awaited, deadline)
                : BlockedThreads.enterForAny(awaited)) {
            return deadline.await(enough);
        } finally {
            if (missing.get() > count - refs.size()) {
                for (Listening each : listening) {
                    if (!each.cell.isDone()) {
                        each.session.locked(() -> each.cell.unlisten(each.listener));
                    }
                }
            }
        }
    }

    /** Takes each session's lock once for a run of its refs; all but a guest's are of one session. */
    private static List<Listening> listen(
            List<RefInstance<?>> refs, BiFunction<Integer, RefState, Runnable> listenerFor) {
        List<Listening> listening = new ArrayList<>(refs.size());
        while (listening.size() < refs.size()) {
            Session session = refs.get(listening.size()).session;
            session.locked(() -> {
                for (int i = listening.size();
                        i < refs.size() && refs.get(i).session.equals(session);
                        i++) {
                    RefState cell = refs.get(i).cell();
                    Runnable listener = listenerFor.apply(i, cell);
                    listening.add(new Listening(session, cell, listener));
                    if (cell.isDone()) {
                        session.afterwards(listener);
                    } else {
                        session.refs.listen(cell, listener);
                    }
                }
            });
            session.port.flush();
        }
        return listening;
    }
}
