/* The only code that links MPI. MPI's default handler ends the whole job on any error. */
#include "module.h"

#include <mpi.h>

static void gather(void *context, const void *mine, size_t bytes, void *all)
{
    (void)context;
    MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void finalise(void *context)
{
    (void)context;
    MPI_Finalize();
}

bool lockstep_mpi_join(lk_ranks *ranks)
{
    int provided = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return false;
    *ranks = (lk_ranks){.gather = gather, .close = finalise};
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->size);

    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &ranks->local_rank);
    MPI_Comm_size(machine, &ranks->local_size);
    MPI_Comm_free(&machine);
    return true;
}
