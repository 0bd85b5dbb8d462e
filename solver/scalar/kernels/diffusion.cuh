/* Diffusion and walls, before and after their solve. */
#include "matrix.cuh"

/* The diagonal, the right-hand side and the first guess, which may overwrite `d_field`. */
LK_SCALAR_KERNEL lk_scalar_pose_diffusion(lk_geometry geometry, lk_matrix matrix,
                                          lk_scalar_diffusion_terms terms, const double *d_field,
                                          double *d_rhs, double *d_guess)
{
    const column rows(matrix);
    const column_values field = rows.load(d_field);
    LK_UNROLL
    for (int k = 0; k < depth; k++) {
        const int cell = rows.cell(k);
        if (k < rows.height)
            d_guess[cell] = rows.kind[k] ? field.at[k] - terms.level : 0.0;
        double kappa = 1.0, area = 0.0;
        if (rows.kind[k] & LK_ROW_IRREGULAR) {
            double aperture[LK_SCALAR_FACES], gaps[LK_SCALAR_FACES];
            kappa = geometry.d_kappa[cell];
            area = geometry.d_area[cell];
            load_faces(matrix.extent, geometry.d_aperture, rows.place(k), aperture);
            load_around(matrix.extent, geometry.d_gap, rows.place(k), gaps);
            matrix.d_diagonal[cell] =
                kappa +
                lk_scalar_wall_conductance(&terms, area, geometry.d_gap[cell], aperture, gaps);
        }
        if (rows.kind[k])
            d_rhs[cell] = lk_scalar_supply(&terms, kappa, area, field.at[k] - terms.level);
    }
}

/* Turns the solution back into the field. Totals: the mass; its gain since `d_before`; what the
 * walls gave in this solve; the largest value; the largest negated one. */
LK_SCALAR_KERNEL lk_scalar_finish_diffusion(lk_geometry geometry, lk_matrix matrix,
                                            lk_scalar_diffusion_terms terms, const double *d_before,
                                            double *d_solution, double *d_partials)
{
    const column rows(matrix);
    const column_values before = rows.load(d_before);
    const column_values excess = rows.load(d_solution);
    double totals[5] = {0.0, 0.0, 0.0, empty_total(false), empty_total(false)};
    rows.for_each_row([&](int k) {
        const int cell = rows.cell(k);
        const double value = excess.at[k] + terms.level;
        double kappa = 1.0;
        if (rows.kind[k] & LK_ROW_IRREGULAR) {
            kappa = geometry.d_kappa[cell];
            totals[2] += lk_scalar_wall_gain(&terms, kappa, geometry.d_area[cell],
                                             matrix.d_diagonal[cell], excess.at[k]);
        }
        totals[0] += kappa * value;
        totals[1] += kappa * (value - before.at[k]);
        totals[3] = lk_scalar_larger(totals[3], value);
        totals[4] = lk_scalar_larger(totals[4], -value);
        d_solution[cell] = value;
    });
    store_partials(totals, 3, d_partials);
}
