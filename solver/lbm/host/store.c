#include "store.h"

#include <lockstep/lbm.h>

#include <stdlib.h>

extern const unsigned char lk_lbm_kernels_fp32[], lk_lbm_kernels_fp64[];
extern const unsigned long lk_lbm_kernels_fp32_size, lk_lbm_kernels_fp64_size;

const void *lk_lbm_kernel_image(lk_dtype precision, size_t *bytes)
{
    const bool single = precision == LK_FLOAT32;
    if (bytes)
        *bytes = single ? lk_lbm_kernels_fp32_size : lk_lbm_kernels_fp64_size;
    return single ? lk_lbm_kernels_fp32 : lk_lbm_kernels_fp64;
}

enum { TALLY_BLOCKS = 512, FORCES_AT_ONCE = 4096 };

static size_t buffer_bytes(const lbm_store *store, lk_lbm_layout layout)
{
    return lk_lbm_tile_count(layout) * LK_LBM_Q * layout.plane *
           lk_dtype_size(store->setup->precision);
}

static size_t box_bytes(const lbm_store *store, lk_lbm_box box)
{
    return lk_lbm_area(box) * LK_LBM_Q * lk_dtype_size(store->setup->precision);
}

/* The arguments that the three transfer kernels start with. */
#define TRANSFER_ARGS(level, current)                                                              \
    &(level)->d_model, &(level)->layout, &(level)->d_buffers[current],                             \
        &(level)->d_buffers[1 - (current)]

lk_status lk_lbm_store_load(lk_lbm_engine *engine, int index, const void *values, lk_error *err)
{
    lbm_store *store = (lbm_store *)engine;
    stored_level *level = &store->levels[index];
    const lk_lbm_box extent = lk_lbm_extent(store->setup, index);
    const int current = engine->current[index];
    int seeded = !values;
    if (values)
        LK_TRY(lk_device_upload(engine->device, level->d_buffers[1 - current], values,
                                box_bytes(store, extent), err));
    return lk_device_launch(engine->device, &store->load_kernel,
                            lk_launch_over(lk_lbm_area(extent), CELL_BLOCK),
                            (void *[]){TRANSFER_ARGS(level, current), &seeded}, err);
}

static lk_status read_box(lk_lbm_engine *engine, int index, lk_lbm_box box, bool leaves_only,
                          void *values, lk_error *err)
{
    lbm_store *store = (lbm_store *)engine;
    stored_level *level = &store->levels[index];
    const int current = engine->current[index];
    int masked = leaves_only;
    LK_TRY(lk_device_launch(engine->device, &store->read_kernel,
                            lk_launch_over(lk_lbm_area(box), CELL_BLOCK),
                            (void *[]){TRANSFER_ARGS(level, current), &box, &masked}, err));
    return lk_device_download(engine->device, values, level->d_buffers[1 - current],
                              box_bytes(store, box), err);
}

static lk_status take_tally(lk_lbm_engine *engine, int index, lk_lbm_tally *tally, lk_error *err)
{
    lbm_store *store = (lbm_store *)engine;
    stored_level *level = &store->levels[index];
    const int current = engine->current[index];
    lk_launch_shape shape =
        lk_launch_over(lk_lbm_area(lk_lbm_extent(store->setup, index)), SUM_BLOCK);
    if (shape.grid[0] > TALLY_BLOCKS)
        shape.grid[0] = TALLY_BLOCKS;
    LK_TRY(lk_device_launch(engine->device, &store->tally_kernel, shape,
                            (void *[]){TRANSFER_ARGS(level, current)}, err));
    lk_lbm_tally parts[TALLY_BLOCKS];
    LK_TRY(lk_device_download(engine->device, parts, level->d_buffers[1 - current],
                              shape.grid[0] * sizeof *parts, err));
    for (unsigned i = 0; i < shape.grid[0]; i++)
        lk_lbm_tally_merge(tally, &parts[i]);
    return LK_OK;
}

force_history lk_lbm_store_history(const lbm_store *store, uint64_t step)
{
    const lk_lbm_case *setup = store->setup;
    return (force_history){store->d_history, (uint32_t)(step % setup->history_steps),
                           (uint32_t)setup->history_steps, (uint32_t)lk_lbm_level_count(setup),
                           (uint32_t)setup->body_count};
}

void lk_lbm_store_base_forces(const lbm_store *store, const lk_lbm_force *row, lk_lbm_force *forces)
{
    const lk_lbm_level *fine = &store->levels[1].model;
    const int bodies = store->setup->body_count;
    for (int id = 0; id < bodies; id++)
        forces[id] = row[id];
    for (int body = 0; body < fine->body_count; body++) {
        const int id = fine->body_ids[body];
        forces[id] = lk_lbm_force_of_substeps(row[id], row[bodies + id]);
    }
}

