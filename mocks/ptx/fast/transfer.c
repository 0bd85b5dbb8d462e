#include "ptx/fast/transfer.h"

#include "ptx/fast/fields.h"
#include "ptx/fast/maps.h"
#include "ptx/fast/patterns.h"
#include "ptx/fast/pieces.h"

SPECIALISED void move_one(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                          unsigned char *lane, unsigned char *memory)
{
    if (!loads) {
        lk_set_word(memory, bytes, lk_word_at(lane, width));
        return;
    }
    const uint64_t value = lk_word_at(memory, bytes);
    lk_set_word(lane, width, bytes == width ? value : (value ^ sign) - sign);
}

SPECIALISED void move_evenly(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                             unsigned char *lanes, unsigned char *memory, int64_t slope,
                             size_t count)
{
    LK_INDEPENDENT for (size_t i = 0; i < count; i++)
        move_one(loads, bytes, width, sign, lanes + i * width, memory + (int64_t)i * slope);
}

/* In the widest vectors, since a load of those stalls after narrower stores. */
SPECIALISED void fill(unsigned char *lanes, const unsigned char *memory, unsigned bytes,
                      size_t count)
{
    enum { AT_ONCE = WARP_SIZE / 2 };
    const uint64_t value = lk_word_at(memory, bytes);
    size_t at = 0;
    for (; at + AT_ONCE <= count; at += AT_ONCE) {
        _Pragma("GCC unroll 1") LK_INDEPENDENT for (size_t i = 0; i < AT_ONCE; i++)
            lk_set_word(lanes + (at + i) * bytes, bytes, value);
    }
    for (; at < count; at++)
        lk_set_word(lanes + at * bytes, bytes, value);
}

/* The usual slopes have loops of their own, which vectorise. */
SPECIALISED void move_row(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                          unsigned char *lanes, unsigned char *memory, int64_t slope, size_t count)
{
    const int64_t unit = bytes;
    if (bytes == width && slope == unit)
        lk_copy_short(loads ? lanes : memory, loads ? memory : lanes, count * bytes);
    else if (slope == unit)
        move_evenly(loads, bytes, width, sign, lanes, memory, unit, count);
    else if (bytes == width && slope == 0 && loads)
        fill(lanes, memory, bytes, count);
    else if (bytes == width && slope == -unit)
        move_evenly(loads, bytes, width, 0, lanes, memory, -unit, count);
    else if (loads && slope == 2 * unit)
        move_evenly(true, bytes, width, sign, lanes, memory, 2 * unit, count);
    else if (loads && slope == 3 * unit)
        move_evenly(true, bytes, width, sign, lanes, memory, 3 * unit, count);
    else if (loads && slope == 4 * unit)
        move_evenly(true, bytes, width, sign, lanes, memory, 4 * unit, count);
    else
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
            move_one(loads, bytes, width, sign, lanes + i * width, memory + (int64_t)i * slope);
}

/* Short rows of the usual lengths, which have loops of their own. */
SPECIALISED void move_rows(bool loads, unsigned width, unsigned char *lanes, unsigned char *memory,
                           int64_t slope, size_t count, size_t rows, size_t row_step, int64_t pitch)
{
    for (size_t row = 0; slope == width && row < rows; row++)
        move_row(loads, width, width, 0, lanes + row * row_step, memory + (int64_t)row * pitch,
                 width, count);
    if (slope == width)
        return;
    _Pragma("GCC unroll 4") for (size_t row = 0; row < rows; row++)
        fill(lanes + row * row_step, memory + (int64_t)row * pitch, width, count);
}

SPECIALISED void move_run(bool loads, unsigned bytes, unsigned width, lk_route way,
                          unsigned char *lanes, uint32_t offset, size_t count)
{
    move_row(loads, bytes, width, way.sign, lanes, way.memory + offset, bytes, count);
    if (loads && way.map)
        memset(way.map + offset / bytes, UINT8_MAX, count);
}

SPECIALISED void move_listed(bool loads, unsigned bytes, unsigned width, lk_route way,
                             unsigned char *lane, size_t offset)
{
    move_one(loads, bytes, width, way.sign, lane, way.memory + offset);
    if (loads && way.map)
        lk_mark_in_map(way.map, offset / bytes);
    __asm__ volatile("" ::: "memory"); /* single moves are faster than a vector's gather */
}

