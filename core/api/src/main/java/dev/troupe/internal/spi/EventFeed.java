package dev.troupe.internal.spi;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** A cluster's events, each once, beginning with those that the heads have kept. */
public interface EventFeed {
    record Item(Instant time, String kind, String subject, String reason) {}

    /** Completes with the events that follow the last answer's, or fails once the job has ended. Ask once at a time. */
    CompletionStage<List<Item>> next();
}
