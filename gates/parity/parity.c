#include <lockstep/parity.h>

#include <lockstep/compare_files.h>

#include <inttypes.h>

static lk_status blame(lk_status status, const char *side, lk_error *err)
{
    if (status != LK_OK)
        lk_error_prefix(err, "%s", side);
    return status;
}

static lk_status compare_states(const lk_stepper *solver, const lk_stepper *oracle,
                                lk_parity_outcome *outcome, lk_error *err)
{
    lk_arrays got = {0}, want = {0};
    lk_difference difference = {0};
    lk_status status = blame(solver->read(solver->self, &got, err), "the solver", err);
    if (status == LK_OK)
        status = blame(oracle->read(oracle->self, &want, err), "the oracle", err);
    if (status == LK_OK)
        status = lk_compare_sets(&got, &want, NULL, &difference, err);
    if (status == LK_OK) {
        outcome->values += difference.compared;
        outcome->checksum = lk_checksum_set(&got);
    } else {
        lk_error_prefix(err, "step %" PRIu64, outcome->steps);
    }
    lk_arrays_free(&got);
    lk_arrays_free(&want);
    LK_TRY(status);

    /* Both sides have NaN in the same places, so one of them can answer for both. */
    const lk_stepper *judge = oracle->check_finite ? oracle : solver;
    return judge->check_finite ? blame(judge->check_finite(judge->self, err), "on both sides", err)
                               : LK_OK;
}

lk_status lk_parity_run(const lk_stepper *solver, const lk_stepper *oracle, lk_parity_plan plan,
                        lk_parity_outcome *outcome, lk_error *err)
{
    lk_parity_outcome unwanted;
    outcome = outcome ? outcome : &unwanted;
    *outcome = (lk_parity_outcome){0};
    if (solver->self == oracle->self && solver->step == oracle->step)
        return lk_fail(err, LK_ERR_ARGUMENT, "the solver and the oracle are the same object");
    if (plan.steps == 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "a plan of no steps would check no step");
    LK_TRY(compare_states(solver, oracle, outcome, err));
    const uint64_t stride = plan.stride ? plan.stride : 1;
    while (outcome->steps < plan.steps) {
        const uint64_t left = plan.steps - outcome->steps, steps = left < stride ? left : stride;
        LK_TRY(blame(solver->step(solver->self, steps, err), "the solver", err));
        LK_TRY(blame(oracle->step(oracle->self, steps, err), "the oracle", err));
        outcome->steps += steps;
        LK_TRY(compare_states(solver, oracle, outcome, err));
    }
    return LK_OK;
}

/* The verdict stands without its picture, so a failure here is dropped. */
static void map_difference(const lk_stepper *solver, const lk_stepper *oracle, lk_result *result)
{
    lk_arrays got = {0}, want = {0};
    lk_difference difference = {0};
    if (solver->read(solver->self, &got, NULL) == LK_OK &&
        oracle->read(oracle->self, &want, NULL) == LK_OK &&
        lk_compare_sets(&got, &want, NULL, &difference, NULL) == LK_ERR_CHECK &&
        difference.mismatches) {
        const char *name = difference.layout.name;
        lk_difference_map(lk_arrays_find(&got, name), lk_arrays_find(&want, name), NULL, name,
                          result, NULL);
    }
    lk_arrays_free(&got);
    lk_arrays_free(&want);
}

lk_status lk_parity_check(const lk_stepper *solver, const lk_stepper *oracle, lk_parity_plan plan,
                          lk_result *result, lk_error *err)
{
    lk_parity_outcome outcome;
    lk_error cause;
    const lk_status status = lk_parity_run(solver, oracle, plan, &outcome, &cause);
    if (status != LK_OK && status != LK_ERR_CHECK)
        return lk_fail(err, status, "%s", cause.message);
    lk_result_metric(result, "steps", (double)outcome.steps);
    lk_result_metric(result, "values", (double)outcome.values);
    if (status != LK_OK)
        map_difference(solver, oracle, result);
    if (status == LK_OK)
        lk_result_check(result, "parity", LK_PASS,
                        "%" PRIu64 " steps, %" PRIu64
                        " values with the oracle's bits; checksum %016" PRIx64,
                        outcome.steps, outcome.values, outcome.checksum);
    else
        lk_result_check(result, "parity", LK_FAIL, "%s", cause.message);
    return LK_OK;
}
