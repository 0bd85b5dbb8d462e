#include "ptx/shadow/stamps.h"

/* Lines are cut from slabs by halving, and spare halves join again. The lines of a buffer tend to
 * grow together, so none of them could use what another has outgrown. */
enum { LEAST_BYTES = 72 /* for two stamps */, SLAB_RANK = 8 };

typedef struct lk_spare_line {
    unsigned char header[sizeof(lk_line)];
    struct lk_spare_line *next, **link;
} spare_line;

static uint32_t capacity_of(unsigned rank)
{
    return (uint32_t)((((size_t)LEAST_BYTES << rank) - sizeof(lk_line)) /
                      (sizeof(uint32_t) + sizeof(lk_stamp)));
}

static lk_line *other_half(lk_line *line, unsigned rank)
{
    return (lk_line *)((char *)line + ((line->place ^ 1 << rank) - line->place) * LEAST_BYTES);
}

static void list_as_spare(lk_stamp_pool *pool, lk_line *line, unsigned rank)
{
    spare_line *spare = (spare_line *)line;
    line->rank = (uint8_t)rank;
    line->is_spare = true;
    spare->link = &pool->spare[rank];
    spare->next = *spare->link;
    if (spare->next)
        spare->next->link = &spare->next;
    *spare->link = spare;
}

static lk_line *unlist(spare_line *spare)
{
    *spare->link = spare->next;
    if (spare->next)
        spare->next->link = spare->link;
    return (lk_line *)spare;
}

static void give_back(lk_stamp_pool *pool, lk_line *line)
{
    unsigned rank = line->rank;
    for (; rank < SLAB_RANK; rank++) {
        lk_line *other = other_half(line, rank);
        if (!other->is_spare || other->rank != rank)
            break;
        unlist((spare_line *)other);
        line = other < line ? other : line;
    }
    list_as_spare(pool, line, rank);
}

/* Sets only its place. */
static lk_line *find_room(lk_stamp_pool *pool, unsigned rank)
{
    if (pool->spare[rank])
        return unlist(pool->spare[rank]);
    lk_line *line = rank < SLAB_RANK ? find_room(pool, rank + 1)
                                     : lk_arena_take(pool->arena, (size_t)LEAST_BYTES << rank);
    if (line && rank < SLAB_RANK) {
        lk_line *upper = other_half(line, rank);
        upper->place = (uint16_t)(line->place + (1U << rank));
        list_as_spare(pool, upper, rank);
    } else if (line) {
        line->place = 0;
    }
    return line;
}

static lk_line *take(lk_stamp_pool *pool, unsigned rank)
{
    if (rank >= LK_LINE_SIZES)
        return NULL;
    const uint32_t capacity = capacity_of(rank);
    if (capacity > pool->longest) {
        lk_meeting *meetings = lk_arena_take(pool->arena, capacity * sizeof *meetings);
        if (!meetings)
            return NULL;
        pool->meetings = meetings;
        pool->longest = capacity;
    }
    lk_line *line = find_room(pool, rank);
    if (line)
        *line = (lk_line){0, capacity, line->place, (uint8_t)rank, false};
    return line;
}

bool lk_line_make_room(lk_line **line, lk_stamp_pool *pool)
{
    lk_line *from = *line;
    if (!from)
        return (*line = take(pool, 0)) != NULL;
    uint32_t live = 0;
    for (uint32_t i = 0; i < from->count; i++)
        live += from->words[i] != 0;
    lk_line *to = 5 * live > 4 * from->capacity ? take(pool, from->rank + 1U) : from;
    if (!to)
        return false;
    for (uint32_t i = 0, kept = 0; kept < live; i++) {
        stamps_of(to)[kept] = stamps_of(from)[i];
        to->words[kept] = from->words[i];
        kept += to->words[kept] != 0;
    }
    to->count = live;
    if (to != from)
        give_back(pool, from);
    *line = to;
    return true;
}

static unsigned lines_in_page(unsigned shift)
{
    return (unsigned)LK_PAGE_BYTES / LK_LINE_WORDS >> shift;
}

