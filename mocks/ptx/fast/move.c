#include "ptx/fast/move.h"

#include "ptx/fast/patterns.h"

#include <stdlib.h>

/* One element of an instruction: `bytes` in memory, and `width` in its register. */
typedef struct {
    unsigned char *memory, *lanes;
    const int32_t *at; /* of the lanes. They are in line unless the pattern is a list */
    bool all_lanes;    /* of an occupied warp may be loaded */
    uint64_t sign;     /* its bit, if it has to be extended */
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
    typedef uint64_t words __attribute__((vector_size(32), aligned(1), may_alias));
    uint64_t value = 0;
    memcpy(&value, memory, bytes);
    value = bytes == 4 ? value << 32 | value : value;
    size_t at = 0;
    for (; at + sizeof(words) <= count * bytes; at += sizeof(words))
        *(words *)(lanes + at) = (words){value, value, value, value};
    for (; at < count * bytes; at += bytes)
        memcpy(lanes + at, &value, bytes);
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
    for (size_t row = 0; slope != width && row < rows; row++)
        fill(lanes + row * row_step, memory + (int64_t)row * pitch, width, count);
}

SPECIALISED void move_list(const lk_threads *active, const uint32_t *list, bool loads,
                           unsigned bytes, unsigned width, route way)
{
    EACH_LANE (warp, active->occupied) {
        const uint32_t *offsets = list + warp * WARP_SIZE, mask = active->lanes[warp];
        unsigned char *lanes = way.lanes + way.at[warp];
        if (mask != UINT32_MAX && (!way.all_lanes || __builtin_popcount(mask) < WARP_SIZE / 4)) {
            EACH_LANE (lane, mask)
                move_one(loads, bytes, width, way.sign, lanes + lane * width,
                         way.memory + offsets[lane]);
        } else if (lk_is_row(offsets, bytes)) {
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
        move_element(runner, active, pattern, loads, bytes & 3, 8, way);
}

LK_WIDEST_VECTORS static void load_element(const lk_runner *runner, const lk_active *active,
                                           const lk_pattern *pattern, unsigned bytes, bool wide,
                                           const route *way)
{
    move_any(runner, active, pattern, true, bytes, wide,
             (route){way->memory, way->lanes, way->at, way->all_lanes, way->sign});
}

LK_WIDEST_VECTORS static void store_element(const lk_runner *runner, const lk_pattern *pattern,
                                            unsigned bytes, bool wide, const route *way)
{
    move_any(runner, &runner->active, pattern, false, bytes, wide,
             (route){way->memory, way->lanes, way->at, way->all_lanes, way->sign});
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
        op->flags & (FLAG_STRONG | FLAG_GUESS) || touch->low < margin ||
        (margin && touch->high + margin > area->size))
        return false;
    const lk_view *view = view_of(runner, touch);
    if (!view)
        return false;
    lk_value *value = value_at(runner, op->operand[0].at);
    set_varying(value, area->data + (int64_t)touch->pattern.offset,
                view->is_in_line ? lk_warps_in_line[wide] : view->at,
                runner->active.threads.occupied);
    value->loan = area->may_write ? LOAN_BRIEF : LOAN_LASTING;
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
        lk_assign(runner, op->operand[i], (one ^ sign_of(op)) - sign_of(op), NULL);
    }
}

/* Whether all the warps of a plane read the same. */
static bool repeats_in_plane(const lk_tiling *tiling, const int64_t slope[AXES])
{
    return !slope[1] && (!slope[0] || WARP_SIZE % tiling->shape[0] == 0) &&
           tiling->shape[0] * tiling->shape[1] % WARP_SIZE == 0;
}

