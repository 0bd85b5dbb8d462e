#include "ptx/fast/rounds.h"

#include "ptx/fast/compute.h"

enum { MOST_PUT_OFF = 8, KNOWN_STATES = 8 };

/* The live registers at a division, each as base + factor * index. */
typedef struct {
    const lk_op *division;
    const lk_live_list *live;
    struct {
        uint64_t base, factor;
    } values[MOST_SAVED];
} round_state;

typedef struct put_off {
    struct put_off *next;
    lk_round round;
    round_state state;
} put_off;

typedef struct lk_rounds {
    put_off *oldest, *running, *spare;
    unsigned count;
    uint64_t last_id;
    round_state known[KNOWN_STATES]; /* by their ids */
} rounds;

static bool same_states(const round_state *a, const round_state *b)
{
    return a->division == b->division &&
           memcmp(a->values, b->values, a->live->count * sizeof *a->values) == 0;
}

/* Threads, by the index that they have in the running round. */
typedef struct {
    uint64_t first, count, distance, spent;
    round_state state;
} putting_off;

static bool run_putting_off(lk_runner *runner, const void *arguments)
{
    const putting_off *step = arguments;
    const lk_round round = {
        step->first + step->distance, step->first + step->distance + step->count,
        runner->round.shift + step->distance, runner->round.spent + step->spent, 0};
    rounds *all = runner->rounds;
    put_off **link = &all->oldest;
    for (; *link; link = &(*link)->next) {
        lk_round *known = &(*link)->round;
        if (known->shift == round.shift &&
            (known->end == round.first || known->first == round.end) &&
            same_states(&(*link)->state, &step->state)) {
            known->first = round.first < known->first ? round.first : known->first;
            known->end = round.end > known->end ? round.end : known->end;
            known->spent = round.spent > known->spent ? round.spent : known->spent;
            return true;
        }
    }
    put_off *added = all->spare ? all->spare : lk_runner_take(runner, sizeof *added, false);
    if (!added)
        return false;
    all->spare = all->spare ? added->next : NULL;
    *added = (put_off){NULL, round, step->state};
    *link = added;
    all->count++;
    return true;
}

static unsigned digit_of_index(const lk_runner *runner)
{
    return runner->tiling->dimensions[0].digit;
}

static bool follows_index(const lk_runner *runner, const lk_value *value)
{
    const int64_t *gain = runner->tiling->gain[digit_of_index(runner)];
    bool follows = value->shape <= SHAPE_LINEAR;
    for (unsigned axis = 0; axis < AXES; axis++)
        follows &= (uint64_t)value->slope[axis] == (uint64_t)value->slope[0] * (uint64_t)gain[axis];
    return follows;
}

static bool may_put_off(const lk_runner *runner, const lk_op *op)
{
    return runner->tiling->flat_threads && lk_may_run_apart(runner) && !op->guard &&
           !(runner->lessons & (LESSON_SAME_GROUPS | LESSON_CELLS)) && !runner->part_depth &&
           !runner->frame->function->code.frame_bytes && (!runner->skips || runner->note->steers);
}

/* Gives how far the dividend has come from the index. That is worth new groups if it is a whole
 * grid or more and out of step with the rows, or if threads that wait have other rounds to go. */
static bool find_distance(const lk_runner *runner, lk_operand operand, uint64_t *distance)
{
    const lk_tiling *tiling = runner->tiling;
    const lk_value *dividend = value_at(runner, operand.at);
    lk_range range;
    if (dividend->slope[0] != 1 || !follows_index(runner, dividend) ||
        !lk_range_of(runner, dividend, operand.wide, true, &range) || range.high >= INT32_MAX)
        return false;
    const int64_t gone = (int64_t)range.base - runner->origin[digit_of_index(runner)];
    *distance = (uint64_t)gone;
    return gone == 0 ? is_held(runner, operand.at)
                     : gone >= tiling->flat_threads &&
                           gone % tiling->dimensions[tiling->dimension_count - 1].unit;
}

static uint64_t index_of(const lk_runner *runner, unsigned thread)
{
    const int64_t *gain = runner->tiling->gain[digit_of_index(runner)];
    const lk_pattern index = {runner->origin[digit_of_index(runner)],
                              .slope = {gain[0], gain[1], gain[2]}};
    return lk_offset_of(runner, &index, thread);
}

