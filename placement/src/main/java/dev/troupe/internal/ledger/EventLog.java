package dev.troupe.internal.ledger;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The most recent events. The autoscaler journals its own, and hands them to each ledger. */
final class EventLog {
    private static final int KEPT = 1000;

    private final Ledger ledger;
    private final BoundedMap<ClusterEvent, Boolean> events = new BoundedMap<>(KEPT);
    private final EnumMap<ClusterEvent.Kind, Long> counts = new EnumMap<>(ClusterEvent.Kind.class);
    private long total;
    private long newestOfAutoscalerMs = Long.MIN_VALUE;

    EventLog(Ledger ledger) {
        this.ledger = ledger;
    }

    void add(ClusterEvent.Kind kind, String subject, String reason) {
        keep(new ClusterEvent(ledger.timeMs(), kind, subject, reason));
    }

    void addFromAutoscaler(List<ClusterEvent> recent) {
        long knownUpToMs = newestOfAutoscalerMs;
        for (ClusterEvent event : recent) {
            if (event.timeMs() >= knownUpToMs) {
                keep(event);
                newestOfAutoscalerMs = Math.max(newestOfAutoscalerMs, event.timeMs());
            }
        }
    }

    private void keep(ClusterEvent event) {
        if (!events.contains(event)) {
            events.put(event, true);
            total++;
            counts.merge(event.kind(), 1L, Long::sum);
        }
    }

    long total() {
        return total;
    }

    /** Returns the kept events that the asker has not seen, in the order in which they came here. */
    QueryResult.News after(Query.News question) {
        long unseen = total - (ledger.self.equals(question.ledger()) ? question.seen() : 0);
        return new QueryResult.News(
                events.keys().stream()
                        .skip(Math.max(0, events.keys().size() - unseen))
                        .toList(),
                new Query.News(ledger.self, total));
    }

    Map<ClusterEvent.Kind, Long> counts() {
        return new EnumMap<>(counts);
    }

    List<ClusterEvent> oldestFirst() {
        return events.keys().stream()
                .sorted(Comparator.comparingLong(ClusterEvent::timeMs))
                .toList();
    }
}
