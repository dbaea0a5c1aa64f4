package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.GroupSpec;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a node for each of a group's bundles. It first places them greedily, scarcest resources first. Where that
 * fails it searches, for a bounded number of steps.
 *
 * @param <N> a node
 */
public final class BundlePlacer<N> {
    /** The greedy step compares this many nodes that fit, so its cost does not grow with the cluster. */
    private static final int COMPARED = 16;

    /** The search considers this many nodes for each size of bundle, beyond one for each bundle. */
    private static final int SEARCHED = 32;

    private static final int MOST_STEPS = 20_000;
    private static final int MOST_BUNDLES_SEARCHED = 512;

    public interface NodePool<N> {
        /** Returns at least all the nodes on which the amounts fit, the roomiest first. Read lazily. */
        Iterable<N> candidates(Amounts bundle);

        /** Returns whether a bundle with these constraints may lie on the node. */
        default boolean allows(N node, Constraints place) {
            return true;
        }

        /** Returns a count of what the node has for bundles, which the caller may change. */
        FreeResources freeOn(N node);
    }

    /** Where a bundle goes: its node, and the numbers of its GPUs there. */
    public record Spot<N>(N node, List<Integer> gpus) {}

    private final List<Amounts> bundles;
    private final Strategy strategy;
    private final Map<Integer, N> surviving;
    private final NodePool<N> pool;
    private final List<Integer> order;

    private final Map<N, FreeResources> freeByNode = new HashMap<>();
    private final Map<Integer, Spot<N>> chosen = new TreeMap<>();
    private final Map<N, Integer> bundlesOn = new LinkedHashMap<>();
    private int steps;

    private BundlePlacer(List<Amounts> bundles, Strategy strategy, Map<Integer, N> surviving, NodePool<N> pool) {
        this.bundles = bundles;
        this.strategy = strategy;
        this.surviving = surviving;
        this.pool = pool;
        order = order(bundles).stream()
                .filter(index -> !surviving.containsKey(index))
                .toList();
    }

    /**
     * Returns a spot for each bundle that has none, or null if no layout was found.
     *
     * @param surviving the bundles that are placed already, and must not move
     */
    public static <N> @Nullable Map<Integer, Spot<N>> plan(
            List<Amounts> bundles, Strategy strategy, Map<Integer, N> surviving, NodePool<N> pool) {
        BundlePlacer<N> layout = new BundlePlacer<>(bundles, strategy, surviving, pool);
        layout.reset();
        if (strategy == Strategy.STRICT_PACK ? layout.packStrictly() : (layout.placeGreedily() || layout.search())) {
            return layout.chosen;
        }
        return null;
    }

    /** Does the same for a group, whose bundles may each have a place of their own. */
    public static <N> @Nullable Map<Integer, Spot<N>> plan(
            GroupSpec spec, Map<Integer, N> surviving, NodePool<N> pool) {
        if (spec.places().isEmpty()) {
            return plan(spec.bundles(), spec.strategy(), surviving, pool);
        }
        BundlePlacer<N> layout = new BundlePlacer<>(spec.bundles(), spec.strategy(), surviving, pool);
        return layout.placeAt(spec.places()) ? layout.chosen : null;
    }

    /** Fills one node after another. That is as good as a search while places name one node, or are all alike. */
    private boolean placeAt(List<Constraints> places) {
        Map<Constraints, N> last = new HashMap<>();
        for (int index : order) {
            Amounts bundle = bundles.get(index);
            Constraints place = places.get(index);
            N node = last.get(place);
            if (node == null || !freeOn(node).fits(bundle)) {
                node = best(bundle, pool.candidates(bundle), each -> pool.allows(each, place));
            }
            if (node == null) {
                return false;
            }
            put(index, node);
            last.put(place, node);
        }
        return true;
    }

    /** Returns the bundles' indexes in the order in which they take their resources. */
    public static List<Integer> order(List<Amounts> bundles) {
        Comparator<Amounts> scarcest = Comparator.<Amounts>comparingLong(bundle -> bundle.get(Amounts.GPU))
                .thenComparingLong(BundlePlacer::customUnits)
                .thenComparingLong(bundle -> bundle.get(Amounts.MEMORY))
                .thenComparingLong(bundle -> bundle.get(Amounts.CPU));
        return IntStream.range(0, bundles.size())
                .boxed()
                .sorted(Comparator.comparing(bundles::get, scarcest.reversed()))
                .toList();
    }

