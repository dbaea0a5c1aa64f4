package dev.troupe.internal.wire;

import dev.troupe.Checkpointed;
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
    public record Place(NodeId node, WorkerId worker, LeaseId lease, List<String> types) {
        public boolean isCheckpointed() {
            return types.contains(Checkpointed.class.getName());
        }

        /** Returns whether the actor must not go on from a state that is older than its results. */
        public boolean needsLatestState() {
            return isCheckpointed() && !types.contains(Checkpointed.Lossy.class.getName());
        }
    }
}
