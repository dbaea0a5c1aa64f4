package dev.troupe.internal.durable;

import static java.util.Objects.requireNonNull;

import dev.troupe.CancelledException;
import dev.troupe.StoreFullException;
import dev.troupe.TroupeException;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.results.ResultKeeper;
import dev.troupe.internal.results.ResultKey;
import dev.troupe.internal.results.Shelf;
import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.session.Payloads;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.storage.PatientStorage;
import dev.troupe.internal.storage.Storage;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.lang.invoke.MethodHandles.Lookup;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The shell that keeps a durable job's results. One thread takes the orders in turn, writes all their records with one sync,
 * and only then answers them. Large values move on threads of their own.
 */
public final class ResultRecorder implements ResultKeeper, AutoCloseable {
    /** So that answers flow while a million orders wait. */
    private static final int MOST_ORDERS_AT_ONCE = 4096;

    private static final int MOVERS = 4;
    private static final Duration CLOSING_TAKES = Duration.ofSeconds(5);

    /** What the recorder needs of its driver. */
    public interface Host {
        /** Runs a callback as an event of the Job core. Called with the session's lock held. */
        void answer(Runnable callback);

        /** Ends the job. It is {@code lost} unless another driver would meet the same trouble. */
        void end(String reason, boolean lost);
    }

    /** Returns its answer, if it has one. */
    private interface Order {
        @Nullable
        Runnable run() throws FencedException, DamagedException, InterruptedException;
    }

    private final Session session;
    private final Host host;
    private final Storage storage;
    private final ShelvedValues shelves;
    private final TaskRecords records;
    private final ExecutorService movers = IdlePools.of(MOVERS, "troupe-durable-values");
    private final Thread thread =
            Thread.ofPlatform().name("troupe-durable").daemon().unstarted(() -> guarded(this::work));

    // Guarded by the session's lock.
    private final Deque<Order> orders = new ArrayDeque<>();
    private boolean urgent;
    private boolean parked;
    private boolean closing;

