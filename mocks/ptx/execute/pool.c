#include "ptx/execute/pool.h"

#include "ptx/launch.h"

#include <lockstep/clock.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

static const double lingers_seconds = 500e-6;

/* Whoever makes it CLAIMED or LEAVING may change the rest of the slot. */
typedef enum { ABSENT, IDLE, CLAIMED, POSTED, RUNNING, LEAVING, LEFT } thread_state;

typedef struct {
    _Alignas(64) _Atomic thread_state state;
    lk_pool_job *_Atomic job;
    pthread_t thread;
} slot;

static slot slots[LK_MAX_HOST_THREADS];

static bool change(slot *own, thread_state from, thread_state to)
{
    return own->state == from && atomic_compare_exchange_strong(&own->state, &from, to);
}

static void *serve(void *given)
{
    slot *own = given;
    for (double last = lk_clock_seconds(); own->state != LEAVING; (void)sched_yield()) {
        if (change(own, POSTED, RUNNING)) {
            lk_pool_job *job = own->job;
            job->run(job->argument);
            own->state = IDLE;
            (void)sem_post(&job->done);
            last = lk_clock_seconds();
        } else if (lk_clock_seconds() - last > lingers_seconds && change(own, IDLE, LEFT)) {
            break;
        }
    }
    return NULL;
}

void lk_ptx_end_threads(void)
{
    for (slot *each = slots; each < slots + LK_MAX_HOST_THREADS; each++) {
        if (change(each, IDLE, LEAVING) || change(each, LEFT, LEAVING)) {
            pthread_join(each->thread, NULL);
            each->state = ABSENT;
        }
    }
}

static void forget_threads(void)
{
    memset(slots, 0, sizeof slots);
}

static void watch_process(void)
{
    (void)pthread_atfork(lk_ptx_end_threads, NULL, forget_threads);
}

__attribute__((destructor)) static void end_with_process(void)
{
    lk_ptx_end_threads();
}

/* New threads block the program's signals, which are not meant for them. */
static bool start_thread(slot *own)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sigset_t blocked, before;
    pthread_once(&once, watch_process);
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const bool started = pthread_create(&own->thread, NULL, serve, own) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* Returns whether the slot has a thread, and is the caller's. */
static bool claim(slot *own)
{
    if (change(own, IDLE, CLAIMED))
        return true;
    if (change(own, LEFT, CLAIMED))
        pthread_join(own->thread, NULL);
    else if (!change(own, ABSENT, CLAIMED))
        return false;
    if (start_thread(own))
        return true;
    own->state = ABSENT;
    return false;
}

void lk_pool_post(lk_pool_job *job)
{
    slot *own = &slots[job->thread];
    (void)sem_init(&job->done, 0, 0);
    job->is_posted = claim(own);
    if (job->is_posted) {
        own->job = job;
        own->state = POSTED;
    }
}

static void await(sem_t *done)
{
    for (const double first = lk_clock_seconds(); lk_clock_seconds() - first < lingers_seconds;
         (void)sched_yield())
        if (sem_trywait(done) == 0)
            return;
    while (sem_wait(done) != 0) {
    }
}

bool lk_pool_collect(lk_pool_job *job)
{
    slot *own = &slots[job->thread];
    const bool has_begun = job->is_posted && !(own->job == job && change(own, POSTED, IDLE));
    if (has_begun)
        await(&job->done);
    (void)sem_destroy(&job->done);
    return has_begun;
}
