package dev.troupe.internal.job;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The job's requests to records, each repeated until it is answered. */
final class RecordRequests {
    private static final long REPEAT_MS = 300;

    /** A caller is told after this many refusals, which is about three seconds, so that a brief trouble fails nothing. */
    static final int MOST_REFUSALS = 10;

    private final EventLoop loop;
    private final JobPeers peers;

    /** One request to a record at a time, so that ending something and claiming its name anew cannot change places. */
    private final Map<RecordId, Deque<Request>> queues = new LinkedHashMap<>();

    private long lastNumber;

    private static final class Request {
        final ToRecord.Request message;
        final Consumer<ToJob.Listed> then;
        final @Nullable Consumer<JobReply> caller;
        long repeatAtMs;
        int refusals;

        Request(ToRecord.Request message, Consumer<ToJob.Listed> then, @Nullable Consumer<JobReply> caller) {
            this.message = message;
            this.caller = caller;
            this.then = then;
        }
    }

    RecordRequests(EventLoop loop, JobPeers peers) {
        this.loop = loop;
        this.peers = peers;
    }

    void askOfActor(
            String name,
            ToRecord.Change change,
            @Nullable Consumer<JobReply> caller,
            Consumer<@Nullable ActorListing> then) {
        ask(RecordId.ofActor(name), change, caller, listed -> then.accept(listed.listing()));
    }

    /** Asks for a caller who waits. If the journal takes no writes, that caller is told why, and {@code then} never runs. */
    void ask(
            RecordId record, ToRecord.Change change, @Nullable Consumer<JobReply> caller, Consumer<ToJob.Listed> then) {
        Deque<Request> queue = queues.computeIfAbsent(record, _ -> new ArrayDeque<>());
        queue.add(new Request(new ToRecord.Request(++lastNumber, change), then, caller));
        if (queue.size() == 1) {
            post(record, queue.element());
        }
    }

    private void post(RecordId record, Request request) {
        request.repeatAtMs = loop.nowMs + REPEAT_MS;
        peers.post(record, request.message);
    }

    void answered(RecordId record, ToJob.Listed answer) {
        Deque<Request> queue = queues.get(record);
        if (queue == null || queue.element().message.number() != answer.request()) {
            return;
        }
        Request answered = queue.remove();
        if (queue.isEmpty()) {
            queues.remove(record);
        } else {
            post(record, queue.element());
        }
        answered.then.accept(answer);
    }

    void refused(RecordId record, String reason) {
        Deque<Request> queue = queues.get(record);
        if (queue == null) {
            return;
        }
        List<Consumer<JobReply>> callers = new ArrayList<>();
        for (int left = queue.size(); left > 0; left--) {
            Request request = queue.remove();
            if (++request.refusals < MOST_REFUSALS || request.caller == null) {
                queue.add(request);
            } else {
                callers.add(request.caller);
                leftOver(request.message.change()).ifPresent(change -> {
                    Request rest = new Request(new ToRecord.Request(++lastNumber, change), _ -> {}, null);
                    rest.refusals = request.refusals;
                    queue.add(rest);
                });
            }
        }
        if (queue.isEmpty()) {
            queues.remove(record);
        }
        callers.forEach(caller -> caller.accept(new JobReply.Unavailable(reason)));
    }

    /** What is still to be done for a request that has failed. One that makes something may be the write that waits. */
    private static Optional<ToRecord.Change> leftOver(ToRecord.Change change) {
        return switch (change) {
            case ToRecord.Claim claim -> Optional.of(new ToRecord.Kill(claim.actor()));
            case ToRecord.Open open ->
                Optional.of(new ToRecord.Close(open.spec().address().id()));
            case ToRecord.Look _, ToRecord.Define _ -> Optional.empty();
            default -> Optional.of(change);
        };
    }

    /** Returns whether the job's end should wait, which it does not for a journal that takes no writes. */
    boolean expectsAnswers() {
        return queues.values().stream().anyMatch(queue -> queue.element().refusals < MOST_REFUSALS);
    }

    void tick() {
        queues.forEach((record, queue) -> {
            if (loop.nowMs >= queue.element().repeatAtMs) {
                post(record, queue.element());
            }
        });
    }

    boolean busy() {
        return !queues.isEmpty();
    }
}
