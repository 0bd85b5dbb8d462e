/* The oracle as an engine, in the precision of the file that includes this. Nothing here fails. */
#pragma once

#include "scheme.h"

static lk_status load(lk_lbm_engine *engine, int level, const void *values, lk_error *err)
{
    (void)err;
    const grid g = grid_of((lbm_oracle *)engine, level);
    for (size_t cell = 0; cell < g.level->cells; cell++)
        for (size_t q = 0; q < LK_LBM_Q; q++) {
            const lk_real value = values ? ((const lk_real *)values)[cell * LK_LBM_Q + q]
                                         : (lk_real)lk_lbm_seeded(&g.level->model, cell, (int)q);
            g.before[q * g.level->cells + cell] = g.level->roles[cell] == CELL_LEAF ? value : NAN;
        }
    return LK_OK;
}

static lk_status step(lk_lbm_engine *engine, uint64_t steps, lk_error *err)
{
    (void)err;
    for (; steps; steps--)
        base_step((lbm_oracle *)engine);
    return LK_OK;
}

static lk_status read_box(lk_lbm_engine *engine, int level, lk_lbm_box box, bool leaves_only,
                          void *values, lk_error *err)
{
    (void)err;
    const grid g = grid_of((lbm_oracle *)engine, level);
    lk_real *out = values;
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++) {
            const bool hidden = leaves_only && g.level->roles[cell_at(g.level, x, y)] != CELL_LEAF;
            for (int q = 0; q < LK_LBM_Q; q++)
                *out++ = hidden ? NAN : AT(before, g, q, x, y);
        }
    return LK_OK;
}

static lk_status take_tally(lk_lbm_engine *engine, int level, lk_lbm_tally *tally, lk_error *err)
{
    (void)err;
    const grid g = grid_of((lbm_oracle *)engine, level);
    for (int y = 0; y < g.level->model.ny; y++)
        for (int x = 0; x < g.level->model.nx; x++) {
            const size_t cell = cell_at(g.level, x, y);
            lk_real f[LK_LBM_Q];
            copy_cell(g, x, y, f);
            if (g.level->roles[cell] == CELL_LEAF)
                lk_lbm_tally_leaf(tally, f, LK_FACTORS(g.level->model.factors), (uint32_t)cell);
        }
    return LK_OK;
}

static void connect_engine(lk_lbm_engine *engine)
{
    engine->load = load;
    engine->step = step;
    engine->read = read_box;
    engine->tally = take_tally;
}
