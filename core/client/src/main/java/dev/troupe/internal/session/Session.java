package dev.troupe.internal.session;

import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.statics.SentStatics;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One process's part in one job. In a driver, its lock guards the Job core too. */
public final class Session {
    /** A worker waits for the job to take in what it sent once twice this much is on its way. */
    private static final int HALF_WINDOW_BYTES = 1 << 20;

    final JobId job;
    final WorkerId self;
    final SessionHost port;
    final TrackedRefs refs;
    /** Guarded by the lock. */
    final Map<Long, TrialClient.Listener> experiments = new HashMap<>();

    public final LogContext logContext;
    public final LateProperties lateProperties;

    final SentStatics statics;

    private final Payloads values;
    private final Cluster cluster;

    private final ReentrantLock lock = new ReentrantLock();
    private final AtomicLong lastNumber = new AtomicLong();
    private final Map<Long, CompletableFuture<JobReply>> questions = new HashMap<>();
    private @Nullable List<Runnable> afterwards;
    private volatile @Nullable String endedFor;
    private volatile long bytesSinceEcho;
    private volatile boolean jobIsFull;
    private CompletableFuture<JobReply> echo = CompletableFuture.completedFuture(new JobReply.Done());

    /**
     * Starts a session.
     *
     * @param profile what the job's workers run with unless a task says otherwise
     */
    @SuppressWarnings("NullAway") // The parts only keep the reference until they are first called.
    public Session(JobId job, WorkerId self, ClassLoader userClasses, JvmProfile profile, SessionHost port) {
        this.job = job;
        this.self = self;
        this.port = port;
        logContext = new LogContext(userClasses);
        lateProperties = new LateProperties(self.equals(WorkerId.DRIVER));
        refs = new TrackedRefs(this);
        values = new Payloads(this, new ValueCodec(userClasses, new HandleTokens(this)));
        statics = new SentStatics(values.codec(), self.equals(WorkerId.DRIVER));
        cluster = new SessionCluster(this, profile);
    }

    /** Returns the process behind a cluster that a session made. */
    public static SessionHost portOf(Cluster cluster) {
        return of(cluster).port;
    }

    public static Session of(Cluster cluster) {
        return ((SessionCluster) ((Handle) cluster).current()).session;
    }

    boolean hasJob() {
        return !(port instanceof EmptyAllRef);
    }

    public boolean hasEnded() {
        return endedFor != null;
    }

    public Cluster cluster() {
        return cluster;
    }

    public SessionHost host() {
        return port;
    }

    public RefTable refTable() {
        return refs;
    }

    public Payloads values() {
        return values;
    }

    /** Returns the task or call that runs on this thread. A driver has none, and is spared the look. */
    @Nullable
    WorkContext workContext() {
        return port.isRemote() ? WorkContext.current() : null;
    }

    void checkNotFenced() {
        WorkContext workContext = workContext();
        if (workContext != null) {
            workContext.checkNotFenced();
        }
    }

    /** Reserves some numbers for ids, and returns the first. */
    long mint(int count) {
        return lastNumber.getAndAdd(count) + 1;
    }

    public RefId mintId(int count) {
        return new RefId(job.value(), self.value(), mint(count));
    }

