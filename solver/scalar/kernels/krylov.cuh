/* BiCGStab. The dot products stay on the device, and each kernel derives its coefficients from
 * them, so an iteration needs the host only to decide whether it was the last. */
#include "matrix.cuh"

LK_POINTWISE const lk_scalar_dots *dots_of(const lk_vectors &vectors)
{
    return reinterpret_cast<const lk_scalar_dots *>(vectors.d_dots);
}

/* r = b - A x. Totals: the sum of r; the largest |r|; the largest of |b| and |A x|,
 * or in a weighted matrix of |b| over the diagonal and |x|. */
LK_SCALAR_KERNEL lk_scalar_residual(lk_matrix matrix, const double *d_rhs, const double *d_x,
                                    double *d_r, double *d_partials)
{
    const column rows(matrix);
    const column_values rhs = rows.load(d_rhs);
    double totals[3] = {0.0, 0.0, 0.0};
    rows.for_each_product(d_x, [&](int k, double x, double product) {
        const double r = rhs.at[k] - product;
        d_r[rows.cell(k)] = r;
        totals[0] += r;
        totals[1] = lk_scalar_larger(totals[1], rows.judged(k, r));
        const double term = matrix.weighted
                                ? lk_scalar_larger(fabs(rhs.at[k] * rows.inverse(k)), fabs(x))
                                : lk_scalar_larger(fabs(rhs.at[k]), fabs(product));
        totals[2] = lk_scalar_larger(totals[2], term);
    });
    store_partials(totals, 1, d_partials);
}

/* Scales r by `unit` and makes it the shadow and the first direction. Total: r . r. */
LK_SCALAR_KERNEL lk_scalar_begin(lk_matrix matrix, lk_vectors vectors, double unit,
                                 double *d_partials)
{
    const column rows(matrix);
    const column_values residual = rows.load(vectors.d_r);
    double totals[1] = {0.0};
    rows.for_each_row([&](int k) {
        const double r = residual.at[k] * unit;
        vectors.d_t[rows.cell(k)] = rows.first_sweep(k, r);
        vectors.d_r[rows.cell(k)] = r;
        vectors.d_shadow[rows.cell(k)] = r;
        vectors.d_p[rows.cell(k)] = r;
        totals[0] += r * r;
    });
    /* The last solve may have had rows where this one has none. */
    LK_UNROLL
    for (int k = 0; k < depth; k++)
        if (k < rows.height && !rows.kind[k]) {
            vectors.d_t[rows.cell(k)] = 0.0;
            vectors.d_p_hat[rows.cell(k)] = 0.0;
            vectors.d_s_hat[rows.cell(k)] = 0.0;
        }
    store_partials(totals, 1, d_partials);
}

/* p = r + beta (p - omega v). */
LK_SCALAR_KERNEL lk_scalar_direction(lk_matrix matrix, lk_vectors vectors)
{
    const column rows(matrix);
    const column_values r = rows.load(vectors.d_r);
    const column_values p = rows.load(vectors.d_p);
    const column_values v = rows.load(vectors.d_v);
    const double beta = lk_scalar_beta(dots_of(vectors));
    const double omega = lk_scalar_omega(dots_of(vectors));
    rows.for_each_row([&](int k) {
        const double direction = r.at[k] + beta * (p.at[k] - omega * v.at[k]);
        vectors.d_p[rows.cell(k)] = direction;
        vectors.d_t[rows.cell(k)] = rows.first_sweep(k, direction);
    });
}

/* product = A x. Totals: product . partner; product . product. */
LK_SCALAR_KERNEL lk_scalar_product(lk_matrix matrix, const double *d_x, const double *d_partner,
                                   double *d_product, double *d_partials)
{
    const column rows(matrix);
    const column_values partner = rows.load(d_partner);
    double totals[2] = {0.0, 0.0};
    rows.for_each_product(d_x, [&](int k, double, double product) {
        d_product[rows.cell(k)] = product;
        totals[0] += product * partner.at[k];
        totals[1] += product * product;
    });
    store_partials(totals, 2, d_partials);
}

/* s = r - alpha v. */
LK_SCALAR_KERNEL lk_scalar_halfway(lk_matrix matrix, lk_vectors vectors)
{
    const column rows(matrix);
    const column_values r = rows.load(vectors.d_r);
    const column_values v = rows.load(vectors.d_v);
    const double alpha = lk_scalar_alpha(dots_of(vectors));
    rows.for_each_row([&](int k) {
        const double s = r.at[k] - alpha * v.at[k];
        vectors.d_r[rows.cell(k)] = s;
        vectors.d_t[rows.cell(k)] = rows.first_sweep(k, s);
    });
}

/* x += back (alpha p_hat + omega s_hat) and r = s - omega t, where `back` undoes the residual's
 * scaling. Totals: shadow . r; the largest |r|. */
LK_SCALAR_KERNEL lk_scalar_update(lk_matrix matrix, lk_vectors vectors, double back, double *d_x,
                                  double *d_partials)
{
    const column rows(matrix);
    const double alpha = lk_scalar_alpha(dots_of(vectors));
    const double omega = lk_scalar_omega(dots_of(vectors));
    const column_values x = rows.load(d_x);
    const column_values p_hat = rows.load(vectors.d_p_hat);
    const column_values s_hat = rows.load(vectors.d_s_hat);
    rows.for_each_row([&](int k) {
        d_x[rows.cell(k)] = x.at[k] + back * (alpha * p_hat.at[k] + omega * s_hat.at[k]);
    });

    const column_values s = rows.load(vectors.d_r);
    const column_values t = rows.load(vectors.d_t);
    const column_values shadow = rows.load(vectors.d_shadow);
    double totals[2] = {0.0, 0.0};
    rows.for_each_row([&](int k) {
        const double r = s.at[k] - omega * t.at[k];
        vectors.d_r[rows.cell(k)] = r;
        totals[0] += shadow.at[k] * r;
        totals[1] = lk_scalar_larger(totals[1], rows.judged(k, r));
    });
    store_partials(totals, 1, d_partials);
}
