package dev.troupe.internal.ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BundlePlacerTest {
    private static final long TENTH = Amounts.ONE / 10;

    private static Amounts amounts(int cpus, int tenthsOfGpus, int disks) {
        return new Amounts(Map.of(
                Amounts.CPU, cpus * Amounts.ONE, Amounts.GPU, tenthsOfGpus * TENTH, "disk", disks * Amounts.ONE));
    }

    private static List<Amounts> cpus(int... counts) {
        return IntStream.of(counts).mapToObj(count -> amounts(count, 0, 0)).toList();
    }

    private static Map<Integer, BundlePlacer.Spot<Integer>> plan(
            List<Amounts> nodes, List<Amounts> bundles, Strategy strategy, Map<Integer, Integer> surviving) {
        return BundlePlacer.plan(bundles, strategy, surviving, new BundlePlacer.NodePool<>() {
            @Override
            public Iterable<Integer> candidates(Amounts bundle) {
                return IntStream.range(0, nodes.size()).boxed().toList();
            }

            @Override
            public FreeResources freeOn(Integer node) {
                return new FreeResources(nodes.get(node));
            }
        });
    }

    /** The largest bundle goes greedily to the node of 6, which the two bundles of 3 need. */
    @ParameterizedTest
    @EnumSource(names = {"PACK", "SPREAD"})
    void theSearchFindsALayoutThatGreedyPlacementMisses(Strategy strategy) {
        Map<Integer, BundlePlacer.Spot<Integer>> layout = plan(cpus(6, 4), cpus(4, 3, 3), strategy, Map.of());

        assertEquals(
                List.of(1, 0, 0),
                layout.values().stream().map(BundlePlacer.Spot::node).toList());
    }

    @ParameterizedTest
    @EnumSource(names = {"PACK", "SPREAD", "STRICT_PACK"})
    void fractionsThatFillTwoGpusOnlyInOneWayAreLaidOutThatWay(Strategy strategy) {
        List<Amounts> bundles = IntStream.of(4, 4, 3, 3, 3, 3)
                .mapToObj(tenths -> amounts(0, tenths, 0))
                .toList();

        Map<Integer, BundlePlacer.Spot<Integer>> layout = plan(List.of(amounts(0, 20, 0)), bundles, strategy, Map.of());

        assertNotEquals(layout.get(0).gpus(), layout.get(1).gpus());
    }

    @Test
    void aLayoutIsFoundExactlyWhenExhaustiveSearchFindsOne() {
        int seeds = 10_000;
        int placed = 0;
        for (int seed = 0; seed < seeds; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            boolean gpus = random.nextBoolean();
            List<Amounts> nodes = Stream.generate(
                            () -> amounts(random.nextInt(2, 9), gpus ? 10 * random.nextInt(3) : 0, random.nextInt(3)))
                    .limit(random.nextInt(1, 5))
                    .toList();
            List<Amounts> bundles = Stream.generate(() -> bundle(random, gpus))
                    .limit(random.nextInt(1, 7))
                    .toList();
            Strategy strategy = List.of(Strategy.values()).get(random.nextInt(4));
            Map<Integer, Integer> surviving =
                    random.nextInt(4) == 0 ? Map.of(0, random.nextInt(nodes.size())) : Map.of();
            String example = "seed " + seed + ": " + strategy + " " + bundles + " on " + nodes + " with " + surviving;

            Map<Integer, BundlePlacer.Spot<Integer>> layout = plan(nodes, bundles, strategy, surviving);

            Exhaustive oracle = new Exhaustive(nodes, bundles, strategy, surviving);
            assertEquals(oracle.canComplete(new ArrayList<>()), layout != null, example);
            if (layout != null) {
                placed++;
                assertEquals(bundles.size() - surviving.size(), layout.size(), example);
                assertTrue(oracle.allows(List.copyOf(layout.values())), example);
            }
        }
        assertTrue(
                placed > seeds / 4 && placed < 3 * seeds / 4, "the examples are one-sided: " + placed + " were placed");
    }

    private static Amounts bundle(SplittableRandom random, boolean gpus) {
        int tenths = gpus ? List.of(0, 2, 3, 3, 4, 4, 5, 6, 7, 10, 20).get(random.nextInt(11)) : 0;
        return amounts(tenths > 0 ? random.nextInt(2) : random.nextInt(1, 5), tenths, random.nextInt(6) / 5);
    }

    /** Tries every node and every set of its devices for each bundle. It shares no arithmetic with the product. */
    private record Exhaustive(
            List<Amounts> nodes, List<Amounts> bundles, Strategy strategy, Map<Integer, Integer> surviving) {
        private static final List<List<Integer>> DEVICE_SETS =
                List.of(List.of(), List.of(0), List.of(1), List.of(0, 1));

        boolean canComplete(List<BundlePlacer.Spot<Integer>> spots) {
            if (spots.size() + surviving.size() == bundles.size()) {
                return true;
            }
            for (int node = 0; node < nodes.size(); node++) {
                for (List<Integer> devices : DEVICE_SETS) {
                    spots.add(new BundlePlacer.Spot<>(node, devices));
                    if (allows(spots) && canComplete(spots)) {
                        return true;
                    }
                    spots.removeLast();
                }
            }
            return false;
        }

        /** The spots are those of the bundles after the survivor, whose resources the nodes' amounts leave out. */
        boolean allows(List<BundlePlacer.Spot<Integer>> spots) {
            long[][] used = new long[nodes.size()][4];
            Set<Integer> distinct = new HashSet<>(surviving.values());
            for (int i = 0; i < spots.size(); i++) {
                Amounts bundle = bundles.get(i + surviving.size());
                BundlePlacer.Spot<Integer> spot = spots.get(i);
                Amounts total = nodes.get(spot.node());
                long[] use = used[spot.node()];
                use[2] += bundle.get(Amounts.CPU);
                use[3] += bundle.get("disk");
                if (use[2] > total.get(Amounts.CPU)
                        || use[3] > total.get("disk")
                        || spot.gpus().size() != Math.ceilDiv(bundle.get(Amounts.GPU), Amounts.ONE)) {
                    return false;
                }
                for (int device : spot.gpus()) {
                    use[device] += bundle.get(Amounts.GPU) / spot.gpus().size();
                    if (use[device] > Amounts.ONE || device >= total.get(Amounts.GPU) / Amounts.ONE) {
                        return false;
                    }
                }
                distinct.add(spot.node());
            }
            return switch (strategy) {
                case PACK, SPREAD -> true;
                case STRICT_PACK -> distinct.size() <= 1;
                case STRICT_SPREAD -> distinct.size() == spots.size() + surviving.size();
            };
        }
    }
}
