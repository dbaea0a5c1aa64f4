/*
 * Adds up 1, 2, ... over MPI ranks.
 *
 *   mpicc -o allreduce examples/allreduce.c
 *   troupe exec -n 2 ./allreduce
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, size, neighbours, sum;
    MPI_Comm node;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);

    int share = rank + 1;
    MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d, with %d on its node: the sum is %d\n", rank, size, neighbours, sum);

    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
