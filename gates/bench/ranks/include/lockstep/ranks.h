/* The processes of a parallel job. MPI is behind a module that is loaded only under a launcher, so
 * a program that links this starts where there is no MPI. */
#ifndef LOCKSTEP_RANKS_H
#define LOCKSTEP_RANKS_H

#include <lockstep/status.h>

#include <stddef.h>

LK_BEGIN_API

/* A program that already runs MPI can fill this in for a communicator of its own. */
typedef struct lk_ranks {
    int rank, size;
    int local_rank, local_size; /* among the ranks of this machine */
    /* Every rank calls this with the same `bytes`, and receives each rank's in order. */
    void (*gather)(void *context, const void *mine, size_t bytes, void *all);
    void (*close)(void *context); /* optional */
    void *context;
} lk_ranks;

/* A job of this process alone. */
lk_ranks lk_ranks_alone(void);

/* Joins the MPI job, if mpirun, mpiexec or srun started this process as one of several; otherwise
 * gives lk_ranks_alone. LK_ERR_UNAVAILABLE if there is a job that cannot be joined. Once a process.
 */
lk_status lk_ranks_open(lk_ranks *ranks, lk_error *err);

/* Every rank calls this. */
void lk_ranks_close(lk_ranks *ranks);

typedef struct {
    size_t first, count;
} lk_share;

/* Each rank takes total / size consecutive items, and the last also takes the remainder. */
lk_share lk_ranks_share(size_t total, int rank, int size);

LK_END_API
#endif
