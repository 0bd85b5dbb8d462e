/* The patch-wise update for a size that is known. A block takes one patch, whole, as a tile in
 * shared memory.
 *
 * A slice is a tile's cross-section: a plane in 3D, a row in 2D. For loads and stores a thread
 * takes the same value of every slice, so it works out an address once and then only adds a stride,
 * and neighbouring threads touch neighbouring addresses in either layout. For the update it takes
 * RUN volumes across slices, which lets the compiler share their loads and the faces between them.
 */
#pragma once

#include "reduce.cuh"

#include <lockstep/euler_batch.h>

/* The least divisor of `number` that is at least `least`. */
static __device__ constexpr int divisor_from(int least, int number)
{
    return number % least == 0 ? least : divisor_from(least + 1, number);
}

template <int DIMS, int EDGE, int RUN> struct euler_tile {
    static constexpr int UNKNOWNS = DIMS + 2;
    static constexpr int THREADS = EULER_TILE_THREADS(DIMS, EDGE, RUN);
    static constexpr int HALOED_EDGE = EDGE + 2;
    static constexpr int HALOED_VOLUMES = EULER_POWER(HALOED_EDGE, DIMS);
    static constexpr int HALOED_SLICE = HALOED_VOLUMES / HALOED_EDGE;
    static constexpr int SLICE = EULER_POWER(EDGE, DIMS) / EDGE;

    real *d_states;  /* shared: EULER_TILE_SLOTS values a haloed volume */
    real *d_derived; /* shared: EULER_DERIVED_VALUES a haloed volume */

    /* One value of a slice that is `edge` volumes wide. */
    struct place {
        int x, y, unknown;
    };

    /* The `index`th value of a slice in the order of global memory. */
    template <int WIDTH> static __device__ place place_of(int index, euler_strides strides)
    {
        constexpr int VOLUMES = DIMS == 3 ? WIDTH * WIDTH : WIDTH;
        const bool interleaved = strides.volume != 1;
        const int volume = interleaved ? index / UNKNOWNS : index % VOLUMES;
        return {volume % WIDTH, volume / WIDTH, interleaved ? index % UNKNOWNS : index / VOLUMES};
    }

    /* The haloed index of an interior volume of the tile. */
    static __device__ int slot_of(int x, int y, int slice)
    {
        return (slice + 1) * HALOED_SLICE + (DIMS == 3 ? (y + 1) * HALOED_EDGE : 0) + x + 1;
    }

    /* Every load is issued before the first store, to keep them all in flight. A test between the
     * rounds would undo that, so a thread takes part in all rounds or in none. */
    __device__ void load(const real *__restrict__ d_patch, euler_strides strides) const
    {
        constexpr int VALUES = HALOED_SLICE * UNKNOWNS;
        constexpr int ROUNDS = divisor_from((VALUES + THREADS - 1) / THREADS, VALUES);
        constexpr int LOADERS = VALUES / ROUNDS;
        if (threadIdx.x >= LOADERS)
            return;
        const int volume_stride = (int)strides.volume;
        const int slice_stride = HALOED_SLICE * volume_stride;
        real values[ROUNDS][HALOED_EDGE];
        int slots[ROUNDS];
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            const place at = place_of<HALOED_EDGE>(round * LOADERS + (int)threadIdx.x, strides);
            const int volume = at.y * HALOED_EDGE + at.x;
            const real *d_value = d_patch + volume * volume_stride + at.unknown * strides.unknown;
            slots[round] = volume * EULER_TILE_SLOTS + at.unknown;
#pragma unroll
            for (int slice = 0; slice < HALOED_EDGE; slice++)
                values[round][slice] = d_value[slice * slice_stride];
        }
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
#pragma unroll
            for (int slice = 0; slice < HALOED_EDGE; slice++)
                d_states[slice * HALOED_SLICE * EULER_TILE_SLOTS + slots[round]] =
                    values[round][slice];
        }
    }

    __device__ euler_source source() const
    {
        return {d_states,  {0, EULER_TILE_SLOTS, 1}, true,
                d_derived, {0, 1, HALOED_VOLUMES},   HALOED_EDGE};
    }

    __device__ void derive() const
    {
        const euler_source tile = source();
#pragma unroll
        for (int first = 0; first < HALOED_VOLUMES; first += THREADS) {
            const int volume = first + (int)threadIdx.x;
            if (volume < HALOED_VOLUMES) {
                const lk_euler_state s = load_state(DIMS, d_states, tile.input_strides, volume);
                store_derived(d_derived, tile.scratch_strides, volume, lk_euler_derive(DIMS, s));
            }
        }
    }

    /* Replaces the interior by its update, and returns this thread's largest eigenvalue. */
    __device__ real update(real scale) const
    {
        const int thread = (int)threadIdx.x;
        const int x = thread % EDGE;
        const int row = thread % SLICE / EDGE;
        /* Rows four apart fall in opposite halves of the banks, so a half-warp pairs those. */
        const int y = EDGE == 8 ? row / 2 + row % 2 * 4 : row;
        const int first = thread / SLICE * RUN;
        const bool active = THREADS * RUN == SLICE * EDGE || first < EDGE;
        const euler_source tile = source();

        lk_euler_state updated[RUN] = {};
        if (active) {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                updated[i] = update_volume(DIMS, tile, slot_of(x, y, first + i), scale);
        }
        __syncthreads();
        real largest = 0;
        if (active) {
#pragma unroll
            for (int i = 0; i < RUN; i++) {
                store_state(DIMS, d_states, tile.input_strides, slot_of(x, y, first + i),
                            updated[i]);
                largest = lk_euler_max(largest, lk_euler_max_eigenvalue(DIMS, updated[i]));
            }
        }
        return largest;
    }

    __device__ void store(real *__restrict__ d_patch, euler_strides strides) const
    {
        const int volume_stride = (int)strides.volume;
        const int slice_stride = SLICE * volume_stride;
#pragma unroll
        for (int first = 0; first < SLICE * UNKNOWNS; first += THREADS) {
            const int index = first + (int)threadIdx.x;
            const place at = place_of<EDGE>(index, strides);
            if (index >= SLICE * UNKNOWNS)
                continue;
            const int volume = at.y * EDGE + at.x;
            real *d_value = d_patch + volume * volume_stride + at.unknown * strides.unknown;
#pragma unroll
            for (int slice = 0; slice < EDGE; slice++)
                d_value[slice * slice_stride] =
                    d_states[slot_of(at.x, at.y, slice) * EULER_TILE_SLOTS + at.unknown];
        }
    }
};

