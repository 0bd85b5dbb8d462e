/* Registers on the fast path. */
#pragma once

#include "ptx/fast/tape.h"

static inline lk_value *value_at(const lk_runner *runner, int32_t at)
{
    return &runner->frame->values[at >> NARROW_SHIFT];
}

/* Whether threads that wait elsewhere will read the register. */
static inline bool is_held(const lk_runner *runner, int32_t at)
{
    const uint32_t place = (uint32_t)at >> NARROW_SHIFT;
    return runner->frame->waiting_count && runner->frame->held[place / 64] >> place % 64 & 1;
}

/* Whether threads that do not run the instruction still need the register's old value. */
static inline bool must_keep(const lk_runner *runner, lk_operand result)
{
    return runner->partial || is_held(runner, result.at);
}

/* Whether no thread needs a source after this instruction. */
static inline bool is_spare(const lk_runner *runner, const lk_op *op, unsigned source)
{
    const int32_t at = op->operand[op->results + source].at;
    return runner->note->dying >> source & 1 && at >= 0 && !is_held(runner, at);
}

/* Whether a tape may have as lanes a result that is uniform in this group. */
static inline bool lk_may_widen(const lk_runner *runner)
{
    return runner->tape && runner->note->may_widen && !(runner->lessons & LESSON_UNSET);
}

static inline void set_uniform(lk_value *value, uint64_t base)
{
    value->shape = SHAPE_UNIFORM;
    value->drift = 0;
    value->base = base;
    value->slope[0] = value->slope[1] = value->slope[2] = 0;
    value->lanes = NULL;
}

static inline void set_lanes(lk_value *value, const unsigned char *lanes, const int32_t *at,
                             uint32_t warps)
{
    value->lanes = lanes;
    value->at = at;
    value->warps = warps;
    value->loan = LOAN_NONE;
}

static inline void set_varying(lk_value *value, const unsigned char *lanes, const int32_t *at,
                               uint32_t warps)
{
    value->shape = SHAPE_VARYING;
    value->drift = 0;
    set_lanes(value, lanes, at, warps);
}

static inline void set_folded(lk_value *value, lk_drift drift)
{
    value->shape = SHAPE_FOLDED;
    value->drift = drift;
    value->lanes = NULL;
}

/* Whether it is the same in all the groups of the runner's tape, but for its drift. */
static inline bool is_foldable(const lk_value *value)
{
    return value->shape != SHAPE_VARYING && value->shape != SHAPE_LISTED;
}

static inline bool is_fixed(const lk_value *value)
{
    return is_foldable(value) && !value->drift;
}

/* Of the address of a register's lanes. */
static inline lk_drift drift_of_lanes(const lk_value *value)
{
    return value->loan ? value->drift : 0;
}

static inline size_t warp_bytes(bool wide)
{
    return wide ? WIDE_BYTES : NARROW_BYTES;
}

static inline uint32_t all_warps(const lk_runner *runner)
{
    return (uint32_t)low_bits(runner->tiling->warps);
}

/* Where a register's own lanes lie, thread after thread; or its list. */
static inline unsigned char *own_lanes(const lk_value *value)
{
    return value->room + WIDE_BYTES;
}

/* The instructions that were put off for SHAPE_PRODUCT. The second adds the line, or is NULL. */
typedef struct {
    const lk_op *multiplication, *addition;
    uint64_t factor;
} lk_product;

static inline lk_product *product_in(const lk_value *value)
{
    return (lk_product *)value->room;
}

/* Computes these warps, to lanes that lie in line. */
static inline void lk_compute_warps(const lk_vector_call *call, uint32_t warps, void *result)
{
    lk_strides strides = call->strides;
    strides.warps = warps;
    if (warps)
        call->function(result, call->sources[0], call->sources[1], call->sources[2], &strides);
}

void lk_tape_vector(lk_tape *tape, lk_vector_call call);

static inline void lk_call_vector(const lk_runner *runner, const lk_vector_call *call)
{
    call->function(call->result, call->sources[0], call->sources[1], call->sources[2],
                   &call->strides);
    if (runner->tape)
        lk_tape_vector(runner->tape, *call);
}

