package dev.troupe.pekko;

import dev.troupe.internal.spi.EventFeed;
import java.time.Instant;

/** Something that happened to a node, or a decision of the autoscaler: a row of {@code troupe list events}. */
public final class NodeEvent {
    private final EventFeed.Item item;

    NodeEvent(EventFeed.Item item) {
        this.item = item;
    }

    /** Returns when it happened, by a head's clock. */
    public Instant time() {
        return item.time();
    }

    /**
     * Returns {@code joined}, {@code lost}, {@code drain}, {@code drain-refused}, {@code drained}, {@code launch}, {@code
     * queued}, {@code launch-failed}, {@code unmet}, {@code config} or {@code stop}. More kinds may be added.
     */
    public String kind() {
        return item.kind();
    }

    /** Returns a node's name, a launch's id, or what waits. */
    public String subject() {
        return item.subject();
    }

    /** Returns why it happened, in words that are for people and may change. */
    public String reason() {
        return item.reason();
    }

    @Override
    public String toString() {
        return time() + " " + kind() + " " + subject() + ": " + reason();
    }
}
