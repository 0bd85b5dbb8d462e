/* Some threads of a group, as a word of lanes for each warp. */
#pragma once

#include "ptx/execute/machine.h"

enum { AXES = 3, WAYS = 3 /* from one group to another, that a tape can follow */ };

typedef struct {
    uint32_t lanes[LK_BLOCK_WARPS];
    uint32_t occupied; /* the warps that have any */
} lk_threads;

/* Those that run an instruction, and a box of coordinates that holds them. */
typedef struct {
    lk_threads threads;
    uint32_t full;         /* the warps that have all their lanes */
    uint32_t hash;         /* of the threads; or 0, if they are unlikely to come again */
    uint64_t id;           /* sets with the same one are equal */
    uint16_t warps, total; /* how many are occupied, and how many threads there are */
    bool fills_box;
    uint16_t first[AXES], count[AXES];
} lk_active;

/* Copying this is several times faster than the way that the compiler clears so many bytes. */
extern const lk_threads lk_no_threads;

static inline void find_occupied(lk_threads *threads)
{
    uint32_t occupied = 0;
    ALL_LANES (warp)
        occupied |= (threads->lanes[warp] ? UINT32_MAX : 0) & lk_lane_bits[warp];
    threads->occupied = occupied;
}

static inline unsigned first_thread(const lk_threads *threads)
{
    const unsigned warp = first_lane(threads->occupied);
    return warp * WARP_SIZE + first_lane(threads->lanes[warp]);
}

static inline unsigned last_thread(const lk_threads *threads)
{
    const unsigned warp = 31 - (unsigned)__builtin_clz(threads->occupied);
    return warp * WARP_SIZE + 31 - (unsigned)__builtin_clz(threads->lanes[warp]);
}

static inline unsigned count_threads(const lk_threads *threads)
{
    unsigned count = 0;
    _Pragma("GCC unroll 16") for (unsigned warp = 0; warp < LK_BLOCK_WARPS; warp += 2)
    {
        uint64_t pair;
        memcpy(&pair, threads->lanes + warp, sizeof pair);
        count += (unsigned)__builtin_popcountll(pair);
    }
    return count;
}

static inline void add_lanes(lk_threads *to, unsigned warp, uint32_t lanes)
{
    to->lanes[warp] |= lanes;
    to->occupied |= lanes ? lk_lane_bits[warp] : 0;
}

static inline void add_threads(lk_threads *to, const lk_threads *more)
{
    ALL_LANES (warp)
        to->lanes[warp] |= more->lanes[warp];
    to->occupied |= more->occupied;
}

/* Those of `all` that are among `some`, or that are not. `out` may be either. */
static inline void choose_threads(lk_threads *out, const lk_threads *all, const lk_threads *some,
                                  bool among)
{
    const uint32_t flip = among ? 0 : UINT32_MAX;
    ALL_LANES (warp)
        out->lanes[warp] = all->lanes[warp] & (some->lanes[warp] ^ flip);
    find_occupied(out);
}

static inline void remove_threads(lk_threads *from, const lk_threads *gone)
{
    choose_threads(from, from, gone, false);
}

static inline bool holds_threads(const lk_threads *all, const lk_threads *some)
{
    uint32_t others = 0;
    ALL_LANES (warp)
        others |= some->lanes[warp] & ~all->lanes[warp];
    return !others;
}

static inline bool threads_meet(const lk_threads *a, const lk_threads *b)
{
    uint32_t common = 0;
    ALL_LANES (warp)
        common |= a->lanes[warp] & b->lanes[warp];
    return common;
}

static inline bool same_threads(const lk_threads *a, const lk_threads *b)
{
    uint32_t differences = 0;
    ALL_LANES (warp)
        differences |= a->lanes[warp] ^ b->lanes[warp];
    return !differences;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the names are being declared */

/* The rows of a box of threads, each by its y and z. */
#define EACH_ROW(active, y, z)                                                                     \
    for (uint32_t z = (active)->first[2]; z < (uint32_t)(active)->first[2] + (active)->count[2];   \
         z++)                                                                                      \
        for (uint32_t y = (active)->first[1];                                                      \
             y < (uint32_t)(active)->first[1] + (active)->count[1]; y++)

#define EACH_THREAD(threads, warp, lane)                                                           \
    EACH_LANE (warp, (threads)->occupied)                                                          \
        EACH_LANE (lane, (threads)->lanes[warp])

/* NOLINTEND(bugprone-macro-parentheses) */
