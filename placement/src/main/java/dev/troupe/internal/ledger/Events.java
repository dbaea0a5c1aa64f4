package dev.troupe.internal.ledger;

import dev.troupe.internal.channel.Recent;
import dev.troupe.internal.wire.Event;
import java.util.Comparator;
import java.util.List;

/** The most recent events. The autoscaler journals its own, and hands them to each ledger. */
final class Events {
    private static final int KEPT = 1000;

    private final Ledger ledger;
    private final Recent<Event, Boolean> events = new Recent<>(KEPT);
    private long newestOfAutoscalerMs = Long.MIN_VALUE;

    Events(Ledger ledger) {
        this.ledger = ledger;
    }

    void add(Event.Kind kind, String subject, String reason) {
        events.put(new Event(ledger.timeMs(), kind, subject, reason), true);
    }

    void addFromAutoscaler(List<Event> recent) {
        long knownUpToMs = newestOfAutoscalerMs;
        for (Event event : recent) {
            if (event.timeMs() >= knownUpToMs) {
                events.put(event, true);
                newestOfAutoscalerMs = Math.max(newestOfAutoscalerMs, event.timeMs());
            }
        }
    }

    List<Event> oldestFirst() {
        return events.keys().stream()
                .sorted(Comparator.comparingLong(Event::timeMs))
                .toList();
    }
}
