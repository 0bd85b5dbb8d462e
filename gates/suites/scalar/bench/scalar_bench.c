#include <lockstep/scalar_bench.h>

#include <lockstep/compare.h>
#include <lockstep/scalar_case.h>
#include <lockstep/scalar_oracle.h>

#include <math.h>
#include <stdlib.h>

static const char scalar_name[] = "c";
static const double time_step = 0.01;
enum { FLOW_STEPS = 3 };

static double cell_count(const lk_scalar_bench *bench)
{
    return (double)bench->cells * bench->cells * bench->cells;
}

static size_t device_bytes(const lk_scalar_bench *bench)
{
    return bench->on_oracle ? 0 : lk_device_allocated(bench->device);
}

static uint64_t launches(const lk_scalar_bench *bench)
{
    return bench->on_oracle ? 0 : lk_device_launches(bench->device);
}

static lk_status construct(void *self, lk_bench_event *event, lk_error *err)
{
    lk_scalar_bench *bench = self;
    const double h = 1.0 / bench->cells;
    /* The radius is (0.9 / 4 pi)^(1/3), for a solid fraction of 0.3. */
    lk_scalar_sphere sphere = {{0.513, 0.479, 0.507}, 0.41528305921};
    const lk_scalar_case bed = {.grid = {{bench->cells, bench->cells, bench->cells}, h},
                                .solid = {.spheres = &sphere, .sphere_count = 1},
                                .time_step = time_step,
                                .density = 1.0,
                                .viscosity = 1.0,
                                .force = {30.0, 9.0, 0.0},
                                .numerics = lk_scalar_default_numerics()};
    const size_t before = device_bytes(bench);
    LK_TRY(bench->on_oracle ? lk_scalar_oracle_create(&bed.grid, &bench->solver, err)
                            : lk_scalar_create(bench->device, &bed.grid, &bench->solver, err));
    lk_scalar_solver *solver = bench->solver;
    LK_TRY(lk_scalar_case_apply(&bed, solver, NULL, err));
    for (int step = 0; step < FLOW_STEPS; step++) {
        LK_TRY(lk_bench_in_time(event, err));
        LK_TRY(lk_scalar_step_flow(solver, err));
    }
    LK_TRY(lk_scalar_add(solver, scalar_name, h * h / time_step, LK_SCALAR_KOREN, err));
    LK_TRY(lk_scalar_set_wall(solver, scalar_name, (lk_scalar_wall){.kind = LK_SCALAR_DIRICHLET},
                              err));
    LK_TRY(lk_scalar_fill_field(solver, scalar_name, 1.0, err));
    bench->device_bytes = device_bytes(bench) - before;
    return lk_scalar_step(solver, err);
}

static lk_status advance(lk_scalar_bench *bench, lk_error *err)
{
    LK_TRY(lk_scalar_advance(bench->solver, err));
    return lk_scalar_get_budget(bench->solver, scalar_name, &bench->budget, err);
}

static lk_status warm_up(void *self, lk_bench_event *event, lk_error *err)
{
    (void)event;
    return advance(self, err);
}

static lk_status window(void *self, lk_bench_event *event, lk_error *err)
{
    lk_scalar_bench *bench = self;
    const uint64_t before = launches(bench);
    bench->variant.bytes = 0.0;
    for (int done = 0; done < bench->advances; done++) {
        LK_TRY(lk_bench_in_time(event, err));
        LK_TRY(advance(bench, err));
        bench->variant.bytes +=
            lk_scalar_advance_traffic(&bench->census, bench->budget.krylov.iterations);
    }
    bench->launches = launches(bench) - before;
    return LK_OK;
}

