#include "host/goal.h"

#include <lockstep/assert.h>

static void no_norm_or_goal_lets_nan_pass(void **state)
{
    (void)state;
    assert_true(isnan(lk_scalar_larger((double)NAN, 1.0)) &&
                isnan(lk_scalar_larger(1.0, (double)NAN)));
    const lk_scalar_goal goal = {.subject = "the solve", .tolerance = 1e-3};
    const lk_scalar_goal stiff = {.subject = "the solve", .tolerance = 1e-10, .stiffness = 1e8};
    lk_scalar_krylov krylov = {0};
    lk_assert_fails(lk_scalar_goal_judge(&stiff, 1.0, 4e-8, &krylov, LK_ERR), LK_ERR_CHECK,
                    "round-off");
    lk_assert_ok(lk_scalar_goal_judge(&goal, 1.0, 1e-3, &krylov, LK_ERR));
    lk_assert_fails(lk_scalar_goal_judge(&goal, 1.0, 2e-3, &krylov, LK_ERR), LK_ERR_CHECK,
                    "did not converge");
    lk_assert_fails(lk_scalar_goal_judge(&goal, 1.0, (double)NAN, &krylov, LK_ERR), LK_ERR_CHECK,
                    "not finite");
    lk_assert_fails(lk_scalar_goal_judge(&goal, (double)INFINITY, 1.0, &krylov, LK_ERR),
                    LK_ERR_CHECK, "not finite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_norm_or_goal_lets_nan_pass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
