#include "linear.h"

#include <string.h>

typedef struct {
    size_t fine;
    size_t coarse;
    int at[3]; /* the fine cell's coordinates */
} lk_lineage;

/* Moves on to the next fine cell, and to the coarse cell that holds it. */
static void next_cell(lk_lineage *cell, const lk_box *fine, const lk_box *coarse)
{
    cell->fine++;
    for (int axis = 0; axis < 3 && ++cell->at[axis] == fine->cells[axis]; axis++)
        cell->at[axis] = 0;
    cell->coarse = 0;
    for (int axis = 2; axis >= 0; axis--)
        cell->coarse = cell->coarse * (size_t)coarse->cells[axis] + (size_t)(cell->at[axis] / 2);
}

static void coarsen(const lk_level *fine, lk_level *coarse)
{
    coarse->scale = 0.5 * fine->scale;
    memset(coarse->rows, 0, coarse->box.count * sizeof *coarse->rows);
    for (lk_lineage c = {0}; c.fine < fine->box.count; next_cell(&c, &fine->box, &coarse->box)) {
        coarse->active[c.coarse] = true;
        if (!fine->active[c.fine])
            continue;
        lk_scalar_row *row = &coarse->rows[c.coarse];
        row->diagonal += fine->rows[c.fine].diagonal;
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const int length = fine->box.cells[face / 2];
            const int at = c.at[face / 2];
            const int beyond = (at + (face % 2 ? 1 : length - 1)) % length;
            if (beyond / 2 != at / 2)
                row->weight[face] += fine->rows[c.fine].weight[face];
        }
    }
}

void lk_levels_prepare(lk_level *levels, int count)
{
    for (lk_level *level = levels; level < levels + count; level++) {
        if (level > levels)
            coarsen(level - 1, level);
        for (size_t cell = 0; cell < level->box.count; cell++)
            level->inverse[cell] = lk_scalar_row_inverse(&level->rows[cell], level->scale);
    }
}

static void first_sweep(const lk_level *level, double *to)
{
    const double weight = lk_scalar_sweep_weight(0);
    LK_BOX_PARALLEL(&level->box)
    for (size_t cell = 0; cell < level->box.count; cell++)
        to[cell] = level->active[cell]
                       ? lk_scalar_relax(weight, level->inverse[cell], level->residual[cell])
                       : 0.0;
}

static void sweep(const lk_level *level, int number, const double *from, double *to)
{
    const double weight = lk_scalar_sweep_weight(number);
    LK_BOX_PARALLEL(&level->box)
    for (size_t cell = 0; cell < level->box.count; cell++) {
        to[cell] = 0.0;
        if (level->active[cell]) {
            const double left = level->residual[cell] - lk_level_apply(level, from, cell);
            to[cell] = from[cell] + lk_scalar_relax(weight, level->inverse[cell], left);
        }
    }
}

static void restrict_residual(const lk_level *fine, const lk_level *coarse)
{
    memset(coarse->residual, 0, coarse->box.count * sizeof *coarse->residual);
    for (lk_lineage c = {0}; c.fine < fine->box.count; next_cell(&c, &fine->box, &coarse->box))
        if (fine->active[c.fine])
            coarse->residual[c.coarse] +=
                fine->residual[c.fine] - lk_level_apply(fine, fine->correction, c.fine);
}

static void prolong(const lk_level *fine, const lk_level *coarse)
{
    for (lk_lineage c = {0}; c.fine < fine->box.count; next_cell(&c, &fine->box, &coarse->box))
        if (fine->active[c.fine])
            fine->correction[c.fine] += coarse->correction[c.coarse];
}

void lk_levels_cycle(lk_level *levels, int count)
{
    for (int depth = 0; depth < count; depth++) {
        const lk_level *level = &levels[depth];
        if (depth > 0)
            restrict_residual(level - 1, level);
        first_sweep(level, level->scratch);
        sweep(level, 1, level->scratch, level->correction);
    }
    for (int depth = count - 1; depth >= 0; depth--) {
        const lk_level *level = &levels[depth];
        if (depth < count - 1)
            prolong(level, level + 1);
        sweep(level, 2, level->correction, level->scratch);
        sweep(level, 3, level->scratch, level->correction);
    }
}
