/* Happens-before, by vector clocks. Each stream, and each parallel branch of a graph, is a timeline
 * with a lane of its own in every clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t lane;
    uint64_t tick;
} lk_moment;

/* For each lane, the latest tick that is known to be over. Zero-initialised means none. */
typedef struct {
    uint64_t *ticks;
    size_t lanes, capacity;
} lk_vclock;

static inline bool lk_vclock_covers(const lk_vclock *clock, lk_moment moment)
{
    return moment.lane < clock->lanes && moment.tick <= clock->ticks[moment.lane];
}

bool lk_vclock_includes(const lk_vclock *clock, const lk_vclock *other);

/* Whether it covers every operation so far. */
bool lk_vclock_covers_all(const lk_vclock *clock);

void lk_vclock_join(lk_vclock *clock, const lk_vclock *other);
void lk_vclock_assign(lk_vclock *clock, const lk_vclock *other);
void lk_vclock_free(lk_vclock *clock);

/* The tick moves on only when somebody has taken the clock, so operations that nothing can come
 * between have one moment, and their footprints can be merged without loss. */
typedef struct {
    lk_vclock clock; /* join into it freely, but let others see it through lk_timeline_share */
    size_t lane;
    bool shared;
} lk_timeline;

/* Starts a timeline after `start`, in the lane of a closed one that is over by then if possible. */
void lk_timeline_open(lk_timeline *timeline, const lk_vclock *start);
void lk_timeline_close(lk_timeline *timeline);

/* The moment of the next operation. */
lk_moment lk_timeline_step(lk_timeline *timeline);

static inline const lk_vclock *lk_timeline_share(lk_timeline *timeline)
{
    timeline->shared = true;
    return &timeline->clock;
}
