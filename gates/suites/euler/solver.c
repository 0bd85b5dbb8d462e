#include <internal/solver.h>
#include <lockstep/euler.h>
#include <lockstep/euler_case.h>
#include <lockstep/euler_oracle.h>

#include <stdlib.h>
#include <string.h>

extern const lk_command lk_command_bench_euler;

static lk_status read_case(lk_case *wanted, lk_error *err)
{
    if (wanted->schedule)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s is an Euler case: that solver has one schedule",
                       wanted->path);
    lk_euler_case *setup = wanted->setup = malloc(sizeof *setup);
    if (!setup)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a case");
    LK_TRY(lk_euler_case_read(wanted->path, setup, err));
    lk_euler_box *box = &setup->box;
    if (wanted->precision)
        box->dtype = strcmp(wanted->precision, "fp64") == 0 ? LK_FLOAT64 : LK_FLOAT32;
    wanted->parity = (lk_parity_plan){2, 1};
    wanted->steps = setup->run.steps;
    wanted->cell_updates = (double)lk_euler_box_cells(box);
    wanted->state_bytes =
        (double)(lk_euler_box_cells(box) * lk_dtype_size(box->dtype)) * (box->dims + 2);
    wanted->solver_bytes = 2 * wanted->state_bytes;
    return LK_OK;
}

static lk_status open_case(const lk_case *wanted, bool on_oracle, lk_simulation *out, lk_error *err)
{
    const lk_euler_case *setup = wanted->setup;
    LK_TRY(lk_euler_simulation(setup, on_oracle ? lk_euler_oracle_box_create : lk_euler_box_open,
                               out, err));
    out->kernel_checksum = on_oracle ? 0 : lk_euler_kernel_checksum(setup->box.dtype);
    return LK_OK;
}

static void free_setup(void *setup)
{
    if (setup)
        lk_euler_case_free(setup);
    free(setup);
}

const lk_solver lk_solver_euler = {"euler",   false,      read_case,
                                   open_case, free_setup, {&lk_command_bench_euler}};
