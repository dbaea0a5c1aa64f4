package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.KindDefinition;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A kind of entities as a job that calls it knows it: a lane to each shard, and where that shard is. */
final class CalledKind extends Callee {
    final List<EntityLane> lanes = IntStream.range(0, EntityCall.SHARDS)
            .mapToObj(shard -> new EntityLane(this, shard))
            .toList();

    /** The last definition that this job has given it. That is not given again, so that two jobs cannot take it from each other for ever. */
    @Nullable
    KindDefinition defined;

    /** A host's calls go to a shard that is closing too, which may be waiting for them. */
    final boolean calledByHost;

    /** Calls go only to hosts of this version of the code, or a later one. */
    int leastVersion;

    boolean asking;
    long askAtMs;

    CalledKind(JobId job, String kind, boolean calledByHost) {
        super(new RefId(job.value(), 0, 0), kind, 1, new Shape(Amounts.NONE, true, JvmProfile.SHARED), 0);
        this.calledByHost = calledByHost;
    }

    RecordId record() {
        return RecordId.ofEntities(requireNonNull(name));
    }

    @Override
    String label() {
        return "entities " + name;
    }

    @Override
    String describe() {
        return label();
    }
}
