package dev.troupe.internal.http;

import dev.troupe.internal.listing.Filter;
import dev.troupe.internal.listing.Listing;
import dev.troupe.internal.listing.ListingKind;
import dev.troupe.internal.listing.LoadHistory;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.listing.Timeline;
import dev.troupe.internal.operations.JobOperations;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.SubmissionRequest;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The routes that only look. They ask the cluster as the command does. */
record ReadRoutes(String cluster) {
    private static final int USUAL_ROWS = 1000;
    private static final int MOST_ROWS = 10_000;
    private static final int TAIL_BYTES = 64 * 1024;

    /** A piece of a log, from one offset in bytes to the next. */
    record Log(long offset, long next, String text) {}

    Status status() {
        return Status.of(cluster);
    }

    Object load() {
        return Map.of("samples", LoadHistory.load(cluster));
    }

    Object page(ListingKind kind, HttpCall call) throws InterruptedException {
        Filter filter = new Filter(call.get("job"), call.get("state"), call.get("node"), call.get("name"));
        try {
            filter.check(kind);
            filter = filter.resolve(kind, cluster);
        } catch (IllegalArgumentException e) {
            throw new HttpStatusException(400, String.valueOf(e.getMessage()));
        }
        long offset = call.number("offset", 0, 0, Integer.MAX_VALUE);
        long limit = call.number("limit", USUAL_ROWS, 1, MOST_ROWS);
        Listing listing = kind.list(cluster, filter);
        Map<String, @Nullable Object> page = new LinkedHashMap<>();
        page.put(kind.word(), listing.rows().stream().skip(offset).limit(limit).toList());
        if (kind == ListingKind.OBJECTS) {
            page.put("stores", listing.stores());
        }
        page.put("total", listing.rows().size());
        page.put("next", offset + limit < listing.rows().size() ? offset + limit : null);
        page.put("silent", listing.silent());
        return page;
    }

    Object job(HttpCall call) throws InterruptedException {
        return new JobOperations(cluster).detail(call.subject());
    }

    Object timeline(HttpCall call) throws InterruptedException {
        return SubmittedJob.latestAttempt(cluster, call.subject())
                .flatMap(job -> Timeline.of(cluster, job))
                .orElseThrow(() -> new HttpStatusException(404, "the cluster has no history of job " + call.subject()));
    }

    Object log(HttpCall call) throws InterruptedException {
        try (SubmittedJob job = new JobOperations(cluster).submitted(call.subject())) {
            long offset = call.get("offset") != null
                    ? call.number("offset", 0, 0, Long.MAX_VALUE)
                    : Math.max(
                            0,
                            ((SubmissionRequest.Chunk) job.ask(new SubmissionRequest.LogEnd(job.id))).offset()
                                    - TAIL_BYTES);
            return LogText.read(offset, call.get("offset") == null, from ->
                    (SubmissionRequest.Chunk) job.ask(new SubmissionRequest.ReadLog(job.id, from)));
        }
    }
}
