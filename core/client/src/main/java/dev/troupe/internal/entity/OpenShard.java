package dev.troupe.internal.entity;

import static java.util.Objects.requireNonNull;

import dev.troupe.Ref;
import dev.troupe.internal.entity.core.HostCore;
import dev.troupe.internal.entity.core.ShardCore;
import dev.troupe.internal.entity.core.ShardRecord;
import dev.troupe.internal.entity.core.Turn;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.BlockedThreads;
import dev.troupe.internal.session.EntityClient;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.internal.storage.PatientStorage;
import dev.troupe.internal.storage.Storage;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.RefId;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The shell of a {@link ShardCore}. Its thread takes the log over, and then commits whatever has been written during the last commit. */
final class OpenShard implements HostCore.Shard, ShardCore.Effects {
    private static final boolean ABANDON = Boolean.getBoolean("troupe.entities.abandon");
    private static final long SLACK_BYTES = 4 << 20;

    /** No turn starts while this much waits for the next commit. */
    private static final long MOST_UNWRITTEN_BYTES = 1 << 20;

    /** With more commits than this at once, each first gathers calls for a while, as a sync costs as much as ten of them. */
    private static final int COMMITS_UNDER_LOAD = 2;

    private static final Duration GATHERING = Duration.ofMillis(2);
    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final ThreadFactory TURNS = Thread.ofVirtual()
            .name("troupe-entity")
            .inheritInheritableThreadLocals(false)
            .factory();

    final EntityHost host;
    final int number;
    final ShardCore core;
    final LiveEntities live = new LiveEntities();

    private final String folder;
    private final Condition commitDue;
    private final Condition commitBegun;
    private volatile @Nullable ShardStore store;
    private volatile long bornMs = Clock.nowMs();
    private boolean due;

    @SuppressWarnings("NullAway") // The core only keeps the reference until it is first called.
    OpenShard(EntityHost host, int number) {
        this.host = host;
        this.number = number;
        folder = EntityHost.folderOf(host.kind, number);
        commitDue = host.lock.newCondition();
        commitBegun = host.lock.newCondition();
        core = new ShardCore(this);
    }

    ShardStore store() {
        return requireNonNull(store);
    }

    /** Repeats what the storage fails to do, for as long as the shard is open. */
    <T extends @Nullable Object> T patiently(PatientStorage.Step<T> step)
            throws FencedException, DamagedException, InterruptedException {
        for (boolean failed = false; ; failed = true) {
            try {
                T result = step.run();
                if (failed) {
                    host.storageFails(null);
                }
                return result;
            } catch (FencedException | DamagedException e) {
                throw e;
            } catch (IOException e) {
                if (host.compute(core::isClosed)) {
                    throw new FencedException("the shard has been closed");
                } else if (!failed) {
                    System.err.println(
                            "troupe: entities " + host.kind + " are held until their storage works: " + e.getMessage());
                }
                host.storageFails("node " + host.context.nodeName() + " cannot use the storage: " + e.getMessage());
                Thread.sleep(PAUSE);
            }
        }
    }

    void serve() throws InterruptedException {
        Storage storage = host.storage.join();
        // A late take-over would fence the host that has the shard now.
        try (ShardStore opened = host.compute(core::isClosed)
                ? null
                : patiently(() -> ShardStore.open(
                        takeOver(storage), SLACK_BYTES, record -> host.locked(() -> core.replay(record))))) {
            if (opened != null) {
                store = opened;
                bornMs = Clock.nowMs() - opened.ageMs() - 1;
                host.locked(() -> core.opened(this::fateOf));
                commitWhileOpen(opened);
            }
        } catch (FencedException _) {
            Thread.sleep(host.compute(core::isClosed) ? 0 : host.fenced(number));
            host.locked(core::abort);
        } catch (DamagedException e) {
            host.locked(() -> {
                if (store == null) {
                    core.damaged(new Failure(
                            Failure.Kind.OBJECT_LOST,
                            e.getMessage() + "; restore " + folder + " in the storage from a backup"));
                } else {
                    core.abort();
                }
            });
        }
        host.home.flush();
    }

    private FencedLog takeOver(Storage storage) throws IOException {
        if (host.hasWritten(number) && storage.list(folder).isEmpty()) {
            throw new DamagedException("the log has gone while it was in use");
        }
        return storage.takeOver(folder, FencedLog.NEXT_EPOCH);
    }

    private ShardCore.Fate fateOf(ShardRecord.Unfinished left) {
        if (ABANDON
                && (!host.digests.canRun(left)
                        || (left.begun() != null && left.begun().runs() >= ShardCore.MOST_RUNS))) {
            System.err.println(
                    "troupe: an unfinished call of " + EntityCall.label(host.kind, left.key()) + " is given up");
            return ShardCore.Fate.ABANDONED;
        }
        return host.digests.canRun(left) ? ShardCore.Fate.FINISHED_HERE : ShardCore.Fate.NEEDS_OTHER_CODE;
    }

