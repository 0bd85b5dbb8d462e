/* The lattice, and what a case means on each of its levels. For C and for device code. */
#ifndef LOCKSTEP_LBM_MODEL_H
#define LOCKSTEP_LBM_MODEL_H

#include <lockstep/lbm_case.h>
#include <lockstep/pointwise.h>

/* ---- Directions: rest, E, N, W, S, NE, NW, SW, SE ---- */

LK_POINTWISE int lk_lbm_ex(int q)
{
    return (q == 1 || q == 5 || q == 8) - (q == 3 || q == 6 || q == 7);
}

LK_POINTWISE int lk_lbm_ey(int q)
{
    return (q == 2 || q == 5 || q == 6) - (q == 4 || q == 7 || q == 8);
}

LK_POINTWISE int lk_lbm_opposite(int q)
{
    return q == 0 ? 0 : ((q - 1) ^ 2) + 1;
}

LK_POINTWISE double lk_lbm_weight(int q)
{
    return q == 0 ? 4.0 / 9 : q < 5 ? 1.0 / 9 : 1.0 / 36;
}

/* The He-Luo equilibrium less the weight, for a density of 1 + `excess`. */
LK_POINTWISE double lk_lbm_equilibrium(int q, double excess, double ux, double uy)
{
    const double along = lk_lbm_ex(q) * ux + lk_lbm_ey(q) * uy;
    return lk_lbm_weight(q) *
           (excess + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy));
}

/* ---- Geometry ---- */

LK_POINTWISE bool lk_lbm_in_box(lk_lbm_box box, int x, int y)
{
    return x >= box.x0 && x < box.x1 && y >= box.y0 && y < box.y1;
}

LK_POINTWISE lk_lbm_box lk_lbm_grow(lk_lbm_box box, int cells)
{
    const lk_lbm_box grown = {box.x0 - cells, box.y0 - cells, box.x1 + cells, box.y1 + cells};
    return grown;
}

/* The smallest box that holds both. */
LK_POINTWISE lk_lbm_box lk_lbm_hull(lk_lbm_box a, lk_lbm_box b)
{
    const lk_lbm_box hull = {a.x0 < b.x0 ? a.x0 : b.x0, a.y0 < b.y0 ? a.y0 : b.y0,
                             a.x1 > b.x1 ? a.x1 : b.x1, a.y1 > b.y1 ? a.y1 : b.y1};
    return hull;
}

LK_POINTWISE size_t lk_lbm_area(lk_lbm_box box)
{
    return (size_t)(box.x1 - box.x0) * (size_t)(box.y1 - box.y0);
}

/* A cell whose centre is on the surface is fluid. */
LK_POINTWISE bool lk_lbm_solid(const lk_lbm_body *body, int x, int y)
{
    const double dx = x - body->x, dy = y - body->y;
    const double outside = dx * dx + dy * dy - body->radius * body->radius;
    return body->container ? outside > 0 : outside < 0;
}

LK_BEGIN_API

/* The numbers that the collision multiplies by, or adds. */
enum {
    LK_LBM_ENERGY,
    LK_LBM_ENERGY_SQUARED,
    LK_LBM_AXIS_FLUX,
    LK_LBM_DIAGONAL_FLUX,
    LK_LBM_STRESS,
    LK_LBM_HALF_FORCE_X,
    LK_LBM_HALF_FORCE_Y,
    LK_LBM_PUSH_E,
    LK_LBM_PUSH_N,
    LK_LBM_PUSH_NE,
    LK_LBM_PUSH_NW,
    LK_LBM_FACTORS
};

typedef struct {
    double f64[LK_LBM_FACTORS];
    float f32[LK_LBM_FACTORS + 1]; /* the last in place of padding, which a trace would show */
} lk_lbm_factors;

/* One level, in its own cells and its own lattice units. */
typedef struct {
    int32_t index, nx, ny;
    lk_lbm_box fluid;   /* without wall rows and ghost layers */
    lk_lbm_box covered; /* by the patch; empty on the finest level */
    lk_lbm_factors factors;
    double velocity[2], noise;
    uint64_t seed;
    int32_t body_count;
    int32_t body_ids[LK_LBM_MAX_BODIES]; /* their positions in the case */
    lk_lbm_body bodies[LK_LBM_MAX_BODIES];
} lk_lbm_level;

int lk_lbm_level_count(const lk_lbm_case *setup);

/* Needs a case that lk_lbm_case_check accepts. */
void lk_lbm_level_of(const lk_lbm_case *setup, int index, lk_lbm_level *level);

/* All cells of a level, ghosts included. */
lk_lbm_box lk_lbm_extent(const lk_lbm_case *setup, int index);

/* Those of all levels together. */
size_t lk_lbm_cell_count(const lk_lbm_case *setup);

/* The fluid cells that one base step updates, with solid ones; those of the patch count twice. */
double lk_lbm_updates_per_step(const lk_lbm_case *setup);

/* The level that a body lives on, or -1 if it is too near the edge of the patch for either. */
int lk_lbm_body_level(const lk_lbm_case *setup, const lk_lbm_body *body);

/* The factor on a channel's inflow during step `step`, counted from 0. Uses no libm. */
double lk_lbm_inflow_at(const lk_lbm_case *setup, uint64_t step);

/* Where the link along `q` from a fluid cell meets a body, as the linear Bouzidi rule needs it:
 * returning = leaving * f_q(x) + other * (f_q(x - e_q) if `behind`, else f_opposite(x)) + motion.
 */
typedef struct {
    double leaving, other, motion;
    double arm; /* the torque about the body's centre of a unit momentum along e_q */
    int32_t q, behind;
    int32_t body; /* among the level's */
} lk_lbm_link;

/* The link from (x, y) to the first body that it meets; the next cell along it must be solid. */
lk_lbm_link lk_lbm_link_at(const lk_lbm_level *level, int x, int y, int q, bool fluid_behind);

/* A body's force and torque are summed in this many lanes: the level's nth link, in the order of y,
 * x and q, goes to lane n % LANES. Then the upper half is added to the lower until one is left. */
enum { LK_LBM_FORCE_LANES = 256 };

typedef struct {
    double x, y, torque;
} lk_lbm_force;

/* The force over a base step, in root units, from those of the patch's two steps. */
lk_lbm_force lk_lbm_force_of_substeps(lk_lbm_force first, lk_lbm_force second);

LK_END_API

/* Adds a link that exchanged `momentum` along e_q to a lane. */
LK_POINTWISE void lk_lbm_force_add(lk_lbm_force *lane, const lk_lbm_link *link, double momentum)
{
    lane->x += lk_lbm_ex(link->q) * momentum;
    lane->y += lk_lbm_ey(link->q) * momentum;
    lane->torque += link->arm * momentum;
}

/* The initial population, less its weight, of the cell with index y * nx + x. */
LK_POINTWISE double lk_lbm_seeded(const lk_lbm_level *level, uint64_t cell, int q)
{
    const uint64_t stream = lk_mix64(level->seed * 2 + (uint64_t)level->index);
    const double draw =
        (double)(lk_mix64(stream + cell * LK_LBM_Q + (uint64_t)q) >> 11) * 0x1p-52 - 1;
    return lk_lbm_equilibrium(q, 0, level->velocity[0], level->velocity[1]) +
           lk_lbm_weight(q) * level->noise * draw;
}

#endif
