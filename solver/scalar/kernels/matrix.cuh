/* A thread's column of a matrix. These kernels are bound by memory, so each asks for all four cells
 * of every vector before it uses one, and skips the cells that have no row. */
#pragma once

#include "tile.cuh"

LK_POINTWISE lk_scalar_row row_of(const lk_matrix &matrix, const site &here, unsigned kind)
{
    lk_scalar_row row = {matrix.regular_diagonal, {1.0, 1.0, 1.0, 1.0, 1.0, 1.0}};
    if (!(kind & LK_ROW_IRREGULAR))
        return row;
    row.diagonal = matrix.d_diagonal[here.cell];
    if (matrix.d_weight[0]) {
        load_faces(matrix.extent, matrix.d_weight, here, row.weight);
        return row;
    }
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        row.weight[face] = (kind >> face) & 1 ? 1.0 : 0.0;
    return row;
}

struct column_values {
    double at[depth];
};

struct column {
    const lk_matrix &matrix;
    site foot;
    int height;
    unsigned kind[depth]; /* 0 above `height` */

    __device__ __forceinline__ explicit column(const lk_matrix &of) : matrix(of), height(0)
    {
        foot = column_foot(matrix.extent, height);
        LK_UNROLL
        for (int k = 0; k < depth; k++)
            kind[k] = k < height ? matrix.d_kinds[cell(k)] : 0;
    }

    __device__ __forceinline__ int cell(int k) const
    {
        return foot.cell + k * stride_of(matrix.extent, 2);
    }

    __device__ __forceinline__ site place(int k) const
    {
        return {{foot.at[0], foot.at[1], foot.at[2] + k}, cell(k)};
    }

    __device__ __forceinline__ column_values load(const double *d_vector) const
    {
        column_values values;
        LK_UNROLL
        for (int k = 0; k < depth; k++)
            values.at[k] = kind[k] ? d_vector[cell(k)] : 0.0;
        return values;
    }

    template <class Body> __device__ __forceinline__ void for_each_row(Body body) const
    {
        LK_UNROLL
        for (int k = 0; k < depth; k++)
            if (kind[k])
                body(k);
    }

    __device__ __forceinline__ double inverse(int k) const
    {
        return kind[k] & LK_ROW_IRREGULAR ? matrix.d_inverse[cell(k)] : matrix.regular_inverse;
    }

    /* The size of a residual, as the solve judges it. */
    __device__ __forceinline__ double judged(int k, double residual) const
    {
        if (matrix.weighted && kind[k] & LK_ROW_IRREGULAR)
            residual *= lk_scalar_residual_weight(inverse(k), matrix.regular_inverse);
        return fabs(residual);
    }

    /* The preconditioner's first sweep needs no neighbour, so whoever makes its input takes it. */
    __device__ __forceinline__ double first_sweep(int k, double residual) const
    {
        return lk_scalar_relax(lk_scalar_sweep_weight(0), inverse(k), residual);
    }

    /* Calls body(k, x, (A x)) for each row. */
    template <class Body>
    __device__ __forceinline__ void for_each_product(const double *d_x, Body body) const
    {
        const column_values x = load(d_x);
        const double below = kind[0] ? d_x[beside(matrix.extent, foot, 4).cell] : 0.0;
        const bool top_has_row = height == depth ? kind[depth - 1] != 0 : height > 0;
        const double above =
            top_has_row ? d_x[beside(matrix.extent, place(height - 1), 5).cell] : 0.0;
        for_each_row([&](int k) {
            double around[LK_SCALAR_FACES];
            LK_UNROLL
            for (int face = 0; face < 4; face++)
                around[face] = d_x[beside(matrix.extent, place(k), face).cell];
            around[4] = k > 0 ? x.at[(k + depth - 1) % depth] : below;
            around[5] = k + 1 < height ? x.at[(k + 1) % depth] : above;
            const lk_scalar_row row = row_of(matrix, place(k), kind[k]);
            body(k, x.at[k], lk_scalar_row_apply(&row, matrix.scale, x.at[k], around));
        });
    }
};
