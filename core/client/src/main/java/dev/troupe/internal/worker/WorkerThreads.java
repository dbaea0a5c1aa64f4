package dev.troupe.internal.worker;

import dev.troupe.internal.entity.EntityHost;
import dev.troupe.internal.session.BlockedThreads;
import dev.troupe.internal.spi.ThreadedActor;
import dev.troupe.internal.wire.DirectMessage;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.worker.core.Bypass;
import dev.troupe.internal.worker.core.DirectCallers;
import dev.troupe.internal.worker.core.Execution;
import dev.troupe.internal.worker.core.Slot;
import dev.troupe.internal.worker.core.WorkerCore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The shell of the {@link WorkerCore}: its lock, its clock, and the threads that run what it decides. */
final class WorkerThreads implements WorkerCore.Effects {
    /** After this long with nothing to do a thread ends, and the last one to go reports the worker idle. */
    private static final Duration THREAD_LINGER = Duration.ofSeconds(1);

    /** Results of work that is shorter than this gather into batches. For the rest, waking the sender would only add cost. */
    private static final long BRIEF_NANOS = 250_000;

    final Interrupts interrupts = new Interrupts(this);

    private final Outbox outbox;
    private final WorkerCore core = new WorkerCore(this);
    private final ThreadPoolExecutor threads;
    private final Ticker ticker = new Ticker(this::tick);
    private final Errands errands;

    // Used by the thread that is acting on the job's messages.
    private final List<Slot> toWake = new ArrayList<>();

    WorkerThreads(Outbox outbox, Runnable onIdle) {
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
        errands = new Errands(threads);
    }

    private synchronized boolean hasNoActor() {
        return core.slots().isEmpty();
    }

    synchronized List<String> actorClasses() {
        return core.slots().stream()
                .flatMap(slot -> Stream.ofNullable(slot.actor()))
                .map(actor -> actor instanceof EntityHost host
                        ? host.entityClass()
                        : actor.getClass().getName())
                .sorted()
                .distinct()
                .toList();
    }

    /** Returns the stack of a task or a call, or those of all the calls that run in an actor. */
    synchronized String stacks(LeaseId lease, RefId work) {
        String text = core.slots().stream()
                .flatMap(Slot::running)
                .filter(each -> each.work.lease().equals(lease))
                .filter(each ->
                        each.work.id().equals(work) || each.asCaller().work().equals(work))
                .map(each -> ((RunningWork) each).stack())
                .collect(Collectors.joining("\n"));
        return text.isEmpty() ? "No thread is running it at this moment.\n" : text;
    }

    /** Goes on with a search for a cycle, if the task or call that it has come to is here, and is held up by a wait. */
    void trace(List<EntityCall.Wait> chain) {
        RefId work = chain.getLast().call();
        String label;
        Thread thread;
        RunningWork holder;
        synchronized (this) {
            holder = (RunningWork) core.slots().stream()
                    .flatMap(slot -> slot.holdingUp(work).stream())
                    .findFirst()
                    .orElse(null);
            if (holder == null) {
                return;
            }
            Object actor = holder.slot().actor();
            label = actor == null
                    ? "task " + work
                    : "an actor of " + actor.getClass().getName();
            thread = holder.thread;
        }
        BlockedThreads.awaitedBy(holder, thread)
                .forEach(ref -> ref.trace(EntityCall.Wait.extend(chain, label, ref.id())));
    }

    /** Queues work. It starts at the next {@link #wake()}, so that a batch costs one hand-over. */
    void add(WorkerJob workerJob, ToProcess.Work work, long nowNanos) {
        Execution execution = executionOf(workerJob, work);
        WorkerCore.Admission admission;
        synchronized (this) {
            admission = core.add(execution, nowNanos);
        }
        switch (admission) {
            case QUEUED -> {}
            case NEEDS_THREAD -> toWake.add(execution.slot());
            case BOUNCED -> retire(execution);
        }
    }

    void wake() {
        long nowNanos = System.nanoTime();
        boolean single;
        synchronized (this) {
            toWake.addAll(core.claimThreads(nowNanos));
            single = isSingle(toWake);
        }
        startFromLink(toWake, single, nowNanos);
        toWake.clear();
    }

    private static boolean isSingle(List<Slot> slots) {
        return slots.size() == 1 && slots.getFirst().waitingCount() == 1;
    }

    private void startFromLink(List<Slot> slots, boolean single, long nowNanos) {
        if (single) {
            Slot slot = slots.getFirst();
            if (errands.take(() -> serve(slot), nowNanos)) {
                return;
            }
        }
        start(slots);
    }

