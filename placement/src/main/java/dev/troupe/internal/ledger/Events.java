package dev.troupe.internal.ledger;

import dev.troupe.internal.channel.Recent;
import dev.troupe.internal.wire.Event;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Query;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The most recent events. The autoscaler journals its own, and hands them to each ledger. */
final class Events {
    private static final int KEPT = 1000;

    private final Ledger ledger;
    private final Recent<Event, Boolean> events = new Recent<>(KEPT);
    private final EnumMap<Event.Kind, Long> counts = new EnumMap<>(Event.Kind.class);
    private long total;
    private long newestOfAutoscalerMs = Long.MIN_VALUE;

    Events(Ledger ledger) {
        this.ledger = ledger;
    }

    void add(Event.Kind kind, String subject, String reason) {
        keep(new Event(ledger.timeMs(), kind, subject, reason));
    }

    void addFromAutoscaler(List<Event> recent) {
        long knownUpToMs = newestOfAutoscalerMs;
        for (Event event : recent) {
            if (event.timeMs() >= knownUpToMs) {
                keep(event);
                newestOfAutoscalerMs = Math.max(newestOfAutoscalerMs, event.timeMs());
            }
        }
    }

    private void keep(Event event) {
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
    Finding.News after(Query.News question) {
        long unseen = total - (ledger.self.equals(question.ledger()) ? question.seen() : 0);
        return new Finding.News(
                events.keys().stream()
                        .skip(Math.max(0, events.keys().size() - unseen))
                        .toList(),
                new Query.News(ledger.self, total));
    }

    Map<Event.Kind, Long> counts() {
        return new EnumMap<>(counts);
    }

    List<Event> oldestFirst() {
        return events.keys().stream()
                .sorted(Comparator.comparingLong(Event::timeMs))
                .toList();
    }
}
