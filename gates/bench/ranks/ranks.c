#include "mpi/module.h"

#include <lockstep/file.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void gather_alone(void *context, const void *mine, size_t bytes, void *all)
{
    (void)context;
    memcpy(all, mine, bytes);
}

lk_ranks lk_ranks_alone(void)
{
    return (lk_ranks){.size = 1, .local_size = 1, .gather = gather_alone};
}

/* How many processes the launcher says that it started. */
static long launched_size(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < LK_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtol(value, NULL, 10);
    }
    return 1;
}

lk_status lk_ranks_open(lk_ranks *ranks, lk_error *err)
{
    *ranks = lk_ranks_alone();
    const long size = launched_size();
    if (size <= 1)
        return LK_OK;

    lk_path path;
    LK_TRY(lk_path_installed(&path, "lib/lockstep/liblockstep_mpi.so", err));
    if (access(path.text, F_OK) != 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "started as one of %ld ranks, but built without MPI (there is no %s); "
                       "install MPI's development package and build again",
                       size, path.text);
    /* Global, because MPI's own plug-ins look for its symbols. */
    void *module = dlopen(path.text, RTLD_NOW | RTLD_GLOBAL);
    void *symbol = module ? dlsym(module, "lockstep_mpi_join") : NULL;
    if (!symbol)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "started as one of %ld ranks, but %s", size,
                       dlerror());
    bool (*join)(lk_ranks *) = NULL;
    memcpy(&join, &symbol, sizeof join);
    if (!join(ranks))
        return lk_fail(err, LK_ERR_UNAVAILABLE, "MPI could not be initialised");
    const int joined = ranks->size;
    if (joined == size)
        return LK_OK;
    lk_ranks_close(ranks);
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "the launcher started %ld ranks, but MPI sees %d; use the launcher of the MPI "
                   "that Lockstep was built with",
                   size, joined);
}

void lk_ranks_close(lk_ranks *ranks)
{
    if (ranks->close)
        ranks->close(ranks->context);
    *ranks = lk_ranks_alone();
}

lk_share lk_ranks_share(size_t total, int rank, int size)
{
    const size_t each = total / (size_t)size, first = each * (size_t)rank;
    return (lk_share){first, rank == size - 1 ? total - first : each};
}
