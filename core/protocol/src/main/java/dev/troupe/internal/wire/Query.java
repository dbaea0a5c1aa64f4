package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

/** A question about the cluster. The ledger answers it, after asking jobs and nodes if need be. */
public sealed interface Query {
    record Status() implements Query {}

    record Objects() implements Query {}

    /** Lists the actors, or else the tasks and calls, that have not ended. */
    record Works(boolean actors) implements Query {}

    record Groups() implements Query {}

    record Kinds() implements Query {}

    record Jobs() implements Query {}

    record Where(BundleId bundle) implements Query {}

    /** Asks why the asking job has no further lease of a shape. */
    record Shortage(Shape shape) implements Query {}

    /** Asks what a task, an actor or a group is waiting for. The subject is its id or its name. */
    record Explain(String subject) implements Query {}

    /** With some seconds, it asks for a recording of the subject's JVM instead. */
    record Stack(String subject, int seconds) implements Query {
        public Stack(String subject) {
            this(subject, 0);
        }
    }

    record Events() implements Query {}

    /** Adds an event, and is answered with no events. */
    record Note(ClusterEvent.Kind kind, String subject, String reason) implements Query {}

    /** Asks for the events after the first so many that this ledger has had, and is answered once there are any. */
    record News(@Nullable LedgerId ledger, long seen) implements Query {}

    /** Asks for the counts of one job or of all, and with them for one more part of their histories. */
    record Histories(@Nullable JobId job, Part part) implements Query {}

    enum Part {
        NONE,
        SPANS,
        FAULTS_AND_OUTPUT,
        EXPERIMENTS
    }

    record Load() implements Query {}

    /** As {@link Objects}, but for the stores' totals alone. */
    record Stores() implements Query {}

    /** Has each node measure what it really uses. */
    record Use() implements Query {}

    /** Removes a node, and is answered once it has gone or has refused. */
    record Remove(NodeId node, long graceMs) implements Query {}

    /**
     * Saves and stops the detached actors before the cluster stops, and is answered as a removal is.
     *
     * @param force if not, it is refused, and ends no actor, unless every state that can be saved is with the heads
     */
    record Stop(long graceMs, boolean force) implements Query {}

    /** Declares down an unreachable member. The asked node does this itself, as it may be why there is no ledger. */
    record Down(String address) implements Query {}
}
