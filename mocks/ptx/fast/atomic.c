/* Atomic operations. Those whose results are not used wait in a list, so that host threads can run
 * their blocks side by side and still leave the sums that one would. */
#include "ptx/fast/access.h"
#include "ptx/semantics/formats.h"

#include <math.h>
#include <sched.h>

enum { DEFERRED_LANES = 1 << 16, DEFERRED_OPERATIONS = 1 << 12, SPINS_BEFORE_YIELD = 200 };

static uint64_t update(const lk_op *op, bool global, unsigned char *data, uint64_t operand)
{
    const unsigned bytes = type_bytes(op->type);
    uint64_t old = 0;
    lk_copy_word(&old, data, bytes);
    const uint64_t value =
        lk_atomic_result(op, global, extend(old, op->type), extend(operand, op->type), 0);
    lk_copy_word(data, &value, bytes);
    return old;
}

/* A sum that is an ordinary number, of terms too large to be flushed, is the host's. */
SPECIALISED void add_all(const lk_op *op, unsigned type, bool global, unsigned char *data,
                         const uint32_t *offsets, const void *values, bool wide, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned char *at = data + offsets[i];
        const uint64_t value = wide ? ((const uint64_t *)values)[i] : ((const uint32_t *)values)[i];
        const float single = type == TYPE_F32 ? *(float *)at + f32_from_bits(value) : 0;
        const double twice = type == TYPE_F64 ? *(double *)at + f64_from_bits(value) : 0;
        if (type == TYPE_U32)
            *(uint32_t *)at += (uint32_t)value;
        else if (type == TYPE_F32 && fabsf(single) > 0x1p-90F)
            *(float *)at = single;
        else if (type == TYPE_F64 && !isnan(twice))
            *(double *)at = twice;
        else
            update(op, global, at, value);
    }
}

static void apply(const lk_op *op, bool global, unsigned char *data, const uint32_t *offsets,
                  const void *values, size_t count)
{
    const bool adds = op->mode == MODE_ADD, wide = op->operand[op->results + 1].wide;
    if (adds && !wide && (op->type == TYPE_U32 || op->type == TYPE_S32))
        add_all(op, TYPE_U32, global, data, offsets, values, false, count);
    else if (adds && !wide && op->type == TYPE_F32)
        add_all(op, TYPE_F32, global, data, offsets, values, false, count);
    else if (adds && wide && op->type == TYPE_F64)
        add_all(op, TYPE_F64, global, data, offsets, values, true, count);
    else
        add_all(op, TYPE_NONE, global, data, offsets, values, wide, count);
}

static void take_turn(lk_runner *runner)
{
    for (unsigned spins = 0; !runner->has_turn && !runner->gave_up; spins++) {
        runner->has_turn = atomic_load(&runner->team->turn) == runner->batch_start;
        runner->gave_up |= atomic_load_explicit(&runner->attempt->abandoned, memory_order_relaxed);
        if (spins > SPINS_BEFORE_YIELD)
            (void)sched_yield();
    }
    size_t done = 0;
    for (const lk_deferred *each = runner->deferred;
         !runner->gave_up && each < runner->deferred + runner->deferred_count;
         done += each++->count)
        apply(each->op, true, each->data, runner->deferred_offsets + done,
              runner->deferred_values + done, each->count);
    runner->deferred_count = runner->deferred_lanes = 0;
}

void lk_end_batch(lk_runner *runner, uint64_t end)
{
    take_turn(runner);
    if (runner->has_turn)
        atomic_store(&runner->team->turn, end);
    runner->has_turn = false;
}

static bool has_room(lk_runner *runner)
{
    if (!runner->deferred) {
        runner->deferred =
            lk_runner_take(runner, DEFERRED_OPERATIONS * sizeof *runner->deferred, false);
        runner->deferred_offsets =
            lk_runner_take(runner, DEFERRED_LANES * sizeof *runner->deferred_offsets, false);
        runner->deferred_values =
            lk_runner_take(runner, DEFERRED_LANES * sizeof *runner->deferred_values, false);
    }
    return !runner->gave_up && runner->deferred_count < DEFERRED_OPERATIONS &&
           runner->deferred_lanes + LK_BLOCK_THREADS <= DEFERRED_LANES;
}

/* Puts the active threads' offsets and operands side by side, and returns how many there are. */
static size_t pack(const lk_runner *runner, const lk_pattern *pattern, const lk_value *operand,
                   bool wide, uint32_t *offsets, unsigned char *values)
{
    const size_t width = wide ? 8 : 4;
    size_t count = 0;
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t lanes = runner->active.threads.lanes[warp];
        const unsigned char *own = warp_lanes(operand, warp);
        if (lanes == UINT32_MAX) {
            memcpy(offsets + count, pattern->list + warp * WARP_SIZE, NARROW_BYTES);
            lk_copy_short(values + count * width, own, WARP_SIZE * width);
            count += WARP_SIZE;
        }
        EACH_LANE (lane, lanes == UINT32_MAX ? 0 : lanes) {
            offsets[count] = pattern->list[warp * WARP_SIZE + lane];
            lk_copy_word(values + count++ * width, own + lane * width, width);
        }
    }
    return count;
}

static void update_with_results(lk_runner *runner, const lk_op *op, bool global,
                                unsigned char *data, const uint32_t *list)
{
    const lk_value operand = *lanes_of(runner, op->operand[2]);
    unsigned char *results = lk_open_result(runner, op->operand[0]);
    const size_t width = op->operand[0].wide ? 8 : 4;
    EACH_LANE (warp, runner->active.threads.occupied) {
        EACH_LANE (lane, runner->active.threads.lanes[warp]) {
            const unsigned thread = warp * WARP_SIZE + lane;
            const uint64_t old = update(op, global, data + list[thread],
                                        thread_value(&operand, op->operand[2].wide, thread));
            lk_copy_word(results + thread * width, &old, width);
        }
    }
}

void lk_update_pattern(lk_runner *runner, const lk_op *op, const lk_area *area,
                       const lk_pattern *pattern)
{
    const lk_operand source = op->operand[op->results + 1];
    const bool global = area->region != NULL, unused = op->flags & FLAG_RESULT_UNUSED;
    unsigned char *data = area->data + pattern->offset;
    runner->gave_up |= op->elements > 1;
    if (global && !runner->has_turn && unused &&
        atomic_load(&runner->team->turn) != runner->batch_start && has_room(runner)) {
        const size_t count =
            pack(runner, pattern, lanes_of(runner, source), source.wide,
                 runner->deferred_offsets + runner->deferred_lanes,
                 (unsigned char *)(runner->deferred_values + runner->deferred_lanes));
        runner->deferred[runner->deferred_count++] = (lk_deferred){op, data, count};
        runner->deferred_lanes += count;
        return;
    }
    if (global && !runner->has_turn)
        take_turn(runner);
    if (runner->gave_up)
        return;
    const lk_value *operand = lanes_of(runner, source);
    uint32_t offsets[LK_BLOCK_THREADS];
    if (!unused)
        update_with_results(runner, op, global, data, pattern->list);
    else if (runner->active.whole && operand->step == warp_bytes(source.wide))
        apply(op, global, data, pattern->list, operand->lanes, runner->threads);
    else
        apply(op, global, data, offsets, runner->scratch,
              pack(runner, pattern, operand, source.wide, offsets, runner->scratch));
}
