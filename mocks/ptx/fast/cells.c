#include "ptx/fast/cells.h"

#include "ptx/fast/marks.h"
#include "ptx/fast/patterns.h"

#include <stdlib.h>

enum {
    FEW_BUFFER_LINES = 1024,
    MOST_BUFFER_LINES = 32767,
    MOST_BUFFER_CELLS = 1 << 19,
    STORED_CELLS = 4096
};

enum { ONE_WARP = 0, ONE_BLOCK, MANY_BLOCKS };

/* Some threads, and the latest time of their accesses. */
typedef struct {
    uint32_t time, lanes; /* no lanes: nobody */
    uint16_t sort;
    uint8_t warp, spread : 2;
    uint8_t is_private : 1; /* they follow others of their block, whom no other block follows */
} party;

typedef struct {
    party writers, readers, updaters;
} cell;

/* 64 bytes, in cells as large as the smallest access. */
typedef struct {
    lk_area *area;
    uint64_t word;
    uint64_t needed, written; /* read before they were written, and written */
    uint64_t reread, sealed;  /* after a write, and by a non-coherent read */
    uint64_t updated;         /* atomically, in a buffer */
    uint32_t slot;
    unsigned shift;
    cell *cells;
} line;

typedef struct cell_store {
    struct cell_store *next;
    cell cells[STORED_CELLS];
} cell_store;

typedef struct {
    line *lines;
    uint16_t *slots;
    uint32_t count, room, slot_mask, cell_count;
    cell_store *stores, *store; /* the second is being taken from */
    uint32_t taken;
} line_table;

typedef struct lk_cells {
    line_table tables[2]; /* of shared memory, and of buffers */
    lk_shared_effect *effects;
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
    uint32_t most = of_buffers ? MOST_BUFFER_LINES : 0;
    for (const lk_area *area = runner->variables; area && !of_buffers; area = area->next)
        most += area->words;
    table->slot_mask = (uint32_t)low_bits(33 - (unsigned)__builtin_clz(most));
    table->room = of_buffers ? FEW_BUFFER_LINES : most;
    table->lines = lk_runner_take(runner, table->room * sizeof *table->lines, false);
    if (!of_buffers)
        state->effects = lk_runner_take(runner, most * sizeof *state->effects, false);
    if (table->lines && (of_buffers || state->effects))
        table->slots = lk_runner_take(runner, (table->slot_mask + 1) * sizeof *table->slots, true);
    return table->slots ? table : NULL;
}

static void empty_table(line_table *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        table->slots[table->lines[i].slot] = 0;
    table->count = table->cell_count = 0;
    table->store = NULL;
}

/* NULL, having given up, without memory. */
static cell *take_cells(lk_runner *runner, line_table *table, uint32_t count)
{
    if (!table->store || table->taken + count > STORED_CELLS) {
        cell_store **next = table->store ? &table->store->next : &table->stores;
        *next = lk_runner_part(runner, *next, sizeof **next, offsetof(cell_store, cells));
        if (!*next)
            return NULL;
        table->store = *next;
        table->taken = 0;
    }
    table->cell_count += count;
    table->taken += count;
    return table->store->cells + (table->taken - count);
}

/* Returns whether there was memory for it. */
static bool refine(lk_runner *runner, line_table *table, line *known, unsigned shift)
{
    cell *finer = take_cells(runner, table, 64U >> shift);
    if (!finer)
        return false;
    for (unsigned i = 0; i < 64U >> shift; i++)
        finer[i] = known->cells[i >> (known->shift - shift)];
    known->cells = finer;
    known->shift = shift;
    return true;
}

/* Only a table of buffers' lines needs to. Returns whether there was memory for it. */
static bool grow(lk_runner *runner, line_table *table)
{
    line *lines = lk_runner_take(runner, MOST_BUFFER_LINES * sizeof *lines, false);
    if (!lines)
        return false;
    table->lines = memcpy(lines, table->lines, table->count * sizeof *lines);
    table->room = MOST_BUFFER_LINES;
    return true;
}

static bool is_fuller_than(const line_table *table, unsigned quarters)
{
    return 4 * table->count >= quarters * MOST_BUFFER_LINES ||
           4 * table->cell_count >= quarters * MOST_BUFFER_CELLS;
}

