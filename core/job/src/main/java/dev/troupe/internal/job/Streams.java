package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.StreamItem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes streams' values from their producers to their readers. A value is kept until its reader asks for a later one, and a
 * producer is held back by what is kept. Each attempt is told how many values have been seen, with their digest, and emits only
 * what follows. A reader that needs values which are gone, as it is a retry or they were lost, gets a new producer.
 */
final class Streams {
    /** The origin of the ids that are minted here, which no process has. */
    private static final long ORIGIN = -3;

    private static final int REPLAYED_AT_ONCE = 128;
    private static final Failure CLOSED = new Failure(Failure.Kind.CANCELLED, "the stream was closed");
    private static final Failure TAKEN =
            new Failure(Failure.Kind.CANCELLED, "the stream has one reader at a time, and another has begun");

    private final JobPeers peers;
    private final RefGraph refs;
    private final TaskLifecycle tasks;
    private final Map<RefId, JobStream> table = new HashMap<>();
    private final Map<RefId, JobStream> byProducer = new HashMap<>();

    /** Those whose reader has something to be told. It is told at the flush, so that values that came together go together. */
    private final SequencedSet<JobStream> stirred = new LinkedHashSet<>();

    private long lastNumber;

    Streams(JobPeers peers, RefGraph refs, TaskLifecycle tasks) {
        this.peers = peers;
        this.refs = refs;
        this.tasks = tasks;
    }

    /** Returns the first of two ids. */
    private RefId mint() {
        lastNumber += 2;
        return new RefId(peers.job.value(), ORIGIN, lastNumber);
    }

    /** Takes a task or a call that has just been submitted. */
    void openIfOne(RefId id, @Nullable Invocation invocation) {
        if (invocation == null || invocation.form() != Invocation.Form.STREAM) {
            return;
        }
        RefEntry entry = requireNonNull(refs.find(id));
        JobStream stream = new JobStream(id);
        table.put(id, stream);
        entry.endStream = () -> release(stream);
        stream.onProducerEnd = outcome -> producerEnded(stream, outcome);
        JobTask task = refs.unfinishedProducer(id);
        if (task == null) {
            producerEnded(stream, requireNonNull(entry.outcome));
            return;
        }
        produce(stream, task);
        stream.recordedAs = task.durability == null ? null : task.durability.task;
        if (task.isRepeatable()) {
            stream.repeatable = task;
            task.inputs().forEach(refs::pin);
        }
    }

    private void produce(JobStream stream, JobTask task) {
        stream.producer = task;
        task.stream = stream;
        byProducer.put(task.id, stream);
    }

    /** Returns the task that was producing, if any. */
    private @Nullable JobTask detach(JobStream stream) {
        JobTask task = stream.producer;
        if (task != null) {
            task.stream = null;
            byProducer.remove(task.id);
        }
        stream.producer = null;
        halt(stream);
        return task;
    }

    private static void halt(JobStream stream) {
        stream.attempt = null;
        stream.epoch++;
        stream.replaying = false;
        stream.rooms.forEach(room -> room.answer().accept(new JobReply.Halt()));
        stream.rooms.clear();
    }

    private void producerEnded(JobStream stream, Outcome outcome) {
        boolean replayed = stream.attempt == null && outcome instanceof Payload;
        var _ = detach(stream);
        stream.recordedCount = replayed ? StreamRecords.numberIn(outcome) : -1;
        stream.ended = !replayed;
        stream.failure = outcome instanceof Failure failure ? failure : null;
        stirred.add(stream);
    }

    JobReply resume(@Nullable Attempt attempt) {
        JobStream stream = attempt == null ? null : attempt.task.stream;
        if (stream == null) {
            return new JobReply.Halt();
        }
        halt(stream);
        stream.attempt = attempt;
        while (stream.end() > Math.max(stream.given, stream.base)) {
            drop(stream.items.removeLast());
        }
        tasks.durable().noteAwaited(requireNonNull(stream.producer));
        return new JobReply.Resume(stream.epoch, stream.end(), stream.endDigest());
    }

    private @Nullable JobStream current(RefId task, int epoch) {
        JobStream stream = byProducer.get(task);
        return stream != null && stream.epoch == epoch && stream.attempt != null && stream.attempt.isCurrent()
                ? stream
                : null;
    }

    void emitted(FromProcess.Emitted news) {
        JobStream stream = current(news.task(), news.epoch());
        Payload value = news.value();
        if (stream == null) {
            refs.discard(value);
            return;
        }
        RefEntry entry = null;
        if (!(value instanceof Payload.Inline && value.refs().isEmpty())) {
            entry = refs.createPinned(mint(), "it is a value of a stream, which has been read");
            refs.publish(entry, value);
        }
        stream.items.add(new JobStream.Item(
                news.digest(), entry == null ? (Payload.Inline) value : null, entry, StreamItem.shareOf(value)));
        stirred.add(stream);
        Durability durability = requireNonNull(stream.producer).durability;
        if (durability != null) {
            durability.mustRepeat |= !news.lasting() || (entry != null && !(entry.outcome instanceof Payload));
            if (!durability.mustRepeat) {
                stream.unrecorded++;
                tasks.durable()
                        .streamRecords()
                        .record(durability.task, stream.end() - 1, mint(), stream.items.getLast(), () -> {
                            stream.unrecorded--;
                            makeRoom(stream);
                        });
            }
        }
    }

    void awaitRoom(JobRequest.StreamRoom request, Consumer<JobReply> answer) {
        JobStream stream = current(request.task(), request.epoch());
        if (stream == null) {
            answer.accept(new JobReply.Halt());
        } else {
            stream.rooms.add(new JobStream.Room(stream.end(), answer));
            makeRoom(stream);
        }
    }