static void load_first_warps(const lk_runner *runner, const lk_pattern *pattern, unsigned bytes,
                             lk_operand result, route way)
{
    const lk_active *active = &runner->active;
    const uint32_t row = runner->tiling->shape[0];
    lk_value *value = value_at(runner, result.at);
    lk_active part;
    part.first[0] = pattern->slope[0] ? active->first[0] : 0;
    part.count[0] =
        pattern->slope[0] ? active->count[0] : (uint16_t)(row < WARP_SIZE ? row : WARP_SIZE);
    part.first[1] = 0;
    part.count[1] = (uint16_t)((WARP_SIZE + row - 1) / row);
    part.first[2] = active->first[2];
    part.count[2] = active->count[2];
    way.lanes = own_lanes(value);
    load_element(runner, &part, pattern, bytes, result.wide, &way);
    set_varying(value, way.lanes, runner->tiling->plane_starts[result.wide], all_warps(runner));
}

void lk_load_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const unsigned bytes = type_bytes(op->type);
    lk_pattern list;
    const lk_pattern *pattern = &touch->pattern;
    if (!pattern->list && !(pattern->slope[0] | pattern->slope[1] | pattern->slope[2])) {
        lk_load_uniform(runner, op, touch->area->data + pattern->offset);
        return;
    }
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand result = op->operand[i];
        const bool keeps = must_keep(runner, result);
        if (keeps && !runner->active.fills_box && !pattern->list) {
            list = lk_as_list(runner, pattern, &runner->active.threads, runner->list);
            pattern = &list;
        }
        if (!keeps && !pattern->list && borrow(runner, touch))
            return;
        route way = {touch->area->data + (int64_t)pattern->offset + i * bytes, NULL,
                     lk_warps_in_line[result.wide], !keeps, sign_of(op)};
        if (!keeps && !pattern->list && repeats_in_plane(runner->tiling, pattern->slope)) {
            load_first_warps(runner, pattern, bytes, result, way);
        } else {
            way.lanes = lk_open_result(runner, op, i);
            load_element(runner, &runner->active, pattern, bytes, result.wide, &way);
        }
    }
}

/* Returns whether the pending instruction's results lie in line in memory, and are now there. */
static bool store_pending(lk_runner *runner, const lk_touch *touch)
{
    const lk_active *active = &runner->active;
    const size_t size = touch->pattern.size;
    const lk_view *view = !touch->pattern.list && touch->pattern.slope[0] == touch->pattern.size
                              ? view_of(runner, touch)
                              : NULL;
    if (!view || !view->is_in_line)
        return false;
    unsigned char *memory = touch->area->data + (int64_t)touch->pattern.offset,
                  *own = runner->pending.result;
    lk_compute_pending(&runner->pending, active->threads.occupied ^ active->full, own);
    lk_compute_pending(&runner->pending, active->full, memory);
    EACH_LANE (warp, active->threads.occupied ^ active->full) {
        for (uint64_t left = active->threads.lanes[warp]; left;) {
            const size_t first = (size_t)__builtin_ctzll(left),
                         count = (size_t)__builtin_ctzll(~(left >> first)),
                         at = (warp * WARP_SIZE + first) * size;
            lk_copy_short(memory + at, own + at, count * size);
            left &= UINT64_MAX << (first + count);
        }
    }
    return true;
}

void lk_store_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const unsigned bytes = type_bytes(op->type);
    lk_pattern list;
    const lk_pattern *pattern = &touch->pattern;
    if (runner->pending.function && store_pending(runner, touch))
        return;
    lk_finish_pending(runner);
    if (!runner->active.fills_box && !pattern->list) {
        list = lk_as_list(runner, pattern, &runner->active.threads, runner->list);
        pattern = &list;
    }
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand source = op->operand[1 + i];
        const lk_value *value = lanes_of(runner, source);
        route way = {touch->area->data + (int64_t)pattern->offset + i * bytes,
                     (unsigned char *)value->lanes, value->at, false, 0};
        if (value->loan == LOAN_BRIEF ||
            (!pattern->list && way.at != lk_warps_in_line[source.wide])) {
            way = (route){way.memory, runner->scratch, lk_warps_in_line[source.wide], false, 0};
            EACH_LANE (warp, runner->active.threads.occupied)
                lk_copy_short(way.lanes + way.at[warp], warp_lanes(value, warp),
                              warp_bytes(source.wide));
        }
        store_element(runner, pattern, bytes, source.wide, &way);
    }
}
