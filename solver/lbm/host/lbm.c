/* The life of a solver: creating, stepping, reading forces and destroying it. */
#include "front.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

lk_status lk_lbm_begin(const lk_lbm_case *setup, lk_lbm **out, lk_error *err)
{
    LK_TRY(lk_lbm_case_check(setup, err));
    *out = calloc(1, sizeof **out);
    if (!*out)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a solver");
    (*out)->setup = *setup;
    return LK_OK;
}

lk_status lk_lbm_publish(lk_lbm *lbm, lk_status status, lk_lbm **out)
{
    if (status == LK_OK)
        *out = lbm;
    else
        lk_lbm_destroy(lbm);
    return status;
}

lk_status lk_lbm_create_with(const lk_lbm_case *setup, lk_lbm_engine_maker *make, lk_lbm **out,
                             lk_error *err)
{
    *out = NULL;
    lk_lbm *lbm = NULL;
    LK_TRY(lk_lbm_begin(setup, &lbm, err));
    return lk_lbm_publish(lbm, make(&lbm->setup, &lbm->engine, err), out);
}

void lk_lbm_destroy(lk_lbm *lbm)
{
    if (lbm && lbm->engine)
        lbm->engine->destroy(lbm->engine);
    free(lbm);
}

const lk_lbm_case *lk_lbm_case_of(const lk_lbm *lbm)
{
    return &lbm->setup;
}

const lk_lbm_engine *lk_lbm_engine_of(const lk_lbm *lbm)
{
    return lbm->engine;
}

uint64_t lk_lbm_step_count(const lk_lbm *lbm)
{
    return lbm->engine->clock;
}

lk_status lk_lbm_usable(const lk_lbm *lbm, bool may_be_empty, lk_error *err)
{
    if (lbm->condition == LBM_DAMAGED)
        return lk_fail(err, LK_ERR_STATE,
                       "a failure after step %" PRIu64 " damaged the solver; destroy it",
                       lbm->engine->clock);
    if (lbm->condition == LBM_EMPTY && !may_be_empty)
        return lk_fail(err, LK_ERR_STATE,
                       "the solver has no state: initialize or restore it first");
    return LK_OK;
}

lk_status lk_lbm_watch(lk_lbm *lbm, lk_status status)
{
    if (status != LK_OK)
        lbm->condition = LBM_DAMAGED;
    return status;
}

lk_status lk_lbm_step(lk_lbm *lbm, uint64_t steps, lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, false, err));
    return lk_lbm_watch(lbm, lbm->engine->step(lbm->engine, steps, err));
}

lk_status lk_lbm_read_history(lk_lbm *lbm, uint64_t steps, lk_lbm_force *forces, lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, false, err));
    const uint64_t clock = lbm->engine->clock, taken = clock - lbm->loaded_at;
    const uint64_t kept = taken < lbm->setup.history_steps ? taken : lbm->setup.history_steps;
    if (steps > kept)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the forces of %" PRIu64
                       " steps were asked for, and the history holds %" PRIu64,
                       steps, kept);
    if (!steps || !lbm->setup.body_count)
        return LK_OK;
    return lk_lbm_watch(lbm, lbm->engine->forces(lbm->engine, clock - steps, steps, forces, err));
}

lk_status lk_lbm_read_force(lk_lbm *lbm, lk_lbm_force *forces, lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, false, err));
    if (lbm->engine->clock > lbm->loaded_at)
        return lk_lbm_read_history(lbm, 1, forces, err);
    for (int body = 0; body < lbm->setup.body_count; body++)
        forces[body] = lbm->loaded_force[body];
    return LK_OK;
}

lk_status lk_lbm_add_force(lk_lbm *lbm, lk_arrays *out, lk_error *err)
{
    static const char *const axes[] = {"body", "component"};
    if (!lbm->setup.body_count)
        return LK_OK;
    lk_array *array = NULL;
    LK_TRY(lk_arrays_add(out, "force", LK_FLOAT64, 2, (size_t[]){(size_t)lbm->setup.body_count, 3},
                         &array, err));
    array->axes = axes;
    return lk_lbm_read_force(lbm, array->data, err);
}
