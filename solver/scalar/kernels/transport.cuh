/* An advance around its solve. The 7-point matrix takes each wall's conductance and each implicit
 * outflow on its diagonal; lk_scalar_couple adds the rest, which is not symmetric. */
#include "band.cuh"
#include "matrix.cuh"

LK_POINTWISE double outflow_of(const lk_extent &extent, const lk_flow &flow, double courant,
                               const site &here)
{
    double velocity[LK_SCALAR_FACES];
    load_faces(extent, flow.d_velocity, here, velocity);
    return lk_scalar_outflow(courant, velocity);
}

/* Total: the largest outflow of an uncut cell. */
LK_SCALAR_KERNEL lk_scalar_bulk_courant(lk_geometry geometry, lk_flow flow, double courant,
                                        double *d_partials)
{
    double totals[1] = {0.0};
    for_each_cell(geometry.extent, [&](const site &here) {
        const unsigned mark = geometry.d_marks[here.cell];
        if (mark & LK_SCALAR_MARK_UNKNOWN && !(mark & LK_SCALAR_MARK_CUT))
            totals[0] =
                lk_scalar_larger(totals[0], outflow_of(geometry.extent, flow, courant, here));
    });
    store_partials(totals, 0, d_partials);
}

/* Marks the open faces of small cells. Totals: small cells; such faces. */
LK_SCALAR_KERNEL lk_scalar_small_cells(lk_geometry geometry, lk_flow flow, double courant,
                                       double limit, double *d_partials)
{
    const lk_extent &extent = geometry.extent;
    const auto is_small = [&](const site &at) {
        return geometry.d_marks[at.cell] & LK_SCALAR_MARK_CUT &&
               lk_scalar_is_small(outflow_of(extent, flow, courant, at), geometry.d_kappa[at.cell],
                                  limit);
    };
    double totals[2] = {0.0, 0.0};
    for_each_cell(extent, [&](const site &here) {
        if (!(geometry.d_kinds[here.cell] & LK_ROW_IRREGULAR))
            return;
        const bool small = is_small(here);
        int faces = 0;
        LK_UNROLL
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const unsigned mark = geometry.d_marks[face_owner(extent, here, face)];
            if (mark & LK_SCALAR_MARK_OPEN << face / 2 &&
                (small || is_small(beside(extent, here, face)))) {
                faces |= 1 << face;
                totals[1] += face % 2 ? 0.0 : 1.0;
            }
        }
        totals[0] += small ? 1.0 : 0.0;
        flow.d_implicit_faces[here.cell] = uint8_t(faces);
    });
    store_partials(totals, 2, d_partials);
}

/* What the explicit faces carry out of an unknown. Outside the band every face is explicit, and
 * every cell within reach is an unknown. */
LK_POINTWISE double explicit_loss(const lk_geometry &geometry, const lk_flow &flow,
                                  const lk_scalar_transport_terms &terms, const double *d_field,
                                  const site &here, bool in_band)
{
    double velocity[LK_SCALAR_FACES];
    load_faces(geometry.extent, flow.d_velocity, here, velocity);
    const unsigned implicit = in_band ? flow.d_implicit_faces[here.cell] : 0;
    double loss = 0.0;
    LK_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double line[5];
        bool known[5];
        LK_UNROLL
        for (int k = 0; k < 5; k++) {
            const int cell = moved(geometry.extent, here, axis, k - 2).cell;
            line[k] = d_field[cell];
            known[k] = !in_band || geometry.d_kinds[cell];
        }
        LK_UNROLL
        for (int side = 0; side < 2; side++) {
            const int face = 2 * axis + side;
            if (!((implicit >> face) & 1))
                loss += lk_scalar_explicit_loss(&terms, face, velocity[face], line + side,
                                                known[side], known[side + 3]);
        }
    }
    return loss;
}

/* The right-hand side before the walls, and the first guess, which is the field itself. */
LK_SCALAR_KERNEL lk_scalar_advect(lk_geometry geometry, lk_flow flow,
                                  lk_scalar_transport_terms terms, const double *d_field,
                                  double *d_rhs, double *d_guess)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        const unsigned kind = geometry.d_kinds[here.cell];
        if (!kind) {
            d_guess[here.cell] = 0.0;
            return;
        }
        const bool in_band = kind & LK_ROW_IRREGULAR;
        const double value = d_field[here.cell];
        const double kappa = in_band ? geometry.d_kappa[here.cell] : 1.0;
        const double loss = explicit_loss(geometry, flow, terms, d_field, here, in_band);
        d_rhs[here.cell] = lk_scalar_carried_over(&terms, kappa, value, loss);
        d_guess[here.cell] = value;
    });
}

