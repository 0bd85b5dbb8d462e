#include "ptx/fast/signals.h"

#include "ptx/fast/atomic.h"
#include "ptx/fast/lookup.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/turns.h"

enum { MOST_IDLE_POLLS = 64, MOST_POLLS = 1 << 18 };

static bool has_fences(const lk_runner *runner)
{
    return runner->attempt->kernel->traits & TRAIT_ORDERS_FINELY;
}

void lk_start_fences(lk_runner *runner)
{
    if (!has_fences(runner))
        return;
    const unsigned top = 31 - (unsigned)__builtin_clz(runner->active.threads.occupied);
    runner->fences = (lk_fences){0};
    if (runner->group + 1 == runner->tiling->groups)
        runner->fences.last = warps_of_layer(runner->tiling, runner->tiling->layer_of[top]);
}

void lk_fast_fence(lk_runner *runner, const lk_op *op)
{
    lk_fences *fences = &runner->fences;
    const lk_threads *active = &runner->active.threads;
    if (scope_of(op) == LK_SCOPE_BLOCK)
        return;
    add_threads(&runner->worked, active);
    runner->acquires |= (op->flags & FLAG_ACQUIRE) != 0;
    if (op->flags & FLAG_ACQUIRE && threads_meet(active, &fences->saw))
        add_threads(&fences->informed, &fences->saw);
    if (!(op->flags & FLAG_RELEASE))
        return;
    add_threads(&fences->fenced[0], active);
    if (scope_of(op) == LK_SCOPE_SYSTEM)
        add_threads(&fences->fenced[1], active);
    remove_threads(&fences->unfenced, active);
    remove_threads(&fences->owing, active);
}

static void set_warps(lk_threads *threads, uint32_t warps, bool members)
{
    EACH_LANE (warp, warps)
        threads->lanes[warp] = members ? UINT32_MAX : 0;
    threads->occupied = members ? threads->occupied | warps : threads->occupied & ~warps;
}

void lk_fence_by_barrier(lk_runner *runner)
{
    lk_fences *fences = &runner->fences;
    if (!(fences->wrote.occupied | fences->fenced[0].occupied | fences->saw.occupied))
        return;
    lk_threads paid;
    choose_threads(&paid, &runner->live, &fences->owing, false);
    for (unsigned layer = 0; layer < runner->tiling->layers; layer++) {
        const uint32_t warps = warps_of_layer(runner->tiling, layer);
        set_warps(&fences->owing, warps,
                  fences->unfenced.occupied & warps || !(paid.occupied & warps));
        for (unsigned scope = 0; scope < 2; scope++)
            set_warps(&fences->fenced[scope], warps, fences->fenced[scope].occupied & warps);
        if (fences->saw.occupied & warps && (fences->barrier_informs || fences->informed.occupied))
            set_warps(&fences->informed, warps, true);
    }
    fences->wrote = fences->unfenced = lk_no_threads;
}

void lk_fence_by_lanes(lk_runner *runner, uint32_t warps, uint32_t lanes)
{
    lk_threads *const sets[] = {&runner->fences.fenced[0], &runner->fences.fenced[1],
                                &runner->fences.informed};
    for (size_t i = 0; i < LK_COUNT(sets); i++)
        EACH_LANE (warp, sets[i]->occupied & warps)
            sets[i]->lanes[warp] |= sets[i]->lanes[warp] & lanes ? lanes : 0;
}

static bool is_at_ticket(const lk_runner *runner, const lk_touch *touch)
{
    return touch->area->address + touch->low == runner->ticket &&
           touch->high - touch->low == runner->ticket_bytes &&
           touch->pattern.size == runner->ticket_bytes;
}

/* Whether a thread's ticket releases all that its block has written. */
static bool seals_block(const lk_runner *runner, const lk_op *op, unsigned warp, uint32_t lane_bit)
{
    const lk_fences *fences = &runner->fences;
    const uint32_t block = warps_of_layer(runner->tiling, runner->tiling->layer_of[warp]);
    return !(fences->drew & block) && !(fences->wrote.occupied & block & ~lk_lane_bits[warp]) &&
           !(fences->wrote.lanes[warp] & ~lane_bit) &&
           (op->flags & FLAG_RELEASE ||
            !((fences->owing.lanes[warp] | fences->unfenced.lanes[warp]) & lane_bit));
}

