/* A vector clock over the threads of a launch: for each, the time before which its accesses are
 * covered. Clocks never change and share their parts, so that handing one through a million threads
 * costs a few nodes each time. NULL is the clock that covers nothing. */
#pragma once

#include "ptx/shadow/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct lk_clock lk_clock;

/* Zero-initialised, but for `arena`, at the start. */
typedef struct {
    lk_arena *arena;
    lk_clock *spare;
    struct lk_answer *answers; /* recent ones of lk_clock_covers, or NULL */
    uint64_t made;
    bool failed; /* memory ran out, and some clock covers too little */
} lk_clock_pool;

/* Makes *clock cover all that `other` does too. */
void lk_clock_join(lk_clock_pool *pool, lk_clock **clock, lk_clock *other);

/* Likewise, for the 2^bits threads that `thread` is among, up to `time`. */
void lk_clock_advance(lk_clock_pool *pool, lk_clock **clock, uint32_t thread, unsigned bits,
                      uint32_t time);

/* Leaves *clock NULL. */
void lk_clock_drop(lk_clock_pool *pool, lk_clock **clock);

/* The time from which on it covers nothing. */
uint32_t lk_clock_end(const lk_clock *clock);

/* Whether an access is covered. The same goes for all threads that equal its own under `mask`:
 * before `time` if it is covered, and from then on if it is not. */
typedef struct {
    uint32_t mask, time;
    bool covered;
} lk_cover;

lk_cover lk_clock_covers(lk_clock_pool *pool, const lk_clock *clock, uint32_t thread,
                         uint32_t time);
