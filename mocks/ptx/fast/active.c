#include "ptx/fast/active.h"

enum { KNOWN_BITS = 7, KNOWN = 1 << KNOWN_BITS };

/* A hash has two slots to choose from. */
typedef struct {
    uint32_t hashes[KNOWN];
    unsigned victim;
    bool is_new; /* the slot that was last given */
} slot_keys;

typedef struct lk_known_sets {
    slot_keys active_keys, line_keys;
    uint64_t last_id;
    lk_active actives[KNOWN];
    struct {
        lk_line line;
        lk_threads threads;
    } lines[KNOWN];
} known_sets;

const lk_threads lk_no_threads;

static unsigned slot_for(slot_keys *keys, uint32_t hash)
{
    hash = (hash ^ hash >> 16) * 0x85EBCA6BU | 1;
    unsigned slot = hash >> (32 - KNOWN_BITS);
    slot ^= keys->hashes[slot] != hash;
    keys->is_new = keys->hashes[slot] != hash;
    if (keys->is_new) {
        slot ^= keys->hashes[slot] && (!keys->hashes[slot ^ 1] || keys->victim++ % 2);
        keys->hashes[slot] = hash;
    }
    return slot;
}

static void add_range(lk_threads *threads, unsigned first, unsigned count)
{
    if (count == 0)
        return;
    const unsigned last = first + count - 1;
    uint32_t lanes = UINT32_MAX << first % WARP_SIZE;
    for (unsigned warp = first / WARP_SIZE; warp < last / WARP_SIZE; warp++, lanes = UINT32_MAX)
        threads->lanes[warp] |= lanes;
    threads->lanes[last / WARP_SIZE] |= lanes & UINT32_MAX >> (WARP_SIZE - 1 - last % WARP_SIZE);
    threads->occupied |= (uint32_t)low_bits(last / WARP_SIZE + 1) & UINT32_MAX << first / WARP_SIZE;
}

static lk_threads threads_of_box(const lk_tiling *tiling, const lk_active *box)
{
    lk_threads threads = lk_no_threads;
    EACH_ROW(box, y, z)
    add_range(&threads, (z * tiling->shape[1] + y) * tiling->shape[0] + box->first[0],
              box->count[0]);
    return threads;
}

/* The first thread and the last are the corners, if the threads fill a box. Returns whether they
 * are as many as that would take. */
SPECIALISED bool find_corners(const lk_tiling *tiling, const lk_threads *threads, lk_active *active)
{
    const unsigned first = first_thread(threads), last = last_thread(threads),
                   total = count_threads(threads);
    unsigned volume = 1;
    uint32_t full = 0;
    ALL_LANES (warp)
        full |= threads->lanes[warp] == UINT32_MAX ? lk_lane_bits[warp] : 0;
    for (unsigned axis = 0; axis < AXES; axis++) {
        const uint32_t from = tiling->coordinates[axis][first],
                       to = tiling->coordinates[axis][last], count = to < from ? 0 : to + 1 - from;
        active->first[axis] = (uint16_t)from;
        active->count[axis] = (uint16_t)count;
        volume *= count;
    }
    active->threads = *threads;
    active->full = full;
    active->warps = (uint16_t)__builtin_popcount(threads->occupied);
    active->total = (uint16_t)total;
    return volume == total;
}

SPECIALISED void describe(lk_runner *runner, const lk_threads *threads, uint32_t hash,
                          lk_active *active)
{
    const lk_tiling *tiling = runner->tiling;
    active->hash = hash;
    active->id = ++runner->known->last_id;
    active->fills_box = find_corners(tiling, threads, active);
    if (active->fills_box) {
        const lk_threads box = threads_of_box(tiling, active);
        active->fills_box = same_threads(&box, threads);
    }
    for (unsigned axis = AXES - 1; !active->fills_box && axis-- > 0;) {
        if (active->count[axis + 1] > 1 || active->count[AXES - 1] > 1) {
            active->first[axis] = 0;
            active->count[axis] = (uint16_t)tiling->tile[axis];
        }
    }
}

/* Such a set comes of data, and is not worth remembering. */
static bool looks_random(const lk_threads *threads)
{
    enum { LEAST_EDGES = 6 };
    const unsigned warp = first_lane(threads->occupied);
    const uint32_t lanes = threads->lanes[warp], next = threads->lanes[(warp + 1) % LK_BLOCK_WARPS];
    return __builtin_popcount((lanes ^ next) ^ (lanes ^ next) << 1) >= LEAST_EDGES &&
           __builtin_popcount(lanes ^ lanes << 1) >= LEAST_EDGES;
}

