package dev.troupe.internal.array;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An array of two items, on a node whose digests the test sets. */
class NodeChangesTest {
    private static final String TABLE = "the file /d/table";

    private final ArrayProgram program =
            new ArrayProgram(List.of("run", "{}"), new TreeMap<>(), List.of(), Map.of(), 0, 0, 0, null);
    private final Map<String, String> parts = new TreeMap<>(Map.of(TABLE, "9 noon##first"));
    private final List<String> said = new ArrayList<>();
    private TextSpool items;
    private ResultsFolder results;
    private NodeChanges changes;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        items = new TextSpool();
        items.add("1");
        items.add("2");
        results = ResultsFolder.open(folder);
        changes = new NodeChanges(program, items, results, _ -> Map.of("a", new TreeMap<>(parts)), said::add);
        plan(2);
    }

    @AfterEach
    void close() throws IOException {
        items.close();
        results.close();
    }

    private int plan(int failed) throws Exception {
        changes.plan(new ItemFiles(program), null, _ -> new NodeChanges.Due(failed, failed > 0));
        return results.survey().orElseThrow().generation();
    }

    private void assertSaid(String start) {
        assertEquals(1, said.size(), said::toString);
        assertTrue(said.removeFirst().startsWith(start));
    }

    @Test
    void aLargeFileThatMayHaveChangedRunsAllAgainUnlessItemsEditInPlace() throws Exception {
        assertEquals(0, plan(0));
        parts.put(TABLE, "9 noon##second");
        assertEquals(1, plan(0));
        assertSaid("every item runs again");

        results.noteEditInPlace();
        parts.put(TABLE, "9 noon##third");

        assertEquals(1, plan(0));
        assertSaid(TABLE + " may have changed");
    }

    @Test
    void soItDoesIfThatWasWhileTheyRan() throws Exception {
        parts.put(TABLE, "9 noon##second");
        changes.settle(false);
        changes.settle(true);

        assertSaid(TABLE + " has changed while items ran");
        assertEquals(1, plan(0));
    }

    @Test
    void aFileThatIsTakenForTheItemsWorkIsNamedOnce() throws Exception {
        parts.putAll(Map.of("the file /d/a.log", "1", "the file /d/new", "1"));
        changes.settle(false);
        changes.settle(true);
        assertSaid("the file /d/new came or changed");

        plan(0);
        parts.put("the file /d/new", "2");
        changes.settle(true);

        assertEquals(List.of(), said);
    }

    @Test
    void aFileThatIsTakenToMendAFailureIsNamed() throws Exception {
        parts.put("the file /d/new", "1");

        assertEquals(0, plan(1));
        assertSaid("the file /d/new has come or gone");
    }

    @Test
    void aFolderThatIsSeenInPartIsNamedWheneverResultsStand() throws Exception {
        parts.put("the folder /big", "in part 1##1");
        plan(2);
        assertEquals(List.of(), said);

        plan(0);

        assertSaid("the folder /big has over");
    }
}
