package dev.troupe.internal.connect;

import dev.troupe.internal.link.Clock;
import dev.troupe.internal.wire.QueryResult;
import java.util.List;
import java.util.function.Supplier;

/** Lets the calls that entities have made to each other arrive before a cluster stops, as its next code may be unable to make them. */
public final class OwedCalls {
    private static final long PATIENCE_MS = 10_000;

    /** Longer than between two reports of a host. */
    private static final long QUIET_MS = 400;

    private static final long LOOK_EVERY_MS = 25;

    private OwedCalls() {}

    public static void await(Supplier<QueryResult.Kinds> cluster) throws InterruptedException {
        long beganMs = Clock.nowMs();
        for (long owingAtMs = beganMs; Clock.nowMs() < owingAtMs + QUIET_MS; Thread.sleep(LOOK_EVERY_MS)) {
            List<QueryResult.KindRow> hosted = cluster.get().kinds().stream()
                    .filter(kind -> !kind.nodes().isEmpty())
                    .toList();
            if (hosted.isEmpty()) {
                return;
            } else if (Clock.nowMs() >= beganMs + PATIENCE_MS) {
                System.err.println(
                        "troupe: entities are still calling each other; they go on when the same code next uses them");
                return;
            } else if (hosted.stream().anyMatch(kind -> kind.counts().owing())) {
                owingAtMs = Clock.nowMs();
            }
        }
    }
}
