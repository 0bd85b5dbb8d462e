/* The launches of a linear solve: BiCGStab, preconditioned by one multigrid cycle. */
#include "engine.h"

#include <stddef.h>

#define DOT(engine, member) ((engine)->vectors.d_dots + offsetof(lk_scalar_dots, member))

lk_matrix lk_engine_matrix(const lk_engine *engine, double regular_diagonal, double scale)
{
    const lk_scalar_row regular = {regular_diagonal, {1.0, 1.0, 1.0, 1.0, 1.0, 1.0}};
    return (lk_matrix){.extent = engine->geometry.extent,
                       .scale = scale,
                       .regular_diagonal = regular_diagonal,
                       .regular_inverse = lk_scalar_row_inverse(&regular, scale),
                       .d_kinds = engine->d_kinds,
                       .d_diagonal = engine->d_diagonal,
                       .d_inverse = engine->d_inverse};
}

static lk_status prepare_levels(lk_engine *engine, const lk_solve *solve, lk_error *err)
{
    engine->levels[0].matrix = solve->matrix;
    for (int depth = 1; depth < solve->goal.levels; depth++) {
        lk_matrix *fine = &engine->levels[depth - 1].matrix;
        lk_matrix *coarse = &engine->levels[depth].matrix;
        coarse->scale = 0.5 * fine->scale;
        LK_TRY(lk_engine_over_items(engine, KERNEL_coarsen, lk_extent_cells(coarse->extent),
                                    (void *[]){fine, coarse}, err));
    }
    for (int depth = 0; depth < solve->goal.levels; depth++) {
        lk_matrix *matrix = &engine->levels[depth].matrix;
        LK_TRY(
            lk_engine_over_tiles(engine, KERNEL_invert, matrix->extent, (void *[]){matrix}, err));
    }
    return LK_OK;
}

/* Sweep 0 went to the scratch, so the odd ones, and with them the last, go to the correction. */
static lk_status sweep(lk_engine *engine, lk_device_level *level, int number, lk_error *err)
{
    lk_device_ptr *d_from = number % 2 ? &level->d_scratch : &level->d_correction;
    lk_device_ptr *d_to = number % 2 ? &level->d_correction : &level->d_scratch;
    return lk_engine_over_tiles(
        engine, KERNEL_sweep, level->matrix.extent,
        (void *[]){&level->matrix, &number, &level->d_residual, d_from, d_to}, err);
}

/* The kernel that made `d_residual` has left its first sweep in t. */
static lk_status precondition(lk_engine *engine, int levels, lk_device_ptr d_residual,
                              lk_device_ptr d_result, lk_error *err)
{
    lk_device_level *level = engine->levels;
    level->d_residual = d_residual;
    level->d_correction = d_result;
    level->d_scratch = engine->vectors.d_t;

    LK_TRY(sweep(engine, level, 1, err));
    for (; level + 1 < engine->levels + levels; level++) {
        lk_device_level *coarse = level + 1;
        void *args[] = {&level->matrix,  &level->d_residual,  &level->d_correction,
                        &coarse->matrix, &coarse->d_residual, &coarse->d_scratch};
        LK_TRY(lk_engine_over_items(engine, KERNEL_restrict, lk_extent_cells(coarse->matrix.extent),
                                    args, err));
        LK_TRY(sweep(engine, coarse, 1, err));
    }
    for (;; level--) {
        LK_TRY(sweep(engine, level, 2, err));
        LK_TRY(sweep(engine, level, 3, err));
        if (level == engine->levels)
            return LK_OK;
        lk_device_level *fine = level - 1;
        void *args[] = {&fine->matrix, &level->matrix.extent, &level->d_correction,
                        &fine->d_correction};
        LK_TRY(lk_engine_over_tiles(engine, KERNEL_prolong, fine->matrix.extent, args, err));
    }
}

/* Forms A x, and at `d_dots` its products with `d_partner` and with itself. */
static lk_status multiply(lk_engine *engine, lk_solve *solve, lk_device_ptr d_x,
                          lk_device_ptr d_product, lk_device_ptr d_partner, lk_device_ptr d_dots,
                          lk_error *err)
{
    void *args[] = {&solve->matrix, &d_x, &d_partner, &d_product, &engine->d_partials};
    return lk_engine_reduce(engine, KERNEL_product, args, (lk_totals){.sums = 2}, d_dots, err);
}

