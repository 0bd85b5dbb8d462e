/* From a case to a solver that is ready to step. */
#include <lockstep/scalar_case.h>

#include <lockstep/array_file.h>
#include <lockstep/random.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* In cells. A cut cell is within two of its wall, and what it reads within four more. */
static const double exact_within = 6.0;

static lk_status check_layout(const lk_array *layout, const lk_scalar_grid *grid, lk_error *err)
{
    if (layout->dtype != LK_FLOAT64 && layout->dtype != LK_FLOAT32)
        return lk_fail(err, LK_ERR_INPUT, "expected float64 or float32 values, found %s",
                       lk_dtype_name(layout->dtype));
    if (layout->rank != 3)
        return lk_fail(err, LK_ERR_INPUT, "expected 3 axes, z, y and x, found %d", layout->rank);
    const size_t *shape = layout->shape;
    const int *cells = grid->cells;
    for (int axis = 0; axis < 3; axis++)
        if (shape[2 - axis] != (size_t)cells[axis])
            return lk_fail(err, LK_ERR_INPUT,
                           "expected the shape (z, y, x) = (%d, %d, %d), found (%zu, %zu, %zu)",
                           cells[2], cells[1], cells[0], shape[0], shape[1], shape[2]);
    return LK_OK;
}

/* From the end, so that no value is overwritten before it is read. */
static void widen_in_place(double *values, size_t count)
{
    while (count-- > 0) {
        float narrow;
        memcpy(&narrow, (const char *)values + count * sizeof narrow, sizeof narrow);
        values[count] = narrow;
    }
}

static lk_status load_only_array(lk_array_file *file, const char *path, const lk_scalar_grid *grid,
                                 double *values, lk_error *err)
{
    if (lk_array_file_count(file) != 1)
        return lk_fail(err, LK_ERR_INPUT, "%s: expected one array, found %zu", path,
                       lk_array_file_count(file));
    lk_stored_array stored;
    LK_TRY(lk_array_file_select(file, 0, &stored, err));
    if (check_layout(&stored.layout, grid, err) != LK_OK) {
        lk_error_prefix(err, "%s", path);
        return LK_ERR_INPUT;
    }
    LK_TRY(lk_array_file_load(file, values, err));
    if (stored.layout.dtype == LK_FLOAT32)
        widen_in_place(values, lk_scalar_cell_count(grid));
    return LK_OK;
}

static lk_status load(const char *path, const lk_scalar_grid *grid, double *values, lk_error *err)
{
    lk_array_file *file = NULL;
    LK_TRY(lk_array_file_open(path, NULL, &file, err));
    const lk_status status = load_only_array(file, path, grid, values, err);
    lk_array_file_close(file);
    return status;
}

/* The cells along one axis that a sphere can reach, in cells. */
typedef struct {
    int first, count, period;
    double center;
} span;

static span span_of(const lk_scalar_grid *grid, const lk_scalar_sphere *sphere, int axis)
{
    const int period = grid->cells[axis];
    const double center = fmod(sphere->center[axis] / grid->spacing, period) - 0.5;
    /* No cell is further than half a period from the nearest image. */
    const double reach = fmin(sphere->radius / grid->spacing + exact_within, 0.5 * period);
    const int first = (int)ceil(center - reach);
    return (span){first, (int)floor(center + reach) + 1 - first, period, center};
}

static size_t span_cell(const span *along, int k)
{
    return (size_t)((along->first + k + 2 * along->period) % along->period);
}

static double span_square(const span *along, int k)
{
    const double offset = along->first + k - along->center;
    return offset * offset;
}

static void add_sphere(const lk_scalar_grid *grid, const lk_scalar_sphere *sphere, double *distance)
{
    const span x = span_of(grid, sphere, 0), y = span_of(grid, sphere, 1);
    const span z = span_of(grid, sphere, 2);
    for (int k = 0; k < z.count; k++)
        for (int j = 0; j < y.count; j++) {
            double *row = distance + (span_cell(&z, k) * (size_t)y.period + span_cell(&y, j)) *
                                         (size_t)x.period;
            const double across = span_square(&z, k) + span_square(&y, j);
            for (int i = 0; i < x.count; i++) {
                double *least = &row[span_cell(&x, i)];
                const double own =
                    sqrt(across + span_square(&x, i)) * grid->spacing - sphere->radius;
                *least = own < *least ? own : *least;
            }
        }
}

lk_status lk_scalar_solid_distance(const lk_scalar_solid *solid, const lk_scalar_grid *grid,
                                   double *distance, lk_error *err)
{
    const size_t count = lk_scalar_cell_count(grid);
    if (solid->file)
        LK_TRY(load(solid->file, grid, distance, err));
    for (size_t cell = 0; !solid->file && cell < count; cell++)
        distance[cell] = exact_within * grid->spacing;
    for (size_t index = 0; index < solid->sphere_count; index++)
        add_sphere(grid, &solid->spheres[index], distance);
    for (size_t cell = 0; solid->container && cell < count; cell++)
        distance[cell] = -distance[cell];
    return LK_OK;
}

/* An array on its way to the solver, and a checksum of those that came from files. */
typedef struct {
    double *values;
    size_t count;
    uint64_t files;
} staging;

