package dev.troupe.internal.node;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The host of each launch that has ranks on this node. It lasts until the last of those has been discarded. */
final class PmixHosts {
    private final Map<Integer, PmixHost> hosts = new HashMap<>();
    private final Map<Integer, Integer> ranks = new HashMap<>();
    private final IdlePmixProcesses idle = new IdlePmixProcesses(Duration.ofSeconds(10));

    synchronized PmixHost join(int pmiId) {
        ranks.merge(pmiId, 1, Integer::sum);
        return hosts.computeIfAbsent(pmiId, id -> new PmixHost(id, idle));
    }

    void leave(int pmiId) {
        PmixHost unused;
        synchronized (this) {
            unused = ranks.computeIfPresent(pmiId, (_, count) -> count == 1 ? null : count - 1) == null
                    ? hosts.remove(pmiId)
                    : null;
        }
        if (unused != null) {
            unused.close();
        }
    }

    /** Returns when the idle processes have gone. */
    void close() {
        idle.close();
    }
}
