package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a record adds to {@link ToJob.Listed} for some requests. */
public sealed interface RecordAnswer {
    /**
     * Where the shards of a kind of entities are.
     *
     * @param version of the kind's code
     * @param refusal why no host of that version can be had; null if one can
     * @param asker the version of the host that has reported; zero if it is none of the kind's, and must end
     * @param startedMs when the driver started that brought the asker's code; zero if that has been replaced
     */
    record Shards(
            int version,
            List<Assignment> assignments,
            @Nullable Site storage,
            @Nullable String refusal,
            int asker,
            long startedMs)
            implements RecordAnswer {}

    /**
     * One shard's host. The epoch grows with each host that it gets.
     *
     * @param host null while it has none, or is leaving it
     * @param place null while it has no host, or that starts. A host that it is leaving takes only the calls of hosts.
     * @param written whether it has had entities since the kind was last idle, so that its log must be there
     */
    record Assignment(
            long epoch, @Nullable RefId host, int version, ActorListing.@Nullable Place place, boolean written) {}

    /**
     * A cluster's storage.
     *
     * @param mark an object that shows that a directory is the heads' own; null for a bucket
     */
    record Site(String location, @Nullable String mark) {}

    /** An upgrade is over, and has succeeded unless there is a failure. */
    record Upgraded(@Nullable String failure) implements RecordAnswer {}
}