/* Calls body(face, outward Courant number) for a band cell's implicit faces. */
template <class Body>
LK_POINTWISE void for_each_implicit_face(const lk_extent &extent, const lk_flow &flow,
                                         double courant, const site &here, Body body)
{
    const unsigned implicit = flow.d_implicit_faces[here.cell];
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        if ((implicit >> face) & 1)
            body(face,
                 lk_scalar_outward(courant, face,
                                   flow.d_velocity[face / 2][face_owner(extent, here, face)]));
}

LK_POINTWISE lk_scalar_exchange exchange_of(const lk_scalar_transport_terms &terms,
                                            const lk_scalar_facet &facet)
{
    return lk_scalar_wall_exchange(&terms, facet.area, facet.probe_distance);
}

LK_POINTWISE double probe(const lk_extent &extent, const site &here, const lk_scalar_facet &facet,
                          const double *d_x)
{
    const site corner = moved_by(extent, here, facet.corner[0], facet.corner[1], facet.corner[2]);
    double around[8];
    LK_UNROLL
    for (int k = 0; k < 8; k++)
        around[k] = d_x[moved_by(extent, corner, k % 2, k / 2 % 2, k / 4).cell];
    return lk_scalar_probe_value(&facet, around);
}

/* The band's diagonal, and the walls' part of its right-hand side. */
LK_SCALAR_KERNEL lk_scalar_pose_band(lk_geometry geometry, lk_flow flow, lk_band band,
                                     lk_scalar_transport_terms terms, double *d_diagonal,
                                     double *d_rhs)
{
    const lk_extent &extent = geometry.extent;
    for_band_cell(extent, band, [&](const site &here, const lk_scalar_facet *facets, int count) {
        double diagonal = geometry.d_kappa[here.cell];
        double rhs = d_rhs[here.cell];
        for_each_implicit_face(extent, flow, terms.courant, here, [&](int, double outward) {
            if (outward > 0.0)
                diagonal += outward;
        });
#pragma unroll 1
        for (int which = 0; which < count; which++) {
            const lk_scalar_exchange exchange = exchange_of(terms, facets[which]);
            diagonal += exchange.conductance;
            rhs += exchange.supply;
        }
        d_diagonal[here.cell] = diagonal;
        d_rhs[here.cell] = rhs;
    });
}

/* What the band's rows add to the 7-point product with x: the implicit inflows, and that a wall
 * draws on its probe and not on its own cell. */
LK_SCALAR_KERNEL lk_scalar_couple(lk_extent extent, lk_flow flow, lk_band band,
                                  lk_scalar_transport_terms terms, const double *d_x,
                                  double *d_product)
{
    for_band_cell(extent, band, [&](const site &here, const lk_scalar_facet *facets, int count) {
        double sum = 0.0;
        for_each_implicit_face(extent, flow, terms.courant, here, [&](int face, double outward) {
            if (outward < 0.0)
                sum += outward * d_x[beside(extent, here, face).cell];
        });
#pragma unroll 1
        for (int which = 0; which < count; which++)
            sum += exchange_of(terms, facets[which]).conductance *
                   (probe(extent, here, facets[which], d_x) - d_x[here.cell]);
        d_product[here.cell] = sum;
    });
}

/* What each cell of the band got from its walls. */
LK_SCALAR_KERNEL lk_scalar_wall_gain(lk_extent extent, lk_band band,
                                     lk_scalar_transport_terms terms, const double *d_field,
                                     double *d_gain)
{
    for_band_cell(extent, band, [&](const site &here, const lk_scalar_facet *facets, int count) {
        double gain = 0.0;
#pragma unroll 1
        for (int which = 0; which < count; which++) {
            const lk_scalar_exchange exchange = exchange_of(terms, facets[which]);
            gain += exchange.supply -
                    exchange.conductance * probe(extent, here, facets[which], d_field);
        }
        d_gain[here.cell] = gain;
    });
}

/* Totals: the mass; its gain; the walls' part of that. */
LK_SCALAR_KERNEL lk_scalar_tally_mass(lk_matrix matrix, const double *d_kappa,
                                      const double *d_before, const double *d_after,
                                      const double *d_wall_gain, double *d_partials)
{
    const column rows(matrix);
    const column_values before = rows.load(d_before);
    const column_values after = rows.load(d_after);
    double totals[3] = {0.0, 0.0, 0.0};
    rows.for_each_row([&](int k) {
        const bool in_band = rows.kind[k] & LK_ROW_IRREGULAR;
        const double kappa = in_band ? d_kappa[rows.cell(k)] : 1.0;
        totals[0] += kappa * after.at[k];
        totals[1] += kappa * (after.at[k] - before.at[k]);
        if (in_band)
            totals[2] += d_wall_gain[rows.cell(k)];
    });
    store_partials(totals, 3, d_partials);
}
