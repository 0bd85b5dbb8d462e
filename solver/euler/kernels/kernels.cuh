/* The kernels of one precision. All take the same arguments, and the buffers must not overlap. */
#pragma once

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
template <int DIMS, int EDGE, bool EXACT, int RUN>
static __device__ void patch_stage(euler_geometry g, patch_view batch)
{
    extern __shared__ real d_shared[];
    const patch_view patch = batch.at(g, blockIdx.x);
    update_patch<DIMS, EDGE, RUN, EXACT>(g, *patch.d_patch, d_shared, patch.d_input, patch.d_output,
                                         patch.d_eigenvalue);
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

#define TILE_KERNEL_0(dims, edge, ...) KERNEL(tiles##edge##_##dims##d, __VA_ARGS__)
#define TILE_KERNEL_1(dims, edge, ...) KERNEL(patch##edge##_##dims##d, __VA_ARGS__)
#define TILE_KERNEL(dims, edge, exact, run, blocks)                                                \
    TILE_KERNEL_##exact(dims, edge, EULER_TILE_THREADS(dims, edge, run), blocks,                   \
                        patch_stage<dims, edge, exact, run>)
EULER_TILES(TILE_KERNEL)
