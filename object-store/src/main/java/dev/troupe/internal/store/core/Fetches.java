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

    private final Limits limits;
    private final RandomGenerator random;
    private final Map<Copy, Sources> sources = new LinkedHashMap<>();
    private final SequencedSet<Copy> queued = new LinkedHashSet<>();
    private long bytesInFlight;

    Fetches(Limits limits, RandomGenerator random) {
        this.limits = limits;
        this.random = random;
    }

    int count() {
        return sources.size();
    }

    void add(Copy copy) {
        sources.put(copy, new Sources());
        queued.add(copy);
    }

    /** A later reader may know of holders that the first did not. */
    void offer(Copy copy, List<NodeId> holders) {
        Sources known = sources.get(copy);
        if (known != null) {
            holders.stream().filter(known.named::add).forEach(known.untried::add);
        }
    }

    /** Returns the next fetch that may start, if any. */
    @Nullable
    Copy admit() {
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
    NodeId nextSource(Copy copy) {
        List<NodeId> untried = sourcesOf(copy).untried;
        return untried.isEmpty() ? null : untried.remove(random.nextInt(untried.size()));
    }

    void failed(Copy copy, String reason) {
        sourcesOf(copy).failures.add(reason);
    }

    String failures(Copy copy) {
        return sourcesOf(copy).failures.toString();
    }

    void remove(Copy copy) {
        if (sources.remove(copy) != null && !queued.remove(copy)) {
            bytesInFlight -= copy.size;
        }
    }

    private Sources sourcesOf(Copy copy) {
        return requireNonNull(sources.get(copy));
    }
}
