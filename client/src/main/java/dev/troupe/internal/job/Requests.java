package dev.troupe.internal.job;

import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The job's requests to records, each repeated until it is answered. */
final class Requests {
    private static final long REPEAT_MS = 300;

    private final Job job;

    /** One request to a record at a time, so that ending something and claiming its name anew cannot change places. */
    private final Map<RecordId, Deque<Request>> queues = new LinkedHashMap<>();

    private long lastNumber;

    private static final class Request {
        final ToRecord.Request message;
        final Consumer<ToJob.Listed> then;
        long repeatAtMs;

        Request(ToRecord.Request message, Consumer<ToJob.Listed> then) {
            this.message = message;
            this.then = then;
        }
    }

    Requests(Job job) {
        this.job = job;
    }

    void ask(RecordId record, ToRecord.Change change, Consumer<ToJob.Listed> then) {
        Deque<Request> queue = queues.computeIfAbsent(record, _ -> new ArrayDeque<>());
        queue.add(new Request(new ToRecord.Request(++lastNumber, change), then));
        if (queue.size() == 1) {
            post(record, queue.element());
        }
    }

    private void post(RecordId record, Request request) {
        request.repeatAtMs = job.nowMs + REPEAT_MS;
        job.endpoint.post(record, null, request.message);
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

    void tick() {
        queues.forEach((record, queue) -> {
            if (job.nowMs >= queue.element().repeatAtMs) {
                post(record, queue.element());
            }
        });
    }

    boolean busy() {
        return !queues.isEmpty();
    }
}
