/* Builds the fused schedule's engine. */
#include "fixup.h"
#include "fused.h"
#include "host/front.h"

#include <stdlib.h>

enum {
    PITCH_MULTIPLE = 8, /* so that rows start on a 32-byte sector */
    LEAST_ROWS = 2,     /* a march also computes 2 (depth - 1) rows that it does not keep */
    ROWS_PER_STEP = 16, /* at most, for each of its steps: longer ones leave the device idle at the
                           end of a pass */
    WINDOW_SHARE = 20   /* the windows may add a 20th to the populations */
};

static lk_lbm_layout dense_layout(lk_lbm_box box)
{
    const int nx = box.x1 - box.x0, ny = box.y1 - box.y0;
    const int pitch = (nx + PITCH_MULTIPLE - 1) / PITCH_MULTIPLE * PITCH_MULTIPLE;
    return (lk_lbm_layout){nx, ny, {ny, nx}, 0, pitch, (uint64_t)pitch * (uint64_t)ny};
}

static bool has_room_for_windows(const lk_lbm_case *setup)
{
    const lk_lbm_box read = window_of(setup, DEPTH), root = lk_lbm_extent(setup, 0);
    return lk_lbm_area(lk_lbm_hull(read, root)) == lk_lbm_area(root) &&
           dense_layout(window_of(setup, DEPTH - 1)).plane * WINDOW_SHARE <=
               lk_lbm_area(root) + lk_lbm_area(lk_lbm_extent(setup, 1));
}

static size_t window_bytes(const fused_engine *fused)
{
    const lk_lbm_case *setup = fused->store.setup;
    if (!setup->refined || !fused->pass_count)
        return 0;
    return dense_layout(window_of(setup, DEPTH - 1)).plane * LK_LBM_Q *
           lk_dtype_size(setup->precision);
}

/* Gives every warp the same number of rows, in as few full waves over the device as will do. */
static lk_status choose_march_rows(fused_engine *fused, deep_pass *pass, lk_error *err)
{
    const lk_lbm_case *setup = fused->store.setup;
    unsigned blocks = 0;
    LK_TRY(lk_device_resident_blocks(fused->store.engine.device, &pass->march,
                                     (lk_launch_shape){.block = {MARCH_BLOCK}}, &blocks, err));
    const int64_t warps = blocks ? blocks : 1, strips = strip_count(setup, pass);
    const int64_t most_rows = (int64_t)ROWS_PER_STEP * pass->depth;
    const int64_t waves = (strips * setup->ny + warps * most_rows - 1) / (warps * most_rows);
    const int64_t marches = waves * warps > strips ? waves * warps / strips : 1;
    const int rows = (int)((setup->ny + marches - 1) / marches);
    pass->march_rows = rows > LEAST_ROWS ? rows : LEAST_ROWS;
    return LK_OK;
}

static lk_status plan_pass(fused_engine *fused, deep_pass *pass, const lbm_links *links,
                           lk_error *err)
{
    const char *name = pass->depth == DEPTH        ? "march"
                       : pass->depth == LONG_DEPTH ? "long_march"
                                                   : "cached_march";
    LK_TRY(lk_lbm_store_kernel(&fused->store, name, &pass->march, err));
    LK_TRY(choose_march_rows(fused, pass, err));
    fixup_list list;
    lk_status status = lk_lbm_plan_fixup(fused->store.setup, links, (int)pass->depth, &list, err);
    if (status == LK_OK)
        status = lk_device_alloc_from(fused->store.engine.device, list.boxes,
                                      list.count * sizeof *list.boxes, &pass->d_fixup_boxes, err);
    pass->fixup_count = (unsigned)list.count;
    free(list.boxes);
    return status;
}

static lk_status prepare_deep_passes(fused_engine *fused, const lbm_links *links, lk_error *err)
{
    const lk_lbm_case *setup = fused->store.setup;
    lk_device *device = fused->store.engine.device;
    for (size_t i = 0; i < fused->pass_count; i++)
        LK_TRY(plan_pass(fused, &fused->passes[i], links, err));
    const lk_lbm_box window = window_of(setup, DEPTH - 1);
    const lk_lbm_layout layout = dense_layout(window);
    for (level_view *view = fused->windows; view < fused->windows + 2; view++) {
        *view = (level_view){0, layout.plane, layout.pitch, window.x0, window.y0};
        LK_TRY(lk_lbm_alloc_nan(device, window_bytes(fused), &view->values, err));
    }
    return LK_OK;
}

