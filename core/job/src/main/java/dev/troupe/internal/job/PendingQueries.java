package dev.troupe.internal.job;

import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The job's questions to the ledger and to workers. */
final class PendingQueries {
    private record Open(Query query, Consumer<QueryResult> then) {}

    private record Dump(JobProcess worker, Consumer<FromProcess.Dumped> then) {}

    private final JobPeers peers;
    private final Map<Long, Open> toLedger = new LinkedHashMap<>();
    private final Map<Long, Dump> toWorkers = new LinkedHashMap<>();
    private long lastTicket;

    PendingQueries(JobPeers peers) {
        this.peers = peers;
    }

    void askLedger(Query query, Consumer<QueryResult> then) {
        toLedger.put(++lastTicket, new Open(query, then));
        peers.tellLedger(new ToLedger.Inquire(lastTicket, query));
    }

    void resend() {
        toLedger.forEach((ticket, open) -> peers.tellLedger(new ToLedger.Inquire(ticket, open.query)));
    }

    void found(ToJob.Found found) {
        Open open = toLedger.remove(found.ticket());
        if (open != null) {
            open.then.accept(found.finding());
        }
    }

    void askForStack(JobLease lease, RefId work, int seconds, Consumer<FromProcess.Dumped> then) {
        toWorkers.put(++lastTicket, new Dump(lease.worker, then));
        peers.tell(lease.worker, new ToProcess.Dump(lastTicket, lease.id, work, seconds));
    }

    void dumped(FromProcess.Dumped answer) {
        Dump dump = toWorkers.remove(answer.ticket());
        if (dump != null) {
            dump.then.accept(answer);
        }
    }

    void workerLost(JobProcess worker) {
        toWorkers.entrySet().stream()
                .filter(each -> each.getValue().worker.equals(worker))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(ticket -> dumped(new FromProcess.Dumped(ticket, "Its worker has just been lost.\n")));
    }
}
