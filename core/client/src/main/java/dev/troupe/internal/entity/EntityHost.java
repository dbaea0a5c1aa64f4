package dev.troupe.internal.entity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.Checkpointed;
import dev.troupe.Task1;
import dev.troupe.TaskContext;
import dev.troupe.internal.codec.PartialValues;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.entity.core.HostCore;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.EntityClient;
import dev.troupe.internal.spi.ThreadedActor;
import dev.troupe.internal.state.StateFormat;
import dev.troupe.internal.storage.Storage;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.ShardReport;
import dev.troupe.internal.wire.ToProcess;
import java.io.IOException;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The actor that hosts shards of one kind: the shell of a {@link HostCore}, with the lock of all its shards. It saves no state,
 * but closes its shards when it is asked to, as at a drain.
 */
public final class EntityHost implements Checkpointed.Lossy<@Nullable Object>, ThreadedActor {
    private static final long IDLE_MS = 1000 * Long.getLong("troupe.entities.idle-seconds", 30);
    private static final long TICK_MS = 25;
    private static final long REPORT_MS = 250;

    /** By then a short turn has been committed, with the calls that it has left behind. */
    private static final long COMMIT_MS = 50;

    private static final int FENCINGS_BY_CHANCE = 2;
    private static final long LONGEST_YIELD_MS = 8000;

    final ReentrantLock lock = new ReentrantLock();
    final String kind;
    final CallingJob home;
    final Task1<String, ?> constructor;
    final TaskContext context;
    final StateFormat format;
    final FunctionDigests digests;
    final CarriedFunctions carried;
    final CompletableFuture<Storage> storage = new CompletableFuture<>();

    /** How many shards have a commit due or under way. */
    final AtomicInteger committing = new AtomicInteger();

    private final HostCore core;
    private final PartialValues partialValues;
    private final @Nullable LeaseId lentLease;
    private final Set<OpenShard> shards = ConcurrentHashMap.newKeySet();
    private final Semaphore reportDue = new Semaphore(0);
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final Set<Integer> written = ConcurrentHashMap.newKeySet();
    private final AtomicIntegerArray fencings = new AtomicIntegerArray(EntityCall.SHARDS);
    private final AtomicBoolean toldOfRival = new AtomicBoolean();
    private volatile boolean ended;
    private volatile @Nullable String trouble;
    private volatile boolean hopeless;
    private volatile boolean reportedOwing;
    private volatile boolean hurried;

    // Guarded by the lock.
    private int turns;
    private int blockedTurns;
    private boolean lent;

    @SuppressWarnings({"unchecked", "NullAway"}) // The core only keeps the reference until it is first called.
    public EntityHost(
            ToProcess.Construct order,
            Object constructor,
            CallingJob home,
            TaskContext context,
            List<Path> classPath,
            CarriedFunctions carried) {
        this.carried = carried;
        kind = requireNonNull(order.kind());
        this.constructor = (Task1<String, ?>) constructor;
        this.home = home;
        this.context = context;
        lentLease = order.lends() ? order.lease() : null;
        format = EntityClient.formatOf(home.session(), home.loader());
        digests = new FunctionDigests(home.session().values().codec(), classPath);
        core = new HostCore(order.id(), IDLE_MS, this::open);
        partialValues = new StoredPartialValues(this);
    }

    public PartialValues partialValues() {
        return partialValues;
    }

    public void start() {
        EntityClient.beginHosting();
        daemon("troupe-entities-report", this::keepReporting);
        daemon("troupe-entities-tick", this::keepTicking);
    }

    interface Loop {
        void run() throws InterruptedException;
    }

    /** A fault on one of our own threads ends the JVM, so that the shards go to another host. */
    static void daemon(String name, Loop body) {
        Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .start(() -> {
                    try {
                        body.run();
                    } catch (InterruptedException | RuntimeException | Error e) {
                        crash(e);
                    }
                });
    }

