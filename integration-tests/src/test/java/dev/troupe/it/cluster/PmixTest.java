package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import dev.troupe.testkit.TestCluster;
import java.io.File;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("servers")
class PmixTest {
    private static final List<String> RING = List.of(
            "0 of 3: program 0, near 2, from 2, sum 3",
            "1 of 3: program 1, near 2, from 0, sum 3",
            "2 of 3: program 1, near 1, from 1, sum 3");

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("a").cpus(2), node("b").cpus(2));

    @TempDir
    static Path folder;

    private Shell shell;

    @BeforeAll
    static void compile() throws Exception {
        Shell alone = new Shell(folder, folder, "");
        OpenMpi.buildRing(alone, OpenMpi.SYSTEMS);
        alone.output("mv ring systems");
        OpenMpi.buildRing(alone, OpenMpi.OWN);
    }

    @BeforeEach
    void open() {
        shell = new Shell(folder, nodes);
    }

    private static String exec(String rest) {
        return "exec troupe exec --timeout 120 --host a:2,b:2 " + OpenMpi.optionsFor("lo") + rest;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "./ring : -n 2 ./ring",
                "./systems : -n 2 ./systems",
                "--mca pmix_base_async_modex 1 --mca pmix_base_collect_data 0 ./ring : -n 2 ./ring",
                "sh -c './ring >/dev/null; ./ring' : -n 2 sh -c './ring >/dev/null; ./ring'"
            })
    void ranksOnTwoNodesFindEachOther(String line) throws Exception {
        assertEquals(RING, shell.output(exec(line)).lines().sorted().toList());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "-n 3 ./systems abort | 42 | rank 2 on node b called MPI_Abort",
                "-n 2 ./ring : true | 1 | rank 2 on node b exited without calling MPI_Init",
                "-n 2 -x TROUPE_PMIX_LIBRARY=/no/libpmix.so ./ring | 1 | install Debian's libpmix2"
            })
    void aLaunchThatCannotGoOnEndsWithTheCause(String line, int code, String cause) throws Exception {
        Shell.Ended ended = shell.run(exec(line));

        assertEquals(code, ended.code(), ended::toString);
        assertMentions(ended.err(), cause);
        assertFalse(ended.out().contains(" of "), ended::toString);
    }

    @Test
    void aCrashOfTheLibraryTakesOnlyItsLaunch() throws Exception {
        Process launch = shell.start(exec("-n 4 ./ring wait"));
        TestCluster.await("the ranks have started", () -> shell.read("stdout").contains("waiting"));
        ProcessHandle node = ProcessHandle.of(nodes.node("b").pid()).orElseThrow();
        OpenMpi.hostsOf(node).forEach(ProcessHandle::destroyForcibly);

        Shell.Ended ended = shell.await(launch);
        assertEquals(1, ended.code(), ended::toString);
        assertMentions(ended.err(), "on node b needs PMIx", "has exited with code 137");
        assertEquals(
                RING,
                shell.output(exec("./ring : -n 2 ./ring")).lines().sorted().toList());
        TestCluster.await(
                "no folder is left", () -> OpenMpi.foldersOf(node.pid()).isEmpty());
    }

    private static CommandRef ring(Cluster cluster, Ref<Blob> program, int ranks) {
        TaskBuilder tasks = cluster.task().onNode("b");
        for (Map.Entry<String, String> each : OpenMpi.over("lo").entrySet()) {
            tasks = tasks.env(each.getKey(), each.getValue());
        }
        return tasks.command(Command.of("./ring").input("ring", program).ranks(ranks));
    }

    private static List<Long> footprintOf(ProcessHandle node) {
        return List.of(
                Stream.of(new File("/proc/" + node.pid() + "/fd").list()).count(),
                (long) OpenMpi.hostsOf(node).size(),
                (long) OpenMpi.foldersOf(node.pid()).size());
    }

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void twoHundredCommandsWithRanksLeaveNothingBehind() {
        Cluster cluster = connect(nodes);
        Ref<Blob> program = cluster.putFile(shell.folder().resolve("ring"));
        ProcessHandle node = ProcessHandle.of(nodes.node("b").pid()).orElseThrow();
        long descriptors = 0;
        Set<ProcessHandle> hosts = new HashSet<>();
        for (int launch = 0; launch < 200; launch++) {
            assertEquals(
                    2,
                    ring(cluster, program, 2)
                            .get()
                            .stdout()
                            .lines()
                            .filter(line -> line.endsWith("sum 1"))
                            .count());
            descriptors = launch == 0 ? footprintOf(node).getFirst() : descriptors;
            hosts.addAll(OpenMpi.hostsOf(node));
        }
        assertTrue(hosts.size() < 50, () -> "launches share the processes that host libpmix, unlike " + hosts);

        long atFirst = descriptors;
        TestCluster.await(
                "nothing is left",
                () -> footprintOf(node).getFirst() <= atFirst
                        && footprintOf(node).subList(1, 3).equals(List.of(0L, 0L)));
    }
}
