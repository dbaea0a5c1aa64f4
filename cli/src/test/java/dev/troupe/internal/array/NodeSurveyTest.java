package dev.troupe.internal.array;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class NodeSurveyTest {
    private static Map<String, Map<String, String>> found(String... pairs) {
        Map<String, String> parts = new TreeMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            parts.put("the file " + pairs[i], pairs[i + 1]);
        }
        return Map.of("a", parts);
    }

    private static NodeSurvey from(String... pairs) {
        return NodeSurvey.NONE.next(found(pairs), false);
    }

    @Test
    void aFileThatHasComeCountsUnlessItMayMendAFailure() {
        assertEquals(Optional.empty(), from().changeIn(found("/d/x", "1"), _ -> true));
        assertEquals(Optional.of("the file /d/x"), from().changeIn(found("/d/x", "1"), _ -> false));
        assertEquals(Optional.of("the file /d/x"), from().changeIn(found("/d/x", "listed 1"), _ -> true));
        assertEquals(Optional.of("the file /d/x"), from("/d/x", "listed 1").changeIn(found(), _ -> true));
    }

    @Test
    void anEditUnderTheItemsCountsEvenIfItIsUndone() {
        NodeSurvey edited = from("/d/x", "1").settled(found("/d/x", "2"), false).settled(found("/d/x", "1"), true);

        assertEquals(Optional.of("the file /d/x"), edited.changeIn(found("/d/x", "1"), _ -> true));
    }

    @Test
    void whatItemsHaveMadeTheyMayWriteInLaterRuns() {
        NodeSurvey first = from("/d/run.log", "1").settled(found("/d/count", "1", "/d/run.log", "2"), true);
        Map<String, Map<String, String>> between = found("/d/count", "1", "/d/run.log", "2");
        assertEquals(Optional.empty(), first.changeIn(between, _ -> false));

        NodeSurvey second = first.next(between, false).settled(found("/d/count", "2", "/d/run.log", "3"), true);

        assertEquals(Optional.empty(), second.unsteady());
        assertEquals(Optional.empty(), second.changeIn(found(), _ -> false));
    }

    @Test
    void whatItemsHaveMadeCountsAsTheyLeftIt() {
        NodeSurvey running = from().settled(found("/d/index", "1", "/d/run.log", "1"), false);
        NodeSurvey over = running.settled(found("/d/index", "2", "/d/run.log", "2"), true);

        assertEquals(Optional.empty(), running.changeIn(found("/d/index", "2"), _ -> false));
        assertEquals(Optional.empty(), over.changeIn(found("/d/index", "2", "/d/run.log", "3"), _ -> false));
        assertEquals(Optional.of("the file /d/index"), over.changeIn(found("/d/index", "3"), _ -> true));
    }
}
