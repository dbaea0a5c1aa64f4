package dev.troupe.internal.entity.core;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Outcome;
import org.jspecify.annotations.Nullable;

/** What a shard's log holds. Times are the shard's age, which grows only while a host has it open. */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
public sealed interface ShardRecord {
    /** An entity's state, or null once it is deleted. */
    record State(String key, byte @Nullable [] json) implements ShardRecord {}

    /** The outcome of a request. A value is in the format of states, as other code may ask for it. */
    record Remembered(String key, String request, long untilMs, Outcome outcome) implements ShardRecord {}

    /** The outcome of a job's call, until the job is known to have it. */
    record Answered(long job, long number, Outcome outcome) implements ShardRecord {}

    /** A job has the outcomes of all its calls before this number, so none of them may run. */
    record Floor(long job, long number, long atMs) implements ShardRecord {}

    /**
     * A call that the next host must see through: one to an entity here that has begun to call others, or one that an entity here has made.
     *
     * @param order its place among those of the shard
     * @param key the entity here
     * @param code a digest of its function's body, as the function is known by a name that other code may use for another
     * @param begun who has sent it, if it is a call to the entity here
     */
    record Unfinished(
            long order,
            String key,
            EntityCall call,
            String code,
            @Nullable Begun begun) implements ShardRecord {}

    /** The calls that it makes have request ids which begin with this id, in each of its runs. */
    record Begun(String id, long job, long number, int runs) {}

    record Finished(long order) implements ShardRecord {}
}
