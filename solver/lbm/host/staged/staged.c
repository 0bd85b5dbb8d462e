/* The staged schedule: one launch for each stage of a plan. */
#include "host/front.h"
#include "host/store.h"

#include <string.h>

typedef struct {
    lk_device_ptr d_rows;
    uint32_t count;
} table;

typedef struct {
    lbm_store store;
    lk_lbm_stage stages[LK_LBM_MAX_STAGES];
    size_t stage_count;
    lk_kernel kernels[LK_LBM_ACTIONS];
    table explode, coalesce, links[LK_LBM_MAX_LEVELS];
    lk_device_ptr d_kinds[LK_LBM_MAX_LEVELS];
} staged_engine;

static lk_device_ptr *current_buffer(lbm_store *store, int level)
{
    return &store->levels[level].d_buffers[store->engine.current[level]];
}

/* `substep` counts the steps that the stage's level has taken within this base step. */
static lk_status launch_stage(staged_engine *staged, lk_lbm_stage stage, uint32_t substep,
                              lk_error *err)
{
    lbm_store *store = &staged->store;
    lk_device *device = store->engine.device;
    const lk_kernel *kernel = &staged->kernels[stage.action];
    stored_level *level = &store->levels[stage.level];
    lk_lbm_layout *layout = &level->layout;
    lk_device_ptr *d_now = current_buffer(store, stage.level);

    switch (stage.action) {
    case LK_LBM_EXPLODE:
        return lk_device_launch(device, kernel, lk_launch_over(staged->explode.count, CELL_BLOCK),
                                (void *[]){current_buffer(store, 0), d_now, &staged->explode.d_rows,
                                           &staged->explode.count, &store->levels[0].layout.plane,
                                           &layout->plane},
                                err);
    case LK_LBM_HALO: {
        uint64_t cells =
            lk_lbm_tile_count(*layout) * 2 * (uint64_t)(layout->tile.rows + layout->pitch);
        return lk_device_launch(device, kernel, lk_launch_over(cells, CELL_BLOCK),
                                (void *[]){d_now, layout, &cells}, err);
    }
    case LK_LBM_CURVED: {
        table *links = &staged->links[stage.level];
        force_history history = lk_lbm_store_history(store, store->engine.clock);
        const lk_launch_shape shape = {.grid = {(unsigned)level->model.body_count},
                                       .block = {SUM_BLOCK}};
        return lk_device_launch(device, kernel, shape,
                                (void *[]){d_now, layout, &links->d_rows, &links->count,
                                           &level->d_model, &history, &substep},
                                err);
    }
    case LK_LBM_COALESCE:
        return lk_device_launch(device, kernel, lk_launch_over(staged->coalesce.count, CELL_BLOCK),
                                (void *[]){current_buffer(store, 1), d_now,
                                           &staged->coalesce.d_rows, &staged->coalesce.count},
                                err);
    default: {
        int boundary = stage.level ? LK_LBM_PERIODIC : (int)store->setup->boundary;
        double inflow = lk_lbm_store_inflow(store, store->engine.clock);
        return lk_device_launch(
            device, kernel, lk_launch_over((size_t)layout->nx * (size_t)layout->ny, CELL_BLOCK),
            (void *[]){d_now, &level->d_buffers[1 - store->engine.current[stage.level]],
                       &staged->d_kinds[stage.level], layout, &level->model.factors, &boundary,
                       &inflow},
            err);
    }
    }
}

static lk_status step(lk_lbm_engine *engine, uint64_t steps, lk_error *err)
{
    staged_engine *staged = (staged_engine *)engine;
    for (; steps; steps--) {
        uint32_t substeps[LK_LBM_MAX_LEVELS] = {0};
        for (size_t i = 0; i < staged->stage_count; i++) {
            const lk_lbm_stage stage = staged->stages[i];
            LK_TRY(launch_stage(staged, stage, substeps[stage.level], err));
            if (stage.action == LK_LBM_STEP) {
                engine->current[stage.level] ^= 1;
                substeps[stage.level]++;
            }
        }
        engine->clock++;
    }
    return LK_OK;
}

static lk_status upload_table(lk_device *device, const void *rows, size_t count, size_t row_bytes,
                              table *out, lk_error *err)
{
    out->count = (uint32_t)count;
    return lk_device_alloc_from(device, rows, count * row_bytes, &out->d_rows, err);
}

static lk_status take_plan(staged_engine *staged, const lk_lbm_plan *plan, lk_error *err)
{
    static const char *const names[LK_LBM_ACTIONS] = {"explode", "halo", "curved", "coalesce",
                                                      "step"};
    lk_device *device = staged->store.engine.device;
    memcpy(staged->stages, plan->stages, sizeof staged->stages);
    staged->stage_count = plan->stage_count;
    for (int action = 0; action < LK_LBM_ACTIONS; action++)
        LK_TRY(lk_lbm_store_kernel(&staged->store, names[action], &staged->kernels[action], err));
    for (int index = 0; index < LK_LBM_MAX_LEVELS; index++) {
        const lk_lbm_level_plan *level = &plan->levels[index];
        LK_TRY(lk_device_alloc_from(device, level->kinds, level->kind_count,
                                    &staged->d_kinds[index], err));
        LK_TRY(upload_table(device, level->links, level->link_count, sizeof *level->links,
                            &staged->links[index], err));
    }
    LK_TRY(upload_table(device, plan->explode, plan->explode_count, sizeof *plan->explode,
                        &staged->explode, err));
    return upload_table(device, plan->coalesce, plan->coalesce_count, sizeof *plan->coalesce,
                        &staged->coalesce, err);
}

static lk_status check_stages(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_error *err)
{
    if (plan->stage_count > LK_LBM_MAX_STAGES)
        return lk_fail(err, LK_ERR_ARGUMENT, "the plan has %zu stages; the limit is %d",
                       plan->stage_count, LK_LBM_MAX_STAGES);
    for (size_t i = 0; i < plan->stage_count; i++)
        if ((unsigned)plan->stages[i].action >= LK_LBM_ACTIONS ||
            (unsigned)plan->stages[i].level >= (unsigned)lk_lbm_level_count(setup))
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "stage %zu of the plan has no such action or level", i);
    return LK_OK;
}

lk_status lk_lbm_staged(lk_device *device, const lk_lbm_case *setup, const lk_lbm_plan *plan,
                        lk_lbm_engine **out, lk_error *err)
{
    if (plan)
        LK_TRY(check_stages(setup, plan, err));
    lbm_store *store = NULL;
    LK_TRY(lk_lbm_store_new(setup, sizeof(staged_engine), &store, err));
    store->engine.step = step;
    size_t kind_bytes = 0;
    for (int index = 0; index < lk_lbm_level_count(setup); index++) {
        const lk_lbm_layout layout = store->levels[index].layout =
            lk_lbm_tiled_layout(setup, index);
        kind_bytes += lk_lbm_tile_count(layout) * layout.plane;
    }
    /* The device comes first, so that a case that is too large is refused before it is planned. */
    lk_lbm_plan own = {0};
    lk_status status = lk_lbm_store_open(store, device, kind_bytes, err);
    if (status == LK_OK && !plan)
        status = lk_lbm_plan_make(setup, &own, err);
    if (status == LK_OK)
        status = take_plan((staged_engine *)store, plan ? plan : &own, err);
    lk_lbm_plan_free(&own);
    return lk_lbm_store_publish(store, status, out);
}
