#include "driver/state/fault.h"
#include "driver/state/guard.h"

#include <time.h>

void lk_lock(void)
{
    if (lk_call.depth == 0) {
        if (!lk_faults_are_being_handled())
            lk_borrowed_give_back();
        pthread_mutex_lock(&lk_driver.lock.mutex);
    }
    lk_call.depth++;
}

void lk_unlock(void)
{
    if (lk_call.depth > 1) {
        lk_call.depth--;
        return;
    }
    lk_guard_settle();
    lk_page_run runs[LK_MAX_BORROWED];
    const size_t count = lk_driver.guard.borrowers.count && !lk_faults_are_being_handled()
                             ? lk_guard_list_borrowed(runs)
                             : 0;
    pthread_mutex_unlock(&lk_driver.lock.mutex);
    lk_call.depth = 0;
    if (count > 0)
        lk_faults_borrow(runs, count);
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
