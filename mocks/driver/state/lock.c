#include "driver/state/guard.h"

#include <time.h>

void lk_lock(void)
{
    if (lk_call.depth++ == 0)
        pthread_mutex_lock(&lk_driver.lock.mutex);
}

void lk_unlock(void)
{
    if (lk_call.depth == 1) {
        lk_guard_settle();
        pthread_mutex_unlock(&lk_driver.lock.mutex);
    }
    lk_call.depth--;
}

bool lk_lock_wait(double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    lk_guard_settle();
    return pthread_cond_clockwait(&lk_driver.lock.changed, &lk_driver.lock.mutex, CLOCK_MONOTONIC,
                                  &until) == 0;
}

void lk_lock_notify(void)
{
    pthread_cond_broadcast(&lk_driver.lock.changed);
}
