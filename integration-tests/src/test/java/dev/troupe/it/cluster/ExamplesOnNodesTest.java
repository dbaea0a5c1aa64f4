package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.MIB;
import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.store;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.StoreReport;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ExamplesOnNodesTest {
    private static final long STORE_BYTES = 16 * MIB;
    private static final String FOUR_TIMES_THE_STORES = Long.toString(Math.ceilDiv(4 * 3 * STORE_BYTES, 1_000_000));

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(
            head("head").storeBytes(STORE_BYTES),
            node("a").storeBytes(STORE_BYTES),
            node("b").storeBytes(STORE_BYTES));

    static Corpus corpus;

    @TempDir
    Path folder;

    @BeforeAll
    static void gatherText(@TempDir Path text) throws Exception {
        corpus = Corpus.in(text);
    }

    @Test
    void theWordCountEqualsTheShellsEmbedded() throws Exception {
        try (var count = new Program(
                folder,
                nodes.home(),
                "run",
                "--cluster=local",
                "examples/WordCount.java",
                corpus.folder().toString(),
                "all")) {
            assertCounts(count);
        }
    }

    @Test
    void theWordCountEqualsTheShellsOnThreeNodes() throws Exception {
        try (Program count = wordCount()) {
            assertCounts(count);
        }
    }

    @Test
    void theWordCountEqualsTheShellsWhenANodeIsKilledMidway() throws Exception {
        try (Program count = wordCount()) {
            await(
                    "node a holds counts",
                    () -> store(nodes, "a").blobs().stream().anyMatch(StoreReport.Copy::primary));
            nodes.node("a").kill();
            assertTrue(count.process.isAlive());
            assertCounts(count);
        }
    }

    @Test
    void theBankGoesOnFromItsLastRunWithAllItsMoney() throws Exception {
        List<List<String>> runs = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            try (Program bank =
                    new Program(folder, folder.resolve("home"), "run", "--cluster=local", "examples/Bank.java")) {
                runs.add(bank.output().lines().toList());
            }
        }
        String paid = runs.getFirst().getLast().replace(" more payments", "");
        assertEquals(
                runs.getFirst().getFirst().replaceFirst("^0", paid),
                runs.getLast().getFirst());
    }

    @Test
    void theParameterServerFindsTheTrueWeights() throws Exception {
        try (Program fit = Program.run(folder, nodes, "examples/ParameterServer.java")) {
            List<String> lines = fit.output().lines().toList();
            String[] fitted =
                    lines.get(lines.size() - 2).replaceAll("[^-\\d.,]", "").split(",", -1);
            assertArrayEquals(
                    new double[] {2, -3, 0.5, 1},
                    Stream.of(fitted).mapToDouble(Double::parseDouble).toArray(),
                    0.05);
        }
    }

    @Test
    void theSortVerifiesFourTimesWhatTheStoresHold() throws Exception {
        try (Program sort = sort()) {
            await(
                    "a node spills",
                    () -> !nodes.node("b").spillFiles().isEmpty()
                            || !nodes.node("a").spillFiles().isEmpty());
            assertMentions(sort.output(), "sorted and verified", "(" + FOUR_TIMES_THE_STORES + " MB)");
        }
    }

    @Test
    void theSortVerifiesWhenANodeIsKilledMidway() throws Exception {
        try (Program sort = sort()) {
            await("node a spills", () -> !nodes.node("a").spillFiles().isEmpty());
            nodes.node("a").kill();
            assertTrue(sort.process.isAlive());
            assertMentions(sort.output(), "sorted and verified", "(" + FOUR_TIMES_THE_STORES + " MB)");
        }
    }

    private Program wordCount() throws IOException {
        return Program.run(
                folder, nodes, "examples/WordCount.java", corpus.folder().toString(), "all");
    }

    private Program sort() throws IOException {
        return Program.run(folder, nodes, "examples/Sort.java", FOUR_TIMES_THE_STORES, "24");
    }

    private static void assertCounts(Program count) throws InterruptedException {
        assertIterableEquals(
                corpus.counts().lines().toList(), count.output().lines().toList());
        assertEquals("", count.errors());
    }
}
