/* The device engine's memory. */
#include "engine.h"

#include <lockstep/scalar_device.h>

#include <stdlib.h>

typedef struct {
    lk_device_ptr *at;
    size_t bytes;
} buffer;

/* The buffers whose size the grid alone decides. */
typedef struct {
    buffer items[32 + 9 * LK_SCALAR_MAX_LEVELS];
    size_t count;
} buffer_list;

static void list(buffer_list *buffers, lk_device_ptr *const *places, size_t count, size_t bytes)
{
    for (size_t k = 0; k < count; k++)
        buffers->items[buffers->count++] = (buffer){places[k], bytes};
}

static void list_level(buffer_list *buffers, lk_device_level *level)
{
    lk_matrix *matrix = &level->matrix;
    const size_t cells = lk_extent_cells(matrix->extent);
    lk_device_ptr *const reals[] = {
        &matrix->d_diagonal,  &matrix->d_inverse, &matrix->d_weight[0], &matrix->d_weight[1],
        &matrix->d_weight[2], &level->d_residual, &level->d_correction, &level->d_scratch};
    list(buffers, reals, LK_COUNT(reals), cells * sizeof(double));
    list(buffers, (lk_device_ptr *[]){&matrix->d_kinds}, 1, cells);
}

static void list_buffers(lk_engine *engine, buffer_list *buffers)
{
    lk_geometry *geometry = &engine->geometry;
    lk_flow *flow = &engine->flow;
    lk_vectors *vectors = &engine->vectors;
    lk_device_ptr *const reals[] = {&geometry->d_distance,    &geometry->d_kappa,
                                    &geometry->d_area,        &geometry->d_gap,
                                    &geometry->d_aperture[0], &geometry->d_aperture[1],
                                    &geometry->d_aperture[2], &flow->d_velocity[0],
                                    &flow->d_velocity[1],     &flow->d_velocity[2],
                                    &flow->d_pressure,        &engine->d_diagonal,
                                    &engine->d_inverse,       &engine->d_rhs,
                                    &engine->d_solution,      &vectors->d_r,
                                    &vectors->d_shadow,       &vectors->d_p,
                                    &vectors->d_p_hat,        &vectors->d_v,
                                    &vectors->d_s_hat,        &vectors->d_t};
    lk_device_ptr *const bytes[] = {&geometry->d_marks, &geometry->d_kinds,
                                    &engine->survey.stage.d_is_small, &engine->d_kinds};
    const size_t totals = LK_MAX_TOTALS * sizeof(double);

    buffers->count = 0;
    list(buffers, reals, LK_COUNT(reals), engine->cell_count * sizeof(double));
    list(buffers, bytes, LK_COUNT(bytes), engine->cell_count);
    list(buffers, (lk_device_ptr *[]){&vectors->d_dots}, 1, sizeof(lk_scalar_dots));
    list(buffers, (lk_device_ptr *[]){&engine->d_totals, &engine->d_leak}, 2, totals);
    list(buffers, (lk_device_ptr *[]){&engine->d_partials}, 1,
         totals * lk_extent_tiles(geometry->extent));
    for (lk_device_level *level = engine->levels; lk_extent_cells(level->matrix.extent) > 1;
         level++)
        list_level(buffers, level + 1);
}

static void destroy(void *self)
{
    lk_engine *engine = self;
    lk_device_close(engine->device);
    free(engine);
}

static lk_status allocate(lk_engine *engine, lk_error *err)
{
    buffer_list buffers;
    list_buffers(engine, &buffers);
    size_t total = 0;
    for (size_t k = 0; k < buffers.count; k++)
        total += buffers.items[k].bytes;
    LK_TRY(lk_device_require(engine->device, total, "the scalar solver", err));
    for (size_t k = 0; k < buffers.count; k++)
        LK_TRY(lk_device_alloc(engine->device, LK_MEMORY_DEVICE, buffers.items[k].bytes,
                               buffers.items[k].at, err));
    return LK_OK;
}

