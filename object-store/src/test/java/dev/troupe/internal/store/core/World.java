package dev.troupe.internal.store.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.store.core.StoreEffect.Work;
import dev.troupe.internal.store.core.StoreEvent.Fault;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreReport;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Plays clients, peers, memory and a disk around a core, and checks everything after every event. */
final class World {
    private static final NodeId SELF = new NodeId(1);
    private static final int BLOBS = 24;

    private record Ask(BlobId blob, boolean write) {}

    private final Random random;
    private final StoreLimits limits;
    private final StoreCore core;
    private final double faultRate;

    /** Whose bytes each byte of memory, and each file, holds; null for nobody's. */
    private final BlobId[] memory;

    private final Map<Long, BlobId> files = new HashMap<>();
    private final Map<Long, Long> fileSizes = new HashMap<>();
    private final Map<BlobId, Long> sizes = new LinkedHashMap<>();
    private final Map<Long, Ask> asks = new LinkedHashMap<>();
    private final Map<Long, BlobLocation> grants = new LinkedHashMap<>();
    private final Set<Long> sealing = new HashSet<>();
    private final List<Work> work = new ArrayList<>();
    private final Set<BlobId> primaries = new HashSet<>();
    private long reservedBytes;
    private long lastTicket;
    private long wakeMillis = Long.MAX_VALUE;
    private long now;

    World(long seed) {
        random = new Random(seed);
        limits = new StoreLimits(
                64L * (2 + random.nextInt(30)),
                random.nextInt(3) * random.nextLong(2000),
                random.nextInt(3) * 700L,
                1 + random.nextInt(3),
                600);
        core = new StoreCore(SELF, limits, random);
        faultRate = random.nextInt(3) * 0.1;
        memory = new BlobId[(int) limits.capacityBytes()];
        for (int i = 0; i < BLOBS; i++) {
            sizes.put(new BlobId(new JobId(i % 3), WorkerId.DRIVER, i), (long) random.nextInt(i % 6 == 0 ? 2500 : 400));
        }
    }

    void step() {
        BlobId blob = pick(sizes.keySet());
        int dice = random.nextInt(1000);
        if (dice < 150) {
            apply(new StoreEvent.WriteAsked(ask(blob, true), blob, sizes.get(blob)));
        } else if (dice < 330) {
            List<NodeId> sources =
                    random.ints(random.nextInt(3), 1, 5).mapToObj(NodeId::new).toList();
            boolean forPeer = random.nextInt(4) == 0;
            apply(new StoreEvent.ReadAsked(
                    ask(blob, false), blob, sizes.get(blob), forPeer ? List.of() : sources, forPeer));
        } else if (dice < 570 && !grants.isEmpty()) {
            finish(pick(grants.keySet()));
        } else if (dice < 600 && !asks.isEmpty()) {
            release(pick(asks.keySet()));
        } else if (dice < 860 && !work.isEmpty()) {
            finish(work.remove(random.nextInt(work.size())), random.nextDouble() < faultRate);
        } else if (dice >= 860 && dice < 920) {
            primaries.remove(blob);
            apply(new StoreEvent.Freed(List.of(blob)));
        } else if (dice >= 920 && dice < 940) {
            apply(new StoreEvent.Promoted(blob));
        } else if (dice == 999) {
            endJob(blob.job());
        } else {
            passTime(now + random.nextInt(120));
        }
    }

    /** With its readers still holding on, the core answers every request, given only time and the end of its work. */
    void assertEveryWaitEnds() {
        for (int steps = 0; !grants.keySet().containsAll(asks.keySet()) || !work.isEmpty(); steps++) {
            assertTrue(steps < 5000, "the core never comes to rest");
            Optional<Long> writer = grants.keySet().stream()
                    .filter(ticket -> asks.get(ticket).write)
                    .findFirst();
            if (!work.isEmpty()) {
                finish(work.removeFirst(), random.nextDouble() < faultRate);
            } else if (writer.isPresent()) {
                finish(writer.get());
            } else {
                assertNotEquals(Long.MAX_VALUE, wakeMillis, "requests wait, but nothing will happen: " + core.report());
                passTime(Math.max(now, wakeMillis));
            }
        }
    }

