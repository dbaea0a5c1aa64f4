package dev.troupe.internal.cluster.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.cluster.core.Heartbeats.Listed;
import dev.troupe.internal.wire.NodeId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HeartbeatsTest {
    private static final int PATIENCE = 3;

    /** Members 0 and up, of which the first are heads. Gossip is instant, from those that live. */
    private static final class Members {
        final List<Heartbeats> each;
        final int heads;
        final Set<Integer> dead = new HashSet<>();
        final Map<Integer, Integer> messages = new HashMap<>();
        BiPredicate<Integer, Integer> cut = (_, _) -> false;

        Members(int count, int heads) {
            this.heads = heads;
            each = IntStream.range(0, count)
                    .mapToObj(i -> new Heartbeats(id(i), PATIENCE))
                    .toList();
            rounds(2);
        }

        void rounds(int count) {
            for (int round = 0; round < count; round++) {
                Set<Integer> silent = silent();
                List<Listed> view = IntStream.range(0, each.size())
                        .mapToObj(i -> new Listed(id(i), i < heads, !silent.contains(i), i))
                        .toList();
                living().forEach(i -> each.get(i).viewChanged(view));
                living().forEach(from -> each.get(from).round().forEach(to -> beat(from, (int) to.value())));
            }
        }

        private void beat(int from, int to) {
            messages.merge(from, 1, Integer::sum);
            if (!dead.contains(to) && !cut.test(from, to)) {
                messages.merge(to, 1, Integer::sum);
                each.get(to).called(id(from));
                if (!cut.test(to, from)) {
                    each.get(from).answered(id(to));
                }
            }
        }

        private IntStream living() {
            return IntStream.range(0, each.size()).filter(i -> !dead.contains(i));
        }

        Set<Integer> silent() {
            return living().boxed()
                    .flatMap(i -> each.get(i).silent().stream())
                    .map(node -> (int) node.value())
                    .collect(Collectors.toSet());
        }
    }

    private static NodeId id(int number) {
        return new NodeId(number);
    }

    @Test
    void anIdleNodeTakesPartInLittleMoreThanOneHeartbeatARound() {
        Members members = new Members(40, 3);
        members.messages.clear();
        members.rounds(100);
        assertEquals(Set.of(), members.silent());
        IntStream.range(3, 40).forEach(i -> assertTrue(members.messages.get(i) <= 125, members.messages.toString()));
    }

    @Test
    void aNodeIsSilentOnceAHeartbeatHasGoneUnansweredForTheWholePatienceAndNoLongerOnceItAnswers() {
        Members members = new Members(20, 1);
        members.dead.add(17);
        members.rounds(PATIENCE);
        assertEquals(Set.of(), members.silent());
        members.rounds(1);
        assertEquals(Set.of(17), members.silent());
        members.dead.clear();
        members.rounds(1);
        assertEquals(Set.of(), members.silent());
    }

    @Test
    void everyNodeFindsASilentHeadForItself() {
        Members members = new Members(20, 1);
        members.dead.add(0);
        members.rounds(PATIENCE);
        assertEquals(Set.of(), members.silent());
        members.rounds(1);
        IntStream.range(1, 20)
                .forEach(i -> assertEquals(Set.of(id(0)), members.each.get(i).silent()));
    }

    @Test
    void aHeadThatHearsANodeButCannotReachItFindsItSilent() {
        Members members = new Members(5, 1);
        members.cut = (from, to) -> from == 0 && to == 3;
        members.rounds(PATIENCE + 1);
        assertEquals(Set.of(id(3)), members.each.getFirst().silent());
    }

    @Test
    void anyTwoNodesWithAMessageBetweenThemFindOutThatTheyAreCutApart() {
        Members members = new Members(40, 1);
        members.cut = (from, to) -> from + to == 35 && Math.min(from, to) == 5;
        members.each.get(5).sentTo(id(30));
        members.rounds(PATIENCE + Heartbeats.TO_CONNECT + 1);
        assertEquals(Set.of(30), members.silent());
        members.rounds(3 * Heartbeats.PARTNER_ROUNDS);
        assertTrue(members.silent().contains(30));
    }

    @Test
    void aMessageForARecordHasEveryHeadWatched() {
        Members members = new Members(30, 3);
        members.cut = (from, to) -> from == 9 && to == 2;
        members.each.get(9).sentTo(null);
        members.rounds(PATIENCE + Heartbeats.TO_CONNECT + 1);
        assertEquals(Set.of(2), members.silent());
    }

    @Test
    void twoIdleNodesFindOutInTheEnd() {
        Members members = new Members(6, 1);
        members.cut = (from, to) -> from == 2 && to == 5;
        members.rounds(5 * Heartbeats.PATROL_ROUNDS + Heartbeats.TO_CONNECT_ON_PATROL + PATIENCE);
        assertTrue(members.silent().contains(5));
    }

    @Test
    void aProbesAnswerSparesOneHeartbeat() {
        Members members = new Members(2, 1);
        Heartbeats head = members.each.getFirst();
        head.answeredProbe(id(1));
        assertEquals(List.of(), head.round());
        assertEquals(List.of(id(1)), head.round());
    }

    @Test
    void probesHideNoLostHeartbeatsBetweenHeadsOrOnPatrol() {
        Members members = new Members(4, 3);
        Heartbeats head = members.each.getFirst();
        for (int round = 0; round < 3 * Heartbeats.PATROL_ROUNDS + PATIENCE + 1; round++) {
            IntStream.range(1, 4).forEach(i -> head.answeredProbe(id(i)));
            head.round();
            assertEquals(round >= PATIENCE, head.silent().contains(id(1)));
        }
        assertEquals(Set.of(id(1), id(2), id(3)), head.silent());
    }

    @Test
    void theProbesOfAHeadThatDoesNotWatchANodeProveNothingToIt() {
        Heartbeats node = new Members(5, 3).each.get(4);
        node.sentTo(null);
        for (int round = 0; round <= PATIENCE + Heartbeats.TO_CONNECT; round++) {
            IntStream.range(0, 3).forEach(i -> node.called(id(i)));
            node.round();
        }
        assertEquals(Set.of(id(1), id(2)), node.silent());
    }

    @Test
    void oneSurvivorFindsALongRunOfDeadMembersWithNoHead() {
        Members members = new Members(28, 1);
        IntStream.range(0, 27).forEach(members.dead::add);
        members.rounds(4 * (PATIENCE + Heartbeats.TO_CONNECT + 1));
        assertEquals(members.dead, members.silent());
    }

    @Test
    void aRemovedMemberIsForgotten() {
        Members members = new Members(2, 1);
        members.dead.add(1);
        members.rounds(PATIENCE + 1);
        Heartbeats head = members.each.getFirst();
        assertFalse(head.silent().isEmpty());
        head.viewChanged(List.of(new Listed(id(0), true, true, 0)));
        head.sentTo(id(1));
        assertEquals(List.of(), head.round());
        assertEquals(Set.of(), head.silent());
    }

    @Test
    void whoeverDiesTogetherHeadsTooTheDeadAndOnlyTheyAreSoonSilent() {
        for (int seed = 0; seed < 200; seed++) {
            Random dice = new Random(seed);
            int count = 4 + dice.nextInt(20);
            Members members = new Members(count, dice.nextBoolean() ? 1 : 3);
            members.rounds(dice.nextInt(15));
            IntStream.range(0, count - 1).filter(_ -> dice.nextInt(3) == 0).forEach(members.dead::add);
            // The oldest head, then the other heads, and then the nodes.
            members.rounds(PATIENCE + 2 + 2 * (PATIENCE + Heartbeats.TO_CONNECT + 1));
            assertEquals(members.dead, members.silent(), "seed " + seed);
        }
    }
}