/* `d_shared` holds EULER_TILE_VALUES(DIMS, EDGE) values; the other pointers are to one patch. */
template <int DIMS, int EDGE, int RUN>
static __device__ __forceinline__ void
update_patch(euler_geometry g, lk_euler_patch step, real *d_shared,
             const real *__restrict__ d_input, real *__restrict__ d_output,
             real *__restrict__ d_eigenvalue)
{
    using tile_type = euler_tile<DIMS, EDGE, RUN>;
    real *d_derived = d_shared + tile_type::HALOED_VOLUMES * EULER_TILE_SLOTS;
    const tile_type tile = {d_shared, d_derived};
    if (g.input.volume == 1)
        tile.load(d_input, {0, 1, g.input.unknown});
    else
        tile.load(d_input, {0, DIMS + 2, 1});
    __syncthreads();
    tile.derive();
    __syncthreads();
    /* Not sooner: the division would wait for `step` before any other load was issued. */
    const real largest = tile.update(lk_euler_scale(step.dt, step.size, EDGE));
    __syncthreads();
    if (g.output.volume == 1)
        tile.store(d_output, {0, 1, g.output.unknown});
    else
        tile.store(d_output, {0, DIMS + 2, 1});
    store_block_max(largest, d_derived, d_eigenvalue);
}