    void assertAllRoomReturns() {
        List.copyOf(asks.keySet()).forEach(this::release);
        primaries.clear();
        apply(new StoreEvent.Freed(List.copyOf(sizes.keySet())));
        while (!work.isEmpty()) {
            finish(work.removeFirst(), false);
        }
        assertEquals(new StoreReport(limits.capacityBytes(), 0, 0, 0, List.of()), core.report());
        assertEquals(Map.of(), fileSizes);

        passTime(now + 10_000);
        BlobId whole = new BlobId(new JobId(9), WorkerId.DRIVER, 0);
        sizes.put(whole, limits.capacityBytes());
        apply(new StoreEvent.WriteAsked(ask(whole, true), whole, limits.capacityBytes()));
        assertEquals(limits.capacityBytes(), core.report().memoryBytes(), "the holes have merged");
    }

    private long ask(BlobId blob, boolean write) {
        asks.put(++lastTicket, new Ask(blob, write));
        return lastTicket;
    }

    private void endJob(JobId job) {
        primaries.removeIf(blob -> blob.job().equals(job));
        apply(new StoreEvent.JobEnded(job));
    }

    private void passTime(long until) {
        now = until;
        if (now >= wakeMillis) {
            wakeMillis = Long.MAX_VALUE;
            apply(new StoreEvent.TimePassed());
        }
    }

    private void finish(long ticket) {
        if (asks.get(ticket).write) {
            fill(grants.remove(ticket), asks.get(ticket).blob);
            sealing.add(ticket);
            apply(new StoreEvent.WriteEnded(ticket));
        } else {
            release(ticket);
        }
    }

    private void release(long ticket) {
        asks.remove(ticket);
        grants.remove(ticket);
        apply(new StoreEvent.Released(ticket));
    }

    private void finish(Work done, boolean fails) {
        Fault fault = Fault.LOCAL;
        switch (done) {
            case StoreEffect.Reserve(long _, BlobLocation.Memory location) ->
                reservedBytes =
                        Math.max(reservedBytes, fails ? 0 : location.offset() + Extents.spanOf(location.size()));
            case StoreEffect.Reserve _, StoreEffect.Checksum _ -> {}
            case StoreEffect.Fetch fetch -> fill(fetch.into(), fails ? null : fetch.blob());
            case StoreEffect.Spill(long copy, var from) -> files.put(copy, fails ? null : contentOf(from));
            case StoreEffect.Load(long copy, BlobLocation into, int checksum) -> {
                assertEquals((int) copy, checksum);
                BlobId content = files.get(copy);
                if (fails && random.nextBoolean()) {
                    fault = Fault.CORRUPT;
                    primaries.removeIf(blob -> blob.equals(content) || sizes.get(blob) == 0);
                }
                if (into instanceof BlobLocation.Memory) {
                    fill(into, fails ? null : content);
                }
            }
        }
        apply(
                fails
                        ? new StoreEvent.WorkFailed(done.copy(), fault, "bad luck")
                        : new StoreEvent.WorkDone(done.copy(), (int) done.copy()));
    }

    private void apply(StoreEvent event) {
        for (StoreEffect effect : core.handle(event, now)) {
            switch (effect) {
                case StoreEffect.Grant(long ticket, BlobLocation location) -> {
                    assertEquals(sizes.get(asks.get(ticket).blob), location.size());
                    assertNull(grants.put(ticket, location), "granted twice");
                    if (asks.get(ticket).write) {
                        fill(location, null);
                    }
                }
                case StoreEffect.Confirm(long ticket) -> {
                    assertTrue(sealing.remove(ticket));
                    primaries.add(asks.remove(ticket).blob);
                }
                case StoreEffect.Refuse refuse -> {
                    assertFalse(grants.containsKey(refuse.ticket()), "refused while it has the bytes");
                    assertNotNull(asks.remove(refuse.ticket()), "answered twice");
                }
                case Work started -> start(started);
                case StoreEffect.DeleteFile(long copy) -> {
                    assertTrue(work.stream().noneMatch(each -> each.copy() == copy), "deleted during work");
                    files.remove(copy);
                    assertNotNull(fileSizes.remove(copy));
                }
                case StoreEffect.TellDropped(BlobId blob) ->
                    assertFalse(primaries.contains(blob), "a primary was dropped");
                case StoreEffect.WakeAt(long millis) -> wakeMillis = millis;
                case StoreEffect.CancelFetch _, StoreEffect.TellCopied _, StoreEffect.Press _ -> {}
            }
        }
        checkBytes();
        checkReport();
    }

