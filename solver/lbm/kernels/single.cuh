/* One step a pass, with a thread for each cell: for leftover steps, and at the patch. */
#pragma once

#include "cell.cuh"

/* Blocks on a multiprocessor: as many as there can be without spilling registers. */
enum { SINGLES_AT_ONCE = sizeof(lk_real) == 4 ? 9 : 5 };

/* Steps cell `n` of the box. `amend(f, x, y)` may replace pulled populations, and says whether the
 * cell collides. */
template <class Amend>
LK_POINTWISE void step_cell(const box_step &job, unsigned n, lk_lbm_box skipped, Amend amend)
{
    const unsigned width = job.cells.x1 - job.cells.x0;
    const int x = job.cells.x0 + (int)(n % width), y = job.cells.y0 + (int)(n / width);
    if (y >= job.cells.y1 || lk_lbm_in_box(skipped, x, y))
        return;
    const unsigned entry = links_of(job.rules, x, y);
    lk_real f[LK_LBM_Q];
    pull(f, job.from, job.rules, x, y);
    if (amend(f, x, y))
        finish_first_step(f, job.from, job.rules, x, y, entry, true);
    put(f, job.to, x, y);
}

LK_POINTWISE void step_plain_cell(const box_step &job, unsigned n)
{
    step_cell(job, n, lk_lbm_box{0, 0, 0, 0}, [](lk_real *, int, int) { return true; });
}

extern "C" __global__ void __launch_bounds__(CELL_BLOCK, SINGLES_AT_ONCE)
    lk_lbm_single_kernel(box_step job)
{
    step_plain_cell(job, thread_number());
}

/* What the ghost cell (i, j) would have been given along q by an explosion. */
LK_POINTWISE lk_real exploded(const level_view &root, lk_lbm_box patch, bool tangential, int i,
                              int j, int q)
{
    const int x = parent_of(patch.x0, i), y = parent_of(patch.y0, j);
    const patch_entry entry = tangential && q ? entry_of(patch, x, y, q) : ENTERS_NOT;
    const int along = entry == ENTERS_ALONG_Y ? 1 : entry == ENTERS_ALONG_X ? root.pitch : 0;
    const lk_real *parent = cell_of(root, x, y) + q * root.plane;
    const lk_real corrected = lk_lbm_tangential(q, *parent, parent[along], parent[-along],
                                                (entry == ENTERS_ALONG_Y ? i : j) & 1,
                                                (entry == ENTERS_ALONG_Y ? j : i) & 1);
    return entry == ENTERS_NOT ? *parent : corrected;
}

/* The first half of a refined step: the patch and its two inner ghost layers take one step, and
 * pull from the root level where they would pull from a ghost. */
extern "C" __global__ void __launch_bounds__(CELL_BLOCK)
    lk_lbm_enter_kernel(box_step fine, level_view root, lk_lbm_box patch, int tangential)
{
    const lk_lbm_box fluid = lk_lbm_grow(fine.cells, -LK_LBM_GHOSTS / 2);
    step_cell(fine, thread_number(), lk_lbm_box{0, 0, 0, 0}, [&](lk_real *f, int i, int j) {
        if (!lk_lbm_in_box(lk_lbm_grow(fluid, -1), i, j)) {
            LK_UNROLL
            for (int q = 0; q < LK_LBM_Q; q++) {
                const int from_i = i - lk_lbm_ex(q), from_j = j - lk_lbm_ey(q);
                const lk_real value = exploded(root, patch, tangential, from_i, from_j, q);
                f[q] = lk_lbm_in_box(fluid, from_i, from_j) ? f[q] : value;
            }
        }
        return lk_lbm_in_box(fluid, i, j);
    });
}

/* The second half: the first `fine_blocks` blocks step the patch again, and the rest step the root
 * level. Neither waits for the other, because what a ghost would pull in this step, and so what is
 * coalesced, is already there after the first. */
extern "C" __global__ void __launch_bounds__(CELL_BLOCK)
    lk_lbm_leave_kernel(box_step fine, box_step root, lk_lbm_box patch, unsigned fine_blocks)
{
    if (blockIdx.x < fine_blocks) {
        step_plain_cell(fine, thread_number());
        return;
    }
    step_cell(
        root, thread_number() - fine_blocks * CELL_BLOCK, patch, [&](lk_real *f, int x, int y) {
            if (lk_lbm_in_box(lk_lbm_grow(patch, 1), x, y)) {
                const int i = first_child_of(patch.x0, x), j = first_child_of(patch.y0, y);
                LK_UNROLL
                for (int q = 1; q < LK_LBM_Q; q++) {
                    const lk_real *low = cell_of(fine.from, i - lk_lbm_ex(q), j - lk_lbm_ey(q)) +
                                         q * fine.from.plane;
                    const lk_real *high = low + fine.from.pitch;
                    const lk_real mean = lk_lbm_coalesced(low[0], low[1], high[0], high[1]);
                    f[q] = is_coalesced(patch, x, y, q) ? mean : f[q];
                }
            }
            return true;
        });
}
