/* Advection, diffusion and walls of one cell: pointwise arithmetic under the contract of
 * scalar_math.h. Every new value is a weighted mean of old ones and the wall's, plus what a source
 * or a given flux adds, so a scalar keeps its bounds with nothing clipped. */
#ifndef LOCKSTEP_SCALAR_TRANSPORT_H
#define LOCKSTEP_SCALAR_TRANSPORT_H

#include <lockstep/scalar_math.h>

LK_BEGIN_API

/* ---- The parts of a time step ---- */

/* The Courant number of a sub-step, up to which Koren's limiter keeps bounds. */
#define LK_SCALAR_SUB_STEP_COURANT 0.5
/* That of a stretch: the furthest that a scalar is carried before it diffuses. */
#define LK_SCALAR_STRETCH_COURANT 2.0
/* A cell with less fluid does not shorten the sub-steps further. Beside a flat wall, every cell
 * that the flow passes through has at least an eighth. */
#define LK_SCALAR_LEAST_PACING_KAPPA 0.1

/* The fewest equal parts of `courant` that are at most `most` each; past the limit if too many. */
LK_POINTWISE int lk_scalar_parts(double courant, double most)
{
    const double parts = ceil(courant / most);
    return parts <= LK_SCALAR_MAX_SUB_STEPS ? (int)parts : LK_SCALAR_MAX_SUB_STEPS + 1;
}

LK_POINTWISE int lk_scalar_stretches(double bulk_courant)
{
    return bulk_courant == 0.0 ? 1 : lk_scalar_parts(bulk_courant, LK_SCALAR_STRETCH_COURANT);
}

/* ---- Advection ---- */

/* The Courant number of what leaves through a face; negative for what enters. */
LK_POINTWISE double lk_scalar_outward(double courant, int face, double velocity)
{
    return face % 2 ? courant * velocity : -(courant * velocity);
}

LK_POINTWISE double lk_scalar_outflow(double courant, const double velocity[LK_SCALAR_FACES])
{
    double outflow = 0.0;
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        outflow += lk_scalar_larger(lk_scalar_outward(courant, face, velocity[face]), 0.0);
    return outflow;
}

/* The larger of what leaves and what enters. */
LK_POINTWISE double lk_scalar_turnover(double courant, const double velocity[LK_SCALAR_FACES])
{
    return lk_scalar_larger(lk_scalar_outflow(courant, velocity),
                            lk_scalar_outflow(-courant, velocity));
}

/* A cell's own Courant number, as far as it sets the sub-steps. */
LK_POINTWISE double lk_scalar_pace(double turnover, double kappa)
{
    return turnover / lk_scalar_larger(kappa, LK_SCALAR_LEAST_PACING_KAPPA);
}

/* For a cut cell, and the turnover of one sub-step. */
LK_POINTWISE bool lk_scalar_is_small(double turnover, double kappa, double small_cell_courant)
{
    return turnover > small_cell_courant * kappa;
}

/* Koren's face value, with the limiter max(0, min(2r, (2 + r)/3, 2)) for r = behind / ahead: third
 * order where the field is smooth. Multiplied out, it needs no threshold for a flat field. */
LK_POINTWISE double lk_scalar_koren(double far_upwind, double upwind, double downwind)
{
    const double behind = upwind - far_upwind;
    const double ahead = downwind - upwind;
    if ((behind > 0.0) != (ahead > 0.0))
        return upwind;
    const double smooth = (fabs(behind) + 2.0 * fabs(ahead)) * (1.0 / 6.0);
    const double steepest = fabs(behind) < fabs(ahead) ? fabs(behind) : fabs(ahead);
    const double rise = smooth < steepest ? smooth : steepest;
    return ahead > 0.0 ? upwind + rise : upwind - rise;
}

/* The value that a face carries, unless it comes out of a small cell. `line` holds the four cells
 * around the face in axis order, and the two flags say whether the outer ones are unknowns. */
LK_POINTWISE double lk_scalar_face_value(lk_scalar_advection advection, double velocity,
                                         const double line[4], bool first_known, bool last_known)
{
    const bool forward = velocity > 0.0;
    const double upwind = forward ? line[1] : line[2];
    if (advection != LK_SCALAR_KOREN || !(forward ? first_known : last_known))
        return upwind;
    return lk_scalar_koren(forward ? line[0] : line[3], upwind, forward ? line[2] : line[1]);
}

