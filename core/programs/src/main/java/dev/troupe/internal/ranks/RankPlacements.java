package dev.troupe.internal.ranks;

import static java.util.Objects.requireNonNull;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.RankPlacement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what a launch reserves on a running cluster, where a slot is one or more CPUs of a node. */
public final class RankPlacements {

    private final RankMapping mapping;
    private final Amounts gpus;
    private final long slotCpus;
    private final Amounts slot;
    private final List<NodeStatus> nodes;
    private final @Nullable String local;

    /**
     * Takes the cluster as it is now.
     *
     * @param cpus how many make one slot
     * @param gpus what each rank gets beside its slot
     * @param local the name of the launcher's own node; null if it has none
     */
    public RankPlacements(RankMapping mapping, int cpus, Amounts gpus, List<NodeStatus> nodes, @Nullable String local) {
        slotCpus = cpus * Amounts.ONE;
        slot = new Amounts(Map.of(Amounts.CPU, slotCpus)).plus(gpus);
        this.mapping = mapping;
        this.gpus = gpus;
        this.nodes = nodes;
        this.local = local;
    }

    public boolean isNode(String word) {
        return nodes.stream().anyMatch(node -> node.spec().isCalled(word));
    }

    /** Returns the node of each rank on the given hosts. */
    public List<String> mapOn(List<Host> hosts) {
        Map<String, Host> resolved = new LinkedHashMap<>();
        for (Host host : hosts) {
            NodeSpec node = nodeCalled(host.name());
            resolved.merge(
                    node.name(),
                    new Host(node.name(), host.slotsOr(slotsIn(node.total())), host.maxSlots(), host.ranks()),
                    (first, second) -> new Host(
                            first.name(),
                            first.slotsOr(0) + second.slotsOr(0),
                            first.maxSlots(),
                            Stream.concat(first.ranks().stream(), second.ranks().stream())
                                    .toList()));
        }
        List<String> ranks = mapping.map(Host.without(resolved.values(), this::isBarred, "--nolocal"));
        for (String name : new LinkedHashSet<>(ranks)) {
            int slots = slotsIn(nodeCalled(name).total());
            if (Collections.frequency(ranks, name) > slots && !mapping.oversubscribe()) {
                throw new LaunchRefusal(
                        LaunchRefusal.Kind.NOT_ENOUGH_SLOTS,
                        "not enough slots: " + Collections.frequency(ranks, name) + " ranks are for node " + name
                                + ", which has " + slots + "; ask for fewer, or give --oversubscribe");
            }
        }
        return ranks;
    }