static lk_device_ptr slot_buffer(const lk_engine *engine, size_t slot)
{
    if (slot >= LK_SCALAR_ARRAY_COUNT)
        return engine->d_fields[slot - LK_SCALAR_ARRAY_COUNT];
    if (slot == LK_SCALAR_WALL_AREA)
        return engine->geometry.d_area;
    if (slot >= LK_SCALAR_APERTURE_X)
        return engine->geometry.d_aperture[slot - LK_SCALAR_APERTURE_X];
    if (slot == LK_SCALAR_KAPPA)
        return engine->geometry.d_kappa;
    return slot == LK_SCALAR_PRESSURE ? engine->flow.d_pressure : engine->flow.d_velocity[slot];
}

static lk_status add_scalar(void *self, size_t index, lk_error *err)
{
    lk_engine *engine = self;
    lk_device_ptr *d_field = &engine->d_fields[index];
    const size_t bytes = engine->cell_count * sizeof(double);
    if (!*d_field) /* an earlier try may have got this far */
        LK_TRY(lk_device_alloc(engine->device, LK_MEMORY_DEVICE, bytes, d_field, err));
    return lk_device_fill(engine->device, *d_field, 0, bytes, err);
}

static lk_status write_slot(void *self, size_t slot, const double *values, lk_error *err)
{
    lk_engine *engine = self;
    engine->survey.is_current &= slot > LK_SCALAR_PRESSURE;
    return lk_device_upload(engine->device, slot_buffer(engine, slot), values,
                            engine->cell_count * sizeof *values, err);
}

static lk_status read_slot(void *self, size_t slot, double *values, lk_error *err)
{
    const lk_engine *engine = self;
    return lk_device_download(engine->device, values, slot_buffer(engine, slot),
                              engine->cell_count * sizeof *values, err);
}

/* With no `device`, opens one. */
static lk_status create(lk_device *device, const lk_scalar_grid *grid, lk_scalar_solver **out,
                        lk_error *err)
{
    static const lk_scalar_engine calls = {.set_solid = lk_engine_set_solid,
                                           .add_scalar = add_scalar,
                                           .write = write_slot,
                                           .read = read_slot,
                                           .step_flow = lk_engine_step_flow,
                                           .survey_flow = lk_engine_survey_flow,
                                           .advance = lk_engine_advance,
                                           .destroy = destroy};
    *out = NULL;
    LK_TRY(lk_scalar_check_grid(grid, err));
    lk_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a scalar solver");
    engine->cell_count = lk_scalar_cell_count(grid);
    for (int axis = 0; axis < 3; axis++) {
        int cells = grid->cells[axis];
        engine->geometry.extent.cells[axis] = cells;
        for (int depth = 0; depth < LK_SCALAR_MAX_LEVELS; depth++, cells = lk_scalar_coarser(cells))
            engine->levels[depth].matrix.extent.cells[axis] = cells;
    }

    lk_status status = device ? lk_device_share(device, &engine->device, err)
                              : lk_device_open(0, &engine->device, err);
    if (status == LK_OK)
        status = allocate(engine, err);
    if (status == LK_OK)
        status = lk_engine_load(engine, err);
    if (status != LK_OK) {
        destroy(engine);
        return status;
    }
    return lk_scalar_adopt(&calls, engine, grid, out, err);
}

lk_status lk_scalar_create(lk_device *device, const lk_scalar_grid *grid, lk_scalar_solver **out,
                           lk_error *err)
{
    *out = NULL;
    return device ? create(device, grid, out, err)
                  : lk_fail(err, LK_ERR_ARGUMENT, "the scalar solver needs an open device");
}

lk_status lk_scalar_open(const lk_scalar_grid *grid, lk_scalar_solver **out, lk_error *err)
{
    return create(NULL, grid, out, err);
}
