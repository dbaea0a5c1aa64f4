package dev.troupe.internal.store.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.StringJoiner;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Decides which fetch goes next, within the cap on bytes in flight, and from which source. */
final class Fetches {
    private static final class Sources {
        final Set<NodeId> named = new LinkedHashSet<>();
        final List<NodeId> untried = new ArrayList<>();
        final StringJoiner failures = new StringJoiner("; ");
    }

    private final StoreLimits limits;
    private final RandomGenerator random;
    private final Map<BlobCopy, Sources> sources = new LinkedHashMap<>();
    private final SequencedSet<BlobCopy> queued = new LinkedHashSet<>();
    private long bytesInFlight;

    Fetches(StoreLimits limits, RandomGenerator random) {
        this.limits = limits;
        this.random = random;
    }

    int count() {
        return sources.size();
    }

    void add(BlobCopy copy) {
        sources.put(copy, new Sources());
        queued.add(copy);
    }

    /** A later reader may know of holders that the first did not. */
    void offer(BlobCopy copy, List<NodeId> holders) {
        Sources known = sources.get(copy);
        if (known != null) {
            holders.stream().filter(known.named::add).forEach(known.untried::add);
        }
    }

    @Nullable
    BlobCopy admit() {
        int inFlight = sources.size() - queued.size();
        if (queued.isEmpty()
                || inFlight >= limits.fetches()
                || (inFlight > 0 && bytesInFlight + queued.getFirst().size > limits.fetchBytes())) {
            return null;
        }
        bytesInFlight += queued.getFirst().size;
        return queued.removeFirst();
    }

    /** Picks at random, which spreads the readers of a popular blob over its holders. */
    @Nullable
    NodeId nextSource(BlobCopy copy) {
        List<NodeId> untried = sourcesOf(copy).untried;
        return untried.isEmpty() ? null : untried.remove(random.nextInt(untried.size()));
    }

    void failed(BlobCopy copy, String reason) {
        sourcesOf(copy).failures.add(reason);
    }

    String failures(BlobCopy copy) {
        return sourcesOf(copy).failures.toString();
    }

    void remove(BlobCopy copy) {
        if (sources.remove(copy) != null && !queued.remove(copy)) {
            bytesInFlight -= copy.size;
        }
    }

    private Sources sourcesOf(BlobCopy copy) {
        return requireNonNull(sources.get(copy));
    }
}
