package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The job's questions to the ledger and to workers, and its answers to the ledger's. */
final class Inquiries {
    private record Open(Query query, Consumer<Finding> then) {}

    private record Dump(Holder worker, Consumer<String> then) {}

    private final Job job;
    private final Map<Long, Open> toLedger = new LinkedHashMap<>();
    private final Map<Long, Dump> toWorkers = new LinkedHashMap<>();
    private long lastTicket;

    Inquiries(Job job) {
        this.job = job;
    }

    void askLedger(Query query, Consumer<Finding> then) {
        toLedger.put(++lastTicket, new Open(query, then));
        job.endpoint.tellLedger(new ToLedger.Inquire(lastTicket, query));
    }

    void declare() {
        toLedger.forEach((ticket, open) -> job.endpoint.tellLedger(new ToLedger.Inquire(ticket, open.query)));
    }

    void found(ToJob.Found found) {
        Open open = toLedger.remove(found.ticket());
        if (open != null) {
            open.then.accept(found.finding());
        }
    }

    void survey(ToJob.Survey survey) {
        // Tickets belong to one ledger, so a late answer must not go to the next.
        LedgerId asker = requireNonNull(job.endpoint.ledger());
        Consumer<Finding> answer = part -> job.endpoint.send(asker, new ToLedger.Surveyed(survey.ticket(), part));
        Explanations explanations = new Explanations(job);
        switch (survey.query()) {
            case Query.Objects _ ->
                answer.accept(new Finding.Objects(new Inspection(job).objects(), List.of(), List.of()));
            case Query.Works works ->
                answer.accept(
                        new Finding.Works(works.actors() ? explanations.actors() : explanations.tasks(), List.of()));
            case Query.Explain explain -> explanations.explain(explain.subject(), answer);
            case Query.Stack stack -> stack(explanations, stack.subject(), answer);
            default -> throw new IllegalArgumentException("a job cannot answer " + survey.query());
        }
    }

    private void stack(Explanations explanations, String subject, Consumer<Finding> answer) {
        Work work = explanations.find(subject);
        Lease lease = switch (work) {
            case Task task -> task.attempt == null ? null : task.attempt.lease;
            case Actor actor -> actor.lease;
            case null -> null;
        };
        if (work == null || lease == null) {
            explanations.explain(subject, answer);
            return;
        }
        String who = Explanations.subjectOf(work) + " in " + job.peers.describe(lease.worker);
        toWorkers.put(++lastTicket, new Dump(lease.worker, text -> answer.accept(new Finding.Stack(who, text))));
        job.peers.tell(lease.worker, new ToProcess.Dump(lastTicket, lease.id, work.id));
    }

    void dumped(long ticket, String text) {
        Dump dump = toWorkers.remove(ticket);
        if (dump != null) {
            dump.then.accept(text);
        }
    }

    void workerLost(Holder worker) {
        toWorkers.entrySet().stream()
                .filter(each -> each.getValue().worker.equals(worker))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(ticket -> dumped(ticket, "Its worker has just been lost.\n"));
    }
}