    /** Takes over the job's records, and waits for the storage if need be. */
    public ResultRecorder(DurableSettings settings, Session session, Host host, List<Path> classPath) {
        this.session = session;
        this.host = host;
        PatientStorage patient = new PatientStorage();
        Storage opened = null;
        try {
            opened = patient.get(() -> StorageLocation.parse(settings.storage()).open());
            storage = opened;
            shelves = new ShelvedValues(storage, settings.folder(), new ValuePrinter(session), patient);
            records =
                    new TaskRecords(ResultLog.open(storage, settings, patient), shelves, classPath, settings.run() > 0);
            opened = null;
        } catch (FencedException | DamagedException e) {
            throw new TroupeException("the job's records cannot be opened: " + e.getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancelledException("the thread was interrupted while the job's records were read", e);
        } finally {
            if (opened != null) {
                opened.close();
            }
        }
    }

    public void start() {
        thread.start();
    }

    @Override
    public boolean hasEarlierRecords() {
        return records.log.hadRecords();
    }

    /** Nobody waits for this, so it wakes no thread before the next tick. */
    @Override
    public void name(DurableTask task) {
        orders.add(() -> {
            records.slots.submitted(task);
            return null;
        });
    }

    @Override
    public void leaveOut(RefId first, int results) {
        orders.add(() -> {
            records.slots.leaveOut(first, results);
            return null;
        });
    }

    @Override
    public void ordinaryActor(RefId actor) {
        orders.add(() -> {
            records.slots.ordinaryActor(actor);
            return null;
        });
    }

    @Override
    public void lookUp(DurableTask task, boolean whole, Consumer<Lookup> then) {
        order(() -> {
            Lookup answer = records.lookUp(task, whole);
            return () -> then.accept(answer);
        });
    }

    @Override
    public void identify(DurableTask call, boolean mayBeRecorded, BiConsumer<@Nullable String, Lookup> then) {
        order(() -> {
            ResultKey slot = records.slots.slotOf(call);
            String request =
                    slot == null ? null : slot.xor(records.log.identity()).toString();
            Lookup answer = mayBeRecorded ? records.lookUp(call, true) : Status.MISSING;
            return () -> then.accept(request, answer);
        });
    }

    @Override
    public void recordStart(DurableTask task, Runnable then) {
        order(() -> {
            records.recordStart(task);
            return then;
        });
    }

    @Override
    public void record(DurableTask task, List<ValueNote> results, Runnable then) {
        order(() -> {
            records.record(task, results);
            return then;
        });
    }

    private void order(Order order) {
        orders.add(order);
        urgent = true;
    }

    /** Wakes the thread if someone waits for it, or at a tick if it has anything to do. Needs the session's lock. */
    public void flush(boolean tick) {
        if (parked && (urgent || (tick && !orders.isEmpty()))) {
            parked = false;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void shelve(Payload.Stored value, Consumer<@Nullable Shelf> then) {
        move(() -> {
            try {
                Shelf shelf = shelves.write(value);
                return () -> then.accept(shelf);
            } catch (BlobUnavailableException e) {
                Thread.sleep(Payloads.PAUSE_AFTER_MISS);
                return () -> then.accept(null);
            }
        });
    }

    @Override
    public void unshelve(Shelf shelf, List<RefId> refs, Consumer<Outcome> then) {
        move(() -> {
            try {
                Outcome value = shelves.read(shelf, refs);
                return () -> then.accept(value);
            } catch (StoreFullException e) {
                return () -> then.accept(new Failure(
                        Failure.Kind.STORE_FULL, "a recorded result cannot be read back: " + e.getMessage()));
            } catch (DamagedException e) {
                Failure lost = new Failure(
                        Failure.Kind.OBJECT_LOST,
                        "a recorded result is lost, as " + e.getMessage()
                                + "; when the job is resumed, its task runs again");
                return () -> order(() -> {
                    records.log.add(ResultLog.Kind.VALUE_LOST, shelf.name(), true, _ -> {});
                    return () -> then.accept(lost);
                });
            }
        });
    }

    private void move(Order order) {
        movers.execute(() -> guarded(() -> {
            Runnable answer = requireNonNull(order.run());
            session.locked(() -> host.answer(answer));
            return null;
        }));
    }

    private void guarded(Order step) {
        try {
            var _ = step.run();
        } catch (InterruptedException e) {
            // The driver is closing.
        } catch (FencedException e) {
            host.end("a later attempt has taken over its records", true);
        } catch (DamagedException e) {
            host.end("its records cannot be read: " + e.getMessage(), false);
        } catch (RuntimeException | Error e) {
            if (!session.hasEnded()) {
                host.end("its driver failed: " + e, true);
                throw e;
            }
        }
    }

    private @Nullable Runnable work() throws FencedException, DamagedException, InterruptedException {
        List<Order> taken = new ArrayList<>();
        List<Runnable> answers = new ArrayList<>();
        long checkedMs = 0;
        try (records) {
            while (exchange(answers, taken)) {
                if (taken.isEmpty()) {
                    LockSupport.park(this);
                } else if (Clock.nowMs() != checkedMs) {
                    checkedMs = Clock.nowMs();
                    records.slots.checkCode();
                }
                for (Order order : taken) {
                    Runnable answer = order.run();
                    if (answer != null) {
                        answers.add(answer);
                    }
                }
                taken.clear();
                records.log.commit();
            }
        }
        return null;
    }

    /** Hands the core its answers, and takes the next orders. Returns false at the end. */
    private boolean exchange(List<Runnable> answers, List<Order> taken) {
        return session.compute(() -> {
            if (!answers.isEmpty()) {
                host.answer(() -> answers.forEach(Runnable::run));
                answers.clear();
            }
            while (!orders.isEmpty() && taken.size() < MOST_ORDERS_AT_ONCE) {
                taken.add(orders.remove());
            }
            urgent = false;
            parked = taken.isEmpty();
            return !(closing && parked) && !Thread.currentThread().isInterrupted();
        });
    }

    /** Records what has finished, unless the storage takes too long. */
    @Override
    public void close() {
        session.locked(() -> closing = true);
        LockSupport.unpark(thread);
        movers.shutdownNow();
        try {
            if (thread.getState() == Thread.State.NEW) {
                records.close();
            } else if (!thread.join(CLOSING_TAKES)) {
                thread.interrupt();
            }
        } catch (InterruptedException e) {
            thread.interrupt();
            Thread.currentThread().interrupt();
        }
        storage.close();
    }
}
