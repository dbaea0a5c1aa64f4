package dev.troupe.internal.store.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.store.core.BlobCopy.Step;
import dev.troupe.internal.store.core.StoreEffect.CancelFetch;
import dev.troupe.internal.store.core.StoreEffect.Checksum;
import dev.troupe.internal.store.core.StoreEffect.Confirm;
import dev.troupe.internal.store.core.StoreEffect.Fetch;
import dev.troupe.internal.store.core.StoreEffect.Grant;
import dev.troupe.internal.store.core.StoreEffect.Load;
import dev.troupe.internal.store.core.StoreEffect.Refuse;
import dev.troupe.internal.store.core.StoreEffect.Reserve;
import dev.troupe.internal.store.core.StoreEffect.TellCopied;
import dev.troupe.internal.store.core.StoreEffect.TellDropped;
import dev.troupe.internal.store.core.StoreEffect.WakeAt;
import dev.troupe.internal.store.core.StoreEvent.Fault;
import dev.troupe.internal.store.core.StoreEvent.Freed;
import dev.troupe.internal.store.core.StoreEvent.JobEnded;
import dev.troupe.internal.store.core.StoreEvent.Promoted;
import dev.troupe.internal.store.core.StoreEvent.ReadAsked;
import dev.troupe.internal.store.core.StoreEvent.Released;
import dev.troupe.internal.store.core.StoreEvent.TimePassed;
import dev.troupe.internal.store.core.StoreEvent.WorkDone;
import dev.troupe.internal.store.core.StoreEvent.WorkFailed;
import dev.troupe.internal.store.core.StoreEvent.WriteAsked;
import dev.troupe.internal.store.core.StoreEvent.WriteEnded;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreReport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Owns each blob on a node from its arrival until its space is free again. Bytes never move, and their space is never
 * reused, while a ticket holds them or the shell is at work on them. It does not recover: if it fails, the node ends.
 */
public final class StoreCore {
    /** A job's last writes follow its end by moments, so older ends can be forgotten. */
    private static final int REMEMBERED_JOBS = 4096;

    private static final long LARGEST_BLOB_BYTES = 1L << 50;

    private final NodeId self;
    private final StoreLimits limits;
    private final SpillPolicy spillPolicy;
    private final Fetches fetches;
    private final Map<BlobId, BlobCopy> live = new LinkedHashMap<>();
    private final Map<Long, BlobCopy> byNumber = new LinkedHashMap<>();
    private final Map<Long, BlobCopy> byTicket = new LinkedHashMap<>();
    private final Set<Long> peerTickets = new LinkedHashSet<>();
    private final SequencedSet<JobId> endedJobs = new LinkedHashSet<>();
    private final List<StoreEffect> effects = new ArrayList<>();
    private long lastNumber;
    private long wakeMillis = SpillPolicy.NEVER;
    private long now;

    public StoreCore(NodeId self, StoreLimits limits, RandomGenerator random) {
        this.self = self;
        this.limits = limits;
        this.spillPolicy = new SpillPolicy(limits, new SpillOutcomes(), effects::add);
        this.fetches = new Fetches(limits, random);
    }

    public List<StoreEffect> handle(StoreEvent event, long nowMillis) {
        now = nowMillis;
        effects.clear();
        switch (event) {
            case WriteAsked write -> write(write);
            case WriteEnded(long ticket) -> endWrite(ticket);
            case ReadAsked read -> read(read);
            case Released(long ticket) -> release(ticket);
            case Freed(var blobs) -> blobs.forEach(this::free);
            case Promoted(var blob) -> promote(blob);
            case JobEnded(var job) -> endJob(job);
            case TimePassed _ -> wakeMillis = SpillPolicy.NEVER;
            case WorkDone(long copy, int checksum) -> workDone(requireNonNull(byNumber.get(copy)), checksum);
            case WorkFailed failed -> workFailed(requireNonNull(byNumber.get(failed.copy())), failed);
        }
        advance();
        return List.copyOf(effects);
    }

    public StoreReport report() {
        return new StoreReport(
                limits.capacityBytes(),
                spillPolicy.memoryBytes(),
                spillPolicy.diskBytes(),
                fetches.count() + peerTickets.size(),
                byNumber.values().stream().map(BlobCopy::describe).toList());
    }

    /** A fetch that is refused room gives its turn to the next, so the two queues are served until both rest. */
    private void advance() {
        long wake = spillPolicy.serve(now);
        for (BlobCopy next = fetches.admit(); next != null; next = fetches.admit()) {
            spillPolicy.request(next, now);
            wake = spillPolicy.serve(now);
        }
        if (wake < wakeMillis) {
            wakeMillis = wake;
            effects.add(new WakeAt(wake));
        }
    }

    private void write(WriteAsked write) {
        String objection =
                live.containsKey(write.blob()) ? "it has been written before" : objection(write.blob(), write.size());
        if (objection != null) {
            refuse(write.ticket(), false, objection);
            return;
        }
        BlobCopy copy = add(write.blob(), write.size());
        copy.primary = true;
        copy.writer = write.ticket();
        byTicket.put(write.ticket(), copy);
        spillPolicy.request(copy, now);
    }

