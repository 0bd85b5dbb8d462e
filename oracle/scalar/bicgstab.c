#include "linear.h"

#include <stdlib.h>
#include <string.h>

static bool level_init(lk_level *level, const int cells[3])
{
    if (!lk_box_init(&level->box, cells))
        return false;
    const size_t count = level->box.count;
    level->active = calloc(count, sizeof *level->active);
    level->rows = calloc(count, sizeof *level->rows);
    level->inverse = calloc(4 * count, sizeof *level->inverse);
    if (!level->active || !level->rows || !level->inverse)
        return false;
    level->residual = level->inverse + count;
    level->correction = level->residual + count;
    level->scratch = level->correction + count;
    return true;
}

bool lk_system_init(lk_system *system, const int cells[3])
{
    int size[3] = {cells[0], cells[1], cells[2]};
    for (int depth = 0; depth < LK_SCALAR_MAX_LEVELS; depth++) {
        if (!level_init(&system->levels[depth], size))
            return false;
        for (int axis = 0; axis < 3; axis++)
            size[axis] = lk_scalar_coarser(size[axis]);
    }
    double **const vectors[] = {&system->r,     &system->shadow, &system->p,
                                &system->p_hat, &system->v,      &system->t};
    const size_t vector_count = sizeof vectors / sizeof *vectors;
    const size_t count = system->levels[0].box.count;
    system->rhs = calloc((1 + vector_count) * count, sizeof *system->rhs);
    for (size_t k = 0; system->rhs && k < vector_count; k++)
        *vectors[k] = system->rhs + (k + 1) * count;
    return system->rhs != NULL;
}

void lk_system_release(lk_system *system)
{
    for (lk_level *level = system->levels; level < system->levels + LK_SCALAR_MAX_LEVELS; level++) {
        lk_box_release(&level->box);
        free(level->active);
        free(level->rows);
        free(level->inverse);
    }
    free(system->rhs);
}

static void multiply(const lk_system *system, const double *x, double *product)
{
    const lk_level *fine = system->levels;
    LK_BOX_PARALLEL(&fine->box)
    for (size_t cell = 0; cell < fine->box.count; cell++)
        product[cell] = fine->active[cell] ? lk_level_apply(fine, x, cell) : 0.0;
}

static double largest_residual(const lk_system *system)
{
    const lk_level *fine = system->levels;
    if (!system->weighted)
        return lk_box_largest(&fine->box, system->r);
    const double regular =
        lk_scalar_row_inverse(&(lk_scalar_row){1.0, {1.0, 1.0, 1.0, 1.0, 1.0, 1.0}}, fine->scale);
    double largest = 0.0;
    for (size_t cell = 0; cell < fine->box.count; cell++)
        if (fine->active[cell])
            largest = lk_scalar_larger(
                largest,
                fabs(system->r[cell] * lk_scalar_residual_weight(fine->inverse[cell], regular)));
    return largest;
}

/* With A x in t. */
static double largest_term(const lk_system *system, const double *x)
{
    const lk_level *fine = system->levels;
    double largest = lk_box_largest(&fine->box, system->weighted ? x : system->t);
    for (size_t cell = 0; cell < fine->box.count; cell++)
        if (fine->active[cell])
            largest = lk_scalar_larger(
                largest, fabs(system->rhs[cell] * (system->weighted ? fine->inverse[cell] : 1.0)));
    return largest;
}

/* Leaves A x in t and b - A x in r; returns the largest entry of r. */
static double true_residual(const lk_system *system, const double *x)
{
    const lk_box *box = &system->levels[0].box;
    multiply(system, x, system->t);
    for (size_t cell = 0; cell < box->count; cell++)
        system->r[cell] = system->rhs[cell] - system->t[cell];
    return largest_residual(system);
}

/* The result lasts until the next call. */
static const double *precondition(lk_system *system, int levels, const double *residual)
{
    lk_level *fine = system->levels;
    memcpy(fine->residual, residual, fine->box.count * sizeof *residual);
    lk_levels_cycle(fine, levels);
    return fine->correction;
}

