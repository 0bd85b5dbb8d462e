#include "suite.h"

#include <lockstep/scalar_oracle.h>

#include <math.h>

lk_scalar_case sphere_case(int cells, lk_scalar_sphere *sphere)
{
    return (lk_scalar_case){.grid = {{cells, cells, cells}, 1.0 / cells},
                            .solid = {.spheres = sphere, .sphere_count = 1},
                            .time_step = 0.01,
                            .density = 1.0,
                            .viscosity = 1.0,
                            .numerics = lk_scalar_default_numerics()};
}

lk_scalar_sphere sphere_filling(double solid_fraction)
{
    return (lk_scalar_sphere){{0.513, 0.479, 0.507}, cbrt(0.75 * solid_fraction / M_PI)};
}

lk_device *open_device(bool wanted)
{
    lk_device *device = NULL;
    if (wanted)
        lk_assert_ok(lk_device_open(0, &device, LK_ERR));
    return device;
}

lk_scalar_solver *new_solver(lk_device *device, const lk_scalar_grid *grid)
{
    lk_scalar_solver *solver = NULL;
    if (device)
        lk_assert_ok(lk_scalar_create(device, grid, &solver, LK_ERR));
    else
        lk_assert_ok(lk_scalar_oracle_create(grid, &solver, LK_ERR));
    return solver;
}

bed open_bed(const lk_scalar_case *setup, bool on_device)
{
    bed opened = {.device = open_device(on_device), .count = lk_scalar_cell_count(&setup->grid)};
    opened.solver = new_solver(opened.device, &setup->grid);
    lk_assert_ok(lk_scalar_case_apply(setup, opened.solver, NULL, LK_ERR));
    return opened;
}

void close_bed(bed *opened)
{
    lk_scalar_destroy(opened->solver);
    /* Closing the device would release whatever the solver forgot. */
    if (opened->device)
        assert_int_equal(lk_device_allocated(opened->device), 0);
    lk_device_close(opened->device);
    *opened = (bed){0};
}

double *bed_array(const bed *opened, lk_scalar_array array)
{
    double *values = NULL;
    lk_assert_ok(lk_scalar_host_array(lk_scalar_get_grid(opened->solver), &values, LK_ERR));
    lk_assert_ok(lk_scalar_get_array(opened->solver, array, values, LK_ERR));
    return values;
}

double *bed_field(const bed *opened, const char *name)
{
    double *values = NULL;
    lk_assert_ok(lk_scalar_host_array(lk_scalar_get_grid(opened->solver), &values, LK_ERR));
    lk_assert_ok(lk_scalar_get_field(opened->solver, name, values, LK_ERR));
    return values;
}

lk_scalar_census bed_census(const bed *opened)
{
    lk_scalar_census census;
    lk_assert_ok(lk_scalar_get_census(opened->solver, &census, LK_ERR));
    return census;
}

lk_scalar_budget bed_budget(const bed *opened, const char *name)
{
    lk_scalar_budget budget;
    lk_assert_ok(lk_scalar_get_budget(opened->solver, name, &budget, LK_ERR));
    return budget;
}
