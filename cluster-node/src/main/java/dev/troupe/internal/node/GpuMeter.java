package dev.troupe.internal.node;

import dev.troupe.internal.link.Clock;
import dev.troupe.internal.spawn.ToolRun;
import dev.troupe.internal.wire.NodeUse;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks {@code nvidia-smi} what a node's GPUs do. It can hang for good, so it has a thread of its own, and one runs at most. */
final class GpuMeter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GpuMeter.class);
    private static final long EVERY_MS = 3000;
    private static final long STALE_MS = 15_000;
    private static final long WAITED_MS = 1500;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    record Reading(List<NodeUse.Gpu> gpus, Map<Long, Long> bytesByPid) {
        static final Reading NONE = new Reading(List.of(), Map.of());
    }

    private record Dated(Reading reading, long timeMs) {}

    private final String program;
    private final List<String> ids;
    private volatile @Nullable Dated last;
    private volatile @Nullable Thread query;
    private long askedMs;

    GpuMeter(String program, List<String> ids) {
        this.program = program;
        this.ids = ids;
    }

    /** Asks again, unless that has just been done. */
    void refresh() {
        Thread running = query;
        if (!ids.isEmpty() && (running == null || (!running.isAlive() && Clock.nowMs() - askedMs >= EVERY_MS))) {
            askedMs = Clock.nowMs();
            query = Thread.ofPlatform()
                    .name("troupe-gpu-meter")
                    .daemon()
                    .start(() -> last = new Dated(ask(), Clock.nowMs()));
        }
    }

    /** Returns a recent reading. If there is none, it waits briefly for one that is under way. */
    Reading reading() {
        Thread running = query;
        if (recent() == null && running != null) {
            try {
                var _ = running.join(Duration.ofMillis(askedMs + WAITED_MS - Clock.nowMs()));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        return Objects.requireNonNullElse(recent(), Reading.NONE);
    }

    private @Nullable Reading recent() {
        Dated known = last;
        return known != null && Clock.nowMs() - known.timeMs < STALE_MS ? known.reading : null;
    }

    private Reading ask() {
        try {
            return parse(
                    rows("--query-gpu=index,uuid,utilization.gpu,memory.total,memory.used,name"),
                    rows("--query-compute-apps=pid,used_memory"));
        } catch (IOException | InterruptedException e) {
            LOG.debug("Cannot read what the GPUs do", e);
            return Reading.NONE;
        }
    }

    private String rows(String question) throws IOException, InterruptedException {
        return ToolRun.of(List.of(program, question, "--format=csv,noheader,nounits"))
                .timeout(PATIENCE)
                .run()
                .out();
    }

    Reading parse(String devices, String processes) {
        List<NodeUse.Gpu> gpus = devices.lines()
                .map(line -> line.strip().split(", *", 6))
                .filter(row -> row.length == 6 && number(row[0], 1) != null && isOffered(row[0], row[1]))
                .map(row -> new NodeUse.Gpu(
                        row[0], row[5], number(row[2], 1), number(row[3], 1 << 20), number(row[4], 1 << 20)))
                .toList();
        Map<Long, Long> bytesByPid = new HashMap<>();
        processes
                .lines()
                .map(line -> line.strip().split(", *", -1))
                .filter(row -> row.length == 2)
                .forEach(row -> {
                    Long pid = number(row[0], 1);
                    Long bytes = number(row[1], 1 << 20);
                    if (pid != null && bytes != null) {
                        bytesByPid.merge(pid, bytes, Long::sum);
                    }
                });
        return new Reading(gpus, bytesByPid);
    }

    /** A slice's name does not say which device it is of. */
    private boolean isOffered(String index, String uuid) {
        return ids.stream().anyMatch(id -> id.equals(index) || uuid.startsWith(id) || id.startsWith("MIG-"));
    }

    /** A figure that a device lacks is "[N/A]" or the like. */
    private static @Nullable Long number(String text, long unit) {
        return text.matches("[0-9]{1,12}") ? Long.valueOf(Long.parseLong(text) * unit) : null;
    }

    @Override
    public void close() {
        Thread running = query;
        if (running != null) {
            running.interrupt();
        }
    }
}
