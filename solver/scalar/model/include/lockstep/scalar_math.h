/* The scalar solver's pointwise arithmetic, shared by its kernels and its oracle. The order of the
 * operations is the contract: both sides are built so that nothing is fused or reordered.
 *
 * Lengths are in cells and every equation is multiplied by the time step, so a diffusivity appears
 * as D dt / h^2 and a face velocity as the Courant number u dt / h. A cell's faces are numbered
 * 2 * axis + side, with side 0 the low one. */
#ifndef LOCKSTEP_SCALAR_MATH_H
#define LOCKSTEP_SCALAR_MATH_H

#include <lockstep/pointwise.h>
#include <lockstep/scalar.h>

#include <math.h>
#include <stdint.h>

LK_BEGIN_API

/* The order of every sum over a grid. A plane of constant z is numbered x fastest and cut into runs
 * of TILE_WIDTH cells; a tile is such a run in TILE_DEPTH successive planes.
 *   1. Each column of a tile is summed from low z to high.
 *   2. The TILE_WIDTH column sums are folded: in each group of FOLD_WIDTH, the upper half is added
 *      to the lower until one is left, and then the groups are added in order.
 *   3. Tile t, counted along the plane first, is added to running sum t % TILE_WIDTH, and those are
 *      folded in the same way.
 * Every sum starts from +0, and so do columns past the end of a plane. */
enum { LK_SCALAR_TILE_WIDTH = 256, LK_SCALAR_TILE_DEPTH = 4, LK_SCALAR_FOLD_WIDTH = 32 };

enum { LK_SCALAR_FACES = 6, LK_SCALAR_SWEEPS = 4, LK_SCALAR_MAX_LEVELS = 15 };

/* The larger of two numbers, or NaN if either is, so that a norm cannot hide one. */
LK_POINTWISE double lk_scalar_larger(double a, double b)
{
    return a > b || a != a ? a : b;
}

/* ---- Linear systems ---- */

/* One row of a symmetric 7-point matrix, diagonal * x + scale * sum(weight * (x - neighbour)).
 * Differences make it exact for a constant. */
typedef struct {
    double diagonal;
    double weight[LK_SCALAR_FACES];
} lk_scalar_row;

LK_POINTWISE double lk_scalar_row_apply(const lk_scalar_row *row, double scale, double centre,
                                        const double around[LK_SCALAR_FACES])
{
    double exchange = row->weight[0] * (centre - around[0]);
    for (int face = 1; face < LK_SCALAR_FACES; face++)
        exchange += row->weight[face] * (centre - around[face]);
    return row->diagonal * centre + scale * exchange;
}

/* One over the matrix's diagonal entry, or 0 for an empty row. */
LK_POINTWISE double lk_scalar_row_inverse(const lk_scalar_row *row, double scale)
{
    double weights = row->weight[0];
    for (int face = 1; face < LK_SCALAR_FACES; face++)
        weights += row->weight[face];
    const double entry = row->diagonal + scale * weights;
    return entry > 0.0 ? 1.0 / entry : 0.0;
}

/* What a scalar's solve multiplies a row's residual by before it judges it. That makes it a change
 * of the cell's value, which a sliver's own small terms would hide. */
LK_POINTWISE double lk_scalar_residual_weight(double inverse, double regular_inverse)
{
    return inverse / regular_inverse;
}

/* The preconditioner is four weighted Jacobi sweeps from zero, with the next coarser grid's
 * correction, if there is one, between the second and the third. The weights are the inverse roots
 * of the fourth Chebyshev polynomial on [1/7, 2], which holds the spectrum at D dt / h^2 = 1.
 * Unlike red-black sweeps, these suit periodic grids of odd size and touch memory once each. */
LK_POINTWISE double lk_scalar_sweep_weight(int sweep)
{
    switch (sweep) {
    case 0:
        return 0.5183;
    case 1:
        return 1.3965;
    case 2:
        return 4.6830;
    default:
        return 0.7009;
    }
}