    private void start(List<Slot> slots) {
        for (int i = 0; i < slots.size(); i++) {
            Slot slot = slots.get(i);
            threads.execute(() -> serve(slot));
        }
    }

    /** Takes what has come from a worker that calls the actors here. */
    void called(List<Message> messages, DirectCallers.Caller caller) {
        long nowNanos = System.nanoTime();
        List<Slot> needy;
        boolean single;
        synchronized (this) {
            messages.forEach(message -> core.receive((DirectMessage) message, caller));
            needy = core.claimThreads(nowNanos);
            single = isSingle(needy);
        }
        startFromLink(needy, single, nowNanos);
        outbox.flushSoon();
    }

    synchronized boolean ask(Predicate<WorkerCore> question) {
        return question.test(core);
    }

    void decide(Function<WorkerCore, List<Execution>> decision) {
        List<Execution> ended;
        synchronized (this) {
            ended = decision.apply(core);
        }
        ended.forEach(WorkerThreads::retire);
    }

    private static void retire(Execution execution) {
        ((RunningWork) execution).workerJob.session.locked(execution::retire);
    }

    private void serve(Slot slot) {
        RunningWork next;
        synchronized (this) {
            next = takeUp(core.next(slot, System.nanoTime()));
        }
        while (next != null) {
            RunningWork work = next;
            long start = System.nanoTime();
            work.run();
            long end = System.nanoTime();
            errands.took(end - start);
            work.ending(end - start);
            next = work.needsSession()
                    ? work.workerJob.session.compute(() -> finish(work, start, end))
                    : finish(work, start, end);
            work.leave();
            work.awaitStage();
            if (next != null && end - start < BRIEF_NANOS) {
                outbox.flushAtPace();
            } else if (next != null) {
                outbox.flush();
            }
        }
        outbox.flush();
    }

    private synchronized @Nullable RunningWork finish(RunningWork work, long start, long end) {
        // From here on nobody interrupts this thread for that work.
        work.thread = null;
        var _ = Thread.interrupted();
        return takeUp(core.finish(work, end - start, end));
    }

    private static @Nullable RunningWork takeUp(@Nullable Execution execution) {
        RunningWork work = (RunningWork) execution;
        if (work != null) {
            work.thread = Thread.currentThread();
        }
        return work;
    }

    /** A deferred call's stage has completed. */
    void completed(Execution call) {
        List<Execution> ended;
        List<Slot> needy;
        synchronized (this) {
            ended = core.completed(call);
            needy = core.claimThreads(System.nanoTime());
        }
        ended.forEach(WorkerThreads::retire);
        start(needy);
    }

    /** Lets the next call start, as this one has begun or must step aside. */
    void makeWay(Execution call, boolean aside) {
        synchronized (this) {
            if (!(aside ? core.stepAside(call, System.nanoTime()) : core.begun(call, System.nanoTime()))) {
                return;
            }
        }
        threads.execute(() -> serve(call.slot()));
    }

    synchronized void stepBack(Execution call) throws InterruptedException {
        while (!core.stepBack(call)) {
            wait();
        }
    }

    void waits(Execution execution, int change) {
        List<Execution> bounced;
        List<Slot> needy;
        synchronized (this) {
            bounced = core.waits(execution, change);
            needy = core.claimThreads(System.nanoTime());
        }
        start(needy);
        bounced.forEach(WorkerThreads::retire);
        if (change > 0) {
            errands.beforeWait();
            outbox.flush();
        } else {
            outbox.flushSoon();
        }
    }

    @Override
    public Execution executionOf(Execution.JobSender job, ToProcess.Work work) {
        return new RunningWork(this, (WorkerJob) job, work);
    }

    @Override
    public void giveUpSavingAfter(long nanos, Slot slot, long batch) {
        CompletableFuture.delayedExecutor(nanos, TimeUnit.NANOSECONDS, threads).execute(() -> {
            synchronized (this) {
                if (!core.giveUpSaving(slot, batch, System.nanoTime())) {
                    return;
                }
            }
            serve(slot);
        });
    }

    @Override
    public void tickSoon() {
        ticker.within(1);
    }

    private long tick() {
        decide(WorkerCore::tick);
        outbox.flush();
        return Bypass.NO_TICK;
    }

    @Override
    public void wakeReturning() {
        notifyAll();
    }

    @Override
    public void evict(Object actor, boolean killed) {
        if (actor instanceof ThreadedActor threaded) {
            threaded.evicted(killed);
        }
    }
}