/* One iteration along the direction p. Halfway through, r holds what is usually called s. */
static void iterate(lk_system *system, int levels, double unit, lk_scalar_dots *dots, double *x)
{
    const lk_level *fine = system->levels;
    const lk_box *box = &fine->box;
    double *r = system->r;

    memcpy(system->p_hat, precondition(system, levels, system->p), box->count * sizeof *x);
    multiply(system, system->p_hat, system->v);
    dots->shadow_v = lk_box_sum(box, system->v, system->shadow);
    const double alpha = lk_scalar_alpha(dots);
    for (size_t cell = 0; cell < box->count; cell++)
        r[cell] -= alpha * system->v[cell];

    const double *s_hat = precondition(system, levels, r);
    multiply(system, s_hat, system->t);
    dots->t_s = lk_box_sum(box, system->t, r);
    dots->t_t = lk_box_sum(box, system->t, system->t);
    const double omega = lk_scalar_omega(dots);
    const double back = 1.0 / unit;
    for (size_t cell = 0; cell < box->count; cell++)
        if (fine->active[cell]) {
            x[cell] += back * (alpha * system->p_hat[cell] + omega * s_hat[cell]);
            r[cell] -= omega * system->t[cell];
        }
    dots->shadow_r = lk_box_sum(box, system->shadow, r);
    dots->largest_r = largest_residual(system);
}

/* Iterates from the true residual in r until the updated one is within `target`. */
static void descend(lk_system *system, int most_iterations, double largest, double target,
                    double *x, lk_scalar_krylov *krylov)
{
    const lk_box *box = &system->levels[0].box;
    const double unit = scalbn(1.0, -ilogb(largest)); /* keeps the dot products from underflowing */
    for (size_t cell = 0; cell < box->count; cell++) {
        system->r[cell] *= unit;
        system->shadow[cell] = system->r[cell];
        system->p[cell] = system->r[cell];
    }
    lk_scalar_dots dots = {.shadow_r = lk_box_sum(box, system->r, system->r)};
    for (;;) {
        iterate(system, krylov->levels, unit, &dots, x);
        if (++krylov->iterations == most_iterations || !(dots.largest_r > target * unit))
            return;
        const double beta = lk_scalar_beta(&dots);
        const double omega = lk_scalar_omega(&dots);
        for (size_t cell = 0; cell < box->count; cell++)
            system->p[cell] = system->r[cell] + beta * (system->p[cell] - omega * system->v[cell]);
    }
}

lk_status lk_system_solve(lk_system *system, const char *subject, double tolerance,
                          double least_scale, double stiffness, const lk_scalar_numerics *numerics,
                          double *x, lk_scalar_krylov *krylov, lk_error *err)
{
    *krylov = (lk_scalar_krylov){.levels = 1};
    while (system->levels[krylov->levels - 1].box.count > 1 &&
           scalbn(stiffness, 2 - 2 * krylov->levels) > numerics->multigrid_above)
        krylov->levels++;
    lk_levels_prepare(system->levels, krylov->levels);

    double largest = true_residual(system, x);
    const double scale =
        lk_scalar_larger(largest_term(system, x), lk_scalar_larger(least_scale, 1e-280));
    bool owed = system->weighted && largest > scalbn(scale, -52); /* a slow change is not lost */
    while (isfinite(largest) && (owed || largest > tolerance * scale) &&
           krylov->iterations < numerics->max_iterations) {
        descend(system, numerics->max_iterations, largest, tolerance * scale, x, krylov);
        largest = true_residual(system, x);
        owed = false;
    }
    krylov->residual = largest / scale;
    if (isfinite(scale) && largest <= tolerance * scale)
        return LK_OK;
    return lk_scalar_solve_failed(subject, krylov, isfinite(scale) && isfinite(largest), tolerance,
                                  isinf(stiffness) ? 0 : stiffness, err);
}
