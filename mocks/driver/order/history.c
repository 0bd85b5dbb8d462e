#include "driver/order/history.h"

/* A track longer than this merges an access into a like one among so many before it, which bounds
 * the track at the price of the exact operation. It is more than the kernels of a time step. */
enum { MERGE_WINDOW = 64, FIRST_COMPACTION = 4 };

typedef struct {
    lk_actor actor;
    uint64_t tick;
    lk_byte_set bytes;
} past_access;

/* The accesses of one lane in one mode, oldest first. */
struct lk_track {
    size_t lane;
    lk_access_mode mode;
    LK_LIST(past_access) accesses;
    size_t compact_at;
};

static size_t first_uncovered(const struct lk_track *track, const lk_vclock *clock)
{
    size_t low = 0;
    size_t high = track->accesses.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (lk_vclock_covers(clock, (lk_moment){track->lane, track->accesses.items[middle].tick}))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool lk_accesses_find(const lk_access_history *history, const lk_vclock *clock, unsigned modes,
                      const lk_byte_set *bytes, lk_conflict *out)
{
    for (size_t t = 0; t < history->count; t++) {
        const struct lk_track *track = &history->items[t];
        if (!(track->mode & modes))
            continue;
        const size_t first = first_uncovered(track, clock);
        for (size_t i = track->accesses.count; i-- > first;) {
            const past_access *past = &track->accesses.items[i];
            if (lk_byte_set_first_common(&past->bytes, bytes, &out->offset)) {
                out->actor = past->actor;
                out->mode = track->mode;
                return true;
            }
        }
    }
    return false;
}

bool lk_accesses_has_unordered(const lk_access_history *history, const lk_vclock *clock,
                               unsigned modes)
{
    for (size_t t = 0; t < history->count; t++) {
        const struct lk_track *track = &history->items[t];
        if (track->mode & modes && first_uncovered(track, clock) < track->accesses.count)
            return true;
    }
    return false;
}

void lk_accesses_collect(const lk_access_history *history, const lk_vclock *clock, unsigned modes,
                         lk_byte_set *out)
{
    for (size_t t = 0; t < history->count; t++) {
        const struct lk_track *track = &history->items[t];
        if (track->mode & modes)
            for (size_t i = first_uncovered(track, clock); i < track->accesses.count; i++)
                lk_must(lk_byte_set_unite(out, &track->accesses.items[i].bytes));
    }
}

/* Whatever races with an access also races with a later one of the track to the same byte, so each
 * byte need only stay in its latest. */
static void compact(struct lk_track *track)
{
    past_access *accesses = track->accesses.items;
    lk_byte_set later = {0};
    for (size_t i = track->accesses.count; i-- > 0;)
        lk_must(lk_byte_set_subtract(&accesses[i].bytes, &later) &&
                lk_byte_set_unite(&later, &accesses[i].bytes));
    lk_byte_set_clear(&later);

    size_t kept = 0;
    for (size_t i = 0; i < track->accesses.count; i++) {
        if (lk_byte_set_is_empty(&accesses[i].bytes))
            lk_byte_set_clear(&accesses[i].bytes);
        else
            accesses[kept++] = accesses[i];
    }
    track->accesses.count = kept;
    track->compact_at = 2 * kept + FIRST_COMPACTION;
}

static struct lk_track *track_of(lk_access_history *history, size_t lane, lk_access_mode mode)
{
    for (size_t t = 0; t < history->count; t++)
        if (history->items[t].lane == lane && history->items[t].mode == mode)
            return &history->items[t];
    LK_PUSH(*history,
            (struct lk_track){.lane = lane, .mode = mode, .compact_at = FIRST_COMPACTION});
    return &history->items[history->count - 1];
}

void lk_accesses_add(lk_access_history *history, lk_actor actor, lk_moment moment,
                     lk_access_mode mode, lk_byte_set *bytes)
{
    struct lk_track *track = track_of(history, moment.lane, mode);
    for (size_t back = 1; track->accesses.count > MERGE_WINDOW && back <= MERGE_WINDOW; back++) {
        past_access *past = &track->accesses.items[track->accesses.count - back];
        if (past->tick != moment.tick)
            break;
        if (past->actor.name == actor.name && past->actor.stream == actor.stream &&
            past->actor.labels == actor.labels) {
            lk_must(lk_byte_set_unite(&past->bytes, bytes));
            lk_byte_set_clear(bytes);
            past->actor.operation = actor.operation;
            past->actor.merged = true;
            return;
        }
    }
    LK_PUSH(track->accesses, (past_access){actor, moment.tick, *bytes});
    *bytes = (lk_byte_set){0};
    if (track->accesses.count >= track->compact_at)
        compact(track);
}

static void drop_oldest(struct lk_track *track, size_t count)
{
    if (count == 0)
        return;
    past_access *accesses = track->accesses.items;
    for (size_t i = 0; i < count; i++)
        lk_byte_set_clear(&accesses[i].bytes);
    track->accesses.count -= count;
    memmove(accesses, accesses + count, track->accesses.count * sizeof *accesses);
}

void lk_accesses_retire(lk_access_history *history, const lk_vclock *clock)
{
    for (size_t t = history->count; t-- > 0;) {
        struct lk_track *track = &history->items[t];
        drop_oldest(track, first_uncovered(track, clock));
        if (track->accesses.count == 0) {
            LK_LIST_FREE(track->accesses);
            LK_REMOVE(*history, t);
        }
    }
}

void lk_accesses_clear(lk_access_history *history)
{
    for (size_t t = 0; t < history->count; t++) {
        drop_oldest(&history->items[t], history->items[t].accesses.count);
        LK_LIST_FREE(history->items[t].accesses);
    }
    LK_LIST_FREE(*history);
}