LK_WIDEST_VECTORS static void activate(lk_runner *runner, const lk_threads *threads,
                                       bool may_forget)
{
    known_sets *known = runner->known;
    if (threads->occupied == runner->tile.threads.occupied &&
        same_threads(threads, &runner->tile.threads)) {
        runner->active = runner->tile;
        return;
    }
    if (may_forget && looks_random(threads)) {
        describe(runner, threads, 0, &runner->active);
        return;
    }
    uint32_t hash = 0;
    ALL_LANES (warp)
        hash += (threads->lanes[warp] ^ threads->lanes[warp] >> 15) *
                (0x9E3779B1U * (2 * warp + 1) * (2 * warp + 1));
    lk_active *active = &known->actives[slot_for(&known->active_keys, hash)];
    if (known->active_keys.is_new || !same_threads(&active->threads, threads))
        describe(runner, threads, hash, active);
    runner->active = *active;
}

void lk_activate(lk_runner *runner, const lk_threads *threads)
{
    activate(runner, threads, runner->frame->plan->steers_by_memory);
}

static lk_threads threads_up_to(const lk_tiling *tiling, const uint32_t count[AXES])
{
    return threads_of_box(tiling, &(lk_active){.count = {(uint16_t)count[0], (uint16_t)count[1],
                                                         (uint16_t)count[2]}});
}

bool lk_start_sets(lk_runner *runner)
{
    runner->known = lk_runner_part(runner, NULL, sizeof(known_sets), offsetof(known_sets, actives));
    if (!runner->known)
        return false;

    const lk_threads all = threads_up_to(runner->tiling, runner->tiling->tile);
    activate(runner, &all, false);
    runner->tile = runner->active;
    return true;
}

/* Keeps the threads whose index is below the bound, or those whose index is not. */
static void cut_at(const lk_runner *runner, uint64_t bound, bool below, lk_threads *threads)
{
    const unsigned digit = runner->tiling->dimensions[0].digit;
    const int64_t *gain = runner->tiling->gain[digit];
    const lk_line line = {runner->origin[digit] - bound, {gain[0], gain[1], gain[2]}};
    choose_threads(threads, threads, lk_threads_below_zero(runner, &line), below);
}

bool lk_activate_group(lk_runner *runner, uint64_t group)
{
    const lk_tiling *tiling = runner->tiling;
    const lk_round *round = &runner->round;
    uint32_t count[AXES];
    runner->group = group;
    lk_locate_group(tiling, group, runner->origin, count, runner->place);
    runner->place[WAYS] += round->id;
    const int64_t *gain = tiling->gain[tiling->dimensions[0].digit];
    const uint64_t first = runner->origin[tiling->dimensions[0].digit],
                   last = first + (uint64_t)(gain[0] * (count[0] - 1) + gain[1] * (count[1] - 1) +
                                             gain[2] * (count[2] - 1));
    const bool starts_late = first < round->first, ends_early = round->end && last >= round->end;
    if (!starts_late && !ends_early && count[0] == tiling->tile[0] && count[1] == tiling->tile[1] &&
        count[2] == tiling->tile[2]) {
        runner->active = runner->tile;
        return true;
    }
    lk_threads threads = threads_up_to(tiling, count);
    if (starts_late)
        cut_at(runner, round->first, false, &threads);
    if (ends_early)
        cut_at(runner, round->end, true, &threads);
    if (threads.occupied)
        activate(runner, &threads, false);
    return threads.occupied;
}

static void find_below_zero(const lk_runner *runner, const lk_line *line, lk_threads *threads)
{
    const uint32_t *shape = runner->tiling->shape;
    const int64_t slope = line->slope[0], length = runner->tile.count[0];
    *threads = lk_no_threads;
    EACH_ROW(&runner->tile, y, z)
    {
        const int64_t start = (int64_t)line->base + line->slope[1] * y + line->slope[2] * z,
                      end = start + slope * (length - 1);
        const int64_t from = start < 0 ? 0 : end >= 0 ? length : start / -slope + 1;
        const int64_t to = start >= 0 || end < 0 ? length : (-start - 1) / slope + 1;
        add_range(threads, (z * shape[1] + y) * shape[0] + (unsigned)from, (unsigned)(to - from));
    }
}

const lk_threads *lk_threads_below_zero(const lk_runner *runner, const lk_line *line)
{
    known_sets *known = runner->known;
    const uint64_t hash = line->base + (uint64_t)(line->slope[0] * 1031 + line->slope[1] * 4099 +
                                                  line->slope[2] * 8209);
    const unsigned slot =
        slot_for(&known->line_keys, (uint32_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32));
    lk_line *old = &known->lines[slot].line;
    if (known->line_keys.is_new || old->base != line->base || old->slope[0] != line->slope[0] ||
        old->slope[1] != line->slope[1] || old->slope[2] != line->slope[2]) {

        *old = *line;
        find_below_zero(runner, line, &known->lines[slot].threads);
    }
    return &known->lines[slot].threads;
}