    static void crash(Throwable fault) {
        fault.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    /** Returns the class of the entities, as far as their constructor says. Callers with other code use this version of it. */
    public String entityClass() {
        return ValueCodec.formOf(constructor)
                .map(form -> MethodTypeDesc.ofDescriptor(form.getInstantiatedMethodType())
                        .returnType()
                        .descriptorString())
                .map(descriptor ->
                        descriptor.substring(1, descriptor.length() - 1).replace('/', '.'))
                .orElse(constructor.getClass().getName());
    }

    /** Returns a shard's folder in the storage. A kind's name is data, so only its letters and a digest go into that. */
    public static String folderOf(String kind, int shard) {
        String letters = kind.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
        String digest = HexFormat.of().formatHex(Sha256.start().digest(kind.getBytes(UTF_8)), 0, 8);
        return "entities/" + letters.substring(0, Math.min(40, letters.length())) + "." + digest + "/" + shard;
    }

    private HostCore.Shard open(int number) {
        OpenShard shard = new OpenShard(this, number);
        shards.add(shard);
        daemon("troupe-shard-" + number, shard::serve);
        return shard;
    }

    void locked(Runnable step) {
        lock.lock();
        try {
            step.run();
        } finally {
            lock.unlock();
        }
    }

    <T extends @Nullable Object> T compute(Supplier<T> step) {
        lock.lock();
        try {
            return step.get();
        } finally {
            lock.unlock();
        }
    }

    public void receive(CallingJob caller, ToProcess.CallEntity order) {
        locked(() -> core.receive(caller, order));
    }

    public void probed(ToProcess.Probe probe) {
        locked(() -> core.probed(probe));
    }

    public void jobEnded(JobId job) {
        locked(() -> core.jobEnded(job.value()));
    }

    /** Needs the lock. */
    void closed(OpenShard shard, boolean unfinished) {
        shards.remove(shard);
        if (shard.entities() > 0) {
            written.add(shard.number);
        }
        if (unfinished) {
            core.leftUnfinished();
        }
        reportDue.release();
    }

    /** Lends the host's CPUs while all its turns wait. */
    void count(int moreTurns, int moreBlocked) {
        if (lentLease != null) {
            locked(() -> {
                turns += moreTurns;
                blockedTurns += moreBlocked;
                if (lent != (turns > 0 && blockedTurns >= turns)) {
                    lent = !lent;
                    home.session().host().send(new FromProcess.Blocked(lentLease, lent));
                }
            });
        }
    }

    /** Returns whether the shard is known to have a log, so that an empty folder means a loss. */
    boolean hasWritten(int shard) {
        return written.contains(shard);
    }

    /** Another host has taken a shard's log. Returns how long to leave it, so that two clusters on one storage each get their turn. */
    long fenced(int shard) {
        int times = fencings.incrementAndGet(shard);
        if (times > FENCINGS_BY_CHANCE && !toldOfRival.getAndSet(true)) {
            System.err.println("troupe: another cluster uses the entities " + kind
                    + " in the same storage, so the two take turns; use one cluster for both programs");
        }
        return ThreadLocalRandom.current().nextLong(Math.min(LONGEST_YIELD_MS, 100L << Math.min(times, 16)));
    }

    void storageFails(@Nullable String why) {
        trouble = why;
    }

    /** Reports at once that calls may be owed, if the last report had none, as a cluster that closes waits only so long to hear of any. */
    void callingOut() {
        if (!reportedOwing && !hurried) {
            hurried = true;
            var _ = CompletableFuture.runAsync(
                    reportDue::release, CompletableFuture.delayedExecutor(COMMIT_MS, TimeUnit.MILLISECONDS));
        }
    }

    private void keepReporting() throws InterruptedException {
        boolean connecting = false;
        while (!ended) {
            ShardReport report = compute(() -> core.report(Clock.nowMs(), storage.isDone(), trouble, hopeless));
            reportedOwing = report.owing();
            hurried = false;
            RecordAnswer.Shards table = EntityClient.report(home.session(), kind, report);
            if (table == null) {
                return;
            }
            IntStream.range(0, EntityCall.SHARDS)
                    .filter(shard -> table.assignments().get(shard).written())
                    .forEach(written::add);
            if (!connecting) {
                connecting = true;
                daemon("troupe-entities-storage", () -> connect(requireNonNull(table.storage())));
            }
            locked(() -> core.assigned(table));
            home.flush();
            var _ = reportDue.tryAcquire(REPORT_MS, TimeUnit.MILLISECONDS);
            reportDue.drainPermits();
        }
    }

    private void connect(RecordAnswer.Site site) throws InterruptedException {
        while (!ended) {
            Storage opened = null;
            try (Arena arena = Arena.ofShared()) {
                opened = StorageLocation.parse(site.location()).open();
                if (site.mark() != null && opened.read(site.mark(), arena).isEmpty()) {
                    hopeless = true;
                    throw new IOException("it does not see the heads' directory " + site.location()
                            + "; give the heads a --storage that all nodes mount, or s3://BUCKET/PREFIX");
                }
                // A host that can read but not write would keep its callers waiting for good.
                String probe = "entities/probe-" + UUID.randomUUID();
                opened.write(probe, List.of(MemorySegment.ofArray(new byte[1])));
                opened.delete(probe);
                trouble = null;
                storage.complete(opened);
                return;
            } catch (IOException e) {
                trouble = "node " + context.nodeName() + " cannot use the storage: " + e.getMessage();
                Optional.ofNullable(opened).ifPresent(Storage::close);
                reportDue.release();
                Thread.sleep(2 * REPORT_MS);
            }
        }
    }

    private void keepTicking() throws InterruptedException {
        while (!ended) {
            Thread.sleep(TICK_MS);
            if (compute(() -> {
                core.tick();
                return core.hasStopped();
            })) {
                stopped.countDown();
            }
            home.flush();
            shards.forEach(shard -> shard.live.dropUnusedSince(Clock.nowMs() - IDLE_MS));
        }
    }

    @Override
    @SuppressWarnings("NullAway") // It does not see that the state's type is nullable.
    public @Nullable Object save() throws InterruptedException {
        locked(core::stop);
        reportDue.release();
        stopped.await();
        return null;
    }

    @Override
    public void restore(@Nullable Object state) {}

    @Override
    public void evicted(boolean killed) {
        daemon("troupe-entities-end", this::end);
    }

    /** Turns all calls back. It must come before the host's session ends, or turns would store the failures of their waits. */
    public void end() {
        ended = true;
        locked(core::abort);
        stopped.countDown();
        home.flush();
    }
}
