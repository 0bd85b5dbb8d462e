#include "driver/work/overtaking.h"

#include "driver/state/call.h"
#include "driver/state/threads.h"

#include <errno.h>
#include <lockstep/clock.h>
#include <unistd.h>

enum { FIRST_WAITS = 8, PAUSE_MICROSECONDS = 200, QUIET_LOOKS = 2 };

/* A thread that spins never gets as far as it can. */
static const double longest_seconds = 0.25;
static const double seconds_in_all = 0.5;

void lk_let_others_overtake(void)
{
    static _Thread_local uint64_t waits;
    static double spent;
    if (spent > seconds_in_all || lk_vclock_covers_all(&lk_host_clock))
        return;
    waits++;
    if ((waits > FIRST_WAITS && waits & (waits - 1)) || !lk_program_has_other_threads())
        return;
    const int saved = errno;
    const double start = lk_clock_seconds();
    lk_unlock();
    for (int quiet = 0; quiet < QUIET_LOOKS && lk_clock_seconds() - start < longest_seconds;) {
        usleep(PAUSE_MICROSECONDS);
        quiet = lk_another_thread_runs() ? 0 : quiet + 1;
    }
    lk_lock();
    spent += lk_clock_seconds() - start;
    errno = saved;
}
