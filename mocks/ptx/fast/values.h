/* Registers and arithmetic on the fast path. */
#pragma once

#include "ptx/fast/runner.h"

static inline lk_value *value_at(const lk_runner *runner, int32_t at)
{
    return &runner->frame->values[at >> NARROW_SHIFT];
}

/* Whether threads that do not run the instruction still need the register's old value. */
static inline bool must_keep(const lk_runner *runner, lk_operand result)
{
    const uint32_t place = (uint32_t)result.at >> NARROW_SHIFT;
    return runner->partial ||
           (runner->frame->waiting_count && runner->frame->held[place / 64] >> place % 64 & 1);
}

static inline void set_uniform(lk_value *value, uint64_t base)
{
    value->shape = SHAPE_UNIFORM;
    value->base = base;
    value->slope[0] = value->slope[1] = value->slope[2] = 0;
    value->lanes = NULL;
}

static inline void set_varying(lk_value *value, const unsigned char *lanes, ptrdiff_t step,
                               bool borrowed)
{
    value->shape = SHAPE_VARYING;
    value->lanes = lanes;
    value->step = step;
    value->borrowed = borrowed;
}

static inline ptrdiff_t warp_bytes(bool wide)
{
    return wide ? WIDE_BYTES : NARROW_BYTES;
}

void lk_write_out(const lk_runner *runner, lk_value *value, bool wide);

/* The operand, with its lanes. */
static inline const lk_value *lanes_of(const lk_runner *runner, lk_operand operand)
{
    lk_value *value = value_at(runner, operand.at);
    if (!value->lanes)
        lk_write_out(runner, value, operand.wide);
    return value;
}

static inline const void *warp_lanes(const lk_value *value, unsigned warp)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): the value has been written out */
    return value->lanes + value->step * warp;
}

static inline uint64_t thread_value(const lk_value *value, bool wide, unsigned thread)
{
    const void *lanes = warp_lanes(value, thread / WARP_SIZE);
    return wide ? ((const uint64_t *)lanes)[thread % WARP_SIZE]
                : ((const uint32_t *)lanes)[thread % WARP_SIZE];
}

/* A result's own lanes, thread after thread, of which the caller writes just the active ones.
 * Sources must have been looked up before, since one may be the same register. */
unsigned char *lk_open_result(const lk_runner *runner, lk_operand result);

/* Gives the active threads a uniform or linear value. */
void lk_assign(lk_runner *runner, lk_operand result, uint64_t base, const int64_t slope[AXES]);

void lk_compute(lk_runner *runner, const lk_op *op);

/* The active threads for which a predicate is true, or is not. */
void lk_select_threads(const lk_runner *runner, int32_t predicate, bool wanted, lk_threads *out);

/* The least and greatest of slope . coordinates over the active box. False if the slopes are so
 * steep that 64 bits might overflow. */
static inline bool lk_linear_range(const lk_active *active, const int64_t slope[AXES], int64_t *low,
                                   int64_t *high)
{
    const uint64_t steepest = UINT64_C(1) << 44;
    int64_t least = 0, width = 0;
    for (unsigned axis = 0; axis < AXES; axis++) {
        if (!slope[axis])
            continue;
        if ((uint64_t)slope[axis] + steepest > 2 * steepest)
            return false;
        const int64_t across = slope[axis] * (active->count[axis] - 1);
        least += slope[axis] * active->first[axis] + (across < 0 ? across : 0);
        width += across < 0 ? -across : across;
    }
    *low = least;
    *high = least + width;
    return true;
}

/* linear.c: computes the instruction on its sources' few numbers, if its result has that form too.
 */
bool lk_compute_linear(const lk_runner *runner, const lk_op *op);
