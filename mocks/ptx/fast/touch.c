/* What follows from an access, once its area is known. */
#include "ptx/fast/access.h"
#include "ptx/fast/alike.h"
#include "ptx/fast/atomic.h"
#include "ptx/fast/doubts.h"
#include "ptx/fast/flights.h"
#include "ptx/fast/log.h"
#include "ptx/fast/maps.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/move.h"
#include "ptx/fast/panels.h"
#include "ptx/fast/prefetch.h"
#include "ptx/fast/signals.h"
#include "ptx/fast/undo.h"
#include "ptx/fast/visits.h"

/* Each block has its own shared variables. */
static void spread_over_layers(const lk_runner *runner, lk_touch *touch)
{
    const uint32_t *list = touch->pattern.list, layer_bytes = touch->area->layer_bytes;
    touch->pattern.slope[2] += list ? 0 : layer_bytes;
    EACH_LANE (warp, list ? runner->active.threads.occupied : 0) {
        const uint32_t distance = runner->tiling->layer_of[warp] * layer_bytes;
        ALL_LANES (lane)
            runner->list[warp * WARP_SIZE + lane] = list[warp * WARP_SIZE + lane] + distance;
    }
    touch->pattern.list = list ? runner->list : NULL;
}

/* Returns whether the access is to be made. Between two barriers, reads alone cannot race, nor can
 * atomic operations alone. */
static bool record_in_variable(lk_runner *runner, lk_touch *touch)
{
    const lk_op *op = touch->op;
    const unsigned kind = ahead_kind(op);
    if (!lk_require_blocks(runner) || op->space == SPACE_GLOBAL || op->space == SPACE_CONST)
        return lk_give_up(runner);
    runner->has_touched = true;
    if (runner->tiling->layers > 1)
        spread_over_layers(runner, touch);
    if (runner->flight_count || runner->note->is_copy)
        lk_watch_flights(runner, touch);
    if (runner->pass != PASS_PERFORMANCE &&
        (kind == AHEAD_WRITE || runner->shared_ahead != kind || touch->area->undefined_words))
        lk_log_access(runner, touch);
    if (runner->lessons & LESSON_UNWRITTEN)
        lk_follow_memory(runner, touch, USE_READ);
    return op->kind != OP_LOAD || !runner->skips || runner->note->steers;
}

/* Any number of threads may write one constant to a buffer that none reads. */
static bool writes_alike(lk_runner *runner, const lk_touch *touch)
{
    lk_area *area = touch->area;
    const lk_operand source = touch->op->operand[1];
    const uint32_t size = touch->pattern.size;
    if (area->may_read || area->is_late || source.at >= 0 || touch->op->elements > 1 ||
        (!touch->pattern.list && touch->high - touch->low > size))
        return false;
    runner->stores_constant = true;
    if (!(runner->lessons & LESSON_ALIKE))
        return false;
    const uint64_t constant = value_at(runner, source.at)->base & low_bits(8 * size);
    runner->gave_up |=
        area->constant_bytes && (area->constant_bytes != size || area->constant != constant);
    area->constant = constant;
    area->constant_bytes = size;
    return true;
}

/* No write can then be one thread's own, and follow the read in order. */
static bool is_read_by_several(const lk_runner *runner, const lk_touch *touch, lk_use use)
{
    return use == USE_READ && !touch->pattern.list && !touch->pattern.slope[0] &&
           runner->active.fills_box && runner->active.count[0] > 1;
}

static void mark_for(lk_runner *runner, const lk_touch *touch, lk_use use, const lk_active *active)
{
    lk_mark_in_streak(runner, &touch->site->streak, touch->area, use, &touch->pattern, active);
}

static void mark_buffer(lk_runner *runner, const lk_touch *touch, lk_use use)
{
    const bool may_meet = touch->area->may_write &&
                          (use <= USE_WRITE ||
                           (use == USE_ATOMIC && lk_logs_atomics(runner) && !touch->area->is_late));
    if (may_meet && (runner->lessons & LESSON_CELLS || touch->area->is_late))
        lk_log_access(runner, touch);
    else if (!may_meet || is_read_by_several(runner, touch, use))
        mark_for(runner, touch, use, &runner->active);
    else if (runner->active.fills_box && !touch->pattern.list && lk_stores_alike(runner, touch))
        mark_for(runner, touch, use,
                 (const lk_active[]){lk_one_of_each(&runner->active, &touch->pattern)});
    else
        lk_visit(runner, touch);
}

