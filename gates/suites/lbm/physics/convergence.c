/* Taylor-Green vortices and forced Poiseuille flow on ever finer grids. The speed is halved with
 * the spacing, so that the error of compressibility falls at second order too. */
#include "physics.h"

#include <lockstep/exact_flows.h>

#include <math.h>

enum { MOST_GRIDS = 5 };

static const double LEAST_ORDER = 1.8;

static const struct {
    int coarsest;     /* cells across */
    double speed;     /* the greatest, on that grid */
    double limits[2]; /* of the error there, without and with a patch */
} flows[] = {[TAYLOR_GREEN] = {32, 0.04, {1.3e-3, 2.9e-3}},
             [POISEUILLE] = {12, 0.08, {5.5e-3, 5.5e-3}}};

typedef struct {
    smooth_flow flow;
    lk_lbm_case setup;
    double speed, viscosity; /* of the exact solution */
    uint64_t steps;
} problem;

static problem problem_on(const convergence_study *study, int grid)
{
    const int n = flows[study->flow].coarsest << grid;
    problem p = {study->flow, exact_case(n, n), flows[study->flow].speed / (1 << grid), 0, 0};
    p.viscosity = viscosity_of(&p.setup);
    if (study->flow == TAYLOR_GREEN) {
        /* Until the speed has fallen to 1/e. */
        p.steps = (uint64_t)lround(n * n / (8 * M_PI * M_PI * p.viscosity));
    } else {
        p.setup.boundary = LK_LBM_WALLS;
        p.setup.ny += 2;
        p.setup.force[0] = 8 * p.viscosity * p.speed / (n * n);
        /* Until the slowest mode, from the exact flow to the scheme's own, has fallen to 1/400. */
        p.steps = (uint64_t)lround(6 * n * n / (M_PI * M_PI * p.viscosity));
    }
    if (study->refined)
        add_middle_patch(&p.setup);
    return p;
}

static lk_flow_point exact_at(const problem *p, int level, int i, int j, double time)
{
    const double x = level ? p->setup.patch.x0 + (i - LK_LBM_GHOSTS - 0.5) / 2 : i;
    const double y = level ? p->setup.patch.y0 + (j - LK_LBM_GHOSTS - 0.5) / 2 : j;
    const double n = p->setup.nx;
    if (p->flow == POISEUILLE)
        return lk_exact_poiseuille(n, p->setup.force[0], p->viscosity, y - 0.5);
    /* Shifted, so that no edge of the patch is a line of symmetry, where errors would cancel. */
    return lk_exact_taylor_green(n, p->speed, p->viscosity, time, x + 0.3 * n / (2 * M_PI),
                                 y + 1.1 * n / (2 * M_PI));
}

/* After a collision: the equilibrium, half of the body force and what is left of the stress. */
static double population(const lk_lbm_case *setup, int level, lk_flow_point at, int q)
{
    const double e[2] = {lk_lbm_ex(q), lk_lbm_ey(q)}, spacing = level ? 0.5 : 1;
    const double tau = 0.5 + (setup->tau - 0.5) / spacing;
    double strain = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            strain += e[i] * e[j] * at.gradient[i][j] * spacing;
    return lk_lbm_equilibrium(q, 3 * at.pressure, at.velocity[0], at.velocity[1]) +
           lk_lbm_weight(q) * (1 + 1.5 * e[0] * setup->force[0] * spacing - 3 * (tau - 1) * strain);
}

static void start_from_exact(const problem *p, lk_lbm *solver)
{
    lk_arrays levels = {0};
    lk_assert_ok(lk_lbm_download(solver, &levels, LK_ERR));
    for (int level = 0; level < (int)levels.count; level++) {
        const lk_lbm_box extent = lk_lbm_extent(&p->setup, level);
        double *f = levels.items[level].data;
        for (int j = 0; j < extent.y1; j++)
            for (int i = 0; i < extent.x1; i++) {
                const lk_flow_point at = exact_at(p, level, i, j, 0);
                for (int q = 0; q < LK_LBM_Q; q++)
                    *f++ = population(&p->setup, level, at, q);
            }
    }
    lk_assert_ok(lk_lbm_initialize(solver, &levels, LK_ERR));
    lk_arrays_free(&levels);
}

