#include <internal/solver.h>
#include <lockstep/scalar_case.h>
#include <lockstep/scalar_device.h>
#include <lockstep/scalar_oracle.h>

#include <stdlib.h>
#include <string.h>

extern const lk_command lk_command_bench_scalar;

static lk_status read_case(lk_case *wanted, lk_error *err)
{
    if (wanted->schedule || (wanted->precision && strcmp(wanted->precision, "fp64") != 0))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s is a scalar case: that solver has one schedule, and is fp64 alone",
                       wanted->path);
    lk_scalar_case *setup = wanted->setup = malloc(sizeof *setup);
    if (!setup)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a case");
    LK_TRY(lk_scalar_case_read(wanted->path, setup, err));
    const double array = (double)lk_scalar_cell_count(&setup->grid) * sizeof(double);
    wanted->parity = (lk_parity_plan){2, 1};
    wanted->steps = setup->run.steps;
    wanted->cell_updates = (double)lk_scalar_cell_count(&setup->grid);
    wanted->solver_bytes = LK_SCALAR_LEAST_ARRAYS * array;
    wanted->state_bytes = LK_SCALAR_ARRAY_COUNT * array;
    return LK_OK;
}

static lk_status open_case(const lk_case *wanted, bool on_oracle, lk_simulation *out, lk_error *err)
{
    LK_TRY(lk_scalar_simulation(wanted->setup, on_oracle ? lk_scalar_oracle_create : lk_scalar_open,
                                out, err));
    out->kernel_checksum = on_oracle ? 0 : lk_scalar_kernel_checksum();
    return LK_OK;
}

static void free_setup(void *setup)
{
    if (setup)
        lk_scalar_case_free(setup);
    free(setup);
}

const lk_solver lk_solver_scalar = {"scalar",  false,      read_case,
                                    open_case, free_setup, {&lk_command_bench_scalar}};