    private void endWrite(long ticket) {
        BlobCopy copy = byTicket.get(ticket);
        if (copy == null || copy.step != Step.WRITING || !copy.holders.remove(ticket)) {
            return;
        }
        if (copy.freed) {
            discard(copy, false, "it was freed while it was being written");
        } else if (copy.onDisk) {
            copy.step = Step.CHECKSUMMING;
            effects.add(new Checksum(copy.number, new BlobLocation.Disk(copy.number, copy.size)));
        } else {
            arrived(copy);
        }
    }

    private void read(ReadAsked read) {
        BlobCopy copy = live.get(read.blob());
        List<NodeId> sources =
                read.sources().stream().filter(node -> !node.equals(self)).toList();
        String objection = objection(read, copy, sources);
        if (objection != null) {
            refuse(read.ticket(), false, objection);
            return;
        }
        if (copy == null) {
            copy = add(read.blob(), read.size());
            fetches.add(copy);
        }
        fetches.offer(copy, sources);
        byTicket.put(read.ticket(), copy);
        copy.askers.put(read.ticket(), read);
        if (read.forPeer()) {
            peerTickets.add(read.ticket());
        }
        if (copy.step == Step.SPILLING || (copy.step == Step.AT_REST && copy.inMemory())) {
            grantReads(copy);
        } else if (copy.step == Step.AT_REST && (read.forPeer() || !copy.holders.isEmpty())) {
            begin(copy);
        } else if (copy.step == Step.AT_REST) {
            spillPolicy.request(copy, now);
        }
    }

    private @Nullable String objection(ReadAsked read, @Nullable BlobCopy copy, List<NodeId> sources) {
        if (read.forPeer() ? copy == null || !copy.whole : copy == null && sources.isEmpty()) {
            return "node " + self + " does not have it";
        }
        if (copy != null && copy.size != read.size()) {
            return "it has " + copy.size + " bytes, not " + read.size();
        }
        return objection(read.blob(), read.size());
    }

    private @Nullable String objection(BlobId blob, long size) {
        if (size < 0 || size > LARGEST_BLOB_BYTES) {
            return "it cannot have " + size + " bytes";
        }
        return endedJobs.contains(blob.job()) ? "its job has ended" : null;
    }

    private void release(long ticket) {
        BlobCopy copy = byTicket.remove(ticket);
        peerTickets.remove(ticket);
        if (copy == null) {
            return;
        }
        copy.holders.remove(ticket);
        copy.askers.remove(ticket);
        if (Objects.equals(copy.writer, ticket)) {
            copy.writer = null;
            discard(copy, false, "its writer gave up");
        } else if (copy.step == Step.AWAITING_TURN && copy.askers.isEmpty()) {
            discard(copy, false, "nobody wants it");
        } else {
            reclaim(copy);
        }
    }

    private void free(BlobId blob) {
        BlobCopy copy = live.get(blob);
        if (copy != null) {
            discard(copy, false, "it has been freed");
        }
    }

    private void promote(BlobId blob) {
        BlobCopy copy = live.get(blob);
        if (copy != null && (copy.whole || copy.primary)) {
            copy.primary = true;
        } else {
            effects.add(new TellDropped(blob));
        }
    }

    private void endJob(JobId job) {
        if (endedJobs.add(job) && endedJobs.size() > REMEMBERED_JOBS) {
            endedJobs.removeFirst();
        }
        live.values().stream()
                .filter(copy -> copy.blob.job().equals(job))
                .toList()
                .forEach(copy -> discard(copy, false, "its job has ended"));
    }

    private void begin(BlobCopy copy) {
        spillPolicy.settle(copy);
        if (copy.whole) {
            copy.step = Step.LOADING;
            effects.add(new Load(copy.number, copy.location(), copy.checksum));
        } else if (copy.writer != null) {
            copy.step = Step.WRITING;
            copy.holders.add(copy.writer);
            effects.add(new Grant(copy.writer, copy.location()));
        } else {
            fetchFromNextSource(copy);
        }
    }

    private void fetchFromNextSource(BlobCopy copy) {
        NodeId source = fetches.nextSource(copy);
        if (source == null) {
            discard(copy, false, fetches.failures(copy));
        } else {
            copy.step = Step.FETCHING;
            effects.add(new Fetch(copy.number, copy.blob, source, copy.location()));
        }
    }

    private void workDone(BlobCopy copy, int checksum) {
        Step step = endWork(copy);
        if (copy.freed) {
            reclaim(copy);
            return;
        }
        switch (step) {
            case RESERVING -> {
                spillPolicy.reserved(copy);
                begin(copy);
            }
            case FETCHING, CHECKSUMMING -> {
                copy.checksum = checksum;
                arrived(copy);
            }
            case SPILLING -> {
                copy.checksum = checksum;
                if (copy.holders.isEmpty()) {
                    spillPolicy.leaveMemory(copy);
                } else {
                    spillPolicy.leaveDisk(copy);
                }
            }
            case LOADING -> {
                if (copy.inMemory()) {
                    spillPolicy.leaveDisk(copy);
                }
                grantReads(copy);
            }
            case AWAITING_TURN, AWAITING_ROOM, WRITING, AT_REST -> throw noWork(copy, step);
        }
    }