/* A cell's faces in one sub-step. */
typedef struct {
    double outward[LK_SCALAR_FACES];
    double value[LK_SCALAR_FACES];
} lk_scalar_faces;

/* What a forward Euler stage takes from a cell, as a mass. Differences from the cell's own value
 * keep its bounds whatever divergence the flow has left. */
LK_POINTWISE double lk_scalar_loss(const lk_scalar_faces *faces, double own)
{
    double loss = 0.0;
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        loss += faces->outward[face] * (faces->value[face] - own);
    return loss;
}

/* The mass that this divergence makes, for the budget. In a small cell, `own` is the new value. */
LK_POINTWISE double lk_scalar_leak(const lk_scalar_faces *faces, double own)
{
    const double *outward = faces->outward;
    return own *
           ((outward[0] + outward[1]) + (outward[2] + outward[3]) + (outward[4] + outward[5]));
}

/* A small cell's new value, which is also what leaves it: its content mixed with all that enters.
 * Small cells feed each other, so a stage starts them from their old values and mixes all at once,
 * again and again, until a round leaves each `settled` or there were LK_SCALAR_MIXING_ROUNDS. */
enum { LK_SCALAR_MIXING_ROUNDS = 1 << 16 };

LK_POINTWISE double lk_scalar_mixed(const lk_scalar_faces *faces, double kappa, double own,
                                    double last_round, bool *settled)
{
    double volume = kappa, gain = 0.0, largest = fabs(own);
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        if (faces->outward[face] < 0.0) {
            volume -= faces->outward[face];
            gain -= faces->outward[face] * (faces->value[face] - own);
            largest = lk_scalar_larger(largest, fabs(faces->value[face]));
        }
    const double mixed = own + gain / volume;
    *settled = !(fabs(mixed - last_round) > 0x1p-50 * largest);
    return mixed;
}

/* A sub-step is Heun's method: the mean of its start and of two stages taken from there. */
LK_POINTWISE double lk_scalar_heun(double start, double after_two_stages)
{
    return 0.5 * (start + after_two_stages);
}

/* ---- Diffusion and walls ---- */

/* The least distance of a cell's value from the wall's, in cells. */
#define LK_SCALAR_LEAST_GAP 1e-3

/* Of one stretch. Its solve is for the scalar less `level`. */
typedef struct {
    double diffusion; /* D dt / h^2 */
    double source;    /* S dt */
    double flux;      /* q dt / h, of a Neumann wall */
    double level;     /* the value of a wall that exchanges; else 0 */
    double slip;      /* D / (k h), of a Robin wall */
    int exchanges;    /* the wall is Dirichlet or Robin, and lets something through */
} lk_scalar_diffusion_terms;

/* The wall takes this times (value - level) from a cell.
 *
 * Near a wall, value - level is proportional to gap + slip, and the conductance makes that profile
 * exact. Deeper in the solid it would change sign and leave the bounds. Such a cell is held at the
 * wall's value instead, and its neighbours give the wall what they would have given it beyond that.
 * No conductance is negative, so the matrix is an M-matrix. */
LK_POINTWISE double lk_scalar_wall_conductance(const lk_scalar_diffusion_terms *terms, double area,
                                               double gap, const double aperture[LK_SCALAR_FACES],
                                               const double gaps_around[LK_SCALAR_FACES])
{
    if (!terms->exchanges)
        return 0.0;
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        area += aperture[face] * lk_scalar_larger(-(gaps_around[face] + terms->slip), 0.0);
    return terms->diffusion * area / lk_scalar_larger(gap + terms->slip, LK_SCALAR_LEAST_GAP);
}

/* The right-hand side; `excess` is the carried value less the level. */
LK_POINTWISE double lk_scalar_supply(const lk_scalar_diffusion_terms *terms, double kappa,
                                     double area, double excess)
{
    return kappa * (excess + terms->source) + area * terms->flux;
}

/* What the wall gave a cell whose row has this diagonal, and whose solution is `excess`. */
LK_POINTWISE double lk_scalar_wall_gain(const lk_scalar_diffusion_terms *terms, double kappa,
                                        double area, double diagonal, double excess)
{
    return area * terms->flux - (diagonal - kappa) * excess;
}

LK_END_API
#endif