/* The relative L2 error of the velocity, each leaf weighted by its area. */
static double error_of(const problem *p, lk_lbm *solver)
{
    const double time = (double)lk_lbm_step_count(solver);
    lk_assert_ok(lk_lbm_check_health(solver, LK_ERR)); /* so NaN below is only the mask */
    double error = 0, norm = 0;
    for (int level = 0; level < lk_lbm_level_count(&p->setup); level++) {
        const lk_lbm_box extent = lk_lbm_extent(&p->setup, level);
        lk_lbm_moments *cells = test_calloc(lk_lbm_area(extent), sizeof *cells);
        lk_assert_ok(lk_lbm_read_moments(solver, level, extent, cells, LK_ERR));
        for (int cell = 0; cell < extent.x1 * extent.y1; cell++) {
            if (isnan(cells[cell].density))
                continue;
            const lk_flow_point want = exact_at(p, level, cell % extent.x1, cell / extent.x1, time);
            const double area = level ? 0.25 : 1, u = want.velocity[0], v = want.velocity[1];
            error += area * (pow(cells[cell].ux - u, 2) + pow(cells[cell].uy - v, 2));
            norm += area * (u * u + v * v);
        }
        test_free(cells);
    }
    return sqrt(error / norm);
}

/* The vortices' pressure starts a sound wave, half the square long, that swings the error by a
 * third. The root mean square over one period does not depend on where the run ends in it. */
static double solve(const problem *p)
{
    const int samples = p->flow == TAYLOR_GREEN ? 4 : 1;
    const double period = p->setup.nx / 2.0 * sqrt(3);
    lk_lbm *solver = start_solver(&p->setup);
    start_from_exact(p, solver);
    double squares = 0;
    for (int i = 0; i < samples; i++) {
        const double phase = (i + 0.5) / samples - 0.5;
        const uint64_t step = (uint64_t)lround((double)p->steps + phase * period);
        lk_assert_ok(lk_lbm_step(solver, step - lk_lbm_step_count(solver), LK_ERR));
        squares += pow(error_of(p, solver), 2);
    }
    lk_lbm_destroy(solver);
    return sqrt(squares / samples);
}

static lk_status judge(const convergence_study *study, const double *errors, int grids,
                       lk_error *err)
{
    for (int grid = 1; grid < grids; grid++) {
        const double order = log2(errors[grid - 1] / errors[grid]);
        if (!(order >= LEAST_ORDER))
            return lk_fail(
                err, LK_ERR_CHECK,
                "the order is %.2f, below %g: the error goes from %.3g to %.3g at %d cells", order,
                LEAST_ORDER, errors[grid - 1], errors[grid], flows[study->flow].coarsest << grid);
    }
    const double limit = flows[study->flow].limits[study->refined];
    if (!(errors[0] <= limit))
        return lk_fail(err, LK_ERR_CHECK, "the error is %.3g at %d cells, above %g", errors[0],
                       flows[study->flow].coarsest, limit);
    return LK_OK;
}

void converges_at_second_order(void **state)
{
    const convergence_study *study = *state;
    lk_assert(study->grids >= 2 && study->grids <= MOST_GRIDS, "a study has 2 to 5 grids");
    double errors[MOST_GRIDS] = {0}, spoiled[2];
    for (int grid = 0; grid < study->grids; grid++) {
        const problem p = problem_on(study, grid);
        errors[grid] = solve(&p);
        lk_gate_note("error %.3g at %d cells", errors[grid], p.setup.nx);
    }
    lk_assert_ok(judge(study, errors, study->grids, LK_ERR));
    const double order = log2(errors[0] / errors[study->grids - 1]) / (study->grids - 1);
    lk_gate_note("order %.2f", order);
    lk_result_metric(lk_gate_result(), "order", order);
    lk_result_metric(lk_gate_result(), "finest_error", errors[study->grids - 1]);

    /* Negative controls: plain explosion is of first order, and a viscosity 1% off of none. */
    for (int grid = 0; grid < 2; grid++) {
        problem p = problem_on(study, grid);
        if (study->refined)
            p.setup.explosion = LK_LBM_PLAIN;
        else
            p.setup.tau += 0.03 * p.viscosity;
        spoiled[grid] = solve(&p);
    }
    lk_assert_fails(judge(study, spoiled, 2, LK_ERR), LK_ERR_CHECK, "the order is");
}
