package dev.troupe.internal.worker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.ActorDiedException;
import dev.troupe.Checkpointed;
import dev.troupe.CommandFailedException;
import dev.troupe.ObjectLostException;
import dev.troupe.SerializationException;
import dev.troupe.StoreFullException;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.home.StandInFolder;
import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.session.PackedValue;
import dev.troupe.internal.session.Payloads;
import dev.troupe.internal.session.PrintedLines;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.StreamEmitter;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.session.WorkContext;
import dev.troupe.internal.spi.work.TwoStepCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Thrown;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.worker.core.Execution;
import dev.troupe.internal.worker.core.RunAllowance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The shell of an {@link Execution}: it reads the arguments, runs the user's code, and packs the results. */
final class RunningWork extends Execution implements WorkContext {
    private static final List<Outcome> NO_RESULT = List.of(Payload.NOTHING);

    /** Once the results of one task have this many bytes inline, the rest go to the store unless they are tiny. */
    private static final int MOST_INLINE_BYTES = 1 << 20;

    private static final int TINY_BYTES = 1024;

    /** How long the code of a killed actor may go on using Troupe, to clean up. */
    private static final Duration CLEAN_UP = Duration.ofSeconds(2);

    /** Later than that, so that code which ends when Troupe refuses it can do so. */
    private static final Duration SUSPEND_AFTER = CLEAN_UP.multipliedBy(2);

    final WorkerJob workerJob;
    private final WorkerThreads threads;
    private final Runnable letGo;

    // Guarded by the lock of the threads. The thread is null unless it runs.
    @Nullable
    Thread thread;

    boolean interrupted;
    boolean interruptDue;

    /** Other threads are left alone, as they may be a pool's, which serves its neighbours too. */
    private volatile @Nullable Thread fencedThread;

    private long fencedAtNanos;

    private final PrintedLines printed = new PrintedLines();

    /** Its results. They become payloads only as they are sent, under the session's lock if need be. */
    private List<PackedValue> packed = List.of();

    /** What its method has returned, if it answers later. */
    private @Nullable CompletionStage<?> stage;

    private boolean awaitsStage;

    RunningWork(WorkerThreads threads, WorkerJob workerJob, ToProcess.Work work) {
        super(workerJob, work);
        this.threads = threads;
        this.workerJob = workerJob;
        List<RefId> refs = refsReceived();
        letGo = refs.isEmpty() ? () -> {} : workerJob.session.hold(refs);
    }

    boolean needsSession() {
        return !isPlain();
    }

    @Override
    protected boolean isPlain() {
        for (int i = 0; i < packed.size(); i++) {
            if (!packed.get(i).isPlain()) {
                return false;
            }
        }
        return true;
    }

    /** Shows its thread's frames, down to where the worker entered the user's code. */
    String stack() {
        Thread running = requireNonNull(thread);
        return Stream.of(running.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().equals(Functions.class.getName()))
                .map(frame -> "\tat " + frame + "\n")
                .collect(Collectors.joining("", work.id() + " " + running.getState() + "\n", ""));
    }

    /** Comes between {@link #run} and the worker's core hearing of its end. */
    void ending(long tookNanos) {
        BypassShell bypass = workerJob.bypass;
        if (bypass != null && bypass.core.concerns(this)) {
            workerJob.session.locked(() -> bypass.core.ending(this, tookNanos));
        }
    }

    void run() {
        if (workerJob.bypass != null) {
            workerJob.bypass.core.starting(this);
        }
        WorkContext.setCurrent(this);
        Thread.currentThread().setContextClassLoader(workerJob.loader);
        try {
            workerJob.enter(work.context(), !(work instanceof ToProcess.Run));
            if (isDeferred()) {
                // Its stage has completed, and it runs again only to wait for its actor's next save.
                return;
            } else if (!(work instanceof ToProcess.Save)) {
                call();
            } else if (slot().actor() instanceof Checkpointed<?> actor) {
                packed = List.of(stateOf(actor));
            }
        } catch (BlobUnavailableException e) {
            LockSupport.parkNanos(Payloads.PAUSE_AFTER_MISS.toNanos());
            bounce();
        } catch (Throwable e) {
            failedInOwnStep(e);
        } finally {
            printed.flush(this);
            WorkContext.setCurrent(null);
        }
    }

    /** Troupe's own steps are those around the user's code: reading arguments, and packing results. */
    private void failedInOwnStep(Throwable error) {
        Failure.Kind kind = switch (error) {
            case SerializationException _ -> Failure.Kind.SERIALIZATION;
            case StoreFullException _ -> Failure.Kind.STORE_FULL;
            case ObjectLostException _ -> Failure.Kind.OBJECT_LOST;
            default -> Failure.Kind.TASK_FAILED;
        };
        failed(kind, error);
    }