/* With cells of at most 1 << shift bytes. NULL, having given up, without memory. */
static line *line_for(lk_runner *runner, line_table *table, lk_area *area, uint64_t word,
                      unsigned shift)
{
    if (area->region && is_fuller_than(table, 4))
        lk_cells_flush(runner);
    uint32_t slot = (uint32_t)((word + (uintptr_t)area) * UINT64_C(0x9E3779B97F4A7C15) >> 40) &
                    table->slot_mask;
    for (; table->slots[slot]; slot = (slot + 1) & table->slot_mask) {
        line *known = &table->lines[table->slots[slot] - 1];
        if (known->word == word && known->area == area)
            return known->shift <= shift || refine(runner, table, known, shift) ? known : NULL;
    }
    cell *cells = take_cells(runner, table, 64U >> shift);
    if (!cells || (table->count == table->room && !grow(runner, table)))
        return NULL;
    line *added = &table->lines[table->count++];
    table->slots[slot] = (uint16_t)table->count;
    *added = (line){area, word, .slot = slot, .shift = shift,
                    .cells = lk_clear_bytes(cells, (64U >> shift) * sizeof *cells)};
    return added;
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
        party *writers = &word->writers;
        const bool is_alike =
            sort != SORT_PLAIN && writers->sort == sort &&
            (!writers->is_private || who->layer_of[writers->warp] == who->layer_of[who->warp]);
        clean = after_reads && after_updates && (after_writes || is_alike);
        if (writers->lanes && writers->sort != sort)
            writers->is_private = true;
        join(who, writers, after_writes, sort);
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
        const uint64_t updated_first = known->updated & ~known->written;
        known->written |= bytes;
        return !((known->sealed | updated_first) & bytes);
    }
    if (kind == AHEAD_ATOMIC && known->area->region) {
        known->updated |= bytes;
        return !(known->sealed & bytes);
    }
    known->needed |= bytes & ~known->written;
    known->reread |= bytes & known->written;
    if (sort != SORT_NON_COHERENT)
        return true;
    known->sealed |= runner->attempt->kernel->traits & TRAIT_OF_TOOLKIT ? 0 : bytes;
    return !(known->written & bytes);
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
            if (!known || known->word != offset / 64)
                known = line_for(runner, table, event->area, offset / 64, shift);
            if (!known)
                return;
            clean &= note_bytes(runner, known, kind, event->sort, all << offset % 64);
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

size_t lk_cells_barrier(lk_runner *runner, const lk_shared_effect **effects)
{
    cell_state *state = runner->cells;
    if (!state)
        return 0;
    line_table *table = &state->tables[false];
    const size_t count = table->count;
    for (size_t i = 0; i < count; i++) {
        const line *each = &table->lines[i];
        state->effects[i] =
            (lk_shared_effect){each->area->slot, (uint32_t)each->word, each->needed, each->written};
    }
    empty_table(table);
    state->barrier = tick(runner, state);
    *effects = state->effects;
    return count;
}

static const lk_use uses[] = {USE_READ,   USE_WRITE,  USE_UPDATE,
                              USE_REREAD, USE_ATOMIC, USE_OWN_ATOMIC};

static uint64_t bytes_used(const line *each, lk_use use)
{
    const uint64_t needed = each->needed, written = each->written;
    switch (use) {
    case USE_READ:
        return needed & ~written;
    case USE_WRITE:
        return written & ~needed & ~each->reread;
    case USE_UPDATE:
        return needed & written;
    case USE_REREAD:
        return each->reread & ~needed;
    default:
        return each->updated & (use == USE_ATOMIC ? ~written : written);
    }
}

static int by_address(const void *a, const void *b)
{
    const line *first = a, *second = b;
    const uint64_t x = first->area->address + 64 * first->word,
                   y = second->area->address + 64 * second->word;
    return (x > y) - (x < y);
}

/* For a tape, which can repeat rows but no words. The lines are in order. */
static void mark_as_rows(lk_runner *runner, const line_table *table, lk_use use)
{
    lk_row_pen pen = {.use = use};
    for (const line *each = table->lines; each < table->lines + table->count; each++) {
        for (uint64_t left = bytes_used(each, use); left;) {
            const uint64_t run = left & ~(left + (left & (0 - left)));
            lk_row_pen_add(runner, &pen, each->area,
                           64 * each->word + (uint64_t)__builtin_ctzll(run),
                           (uint32_t)__builtin_popcountll(run));
            left ^= run;
        }
    }
    lk_row_pen_lift(runner, &pen);
}

void lk_cells_flush(lk_runner *runner)
{
    line_table *table = runner->cells ? &runner->cells->tables[true] : NULL;
    if (!table || !table->count)
        return;
    if (runner->tape)
        qsort(table->lines, table->count, sizeof *table->lines, by_address);
    for (size_t i = 0; runner->tape && i < LK_COUNT(uses); i++)
        mark_as_rows(runner, table, uses[i]);
    for (const line *each = table->lines; each < table->lines + table->count; each++) {
        _Pragma("GCC unroll 6") for (size_t i = 0; i < LK_COUNT(uses); i++)
        {
            const uint64_t bytes = runner->tape ? 0 : bytes_used(each, uses[i]);
            if (bytes)
                lk_mark_word(runner, each->area, uses[i], each->word, bytes);
        }
        if (each->reread && runner->pass == PASS_REHEARSAL)
            lk_learn(runner, LESSON_NO_REHEARSAL);
    }
    empty_table(table);
}

void lk_cells_make_room(lk_runner *runner)
{
    if (runner->cells && is_fuller_than(&runner->cells->tables[true], 3))
        lk_cells_flush(runner);
}
