/* From an instruction's addresses to an area and a pattern within it. */
#include "ptx/fast/access.h"

#include "ptx/fast/area.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/visits.h"

#include <stdlib.h>

static bool may_touch(lk_runner *runner, const lk_op *op, lk_area *area)
{
    if (!area->region) {
        runner->shared_warps |= runner->active.threads.occupied;
        return op->space != SPACE_GLOBAL && op->space != SPACE_CONST &&
               !(runner->sole_warp && runner->shared_warps & ~runner->sole_warp);
    }
    area->stores[(op->flags & FLAG_VOLATILE) != 0] |= op->kind == OP_STORE;
    return runner->awaited_kernel && !(op->kind == OP_ATOMIC && op->flags & FLAG_BLOCK_SCOPE);
}

static void save(lk_runner *runner, lk_area *area, const lk_pattern *pattern, uint64_t low,
                 uint64_t high)
{
    const lk_active *active = &runner->active;
    if (area->saved_pages * LK_PAGE_BYTES >= area->size)
        return;
    if (high - low <= (uint64_t)runner->warps * LK_PAGE_BYTES / 2 + LK_PAGE_BYTES) {
        lk_save_pages(runner, area, low, high);
    } else if (pattern->list) {
        EACH_LANE (warp, active->threads.occupied) {
            uint64_t last = UINT64_MAX;
            EACH_LANE (lane, active->threads.lanes[warp]) {
                const uint64_t offset = pattern->offset + pattern->list[warp * WARP_SIZE + lane];
                if (offset / LK_PAGE_BYTES != last)
                    lk_save_pages(runner, area, offset, offset + pattern->size);
                last = offset / LK_PAGE_BYTES;
            }
        }
    } else {
        const int64_t along = pattern->slope[0] * (active->count[0] - 1);
        EACH_ROW(active, y, z)
        {
            const uint64_t row =
                pattern->offset + (uint64_t)(pattern->slope[0] * active->first[0] +
                                             pattern->slope[1] * y + pattern->slope[2] * z);
            lk_save_pages(runner, area, row + (uint64_t)(along < 0 ? along : 0),
                          row + (uint64_t)(along < 0 ? 0 : along) + pattern->size);
        }
    }
}

/* The next block is likely to go on from here, in rows too many for the processor to foresee. The
 * neighbours in a stencil share their rows. */
static void prefetch_rows(const lk_runner *runner, lk_area *area, const lk_pattern *pattern)
{
    const int64_t row = pattern->slope[0] * runner->shape[0],
                  ahead = row * (runner->team->axis ? 1 : runner->team->layers);
    const int64_t near = llabs(pattern->slope[1]) * 2 + llabs(pattern->slope[2]) * 2;
    if (row <= 0 || row > 512 ||
        (area->prefetched_for == runner->block + 1 &&
         llabs((int64_t)(pattern->offset - area->prefetched)) <= near))
        return;
    area->prefetched = pattern->offset;
    area->prefetched_for = runner->block + 1;
    EACH_ROW(&runner->active, y, z)
    {
        for (int64_t at = 0; at < row; at += 64)
            __builtin_prefetch((const void *)((uintptr_t)area->data + pattern->offset +
                                              (uint64_t)(pattern->slope[1] * y +
                                                         pattern->slope[2] * z + ahead + at + 32)),
                               0, 2);
    }
}

/* Each block has its own shared variables. */
static void spread_over_layers(const lk_runner *runner, const lk_area *area, lk_pattern *pattern)
{
    pattern->slope[2] += area->layer_bytes;
    EACH_LANE (warp, pattern->list ? runner->active.threads.occupied : 0) {
        const uint32_t distance =
            runner->team->coordinates[2][warp * WARP_SIZE] * area->layer_bytes;
        ALL_LANES (lane)
            runner->list[warp * WARP_SIZE + lane] += distance;
    }
}

