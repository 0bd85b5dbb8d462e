/* From an instruction's addresses to an area and a pattern within it. */
#include "ptx/fast/access.h"

#include "ptx/fast/active.h"
#include "ptx/fast/grid_barrier.h"
#include "ptx/fast/local.h"
#include "ptx/fast/lookup.h"
#include "ptx/fast/params.h"
#include "ptx/fast/patterns.h"

static bool is_in_window(const lk_op *op, uint64_t address, lk_ptx_space space)
{
    return address >> 32 == WINDOW_OF(space) >> 32 && op->space != SPACE_GLOBAL;
}

/* The lowest address is `span` below the highest, and all differ by multiples of `steps`. */
SPECIALISED bool fits(lk_touch *touch, uint64_t lowest, uint64_t span, uint64_t steps)
{
    touch->low = lowest - touch->area->address;
    touch->high = touch->low + span + touch->pattern.size;
    return touch->low < touch->area->size && touch->high <= touch->area->size &&
           !((lowest | touch->low | steps) & (touch->pattern.size - 1));
}

/* A corner of the active box that no thread is in may lie anywhere. */
static uint64_t first_address(const lk_runner *runner, const lk_op *op, const lk_value *base,
                              bool wide)
{
    const lk_pattern line = {base->base, .slope = {base->slope[0], base->slope[1], base->slope[2]}};
    return generic_address(op, lk_offset_of(runner, &line, first_thread(&runner->active.threads)),
                           wide);
}

SPECIALISED bool access_linearly(lk_runner *runner, lk_touch *touch, const lk_value *base,
                                 bool wide)
{
    const lk_op *op = touch->op;
    int64_t low = 0, high = 0;
    if (base->shape == SHAPE_LINEAR && !lk_slope_range(&runner->active, base->slope[0],
                                                       base->slope[1], base->slope[2], &low, &high))
        return false;
    const uint64_t address = generic_address(op, base->base + (uint64_t)low, wide);
    if (is_in_window(op, address, SPACE_LOCAL)) {
        lk_access_local(runner, op);
        return true;
    }
    if (is_in_window(op, address, SPACE_PARAM)) {
        lk_load_params(runner, op);
        return true;
    }
    if (address >> 32 == GRID_WORKSPACE >> 32 && base->shape == SHAPE_UNIFORM) {
        lk_use_grid_barrier(runner, op, address);
        return true;
    }
    touch->area = lk_area_for(
        runner, touch, runner->active.fills_box ? address : first_address(runner, op, base, wide));
    if (!touch->area)
        return true;
    if (high - low > INT32_MAX / 2 ||
        !fits(touch, address, (uint64_t)(high - low),
              (uint64_t)(base->slope[0] | base->slope[1] | base->slope[2])))
        return false;
    touch->pattern.offset = touch->low - (uint64_t)low;
    for (unsigned axis = 0; axis < AXES; axis++)
        touch->pattern.slope[axis] = base->slope[axis];
    if (runner->tape)
        touch->pattern.drift = lk_drift_of_access(runner->tape, touch, base->drift);
    lk_touch_area(runner, touch);
    return true;
}

/* The range may be that of more threads than are active now. */
static bool access_listed(lk_runner *runner, lk_touch *touch, const lk_value *base)
{
    const lk_op *op = touch->op;
    const uint32_t *list = (const uint32_t *)own_lanes(base);
    const uint64_t start = base->base + (uint64_t)op->offset,
                   one = start + list[first_thread(&runner->active.threads)];
    for (unsigned i = 0; i < op->results; i++)
        if (op->operand[i].at == op->operand[op->results].at)
            return false;
    if (op->space >= SPACE_SHARED || one >= WINDOW_BASE)
        return false;
    touch->area = lk_area_for(runner, touch, one);
    if (!touch->area)
        return true;
    if (!fits(touch, start + (uint64_t)base->slope[0], (uint64_t)(base->slope[1] - base->slope[0]),
              (uint64_t)base->slope[2]))
        return false;
    touch->pattern =
        (lk_pattern){start - touch->area->address, {0, 0, 0}, list, touch->pattern.size, 0};
    lk_touch_area(runner, touch);
    return true;
}