/* Returns whether all the registers follow the index. */
static bool describe_registers(const lk_runner *runner, uint64_t distance, round_state *state)
{
    const uint64_t index = runner->origin[digit_of_index(runner)] + distance;
    for (unsigned i = 0; i < state->live->count; i++) {
        const lk_value *value = &runner->frame->values[state->live->places[i]];
        if (!follows_index(runner, value))
            return false;
        state->values[i].factor = (uint64_t)value->slope[0];
        state->values[i].base = (value->base - state->values[i].factor * index) &
                                low_bits(state->live->wide >> i & 1 ? 64 : 32);
    }
    return true;
}

static void record(const lk_runner *runner, const putting_off *step)
{
    lk_tape *tape = runner->tape;
    const lk_live_list *live = step->state.live;
    const lk_drift of_index = lk_drift_of_digit(tape, digit_of_index(runner));
    for (unsigned i = 0; i < live->count; i++)
        lk_pin_difference(tape, runner->frame->values[live->places[i]].drift,
                          lk_scale_drift(tape, of_index, step->state.values[i].factor), true);
    lk_limit_drift(tape, of_index, INT64_MIN,
                   INT32_MAX - (int64_t)(step->first + step->distance + step->count));
    LK_ADD_STEP(tape, run_putting_off, *step, {&step->first, of_index});
    tape->has_effects = true;
}

bool lk_put_off(lk_runner *runner, const lk_op *division)
{
    const lk_active *active = &runner->active;
    putting_off step;
    if (!may_put_off(runner, division) ||
        !find_distance(runner, division->operand[1], &step.distance))
        return false;
    step.first = index_of(runner, first_thread(&active->threads));
    step.count = active->total;
    step.spent = runner->spent;
    step.state.division = division;
    step.state.live = lk_live_before(runner, division);
    if (index_of(runner, last_thread(&active->threads)) + 1 - step.first != step.count ||
        !step.state.live || !describe_registers(runner, step.distance, &step.state))
        return false;
    runner->rounds = lk_runner_part(runner, runner->rounds, sizeof(rounds), sizeof(rounds));
    if (!runner->rounds || runner->rounds->count >= MOST_PUT_OFF)
        return false;
    if (runner->tape)
        record(runner, &step);
    return run_putting_off(runner, &step);
}

/* Rounds that start alike share their tapes. */
static uint64_t id_of(rounds *all, const round_state *state)
{
    for (uint64_t id = all->last_id; id > 0 && id + KNOWN_STATES > all->last_id; id--)
        if (same_states(&all->known[id % KNOWN_STATES], state))
            return id;
    all->known[++all->last_id % KNOWN_STATES] = *state;
    return all->last_id;
}

bool lk_take_round(lk_runner *runner)
{
    rounds *all = runner->rounds;
    if (!all || !all->oldest)
        return false;
    if (all->running) {
        all->running->next = all->spare;
        all->spare = all->running;
    }
    all->running = all->oldest;
    all->oldest = all->oldest->next;
    all->count--;
    runner->round = all->running->round;
    runner->round.id = id_of(all, &all->running->state);
    runner->batch_start = lk_group_with(runner->tiling, runner->round.first);
    runner->batch_end = lk_group_with(runner->tiling, runner->round.end - 1) + 1;
    return true;
}

const lk_op *lk_restore_round(lk_runner *runner)
{
    const round_state *state = &runner->rounds->running->state;
    const unsigned digit = digit_of_index(runner);
    for (unsigned i = 0; i < state->live->count; i++) {
        const uint64_t factor = state->values[i].factor;
        lk_value *value = &runner->frame->values[state->live->places[i]];
        set_uniform(value, state->values[i].base + factor * runner->origin[digit]);
        value->shape = factor ? SHAPE_LINEAR : SHAPE_UNIFORM;
        for (unsigned axis = 0; axis < AXES; axis++)
            value->slope[axis] = (int64_t)(factor * (uint64_t)runner->tiling->gain[digit][axis]);
        if (runner->tape)
            value->drift =
                lk_scale_drift(runner->tape, lk_drift_of_digit(runner->tape, digit), factor);
    }
    return state->division;
}
