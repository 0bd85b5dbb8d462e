#include "ptx/fast/move.h"

#include "ptx/fast/fields.h"
#include "ptx/fast/maps.h"
#include "ptx/fast/patterns.h"

#include <stdlib.h>

/* One element of an instruction: `bytes` in memory, and `width` in its register. */
typedef struct {
    unsigned char *memory, *lanes;
    const int32_t *at;  /* of the lanes. They are in line unless the pattern is a list */
    bool all_lanes;     /* of an occupied warp may be loaded */
    uint64_t sign;      /* its bit, if it has to be extended */
    unsigned char *map; /* in which a listed load is still to be marked, or NULL */
} route;

SPECIALISED void move_one(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                          unsigned char *lane, unsigned char *memory)
{
    uint64_t value = 0;
    if (loads) {
        memcpy(&value, memory, bytes);
        value = bytes == width ? value : (value ^ sign) - sign;
        memcpy(lane, &value, width);
    } else {
        memcpy(memory, lane, bytes);
    }
}

SPECIALISED void fill(unsigned char *lanes, const unsigned char *memory, unsigned bytes,
                      size_t count)
{
    typedef uint32_t narrows __attribute__((vector_size(32), aligned(1), may_alias));
    typedef uint64_t wides __attribute__((vector_size(32), aligned(1), may_alias));
    const uint32_t narrow = *(const uint32_t *)memory;
    const uint64_t wide = bytes == 4 ? narrow : *(const uint64_t *)memory;
    wides all = (wides)((narrows){0} + narrow);
    if (bytes == 8)
        all = (wides){0} + wide;
    size_t at = 0;
    for (; at + sizeof all <= count * bytes; at += sizeof all)
        *(wides *)(lanes + at) = all;
    for (; at < count * bytes; at += bytes)
        memcpy(lanes + at, &wide, bytes);
}

/* One field of an array of small structures. */
SPECIALISED void pick(unsigned char *restrict lanes, const unsigned char *restrict memory,
                      unsigned bytes, size_t fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes == 4)
            ((uint32_t *)lanes)[i] = ((const uint32_t *)memory)[i * fields];
        else
            ((uint64_t *)lanes)[i] = ((const uint64_t *)memory)[i * fields];
    }
}

