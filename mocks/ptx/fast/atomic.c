/* Operations whose results are not used wait in a backlog, so that the runner need not. */
#include "ptx/fast/atomic.h"

#include "ptx/fast/patterns.h"
#include "ptx/semantics/atomic.h"

#include <math.h>
#include <sched.h>
#include <time.h>

enum {
    BACKLOG_LANES = 1 << 16,
    BACKLOG_OPERATIONS = 1 << 12,
    SPINS_BEFORE_YIELD = 2000,
    DISPLACED_MICROSECONDS = 500
};

/* The operations of some threads, side by side. Operands and results are 64 bits if `wide`. */
typedef struct {
    const lk_op *op;
    bool global, wide;
    unsigned char *data;
    size_t count;
    const uint32_t *offsets;
    const void *operands[2];
    void *results; /* or NULL */
} updates;

typedef struct lk_backlog {
    size_t count, lanes;
    updates waiting[BACKLOG_OPERATIONS];
    uint32_t offsets[BACKLOG_LANES];
    uint64_t operands[BACKLOG_LANES];
} backlog;

SPECIALISED uint64_t word_at(const void *words, size_t i, unsigned bytes)
{
    return bytes == 8   ? ((const uint64_t *)words)[i]
           : bytes == 4 ? ((const uint32_t *)words)[i]
                        : ((const uint16_t *)words)[i];
}

/* A sum of zeros, or an ordinary one of terms too large to be flushed, is the host's. Returns how
 * many of the first operations were such. */
SPECIALISED size_t add_usually(unsigned type, updates all, size_t i)
{
    for (; type == TYPE_F32 && i < all.count; i++) {
        float *at = (float *)(all.data + all.offsets[i]);
        const float sum = *at + ((const float *)all.operands[0])[i];
        if (!(fabsf(sum) > 0x1p-90F) && (f32_bits(*at) | ((const uint32_t *)all.operands[0])[i]))
            break;
        *at = sum;
    }
    for (; type == TYPE_F64 && i < all.count; i++) {
        double *at = (double *)(all.data + all.offsets[i]);
        const double sum = *at + ((const double *)all.operands[0])[i];
        if (isnan(sum))
            break;
        *at = sum;
    }
    return i;
}

/* Returns how many changed memory, if the results are wanted. */
SPECIALISED size_t apply_as(const lk_op *op, bool wide, bool with_results, updates all)
{
    const unsigned bytes = type_bytes(op->type), width = wide ? 8 : 4;
    size_t changes = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!with_results && op->mode == MODE_ADD && bytes == width)
            i = add_usually(op->type, all, i);
        if (i == all.count)
            break;
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): so many were packed */
        unsigned char *at = all.data + all.offsets[i];
        const uint64_t old = word_at(at, 0, bytes), b = word_at(all.operands[0], i, width),
                       c = op->mode == MODE_CAS ? word_at(all.operands[1], i, width) : 0;
        const uint64_t value = lk_atomic_result(op, all.global, extend(old, op->type),
                                                extend(b, op->type), extend(c, op->type));
        lk_copy_word(at, &value, bytes);
        if (with_results) {
            memcpy((unsigned char *)all.results + i * width, &old, width);
            changes += ((value ^ old) & low_bits(8 * bytes)) != 0;
        }
    }
    return changes;
}

/* The usual operations have loops of their own. */
static size_t apply(const updates *all)
{
    const lk_op *op = all->op;
#define APPLY_IF(operation, kind, alike)                                                           \
    if (op->mode == (operation) && (op->type == (kind) || op->type == (alike)) &&                  \
        all->wide == (type_bytes(kind) == 8)) {                                                    \
        static const lk_op such = {.mode = (operation), .type = (kind)};                           \
        return all->results ? apply_as(&such, type_bytes(kind) == 8, true, *all)                   \
                            : apply_as(&such, type_bytes(kind) == 8, false, *all);                 \
    }
    APPLY_IF(MODE_ADD, TYPE_F32, TYPE_F32)
    APPLY_IF(MODE_ADD, TYPE_F64, TYPE_F64)
    APPLY_IF(MODE_ADD, TYPE_U32, TYPE_S32)
    APPLY_IF(MODE_ADD, TYPE_U64, TYPE_S64)
    APPLY_IF(MODE_MIN, TYPE_S32, TYPE_S32)
    APPLY_IF(MODE_MAX, TYPE_S32, TYPE_S32)
    APPLY_IF(MODE_CAS, TYPE_B32, TYPE_B32)
    APPLY_IF(MODE_CAS, TYPE_B64, TYPE_B64)
#undef APPLY_IF
    return apply_as(op, all->wide, all->results != NULL, *all);
}

