/* Adds accesses to histories, and chooses the stamps that stay. */
#include "ptx/shadow/history.h"

#include "ptx/shadow/races.h"

/* Of unordered accesses of one sort, the first, the farthest from it and the latest show any race
 * that barriers and __syncwarp leave. Flags can order any subset, so more are kept for them. */
enum { FEW = 3, MANY = 16 };

/* The rival is that of the first word that races: its last write that does, or its first read. */
static void note_race(lk_races *races, const lk_stamp *earlier, const visit *at, uint32_t raced,
                      uint32_t found)
{
    const unsigned first = first_lane(raced | found);
    if (!races->lanes && raced >> first & 1 &&
        (!(found >> first & 1) || earlier->flags & LK_STAMP_WRITES)) {
        races->rival = *earlier;
        races->thread = thread_of(earlier, at, first);
    }
}

static uint32_t lanes_of(const visit *at, uint32_t words)
{
    const lk_stamp *own = &at->access->stamp;
    const unsigned first = first_lane(words);
    if (own->size_shift == at->shift)
        return words >> first << thread_of(own, at, first) % WARP_SIZE;
    uint32_t lanes = 0;
    EACH_LANE (word, words)
        lanes |= 1U << thread_of(own, at, word) % WARP_SIZE;
    return lanes;
}

/* Where the last of three stamps is farther from the first than the second is. */
static uint32_t is_farther(const lk_stamp *first, const lk_stamp *second, const lk_stamp *last,
                           const visit *at, uint32_t words)
{
    if (last->warp != second->warp) /* then the bits above the lanes decide */
        return words & all_if((last->warp ^ first->warp) > (second->warp ^ first->warp));
    uint32_t farther = 0;
    EACH_LANE (word, words) {
        const uint32_t from = thread_of(first, at, word);
        if ((thread_of(last, at, word) ^ from) > (thread_of(second, at, word) ^ from))
            farther |= 1U << word;
    }
    return farther;
}

/* The words that are in `limit` or more of the meetings, by a four-bit counter for each. */
static uint32_t crowded(const lk_meeting *alike, unsigned count, unsigned limit)
{
    uint32_t bits[4], full = 0;
    for (unsigned bit = 0; bit < 4; bit++)
        bits[bit] = all_if((MANY - limit) >> bit & 1);
    for (unsigned i = 0; i < count; i++) {
        uint32_t carry = alike[i].words;
        for (unsigned bit = 0; bit < 4; bit++) {
            bits[bit] ^= carry;
            carry &= ~bits[bit];
        }
        full |= carry;
    }
    return full;
}

/* Takes a stamp from each word that has `limit` of the access's sort. */
static void thin_out(lk_line *line, const lk_meeting *alike, unsigned count, unsigned limit,
                     const visit *at)
{
    const lk_stamp *stamps = stamps_of(line);
    for (uint32_t left = crowded(alike, count, limit), words; left; left &= ~words) {
        uint32_t first = 0, second = 0, last = 0, found = 0;
        words = left; /* and then those with the same stamps as the lowest */
        for (unsigned i = 0; i < count && found < MANY; i++) {
            const bool has = alike[i].words & left & (0 - left);
            words &= alike[i].words ^ all_if(!has);
            first = found == 0 ? alike[i].index : first;
            second = found == 1 ? alike[i].index : second;
            last = has ? alike[i].index : last;
            found += has;
        }
        const uint32_t farther =
            is_farther(&stamps[first], &stamps[second], &stamps[last], at, words);
        line->words[second] &= ~farther;
        line->words[last] &= ~words | farther;
    }
}

/* For each word that a plain write changes, the latest plain access that it replaces. */
typedef struct {
    unsigned count;
    uint32_t words[LK_LINE_WORDS];
    lk_stamp stamps[LK_LINE_WORDS];
} overwritten;

static void note_overwritten(overwritten *all, const lk_stamp *stamp, uint32_t words)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < all->count; i++) {
        all->words[kept] = all->words[i] & ~words;
        all->stamps[kept] = all->stamps[i];
        kept += all->words[kept] != 0;
    }
    all->words[kept] = words;
    all->stamps[kept] = *stamp;
    all->count = kept + 1;
}

