#include "ptx/fast/cells.h"

#include "ptx/fast/marks.h"
#include "ptx/fast/patterns.h"

enum { MOST_BUFFER_LINES = 8192, ONE_WARP = 0, ONE_BLOCK, MANY_BLOCKS };

/* Some threads, and the latest time of their accesses. */
typedef struct {
    uint32_t time, lanes; /* no lanes: nobody */
    uint16_t sort;
    uint8_t warp, spread;
} party;

typedef struct {
    party writers, readers, updaters;
} cell;

/* 64 bytes, in cells as large as the smallest access. */
typedef struct {
    lk_effect effect;
    uint64_t reread, sealed; /* after a write, and by a non-coherent read */
    uint32_t slot;
    unsigned shift;
    cell cells[64];
} line;

typedef struct {
    line **lines; /* the first `count` are in use, and `made` exist */
    uint16_t *slots;
    uint32_t count, made, most, slot_mask;
} line_table;

typedef struct lk_cells {
    line_table tables[2]; /* of shared memory, and of buffers */
    lk_effect *effects;
    uint32_t now, barrier;
    uint32_t synchronised[LK_BLOCK_WARPS], partly[LK_BLOCK_WARPS];
    uint32_t (*pairs[LK_BLOCK_WARPS])[WARP_SIZE]; /* when two lanes last met */
} cell_state;

static cell_state *state_of(lk_runner *runner)
{
    if (!runner->cells)
        runner->cells = lk_runner_take(runner, sizeof *runner->cells, true);
    return runner->cells;
}

static line_table *table_for(lk_runner *runner, cell_state *state, bool of_buffers)
{
    line_table *table = &state->tables[of_buffers];
    if (table->slots)
        return table;
    table->most = of_buffers ? MOST_BUFFER_LINES : 0;
    for (const lk_area *area = runner->variables; area && !of_buffers; area = area->next)
        table->most += area->words;
    table->slot_mask = (uint32_t)low_bits(33 - (unsigned)__builtin_clz(table->most));
    table->lines = (line **)lk_runner_take(runner, table->most * sizeof *table->lines, false);
    if (!of_buffers)
        state->effects = lk_runner_take(runner, table->most * sizeof *state->effects, false);
    if (table->lines && (of_buffers || state->effects))
        table->slots = lk_runner_take(runner, (table->slot_mask + 1) * sizeof *table->slots, true);
    return table->slots ? table : NULL;
}

/* NULL, having given up, without memory. */
static line *line_for(lk_runner *runner, line_table *table, lk_area *area, uint64_t word,
                      unsigned shift)
{
    if (table->count == MOST_BUFFER_LINES && area->region)
        lk_cells_flush(runner);
    uint32_t slot = (uint32_t)((word + (uintptr_t)area) * UINT64_C(0x9E3779B97F4A7C15) >> 40) &
                    table->slot_mask;
    for (; table->slots[slot]; slot = (slot + 1) & table->slot_mask) {
        line *known = table->lines[table->slots[slot] - 1];
        if (known->effect.word == word && known->effect.area == area)
            return known;
    }
    line *added = table->count < table->made ? table->lines[table->count]
                                             : lk_runner_take(runner, sizeof *added, false);
    if (!added)
        return NULL;
    table->made += table->count == table->made;
    table->lines[table->count++] = added;
    table->slots[slot] = (uint16_t)table->count;
    memset(added, 0, offsetof(line, cells) + (64U >> shift) * sizeof(cell));
    added->effect = (lk_effect){area, word, 0, 0};
    added->slot = slot;
    added->shift = shift;
    return added;
}

static void refine(line *known, unsigned shift)
{
    for (unsigned i = 64U >> shift; i-- > 0;)
        known->cells[i] = known->cells[i >> (known->shift - shift)];
    known->shift = shift;
}

/* One thread. */
typedef struct {
    const cell_state *state;
    const uint8_t *layer_of;
    unsigned warp, lane;
} visitor;

