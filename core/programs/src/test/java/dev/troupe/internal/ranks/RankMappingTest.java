package dev.troupe.internal.ranks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.RankPlacement;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankMappingTest {
    private static List<Host> hosts(String lines) {
        return Hostfile.parse("hosts", lines.replace(';', '\n'), _ -> false);
    }

    private static NodeStatus node(String name, int cpus, int free) {
        NodeSpec spec = new NodeSpec(
                new NodeId(name.hashCode()),
                name,
                "10.0.0.1:" + name.hashCode(),
                0,
                false,
                cpus(cpus),
                Map.of(),
                List.of(),
                null);
        return new NodeStatus(spec, true, false, cpus(free), 0, List.of());
    }

    private static Amounts cpus(int count) {
        return Amounts.of(Resources.cpus(count));
    }

    private static RankPlacements placements(int ranks, boolean oversubscribe, NodeStatus... nodes) {
        return new RankPlacements(
                new RankMapping(ranks, 0, false, false, oversubscribe, false), 1, Amounts.NONE, List.of(nodes), null);
    }

    private static List<String> placesOf(RankPlacement placement) {
        return placement.places().stream().map(Constraints::node).toList();
    }

    @ParameterizedTest
    @CsvSource({
        "a:2;b:3, , 0, false, false, false, aabbb",
        "a:3;b:1;c:2, 6, 0, true, true, false, abcaca",
        "a:3;b:3, 5, 0, true, false, false, aaabb",
        "a:3;b:3, 4, 0, false, true, false, abaa",
        "a:3;b:3;c:3, 3, 2, false, false, false, aab",
        "a:1;b:1;c:0, 5, 0, false, false, true, aaabb",
        "a max_slots=1;b:1, 4, 0, false, false, true, abbb",
        "a:1;b:3, 4, 0, true, true, true, abab",
    })
    void ranksAreDealtAndNumbered(
            String hosts,
            Integer ranks,
            int perNode,
            boolean byNode,
            boolean rankByNode,
            boolean beyond,
            String expected) {
        assertEquals(
                expected,
                String.join("", new RankMapping(ranks, perNode, byNode, rankByNode, beyond, false).map(hosts(hosts))));
    }

    /** prrte#265 */
    @Test
    void fiftyRanksOnFortyOneSlotsAreRefusedAndTwoForEachOfTenNodesAreTwenty() {
        RankMapping fifty = new RankMapping(50, 0, false, false, false, false);
        assertTrue(assertThrows(LaunchRefusal.class, () -> fifty.map(hosts("a:20;b:20;c:1")))
                .getMessage()
                .contains("50 ranks do not fit in 41 slots"));

        List<Host> ten = IntStream.range(0, 10)
                .mapToObj(number -> new Host("n" + number, 20, null))
                .toList();
        assertEquals(
                ten.stream()
                        .flatMap(host -> Stream.of(host.name(), host.name()))
                        .toList(),
                new RankMapping(null, 2, false, false, false, false).map(ten));
    }

    @Test
    void freeSlotsAreTakenAndOtherwiseAnyNodeWillDo() {
        assertEquals(
                List.of("a", "b"),
                placesOf(placements(2, false, node("a", 2, 1), node("b", 2, 2))
                        .onFreeSlots()
                        .orElseThrow()));

        RankPlacements busy = placements(4, false, node("a", 2, 1), node("b", 2, 2));
        assertEquals(Optional.empty(), busy.onFreeSlots());
        assertEquals(Collections.nCopies(4, cpus(1)), busy.anywhere().bundles());
        assertEquals(List.of(), busy.anywhere().places());
    }

    @Test
    void oversubscribedRanksReserveNoMoreThanTheirNodeHas() {
        RankPlacement placement =
                placements(7, true, node("a", 2, 2), node("b", 1, 1)).anywhere();

        assertEquals(List.of("a", "a", "b"), placesOf(placement));
        assertEquals(
                List.of(0, 1, 1, 1, 2, 2, 2),
                placement.slots().stream().map(RankPlacement.RankSlot::bundle).toList());
    }

    @Test
    void aHostMustBeANodeThatHasTheSlotsThatAreUsed() {
        RankPlacements placements = placements(3, false, node("a", 2, 2), node("b", 2, 2));

        assertEquals(List.of("b", "b", "a"), placements.mapOn(hosts("b;a")));
        assertTrue(assertThrows(LaunchRefusal.class, () -> placements.mapOn(hosts("a:8")))
                .getMessage()
                .contains("which has 2"));
        assertTrue(assertThrows(LaunchRefusal.class, () -> placements.mapOn(hosts("c")))
                .getMessage()
                .contains("the nodes are a, b"));
    }
}