/* Returns the words that race. */
SPECIALISED uint32_t judge(lk_line *line, visit *at, lk_meeting *met, overwritten *gone,
                           lk_races *races)
{
    const lk_stamp *const stamps = stamps_of(line);
    const unsigned mine = at->access->stamp.flags;
    unsigned count = 0, alike = 0;
    for (uint32_t first = 0; first < line->count; first += WARP_SIZE) {
        EACH_LANE (i, stamps_on(line, first, at->words)) {
            const lk_meeting each = {first + i, line->words[first + i] & at->words};
            met[count++] = each;
            summarise(&stamps[each.index], each.words, at);
        }
    }
    const uint32_t rereads = mine & LK_STAMP_WRITES ? 0 : at->own_value,
                   replaces = all_if((mine & ~(unsigned)LK_STAMP_IN_FLIGHT) == LK_STAMP_WRITES),
                   changes =
                       ~at->same_value & all_if(mine == LK_STAMP_WRITES && !at->access->in_place &&
                                                !at->access->looks_back);
    uint32_t found = 0;
    for (unsigned i = 0; i < count; i++) {
        const lk_meeting each = met[i];
        const lk_stamp *earlier = &stamps[each.index];
        const uint32_t sort = earlier->flags & ~(unsigned)LK_STAMP_REPEATED,
                       same_sort = sort == mine                          ? each.words & ~rereads
                                   : sort == (mine | LK_STAMP_OWN_VALUE) ? each.words & rereads
                                                                         : 0,
                       ordered = precedes(earlier, at, each.words),
                       raced = races_with(earlier, at, each.words, ordered),
                       goes = (ordered & same_sort) |
                              (replaces &
                               (raced | (sort & LK_STAMP_OVERWRITTEN ? each.words & ~at->same_value
                                                                     : ordered)));
        if (changes & ordered && !(sort & ~(unsigned)(LK_STAMP_WRITES | LK_STAMP_OWN_VALUE)))
            note_overwritten(gone, earlier, changes & ordered);
        if (raced)
            note_race(races, earlier, at, raced, found);
        found |= raced;
        line->words[each.index] &= ~goes;
        if (same_sort & ~goes)
            met[alike++] = (lk_meeting){each.index, same_sort & ~goes};
    }
    const unsigned limit = at->access->keeps_many && !(mine & LK_STAMP_STRONG) ? MANY : FEW;
    if (alike >= limit)
        thin_out(line, met, alike, limit, at);
    while (line->count > 0 && !line->words[line->count - 1])
        line->count--;
    return found;
}

static uint32_t unchanged_words(const visit *at)
{
    const lk_access *access = at->access;
    const unsigned size = 1U << at->shift;
    uint32_t same = 0;
    EACH_LANE (word, at->words) {
        const unsigned offset = offset_of(at, word);
        const unsigned char *old = access->data + offset,
                            *value = access->values + ((int)offset - access->stamp.origin);
        if (size == 4   ? memcmp(old, value, 4) == 0
            : size == 8 ? memcmp(old, value, 8) == 0
                        : memcmp(old, value, size) == 0)
            same |= 1U << word;
    }
    return same;
}

/* Words whose earlier writers lie alike round their own lanes share a stamp. */
static bool append_accompanied(lk_line **line, const visit *at, lk_stamp_pool *pool)
{
    lk_stamp stamp = at->access->stamp;
    uint32_t companies[LK_LINE_WORDS];
    EACH_LANE (word, at->accompanied)
        companies[word] = rotate_lanes(at->writers[word], 0 - thread_of(&stamp, at, word));
    for (uint32_t left = at->accompanied, words; left; left &= ~words) {
        stamp.company = companies[first_lane(left)];
        words = 0;
        EACH_LANE (word, left)
            words |= (uint32_t)(companies[word] == stamp.company) << word;
        if (!append_stamp(line, &stamp, stamp.flags | LK_STAMP_REPEATED, words, pool))
            return false;
    }
    return true;
}

SPECIALISED bool add_to_line(lk_line **line, visit *at, lk_stamp_pool *pool, lk_races *races)
{
    const lk_access *access = at->access;
    const unsigned mine = access->stamp.flags;
    at->same_value = access->values ? unchanged_words(at) : 0;
    at->polled = all_if(mine & LK_STAMP_POLLS);
    at->written = at->own_value = at->repeats = at->accompanied = 0;
    overwritten gone;
    gone.count = 0;
    const uint32_t found = *line ? judge(*line, at, pool->meetings, &gone, races) : 0;
    for (unsigned i = 0; i < gone.count; i++)
        if (!append_stamp(line, &gone.stamps[i], gone.stamps[i].flags | LK_STAMP_OVERWRITTEN,
                          gone.words[i], pool))
            return false;
    if (found)
        races->lanes |= lanes_of(at, found);
    const uint32_t rereads = mine & LK_STAMP_WRITES ? 0 : at->own_value,
                   unchanged = access->looks_back && mine == LK_STAMP_WRITES && !access->shared
                                   ? at->same_value & ~at->written
                                   : 0;
    return append_stamp(line, &access->stamp, mine,
                        at->words & ~(rereads | at->repeats | unchanged), pool) &&
           append_stamp(line, &access->stamp, mine | LK_STAMP_OWN_VALUE, rereads, pool) &&
           append_stamp(line, &access->stamp, mine | LK_STAMP_REPEATED,
                        at->repeats & ~at->accompanied, pool) &&
           (!at->accompanied || append_accompanied(line, at, pool)) &&
           append_stamp(line, &access->stamp, mine | LK_STAMP_UNCHANGED, unchanged, pool);
}

