/* Barriers and warp-wide operations that some of their threads miss. */
#pragma once

#include "ptx/execute/report.h"

/* Where lanes stand in the kernel's own code: at the instruction, or at the call that led to it. */
static inline uint32_t kernel_pc(const lk_frame *frame, const lk_op *op)
{
    uint32_t pc = (uint32_t)(op - frame->function->code.ops);
    for (; frame->parent; frame = frame->parent)
        pc = frame->return_pc - 1;
    return pc;
}

/* A thread that jumps over a barrier and goes on working has skipped it; one that only leaves has
 * not. A store to memory that others can see shows the work. */
static inline void lk_note_store(const lk_step *step)
{
    step->warp->last_store = (lk_last_store){kernel_pc(step->frame, step->op), step->op->site,
                                             step->mask, step->warp->index};
    if (step->warp->block->order.warps[step->warp->index].locking && step->op->kind == OP_STORE)
        lk_order_store_under_lock(actors_of(step->worker, step->warp, step->mask));
}

void lk_note_exit(const lk_step *step, uint32_t lanes);

/* As the warp arrives at a barrier at which `first`, perhaps itself, already waits. */
void lk_check_arrival(lk_worker *worker, lk_warp *warp, const lk_warp *first);

/* As a barrier for all its block opens. */
void lk_check_attendance(lk_worker *worker, lk_warp *waiting);

/* As a warp-wide operation completes without the lanes `missing` of its mask, which have exited. */
void lk_check_members(const lk_step *step, uint32_t missing);

/* No warp of the block can go on. */
void lk_report_deadlock(lk_worker *worker, const lk_block *block);
