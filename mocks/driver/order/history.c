#include "driver/order/history.h"

/* A track longer than this merges an access into a like one among so many before it, which bounds
 * the track at the price of the exact operation. It is more than the kernels of a time step. */
enum { MERGE_WINDOW = 64, FIRST_COMPACTION = 4 };

/* More tracks than this are indexed. */
enum { FEW_TRACKS = 16 };

/* It holds all the offsets that were touched, in the modes that are its bits. */
struct lk_extent {
    uint64_t begin, end;
    unsigned modes;
};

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

static struct lk_extent extent_of(const lk_byte_set *bytes, unsigned modes)
{
    const uint64_t begin = lk_byte_set_next(bytes, 0, true);
    uint64_t end = lk_byte_set_next(bytes, begin, false);
    while (end < LK_BYTE_SET_LIMIT && lk_byte_set_next(bytes, end, true) < LK_BYTE_SET_LIMIT)
        end += end - begin;
    return (struct lk_extent){begin, end, modes};
}

static bool counts(const lk_search *search, const struct lk_track *track, const past_access *past)
{
    return !search->counts || search->counts(&past->actor, track->mode, search->context);
}

static bool find_in(const struct lk_track *track, const lk_search *search, const lk_byte_set *bytes,
                    lk_conflict *out)
{
    if (!(track->mode & search->modes))
        return false;
    const size_t first = first_uncovered(track, search->clock);
    for (size_t i = track->accesses.count; i-- > first;) {
        const past_access *past = &track->accesses.items[i];
        uint64_t offset = 0;
        if (counts(search, track, past) &&
            (!bytes || lk_byte_set_first_common(&past->bytes, bytes, &offset))) {
            *out = (lk_conflict){past->actor, track->mode, {track->lane, past->tick}, offset};
            return true;
        }
    }
    return false;
}

static bool find_below(const lk_access_history *history, size_t node, struct lk_extent wanted,
                       const lk_search *search, const lk_byte_set *bytes, lk_conflict *out)
{
    const struct lk_extent here = history->extents[node];
    if (!(here.modes & wanted.modes) || here.begin >= wanted.end || wanted.begin >= here.end)
        return false;
    if (node >= history->leaves)
        return find_in(&history->tracks.items[node - history->leaves], search, bytes, out);
    return find_below(history, 2 * node, wanted, search, bytes, out) ||
           find_below(history, 2 * node + 1, wanted, search, bytes, out);
}

bool lk_accesses_find(const lk_access_history *history, lk_search search, const lk_byte_set *bytes,
                      lk_conflict *out)
{
    if (history->leaves)
        return find_below(history, 1,
                          bytes ? extent_of(bytes, search.modes)
                                : (struct lk_extent){0, UINT64_MAX, search.modes},
                          &search, bytes, out);
    for (size_t t = 0; t < history->tracks.count; t++)
        if (find_in(&history->tracks.items[t], &search, bytes, out))
            return true;
    return false;
}

void lk_accesses_collect(const lk_access_history *history, lk_search search, lk_byte_set *out)
{
    for (size_t t = 0; t < history->tracks.count; t++) {
        const struct lk_track *track = &history->tracks.items[t];
        if (!(track->mode & search.modes))
            continue;
        for (size_t i = first_uncovered(track, search.clock); i < track->accesses.count; i++)
            if (counts(&search, track, &track->accesses.items[i]))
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

static void widen(lk_access_history *history, size_t track, struct lk_extent by)
{
    for (size_t node = history->leaves + track; node > 0; node /= 2) {
        struct lk_extent *extent = &history->extents[node];
        extent->begin = extent->modes && extent->begin < by.begin ? extent->begin : by.begin;
        extent->end = extent->end > by.end ? extent->end : by.end;
        extent->modes |= by.modes;
    }
}

static lk_table_entry *index_entry(lk_access_history *history, size_t lane, lk_access_mode mode)
{
    const uint64_t key = (uint64_t)lane * (LK_ANY_ACCESS + 1) + mode;
    lk_table_entry *entry = lk_table_add(&history->index, &key, sizeof key);
    lk_must(entry != NULL);
    return entry;
}

static void reindex(lk_access_history *history)
{
    lk_table_clear(&history->index);
    free(history->extents);
    history->extents = NULL;
    history->leaves = 0;
    if (history->tracks.count <= FEW_TRACKS)
        return;
    for (history->leaves = 1; history->leaves <= history->tracks.count;)
        history->leaves *= 2;
    history->extents = lk_zeroed(2 * history->leaves * sizeof *history->extents);
    for (size_t t = 0; t < history->tracks.count; t++) {
        const struct lk_track *track = &history->tracks.items[t];
        index_entry(history, track->lane, track->mode)->value = t + 1;
        for (size_t i = 0; i < track->accesses.count; i++)
            widen(history, t, extent_of(&track->accesses.items[i].bytes, track->mode));
    }
}

static size_t track_of(lk_access_history *history, size_t lane, lk_access_mode mode)
{
    const size_t count = history->tracks.count;
    if (history->leaves) {
        lk_table_entry *entry = index_entry(history, lane, mode);
        if (entry->value)
            return entry->value - 1;
        entry->value = count + 1;
    }
    for (size_t t = 0; !history->leaves && t < count; t++)
        if (history->tracks.items[t].lane == lane && history->tracks.items[t].mode == mode)
            return t;
    LK_PUSH(history->tracks,
            (struct lk_track){.lane = lane, .mode = mode, .compact_at = FIRST_COMPACTION});
    if (count >= FEW_TRACKS && count >= history->leaves)
        reindex(history);
    return count;
}

static bool are_alike(const lk_actor *a, const lk_actor *b)
{
    return a->name == b->name && a->stream == b->stream && a->labels == b->labels &&
           a->scope == b->scope && a->is_flag == b->is_flag && a->releases == b->releases;
}

void lk_accesses_add(lk_access_history *history, lk_actor actor, lk_moment moment,
                     lk_access_mode mode, lk_byte_set *bytes)
{
    const size_t place = track_of(history, moment.lane, mode);
    struct lk_track *track = &history->tracks.items[place];
    history->added++;
    if (history->leaves)
        widen(history, place, extent_of(bytes, mode));
    for (size_t back = 1; track->accesses.count > MERGE_WINDOW && back <= MERGE_WINDOW; back++) {
        past_access *past = &track->accesses.items[track->accesses.count - back];
        if (past->tick != moment.tick)
            break;
        if (are_alike(&past->actor, &actor)) {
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

static void drop_all_before(lk_access_history *history, const lk_vclock *clock)
{
    size_t kept = 0;
    for (size_t t = 0; t < history->tracks.count; t++) {
        struct lk_track *track = &history->tracks.items[t];
        drop_oldest(track, clock ? first_uncovered(track, clock) : track->accesses.count);
        if (track->accesses.count == 0)
            LK_LIST_FREE(track->accesses);
        else
            history->tracks.items[kept++] = *track;
    }
    const bool moved = kept < history->tracks.count;
    history->tracks.count = kept;
    history->added = 0;
    if (moved && history->leaves)
        reindex(history);
}

void lk_accesses_retire(lk_access_history *history)
{
    if (!history->leaves || history->added >= history->tracks.count)
        drop_all_before(history, &lk_host_clock);
}

void lk_accesses_clear(lk_access_history *history)
{
    drop_all_before(history, NULL);
    LK_LIST_FREE(history->tracks);
}