    private void commitWhileOpen(ShardStore opened) throws FencedException, DamagedException, InterruptedException {
        while (awaitWork()) {
            boolean last;
            try {
                if (host.committing.incrementAndGet() > COMMITS_UNDER_LOAD) {
                    Thread.sleep(GATHERING);
                }
                commit(opened);
            } finally {
                last = host.committing.decrementAndGet() == 0;
            }
            if (last) {
                host.home.flush();
            } else {
                host.home.flushSoon();
            }
        }
    }

    private void commit(ShardStore opened) throws FencedException, DamagedException, InterruptedException {
        boolean drops = patiently(() -> opened.compact(ageMs()));
        ShardStore.Commit commit = host.compute(() -> {
            if (drops) {
                core.rewrite();
            }
            due = false;
            core.committing();
            commitBegun.signalAll();
            return opened.take(ageMs());
        });
        var _ = patiently(() -> {
            opened.write(commit);
            return true;
        });
        host.locked(core::committed);
    }

    private boolean awaitWork() {
        return host.compute(() -> {
            while (!due && !core.isClosed()) {
                commitDue.awaitUninterruptibly();
            }
            return !core.isClosed();
        });
    }

    /** Keeps turns from getting far ahead of the storage. */
    void awaitRoom() {
        if (store().unwrittenBytes() > MOST_UNWRITTEN_BYTES) {
            host.locked(() -> {
                while (store().unwrittenBytes() > MOST_UNWRITTEN_BYTES && !core.isClosed()) {
                    commitBegun.awaitUninterruptibly();
                }
            });
        }
    }

    /** Sends a call that an entity has made. The turn is null if it was an earlier host's. */
    <R extends @Nullable Object> Ref<R> send(@Nullable Turn turn, Turn.Child child, String site) {
        Session session = host.home.session();
        host.callingOut();
        EntityClient.Sent<R> sent = EntityClient.sendFromHost(session, child.call, site, outcome -> {
            boolean reached = !(outcome instanceof Failure failure)
                    || (failure.kind() != Failure.Kind.UNSCHEDULABLE
                            && failure.kind() != Failure.Kind.CLUSTER_UNAVAILABLE);
            if (reached || host.compute(() -> turn != null && core.isCurrent(turn))) {
                host.locked(() -> core.childFinished(turn, child));
            } else if (!session.hasEnded() && !host.compute(core::isClosed)) {
                // Nobody is left to see it fail.
                CompletableFuture.delayedExecutor(5, TimeUnit.SECONDS).execute(() -> send(turn, child, site));
            }
        });
        child.id = sent.id();
        return sent.ref();
    }

    @Override
    public void send(Turn.Child child) {
        var _ = send(null, child, "an entity's earlier host");
    }

    @Override
    public ShardCore core() {
        return core;
    }

    @Override
    public long entities() {
        ShardStore opened = store;
        return opened == null ? -1 : opened.entities();
    }

    @Override
    public int inMemory() {
        return live.size();
    }

    @Override
    public long ageMs() {
        return Clock.nowMs() - bornMs;
    }

    @Override
    public void run(Turn turn) {
        RunningTurn running = new RunningTurn(this, turn);
        turn.attachment = running;
        running.start(TURNS);
    }

    @Override
    public void interrupt(Turn turn) {
        if (turn.attachment instanceof RunningTurn running) {
            running.interrupt();
        }
    }

    @Override
    public void write(ShardRecord record) {
        store().add(record);
    }

    @Override
    public void commitSoon() {
        if (!due) {
            due = true;
            commitDue.signal();
        }
    }

    @Override
    public void probe(FromProcess.Probe probe) {
        host.home.session().host().send(probe);
    }

    private static Stream<BlockedThreads.Awaited> refsAwaitedBy(Turn turn) {
        return turn.attachment instanceof RunningTurn running ? running.awaited().stream() : Stream.empty();
    }

    @Override
    public List<RefId> awaitedBy(Turn turn) {
        return refsAwaitedBy(turn).map(BlockedThreads.Awaited::id).toList();
    }

    @Override
    public void trace(Turn turn, List<EntityCall.Wait> waits) {
        refsAwaitedBy(turn)
                .filter(ref -> ref.id().equals(waits.getLast().call()))
                .forEach(ref -> ref.trace(waits));
    }

    @Override
    public void cancel(Turn turn, RefId awaited, String cycle) {
        if (turn.attachment instanceof RunningTurn running) {
            running.cycle = cycle;
            // A session's lock is never taken under the host's.
            refsAwaitedBy(turn)
                    .filter(ref -> ref.id().equals(awaited))
                    .forEach(ref -> TURNS.newThread(ref::cancel).start());
        }
    }

    @Override
    public void closed(boolean unfinished) {
        commitDue.signal();
        commitBegun.signalAll();
        live.dropUnusedSince(Long.MAX_VALUE);
        host.closed(this, unfinished);
    }
}
