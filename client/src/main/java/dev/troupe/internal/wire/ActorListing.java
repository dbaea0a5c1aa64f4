package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The whereabouts of a named or detached actor.
 *
 * @param owner the job that runs it; null while a detached one waits for a job
 * @param place where it takes calls; null while it starts, and once it is dead
 * @param death why it is dead for good; null while it is not
 */
public record ActorListing(
        RefId actor,
        @Nullable JobId owner,
        int incarnation,
        int callRetries,
        @Nullable Place place,
        @Nullable String death) {
    public record Place(NodeId node, WorkerId worker, LeaseId lease, List<String> types) {}
}