static lk_status upload_rules(fused_engine *fused, int index, const lbm_links *links, lk_error *err)
{
    const lk_lbm_case *setup = fused->store.setup;
    const lk_lbm_level *model = &fused->store.levels[index].model;
    lk_device *device = fused->store.engine.device;
    level_rules *rules = &fused->rules[index];
    *rules = (level_rules){.nx = model->nx,
                           .ny = model->ny,
                           .boundary = index ? LK_LBM_PERIODIC : (int32_t)setup->boundary,
                           .link_count = (uint32_t)links->count,
                           .link_box = links->box,
                           .factors = model->factors};
    if (rules->boundary != LK_LBM_PERIODIC)
        LK_TRY(
            lk_device_alloc_from(device, fused->inflow, sizeof fused->inflow, &rules->inflow, err));
    if (!links->rows)
        return LK_OK;
    LK_TRY(lk_device_alloc_from(device, links->map, lk_lbm_area(links->box) * sizeof *links->map,
                                &rules->link_map, err));
    LK_TRY(lk_device_alloc_from(device, links->rows, (links->count + 1) * sizeof *links->rows,
                                &rules->links, err));
    return lk_lbm_alloc_nan(
        device, (size_t)(BATCH << index) * links->count * lk_dtype_size(setup->precision),
        &rules->exchange, err);
}

static lk_status prepare_level(fused_engine *fused, int index, lk_error *err)
{
    lbm_links links;
    lk_status status = lk_lbm_find_links(&fused->store.levels[index].model, &links, err);
    if (status == LK_OK)
        status = upload_rules(fused, index, &links, err);
    if (status == LK_OK && index == 0 && fused->pass_count)
        status = prepare_deep_passes(fused, &links, err);
    free(links.map);
    free(links.rows);
    return status;
}

static lk_status prepare(fused_engine *fused, lk_device *device, lk_error *err)
{
    lbm_store *store = &fused->store;
    const int levels = lk_lbm_level_count(store->setup);
    if (!store->setup->refined || has_room_for_windows(store->setup))
        fused->passes[fused->pass_count++].depth = DEPTH;
    size_t extra_bytes = 2 * window_bytes(fused);
    for (int index = 0; index < levels; index++) {
        store->levels[index].layout = dense_layout(lk_lbm_extent(store->setup, index));
        extra_bytes += lk_lbm_area(lk_lbm_link_box(&store->levels[index].model)) * sizeof(uint32_t);
    }
    LK_TRY(lk_lbm_store_open(store, device, extra_bytes, err));
    if (!store->setup->refined && store->setup->precision == LK_FLOAT32) {
        const size_t copy = store->levels[0].layout.plane * LK_LBM_Q * sizeof(float);
        const bool cached = copy <= lk_device_describe(store->engine.device)->cache_bytes;
        fused->passes[fused->pass_count++].depth = cached ? CACHED_DEPTH : LONG_DEPTH;
    }
    const struct {
        const char *name;
        lk_kernel *kernel;
    } kernels[] = {{"single", &fused->single}, {"enter", &fused->enter},
                   {"leave", &fused->leave},   {"foresee", &fused->foresight.kernel},
                   {"fixup", &fused->fixup},   {"force", &fused->force}};
    for (size_t i = 0; i < LK_COUNT(kernels); i++)
        LK_TRY(lk_lbm_store_kernel(store, kernels[i].name, kernels[i].kernel, err));
    for (int index = 0; index < levels; index++)
        LK_TRY(prepare_level(fused, index, err));
    const size_t row_bytes =
        (size_t)levels * (size_t)store->setup->body_count * sizeof(lk_lbm_force);
    return row_bytes ? lk_device_alloc(store->engine.device, LK_MEMORY_PINNED, row_bytes,
                                       &fused->foresight.row, err)
                     : LK_OK;
}

static lk_status load(lk_lbm_engine *engine, int level, const void *values, lk_error *err)
{
    ((fused_engine *)engine)->taken = 0;
    return lk_lbm_store_load(engine, level, values, err);
}

lk_status lk_lbm_fused(lk_device *device, const lk_lbm_case *setup, lk_lbm_engine **out,
                       lk_error *err)
{
    lbm_store *store = NULL;
    LK_TRY(lk_lbm_store_new(setup, sizeof(fused_engine), &store, err));
    store->engine.load = load;
    store->engine.step = lk_lbm_fused_step;
    store->engine.forces = lk_lbm_fused_forces;
    return lk_lbm_store_publish(store, prepare((fused_engine *)store, device, err), out);
}
