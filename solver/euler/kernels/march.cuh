/* The update of tiles of any size, a slice at a time along the slowest axis.
 *
 * A thread keeps one column of a tile in registers, so each volume is loaded and derived once and
 * each face along the march is formed once. Only the present slice is in shared memory, for the
 * neighbours across. The first threads of a block take the interiors of its tiles and the last
 * their halos, which leaves few idle lanes in the warps that compute. */
#pragma once

#include "reduce.cuh"

/* A row is so little work that one in flight does not keep memory busy, so in 2D later rows are
 * brought to the second-level cache. Planes are slower for it. */
enum { ROWS_AHEAD = 3 };

LK_POINTWISE void prefetch_row(const real *d_patch, euler_strides strides, ptrdiff_t row)
{
    LK_EULER_EACH_UNKNOWN (k, 2)
        if (k == 0 || strides.unknown != 1)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(
                __cvta_generic_to_global(d_patch + row * strides.volume + k * strides.unknown)));
}

/* A thread's column. */
struct march_lane {
    bool interior, active;
    unsigned patch;
    int x, y;      /* in the patch; the halo is at -1 and at the number of cells */
    int beside[4]; /* of an interior column: the threads with its low and high neighbours in x, y */
};

template <int DIMS> LK_POINTWISE march_lane lane_of(const euler_tiling &tiling)
{
    const int thread = (int)threadIdx.x, width = tiling.tile[0];
    const int height = DIMS == 3 ? tiling.tile[1] : 1;
    const int ring = EULER_RING(DIMS, width, height), rows = DIMS == 3 ? 2 * width : 0;
    const int interiors = tiling.group * width * height;
    const bool interior = thread < interiors;
    const unsigned rank = interior ? thread : thread - interiors;
    const unsigned each = interior ? width * height : ring;
    const int member = (int)(rank / each), place = (int)(rank % each);

    const unsigned tile = blockIdx.x * tiling.group + member;
    const unsigned row = tile / tiling.tiles[0], patch = DIMS == 3 ? row / tiling.tiles[1] : row;
    const int x0 = (int)(tile - row * tiling.tiles[0]) * width;
    const int y0 = DIMS == 3 ? (int)(row - patch * tiling.tiles[1]) * height : 0;
    const int own_width = min(width, tiling.cells[0] - x0);
    const int own_height = DIMS == 3 ? min(height, tiling.cells[1] - y0) : 1;

    /* A ring is the row below, the row above, and then both ends of each row. */
    int i = place, j = 0;
    bool inside = true;
    if (interior) {
        j = DIMS == 3 ? (int)((unsigned)place / (unsigned)width) : 0;
        i = place - j * width;
        inside = i < own_width && j < own_height;
    } else if (place < rows) {
        i = place < width ? place : place - width;
        j = place < width ? -1 : own_height;
        inside = i < own_width;
    } else {
        i = place % 2 ? own_width : -1;
        j = (place - rows) / 2;
        inside = j < own_height;
    }
    const bool active = inside && member < tiling.group && tile < tiling.count;
    const int first = interiors + member * ring, ends = first + rows + 2 * j;
    return {interior && active,
            active,
            patch,
            x0 + i,
            y0 + j,
            {i > 0 ? thread - 1 : ends, i + 1 < own_width ? thread + 1 : ends + 1,
             j > 0 ? thread - width : first + i,
             j + 1 < own_height ? thread + width : first + width + i}};
}

template <int DIMS> struct march_volume {
    using slice = real[DIMS + 2 + EULER_DERIVED_VALUES][EULER_MARCH_THREADS];

    lk_euler_state state;
    lk_euler_derived derived;

    __device__ __forceinline__ void set(lk_euler_state s)
    {
        state = s;
        derived = lk_euler_derive(DIMS, s);
    }

    __device__ __forceinline__ lk_euler_side side(int axis) const
    {
        return lk_euler_side_along(DIMS, axis, state, derived);
    }

    __device__ __forceinline__ void publish(slice &shared) const
    {
        store_state(DIMS, shared[0], {0, 1, EULER_MARCH_THREADS}, threadIdx.x, state);
        store_derived(shared[DIMS + 2], {0, 1, EULER_MARCH_THREADS}, threadIdx.x, derived);
    }

    static __device__ __forceinline__ lk_euler_side neighbour(const slice &shared, int axis,
                                                              int thread)
    {
        const euler_strides strides = {0, 1, EULER_MARCH_THREADS};
        return load_side(DIMS, axis, {shared[0], strides, true, shared[DIMS + 2], strides, 0},
                         thread);
    }
};

/* Updates the lane's column through the block's slices, and returns its largest eigenvalue.
 * `column.load(slice)` starts to read a volume, which may be just outside the patch, and
 * `column.prefetch(slice)` announces that;
 * `column.arrived(state, slice)` gives it; and `column.store(slice, state)` writes one. */
template <int DIMS, class Column>
LK_POINTWISE real march(const euler_tiling &tiling, const march_lane &lane, const Column &column)
{
    using volume = march_volume<DIMS>;
    constexpr int ALONG = DIMS - 1;
    __shared__ typename volume::slice slices[2];
    const int first = (int)blockIdx.y * tiling.tile[2];
    const int end = min(first + tiling.tile[2], tiling.cells[2]);
    const int last_read = lane.interior ? end : lane.active ? end - 1 : -1;

    volume centre = {};
    lk_euler_state next = {}, below = {}, low = {};
    if (lane.active)
        centre.state = column.load(first);
    if (lane.interior)
        below = column.load(first - 1);
    if (first < last_read)
        next = column.load(first + 1);
    if (DIMS == 2 && first + ROWS_AHEAD - 1 <= last_read)
        column.prefetch(first + ROWS_AHEAD - 1);
    const real scale = lane.interior ? column.scale() : 0;
    if (lane.active) {
        centre.set(column.arrived(centre.state, first));
        centre.publish(slices[first % 2]);
    }
    if (lane.interior) {
        volume before;
        before.set(column.arrived(below, first - 1));
        low = lk_euler_face(DIMS, before.side(ALONG), centre.side(ALONG));
    }

    real largest = 0;
#pragma unroll 2
    for (int slice = first; slice < end; slice++) {
        if (DIMS == 2 && slice + ROWS_AHEAD <= last_read)
            column.prefetch(slice + ROWS_AHEAD);
        __syncthreads();
        lk_euler_state outflow = {};
        if (lane.interior) {
            const auto &shared = slices[slice & 1];
            LK_EULER_EACH_AXIS (axis, ALONG)
                outflow = lk_euler_add_outflow(
                    DIMS, axis, outflow, volume::neighbour(shared, axis, lane.beside[2 * axis % 4]),
                    centre.side(axis),
                    volume::neighbour(shared, axis, lane.beside[2 * axis % 4 + 1]));
        }
        if (slice >= last_read)
            continue;
        volume above;
        above.set(column.arrived(next, slice + 1));
        if (slice + 1 < last_read)
            next = column.load(slice + 2);
        above.publish(slices[~slice & 1]);
        if (lane.interior) {
            const lk_euler_state high = lk_euler_face(DIMS, centre.side(ALONG), above.side(ALONG));
            outflow = lk_euler_add_faces(DIMS, ALONG, outflow, low, high);
            const lk_euler_state updated = lk_euler_advance(DIMS, centre.state, outflow, scale);
            column.store(slice, updated);
            largest = lk_euler_max(largest, lk_euler_max_eigenvalue(DIMS, updated));
            low = high;
        }
        centre = above;
    }
    return largest;
}