lk_status lk_lbm_store_forces(lk_lbm_engine *engine, uint64_t first, uint64_t steps,
                              lk_lbm_force *forces, lk_error *err)
{
    const lbm_store *store = (lbm_store *)engine;
    lk_lbm_force rows[FORCES_AT_ONCE];
    while (steps) {
        const force_history history = lk_lbm_store_history(store, first);
        const size_t width = (size_t)history.substeps * history.bodies;
        size_t count = history.steps - history.first;
        count = count < steps ? count : steps;
        count = count < FORCES_AT_ONCE / width ? count : FORCES_AT_ONCE / width;
        LK_TRY(lk_device_download(engine->device, rows,
                                  store->d_history + history.first * width * sizeof *rows,
                                  count * width * sizeof *rows, err));
        for (size_t row = 0; row < count; row++, forces += history.bodies)
            lk_lbm_store_base_forces(store, rows + row * width, forces);
        first += count;
        steps -= count;
    }
    return LK_OK;
}

double lk_lbm_store_inflow(const lbm_store *store, uint64_t step)
{
    return (float)store->setup->speed * lk_lbm_inflow_at(store->setup, step);
}

static void destroy(lk_lbm_engine *engine)
{
    lk_device_close(engine->device);
    free(engine);
}

lk_status lk_lbm_store_new(const lk_lbm_case *setup, size_t bytes, lbm_store **out, lk_error *err)
{
    lbm_store *store = *out = calloc(1, bytes);
    if (!store)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a solver");
    store->engine = (lk_lbm_engine){.load = lk_lbm_store_load,
                                    .read = read_box,
                                    .forces = lk_lbm_store_forces,
                                    .tally = take_tally,
                                    .destroy = destroy};
    store->setup = setup;
    for (int index = 0; index < lk_lbm_level_count(setup); index++)
        lk_lbm_level_of(setup, index, &store->levels[index].model);
    return LK_OK;
}

lk_status lk_lbm_store_publish(lbm_store *store, lk_status status, lk_lbm_engine **out)
{
    if (status == LK_OK)
        *out = &store->engine;
    else
        destroy(&store->engine);
    return status;
}

lk_status lk_lbm_store_kernel(lbm_store *store, const char *name, lk_kernel *out, lk_error *err)
{
    return lk_device_kernel(store->engine.device, store->module, out, err, "lk_lbm_%s_kernel",
                            name);
}

static lk_status load_kernels(lbm_store *store, lk_error *err)
{
    const lk_lbm_case *setup = store->setup;
    lk_device *device = store->engine.device;
    LK_TRY(
        lk_device_load(device, lk_lbm_kernel_image(setup->precision, NULL), &store->module, err));
    const wall_constants walls = {(uint32_t)setup->nx, (uint32_t)setup->ny, (uint32_t)setup->slot,
                                  (float)setup->speed};
    LK_TRY(
        lk_device_upload_symbol(device, store->module, "lk_lbm_walls", &walls, sizeof walls, err));
    LK_TRY(lk_lbm_store_kernel(store, "load", &store->load_kernel, err));
    LK_TRY(lk_lbm_store_kernel(store, "read", &store->read_kernel, err));
    return lk_lbm_store_kernel(store, "tally", &store->tally_kernel, err);
}

lk_status lk_lbm_store_open(lbm_store *store, lk_device *shared, size_t extra_bytes, lk_error *err)
{
    const int levels = lk_lbm_level_count(store->setup);
    const size_t history_bytes = store->setup->history_steps * (size_t)levels *
                                 (size_t)store->setup->body_count * sizeof(lk_lbm_force);
    size_t bytes = extra_bytes + history_bytes;
    for (int index = 0; index < levels; index++)
        bytes += 2 * buffer_bytes(store, store->levels[index].layout);
    LK_TRY(shared ? lk_device_share(shared, &store->engine.device, err)
                  : lk_device_open(0, &store->engine.device, err));
    lk_device *device = store->engine.device;
    LK_TRY(lk_device_require(device, bytes, "the case", err));
    LK_TRY(load_kernels(store, err));

    for (stored_level *level = store->levels; level < store->levels + levels; level++) {
        for (int i = 0; i < 2; i++)
            LK_TRY(lk_lbm_alloc_nan(device, buffer_bytes(store, level->layout),
                                    &level->d_buffers[i], err));
        LK_TRY(
            lk_device_alloc_from(device, &level->model, sizeof level->model, &level->d_model, err));
    }
    return lk_lbm_alloc_nan(device, history_bytes, &store->d_history, err);
}

lk_status lk_lbm_alloc_nan(lk_device *device, size_t bytes, lk_device_ptr *out, lk_error *err)
{
    if (!bytes)
        return LK_OK;
    LK_TRY(lk_device_alloc(device, LK_MEMORY_DEVICE, bytes, out, err));
    return lk_device_fill(device, *out, 0xff, bytes, err);
}