    /** Comes after the worker's core has heard that the method has returned. */
    void awaitStage() {
        CompletionStage<?> awaited = stage;
        if (awaited == null || awaitsStage) {
            return;
        }
        awaitsStage = true;
        // The value is copied at once, as the actor's next call may change it.
        var _ = awaited.whenComplete((value, error) -> {
            try {
                if (error == null) {
                    succeeded(Invocation.Form.VALUE, value);
                } else {
                    failed(
                            Failure.Kind.TASK_FAILED,
                            error instanceof CompletionException ? requireNonNullElse(error.getCause(), error) : error);
                }
            } catch (RuntimeException | Error e) {
                failedInOwnStep(e);
            }
            threads.completed(this);
        });
    }

    private void call() throws Exception {
        List<@Nullable Object> arguments = new ArrayList<>(work.arguments().size() + 1);
        for (ToProcess.Argument argument : work.arguments()) {
            arguments.add(read(argument));
        }
        boolean restores = work instanceof ToProcess.Construct construct && construct.restores();
        Object state = restores ? arguments.removeLast() : null;
        Payload.Inline inline = work.function();
        Object function = workerJob.withStaticsOf(
                requireNonNull(
                        inline == null
                                ? arguments.removeFirst()
                                : workerJob.session.values().read(inline)),
                work instanceof ToProcess.Construct);
        if (work instanceof ToProcess.Invoke) {
            arguments.addFirst(slot().actor());
        }
        if (work instanceof ToProcess.Run run && run.recording() == ToProcess.Recording.START_AND_RESULTS) {
            workerJob.session.values().recordStart(work.id());
        }
        argumentsRead();
        NodeLookup lookup = null;
        if (work instanceof ToProcess.Run run && run.cached()) {
            lookup = new NodeLookup(workerJob.session, work.id());
            function = lookup.before(function);
        }
        if (function instanceof TwoStepCall<?, ?> staged) {
            function = Functions.begin(staged, arguments.removeFirst());
        }
        if (slot().isConcurrent()) {
            threads.makeWay(this, false);
        }
        Invocation.Form form = switch (work) {
            case ToProcess.Run run -> run.form();
            case ToProcess.Invoke invoke -> invoke.form();
            case ToProcess.Construct _, ToProcess.Save _ -> Invocation.Form.VALUE;
        };
        StreamEmitter emitter = form == Invocation.Form.STREAM ? new StreamEmitter(workerJob.session, work.id()) : null;
        if (emitter != null) {
            arguments.add(emitter);
        }
        Object result;
        try {
            result = work instanceof ToProcess.Construct construct && construct.kind() != null
                    ? workerJob.hostEntities(construct, function, this)
                    : Functions.apply(function, form, arguments);
            if (emitter != null) {
                emitter.finish();
            } else if (restores) {
                Functions.restore(result, state instanceof StateByName named ? named.read(result, workerJob) : state);
            }
        } catch (Throwable e) {
            failed(function instanceof VariadicTask ? kindOf(e) : Failure.Kind.TASK_FAILED, e);
            return;
        }
        if (lookup != null) {
            var _ = Thread.interrupted();
            lookup.after(workerJob.began);
        }
        if (result instanceof VariadicTask.Perishable perishable) {
            try (perishable) {
                succeeded(form, perishable.values());
            }
        } else if (work instanceof ToProcess.Construct) {
            Object actor = requireNonNull(result, "an actor's constructor returned null");
            if (constructed(actor, Functions.typesOf(actor.getClass()))) {
                PackedValue saved = stateOf((Checkpointed<?>) actor);
                workerJob.session.locked(() -> handOver(saved.payload()));
            }
        } else if (form == Invocation.Form.STAGE) {
            stage = (CompletionStage<?>) requireNonNull(result, "the method returned null in place of a stage");
            defer();
        } else {
            succeeded(form, result);
        }
    }

    /** What a function of our own throws is the task's failure, and not the cause of it. */
    private static Failure.Kind kindOf(Throwable thrown) {
        return switch (thrown) {
            case CommandFailedException failed
            when failed.getCause() instanceof OutOfMemoryError -> Failure.Kind.COMMAND_OUT_OF_MEMORY;
            case CommandFailedException _ -> Failure.Kind.COMMAND_FAILED;
            case UnschedulableException _ -> Failure.Kind.UNSCHEDULABLE;
            case WorkerLostException _ -> Failure.Kind.WORKER_LOST;
            default -> Failure.Kind.TASK_FAILED;
        };
    }

    private @Nullable Object read(ToProcess.Argument argument) throws BlobUnavailableException, InterruptedException {
        Payloads values = workerJob.session.values();
        try {
            return values.read(argument.value());
        } catch (BlobUnavailableException e) {
            return switch (missed(argument)) {
                case BOUNCE -> throw e;
                case FAIL -> throw new ObjectLostException("its saved state is lost: " + e.getMessage(), e);
                case FETCH -> {
                    threads.makeWay(this, true);
                    Object value = values.fetch(argument.id());
                    threads.stepBack(this);
                    yield value;
                }
            };
        }
    }

