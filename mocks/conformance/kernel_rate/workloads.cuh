/* Each kernel's launch, beside its loop. */
#pragma once

#include "grids.cuh"
#include "lines.cuh"
#include "signalling.cuh"

#include <vector>

template <class T> struct workload {
    const char *name;
    void (*launch)(arrays<T>), (*loop)(arrays<T>);
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the name is a template's */
#define ON_GRID(name, loop, grid, block)                                                           \
    {#name, [](arrays<T> v) { name<<<(grid), (block)>>>(v); }, loop}
/* NOLINTEND(bugprone-macro-parentheses) */
#define ON_LINE(name, count)                                                                       \
    ON_GRID(name, name##_loop<T>, ((count) + THREADS - 1) / THREADS, THREADS)
#define ON_PLANE(name, height)                                                                     \
    ON_GRID(name, name##_loop<T>, dim3((v.width + TILE - 1) / TILE, ((height) + TILE - 1) / TILE), \
            dim3(TILE, TILE))

template <class T> std::vector<workload<T>> workloads()
{
    return {ON_LINE(triad, v.n),
            ON_LINE(in_place, v.n),
            ON_LINE(structures, v.n / 3),
            ON_LINE(gather, v.n),
            ON_LINE(sparse, v.n / ROW_LENGTH),
            ON_LINE(exp_and_pow, v.n / 4),
            ON_LINE(branches, v.n),
            ON_LINE(bodies, v.n / WIDTH),
            ON_LINE(scatter, v.n),
            ON_GRID(stencil_2d, stencil_2d_loop<T>, dim3(WIDTH / 32, v.n / WIDTH / 8), dim3(32, 8)),
            ON_GRID(stencil_3d, stencil_3d_loop<T>, dim3(SIDE / 32, SIDE / 8, v.n / (SIDE * SIDE)),
                    dim3(32, 8)),
            ON_GRID(transpose, transpose_loop<T>, dim3(WIDTH / TILE, v.n / WIDTH / TILE),
                    dim3(TILE, TILE)),
            ON_GRID(block_sum, (sum_groups<T, THREADS>), v.n / THREADS, THREADS),
            ON_GRID(warp_sum, (sum_groups<T, 32>), v.n / THREADS, THREADS),
            ON_GRID(product, product_loop<T>, dim3(ORDER / TILE, v.n / CELLS * ORDER / TILE),
                    dim3(TILE, TILE)),
            ON_LINE(flat_stencil, v.n),
            ON_PLANE(lattice, v.n / SPEEDS / v.width),
            ON_PLANE(clamped, v.n / v.width),
            ON_PLANE(red_black, v.n / v.width),
            ON_LINE(ghosted_box, planes_of(v.n) * BOX * BOX),
            ON_GRID(strided_box, ghosted_box_loop<T>, 528, THREADS),
            ON_PLANE(prolongation, v.n / v.width),
            ON_GRID(tiled_stencil, stencil_2d_loop<T>, dim3(WIDTH / TILE, v.n / WIDTH / TILE),
                    dim3(TILE, TILE)),
            ON_LINE(columns, WIDTH * TILE),
            ON_LINE(chunks, v.n / CHUNK + 1),
            ON_LINE(tridiagonal, v.n / SIDE),
            ON_LINE(warp_rows, v.n / LONGEST_ROW * WARP),
            ON_LINE(histogram, v.n / SHARE),
            ON_LINE(last_block, v.n / SHARE),
            ON_LINE(swapped_max, v.n),
            {"scan", launch_scan<T>, scan_loop<T>},
            {"padded_copy", launch_padded_copy<T>, padded_copy_loop<T>}};
}
