/* Setting the solid. The device does the cutting; the host only numbers the band and its facets. */
#include "engine.h"

#include <stdlib.h>

/* Returns the size of the band, and lists it if there is a list. */
static size_t scan_band(const lk_engine *engine, const uint8_t *kinds, lk_scalar_layout *layout,
                        lk_band_cell *list)
{
    size_t count = 0;
    layout->facet_count = 0;
    for (size_t cell = 0; cell < engine->cell_count; cell++) {
        if (!(kinds[cell] & LK_ROW_IRREGULAR))
            continue;
        if (list)
            list[count] = (lk_band_cell){(uint32_t)cell, (uint32_t)layout->facet_count};
        count++;
        layout->facet_count += layout->marks[cell] / LK_SCALAR_MARK_FACET;
    }
    if (list)
        list[count] = (lk_band_cell){0, (uint32_t)layout->facet_count};
    return count;
}

static lk_status upload_band(lk_engine *engine, uint8_t *kinds, lk_scalar_layout *layout,
                             lk_error *err)
{
    lk_device *device = engine->device;
    lk_band *band = &engine->band;
    const lk_geometry *geometry = &engine->geometry;
    LK_TRY(lk_device_download(device, layout->marks, geometry->d_marks, engine->cell_count, err));
    LK_TRY(lk_device_download(device, kinds, geometry->d_kinds, engine->cell_count, err));

    band->count = scan_band(engine, kinds, layout, NULL);
    lk_band_cell *list = calloc(band->count + 1, sizeof *list);
    if (!list)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %zu cells at walls", band->count);
    scan_band(engine, kinds, layout, list);
    lk_device_free(device, &band->d_cells);
    const lk_status status =
        lk_device_alloc_from(device, list, (band->count + 1) * sizeof *list, &band->d_cells, err);
    free(list);
    return status;
}

static lk_status make_facets(lk_engine *engine, lk_scalar_layout *layout, lk_error *err)
{
    lk_band *band = &engine->band;
    const size_t bytes = layout->facet_count * sizeof *layout->facets;
    lk_device_free(engine->device, &band->d_facets);
    if (bytes == 0)
        return LK_OK;
    layout->facets = malloc(bytes);
    if (!layout->facets)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %zu facets", layout->facet_count);
    LK_TRY(lk_device_alloc(engine->device, LK_MEMORY_DEVICE, bytes, &band->d_facets, err));
    LK_TRY(lk_engine_over_items(engine, KERNEL_facets, band->count,
                                (void *[]){&engine->geometry, band}, err));
    return lk_device_download(engine->device, layout->facets, band->d_facets, bytes, err);
}

lk_status lk_engine_set_solid(void *self, const double *distance, lk_scalar_layout *layout,
                              lk_error *err)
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

    layout->marks = malloc(engine->cell_count);
    uint8_t *kinds = malloc(engine->cell_count);
    const lk_status status =
        layout->marks && kinds
            ? upload_band(engine, kinds, layout, err)
            : lk_fail(err, LK_ERR_MEMORY, "no host memory to mark %zu cells", engine->cell_count);
    free(kinds);
    LK_TRY(status);
    return make_facets(engine, layout, err);
}
