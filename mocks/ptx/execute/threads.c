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

/* Threads last for one launch, so that none is left when the program forks. They block the
 * program's signals, which are not meant for them. */
void lk_run_on_threads(void *(*work)(void *), void *const *states, unsigned count)
{
    pthread_t threads[LK_MAX_HOST_THREADS];
    unsigned started = 1;
    if (count > 1) {
        sigset_t blocked, before;
        sigfillset(&blocked);
        sigdelset(&blocked, SIGSEGV);
        sigdelset(&blocked, SIGBUS);
        pthread_sigmask(SIG_BLOCK, &blocked, &before);
        while (started < count &&
               pthread_create(&threads[started], NULL, work, states[started]) == 0)
            started++;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    work(states[0]);
    while (--started > 0)
        pthread_join(threads[started], NULL);
}
