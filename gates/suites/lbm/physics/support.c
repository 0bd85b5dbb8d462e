#include "physics.h"

#include <lockstep/lbm_oracle.h>

lk_lbm_case exact_case(int32_t nx, int32_t ny)
{
    lk_lbm_case setup = lk_lbm_case_default(nx, ny, 0.8);
    setup.precision = LK_FLOAT64;
    setup.schedule = LK_LBM_FUSED;
    return setup;
}

double viscosity_of(const lk_lbm_case *setup)
{
    return (setup->tau - 0.5) / 3;
}

void add_middle_patch(lk_lbm_case *setup)
{
    const int32_t wall = setup->boundary != LK_LBM_PERIODIC, rows = setup->ny - 2 * wall;
    setup->refined = true;
    setup->patch =
        (lk_lbm_box){setup->nx / 4, wall + rows / 4, 3 * setup->nx / 4, wall + 3 * rows / 4};
}

lk_lbm *start_solver(const lk_lbm_case *setup)
{
    lk_lbm *solver = NULL;
    lk_assert_ok(lk_gate_on_gpu() ? lk_lbm_create(setup, &solver, LK_ERR)
                                  : lk_lbm_create_with(setup, lk_lbm_oracle, &solver, LK_ERR));
    lk_assert_ok(lk_lbm_initialize(solver, NULL, LK_ERR));
    return solver;
}
