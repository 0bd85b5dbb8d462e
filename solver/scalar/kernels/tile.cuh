/* How a thread finds its cells, and how a block reduces them. A block takes one tile, and a thread
 * one column of it, which makes the order of scalar_math.h the natural one. */
#pragma once

#include "arguments.h"

#define LK_SCALAR_KERNEL extern "C" __global__ void __launch_bounds__(LK_SCALAR_TILE_WIDTH)

constexpr int depth = LK_SCALAR_TILE_DEPTH;

struct site {
    int at[3];
    int cell;
};

LK_POINTWISE int stride_of(const lk_extent &extent, int axis)
{
    return axis == 0 ? 1 : axis == 1 ? extent.cells[0] : extent.cells[0] * extent.cells[1];
}

LK_POINTWISE site site_at(const lk_extent &extent, int x, int y, int z)
{
    return {{x, y, z}, x + extent.cells[0] * (y + extent.cells[1] * z)};
}

LK_POINTWISE site site_of(const lk_extent &extent, unsigned cell)
{
    const unsigned row = cell / unsigned(extent.cells[0]);
    const unsigned z = row / unsigned(extent.cells[1]);
    return {{int(cell) - int(row) * extent.cells[0], int(row) - int(z) * extent.cells[1], int(z)},
            int(cell)};
}

/* At most one period away. */
LK_POINTWISE site moved(const lk_extent &extent, site from, int axis, int steps)
{
    if (steps < 0 && from.at[axis] + steps < 0)
        steps += extent.cells[axis];
    else if (steps > 0 && from.at[axis] + steps >= extent.cells[axis])
        steps -= extent.cells[axis];
    from.at[axis] += steps;
    from.cell += steps * stride_of(extent, axis);
    return from;
}

LK_POINTWISE site moved_by(const lk_extent &extent, const site &from, int dx, int dy, int dz)
{
    return moved(extent, moved(extent, moved(extent, from, 0, dx), 1, dy), 2, dz);
}

LK_POINTWISE site beside(const lk_extent &extent, const site &from, int face)
{
    return moved(extent, from, face / 2, face % 2 ? 1 : -1);
}

/* The cell that has this face as a low one. */
LK_POINTWISE int face_owner(const lk_extent &extent, const site &here, int face)
{
    return face % 2 ? beside(extent, here, face).cell : here.cell;
}

LK_POINTWISE void load_faces(const lk_extent &extent, double *const (&d_low)[3], const site &here,
                             double (&faces)[LK_SCALAR_FACES])
{
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        faces[face] = d_low[face / 2][face_owner(extent, here, face)];
}

/* The lowest cell of this thread's column, and how many cells the column has, which may be none. */
LK_POINTWISE site column_foot(const lk_extent &extent, int &height)
{
    const unsigned place = blockIdx.x * LK_SCALAR_TILE_WIDTH + threadIdx.x;
    const int y = int(place / unsigned(extent.cells[0]));
    const int z = int(blockIdx.y) * depth;
    height = y < extent.cells[1] ? min(depth, extent.cells[2] - z) : 0;
    return site_at(extent, int(place) - y * extent.cells[0], y, z);
}

template <class Body> LK_POINTWISE void for_each_cell(const lk_extent &extent, Body body)
{
    int height = 0;
    site here = column_foot(extent, height);
#pragma unroll 1
    for (; height > 0; height--, here = moved(extent, here, 2, 1))
        body(here);
}

LK_POINTWISE void load_around(const lk_extent &extent, const double *d_values, const site &here,
                              double (&around)[LK_SCALAR_FACES])
{
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        around[face] = d_values[beside(extent, here, face).cell];
}

/* The total of no values. */
LK_POINTWISE double empty_total(bool is_sum)
{
    return is_sum ? 0.0 : -double(INFINITY);
}

LK_POINTWISE double combined(bool is_sum, double a, double b)
{
    return is_sum ? a + b : lk_scalar_larger(a, b);
}

/* Folds each value over the block, the first `sums` by adding and the rest to their largest.
 * Thread k returns the result for value k. */
template <int Count> LK_POINTWISE double fold(double (&values)[Count], int sums)
{
    constexpr int groups = LK_SCALAR_TILE_WIDTH / LK_SCALAR_FOLD_WIDTH;
    __shared__ double of_group[Count][groups];
    LK_UNROLL
    for (int k = 0; k < Count; k++) {
        LK_UNROLL
        for (unsigned half = LK_SCALAR_FOLD_WIDTH / 2; half > 0; half /= 2)
            values[k] = combined(k < sums, values[k], __shfl_down_sync(~0U, values[k], half));
        if (threadIdx.x % LK_SCALAR_FOLD_WIDTH == 0)
            of_group[k][threadIdx.x / LK_SCALAR_FOLD_WIDTH] = values[k];
    }
    __syncthreads();
    double total = empty_total(int(threadIdx.x) < sums);
    if (threadIdx.x < Count)
        for (int group = 0; group < groups; group++)
            total = combined(int(threadIdx.x) < sums, total, of_group[threadIdx.x][group]);
    return total;
}

/* Leaves the tile's share of each total for lk_scalar_total. Every thread must get here. */
template <int Count>
LK_POINTWISE void store_partials(double (&values)[Count], int sums, double *d_partials)
{
    static_assert(Count <= LK_MAX_TOTALS, "the buffer of partial totals is too small");
    const double total = fold(values, sums);
    if (threadIdx.x < Count)
        d_partials[(threadIdx.x * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = total;
}

/* Block k finishes total k from the partial totals of `tiles` tiles, and if `added`, adds it to
 * the one that is there. */
LK_SCALAR_KERNEL lk_scalar_total(const double *d_partials, unsigned tiles, int sums, int added,
                                 double *d_totals)
{
    const bool is_sum = int(blockIdx.x) < sums;
    double running[1] = {empty_total(is_sum)};
#pragma unroll 8
    for (unsigned tile = threadIdx.x; tile < tiles; tile += LK_SCALAR_TILE_WIDTH)
        running[0] = combined(is_sum, running[0], d_partials[blockIdx.x * tiles + tile]);
    const double total = fold(running, is_sum);
    if (threadIdx.x == 0)
        d_totals[blockIdx.x] = added ? d_totals[blockIdx.x] + total : total;
}
