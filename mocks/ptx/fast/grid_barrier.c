#include "ptx/fast/grid_barrier.h"

#include "ptx/fast/frames.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/verdict.h"

#define TOP_BIT (UINT32_C(1) << 31)

/* What a runner knows of one group. */
typedef struct {
    lk_fast_frame *frames, *frame;
    lk_area *variables;
    lk_threads live, left_after_work, pollers;
    lk_fences fences;
    uint64_t spent;
    unsigned shared_ahead;
} group_state;

typedef struct lk_grid_barrier {
    uint64_t address, arrivals;
    uint32_t value, added; /* the word when it last opened, and what has been added since */
    lk_threads pollers;    /* of the running group */
    group_state groups[];
} grid_barrier;

static bool has_one_of_each_block(const lk_runner *runner)
{
    uint32_t blocks = 0;
    EACH_LANE (warp, runner->active.threads.occupied)
        blocks |= warps_of_layer(runner->tiling, runner->tiling->layer_of[warp]);
    return !(runner->live.occupied & ~blocks) &&
           runner->active.total * runner->tiling->layer_warps ==
               (unsigned)__builtin_popcount(blocks);
}

/* Threads can wait only at the start of a run, since elsewhere their registers are not known. */
static void arrive(lk_runner *runner, grid_barrier *barrier, const lk_op *op)
{
    const lk_code *code = &runner->frame->function->code;
    const uint32_t next = (uint32_t)(op + 1 - code->ops);
    if (op->mode != MODE_ADD || !(op->flags & FLAG_RELEASE) || op->results != 1 ||
        runner->grid_wait != GRID_WAIT_NONE || runner->has_touched || !runner->had_barrier ||
        runner->flight_count || runner->lessons & LESSON_UNWRITTEN || !runner->awaited_kernel ||
        !has_one_of_each_block(runner) || code->liveness.run_at[next] == LK_NO_RUN) {
        lk_give_up(runner);
        return;
    }
    const lk_value *operand = lanes_of(runner, op->operand[2]);
    EACH_THREAD(&runner->active.threads, warp, lane)
    barrier->added += (uint32_t)thread_value(operand, false, warp * WARP_SIZE + lane);
    barrier->arrivals += runner->active.total;
    barrier->pollers = runner->active.threads;
    lk_assign(runner, op->operand[0], barrier->value);
    lk_wait(runner, next, next, false, &runner->active.threads);
    runner->has_arrived = !runner->gave_up;
    lk_give_up(runner);
}

/* The first look finds the barrier shut, so that only threads that do wait for it come through. */
static void look(lk_runner *runner, const grid_barrier *barrier, const lk_op *op)
{
    const bool is_open = runner->grid_wait == GRID_WAIT_OPENING;
    runner->gave_up |= op->kind != OP_LOAD || !(is_open || runner->grid_wait == GRID_WAIT_POLL) ||
                       !(op->flags & FLAG_ACQUIRE) ||
                       !same_threads(&runner->active.threads, &barrier->pollers);
    runner->grid_wait = is_open ? GRID_WAIT_BARRIER : GRID_WAIT_OPENING;
    if (!runner->gave_up)
        lk_assign(runner, op->operand[0],
                  is_open ? barrier->value : (barrier->value ^ TOP_BIT) + 1);
}

void lk_use_grid_barrier(lk_runner *runner, const lk_op *op, uint64_t address)
{
    const size_t bytes = sizeof(grid_barrier) + runner->tiling->groups * sizeof(group_state);
    if (!runner->attempt->launch->cooperative || !lk_require(runner, LESSON_GRID_BARRIER))
        lk_give_up(runner);
    grid_barrier *barrier = runner->grid_barrier =
        runner->gave_up ? NULL
                        : lk_runner_part(runner, runner->grid_barrier, bytes, sizeof *barrier);
    if (!barrier)
        return;
    barrier->address = barrier->address ? barrier->address : address;
    runner->acquires = true;
    if (address != barrier->address || address % 4 || type_bytes(op->type) != 4 ||
        address - GRID_WORKSPACE >= runner->attempt->workspace.size || op->elements > 1 ||
        type_is_float(op->type) || scope_of(op) == LK_SCOPE_BLOCK || runner->partial ||
        runner->frame->caller) {
        lk_give_up(runner);
    } else if (op->kind == OP_ATOMIC) {
        arrive(runner, barrier, op);
    } else {
        look(runner, barrier, op);
    }
}

void lk_set_group_aside(lk_runner *runner)
{
    grid_barrier *barrier = runner->grid_barrier;
    lk_close_marks(runner);
    barrier->groups[runner->group] =
        (group_state){runner->frames, runner->frame,           runner->variables,
                      runner->live,   runner->left_after_work, barrier->pollers,
                      runner->fences, runner->spent,           runner->shared_ahead};
    runner->frames = NULL;
    runner->variables = NULL;
    runner->spent = 0;
}

/* The word's top bit turns when the last block arrives. */
bool lk_open_grid_barrier(lk_runner *runner)
{
    grid_barrier *barrier = runner->grid_barrier;
    if (runner->gave_up || !barrier || barrier->arrivals == 0)
        return false;
    if (barrier->arrivals != runner->attempt->block_count || barrier->added != TOP_BIT)
        return lk_give_up(runner);
    barrier->value += barrier->added;
    barrier->arrivals = barrier->added = 0;
    return lk_judge_so_far(runner);
}

void lk_take_group_up(lk_runner *runner, uint64_t group)
{
    const group_state *state = &runner->grid_barrier->groups[group];
    lk_close_marks(runner);
    runner->frames = state->frames;
    runner->frame = state->frame;
    runner->variables = state->variables;
    runner->live = state->live;
    runner->left_after_work = state->left_after_work;
    runner->furthest_store = UINT32_MAX;
    runner->grid_barrier->pollers = state->pollers;
    runner->fences = state->fences;
    runner->spent = runner->spent_by_block = state->spent;
    runner->shared_ahead = state->shared_ahead;
    runner->had_barrier = runner->awaited_kernel = true;
    runner->has_touched = false;
    runner->grid_wait = GRID_WAIT_POLL;
}
