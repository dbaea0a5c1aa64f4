package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Static fields that share an object in the driver share one in a worker. */
@Tag("slow")
@SuppressWarnings({"NonFinalStaticField", "ReferenceEquality"})
class SharedStaticsTest extends OnEmbeddedCluster {
    static final class Player {
        int score;

        Player(int score) {
            this.score = score;
        }
    }

    record Team(Player captain) {}

    private static List<String> front;
    private static List<String> back;
    private static final List<String> DEFAULTS = new ArrayList<>(List.of("a"));
    private static List<String> chosen;

    @Test
    void aWriteThroughOneFieldShowsInTheOther() {
        front = new ArrayList<>(List.of("x"));
        back = front;
        chosen = DEFAULTS;
        chosen.add("b");
        assertEquals(
                "[x, y] [a, b, c]",
                cluster()
                        .submit(() -> {
                            front.add("y");
                            chosen.add("c");
                            return back + " " + DEFAULTS;
                        })
                        .get());
    }

    private static final List<Player> PLAYERS = new ArrayList<>();
    private static final Map<String, Player> BY_NAME = new HashMap<>();
    private static final Set<Player> ACTIVE = new HashSet<>();
    private static List<Team> teams;
    private static Player current;

    @Test
    void elementsAreSharedThoughEarlierWorkGotOneFieldAlone() {
        current = new Player(2);
        PLAYERS.addAll(List.of(new Player(1), current));
        BY_NAME.put("b", current);
        ACTIVE.addAll(PLAYERS);
        teams = List.of(new Team(current));
        assertEquals(2, cluster().submit(() -> BY_NAME.get("b").score).get());

        Task<String> look = () -> PLAYERS.indexOf(current) + " " + ACTIVE.contains(BY_NAME.get("b")) + " "
                + (teams.getFirst().captain() == current);
        assertEquals("1 true true", cluster().submit(look).get());
        assertEquals(
                "1 true true",
                cluster()
                        .submit(() ->
                                Cluster.current().task().isolated().submit(look).get())
                        .get());
    }

    private static final Player NOBODY = new Player(0);
    private static final List<Player> BENCH = List.of(new Player(7), new Player(8));
    private static Player winner;
    private static Player substitute;

    @Test
    void aFieldThatIsSetToAConstantOrToAPartOfOneHasTheWorkersOwn() {
        winner = NOBODY;
        substitute = BENCH.getLast();
        substitute.score = 9;
        assertTrue(cluster().submit(() -> winner == NOBODY).get());
        assertEquals(
                "1 9",
                cluster()
                        .submit(() -> BENCH.indexOf(substitute) + " " + BENCH.getLast().score)
                        .get());
    }
}
