#include "ptx/fast/alike.h"

#include "ptx/fast/doubts.h"
#include "ptx/fast/patterns.h"

/* Places that share a slot only make values seem to differ. */
enum { SLOTS = 4093 };

typedef struct {
    lk_value value;
    const lk_threads *threads;
    const uint32_t *slots; /* by thread */
    bool wide;
} comparing;

SPECIALISED bool are_alike(comparing step, size_t bytes)
{
    uint64_t last[SLOTS], differences = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        EACH_LANE (warp, step.threads->occupied) {
            const unsigned char *values = warp_lanes(&step.value, warp);
            EACH_LANE (lane, step.threads->lanes[warp]) {
                const uint64_t value = lk_word_at(values + bytes * lane, bytes);
                uint64_t *slot = &last[step.slots[warp * WARP_SIZE + lane]];
                if (pass == 0)
                    *slot = value;
                else
                    differences |= *slot ^ value;
            }
        }
    }
    return !differences;
}

static bool run_comparing(lk_runner *runner, const void *arguments)
{
    const comparing *step = arguments;
    (void)runner;
    return step->wide ? are_alike(*step, 8) : are_alike(*step, 4);
}

/* Returns whether any threads share one. They need not, unless they fill their box. */
LK_WIDEST_VECTORS static bool find_slots(const lk_runner *runner, const lk_pattern *pattern,
                                         uint32_t *slots)
{
    const lk_threads *threads = &runner->active.threads;
    const unsigned shift = first_lane(pattern->size);
    const uint32_t *list = lk_as_list(runner, pattern, threads, slots).list;
    EACH_LANE (warp, threads->occupied) {
        const size_t first = (size_t)warp * WARP_SIZE;
        ALL_LANES (lane)
            slots[first + lane] = (list[first + lane] >> shift) % SLOTS;
    }
    if (runner->active.fills_box)
        return true;
    bool taken[SLOTS] = {false};
    EACH_THREAD(threads, warp, lane)
    {
        bool *slot = &taken[slots[warp * WARP_SIZE + lane]];
        if (*slot)
            return true;
        *slot = true;
    }
    return false;
}

bool lk_check_alike(lk_runner *runner, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    const lk_operand source = op->operand[1];
    if (op->elements > 1 || op->flags & FLAG_STRONG || runner->note->is_copy ||
        lk_doubt_in(runner, source))
        return false;
    uint32_t slots[LK_BLOCK_THREADS];
    if (!find_slots(runner, &touch->pattern, slots))
        return false;
    if (runner->skips && source.at >= 0 && op->space == SPACE_GLOBAL)
        return lk_learn(runner, LESSON_NO_REHEARSAL); /* it has not computed the values */
    lk_finish_pending(runner);
    if (value_at(runner, source.at)->shape == SHAPE_UNIFORM)
        return true;
    comparing step = {*lanes_of(runner, source), &runner->active.threads, slots, source.wide};
    if (!run_comparing(runner, &step))
        return false;
    if (runner->tape && !is_foldable(&step.value)) {
        step.threads = &lk_tape_keep_active(runner->tape, &runner->active)->threads;
        step.slots =
            lk_tape_keep(runner->tape, slots, (size_t)runner->tiling->warps * NARROW_BYTES);
        lk_tape_may_end(runner->tape);
        LK_ADD_STEP(runner->tape, run_comparing, step,
                    {&step.value.lanes, drift_of_lanes(&step.value)});
    }
    return true;
}

lk_active lk_one_of_each(const lk_active *active, const lk_pattern *pattern)
{
    lk_active some = *active;
    some.id = ~active->id;
    for (unsigned axis = 0; axis < AXES; axis++)
        some.count[axis] = pattern->slope[axis] ? some.count[axis] : 1;
    return some;
}
