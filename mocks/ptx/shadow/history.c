#include "ptx/shadow/history.h"

/* Of unordered accesses of one sort, the first, the farthest from it and the latest show any race
 * that barriers and __syncwarp leave. Flags can order any subset, so more are kept for them. */
enum { FEW = 3, MANY = 16, STAMPS_AT_ONCE = 128 };

static void give_back(lk_stamp_pool *pool, lk_stamp *stamp)
{
    stamp->next = pool->spare;
    pool->spare = stamp;
}

static lk_stamp *take(lk_stamp_pool *pool, const lk_stamp *value)
{
    lk_stamp *fresh =
        pool->spare ? NULL : lk_arena_take(pool->arena, STAMPS_AT_ONCE * sizeof *fresh);
    for (unsigned i = STAMPS_AT_ONCE; fresh && i-- > 0;)
        give_back(pool, &fresh[i]);
    lk_stamp *stamp = pool->spare;
    if (stamp) {
        pool->spare = stamp->next;
        *stamp = *value;
        stamp->next = NULL;
    }
    return stamp;
}

bool lk_history_copy(lk_stamp **to, const lk_stamp *from, lk_stamp_pool *pool)
{
    for (; from; from = from->next, to = &(*to)->next) {
        *to = take(pool, from);
        if (!*to)
            return false;
    }
    return true;
}

static bool is_strong(unsigned own, unsigned other, bool polled)
{
    if (own & LK_STAMP_STRONG || (own & LK_STAMP_GUESS && other & LK_STAMP_STRONG))
        return true;
    const bool sets_flag =
        own & LK_STAMP_WRITES && (other & (LK_STAMP_STRONG | LK_STAMP_ATOMIC)) == LK_STAMP_STRONG;
    return own & LK_STAMP_VOLATILE && (polled || sets_flag);
}

/* What the history says as a whole. */
typedef struct {
    bool polled, written;
    bool own_value; /* the thread, or its warp along with it, wrote what the word holds */
    bool repeats;   /* the access writes what an unordered thread wrote */
} summary;

static bool precedes(const lk_stamp *earlier, const lk_access *access)
{
    return lk_order_precedes(access->who.block, access->stamp.thread, earlier->thread,
                             earlier->time,
                             access->stamp.flags & (LK_STAMP_STRONG | LK_STAMP_VOLATILE));
}

static summary summarise(const lk_stamp *history, const lk_access *access)
{
    summary all = {.polled = access->stamp.flags & LK_STAMP_POLLS};
    const lk_stamp *write = NULL;
    for (; history; history = history->next) {
        all.polled |= (history->flags & LK_STAMP_POLLS) != 0;
        write = history->flags & LK_STAMP_WRITES ? history : write;
    }
    all.written = write != NULL;
    if (!write || write->flags & (LK_STAMP_ATOMIC | LK_STAMP_IN_FLIGHT))
        return all;
    const uint32_t distance = write->thread ^ access->stamp.thread;
    all.own_value = write->time >= access->who.block->barrier &&
                    distance < (write->flags & LK_STAMP_REPEATED ? 32 : 1);
    all.repeats = access->same_value && !precedes(write, access);
    return all;
}

/* Whether two unordered accesses, of which one writes, may meet all the same. */
static bool is_excused(const lk_stamp *earlier, const lk_access *access, summary all)
{
    const unsigned theirs = earlier->flags, mine = access->stamp.flags;
    if (mine >= LK_STAMP_CLAIM && mine / LK_STAMP_CLAIM == theirs / LK_STAMP_CLAIM)
        return false;
    /* CUB's warps drop the items that they do not keep into one spare cell. */
    if (access->in_place && access->shared && mine == LK_STAMP_WRITES && theirs & LK_STAMP_WRITES &&
        (earlier->thread ^ access->stamp.thread) < 32)
        return true;
    const bool in_scope = !((theirs | mine) & LK_STAMP_BLOCK_SCOPE) ||
                          (earlier->thread ^ access->stamp.thread) < LK_BLOCK_THREADS;
    if (in_scope && is_strong(theirs, mine, all.polled) && is_strong(mine, theirs, all.polled))
        return true;
    if (!((theirs | mine) & LK_STAMP_ATOMIC) &&
        (!(mine & LK_STAMP_WRITES)  ? all.own_value
         : theirs & LK_STAMP_WRITES ? access->same_value
                                    : all.repeats && theirs & LK_STAMP_OWN_VALUE))
        return true;
    return in_scope && theirs & LK_STAMP_WRITES && theirs & (LK_STAMP_STRONG | LK_STAMP_VOLATILE) &&
           lk_order_has_observed(access->who, access->address, earlier->time);
}

