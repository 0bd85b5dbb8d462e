#include "ptx/fast/move.h"

#include "ptx/fast/patterns.h"
#include "ptx/fast/transfer.h"

#include <stdlib.h>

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
    lk_find_steps(view->at, tiling->warps);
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

/* Whether an access's elements fill their registers, and stand side by side in each row. */
static bool lies_in_rows(const lk_touch *touch, lk_operand data)
{
    const lk_pattern *pattern = &touch->pattern;
    return !pattern->list && touch->op->elements == 1 && pattern->size == (data.wide ? 8 : 4) &&
           pattern->slope[0] == pattern->size;
}

static const lk_view *view_of_rows(lk_runner *runner, const lk_touch *touch, lk_operand data)
{
    return lies_in_rows(touch, data) ? view_of(runner, touch) : NULL;
}

static lk_rows rows_in_memory(const lk_touch *touch, const lk_view *view)
{
    return (lk_rows){touch->area->data + (int64_t)touch->pattern.offset, view->at,
                     touch->pattern.drift};
}

/* A register's lanes stay in memory for as long as that does not change. Idle lanes are read too.
 */
static bool borrow(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const lk_area *area = touch->area;
    const bool wide = op->operand[0].wide;
    const size_t margin = area->region && runner->active.full != runner->active.threads.occupied
                              ? warp_bytes(wide)
                              : 0;
    if (!lies_in_rows(touch, op->operand[0]) || (area->may_write && !runner->note->is_brief) ||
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
    if (!lk_is_point(pattern) || (may_differ && lk_may_widen(runner)))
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
                             lk_transfer step)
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
    lk_make_transfer(runner, touch, &step, 0);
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
        const bool is_sparse = keeps && !runner->active.fills_box;
        const lk_view *view = is_sparse ? view_of_rows(runner, touch, result) : NULL;
        if (view) {
            unsigned char *lanes = lk_open_result(runner, op, i);
            lk_transfer_rows(runner, result.wide,
                             (lk_rows){lanes, lk_warps_in_line[result.wide], 0},
                             rows_in_memory(touch, view));
            return;
        }
        if (is_sparse && !pattern->list) {
            list = lk_as_list(runner, pattern, &runner->active.threads, runner->list);
            pattern = &list;
        }
        if (!keeps && borrow(runner, touch))
            return;
        lk_transfer step = {&runner->active,
                            *pattern,
                            {touch->area->data + (int64_t)pattern->offset + i * bytes, NULL,
                             lk_warps_in_line[result.wide], !keeps, sign_of(op), touch->map},
                            bytes,
                            result.wide};
        if (!keeps && !pattern->list && repeats_in_plane(runner->tiling, pattern->slope)) {
            load_first_warps(runner, touch, result, step);
        } else {
            step.way.lanes = lk_open_result(runner, op, i);
            lk_make_transfer(runner, touch, &step, 0);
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
    EACH_LANE (warp, active->threads.occupied ^ active->full)
        lk_copy_lanes(step->memory + warp * WARP_SIZE * size,
                      step->call.result + warp * WARP_SIZE * size, size,
                      active->threads.lanes[warp]);
    return true;
}

/* Returns whether the pending instruction's results are now in memory. */
static bool store_pending(lk_runner *runner, const lk_touch *touch)
{
    const lk_view *view = view_of_rows(runner, touch, touch->op->operand[1]);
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

/* Returns whether the store needed no list. Borrowed lanes may overlap those that it writes. */
static bool store_rows(lk_runner *runner, const lk_touch *touch)
{
    const lk_operand source = touch->op->operand[1];
    const lk_view *view = view_of_rows(runner, touch, source);
    const lk_value *value = lanes_of(runner, source);
    if (!view || value->loan == LOAN_BRIEF)
        return false;
    lk_transfer_rows(runner, source.wide, rows_in_memory(touch, view),
                     (lk_rows){(unsigned char *)value->lanes, value->at, drift_of_lanes(value)});
    return true;
}

/* Of stores to one element, only the last shows. */
static const lk_active *last_alone(const lk_runner *runner, lk_active *one)
{
    if (runner->active.total == 1)
        return &runner->active;
    const unsigned thread = last_thread(&runner->active.threads);
    *one = (lk_active){.warps = 1, .total = 1, .fills_box = true, .count = {1, 1, 1}};
    add_lanes(&one->threads, thread / WARP_SIZE, lk_lane_bits[thread % WARP_SIZE]);
    for (unsigned axis = 0; axis < AXES; axis++)
        one->first[axis] = (uint16_t)runner->tiling->coordinates[axis][thread];
    return one;
}

void lk_store_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const unsigned bytes = type_bytes(op->type);
    if (runner->pending.function && store_pending(runner, touch))
        return;
    lk_finish_pending(runner);
    if (!runner->active.fills_box && store_rows(runner, touch))
        return;
    lk_active one;
    const lk_active *active =
        lk_is_point(&touch->pattern) ? last_alone(runner, &one) : &runner->active;
    const lk_pattern pattern =
        active->fills_box ? touch->pattern
                          : lk_as_list(runner, &touch->pattern, &active->threads, runner->list);
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand source = op->operand[1 + i];
        const lk_value *value = lanes_of(runner, source);
        const bool copies = value->loan == LOAN_BRIEF ||
                            (!pattern.list && value->at != lk_warps_in_line[source.wide]);
        if (copies)
            lk_line_up(runner, value, source.wide, active->threads.occupied, runner->scratch);
        lk_transfer step = {active,
                            pattern,
                            {touch->area->data + (int64_t)pattern.offset + i * bytes,
                             copies ? runner->scratch : (unsigned char *)value->lanes,
                             copies ? lk_warps_in_line[source.wide] : value->at, false, 0, NULL},
                            bytes,
                            source.wide};
        lk_make_transfer(runner, touch, &step, copies ? 0 : drift_of_lanes(value));
    }
}