/* What a sweep adds to a cell. */
LK_POINTWISE double lk_scalar_relax(double sweep_weight, double inverse, double residual)
{
    return sweep_weight * (inverse * residual);
}

/* Coarse cells join two fine cells on each axis, or one at the end of an odd axis. Diagonals, face
 * weights and residuals are summed from +0, x fastest, and the scale is halved, since centres are
 * twice as far apart. An axis that is down to one cell has no faces. */
LK_POINTWISE int lk_scalar_coarser(int cells)
{
    return (cells + 1) / 2;
}

/* BiCGStab's three coefficients, from its dot products. A breakdown gives 0, which costs an
 * iteration and no more. */
typedef struct {
    double shadow_r; /* shadow . r */
    double largest_r;
    double shadow_v; /* shadow . v */
    double v_v;      /* not needed; the kernel that forms t . t forms it too */
    double t_s;
    double t_t;
} lk_scalar_dots;

LK_POINTWISE double lk_scalar_quotient(double above, double below)
{
    return below != 0.0 ? above / below : 0.0;
}

LK_POINTWISE double lk_scalar_alpha(const lk_scalar_dots *dots)
{
    return lk_scalar_quotient(dots->shadow_r, dots->shadow_v);
}

LK_POINTWISE double lk_scalar_omega(const lk_scalar_dots *dots)
{
    return lk_scalar_quotient(dots->t_s, dots->t_t);
}

/* With shadow_r already that of the new residual: the old one cancels against alpha. */
LK_POINTWISE double lk_scalar_beta(const lk_scalar_dots *dots)
{
    return lk_scalar_quotient(dots->shadow_r, dots->shadow_v * lk_scalar_omega(dots));
}

/* ---- Flow ---- */

typedef struct {
    double viscosity;      /* mu dt / (rho h^2) */
    double impulse[3];     /* f dt / rho */
    double pressure_push;  /* dt / (rho h): velocity from a pressure difference */
    double potential_gain; /* its inverse: pressure from the projection's potential */
    double rotation_gain;  /* mu / h: pressure from the inflow that the projection removed */
    double min_wall_distance;
} lk_scalar_flow_terms;

/* The signed distance at the face between two cells. */
LK_POINTWISE double lk_scalar_face_distance(double low, double high)
{
    return 0.5 * (low + high);
}

/* What a closed neighbouring face adds to a velocity's diagonal: no slip where the distance
 * changes sign, or at the neighbour itself if that is closed for another reason. */
LK_POINTWISE double lk_scalar_wall_drag(const lk_scalar_flow_terms *terms, double own_distance,
                                        double neighbour_distance)
{
    if (neighbour_distance > 0.0)
        return terms->viscosity;
    const double gap = own_distance / (own_distance - neighbour_distance);
    return terms->viscosity / lk_scalar_larger(gap, terms->min_wall_distance);
}

LK_POINTWISE double lk_scalar_momentum(const lk_scalar_flow_terms *terms, double impulse,
                                       double velocity, double low_pressure, double high_pressure)
{
    return velocity + (impulse - terms->pressure_push * (high_pressure - low_pressure));
}

/* `velocity` holds the component normal to each face. */
LK_POINTWISE double lk_scalar_net_inflow(const double velocity[LK_SCALAR_FACES])
{
    return (velocity[0] - velocity[1]) + (velocity[2] - velocity[3]) + (velocity[4] - velocity[5]);
}

/* The rotational form: without its second term, short pressure waves would take of the order of
 * mu dt / (rho h^2) steps to settle. */
LK_POINTWISE double lk_scalar_new_pressure(const lk_scalar_flow_terms *terms, double pressure,
                                           double potential, double inflow)
{
    return pressure + (terms->potential_gain * potential + terms->rotation_gain * inflow);
}

LK_END_API

#endif