static bool races(const lk_stamp *earlier, const lk_access *access, bool ordered, summary all)
{
    const unsigned either = earlier->flags | access->stamp.flags;
    /* In place, a tile of thrust::unique reads the last item of the tile before, which may have
     * been stored where it was. */
    const bool is_harmless =
        !(earlier->flags & LK_STAMP_WRITES) ||
        (earlier->flags & LK_STAMP_UNCHANGED && !(access->stamp.flags & LK_STAMP_WRITES));
    if (!(either & LK_STAMP_WRITES) ||
        (access->looks_back && is_harmless &&
         earlier->thread / LK_BLOCK_THREADS < access->stamp.thread / LK_BLOCK_THREADS))
        return false;
    if (earlier->flags & LK_STAMP_IN_FLIGHT ||
        (access->in_place || earlier->flags & LK_STAMP_TEXEL ? access->stamp.flags : either) &
            LK_STAMP_NON_COHERENT)
        return true;
    return !ordered && !is_excused(earlier, access, all);
}

lk_race_verdict lk_history_add(lk_stamp **history, const lk_access *access, lk_stamp_pool *pool,
                               lk_stamp *rival)
{
    lk_stamp stamp = access->stamp;
    while (access->shared && *history && ((*history)->thread ^ stamp.thread) >= LK_BLOCK_THREADS) {
        lk_stamp *stale = *history;
        *history = stale->next;
        give_back(pool, stale);
    }
    const summary all = summarise(*history, access);
    if (!(stamp.flags & LK_STAMP_WRITES) && all.own_value)
        stamp.flags |= LK_STAMP_OWN_VALUE;
    const bool replaces_all = (stamp.flags & ~(unsigned)LK_STAMP_IN_FLIGHT) == LK_STAMP_WRITES;
    lk_stamp **alike[MANY], **link = history;
    unsigned count = 0;
    bool found = false;
    while (*link) {
        lk_stamp *earlier = *link;
        const bool ordered = precedes(earlier, access),
                   raced = races(earlier, access, ordered, all);
        const bool same_sort = (earlier->flags & ~(unsigned)LK_STAMP_REPEATED) == stamp.flags;
        if (raced && (!found || earlier->flags & LK_STAMP_WRITES))
            *rival = *earlier;
        found |= raced;
        if ((ordered && same_sort) || (replaces_all && (ordered || raced))) {
            *link = earlier->next;
            give_back(pool, earlier);
            continue;
        }
        if (same_sort && count < MANY)
            alike[count++] = link;
        link = &earlier->next;
    }
    stamp.flags |= all.repeats ? LK_STAMP_REPEATED : 0;
    if (access->looks_back && access->same_value && !all.written &&
        stamp.flags == LK_STAMP_WRITES && !access->shared)
        stamp.flags |= LK_STAMP_UNCHANGED;
    *link = take(pool, &stamp);
    if (!*link)
        return LK_RACE_NO_MEMORY;
    if (count >= (access->keeps_many && !(stamp.flags & LK_STAMP_STRONG) ? MANY : FEW)) {
        const uint32_t first = (*alike[0])->thread;
        lk_stamp **nearer = ((*alike[count - 1])->thread ^ first) > ((*alike[1])->thread ^ first)
                                ? alike[1]
                                : alike[count - 1];
        lk_stamp *dropped = *nearer;
        *nearer = dropped->next;
        give_back(pool, dropped);
    }
    return found ? LK_RACE_FOUND : LK_RACE_NONE;
}
