#include "ptx/execute/threads.h"

#include <lockstep/process.h>
#include <pthread.h>
#include <signal.h>

unsigned lk_threads_worth_starting(const lk_attempt *attempt, uint64_t instructions_each)
{
    const lk_ptx_kernel *kernel = attempt->kernel;
    const uint64_t each = kernel->hints.instructions_per_warp ? kernel->hints.instructions_per_warp
                                                              : kernel->code.op_count;
    const double shares =
        (double)attempt->block_count * attempt->warps * (double)each / (double)instructions_each;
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

typedef struct {
    void *(*work)(void *);
    lk_merge_function *merge;
    void *const *states;
    unsigned count;
} share;

static void *run_share(void *given);

/* New threads block the program's signals, which are not meant for them. */
static bool start_share(pthread_t *thread, share *part)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const bool started = pthread_create(thread, NULL, run_share, part) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* Each thread starts half of those that are left, so that none has to start them all. */
static void *run_share(void *given)
{
    const share *all = given;
    if (all->count == 1)
        return all->work(all->states[0]);
    share own = {all->work, all->merge, all->states, all->count / 2},
          other = {all->work, all->merge, all->states + own.count, all->count - own.count};
    pthread_t thread;
    const bool started = start_share(&thread, &other);
    run_share(&own);
    if (started)
        pthread_join(thread, NULL);
    if (all->merge)
        all->merge(all->states, own.count, all->count);
    return NULL;
}

/* Threads last for one launch, so that none is left when the program forks. */
void lk_run_on_threads(void *(*work)(void *), lk_merge_function *merge, void *const *states,
                       unsigned count)
{
    run_share(&(share){work, merge, states, count});
}
