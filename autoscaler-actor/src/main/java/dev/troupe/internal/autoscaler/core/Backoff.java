package dev.troupe.internal.autoscaler.core;

import java.util.HashMap;
import java.util.Map;

/** Keeps a node type whose launches fail out of the plans, for longer each time. */
final class Backoff {
    static final long FIRST_MS = 2000;
    static final long LONGEST_MS = 5 * 60_000;

    private record Pause(long lengthMs, long untilMs) {}

    private final Map<String, Pause> pauses = new HashMap<>();

    /** Returns how long the type now rests. Launches that fail together count as one failure. */
    long failed(String type, long nowMs) {
        Pause last = pauses.get(type);
        if (last == null || nowMs >= last.untilMs) {
            long lengthMs = last == null ? FIRST_MS : Math.min(2 * last.lengthMs, LONGEST_MS);
            last = new Pause(lengthMs, nowMs + lengthMs);
            pauses.put(type, last);
        }
        return last.lengthMs;
    }

    void succeeded(String type) {
        pauses.remove(type);
    }

    boolean allows(String type, long nowMs) {
        Pause pause = pauses.get(type);
        return pause == null || nowMs >= pause.untilMs;
    }
}