/* The pattern lies within the area, from `low` to `high`. */
static void perform(lk_runner *runner, const lk_op *op, lk_area *area, lk_pattern *pattern,
                    uint64_t low, uint64_t high)
{
    if (runner->team->layers > 1 && !area->region)
        spread_over_layers(runner, area, pattern);
    lk_pattern as_list;
    const lk_pattern *listed = pattern;
    if (!pattern->list && (!runner->active.fills_box || op->kind == OP_ATOMIC ||
                           (op->kind == OP_STORE && llabs(pattern->slope[0]) > 256))) {
        as_list = *pattern;
        lk_list_pattern(runner, &as_list, &runner->active.threads, runner->list);
        listed = &as_list;
    }
    if (op->kind != OP_LOAD && area->region && area->may_read)
        save(runner, area, listed, low, high);
    if (!may_touch(runner, op, area) || (listed->list && high - listed->offset > UINT32_MAX) ||
        (listed->list && low < listed->offset))
        lk_give_up(runner);
    if (runner->gave_up)
        return;
    runner->stored |= op->kind != OP_LOAD;
    if (op->kind == OP_ATOMIC) {
        area->changed = area->has_atomics = true;
        area->polled |= !(op->flags & FLAG_RESULT_UNUSED);
        area->atomic_scope = scope_of(op) < area->atomic_scope ? scope_of(op) : area->atomic_scope;
        lk_mark_pattern(runner, area, USE_ATOMIC, runner->active.fills_box ? pattern : listed,
                        &runner->active);
        lk_update_pattern(runner, op, area, listed);
        return;
    }
    if (area->region && !pattern->list && pattern->slope[1])
        prefetch_rows(runner, area, pattern);
    const bool apart = op->flags & FLAG_NON_COHERENT;
    if (area->may_write)
        lk_visit_area(runner, area, pattern, op->kind == OP_STORE, apart);
    else
        lk_mark_pattern(runner, area, USE_READ, listed, &runner->active);
    (op->kind == OP_LOAD ? lk_load_pattern : lk_store_pattern)(runner, op, area, listed);
}

static bool is_local(uint64_t address)
{
    return address >> 32 == WINDOW_OF(SPACE_LOCAL) >> 32;
}

/* A kernel's parameter, at an index that all threads share. */
static void load_param(lk_runner *runner, const lk_op *op, const lk_value *base, uint32_t address)
{
    const lk_ptx_signature *signature = &runner->attempt->kernel->signature;
    const uint32_t index = address >> PARAM_SLOT_SHIFT, size = op->elements * type_bytes(op->type);
    const uint64_t offset = (uint64_t)(address % (1 << PARAM_SLOT_SHIFT)) - PARAM_START;
    if (op->kind != OP_LOAD || base->shape != SHAPE_UNIFORM || index >= signature->param_count ||
        address % size ||
        offset - signature->params[index].offset >= signature->params[index].size ||
        offset + size > signature->params[index].offset + signature->params[index].size) {
        lk_give_up(runner);
        return;
    }
    lk_load_pattern(runner, op,
                    &(lk_area){.data = (unsigned char *)runner->attempt->launch->params},
                    &(lk_pattern){.offset = offset, .size = size});
}

static bool access_linearly(lk_runner *runner, const lk_op *op, const lk_value *base, bool wide)
{
    int64_t low = 0, high = 0;
    if (base->shape == SHAPE_LINEAR && !lk_linear_range(&runner->active, base->slope, &low, &high))
        return false;
    const uint64_t address = generic_address(op, base->base + (uint64_t)low, wide);
    const uint32_t size = op->elements * type_bytes(op->type);
    if (is_local(address) && op->space != SPACE_GLOBAL) {
        lk_access_local(runner, op);
        return true;
    }
    if (address >> 32 == WINDOW_OF(SPACE_PARAM) >> 32 && op->space != SPACE_GLOBAL) {
        load_param(runner, op, base, (uint32_t)address);
        return true;
    }
    /* A corner of the box that no thread is in may lie anywhere. */
    lk_area *area = runner->active.fills_box ? lk_area_for(runner, op, address)
                                             : runner->recent[op->site % RECENT_AREAS];
    if (!area || !area->announced[op->kind != OP_LOAD])
        return runner->gave_up;
    const uint64_t first = address - area->address, end = first + (uint64_t)(high - low) + size;
    if (first >= area->size || end > area->size ||
        (address | (uint64_t)(base->slope[0] | base->slope[1] | base->slope[2])) & (size - 1))
        return false;
    if (high - low > INT32_MAX / 2)
        return false;
    perform(
        runner, op, area,
        &(lk_pattern){
            first - (uint64_t)low, {base->slope[0], base->slope[1], base->slope[2]}, NULL, size},
        first, end);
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
        ALL_LANES (lane) {
            low = list[lane] < low ? list[lane] : low;
            high = list[lane] > high ? list[lane] : high;
            bits |= list[lane];
        }
    }
    range[0] = low;
    range[1] = high;
    return !(beyond >> 32) && !(bits & (size - 1));
}