/* One iteration along the direction p; gives the largest entry of its scaled residual. */
static lk_status iterate(lk_engine *engine, lk_solve *solve, double unit, double *largest,
                         lk_error *err)
{
    lk_vectors *vectors = &engine->vectors;
    const int levels = solve->goal.levels;
    LK_TRY(precondition(engine, levels, vectors->d_p, vectors->d_p_hat, err));
    LK_TRY(multiply(engine, solve, vectors->d_p_hat, vectors->d_v, vectors->d_shadow,
                    DOT(engine, shadow_v), err));
    LK_TRY(lk_engine_over_tiles(engine, KERNEL_halfway, solve->matrix.extent,
                                (void *[]){&solve->matrix, vectors}, err));
    LK_TRY(precondition(engine, levels, vectors->d_r, vectors->d_s_hat, err));
    LK_TRY(multiply(engine, solve, vectors->d_s_hat, vectors->d_t, vectors->d_r, DOT(engine, t_s),
                    err));

    double back = 1.0 / unit;
    void *args[] = {&solve->matrix, vectors, &back, &solve->d_x, &engine->d_partials};
    LK_TRY(lk_engine_reduce(engine, KERNEL_update, args, (lk_totals){.sums = 1, .maxima = 1},
                            DOT(engine, shadow_r), err));
    return lk_device_download(engine->device, largest, DOT(engine, largest_r), sizeof *largest,
                              err);
}

/* Iterates from the true residual until the updated one is within `target`. */
static lk_status descend(lk_engine *engine, lk_solve *solve, double largest, double target,
                         lk_error *err)
{
    double unit = lk_scalar_residual_unit(largest);
    void *args[] = {&solve->matrix, &engine->vectors, &unit, &engine->d_partials};
    LK_TRY(lk_engine_reduce(engine, KERNEL_begin, args, (lk_totals){.sums = 1},
                            DOT(engine, shadow_r), err));
    for (;;) {
        LK_TRY(iterate(engine, solve, unit, &largest, err));
        if (++solve->krylov.iterations == solve->goal.max_iterations || !(largest > target * unit))
            return LK_OK;
        LK_TRY(lk_engine_over_tiles(engine, KERNEL_direction, solve->matrix.extent,
                                    (void *[]){&solve->matrix, &engine->vectors}, err));
    }
}

enum { RESIDUAL_SUM, LARGEST_RESIDUAL, LARGEST_TERM, RESIDUAL_TOTALS };

static lk_status true_residual(lk_engine *engine, lk_solve *solve, double totals[RESIDUAL_TOTALS],
                               lk_error *err)
{
    void *args[] = {&solve->matrix, &engine->d_rhs, &solve->d_x, &engine->vectors.d_r,
                    &engine->d_partials};
    return lk_engine_measure(engine, KERNEL_residual, args, (lk_totals){.sums = 1, .maxima = 2},
                             totals, err);
}

lk_status lk_engine_solve(lk_engine *engine, lk_solve *solve, lk_error *err)
{
    double totals[RESIDUAL_TOTALS];
    LK_TRY(prepare_levels(engine, solve, err));
    LK_TRY(true_residual(engine, solve, totals, err));
    const double scale = lk_scalar_goal_scale(&solve->goal, totals[LARGEST_TERM]);
    const double target = solve->goal.tolerance * scale;

    /* The updated residual drifts from the true one, so only the true one can end a solve. */
    solve->krylov.iterations = 0;
    /* A scalar's change may be under the tolerance in each step and still add up, so any that is
     * over round-off gets one iteration. */
    const double at_first = solve->matrix.weighted ? fmin(target, 0x1p-52 * scale) : target;
    while (totals[LARGEST_RESIDUAL] > (solve->krylov.iterations ? target : at_first) &&
           isfinite(totals[LARGEST_RESIDUAL]) &&
           solve->krylov.iterations < solve->goal.max_iterations) {
        LK_TRY(descend(engine, solve, totals[LARGEST_RESIDUAL], target, err));
        LK_TRY(true_residual(engine, solve, totals, err));
    }
    solve->residual_sum = totals[RESIDUAL_SUM];
    return lk_scalar_goal_judge(&solve->goal, scale, totals[LARGEST_RESIDUAL], &solve->krylov, err);
}
