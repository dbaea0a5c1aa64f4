package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface JobReply {
    record Done() implements JobReply {}

    record Refused(String reason) implements JobReply {}

    /** The cluster cannot do it now. */
    record Unavailable(String reason) implements JobReply {}

    record Found(RefId actor, List<String> types) implements JobReply {}

    record Assigned(RecordAnswer.Shards shards) implements JobReply {}

    /** The first so many values have been emitted before, and must have this digest. */
    record Resume(int epoch, long skip, long digest) implements JobReply {}

    /** With none, the stream has ended, in a failure unless that is null. */
    record Items(List<StreamItem> items, @Nullable Failure failure) implements JobReply {}

    record FoundGroup(GroupSpec spec) implements JobReply {}

    record Informed(QueryResult finding) implements JobReply {}

    /**
     * Has a cached task's node add these files to its key, and ask again. For a command, they are the names of its last key's parts.
     *
     * @param remembers whether the function sets static fields, which outlast it
     */
    record Survey(List<String> read, List<String> written, boolean remembers) implements JobReply {}

    /** The trial or the task that has asked is not to go on. */
    record Halt() implements JobReply {}
}
