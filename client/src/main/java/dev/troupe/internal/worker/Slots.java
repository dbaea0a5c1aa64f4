package dev.troupe.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.troupe.Checkpointed;
import dev.troupe.internal.spi.Resident;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides what runs on each lease, and says so to the job. One lock covers each decision and its message, so the job
 * hears of them in the order in which they were made.
 */
final class Slots {
    /** After this long with nothing to do a thread ends, and the last one to go reports the worker idle. */
    private static final Duration THREAD_LINGER = Duration.ofSeconds(1);

    /** Results of work that is shorter than this gather into batches. For the rest, waking the sender would only add cost. */
    private static final long BRIEF_NANOS = 250_000;

    private static final Failure KILLED = new Failure(Failure.Kind.ACTOR_DIED, "the actor was killed");

    final Interrupts interrupts = new Interrupts(this);

    private final Outbox outbox;
    private final Map<LeaseId, Slot> slots = new HashMap<>();
    private final ThreadPoolExecutor threads;

    // Used by the link's thread alone.
    private final List<Slot> toWake = new ArrayList<>();

    Slots(Outbox outbox, Runnable onIdle) {
        this.outbox = outbox;
        ThreadFactory named = Thread.ofPlatform()
                .name("troupe-task-", 1)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .factory();
        AtomicInteger alive = new AtomicInteger();
        threads = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                THREAD_LINGER.toMillis(),
                TimeUnit.MILLISECONDS,
                new SynchronousQueue<>(),
                body -> named.newThread(() -> {
                    alive.incrementAndGet();
                    body.run();
                    if (alive.decrementAndGet() == 0 && hasNoActor()) {
                        onIdle.run();
                    }
                }));
    }

    private synchronized boolean hasNoActor() {
        return slots.isEmpty();
    }

    synchronized List<String> actorClasses() {
        return slots.values().stream()
                .flatMap(slot -> Stream.ofNullable(slot.actor))
                .map(actor -> actor.getClass().getName())
                .sorted()
                .distinct()
                .toList();
    }

    /** Queues work. It starts at the next {@link #wake()}, so that a batch costs one hand-over. */
    void add(Tenant tenant, ToProcess.Work work) {
        Runnable letGo = Execution.holdRefsOf(work, tenant.session);
        synchronized (this) {
            Slot slot = slots.get(work.lease());
            if (slot == null && (work instanceof ToProcess.Run || work instanceof ToProcess.Construct)) {
                slot = new Slot(work.lease(), tenant, work instanceof ToProcess.Construct construct ? construct : null);
                slots.put(slot.lease, slot);
            }
            // A task must not queue behind one that is blocked, which may be waiting for it.
            if (slot != null && !slot.stopped && !slot.saving && !(slot.lent && slot.construct == null)) {
                slot.waiting.add(new Execution(this, slot, tenant, work, letGo));
                slot.saving = work instanceof ToProcess.Save;
                if (needsThread(slot)) {
                    toWake.add(slot);
                }
                return;
            }
            tenant.send(new FromProcess.Bounced(work.lease(), work.id()));
        }
        letGo.run();
    }

    private static boolean needsThread(Slot slot) {
        boolean needed = slot.threads == slot.running.size() && slot.peekNext() != null;
        slot.threads += needed ? 1 : 0;
        return needed;
    }

    void wake() {
        toWake.forEach(slot -> threads.execute(() -> serve(slot)));
        toWake.clear();
    }

    private void serve(Slot slot) {
        Execution execution = next(slot);
        while (execution != null) {
            long start = System.nanoTime();
            Execution.Report report = execution.run();
            Execution finished = execution;
            finished.tookNanos = System.nanoTime() - start;
            boolean brief = finished.tookNanos < BRIEF_NANOS;
            execution = report.needsSession()
                    ? finished.tenant.session.compute(() -> finish(slot, finished, report))
                    : finish(slot, finished, report);
            if (!finished.held) {
                finished.letGo.run();
            }
            if (execution != null && brief) {
                outbox.flushSoon();
            } else if (execution != null) {
                outbox.flush();
            }
        }
        outbox.flush();
    }

    private synchronized @Nullable Execution finish(Slot slot, Execution execution, Execution.Report report) {
        slot.running.remove(execution);
        slot.starting &= slot.aside.remove(execution) || execution.begun;
        wakeReturning(slot);
        execution.over = true;
        // From here on nobody interrupts this thread for that work.
        var _ = Thread.interrupted();
        if (execution.answered) {
            report.abandon();
        } else if (slot.held != null && execution.work instanceof ToProcess.Invoke) {
            hold(slot, slot.held, new Slot.Result(execution, report));
        } else {
            execution.tenant.report(report.message());
            if (slot.held != null) {
                slot.held.saved(execution.tookNanos);
            } else if (execution.work instanceof ToProcess.Construct construct
                    && construct.restarts()
                    && slot.actor instanceof Checkpointed
                    && !(slot.actor instanceof Checkpointed.Lossy)) {
                slot.held = new HeldResults<>();
            }
        }
        review(slot);
        return next(slot);
    }

    private synchronized @Nullable Execution next(Slot slot) {
        Execution execution = slot.held != null && slot.running.isEmpty() && slot.isSaveDue()
                ? new Execution(
                        this,
                        slot,
                        slot.owner,
                        new ToProcess.Save(
                                slot.lease, requireNonNull(slot.construct).id(), slot.held.close(true)),
                        () -> {})
                : slot.takeNext();
        if (execution != null) {
            execution.thread = Thread.currentThread();
            slot.running.add(execution);
            slot.starting = slot.concurrency() > 1;
            review(slot);
        } else if (--slot.threads == 0 && (slot.construct == null || slot.stopped)) {
            close(slot);
        }
        return execution;
    }

    private void hold(Slot slot, HeldResults<Slot.Result> held, Slot.Result result) {
        Execution call = result.call();
        call.held = true;
        if (held.hold(result, call.function(), call.tookNanos, System.nanoTime())
                && !(slot.running.isEmpty() && slot.isSaveDue())) {
            long batch = held.openBatch();
            CompletableFuture.delayedExecutor(held.patienceNanos(), TimeUnit.NANOSECONDS, threads)
                    .execute(() -> giveUpSaving(slot, held, batch));
        }
    }

    /** Tells the job that it has no state for a batch, if calls have kept that from being saved until now. */
    private void giveUpSaving(Slot slot, HeldResults<Slot.Result> held, long batch) {
        synchronized (this) {
            if (held.openBatch() != batch) {
                return;
            }
            Failure why = new Failure(Failure.Kind.TASK_FAILED, "another call was running");
            slot.owner.send(new FromProcess.Saved(slot.lease, held.close(false), why));
            if (!needsThread(slot)) {
                return;
            }
        }
        serve(slot);
    }

    void recorded(ToProcess.Recorded recorded) {
        List<Slot.Result> free;
        synchronized (this) {
            Slot slot = slots.get(recorded.lease());
            free = slot == null || slot.held == null ? List.of() : slot.held.confirmed(recorded.batch());
        }
        for (Slot.Result result : free) {
            Tenant caller = result.call().tenant;
            caller.session.locked(() -> caller.send(result.report().message()));
            result.call().letGo.run();
        }
    }

    private void wakeReturning(Slot slot) {
        if (slot.returning > 0) {
            notifyAll();
        }
    }

    private void close(Slot slot) {
        slots.remove(slot.lease);
        if (slot.actor instanceof Resident resident) {
            resident.evicted(slot.killed);
        }
        slot.actor = null;
        if (slot.stopped) {
            slot.owner.send(new FromProcess.Stopped(slot.lease));
        }
    }

    /** A call to a concurrent actor is about to enter the user's code, so the next may start. */
    void begun(Slot slot, Execution execution) {
        synchronized (this) {
            execution.begun = true;
            slot.starting = false;
            wakeReturning(slot);
            if (!needsThread(slot)) {
                return;
            }
        }
        threads.execute(() -> serve(slot));
    }

    /** A call must wait for a lost argument. Other callers go on, as the task that rebuilds it may be one of them. */
    void stepAside(Slot slot, Execution execution) {
        synchronized (this) {
            slot.aside.add(execution);
            slot.starting = false;
            wakeReturning(slot);
            if (!needsThread(slot)) {
                return;
            }
        }
        threads.execute(() -> serve(slot));
    }

    /** Waits until the actor has room for a call that stepped aside. Nothing new starts meanwhile. */
    synchronized void stepBack(Slot slot, Execution execution) throws InterruptedException {
        slot.returning++;
        try {
            while (slot.starting || slot.running.size() - slot.aside.size() >= slot.concurrency()) {
                wait();
            }
            slot.aside.remove(execution);
            slot.starting = slot.concurrency() > 1;
        } finally {
            slot.returning--;
        }
    }

    void waits(Slot slot, Execution execution, int change) {
        List<Execution> bounced = List.of();
        synchronized (this) {
            execution.waits += change;
            if (!execution.over && review(slot) && slot.lent && slot.construct == null) {
                bounced = bounceWaiting(slot);
            }
        }
        bounced.forEach(each -> each.letGo.run());
        if (change > 0) {
            outbox.flush();
        } else {
            outbox.flushSoon();
        }
    }

    /** Lends the lease's CPUs while all that runs on it is blocked. Returns whether that has changed. */
    private static boolean review(Slot slot) {
        boolean lends = slot.construct == null || slot.construct.lends();
        boolean blocked = lends && !slot.running.isEmpty();
        for (int i = 0; blocked && i < slot.running.size(); i++) {
            blocked = slot.running.get(i).waits > 0;
        }
        if (blocked == slot.lent) {
            return false;
        }
        slot.lent = blocked;
        slot.owner.report(new FromProcess.Blocked(slot.lease, blocked));
        return true;
    }

    private static List<Execution> bounceWaiting(Slot slot) {
        List<Execution> bounced = List.copyOf(slot.waiting);
        slot.waiting.clear();
        // Last first, as the job puts each back at the head of its queue.
        bounced.reversed().forEach(each -> each.tenant.send(new FromProcess.Bounced(slot.lease, each.work.id())));
        return bounced;
    }

    /** Returns the stack of a task or a call, or those of all the calls that run in an actor. */
    synchronized String stacks(LeaseId lease, RefId work) {
        Slot slot = slots.get(lease);
        String text = slot == null
                ? ""
                : slot.running.stream()
                        .filter(each -> each.work.id().equals(work)
                                || each.asCaller().work().equals(work))
                        .map(Execution::stack)
                        .collect(Collectors.joining("\n"));
        return text.isEmpty() ? "No thread is running it at this moment.\n" : text;
    }

    void revoke(LeaseId lease) {
        List<Execution> bounced = List.of();
        synchronized (this) {
            Slot slot = slots.get(lease);
            if (slot != null) {
                // The first is left to run, or a worker that is slow to start would never get to run anything.
                Execution first = slot.running.isEmpty() ? slot.waiting.poll() : null;
                bounced = bounceWaiting(slot);
                if (first != null) {
                    slot.waiting.add(first);
                }
            }
        }
        bounced.forEach(each -> each.letGo.run());
    }

    void interrupt(LeaseId lease, RefId id) {
        Execution unstarted;
        synchronized (this) {
            Slot slot = slots.get(lease);
            if (slot == null) {
                return;
            }
            slot.running.stream().filter(each -> each.work.id().equals(id)).forEach(interrupts::interrupt);
            unstarted = slot.waiting.stream()
                    .filter(each -> each.work.id().equals(id))
                    .findFirst()
                    .orElse(null);
            if (unstarted == null) {
                return;
            }
            slot.waiting.remove(unstarted);
            unstarted.answer(new Failure(Failure.Kind.CANCELLED, "it was cancelled"));
        }
        unstarted.letGo.run();
    }

    void stop(Tenant owner, LeaseId lease, boolean killed) {
        List<Execution> bounced;
        List<Slot.Result> unseen;
        synchronized (this) {
            Slot slot = slots.get(lease);
            if (slot == null) {
                owner.send(new FromProcess.Stopped(lease));
                return;
            }
            slot.stopped = true;
            slot.killed = killed;
            unseen = slot.held == null ? List.of() : slot.held.takeAll();
            unseen.forEach(result -> result.call().answer(KILLED));
            bounced = bounceWaiting(slot);
            for (Execution execution : slot.running) {
                // Answered now, as a caller in another job would otherwise wait on a call that ignores the interrupt.
                execution.answer(KILLED);
                interrupts.interrupt(execution);
            }
            if (slot.threads == 0) {
                close(slot);
            }
        }
        bounced.forEach(each -> each.letGo.run());
        for (Slot.Result result : unseen) {
            result.report().abandon();
            result.call().letGo.run();
        }
    }
}