/* Takes the solver's answer to an array, and blames a refusal on its file, if it has one. */
static lk_status account_for(staging *stage, const char *file, lk_status status, lk_error *err)
{
    if (file && status == LK_ERR_ARGUMENT)
        lk_error_prefix(err, "%s", file);
    if (file)
        stage->files = crc32_z(stage->files, (const Bytef *)stage->values,
                               stage->count * sizeof *stage->values);
    return status;
}

/* A mask, or a distance that is 0 all through the solid, would put walls in the wrong places. */
static lk_status check_signed(const staging *stage, const char *file, lk_error *err)
{
    double least = (double)INFINITY, greatest = -(double)INFINITY;
    for (size_t cell = 0; cell < stage->count; cell++) {
        if (!isfinite(stage->values[cell]))
            return LK_OK; /* the solver names the cell */
        least = fmin(least, stage->values[cell]);
        greatest = fmax(greatest, stage->values[cell]);
    }
    bool mask = least < greatest;
    for (size_t cell = 0; mask && cell < stage->count; cell++)
        mask = stage->values[cell] == least || stage->values[cell] == greatest;
    if (mask)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s holds only two values: expected a signed distance, not a mask", file);
    if (least >= 0.0 || greatest <= 0.0)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s never changes sign: expected a signed distance, positive in the fluid "
                       "and negative in the solid",
                       file);
    return LK_OK;
}

/* Or the run would report the drag of a sphere that the fluid never met. */
static lk_status check_seen(lk_scalar_solver *solver, size_t cells, lk_error *err)
{
    lk_scalar_census census;
    LK_TRY(lk_scalar_get_census(solver, &census, err));
    if (census.geometry.cut_cells > 0 || census.geometry.unknowns < cells)
        return LK_OK;
    return lk_fail(err, LK_ERR_INPUT,
                   "the solid leaves no wall in any cell; a cell is %g long, in the units of the "
                   "spheres",
                   lk_scalar_get_grid(solver)->spacing);
}

static lk_status apply_solid(const lk_scalar_case *setup, lk_scalar_solver *solver, staging *stage,
                             lk_error *err)
{
    const char *file = setup->solid.file;
    LK_TRY(lk_scalar_solid_distance(&setup->solid, &setup->grid, stage->values, err));
    if (file)
        LK_TRY(check_signed(stage, file, err));
    LK_TRY(account_for(stage, file, lk_scalar_set_solid(solver, stage->values, err), err));
    return setup->solid.sphere_count > 0 ? check_seen(solver, stage->count, err) : LK_OK;
}

static lk_status apply_scalar(const lk_scalar_description *scalar, lk_scalar_solver *solver,
                              staging *stage, lk_error *err)
{
    LK_TRY(lk_scalar_add(solver, scalar->name, scalar->diffusivity, scalar->advection, err));
    LK_TRY(lk_scalar_set_wall(solver, scalar->name, scalar->wall, err));
    LK_TRY(lk_scalar_set_source(solver, scalar->name, scalar->source, err));
    if (scalar->file)
        LK_TRY(load(scalar->file, lk_scalar_get_grid(solver), stage->values, err));
    lk_random random = {scalar->seed};
    for (size_t cell = 0; cell < stage->count; cell++) {
        if (!scalar->file)
            stage->values[cell] = scalar->initial;
        if (scalar->noise > 0.0)
            stage->values[cell] += lk_random_uniform(&random, -scalar->noise, scalar->noise);
    }
    return account_for(stage, scalar->file,
                       lk_scalar_set_field(solver, scalar->name, stage->values, err), err);
}

lk_status lk_scalar_case_apply(const lk_scalar_case *setup, lk_scalar_solver *solver,
                               uint64_t *files, lk_error *err)
{
    const lk_scalar_grid *grid = lk_scalar_get_grid(solver);
    if (memcmp(grid->cells, setup->grid.cells, sizeof grid->cells) != 0 ||
        grid->spacing != setup->grid.spacing)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the solver was made for another grid than the case's");
    LK_TRY(lk_scalar_set_time_step(solver, setup->time_step, err));
    LK_TRY(lk_scalar_set_fluid(solver, setup->density, setup->viscosity, err));
    LK_TRY(lk_scalar_set_body_force(solver, setup->force, err));
    LK_TRY(lk_scalar_set_numerics(solver, &setup->numerics, err));

    staging stage = {.count = lk_scalar_cell_count(grid)};
    LK_TRY(lk_scalar_host_array(grid, &stage.values, err));
    lk_status status = apply_solid(setup, solver, &stage, err);
    for (size_t index = 0; status == LK_OK && index < setup->scalar_count; index++)
        status = apply_scalar(&setup->scalars[index], solver, &stage, err);
    free(stage.values);
    if (files)
        *files = stage.files;
    return status;
}

lk_status lk_scalar_case_open(const lk_scalar_case *setup, lk_scalar_maker *make,
                              lk_scalar_solver **out, uint64_t *files, lk_error *err)
{
    LK_TRY(make(&setup->grid, out, err));
    const lk_status status = lk_scalar_case_apply(setup, *out, files, err);
    if (status != LK_OK) {
        lk_scalar_destroy(*out);
        *out = NULL;
    }
    return status;
}

lk_status lk_scalar_take_step(lk_scalar_solver *solver, lk_scalar_schedule schedule, uint64_t done,
                              lk_error *err)
{
    for (uint64_t step = 0; done == 0 && step < schedule.initial_steps; step++)
        LK_TRY(lk_scalar_step_flow(solver, err));
    return schedule.frozen ? lk_scalar_advance(solver, err) : lk_scalar_step(solver, err);
}
