package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Shape;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** Resources that leases are taken from: a node's own, or a bundle's. A loan stays in its scope. */
final class ResourceScope {
    final LedgerNode node;
    final @Nullable BundleId bundle;
    final FreeResources free;
    final FreeResources empty;
    final SequencedSet<Occupant> occupants = new LinkedHashSet<>();

    /** Oldest first. */
    final List<LeaseRevocation.Claim> claims = new ArrayList<>();

    ResourceScope(LedgerNode node, @Nullable BundleId bundle, FreeResources empty) {
        this.node = node;
        this.bundle = bundle;
        this.empty = empty;
        free = empty.copy();
    }

    /** Returns what a request may take, which leaves alone what others have claimed before it. Do not change it. */
    FreeResources openTo(Request request) {
        if (claims.isEmpty() || claims.getFirst().request.equals(request)) {
            return free;
        }
        FreeResources open = free.copy();
        claims.stream()
                .takeWhile(claim -> !claim.request.equals(request))
                .filter(claim -> !claim.request.yieldsTo(request))
                .forEach(claim -> open.take(claim.amounts, List.of()));
        return open;
    }

    /** Returns whether the shape would fit if the scope were empty. */
    boolean couldHold(Shape shape) {
        if (!empty.fits(shape.resources()) || !shape.constraints().allow(node.spec)) {
            return false;
        }
        // Work that asks for nothing stays off a node with no CPUs, such as a head, unless it asks for that node.
        return bundle != null
                || empty.cpus() > 0
                || !shape.resources().units().isEmpty()
                || shape.constraints().namesNodes();
    }
}
