/* How a signed distance cuts one cell: pointwise arithmetic under the contract of scalar_math.h.
 *
 * The distance is sampled at the cell's centre, its 6 face centres and its 8 corners, and taken to
 * be linear in each of the 24 tetrahedra that join a quarter of a face to the centre. Zero counts
 * as solid. Positions are in cells, from the cell's centre. */
#ifndef LOCKSTEP_SCALAR_CUT_H
#define LOCKSTEP_SCALAR_CUT_H

#include <lockstep/scalar_math.h>

LK_BEGIN_API

#define LK_SCALAR_MIN_KAPPA 1e-14   /* a cell with no more fluid than this is solid */
#define LK_SCALAR_MIN_APERTURE 1e-3 /* apertures this near to 0 or 1 are rounded */

enum { LK_SCALAR_TETRAHEDRA = 24 };

typedef struct {
    double centre;
    double face[LK_SCALAR_FACES];
    double corner[8]; /* bit `axis` of the index is the side */
} lk_scalar_samples;

/* `block` holds the 3 x 3 x 3 cells around this one, x fastest. Cells that share a corner add its
 * eight values in the same order, so they agree on it to the bit. */
LK_POINTWISE void lk_scalar_sample(const double block[27], lk_scalar_samples *samples)
{
    samples->centre = block[13];
    for (int face = 0, stride = 1; face < LK_SCALAR_FACES; face += 2, stride *= 3) {
        samples->face[face] = lk_scalar_face_distance(block[13 - stride], block[13]);
        samples->face[face + 1] = lk_scalar_face_distance(block[13], block[13 + stride]);
    }
    for (int corner = 0; corner < 8; corner++) {
        const int first = corner % 2 + 3 * (corner / 2 % 2) + 9 * (corner / 4);
        double sum = 0.0;
        for (int k = 0; k < 8; k++)
            sum += block[first + k % 2 + 3 * (k / 2 % 2) + 9 * (k / 4)];
        samples->corner[corner] = 0.125 * sum;
    }
}

/* The corner `turn` quarter turns around a face. */
LK_POINTWISE int lk_scalar_face_corner(int face, int turn)
{
    const int axis = face / 2;
    const int across = (turn + 1) / 2 % 2;
    const int along = turn / 2 % 2;
    return (face % 2) << axis | across << (axis + 1) % 3 | along << (axis + 2) % 3;
}

/* Tetrahedron 4 * face + turn. Its first three vertices are a triangle of the face. */
LK_POINTWISE void lk_scalar_tetrahedron(const lk_scalar_samples *samples, int index,
                                        double value[4])
{
    const int face = index / 4;
    value[0] = samples->face[face];
    value[1] = samples->corner[lk_scalar_face_corner(face, index % 4)];
    value[2] = samples->corner[lk_scalar_face_corner(face, index % 4 + 1)];
    value[3] = samples->centre;
}

/* Lists the vertices with the fluid ones first, and returns how many those are. */
LK_POINTWISE int lk_scalar_fluid_first(const double *value, int count, int order[4])
{
    int fluid = 0;
    int solid = count;
    for (int vertex = 0; vertex < count; vertex++)
        order[value[vertex] > 0.0 ? fluid++ : --solid] = vertex;
    return fluid;
}

/* How far along an edge the wall is; its ends lie on different sides. */
LK_POINTWISE double lk_scalar_crossing(double from, double to)
{
    return from / (from - to);
}

/* The fluid share of a triangle (3 values) or a tetrahedron (4). Built from crossings, which lie in
 * [0, 1], so that no scale of the distance can overflow it. */
LK_POINTWISE double lk_scalar_fluid_share(const double *value, int count)
{
    int order[4] = {0, 0, 0, 0};
    const int fluid = lk_scalar_fluid_first(value, count, order);
    if (fluid == 0 || fluid == count)
        return fluid == 0 ? 0.0 : 1.0;
    if (fluid == 1 || fluid == count - 1) {
        const int apex = order[fluid == 1 ? 0 : count - 1];
        double tip = 1.0;
        for (int vertex = 0; vertex < count; vertex++)
            if (vertex != apex)
                tip *= lk_scalar_crossing(value[apex], value[vertex]);
        return fluid == 1 ? tip : 1.0 - tip;
    }
    /* Two and two: a wedge, in three tetrahedra. */
    const double a = lk_scalar_crossing(value[order[0]], value[order[2]]);
    const double b = lk_scalar_crossing(value[order[0]], value[order[3]]);
    const double c = lk_scalar_crossing(value[order[1]], value[order[2]]);
    const double d = lk_scalar_crossing(value[order[1]], value[order[3]]);
    return a * b + a * (1.0 - b) * d + (1.0 - a) * c * d;
}

