package dev.troupe.internal.cluster.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.internal.cluster.core.DowningRules.Complaint;
import dev.troupe.internal.cluster.core.DowningRules.Down;
import dev.troupe.internal.cluster.core.DowningRules.Listed;
import dev.troupe.internal.cluster.core.DowningRules.Ping;
import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DowningRulesTest {
    private static final NodeId A = new NodeId(1);
    private static final NodeId B = new NodeId(2);
    private static final NodeId C = new NodeId(3);
    private static final NodeId D = new NodeId(4);

    private final DowningRules rules = new DowningRules(A, 3000, 5000);
    private long nowMs;

    @Test
    void aSoleHeadDownsEveryNodeThatIsSilentAndNeverItself() {
        view(List.of(head(A, 1), node(B), node(C), node(D)), List.of(missed(A, B), missed(A, C), missed(A, D)), true);
        assertEquals(List.of(), run(2800));
        assertEquals(List.of(B, C, D), run(1000));
        assertFalse(rules.busy());
    }

    @Test
    void aNodeNeverDownsAHeadOrItselfWhileAHeadIsListed() {
        view(List.of(node(A), head(B, 1), node(C)), List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(), run(60_000));
    }

    @Test
    void aHeadThatWasPausedStartsToCountAgain() {
        view(List.of(head(A, 1), node(B)), List.of(missed(A, B)), true);
        run(2000);
        nowMs += 10_000;
        assertEquals(List.of(), run(2800));
    }

    @Test
    void aPlainDeathNeedsNoWaitButStillAMajority() {
        view(List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(), true);
        rules.died(D);
        assertEquals(List.of(), run(400));
        assertEquals(List.of(D), run(200, B));
    }

    @Test
    void aMajorityOfHeadsDownsTheRest() {
        view(List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(missed(B, C), missed(A, D)), false);
        assertEquals(List.of(C, D), run(4000, B));
    }

    @Test
    void aHeadInAMinorityDownsOnlyItself() {
        view(List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(A), run(10_000, D));
    }

    @Test
    void aHeadThatWasCutOffCountsNoSilenceFromThatTime() {
        view(List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(missed(A, C), missed(A, D)), true);
        assertEquals(List.of(), run(10_000));
        assertEquals(List.of(), run(2800, B));
        assertEquals(List.of(C, D), run(600, B));
    }

    @Test
    void aHeadThatKeepsLosingItsMajorityStillDownsTheSilent() {
        view(List.of(head(A, 3), head(B, 3), head(C, 3)), List.of(missed(A, C)), true);
        List<NodeId> downed = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            downed.addAll(run(200, B));
            downed.addAll(run(2600));
        }
        assertEquals(List.of(C), downed);
    }

    @Test
    void aHeadThatAloneMissesAnOlderOneLetsItActFirst() {
        view(List.of(new Listed(A, 3, false, 9), head(B, 3), head(C, 3)), List.of(missed(A, B), missed(B, A)), true);
        assertEquals(List.of(), run(5800, C));
        assertEquals(List.of(B), run(600, C));
    }

    @Test
    void anOlderHeadThatAMajorityMissesGetsNoMoreTime() {
        view(List.of(new Listed(A, 3, false, 9), head(B, 3), head(C, 3)), List.of(missed(A, B), missed(C, B)), true);
        assertEquals(List.of(B), run(3400, C));
    }

    @Test
    void oneOfTheLastTwoHeadsIsNoMajority() {
        view(List.of(head(A, 3), head(B, 3)), List.of(missed(A, B)), true);
        assertEquals(List.of(A), run(10_000));
    }

    @Test
    void theFirstOfThreeHeadsDecidesUntilTheOthersStart() {
        view(List.of(head(A, 3), node(B)), List.of(missed(A, B)), true);
        assertEquals(List.of(B), run(4000));
    }

    @Test
    void theLeaderClearsTheWayWhenEveryHeadIsDown() {
        List<Listed> members = List.of(node(A), new Listed(B, 1, true, 2), node(C));
        view(members, List.of(missed(A, B), missed(A, C)), false);
        assertEquals(List.of(), run(10_000));
        view(members, List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(C), run(4000));
    }

    @Test
    void theLeaderDownsALostHeadOnlyWhenNoMajorityCanBeLeft() {
        List<Complaint> complaints = List.of(missed(A, C), missed(A, D));
        view(List.of(node(A), new Listed(B, 3, true, 2), head(C, 3), head(D, 3)), complaints, true);
        assertEquals(List.of(), run(10_000));
        view(List.of(node(A), new Listed(B, 3, true, 2), new Listed(C, 3, true, 3), head(D, 3)), complaints, true);
        assertEquals(List.of(D), run(4000));
    }

    @Test
    void ofTwoNodesThatCannotReachEachOtherTheYoungerGoes() {
        view(List.of(head(A, 1), node(B), node(C)), List.of(missed(C, B), missed(B, C)), true);
        assertEquals(List.of(), run(4800, B, C));
        assertEquals(List.of(C), run(10_000, B, C));
    }

    @Test
    void aNodeThatCannotReachSeveralGoesAloneHoweverOld() {
        view(List.of(head(A, 1), node(B), node(C), node(D)), List.of(missed(B, C), missed(B, D)), true);
        assertEquals(List.of(B), run(20_000, B, C, D));
    }

    @Test
    void aNodeThatCannotReachTheHeadGoesThoughTheHeadIsYounger() {
        view(List.of(new Listed(A, 1, false, 9), node(B)), List.of(missed(B, A)), true);
        assertEquals(List.of(B), run(10_000, B));
    }

    @Test
    void aStarvedHeadWaitsLongerButNotForEver() {
        rules.starvationChanged(4, Map.of());
        view(List.of(head(A, 1), node(B)), List.of(missed(A, B)), true);
        assertEquals(List.of(), run(11_800));
        assertEquals(List.of(B), run(600));

        rules.starvationChanged(Starvation.MOST, Map.of());
        view(List.of(head(A, 1), joining(C)), List.of(missed(A, C)), true);
        assertEquals(List.of(), run(DowningRules.LONGEST_WAIT_MS - 200));
        assertEquals(List.of(C), run(600));
    }

    @Test
    void onlyTheNodeThatSaidItIsStarvedGetsLonger() {
        rules.starvationChanged(1, Map.of(B, 5.0));
        view(List.of(head(A, 1), node(B), node(C)), List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(C), run(14_800));
        assertEquals(List.of(B), run(600));
    }

    @Test
    void aNodeThatHasJustStartedGetsLongerAndOneThatIsJoiningLongerStill() {
        view(List.of(head(A, 1), node(B)), List.of(), true);
        rules.viewChanged(
                List.of(head(A, 1), node(B), node(C), joining(D)),
                List.of(missed(A, B), missed(A, C), missed(A, D)),
                true,
                nowMs);
        assertEquals(List.of(B), run(4400));
        assertEquals(List.of(C), run(19_400));
        assertEquals(List.of(D), run(600));
    }

    @Test
    void starvedNodesMayMissEachOtherForLonger() {
        rules.starvationChanged(1, Map.of(B, 4.0));
        view(List.of(head(A, 1), node(B), node(C)), List.of(missed(C, B)), true);
        assertEquals(List.of(), run(19_800, B, C));
        assertEquals(List.of(C), run(1000, B, C));
    }

    @Test
    void starvationExcusesNeitherAPlainDeathNorARefusedConnection() {
        rules.starvationChanged(Starvation.MOST, Map.of());
        view(List.of(head(A, 1), node(B), joining(C)), List.of(missed(A, C)), true);
        rules.died(B);
        rules.refused(C);
        assertEquals(List.of(B), run(200));
        assertEquals(List.of(C), run(3200));
    }

    /** Shows members that started long ago. */
    private void view(List<Listed> members, List<Complaint> complaints, boolean leader) {
        rules.viewChanged(members, complaints, leader, nowMs - 3_600_000);
    }

    private static Listed joining(NodeId id) {
        return new Listed(id, 0, false, Integer.MAX_VALUE);
    }

    /** Lets time pass, while only the given members answer pings, and returns who was downed. */
    private List<NodeId> run(long durationMs, NodeId... answering) {
        List<NodeId> downed = new ArrayList<>();
        for (long endMs = nowMs + durationMs; nowMs < endMs; nowMs += DowningRules.TICK_MS) {
            for (DowningRules.Effect effect : rules.tick(nowMs)) {
                switch (effect) {
                    case Down down -> downed.add(down.node());
                    case Ping(NodeId node) ->
                        Stream.of(answering).filter(node::equals).forEach(_ -> rules.answered(node, nowMs));
                }
            }
            rules.decide(nowMs).forEach(down -> downed.add(down.node()));
        }
        return downed.stream().sorted(Comparator.comparingLong(NodeId::value)).toList();
    }

    private static Listed head(NodeId id, int heads) {
        return new Listed(id, heads, false, (int) id.value());
    }

    private static Listed node(NodeId id) {
        return head(id, 0);
    }

    private static Complaint missed(NodeId observer, NodeId subject) {
        return new Complaint(observer, subject);
    }
}
