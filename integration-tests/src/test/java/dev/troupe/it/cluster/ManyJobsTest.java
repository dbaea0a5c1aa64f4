package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.cheaply;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ManyJobsTest {
    private static final int HISTORY = 20;
    private static final int JOBS = 300;

    /** A head lists this many jobs that have ended, so its heap is flat only from then on. */
    private static final int LISTED = 200;

    @RegisterExtension
    final TestCluster nodes = TestCluster.of(head("head")
            .jvmOptions(
                    "-Xmx64m", "-Dtroupe.journal.ended-records=" + HISTORY, "-Dtroupe.journal.sweep-interval=500ms"));

    @TempDir
    Path folder;

    /** ray#43253 */
    @Test
    void manyShortJobsLeaveASmallHeadsHeapFlatAndItsHistoryCapped() throws Exception {
        runJobs(LISTED + HISTORY);
        long before = liveObjects();
        runJobs(JOBS);

        // One object kept for each job would be twice the allowance.
        await("the head has forgotten the jobs", () -> liveObjects() < before + JOBS / 2);
        await("the history is capped", () -> journaledRecords() <= HISTORY + 1);
    }

    private void runJobs(int count) {
        for (int job = 0; job < count; job++) {
            // Each job that runs a task costs a JVM, so only some do.
            boolean runsATask = job % 50 == 0;
            try (Cluster cluster =
                    nodes.connect(builder -> runsATask ? cheaply(builder) : builder.classPath(List.of()))) {
                Ref<byte[]> value = cluster.put(new byte[100_000]);
                assertEquals(
                        100_000,
                        runsATask ? cluster.submit(bytes -> bytes.length, value).get() : value.get().length);
                assertEquals(1, cluster.nodes().size());
            }
        }
    }

    /** Counts the objects of Troupe's own classes that survive a full collection. */
    private long liveObjects() {
        String histogram = Jcmd.ask(nodes.node("head").pid(), "GC.class_histogram");
        assertMentions(histogram, "dev.troupe.");
        return histogram
                .lines()
                .filter(line -> line.contains(" dev.troupe."))
                .mapToLong(line -> Long.parseLong(line.strip().split(" +", -1)[1]))
                .sum();
    }

    /** Reads a copy of the journal, as the head has it locked. */
    private long journaledRecords() {
        TestNode head = nodes.node("head");
        try {
            head.pause();
            Files.copy(
                    nodes.home().resolveSibling("nodes/head/state/journal.mv.db"),
                    folder.resolve("copy.mv.db"),
                    StandardCopyOption.REPLACE_EXISTING);
            head.resume();
            try (var database = DriverManager.getConnection("jdbc:h2:" + folder.resolve("copy"), "", "");
                    var query = database.createStatement();
                    var rows = query.executeQuery("SELECT COUNT(DISTINCT \"persistence_id\") FROM \"event_journal\"")) {
                assertTrue(rows.next());
                return rows.getLong(1);
            }
        } catch (IOException | SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
