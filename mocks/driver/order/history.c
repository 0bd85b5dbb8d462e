#include "driver/order/history.h"

/* A track longer than this merges an access into a like one among so many before it, which bounds
 * the track at the price of the exact operation. It is more than the kernels of a time step. */
enum { MERGE_WINDOW = 64, FIRST_COMPACTION = 4 };

/* More tracks than this are indexed. */
enum { FEW_TRACKS = 16 };

typedef struct {
    lk_actor actor;
    uint64_t tick;
    lk_extent extent;
    lk_byte_set bytes; /* empty if they are all of the extent */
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
    size_t high = clock ? track->accesses.count : 0;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (lk_vclock_covers(clock, (lk_moment){track->lane, track->accesses.items[middle].tick}))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static lk_extent extent_of(const lk_byte_set *bytes, bool *is_exact)
{
    const uint64_t begin = lk_byte_set_next(bytes, 0, true);
    uint64_t end = lk_byte_set_next(bytes, begin, false);
    *is_exact = true;
    for (uint64_t next; end < LK_BYTE_SET_LIMIT &&
                        (next = lk_byte_set_next(bytes, end, true)) < LK_BYTE_SET_LIMIT;) {
        end = next + (next - begin);
        *is_exact = false;
    }
    return (lk_extent){begin, end};
}

static void add_bytes_of(const past_access *past, lk_byte_set *set)
{
    lk_must(lk_byte_set_is_empty(&past->bytes)
                ? lk_byte_set_add(set, past->extent.begin, past->extent.end - past->extent.begin)
                : lk_byte_set_unite(set, &past->bytes));
}

static bool shares_a_byte(const past_access *past, const lk_byte_set *bytes, uint64_t *offset)
{
    if (!lk_byte_set_is_empty(&past->bytes))
        return lk_byte_set_first_common(&past->bytes, bytes, offset);
    *offset = lk_byte_set_find(bytes, past->extent.begin, past->extent.end, true);
    return *offset < past->extent.end;
}

static bool overlap(lk_extent a, lk_extent b)
{
    return a.begin < b.end && b.begin < a.end;
}

static void widen(lk_extent *extent, lk_extent by)
{
    extent->begin = extent->end && extent->begin < by.begin ? extent->begin : by.begin;
    extent->end = extent->end > by.end ? extent->end : by.end;
}

static bool counts(const lk_search *search, const struct lk_track *track, const past_access *past)
{
    return !search->counts || search->counts(&past->actor, track->mode, search->context);
}

typedef struct {
    const lk_access_history *history;
    lk_search search;
    const lk_byte_set *bytes;
    lk_extent extent; /* of the bytes, once it is needed */
    lk_conflict *out;
} query;

static lk_extent extent_wanted(query *wanted)
{
    if (!wanted->extent.end)
        wanted->extent = wanted->bytes ? extent_of(wanted->bytes, &(bool){0})
                                       : (lk_extent){0, LK_BYTE_SET_LIMIT};
    return wanted->extent;
}

static bool find_in(const struct lk_track *track, query *wanted)
{
    if (!(track->mode & wanted->search.modes))
        return false;
    const size_t first = first_uncovered(track, wanted->search.clock);
    for (size_t i = track->accesses.count; i-- > first;) {
        const past_access *past = &track->accesses.items[i];
        uint64_t offset = 0;
        if (overlap(past->extent, extent_wanted(wanted)) && counts(&wanted->search, track, past) &&
            (!wanted->bytes || shares_a_byte(past, wanted->bytes, &offset))) {
            *wanted->out =
                (lk_conflict){past->actor, track->mode, {track->lane, past->tick}, offset};
            return true;
        }
    }
    return false;
}

static bool visit(size_t track, void *context)
{
    query *wanted = context;
    return find_in(&wanted->history->tracks.items[track], wanted);
}

bool lk_accesses_find(const lk_access_history *history, lk_search search, const lk_byte_set *bytes,
                      lk_conflict *out)
{
    query wanted = {.history = history, .search = search, .bytes = bytes, .out = out};
    uint64_t cost = 0;
    for (unsigned mode = 0; history->index && mode < LK_TRACK_MODES; mode++)
        cost += search.modes >> mode & 1
                    ? lk_track_index_cost(history->index, mode, extent_wanted(&wanted))
                    : 0;
    if (!history->index || cost > history->tracks.count) {
        for (size_t t = 0; t < history->tracks.count; t++)
            if (visit(t, &wanted))
                return true;
        return false;
    }
    for (unsigned mode = 0; mode < LK_TRACK_MODES; mode++)
        if (search.modes >> mode & 1 &&
            lk_track_index_search(history->index, mode, wanted.extent, visit, &wanted))
            return true;
    return false;
}

lk_extent lk_accesses_extent(lk_access_history *history, size_t lane)
{
    lk_extent all = {0};
    for (unsigned mode = 0; history->index && mode < LK_TRACK_MODES; mode++) {
        const uint64_t place = *lk_track_index_lane(history->index, lane, mode);
        for (size_t i = 0; place && i < history->tracks.items[place - 1].accesses.count; i++)
            widen(&all, history->tracks.items[place - 1].accesses.items[i].extent);
    }
    return all;
}

void lk_accesses_collect(const lk_access_history *history, lk_search search, lk_byte_set *out)
{
    for (size_t t = 0; t < history->tracks.count; t++) {
        const struct lk_track *track = &history->tracks.items[t];
        if (!(track->mode & search.modes))
            continue;
        for (size_t i = first_uncovered(track, search.clock); i < track->accesses.count; i++)
            if (counts(&search, track, &track->accesses.items[i]))
                add_bytes_of(&track->accesses.items[i], out);
    }
}

/* Whatever races with an access also races with a later one of the track to the same byte, so each
 * byte need only stay in its latest. */
static void compact(struct lk_track *track)
{
    past_access *accesses = track->accesses.items;
    lk_byte_set later = {0};
    for (size_t i = track->accesses.count; i-- > 0;) {
        past_access *past = &accesses[i];
        const bool is_whole = lk_byte_set_is_empty(&past->bytes);
        lk_must(is_whole || lk_byte_set_subtract(&past->bytes, &later));
        if (is_whole ? lk_byte_set_find(&later, past->extent.begin, past->extent.end, false) >=
                           past->extent.end
                     : lk_byte_set_is_empty(&past->bytes))
            past->extent.end = 0;
        else
            add_bytes_of(past, &later);
    }
    lk_byte_set_clear(&later);

    size_t kept = 0;
    for (size_t i = 0; i < track->accesses.count; i++) {
        if (accesses[i].extent.end)
            accesses[kept++] = accesses[i];
        else
            lk_byte_set_clear(&accesses[i].bytes);
    }
    track->accesses.count = kept;
    track->compact_at = 2 * kept + FIRST_COMPACTION;
}

static void reindex(lk_access_history *history)
{
    if (history->index)
        lk_track_index_clear(history->index);
    free(history->index);
    history->index = NULL;
    if (history->tracks.count <= FEW_TRACKS)
        return;
    lk_track_index *index = history->index = lk_zeroed(sizeof *index);
    for (size_t t = 0; t < history->tracks.count; t++) {
        const struct lk_track *track = &history->tracks.items[t];
        *lk_track_index_lane(index, track->lane, track->mode / 2) = t + 1;
        for (size_t i = 0; i < track->accesses.count; i++)
            lk_track_index_add(index, t, track->mode / 2, track->accesses.items[i].extent);
        index->rebuild_at += 4 * track->accesses.count;
    }
}

static size_t track_of(lk_access_history *history, size_t lane, lk_access_mode mode)
{
    const size_t count = history->tracks.count;
    if (history->index ? history->index->filed.count > history->index->rebuild_at
                       : count > FEW_TRACKS)
        reindex(history);
    if (history->index) {
        uint64_t *place = lk_track_index_lane(history->index, lane, mode / 2);
        if (*place)
            return *place - 1;
        *place = count + 1;
    }
    for (size_t t = 0; !history->index && t < count; t++)
        if (history->tracks.items[t].lane == lane && history->tracks.items[t].mode == mode)
            return t;
    LK_PUSH(history->tracks,
            (struct lk_track){.lane = lane, .mode = mode, .compact_at = FIRST_COMPACTION});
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
    bool is_whole = false;
    past_access now = {.actor = actor, .tick = moment.tick, .extent = extent_of(bytes, &is_whole)};
    history->added++;
    if (history->index)
        lk_track_index_add(history->index, place, mode / 2, now.extent);
    for (size_t back = 1; track->accesses.count > MERGE_WINDOW && back <= MERGE_WINDOW; back++) {
        past_access *past = &track->accesses.items[track->accesses.count - back];
        if (past->tick != moment.tick)
            break;
        if (are_alike(&past->actor, &actor)) {
            if (lk_byte_set_is_empty(&past->bytes))
                add_bytes_of(past, &past->bytes);
            lk_byte_set_absorb(&past->bytes, bytes);
            widen(&past->extent, now.extent);
            past->actor.operation = actor.operation;
            past->actor.merged = true;
            return;
        }
    }
    if (is_whole)
        lk_byte_set_clear(bytes);
    now.bytes = *bytes;
    *bytes = (lk_byte_set){0};
    if (track->accesses.count > 0 && is_whole) {
        past_access *last = &track->accesses.items[track->accesses.count - 1];
        if (now.extent.begin <= last->extent.begin && now.extent.end >= last->extent.end &&
            last->actor.is_flag == actor.is_flag) {
            lk_byte_set_clear(&last->bytes);
            *last = now;
            return;
        }
    }
    LK_PUSH(track->accesses, now);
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
    if (moved && history->index)
        reindex(history);
}

void lk_accesses_retire(lk_access_history *history)
{
    if (!history->index || history->added >= history->tracks.count)
        drop_all_before(history, &lk_host_clock);
}

void lk_accesses_clear(lk_access_history *history)
{
    drop_all_before(history, NULL);
    LK_LIST_FREE(history->tracks);
}
