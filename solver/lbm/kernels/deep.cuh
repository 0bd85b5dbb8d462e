/* Several steps in one pass over memory. The march does every cell as if the level were periodic
 * and empty; the fixup (fixup.cuh) then redoes those that a boundary or a body can reach in that
 * time. */
#pragma once

#include "cell.cuh"

/* Two cells side by side, for one load or store. */
struct __align__(2 * sizeof(lk_real)) lane_pair {
    lk_real left, right;
};

template <bool STREAMING> LK_POINTWISE lane_pair load_pair(const lk_real *d_at)
{
#ifdef LK_LBM_SINGLE
    if (STREAMING) {
        const float2 pair = __ldcs((const float2 *)d_at);
        return {pair.x, pair.y};
    }
#endif
    return *(const lane_pair *)d_at;
}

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

/* Each warp marches up `rows` rows of a strip, with each step one row behind the step before.
 * `width` is the level's, rounded up to even. STREAMING loads leave the cache to what is stored. */
template <int STEPS, bool STREAMING>
LK_POINTWISE void march(const lk_real *__restrict__ d_now, lk_real *__restrict__ d_next,
                        const lk_lbm_layout &layout, const lk_lbm_factors &factors, int width,
                        int rows)
{
    constexpr int STRIP = WARP_COLUMNS - 2 * STEPS;
    const int warp = (int)blockIdx.x, strips = (width + STRIP - 1) / STRIP;
    const int y0 = warp / strips * rows, offset = 2 * (int)threadIdx.x - STEPS;
    const int column = warp % strips * STRIP + offset, x = wrapped(column, width);
    const bool stores = offset >= 0 && offset < STRIP && column < width;
    const int lead = 2 * (STEPS - 1), turns = min(rows, layout.ny - y0) + lead;

    /* The first step pulls along y straight from memory: from these three rows. */
    const unsigned pitch = layout.pitch, end = layout.ny * pitch + x;
    unsigned sources[3] = {0, 0, 0}, top = wrapped(y0 - STEPS, layout.ny) * pitch + x;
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
            row.f[q] = load_pair<STREAMING>(d_now + q * layout.plane + sources[1 + lk_lbm_ey(q)]);
        return row;
    };
    move_up();
    move_up();

    delay_line lines[STEPS - 1] = {};
    unsigned target = y0 * pitch + x;
    warp_row next = load();
    constexpr int UNROLLED = STEPS < LONG_DEPTH ? 2 : 1; /* a longer loop outgrows the code cache */
#pragma unroll UNROLLED
    for (int turn = 0; turn < turns; turn++) {
        warp_row row = next;
        if (turn + 1 < turns)
            next = load();
        advance(row, LK_FACTORS(factors));
        LK_UNROLL
        for (int step = 1; step < STEPS; step++) {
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

/* `warps` on a multiprocessor are few enough that a lane's rows all stay in registers. */
#define MARCH_KERNEL(name, steps, streaming, warps)                                                \
    extern "C" __global__ void __launch_bounds__(MARCH_BLOCK, warps)                               \
        lk_lbm_##name##_kernel(const lk_real *__restrict__ d_now, lk_real *__restrict__ d_next,    \
                               lk_lbm_layout layout, lk_lbm_factors factors, int width, int rows)  \
    {                                                                                              \
        march<steps, streaming>(d_now, d_next, layout, factors, width, rows);                      \
    }

#ifdef LK_LBM_SINGLE
MARCH_KERNEL(march, DEPTH, false, 12)
MARCH_KERNEL(cached_march, CACHED_DEPTH, true, 8)
MARCH_KERNEL(long_march, LONG_DEPTH, false, 8)
#else
MARCH_KERNEL(march, DEPTH, false, 8)
#endif
