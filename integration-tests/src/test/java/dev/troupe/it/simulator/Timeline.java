package dev.troupe.it.simulator;

import java.util.PriorityQueue;

/** Virtual time. Events of one instant happen in the order in which they were planned. */
final class Timeline {
    private record Event(long atMs, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return atMs == other.atMs ? Long.compare(order, other.order) : Long.compare(atMs, other.atMs);
        }
    }

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long nowMs = 1;
    private long planned;

    long nowMs() {
        return nowMs;
    }

    long eventsPlanned() {
        return planned;
    }

    void after(long delayMs, Runnable action) {
        events.add(new Event(nowMs + delayMs, planned++, action));
    }

    /** Runs the next event. Returns false if there is none. */
    boolean step() {
        Event event = events.poll();
        if (event != null) {
            nowMs = event.atMs;
            event.action.run();
        }
        return event != null;
    }

    Pipe pipe() {
        return new Pipe();
    }

    /** A socket or a mailbox: it delays, but keeps order. */
    final class Pipe {
        private long lastMs;

        void send(long delayMs, Runnable arrival) {
            lastMs = Math.max(lastMs, nowMs + delayMs);
            after(lastMs - nowMs, arrival);
        }
    }
}
