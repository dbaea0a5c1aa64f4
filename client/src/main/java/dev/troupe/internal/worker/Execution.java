package dev.troupe.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.troupe.Checkpointed;
import dev.troupe.CommandFailedException;
import dev.troupe.ObjectLostException;
import dev.troupe.SerializationException;
import dev.troupe.StoreFullException;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.session.Activity;
import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.session.Packed;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.Values;
import dev.troupe.internal.session.Variadic;
import dev.troupe.internal.spi.Staged;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Heritage;
import dev.troupe.internal.wire.Hosting;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Thrown;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One task, call or constructor in this worker: it reads the arguments, runs the user's code, and packs the result. */
final class Execution extends Activity {
    private static final List<Outcome> NO_RESULT = List.of(Payload.NOTHING);

    /** Once the results of one task have this many bytes inline, the rest go to the store unless they are tiny. */
    private static final int MOST_INLINE_BYTES = 1 << 20;

    private static final int TINY_BYTES = 1024;
    private static final int FUNCTION_BYTES = 32;

    final Tenant tenant;
    final ToProcess.Work work;
    final Runnable letGo;
    private final Slots slots;
    private final Slot slot;

    // Guarded by the lock of the slots.
    @Nullable
    Thread thread;

    int waits;
    boolean begun;
    boolean over;
    boolean answered;
    boolean interrupted;
    boolean interruptDue;
    long tookNanos;

    /** Its result waits for its actor's state to be saved. */
    boolean held;

    /** What it has printed since its last newline; null if it has not printed. */
    volatile Printing.@Nullable Lines lines;

    Execution(Slots slots, Slot slot, Tenant tenant, ToProcess.Work work, Runnable letGo) {
        this.slots = slots;
        this.slot = slot;
        this.tenant = tenant;
        this.work = work;
        this.letGo = letGo;
    }

    /** The last word on some work. Values become payloads only as it is sent, under the session's lock if need be. */
    record Report(Function<List<Outcome>, FromProcess> messageOf, List<Packed> values) {
        static Report of(FromProcess message) {
            return new Report(_ -> message, List.of());
        }

        boolean needsSession() {
            for (int i = 0; i < values.size(); i++) {
                if (!values.get(i).isPlain()) {
                    return true;
                }
            }
            return false;
        }

        FromProcess message() {
            Outcome[] outcomes = new Outcome[values.size()];
            Arrays.setAll(outcomes, i -> values.get(i).payload());
            return messageOf.apply(Arrays.asList(outcomes));
        }

        void abandon() {
            values.forEach(Packed::abandon);
        }
    }

    static Runnable holdRefsOf(ToProcess.Work work, Session session) {
        Payload.Inline function = work.function();
        if (work.arguments().isEmpty() && (function == null || function.refs().isEmpty())) {
            return () -> {};
        }
        List<RefId> refs = new ArrayList<>(function == null ? List.of() : function.refs());
        work.arguments().forEach(argument -> refs.addAll(argument.value().refs()));
        return refs.isEmpty() ? () -> {} : session.hold(refs);
    }

    boolean hasCallerOf(Execution other) {
        return tenant.equals(other.tenant)
                && work instanceof ToProcess.Invoke mine
                && other.work instanceof ToProcess.Invoke theirs
                && mine.caller() == theirs.caller();
    }

    /** Shows its thread's frames, down to where the worker entered the user's code. */
    String stack() {
        Thread running = requireNonNull(thread);
        return Stream.of(running.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().equals(Functions.class.getName()))
                .map(frame -> "\tat " + frame + "\n")
                .collect(Collectors.joining("", work.id() + " " + running.getState() + "\n", ""));
    }

    /** Answers for it now, whatever it goes on to do. */
    void answer(Failure failure) {
        answered = true;
        fence(thread);
        tenant.send(new FromProcess.Finished(work.lease(), work.id(), List.of(failure), 0));
    }

    Report run() {
        Activity.setCurrent(this);
        Thread.currentThread().setContextClassLoader(tenant.loader);
        long start = System.nanoTime();
        try {
            return attempt(start);
        } catch (BlobUnavailableException e) {
            LockSupport.parkNanos(Values.PAUSE_AFTER_MISS.toNanos());
            return Report.of(new FromProcess.Bounced(work.lease(), work.id()));
        } catch (Throwable e) {
            // Troupe's own steps around the user's code: reading arguments, and packing results.
            Failure.Kind kind = switch (e) {
                case SerializationException _ -> Failure.Kind.SERIALIZATION;
                case StoreFullException _ -> Failure.Kind.STORE_FULL;
                case ObjectLostException _ -> Failure.Kind.OBJECT_LOST;
                default -> Failure.Kind.TASK_FAILED;
            };
            return failed(kind, e, start);
        } finally {
            Printing.finish(this);
            Activity.setCurrent(null);
        }
    }