SPECIALISED bool is_past(const visitor *who, const party *others)
{
    return !others->lanes || (others->time < who->state->barrier && others->spread != MANY_BLOCKS &&
                              who->layer_of[others->warp] == who->layer_of[who->warp]);
}

SPECIALISED bool comes_after(const visitor *who, const party *others)
{
    const cell_state *state = who->state;
    if (is_past(who, others))
        return true;
    if (others->spread != ONE_WARP || others->warp != who->warp)
        return false;
    const uint32_t lanes = others->lanes & ~(1U << who->lane);
    if (!lanes || others->time < state->synchronised[who->warp])
        return true;
    bool after = others->time < state->partly[who->warp];
    EACH_LANE (other, after ? lanes : 0)
        after &= others->time < state->pairs[who->warp][who->lane][other];
    return after;
}

/* Whoever comes after the thread comes after those before it, but may not share their excuse. */
SPECIALISED void join(const visitor *who, party *others, bool after, uint16_t sort)
{
    others->sort = others->sort == sort || is_past(who, others) ? sort : SORT_PLAIN;
    if (after) {
        others->lanes = 0;
        others->warp = (uint8_t)who->warp;
        others->spread = ONE_WARP;
    } else if (others->warp != who->warp && others->spread != MANY_BLOCKS) {
        others->spread =
            who->layer_of[others->warp] == who->layer_of[who->warp] ? ONE_BLOCK : MANY_BLOCKS;
    }
    others->lanes |= 1U << who->lane;
    others->time = who->state->now;
}

/* Returns whether there is no conflict. */
SPECIALISED bool visit_cell(const visitor *who, cell *word, unsigned kind, uint16_t sort)
{
    const bool after_writes = comes_after(who, &word->writers),
               after_reads = comes_after(who, &word->readers),
               after_updates = comes_after(who, &word->updaters);
    bool clean;
    if (kind == AHEAD_READ) {
        clean = after_writes && (after_updates || sort == SORT_GUESS);
        join(who, &word->readers, after_reads, sort);
    } else if (kind == AHEAD_WRITE) {
        clean = after_reads && after_updates &&
                (after_writes || (sort != SORT_PLAIN && word->writers.sort == sort));
        join(who, &word->writers, after_writes, sort);
    } else {
        clean = after_writes && (after_reads || word->readers.sort == SORT_GUESS);
        join(who, &word->updaters, after_updates, SORT_PLAIN);
    }
    return clean;
}

/* Returns whether there is no conflict. The toolkit's kernels overwrite what they read through
 * __ldg. */
SPECIALISED bool note_bytes(const lk_runner *runner, line *known, unsigned kind, uint16_t sort,
                            uint64_t bytes)
{
    if (kind == AHEAD_WRITE) {
        known->effect.written |= bytes;
        return !(known->sealed & bytes);
    }
    known->effect.needed |= bytes & ~known->effect.written;
    known->reread |= bytes & known->effect.written;
    if (sort != SORT_NON_COHERENT)
        return true;
    known->sealed |= runner->attempt->kernel->traits & TRAIT_OF_TOOLKIT ? 0 : bytes;
    return !(known->effect.written & bytes);
}

SPECIALISED void access_as(lk_runner *runner, line_table *table, const lk_event *event,
                           unsigned kind, const lk_threads *threads, const lk_pattern *pattern,
                           bool may_race)
{
    const unsigned shift = !may_race ? 6 : event->size < 16 ? first_lane(event->size) : 4;
    const uint64_t all = low_bits(event->size);
    const uint32_t *list = pattern->list, unchecked = event->area->unchecked_bytes;
    line *known = NULL;
    bool clean = true;
    EACH_LANE (warp, threads->occupied) {
        list = event->listed ? list : pattern->list + warp * WARP_SIZE;
        EACH_LANE (lane, threads->lanes[warp]) {
            const visitor who = {runner->cells, runner->tiling->layer_of, warp, lane};
            const uint64_t offset = pattern->offset + list[lane];
            if (!known || known->effect.word != offset / 64)
                known = line_for(runner, table, event->area, offset / 64, shift);
            if (!known)
                return;
            clean &= note_bytes(runner, known, kind, event->sort, all << offset % 64);
            if (known->shift > shift)
                refine(known, shift);
            const bool is_checked =
                may_race &&
                (!unchecked || offset % event->area->layer_bytes + event->size > unchecked);
            for (uint64_t at = offset % 64, end = at + event->size; is_checked && at < end;
                 at += UINT64_C(1) << known->shift)
                clean &= visit_cell(&who, &known->cells[at >> known->shift], kind, event->sort);
        }
        list += WARP_SIZE;
    }
    runner->gave_up |= !clean;
}

