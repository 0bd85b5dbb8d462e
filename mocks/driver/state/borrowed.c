#include "driver/state/borrowed.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* From Linux 5.11 and 5.14, which older headers lack. */
enum { SET_USER_DISPATCH = 59, DISPATCH_ON = 1, POPULATE_WRITE = 23, RESTORER_BYTES = 16 };

/* In the mock's own data, so that a handler can reach them while the pages are closed. */
static lk_page_run taken[LK_MAX_BORROWED];
static _Atomic size_t taken_count;
static volatile char traps_system_calls;
static volatile bool closed, giving_back;

void lk_borrowed_take(const lk_page_run *runs, size_t count, const void *restorer)
{
    if (prctl(SET_USER_DISPATCH, DISPATCH_ON, restorer, RESTORER_BYTES, &traps_system_calls) != 0)
        return;
    memcpy(taken, runs, count * sizeof *runs);
    taken_count = count;
    traps_system_calls = 1;
}

static void protect(bool closing)
{
    for (size_t i = 0; i < taken_count; i++)
        mprotect((void *)(uintptr_t)taken[i].begin, taken[i].end - taken[i].begin,
                 closing ? taken[i].access : PROT_READ | PROT_WRITE);
    closed = closing;
}

void lk_borrowed_open(void)
{
    traps_system_calls = 0;
    if (closed)
        protect(false);
}

void lk_borrowed_close(void)
{
    if (taken_count == 0 || giving_back)
        return;
    protect(true);
    traps_system_calls = 1;
}

void lk_borrowed_give_back(void)
{
    if (taken_count == 0)
        return;
    giving_back = true; /* it may touch the pages itself, and then no handler closes them again */
    lk_borrowed_open();
    taken_count = 0;
    giving_back = false;
}

bool lk_borrowed_holds(uint64_t address)
{
    for (size_t i = 0; i < taken_count; i++)
        if (address >= taken[i].begin && address < taken[i].end)
            return true;
    return false;
}

bool lk_page_is_writable(uint64_t page)
{
    const int saved = errno;
    const bool writable = madvise((void *)(uintptr_t)page, 1, POPULATE_WRITE) == 0;
    errno = saved;
    return writable;
}
