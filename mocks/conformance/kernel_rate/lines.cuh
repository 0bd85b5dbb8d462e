/* Kernels whose threads or warps each walk along a line of their own. */
#pragma once

#include "kernels.cuh"

constexpr int CHUNK = 62, WARP = 32, LONGEST_ROW = 2 * WARP;

KERNEL(chunks)
{
    for (int i = cell() * CHUNK; i < min(v.n, (cell() + 1) * CHUNK); i++)
        v.out[i] = 2 * v.a[i] + v.b[i];
}

LOOP(chunks)
{
    for (int i = 0; i < v.n; i++)
        v.out[i] = 2 * v.a[i] + v.b[i];
}

/* The Thomas algorithm's two sweeps, along rows. */
template <class T> __host__ __device__ void sweep_row(const arrays<T> &v, int line)
{
    T carried = 0;
    for (int i = line * SIDE; i < (line + 1) * SIDE; i++)
        v.out[i] = carried = v.a[i] - v.b[i] * carried / 2;
    for (int i = (line + 1) * SIDE - 2; i >= line * SIDE; i--)
        v.out[i] = carried = v.out[i] - carried / 4;
}

POINTWISE(tridiagonal, v.n / SIDE, sweep_row(v, i))

/* A sparse product with rows of many lengths, and a warp for each. */
template <class T>
__host__ __device__ T part_of_row(const arrays<T> &v, int line, int first, int step)
{
    const int start = line * LONGEST_ROW,
              end = start + LONGEST_ROW - v.index[line] % (3 * LONGEST_ROW / 4);
    T sum = 0;
    for (int i = start + first; i < end; i += step)
        sum += v.a[i] * v.b[v.index[i]];
    return sum;
}

KERNEL(warp_rows)
{
    const int lane = static_cast<int>(threadIdx.x % WARP);
    T sum = part_of_row(v, cell() / WARP, lane, WARP);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (lane == 0)
        v.out[cell() / WARP] = sum;
}

LOOP(warp_rows)
{
    for (int line = 0; line < v.n / LONGEST_ROW; line++)
        v.out[line] = part_of_row(v, line, 0, 1);
}