    private void start(Work started) {
        assertTrue(work.stream().noneMatch(each -> each.copy() == started.copy()), "two pieces of work on one copy");
        work.add(started);
        if (started instanceof StoreEffect.Spill(long copy, var from)) {
            assertNull(fileSizes.put(copy, from.size()));
        } else if (started instanceof StoreEffect.Reserve(long copy, BlobLocation.Disk file)) {
            assertNull(fileSizes.put(copy, file.size()));
        }
    }

    private void checkBytes() {
        grants.forEach((ticket, location) -> {
            Ask ask = asks.get(ticket);
            if (location.size() > 0) {
                assertEquals(ask.write ? null : ask.blob, contentOf(location), "what a ticket sees");
            }
        });
        List<Long> fetches = work.stream()
                .flatMap(each -> each instanceof StoreEffect.Fetch fetch
                        ? Stream.of(fetch.into().size())
                        : Stream.empty())
                .toList();
        assertTrue(fetches.size() <= limits.fetches());
        assertTrue(
                fetches.size() == 1 || fetches.stream().mapToLong(size -> size).sum() <= limits.fetchBytes());
    }

    private void checkReport() {
        StoreReport report = core.report();
        assertEquals(sum(report, StoreReport.Copy::inMemory), report.memoryBytes());
        assertEquals(sum(report, StoreReport.Copy::spilled), report.spilledBytes());
        assertEquals(fileSizes.values().stream().mapToLong(size -> size).sum(), report.spilledBytes());
        assertTrue(report.memoryBytes() <= limits.capacityBytes());
        assertTrue(report.spilledBytes() <= limits.spillQuotaBytes());
        assertEquals(
                grants.keySet().stream()
                        .filter(ticket -> !asks.get(ticket).write)
                        .count(),
                report.blobs().stream().mapToLong(StoreReport.Copy::readers).sum());
        List<BlobId> kept = report.blobs().stream()
                .filter(copy -> copy.stage() == StoreReport.Stage.STORED
                        && copy.primary()
                        && (copy.inMemory() || copy.spilled()))
                .map(StoreReport.Copy::id)
                .toList();
        assertTrue(kept.containsAll(primaries), "a primary is lost");
    }

    private static long sum(StoreReport report, Predicate<StoreReport.Copy> which) {
        return report.blobs().stream()
                .filter(which)
                .mapToLong(StoreReport.Copy::size)
                .sum();
    }

    private void fill(BlobLocation location, BlobId blob) {
        switch (location) {
            case BlobLocation.Memory(long offset, long size) -> {
                assertEquals(0, offset % 64);
                assertTrue(offset + size <= reservedBytes, "pages are touched before they are reserved");
                Arrays.fill(memory, (int) offset, (int) (offset + size), blob);
            }
            case BlobLocation.Disk disk -> {
                assertTrue(fileSizes.containsKey(disk.copy()));
                files.put(disk.copy(), blob);
            }
        }
    }

    private BlobId contentOf(BlobLocation location) {
        if (!(location instanceof BlobLocation.Memory(long offset, long size))) {
            return files.get(((BlobLocation.Disk) location).copy());
        }
        for (int at = (int) offset + 1; at < offset + size; at++) {
            assertEquals(memory[(int) offset], memory[at], "two blobs share bytes");
        }
        return memory[(int) offset];
    }

    private <T> T pick(Collection<T> choices) {
        return List.copyOf(choices).get(random.nextInt(choices.size()));
    }
}
