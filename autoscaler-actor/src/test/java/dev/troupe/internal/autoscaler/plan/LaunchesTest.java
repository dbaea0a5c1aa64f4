package dev.troupe.internal.autoscaler.plan;

import static dev.troupe.internal.autoscaler.plan.Scene.cpus;
import static dev.troupe.internal.autoscaler.plan.Scene.gpus;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import dev.troupe.internal.autoscaler.plan.Plan.Obstacle;
import dev.troupe.internal.autoscaler.plan.Plan.Purpose;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Group;
import dev.troupe.internal.autoscaler.plan.PlannerInput.Node;
import dev.troupe.internal.autoscaler.plan.PlannerInput.NodeType;
import dev.troupe.internal.wire.Amounts;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchesTest {
    private final Scene scene = new Scene();

    @Test
    void freeRoomAndPendingNodesAreUsedBeforeAnyLaunch() {
        scene.type("four", cpus(4), 0, 9);
        scene.busy("a", "four", cpus(1.5));
        scene.pending("b", "four");
        scene.demand(cpus(0.5), 11);
        assertEquals(Map.of(), scene.launches());

        scene.demand(cpus(0.0001), 1);
        assertEquals(
                List.of(new Plan.Launch("four", 1, Purpose.DEMAND)),
                scene.plan().launch());
    }

    @Test
    void nodesForTheMinimumTakeDemandToo() {
        scene.type("four", cpus(4), 2, 9);
        scene.demand(cpus(4), 3);

        assertEquals(
                List.of(new Plan.Launch("four", 2, Purpose.MINIMUM), new Plan.Launch("four", 1, Purpose.DEMAND)),
                scene.plan().launch());
    }

    @Test
    void largeRequestsArePackedFirst() {
        scene.type("ten", cpus(10), 0, 9);
        scene.demand(cpus(3), 3);
        scene.demand(cpus(7), 3);

        assertEquals(Map.of("ten", 3), scene.launches());
    }

    @Test
    void largeNodesTakeTheBulkAndSmallOnesTheRest() {
        scene.type("small", cpus(3), 0, 99);
        scene.type("large", cpus(24), 0, 99);
        scene.demand(cpus(1), 53);

        assertEquals(Map.of("large", 2, "small", 2), scene.launches());
    }

    @Test
    void gpuNodesAreTheLastResortForOtherWork() {
        scene.type("plain", cpus(2), 0, 3);
        scene.type("gpu", gpus(6, 1), 0, 3);
        scene.demand(cpus(1), 6);
        assertEquals(Map.of("plain", 3), scene.launches());

        scene.demand(cpus(1), 1);
        assertEquals(Map.of("plain", 3, "gpu", 1), scene.launches());
    }

    @Test
    void labelsPickTheTypeAndRuleOutFreeNodes() {
        scene.type("plain", cpus(2), 0, 3);
        scene.type(new NodeType("fast", cpus(8), Map.of("disk", "ssd"), 0, 3, null, true, 1));
        scene.idle("a", "plain", 0);
        scene.demands.add(new Demand(cpus(1), 1, labels -> labels.containsKey("disk")));
        scene.demand(cpus(1), 2);

        assertEquals(Map.of("fast", 1), scene.launches());
    }

    @Test
    void workThatAsksForNothingNeedsOneSmallNodeWithCpusHoweverBusy() {
        scene.type("a-small", cpus(2), 0, 3);
        scene.type("z-large", cpus(8), 0, 3);
        scene.nodes.add(new Node("head", null, false, true, Amounts.NONE, Amounts.NONE, Map.of(), null, "head"));
        scene.demand(Amounts.NONE, 1000);
        assertEquals(Map.of("a-small", 1), scene.launches());

        scene.busy("a", "z-large", Amounts.NONE);
        assertEquals(Map.of(), scene.launches());
    }

    @Test
    void aTypeThatBacksOffGivesWayToTheNextBest() {
        scene.type(new NodeType("exact", cpus(2), Map.of(), 1, 3, null, false, 1));
        scene.demand(cpus(2), 1);
        assertEquals(List.of(new Obstacle.Unavailable(List.of("exact"))), scene.obstacles());

        scene.type("roomy", cpus(16), 0, 3);
        assertEquals(Map.of("roomy", 1), scene.launches());
    }

    @Test
    void whatIsUnmetNamesWhatIsInTheWay() {
        scene.type("two", cpus(2), 0, 3);
        scene.nodes.add(new Node("own", null, false, false, cpus(5), Amounts.NONE, Map.of(), null, "own"));
        scene.demand(cpus(9), 1);
        scene.demand(cpus(5), 1);
        scene.demand(cpus(2), 7);
        assertEquals(
                List.of(new Obstacle.NoType(), new Obstacle.NodesBusy(), new Obstacle.TypeCap(List.of("two"))),
                scene.obstacles());

        scene.maxWorkers = 2;
        assertEquals(
                new Plan.Unmet(scene.demands.getLast(), null, 5, new Obstacle.ClusterCap(2)),
                scene.plan().unmet().getLast());
    }

    @Test
    void speedHoldsBackLaunchesForTasksWhichAreThenNotUnmet() {
        scene.type("one", cpus(1), 0, 99);
        scene.speed = 2.0;
        scene.demand(cpus(1), 30);
        assertEquals(Map.of("one", 5), scene.launches());
        assertEquals(Map.of("one", 25), scene.plan().deferred());
        assertEquals(0, scene.plan().unmetCount());

        IntStream.range(0, 6).forEach(i -> scene.busy("n" + i, "one", Amounts.NONE));
        scene.pending("p", "one");
        assertEquals(Map.of("one", 11), scene.launches());
    }

    @Test
    void speedHoldsBackNoMinimumFloorOrGroup() {
        scene.type("one", cpus(1), 6, 99);
        scene.speed = 1.0;
        scene.floor.add(new Demand(cpus(1), 13));
        scene.group(Strategy.PACK, cpus(1), 21);
        scene.demand(cpus(1), 40);

        assertEquals(
                List.of(
                        new Plan.Launch("one", 6, Purpose.MINIMUM),
                        new Plan.Launch("one", 7, Purpose.FLOOR),
                        new Plan.Launch("one", 8, Purpose.GROUP)),
                scene.plan().launch());
    }

    @Test
    void theFloorCountsBusyNodesAndGrowsAsFarAsItCan() {
        scene.type("four", cpus(4), 0, 3);
        scene.busy("a", "four", Amounts.NONE);
        scene.floor.add(new Demand(cpus(1), 14));

        assertEquals(Map.of("four", 2), scene.launches());
        assertEquals(0, scene.plan().unmetCount());
        assertEquals(2, scene.plan().unmetFloor().getFirst().count());
    }

    @Test
    void aStrictSpreadTakesANodeForEachBundleButNoneThatIsBarred() {
        scene.type("eight", cpus(8), 0, 9);
        scene.busy("holds-a-bundle", "eight", cpus(7));
        scene.idle("free", "eight", 0);
        scene.group(Strategy.STRICT_SPREAD, cpus(1), 3, "holds-a-bundle");
        assertEquals(Map.of("eight", 2), scene.launches());

        scene.group(Strategy.STRICT_SPREAD, cpus(1), 4);
        assertEquals(Map.of("eight", 2), scene.launches());
    }

    @Test
    void aStrictPackNeedsOneNodeForAllItsBundles() {
        scene.type("two", cpus(2), 0, 9);
        scene.type("twenty", cpus(20), 0, 9);
        scene.group(Strategy.STRICT_PACK, cpus(2), 3);

        assertEquals(Map.of("twenty", 1), scene.launches());
    }

    @Test
    void anImpossibleGroupLaunchesNothingAndLeavesTheCapToOthers() {
        scene.type("two", cpus(2), 0, 3);
        scene.group(Strategy.STRICT_SPREAD, cpus(2), 4);
        scene.groups.add(
                new Group("mixed", Strategy.PACK, List.of(new Demand(cpus(2), 2), new Demand(cpus(3), 1)), Set.of()));
        scene.group(Strategy.STRICT_PACK, cpus(1e9), Long.MAX_VALUE);
        scene.group(Strategy.SPREAD, cpus(2), 1);

        assertEquals(Map.of("two", 1), scene.launches());
        assertEquals(
                List.of(new Obstacle.TypeCap(List.of("two")), new Obstacle.NoType(), new Obstacle.NoType()),
                scene.obstacles());
    }

    @Test
    void pricesOutweighFit() {
        scene.priced("exact", cpus(4), 1.0);
        scene.priced("bargain", cpus(6), 0.7);
        scene.demand(cpus(4), 1);

        assertEquals(Map.of("bargain", 1), scene.launches());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5, 17, 30, 33, 61, 64, 70, 127})
    void likeTasksGetTheCheapestMixThereIs(int tasks) {
        scene.priced("2", cpus(2), 10);
        scene.priced("8", cpus(8), 37);
        scene.priced("32", cpus(32), 140);
        scene.demand(cpus(1), tasks);
        double[] least = new double[tasks + 1];
        for (int n = 1; n <= tasks; n++) {
            least[n] = Math.min(
                    10 + least[Math.max(0, n - 2)],
                    Math.min(37 + least[Math.max(0, n - 8)], 140 + least[Math.max(0, n - 32)]));
        }

        assertEquals(
                least[tasks],
                scene.launches().entrySet().stream()
                        .mapToDouble(each ->
                                each.getValue() * scene.types.get(each.getKey()).costPerHour())
                        .sum());
    }

    @Test
    void aCheaperPlanIsNotTakenIfItLeavesWorkOutOrWastesGpus() {
        scene.priced("cheap", cpus(1), 0.01);
        scene.priced("dear", cpus(8), 5);
        scene.priced("gpu", gpus(8, 1), 1);
        scene.maxWorkers = 1;
        scene.demand(cpus(1), 8);

        assertEquals(Map.of("dear", 1), scene.launches());
    }

    @Test
    void billionsOfRequestsOnThousandsOfNodesAreCountedNotExpanded() {
        scene.priced("eight", cpus(8), 1);
        scene.type("sixteen", cpus(16), 0, 3000);
        IntStream.range(0, 2000).forEach(i -> scene.busy("n" + i, "sixteen", cpus(1)));
        scene.demand(cpus(1), 5_000_000_000L);

        Plan plan = scene.plan();

        assertEquals(Map.of("eight", 1000, "sixteen", 1000), plan.launchCounts());
        assertEquals(5_000_000_000L - 2000 - 8000 - 16_000, plan.unmetCount());
    }

    @Test
    void plansKeepTheCapsAndNeverLaunchAgainForWhatIsOnOrder() {
        for (long seed = 0; seed < 500; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Scene drawn = new Scene();
            for (int i = random.nextInt(1, 5); i > 0; i--) {
                Amounts size = gpus(random.nextInt(1, 17), Math.max(0, random.nextInt(-1, 2)));
                Double cost = seed % 2 == 0 ? null : Double.valueOf(random.nextInt(9));
                drawn.type(new NodeType(
                        "t" + i,
                        size,
                        Map.of(),
                        random.nextInt(2),
                        random.nextInt(1, 9),
                        cost,
                        random.nextInt(9) > 0,
                        1));
            }
            drawn.maxWorkers = random.nextInt(20);
            drawn.demand(gpus(random.nextInt(5), Math.max(0, random.nextInt(-1, 2))), random.nextInt(60));

            Plan plan = drawn.plan();
            plan.launchCounts().forEach((type, count) -> {
                assertTrue(drawn.types.get(type).available()
                        && count <= drawn.types.get(type).max());
                IntStream.range(0, count).forEach(i -> drawn.pending(type + "-" + i, type));
            });

            assertTrue(drawn.nodes.size() <= drawn.maxWorkers, "seed " + seed);
            assertEquals(Map.of(), drawn.launches(), "seed " + seed);
            assertEquals(plan.unmetCount(), drawn.plan().unmetCount(), "seed " + seed);
            assertEquals(List.of(), drawn.terminations(), "seed " + seed);
        }
    }
}
