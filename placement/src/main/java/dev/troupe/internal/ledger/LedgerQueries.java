package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers questions about the cluster, from the ledger's own state or by asking every job and node. */
final class LedgerQueries {
    /** How long an answer waits for those who have not spoken. */
    static final long PATIENCE_MS = 5000;

    /** A page asks each second, and must not stand still for a node that has frozen. */
    private static final long MEASURING_MS = 3000;

    private static final int MOST_PENDING_ROWS = 200;

    private final Ledger ledger;
    private final Map<Long, Inquiry> open = new LinkedHashMap<>();

    /** Those who wait for the next event. They need no tick. */
    private final List<Inquiry> followers = new ArrayList<>();

    private long eventsTold;
    private long lastTicket;

    private record Inquiry(
            Address asker,
            ToLedger.Inquire question,
            long deadlineMs,
            Map<Address, String> silent,
            List<QueryResult> parts) {}

    LedgerQueries(Ledger ledger) {
        this.ledger = ledger;
    }

    void inquire(Address asker, ToLedger.Inquire question) {
        long ticket = ++lastTicket;
        Query query = question.query();
        if (query instanceof Query.Remove remove) {
            remove(ticket, asker, question, remove);
            return;
        }
        if (query instanceof Query.Stop stop) {
            ledger.detached.stop(stop.graceMs(), stop.force());
        }
        if (query instanceof Query.Note note) {
            ledger.events.add(note.kind(), note.subject(), note.reason());
        }
        if (query instanceof Query.News news
                && ledger.events.after(news).events().isEmpty()) {
            followers.add(new Inquiry(asker, question, Long.MAX_VALUE, Map.of(), List.of()));
            return;
        }
        if (query instanceof Query.Use) {
            measure(ticket, asker, question);
            return;
        }
        Map<Address, String> asked = new LinkedHashMap<>();
        if (query instanceof Query.Objects || query instanceof Query.Stores) {
            ledger.members.reported.forEach((id, node) -> asked.put(id, "node " + node.spec.name()));
        }
        boolean ofJobs = switch (query) {
            case Query.Objects _, Query.Works _, Query.Stack _ -> true;
            case Query.Explain explain -> !(asker instanceof JobId) && explain(explain.subject()) == null;
            case Query.Status _,
                    Query.Groups _,
                    Query.Kinds _,
                    Query.Jobs _,
                    Query.Where _,
                    Query.Shortage _,
                    Query.Events _,
                    Query.Note _,
                    Query.News _,
                    Query.Histories _,
                    Query.Load _,
                    Query.Stores _,
                    Query.Use _,
                    Query.Remove _,
                    Query.Stop _,
                    Query.Down _ -> false;
        };
        if (ofJobs) {
            ledger.jobs.all().stream().filter(LedgerJob::isAttached).forEach(job -> asked.put(job.id, "job " + job.id));
        }
        asked.keySet()
                .forEach(each -> ledger.endpoint.send(
                        each,
                        each instanceof JobId ? new ToJob.Survey(ticket, query) : new ToNode.Survey(ticket, ofJobs)));
        long takesMs = query instanceof Query.Stack stack && stack.seconds() > 0
                ? 1000L * stack.seconds() + 4 * PATIENCE_MS
                : 0;
        open.put(ticket, new Inquiry(asker, question, ledger.nowMs + PATIENCE_MS + takesMs, asked, new ArrayList<>()));
    }

    private void measure(long ticket, Address asker, ToLedger.Inquire question) {
        Map<Address, String> asked = new LinkedHashMap<>();
        ledger.members.reported.forEach((id, node) -> {
            if (node.reachable) {
                asked.put(id, "node " + node.spec.name());
                ledger.endpoint.send(id, new ToNode.Measure(ticket));
            }
        });
        open.put(ticket, new Inquiry(asker, question, ledger.nowMs + MEASURING_MS, asked, new ArrayList<>()));
    }

    /** The inquiry waits for the node as for one that is silent, so it is answered when the node has gone. */
    private void remove(long ticket, Address asker, ToLedger.Inquire question, Query.Remove remove) {
        Inquiry inquiry = new Inquiry(
                asker, question, Long.MAX_VALUE, new LinkedHashMap<>(Map.of(remove.node(), "")), new ArrayList<>());
        open.put(ticket, inquiry);
        ledger.unknownNodes.suspect(remove.node());
        LedgerNode node = ledger.members.reported.get(remove.node());
        if (node != null) {
            order(node, remove);
        }
    }

