package dev.troupe.it.simulator;

import dev.troupe.internal.ledger.BundlePlacer;
import dev.troupe.internal.ledger.FreeResources;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.ToLedger;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The truth about one placement group. */
final class GroupPlan {
    /** A group that fits no node is given this long where nodes can join. */
    private static final long HOPE_MS = 5 * 60_000;

    final GroupSpec spec;
    final SimulatedSession maker;
    final JobModel job;
    /** The bundles that some node has held at some time. */
    final Set<Integer> held = new HashSet<>();

    /** Its job has heard of it, so its handle may be anywhere. */
    boolean known;

    boolean refused;
    boolean closed;

    GroupPlan(GroupSpec spec, SimulatedSession maker) {
        this.spec = spec;
        this.maker = maker;
        job = maker.job;
    }

    boolean isOfATrial() {
        return spec.address().trial() != null;
    }

    boolean mayBeClosed() {
        return closed || (spec.owner() != null && job.mayEnd);
    }

    boolean mayBeUnschedulable() {
        World world = job.world;
        return world.scenario.embedded()
                ? !fits(Map.of(), node -> new FreeResources(node.spec.total()))
                : world.nowMs() > HOPE_MS;
    }

    boolean mayHaveEnded() {
        return mayBeClosed() || mayBeUnschedulable();
    }

    /** Returns whether the bundles that have no node yet could be given one, with the given room on each. */
    boolean fits(Map<Integer, NodeModel> placed, Function<NodeModel, FreeResources> room) {
        return BundlePlacer.plan(spec.bundles(), spec.strategy(), placed, new BundlePlacer.NodePool<>() {
                    @Override
                    public Iterable<NodeModel> candidates(Amounts bundle) {
                        return job.world.membership.running();
                    }

                    @Override
                    public FreeResources freeOn(NodeModel node) {
                        return room.apply(node);
                    }
                })
                != null;
    }

    /** Returns the node of each of its committed bundles. */
    Map<Integer, NodeModel> nodes() {
        Map<Integer, NodeModel> nodes = new TreeMap<>();
        for (NodeModel node : job.world.membership.running()) {
            bundlesOn(node)
                    .filter(bundle -> bundle.committed() && !bundle.released())
                    .forEach(bundle -> nodes.put(bundle.id().index(), node));
        }
        return nodes;
    }

    Stream<ToLedger.HeldBundle> bundlesOn(NodeModel node) {
        return node.core().bundles().stream()
                .filter(bundle -> bundle.id().group().equals(spec.address()));
    }
}