LK_WIDEST_VECTORS static bool access_by_list(lk_runner *runner, const lk_op *op,
                                             const lk_value *base, bool wide)
{
    const uint64_t own = thread_value(base, wide, first_thread(&runner->active.threads)),
                   address = generic_address(op, own, wide);
    const uint32_t size = op->elements * type_bytes(op->type);
    lk_area *area = lk_area_for(runner, op, address);
    if (!area)
        return true;
    const uint64_t from = lk_list_start(address - area->address),
                   start = own - (address - area->address - from);
    uint32_t range[2];
    if (!(wide ? list_offsets(runner, base, true, start, size, range)
               : list_offsets(runner, base, false, start, size, range)) ||
        from + range[1] + size > area->size || area->address & (size - 1))
        return false;
    perform(runner, op, area, &(lk_pattern){.offset = from, .list = runner->list, .size = size},
            from + range[0], from + range[1] + size);
    return true;
}

/* Threads that go to different buffers are served buffer by buffer. */
static void access_in_parts(lk_runner *runner, const lk_op *op, const lk_value *base, bool wide)
{
    const lk_active all = runner->active;
    const bool partial = runner->partial;
    uint64_t addresses[LK_BLOCK_THREADS];
    EACH_LANE (warp, all.threads.occupied)
        for (unsigned thread = warp * WARP_SIZE; thread < (warp + 1) * WARP_SIZE; thread++)
            addresses[thread] = thread_value(base, wide, thread);
    const lk_value copy = {
        .lanes = (const unsigned char *)addresses, .step = WIDE_BYTES, .shape = SHAPE_VARYING};
    runner->partial = true;
    runner->active.whole = runner->active.fills_box = false;
    for (lk_threads left = all.threads; left.occupied && !runner->gave_up;
         remove_threads(&left, &runner->active.threads)) {
        const lk_area *area =
            lk_area_for(runner, op, generic_address(op, addresses[first_thread(&left)], wide));
        lk_threads *part = &runner->active.threads;
        part->occupied = 0;
        EACH_LANE (warp, area ? left.occupied : 0) {
            part->lanes[warp] = 0;
            EACH_LANE (lane, left.lanes[warp])
                if (generic_address(op, addresses[warp * WARP_SIZE + lane], wide) - area->address <
                    area->size)
                    part->lanes[warp] |= lk_lane_bits[lane];
            part->occupied |= part->lanes[warp] ? lk_lane_bits[warp] : 0;
        }
        if (!area || !access_by_list(runner, op, &copy, true))
            lk_give_up(runner);
    }
    runner->active = all;
    runner->partial = partial;
}

void lk_fast_access(lk_runner *runner, const lk_op *op)
{
    const lk_operand operand = op->operand[op->results];
    const bool is_flag =
        op->kind == OP_ATOMIC
            ? op->mode == MODE_CAS || op->flags & (FLAG_POLLS | FLAG_ACQUIRE | FLAG_RELEASE)
            : op->flags & FLAG_STRONG && op->space < SPACE_LOCAL &&
                  (op->flags & (FLAG_VOLATILE | FLAG_TESTS)) != FLAG_VOLATILE;
    if (is_flag) {
        lk_give_up(runner);
        return;
    }
    if (op->space == SPACE_FRAME || op->space == SPACE_LOCAL) {
        lk_access_local(runner, op);
        return;
    }
    const lk_value *base = value_at(runner, operand.at);
    if (base->shape != SHAPE_VARYING && access_linearly(runner, op, base, operand.wide))
        return;
    base = lanes_of(runner, operand);
    if (op->space == SPACE_GENERIC &&
        is_local(generic_address(
            op, thread_value(base, operand.wide, first_thread(&runner->active.threads)),
            operand.wide)))
        lk_access_local(runner, op);
    else if (!access_by_list(runner, op, base, operand.wide))
        access_in_parts(runner, op, base, operand.wide);
}
