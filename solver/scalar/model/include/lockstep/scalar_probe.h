/* Wall facets and their probes: pointwise arithmetic under the contract of scalar_math.h.
 *
 * A wall's flux comes from the value at a probe, a point on the facet's normal far enough out that
 * the eight cells around it hold fluid. That keeps second order however small the cut cell is. */
#ifndef LOCKSTEP_SCALAR_PROBE_H
#define LOCKSTEP_SCALAR_PROBE_H

#include <lockstep/scalar_cut.h>

LK_BEGIN_API

/* No probe reaches past the 5 x 5 x 5 cells around its own. */
enum { LK_SCALAR_REACH = 2, LK_SCALAR_SPAN = 5, LK_SCALAR_SURROUNDING_CELLS = 125 };

typedef struct {
    double distance[LK_SCALAR_SURROUNDING_CELLS]; /* x fastest */
    bool unknown[LK_SCALAR_SURROUNDING_CELLS];
} lk_scalar_surroundings;

typedef enum { LK_SCALAR_ONLY_WALL, LK_SCALAR_GAP_WALL, LK_SCALAR_THIN_WALL } lk_scalar_sides;

typedef struct {
    double area;
    double probe_distance;
    double weight[8];  /* of the 2 x 2 x 2 cells around the probe, x fastest */
    int16_t corner[3]; /* the first of them, relative to the facet's cell */
    int16_t rung;      /* an index of lk_scalar_geometry_census.probe_rungs */
    lk_scalar_sides sides;
    uint32_t cell;
} lk_scalar_facet;

/* `around` holds the values of the cells that facet->weight refers to. */
LK_POINTWISE double lk_scalar_probe_value(const lk_scalar_facet *facet, const double around[8])
{
    double value = 0.0;
    for (int k = 0; k < 8; k++)
        value += facet->weight[k] * around[k];
    return value;
}

/* What a probe finds where it stands. */
typedef struct {
    double distance;    /* from the nearest wall */
    double known_share; /* of the weights, that of the unknowns */
    bool all_known;
} lk_scalar_footing;

/* Puts the probe `length` along the normal from `origin`. Cells that are not unknowns get no
 * weight.
 */
LK_POINTWISE lk_scalar_footing lk_scalar_place_probe(const lk_scalar_surroundings *cells,
                                                     const double origin[3], const double normal[3],
                                                     double length, lk_scalar_facet *facet)
{
    double part[3];
    for (int axis = 0; axis < 3; axis++) {
        const double position = origin[axis] + length * normal[axis];
        const int low = (position >= -1.0) + (position >= 0.0) + (position >= 1.0) - 2;
        facet->corner[axis] = (int16_t)low;
        part[axis] = position - low;
    }
    facet->probe_distance = length;

    lk_scalar_footing footing = {0.0, 0.0, true};
    for (int k = 0; k < 8; k++) {
        double weight = 1.0;
        int at = 0;
        for (int axis = 2; axis >= 0; axis--) {
            const int side = (k >> axis) % 2;
            weight *= side ? part[axis] : 1.0 - part[axis];
            at = at * LK_SCALAR_SPAN + LK_SCALAR_REACH + facet->corner[axis] + side;
        }
        footing.distance += weight * cells->distance[at];
        footing.all_known = footing.all_known && (cells->unknown[at] || weight == 0.0);
        facet->weight[k] = cells->unknown[at] ? weight : 0.0;
        footing.known_share += facet->weight[k];
    }
    return footing;
}

/* In a gap too narrow for a whole probe: the point, of four up to `length`, that is furthest from
 * any wall, interpolated from the unknowns alone. Returns whether there is one. */
LK_POINTWISE bool lk_scalar_probe_gap(const lk_scalar_surroundings *cells, const double origin[3],
                                      const double normal[3], double length, lk_scalar_facet *facet)
{
    double widest = 0.0;
    for (int quarter = 1; quarter <= 4; quarter++) {
        lk_scalar_facet trial = *facet;
        const lk_scalar_footing footing =
            lk_scalar_place_probe(cells, origin, normal, 0.25 * quarter * length, &trial);
        if (footing.distance <= widest || footing.known_share < 0.5)
            continue;
        widest = footing.distance;
        for (int k = 0; k < 8; k++)
            trial.weight[k] /= footing.known_share;
        *facet = trial;
    }
    return widest > 0.0;
}

/* Finds the probe of a wall, trying the rungs in turn; returns the rung. */
LK_POINTWISE int lk_scalar_find_probe(const lk_scalar_surroundings *cells,
                                      const lk_scalar_patch *wall, lk_scalar_facet *facet)
{
    double origin[3];
    double normal[3];
    double clearance = 0.0; /* how far a cell's corner can be from its centre along the normal */
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = lk_scalar_patch_centroid(wall, axis);
        normal[axis] = wall->vector[axis] / facet->area;
        clearance += 0.5 * fabs(normal[axis]);
    }
    for (int rung = 0; rung < 2; rung++) {
        const double length = (rung == 0 ? 1.1 : 1.5) * clearance;
        const lk_scalar_footing footing =
            lk_scalar_place_probe(cells, origin, normal, length, facet);
        if (footing.all_known && footing.distance >= 0.5 * length)
            return rung;
    }
    if (lk_scalar_probe_gap(cells, origin, normal, 1.1 * clearance, facet))
        return 2;

    facet->probe_distance = 0.5 * clearance;
    for (int k = 0; k < 8; k++)
        facet->weight[k] = k == 0 ? 1.0 : 0.0;
    for (int axis = 0; axis < 3; axis++)
        facet->corner[axis] = 0;
    return 3;
}

/* Facet `which` of the `count` walls that lk_scalar_cut_walls found in `cell`. */
LK_POINTWISE lk_scalar_facet lk_scalar_make_facet(const lk_scalar_surroundings *cells,
                                                  const lk_scalar_patch wall[2], int count,
                                                  int which, uint32_t cell)
{
    lk_scalar_facet facet = {0.0, 0.0, {0.0}, {0}, 0, LK_SCALAR_ONLY_WALL, cell};
    facet.area = sqrt(lk_scalar_dot3(wall[which].vector, wall[which].vector));
    facet.rung = (int16_t)lk_scalar_find_probe(cells, &wall[which], &facet);
    if (count == 2) {
        double apart[3];
        for (int axis = 0; axis < 3; axis++)
            apart[axis] =
                lk_scalar_patch_centroid(&wall[0], axis) - lk_scalar_patch_centroid(&wall[1], axis);
        const bool back_to_back = lk_scalar_dot3(apart, wall[0].vector) > 0.0;
        facet.sides = back_to_back ? LK_SCALAR_THIN_WALL : LK_SCALAR_GAP_WALL;
    }
    return facet;
}

LK_END_API

#endif
