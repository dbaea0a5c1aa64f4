package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import org.jspecify.annotations.Nullable;

/** How an actor is, as far as this job knows. */
sealed interface ActorState {
    /** Its constructor waits for arguments or a lease; or it is another job's, and has yet to be found. */
    record Unplaced() implements ActorState {}

    record Constructing(JobLease lease) implements ActorState {}

    /** The only state in which calls are sent. */
    record Alive(JobLease lease) implements ActorState {}

    /** It is saving its state or stopping, to start again elsewhere. */
    record Moving(JobLease lease) implements ActorState {}

    /** It is dead for good, but its worker has more to say. */
    record Dying(Failure death, JobLease lease) implements ActorState {}

    record Dead(Failure death) implements ActorState {}

    default @Nullable JobLease lease() {
        return null;
    }

    default @Nullable Failure death() {
        return null;
    }
}
