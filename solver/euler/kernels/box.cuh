/* One sub-step of a box, which is stored dense, as [unknown, z, y, x]. A tile reads its halo
 * straight from its neighbours, or through a side. The clock stays on the device, so the host need
 * not wait for one sub-step to know the length of the next. */
#pragma once

#include "march.cuh"

#include <lockstep/euler_box.h>

/* The cell that stands for `at`, which may be one past a side. */
LK_POINTWISE int source_cell(const lk_euler_box &box, int axis, int at)
{
    const int cells = box.cells[axis];
    if (box.sides[axis][0] == LK_EULER_PERIODIC)
        return at < 0 ? cells - 1 : at == cells ? 0 : at;
    return max(0, min(at, cells - 1));
}

LK_POINTWISE bool is_mirrored(const lk_euler_box &box, int axis, int at)
{
    return (at < 0 && box.sides[axis][0] == LK_EULER_REFLECTING) ||
           (at == box.cells[axis] && box.sides[axis][1] == LK_EULER_REFLECTING);
}

template <int DIMS> struct box_column {
    const lk_euler_box &box;
    const real *__restrict__ d_now;
    real *__restrict__ d_next;
    euler_strides strides; /* from slice to slice, and from unknown to unknown */
    bool mirrored_x, mirrored_y;
    real step_scale;

    __device__ __forceinline__ lk_euler_state load(int slice) const
    {
        return load_state(DIMS, d_now, strides, source_cell(box, DIMS - 1, slice));
    }

    __device__ __forceinline__ void prefetch(int slice) const
    {
        prefetch_row(d_now, strides, min(slice, box.cells[DIMS - 1] - 1));
    }

    __device__ __forceinline__ lk_euler_state arrived(lk_euler_state s, int slice) const
    {
        s.q[1] = mirrored_x ? -s.q[1] : s.q[1];
        if (DIMS == 3)
            s.q[2] = mirrored_y ? -s.q[2] : s.q[2];
        s.q[DIMS] = is_mirrored(box, DIMS - 1, slice) ? -s.q[DIMS] : s.q[DIMS];
        return s;
    }

    __device__ __forceinline__ void store(int slice, lk_euler_state s) const
    {
        store_state(DIMS, d_next, strides, slice, s);
    }

    __device__ __forceinline__ real scale() const
    {
        return step_scale;
    }
};

/* Reads clock `turn`, and the buffer that its count of sub-steps points to. A launch whose clock
 * has stopped only passes that on. */
template <int DIMS>
LK_POINTWISE void box_stage(const lk_euler_box &box, const euler_tiling &tiling, real *d_even,
                            real *d_odd, lk_euler_clock *d_clocks, int turn)
{
    lk_euler_clock clock = d_clocks[turn];
    lk_euler_clock *d_after = d_clocks + (turn + 1) % EULER_CLOCKS;
    const bool runs = lk_euler_clock_runs(&box, &clock), odd = clock.sub_steps % 2;
    const double dt = runs ? lk_euler_clock_tick(&box, &clock) : 0;
    if (blockIdx.x + blockIdx.y + threadIdx.x == 0) {
        d_after->steps_left = clock.steps_left;
        d_after->sub_steps = clock.sub_steps;
        d_after->remaining = clock.remaining;
        if (!runs)
            d_after->eigenvalue = clock.eigenvalue;
        d_clocks[(turn + 2) % EULER_CLOCKS].eigenvalue = 0;
    }
    if (!runs)
        return;

    const march_lane lane = lane_of<DIMS>(tiling);
    const int slice = tiling.cells[0] * tiling.cells[1];
    const int offset =
        source_cell(box, 0, lane.x) + (DIMS == 3 ? source_cell(box, 1, lane.y) * box.cells[0] : 0);
    const box_column<DIMS> column = {box,
                                     (odd ? d_odd : d_even) + offset,
                                     (odd ? d_even : d_odd) + offset,
                                     {0, slice, (ptrdiff_t)slice * tiling.cells[2]},
                                     is_mirrored(box, 0, lane.x),
                                     is_mirrored(box, 1, lane.y),
                                     lk_euler_scale(dt, box.spacing, 1)};
    const real largest = warp_max(march<DIMS>(tiling, lane, column));
    if (threadIdx.x % 32 == 0 && largest > 0)
        raise_to(&d_after->eigenvalue, largest);
}