    public void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    public <T extends @Nullable Object> T compute(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    /** Like {@link #compute}, for an action that starts something in the job, which must therefore still run. */
    <T> T starting(Supplier<T> action) {
        checkNotFenced();
        throttle();
        lock.lock();
        try {
            checkOpen();
            return action.get();
        } finally {
            unlock();
        }
    }

    private void unlock() {
        List<Runnable> due = null;
        try {
            if (lock.getHoldCount() == 1) {
                port.settle();
                due = afterwards;
                afterwards = null;
            }
        } finally {
            lock.unlock();
        }
        if (due != null) {
            due.forEach(Runnable::run);
        }
    }

    /** Runs an action once the lock is released, in order with the others. */
    public void afterwards(Runnable action) {
        if (afterwards == null) {
            afterwards = new ArrayList<>();
        }
        afterwards.add(action);
    }

    /** Needs the lock. A task or a call must have its ref already, as a worker may keep it from the job. */
    public void send(FromProcess message) {
        if (endedFor == null && !port.divert(message)) {
            transmit(message);
        }
    }

    /** Sends to the job in any case. Needs the lock. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the lock.
    public void transmit(FromProcess message) {
        if (endedFor == null) {
            if (port.isRemote()) {
                bytesSinceEcho += message.weight();
            }
            port.send(message);
        }
    }

    /** Waits while too much that this process has sent is still on its way to the job. */
    public void throttle() {
        if (bytesSinceEcho >= HALF_WINDOW_BYTES) {
            CompletableFuture<JobReply> previous = compute(() -> {
                CompletableFuture<JobReply> last = echo;
                bytesSinceEcho = 0;
                echo = pose(new JobRequest.Echo());
                return last;
            });
            port.flush();
            previous.join();
        }
    }

    public void jobIsFull(boolean full) {
        jobIsFull = full;
    }

    /** Waits, lending the caller's CPUs, while the job has no room for more of its work. */
    void awaitCapacity() {
        // Under the lock no answer could arrive.
        if (!jobIsFull || lock.isHeldByCurrentThread()) {
            return;
        }
        WorkContext asker = workContext();
        JobRequest forCapacity = asker == null
                ? new JobRequest.Capacity(null, null)
                : new JobRequest.Capacity(asker.asParent(), asker.asCaller());
        CompletableFuture<JobReply> reply = compute(() -> pose(forCapacity));
        if (Deadline.NEVER.lending(_ -> answerTo(reply)) instanceof JobReply.Refused refused) {
            throw values.exceptionOf(new Failure(Failure.Kind.UNSCHEDULABLE, refused.reason()));
        }
    }

    /** Needs the lock. */
    CompletableFuture<JobReply> pose(JobRequest question) {
        CompletableFuture<JobReply> reply = new CompletableFuture<>();
        if (endedFor == null) {
            long request = mint(1);
            questions.put(request, reply);
            send(new FromProcess.Ask(request, question));
        } else {
            reply.complete(new JobReply.Done());
        }
        return reply;
    }

    JobReply ask(JobRequest question) {
        return answerTo(starting(() -> pose(question)));
    }

    public QueryResult inquire(Query query) {
        return ((JobReply.Informed) ask(new JobRequest.Inquire(query))).finding();
    }

    JobReply answerTo(CompletableFuture<JobReply> reply) {
        port.flush();
        try {
            JobReply answer = reply.get();
            checkOpen();
            if (answer instanceof JobReply.Unavailable unavailable) {
                throw new ClusterUnavailableException(unavailable.reason());
            }
            return answer;
        } catch (InterruptedException e) {
            throw Deadline.interrupted(e);
        } catch (ExecutionException e) {
            throw new AssertionError("replies do not fail", e);
        }
    }

    /** Needs the lock. */
    public void resolved(ToProcess.Resolved message) {
        refs.resolved(message.id(), message.outcome());
    }

    /** Needs the lock. */
    public void answered(ToProcess.Answer answer) {
        CompletableFuture<JobReply> reply = questions.remove(answer.request());
        if (reply != null) {
            afterwards(() -> reply.complete(answer.reply()));
        }
    }

    /** Needs the lock, and keeps it while the listener runs, so that it hears this before any outcome that follows. */
    public void heard(TrialUpdate news) {
        TrialClient.Listener listener = experiments.get(news.trial().experiment());
        if (listener != null) {
            listener.news().accept(news);
        } else if (news instanceof TrialUpdate.Reported report) {
            send(new FromProcess.Verdict(report.ticket(), new JobReply.Halt()));
        }
    }

    /** Takes on the holds that came with some work, and returns what lets go of them. */
    public Runnable hold(List<RefId> ids) {
        List<RefState> held = compute(() -> refs.accept(ids));
        return () -> locked(() -> held.forEach(refs::drop));
    }

    /** Returns whether a collection of garbage could let go of anything. */
    public boolean holdsRefs() {
        return compute(refs::holdsAny);
    }

    void checkOpen() {
        String reason = endedFor;
        if (reason != null) {
            throw new ClusterUnavailableException(reason);
        }
    }

    /** Fails every wait, and all that is started from now on. */
    public void end(String reason) {
        locked(() -> {
            if (endedFor == null) {
                endedFor = reason;
                experiments.values().forEach(listener -> listener.ended().accept(reason));
                refs.end(new Failure(Failure.Kind.CLUSTER_UNAVAILABLE, reason));
                questions.values().forEach(reply -> afterwards(() -> reply.complete(new JobReply.Done())));
                questions.clear();
            }
        });
    }
}