/* Histories start as coarse as the first access allows, and split when a finer one comes. */
bool lk_histories_refine(lk_histories *histories, unsigned shift, lk_stamp_pool *pool)
{
    const unsigned count = lines_in_page(shift), finer_by = histories->shift - shift;
    lk_line **lines = (lk_line **)lk_arena_take_zeroed(pool->arena, count * sizeof *lines);
    if (!lines)
        return false;
    for (unsigned at = 0; histories->lines && at < count; at++) {
        lk_line *coarse = histories->lines[at >> finer_by];
        for (uint32_t i = 0; coarse && i < coarse->count; i++) {
            const lk_stamp *stamp = &stamps_of(coarse)[i];
            uint32_t words = 0;
            for (unsigned word = 0; word < LK_LINE_WORDS; word++)
                words |=
                    (coarse->words[i] >> ((at * LK_LINE_WORDS + word) >> finer_by) % LK_LINE_WORDS &
                     1)
                    << word;
            if (!append_stamp(&lines[at], stamp, stamp->flags, words, pool))
                return false;
        }
        if (coarse && (at + 1) >> finer_by != at >> finer_by)
            give_back(pool, coarse);
    }
    *histories = (lk_histories){lines, shift};
    return true;
}

/* The one thread behind all of a stamp's words, or UINT32_MAX. */
static uint32_t only_thread(const lk_stamp *stamp, uint32_t words, unsigned start, unsigned shift)
{
    const uint32_t first = thread_at(stamp, start + (first_lane(words) << shift)),
                   last =
                       thread_at(stamp, start + ((31 - (unsigned)__builtin_clz(words)) << shift));
    return first == last ? first : UINT32_MAX;
}

/* The pieces of a bulk copy differ only in their words, so one stamp serves for them. */
static void absorb_next(lk_line *line, uint32_t i, unsigned start, unsigned shift)
{
    enum { WIDEST_LINE_SHIFT = 10 };
    lk_stamp *stamp = &stamps_of(line)[i], *next = stamp + 1;
    if (i + 1 == line->count || !line->words[i + 1] || next->time != stamp->time ||
        next->site != stamp->site || next->flags != stamp->flags)
        return;
    const uint32_t thread = only_thread(stamp, line->words[i], start, shift);
    if (thread == UINT32_MAX || thread != only_thread(next, line->words[i + 1], start, shift))
        return;
    stamp->size_shift = WIDEST_LINE_SHIFT;
    stamp->origin = (int16_t)((int)start - (int)(thread % WARP_SIZE << WIDEST_LINE_SHIFT));
    line->words[i] |= line->words[i + 1];
    line->words[i + 1] = 0;
}

/* A stamp that lands in part becomes two, which keep its place in the line. */
static bool land_in_line(lk_histories *histories, unsigned at, uint32_t words, const uint32_t *time,
                         lk_stamp_pool *pool)
{
    lk_line **link = &histories->lines[at];
    for (uint32_t i = *link ? (*link)->count : 0; i-- > 0;) {
        lk_line *line = *link;
        lk_stamp *stamp = &stamps_of(line)[i];
        if (!(line->words[i] & words) || !(stamp->flags & LK_STAMP_IN_FLIGHT))
            continue;
        if (line->words[i] & ~words) {
            if (line->count == line->capacity)
                return lk_line_make_room(link, pool) &&
                       land_in_line(histories, at, words, time, pool);
            const size_t after = line->count++ - i;
            memmove(stamp + 1, stamp, after * sizeof *stamp);
            memmove(&line->words[i + 1], &line->words[i], after * sizeof *line->words);
            line->words[i] &= words;
            line->words[i + 1] &= ~words;
        }
        stamp->time = time ? *time : stamp->time;
        stamp->flags = LK_STAMP_WRITES;
        absorb_next(line, i, at * LK_LINE_WORDS << histories->shift, histories->shift);
    }
    return true;
}

bool lk_histories_land(lk_histories *histories, unsigned begin, unsigned size, const uint32_t *time,
                       lk_stamp_pool *pool)
{
    const unsigned first = begin >> histories->shift, end = (begin + size) >> histories->shift;
    for (unsigned at = first / LK_LINE_WORDS; histories->lines && at * LK_LINE_WORDS < end; at++)
        if (!land_in_line(histories, at, words_between(at, first, end), time, pool))
            return false;
    return true;
}

void lk_histories_forget(lk_histories *histories)
{
    const unsigned count = histories->lines ? lines_in_page(histories->shift) : 0;
    for (unsigned at = 0; at < count; at++)
        if (histories->lines[at])
            histories->lines[at]->count = 0;
}
