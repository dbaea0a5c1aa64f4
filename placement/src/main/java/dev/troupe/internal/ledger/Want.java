package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Shape;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One job's demand for one shape, and how much of it is met. */
final class Want {
    final JobBook job;
    final Shape shape;
    int wanted;
    int held;
    int depth;
    List<NodeId> near = List.of();

    /** Why no node could hold it; null if one could. */
    @Nullable
    String unfit;

    /** When to give up waiting for a node that could; zero once the job has been told. */
    long hopeEndsMs;

    Want(JobBook job, Shape shape) {
        this.job = job;
        this.shape = shape;
    }

    int unmet() {
        return Math.max(0, wanted - held);
    }
}
