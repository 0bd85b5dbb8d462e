/* Most groups of a launch do the same to their lanes, at addresses that move evenly from group to
 * group. A tape holds those steps of one group, without the interpreter's work between them, and
 * the limits within which another group takes the same branches and stays in the same buffers.
 *
 * Whatever changes lanes or memory while the runner has a tape must add a step, or spoil it. */
#pragma once

#include "ptx/fast/runner.h"

enum { MOST_DRIFTS = 64, MOST_JOINED_STEPS = 4 };

/* Returns whether the replay goes on. */
typedef bool lk_step_function(lk_runner *runner, const void *arguments);

typedef struct lk_tape_step {
    struct lk_tape_step *next, **link; /* the second leads to this one */
    lk_step_function *run;
    _Alignas(8) unsigned char arguments[];
} lk_tape_step;

/* What a number gains from one group to the next along each way, and the least and the most that
 * it may have gained since the recorded group. */
typedef struct {
    int64_t gain[WAYS];
    int64_t least, most;
} lk_drift_rule;

/* 64 bits among a step's arguments. */
typedef struct {
    const void *word;
    lk_drift drift;
} lk_drifting;

typedef struct lk_relocation {
    struct lk_relocation *next;
    void *word;
    uint64_t recorded;
    lk_drift drift;
} lk_relocation;

typedef struct lk_taped_mark {
    struct lk_taped_mark *next;
    lk_area *area;
    lk_use use;
    lk_pattern pattern;
    const lk_active *active;
} lk_taped_mark;

/* Groups, counted from the recorded one. */
typedef struct {
    int64_t first[WAYS];
    uint64_t count[WAYS];
} lk_group_box;

typedef struct lk_tape {
    struct lk_tape *next;
    lk_runner *runner;
    uint64_t place[WAYS + 1], active_id, instructions;
    int64_t period[WAYS]; /* it is for every so many groups, and counts distances in those */
    size_t bytes;
    bool is_spoiled, is_used;
    bool has_effects; /* that must not be had twice, so that the replay can no longer be dropped */
    lk_tape_step *steps, **end;
    lk_tape_step *latest[MOST_JOINED_STEPS]; /* the newest first; NULL before the first */
    lk_relocation *relocations;
    lk_taped_mark *marks;
    const lk_active *kept_active;
    lk_group_box unmarked[WAYS]; /* replayed, and growing along that way */
    unsigned drift_count;
    lk_drift_rule drifts[MOST_DRIFTS];
} lk_tape;

static inline void lk_spoil_tape(const lk_runner *runner)
{
    if (runner->tape)
        runner->tape->is_spoiled = true;
}

/* Gives the runner a tape for the group that is about to run; or none, without memory. */
void lk_start_tape(lk_runner *runner);

void lk_add_step(lk_tape *tape, lk_step_function *run, const void *arguments, size_t bytes,
                 const lk_drifting *words, size_t count);

/* (tape, function, its arguments as a variable, and an lk_drifting for some of their words) */
#define LK_ADD_STEP(tape, run, arguments, ...)                                                     \
    lk_add_step(tape, run, &(arguments), sizeof(arguments), (const lk_drifting[]){__VA_ARGS__},    \
                sizeof(const lk_drifting[]){__VA_ARGS__} / sizeof(lk_drifting))

/* Takes the latest steps out of the replay. Their arguments stay, and still drift. */
void lk_drop_steps(lk_tape *tape, unsigned count);

/* Before a step that holds data against what was recorded, and may end the replay. */
static inline void lk_tape_may_end(lk_tape *tape)
{
    tape->is_spoiled |= tape->has_effects;
}

/* Memory that lasts as long as the tape. Without any, the tape is spoiled: the first then returns
 * NULL, and the others leave what they were given where it is. */
void *lk_tape_take(lk_tape *tape, size_t bytes);
const void *lk_tape_keep(lk_tape *tape, const void *data, size_t bytes);
const lk_active *lk_tape_keep_active(lk_tape *tape, const lk_active *active);
void lk_tape_keep_list(lk_tape *tape, lk_pattern *pattern);

void lk_tape_mark(lk_tape *tape, lk_area *area, lk_use use, const lk_pattern *pattern,
                  const lk_active *active);

/* drift.c */

lk_drift lk_drift_of_digit(lk_tape *tape, unsigned digit);

/* Of a number's multiple. */
lk_drift lk_scale_drift(lk_tape *tape, lk_drift drift, uint64_t factor);

/* The tape is only for groups in which the number has gained so much. */
static inline void lk_limit_drift(lk_tape *tape, lk_drift drift, int64_t least, int64_t most)
{
    lk_drift_rule *rule = &tape->drifts[drift];
    if (!drift)
        return;
    rule->least = least > rule->least ? least : rule->least;
    rule->most = most < rule->most ? most : rule->most;
}

static inline void lk_pin(lk_tape *tape, lk_drift drift)
{
    lk_limit_drift(tape, drift, 0, 0);
}

/* The tape is only for groups in which two registers have gained the same. */
void lk_pin_difference(lk_tape *tape, lk_drift a, lk_drift b, bool wide);

/* The instruction's sources from this one on, as far as they are uniform or linear. */
void lk_pin_sources(lk_tape *tape, const lk_op *op, unsigned first);

/* The drift of a linear access by an address with this one. */
lk_drift lk_drift_of_access(lk_tape *tape, const lk_touch *touch, lk_drift drift);

static inline uint64_t lk_drift_by(const lk_drift_rule *rule, const int64_t distance[WAYS])
{
    uint64_t shift = 0;
    for (unsigned way = 0; way < WAYS; way++)
        shift += (uint64_t)rule->gain[way] * (uint64_t)distance[way];
    return shift;
}

/* lk_compute_on_lines, for a runner with a tape. */
bool lk_compute_drifting(const lk_runner *runner, const lk_op *op);

/* Of an instruction's folded result, from its sources as lk_peek gives them. */
lk_drift lk_drift_of_fold(const lk_runner *runner, const lk_op *op, const lk_value *sources);

/* After lk_divide_line or lk_fold_quotient. */
void lk_follow_quotient(const lk_runner *runner, const lk_op *op, const lk_value *line,
                        int64_t divisor);
