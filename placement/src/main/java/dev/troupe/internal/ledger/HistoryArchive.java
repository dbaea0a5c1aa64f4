package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** Carries ended jobs' histories to their records, and back to a new ledger. Each request is repeated until it is answered. */
final class HistoryArchive {
    static final long REPEAT_MS = 1000;

    /** Few enough not to hold up the live records, which a new head is recovering too. */
    private static final int AT_ONCE = 8;

    private final Ledger ledger;
    private final SequencedMap<JobId, Request> saves = new LinkedHashMap<>();
    private final Map<JobId, Request> recalls = new LinkedHashMap<>();

    private static final class Request {
        final ToRecord message;
        long dueMs = Long.MIN_VALUE;

        Request(ToRecord message) {
            this.message = message;
        }
    }

    HistoryArchive(Ledger ledger) {
        this.ledger = ledger;
    }

    void save(QueryResult.JobRow history, String reason) {
        // An embedded cluster has no other head, and its journal is in the user's heap.
        if (!ledger.outlook.closed()) {
            saves.put(history.job(), new Request(new ToRecord.Archive(reason, history)));
        }
        if (saves.size() > JobHistories.ENDED) {
            saves.pollFirstEntry();
        }
    }

    void saved(JobId job) {
        saves.remove(job);
    }

    void recall(List<JobId> latestFirst) {
        latestFirst.stream()
                .limit(JobHistories.ENDED)
                .forEach(job -> recalls.put(job, new Request(new ToRecord.Recall())));
    }

    void recalled(ToLedger.Recalled answer) {
        if (recalls.remove(answer.job()) != null && answer.history() != null) {
            ledger.histories.restore(answer.history());
        }
    }

    boolean isRecalling() {
        return !recalls.isEmpty();
    }

    void flush() {
        if (busy()) {
            post(saves);
            post(recalls);
        }
    }

    private void post(Map<JobId, Request> requests) {
        requests.entrySet().stream().limit(AT_ONCE).forEach(each -> {
            Request request = each.getValue();
            if (ledger.nowMs >= request.dueMs) {
                request.dueMs = ledger.nowMs + REPEAT_MS;
                ledger.endpoint.post(RecordId.of(each.getKey()), null, request.message);
            }
        });
    }

    boolean busy() {
        return !saves.isEmpty() || !recalls.isEmpty();
    }
}
