/* The solver's contracts as gates. On the mock, a race or a leak fails any of them. */
#include "heat.h"

#include <lockstep/assert.h>
#include <lockstep/gate.h>

enum { N = 37, CELLS = N * N };

static float got[CELLS], want[CELLS];

static void solve(int steps)
{
    heat_start(got, N);
    const char *problem = heat_solve(got, N, steps);
    lk_assert(!problem, "%s", problem);
}

static void solver_equals_oracle(void **state)
{
    (void)state;
    solve(5);
    heat_start(want, N);
    assert_null(heat_oracle(want, N, 5));
    lk_assert_same_bits(CELLS, got, want);
}

static void buffers_swap_every_step(void **state)
{
    (void)state;
    lk_gate_mock_reset((lk_mock_options){.record = true});
    solve(2);
    const lk_mock *mock = lk_gate_mock();
    lk_assert_launch_order(mock, "heat_rim", "heat_core", "heat_rim", "heat_core");
    lk_assert_swapped(mock, "heat_rim", 0, 1);
    lk_assert_swapped(mock, "heat_core", 0, 1);
    lk_assert_no_leaks(mock);
}

static lk_status scenario(void *context, lk_error *err)
{
    (void)context;
    const char *problem = heat_solve(got, N, 2);
    return problem ? lk_fail(err, LK_ERR_DEVICE, "%s", problem) : LK_OK;
}

static void cleans_up_after_any_failed_call(void **state)
{
    (void)state;
    const lk_sweep sweep = {.scenario = scenario, .skip_host = true};
    lk_sweep_totals totals;
    lk_assert_sweep(lk_gate_mock(), &sweep, &totals);
    lk_gate_note("%s", totals.summary);
}

static const lk_gate gates[] = {
    {"solver_equals_oracle", solver_equals_oracle, .runs_on = LK_ON_ANY_DEVICE},
    {"buffers_swap_every_step", buffers_swap_every_step, .runs_on = LK_ON_MOCK},
    {"cleans_up_after_any_failed_call", cleans_up_after_any_failed_call, .runs_on = LK_ON_MOCK},
};

LK_SUITE("heat", gates)