    private PackedValue stateOf(Checkpointed<?> actor) throws Exception {
        Payloads values = workerJob.session.values();
        boolean byName = work instanceof ToProcess.Save save
                && save.forUpgrade()
                && construct().detached();
        PackedValue state = values.pack(
                values.codec().encode(byName ? StateByName.of(actor, workerJob) : actor.save()), inlineStateBytes());
        if (construct().detached() && state.hasRefs()) {
            state.abandon();
            throw new SerializationException("a detached actor outlives its job, so its state can hold no refs");
        }
        return state;
    }

    private void succeeded(Invocation.Form form, @Nullable Object result) {
        boolean cached = work instanceof ToProcess.Run run && run.cached();
        if (result == null && form != Invocation.Form.MANY && !cached) {
            return;
        }
        // An interrupt that the task has chosen to survive must not fail the storing of its result.
        var _ = Thread.interrupted();
        List<PackedValue> values = form == Invocation.Form.MANY
                ? packEach(result)
                : List.of(workerJob.session.values().pack(result));
        if (cached) {
            workerJob.session.values().keep(work.id(), values);
        }
        if (work instanceof ToProcess.Run run && run.recording() != ToProcess.Recording.NONE) {
            workerJob.session.values().shelve(work.id(), values);
        }
        packed = values;
    }

    private List<PackedValue> packEach(@Nullable Object result) {
        int count = ((ToProcess.Run) work).results();
        if (!(result instanceof List<?> list) || list.size() != count) {
            String found = result instanceof List<?> list ? "a list of " + list.size() : "null";
            throw new IllegalStateException("submitMany expects " + count + " results, but the task returned " + found);
        }
        Payloads values = workerJob.session.values();
        List<PackedValue> each = new ArrayList<>(count);
        long inlineBytes = 0;
        try {
            for (Object element : list) {
                each.add(values.pack(
                        values.codec().encode(element),
                        inlineBytes < MOST_INLINE_BYTES ? Payload.INLINE_BYTES : TINY_BYTES));
                inlineBytes += each.getLast().inlineBytes();
            }
        } catch (RuntimeException e) {
            each.forEach(PackedValue::abandon);
            throw e;
        }
        return each;
    }

    private void failed(Failure.Kind kind, Throwable error) {
        Thrown thrown = workerJob.session.values().codec().capture(error);
        String message = kind == Failure.Kind.TASK_FAILED ? thrown.summary() : String.valueOf(error.getMessage());
        fail(new Failure(kind, message + StandInFolder.noteOn(error), thrown), threads.interrupts.mayHaveCaused(error));
    }

    @Override
    protected List<Outcome> results() {
        if (packed.isEmpty()) {
            return NO_RESULT;
        }
        Outcome[] outcomes = new Outcome[packed.size()];
        Arrays.setAll(outcomes, i -> packed.get(i).payload());
        return Arrays.asList(outcomes);
    }

    @Override
    protected void abandonResults() {
        packed.forEach(PackedValue::abandon);
    }

    @Override
    protected void dropRefs() {
        // Threads that it has started keep it, and must not keep its results.
        packed = List.of();
        letGo.run();
    }

    @Override
    protected void interrupt(boolean fenced) {
        Thread running = thread;
        if (fenced && running != null && fencedThread == null) {
            fencedAtNanos = System.nanoTime();
            fencedThread = running;
            new Suspender(
                            running,
                            SUSPEND_AFTER,
                            () -> thread != null,
                            new ReleasingCode(workerJob.loader::classFile),
                            new RunAllowance(RunAllowance.USUAL_MS),
                            WorkerMain::endForKilledActor)
                    .start();
        }
        threads.interrupts.interrupt(this);
    }

    @Override
    public void checkNotFenced() {
        if (Thread.currentThread().equals(fencedThread) && System.nanoTime() - fencedAtNanos > CLEAN_UP.toNanos()) {
            throw new ActorDiedException("this actor was killed, so it can no longer use its cluster");
        }
    }

    @Override
    public Session session() {
        return workerJob.session;
    }

    @Override
    public Session home() {
        return ((WorkerJob) slot().owner()).session;
    }

    @Override
    public PrintedLines printed() {
        return printed;
    }

    @Override
    public String nodeName() {
        return workerJob.nodeName;
    }

    @Override
    public List<String> gpuIds() {
        return Stream.of(System.getProperty(WorkerMain.GPU_IDS, "").split(",", -1))
                .filter(id -> !id.isEmpty())
                .toList();
    }

    @Override
    public boolean isOwnThread() {
        return Thread.currentThread().equals(thread);
    }

    @Override
    public void blocked() {
        threads.waits(this, 1);
    }

    @Override
    public void resumed() {
        threads.waits(this, -1);
    }
}
