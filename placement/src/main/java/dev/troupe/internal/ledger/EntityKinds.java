package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Keeps what the records of entities say of them, and tells those records where hosts could run. */
final class EntityKinds {
    private final Ledger ledger;
    private final Map<String, ToLedger.OfKind> table = new TreeMap<>();

    EntityKinds(Ledger ledger) {
        this.ledger = ledger;
    }

    void told(RecordId record, ToLedger.OfKind news) {
        table.put(record.key(), news);
        Shape host = news.host();
        if (host == null || !ledger.members.unreachable.containsAll(ledger.members.awaited)) {
            return;
        }
        List<LedgerNode> used = nodesOf(news).toList();
        Stream<LedgerNode> fit =
                ledger.members.reported.values().stream().filter(node -> node.isOpen() && node.scope.couldHold(host));
        Stream<LedgerNode> open = Stream.concat(
                used.stream().filter(LedgerNode::isOpen),
                fit.filter(node -> hasRoom(node, host)).limit(2L * EntityCall.SHARDS));
        ledger.endpoint.post(
                record,
                null,
                new ToRecord.HostNodes(
                        open.distinct()
                                .filter(node -> node.scope.couldHold(host))
                                .map(node -> new ToRecord.HostNode(
                                        node.spec.id(),
                                        node.spec.name(),
                                        hasRoom(node, host),
                                        node.spec.launchId() != null))
                                .toList(),
                        used.stream()
                                .filter(node -> node.drain != null)
                                .map(node -> node.spec.id())
                                .toList()));
    }

    private static boolean hasRoom(LedgerNode node, Shape host) {
        return node.scope.free.seenBy(host).fits(host.resources());
    }

    private Stream<LedgerNode> nodesOf(ToLedger.OfKind kind) {
        return kind.nodes().stream().flatMap(node -> Stream.ofNullable(ledger.members.reported.get(node)));
    }

    QueryResult.Kinds listing() {
        return new QueryResult.Kinds(table.values().stream()
                .map(kind -> new QueryResult.KindRow(
                        kind.counts(),
                        nodesOf(kind).map(node -> node.spec.name()).sorted().toList(),
                        kind.jobs()))
                .toList());
    }
}
