/* Setting the solid. */
#include "engine.h"

lk_status lk_engine_set_solid(void *self, const double *distance, uint8_t *marks, lk_error *err)
{
    static const lk_kernel_id passes[] = {KERNEL_volumes, KERNEL_apertures, KERNEL_marks,
                                          KERNEL_kinds};
    lk_engine *engine = self;
    lk_geometry *geometry = &engine->geometry;
    const size_t bytes = engine->cell_count * sizeof *distance;
    for (int axis = 0; axis < 3; axis++)
        LK_TRY(lk_device_fill(engine->device, engine->flow.d_velocity[axis], 0, bytes, err));
    LK_TRY(lk_device_fill(engine->device, engine->flow.d_pressure, 0, bytes, err));
    LK_TRY(lk_device_upload(engine->device, geometry->d_distance, distance, bytes, err));
    for (size_t k = 0; k < LK_COUNT(passes); k++)
        LK_TRY(
            lk_engine_over_tiles(engine, passes[k], geometry->extent, (void *[]){geometry}, err));

    LK_TRY(lk_device_download(engine->device, marks, geometry->d_marks, engine->cell_count, err));

    size_t cut_cells = 0; /* any of them may become small */
    for (size_t cell = 0; cell < engine->cell_count; cell++)
        cut_cells += (marks[cell] & LK_SCALAR_MARK_CUT) != 0;
    lk_device_ptr *d_list = &engine->survey.stage.d_small_cells;
    lk_device_free(engine->device, d_list);
    return lk_device_alloc(engine->device, LK_MEMORY_DEVICE, (1 + cut_cells) * sizeof(uint32_t),
                           d_list, err);
}