    private Report attempt(long start) throws Exception {
        if (work instanceof ToProcess.Save save) {
            return saved(save, start);
        }
        List<@Nullable Object> arguments = new ArrayList<>(work.arguments().size() + 1);
        for (ToProcess.Argument argument : work.arguments()) {
            arguments.add(read(argument));
        }
        boolean restores = work instanceof ToProcess.Construct construct && construct.restores();
        Object state = restores ? arguments.removeLast() : null;
        Payload.Inline inline = work.function();
        Object function = requireNonNull(
                inline == null
                        ? arguments.removeFirst()
                        : tenant.session.values().read(inline));
        if (work instanceof ToProcess.Invoke) {
            arguments.addFirst(slot.actor);
        } else if (work instanceof ToProcess.Run run && run.timed()) {
            tenant.send(new FromProcess.Started(work.lease(), work.id()));
        }
        NodeLookup lookup = null;
        if (work instanceof ToProcess.Run run && run.cached()) {
            lookup = new NodeLookup(tenant.session, work.id());
            function = lookup.before(function);
        }
        if (function instanceof Staged<?, ?> staged) {
            function = Functions.begin(staged, arguments.removeFirst());
        }
        if (slot.concurrency() > 1) {
            slots.begun(slot, this);
        }
        Invocation.Form form = switch (work) {
            case ToProcess.Run run -> run.form();
            case ToProcess.Invoke invoke -> invoke.form();
            case ToProcess.Construct _, ToProcess.Save _ -> Invocation.Form.VALUE;
        };
        Object result;
        try {
            result = Functions.apply(function, form, arguments);
            if (restores) {
                Functions.restore(result, state);
            }
        } catch (Throwable e) {
            return failed(function instanceof Variadic ? kindOf(e) : Failure.Kind.TASK_FAILED, e, start);
        }
        if (lookup != null) {
            var _ = Thread.interrupted();
            lookup.after(tenant.began);
        }
        if (result instanceof Variadic.Perishable perishable) {
            try (perishable) {
                return succeeded(form, perishable.values(), start);
            }
        }
        return work instanceof ToProcess.Construct ? constructed(result) : succeeded(form, result, start);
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

    /** A task whose argument is lost goes back, and frees its lease. A call must keep its place, so it waits. */
    private @Nullable Object read(ToProcess.Argument argument) throws BlobUnavailableException, InterruptedException {
        Values values = tenant.session.values();
        try {
            return values.read(argument.value());
        } catch (BlobUnavailableException e) {
            if (work instanceof ToProcess.Run) {
                throw e;
            }
            if (isInherited(argument)) {
                throw new ObjectLostException("its saved state is lost: " + e.getMessage(), e);
            }
            slots.stepAside(slot, this);
            Object value = values.fetch(argument.id());
            slots.stepBack(slot, this);
            return value;
        }
    }

    private Report saved(ToProcess.Save save, long start) throws Exception {
        if (!(slot.actor instanceof Checkpointed<?> actor)) {
            return Report.of(finished(NO_RESULT, start));
        }
        int inlineBytes = isDetached() && save.batch() == 0 ? Hosting.MOST_BYTES : Payload.INLINE_BYTES;
        return new Report(outcomes -> finished(outcomes, start), List.of(pack(actor, inlineBytes)));
    }

    private boolean isDetached() {
        return requireNonNull(slot.construct).detached();
    }

    private Packed pack(Checkpointed<?> actor, int inlineBytes) throws Exception {
        Values values = tenant.session.values();
        Packed state = values.pack(values.codec().encode(actor.save()), inlineBytes);
        if (isDetached() && state.hasRefs()) {
            state.abandon();
            throw new SerializationException("a detached actor outlives its job, so its state can hold no refs");
        }
        return state;
    }

    /** Returns whether a value belongs to the last job of a detached actor, which ends once that is constructed. */
    private boolean isInherited(ToProcess.Argument argument) {
        return work instanceof ToProcess.Construct && argument.id().equals(work.id());
    }

    private Report constructed(@Nullable Object actor) throws Exception {
        slot.actor = requireNonNull(actor, "an actor's constructor returned null");
        if (actor instanceof Checkpointed<?> saving && work.arguments().stream().anyMatch(this::isInherited)) {
            Packed state = pack(saving, Payload.INLINE_BYTES);
            tenant.session.locked(() -> tenant.send(new FromProcess.Saved(work.lease(), 0, state.payload())));
        }
        return Report.of(new FromProcess.Constructed(work.lease(), Functions.typesOf(actor.getClass())));
    }

    /** Tells calls of one function from those of most others, by the start of its encoding. */
    long function() {
        Payload.Inline function = work.function();
        return function == null ? 0 : Arrays.hashCode(Arrays.copyOf(function.bytes(), FUNCTION_BYTES));
    }

    private Report succeeded(Invocation.Form form, @Nullable Object result, long start) {
        boolean cached = work instanceof ToProcess.Run run && run.cached();
        if (result == null && form != Invocation.Form.MANY && !cached) {
            return Report.of(finished(NO_RESULT, start));
        }
        // An interrupt that the task has chosen to survive must not fail the storing of its result.
        var _ = Thread.interrupted();
        List<Packed> values = form == Invocation.Form.MANY
                ? packEach(result)
                : List.of(tenant.session.values().pack(result));
        if (cached) {
            tenant.session.values().keep(work.id(), values);
        }
        return new Report(outcomes -> finished(outcomes, start), values);
    }

    private List<Packed> packEach(@Nullable Object result) {
        int count = ((ToProcess.Run) work).results();
        if (!(result instanceof List<?> list) || list.size() != count) {
            String found = result instanceof List<?> list ? "a list of " + list.size() : "null";
            throw new IllegalStateException("submitMany expects " + count + " results, but the task returned " + found);
        }
        Values values = tenant.session.values();
        List<Packed> packed = new ArrayList<>(count);
        long inlineBytes = 0;
        try {
            for (Object element : list) {
                packed.add(values.pack(
                        values.codec().encode(element),
                        inlineBytes < MOST_INLINE_BYTES ? Payload.INLINE_BYTES : TINY_BYTES));
                inlineBytes += packed.getLast().inlineBytes();
            }
        } catch (RuntimeException e) {
            packed.forEach(Packed::abandon);
            throw e;
        }
        return packed;
    }

    private Report failed(Failure.Kind kind, Throwable error, long start) {
        Thrown thrown = tenant.session.values().codec().capture(error);
        String message = kind == Failure.Kind.TASK_FAILED ? thrown.summary() : String.valueOf(error.getMessage());
        Failure failure = new Failure(kind, message, thrown);
        if (!(work instanceof ToProcess.Run) || !slots.interrupts.mayHaveCaused(error)) {
            return Report.of(finished(List.of(failure), start));
        }
        return Report.of(
                new FromProcess.Spoiled(new FromProcess.Finished(work.lease(), work.id(), List.of(failure), 0)));
    }

    private FromProcess finished(List<Outcome> outcomes, long start) {
        if (work instanceof ToProcess.Save save && save.batch() > 0) {
            return new FromProcess.Saved(work.lease(), save.batch(), outcomes.getFirst());
        }
        return new FromProcess.Finished(work.lease(), work.id(), outcomes, (System.nanoTime() - start) / 1000);
    }

    @Override
    public String nodeName() {
        return tenant.nodeName;
    }

    @Override
    public int attempt() {
        return work instanceof ToProcess.Run run
                ? run.attempt()
                : requireNonNull(slot.construct).incarnation();
    }

    @Override
    public List<String> gpuIds() {
        return Stream.of(System.getProperty(WorkerMain.GPU_IDS, "").split(",", -1))
                .filter(id -> !id.isEmpty())
                .toList();
    }

    @Override
    public @Nullable Heritage heritage() {
        return work instanceof ToProcess.Run run
                ? run.heritage()
                : requireNonNull(slot.construct).heritage();
    }

    @Override
    public AttemptId asParent() {
        return new AttemptId(work.id(), attempt());
    }

    @Override
    public AttemptId asCaller() {
        return new AttemptId(slot.construct == null ? work.id() : slot.construct.id(), attempt());
    }

    @Override
    public void blocked() {
        slots.waits(slot, this, 1);
    }

    @Override
    public void resumed() {
        slots.waits(slot, this, -1);
    }
}
