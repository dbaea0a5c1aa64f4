package dev.troupe.internal.job;

import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One stream: its values from the first that the reader has not confirmed, and who waits at either end. */
final class JobStream {
    /** Its value is here if that is plain, and otherwise in an entry that it pins. */
    record Item(
            long digest,
            Payload.@Nullable Inline value,
            @Nullable RefEntry entry,
            long share) {}

    /** A producer waits until the values before this index are read. */
    record Room(long index, Consumer<JobReply> answer) {}

    final RefId id;
    final Deque<Item> items = new ArrayDeque<>();
    final Deque<Room> rooms = new ArrayDeque<>();
    Consumer<Outcome> onProducerEnd = _ -> {};

    /** The index of the first item, and the digest of all before it. */
    long base;

    long baseDigest;

    /** A reader may have seen the values before this, so a retry must emit the same. */
    long given;

    /** The first producer, if its task can run again. Its inputs are pinned. */
    @Nullable
    JobTask repeatable;

    /** Null while nothing produces. */
    @Nullable
    JobTask producer;

    /** The attempt whose values count, which is the one that was given this epoch. */
    @Nullable
    Attempt attempt;

    int epoch;

    /** Nothing comes after the items but this failure, if there is one. */
    boolean ended;

    @Nullable
    Failure failure;

    /** Its last reader has closed it, so the next needs a new producer. */
    boolean stopped;

    boolean closed;

    @Nullable
    RefId reader;

    /** The reader's process and its answer, while it waits. */
    @Nullable
    JobProcess waiter;

    Consumer<JobReply> answer = _ -> {};

    /** Null unless a durable job records its values, or has. */
    @Nullable
    DurableTask recordedAs;

    /** How many values are on their way to the storage. */
    int unrecorded;

    /** How many values the records have, if they stand in for the producer; otherwise -1. */
    long recordedCount = -1;

    boolean replaying;

    JobStream(RefId id) {
        this.id = id;
    }

    long end() {
        return base + items.size();
    }

    long endDigest() {
        return items.isEmpty() ? baseDigest : items.getLast().digest;
    }
}