static void draw_tickets(lk_runner *runner, const lk_touch *touch)
{
    lk_fences *fences = &runner->fences;
    if (!runner->ticket_bytes) {
        runner->ticket = touch->area->address + touch->low;
        runner->ticket_bytes = touch->pattern.size;
    }
    runner->unsealed |= !is_at_ticket(runner, touch);
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        runner->unsealed |= !seals_block(runner, touch->op, warp, lk_lane_bits[lane]);
        fences->drew |= warps_of_layer(runner->tiling, runner->tiling->layer_of[warp]);
        runner->tickets++;
        if (!(fences->last >> warp & 1) ||
            runner->team->tickets + runner->tickets != runner->attempt->block_count)
            continue;
        add_lanes(&fences->saw, warp, lk_lane_bits[lane]);
        add_lanes(&fences->informed, warp,
                  touch->op->flags & FLAG_ACQUIRE ? lk_lane_bits[lane] : 0);
        fences->barrier_informs = fences->fenced[0].lanes[warp] >> lane & 1;
    }
}

static void note_write(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    lk_fences *fences = &runner->fences;
    const lk_threads *active = &runner->active.threads;
    if (op->kind == OP_ATOMIC && op->mode != MODE_CAS &&
        !(op->flags & (FLAG_RESULT_UNUSED | FLAG_POLLS | FLAG_GUESS)) &&
        (op->flags & FLAG_RELEASE || holds_threads(&fences->fenced[0], active))) {
        draw_tickets(runner, touch);
        return;
    }
    runner->unsealed |= op->kind == OP_STORE && is_flag_access(op);
    touch->area->is_unsealed |= (fences->drew & active->occupied) != 0;
    fences->last_written =
        op->kind == OP_STORE && !fences->drew ? touch->area : fences->last_written;
    add_threads(&fences->wrote, active);
    add_threads(&fences->unfenced, active);
}

/* A read that no cache serves needs no fence after the ticket, nor does any access to the ticket.
 * Kokkos's last warp reads the blocks' sums with none, where it has just put its own.
 */
static bool follows_last_ticket(const lk_runner *runner, const lk_touch *touch)
{
    const lk_fences *fences = &runner->fences;
    const lk_threads *active = &runner->active.threads;
    const bool is_accepted = runner->attempt->kernel->code.plan->reduces_for_kokkos &&
                             touch->area == fences->last_written &&
                             active->occupied == fences->saw.occupied;
    return fences->saw.occupied && touch->area->may_write &&
           (is_accepted || holds_threads(&fences->informed, active) ||
            (holds_threads(&fences->saw, active) &&
             ((touch->op->kind == OP_LOAD && touch->op->flags & FLAG_STRONG) ||
              is_at_ticket(runner, touch))));
}

/* The other blocks' tickets come before an access only if it is to that very word. */
static void move_to_twin(lk_runner *runner, lk_touch *touch)
{
    lk_area *twin = lk_late_twin(runner, touch->area);
    touch->area = twin ? twin : touch->area;
    runner->gave_up |= (touch->op->flags & FLAG_NON_COHERENT) != 0;
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const uint64_t address =
            touch->area->address + lk_offset_of(runner, &touch->pattern, warp * WARP_SIZE + lane);
        runner->gave_up |=
            address < runner->ticket + runner->ticket_bytes &&
            runner->ticket < address + touch->pattern.size &&
            (address != runner->ticket || touch->pattern.size != runner->ticket_bytes);
    }
}

/* What later launches need to know. A lock releases less than its holder's fences say. */
static void note_strong(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    lk_area *area = touch->area;
    const lk_threads *active = &runner->active.threads;
    runner->gave_up |= scope_of(op) == LK_SCOPE_BLOCK;
    runner->acquires |= (op->flags & FLAG_ACQUIRE) != 0;
    if (op->kind == OP_STORE)
        lk_mark_at_once(runner, area, USE_SIGNAL, &touch->pattern, &runner->active);
    else if (!(op->flags & FLAG_RESULT_UNUSED) && (op->kind == OP_ATOMIC || is_flag_access(op)))
        lk_mark_at_once(runner, area, USE_POLL, &touch->pattern, &runner->active);
    if (op->kind == OP_ATOMIC && scope_of(op) < area->atomic_scope)
        area->atomic_scope = scope_of(op);
    area->swapped_in = op->mode == MODE_CAS ? runner->group + 1 : area->swapped_in;
    if (op->kind == OP_LOAD || !has_fences(runner) ||
        !(op->flags & FLAG_RELEASE || threads_meet(active, &runner->fences.fenced[0])))
        return;
    runner->gave_up |= area->swapped_in == runner->group + 1;
    area->released[0] = true;
    area->released[1] |= (op->flags & FLAG_RELEASE && scope_of(op) == LK_SCOPE_SYSTEM) ||
                         threads_meet(active, &runner->fences.fenced[1]);
}

