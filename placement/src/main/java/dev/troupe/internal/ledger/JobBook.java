package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Hosting;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Route;
import dev.troupe.internal.wire.Shape;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the ledger knows of one job. */
final class JobBook {
    final JobId id;
    final Map<Shape, Want> wants = new LinkedHashMap<>();

    /** The records that want to hear of its end. */
    final Set<RecordId> followers = new LinkedHashSet<>();

    /** Null until it has registered. */
    @Nullable
    Route route;

    boolean movable = true;

    /** The last attachment that a node has reported closed. */
    int lastDetached = -1;

    /** The detached actor for which the job is still to be started. */
    @Nullable
    Hosting unstarted;

    int leases;

    JobBook(JobId id) {
        this.id = id;
    }

    Want want(Shape shape) {
        return wants.computeIfAbsent(shape, _ -> new Want(this, shape));
    }

    boolean isAttached() {
        return route != null && route.attachment() > lastDetached;
    }
}