    private void order(LedgerNode node, Query.Remove remove) {
        String refusal = ledger.drains.order(
                node, new Drain(Drain.Mode.BY_DEADLINE, remove.graceMs(), "troupe drain asked for it"));
        if (refusal != null) {
            drainEnded(node.spec.id(), refusal);
        }
    }

    /** Orders the removals that were asked for before the node had reported to this ledger. */
    void admitted(LedgerNode node) {
        for (Inquiry inquiry : open.values()) {
            if (inquiry.question.query() instanceof Query.Remove remove
                    && remove.node().equals(node.spec.id())) {
                order(node, remove);
            }
        }
    }

    void drainEnded(NodeId node, @Nullable String refusal) {
        for (Inquiry inquiry : open.values()) {
            if (inquiry.question.query() instanceof Query.Remove && inquiry.silent.remove(node) != null) {
                inquiry.parts.add(new QueryResult.Drained(refusal, ledger.drains.killedOn(node)));
            }
        }
    }

    void surveyed(Address from, ToLedger.Surveyed surveyed) {
        Inquiry inquiry = open.get(surveyed.ticket());
        if (inquiry != null && inquiry.silent.remove(from) != null) {
            inquiry.parts.add(surveyed.part());
        }
    }

    void flush() {
        for (Iterator<Inquiry> each = open.values().iterator(); each.hasNext(); ) {
            Inquiry inquiry = each.next();
            inquiry.silent.keySet().removeIf(ledger.endpoint::isGone);
            if (inquiry.question.query() instanceof Query.Histories
                    && ledger.archive.isRecalling()
                    && ledger.nowMs < inquiry.deadlineMs + 2 * PATIENCE_MS) {
                continue;
            }
            if (inquiry.question.query() instanceof Query.Stop && !ledger.detached.advanceStop()) {
                continue;
            }
            if (ledger.nowMs >= inquiry.deadlineMs
                    || (inquiry.silent.isEmpty() && ledger.members.unreachable.containsAll(ledger.members.awaited))) {
                each.remove();
                reply(inquiry);
            }
        }
        followers.removeIf(follower -> ledger.endpoint.isGone(follower.asker));
        if (eventsTold < ledger.events.total()) {
            eventsTold = ledger.events.total();
            followers.forEach(this::reply);
            followers.clear();
        }
    }

    private void reply(Inquiry inquiry) {
        long ticket = inquiry.question.ticket();
        QueryResult finding = answer(inquiry);
        ledger.endpoint.send(
                inquiry.asker,
                inquiry.asker instanceof JobId ? new ToJob.Found(ticket, finding) : new ToNode.Found(ticket, finding));
    }

    private QueryResult answer(Inquiry inquiry) {
        List<String> silent = List.copyOf(inquiry.silent.values());
        QueryResult fromJobs = inquiry.parts.stream()
                .filter(part -> !(part instanceof QueryResult.Unknown))
                .findFirst()
                .orElse(new QueryResult.Unknown(silent));
        return switch (inquiry.question.query()) {
            case Query.Status _ ->
                inquiry.asker instanceof JobId ? new QueryResult.Status(nodes(), List.of()) : status();
            case Query.Where where ->
                new QueryResult.Status(
                        ledger.groups.scopesFor(where.bundle()).stream()
                                .map(scope -> statusOf(scope.node))
                                .toList(),
                        List.of());
            case Query.Groups _ -> groups();
            case Query.Kinds _ -> ledger.kinds.listing();
            case Query.Jobs _ -> ledger.jobs.listing();
            case Query.Shortage shortage -> shortage((JobId) inquiry.asker, shortage.shape());
            case Query.Explain explain -> Objects.requireNonNullElse(explain(explain.subject()), fromJobs);
            case Query.Stack _, Query.Down _ -> fromJobs;
            case Query.Remove remove ->
                inquiry.parts.isEmpty()
                        ? new QueryResult.Drained(null, ledger.drains.killedOn(remove.node()))
                        : fromJobs;
            case Query.Stop _ -> ledger.detached.outcomeOfStop();
            case Query.Events _ -> new QueryResult.Events(ledger.events.oldestFirst());
            case Query.Note _ -> new QueryResult.Events(List.of());
            case Query.News news -> ledger.events.after(news);
            case Query.Histories query -> ledger.histories.answer(query);
            case Query.Load _ ->
                new QueryResult.Load(
                        ledger.samples.untilNow(),
                        ledger.histories.totals(),
                        ledger.histories.queueTimes.snapshot(),
                        ledger.histories.runTimes.snapshot(),
                        ledger.events.counts());
            case Query.Use _ ->
                new QueryResult.Uses(
                        partsOf(inquiry, QueryResult.Uses.class)
                                .flatMap(part -> part.nodes().stream())
                                .toList(),
                        silent);
            case Query.Works _ ->
                new QueryResult.Works(
                        partsOf(inquiry, QueryResult.Works.class)
                                .flatMap(part -> part.works().stream())
                                .toList(),
                        silent);
            case Query.Objects _, Query.Stores _ ->
                new QueryResult.Objects(
                        partsOf(inquiry, QueryResult.Objects.class)
                                .flatMap(part -> part.objects().stream())
                                .toList(),
                        partsOf(inquiry, QueryResult.Objects.class)
                                .flatMap(part -> part.stores().stream())
                                .sorted(Comparator.comparing(QueryResult.StoreRow::node))
                                .toList(),
                        silent);
        };
    }

