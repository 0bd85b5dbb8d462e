/* The launches of the fused schedule. */
#include "fused.h"

#include <math.h>

/* Where a pass starts. A graph is recorded from a copy, which leaves the engine as it is. */
typedef struct {
    fused_engine *fused;
    int root;       /* the root level's current buffer */
    unsigned place; /* in the batch */
} cursor;

static level_view view_of(const fused_engine *fused, int index, int buffer)
{
    const stored_level *level = &fused->store.levels[index];
    return (level_view){level->d_buffers[buffer], level->layout.plane, level->layout.pitch, 0, 0};
}

/* `place` counts the level's own steps since the start of the batch. */
static level_rules rules_at(const fused_engine *fused, int index, unsigned place)
{
    level_rules rules = fused->rules[index];
    rules.exchange +=
        (size_t)place * rules.link_count * lk_dtype_size(fused->store.setup->precision);
    if (rules.inflow)
        rules.inflow += place * sizeof *fused->inflow;
    return rules;
}

static lk_launch_shape over_cells(const box_step *job)
{
    return lk_launch_over(lk_lbm_area(job->cells), CELL_BLOCK);
}

/* The forces of the step that is under way, from the states that its launches start from. */
static lk_status enqueue_foresight(fused_engine *fused, level_view root, level_view fine,
                                   level_view half_way, lk_error *err)
{
    lbm_store *store = &fused->store;
    force_foresight *foresight = &fused->foresight;
    force_history row = lk_lbm_store_history(store, 0);
    row.forces = foresight->row;
    for (int index = 0; index < LK_LBM_MAX_LEVELS; index++) {
        stored_level *level = &store->levels[index];
        const lk_launch_shape shape = {.grid = {(unsigned)level->model.body_count, 1U << index},
                                       .block = {SUM_BLOCK}};
        void *args[] = {index ? &fine : &root, &half_way, &fused->rules[index], &level->d_model,
                        &row};
        if (level->model.body_count)
            LK_TRY(lk_device_launch(store->engine.device, &foresight->kernel, shape, args, err));
    }
    return lk_device_signal(store->engine.device, &foresight->written, err);
}

/* One base step of the root's `cells`, and of the patch if there is one. */
static lk_status enqueue_single(fused_engine *fused, unsigned place, level_view from, level_view to,
                                lk_lbm_box cells, lk_error *err)
{
    const lk_lbm_case *setup = fused->store.setup;
    lk_device *device = fused->store.engine.device;
    box_step root = {from, to, cells, rules_at(fused, 0, place)};
    if (!setup->refined && fused->foresight.current)
        LK_TRY(enqueue_foresight(fused, from, from, from, err));
    if (!setup->refined)
        return lk_device_launch(device, &fused->single, over_cells(&root), (void *[]){&root}, err);

    const int current = fused->store.engine.current[1];
    const level_view now = view_of(fused, 1, current), half_way = view_of(fused, 1, 1 - current);
    const lk_lbm_box fluid = fused->store.levels[1].model.fluid;
    box_step first = {now, half_way, lk_lbm_grow(fluid, LK_LBM_GHOSTS / 2),
                      rules_at(fused, 1, 2 * place)};
    box_step second = {half_way, now, fluid, rules_at(fused, 1, 2 * place + 1)};
    lk_lbm_box patch = setup->patch;
    int tangential = setup->explosion == LK_LBM_TANGENTIAL;
    LK_TRY(lk_device_launch(device, &fused->enter, over_cells(&first),
                            (void *[]){&first, &from, &patch, &tangential}, err));
    if (fused->foresight.current)
        LK_TRY(enqueue_foresight(fused, from, now, half_way, err));
    lk_launch_shape shape = over_cells(&root);
    unsigned fine_blocks = over_cells(&second).grid[0];
    shape.grid[0] += fine_blocks;
    return lk_device_launch(device, &fused->leave, shape,
                            (void *[]){&second, &root, &patch, &fine_blocks}, err);
}

static lk_status enqueue_deep(fused_engine *fused, deep_pass *pass, unsigned place, level_view from,
                              level_view to, lk_error *err)
{
    const lk_lbm_case *setup = fused->store.setup;
    lk_device *device = fused->store.engine.device;
    stored_level *root = &fused->store.levels[0];
    int width = even_width(setup);
    const size_t warps = (size_t)strip_count(setup, pass) *
                         (size_t)((setup->ny + pass->march_rows - 1) / pass->march_rows);
    LK_TRY(lk_device_launch(device, &pass->march, lk_launch_over(MARCH_BLOCK * warps, MARCH_BLOCK),
                            (void *[]){&from.values, &to.values, &root->layout,
                                       &root->model.factors, &width, &pass->march_rows},
                            err));
    level_rules rules = rules_at(fused, 0, place);
    if (pass->fixup_count)
        LK_TRY(lk_device_launch(
            device, &fused->fixup,
            (lk_launch_shape){.grid = {pass->fixup_count}, .block = {FIXUP_BLOCK}},
            (void *[]){&from, &to, &rules, &pass->d_fixup_boxes, &pass->depth}, err));
    /* Last, because these overwrite what the other two made of the cells round the patch. */
    for (int step = 0; setup->refined && step < DEPTH; step++) {
        const level_view next = step == DEPTH - 1 ? to : fused->windows[step % 2];
        LK_TRY(enqueue_single(fused, place + (unsigned)step, from, next,
                              window_of(setup, DEPTH - 1 - step), err));
        from = next;
    }
    return LK_OK;
}

