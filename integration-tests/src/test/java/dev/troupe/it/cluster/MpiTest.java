package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.TaskBuilder;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs a C compiler, and MPICH's {@code mpicc} on the PATH or in {@code MPICC}. */
@Tag("servers")
class MpiTest {
    /** Keeps the ranks' own traffic on loopback. */
    private static final Map<String, String> LOOPBACK =
            Map.of("MPIR_CVAR_CH4_NETMOD", "ofi", "FI_PROVIDER", "tcp", "FI_TCP_IFACE", "lo");

    @RegisterExtension
    static final TestCluster nodes =
            TestCluster.of(head("a").cpus(2), node("b").cpus(2), node("c").cpus(2));

    @TempDir
    Path folder;

    private Shell shell;

    @BeforeEach
    void compile() throws Exception {
        shell = new Shell(folder, nodes);
        shell.output(
                "mpicc=$(command -v ${MPICC:-mpicc}) && MPICH_CC=cc $mpicc -Wl,-rpath,${mpicc%/bin/*}/lib -o allreduce '"
                        + Program.CHECKOUT.resolve("examples/allreduce.c") + "'");
    }

    private Shell.Ended exec(String rest) throws Exception {
        return shell.run("troupe exec --timeout 120 "
                + LOOPBACK.entrySet().stream().map(each -> "-x " + each + " ").collect(Collectors.joining()) + rest);
    }

    @ParameterizedTest
    @ValueSource(strings = {"slot", "node"})
    void sixRanksOnThreeNodesAddUp(String mapping) throws Exception {
        Shell.Ended ended = exec("-n 6 --map-by " + mapping + " ./allreduce");

        assertEquals(
                IntStream.range(0, 6)
                        .mapToObj(rank -> "rank " + rank + " of 6, with 2 on its node: the sum is 21")
                        .toList(),
                ended.sortedLines(),
                ended::toString);
        assertEquals(0, ended.code());
    }

    @Test
    void aRankThatNeverCallsMpiDoesNotHangTheOthers() throws Exception {
        Shell.Ended ended = exec("-n 2 sh -c 'test $TROUPE_RANK = 1 || exec ./allreduce'");

        assertEquals(1, ended.code());
        assertMentions(ended.err(), "rank 1 on node a exited without calling MPI_Init");
    }

    @Test
    void aCommandShipsItsProgramToItsRanks() {
        Cluster cluster = connect(nodes);
        TaskBuilder tasks = cluster.task();
        for (Map.Entry<String, String> each : LOOPBACK.entrySet()) {
            tasks = tasks.env(each.getKey(), each.getValue());
        }
        CommandRef sums = tasks.command(Command.of("./allreduce")
                .input("allreduce", cluster.putFile(folder.resolve("allreduce")))
                .ranks(5));

        assertEquals(
                5,
                sums.get()
                        .stdout()
                        .lines()
                        .filter(line -> line.endsWith("the sum is 15"))
                        .count());
    }
}