static lk_use use_of(const lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const bool may_meet =
        touch->area->may_write && !touch->area->is_late && !(op->flags & FLAG_NON_COHERENT);
    if (op->kind == OP_ATOMIC)
        return USE_ATOMIC;
    if (op->kind == OP_STORE)
        return may_meet && is_flag_access(op) && !(op->flags & FLAG_VOLATILE) ? USE_FLAG_WRITE
                                                                              : USE_WRITE;
    if (may_meet && is_flag_access(op))
        return USE_FLAG_READ;
    return may_meet && op->flags & FLAG_GUESS &&
                   runner->attempt->kernel->traits & TRAIT_GLOBAL_ATOMICS
               ? USE_GUESS
               : USE_READ;
}

/* Blocks in step would see each other's flags too early to add up as they do one by one. */
static void keep_order(lk_runner *runner, const lk_touch *touch, lk_use use)
{
    const lk_op *op = touch->op;
    const bool is_flag = use == USE_FLAG_READ || use == USE_FLAG_WRITE;
    if (use == USE_READ && is_flag_access(op) && runner->pass == PASS_REHEARSAL)
        lk_learn(runner, LESSON_NO_REHEARSAL); /* the host may change it */
    if (use == USE_FLAG_READ && op->flags & FLAG_VOLATILE)
        lk_require(runner, LESSON_VOLATILE_FLAGS);
    const bool is_logged = use == USE_ATOMIC && lk_logs_atomics(runner);
    if (!(is_flag || is_logged || use == USE_GUESS ||
          (use == USE_ATOMIC && !(op->flags & FLAG_RESULT_UNUSED)) ||
          (op->kind == OP_STORE && op->flags & FLAG_VOLATILE &&
           runner->lessons & LESSON_VOLATILE_FLAGS && !touch->area->is_late)) ||
        !lk_require(runner,
                    LESSON_TURNS |
                        (is_flag && runner->tiling->whole_blocks ? LESSON_SINGLE_BLOCKS : 0)))
        return;
    runner->needs_results |= is_logged || ((use != USE_ATOMIC || op->mode == MODE_CAS) &&
                                           runner->group + 1 < runner->tiling->groups);
    if (use != USE_ATOMIC || is_logged || !lk_may_foretell(runner, op))
        lk_take_turn(runner);
}

lk_use lk_follow_signals(lk_runner *runner, lk_touch *touch)
{
    const lk_op *op = touch->op;
    const bool is_late = has_fences(runner) && follows_last_ticket(runner, touch);
    if (op->kind == OP_ATOMIC || op->flags & FLAG_STRONG)
        note_strong(runner, touch);
    if (is_late)
        move_to_twin(runner, touch);
    const lk_use use = use_of(runner, touch);
    keep_order(runner, touch, use);
    if (!is_late && op->kind != OP_LOAD && has_fences(runner) && !runner->gave_up)
        note_write(runner, touch);
    return use;
}

void lk_count_poll(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const uint64_t address = touch->area->address + touch->low;
    runner->gave_up |= op->mode == MODE_CLAIM || (!touch->area->region && op->flags & FLAG_RELEASE);
    if (op->flags & FLAG_RESULT_UNUSED || (op->kind == OP_LOAD && !is_flag_access(op)))
        return;
    runner->idle_polls = address == runner->polled_at ? runner->idle_polls + 1 : 0;
    runner->polled_at = address;
    if (runner->idle_polls > MOST_IDLE_POLLS || ++runner->polls > MOST_POLLS)
        lk_learn(runner, runner->tiling->whole_blocks && runner->tiling->layers == 1
                             ? 0
                             : LESSON_SINGLE_BLOCKS);
}
