#include "driver/order/timeline.h"

#include "control/containers.h"

/* Lanes that are tried for reuse before a new one is made. */
enum { PROBES = 4 };

typedef struct {
    uint64_t last, awaited;
} lane_ticks;

static struct {
    LK_LIST(lane_ticks) lanes;
    size_t busy; /* lanes whose last operation the host has not waited for */
    size_t next_probe;
    uint64_t ticks, waits;
} order;

const lk_vclock lk_host_clock;

static bool is_awaited(lk_moment moment)
{
    return moment.tick <= order.lanes.items[moment.lane].awaited;
}

/* Where the lane is in the clock, or belongs. */
static size_t place_of(const lk_vclock *clock, size_t lane)
{
    size_t low = 0;
    size_t high = clock->latest.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (clock->latest.items[middle].lane < lane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool lk_vclock_covers(const lk_vclock *clock, lk_moment moment)
{
    if (!clock->frozen && is_awaited(moment))
        return true;
    for (; clock; clock = clock->base) {
        const size_t at = place_of(clock, moment.lane);
        if (at < clock->latest.count && clock->latest.items[at].lane == moment.lane &&
            moment.tick <= clock->latest.items[at].tick)
            return true;
    }
    return false;
}

static bool ends_its_lane(lk_moment moment)
{
    return moment.tick == order.lanes.items[moment.lane].last;
}

bool lk_vclock_covers_all(const lk_vclock *clock)
{
    size_t covered = 0;
    for (size_t i = 0; i < clock->latest.count; i++)
        covered += ends_its_lane(clock->latest.items[i]) && !is_awaited(clock->latest.items[i]);
    return !clock->frozen && covered == order.busy;
}

uint64_t lk_vclock_pending(const lk_vclock *clock)
{
    uint64_t tick = 0;
    for (; clock; clock = clock->base)
        for (size_t i = 0; i < clock->latest.count; i++)
            if (clock->latest.items[i].tick > tick && !is_awaited(clock->latest.items[i]))
                tick = clock->latest.items[i].tick;
    return tick;
}

static void include(lk_vclock *clock, lk_moment moment)
{
    const size_t at = place_of(clock, moment.lane);
    if (at == clock->latest.count || clock->latest.items[at].lane != moment.lane) {
        LK_PUSH(clock->latest, moment);
        memmove(clock->latest.items + at + 1, clock->latest.items + at,
                (clock->latest.count - 1 - at) * sizeof moment);
        clock->latest.items[at] = moment;
    } else if (clock->latest.items[at].tick < moment.tick) {
        clock->latest.items[at] = moment;
    }
}

static void prune(lk_vclock *clock)
{
    if (clock->waits == order.waits || clock->frozen)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < clock->latest.count; i++)
        if (!is_awaited(clock->latest.items[i]))
            clock->latest.items[kept++] = clock->latest.items[i];
    clock->latest.count = kept;
    clock->waits = order.waits;
}

void lk_vclock_join(lk_vclock *clock, const lk_vclock *other)
{
    prune(clock);
    for (; other && other != clock && other != clock->base; other = other->base)
        for (size_t i = 0; i < other->latest.count; i++)
            if (!is_awaited(other->latest.items[i]))
                include(clock, other->latest.items[i]);
}

void lk_vclock_assign(lk_vclock *clock, const lk_vclock *other)
{
    clock->latest.count = 0;
    lk_vclock_join(clock, other);
}

void lk_vclock_free(lk_vclock *clock)
{
    free(clock->latest.items);
    *clock = (lk_vclock){0};
}

lk_vclock lk_vclock_freeze(const lk_vclock *clock)
{
    lk_vclock copy = {.frozen = true};
    for (size_t lane = 0; lane < order.lanes.count; lane++)
        LK_PUSH(copy.latest, (lk_moment){lane, order.lanes.items[lane].awaited});
    lk_vclock_join(&copy, clock);
    return copy;
}

void lk_host_clock_join(const lk_vclock *clock, void (*passed)(size_t lane))
{
    for (; clock; clock = clock->base)
        for (size_t i = 0; i < clock->latest.count; i++) {
            const lk_moment moment = clock->latest.items[i];
            if (is_awaited(moment))
                continue;
            order.lanes.items[moment.lane].awaited = moment.tick;
            order.busy -= ends_its_lane(moment);
            order.waits++;
            passed(moment.lane);
        }
}

static size_t lane_to_continue(const lk_vclock *clock)
{
    for (size_t i = clock->latest.count; i-- > 0;)
        if (ends_its_lane(clock->latest.items[i]))
            return clock->latest.items[i].lane;
    for (size_t probe = 0; probe < PROBES && probe < order.lanes.count; probe++) {
        const size_t lane = order.next_probe++ % order.lanes.count;
        if (lk_vclock_covers(clock, (lk_moment){lane, order.lanes.items[lane].last}))
            return lane;
    }
    LK_PUSH(order.lanes, (lane_ticks){0});
    return order.lanes.count - 1;
}

lk_moment lk_timeline_step(lk_timeline *timeline)
{
    const bool has_lane = timeline->last.tick && ends_its_lane(timeline->last);
    if (has_lane && !timeline->shared && !is_awaited(timeline->last))
        return timeline->last;
    prune(&timeline->clock);
    const size_t lane = has_lane ? timeline->last.lane : lane_to_continue(&timeline->clock);
    lane_ticks *ticks = &order.lanes.items[lane];
    order.busy += ticks->last == ticks->awaited;
    ticks->last = ++order.ticks;
    timeline->last = (lk_moment){lane, ticks->last};
    timeline->shared = false;
    include(&timeline->clock, timeline->last);
    return timeline->last;
}
