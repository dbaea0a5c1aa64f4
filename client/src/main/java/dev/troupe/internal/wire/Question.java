package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a process asks its job, and waits for. */
public sealed interface Question {
    /** Answered at once, which shows that the job has taken in all that was sent before. */
    record Echo() implements Question {}

    /** Answered once the asker may submit more, or refused. It is named as its tasks and as its calls name it. */
    record Room(@Nullable AttemptId parent, @Nullable AttemptId caller) implements Question {}

    /** Starts a named or detached actor, if its name is free. */
    record Claim(FromProcess.Spawn spawn) implements Question {}

    record FindActor(String name) implements Question {}

    /** Kills a named actor, and is answered once the name is free. */
    record KillActor(RefId actor, String name) implements Question {}

    /** Passed on to the ledger. */
    record Inquire(Query query) implements Question {}

    record Explain(RefId id) implements Question {}

    /** Opens a group. One that is tied to the asking worker is closed if that is lost. */
    record OpenGroup(GroupSpec spec, boolean tied) implements Question {
        public OpenGroup(GroupSpec spec) {
            this(spec, false);
        }
    }

    /** Has the driver put a cached task's results on its disk, before the task reports them. */
    record Keep(RefId task, List<Payload> results) implements Question {}

    /** Adds what its node has to a cached task's key. Answered with {@link Reply.Halt} if the task need not run. */
    record LookUp(RefId task, Map<String, String> node) implements Question {}

    /** Says why the results of a cached task's attempt must not be kept. */
    record Withhold(RefId task, String why) implements Question {}

    record FindGroup(String name) implements Question {}

    /** Answered once the group's name is free. */
    record CloseGroup(GroupAddress group) implements Question {}

    /** Passed on to a trial's experiment. It is refused if the checkpoint cannot be fetched. */
    record Report(TrialNews.Report report) implements Question {}
}
