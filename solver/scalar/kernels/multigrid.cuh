/* The preconditioner: Jacobi sweeps, and the way to a coarser grid and back. */
#include "matrix.cuh"

/* Fills in the inverses of the irregular rows. */
LK_SCALAR_KERNEL lk_scalar_invert(lk_matrix matrix)
{
    const column rows(matrix);
    rows.for_each_row([&](int k) {
        if (rows.kind[k] & LK_ROW_IRREGULAR) {
            const lk_scalar_row row = row_of(matrix, rows.place(k), rows.kind[k]);
            matrix.d_inverse[rows.cell(k)] = lk_scalar_row_inverse(&row, matrix.scale);
        }
    });
}

/* Sweep `number` towards A z = residual. `d_from` and `d_to` must differ. */
LK_SCALAR_KERNEL lk_scalar_sweep(lk_matrix matrix, int number, const double *d_residual,
                                 const double *d_from, double *d_to)
{
    const column rows(matrix);
    const column_values residual = rows.load(d_residual);
    const double weight = lk_scalar_sweep_weight(number);
    rows.for_each_product(d_from, [&](int k, double z, double product) {
        d_to[rows.cell(k)] = z + lk_scalar_relax(weight, rows.inverse(k), residual.at[k] - product);
    });
}

/* Calls body(site, row) for the fine rows in a coarse cell, x fastest. */
template <class Body>
LK_POINTWISE void for_each_child(const lk_matrix &fine, const site &parent, Body body)
{
#pragma unroll 2
    for (int k = 0; k < 8; k++) {
        const int x = 2 * parent.at[0] + k % 2;
        const int y = 2 * parent.at[1] + k / 2 % 2;
        const int z = 2 * parent.at[2] + k / 4;
        if (x == fine.extent.cells[0] || y == fine.extent.cells[1] || z == fine.extent.cells[2])
            continue;
        const site child = site_at(fine.extent, x, y, z);
        const unsigned kind = fine.d_kinds[child.cell];
        if (kind)
            body(child, row_of(fine, child, kind));
    }
}

/* Calls body(site) for this thread's coarse cell, if it has one. With eight children each, coarse
 * cells are work enough to take a thread apiece. */
template <class Body> LK_POINTWISE void for_parent(const lk_extent &extent, Body body)
{
    const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (int(cell) < stride_of(extent, 2) * extent.cells[2])
        body(site_of(extent, cell));
}

/* Fills the coarse matrix, all of whose rows are irregular. */
LK_SCALAR_KERNEL lk_scalar_coarsen(lk_matrix fine, lk_matrix coarse)
{
    for_parent(coarse.extent, [&](const site &parent) {
        double diagonal = 0.0;
        double weight[3] = {0.0, 0.0, 0.0};
        for_each_child(fine, parent, [&](const site &child, const lk_scalar_row &row) {
            diagonal += row.diagonal;
            LK_UNROLL
            for (int axis = 0; axis < 3; axis++)
                if (child.at[axis] % 2 == 0 && coarse.extent.cells[axis] > 1)
                    weight[axis] += row.weight[2 * axis];
        });
        coarse.d_kinds[parent.cell] = LK_ROW_ACTIVE | LK_ROW_IRREGULAR;
        coarse.d_diagonal[parent.cell] = diagonal;
        LK_UNROLL
        for (int axis = 0; axis < 3; axis++)
            coarse.d_weight[axis][parent.cell] = weight[axis];
    });
}

/* Sums what `d_z` leaves of the fine residual, and takes the coarse grid's first sweep. */
LK_SCALAR_KERNEL lk_scalar_restrict(lk_matrix fine, const double *d_residual, const double *d_z,
                                    lk_matrix coarse, double *d_coarse_residual, double *d_swept)
{
    for_parent(coarse.extent, [&](const site &parent) {
        double sum = 0.0;
        for_each_child(fine, parent, [&](const site &child, const lk_scalar_row &row) {
            double around[LK_SCALAR_FACES];
            load_around(fine.extent, d_z, child, around);
            sum += d_residual[child.cell] -
                   lk_scalar_row_apply(&row, fine.scale, d_z[child.cell], around);
        });
        d_coarse_residual[parent.cell] = sum;
        d_swept[parent.cell] =
            lk_scalar_relax(lk_scalar_sweep_weight(0), coarse.d_inverse[parent.cell], sum);
    });
}

/* Adds each coarse cell's correction to its children. */
LK_SCALAR_KERNEL lk_scalar_prolong(lk_matrix fine, lk_extent coarse, const double *d_coarse_z,
                                   double *d_z)
{
    const column rows(fine);
    const column_values z = rows.load(d_z);
    rows.for_each_row([&](int k) {
        const site child = rows.place(k);
        const site parent = site_at(coarse, child.at[0] / 2, child.at[1] / 2, child.at[2] / 2);
        d_z[child.cell] = z.at[k] + d_coarse_z[parent.cell];
    });
}
