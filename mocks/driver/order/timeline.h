/* Happens-before, by sparse vector clocks.
 *
 * A lane is a chain of operations of which each follows the one before. A stream, or a branch of a
 * graph, is a timeline, which keeps to one lane for as long as no other has continued it. What the
 * host has waited for comes before all later work, so it is kept once and no clock lists it. */
#pragma once

#include <internal/list.h>
#include <stdint.h>

typedef struct {
    size_t lane;
    uint64_t tick; /* from 1, and never used twice */
} lk_moment;

/* What is known to be over. Zero-initialised means just what the host has waited for. */
typedef struct {
    LK_LIST(lk_moment) latest; /* by lane */
    struct lk_snapshot *base;  /* more of them, which it shares with other clocks; or NULL */
    uint64_t last_merged;      /* the number of a snapshot that is among its own */
    size_t copied;             /* how many of its own have been copied since it had a new base */
    uint64_t waits;            /* the host's, when it was last rid of what they cover */
    bool frozen;               /* the host's later waits do not count */
} lk_vclock;

extern const lk_vclock lk_host_clock;

bool lk_vclock_covers(const lk_vclock *clock, lk_moment moment);

/* Whether it is known to cover every operation so far. */
bool lk_vclock_covers_all(const lk_vclock *clock);

/* The latest tick in it that the host has not waited for; 0 if there is none. */
uint64_t lk_vclock_pending(const lk_vclock *clock);

void lk_vclock_join(lk_vclock *clock, const lk_vclock *other);
void lk_vclock_assign(lk_vclock *clock, const lk_vclock *other);
void lk_vclock_free(lk_vclock *clock);

/* A copy, for work that is performed later. */
lk_vclock lk_vclock_freeze(const lk_vclock *clock);

/* The host has waited for `clock`. `passed` hears of each lane in which that is news. */
void lk_host_clock_join(const lk_vclock *clock, void (*passed)(size_t lane));

/* The tick moves on only when somebody has taken the clock, so operations that nothing can come
 * between have one moment, and their footprints can be merged without loss. Zero-initialised means
 * new. */
typedef struct {
    lk_vclock clock; /* join into it freely, but let others see it through lk_timeline_share */
    lk_moment last;
    bool shared;
    uint64_t last_launch; /* the number of its latest operation if that is a kernel, else 0 */
} lk_timeline;

/* The moment of the next operation. */
lk_moment lk_timeline_step(lk_timeline *timeline);

static inline const lk_vclock *lk_timeline_share(lk_timeline *timeline)
{
    timeline->shared = true;
    return &timeline->clock;
}
