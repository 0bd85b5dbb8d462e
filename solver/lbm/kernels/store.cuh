/* Between a level's storage and `d_dense`, which holds cells in order, as [y][x][q]. */
#pragma once

#include "sums.cuh"

/* Sets each leaf from `d_dense`, or from the case's seed, and each other cell to NaN. */
extern "C" __global__ void lk_lbm_load_kernel(const lk_lbm_level *__restrict__ level,
                                              lk_lbm_layout layout, lk_real *__restrict__ d_now,
                                              const lk_real *__restrict__ d_dense, int seeded)
{
    const unsigned cell = thread_number();
    const int x = (int)(cell % layout.nx), y = (int)(cell / layout.nx);
    if (y >= layout.ny)
        return;
    const bool leaf = is_leaf(level, x, y);
    lk_real *own = d_now + lk_lbm_slot(layout, x, y);
    for (int q = 0; q < LK_LBM_Q; q++)
        own[q * layout.plane] = !leaf    ? (lk_real)NAN
                                : seeded ? (lk_real)lk_lbm_seeded(level, cell, q)
                                         : d_dense[(size_t)cell * LK_LBM_Q + q];
}

/* Copies out a box of cells; if `masked`, with NaN off the leaves. */
extern "C" __global__ void lk_lbm_read_kernel(const lk_lbm_level *__restrict__ level,
                                              lk_lbm_layout layout,
                                              const lk_real *__restrict__ d_now,
                                              lk_real *__restrict__ d_dense, lk_lbm_box box,
                                              int masked)
{
    const unsigned cell = thread_number(), width = box.x1 - box.x0;
    const int x = box.x0 + (int)(cell % width), y = box.y0 + (int)(cell / width);
    if (y >= box.y1)
        return;
    const bool hidden = masked && !is_leaf(level, x, y);
    const lk_real *own = d_now + lk_lbm_slot(layout, x, y);
    for (int q = 0; q < LK_LBM_Q; q++)
        d_dense[(size_t)cell * LK_LBM_Q + q] = hidden ? (lk_real)NAN : own[q * layout.plane];
}

/* Each block writes the tally of its share of the leaves. */
extern "C" __global__ void lk_lbm_tally_kernel(const lk_lbm_level *__restrict__ level,
                                               lk_lbm_layout layout,
                                               const lk_real *__restrict__ d_now,
                                               lk_lbm_tally *__restrict__ d_parts)
{
    lk_lbm_tally tally = {{0, 0, 0, 0}, 0, 0};
    const unsigned cells = layout.nx * layout.ny;
    for (unsigned cell = thread_number(); cell < cells; cell += gridDim.x * SUM_BLOCK) {
        const int x = (int)(cell % layout.nx), y = (int)(cell / layout.nx);
        if (!is_leaf(level, x, y))
            continue;
        const lk_real *own = d_now + lk_lbm_slot(layout, x, y);
        lk_real f[LK_LBM_Q];
        LK_UNROLL
        for (int q = 0; q < LK_LBM_Q; q++)
            f[q] = own[q * layout.plane];
        lk_lbm_tally_leaf(&tally, f, LK_FACTORS(level->factors), cell);
    }
    tally = block_sum(tally, [](lk_lbm_tally &sum, const lk_lbm_tally &more) {
        lk_lbm_tally_merge(&sum, &more);
    });
    if (threadIdx.x == 0)
        d_parts[blockIdx.x] = tally;
}
