#include "shutdown.h"

#include <pthread.h>
#include <stdlib.h>

static bool shut_down;

static void shut_runtime_down(void)
{
    __atomic_store_n(&shut_down, true, __ATOMIC_RELAXED);
}

static void register_shutdown(void)
{
    (void)atexit(shut_runtime_down);
}

void lk_runtime_wake(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_shutdown);
}

bool lk_runtime_has_shut_down(void)
{
    return __atomic_load_n(&shut_down, __ATOMIC_RELAXED);
}