static int64_t microseconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void give_way(lk_runner *runner)
{
    const int64_t before = microseconds();
    (void)sched_yield();
    runner->displaced += microseconds() - before > DISPLACED_MICROSECONDS;
}

static bool take_turn(lk_runner *runner, const void *arguments)
{
    (void)arguments;
    runner->gave_up |= runner->passed_turn;
    for (unsigned spins = 0; !runner->has_turn && !runner->gave_up; spins++) {
        runner->has_turn =
            atomic_load_explicit(&runner->team->turn, memory_order_acquire) == runner->batch_start;
        runner->gave_up |= atomic_load_explicit(&runner->attempt->abandoned, memory_order_relaxed);
        if (spins > SPINS_BEFORE_YIELD)
            give_way(runner);
    }
    backlog *late = runner->backlog;
    for (size_t i = 0; late && !runner->gave_up && i < late->count; i++)
        apply(&late->waiting[i]);
    if (late)
        late->count = late->lanes = 0;
    return !runner->gave_up;
}

void lk_take_turn(lk_runner *runner)
{
    take_turn(runner, NULL);
    if (runner->tape)
        lk_add_step(runner->tape, take_turn, "", 0, NULL, 0);
}

static void pass_turn(lk_runner *runner)
{
    atomic_store_explicit(&runner->team->turn, runner->batch_start + runner->team->batch,
                          memory_order_release);
    runner->has_turn = false;
}

static bool pass_turn_if_held(lk_runner *runner, const void *arguments)
{
    (void)arguments;
    runner->passed_turn |= runner->has_turn;
    if (runner->has_turn)
        pass_turn(runner);
    return true;
}

void lk_pass_turn_early(lk_runner *runner)
{
    if (runner->team->batch > 1 || runner->note->ahead & AHEAD_TURN || runner->frame->caller ||
        runner->frame->waiting_count)
        return;
    pass_turn_if_held(runner, NULL);
    if (runner->tape && runner->passed_turn) {
        runner->tape->has_effects = true;
        lk_add_step(runner->tape, pass_turn_if_held, "", 0, NULL, 0);
    }
}

void lk_end_batch(lk_runner *runner)
{
    if (!runner->passed_turn)
        lk_take_turn(runner);
    if (runner->has_turn)
        pass_turn(runner);
    runner->passed_turn = false;
}

/* Puts the active threads' words side by side. */
LK_WIDEST_VECTORS static void *pack(const lk_threads *active, const void *words, const int32_t *at,
                                    size_t width, void *packed)
{
    unsigned char *to = packed;
    EACH_LANE (warp, active->occupied) {
        const unsigned char *own = (const unsigned char *)words + at[warp];
        const uint32_t lanes = active->lanes[warp];
        if (lanes == UINT32_MAX) {
            lk_copy_short(to, own, WARP_SIZE * width);
            to += WARP_SIZE * width;
        }
        EACH_LANE (lane, lanes == UINT32_MAX ? 0 : lanes) {
            lk_copy_word(to, own + lane * width, width);
            to += width;
        }
    }
    return packed;
}

/* Whether the active threads are the first ones, so that their lanes lie side by side already. */
static bool are_packed(const lk_active *active)
{
    return active->full == active->threads.occupied && !(active->full & (active->full + 1));
}

