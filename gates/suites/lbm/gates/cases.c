/* The example case, and solvers for it. */
#include "suite.h"

const lk_lbm_tile root_tiles[TILINGS] = {{24, 32}, {12, 8}, {3, 4}, {1, 1}};
const char *const boundary_names[BOUNDARIES] = {"periodic", "walls", "cavity", "channel", "slot"};

lk_lbm_case example_case(lk_dtype precision, lk_lbm_tile root_tile)
{
    lk_lbm_case setup = lk_lbm_case_default(32, 24, 0.56);
    setup.precision = precision;
    setup.refined = true;
    setup.patch = (lk_lbm_box){8, 6, 24, 18};
    setup.tile_count = 2;
    setup.tiles[0] = root_tile;
    setup.tiles[1] = (lk_lbm_tile){16, 20};
    setup.velocity[0] = 0.03;
    setup.velocity[1] = -0.01;
    setup.noise = 0.02;
    setup.seed = 2024;
    return setup;
}

void set_boundary(lk_lbm_case *setup, lk_lbm_boundary boundary)
{
    setup->boundary = boundary;
    setup->speed = boundary == LK_LBM_PERIODIC ? 0 : boundary == LK_LBM_SLOT ? 0.001 : 0.03;
    setup->slot = boundary == LK_LBM_SLOT ? (setup->nx + 3) / 4 : 0;
    setup->force[0] = boundary == LK_LBM_WALLS ? 2e-5 : 0;
    setup->force[1] = boundary == LK_LBM_WALLS ? -1e-5 : 0;
    setup->inflow = boundary == LK_LBM_CHANNEL ? LK_LBM_RAMP : LK_LBM_STEADY;
    setup->inflow_steps = boundary == LK_LBM_CHANNEL ? 100 : 0;
}

void set_bodies(lk_lbm_case *setup, body_setting bodies)
{
    setup->body_count = bodies == SEVERAL_BODIES ? 3 : bodies != NO_BODY;
    setup->bodies[0] = (lk_lbm_body){13.2, 11.6, 2.3, bodies == RESTING_BODY ? 0 : 0.002, false};
    setup->bodies[1] = (lk_lbm_body){3.1, 12.2, 1.6, -0.004, false};
    /* So near the first that some links have no fluid cell behind them. */
    setup->bodies[2] = (lk_lbm_body){17.7, 12.1, 1.7, 0, false};
}

lk_lbm *new_solver(const lk_lbm_case *setup, const lk_lbm_plan *plan)
{
    lk_lbm *solver = NULL;
    lk_assert_ok(plan ? lk_lbm_create_planned(setup, plan, &solver, LK_ERR)
                      : lk_lbm_create(setup, &solver, LK_ERR));
    lk_assert_ok(lk_lbm_initialize(solver, NULL, LK_ERR));
    return solver;
}

lk_lbm *new_oracle(const lk_lbm_case *setup)
{
    lk_lbm *oracle = NULL;
    lk_assert_ok(lk_lbm_create_with(setup, lk_lbm_oracle, &oracle, LK_ERR));
    lk_assert_ok(lk_lbm_initialize(oracle, NULL, LK_ERR));
    return oracle;
}

lk_status step_both(lk_lbm *solver, lk_lbm *oracle, lk_parity_plan steps,
                    lk_parity_outcome *outcome, lk_error *err)
{
    const lk_stepper got = lk_lbm_stepper(solver), want = lk_lbm_stepper(oracle);
    return lk_parity_run(&got, &want, steps, outcome, err);
}

lk_status parity_of(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_parity_plan steps,
                    lk_parity_outcome *outcome, lk_error *err)
{
    lk_lbm *solver = new_solver(setup, plan), *oracle = new_oracle(setup);
    const lk_status status = step_both(solver, oracle, steps, outcome, err);
    lk_lbm_destroy(solver);
    lk_lbm_destroy(oracle);
    return status;
}

uint64_t checksum_of(lk_lbm *lbm)
{
    lk_arrays state = {0};
    lk_assert_ok(lk_lbm_stepper(lbm).read(lbm, &state, LK_ERR));
    lk_assert_ok(lk_lbm_check_finite(lbm, LK_ERR));
    const uint64_t checksum = lk_checksum_set(&state);
    lk_arrays_free(&state);
    return checksum;
}
