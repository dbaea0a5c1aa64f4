package dev.troupe.internal.records;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.RefId;
import org.jspecify.annotations.Nullable;

/**
 * One JVM that hosts shards of a kind. It is never restarted: another takes its place.
 *
 * @param node the name of the node that it was ordered to; null if any would do
 * @param job null until one has been started for it
 * @param place null until it takes calls
 */
public record KindHost(
        RefId actor,
        int version,
        @Nullable String node,
        @Nullable JobId job,
        ActorListing.@Nullable Place place) {}