SPECIALISED void move_row(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                          unsigned char *lanes, unsigned char *memory, int64_t slope, size_t count)
{
    if (bytes == width && slope == bytes)
        lk_copy_short(loads ? lanes : memory, loads ? memory : lanes, count * bytes);
    else if (bytes == width && slope == 0 && loads)
        fill(lanes, memory, bytes, count);
    else if (bytes == width && loads && slope == 2 * bytes)
        pick(lanes, memory, bytes, 2, count);
    else if (bytes == width && loads && slope == 3 * bytes)
        pick(lanes, memory, bytes, 3, count);
    else if (bytes == width && loads && slope == 4 * bytes)
        pick(lanes, memory, bytes, 4, count);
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

SPECIALISED void move_list(const lk_threads *active, const uint32_t *list, bool loads,
                           unsigned bytes, unsigned width, route way)
{
    EACH_LANE (warp, active->occupied) {
        const uint32_t *offsets = list + warp * WARP_SIZE, mask = active->lanes[warp];
        unsigned char *lanes = way.lanes + way.at[warp];
        const bool is_row = mask == UINT32_MAX && lk_is_row(offsets, bytes);
        if (loads && way.map && mask == UINT32_MAX && !is_row) {
            _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            {
                const size_t offset = offsets[lane];
                move_one(true, bytes, width, way.sign, lanes + lane * width, way.memory + offset);
                lk_mark_in_map(way.map, offset / bytes);
            }
            continue;
        }
        if (loads && way.map && is_row)
            memset(way.map + offsets[0] / bytes, UINT8_MAX, WARP_SIZE);
        EACH_LANE (lane, loads && way.map && !is_row ? mask : 0)
            lk_mark_in_map(way.map, offsets[lane] / bytes);
        if (mask != UINT32_MAX && (!way.all_lanes || __builtin_popcount(mask) < WARP_SIZE / 4)) {
            EACH_LANE (lane, mask)
                move_one(loads, bytes, width, way.sign, lanes + lane * width,
                         way.memory + offsets[lane]);
        } else if (is_row) {
            move_row(loads, bytes, width, way.sign, lanes, way.memory + offsets[0], bytes,
                     WARP_SIZE);
        } else {
            _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            {
                move_one(loads, bytes, width, way.sign, lanes + lane * width,
                         way.memory + offsets[lane]);
                __asm__ volatile(
                    "" ::
                        : "memory"); /* single moves are faster than a vector's gather */
            }
        }
    }
}

SPECIALISED void move_element(const lk_runner *runner, const lk_active *active,
                              const lk_pattern *pattern, bool loads, unsigned bytes, unsigned width,
                              route way)
{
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
                          route way)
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

typedef struct {
    const lk_active *active;
    lk_pattern pattern;
    route way;
    unsigned bytes;
    bool wide;
} transfer;

LK_WIDEST_VECTORS static bool run_load(lk_runner *runner, const void *arguments)
{
    const transfer *step = arguments;
    move_any(runner, step->active, &step->pattern, true, step->bytes, step->wide, step->way);
    return true;
}

LK_WIDEST_VECTORS static bool run_store(lk_runner *runner, const void *arguments)
{
    const transfer *step = arguments;
    move_any(runner, step->active, &step->pattern, false, step->bytes, step->wide, step->way);
    return true;
}

/* Transfers of each field of a structure, in the order of memory. */
typedef struct {
    const transfer *parts[MOST_FIELDS];
    unsigned fields;
    bool loads;
} joint_transfer;

static bool run_joint_transfer(lk_runner *runner, const void *arguments)
{
    const joint_transfer *step = arguments;
    const transfer *first = step->parts[0];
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

static bool are_alike(const transfer *a, const transfer *b)
{
    return a->active == b->active && a->bytes == b->bytes && a->wide == b->wide &&
           !b->pattern.list && a->pattern.drift == b->pattern.drift &&
           memcmp(a->pattern.slope, b->pattern.slope, sizeof a->pattern.slope) == 0;
}

/* If the tape's latest steps move all the fields of an array, one step takes their place. */
static void join_fields(lk_tape *tape, bool loads)
{
    const transfer *last = (const transfer *)tape->latest[0]->arguments, *parts[MOST_FIELDS];
    const uint64_t stride = (uint64_t)last->pattern.slope[0], bytes = last->bytes;
    if (bytes != (last->wide ? 8 : 4) || stride % bytes || stride / bytes - 2 > MOST_FIELDS - 2 ||
        last->active->count[0] < WARP_SIZE)
        return;
    joint_transfer joint = {{NULL}, (unsigned)(stride / bytes), loads};
    uintptr_t start = UINTPTR_MAX;
    for (unsigned i = 0; i < joint.fields; i++) {
        if (!tape->latest[i] || tape->latest[i]->run != tape->latest[0]->run)
            return;
        parts[i] = (const transfer *)tape->latest[i]->arguments;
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

static void make_transfer(lk_runner *runner, const lk_touch *touch, transfer *step,
                          lk_drift of_lanes)
{
    lk_step_function *run = touch->op->kind == OP_LOAD ? run_load : run_store;
    lk_tape *tape = runner->tape;
    run(runner, step);
    if (!tape)
        return;
    step->active = lk_tape_keep_active(tape, step->active);
    lk_tape_keep_list(tape, &step->pattern);
    LK_ADD_STEP(tape, run, *step, {&step->way.memory, touch->pattern.drift},
                {&step->way.lanes, of_lanes});
    if (!tape->is_spoiled)
        join_fields(tape, touch->op->kind == OP_LOAD);
}

/* NULL unless each warp's elements stand side by side. */
static const lk_view *view_for(lk_runner *runner, const int64_t slope[AXES])
{
    const lk_tiling *tiling = runner->tiling;
    const int64_t row = tiling->shape[0], plane = row * tiling->shape[1];
    if (row % WARP_SIZE &&
        ((plane > row && slope[1] != row * slope[0]) ||
         (plane % WARP_SIZE && tiling->shape[2] > 1 && slope[2] != plane * slope[0])))
        return NULL;
    lk_view *view = runner->views;
    while (view < runner->views + runner->view_count &&
           memcmp(view->slope, slope, sizeof view->slope) != 0)
        view++;
    if (view < runner->views + runner->view_count)
        return view;
    if (runner->view_count == MOST_VIEWS ||
        llabs(slope[1]) * tiling->shape[1] + llabs(slope[2]) * tiling->shape[2] > INT32_MAX / 2)
        return NULL;
    runner->view_count++;
    memcpy(view->slope, slope, sizeof view->slope);
    view->is_in_line = true;
    for (unsigned warp = 0; warp < tiling->warps; warp++) {
        view->at[warp] = (int32_t)lk_offset_of(
            runner, &(lk_pattern){.slope = {slope[0], slope[1], slope[2]}}, warp * WARP_SIZE);
        view->is_in_line &= view->at[warp] == warp * WARP_SIZE * slope[0];
    }
    return view;
}

static const lk_view *view_of(lk_runner *runner, const lk_touch *touch)
{
    const lk_view *view = touch->site->view;
    const int64_t *slope = touch->pattern.slope;
    if (!view || view->slope[1] != slope[1] || view->slope[2] != slope[2])
        view = touch->site->view = view_for(runner, slope);
    return view;
}

/* A register's lanes stay in memory for as long as that does not change. Idle lanes are read too.
 */
static bool borrow(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const lk_area *area = touch->area;
    const int64_t *slope = touch->pattern.slope;
    const bool wide = op->operand[0].wide;
    const size_t margin = area->region && runner->active.full != runner->active.threads.occupied
                              ? warp_bytes(wide)
                              : 0;
    if (op->elements > 1 || touch->pattern.size != (wide ? 8 : 4) ||
        slope[0] != touch->pattern.size || (area->may_write && !runner->note->is_brief) ||
        op->flags & (FLAG_STRONG | FLAG_GUESS))
        return false;
    const int64_t least = (int64_t)(margin - touch->low),
                  most = margin ? (int64_t)(area->size - margin - touch->high) : INT64_MAX;
    if (runner->tape) /* one that has to copy is not for the groups that need not */
        lk_limit_drift(runner->tape, touch->pattern.drift,
                       least > 0  ? INT64_MIN
                       : most < 0 ? most + 1
                                  : least,
                       least > 0  ? least - 1
                       : most < 0 ? INT64_MAX
                                  : most);
    if (least > 0 || most < 0)
        return false;
    const lk_view *view = view_of(runner, touch);
    if (!view)
        return false;
    lk_value *value = value_at(runner, op->operand[0].at);
    set_varying(value, area->data + (int64_t)touch->pattern.offset,
                view->is_in_line ? lk_warps_in_line[wide] : view->at,
                runner->active.threads.occupied);
    value->loan = area->may_write ? LOAN_BRIEF : LOAN_LASTING;
    value->drift = touch->pattern.drift;
    return true;
}

static uint64_t sign_of(const lk_op *op)
{
    return type_is_signed(op->type) ? UINT64_C(1) << (type_bits(op->type) - 1) : 0;
}

void lk_load_uniform(lk_runner *runner, const lk_op *op, const unsigned char *bytes)
{
    const unsigned size = type_bytes(op->type);
    for (unsigned i = 0; i < op->elements; i++) {
        uint64_t one = 0;
        lk_copy_word(&one, bytes + i * size, size);
        lk_assign(runner, op->operand[i], (one ^ sign_of(op)) - sign_of(op));
    }
}

typedef struct {
    const unsigned char *memory;
    size_t bytes;
    unsigned char recorded[MAX_ELEMENTS * sizeof(uint64_t)];
} value_check;

static bool run_value_check(lk_runner *runner, const void *arguments)
{
    const value_check *step = arguments;
    (void)runner;
    return memcmp(step->memory, step->recorded, step->bytes) == 0;
}

/* Returns whether all threads read the same bytes, and now have them as uniform values. */
static bool load_alike(lk_runner *runner, const lk_touch *touch)
{
    const lk_pattern *pattern = &touch->pattern;
    const bool may_differ = runner->tape && (pattern->drift || touch->area->may_write ||
                                             touch->op->flags & FLAG_STRONG);
    if (pattern->list || pattern->slope[0] | pattern->slope[1] | pattern->slope[2] ||
        (may_differ && lk_may_widen(runner)))
        return false;
    const unsigned char *memory = touch->area->data + pattern->offset;
    if (may_differ) {
        value_check step = {memory, pattern->size, {0}};
        memcpy(step.recorded, memory, pattern->size);
        lk_tape_may_end(runner->tape);
        LK_ADD_STEP(runner->tape, run_value_check, step, {&step.memory, pattern->drift});
    }
    lk_load_uniform(runner, touch->op, memory);
    return true;
}

/* Whether all the warps of a plane read the same. */
static bool repeats_in_plane(const lk_tiling *tiling, const int64_t slope[AXES])
{
    return !slope[1] && (!slope[0] || WARP_SIZE % tiling->shape[0] == 0) &&
           tiling->shape[0] * tiling->shape[1] % WARP_SIZE == 0;
}

static void load_first_warps(lk_runner *runner, const lk_touch *touch, lk_operand result,
                             transfer step)
{
    const lk_active *active = &runner->active;
    const uint32_t row = runner->tiling->shape[0];
    const bool along_row = step.pattern.slope[0] != 0;
    lk_value *value = value_at(runner, result.at);
    lk_active part;
    part.id = 0;
    part.first[0] = along_row ? active->first[0] : 0;
    part.count[0] = along_row ? active->count[0] : (uint16_t)(row < WARP_SIZE ? row : WARP_SIZE);
    part.first[1] = 0;
    part.count[1] = (uint16_t)((WARP_SIZE + row - 1) / row);
    part.first[2] = active->first[2];
    part.count[2] = active->count[2];
    step.active = &part;
    step.way.lanes = own_lanes(value);
    make_transfer(runner, touch, &step, 0);
    set_varying(value, own_lanes(value), runner->tiling->plane_starts[result.wide],
                all_warps(runner));
}

void lk_load_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const unsigned bytes = type_bytes(op->type);
    lk_pattern list;
    const lk_pattern *pattern = &touch->pattern;
    if (load_alike(runner, touch))
        return;
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand result = op->operand[i];
        const bool keeps = must_keep(runner, result);
        if (keeps && !runner->active.fills_box && !pattern->list) {
            list = lk_as_list(runner, pattern, &runner->active.threads, runner->list);
            pattern = &list;
        }
        if (!keeps && !pattern->list && borrow(runner, touch))
            return;
        transfer step = {&runner->active,
                         *pattern,
                         {touch->area->data + (int64_t)pattern->offset + i * bytes, NULL,
                          lk_warps_in_line[result.wide], !keeps, sign_of(op), touch->map},
                         bytes,
                         result.wide};
        if (!keeps && !pattern->list && repeats_in_plane(runner->tiling, pattern->slope)) {
            load_first_warps(runner, touch, result, step);
        } else {
            step.way.lanes = lk_open_result(runner, op, i);
            make_transfer(runner, touch, &step, 0);
        }
    }
}

/* Computes an instruction straight into memory, where its results lie in line. */
typedef struct {
    lk_vector_call call;
    const lk_active *active;
    unsigned char *memory;
    size_t size;
} direct_store;

LK_WIDEST_VECTORS static bool run_direct_store(lk_runner *runner, const void *arguments)
{
    const direct_store *step = arguments;
    const lk_active *active = step->active;
    const size_t size = step->size;
    (void)runner;
    lk_compute_warps(&step->call, active->threads.occupied ^ active->full, step->call.result);
    lk_compute_warps(&step->call, active->full, step->memory);
    EACH_LANE (warp, active->threads.occupied ^ active->full) {
        const uint32_t lanes = active->threads.lanes[warp], run = lanes >> first_lane(lanes);
        unsigned char *to = step->memory + warp * WARP_SIZE * size;
        const unsigned char *from = step->call.result + warp * WARP_SIZE * size;
        if (!(run & (run + 1)))
            lk_copy_short(to + first_lane(lanes) * size, from + first_lane(lanes) * size,
                          (size_t)__builtin_popcount(run) * size);
        else if (size == 4)
            EACH_LANE (lane, lanes)
                memcpy(to + lane * 4, from + lane * 4, 4);
        else
            EACH_LANE (lane, lanes)
                memcpy(to + lane * 8, from + lane * 8, 8);
    }
    return true;
}

/* Returns whether the pending instruction's results are now in memory. */
static bool store_pending(lk_runner *runner, const lk_touch *touch)
{
    const lk_view *view = !touch->pattern.list && touch->pattern.slope[0] == touch->pattern.size
                              ? view_of(runner, touch)
                              : NULL;
    if (!view || !view->is_in_line)
        return false;
    direct_store step = {runner->pending, &runner->active,
                         touch->area->data + (int64_t)touch->pattern.offset, touch->pattern.size};
    run_direct_store(runner, &step);
    if (runner->tape) {
        const lk_vector_call *call = &step.call;
        step.active = lk_tape_keep_active(runner->tape, step.active);
        step.call.strides.lanes = step.active->threads.lanes;
        LK_ADD_STEP(runner->tape, run_direct_store, step, {&step.memory, touch->pattern.drift},
                    {&call->sources[0], call->drifts[0]}, {&call->sources[1], call->drifts[1]},
                    {&call->sources[2], call->drifts[2]});
    }
    return true;
}

void lk_store_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const unsigned bytes = type_bytes(op->type);
    if (runner->pending.function && store_pending(runner, touch))
        return;
    lk_finish_pending(runner);
    const lk_pattern pattern =
        runner->active.fills_box
            ? touch->pattern
            : lk_as_list(runner, &touch->pattern, &runner->active.threads, runner->list);
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand source = op->operand[1 + i];
        const lk_value *value = lanes_of(runner, source);
        const bool copies = value->loan == LOAN_BRIEF ||
                            (!pattern.list && value->at != lk_warps_in_line[source.wide]);
        if (copies)
            lk_line_up(runner, value, source.wide, runner->active.threads.occupied,
                       runner->scratch);
        transfer step = {&runner->active,
                         pattern,
                         {touch->area->data + (int64_t)pattern.offset + i * bytes,
                          copies ? runner->scratch : (unsigned char *)value->lanes,
                          copies ? lk_warps_in_line[source.wide] : value->at, false, 0, NULL},
                         bytes,
                         source.wide};
        make_transfer(runner, touch, &step, copies ? 0 : drift_of_lanes(value));
    }
}
