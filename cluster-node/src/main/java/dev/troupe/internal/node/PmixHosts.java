package dev.troupe.internal.node;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The host of each launch that has ranks on this node. It lasts until the last of those has been discarded. */
final class PmixHosts {
    private final Map<Integer, PmixHost> hosts = new HashMap<>();
    private final Map<Integer, Integer> ranks = new HashMap<>();
    private final SpareProcess spare = new SpareProcess(Duration.ofSeconds(5));
    private @Nullable ProcessBuilder lastNeeded;

    synchronized PmixHost join(int pmiId) {
        ranks.merge(pmiId, 1, Integer::sum);
        return hosts.computeIfAbsent(pmiId, this::open);
    }

    /** Launches come in runs, so after one that spoke PMIx the next one's host starts beside its ranks. */
    private PmixHost open(int pmiId) {
        if (lastNeeded != null) {
            spare.prepare(lastNeeded);
        }
        return new PmixHost(pmiId, spare);
    }

    void leave(int pmiId) {
        PmixHost unused;
        synchronized (this) {
            unused = ranks.computeIfPresent(pmiId, (_, count) -> count == 1 ? null : count - 1) == null
                    ? hosts.remove(pmiId)
                    : null;
            lastNeeded = unused == null ? lastNeeded : unused.command();
        }
        if (unused != null) {
            unused.close();
        }
    }
}
