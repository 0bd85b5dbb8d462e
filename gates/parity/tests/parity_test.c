#include <lockstep/assert.h>
#include <lockstep/parity.h>

#include <jansson.h>
#include <math.h>

/* Six values that count the steps. From step `wrong_from` on, the last is `wrong`. */
typedef struct {
    uint64_t steps, wrong_from;
    double wrong;
    lk_status step_status;
} counter;

static lk_status step(void *self, uint64_t steps, lk_error *err)
{
    counter *own = self;
    own->steps += steps;
    return own->step_status == LK_OK ? LK_OK : lk_fail(err, own->step_status, "it broke");
}

static lk_status read_state(void *self, lk_arrays *state, lk_error *err)
{
    const counter *own = self;
    lk_array *array = NULL;
    LK_TRY(lk_arrays_add(state, "u", LK_FLOAT64, 2, (size_t[]){2, 3}, &array, err));
    for (size_t i = 0; i < 6; i++)
        ((double *)array->data)[i] = i == 5 && own->wrong_from && own->steps >= own->wrong_from
                                         ? own->wrong
                                         : (double)own->steps;
    return LK_OK;
}

static lk_status check_finite(void *self, lk_error *err)
{
    const counter *own = self;
    return isnan(own->wrong) && own->steps >= own->wrong_from
               ? lk_fail(err, LK_ERR_CHECK, "not finite")
               : LK_OK;
}

static lk_stepper stepper_of(counter *own)
{
    return (lk_stepper){own, step, read_state, check_finite, NULL};
}

static lk_status run(counter a, counter b, lk_parity_plan plan, lk_parity_outcome *outcome,
                     lk_error *err)
{
    const lk_stepper solver = stepper_of(&a), oracle = stepper_of(&b);
    return lk_parity_run(&solver, &oracle, plan, outcome, err);
}

static void every_stride_and_the_rest_are_compared(void **state)
{
    (void)state;
    lk_parity_outcome outcome;
    lk_assert_ok(run((counter){0}, (counter){0}, (lk_parity_plan){7, 3}, &outcome, LK_ERR));
    assert_int_equal(outcome.steps, 7);
    assert_int_equal(outcome.values, 4 * 6);
    lk_assert_fails(
        run((counter){.wrong_from = 7}, (counter){0}, (lk_parity_plan){7, 3}, &outcome, LK_ERR),
        LK_ERR_CHECK, "step 7: u");
}

static void the_first_difference_ends_the_run(void **state)
{
    (void)state;
    lk_parity_outcome outcome;
    lk_assert_fails(
        run((counter){.wrong_from = 2}, (counter){0}, (lk_parity_plan){9, 0}, &outcome, LK_ERR),
        LK_ERR_CHECK, "[1, 2]");
    assert_int_equal(outcome.steps, 2);
}

static void agreement_that_proves_nothing_is_no_pass(void **state)
{
    (void)state;
    counter both = {.wrong_from = 2, .wrong = NAN};
    lk_assert_fails(run(both, both, (lk_parity_plan){3, 1}, NULL, LK_ERR), LK_ERR_CHECK,
                    "on both sides: not finite");
    const lk_stepper only = stepper_of(&both);
    lk_assert_fails(lk_parity_run(&only, &only, (lk_parity_plan){1, 1}, NULL, LK_ERR),
                    LK_ERR_ARGUMENT, "same object");
}

static void a_difference_is_a_check_and_a_failure_is_an_error(void **state)
{
    (void)state;
    counter a = {.wrong_from = 1}, b = {0};
    const lk_stepper solver = stepper_of(&a), oracle = stepper_of(&b);
    lk_result *result = lk_result_create("test");
    lk_assert_ok(lk_parity_check(&solver, &oracle, (lk_parity_plan){2, 1}, result, LK_ERR));
    assert_int_equal(lk_result_exit_code(result), 1);
    assert_int_equal(json_array_size(json_object_get(lk_result_json(result), "exhibits")), 1);
    a = b = (counter){0};
    b.step_status = LK_ERR_DEVICE;
    lk_assert_fails(lk_parity_check(&solver, &oracle, (lk_parity_plan){2, 1}, result, LK_ERR),
                    LK_ERR_DEVICE, "the oracle: it broke");
    lk_result_destroy(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stride_and_the_rest_are_compared),
        cmocka_unit_test(the_first_difference_ends_the_run),
        cmocka_unit_test(agreement_that_proves_nothing_is_no_pass),
        cmocka_unit_test(a_difference_is_a_check_and_a_failure_is_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
