package dev.troupe.internal.entity;

import static java.util.Objects.requireNonNull;

import dev.troupe.CancelledException;
import dev.troupe.Checkpointed;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.Task1;
import dev.troupe.internal.codec.CallerVersion;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.entity.core.ShardRecord;
import dev.troupe.internal.entity.core.Turn;
import dev.troupe.internal.home.StandInFolder;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.BlockedThreads;
import dev.troupe.internal.session.EntityClient;
import dev.troupe.internal.session.PrintedLines;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.WorkContext;
import dev.troupe.internal.state.StateFormat;
import dev.troupe.internal.statics.ReceivedStatics;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Thrown;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The shell of a {@link Turn}: it brings the entity to life, runs the caller's function, and saves the state. */
final class RunningTurn implements WorkContext, EntityClient.NestedCaller {
    /** Comes before a remembered result that is stored as it was sent. */
    private static final byte NOT_JSON = 0;

    private final OpenShard shard;
    private final EntityHost host;
    private final Turn turn;
    private final EntityCall call;
    private final CallingJob caller;
    private final PrintedLines printed = new PrintedLines();
    private final AtomicInteger waits = new AtomicInteger();
    private @Nullable Thread thread;

    /** Null except while the caller's function runs. A constructor does not run each time, so its calls are not counted as the turn's. */
    private volatile @Nullable Object function;

    /** The one that has read the function. */
    private volatile @Nullable ValueCodec functionsCodec;

    private volatile boolean over;
    private volatile boolean readingCheckedFunction;
    private final AtomicInteger passingOn = new AtomicInteger();

    /** The cycle of waits for which something that it waited for was cancelled. */
    volatile @Nullable String cycle;

    RunningTurn(OpenShard shard, Turn turn) {
        this.shard = shard;
        this.turn = turn;
        host = shard.host;
        call = turn.call;
        caller = turn.caller instanceof CallingJob job ? job : host.home;
    }

    void start(ThreadFactory threads) {
        thread = threads.newThread(this::run);
        thread.start();
    }

    void interrupt() {
        over = true;
        requireNonNull(thread).interrupt();
    }

    private void run() {
        WorkContext.setCurrent(this);
        Thread.currentThread().setContextClassLoader(caller.loader());
        host.count(1, 0);
        try {
            Turn.Result result = resultOfTurn();
            printed.flush(this);
            over = true;
            host.locked(() -> shard.core.finish(turn, result));
        } catch (FencedException | InterruptedException _) {
            // The call is for another host.
            host.locked(() -> {
                if (shard.core.isCurrent(turn)) {
                    shard.core.abort();
                }
            });
            caller.flush();
        } catch (RuntimeException | Error e) {
            EntityHost.crash(e);
        } finally {
            host.count(-1, 0);
        }
    }

    @SuppressWarnings("NullAway") // It does not see that a step's result may be nullable.
    private Turn.Result resultOfTurn() throws FencedException, InterruptedException {
        shard.awaitRoom();
        LiveEntities.Live live;
        byte[] stored;
        try {
            String request = call.request();
            Outcome remembered =
                    request == null ? null : shard.patiently(() -> shard.store().outcomeOf(call.key(), request));
            if (remembered != null) {
                return new Turn.Result(recalled(remembered), null, null);
            } else if (turn.verdict != null) {
                return Turn.Result.of(turn, turn.verdict);
            }
            live = shard.live.take(call.key());
            if (call.mode() == EntityCall.Mode.DELETE) {
                return new Turn.Result(
                        Payload.NOTHING, new ShardRecord.State(call.key(), null), rememberedAs(null, Payload.NOTHING));
            }
            stored = live == null ? shard.patiently(() -> shard.store().stateOf(call.key())) : live.stored();
        } catch (DamagedException e) {
            return new Turn.Result(new Failure(Failure.Kind.OBJECT_LOST, String.valueOf(e.getMessage())), null, null);
        }
        if (over) {
            throw new InterruptedException();
        }
        try {
            return apply(live == null ? construct(stored) : live);
        } catch (Throwable e) {
            return Turn.Result.of(turn, failureOf(e));
        }
    }

