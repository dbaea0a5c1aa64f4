package dev.troupe.internal.wire;

/** What a process asks its job, and waits for. */
public sealed interface Question {
    /** Answered at once, which shows that the job has taken in all that was sent before. */
    record Echo() implements Question {}

    /** Starts a named or detached actor, if its name is free. */
    record Claim(FromProcess.Spawn spawn) implements Question {}

    record FindActor(String name) implements Question {}

    /** Kills a named actor, and is answered once the name is free. */
    record KillActor(RefId actor, String name) implements Question {}

    /** Passed on to the ledger. */
    record Inquire(Query query) implements Question {}

    record Explain(RefId id) implements Question {}

    record OpenGroup(GroupSpec spec) implements Question {}

    record FindGroup(String name) implements Question {}

    /** Answered once the group's name is free. */
    record CloseGroup(GroupAddress group) implements Question {}
}
