#include "driver/order/timeline.h"

#include "control/containers.h"

/* Lanes that are tried for reuse before a new one is made. */
enum { PROBES = 4 };

/* A clock of more lanes than this shares them, once copying them has cost as much as that does. */
enum { FEW_LANES = 16 };

/* What the host had waited for in a lane, before its wait of that number. */
typedef struct {
    uint64_t wait, awaited;
} earlier_state;

typedef struct {
    uint64_t last, awaited;
    LK_LIST(earlier_state) earlier; /* while there are frozen clocks */
} lane_ticks;

struct lk_snapshot {
    lk_vclock clock; /* with no base */
    size_t holders;
    size_t first_pending;      /* the host has waited for those before it */
    uint64_t number, includes; /* its own, and that of another which it is known to include */
};

static struct {
    LK_LIST(lane_ticks) lanes;
    size_t busy; /* lanes whose last operation the host has not waited for */
    size_t next_probe, frozen_clocks;
    uint64_t ticks, waits, snapshots;
} order;

const lk_vclock lk_host_clock;

static bool is_awaited(lk_moment moment)
{
    return moment.tick <= order.lanes.items[moment.lane].awaited;
}

static bool was_awaited(lk_moment moment, uint64_t waits)
{
    const lane_ticks *lane = &order.lanes.items[moment.lane];
    size_t low = 0;
    size_t high = lane->earlier.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (lane->earlier.items[middle].wait <= waits)
            low = middle + 1;
        else
            high = middle;
    }
    return moment.tick <=
           (low < lane->earlier.count ? lane->earlier.items[low].awaited : lane->awaited);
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

static bool lists(const lk_vclock *clock, lk_moment moment)
{
    const size_t at = place_of(clock, moment.lane);
    return at < clock->latest.count && clock->latest.items[at].lane == moment.lane &&
           moment.tick <= clock->latest.items[at].tick;
}

bool lk_vclock_covers(const lk_vclock *clock, lk_moment moment)
{
    return (clock->frozen ? was_awaited(moment, clock->waits) : is_awaited(moment)) ||
           lists(clock, moment) || (clock->base && lists(&clock->base->clock, moment));
}

static bool ends_its_lane(lk_moment moment)
{
    return moment.tick == order.lanes.items[moment.lane].last;
}

bool lk_vclock_covers_all(const lk_vclock *clock)
{
    size_t covered = 0;
    if (clock->latest.count < order.busy || clock->latest.count > FEW_LANES)
        return false;
    for (size_t i = 0; i < clock->latest.count; i++)
        covered += ends_its_lane(clock->latest.items[i]) && !is_awaited(clock->latest.items[i]);
    return !clock->frozen && covered == order.busy;
}

/* Whether there is a snapshot, with something that the host has not waited for. */
static bool is_pending(struct lk_snapshot *shared)
{
    while (shared && shared->first_pending < shared->clock.latest.count &&
           is_awaited(shared->clock.latest.items[shared->first_pending]))
        shared->first_pending++;
    return shared && shared->first_pending < shared->clock.latest.count;
}

uint64_t lk_vclock_pending(const lk_vclock *clock)
{
    uint64_t tick = is_pending(clock->base) ? lk_vclock_pending(&clock->base->clock) : 0;
    for (size_t i = 0; i < clock->latest.count; i++)
        if (clock->latest.items[i].tick > tick && !is_awaited(clock->latest.items[i]))
            tick = clock->latest.items[i].tick;
    return tick;
}

static void include(lk_vclock *clock, lk_moment moment)
{
    const size_t at = place_of(clock, moment.lane);
    if (at >= clock->latest.count || clock->latest.items[at].lane != moment.lane) {
        LK_PUSH(clock->latest, moment);
        memmove(clock->latest.items + at + 1, clock->latest.items + at,
                (clock->latest.count - 1 - at) * sizeof moment);
        clock->latest.items[at] = moment;
    } else if (clock->latest.items[at].tick < moment.tick) {
        clock->latest.items[at] = moment;
    }
}