/* Lists the active threads' offsets from `start`, gives their range, and returns whether all fit.
 */
SPECIALISED bool list_offsets(const lk_runner *runner, const lk_value *base, bool wide,
                              uint64_t start, uint32_t size, uint32_t range[2])
{
    const lk_threads *active = &runner->active.threads;
    const uint64_t idle = thread_value(base, wide, first_thread(active));
    uint32_t low = UINT32_MAX, high = 0, bits = 0;
    uint64_t beyond = 0;
    EACH_LANE (warp, active->occupied) {
        const void *lanes = warp_lanes(base, warp);
        uint32_t *list = runner->list + warp * WARP_SIZE;
        const uint32_t mask = active->lanes[warp];
        if (wide && mask == UINT32_MAX) {
            ALL_LANES (lane) {
                const uint64_t offset = ((const uint64_t *)lanes)[lane] - start;
                beyond |= offset;
                list[lane] = (uint32_t)offset;
            }
        } else if (wide) {
            ALL_LANES (lane) {
                const uint64_t own = ((const uint64_t *)lanes)[lane],
                               offset = (mask & lk_wide_lane_bits[lane] ? own : idle) - start;
                beyond |= offset;
                list[lane] = (uint32_t)offset;
            }
        } else {
            ALL_LANES (lane) {
                const uint32_t own = ((const uint32_t *)lanes)[lane];
                list[lane] = (mask & lk_lane_bits[lane] ? own : (uint32_t)idle) - (uint32_t)start;
            }
        }
    }
    for (uint64_t left = active->occupied; left;) {
        const size_t first = (size_t)__builtin_ctzll(left),
                     end = first + (size_t)__builtin_ctzll(~(left >> first));
        for (const uint32_t *at = runner->list + first * WARP_SIZE;
             at < runner->list + end * WARP_SIZE; at++) {
            low = *at < low ? *at : low;
            high = *at > high ? *at : high;
            bits |= *at;
        }
        left &= UINT64_MAX << end;
    }
    range[0] = low;
    range[1] = high;
    return !(beyond >> 32) && !(bits & (size - 1));
}

LK_WIDEST_VECTORS static bool access_by_list(lk_runner *runner, lk_touch *touch,
                                             const lk_value *base, bool wide)
{
    const uint64_t own = thread_value(base, wide, first_thread(&runner->active.threads)),
                   address = generic_address(touch->op, own, wide);
    const lk_area *area = touch->area = lk_area_for(runner, touch, address);
    if (!area)
        return true;
    const uint64_t from = lk_list_start(address - area->address),
                   start = own - (address - area->address - from);
    uint32_t range[2];
    if (!(wide ? list_offsets(runner, base, true, start, touch->pattern.size, range)
               : list_offsets(runner, base, false, start, touch->pattern.size, range)) ||
        !fits(touch, area->address + from + range[0], range[1] - range[0], 0))
        return false;
    const lk_drift drift = runner->tape && is_foldable(base)
                               ? lk_drift_of_access(runner->tape, touch, base->drift)
                               : 0;
    touch->pattern = (lk_pattern){from, {0, 0, 0}, runner->list, touch->pattern.size, drift};
    lk_pattern line = {
        0, {base->slope[0], base->slope[1], base->slope[2]}, NULL, touch->pattern.size, drift};
    if (base->shape == SHAPE_LINEAR && wide && area->region &&
        range[1] - range[0] <= INT32_MAX / 2) {
        line.offset = address - area->address -
                      lk_offset_of(runner, &line, first_thread(&runner->active.threads));
        touch->as_line = &line;
    }
    lk_touch_area(runner, touch);
    touch->as_line = NULL;
    return true;
}

