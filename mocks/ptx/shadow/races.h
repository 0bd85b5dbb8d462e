/* The rules by which accesses race. Each is worked out for some words of a line, with a bit for
 * each. */
#pragma once

#include "ptx/shadow/stamps.h"
#include "ptx/shadow/view.h"

/* An access as one line sees it, and what the histories there say as a whole. */
typedef struct {
    const lk_access *access;
    lk_view view;
    unsigned start, shift; /* the line's offset in its page, and the size of its words */
    uint32_t words;        /* that it touches */
    uint32_t same_value;   /* a write that does not change the word */
    uint32_t polled, written;
    uint32_t own_value;   /* the thread wrote what the word holds, perhaps along with other lanes */
    uint32_t repeats;     /* the access writes what an unordered thread wrote */
    uint32_t accompanied; /* and that thread is of its warp; */
    uint32_t writers[LK_LINE_WORDS]; /* these are the lanes that did */
    bool has_own_value;              /* along with other lanes, of some word */
} visit;

static inline uint32_t all_if(bool truth)
{
    return truth ? UINT32_MAX : 0;
}

static inline unsigned offset_of(const visit *at, unsigned word)
{
    return at->start + (word << at->shift);
}

static inline uint32_t thread_of(const lk_stamp *stamp, const visit *at, unsigned word)
{
    return thread_at(stamp, offset_of(at, word));
}

/* Of some words of a stamp of the same warp, those where the same lane comes back. */
static inline uint32_t same_thread(const lk_stamp *earlier, const visit *at, uint32_t words)
{
    const lk_stamp *own = &at->access->stamp;
    /* Aligned accesses of one size keep one distance between their lanes on every word. */
    if (earlier->size_shift == own->size_shift)
        return words & all_if(earlier->origin == own->origin);
    uint32_t same = 0;
    EACH_LANE (word, words)
        same |= thread_of(earlier, at, word) == thread_of(own, at, word) ? 1U << word : 0;
    return same;
}

static inline uint32_t rotate_lanes(uint32_t lanes, uint32_t by)
{
    return lanes << by % WARP_SIZE | lanes >> (0 - by) % WARP_SIZE;
}

/* The lanes of its warp that wrote what a stamp left in a word. */
static inline uint32_t writers_of(const lk_stamp *stamp, const visit *at, unsigned word)
{
    return rotate_lanes(stamp->company | 1, thread_of(stamp, at, word));
}

/* What partial __syncwarp and the clocks order. One answer of theirs may hold for the whole warp.
 */
static inline uint32_t is_known(const lk_stamp *earlier, const visit *at, uint32_t words)
{
    const lk_stamp *own = &at->access->stamp;
    const lk_warp_order *warp = at->view.warp;
    uint32_t known = 0;
    EACH_LANE (word, earlier->warp == own->warp && earlier->time < warp->partly ? words : 0)
        if (earlier->time < warp->pairs[thread_of(own, at, word) % WARP_SIZE]
                                       [thread_of(earlier, at, word) % WARP_SIZE])
            known |= 1U << word;
    for (uint32_t left = words & ~known; left;) {
        const uint32_t thread = thread_of(earlier, at, first_lane(left));
        const lk_cover cover =
            ask_clocks(&at->access->who.order->pool, &at->view, thread, earlier->time);
        if (cover.mask % WARP_SIZE == 0)
            return known | (left & all_if(cover.covered));
        for (; left && !((thread_of(earlier, at, first_lane(left)) ^ thread) & cover.mask);
             left &= left - 1)
            known |= left & (0 - left) & all_if(cover.covered);
    }
    return known;
}

/* Of some words of a stamp, those where it happens before the access. */
SPECIALISED uint32_t precedes(const lk_stamp *earlier, const visit *at, uint32_t words)
{
    const uint32_t distance = earlier->warp ^ at->access->stamp.warp;
    if ((distance < LK_BLOCK_THREADS && earlier->time < at->view.barrier) ||
        (distance == 0 && earlier->time < at->view.synchronised))
        return words;
    const uint32_t own = distance == 0 ? same_thread(earlier, at, words) : 0;
    return earlier->time >= at->view.end || own == words
               ? own
               : own | is_known(earlier, at, words & ~own);
}