    private static long customUnits(Amounts bundle) {
        return bundle.units().entrySet().stream()
                .filter(each -> !Amounts.isBuiltIn(each.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    private void reset() {
        freeByNode.clear();
        chosen.clear();
        bundlesOn.clear();
        surviving.values().forEach(node -> bundlesOn.merge(node, 1, Integer::sum));
    }

    private boolean packStrictly() {
        if (order.isEmpty()) {
            return true;
        }
        Amounts sum = order.stream().map(bundles::get).reduce(Amounts.NONE, Amounts::plus);
        // If the sum fits, only the way in which fractions were put on devices can be at fault.
        boolean searches = sum.get(Amounts.GPU) > Amounts.ONE && isSearchable();
        for (N node : surviving.isEmpty() ? pool.candidates(sum) : List.copyOf(bundlesOn.keySet())) {
            reset();
            if (order.stream().allMatch(index -> put(index, node))) {
                return true;
            }
            reset();
            if (searches && addsUp(List.of(node)) && searchFrom(0, List.of(node))) {
                return true;
            }
        }
        return false;
    }

    private boolean placeGreedily() {
        Deque<Integer> waiting = new ArrayDeque<>(order);
        while (!waiting.isEmpty()) {
            int index = waiting.remove();
            Amounts bundle = bundles.get(index);
            N node = strategy == Strategy.PACK ? best(bundle, bundlesOn.keySet(), _ -> true) : null;
            if (node == null) {
                node = best(bundle, pool.candidates(bundle), each -> !bundlesOn.containsKey(each));
            }
            if (node == null && strategy == Strategy.SPREAD) {
                node = best(bundle, bundlesOn.keySet(), _ -> true);
            }
            if (node == null) {
                return false;
            }
            N target = node;
            put(index, target);
            if (strategy == Strategy.PACK) {
                List<Integer> rest =
                        waiting.stream().filter(other -> !put(other, target)).toList();
                waiting = new ArrayDeque<>(rest);
            }
        }
        return true;
    }

    /** Returns the node that would keep the largest share of what the bundle asks for. */
    private @Nullable N best(Amounts bundle, Iterable<N> nodes, Predicate<N> allowed) {
        N best = null;
        double bestScore = -1;
        int compared = 0;
        for (Iterator<N> each = nodes.iterator(); compared < COMPARED && each.hasNext(); ) {
            N node = each.next();
            if (allowed.test(node) && freeOn(node).fits(bundle)) {
                compared++;
                FreeResources free = freeOn(node);
                double score = bundle.units().entrySet().stream()
                        .mapToDouble(asked -> 1 - (double) asked.getValue() / free.get(asked.getKey()))
                        .sum();
                if (score > bestScore) {
                    best = node;
                    bestScore = score;
                }
            }
        }
        return best;
    }

    /** Bundles of one size are placed as well by the greedy step as by any search. */
    private boolean isSearchable() {
        return order.size() <= MOST_BUNDLES_SEARCHED
                && order.stream().map(bundles::get).distinct().count() > 1;
    }

    /** Spares the search on a cluster that is simply full, where it would be made again whenever anything ends. */
    private boolean addsUp(Collection<N> nodes) {
        Amounts sum = order.stream().map(bundles::get).reduce(Amounts.NONE, Amounts::plus);
        return sum.units().keySet().stream()
                .allMatch(resource -> nodes.stream()
                                .mapToDouble(node -> Math.max(0, freeOn(node).get(resource)))
                                .sum()
                        >= sum.get(resource));
    }

    private boolean search() {
        if (!isSearchable()) {
            return false;
        }
        reset();
        Set<N> nodes = new LinkedHashSet<>();
        for (Amounts bundle : order.stream().map(bundles::get).distinct().toList()) {
            int found = 0;
            for (Iterator<N> each = pool.candidates(bundle).iterator();
                    found < bundles.size() + SEARCHED && each.hasNext(); ) {
                N node = each.next();
                if (freeOn(node).fits(bundle)) {
                    nodes.add(node);
                    found++;
                }
            }
            if (found == 0) {
                return false;
            }
        }
        return addsUp(nodes) && searchFrom(0, List.copyOf(nodes));
    }

    private boolean searchFrom(int position, List<N> nodes) {
        if (position == order.size()) {
            return true;
        }
        int index = order.get(position);
        boolean usedFirst = strategy == Strategy.PACK;
        Set<Amounts> triedAmounts = new HashSet<>();
        for (N node : nodes.stream()
                .sorted(Comparator.comparing(each -> bundlesOn.containsKey(each) != usedFirst))
                .toList()) {
            if (++steps > MOST_STEPS) {
                return false;
            }
            FreeResources before = freeOn(node);
            boolean taken = strategy == Strategy.STRICT_SPREAD && bundlesOn.containsKey(node);
            // Nodes with the same room are interchangeable, unless their GPUs may be divided differently.
            if (taken
                    || (before.get(Amounts.GPU) == 0 && !triedAmounts.add(before.available()))
                    || !before.fits(bundles.get(index))) {
                continue;
            }
            for (List<Integer> gpus : before.deviceChoices(bundles.get(index))) {
                freeByNode.put(node, before.copy());
                put(index, node, gpus);
                if (searchFrom(position + 1, nodes)) {
                    return true;
                }
                freeByNode.put(node, before);
                chosen.remove(index);
                bundlesOn.compute(node, (_, count) -> requireNonNull(count) == 1 ? null : count - 1);
            }
        }
        return false;
    }

    private boolean put(int index, N node) {
        Amounts bundle = bundles.get(index);
        FreeResources free = freeOn(node);
        if (!free.fits(bundle)) {
            return false;
        }
        put(index, node, free.devicesFor(bundle));
        return true;
    }

    private void put(int index, N node, List<Integer> gpus) {
        freeOn(node).take(bundles.get(index), gpus);
        chosen.put(index, new Spot<>(node, gpus));
        bundlesOn.merge(node, 1, Integer::sum);
    }

    private FreeResources freeOn(N node) {
        return freeByNode.computeIfAbsent(node, pool::freeOn);
    }
}