/* The mean fluid share of `count` simplices from `first` on, each with `vertices` vertices. */
LK_POINTWISE double lk_scalar_mean_share(const lk_scalar_samples *samples, int first, int count,
                                         int vertices)
{
    int fluid = samples->centre > 0.0;
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        fluid += samples->face[face] > 0.0;
    for (int corner = 0; corner < 8; corner++)
        fluid += samples->corner[corner] > 0.0;
    if (fluid == 0 || fluid == 15)
        return fluid == 0 ? 0.0 : 1.0;

    double sum = 0.0;
    for (int index = first; index < first + count; index++) {
        double value[4];
        lk_scalar_tetrahedron(samples, index, value);
        sum += lk_scalar_fluid_share(value, vertices);
    }
    return sum / count;
}

LK_POINTWISE double lk_scalar_kappa(const lk_scalar_samples *samples)
{
    return lk_scalar_mean_share(samples, 0, LK_SCALAR_TETRAHEDRA, 4);
}

/* The aperture of the cell's low face on `axis`, given the volume fractions on its two sides. A
 * face of a solid cell is closed, so an open face always joins two unknowns. */
LK_POINTWISE double lk_scalar_aperture(const lk_scalar_samples *samples, int axis, double low_kappa,
                                       double kappa)
{
    if (low_kappa <= LK_SCALAR_MIN_KAPPA || kappa <= LK_SCALAR_MIN_KAPPA)
        return 0.0;
    const double share = lk_scalar_mean_share(samples, 8 * axis, 4, 3);
    if (share < LK_SCALAR_MIN_APERTURE)
        return 0.0;
    return share > 1.0 - LK_SCALAR_MIN_APERTURE ? 1.0 : share;
}

LK_POINTWISE bool lk_scalar_is_unknown(const double aperture[LK_SCALAR_FACES])
{
    bool open = false;
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        open = open || aperture[face] > 0.0;
    return open;
}

/* For an unknown. */
LK_POINTWISE bool lk_scalar_is_cut(double kappa, const double aperture[LK_SCALAR_FACES])
{
    bool cut = kappa < 1.0;
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        cut = cut || aperture[face] < 1.0;
    return cut;
}

/* ---- Walls ---- */

/* Some of the wall in a cell. */
typedef struct {
    double vector[3]; /* area times the normal, which points into the fluid */
    double moment[3]; /* area times the centroid */
    double area;      /* of the pieces, so at least the length of the vector */
} lk_scalar_patch;

LK_POINTWISE double lk_scalar_dot3(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

LK_POINTWISE void lk_scalar_patch_add(lk_scalar_patch *sum, const lk_scalar_patch *part)
{
    for (int axis = 0; axis < 3; axis++) {
        sum->vector[axis] += part->vector[axis];
        sum->moment[axis] += part->moment[axis];
    }
    sum->area += part->area;
}

LK_POINTWISE double lk_scalar_patch_centroid(const lk_scalar_patch *patch, int axis)
{
    return lk_scalar_quotient(patch->moment[axis], patch->area);
}

/* Adds the triangle a, b, c, facing the same way as `inward`. */
LK_POINTWISE void lk_scalar_patch_add_triangle(lk_scalar_patch *patch, const double a[3],
                                               const double b[3], const double c[3],
                                               const double inward[3])
{
    lk_scalar_patch part;
    for (int axis = 0; axis < 3; axis++) {
        const int u = (axis + 1) % 3;
        const int v = (axis + 2) % 3;
        part.vector[axis] = 0.5 * ((b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]));
    }
    const double sign = lk_scalar_dot3(part.vector, inward) < 0.0 ? -1.0 : 1.0;
    part.area = sqrt(lk_scalar_dot3(part.vector, part.vector));
    for (int axis = 0; axis < 3; axis++) {
        part.vector[axis] *= sign;
        part.moment[axis] = part.area * ((a[axis] + b[axis] + c[axis]) / 3.0);
    }
    lk_scalar_patch_add(patch, &part);
}

/* One coordinate of a vertex of lk_scalar_tetrahedron. */
LK_POINTWISE double lk_scalar_vertex_position(int index, int vertex, int axis)
{
    const int face = index / 4;
    if (vertex == 3 || (vertex == 0 && axis != face / 2))
        return 0.0;
    const int corner = lk_scalar_face_corner(face, index % 4 + vertex / 2);
    return (corner >> axis) % 2 ? 0.5 : -0.5;
}

