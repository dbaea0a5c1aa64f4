package dev.troupe.internal.listing;

import dev.troupe.internal.wire.ClusterEvent;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

public enum ListingKind {
    NODES,
    JOBS,
    TASKS,
    ACTORS,
    ENTITIES,
    OBJECTS,
    GROUPS,
    EXPERIMENTS,
    TRIALS,
    EVENTS;

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    List<String> states() {
        return switch (this) {
            case NODES -> List.of("up", "draining", "unreachable", "unhealthy");
            case JOBS -> List.of("running", "succeeded", "failed", "stopped", "ended");
            case TASKS -> List.of("waiting", "queued", "running", "blocked", "succeeded", "failed");
            case ACTORS -> List.of("waiting", "queued", "starting", "alive");
            case ENTITIES -> List.of("serving", "moving", "idle");
            case OBJECTS -> List.of("memory", "disk", "arriving");
            case GROUPS -> List.of("pending", "ready", "repairing");
            case EXPERIMENTS -> List.of("running", "ended");
            case TRIALS -> List.of("pending", "running", "paused", "completed", "stopped", "interrupted", "failed");
            case EVENTS ->
                Stream.of(ClusterEvent.Kind.values())
                        .map(ClusterEvent.Kind::word)
                        .toList();
        };
    }

    /** Asks the cluster, with a filter that has been checked and resolved. */
    public Listing list(String cluster, Filter filter) throws InterruptedException {
        Listing all = switch (this) {
            case NODES -> NodeListing.list(cluster);
            case JOBS -> JobListing.list(cluster);
            case TASKS -> WorkListing.tasks(cluster, filter);
            case ACTORS -> WorkListing.unended(cluster, true);
            case ENTITIES -> new Listing(EntityListing.items(cluster), List.of());
            case OBJECTS -> ObjectListing.list(cluster);
            case GROUPS -> GroupListing.list(cluster);
            case EXPERIMENTS -> ExperimentListing.list(cluster, filter.jobId());
            case TRIALS -> ExperimentListing.trials(cluster, filter.jobId());
            case EVENTS -> LoadHistory.events(cluster);
        };
        return new Listing(all.rows().stream().filter(filter::allows).toList(), all.silent(), all.stores());
    }
}