/* Each stamp of the visit's words, oldest first. */
SPECIALISED void summarise(const lk_stamp *earlier, uint32_t words, visit *at)
{
    at->polled |= words & all_if(earlier->flags & LK_STAMP_POLLS);
    if (!(earlier->flags & LK_STAMP_WRITES))
        return;
    at->written |= words;
    at->own_value &= ~words;
    at->repeats &= ~words;
    at->accompanied &= ~words;
    if (earlier->flags & (LK_STAMP_ATOMIC | LK_STAMP_IN_FLIGHT))
        return;
    const lk_stamp *own = &at->access->stamp;
    const bool is_of_warp = earlier->warp == own->warp && earlier->time >= at->view.barrier;
    if (is_of_warp && !earlier->company)
        at->own_value |= same_thread(earlier, at, words);
    if (is_of_warp && earlier->flags & LK_STAMP_REPEATED) {
        uint32_t shared = precedes(earlier, at, words);
        EACH_LANE (word, earlier->company ? words & ~shared : 0)
            shared |= (writers_of(earlier, at, word) >> thread_of(own, at, word) % WARP_SIZE & 1)
                      << word;
        at->own_value |= shared;
        at->has_own_value |= shared && earlier->time >= at->view.synchronised;
    }
    words &= at->same_value;
    if (words && !(earlier->flags & LK_STAMP_REPEATED))
        words &= ~precedes(earlier, at, words);
    at->repeats |= words;
    at->accompanied |= is_of_warp ? words : 0;
    EACH_LANE (word, is_of_warp ? words : 0)
        at->writers[word] = writers_of(earlier, at, word);
}

static inline uint32_t is_strong(unsigned own, unsigned other, uint32_t polled)
{
    if (own & LK_STAMP_STRONG || (own & LK_STAMP_GUESS && other & LK_STAMP_STRONG))
        return UINT32_MAX;
    const bool sets_flag =
        own & LK_STAMP_WRITES && (other & (LK_STAMP_STRONG | LK_STAMP_ATOMIC)) == LK_STAMP_STRONG;
    return own & LK_STAMP_VOLATILE ? polled | all_if(sets_flag) : 0;
}

/* Where the lane that touches a word starts, within the page. */
static inline uint64_t lane_address(const visit *at, unsigned word)
{
    const lk_stamp *own = &at->access->stamp;
    const int offset = own->origin + (int)(thread_of(own, at, word) % WARP_SIZE << own->size_shift);
    return at->access->address + (offset > 0 ? (unsigned)offset : 0);
}

/* Of words with two unordered accesses, of which one writes: where they may meet all the same. */
static inline uint32_t is_excused(const lk_stamp *earlier, const visit *at, uint32_t words)
{
    const lk_access *access = at->access;
    const unsigned theirs = earlier->flags, mine = access->stamp.flags;
    if (mine >= LK_STAMP_CLAIM && mine / LK_STAMP_CLAIM == theirs / LK_STAMP_CLAIM)
        return 0;
    /* CUB's warps drop the items that they do not keep into one spare cell. */
    if (access->in_place && access->shared && mine == LK_STAMP_WRITES && theirs & LK_STAMP_WRITES &&
        earlier->warp == access->stamp.warp)
        return words;
    const bool in_scope = !((theirs | mine) & LK_STAMP_BLOCK_SCOPE) ||
                          (earlier->warp ^ access->stamp.warp) < LK_BLOCK_THREADS;
    uint32_t excused =
        in_scope ? is_strong(theirs, mine, at->polled) & is_strong(mine, theirs, at->polled) : 0;
    if (!((theirs | mine) & LK_STAMP_ATOMIC))
        excused |= !(mine & LK_STAMP_WRITES)  ? at->own_value
                   : theirs & LK_STAMP_WRITES ? at->same_value
                                              : at->repeats & all_if(theirs & LK_STAMP_OWN_VALUE);
    if (in_scope && theirs & LK_STAMP_WRITES && theirs & (LK_STAMP_STRONG | LK_STAMP_VOLATILE))
        EACH_LANE (word, words & ~excused)
            if (lk_order_has_observed(access->who, lane_address(at, word), earlier->time))
                excused |= 1U << word;
    return excused;
}

SPECIALISED uint32_t races_with(const lk_stamp *earlier, const visit *at, uint32_t words,
                                uint32_t ordered)
{
    const lk_access *access = at->access;
    const unsigned either = earlier->flags | access->stamp.flags;
    if (earlier->flags & LK_STAMP_OVERWRITTEN)
        return words & at->same_value & ~ordered & all_if(access->stamp.flags == LK_STAMP_WRITES);
    /* In place, a tile of thrust::unique reads the last item of the tile before, which may have
     * been stored where it was. */
    const bool is_harmless =
        !(earlier->flags & LK_STAMP_WRITES) ||
        (earlier->flags & LK_STAMP_UNCHANGED && !(access->stamp.flags & LK_STAMP_WRITES));
    if (!(either & LK_STAMP_WRITES) ||
        (access->looks_back && is_harmless &&
         earlier->warp / LK_BLOCK_THREADS < access->stamp.warp / LK_BLOCK_THREADS))
        return 0;
    if (earlier->flags & LK_STAMP_IN_FLIGHT ||
        (access->in_place || earlier->flags & LK_STAMP_TEXEL ? access->stamp.flags : either) &
            LK_STAMP_NON_COHERENT)
        return words;
    words &= ~ordered;
    return words ? words & ~is_excused(earlier, at, words) : 0;
}