/* The first pass of `steps` steps; NULL for a single step. */
static deep_pass *pass_for(fused_engine *fused, uint64_t steps)
{
    if (steps == (uint64_t)DEPTH * 2 && fused->passes[1].depth == CACHED_DEPTH)
        return fused->passes; /* or two single steps would be left */
    for (size_t i = fused->pass_count; i-- > 0;)
        if (fused->passes[i].depth <= steps)
            return &fused->passes[i];
    return NULL;
}

static unsigned depth_of(const deep_pass *pass)
{
    return pass ? pass->depth : 1;
}

/* Enqueues the deepest pass of at most `steps` steps, and moves on. */
static lk_status enqueue_pass(cursor *at, uint64_t steps, lk_error *err)
{
    fused_engine *fused = at->fused;
    const level_view from = view_of(fused, 0, at->root), to = view_of(fused, 0, 1 - at->root);
    deep_pass *deep = pass_for(fused, steps);
    LK_TRY(
        deep ? enqueue_deep(fused, deep, at->place, from, to, err)
             : enqueue_single(fused, at->place, from, to, fused->store.levels[0].model.fluid, err));
    at->root ^= 1;
    at->place += depth_of(deep);
    return LK_OK;
}

static lk_status enqueue_batch(void *start, lk_error *err)
{
    for (cursor at = *(cursor *)start; at.place < BATCH;)
        LK_TRY(enqueue_pass(&at, BATCH - at.place, err));
    return LK_OK;
}

/* Sums the forces of those steps of the batch that the history will keep. */
static lk_status end_batch(fused_engine *fused, lk_error *err)
{
    lbm_store *store = &fused->store;
    const unsigned kept = fused->taken < store->setup->history_steps
                              ? fused->taken
                              : (unsigned)store->setup->history_steps;
    force_history history = lk_lbm_store_history(store, store->engine.clock - kept);
    for (int index = 0; kept && index < LK_LBM_MAX_LEVELS; index++) {
        stored_level *level = &store->levels[index];
        level_rules rules = rules_at(fused, index, (fused->taken - kept) << index);
        const lk_launch_shape shape = {.grid = {(unsigned)level->model.body_count, kept << index},
                                       .block = {SUM_BLOCK}};
        if (level->model.body_count)
            LK_TRY(lk_device_launch(store->engine.device, &fused->force, shape,
                                    (void *[]){&rules.exchange, &rules.links, &rules.link_count,
                                               &level->d_model, &history},
                                    err));
    }
    fused->taken = 0;
    return LK_OK;
}

static lk_status begin_batch(fused_engine *fused, lk_error *err)
{
    lbm_store *store = &fused->store;
    bool changed = false;
    for (unsigned place = 0; store->setup->boundary == LK_LBM_CHANNEL && place < BATCH; place++) {
        const double inflow = lk_lbm_store_inflow(store, store->engine.clock + place);
        changed |=
            inflow != fused->inflow[place] || signbit(inflow) != signbit(fused->inflow[place]);
        fused->inflow[place] = inflow;
    }
    return changed ? lk_device_upload(store->engine.device, fused->rules[0].inflow, fused->inflow,
                                      sizeof fused->inflow, err)
                   : LK_OK;
}

lk_status lk_lbm_fused_step(lk_lbm_engine *engine, uint64_t steps, lk_error *err)
{
    fused_engine *fused = (fused_engine *)engine;
    if (steps) {
        fused->foresight.current = fused->foresight.wanted && steps == 1;
        fused->foresight.wanted = false;
    }
    while (steps) {
        const uint64_t wanted = steps >= BATCH ? BATCH : depth_of(pass_for(fused, steps));
        if (fused->taken + wanted > BATCH)
            LK_TRY(end_batch(fused, err));
        if (!fused->taken)
            LK_TRY(begin_batch(fused, err));
        cursor at = {fused, engine->current[0], fused->taken};
        if (wanted == BATCH) {
            LK_TRY(lk_device_replay(engine->device, &fused->graphs[at.root][engine->current[1]],
                                    enqueue_batch, &at, err));
            at.place = BATCH;
        } else {
            LK_TRY(enqueue_pass(&at, wanted, err));
        }
        steps -= at.place - fused->taken;
        engine->clock += at.place - fused->taken;
        engine->current[0] = at.root;
        fused->taken = at.place;
    }
    return LK_OK;
}

lk_status lk_lbm_fused_forces(lk_lbm_engine *engine, uint64_t first, uint64_t steps,
                              lk_lbm_force *forces, lk_error *err)
{
    fused_engine *fused = (fused_engine *)engine;
    force_foresight *foresight = &fused->foresight;
    if (engine->clock != foresight->last_read)
        foresight->wanted = engine->clock == foresight->last_read + 1;
    foresight->last_read = engine->clock;
    if (foresight->current && first + 1 == engine->clock) {
        LK_TRY(lk_device_wait(engine->device, foresight->written, err));
        lk_lbm_store_base_forces(&fused->store, (const lk_lbm_force *)(uintptr_t)foresight->row,
                                 forces);
        return LK_OK;
    }
    LK_TRY(end_batch(fused, err));
    return lk_lbm_store_forces(engine, first, steps, forces, err);
}
