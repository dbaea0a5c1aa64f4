package dev.troupe.internal.listing;

import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A job's recent attempts in Chrome's trace format: a process for each node, and threads on which none overlap. */
public record Timeline(List<Map<String, Object>> traceEvents, Extent otherData) {
    /** How many attempts have ended, and how many of those are in the trace. */
    public record Extent(long attempts, int shown) {}

    private record Placed(JobHistory.Span span, long startMicros, long micros) {}

    public static Optional<Timeline> of(String cluster, JobId job) {
        return JobListing.histories(cluster, job, Query.Part.SPANS).stream()
                .findFirst()
                .map(Timeline::of);
    }

    static Timeline of(QueryResult.JobRow row) {
        List<Map<String, Object>> events = new ArrayList<>();
        Map<String, List<Placed>> byNode = place(row).stream()
                .collect(Collectors.groupingBy(each -> each.span.node(), TreeMap::new, Collectors.toList()));
        int process = 0;
        for (Map.Entry<String, List<Placed>> node : byNode.entrySet()) {
            events.add(
                    Map.of("ph", "M", "name", "process_name", "pid", ++process, "args", Map.of("name", node.getKey())));
            List<Long> freeAt = new ArrayList<>();
            for (Placed each : node.getValue()) {
                int lane = 0;
                while (lane < freeAt.size() && freeAt.get(lane) > each.startMicros) {
                    lane++;
                }
                if (lane == freeAt.size()) {
                    freeAt.add(0L);
                }
                freeAt.set(lane, each.startMicros + each.micros);
                events.add(Map.of(
                        "ph",
                        "X",
                        "name",
                        each.span.name(),
                        "cat",
                        each.span.failed() ? "failed" : "succeeded",
                        "ts",
                        each.startMicros,
                        "dur",
                        each.micros,
                        "pid",
                        process,
                        "tid",
                        lane + 1,
                        "args",
                        Map.of("id", each.span.task().toString())));
            }
        }
        return new Timeline(
                events,
                new Extent(row.history().counts().runs(), row.history().spans().size()));
    }

    /** Reports arrive in batches, so an attempt has ended when the job heard of it, or when the next on its lease began. */
    private static List<Placed> place(QueryResult.JobRow row) {
        List<Placed> placed = new ArrayList<>();
        Map<LeaseId, Long> nextStart = new HashMap<>();
        for (JobHistory.Span span : row.history().spans().reversed()) {
            long micros = Math.max(1, span.micros());
            long start = 1000 * (row.zeroMs() + span.heardMs()) - micros;
            if (span.lease() != null) {
                start = nextStart.merge(span.lease(), start, (next, latest) -> Math.min(next - micros, latest));
            }
            placed.add(new Placed(span, start, micros));
        }
        placed.sort(Comparator.comparingLong(Placed::startMicros));
        return placed;
    }
}
