/* The kernels of one precision. Those over a batch take the same arguments, and the buffers must
 * not overlap. */
#pragma once

#include "box.cuh"
#include "tile.cuh"

#include <lockstep/euler_batch.h>

/* The buffers as one patch sees them. */
struct patch_view {
    const lk_euler_patch *__restrict__ d_patch;
    const real *__restrict__ d_input;
    real *__restrict__ d_scratch;
    real *__restrict__ d_output;
    real *__restrict__ d_eigenvalue;

    __device__ patch_view at(euler_geometry g, ptrdiff_t patch) const
    {
        return {d_patch + patch, d_input + patch * g.input.patch,
                d_scratch + patch * g.scratch.patch, d_output + patch * g.output.patch,
                d_eigenvalue + patch};
    }

    __device__ real scale(euler_geometry g) const
    {
        return lk_euler_scale(d_patch->dt, d_patch->size, g.patch_size);
    }
};

/* A thread's work in a launch with one thread a volume and whole blocks a patch. */
struct volume_task {
    patch_view patch;
    int volume;
    bool active;

    __device__ volume_task(euler_geometry g, patch_view batch, int volumes)
    {
        const unsigned blocks = (volumes + blockDim.x - 1) / blockDim.x;
        patch = batch.at(g, blockIdx.x / blocks);
        volume = (int)(blockIdx.x % blocks * blockDim.x + threadIdx.x);
        active = volume < volumes;
    }

    /* The whole warp calls this; the patch's eigenvalue must have started at zero. */
    __device__ void offer_eigenvalue(real eigenvalue) const
    {
        eigenvalue = warp_max(eigenvalue);
        if (threadIdx.x % 32 == 0)
            raise_to(patch.d_eigenvalue, eigenvalue);
    }
};

/* Batched, first stage: input to scratch. */
template <int DIMS> static __device__ void derive_stage(euler_geometry g, patch_view batch)
{
    const volume_task task(g, batch, EULER_POWER(g.patch_size + 2, DIMS));
    if (!task.active)
        return;
    const lk_euler_state s = load_state(DIMS, task.patch.d_input, g.input, task.volume);
    store_derived(task.patch.d_scratch, g.scratch, task.volume, lk_euler_derive(DIMS, s));
}

template <int DIMS>
static __device__ __forceinline__ lk_euler_state write_volume(euler_geometry g, volume_task task,
                                                              bool staged)
{
    const patch_view patch = task.patch;
    const euler_source from = {patch.d_input,   g.input,   staged,
                               patch.d_scratch, g.scratch, g.patch_size + 2};
    const int centre = haloed_index(DIMS, g.patch_size, task.volume);
    const lk_euler_state s = update_volume(DIMS, from, centre, patch.scale(g));
    store_state(DIMS, patch.d_output, g.output, task.volume, s);
    copy_aux(DIMS, g, patch.d_input, patch.d_output, task.volume);
    return s;
}

/* Batched, second stage: input and scratch to output. */
template <int DIMS> static __device__ void update_stage(euler_geometry g, patch_view batch)
{
    const volume_task task(g, batch, EULER_POWER(g.patch_size, DIMS));
    if (task.active)
        write_volume<DIMS>(g, task, true);
}

/* Batched, third stage: output to eigenvalues. */
template <int DIMS> static __device__ void eigenvalue_stage(euler_geometry g, patch_view batch)
{
    const volume_task task(g, batch, EULER_POWER(g.patch_size, DIMS));
    real eigenvalue = 0;
    if (task.active)
        eigenvalue = lk_euler_max_eigenvalue(
            DIMS, load_state(DIMS, task.patch.d_output, g.output, task.volume));
    task.offer_eigenvalue(eigenvalue);
}

/* Volume-wise: input to output and eigenvalues. */
template <int DIMS> static __device__ void volume_stage(euler_geometry g, patch_view batch)
{
    const volume_task task(g, batch, EULER_POWER(g.patch_size, DIMS));
    real eigenvalue = 0;
    if (task.active)
        eigenvalue = lk_euler_max_eigenvalue(DIMS, write_volume<DIMS>(g, task, false));
    task.offer_eigenvalue(eigenvalue);
}

/* Patch-wise, one block a patch: input to output and eigenvalues. */
template <int DIMS, int EDGE, int RUN>
static __device__ void patch_stage(euler_geometry g, patch_view batch)
{
    extern __shared__ real d_shared[];
    const patch_view patch = batch.at(g, blockIdx.x);
    update_patch<DIMS, EDGE, RUN>(g, *patch.d_patch, d_shared, patch.d_input, patch.d_output,
                                  patch.d_eigenvalue);
}

/* The unknowns of a volume in 2D, for as few loads and stores as they can be. */
struct __align__(16) packed_volume {
    real q[4];
};

