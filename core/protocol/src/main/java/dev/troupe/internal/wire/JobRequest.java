package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

public sealed interface JobRequest {
    /** Answered at once, which shows that the job has taken in all that was sent before. */
    record Echo() implements JobRequest {}

    /** Answered once the asker may submit more, or refused. It is named as its tasks and as its calls name it. */
    record Capacity(@Nullable AttemptId parent, @Nullable AttemptId caller) implements JobRequest {}

    /** Starts a named or detached actor, if its name is free. */
    record Claim(FromProcess.Spawn spawn) implements JobRequest {}

    record FindActor(String name, @Nullable AttemptId by) implements JobRequest {
        public FindActor(String name) {
            this(name, null);
        }
    }

    /** Kills a named actor, and is answered once the name is free. */
    record KillActor(RefId actor, String name) implements JobRequest {}

    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    record DefineKind(String kind, byte[] constructor, String site, Shape shape) implements JobRequest {}

    /** From a host of entities. It is answered with {@link JobReply.Assigned}, unless the host is to end. */
    record Hosting(String kind, ShardReport report) implements JobRequest {}

    /** An attempt is about to emit. It is answered with {@link JobReply.Resume}, unless the attempt no longer counts. */
    record OpenStream(RefId task) implements JobRequest {}

    /** Answered once all that the attempt has emitted is read, or with {@link JobReply.Halt}. */
    record StreamRoom(RefId task, int epoch) implements JobRequest {}

    /**
     * Asks for the next values of a stream, and says that those before are read.
     *
     * @param first the reader begins, and takes over from any other
     * @param digest of the values before
     * @param lost the next value has been lost since it was given
     */
    record TakeItems(RefId stream, RefId reader, boolean first, long from, long digest, boolean lost)
            implements JobRequest {}

    /** Passed on to the ledger. */
    record Inquire(Query query) implements JobRequest {}

    record Explain(RefId id) implements JobRequest {}

    /** Opens a group. One that is tied to the asking worker is closed if that is lost. */
    record OpenGroup(GroupSpec spec, boolean tied) implements JobRequest {
        public OpenGroup(GroupSpec spec) {
            this(spec, false);
        }
    }

    /** Has the driver put a cached task's results on its disk, before the task reports them. */
    record Keep(RefId task, List<Payload> results) implements JobRequest {}

    /** Adds what its node has to a cached task's key. Answered with {@link JobReply.Halt} if the task need not run. */
    record LookUp(RefId task, Map<String, String> node) implements JobRequest {}

    /** Says why the results of a cached task's attempt must not be kept. */
    record Withhold(RefId task, String why) implements JobRequest {}

    /** Has the start of a task recorded. Answered with {@link JobReply.Halt} if it is not to run. */
    record Starting(RefId task) implements JobRequest {}

    /** Has a recorded task's large results copied to the storage, before the task reports them. */
    record Shelve(RefId task, List<Payload.Stored> results) implements JobRequest {}

    /** A task's results cannot be recorded, as they contain an actor or a group. */
    record ReturnsHandle(RefId task) implements JobRequest {}

    record FindGroup(String name) implements JobRequest {}

    /** Answered once the group's name is free. */
    record CloseGroup(GroupAddress group) implements JobRequest {}

    /** Passed on to a trial's experiment. It is refused if the checkpoint cannot be fetched. */
    record Report(TrialUpdate.Report report) implements JobRequest {}
}
