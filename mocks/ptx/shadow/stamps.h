/* How histories are stored. A line is 32 words that lie side by side, and has one list of stamps,
 * oldest first. A word's history is those stamps that have its bit, so what a warp does to a whole
 * line is kept, and judged, once. */
#pragma once

#include "ptx/lanes.h"
#include "ptx/shadow/history.h"

enum { LK_LINE_WORDS = 32 };

typedef struct lk_line {
    uint32_t count, capacity;
    uint16_t place; /* in its slab, counted in the smallest lines */
    uint8_t rank;   /* it has the room of 2^rank of those */
    bool is_spare;
    /* For each stamp, the words that still have it. The stamps themselves follow. */
    uint32_t words[];
} lk_line;

/* A stamp that an access meets, and on which words. */
typedef struct lk_meeting {
    uint32_t index, words;
} lk_meeting;

static inline lk_stamp *stamps_of(lk_line *line)
{
    return (lk_stamp *)(line->words + line->capacity);
}

/* A bit for each of 32 stamps from `first` on that one of the words has. */
SPECIALISED uint32_t stamps_on(const lk_line *line, uint32_t first, uint32_t words)
{
    const uint32_t *each = line->words + first, count = line->count - first;
    uint32_t found = 0;
    if (count < 8) {
        for (uint32_t i = count; i-- > 0;)
            found = 2 * found + ((each[i] & words) != 0);
        return found;
    }
    ALL_LANES (i) /* which may run on into the stamps */
        found |= each[i] & words ? lk_lane_bits[i] : 0;
    return count < WARP_SIZE ? found & ((1U << count) - 1) : found;
}

/* The thread that touched the byte at `offset` of the page. */
static inline uint32_t thread_at(const lk_stamp *stamp, unsigned offset)
{
    return stamp->warp + ((offset - (unsigned)stamp->origin) >> stamp->size_shift);
}

/* Those of a line's words that lie in [begin, end), counted in words from the start of the page. */
static inline uint32_t words_between(unsigned line, unsigned begin, unsigned end)
{
    const unsigned first = line * LK_LINE_WORDS;
    return (end - first < LK_LINE_WORDS ? (1U << (end - first)) - 1 : UINT32_MAX) &
           UINT32_MAX << (begin > first ? begin - first : 0);
}

/* Both are false without memory. The first leaves room for a stamp in a line, which may be NULL. */
bool lk_line_make_room(lk_line **line, lk_stamp_pool *pool);
bool lk_histories_refine(lk_histories *histories, unsigned shift, lk_stamp_pool *pool);

static inline bool append_stamp(lk_line **link, const lk_stamp *stamp, uint32_t flags,
                                uint32_t words, lk_stamp_pool *pool)
{
    if (!words)
        return true;
    if ((!*link || (*link)->count == (*link)->capacity) && !lk_line_make_room(link, pool))
        return false;
    lk_line *line = *link;
    stamps_of(line)[line->count] =
        (lk_stamp){stamp->warp,   stamp->time,       stamp->site,   flags,
                   stamp->origin, stamp->size_shift, stamp->company};
    line->words[line->count++] = words;
    return true;
}
