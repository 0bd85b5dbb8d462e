/* A Patricia tree over thread numbers, whose nodes are counted references. */
#include "ptx/shadow/clock.h"

struct lk_clock {
    lk_clock *half[2];
    uint64_t number, covers; /* its own, and that of a clock which it is known to cover */
    uint32_t first, bits;    /* it describes 2^bits threads */
    uint32_t floor, newest;  /* the time of them all, and the latest of any */
    uint32_t references;
};

static lk_clock *hold(lk_clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void lk_clock_drop(lk_clock_pool *pool, lk_clock **clock)
{
    lk_clock *node = *clock;
    *clock = NULL;
    if (!node || --node->references > 0)
        return;
    lk_clock_drop(pool, &node->half[0]);
    lk_clock_drop(pool, &node->half[1]);
    node->half[0] = pool->spare;
    pool->spare = node;
}

/* Takes over the references to the halves. */
static lk_clock *make(lk_clock_pool *pool, uint32_t thread, unsigned bits, uint32_t floor,
                      lk_clock *half[2])
{
    lk_clock *node = pool->spare;
    if (node)
        pool->spare = node->half[0];
    else
        node = lk_arena_take(pool->arena, sizeof *node);
    if (!node) {
        pool->failed = true;
        return NULL;
    }
    *node = (lk_clock){{half[0], half[1]},
                       ++pool->made,
                       0,
                       (uint32_t)((uint64_t)thread >> bits << bits),
                       bits,
                       floor,
                       floor,
                       1};
    for (unsigned side = 0; side < 2; side++)
        if (half[side] && half[side]->newest > node->newest)
            node->newest = half[side]->newest;
    return node;
}

static bool holds(const lk_clock *clock, uint32_t thread)
{
    return (uint64_t)(clock->first ^ thread) >> clock->bits == 0;
}

static unsigned side_of(uint32_t thread, unsigned bits)
{
    return thread >> (bits - 1) & 1;
}

static bool consists_of(const lk_clock *clock, uint32_t floor, lk_clock *const half[2])
{
    return clock->floor == floor && clock->half[0] == half[0] && clock->half[1] == half[1];
}

static lk_clock *joined(lk_clock_pool *pool, lk_clock *a, lk_clock *b)
{
    if (!a || !b || a == b || b->covers == a->number || a->covers == b->number)
        return hold(!a || (b && b->covers == a->number) ? b : a);
    if (a->bits < b->bits)
        return joined(pool, b, a);
    lk_clock *half[2] = {NULL, NULL};
    if (!holds(a, b->first)) {
        const unsigned bits = 32 - (unsigned)__builtin_clz(a->first ^ b->first);
        half[side_of(a->first, bits)] = hold(a);
        half[side_of(b->first, bits)] = hold(b);
        return make(pool, a->first, bits, 0, half);
    }
    if (b->newest <= a->floor)
        return hold(a);
    const bool level = a->bits == b->bits;
    const uint32_t floor = level && b->floor > a->floor ? b->floor : a->floor;
    for (unsigned side = 0; side < 2; side++) {
        half[side] = joined(pool, a->half[side],
                            level                                ? b->half[side]
                            : side_of(b->first, a->bits) == side ? b
                                                                 : NULL);
        if (half[side] && half[side]->newest <= floor)
            lk_clock_drop(pool, &half[side]);
    }
    lk_clock *same = consists_of(a, floor, half)            ? a
                     : level && consists_of(b, floor, half) ? b
                                                            : NULL;
    if (!same)
        return make(pool, a->first, a->bits, floor, half);
    same->covers = (same == a ? b : a)->number;
    lk_clock_drop(pool, &half[0]);
    lk_clock_drop(pool, &half[1]);
    return hold(same);
}

void lk_clock_join(lk_clock_pool *pool, lk_clock **clock, lk_clock *other)
{
    if (!other || other == *clock)
        return;
    lk_clock *both = joined(pool, *clock, other);
    lk_clock_drop(pool, clock);
    *clock = both;
}

void lk_clock_advance(lk_clock_pool *pool, lk_clock **clock, uint32_t thread, unsigned bits,
                      uint32_t time)
{
    lk_clock *alone = time ? make(pool, thread, bits, time, (lk_clock *[2]){NULL, NULL}) : NULL;
    lk_clock_join(pool, clock, alone);
    lk_clock_drop(pool, &alone);
}

uint32_t lk_clock_end(const lk_clock *clock)
{
    return clock ? clock->newest : 0;
}

static uint32_t mask_of(unsigned bits)
{
    return (uint32_t)(UINT64_MAX << bits);
}

static lk_cover look_up(const lk_clock *clock, uint32_t thread, uint32_t time)
{
    uint32_t mask = 0, from = 0; /* the threads that come this way, and what it has covered */
    for (; clock; clock = clock->half[side_of(thread, clock->bits)]) {
        if (time >= clock->newest)
            return (lk_cover){mask, clock->newest > from ? clock->newest : from, false};
        if (!holds(clock, thread)) /* nor any thread that parts from it at the same bit */
            return (lk_cover){mask_of(31 - (unsigned)__builtin_clz(clock->first ^ thread)), from,
                              false};
        if (time < clock->floor)
            return (lk_cover){mask_of(clock->bits), clock->floor, true};
        mask = mask_of(clock->bits - 1);
        from = clock->floor > from ? clock->floor : from;
    }
    return (lk_cover){mask, from, false};
}

typedef struct lk_answer {
    uint64_t number;
    uint32_t thread;
    lk_cover cover;
} answer;

enum { ANSWER_BITS = 10, NEIGHBOURHOOD = 1024 };

static answer *place_of(const lk_clock_pool *pool, const lk_clock *clock, uint32_t thread)
{
    const uint32_t key = (uint32_t)clock->number * 0x632be5abU + thread;
    return &pool->answers[key * 0x9e3779b1U >> (32 - ANSWER_BITS)];
}

static bool settles(const answer *kept, const lk_clock *clock, uint32_t thread, uint32_t time)
{
    return kept->number == clock->number && !((kept->thread ^ thread) & kept->cover.mask) &&
           (time < kept->cover.time) == kept->cover.covered;
}

/* An answer stays true, since no clock changes and no number is used twice. */
lk_cover lk_clock_covers(lk_clock_pool *pool, const lk_clock *clock, uint32_t thread, uint32_t time)
{
    if (!pool->answers)
        pool->answers = lk_arena_take_zeroed(pool->arena, sizeof(answer) << ANSWER_BITS);
    if (!pool->answers)
        return look_up(clock, thread, time);
    answer *wide = place_of(pool, clock, thread | (NEIGHBOURHOOD - 1));
    if (settles(wide, clock, thread, time))
        return wide->cover;
    answer *narrow = place_of(pool, clock, thread);
    if (settles(narrow, clock, thread, time))
        return narrow->cover;
    const lk_cover cover = look_up(clock, thread, time);
    *(cover.mask % NEIGHBOURHOOD ? narrow : wide) = (answer){clock->number, thread, cover};
    return cover;
}