LK_WIDEST_VECTORS static bool add(lk_histories *histories, const lk_access *access,
                                  lk_stamp_pool *pool, lk_races *races)
{
    const lk_stamp *own = &access->stamp;
    const unsigned finest = first_lane(access->begin | access->end | 1U << own->size_shift);
    races->lanes = 0;
    races->has_own_value = false;
    if ((!histories->lines || finest < histories->shift) &&
        !lk_histories_refine(histories, finest, pool))
        return false;
    visit at;
    at.access = access;
    at.shift = histories->shift;
    at.has_own_value = false;
    const unsigned lanes = thread_at(own, access->end - 1) % WARP_SIZE + 1;
    for (unsigned lane = thread_at(own, access->begin) % WARP_SIZE,
                  from = access->begin >> at.shift, to;
         lane < lanes; from = to) {
        lane += take_view(&at.view, &access->who, lane, lanes - lane,
                          own->flags & (LK_STAMP_STRONG | LK_STAMP_VOLATILE));
        to = (lane == lanes ? access->end : (unsigned)own->origin + (lane << own->size_shift)) >>
             at.shift;
        for (unsigned line = from / LK_LINE_WORDS; line * LK_LINE_WORDS < to; line++) {
            at.start = line * LK_LINE_WORDS << at.shift;
            at.words = words_between(line, from, to);
            if (!add_to_line(&histories->lines[line], &at, pool, races))
                return false;
        }
    }
    races->has_own_value = at.has_own_value;
    return true;
}

bool lk_histories_add(lk_histories *histories, const lk_access *access, lk_stamp_pool *pool,
                      lk_races *races)
{
    return add(histories, access, pool, races);
}

/* How many of `count` lanes from `lane` on stand to a stamp as any other lane of their warp does.
 */
static unsigned strangers(const lk_stamp *earlier, const visit *at, uint32_t words, unsigned lane,
                          unsigned count)
{
    if (earlier->warp != at->access->stamp.warp || earlier->time < at->view.barrier)
        return count;
    if (earlier->flags & LK_STAMP_REPEATED ||
        (earlier->time >= at->view.synchronised && earlier->time < at->view.warp->partly))
        return 0;
    EACH_LANE (word, words) {
        const unsigned ahead = thread_of(earlier, at, word) % WARP_SIZE - lane;
        count = ahead < count ? ahead : count;
    }
    return count;
}

/* One thread's plain read of the words of a visit. */
typedef struct {
    uint32_t thread;
    uint32_t *words; /* of its stamp, or NULL if it has none yet */
} reader;

/* Lists the unordered readers, and returns for how many of the lanes that list and a clean verdict
 * are the whole story. */
static unsigned find_readers(lk_line *line, const visit *at, unsigned lane, unsigned count,
                             reader readers[MANY], unsigned *found)
{
    const lk_access *access = at->access;
    for (uint32_t first = 0; line && first < line->count; first += WARP_SIZE) {
        EACH_LANE (i, stamps_on(line, first, at->words)) {
            const lk_stamp *earlier = &stamps_of(line)[first + i];
            const uint32_t words = line->words[first + i] & at->words,
                           ordered = precedes(earlier, at, words);
            count = strangers(earlier, at, words, lane, count);
            if (count == 0 || races_with(earlier, at, words, ordered))
                return 0;
            if (earlier->flags)
                continue;
            if (ordered || words != at->words || earlier->size_shift < access->stamp.size_shift ||
                *found == MANY)
                return 0;
            readers[(*found)++] =
                (reader){thread_at(earlier, access->begin), &line->words[first + i]};
        }
    }
    return count;
}

/* Strangers with one view get one verdict, so all that each does is to push out a reader. */
unsigned lk_histories_reread(lk_histories *histories, const lk_access *access, unsigned count,
                             lk_stamp_pool *pool)
{
    lk_stamp own = access->stamp;
    const unsigned shift = histories->shift, number = (access->begin >> shift) / LK_LINE_WORDS,
                   first = thread_at(&own, access->begin), size = access->end - access->begin;
    if (!histories->lines || own.flags || !access->keeps_many || size >> shift == 0 ||
        access->begin % size)
        return 0;
    visit at = {access, .start = number * LK_LINE_WORDS << shift, .shift = shift,
                .words = words_between(number, access->begin >> shift, access->end >> shift)};
    reader readers[MANY];
    unsigned kept = 0;
    count = take_view(&at.view, &access->who, first % WARP_SIZE, count, false);
    count = find_readers(histories->lines[number], &at, first % WARP_SIZE, count, readers, &kept);
    for (unsigned i = 0; i < count; i++) {
        if (kept == MANY) {
            const uint32_t from = readers[0].thread;
            const unsigned goes =
                (readers[MANY - 1].thread ^ from) > (readers[1].thread ^ from) ? 1 : MANY - 1;
            if (readers[goes].words)
                *readers[goes].words &= ~at.words;
            memmove(&readers[goes], &readers[goes + 1], (--kept - goes) * sizeof *readers);
        }
        readers[kept++] = (reader){first + i, NULL};
    }
    for (const reader *each = readers; each < readers + kept; each++) {
        own.origin = (int16_t)((int)access->begin - (int)(each->thread % WARP_SIZE * size));
        if (!each->words && !append_stamp(&histories->lines[number], &own, 0, at.words, pool))
            access->who.order->pool.failed = true;
    }
    return count;
}
