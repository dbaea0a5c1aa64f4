package dev.troupe.internal.worker.core;

import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TimeHistogram;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerAddress;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a worker's tasks and calls leave their job out: {@link LocalChildren} and {@link DirectCalls}. It
 * sees all that the worker's own job is sent. Only small successes end here. Any other work is handed to the job, as is
 * all work of a worker that the job asks for it, so the job's rules for failures, retries and values hold unchanged.
 *
 * <p>A call that some work has made reaches the job, or has finished, before anything that this work starts or returns.
 * It recovers nothing: if the worker dies, so does all that waited for this work. Every method but {@link #concerns} and
 * {@link #starting} needs the session's lock.
 */
public final class Bypass {
    /** What is returned in place of a delay when no tick is needed. */
    public static final long NO_TICK = Long.MAX_VALUE;

    private static final long TALLY_EVERY_MS = 1000;

    /** The worker around it. */
    public interface Host {
        /** Sends to the job, past this core. */
        void transmit(FromProcess message);

        RefId mintId();

        /** Has {@link #tick} called within so many milliseconds. */
        void tickWithin(long ms);

        Execution executionOf(ToProcess.Work work);

        /** Calls {@link WorkerCore#addChild}. */
        boolean addChild(Execution parent, Execution child);

        /** Calls {@link WorkerCore#withdraw}. */
        boolean withdraw(Execution parent, Execution child);

        /** Begins to connect. The peer hears of all that follows, but not before this has returned. */
        CalleeConnection.Link dial(WorkerAddress address, CalleeConnection peer);
    }

    private final Host host;
    private final RefTable refs;
    private final DirectCalls calls;
    private final LocalChildren children;
    private final TimeHistogram.Recorder runTimes = new TimeHistogram.Recorder();
    private long succeeded;
    private long micros;
    private long tallyAtMs;

    /** Counts the calls and tasks of threads that are no work's own. They may be working for any that runs, or comes next. */
    private volatile long strays;

    /** How many of those had been made when some work last ended, and so took them to the job before its result. */
    private volatile long straysFenced;

    public Bypass(Host host, RefTable refs, String nodeName) {
        this.host = host;
        this.refs = refs;
        calls = new DirectCalls(host, refs, this::count);
        children = new LocalChildren(host, refs, nodeName, this::count);
    }

    /**
     * Returns true if a message is not to be sent to the job.
     *
     * @param by the work whose own thread sends it; null for any other thread
     */
    public boolean divert(FromProcess message, @Nullable Execution by) {
        switch (message) {
            case FromProcess.Call call -> {
                involve(by);
                if (calls.take(call, by)) {
                    return true;
                }
                usesJob(by);
            }
            case FromProcess.Submit submit -> {
                involve(by);
                fence(by);
                if (by != null && children.take(submit, by)) {
                    return true;
                }
                usesJob(by);
                if (submit.parent() != null) {
                    refs.publish(submit.parent().work());
                }
            }
            case FromProcess.Cancel cancel -> {
                usesJob(by);
                refs.publish(cancel.id());
            }
            case FromProcess.Kill kill -> kills(kill.actor(), by);
            case FromProcess.Printed printed -> prints(printed, by);
            case FromProcess.Spawn _, FromProcess.Upgrade _ -> fence(by);
            case FromProcess.CallEntity _ -> {
                involve(by);
                usesJob(by);
            }
            case FromProcess.Ask ask -> asks(ask.question(), by);
            default -> {}
        }
        return false;
    }

    private void asks(JobRequest question, @Nullable Execution by) {
        switch (question) {
            case JobRequest.Echo _, JobRequest.Capacity _ -> {}
            case JobRequest.Explain explain -> refs.publish(explain.id());
            case JobRequest.KillActor kill -> kills(kill.actor(), by);
            default -> fence(by);
        }
    }

    /** The result follows the output, which a job that ends on that result would otherwise never show. */
    private void prints(FromProcess.Printed printed, @Nullable Execution by) {
        involve(by);
        usesJob(by);
        if (printed.work() != null) {
            refs.publish(printed.work());
        }
    }

    private void kills(RefId actor, @Nullable Execution by) {
        involve(by);
        usesJob(by);
        calls.closeRouteTo(actor);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the lock.
    private void involve(@Nullable Execution by) {
        if (by == null) {
            strays++;
        } else {
            by.involved = true;
        }
    }

    private static void usesJob(@Nullable Execution by) {
        if (by != null) {
            by.usedJob = true;
        }
    }

    /** Hands the job the unfinished direct calls that the given work may have made. */
    private void fence(@Nullable Execution by) {
        if (by == null) {
            calls.closeBusyRoutes();
            return;
        }
        calls.closeRoutesUsedBy(by);
        if (by.straysAtStart != strays) {
            by.usedJob = true;
            calls.closeRoutesUsedBy(null);
        }
    }

    public void starting(Execution execution) {
        execution.straysAtStart = straysFenced;
    }

    /** Returns whether {@link #ending} has anything to do. Only the work's own thread may ask. */
    public boolean concerns(Execution execution) {
        return execution.involved || execution.straysAtStart != strays;
    }

    /** Some work has left the user's code, and {@link WorkerCore#finish} comes next. */
    public void ending(Execution execution, long tookNanos) {
        fence(execution);
        straysFenced = strays;
        children.ending(execution, tookNanos / 1000);
        if (!execution.unseen) {
            tally();
        }
    }

    /** An actor here is being stopped. Its worker may end next, and its calls must not end with that. */
    public void stopping() {
        calls.closeBusyRoutes();
    }

    public void nest(ToProcess.Nest leave) {
        children.allow(leave);
    }

    public void spare(ToProcess.Spare given) {
        children.spares.add(given);
    }

    public void routed(ToProcess.Routed news) {
        calls.routed(news);
    }

    public void reroute(ToProcess.Reroute order) {
        calls.reroute(order.route());
    }

    private void count(long tookMicros) {
        micros += tookMicros;
        runTimes.record(tookMicros);
        if (succeeded++ == 0) {
            host.tickWithin(TALLY_EVERY_MS);
        }
    }

    private void tally() {
        if (succeeded > 0) {
            host.transmit(new FromProcess.Tally(succeeded, micros, runTimes.snapshot()));
            runTimes.clear();
            succeeded = 0;
            micros = 0;
        }
    }

    /** Returns in how many milliseconds the next tick is due. */
    public long tick(long nowMs) {
        if (nowMs >= tallyAtMs) {
            tallyAtMs = nowMs + TALLY_EVERY_MS;
            tally();
        }
        long next = Math.min(children.tick(), calls.tick(nowMs));
        return succeeded > 0 ? Math.min(next, tallyAtMs - nowMs) : next;
    }
}