    private static void makeRoom(JobStream stream) {
        while (!stream.rooms.isEmpty()
                && stream.rooms.element().index() <= Math.min(stream.base, stream.end() - stream.unrecorded)) {
            stream.rooms.remove().answer().accept(new JobReply.Done());
        }
    }

    private void drop(JobStream.Item item) {
        if (item.entry() != null) {
            refs.unpinAll(List.of(item.entry()));
        }
    }

    void take(JobProcess from, JobRequest.TakeItems request, Consumer<JobReply> answer) {
        JobStream stream = table.get(request.stream());
        if (stream == null
                || stream.closed
                || !(request.first() || request.reader().equals(stream.reader))) {
            answer.accept(new JobReply.Items(List.of(), stream == null || stream.closed ? CLOSED : TAKEN));
            return;
        }
        tell(stream, List.of(), TAKEN);
        stream.reader = request.reader();
        stream.waiter = from;
        stream.answer = answer;
        if (request.lost() || stream.stopped || request.from() < stream.base || request.from() > stream.end()) {
            rewind(stream, request);
        }
        for (; stream.base < request.from(); stream.base++) {
            stream.baseDigest = stream.items.element().digest();
            drop(stream.items.remove());
        }
        makeRoom(stream);
        stirred.add(stream);
    }

    private void stop(JobStream stream) {
        JobTask task = detach(stream);
        if (task != null) {
            tasks.cancel(task.id);
        }
        stream.items.forEach(this::drop);
        stream.items.clear();
        stream.stopped = true;
    }

    private void rewind(JobStream stream, JobRequest.TakeItems request) {
        stop(stream);
        stream.stopped = false;
        stream.base = request.from();
        stream.given = request.from();
        stream.baseDigest = request.digest();
        stream.ended = false;
        stream.failure = null;
        if (stream.recordedCount < 0 || request.lost()) {
            produceAgain(stream, request.lost() ? "has been lost" : "has been taken by an earlier reader");
        }
    }

    private void produceAgain(JobStream stream, String why) {
        JobTask first = stream.repeatable;
        stream.recordedCount = -1;
        if (first == null) {
            stream.ended = true;
            stream.failure = new Failure(
                    Failure.Kind.OBJECT_LOST,
                    "value " + stream.end() + " of stream " + stream.id + " " + why
                            + ", and only a task with retries can emit it again");
            return;
        }
        JobTask task = tasks.create(peers.driver, mint(), first.invocation, 1, first.options, null);
        task.results.getFirst().submitter = null;
        task.depth = first.depth;
        refs.release(peers.driver, task.id, 1);
        produce(stream, task);
        tasks.queueWhenReady(task, true);
    }

    private void replay(JobStream stream) {
        int epoch = stream.epoch;
        long until = Math.min(stream.recordedCount, stream.end() + REPLAYED_AT_ONCE);
        stream.replaying = true;
        for (long index = stream.end(); index < until; index++) {
            tasks.durable().streamRecords().find(requireNonNull(stream.recordedAs), index, mint(), item -> {
                if (epoch != stream.epoch) {
                    Optional.ofNullable(item).ifPresent(this::drop);
                    return;
                } else if (item == null) {
                    halt(stream);
                    produceAgain(stream, "is not in the job's records");
                } else {
                    stream.items.add(item);
                    stream.replaying = stream.end() < until;
                }
                stirred.add(stream);
            });
        }
    }

    private static void tell(JobStream stream, List<StreamItem> items, @Nullable Failure failure) {
        if (stream.waiter != null) {
            stream.waiter = null;
            stream.answer.accept(new JobReply.Items(items, failure));
        }
    }

    /** Returns whether there was anything to look at. */
    boolean flush() {
        boolean any = !stirred.isEmpty();
        while (!stirred.isEmpty()) {
            JobStream stream = stirred.removeFirst();
            JobProcess reader = stream.waiter;
            if (reader == null) {
                continue;
            }
            if (!stream.items.isEmpty()) {
                tell(stream, give(stream, reader), null);
            } else if (stream.ended || stream.end() == stream.recordedCount) {
                tell(stream, List.of(), stream.failure);
            } else if (stream.recordedCount >= 0 && !stream.replaying) {
                replay(stream);
            }
        }
        return any;
    }

    private static List<StreamItem> give(JobStream stream, JobProcess reader) {
        List<StreamItem> batch = new ArrayList<>();
        long share = 0;
        for (Iterator<JobStream.Item> each = stream.items.iterator();
                each.hasNext() && share < StreamItem.HALF_WINDOW; ) {
            JobStream.Item item = each.next();
            RefEntry entry = item.entry();
            if (entry != null) {
                RefGraph.addHolds(List.of(entry), reader);
            }
            batch.add(new StreamItem(item.digest(), item.value(), entry == null ? null : entry.id));
            share += item.share();
        }
        stream.given = Math.max(stream.given, stream.base + batch.size());
        return batch;
    }

    void close(FromProcess.CloseStream order) {
        JobStream stream = table.get(order.stream());
        if (stream != null
                && (order.reader() == null
                        || stream.reader == null
                        || order.reader().equals(stream.reader))) {
            stream.closed |= order.reader() == null;
            tell(stream, List.of(), CLOSED);
            stop(stream);
        }
    }

    private void release(JobStream stream) {
        table.remove(stream.id);
        tell(stream, List.of(), CLOSED);
        stop(stream);
        if (stream.repeatable != null) {
            refs.unpinAll(stream.repeatable.inputs());
        }
    }
}