SPECIALISED void move_list(const lk_threads *active, const uint32_t *list, bool loads,
                           unsigned bytes, unsigned width, lk_route way)
{
    EACH_LANE (warp, active->occupied) {
        const uint32_t *offsets = list + warp * WARP_SIZE, mask = active->lanes[warp];
        unsigned char *lanes = way.lanes + way.at[warp];
        if (mask == UINT32_MAX && lk_is_row(offsets, bytes)) {
            move_run(loads, bytes, width, way, lanes, offsets[0], WARP_SIZE);
            continue;
        }
        const lk_runs runs = lk_find_runs(offsets, mask, bytes);
        if (runs.starts) {
            EACH_LANE (lane, runs.starts)
                move_run(loads, bytes, width, way, lanes + lane * width, offsets[lane],
                         lk_run_length(runs, lane));
        } else if (mask == UINT32_MAX ||
                   (way.all_lanes && !way.map && __builtin_popcount(mask) > WARP_SIZE / 2)) {
            _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                move_listed(loads, bytes, width, way, lanes + lane * width, offsets[lane]);
        } else {
            EACH_LANE (lane, mask)
                move_listed(loads, bytes, width, way, lanes + lane * width, offsets[lane]);
        }
    }
}

SPECIALISED void move_element(const lk_runner *runner, const lk_active *active,
                              const lk_pattern *pattern, bool loads, unsigned bytes, unsigned width,
                              lk_route way)
{
    if (pattern->list && loads && way.map) {
        move_list(&active->threads, pattern->list, true, bytes, width, way);
        return;
    }
    way.map = NULL;
    if (pattern->list) {
        move_list(&active->threads, pattern->list, loads, bytes, width, way);
        return;
    }
    const uint32_t *shape = runner->tiling->shape;
    const int64_t a = pattern->slope[0], b = pattern->slope[1], c = pattern->slope[2];
    const bool joined = active->count[0] == shape[0] && b == a * shape[0];
    const size_t count = joined ? (size_t)shape[0] * active->count[1] : active->count[0],
                 rows = joined ? 1 : active->count[1], row_step = (size_t)shape[0] * width;
    const bool is_simple = bytes == width && (a == bytes || (loads && a == 0));
    for (size_t z = active->first[2], end = z + active->count[2]; z < end; z++) {
        unsigned char *lanes = way.lanes + (z * shape[1] + active->first[1]) * row_step +
                               (size_t)active->first[0] * width;
        unsigned char *at =
            way.memory + (a * active->first[0] + b * active->first[1] + c * (int64_t)z);
        if (is_simple && count == WARP_SIZE)
            move_rows(loads, width, lanes, at, a, WARP_SIZE, rows, row_step, b);
        else if (is_simple && count == WARP_SIZE / 2)
            move_rows(loads, width, lanes, at, a, WARP_SIZE / 2, rows, row_step, b);
        else if (count == 1)
            _Pragma("GCC unroll 4") for (size_t row = 0; row < rows; row++) move_one(
                loads, bytes, width, way.sign, lanes + row * row_step, at + (int64_t)row * b);
        else
            for (size_t row = 0; row < rows; row++)
                move_row(loads, bytes, width, way.sign, lanes + row * row_step,
                         at + (int64_t)row * b, a, count);
    }
}

SPECIALISED void move_any(const lk_runner *runner, const lk_active *active,
                          const lk_pattern *pattern, bool loads, unsigned bytes, bool wide,
                          lk_route way)
{
    if (bytes == 8)
        move_element(runner, active, pattern, loads, 8, 8, way);
    else if (bytes == 4 && !wide)
        move_element(runner, active, pattern, loads, 4, 4, way);
    else if (bytes == 1 && !wide)
        move_element(runner, active, pattern, loads, 1, 4, way);
    else if (bytes == 2 && !wide)
        move_element(runner, active, pattern, loads, 2, 4, way);
    else if (bytes == 4)
        move_element(runner, active, pattern, loads, 4, 8, way);
    else
        move_element(runner, active, pattern, loads, bytes == 1 ? 1 : 2, 8, way);
}

LK_WIDEST_VECTORS static bool run_load(lk_runner *runner, const void *arguments)
{
    const lk_transfer *step = arguments;
    move_any(runner, step->active, &step->pattern, true, step->bytes, step->wide, step->way);
    return true;
}

LK_WIDEST_VECTORS static bool run_store(lk_runner *runner, const void *arguments)
{
    const lk_transfer *step = arguments;
    move_any(runner, step->active, &step->pattern, false, step->bytes, step->wide, step->way);
    return true;
}

/* Transfers of each field of a structure, in the order of memory. */
typedef struct {
    const lk_transfer *parts[MOST_FIELDS];
    unsigned fields;
    bool loads;
} joint_transfer;

