package dev.troupe.it.cluster;

import dev.troupe.internal.code.WorkerJars;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds a test program with Open MPI 5, whose {@code mpicc} is in {@code OPEN_MPICC}, or with the system's. */
final class OpenMpi {
    static final String OWN = "env OMPI_CC=cc ${OPEN_MPICC:?} -Wl,-rpath,${OPEN_MPICC%/bin/*}/lib";
    static final String SYSTEMS = "mpicc.openmpi";

    /** Its argument says what its last rank does after the start. */
    private static final String RING = """
        #include <mpi.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>

        enum { COUNT = 1 << 18 };
        static int sent[COUNT], got[COUNT];

        int main(int argc, char **argv) {
            int rank, size, near, sum, found, *program;
            MPI_Comm node;
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Comm_size(MPI_COMM_WORLD, &size);
            MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &found);
            MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
            MPI_Comm_size(node, &near);
            const char *deed = argc > 1 && rank == size - 1 ? argv[1] : "";
            if (!strcmp(deed, "abort")) {
                puts("last words");
                fflush(stdout);
                MPI_Abort(MPI_COMM_WORLD, 42);
            } else if (!strcmp(deed, "wait")) {
                printf("waiting %d\\n", getpid());
                fflush(stdout);
                pause();
            }
            sent[COUNT - 1] = rank;
            MPI_Sendrecv(sent, COUNT, MPI_INT, (rank + 1) % size, 0, got, COUNT, MPI_INT, (rank + size - 1) % size, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            printf("%d of %d: program %d, near %d, from %d, sum %d\\n", rank, size, *program, near, got[COUNT - 1], sum);
            MPI_Finalize();
            return 0;
        }
        """;

    private OpenMpi() {}

    static void buildRing(Shell shell, String compiler) throws IOException, InterruptedException {
        Files.writeString(shell.folder().resolve("ring.c"), RING);
        shell.output(compiler + " -o ring ring.c");
    }

    /** Returns the settings that keep the ranks' traffic on one interface. */
    static Map<String, String> over(String network) {
        return Map.of("OMPI_MCA_pml", "ob1", "OMPI_MCA_btl", "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include", network);
    }

    static String optionsFor(String network) {
        return over(network).entrySet().stream()
                .map(each -> "--mca " + each.getKey().substring("OMPI_MCA_".length()) + " " + each.getValue() + " ")
                .collect(Collectors.joining());
    }

    /** Returns the folders that a node has for its launches. */
    static List<String> foldersOf(long node) {
        return Stream.of(new File("/dev/shm").list())
                .filter(name -> name.startsWith("troupe-pmix-" + node + "-"))
                .toList();
    }

    static List<ProcessHandle> hostsOf(ProcessHandle node) {
        return node.children()
                .filter(child ->
                        List.of(child.info().arguments().orElse(new String[0])).contains(WorkerJars.PMIX_HOST))
                .toList();
    }
}
