package dev.troupe.internal.records;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ShardReport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which host has each shard of a kind. A shard gets its next host once the last has closed it, is gone, or has had
 * its time. That only spares calls a second run: it is the storage that keeps two hosts from both writing.
 */
final class KindShards {
    /** Longer than a host waits for running calls. */
    private static final int LEAVING_TICKS = 30;

    private static final class Shard {
        @Nullable
        RefId host;

        long epoch;
        boolean leaving;
        long entities;
        int leavingForTicks;
        boolean wanted;
        boolean written;
    }

    private final List<Shard> shards = new ArrayList<>();
    private final KindHosts hosts;

    KindShards(KindHosts hosts, List<KindRecord.Shard> journaled) {
        this.hosts = hosts;
        for (int i = 0; i < EntityCall.SHARDS; i++) {
            Shard shard = new Shard();
            if (!journaled.isEmpty()) {
                shard.host = journaled.get(i).host();
                shard.epoch = journaled.get(i).epoch();
                shard.leaving = journaled.get(i).leaving();
                shard.entities = journaled.get(i).entities();
            }
            shards.add(shard);
        }
    }

    List<KindRecord.Shard> journaled() {
        return shards.stream()
                .map(shard -> new KindRecord.Shard(shard.host, shard.epoch, shard.leaving, shard.entities))
                .toList();
    }

    private KindHosts.@Nullable Host hostOf(Shard shard) {
        return shard.host == null ? null : hosts.table.get(shard.host);
    }

    List<RecordAnswer.Assignment> assignments() {
        return shards.stream()
                .map(shard -> {
                    KindHosts.Host host = hostOf(shard);
                    return host == null
                            ? new RecordAnswer.Assignment(shard.epoch, null, 0, null, shard.written)
                            : new RecordAnswer.Assignment(
                                    shard.epoch,
                                    shard.leaving ? null : shard.host,
                                    host.journaled.version(),
                                    host.journaled.place(),
                                    shard.written);
                })
                .toList();
    }

    long count(KindHosts.Host host) {
        return shards.stream().filter(shard -> host.actor().equals(shard.host)).count();
    }

    /** Counts by the hosts' last reports, which are not journaled until a shard is closed. */
    long entities() {
        long sum = 0;
        for (int i = 0; i < shards.size(); i++) {
            KindHosts.Host host = hostOf(shards.get(i));
            long reported = host == null || host.report == null
                    ? -1
                    : host.report.shards().get(i).entities();
            sum += reported < 0 ? shards.get(i).entities : reported;
        }
        return sum;
    }

    void want(List<Integer> numbers) {
        numbers.forEach(number -> shards.get(number).wanted = true);
    }

    void reported(ShardReport report) {
        for (int i = 0; i < shards.size(); i++) {
            Shard shard = shards.get(i);
            ShardReport.Shard told = report.shards().get(i);
            shard.written |= report.host().equals(shard.host) && told.entities() > 0;
            if (report.host().equals(shard.host) && told.closedUpTo() >= shard.epoch) {
                shard.entities = told.entities() < 0 ? shard.entities : told.entities();
                release(shard);
            }
        }
    }

    private static void release(Shard shard) {
        shard.host = null;
        shard.leaving = false;
        shard.leavingForTicks = 0;
    }

    private void leave(Shard shard) {
        KindHosts.Host host = hostOf(shard);
        if (host != null && host.isReady()) {
            shard.leaving = true;
        } else {
            release(shard);
        }
    }

    void leaveAll() {
        shards.forEach(this::leave);
        shards.forEach(shard -> shard.written = false);
    }

    /** Gives each shard a host among the usable ones, and evens them out. Shards that nobody waits for move one at a time. */
    void spreadOver(List<KindHosts.Host> usable) {
        List<KindHosts.Host> ready =
                usable.stream().filter(KindHosts.Host::isReady).toList();
        boolean starting = usable.stream().anyMatch(host -> !host.isReady() && host.ticks < KindHosts.PATIENCE_TICKS);
        // The next host may be waiting for the resources of the last.
        boolean crowded = usable.stream()
                .anyMatch(host -> host.journaled.job() == null && host.ticks >= KindHosts.PATIENCE_TICKS / 4);
        boolean mayLeave = ready.isEmpty() ? crowded : !starting;
        for (Shard shard : shards) {
            KindHosts.Host host = hostOf(shard);
            if (host == null || (!host.isReady() && !starting && !ready.isEmpty())) {
                release(shard);
            } else if (!usable.contains(host) && mayLeave && (shard.wanted || crowded || !anyIsLeaving())) {
                leave(shard);
            }
        }
        for (Shard shard : shards) {
            if (shard.host == null && !usable.isEmpty()) {
                shard.host = Collections.min(ready.isEmpty() ? usable : ready, Comparator.comparingLong(this::count))
                        .actor();
                shard.epoch++;
                shard.wanted = false;
            }
        }
        if (ready.size() > 1 && !anyIsLeaving()) {
            KindHosts.Host fullest = Collections.max(ready, Comparator.comparingLong(this::count));
            if (ready.stream().anyMatch(host -> count(host) + 1 < count(fullest))) {
                shards.stream()
                        .filter(shard -> fullest.actor().equals(shard.host))
                        .findFirst()
                        .ifPresent(this::leave);
            }
        }
    }

    private boolean anyIsLeaving() {
        return shards.stream().anyMatch(shard -> shard.leaving);
    }

    void tick() {
        shards.stream()
                .filter(shard -> shard.leaving && ++shard.leavingForTicks > LEAVING_TICKS)
                .forEach(KindShards::release);
    }
}
