/* Observers see each instruction of a launch, and change nothing.
 *
 * A launch may be tried several times, on several host threads. Each thread of each try has a state
 * of its own for each observer, and only the states of the try that stands are collected. So what
 * is added up in `collect` is counted once, and does not depend on the number of threads.
 *
 * The kernel's module must have been given to lk_module_keep_in_place. */
#pragma once

#include "ptx/execute/step.h"

typedef struct lk_observer {
    const struct lk_observer *next; /* of the same launch */
    void *context;

    /* The state starts as zeros, but for what the optional `start` sets. It is dropped without
     * notice, so any further memory comes from `arena`, which lasts as long. */
    size_t state_bytes;
    void (*start)(void *context, void *state, lk_arena *arena);

    /* Each is optional. So many threads have `reached` an instruction, and its guard lets `running`
     * of them, perhaps none, run it. False without memory. */
    bool (*count)(void *state, const lk_ptx_function *function, const lk_op *op, uint32_t reached,
                  uint32_t running);

    /* After `count`, for a selp without a guard: so many of them take its first source. */
    void (*count_selection)(void *state, const lk_op *op, uint32_t selecting);

    /* Some lanes of a warp are about to run an instruction: see read_lane and lk_lane_addresses. */
    void (*before)(void *state, const lk_step *step);

    /* Its results are in their registers, which may be those of its sources. Not for kinds from
     * OP_BRANCH on, nor after a fault. */
    void (*after)(void *state, const lk_step *step);

    /* Optional. On the launching thread, for each state in turn. A host thread runs its blocks in
     * rising order, but any thread may have any block. */
    void (*collect)(void *context, void *state);
} lk_observer;

/* Its predicate is operand 3. */
static inline bool lk_is_selection(const lk_op *op)
{
    return op->flow == FLOW_MOVED && !op->guard && op->sources == 3 &&
           op->operand[3].type == TYPE_PRED;
}

/* ---- For the executor ---- */

/* An observer on one host thread. */
typedef struct lk_observation {
    struct lk_observation *next;
    const lk_observer *observer;
    void *state;
} lk_observation;

/* Sets *out to NULL if this try of the launch is not observed. False without memory. */
bool lk_observations_start(const lk_attempt *attempt, lk_arena *arena, lk_observation **out);

/* The instruction's guard, or the predicate of a selection, holds for `holding` of the threads that
 * have reached it. False without memory. */
static inline bool lk_observations_count(const lk_observation *first,
                                         const lk_ptx_function *function, const lk_op *op,
                                         uint32_t reached, uint32_t holding)
{
    for (const lk_observation *each = first; each; each = each->next) {
        const lk_observer *observer = each->observer;
        if (observer->count &&
            !observer->count(each->state, function, op, reached, op->guard ? holding : reached))
            return false;
        if (observer->count_selection && lk_is_selection(op))
            observer->count_selection(each->state, op, holding);
    }
    return true;
}

void lk_observations_collect(const lk_observation *first);

/* Whether the launch has observers that need more than counts, which the fast path cannot serve. */
bool lk_observers_need_lanes(const lk_ptx_launch *launch);