/* Returns whether the access is to be made. */
static bool record_in_buffer(lk_runner *runner, lk_touch *touch)
{
    const lk_op *op = touch->op;
    const bool loads = op->kind == OP_LOAD;
    if (!runner->awaited_kernel || !lk_may_touch_buffers(runner))
        return lk_give_up(runner);
    if (runner->lessons & LESSON_GRID_BARRIER && op->flags & FLAG_NON_COHERENT &&
        touch->area->may_write)
        return lk_give_up(runner); /* no barrier orders it */
    if (!touch->pattern.list && !runner->skips)
        lk_foresee(runner, touch);
    if (runner->pass == PASS_PERFORMANCE)
        return true;
    lk_use use = loads ? USE_READ : USE_WRITE;
    if (op->kind == OP_ATOMIC || op->flags & (FLAG_STRONG | FLAG_GUESS) ||
        runner->attempt->kernel->traits & TRAIT_ORDERS_FINELY)
        use = lk_follow_signals(runner, touch);
    if (use == USE_WRITE && writes_alike(runner, touch))
        use = USE_ALIKE;
    if (runner->lessons & LESSON_VOLATILE_FLAGS && use == USE_WRITE && touch->area->may_read &&
        !(op->flags & FLAG_VOLATILE))
        lk_mark_at_once(runner, touch->area, USE_PLAIN_STORE, &touch->pattern, &runner->active);
    if (runner->pass == PASS_ONLY && touch->area->may_read &&
        (!loads || (use != USE_READ && lk_region_goes_by_poison(touch->area->region))))
        lk_save_pages(runner, touch);
    if (runner->gave_up)
        return false;
    if (touch->pattern.list && use == USE_READ && !touch->area->may_write &&
        runner->pass == PASS_ONLY && op->elements == 1 && !runner->tape)
        touch->map = lk_map_for(runner, touch->area, use, &touch->pattern);
    if (!touch->map)
        mark_buffer(runner, touch, use);
    if (runner->lessons & LESSON_UNWRITTEN)
        lk_follow_memory(runner, touch, use);
    return runner->pass == PASS_ONLY || (loads && (!runner->skips || runner->note->steers));
}

/* It tells a thread that has skipped a barrier or a shuffle from one that has returned. */
static void note_work(lk_runner *runner)
{
    const lk_fast_frame *frame = runner->frame;
    const uint32_t pc = frame->caller || runner->note->is_copy
                            ? UINT32_MAX
                            : (uint32_t)(runner->note - frame->plan->notes);
    runner->furthest_store = pc > runner->furthest_store ? pc : runner->furthest_store;
    if (!runner->had_barrier)
        add_threads(&runner->worked, &runner->active.threads);
}

void lk_touch_area(lk_runner *runner, lk_touch *touch)
{
    const lk_op *op = touch->op;
    touch->map = NULL;
    if (op->kind == OP_ATOMIC || op->flags & FLAG_STRONG)
        lk_count_poll(runner, touch);
    else
        runner->idle_polls = 0;
    if (op->kind != OP_LOAD && runner->tiling->whole_blocks)
        note_work(runner);
    if (!(touch->area->region ? record_in_buffer : record_in_variable)(runner, touch) ||
        runner->gave_up)
        return;
    if (runner->tape && touch->area->region && op->kind != OP_LOAD)
        runner->tape->has_effects |= touch->area->may_read || op->kind == OP_ATOMIC;
    if (touch->area->region && lk_move_by_panels(runner, touch))
        return;
    if (op->kind == OP_LOAD)
        lk_load_touch(runner, touch);
    else if (op->kind == OP_STORE)
        lk_store_touch(runner, touch);
    else
        lk_update_touch(runner, touch);
}
