/* The cells of a deep pass that a boundary or a body reaches, done again in shared memory. */
#pragma once

#include "cell.cuh"

/* Blocks on a multiprocessor. */
enum { FIXUPS_AT_ONCE = sizeof(lk_real) == 4 ? 2 : 1 };

/* A thread's cell, by its place in the block's region, and that cell's entry in the link map. */
struct fixup_cell {
    int place; /* negative if it has none */
    unsigned entry;
};

/* Hands out the region's cells so that those with a boundary or a link share a few warps. Their
 * code is several times as long, and every warp that had one of them would run it. */
LK_POINTWISE fixup_cell sort_cells(bool wanted, bool special, unsigned entry)
{
    __shared__ fixup_cell cells[FIXUP_BLOCK];
    __shared__ unsigned counts[2];
    cells[threadIdx.x].place = -1;
    if (threadIdx.x < 2)
        counts[threadIdx.x] = 0;
    __syncthreads();
    if (wanted && special)
        cells[atomicAdd(&counts[0], 1U)] = {(int)threadIdx.x, entry};
    if (wanted && !special)
        cells[FIXUP_BLOCK - 1 - atomicAdd(&counts[1], 1U)] = {(int)threadIdx.x, 0};
    __syncthreads();
    const int place = cells[threadIdx.x].place;
    return {place, place < 0 ? 0 : cells[threadIdx.x].entry};
}

/* As apply_links, for a cell at `own` in shared memory, where it is quicker to take only the links
 * that there are. */
LK_POINTWISE void follow_links(lk_real f[LK_LBM_Q], const lk_real (*state)[FIXUP_BLOCK], int own,
                               int width, const lk_lbm_link_row *links, unsigned entry,
                               lk_real *exchange)
{
    for (unsigned left = entry & 0xff, row = entry >> 8; left; left &= left - 1, row++) {
        const int q = __ffs((int)left), back = lk_lbm_opposite(q);
        const int behind = own - lk_lbm_ey(q) * width - lk_lbm_ex(q);
        const lk_lbm_link *rule = &links[row].rule;
        const lk_real returning = lk_lbm_returning(
            rule, state[q][own], rule->behind ? state[q][behind] : state[back][own]);
        LK_UNROLL
        for (int k = 1; k < LK_LBM_Q; k++)
            f[k] = k == back ? returning : f[k];
        if (exchange)
            exchange[row] = state[q][own] + returning;
    }
}

/* Each block takes one of the `boxes` through `depth` steps. It starts with a margin of depth - 1
 * cells, or up to a boundary, and loses one with each further step. */
extern "C" __global__ void __launch_bounds__(FIXUP_BLOCK, FIXUPS_AT_ONCE)
    lk_lbm_fixup_kernel(level_view from, level_view to, level_rules rules,
                        const lk_lbm_box *__restrict__ boxes, int depth)
{
    __shared__ lk_real state[LK_LBM_Q][FIXUP_BLOCK];
    const lk_lbm_box box = boxes[blockIdx.x];
    lk_lbm_box stepped = lk_lbm_grow(box, depth - 1), region = stepped;
    if (rules.boundary != LK_LBM_PERIODIC) {
        region.y0 = max(region.y0, 0);
        region.y1 = min(region.y1, rules.ny);
        stepped.y0 = max(stepped.y0, 1);
        stepped.y1 = min(stepped.y1, rules.ny - 1);
    }
    if (has_sides(rules.boundary)) {
        region.x0 = max(region.x0, -1);
        region.x1 = min(region.x1, rules.nx + 1);
        stepped.x0 = max(stepped.x0, 0);
        stepped.x1 = min(stepped.x1, rules.nx);
    }
    const int width = region.x1 - region.x0;
    int i = 0, j = 0, x = 0, y = 0;
    const auto go_to = [&](int place) {
        i = region.x0 + place % width;
        j = region.y0 + place / width;
        x = wrapped(i, rules.nx);
        y = wrapped(j, rules.ny);
    };

    go_to((int)threadIdx.x);
    const bool wanted = lk_lbm_in_box(stepped, i, j);
    const unsigned linked = wanted ? links_of(rules, x, y) : 0;
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        state[q][threadIdx.x] = 0; /* beyond a boundary, for a pull that is then replaced */
    const fixup_cell cell =
        sort_cells(wanted, linked || meets_boundary(rules.boundary, x, y), linked);
    const int own = cell.place;
    go_to(max(own, 0));
    const bool owner = own >= 0 && lk_lbm_in_box(box, i, j);

    lk_real f[LK_LBM_Q] = {};
    if (own >= 0) {
        pull(f, from, rules, x, y);
        finish_first_step(f, from, rules, x, y, cell.entry, owner);
    }
#pragma unroll 1
    for (int step = 1; step < depth; step++) {
        if (own >= 0) {
            LK_UNROLL
            for (int q = 0; q < LK_LBM_Q; q++)
                state[q][own] = f[q];
        }
        __syncthreads();
        if (own >= 0 && lk_lbm_in_box(lk_lbm_grow(box, depth - 1 - step), i, j)) {
            LK_UNROLL
            for (int q = 0; q < LK_LBM_Q; q++)
                f[q] = state[q][own - lk_lbm_ey(q) * width - lk_lbm_ex(q)];
            follow_links(f, state, own, width, rules.links, cell.entry,
                         owner ? rules.exchange + (size_t)step * rules.link_count : nullptr);
            finish_step(f, rules, x, y, 0, step, owner,
                        [&](int dy, int q) { return state[q][own + dy * width]; });
        }
        __syncthreads();
    }
    if (owner)
        put(f, to, x, y);
}
