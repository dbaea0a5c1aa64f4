package dev.troupe.internal.wire;

import java.util.List;

/** The answer to a {@link Question}. */
public sealed interface Reply {
    record Done() implements Reply {}

    record Refused(String reason) implements Reply {}

    /** The cluster cannot do it now. */
    record Unavailable(String reason) implements Reply {}

    record Found(RefId actor, List<String> types) implements Reply {}

    record FoundGroup(GroupSpec spec) implements Reply {}

    record Informed(Finding finding) implements Reply {}

    /**
     * Has a cached function's node add these files to its key, and ask again.
     *
     * @param remembers whether the function sets static fields, which outlast it
     */
    record Survey(List<String> read, List<String> written, boolean remembers) implements Reply {}

    /** The trial or the task that has asked is not to go on. */
    record Halt() implements Reply {}
}
