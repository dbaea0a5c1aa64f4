package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.results.ResultKeeper;
import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.StreamItem;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Records a stream's values in a durable job, each as a child of the producer that has the value and its digest as results. */
record StreamRecords(ResultKeeper keeper, RefGraph refs) {
    /** No other child has this round. */
    private static final int ROUND = -1;

    static Payload.Inline payloadOf(long number) {
        return new Payload.Inline(BigInteger.valueOf(number).toByteArray(), List.of());
    }

    static long numberIn(@Nullable Outcome outcome) {
        return new BigInteger(((Payload.Inline) requireNonNull(outcome)).bytes()).longValue();
    }

    private static DurableTask childOf(DurableTask producer, long index, RefId id) {
        return new DurableTask(
                id,
                new DurableTask.Scope(producer, ROUND),
                producer.invocation,
                producer.profile,
                new DurableTask.Marks("value " + index, Constraints.NONE),
                2,
                producer.arguments,
                producer.captures,
                producer.after);
    }

    /** The id and the one after it must be fresh. */
    void record(DurableTask producer, long index, RefId id, JobStream.Item item, Runnable then) {
        ValueNote value = new ValueNote(id);
        ValueNote digest = new ValueNote(id.plus(1));
        List<RefEntry> large = Stream.ofNullable(item.entry()).toList();
        large.forEach(refs::pin);
        value.outcome = large.isEmpty() ? item.value() : refs.outcomeOf(large.getFirst());
        digest.outcome = payloadOf(item.digest());
        keeper.record(childOf(producer, index, id), List.of(value, digest), () -> {
            refs.unpinAll(large);
            then.run();
        });
    }

    /** Answers with null if the value is not recorded. */
    void find(DurableTask producer, long index, RefId id, Consumer<JobStream.@Nullable Item> then) {
        keeper.lookUp(childOf(producer, index, id), true, lookup -> {
            if (!(lookup instanceof ResultKeeper.Found found)) {
                then.accept(null);
                return;
            }
            Payload value = (Payload) requireNonNull(found.results().getFirst().outcome);
            long digest = numberIn(found.results().getLast().outcome);
            if (value instanceof Payload.Inline plain) {
                then.accept(new JobStream.Item(digest, plain, null, StreamItem.shareOf(value)));
                return;
            }
            RefEntry entry = refs.createPinned(id, "it was recorded by an earlier attempt");
            new ValueNotes(refs).of(entry).shelf = found.results().getFirst().shelf;
            refs.publish(entry, value);
            then.accept(new JobStream.Item(digest, null, entry, StreamItem.shareOf(value)));
        });
    }
}