static bool defer(lk_runner *runner, const lk_threads *active, updates all, const lk_value *operand)
{
    backlog *late = runner->backlog =
        lk_runner_part(runner, runner->backlog, sizeof *late, offsetof(backlog, waiting));
    if (!late || late->count == BACKLOG_OPERATIONS || late->lanes + all.count > BACKLOG_LANES)
        return false;
    all.offsets = pack(active, all.offsets, lk_warps_in_line[0], 4, late->offsets + late->lanes);
    all.operands[0] =
        pack(active, operand->lanes, operand->at, all.wide ? 8 : 4, late->operands + late->lanes);
    late->waiting[late->count++] = all;
    late->lanes += all.count;
    return true;
}

static void deliver(lk_runner *runner, const updates *all, size_t changes)
{
    const lk_op *op = all->op;
    const size_t width = all->wide ? 8 : 4;
    size_t failures = 0, at = 0;
    for (size_t i = 0; op->mode == MODE_CAS && i < all->count; i++)
        failures +=
            all->wide
                ? ((const uint64_t *)all->results)[i] != ((const uint64_t *)all->operands[0])[i]
                : ((const uint32_t *)all->results)[i] != ((const uint32_t *)all->operands[0])[i];
    runner->contended = failures > WARP_SIZE;
    if (changes)
        runner->polls = runner->idle_polls = 0;
    unsigned char *lanes = lk_open_result(runner, op, 0);
    if (are_packed(&runner->active)) {
        memcpy(lanes, all->results, all->count * width);
        return;
    }
    EACH_THREAD(&runner->active.threads, warp, lane)
    lk_copy_word(lanes + (warp * WARP_SIZE + lane) * width,
                 (const unsigned char *)all->results + at++ * width, width);
}

/* One instruction, with its list and its operands as the warps have them. */
typedef struct {
    updates all;
    const lk_active *active;
    lk_value operands[2];
} updating;

static bool run_updating(lk_runner *runner, const void *arguments)
{
    const updating *step = arguments;
    const lk_threads *active = &step->active->threads;
    const lk_op *op = step->all.op;
    uint64_t operands[2][LK_BLOCK_THREADS], results[LK_BLOCK_THREADS];
    uint32_t offsets[LK_BLOCK_THREADS];
    updates all = step->all;
    all.results = op->flags & FLAG_RESULT_UNUSED ? NULL : results;
    if (all.global && !runner->has_turn && !runner->gave_up) {
        if (!all.results && op->mode != MODE_CAS &&
            atomic_load_explicit(&runner->team->turn, memory_order_relaxed) !=
                runner->batch_start &&
            defer(runner, active, all, &step->operands[0]))
            return true;
        take_turn(runner, NULL);
    }
    if (runner->gave_up)
        return false;
    const bool packed = are_packed(step->active);
    all.offsets = packed ? all.offsets : pack(active, all.offsets, lk_warps_in_line[0], 4, offsets);
    for (unsigned i = 0; i < (op->mode == MODE_CAS ? 2U : 1U); i++) {
        const lk_value *value = &step->operands[i];
        all.operands[i] =
            packed && value->at == lk_warps_in_line[all.wide]
                ? value->lanes
                : pack(active, value->lanes, value->at, all.wide ? 8 : 4, operands[i]);
    }
    const size_t changes = apply(&all);
    if (all.results)
        deliver(runner, &all, changes);
    return true;
}

void lk_update_touch(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const lk_operand *sources = op->operand + op->results + 1;
    lk_pattern list = lk_as_list(runner, &touch->pattern, &runner->active.threads, runner->list);
    lk_tape *tape = runner->tape;
    if (tape)
        lk_tape_keep_list(tape, &list);
    const updating step = {
        {op, touch->area->region != NULL, sources[0].wide, touch->area->data + (int64_t)list.offset,
         runner->active.total, list.list, .results = NULL},
        tape ? lk_tape_keep_active(tape, &runner->active) : &runner->active,
        {*lanes_of(runner, sources[0]), *lanes_of(runner, sources[op->mode == MODE_CAS])}};
    if (tape)
        LK_ADD_STEP(tape, run_updating, step, {&step.all.data, touch->pattern.drift},
                    {&step.operands[0].lanes, drift_of_lanes(&step.operands[0])});
    if (run_updating(runner, &step) && step.all.global && !runner->partial)
        lk_pass_turn_early(runner);
}