static bool run_joint_transfer(lk_runner *runner, const void *arguments)
{
    const joint_transfer *step = arguments;
    const lk_transfer *first = step->parts[0];
    const lk_active *active = first->active;
    const uint32_t *shape = runner->tiling->shape;
    const int64_t *slope = first->pattern.slope;
    lk_fields row = {NULL, {NULL}, active->count[0], step->fields, first->bytes, step->loads};
    EACH_ROW(active, y, z)
    {
        const size_t thread = (z * shape[1] + y) * shape[0] + active->first[0];
        row.memory =
            first->way.memory + (slope[0] * active->first[0] + slope[1] * y + slope[2] * z);
        for (unsigned i = 0; i < step->fields; i++)
            row.lanes[i] = step->parts[i]->way.lanes + thread * first->bytes;
        lk_move_fields(&row);
    }
    return true;
}

static bool are_alike(const lk_transfer *a, const lk_transfer *b)
{
    return a->active == b->active && a->bytes == b->bytes && a->wide == b->wide &&
           !b->pattern.list && a->pattern.drift == b->pattern.drift &&
           memcmp(a->pattern.slope, b->pattern.slope, sizeof a->pattern.slope) == 0;
}

/* If the tape's latest steps move all the fields of an array, one step takes their place. */
static void join_fields(lk_tape *tape, bool loads)
{
    const lk_transfer *last = (const lk_transfer *)tape->latest[0]->arguments, *parts[MOST_FIELDS];
    const uint64_t stride = (uint64_t)last->pattern.slope[0], bytes = last->bytes;
    if (bytes != (last->wide ? 8 : 4) || stride % bytes || stride / bytes - 2 > MOST_FIELDS - 2 ||
        last->active->count[0] < WARP_SIZE)
        return;
    joint_transfer joint = {{NULL}, (unsigned)(stride / bytes), loads};
    uintptr_t start = UINTPTR_MAX;
    for (unsigned i = 0; i < joint.fields; i++) {
        if (!tape->latest[i] || tape->latest[i]->run != tape->latest[0]->run)
            return;
        parts[i] = (const lk_transfer *)tape->latest[i]->arguments;
        start = (uintptr_t)parts[i]->way.memory < start ? (uintptr_t)parts[i]->way.memory : start;
        for (unsigned other = 0; loads && other < i; other++)
            if (parts[other]->way.lanes == parts[i]->way.lanes)
                return;
    }
    for (unsigned i = 0; i < joint.fields; i++) {
        const uintptr_t field = ((uintptr_t)parts[i]->way.memory - start) / bytes;
        if (!are_alike(last, parts[i]) || field >= joint.fields || joint.parts[field])
            return;
        joint.parts[field] = parts[i];
    }
    lk_drop_steps(tape, joint.fields);
    LK_ADD_STEP(tape, run_joint_transfer, joint, {0});
}

void lk_make_transfer(lk_runner *runner, const lk_touch *touch, lk_transfer *step,
                      lk_drift of_lanes)
{
    lk_step_function *run = touch->op->kind == OP_LOAD ? run_load : run_store;
    lk_tape *tape = runner->tape;
    run(runner, step);
    if (!tape)
        return;
    lk_pattern line;
    if (step->way.at == lk_warps_in_line[step->wide] &&
        lk_as_line(runner, &step->pattern, step->active, &line)) {
        step->way.memory += (int64_t)(line.offset - step->pattern.offset);
        step->pattern = line;
    }
    if (lk_tape_pieces(tape, touch, step, of_lanes))
        return;
    step->active = lk_tape_keep_active(tape, step->active);
    lk_tape_keep_list(tape, &step->pattern);
    LK_ADD_STEP(tape, run, *step, {&step->way.memory, touch->pattern.drift},
                {&step->way.lanes, of_lanes});
    if (!tape->is_spoiled)
        join_fields(tape, touch->op->kind == OP_LOAD);
}

typedef struct {
    const lk_threads *threads;
    lk_rows to, from;
    size_t size;
} row_transfer;

SPECIALISED void transfer_rows(row_transfer step, size_t size)
{
    EACH_LANE (warp, step.threads->occupied)
        lk_copy_lanes(step.to.start + step.to.at[warp], step.from.start + step.from.at[warp], size,
                      step.threads->lanes[warp]);
}

LK_WIDEST_VECTORS static bool run_row_transfer(lk_runner *runner, const void *arguments)
{
    const row_transfer step = *(const row_transfer *)arguments;
    (void)runner;
    if (step.size == 4)
        transfer_rows(step, 4);
    else
        transfer_rows(step, 8);
    return true;
}

void lk_transfer_rows(lk_runner *runner, bool wide, lk_rows to, lk_rows from)
{
    row_transfer step = {&runner->active.threads, to, from, wide ? 8 : 4};
    run_row_transfer(runner, &step);
    if (!runner->tape)
        return;
    step.threads = &lk_tape_keep_active(runner->tape, &runner->active)->threads;
    LK_ADD_STEP(runner->tape, run_row_transfer, step, {&step.to.start, to.drift},
                {&step.from.start, from.drift});
}
