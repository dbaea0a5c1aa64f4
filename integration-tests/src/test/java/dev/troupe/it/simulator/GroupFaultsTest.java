package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Payload;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Placement groups on the real cores, on virtual time. */
class GroupFaultsTest {
    /** Longer than it takes to notice a loss, to replace the node and to elect a ledger. */
    private static final long RECOVERY_MS = 20_000;

    private static final int NODES = 3;
    private static final int CPUS = 2;

    /** Lets so many events happen and then kills a member; zero is the head. Returns false if all was done by then. */
    private static boolean killAfter(Stage stage, int events, int victim, BooleanSupplier done) {
        for (int i = 0; i < events; i++) {
            if (done.getAsBoolean()) {
                return false;
            }
            stage.world.step();
        }
        new Faults(stage.world).kill(victim == 0 ? stage.head : stage.nodes.get(victim - 1));
        stage.runFor(RECOVERY_MS);
        return true;
    }

    private static void atEveryStep(BiPredicate<Integer, Integer> trial) {
        for (int victim = 0; victim <= NODES; victim++) {
            int step = 0;
            while (trial.test(step, victim)) {
                step++;
            }
            assertTrue(step > 5, "only " + step + " steps were tried");
        }
    }

    /** ray#34508 and ray#43371. */
    @ParameterizedTest
    @EnumSource(Strategy.class)
    void aGroupIsReservedWhicheverMemberDiesAtWhicheverStep(Strategy strategy) {
        int bundles = strategy == Strategy.STRICT_PACK ? CPUS : NODES;
        atEveryStep((step, victim) -> {
            Stage stage = new Stage(1, NODES, CPUS);
            GroupPlan group = stage.reserve(stage.driver(), strategy, bundles, 1);
            SimulatedRef ready = GroupMoves.ready(stage.driver(), group);
            if (!killAfter(
                    stage,
                    step,
                    victim,
                    () -> ready.outcome() != null && group.nodes().size() == bundles)) {
                return false;
            }
            String where = "member " + victim + " died at step " + step;
            assertInstanceOf(Payload.class, ready.outcome(), where);
            assertEquals(bundles, group.nodes().size(), where);
            assertNull(new GroupWatch(stage.world).troubleWith(group), where);
            assertEquals(bundles, stage.bundles().size(), where);
            assertEquals(NODES * CPUS - bundles, stage.freeCpus(), where);
            stage.finish();
            return true;
        });
    }

    /** ray#34508 and ray#43371. */
    @ParameterizedTest
    @EnumSource(Strategy.class)
    void aGroupIsRemovedWhicheverMemberDiesAtWhicheverStep(Strategy strategy) {
        atEveryStep((step, victim) -> {
            Stage stage = new Stage(1, NODES, CPUS);
            GroupPlan group =
                    stage.reserve(stage.driver(), strategy, strategy == Strategy.STRICT_PACK ? CPUS : NODES, 1);
            stage.await(GroupMoves.ready(stage.driver(), group));
            GroupMoves.close(stage.driver(), group, () -> {});
            if (!killAfter(stage, step, victim, () -> stage.freeCpus() == NODES * CPUS)) {
                return false;
            }
            String where = "member " + victim + " died at step " + step;
            assertEquals(List.of(), stage.bundles(), where);
            assertEquals(NODES * CPUS, stage.freeCpus(), where);
            stage.finish();
            return true;
        });
    }

    /** ray#64693. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGroupThatIsRemovedWhileANodeHasNotAnsweredLeaksNoBundle(boolean offerArrived) {
        Stage stage = new Stage(1, 2, CPUS);
        NodeModel silent = stage.nodes.getLast();
        GroupPlan first = stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 2, CPUS);
        stage.runUntil(
                "the offer arrives",
                () -> !offerArrived || !silent.core().bundles().isEmpty());
        silent.cutOff = true;
        stage.runFor(500);
        assertEquals(offerArrived ? 2 : 1, stage.bundles().size());
        assertEquals(Map.of(), first.nodes());

        GroupMoves.close(stage.driver(), first, () -> {});
        GroupPlan second = stage.reserve(stage.driver(), Strategy.STRICT_SPREAD, 2, CPUS);
        stage.runFor(500);
        silent.cutOff = false;

        stage.runUntil("the second group is whole", () -> second.nodes().size() == 2);
        assertEquals(2, stage.bundles().size());
        stage.finish();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void lostBundlesArePlacedAheadOfAGroupThatHasWaitedLongerAndTheOthersStay(int bundles) {
        Stage stage = new Stage(1, bundles, CPUS);
        GroupPlan broken = stage.reserve(stage.driver(), Strategy.SPREAD, bundles, CPUS);
        stage.runUntil("the group is whole", () -> broken.nodes().size() == bundles);
        GroupPlan waiting = stage.reserve(stage.driver(), Strategy.PACK, 1, CPUS);
        stage.runFor(100);
        Map<Integer, NodeModel> survivors = broken.nodes();

        new Faults(stage.world).kill(survivors.remove(0));
        stage.runFor(RECOVERY_MS);

        assertEquals(bundles, broken.nodes().size());
        assertTrue(broken.nodes().entrySet().containsAll(survivors.entrySet()));
        assertEquals(Map.of(), waiting.nodes());
        stage.finish();
    }

    @Test
    void aJobsGroupsAreReservedInTheOrderInWhichItAskedEvenIfARecordIsSlow() {
        Stage stage = new Stage(1, 1, CPUS);
        GroupPlan first = stage.reserve(stage.driver(), Strategy.PACK, 1, 1);
        stage.world.records.deaf.add(first.spec.address().record());
        GroupPlan second = stage.reserve(stage.driver(), Strategy.PACK, 2, 1);

        stage.runFor(100);
        stage.world.records.deaf.clear();

        stage.await(GroupMoves.ready(stage.driver(), first));
        assertEquals(Map.of(), second.nodes());
        stage.finish();
    }

    @Test
    void aGroupThatAnotherJobClosesBeforeItsRecordHasHeardOfItStaysClosed() {
        Stage stage = new Stage(1, 1, CPUS);
        Script other = stage.newJob();
        GroupPlan group = stage.reserve(stage.driver(), Strategy.PACK, 1, 1);
        stage.world.records.deaf.add(group.spec.address().record());
        stage.runFor(100);
        stage.world.records.deaf.clear();

        GroupMoves.close(other, group, () -> {});
        stage.runFor(RECOVERY_MS);

        assertEquals(List.of(), stage.bundles());
        stage.finish();
    }
}
