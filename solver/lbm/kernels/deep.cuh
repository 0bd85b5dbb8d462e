/* DEPTH steps in one pass over memory. The march does every cell as if the level were periodic and
 * empty; the fixup then redoes those that a boundary or a body can reach in that time. */
#pragma once

#include "cell.cuh"

/* Warps on a multiprocessor: few enough that a lane's rows all stay in registers. */
enum { MARCHES_AT_ONCE = sizeof(lk_real) == 4 ? 12 : 8 };

/* Two cells side by side, for one load or store. */
struct __align__(2 * sizeof(lk_real)) lane_pair {
    lk_real left, right;
};

/* A warp's 64 cells of one row. */
struct warp_row {
    lane_pair f[LK_LBM_Q];
};

/* Finishes the pull of a row, whose populations have already moved along y, and collides it. The
 * two outermost cells of the warp get the wrong neighbour, so each step spoils one more. */
LK_POINTWISE void advance(warp_row &row, const lk_real k[LK_LBM_FACTORS])
{
    lk_real left[LK_LBM_Q], right[LK_LBM_Q];
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++) {
        const lane_pair own = row.f[q];
        const int ex = lk_lbm_ex(q);
        left[q] = ex > 0 ? __shfl_up_sync(~0U, own.right, 1) : ex < 0 ? own.right : own.left;
        right[q] = ex < 0 ? __shfl_down_sync(~0U, own.left, 1) : ex > 0 ? own.left : own.right;
    }
    lk_lbm_collide(left, k);
    lk_lbm_collide(right, k);
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        row.f[q] = {left[q], right[q]};
}

/* Moves populations along y between two steps, in registers. Given row y of the earlier step, it
 * leaves in its place what row y - 1 pulls. */
struct delay_line {
    warp_row last, before_last;

    __device__ __forceinline__ void pass(warp_row &row)
    {
        LK_UNROLL
        for (int q = 0; q < LK_LBM_Q; q++) {
            const lane_pair newest = row.f[q];
            row.f[q] = lk_lbm_ey(q) < 0 ? newest : lk_lbm_ey(q) == 0 ? last.f[q] : before_last.f[q];
            before_last.f[q] = last.f[q];
            last.f[q] = newest;
        }
    }
};

/* Each warp marches up `rows` rows of a strip of STRIP columns, with each step one row behind the
 * step before. `width` is the level's, rounded up to even. */
extern "C" __global__ void __launch_bounds__(MARCH_BLOCK, MARCHES_AT_ONCE)
    lk_lbm_march_kernel(const lk_real *__restrict__ d_now, lk_real *__restrict__ d_next,
                        lk_lbm_layout layout, lk_lbm_factors factors, int width, int rows)
{
    const int warp = (int)blockIdx.x, strips = (width + STRIP - 1) / STRIP;
    const int y0 = warp / strips * rows, offset = 2 * (int)threadIdx.x - DEPTH;
    const int column = warp % strips * STRIP + offset, x = wrapped(column, width);
    const bool stores = offset >= 0 && offset < STRIP && column < width;
    const int lead = 2 * (DEPTH - 1), turns = min(rows, layout.ny - y0) + lead;

    /* The first step pulls along y straight from memory: from these three rows. */
    const unsigned pitch = layout.pitch, end = layout.ny * pitch + x;
    unsigned sources[3] = {0, 0, 0}, top = wrapped(y0 - DEPTH, layout.ny) * pitch + x;
    const auto move_up = [&] {
        sources[2] = sources[1];
        sources[1] = sources[0];
        sources[0] = top;
        top = top + pitch == end ? x : top + pitch;
    };
    const auto load = [&] {
        move_up();
        warp_row row;
        LK_UNROLL
        for (int q = 0; q < LK_LBM_Q; q++)
            row.f[q] = *(const lane_pair *)(d_now + q * layout.plane + sources[1 + lk_lbm_ey(q)]);
        return row;
    };
    move_up();
    move_up();

    delay_line lines[DEPTH - 1] = {};
    unsigned target = y0 * pitch + x;
    warp_row next = load();
#pragma unroll 2
    for (int turn = 0; turn < turns; turn++) {
        warp_row row = next;
        if (turn + 1 < turns)
            next = load();
        advance(row, LK_FACTORS(factors));
        LK_UNROLL
        for (int step = 1; step < DEPTH; step++) {
            lines[step - 1].pass(row);
            if (turn >= 2 * step) /* before that, nothing depends on the row */
                advance(row, LK_FACTORS(factors));
        }
        if (turn >= lead && stores) {
            LK_UNROLL
            for (int q = 0; q < LK_LBM_Q; q++)
                *(lane_pair *)(d_next + q * layout.plane + target) = row.f[q];
            target += pitch;
        }
    }
}

/* Each block takes one of the `boxes` through DEPTH steps in shared memory. It starts with a margin
 * of DEPTH - 1 cells, and loses one with each further step. */
extern "C" __global__ void __launch_bounds__(FIXUP_BLOCK)
    lk_lbm_fixup_kernel(level_view from, level_view to, level_rules rules,
                        const lk_lbm_box *__restrict__ boxes)
{
    __shared__ lk_real state[LK_LBM_Q][FIXUP_BLOCK];
    const lk_lbm_box box = boxes[blockIdx.x], all = lk_lbm_grow(box, DEPTH - 1);
    const int width = all.x1 - all.x0, own = (int)threadIdx.x;
    const int i = all.x0 + own % width, j = all.y0 + own / width;
    const int x = wrapped(i, rules.nx), y = wrapped(j, rules.ny);
    const bool owner = lk_lbm_in_box(box, i, j);
    const unsigned entry = links_of(rules, x, y);

    lk_real f[LK_LBM_Q] = {};
    if (j < all.y1) {
        pull(f, from, rules, x, y);
        finish_first_step(f, from, rules, x, y, entry, owner);
    }
#pragma unroll 1
    for (int step = 1; step < DEPTH; step++) {
        LK_UNROLL
        for (int q = 0; q < LK_LBM_Q; q++)
            state[q][own] = f[q];
        __syncthreads();
        if (lk_lbm_in_box(lk_lbm_grow(all, -step), i, j)) {
            LK_UNROLL
            for (int q = 0; q < LK_LBM_Q; q++)
                f[q] = state[q][own - lk_lbm_ey(q) * width - lk_lbm_ex(q)];
            finish_step(f, rules, x, y, entry, step, owner,
                        [&](int dy, int q) { return state[q][own + dy * width]; });
        }
        __syncthreads();
    }
    if (owner)
        put(f, to, x, y);
}