/* A column of a haloed patch. If PACKED, a volume is a packed_volume. */
template <int DIMS, bool PACKED> struct patch_column {
    const lk_euler_patch *__restrict__ d_patch;
    const real *__restrict__ d_input;
    real *__restrict__ d_output;
    euler_strides input, output; /* from slice to slice, and from unknown to unknown */
    int patch_size;

    __device__ __forceinline__ lk_euler_state load(int slice) const
    {
        if (!PACKED)
            return load_state(DIMS, d_input, input, slice);
        const packed_volume v = *(const packed_volume *)(d_input + slice * input.volume);
        return {{v.q[0], v.q[1], v.q[2], v.q[3], 0}};
    }

    __device__ __forceinline__ void prefetch(int slice) const
    {
        prefetch_row(d_input, {0, input.volume, PACKED ? 1 : input.unknown}, slice);
    }

    __device__ __forceinline__ lk_euler_state arrived(lk_euler_state s, int) const
    {
        return s;
    }

    __device__ __forceinline__ void store(int slice, lk_euler_state s) const
    {
        if (PACKED)
            *(packed_volume *)(d_output +
                               slice * output.volume) = {{s.q[0], s.q[1], s.q[2], s.q[3]}};
        else
            store_state(DIMS, d_output, output, slice, s);
    }

    __device__ __forceinline__ real scale() const
    {
        return lk_euler_scale(d_patch->dt, d_patch->size, patch_size);
    }
};

/* Patch-wise, for any size: input to output, and to eigenvalues that started no higher. */
template <int DIMS, bool PACKED>
static __device__ void march_stage(euler_geometry g, patch_view batch)
{
    const march_lane lane = lane_of<DIMS>(g.tiling);
    const patch_view patch = batch.at(g, lane.patch);
    const int size = g.patch_size, edge = size + 2, across = lane.y * size + lane.x;
    const int haloed_slice = DIMS == 3 ? edge * edge : edge, slice = DIMS == 3 ? size * size : size;
    const int haloed = haloed_slice + (DIMS == 3 ? (lane.y + 1) * edge : 0) + lane.x + 1;
    const patch_column<DIMS, PACKED> column = {
        patch.d_patch,
        patch.d_input + haloed * (int)g.input.volume,
        patch.d_output + across * (int)g.output.volume,
        {0, haloed_slice * (int)g.input.volume, g.input.unknown},
        {0, slice * (int)g.output.volume, g.output.unknown},
        size};
    raise_each(batch.d_eigenvalue, lane.patch, march<DIMS>(g.tiling, lane, column));

    const int first = (int)blockIdx.y * g.tiling.tile[2];
#pragma unroll 1
    for (int z = first;
         !PACKED && g.aux > 0 && lane.interior && z < min(first + g.tiling.tile[2], size); z++)
        copy_aux(DIMS, g, patch.d_input, patch.d_output, z * slice + across);
}

#define KERNEL(name, threads, blocks, ...)                                                         \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        lk_euler_##name##_kernel(euler_geometry g, const lk_euler_patch *__restrict__ d_patches,   \
                                 const real *__restrict__ d_input, real *__restrict__ d_scratch,   \
                                 real *__restrict__ d_output, real *__restrict__ d_eigenvalues)    \
    {                                                                                              \
        __VA_ARGS__(g, {d_patches, d_input, d_scratch, d_output, d_eigenvalues});                  \
    }

#define STAGE_KERNELS(stage)                                                                       \
    KERNEL(stage##_2d, EULER_BLOCK_THREADS, 4, stage##_stage<2>)                                   \
    KERNEL(stage##_3d, EULER_BLOCK_THREADS, 4, stage##_stage<3>)
STAGE_KERNELS(derive)
STAGE_KERNELS(update)
STAGE_KERNELS(eigenvalue)
STAGE_KERNELS(volume)

#define TILE_KERNEL(dims, edge, run, blocks)                                                       \
    KERNEL(patch##edge##_##dims##d, EULER_TILE_THREADS(dims, edge, run), blocks,                   \
           patch_stage<dims, edge, run>)
EULER_TILES(TILE_KERNEL)

/* Marching blocks on a multiprocessor: as many as there can be without spilling registers. */
enum { BLOCKS_2D = sizeof(real) == 4 ? 4 : 2, BLOCKS_3D = sizeof(real) == 4 ? 3 : 2 };

KERNEL(packed_2d, EULER_MARCH_THREADS, BLOCKS_2D, march_stage<2, true>)

#define MARCH_KERNELS(dims)                                                                        \
    KERNEL(march_##dims##d, EULER_MARCH_THREADS, BLOCKS_##dims##D, march_stage<dims, false>)       \
    extern "C" __global__ void __launch_bounds__(EULER_MARCH_THREADS, BLOCKS_##dims##D)            \
        lk_euler_box_##dims##d_kernel(lk_euler_box box, euler_tiling tiling, real *d_even,         \
                                      real *d_odd, lk_euler_clock *d_clocks, int turn)             \
    {                                                                                              \
        box_stage<dims>(box, tiling, d_even, d_odd, d_clocks, turn);                               \
    }
MARCH_KERNELS(2)
MARCH_KERNELS(3)