/* The loaded register may be the address's own. */
LK_WIDEST_VECTORS static void copy_addresses(const lk_threads *threads, const lk_value *base,
                                             bool wide, uint64_t *copy)
{
    EACH_LANE (warp, threads->occupied) {
        const void *lanes = warp_lanes(base, warp);
        uint64_t *own = copy + warp * WARP_SIZE;
        if (wide) {
            ALL_LANES (lane)
                own[lane] = ((const uint64_t *)lanes)[lane];
        } else {
            ALL_LANES (lane)
                own[lane] = ((const uint32_t *)lanes)[lane];
        }
    }
}

/* Threads that go to different buffers are served buffer by buffer. */
static void access_in_parts(lk_runner *runner, lk_touch *touch, const lk_value *base, bool wide)
{
    const lk_op *op = touch->op;
    const lk_active all = runner->active;
    const bool partial = runner->partial;
    uint64_t addresses[LK_BLOCK_THREADS];
    copy_addresses(&all.threads, base, wide, addresses);
    const lk_value copy = {.lanes = (const unsigned char *)addresses,
                           .at = lk_warps_in_line[true],
                           .shape = SHAPE_VARYING};
    if (runner->tape && is_foldable(base))
        lk_pin(runner->tape, base->drift);
    runner->partial = true;
    for (lk_threads left = all.threads; left.occupied && !runner->gave_up;) {
        const uint64_t own = addresses[first_thread(&left)],
                       address = generic_address(op, own, wide);
        const lk_area *area = lk_area_for(runner, touch, address);
        if (!area) {
            lk_give_up(runner);
            break;
        }
        const lk_threads part =
            lk_threads_within(&left, &copy, true, own - (address - area->address), area->size);
        lk_activate(runner, &part);
        runner->gave_up |= !access_by_list(runner, touch, &copy, true);
        remove_threads(&left, &part);
    }
    runner->active = all;
    runner->partial = partial;
}

static void access_by_lanes(lk_runner *runner, lk_touch *touch, lk_operand address)
{
    const lk_op *op = touch->op;
    const bool folds = runner->tape && is_foldable(value_at(runner, address.at));
    lk_lane_room room;
    if (!folds)
        lk_spoil_tape(runner);
    lk_finish_pending(runner);
    const lk_value base = folds ? lk_peek(runner, address, &room) : *lanes_of(runner, address);
    const uint64_t first = thread_value(&base, address.wide, first_thread(&runner->active.threads));
    if (is_in_window(op, generic_address(op, first, address.wide), SPACE_LOCAL))
        lk_access_local(runner, op);
    else if (is_in_window(op, generic_address(op, first, address.wide), SPACE_PARAM))
        lk_load_params(runner, op);
    else if (!access_by_list(runner, touch, &base, address.wide))
        access_in_parts(runner, touch, &base, address.wide);
}

void lk_fast_access(lk_runner *runner, const lk_op *op)
{
    if (runner->note->is_unusual) {
        lk_give_up(runner);
        return;
    }
    if (op->space == SPACE_FRAME || op->space == SPACE_LOCAL) {
        lk_access_local(runner, op);
        return;
    }
    const lk_operand operand = op->operand[op->results];
    const lk_value *base = value_at(runner, operand.at);
    lk_touch touch; /* field by field: clearing it all would take as long as the rest */
    touch.op = op;
    touch.site = &runner->frame->sites[runner->note->site];
    touch.pattern.list = NULL;
    touch.pattern.drift = 0;
    touch.as_line = NULL;
    touch.pattern.size = op->elements * type_bytes(op->type);
    if (base->shape == SHAPE_LISTED
            ? access_listed(runner, &touch, base)
            : base->shape <= SHAPE_LINEAR && access_linearly(runner, &touch, base, operand.wide)) {
        runner->pending.function = NULL;
        return;
    }
    access_by_lanes(runner, &touch, operand);
}