static inline void lk_finish_pending(lk_runner *runner)
{
    if (runner->pending.function)
        lk_call_vector(runner, &runner->pending);
    runner->pending.function = NULL;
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

typedef struct {
    _Alignas(64) unsigned char bytes[LK_BLOCK_THREADS * sizeof(uint64_t)];
} lk_lane_room;

/* A copy of a foldable operand, with lanes that are for this group only and not for a step. */
lk_value lk_peek(const lk_runner *runner, lk_operand operand, lk_lane_room *room);

static inline const void *warp_lanes(const lk_value *value, unsigned warp)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.Null*): the value has been written out */
    return value->lanes + value->at[warp];
}

static inline uint64_t thread_value(const lk_value *value, bool wide, unsigned thread)
{
    const void *lanes = warp_lanes(value, thread / WARP_SIZE);
    return wide ? ((const uint64_t *)lanes)[thread % WARP_SIZE]
                : ((const uint32_t *)lanes)[thread % WARP_SIZE];
}

/* A result's own lanes, of which the caller writes the active ones, and others only if they need
 * not be kept. Sources must have been looked up before, and be read after, since one may be the
 * same register. */
unsigned char *lk_open_result(const lk_runner *runner, const lk_op *op, unsigned result);
unsigned char *lk_open_register(const lk_runner *runner, lk_operand result, bool keeps);

/* These give the active threads a uniform value, a linear one, lanes that lie in the runner's
 * scratch, or a predicate that is true for some. */
void lk_assign(lk_runner *runner, lk_operand result, uint64_t value);
void lk_assign_line(lk_runner *runner, lk_operand result, uint64_t base, const int64_t slope[AXES],
                    lk_drift drift);
void lk_assign_lanes(const lk_runner *runner, lk_operand result, const int32_t *at);
void lk_assign_mask(const lk_runner *runner, lk_operand result, const lk_threads *mask);

/* As lk_assign_lanes, for some of the active warps and lanes that lie anywhere. */
void lk_blend_in(const lk_runner *runner, lk_operand result, const unsigned char *lanes,
                 const int32_t *at, uint32_t warps);

/* Puts these warps' lanes in line, which may be where they lie or after that. */
void lk_line_up(const lk_runner *runner, const lk_value *value, bool wide, uint32_t warps,
                unsigned char *to);

/* The lanes for which a predicate is true, in `spare` or elsewhere. Only the active threads' are
 * right, and `occupied` is not. */
const lk_threads *lk_mask_of(const lk_runner *runner, int32_t predicate, lk_threads *spare);

/* Those of `threads` whose value is among `count` from `first` on. */
lk_threads lk_threads_within(const lk_threads *threads, const lk_value *value, bool wide,
                             uint64_t first, uint64_t count);

/* The least and greatest of slope . coordinates over the active box. False if the slopes are so
 * steep that 64 bits might overflow. */
SPECIALISED bool lk_slope_range(const lk_active *active, int64_t x, int64_t y, int64_t z,
                                int64_t *low, int64_t *high)
{
    const uint64_t steepest = UINT64_C(1) << 44;
    if ((((uint64_t)x + steepest) | ((uint64_t)y + steepest) | ((uint64_t)z + steepest)) >=
        2 * steepest)
        return false;
    const int64_t start = x * active->first[0] + y * active->first[1] + z * active->first[2];
    x *= active->count[0] - 1;
    y *= active->count[1] - 1;
    z *= active->count[2] - 1;
    const int64_t down = (x < 0 ? x : 0) + (y < 0 ? y : 0) + (z < 0 ? z : 0);
    *low = start + down;
    *high = start + x + y + z - down;
    return true;
}

/* The range of many warps' words, kept as that of each lane of a vector until the end. */
enum { RANGE_LANES = WARP_SIZE / 4 };

static inline void lk_widen_range(const uint32_t words[WARP_SIZE], uint32_t low[RANGE_LANES],
                                  uint32_t high[RANGE_LANES])
{
    for (unsigned first = 0; first < WARP_SIZE; first += RANGE_LANES) {
        _Pragma("GCC unroll 1") LK_INDEPENDENT for (unsigned i = 0; i < RANGE_LANES; i++)
        {
            low[i] = words[first + i] < low[i] ? words[first + i] : low[i];
            high[i] = words[first + i] > high[i] ? words[first + i] : high[i];
        }
    }
}

static inline void lk_end_range(const uint32_t low[RANGE_LANES], const uint32_t high[RANGE_LANES],
                                uint32_t range[2])
{
    range[0] = UINT32_MAX;
    range[1] = 0;
    for (unsigned i = 0; i < RANGE_LANES; i++) {
        range[0] = low[i] < range[0] ? low[i] : range[0];
        range[1] = high[i] > range[1] ? high[i] : range[1];
    }
}