/* The wall inside one tetrahedron: nothing, a triangle or a quadrilateral. */
LK_POINTWISE lk_scalar_patch lk_scalar_wall_piece(const lk_scalar_samples *samples, int index)
{
    lk_scalar_patch piece = {{0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}, 0.0};
    double value[4];
    int order[4] = {0, 0, 0, 0};
    lk_scalar_tetrahedron(samples, index, value);
    const int fluid = lk_scalar_fluid_first(value, 4, order);
    if (fluid == 0 || fluid == 4)
        return piece;

    /* Listed by fluid vertex and then by solid vertex, the crossings form a triangle strip. */
    const int crossings = fluid * (4 - fluid);
    double point[4][3] = {{0.0}};
    double inward[3] = {0.0, 0.0, 0.0};
    for (int k = 0; k < crossings; k++) {
        const int wet = order[k / (4 - fluid)];
        const int dry = order[fluid + k % (4 - fluid)];
        const double share = lk_scalar_crossing(value[wet], value[dry]);
        for (int axis = 0; axis < 3; axis++) {
            const double start = lk_scalar_vertex_position(index, wet, axis);
            const double edge = lk_scalar_vertex_position(index, dry, axis) - start;
            point[k][axis] = start + share * edge;
            inward[axis] -= edge;
        }
    }
    for (int k = 0; k + 2 < crossings; k++)
        lk_scalar_patch_add_triangle(&piece, point[k], point[k + 1], point[k + 2], inward);
    return piece;
}

/* The facets of a cut cell; returns how many, from 0 to 2. Their vectors add up to the difference
 * of the apertures, which closes the cell exactly. Pieces that largely cancel are the two sides of
 * a gap or of a thin solid, and are parted by whether they face the way of the largest one. */
LK_POINTWISE int lk_scalar_cut_walls(const lk_scalar_samples *samples,
                                     const double aperture[LK_SCALAR_FACES],
                                     lk_scalar_patch wall[2])
{
    const lk_scalar_patch none = {{0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}, 0.0};
    lk_scalar_patch piece[LK_SCALAR_TETRAHEDRA];
    lk_scalar_patch whole = none;
    int largest = 0;
    for (int index = 0; index < LK_SCALAR_TETRAHEDRA; index++) {
        piece[index] = lk_scalar_wall_piece(samples, index);
        lk_scalar_patch_add(&whole, &piece[index]);
        if (piece[index].area > piece[largest].area)
            largest = index;
    }

    const int last = sqrt(lk_scalar_dot3(whole.vector, whole.vector)) < 0.5 * whole.area;
    wall[0] = last ? none : whole;
    wall[1] = none;
    for (int index = 0; last && index < LK_SCALAR_TETRAHEDRA; index++) {
        const int side = lk_scalar_dot3(piece[index].vector, piece[largest].vector) < 0.0;
        lk_scalar_patch_add(&wall[side], &piece[index]);
    }
    for (int face = 0; face < LK_SCALAR_FACES; face += 2) {
        const double closing = aperture[face + 1] - aperture[face];
        wall[last].vector[face / 2] = last ? closing - wall[0].vector[face / 2] : closing;
    }

    int count = 0;
    for (int side = 0; side <= last; side++)
        if (lk_scalar_dot3(wall[side].vector, wall[side].vector) > 0.0)
            wall[count++] = wall[side];
    return count;
}

LK_POINTWISE double lk_scalar_wall_area(const lk_scalar_patch wall[2], int count)
{
    double area = 0.0;
    for (int side = 0; side < count; side++)
        area += sqrt(lk_scalar_dot3(wall[side].vector, wall[side].vector));
    return area;
}

/* Whether two facets are the sides of a thin solid, and not those of a gap. */
LK_POINTWISE bool lk_scalar_back_to_back(const lk_scalar_patch wall[2])
{
    double apart[3];
    for (int axis = 0; axis < 3; axis++)
        apart[axis] =
            lk_scalar_patch_centroid(&wall[0], axis) - lk_scalar_patch_centroid(&wall[1], axis);
    return lk_scalar_dot3(apart, wall[0].vector) > 0.0;
}

/* How far a cell's centre is from the wall, negative in the solid: its sample over the slope, so
 * that the scale of the samples does not matter. Central differences cancel at the ridge in a
 * narrow gap, where the one-sided ones stand in. */
LK_POINTWISE double lk_scalar_gap(double centre, const double around[LK_SCALAR_FACES])
{
    double central = 0.0, one_sided = 0.0;
    for (int face = 0; face < LK_SCALAR_FACES; face += 2) {
        const double rise = 0.5 * (around[face + 1] - around[face]);
        const double steepest =
            lk_scalar_larger(fabs(around[face + 1] - centre), fabs(centre - around[face]));
        central += rise * rise;
        one_sided += steepest * steepest;
    }
    const double slope = sqrt(lk_scalar_larger(central, 0.75 * one_sided));
    return slope > 0.0 ? centre / slope : centre;
}

LK_END_API

#endif
