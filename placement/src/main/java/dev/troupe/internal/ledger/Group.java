package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the ledger knows of one placement group. */
final class Group extends Request {
    final GroupAddress address;
    final NavigableMap<Integer, Reservation> bundles = new TreeMap<>();

    /** Reservations that have been given up, and that their nodes have not yet ended. */
    final Set<Reservation> leaving = new LinkedHashSet<>();

    /** The jobs that wait to hear that it is reserved. */
    final Set<JobId> watchers = new LinkedHashSet<>();

    /** The demand for leases inside it. */
    final Set<LeaseDemand> demands = new LinkedHashSet<>();

    final long firstHeardMs;
    /** A bundle of it has been committed, even if none is left. */
    boolean wasWhole;
    /** How many of its bundles are only offered. */
    int unanswered;

    /** When it may next ask other broken groups to give way, and how long it paused when they last could not. */
    long nextExchangeMs;

    long exchangePauseMs;

    /** Null until it has been declared to this ledger. */
    @Nullable
    GroupSpec spec;

    @Nullable
    LedgerJob owner;

    @Nullable
    Failure ended;

    Group(GroupAddress address, long nowMs) {
        this.address = address;
        firstHeardMs = nowMs;
        // Whatever waits for a group is blocked on it, as a parent is on a child.
        depth = 1;
    }

    boolean has(Reservation.State state) {
        return bundles.values().stream().anyMatch(bundle -> bundle.state == state);
    }

    boolean isComplete() {
        return spec != null && bundles.size() == spec.bundles().size();
    }

    boolean isReady() {
        return isComplete() && unanswered == 0 && !has(Reservation.State.HELD);
    }

    /** Returns whether it was whole once, and has lost a bundle. */
    boolean isBroken() {
        return wasWhole && !isComplete();
    }

    Map<Integer, LedgerNode> nodes() {
        Map<Integer, LedgerNode> nodes = new TreeMap<>();
        bundles.forEach((index, bundle) -> nodes.put(index, bundle.scope.node));
        return nodes;
    }

    /** Returns the indexes of the bundles that have no node. It must have been declared. */
    IntStream missing() {
        return IntStream.range(0, requireNonNull(spec).bundles().size()).filter(index -> !bundles.containsKey(index));
    }

    /** Finds a place for each missing bundle, or returns null. The functions are those of {@link BundlePlacer.Rooms}. */
    @Nullable
    Map<Integer, BundlePlacer.Spot<LedgerNode>> layout(
            Function<Amounts, Iterable<LedgerNode>> candidates, Function<LedgerNode, FreeResources> freeOn) {
        return BundlePlacer.plan(requireNonNull(spec), nodes(), new BundlePlacer.NodePool<>() {
            @Override
            public Iterable<LedgerNode> candidates(Amounts bundle) {
                return candidates.apply(bundle);
            }

            @Override
            public boolean allows(LedgerNode node, Constraints place) {
                return place.allow(node.spec);
            }

            @Override
            public FreeResources freeOn(LedgerNode node) {
                return freeOn.apply(node);
            }
        });
    }

    @Override
    int unmet() {
        return spec != null && ended == null && !isComplete() ? 1 : 0;
    }

    @Override
    @Nullable
    LedgerJob payer() {
        return owner;
    }

    @Override
    long experiment() {
        return address.trial() == null ? 0 : address.trial().experiment();
    }
}