/* The solves have checked that every value is finite. The walls can only take the scalar away. */
static lk_status check_budget(const lk_scalar_bench *bench, lk_error *err)
{
    const lk_scalar_budget *budget = &bench->budget;
    const double full = bench->census.geometry.fluid_volume;
    if (!(budget->mass >= 0.0 && budget->mass < full))
        return lk_fail(
            err, LK_ERR_CHECK,
            "the mass is %g, outside 0 to its first value of %g; the Courant number is %.3g",
            budget->mass, full, bench->census.advection.bulk_courant);
    if (!(budget->least >= -1e-9 && budget->greatest <= 1.0 + 1e-9))
        return lk_fail(err, LK_ERR_CHECK, "the scalar is from %g to %g, outside 0 to 1",
                       budget->least, budget->greatest);
    if (!(fabs(budget->identity_error) <= 1e-13 * full))
        return lk_fail(err, LK_ERR_CHECK,
                       "the budget is off by %.3g of the first mass; the Courant number is %.3g",
                       budget->identity_error / full, bench->census.advection.bulk_courant);
    return LK_OK;
}

static lk_status inspect(void *self, lk_bench_event *event, lk_error *err)
{
    lk_scalar_bench *bench = self;
    LK_TRY(lk_scalar_get_census(bench->solver, &bench->census, err));
    LK_TRY(check_budget(bench, err));
    if (!event->after_window)
        return LK_OK; /* a large download would leave the device idle just before the clock starts
                       */
    const lk_scalar_grid *grid = lk_scalar_get_grid(bench->solver);
    double *field = NULL;
    LK_TRY(lk_scalar_host_array(grid, &field, err));
    const lk_status status = lk_scalar_get_field(bench->solver, scalar_name, field, err);
    const lk_array view =
        lk_array_view(scalar_name, LK_FLOAT64, 1, &(size_t){lk_scalar_cell_count(grid)}, field);
    event->checksum = lk_checksum(&view);
    free(field);
    return status;
}

static void release(void *self)
{
    lk_scalar_bench *bench = self;
    lk_scalar_destroy(bench->solver);
    bench->solver = NULL;
}

double lk_scalar_bench_milliseconds(const lk_scalar_bench *bench, const lk_bench_record *record)
{
    return bench->advances > 0 ? 1e3 * lk_bench_wall(record, 0).median / bench->advances : 0.0;
}

static void summarise(const lk_bench_plan *plan, lk_bench_record *record)
{
    const lk_scalar_bench *bench = plan->self;
    if (bench->advances > 0) {
        const double milliseconds = lk_scalar_bench_milliseconds(bench, record);
        lk_bench_add_figure(record, milliseconds, "wall time, budget included", "ms_per_advance");
        lk_bench_add_figure(record, 1e6 * milliseconds / cell_count(bench),
                            "of one advance, solid cells included", "ns_per_cell");
        if (!bench->on_oracle)
            lk_bench_add_figure(record, (double)bench->launches / bench->advances, "kernels",
                                "launches_per_advance");
    }
    lk_bench_add_figure(record, bench->budget.krylov.iterations, "of the last advance",
                        "krylov_iterations");
    if (!bench->on_oracle)
        lk_bench_add_figure(record, (double)bench->device_bytes / cell_count(bench),
                            "all device memory: geometry, flow, solver and scalar",
                            "bytes_per_cell");
    lk_bench_add_figure(record, bench->census.advection.bulk_courant, "of a whole step", "courant");
    lk_bench_add_figure(record,
                        bench->census.advection.stretches * bench->census.advection.sub_steps,
                        "of advection, in one advance", "sub_steps");
    lk_bench_add_figure(record, bench->budget.mass, "of the scalar at the end", "mass");
}

lk_bench_plan lk_scalar_bench_plan(lk_scalar_bench *bench)
{
    bench->variant =
        (lk_bench_variant){.name = "advance_scalars",
                           .loop = "advance the scalar in the frozen flow, then read its budget",
                           .work = cell_count(bench) * bench->advances,
                           .on_host = bench->on_oracle,
                           .self = bench,
                           .construct = construct,
                           .warm_up = warm_up,
                           .window = window,
                           .inspect = inspect,
                           .release = release};
    bench->settings[0] = (lk_bench_setting){"cells", bench->cells};
    bench->settings[1] = (lk_bench_setting){"advances", bench->advances};
    return (lk_bench_plan){.workload = "scalar",
                           .unit = "cell updates",
                           .repeats = bench->repeats,
                           .variants = &bench->variant,
                           .variant_count = 1,
                           .settings = bench->settings,
                           .setting_count = LK_COUNT(bench->settings),
                           .summarise = summarise,
                           .self = bench};
}
