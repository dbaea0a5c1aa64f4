package dev.troupe.internal.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.internal.cluster.DowningRules.Complaint;
import dev.troupe.internal.cluster.DowningRules.Down;
import dev.troupe.internal.cluster.DowningRules.Listed;
import dev.troupe.internal.cluster.DowningRules.Ping;
import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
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
        rules.viewChanged(
                List.of(head(A, 1), node(B), node(C), node(D)),
                List.of(missed(A, B), missed(A, C), missed(A, D)),
                true);
        assertEquals(List.of(), run(2800));
        assertEquals(List.of(B, C, D), run(1000));
        assertFalse(rules.busy());
    }

    @Test
    void aNodeNeverDownsAHeadOrItselfWhileAHeadIsListed() {
        rules.viewChanged(List.of(node(A), head(B, 1), node(C)), List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(), run(60_000));
    }

    @Test
    void aHeadThatWasPausedStartsToCountAgain() {
        rules.viewChanged(List.of(head(A, 1), node(B)), List.of(missed(A, B)), true);
        run(2000);
        nowMs += 10_000;
        assertEquals(List.of(), run(2800));
    }

    @Test
    void aPlainDeathNeedsNoWaitButStillAMajority() {
        rules.viewChanged(List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(), true);
        rules.died(D);
        assertEquals(List.of(), run(400));
        assertEquals(List.of(D), run(200, B));
    }

    @Test
    void aMajorityOfHeadsDownsTheRest() {
        rules.viewChanged(
                List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(missed(B, C), missed(A, D)), false);
        assertEquals(List.of(C, D), run(4000, B));
    }

    @Test
    void aHeadInAMinorityDownsOnlyItself() {
        rules.viewChanged(
                List.of(head(A, 3), head(B, 3), head(C, 3), node(D)), List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(A), run(10_000, D));
    }

    @Test
    void oneOfTheLastTwoHeadsIsNoMajority() {
        rules.viewChanged(List.of(head(A, 3), head(B, 3)), List.of(missed(A, B)), true);
        assertEquals(List.of(A), run(10_000));
    }

    @Test
    void theFirstOfThreeHeadsDecidesUntilTheOthersStart() {
        rules.viewChanged(List.of(head(A, 3), node(B)), List.of(missed(A, B)), true);
        assertEquals(List.of(B), run(4000));
    }

    @Test
    void theLeaderClearsTheWayWhenEveryHeadIsDown() {
        List<Listed> members = List.of(node(A), new Listed(B, 1, true, 2), node(C));
        rules.viewChanged(members, List.of(missed(A, B), missed(A, C)), false);
        assertEquals(List.of(), run(10_000));
        rules.viewChanged(members, List.of(missed(A, B), missed(A, C)), true);
        assertEquals(List.of(C), run(4000));
    }

    @Test
    void theLeaderDownsALostHeadOnlyWhenNoMajorityCanBeLeft() {
        List<Complaint> complaints = List.of(missed(A, C), missed(A, D));
        rules.viewChanged(List.of(node(A), new Listed(B, 3, true, 2), head(C, 3), head(D, 3)), complaints, true);
        assertEquals(List.of(), run(10_000));
        rules.viewChanged(
                List.of(node(A), new Listed(B, 3, true, 2), new Listed(C, 3, true, 3), head(D, 3)), complaints, true);
        assertEquals(List.of(D), run(4000));
    }

    @Test
    void ofTwoNodesThatCannotReachEachOtherTheYoungerGoes() {
        rules.viewChanged(List.of(head(A, 1), node(B), node(C)), List.of(missed(C, B), missed(B, C)), true);
        assertEquals(List.of(), run(4800, B, C));
        assertEquals(List.of(C), run(10_000, B, C));
    }

    @Test
    void aNodeThatCannotReachSeveralGoesAloneHoweverOld() {
        rules.viewChanged(List.of(head(A, 1), node(B), node(C), node(D)), List.of(missed(B, C), missed(B, D)), true);
        assertEquals(List.of(B), run(20_000, B, C, D));
    }

    @Test
    void aNodeThatCannotReachTheHeadGoesThoughTheHeadIsYounger() {
        rules.viewChanged(List.of(new Listed(A, 1, false, 9), node(B)), List.of(missed(B, A)), true);
        assertEquals(List.of(B), run(10_000, B));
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