    /** Finds a node by its name, id or address, or else by its host if no other node has that. */
    private NodeSpec nodeCalled(String word) {
        String name = word.equals("localhost") && local != null && !isNode(word) ? local : word;
        List<NodeSpec> found = nodes.stream()
                .map(NodeStatus::spec)
                .filter(node ->
                        isNode(name) ? node.isCalled(name) : node.address().startsWith(name + ":"))
                .toList();
        if (found.size() != 1) {
            String names =
                    nodes.stream().limit(20).map(node -> node.spec().name()).collect(Collectors.joining(", "));
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.HOST_NOT_IN_ALLOCATION,
                    (found.isEmpty() ? "no node is" : "several nodes are") + " called '" + word + "'; the nodes are "
                            + names + (nodes.size() > 20 ? " and more" : ""));
        }
        return found.getFirst();
    }

    /** Returns the node of each rank on all the nodes that there are, be they busy or not. */
    public List<String> mapOnAll() {
        return mapping.map(hostsBy(node -> node.spec().total()));
    }

    private List<Host> hostsBy(Function<NodeStatus, Amounts> resources) {
        return nodes.stream()
                .filter(node -> node.reachable()
                        && !node.draining()
                        && !isBarred(node.spec().name()))
                .map(node -> new Host(node.spec().name(), slotsIn(resources.apply(node)), null))
                .filter(host -> host.slotsOr(0) > 0)
                .toList();
    }

    private boolean isBarred(String name) {
        return mapping.noLocal() && name.equals(local);
    }

    private int slotsIn(Amounts resources) {
        long byGpus = gpus.units().isEmpty() ? Long.MAX_VALUE : resources.get(Amounts.GPU) / gpus.get(Amounts.GPU);
        return (int) Math.min(Host.MOST_SLOTS, Math.min(resources.get(Amounts.CPU) / slotCpus, byGpus));
    }

    /** Returns a placement on slots that are free now, if the launch says how many ranks it has and they fit. */
    public Optional<RankPlacement> onFreeSlots() {
        RankMapping strict = new RankMapping(mapping.ranks(), mapping.perNode(), mapping.byNode(), false, false, false);
        List<Host> free = hostsBy(NodeStatus::available).stream()
                .filter(host -> host.slotsOr(0) >= mapping.perNode())
                .toList();
        try {
            return mapping.ranks() == null ? Optional.empty() : Optional.of(pinned(strict.map(free)));
        } catch (LaunchRefusal full) {
            return Optional.empty();
        }
    }

    /** Returns a placement for a launch that names no hosts. If it can, it leaves the nodes open, so that new ones will do. */
    public RankPlacement anywhere() {
        Integer ranks = mapping.ranks();
        List<Host> present = hostsBy(node -> node.spec().total());
        boolean barsASlot = nodes.stream()
                .anyMatch(node ->
                        isBarred(node.spec().name()) && slotsIn(node.spec().total()) > 0);
        if (ranks == null && present.isEmpty()) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.NOT_ENOUGH_SLOTS,
                    "not enough slots: no node has any; give -n for the cluster to grow");
        }
        if (ranks == null || barsASlot || (mapping.oversubscribe() && !present.isEmpty() && !fitsWithin(present))) {
            return pinned(mapOnAll());
        }
        int perBundle = Math.max(1, mapping.perNode());
        List<Amounts> bundles = new ArrayList<>();
        for (int left = ranks; left > 0; left -= perBundle) {
            long count = Math.min(left, perBundle);
            bundles.add(new Amounts(Map.of(Amounts.CPU, count * slotCpus, Amounts.GPU, gpusFor(count))));
        }
        return new RankPlacement(
                bundles,
                List.of(),
                mapping.perNode() > 0 ? Strategy.STRICT_SPREAD : mapping.byNode() ? Strategy.SPREAD : Strategy.PACK,
                IntStream.range(0, ranks)
                        .mapToObj(rank -> new RankPlacement.RankSlot(rank / perBundle, gpus, Constraints.NONE))
                        .toList());
    }

    /** Fractions that need more than one device take whole ones, as no fraction may lie across two. */
    private long gpusFor(long ranks) {
        long each = gpus.get(Amounts.GPU);
        return each >= Amounts.ONE || ranks * each <= Amounts.ONE
                ? ranks * each
                : Math.ceilDiv(ranks, Amounts.ONE / each) * Amounts.ONE;
    }

    private boolean fitsWithin(List<Host> hosts) {
        long capacity = hosts.stream()
                .mapToLong(host -> mapping.perNode() == 0
                        ? host.slotsOr(0)
                        : host.slotsOr(0) >= mapping.perNode() ? mapping.perNode() : 0)
                .sum();
        return capacity >= requireNonNull(mapping.ranks());
    }

    /** Returns whether a launch that may oversubscribe must first have the cluster grow, as there is no slot at all. */
    public boolean needsANode() {
        return mapping.oversubscribe()
                && mapping.ranks() != null
                && hostsBy(node -> node.spec().total()).isEmpty();
    }

    public RankPlacement oneSlot() {
        return new RankPlacement(
                List.of(slot),
                List.of(),
                Strategy.PACK,
                List.of(new RankPlacement.RankSlot(0, gpus, Constraints.NONE)));
    }

    /** Gives each rank a bundle on its node. Those beyond the node's CPUs reserve no CPU, and share another's bundle. */
    public RankPlacement pinned(List<String> nodeOfRank) {
        List<Amounts> bundles = new ArrayList<>();
        List<Constraints> places = new ArrayList<>();
        List<RankPlacement.RankSlot> rankSlots = new ArrayList<>();
        Map<String, Long> cpusLeft = new HashMap<>();
        Map<String, Integer> lastBundle = new HashMap<>();
        for (String node : nodeOfRank) {
            Constraints place = new Constraints(List.of(), node, false, null);
            long left =
                    cpusLeft.computeIfAbsent(node, _ -> nodeCalled(node).total().get(Amounts.CPU) / slotCpus);
            cpusLeft.put(node, left - 1);
            Amounts bundle = left > 0 ? slot : gpus;
            if (!bundle.units().isEmpty()) {
                lastBundle.put(node, bundles.size());
                bundles.add(bundle);
                places.add(place);
            }
            rankSlots.add(
                    new RankPlacement.RankSlot(lastBundle.getOrDefault(node, RankPlacement.NO_BUNDLE), gpus, place));
        }
        return new RankPlacement(bundles, places, Strategy.PACK, rankSlots);
    }
}
