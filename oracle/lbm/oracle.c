/* Setting up the oracle: its arrays, the role of each cell and the links to bodies. */
#include "oracle.h"

#include <stdlib.h>

static bool is_solid(const lk_lbm_level *model, int x, int y)
{
    for (int i = 0; i < model->body_count; i++)
        if (lk_lbm_solid(&model->bodies[i], x, y))
            return true;
    return false;
}

static cell_role role_of(const lk_lbm_level *model, int x, int y)
{
    if (lk_lbm_in_box(model->fluid, x, y))
        return lk_lbm_in_box(model->covered, x, y) || is_solid(model, x, y) ? CELL_UNUSED
                                                                            : CELL_LEAF;
    return model->index == 1 && lk_lbm_in_box(lk_lbm_grow(model->fluid, 2), x, y) ? CELL_GHOST
                                                                                  : CELL_UNUSED;
}

/* Counts the links, and stores them too once there is room. */
static void find_links(oracle_level *level)
{
    const lk_lbm_level *model = &level->model;
    level->link_count = 0;
    /* Bodies keep away from the edges, so no link starts on one. */
    for (int y = 1; y < model->ny - 1; y++)
        for (int x = 1; x < model->nx - 1; x++)
            for (int q = 1; q < LK_LBM_Q && level->roles[cell_at(level, x, y)] == CELL_LEAF; q++) {
                const int ex = lk_lbm_ex(q), ey = lk_lbm_ey(q);
                if (level->roles[cell_at(level, x + ex, y + ey)] == CELL_LEAF ||
                    !is_solid(model, x + ex, y + ey))
                    continue;
                const bool fluid_behind = level->roles[cell_at(level, x - ex, y - ey)] == CELL_LEAF;
                if (level->links)
                    level->links[level->link_count] =
                        (body_link){x, y, lk_lbm_link_at(model, x, y, q, fluid_behind)};
                level->link_count++;
            }
}

static bool build_level(const lk_lbm_case *setup, int index, oracle_level *level)
{
    lk_lbm_level_of(setup, index, &level->model);
    level->cells = lk_lbm_area(lk_lbm_extent(setup, index));
    level->roles = calloc(level->cells, 1);
    for (int i = 0; i < 2; i++)
        level->buffers[i] = calloc(level->cells * LK_LBM_Q, lk_dtype_size(setup->precision));
    if (!level->roles || !level->buffers[0] || !level->buffers[1])
        return false;
    for (int y = 0; y < level->model.ny; y++)
        for (int x = 0; x < level->model.nx; x++)
            level->roles[cell_at(level, x, y)] = (uint8_t)role_of(&level->model, x, y);
    find_links(level);
    level->links = calloc(level->link_count + 1, sizeof *level->links);
    if (level->links)
        find_links(level);
    return level->links != NULL;
}

static lk_status read_forces(lk_lbm_engine *engine, uint64_t first, uint64_t steps,
                             lk_lbm_force *forces, lk_error *err)
{
    (void)err;
    const lbm_oracle *oracle = (lbm_oracle *)engine;
    const size_t bodies = (size_t)oracle->setup->body_count;
    for (uint64_t step = first; step < first + steps; step++)
        for (size_t body = 0; body < bodies; body++)
            *forces++ = oracle->history[step % oracle->setup->history_steps * bodies + body];
    return LK_OK;
}

static void destroy(lk_lbm_engine *engine)
{
    lbm_oracle *oracle = (lbm_oracle *)engine;
    for (int i = 0; i < LK_LBM_MAX_LEVELS; i++) {
        free(oracle->levels[i].buffers[0]);
        free(oracle->levels[i].buffers[1]);
        free(oracle->levels[i].roles);
        free(oracle->levels[i].links);
    }
    free(oracle->history);
    free(oracle);
}

lk_status lk_lbm_oracle(const lk_lbm_case *setup, lk_lbm_engine **out, lk_error *err)
{
    *out = NULL;
    lbm_oracle *oracle = calloc(1, sizeof *oracle);
    if (!oracle)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the oracle");
    oracle->engine = (lk_lbm_engine){.forces = read_forces, .destroy = destroy};
    (setup->precision == LK_FLOAT32 ? lk_lbm_oracle_fp32 : lk_lbm_oracle_fp64)(&oracle->engine);
    oracle->setup = setup;
    oracle->history =
        calloc(setup->history_steps * (size_t)setup->body_count + 1, sizeof *oracle->history);
    bool built = oracle->history != NULL;
    for (int i = 0; built && i < lk_lbm_level_count(setup); i++)
        built = build_level(setup, i, &oracle->levels[i]);
    if (!built) {
        destroy(&oracle->engine);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the oracle's %d x %d cells",
                       setup->ny, setup->nx);
    }
    *out = &oracle->engine;
    return LK_OK;
}
