package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.MIB;
import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.awaitDone;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.numbers;
import static dev.troupe.it.cluster.Jobs.store;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.StoreFullException;
import dev.troupe.internal.wire.StoreReport;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import dev.troupe.testkit.TestWorker;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class SpillFilesTest {
    private static final long STORE_BYTES = 8 * MIB;
    private static final long QUOTA_BYTES = 32 * MIB;
    private static final int VALUES = 16;

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(
            head("head").cpus(0),
            node("a").storeBytes(STORE_BYTES).spillQuotaBytes(QUOTA_BYTES).jvmOptions("-Dtroupe.store-wait-seconds=2"));

    @TempDir
    Path folder;

    enum Damage {
        TRUNCATED,
        CORRUPTED;

        void inflictOn(Path file) throws IOException {
            try (var bytes = new RandomAccessFile(file.toFile(), "rw")) {
                if (this == TRUNCATED) {
                    bytes.setLength(bytes.length() / 2);
                } else {
                    bytes.seek(bytes.length() / 2);
                    bytes.writeLong(-1);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aResultWhoseSpillFileIsDamagedIsRebuilt(Damage damage) throws IOException {
        Cluster cluster = connect(nodes);
        Gate runs = Gate.in(folder);
        List<Ref<long[]>> results = IntStream.range(0, VALUES)
                .mapToObj(seed -> cluster.submit(() -> {
                    runs.sign();
                    return numbers(seed, MIB);
                }))
                .toList();
        awaitDone(results);
        damageSpillFiles(damage);

        // The driver reads through another node, and the tasks on the node itself.
        for (int seed = 0; seed < VALUES; seed++) {
            Ref<long[]> result = results.get(seed);
            assertArrayEquals(
                    numbers(seed, MIB), (seed % 2 == 0 ? result : cluster.submit(copy -> copy, result)).get());
        }
        assertTrue(runs.arrivals().size() > VALUES);
    }

    @ParameterizedTest
    @EnumSource
    void aPutWhoseSpillFileIsDamagedIsLostAndNeverWrong(Damage damage) throws IOException {
        Cluster cluster = connect(nodes, "a");
        List<Ref<long[]>> puts = IntStream.range(0, VALUES)
                .mapToObj(seed -> cluster.put(numbers(seed, MIB)))
                .toList();
        damageSpillFiles(damage);

        int lost = 0;
        for (int seed = 0; seed < VALUES; seed++) {
            try {
                assertArrayEquals(numbers(seed, MIB), puts.get(seed).get());
            } catch (ObjectLostException e) {
                assertMentions(e.getMessage(), "node a", "put");
                lost++;
            }
        }
        assertTrue(lost >= VALUES - STORE_BYTES / MIB, lost + " were lost");
    }

    private static void damageSpillFiles(Damage damage) throws IOException {
        await(
                "no spill is under way",
                () -> store(nodes, "a").blobs().stream()
                                .filter(StoreReport.Copy::spilled)
                                .count()
                        == nodes.node("a").spillFiles().size());
        for (Path file : nodes.node("a").spillFiles()) {
            damage.inflictOn(file);
        }
    }

    /** ray#17017 */
    @Test
    void beyondTheQuotaAWriteFailsWithItsReasonAndWorksAgainOnceThereIsRoom() {
        Cluster cluster = connect(nodes, "a");
        List<Ref<long[]>> held = new ArrayList<>();
        StoreFullException full = assertThrows(StoreFullException.class, () -> {
            while (held.size() <= (STORE_BYTES + QUOTA_BYTES) / MIB) {
                held.add(cluster.put(numbers(held.size(), MIB)));
            }
        });
        assertMentions(full.getMessage(), "quota");
        assertThrows(StoreFullException.class, cluster.submit(() -> numbers(0, 2 * MIB))::get);
        assertTrue(nodes.node("a").spillFiles().stream()
                        .map(Path::toFile)
                        .mapToLong(File::length)
                        .sum()
                <= QUOTA_BYTES);
        assertArrayEquals(numbers(0, MIB), held.getFirst().get());

        held.forEach(Ref::release);

        assertArrayEquals(numbers(7, 4 * MIB), cluster.put(numbers(7, 4 * MIB)).get());
    }

    /** ray#26994 */
    @Test
    void theSpillFolderEmptiesWhenTheDriverIsKilledWhileSpilling() throws Exception {
        try (Program driver = Program.runSource(folder, nodes, "Spiller", """
                public class Spiller {
                    public static void main(String[] args) {
                        Cluster cluster = Cluster.open();
                        Deque<Ref<byte[]>> held = new ArrayDeque<>();
                        while (true) {
                            held.add(cluster.submit(() -> new byte[1 << 20]));
                            Ref.await(held, held.size(), Duration.ofMinutes(1));
                            if (held.size() > 20) {
                                held.remove().release();
                            }
                        }
                    }
                }
                """)) {
            await("the node spills", () -> nodes.node("a").spillFiles().size() > 4);
            driver.kill();
        }
        await("the spill files are gone", () -> nodes.node("a").spillFiles().isEmpty());
    }

    /** ray#26994 */
    @Test
    @EnabledOnOs(OS.LINUX)
    void aNodeKilledWhileSpillingLeavesNoSharedMemoryAndItsSpillFilesGoAtTheNextStart() throws IOException {
        Cluster cluster = connect(nodes);
        TestNode node = nodes.node("a");
        List<Ref<long[]>> results = IntStream.range(0, 30)
                .mapToObj(seed -> cluster.submit(() -> numbers(seed, MIB)))
                .toList();
        await("the node spills", () -> node.spillFiles().size() > 2);
        Path arena = arenaOf(node);
        List<TestWorker> workers = node.workers();

        node.kill();

        await(
                "its workers, which map the memory too, end",
                () -> workers.stream().noneMatch(TestWorker::isAlive));
        assertFalse(Files.exists(arena));
        List<Path> left = node.spillFiles();
        assertFalse(left.isEmpty());

        node.restart();

        assertEquals(List.of(), left.stream().filter(Files::exists).toList());
        assertArrayEquals(numbers(0, MIB), results.getFirst().get());
    }

    private static Path arenaOf(TestNode node) throws IOException {
        return Files.readAllLines(Path.of("/proc", Long.toString(node.pid()), "maps")).stream()
                .filter(line -> line.contains("/troupe-arena-"))
                .map(line -> Path.of(line.substring(line.indexOf('/')).replace(" (deleted)", "")))
                .findAny()
                .orElseThrow();
    }
}