    private void workFailed(BlobCopy copy, WorkFailed failed) {
        Step step = endWork(copy);
        if (copy.freed) {
            reclaim(copy);
            return;
        }
        switch (step) {
            case RESERVING -> spillPolicy.reserveFailed(copy, failed.reason(), now);
            case FETCHING -> {
                fetches.failed(copy, failed.reason());
                fetchFromNextSource(copy);
            }
            case CHECKSUMMING -> discard(copy, false, failed.reason());
            case SPILLING -> {
                spillPolicy.diskFailed(failed.reason(), now);
                spillPolicy.leaveDisk(copy);
            }
            case LOADING -> loadFailed(copy, failed);
            case AWAITING_TURN, AWAITING_ROOM, WRITING, AT_REST -> throw noWork(copy, step);
        }
    }

    private Step endWork(BlobCopy copy) {
        Step step = copy.step;
        copy.step = Step.AT_REST;
        if (step == Step.SPILLING) {
            spillPolicy.spillEnded();
        }
        return step;
    }

    private static IllegalStateException noWork(BlobCopy copy, Step step) {
        return new IllegalStateException("work ended on blob " + copy.blob + ", which is " + step);
    }

    /** Only a file that is known to be bad is given up; its readers then turn to their other sources. */
    private void loadFailed(BlobCopy copy, WorkFailed failed) {
        List<ReadAsked> reads = List.copyOf(copy.askers.values());
        copy.askers.clear();
        spillPolicy.leaveMemory(copy);
        if (failed.fault() == Fault.CORRUPT) {
            drop(copy);
        }
        for (ReadAsked read : reads) {
            if (copy.freed && read.sources().stream().anyMatch(node -> !node.equals(self))) {
                read(read);
            } else {
                refuse(read.ticket(), false, "node " + self + " cannot read it back: " + failed.reason());
            }
        }
    }

    private void arrived(BlobCopy copy) {
        copy.whole = true;
        copy.step = Step.AT_REST;
        if (copy.writer != null) {
            byTicket.remove(copy.writer);
            effects.add(new Confirm(copy.writer));
            copy.writer = null;
        } else {
            fetches.remove(copy);
            effects.add(new TellCopied(copy.blob));
        }
        grantReads(copy);
    }

    private void grantReads(BlobCopy copy) {
        for (long ticket : copy.askers.keySet()) {
            copy.holders.add(ticket);
            effects.add(new Grant(ticket, copy.location()));
        }
        copy.askers.clear();
    }

    private BlobCopy add(BlobId blob, long size) {
        BlobCopy copy = new BlobCopy(++lastNumber, blob, size);
        live.put(blob, copy);
        byNumber.put(copy.number, copy);
        return copy;
    }

    private void drop(BlobCopy copy) {
        effects.add(new TellDropped(copy.blob));
        discard(copy, false, "it was dropped");
    }

    /** Forgets the blob and refuses whoever waits. A writer that may be copying is told only when it has finished. */
    private void discard(BlobCopy copy, boolean full, String reason) {
        copy.freed = true;
        live.remove(copy.blob, copy);
        spillPolicy.freed(copy);
        copy.askers.keySet().forEach(ticket -> refuse(ticket, full, reason));
        copy.askers.clear();
        if (copy.writer != null && !copy.holders.contains(copy.writer)) {
            refuse(copy.writer, full, reason);
            copy.writer = null;
        }
        if (copy.step == Step.FETCHING) {
            effects.add(new CancelFetch(copy.number));
        }
        reclaim(copy);
    }

    private void reclaim(BlobCopy copy) {
        if (copy.freed && copy.holders.isEmpty() && !copy.step.working) {
            spillPolicy.leaveMemory(copy);
            spillPolicy.leaveDisk(copy);
            fetches.remove(copy);
            byNumber.remove(copy.number);
        }
    }

    private void refuse(long ticket, boolean full, String reason) {
        byTicket.remove(ticket);
        peerTickets.remove(ticket);
        effects.add(new Refuse(ticket, full, reason));
    }

    private final class SpillOutcomes implements SpillPolicy.Outcomes {
        @Override
        public void placed(BlobCopy copy) {
            if (spillPolicy.isReserved(copy)) {
                begin(copy);
            } else {
                copy.step = Step.RESERVING;
                effects.add(new Reserve(copy.number, copy.location()));
            }
        }

        @Override
        public void refused(BlobCopy copy, String reason) {
            discard(copy, true, "the object store of node " + self + " " + reason);
        }

        @Override
        public void evicted(BlobCopy copy) {
            drop(copy);
        }
    }
}
