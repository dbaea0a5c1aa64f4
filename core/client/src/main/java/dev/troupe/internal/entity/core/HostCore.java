package dev.troupe.internal.entity.core;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ShardReport;
import dev.troupe.internal.wire.ToProcess;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns which shards a host has open, and in which epochs. A shard opens when its record or a caller names a new epoch, and a call
 * for an epoch that is over is turned back. It stores nothing: the record gives a lost host's shards to others.
 */
public final class HostCore {
    /** More calls a second than this, or more at once, and another host would help. */
    private static final long BUSY_CALLS = 1000;

    private static final int BUSY_TURNS = 8;

    /** One shard in one epoch, with its log. */
    public interface Shard {
        ShardCore core();

        /** Returns a negative number until the log has been read. */
        long entities();

        int inMemory();
    }

    private static final class Place {
        @Nullable
        Shard shard;

        long epoch;
        long closedUpTo;
    }

    private final RefId self;
    private final long idleMs;
    private final IntFunction<Shard> opener;
    private final List<Place> places =
            Stream.generate(Place::new).limit(EntityCall.SHARDS).toList();
    private boolean stopping;
    private boolean used = true;
    private long usedAtMs;
    private long calls;
    private long reportedCalls;
    private long reportedAtMs;

    public HostCore(RefId self, long idleMs, IntFunction<Shard> opener) {
        this.self = self;
        this.idleMs = idleMs;
        this.opener = opener;
    }

    private Stream<ShardCore> open() {
        return places.stream()
                .flatMap(place -> Stream.ofNullable(place.shard))
                .map(Shard::core)
                .filter(core -> !core.isClosed());
    }

    private @Nullable Shard shardIn(int number, long epoch) {
        Place place = places.get(number);
        if (!stopping && epoch > place.epoch && epoch > place.closedUpTo) {
            if (place.shard != null) {
                place.shard.core().abort();
            }
            place.closedUpTo = Math.max(place.closedUpTo, place.epoch);
            place.epoch = epoch;
            place.shard = opener.apply(number);
        }
        return epoch == place.epoch ? place.shard : null;
    }

    public void receive(Turn.Caller caller, ToProcess.CallEntity order) {
        used = true;
        Shard shard = shardIn(EntityCall.shardOf(order.call().key()), order.epoch());
        if (shard == null) {
            caller.answer(order.id(), null);
        } else {
            calls++;
            shard.core().receive(caller, order);
        }
    }

    public void probed(ToProcess.Probe probe) {
        Shard shard = places.get(EntityCall.shardOf(probe.key())).shard;
        if (shard != null) {
            shard.core().probed(probe);
        }
    }

    public void assigned(RecordAnswer.Shards table) {
        for (int i = 0; i < places.size(); i++) {
            RecordAnswer.Assignment assignment = table.assignments().get(i);
            Place place = places.get(i);
            if (self.equals(assignment.host()) && !stopping) {
                var _ = shardIn(i, assignment.epoch());
            } else if (place.shard == null || place.shard.core().isClosed()) {
                place.closedUpTo = Math.max(place.closedUpTo, assignment.epoch());
            } else if (place.epoch <= assignment.epoch()) {
                place.shard.core().close(table.version() != table.asker());
            }
        }
    }

    /** A shard has left calls to finish, so the kind must stay in use. */
    public void leftUnfinished() {
        used = true;
    }

    public void jobEnded(long job) {
        open().forEach(core -> core.jobEnded(job));
    }

    /** Closes all shards in good order, and opens no more. */
    public void stop() {
        stopping = true;
        open().toList().forEach(core -> core.close(false));
    }

    public void abort() {
        stopping = true;
        open().toList().forEach(ShardCore::abort);
    }

    public boolean hasStopped() {
        return stopping && open().findAny().isEmpty();
    }

    public void tick() {
        open().toList().forEach(ShardCore::tick);
        if (open().noneMatch(ShardCore::hasSuspectAtLarge)) {
            open().filter(core -> core.nextSuspect().isPresent())
                    .min(Comparator.comparingInt(
                            core -> core.nextSuspect().orElseThrow().runs()))
                    .ifPresent(ShardCore::runSuspect);
        }
    }

    /** The last three say how it stands with the storage, as in {@link ShardReport}. */
    public ShardReport report(long nowMs, boolean stored, @Nullable String trouble, boolean hopeless) {
        usedAtMs = used || !open().allMatch(ShardCore::isQuiet) ? nowMs : usedAtMs;
        used = false;
        boolean busy = (calls - reportedCalls) * 1000 > BUSY_CALLS * Math.max(100, nowMs - reportedAtMs)
                || open().mapToInt(ShardCore::running).sum() > BUSY_TURNS;
        reportedCalls = calls;
        reportedAtMs = nowMs;
        return new ShardReport(
                self,
                places.stream().map(HostCore::reportOf).toList(),
                calls,
                nowMs - usedAtMs >= idleMs,
                busy,
                open().map(ShardCore::takeOwing).toList().contains(true),
                stopping,
                stored,
                trouble,
                hopeless);
    }

    private static ShardReport.Shard reportOf(Place place) {
        Shard shard = place.shard;
        if (shard == null || place.closedUpTo > place.epoch) {
            return new ShardReport.Shard(place.closedUpTo, -1, 0);
        }
        boolean closed = shard.core().isClosed();
        return new ShardReport.Shard(
                closed ? place.epoch : place.closedUpTo, shard.entities(), closed ? 0 : shard.inMemory());
    }
}
