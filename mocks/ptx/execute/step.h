/* Running one instruction: its operands, and which file runs which kind. */
#pragma once

#include "ptx/execute/machine.h"

/* An instruction being run. */
typedef struct {
    lk_worker *worker;
    lk_warp *warp;
    lk_frame *frame;
    const lk_op *op;
    uint32_t mask;
} lk_step;

static inline void *operand_lanes(const lk_frame *frame, int32_t at)
{
    return (void *)((at < 0 ? frame->constants_end : frame->registers) + at);
}

static inline uint64_t read_lane(const lk_frame *frame, lk_operand operand, unsigned lane)
{
    const void *lanes = operand_lanes(frame, operand.at);
    return operand.wide ? ((const uint64_t *)lanes)[lane] : ((const uint32_t *)lanes)[lane];
}

static inline void write_lane(const lk_frame *frame, lk_operand operand, unsigned lane,
                              uint64_t value)
{
    void *lanes = frame->registers + operand.at;
    if (operand.wide)
        ((uint64_t *)lanes)[lane] = value;
    else
        ((uint32_t *)lanes)[lane] = (uint32_t)value;
}

/* Whether the step may write its results for all 32 lanes: those that do not run it have left the
 * frame, or will never look. */
static inline bool may_write_all_lanes(const lk_op *op, uint32_t mask, const lk_frame *frame)
{
    return (op->flags & FLAG_ALL_LANES) || mask == frame->lanes;
}

static inline unsigned char *frame_memory(const lk_warp *warp, const lk_frame *frame, unsigned lane)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a frame with bytes has a stack */
    return warp->stack + (size_t)lane * warp->stack_bytes + frame->local_base;
}

static inline unsigned char *frame_marks(const lk_warp *warp, const lk_frame *frame, unsigned lane)
{
    return frame_memory(warp, frame, lane) + (size_t)WARP_SIZE * warp->stack_bytes;
}

/* The local address of the first byte of a lane's stack. */
static inline uint32_t local_start(const lk_warp *warp, unsigned lane)
{
    const uint32_t thread = lk_thread_number(&warp->block->order, warp->index, lane);
    return thread << LOCAL_SLOT_SHIFT | LOCAL_START;
}

static inline lk_actors actors_of(lk_worker *worker, const lk_warp *warp, uint32_t lanes)
{
    return (lk_actors){&worker->order, &warp->block->order, warp->index, lanes};
}

static inline const lk_op *op_of(const lk_lane_group *path)
{
    return &path->frame->function->code.ops[path->pc];
}

static inline lk_step step_of(lk_worker *worker, lk_warp *warp, const lk_lane_group *path)
{
    return (lk_step){worker, warp, path->frame, op_of(path), path->mask};
}

/* Moves `lanes` of the path into a path of their own, at the same place, and returns that. */
static inline lk_lane_group *lk_split_path(lk_warp *warp, lk_lane_group *path, uint32_t lanes)
{
    if (lanes == path->mask)
        return path;
    lk_lane_group *split = &warp->paths[warp->path_count++];
    *split = *path;
    split->mask = lanes;
    path->mask &= ~lanes;
    return split;
}

/* grid.c: runs blocks until there are none left or the worker stops. */
void lk_run_blocks(lk_worker *worker);

/* warp.c: runs a warp until none of its paths is ready. */
void lk_run_warp(lk_worker *worker, lk_warp *warp);

/* Computes the kernel's hoisted constants, before any warp runs. */
void lk_run_hoisted(lk_attempt *attempt);

/* calls.c. Entering gives NULL if the worker had to stop. Exiting removes the path. */
lk_frame *lk_enter_frame(lk_worker *worker, lk_warp *warp, const lk_ptx_function *function,
                         lk_frame *parent, uint32_t lanes);
void lk_call_function(const lk_step *step, lk_lane_group *path);
void lk_return(const lk_step *step, lk_lane_group *path);
void lk_exit(const lk_step *step, lk_lane_group *path);

/* builtins.c: runs printf, assert, malloc or free. False if `name` is none of them. */
bool lk_call_builtin(const lk_step *step, const lk_call *call, const char *name);

/* printf.c: formats one lane's call, and returns the number of arguments. */
int lk_device_printf(const lk_step *step, unsigned lane, uint64_t format, uint64_t arguments);
void lk_read_device_string(const lk_step *step, unsigned lane, uint64_t address, size_t limit,
                           lk_text *text);

/* barrier.c: lets the warp arrive if all its lanes wait, and opens what barriers it can. */
void lk_settle_barriers(lk_worker *worker, lk_warp *warp);

/* collective.c: completes the warp-wide operations whose lanes have all arrived. */
void lk_settle_rendezvous(lk_worker *worker, lk_warp *warp);

/* Completes the operation at once if it involves just the step's own lanes. */
bool lk_try_collective(const lk_step *step);

/* values.c */
void lk_run_scalar(const lk_step *step);
void lk_read_special(const lk_step *step); /* also the active mask and local addresses */

/* transfer.c and atomic.c */
void lk_load_param(const lk_step *step);
void lk_load(const lk_step *step);
void lk_store(const lk_step *step);
void lk_atomic(const lk_step *step);

/* asynchronous.c */
void lk_begin_copies(const lk_step *step);
void lk_group_copies(const lk_step *step);
void lk_phased_barrier(const lk_step *step);

/* After a barrier has emptied the bitmaps of shared memory: copies in flight are still writing. */
void lk_mark_flights(const lk_attempt *attempt, const lk_block *block);

/* lane_access.c: the generic address that each lane's memory operand names, or the first lane's. */
void lk_lane_addresses(const lk_step *step, uint64_t addresses[WARP_SIZE]);
uint64_t lk_first_address(const lk_step *step);

/* Loads or stores `size` bytes, a power of two, for each lane. They lie in `values` lane by lane.
 * A strong access, or a load of unwritten bytes, leaves its addresses in the worker. */
void lk_gather(const lk_step *step, unsigned size, unsigned char *values);
void lk_scatter(const lk_step *step, unsigned size, unsigned char *values);

/* strong.c: order and progress after a lane's strong access, and after that of all the step's
 * lanes. `seen` is a digest of what they read. */
void lk_after_strong_access(const lk_step *step, unsigned lane, uint64_t address, uint64_t before,
                            uint64_t after);
void lk_after_strong_read(const lk_step *step, uint64_t address, uint64_t seen);
void lk_fence(const lk_step *step);
