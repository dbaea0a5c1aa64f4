package dev.troupe.internal.wire;

import java.util.List;

public sealed interface JobReply {
    record Done() implements JobReply {}

    record Refused(String reason) implements JobReply {}

    /** The cluster cannot do it now. */
    record Unavailable(String reason) implements JobReply {}

    record Found(RefId actor, List<String> types) implements JobReply {}

    record FoundGroup(GroupSpec spec) implements JobReply {}

    record Informed(QueryResult finding) implements JobReply {}

    /**
     * Has a cached function's node add these files to its key, and ask again.
     *
     * @param remembers whether the function sets static fields, which outlast it
     */
    record Survey(List<String> read, List<String> written, boolean remembers) implements JobReply {}

    /** The trial or the task that has asked is not to go on. */
    record Halt() implements JobReply {}
}