    private Failure failureOf(Throwable error) {
        Thrown thrown = caller.session().values().codec().capture(error);
        return error instanceof SerializationException && function == null
                ? new Failure(Failure.Kind.SERIALIZATION, String.valueOf(error.getMessage()), thrown)
                : new Failure(
                        Failure.Kind.TASK_FAILED,
                        (cycle == null
                                        ? ""
                                        : "what it waited for was cancelled to end a cycle of calls: " + cycle + "; ")
                                + thrown.summary()
                                + StandInFolder.noteOn(error),
                        thrown);
    }

    private Outcome recalled(Outcome remembered) {
        try {
            if (remembered instanceof Payload.Inline value && value.bytes()[0] == NOT_JSON) {
                return new Payload.Inline(Arrays.copyOfRange(value.bytes(), 1, value.bytes().length), List.of());
            }
            return remembered instanceof Payload.Inline json
                    ? EntityClient.resultOf(
                            caller.session(), callersFormat().read(json.bytes(), Object.class, "its first result"))
                    : remembered;
        } catch (SerializationException e) {
            return failureOf(e);
        }
    }

    private StateFormat callersFormat() {
        return EntityClient.formatOf(caller.session(), caller.loader());
    }

    /** A user who gives no request id may return whatever can be sent. */
    private @Nullable Outcome rememberedAs(@Nullable Object result, Payload.Inline sent) {
        try {
            return call.request() == null
                    ? null
                    : new Payload.Inline(host.format.write(result, Object.class, "its result"), List.of());
        } catch (SerializationException e) {
            if (call.isFrom(EntityCall.OF_A_USER)) {
                throw e;
            }
            return new Payload.Inline(
                    ByteBuffer.allocate(1 + sent.bytes().length)
                            .put(NOT_JSON)
                            .put(sent.bytes())
                            .array(),
                    List.of());
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // A state may be null.
    private LiveEntities.Live construct(byte @Nullable [] stored) throws Exception {
        var entity = (Checkpointed<@Nullable Object>)
                requireNonNull(host.constructor.call(call.key()), "an entity's constructor returned null");
        if (stored != null) {
            entity.restore(host.format.read(stored, StateFormat.typeOf(entity), "the stored state"));
        }
        return new LiveEntities.Live(entity, stored, call.mode() == EntityCall.Mode.READ ? save(entity) : new byte[0]);
    }

    private byte[] save(Checkpointed<?> entity) throws Exception {
        return host.format.write(entity.save(), StateFormat.typeOf(entity), "the state");
    }

    /** The entity goes back only once all has succeeded. Otherwise the next call makes it anew from the stored state. */
    @SuppressWarnings("unchecked")
    private Turn.Result apply(LiveEntities.Live live) throws Exception {
        CarriedFunctions.Opened opened = host.carried.open(call.function(), caller);
        functionsCodec = opened.codec();
        Thread.currentThread().setContextClassLoader(opened.loader());
        Task1<Object, @Nullable Object> method;
        readingCheckedFunction = turn.hasBegun() || CarriedFunctions.carries(call.function());
        try {
            method = (Task1<Object, @Nullable Object>) ReceivedStatics.check(
                    requireNonNull(opened.codec().decode(opened.function())), false, opened.loader(), opened.codec());
        } finally {
            readingCheckedFunction = false;
        }
        function = method;
        Object result = method.call(live.entity());
        function = null;
        Payload.Inline outcome = EntityClient.resultOf(caller.session(), result);
        Outcome remembered = rememberedAs(result, outcome);
        byte[] saved = save(live.entity());
        boolean reads = call.mode() == EntityCall.Mode.READ;
        if (!over && (!reads || Arrays.equals(saved, live.saved()))) {
            shard.live.put(
                    call.key(), reads ? live : new LiveEntities.Live(live.entity(), saved, saved), Clock.nowMs());
        }
        return new Turn.Result(
                outcome,
                reads || Arrays.equals(saved, live.stored()) ? null : new ShardRecord.State(call.key(), saved),
                remembered);
    }

    @Override
    public byte[] encode(Object itsFunction) {
        ValueCodec callers = functionsCodec;
        CallerVersion version = callers == null ? null : callers.peer().orElse(null);
        if (callers == null || version == null || host.digests.isOwn(itsFunction)) {
            return EntityClient.encodeCall(home(), itsFunction);
        }
        passingOn.incrementAndGet();
        try {
            return CarriedFunctions.pack(version, EntityClient.encodeCall(callers, itsFunction));
        } finally {
            passingOn.decrementAndGet();
        }
    }

    /** Returns whether it is writing an older caller's function for another entity. */
    boolean isPassingOn() {
        return passingOn.get() > 0;
    }

    /**
     * Returns whether it is reading a function whose objects were found whole in an earlier run, or by the entity that passed it
     * on. To refuse that now would leave a transfer half done.
     */
    boolean isReadingCheckedFunction() {
        return readingCheckedFunction;
    }

    boolean isOver() {
        return over;
    }

    @Override
    public <R extends @Nullable Object> Ref<R> call(EntityCall made, @Nullable Object itsFunction, String site) {
        Object own = function;
        if (own == null && Thread.currentThread().equals(thread)) {
            return shard.send(turn, whileCurrent(() -> shard.core.passingChildOf(turn, made)), site);
        } else if (own == null || (over && !Thread.currentThread().equals(thread))) {
            return EntityClient.send(home(), made, site);
        }
        String code = host.digests.of(itsFunction);
        if (host.compute(() -> shard.core.mustBegin(turn, made))) {
            String ownCode = host.digests.of(own);
            CountDownLatch stored = new CountDownLatch(1);
            whileCurrent(() -> {
                shard.core.begin(turn, ownCode, stored::countDown);
                return stored;
            });
            try {
                stored.await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancelledException("the thread was interrupted before it could call an entity", e);
            }
        }
        return shard.send(turn, whileCurrent(() -> shard.core.childOf(turn, made, code)), site);
    }

    private <T> T whileCurrent(Supplier<T> step) {
        return host.compute(() -> {
            if (!shard.core.isCurrent(turn)) {
                throw new CancelledException("the entity has moved, and this call runs again there");
            }
            return step.get();
        });
    }

    List<BlockedThreads.Awaited> awaited() {
        return thread == null ? List.of() : BlockedThreads.awaitedBy(this, thread);
    }

    @Override
    public Session session() {
        return caller.session();
    }

    @Override
    public Session home() {
        return host.home.session();
    }

    @Override
    public PrintedLines printed() {
        return printed;
    }

    @Override
    public AttemptId asParent() {
        return new AttemptId(turn.id(), 0);
    }

    @Override
    public AttemptId asCaller() {
        return asParent();
    }

    @Override
    public @Nullable InheritedOptions inheritedOptions() {
        return null;
    }

    @Override
    public void checkNotFenced() {}

    @Override
    public boolean isOwnThread() {
        return Thread.currentThread().equals(thread);
    }

    @Override
    public void blocked() {
        host.count(0, waits.getAndIncrement() == 0 ? 1 : 0);
    }

    @Override
    public void resumed() {
        host.count(0, waits.decrementAndGet() == 0 ? -1 : 0);
    }

    @Override
    public String nodeName() {
        return host.context.nodeName();
    }

    @Override
    public int attempt() {
        return 0;
    }

    @Override
    public List<String> gpuIds() {
        return host.context.gpuIds();
    }
}
