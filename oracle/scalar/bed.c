#include "bed.h"

#include <lockstep/host.h>
#include <lockstep/scalar_oracle.h>

#include <stdlib.h>
#include <string.h>

static void destroy(void *engine)
{
    lk_bed *bed = engine;
    if (!bed)
        return;
    lk_system_release(&bed->system);
    for (int index = 0; index < LK_SCALAR_MAX_SCALARS; index++)
        free(bed->fields[index]);
    free(bed->cells);
    free(bed->storage);
    free(bed);
}

static lk_status add_scalar(void *engine, size_t index, lk_error *err)
{
    lk_bed *bed = engine;
    bed->fields[index] = calloc(bed->box->count, sizeof(double));
    if (!bed->fields[index])
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for another scalar");
    return LK_OK;
}

static double *slot_values(const lk_bed *bed, size_t slot)
{
    if (slot >= LK_SCALAR_ARRAY_COUNT)
        return bed->fields[slot - LK_SCALAR_ARRAY_COUNT];
    if (slot == LK_SCALAR_WALL_AREA)
        return bed->area;
    return bed->storage + slot * bed->box->count;
}

static lk_status write_slot(void *engine, size_t slot, const double *values, lk_error *err)
{
    (void)err;
    const lk_bed *bed = engine;
    memcpy(slot_values(bed, slot), values, bed->box->count * sizeof *values);
    return LK_OK;
}

static lk_status read_slot(void *engine, size_t slot, double *values, lk_error *err)
{
    (void)err;
    const lk_bed *bed = engine;
    memcpy(values, slot_values(bed, slot), bed->box->count * sizeof *values);
    return LK_OK;
}

static bool allocate(lk_bed *bed, const int cells[3])
{
    if (!lk_system_init(&bed->system, cells))
        return false;
    bed->box = &bed->system.levels[0].box;
    /* The first eight are in the order of lk_scalar_array. */
    double **const arrays[] = {
        &bed->velocity[0], &bed->velocity[1], &bed->velocity[2], &bed->pressure, &bed->kappa,
        &bed->aperture[0], &bed->aperture[1], &bed->aperture[2], &bed->distance, &bed->area,
        &bed->gap,         &bed->solution,    &bed->work};
    const size_t array_count = sizeof arrays / sizeof *arrays;
    bed->cells = calloc(bed->box->count, sizeof *bed->cells);
    bed->storage = calloc(array_count * bed->box->count, sizeof *bed->storage);
    for (size_t k = 0; bed->storage && k < array_count; k++)
        *arrays[k] = bed->storage + k * bed->box->count;
    return bed->cells && bed->storage;
}

lk_status lk_scalar_oracle_create(const lk_scalar_grid *grid, lk_scalar_solver **out, lk_error *err)
{
    static const lk_scalar_engine calls = {.set_solid = lk_bed_set_solid,
                                           .add_scalar = add_scalar,
                                           .write = write_slot,
                                           .read = read_slot,
                                           .step_flow = lk_bed_step_flow,
                                           .survey_flow = lk_bed_survey_flow,
                                           .advance = lk_bed_advance,
                                           .destroy = destroy};
    *out = NULL;
    LK_TRY(lk_scalar_check_grid(grid, err));
    LK_TRY(lk_require_host_memory((double)lk_scalar_cell_count(grid) * LK_SCALAR_LEAST_ARRAYS *
                                      sizeof(double),
                                  "the oracle of this grid", err));
    lk_bed *bed = calloc(1, sizeof *bed);
    if (!bed || !allocate(bed, grid->cells)) {
        destroy(bed);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for an oracle of %zu cells",
                       lk_scalar_cell_count(grid));
    }
    return lk_scalar_adopt(&calls, bed, grid, out, err);
}
