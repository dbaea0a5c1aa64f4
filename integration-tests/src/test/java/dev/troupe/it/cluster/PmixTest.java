package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandFailedException;
import dev.troupe.CommandRef;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs a C compiler, and Open MPI 5's {@code mpicc} in {@code OPEN_MPICC}. */
@Tag("servers")
class PmixTest {
    /** Starts as an MPICH that speaks only PMIx does: with no server in reach, it goes on alone. */
    private static final String PMIX_CLIENT = """
            #include <stdio.h>

            enum { PMIX_ERR_UNREACH = -25 };
            int PMIx_Init(void *self, void *info, size_t count);

            int main(void) {
                if (PMIx_Init(NULL, NULL, 0) != PMIX_ERR_UNREACH) return 15;
                puts("rank 0 of 1");
                return 0;
            }
            """;

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("a").cpus(2));

    @TempDir
    Path folder;

    private Shell shell;

    @BeforeEach
    void compile() throws Exception {
        shell = new Shell(folder, nodes);
        Files.writeString(folder.resolve("client.c"), PMIX_CLIENT);
        shell.output("cc=\"env OMPI_CC=cc ${OPEN_MPICC:?} -Wl,-rpath,${OPEN_MPICC%/bin/*}/lib\""
                + " && $cc -o client client.c -l:libpmix.so.2 && $cc -o allreduce '"
                + Program.CHECKOUT.resolve("examples/allreduce.c") + "'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "./allreduce",
                "./client",
                "sh -c './allreduce 2>&1; true'",
                "sh -c 'PMIX_MCA_psec=native ./allreduce'"
            })
    void ranksThatNeedPmixFailWithTheCause(String program) throws Exception {
        Shell.Ended ended = shell.run("troupe exec --timeout 60 -n 2 " + program);

        assertEquals(1, ended.code(), ended::toString);
        assertMentions(ended.err(), "needs PMIx");
        assertFalse(ended.out().contains("of 1"), ended::toString);
    }

    @Test
    void aSoleRankNeedsNoServer() throws Exception {
        assertEquals("rank 0 of 1\n", shell.output("troupe exec -n 1 ./client"));
    }

    @Test
    void aCommandWithSuchRanksFailsWithTheCause() {
        Cluster cluster = connect(nodes);
        CommandRef sums = cluster.command(
                Command.of(folder.resolve("allreduce").toString()).ranks(2));

        assertMentions(assertThrows(CommandFailedException.class, sums::get).getMessage(), "needs PMIx");
    }
}