static void set_base(lk_vclock *clock, struct lk_snapshot *base)
{
    struct lk_snapshot *old = clock->base;
    if (base)
        base->holders++;
    clock->base = base;
    if (old && --old->holders == 0) {
        free(old->clock.latest.items);
        free(old);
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
    if (!is_pending(clock->base))
        set_base(clock, NULL);
}

/* Adds the other's own lanes: one by one if they are few, else in one pass over both. */
static void merge(lk_vclock *clock, const lk_vclock *other)
{
    if (other->latest.count <= FEW_LANES) {
        for (size_t i = 0; i < other->latest.count; i++)
            if (!is_awaited(other->latest.items[i]))
                include(clock, other->latest.items[i]);
        return;
    }
    lk_vclock both = {0};
    lk_must(LK_RESERVE(both.latest.items, both.latest.capacity, other->latest.count));
    size_t own = 0;
    for (size_t i = 0; i <= other->latest.count; i++) {
        const bool more = i < other->latest.count;
        while (own < clock->latest.count &&
               (!more || clock->latest.items[own].lane <= other->latest.items[i].lane))
            LK_PUSH(both.latest, clock->latest.items[own++]);
        if (more && !is_awaited(other->latest.items[i]))
            include(&both, other->latest.items[i]);
    }
    free(clock->latest.items);
    clock->latest = both.latest;
}

/* Changes how the clock is stored, not what it says. */
static void share_lanes(lk_vclock *clock)
{
    struct lk_snapshot *shared = lk_zeroed(sizeof *shared);
    shared->number = ++order.snapshots;
    shared->clock.latest = clock->latest;
    memset(&clock->latest, 0, sizeof clock->latest);
    if (clock->base) {
        merge(&shared->clock, &clock->base->clock);
        shared->includes = clock->base->number;
    }
    set_base(clock, shared);
    clock->copied = 0;
}

static bool includes(struct lk_snapshot *shared, const struct lk_snapshot *other)
{
    for (size_t i = 0; shared->includes != other->number && i < other->clock.latest.count; i++)
        if (!is_awaited(other->clock.latest.items[i]) &&
            !lists(&shared->clock, other->clock.latest.items[i]))
            return false;
    shared->includes = other->number;
    return true;
}

static void join_base(lk_vclock *clock, struct lk_snapshot *shared)
{
    if (!shared || shared == clock->base || !is_pending(shared) ||
        shared->number == clock->last_merged ||
        (clock->base && clock->base->includes == shared->number))
        return;
    if (!clock->base || (!clock->frozen && includes(shared, clock->base))) {
        set_base(clock, shared);
    } else if (!includes(clock->base, shared)) {
        merge(clock, &shared->clock);
        clock->last_merged = shared->number;
    }
}

void lk_vclock_join(lk_vclock *clock, const lk_vclock *other)
{
    if (other == clock)
        return;
    prune(clock);
    if (other->latest.count > FEW_LANES && !other->frozen) {
        lk_vclock *source = (lk_vclock *)other;
        prune(source);
        source->copied += source->latest.count;
        if (source->copied >
            2 * source->latest.count + (source->base ? source->base->clock.latest.count : 0))
            share_lanes(source);
        clock->copied = clock->copied > source->copied ? clock->copied : source->copied;
    }
    join_base(clock, other->base);
    merge(clock, other);
}

void lk_vclock_assign(lk_vclock *clock, const lk_vclock *other)
{
    clock->latest.count = clock->copied = 0;
    clock->last_merged = 0;
    set_base(clock, NULL);
    lk_vclock_join(clock, other);
}

void lk_vclock_free(lk_vclock *clock)
{
    order.frozen_clocks -= clock->frozen;
    set_base(clock, NULL);
    free(clock->latest.items);
    *clock = (lk_vclock){0};
}

lk_vclock lk_vclock_freeze(const lk_vclock *clock)
{
    lk_vclock copy = {.waits = order.waits, .frozen = true};
    order.frozen_clocks++;
    lk_vclock_join(&copy, clock);
    return copy;
}

void lk_host_clock_join(const lk_vclock *clock, void (*passed)(size_t lane))
{
    if (is_pending(clock->base))
        lk_host_clock_join(&clock->base->clock, passed);
    for (size_t i = 0; i < clock->latest.count; i++) {
        const lk_moment moment = clock->latest.items[i];
        lane_ticks *lane = &order.lanes.items[moment.lane];
        if (is_awaited(moment))
            continue;
        order.waits++;
        if (order.frozen_clocks > 0)
            LK_PUSH(lane->earlier, (earlier_state){order.waits, lane->awaited});
        else
            lane->earlier.count = 0;
        lane->awaited = moment.tick;
        order.busy -= ends_its_lane(moment);
        passed(moment.lane);
    }
}

static size_t lane_to_continue(const lk_vclock *clock)
{
    for (size_t back = 1; back <= clock->latest.count && back <= FEW_LANES; back++)
        if (ends_its_lane(clock->latest.items[clock->latest.count - back]))
            return clock->latest.items[clock->latest.count - back].lane;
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
