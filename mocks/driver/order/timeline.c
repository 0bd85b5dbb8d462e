#include "driver/order/timeline.h"

#include "control/containers.h"

typedef struct {
    uint64_t last_tick;
    bool open;
} lane_state;

static LK_LIST(lane_state) lanes;

static void widen(lk_vclock *clock, size_t count)
{
    if (count <= clock->lanes)
        return;
    lk_must(LK_RESERVE(clock->ticks, clock->capacity, count));
    memset(clock->ticks + clock->lanes, 0, (count - clock->lanes) * sizeof *clock->ticks);
    clock->lanes = count;
}

bool lk_vclock_includes(const lk_vclock *clock, const lk_vclock *other)
{
    for (size_t lane = 0; lane < other->lanes; lane++)
        if (other->ticks[lane] && !lk_vclock_covers(clock, (lk_moment){lane, other->ticks[lane]}))
            return false;
    return true;
}

bool lk_vclock_covers_all(const lk_vclock *clock)
{
    for (size_t lane = 0; lane < lanes.count; lane++)
        if (lanes.items[lane].last_tick &&
            !lk_vclock_covers(clock, (lk_moment){lane, lanes.items[lane].last_tick}))
            return false;
    return true;
}

void lk_vclock_join(lk_vclock *clock, const lk_vclock *other)
{
    widen(clock, other->lanes);
    for (size_t lane = 0; lane < other->lanes; lane++)
        if (clock->ticks[lane] < other->ticks[lane])
            clock->ticks[lane] = other->ticks[lane];
}

void lk_vclock_assign(lk_vclock *clock, const lk_vclock *other)
{
    widen(clock, other->lanes);
    for (size_t lane = 0; lane < clock->lanes; lane++)
        clock->ticks[lane] = lane < other->lanes ? other->ticks[lane] : 0;
}

void lk_vclock_free(lk_vclock *clock)
{
    free(clock->ticks);
    *clock = (lk_vclock){0};
}

static bool can_continue(size_t lane, const lk_vclock *start)
{
    const lane_state *state = &lanes.items[lane];
    return !state->open &&
           (!state->last_tick || lk_vclock_covers(start, (lk_moment){lane, state->last_tick}));
}

void lk_timeline_open(lk_timeline *timeline, const lk_vclock *start)
{
    size_t lane = 0;
    while (lane < lanes.count && !can_continue(lane, start))
        lane++;
    if (lane == lanes.count)
        LK_PUSH(lanes, (lane_state){0});
    lanes.items[lane].open = true;
    *timeline = (lk_timeline){.lane = lane, .shared = true};
    lk_vclock_assign(&timeline->clock, start);
    widen(&timeline->clock, lane + 1);
}

void lk_timeline_close(lk_timeline *timeline)
{
    lanes.items[timeline->lane].open = false;
    lk_vclock_free(&timeline->clock);
}

lk_moment lk_timeline_step(lk_timeline *timeline)
{
    uint64_t *tick = &timeline->clock.ticks[timeline->lane];
    if (timeline->shared)
        *tick = ++lanes.items[timeline->lane].last_tick;
    timeline->shared = false;
    return (lk_moment){timeline->lane, *tick};
}
