/* A flow step around its four solves: posing them, and applying the last. */
#include "tile.cuh"

LK_POINTWISE bool face_is_open(const lk_geometry &geometry, const site &here, int face)
{
    return geometry.d_marks[face_owner(geometry.extent, here, face)] & LK_SCALAR_MARK_OPEN
                                                                           << face / 2;
}

/* Writes a row whose weights are the bits of `links`. */
LK_POINTWISE void store_row(const lk_matrix &matrix, int cell, int links, double diagonal)
{
    if (links == LK_ROW_LINKS) {
        matrix.d_kinds[cell] = LK_ROW_ACTIVE;
        return;
    }
    matrix.d_kinds[cell] = uint8_t(LK_ROW_ACTIVE | LK_ROW_IRREGULAR | links);
    matrix.d_diagonal[cell] = diagonal;
}

template <int Axis>
LK_POINTWISE void pose_momentum(const lk_geometry &geometry, const lk_flow &flow,
                                const lk_scalar_flow_terms &terms, const lk_matrix &matrix,
                                double *d_rhs)
{
    const lk_extent &extent = geometry.extent;
    const auto distance_at = [&](const site &at) {
        return lk_scalar_face_distance(geometry.d_distance[moved(extent, at, Axis, -1).cell],
                                       geometry.d_distance[at.cell]);
    };
    for_each_cell(extent, [&](const site &here) {
        if (!face_is_open(geometry, here, 2 * Axis)) {
            matrix.d_kinds[here.cell] = 0;
            return;
        }
        int links = 0;
        double diagonal = matrix.regular_diagonal;
        LK_UNROLL
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const site other = beside(extent, here, face);
            if (face_is_open(geometry, other, 2 * Axis))
                links |= 1 << face;
            else
                diagonal += lk_scalar_wall_drag(&terms, distance_at(here), distance_at(other));
        }
        store_row(matrix, here.cell, links, diagonal);
        d_rhs[here.cell] = lk_scalar_momentum(
            &terms, terms.impulse[Axis], flow.d_velocity[Axis][here.cell],
            flow.d_pressure[moved(extent, here, Axis, -1).cell], flow.d_pressure[here.cell]);
    });
}

/* The viscous system of one velocity component. */
LK_SCALAR_KERNEL lk_scalar_pose_momentum(lk_geometry geometry, lk_flow flow,
                                         lk_scalar_flow_terms terms, int axis, lk_matrix matrix,
                                         double *d_rhs)
{
    if (axis == 0)
        pose_momentum<0>(geometry, flow, terms, matrix, d_rhs);
    else if (axis == 1)
        pose_momentum<1>(geometry, flow, terms, matrix, d_rhs);
    else
        pose_momentum<2>(geometry, flow, terms, matrix, d_rhs);
}

/* The Poisson system of the potential, which starts from 0. Total: the largest velocity. */
LK_SCALAR_KERNEL lk_scalar_pose_projection(lk_geometry geometry, lk_flow flow, lk_matrix matrix,
                                           double *d_rhs, double *d_potential, double *d_partials)
{
    double totals[1] = {0.0};
    for_each_cell(geometry.extent, [&](const site &here) {
        double velocity[LK_SCALAR_FACES];
        load_faces(geometry.extent, flow.d_velocity, here, velocity);
        int links = 0;
        LK_UNROLL
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            links |= face_is_open(geometry, here, face) << face;
            totals[0] = lk_scalar_larger(totals[0], fabs(velocity[face]));
        }
        if (links)
            store_row(matrix, here.cell, links, 0.0);
        else
            matrix.d_kinds[here.cell] = 0;
        d_rhs[here.cell] = lk_scalar_net_inflow(velocity);
        d_potential[here.cell] = 0.0;
    });
    store_partials(totals, 0, d_partials);
}

/* Takes the potential's gradient from the velocity, and updates the pressure. */
LK_SCALAR_KERNEL lk_scalar_project(lk_geometry geometry, lk_flow flow, lk_scalar_flow_terms terms,
                                   const uint8_t *d_kinds, const double *d_inflow,
                                   const double *d_potential)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        if (!d_kinds[here.cell])
            return;
        const double potential = d_potential[here.cell];
        LK_UNROLL
        for (int axis = 0; axis < 3; axis++)
            if (face_is_open(geometry, here, 2 * axis))
                flow.d_velocity[axis][here.cell] -=
                    potential - d_potential[moved(geometry.extent, here, axis, -1).cell];
        flow.d_pressure[here.cell] = lk_scalar_new_pressure(&terms, flow.d_pressure[here.cell],
                                                            potential, d_inflow[here.cell]);
    });
}

/* Totals: the sum of each component; the largest velocity; the largest net inflow. */
LK_SCALAR_KERNEL lk_scalar_measure_flow(lk_extent extent, lk_flow flow, double *d_partials)
{
    double totals[5] = {0.0, 0.0, 0.0, 0.0, 0.0};
    for_each_cell(extent, [&](const site &here) {
        double velocity[LK_SCALAR_FACES];
        load_faces(extent, flow.d_velocity, here, velocity);
        LK_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            totals[axis] += velocity[2 * axis];
            totals[3] = lk_scalar_larger(totals[3], fabs(velocity[2 * axis]));
        }
        totals[4] = lk_scalar_larger(totals[4], fabs(lk_scalar_net_inflow(velocity)));
    });
    store_partials(totals, 3, d_partials);
}
