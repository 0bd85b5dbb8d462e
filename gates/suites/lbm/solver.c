#include <internal/solver.h>
#include <lockstep/lbm_oracle.h>
#include <lockstep/lbm_run.h>

#include <stdlib.h>
#include <string.h>

extern const lk_command lk_command_bench_dfg, lk_command_bench_lbm;

static lk_status read_case(lk_case *wanted, lk_error *err)
{
    lk_lbm_case *setup = wanted->setup = malloc(sizeof *setup);
    if (!setup)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a case");
    const bool fused =
        wanted->schedule ? strcmp(wanted->schedule, "fused") == 0 : !wanted->for_parity;
    LK_TRY(lk_lbm_case_read(wanted->path, fused ? LK_LBM_FUSED : LK_LBM_STAGED, setup, err));
    if (wanted->schedule)
        setup->schedule = fused ? LK_LBM_FUSED : LK_LBM_STAGED;
    if (wanted->precision)
        setup->precision = strcmp(wanted->precision, "fp64") == 0 ? LK_FLOAT64 : LK_FLOAT32;
    wanted->parity = (lk_parity_plan){20, setup->schedule == LK_LBM_FUSED ? 11 : 1};
    wanted->cell_updates = lk_lbm_updates_per_step(setup);
    wanted->state_bytes =
        (double)(lk_lbm_cell_count(setup) * LK_LBM_Q * lk_dtype_size(setup->precision));
    wanted->solver_bytes = 2 * wanted->state_bytes;
    return lk_lbm_case_check(setup, err);
}

static lk_status open_case(const lk_case *wanted, bool on_oracle, lk_simulation *out, lk_error *err)
{
    if (!wanted->for_parity)
        return lk_lbm_simulate(wanted->path, on_oracle ? lk_lbm_oracle : NULL, out, err);
    lk_lbm *lbm = NULL;
    LK_TRY(on_oracle ? lk_lbm_create_with(wanted->setup, lk_lbm_oracle, &lbm, err)
                     : lk_lbm_create(wanted->setup, &lbm, err));
    const lk_stepper stepper = lk_lbm_stepper(lbm);
    *out = (lk_simulation){.self = stepper.self,
                           .destroy = stepper.destroy,
                           .step = stepper.step,
                           .read = stepper.read,
                           .check_finite = stepper.check_finite};
    return lk_lbm_initialize(lbm, NULL, err);
}

const lk_solver lk_solver_lbm = {"lbm",     true, read_case,
                                 open_case, free, {&lk_command_bench_dfg, &lk_command_bench_lbm}};