void lk_cells_access(lk_runner *runner, const lk_event *event, const lk_threads *threads,
                     const uint32_t *list, bool may_race)
{
    cell_state *state = state_of(runner);
    line_table *table = state ? table_for(runner, state, event->area->region != NULL) : NULL;
    if (!table)
        return;
    uint32_t room[LK_BLOCK_THREADS];
    const lk_pattern pattern = lk_event_as_list(runner, event, threads, list, room);
    if (event->kind == AHEAD_READ)
        access_as(runner, table, event, AHEAD_READ, threads, &pattern, may_race);
    else if (event->kind == AHEAD_WRITE)
        access_as(runner, table, event, AHEAD_WRITE, threads, &pattern, may_race);
    else
        access_as(runner, table, event, AHEAD_ATOMIC, threads, &pattern, may_race);
}

static uint32_t tick(lk_runner *runner, cell_state *state)
{
    runner->gave_up |= state->now == INT32_MAX;
    return ++state->now;
}

void lk_cells_synchronise(lk_runner *runner, uint32_t warps, uint32_t lanes)
{
    cell_state *state = state_of(runner);
    const uint32_t now = state ? tick(runner, state) : 0;
    EACH_LANE (warp, state ? warps : 0) {
        if (lanes == UINT32_MAX) {
            state->synchronised[warp] = now;
            continue;
        }
        const size_t bytes = WARP_SIZE * sizeof **state->pairs;
        state->pairs[warp] = lk_runner_part(runner, state->pairs[warp], bytes, bytes);
        if (!state->pairs[warp])
            return;
        state->partly[warp] = now;
        EACH_LANE (lane, lanes)
            EACH_LANE (other, lanes)
                state->pairs[warp][lane][other] = now;
    }
}

size_t lk_cells_barrier(lk_runner *runner, const lk_effect **effects)
{
    cell_state *state = runner->cells;
    if (!state)
        return 0;
    line_table *table = &state->tables[false];
    const size_t count = table->count;
    for (size_t i = 0; i < count; i++) {
        state->effects[i] = table->lines[i]->effect;
        table->slots[table->lines[i]->slot] = 0;
    }
    table->count = 0;
    state->barrier = tick(runner, state);
    *effects = state->effects;
    return count;
}

void lk_cells_flush(lk_runner *runner)
{
    if (!runner->cells)
        return;
    line_table *table = &runner->cells->tables[true];
    for (size_t i = 0; i < table->count; i++) {
        const line *each = table->lines[i];
        const uint64_t needed = each->effect.needed, written = each->effect.written;
        const uint64_t bytes[] = {[USE_READ] = needed & ~written,
                                  [USE_WRITE] = written & ~needed & ~each->reread,
                                  [USE_UPDATE] = needed & written,
                                  [USE_REREAD] = each->reread & ~needed};
        for (lk_use use = USE_READ; use <= USE_REREAD; use++)
            if (bytes[use])
                lk_mark_word(runner, each->effect.area, use, each->effect.word, bytes[use]);
        if (each->reread && runner->pass == PASS_REHEARSAL)
            lk_learn(runner, LESSON_NO_REHEARSAL);
        table->slots[each->slot] = 0;
    }
    table->count = 0;
}

void lk_cells_make_room(lk_runner *runner)
{
    if (runner->cells && runner->cells->tables[true].count > MOST_BUFFER_LINES / 4 * 3)
        lk_cells_flush(runner);
}
