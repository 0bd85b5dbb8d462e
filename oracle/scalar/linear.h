/* The oracle's linear solver: BiCGStab, preconditioned by multigrid on a 7-point matrix. */
#pragma once

#include "box.h"

/* A 7-point matrix on one grid, with the vectors of its part of a cycle. */
typedef struct {
    lk_box box;
    double scale;
    bool *active; /* other cells have no row, and hold 0 in every vector */
    lk_scalar_row *rows;
    double *inverse;
    double *residual;
    double *correction;
    double *scratch;
} lk_level;

/* The caller fills the scale, activity and rows of levels[0], and `rhs`. */
typedef struct {
    lk_level levels[LK_SCALAR_MAX_LEVELS];
    double *rhs;
    bool weighted; /* residuals are judged with lk_scalar_residual_weight */
    double *r;     /* after a solve, the true residual */
    double *shadow;
    double *p;
    double *p_hat;
    double *v;
    double *t;
} lk_system;

/* `system` starts zeroed. Returns false if there is no memory; release it either way. */
bool lk_system_init(lk_system *system, const int cells[3]);
void lk_system_release(lk_system *system);

/* One multigrid cycle from zero on `count` levels: levels->correction from levels->residual. */
void lk_levels_cycle(lk_level *levels, int count);

/* Derives the coarse matrices, and every level's inverse diagonal, from the finest. */
void lk_levels_prepare(lk_level *levels, int count);

static inline double lk_level_apply(const lk_level *level, const double *x, size_t cell)
{
    double around[LK_SCALAR_FACES];
    lk_box_around(&level->box, x, cell, around);
    return lk_scalar_row_apply(&level->rows[cell], level->scale, x[cell], around);
}

/* Improves the guess in `x` until its residual is within `tolerance` of the largest of max|b|,
 * max|A x0| and `least_scale`. In a weighted system the first two are max|b / diagonal| and
 * max|x0|. `stiffness` is infinite for a matrix with no identity in it. */
lk_status lk_system_solve(lk_system *system, const char *subject, double tolerance,
                          double least_scale, double stiffness, const lk_scalar_numerics *numerics,
                          double *x, lk_scalar_krylov *krylov, lk_error *err);
