package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Answers questions about the cluster, from the ledger's own books or by asking every job and node. */
final class Inquiries {
    /** How long an answer waits for those who have not spoken. */
    static final long PATIENCE_MS = 5000;

    private final Endpoint endpoint;
    private final Members members;
    private final Jobs jobs;
    private final Grants grants;
    private final Map<Long, Inquiry> open = new LinkedHashMap<>();
    private long lastTicket;

    private record Inquiry(
            Address asker,
            ToLedger.Inquire question,
            long deadlineMs,
            Map<Address, String> silent,
            List<Finding.Objects> parts) {}

    Inquiries(Endpoint endpoint, Members members, Jobs jobs, Grants grants) {
        this.endpoint = endpoint;
        this.members = members;
        this.jobs = jobs;
        this.grants = grants;
    }

    void inquire(Address asker, ToLedger.Inquire question, long nowMs) {
        long ticket = ++lastTicket;
        Map<Address, String> asked = new LinkedHashMap<>();
        if (question.topic() == Finding.Topic.OBJECTS) {
            members.reported.forEach((id, node) -> asked.put(id, "node " + node.spec.name()));
            jobs.all().stream().filter(JobBook::isAttached).forEach(job -> asked.put(job.id, "job " + job.id));
            asked.keySet()
                    .forEach(each -> endpoint.send(
                            each, each instanceof JobId ? new ToJob.Survey(ticket) : new ToNode.Survey(ticket)));
        }
        open.put(ticket, new Inquiry(asker, question, nowMs + PATIENCE_MS, asked, new ArrayList<>()));
    }

    void surveyed(Address from, ToLedger.Surveyed surveyed) {
        Inquiry inquiry = open.get(surveyed.ticket());
        if (inquiry != null && inquiry.silent.remove(from) != null) {
            inquiry.parts.add(surveyed.part());
        }
    }

    void flush(long nowMs) {
        for (Iterator<Inquiry> each = open.values().iterator(); each.hasNext(); ) {
            Inquiry inquiry = each.next();
            inquiry.silent.keySet().removeIf(endpoint::isGone);
            if (nowMs >= inquiry.deadlineMs
                    || (inquiry.silent.isEmpty() && members.unreachable.containsAll(members.awaited))) {
                each.remove();
                long ticket = inquiry.question.ticket();
                Finding finding = inquiry.question.topic() == Finding.Topic.STATUS ? status() : objects(inquiry);
                endpoint.send(
                        inquiry.asker,
                        inquiry.asker instanceof JobId
                                ? new ToJob.Found(ticket, finding)
                                : new ToNode.Found(ticket, finding));
            }
        }
    }

    Finding.Status status() {
        List<NodeStatus> nodes = new ArrayList<>();
        members.reported.forEach((id, node) -> {
            Stream<NodeStatus.Obligation> drivers = jobs.all().stream()
                    .filter(job -> job.isAttached()
                            && requireNonNull(job.route).node().equals(id)
                            && job.route.attachment() > 0)
                    .map(job -> new NodeStatus.Obligation(NodeStatus.Kind.DRIVER, job.id));
            nodes.add(new NodeStatus(
                    node.spec,
                    !members.unreachable.contains(id),
                    node.tally.available(),
                    Stream.concat(node.obligations(), drivers).toList()));
        });
        nodes.sort(
                Comparator.<NodeStatus, Boolean>comparing(node -> !node.spec().head())
                        .thenComparing(node -> node.spec().name()));
        return new Finding.Status(nodes, grants.pending());
    }

    private static Finding.Objects objects(Inquiry inquiry) {
        return new Finding.Objects(
                inquiry.parts.stream().flatMap(part -> part.objects().stream()).toList(),
                inquiry.parts.stream()
                        .flatMap(part -> part.stores().stream())
                        .sorted(Comparator.comparing(Finding.StoreRow::node))
                        .toList(),
                List.copyOf(inquiry.silent.values()));
    }

    boolean busy() {
        return !open.isEmpty();
    }
}
