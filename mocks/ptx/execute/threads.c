#include "ptx/execute/threads.h"

#include "ptx/execute/pool.h"

#include <lockstep/process.h>

double lk_instructions_per_warp(const lk_attempt *attempt)
{
    const lk_ptx_kernel *kernel = attempt->kernel;
    return (double)(kernel->hints.instructions_per_warp ? kernel->hints.instructions_per_warp
                                                        : kernel->code.op_count);
}

unsigned lk_threads_worth_starting(const lk_attempt *attempt, double threads_per_warp)
{
    const double shares = (double)attempt->block_count * attempt->warps * threads_per_warp;
    if (shares < 2)
        return 1;
    uint64_t count = attempt->launch->host_threads ? attempt->launch->host_threads
                                                   : (uint64_t)lk_processor_count();
    if ((double)count > shares)
        count = (uint64_t)shares;
    if (count > attempt->block_count)
        count = attempt->block_count;
    return count < LK_MAX_HOST_THREADS ? (unsigned)count : LK_MAX_HOST_THREADS;
}

static uint64_t device_pages(lk_attempt *attempt)
{
    const lk_memory *memory = attempt->memory;
    uint64_t pages = atomic_load(&attempt->device_pages);
    if (pages)
        return pages;
    for (size_t i = 0; i < memory->count; i++)
        pages += memory->regions[i]->freed ? 0 : memory->regions[i]->size / LK_PAGE_BYTES + 1;
    atomic_store(&attempt->device_pages, pages);
    return pages;
}

bool lk_records_are_too_many(lk_attempt *attempt, uint64_t *own, size_t bytes, size_t per_page)
{
    enum { AT_A_TIME = 128 << 10, FREE_BYTES = 48 << 20 };
    *own += bytes;
    if (*own < AT_A_TIME)
        return false;
    const uint64_t all = atomic_fetch_add(&attempt->record_bytes, *own);
    *own = 0;
    return all > FREE_BYTES && all - FREE_BYTES > device_pages(attempt) * per_page;
}

/* The states from `first` on. Each always goes to the same thread, whose cache may hold its data.
 */
typedef struct {
    void *(*work)(void *);
    lk_merge_function *merge;
    void *const *states;
    unsigned first, count;
    bool is_left_over; /* the others have done the work, so that it needs no threads */
} share;

/* Each thread calls on half of those that are left, so that none has to call on them all. */
static void run_share(void *given)
{
    const share *all = given;
    if (all->count == 1) {
        all->work(all->states[all->first]);
        return;
    }
    share own = *all, other = *all;
    own.count /= 2;
    other.first += own.count;
    other.count -= own.count;
    lk_pool_job job = {run_share, &other, .thread = other.first};
    if (!all->is_left_over)
        lk_pool_post(&job);
    run_share(&own);
    if (all->is_left_over || !lk_pool_collect(&job)) {
        other.is_left_over = true;
        run_share(&other);
    }
    if (all->merge)
        all->merge(all->states + all->first, own.count, all->count);
}

void lk_run_on_threads(void *(*work)(void *), lk_merge_function *merge, void *const *states,
                       unsigned count)
{
    run_share(&(share){work, merge, states, 0, count, false});
}