    private static <F> Stream<F> partsOf(Inquiry inquiry, Class<F> type) {
        return inquiry.parts.stream().map(type::cast);
    }

    private QueryResult shortage(JobId job, Shape shape) {
        LeaseDemand demand =
                ledger.jobs.hasEnded(job) ? null : ledger.jobs.of(job).demands.get(shape);
        return demand == null
                ? new QueryResult.Unknown(List.of())
                : new QueryResult.Explained("it", new Shortages(ledger).of(demand));
    }

    /** Explains what only the ledger knows of: a node, a group, or a detached actor that has no job yet. */
    private @Nullable QueryResult explain(String subject) {
        Shortages shortages = new Shortages(ledger);
        for (LedgerNode node : ledger.members.reported.values()) {
            if (node.spec.isCalled(subject)) {
                return new QueryResult.Explained("node " + node.spec.name(), ledger.scaling.whyKept(node));
            }
        }
        for (Group group : ledger.groups.all()) {
            if (subject.equals(group.address.name())
                    || subject.equals(group.address.id().toString())) {
                return new QueryResult.Explained("group " + group.address, shortages.of(group));
            }
        }
        for (LedgerJob job : ledger.jobs.all()) {
            HostedActorSpec hosting = job.unstarted;
            if (hosting != null
                    && (subject.equals(hosting.name())
                            || subject.equals(hosting.actor().toString()))) {
                return new QueryResult.Explained(
                        "actor " + hosting.name(),
                        shortages.of(job.demand(hosting.options().shape())));
            }
        }
        return null;
    }

    QueryResult.Groups groups() {
        return new QueryResult.Groups(ledger.groups.all().stream()
                .filter(group -> group.spec != null)
                .map(LedgerQueries::rowOf)
                .toList());
    }

    QueryResult.Status status() {
        Shortages shortages = new Shortages(ledger);
        return new QueryResult.Status(
                nodes(),
                ledger.grants.unmet().stream()
                        .limit(MOST_PENDING_ROWS)
                        .map(request -> switch (request) {
                            case LeaseDemand demand ->
                                new QueryResult.Pending(
                                        demand.job.id,
                                        demand.shape.actor() ? "actor" : "task",
                                        demand.unmet(),
                                        demand.shape.resources(),
                                        shortages.of(demand));
                            case Group group ->
                                new QueryResult.Pending(
                                        requireNonNull(group.spec).owner(),
                                        "group",
                                        1,
                                        group.spec.bundles().stream().reduce(Amounts.NONE, Amounts::plus),
                                        shortages.of(group));
                        })
                        .toList(),
                ledger.journalTrouble);
    }

    private List<NodeStatus> nodes() {
        return ledger.members.reported.values().stream()
                .sorted(Comparator.<LedgerNode, Boolean>comparing(node -> !node.spec.head())
                        .thenComparing(node -> node.spec.name()))
                .map(this::statusOf)
                .toList();
    }

    private NodeStatus statusOf(LedgerNode node) {
        return new NodeStatus(
                node.spec,
                node.reachable,
                node.drain != null,
                node.scope.free.available(),
                node.scope.free.lentCpus(),
                ledger.obligationsOf(node).toList());
    }

    private static QueryResult.GroupRow rowOf(Group group) {
        GroupSpec spec = requireNonNull(group.spec);
        List<String> nodes = IntStream.range(0, spec.bundles().size())
                .mapToObj(group.bundles::get)
                .map(bundle -> bundle == null || bundle.state != Reservation.State.COMMITTED
                        ? ""
                        : bundle.scope.node.spec.name())
                .toList();
        return new QueryResult.GroupRow(
                spec, group.isReady() ? "ready" : group.wasWhole ? "repairing" : "pending", nodes);
    }

    boolean busy() {
        return !open.isEmpty();
    }
}
