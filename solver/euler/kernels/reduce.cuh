/* Maxima of eigenvalues. They are positive and never NaN, so any order gives the same bits. */
#pragma once

#include "stencil.h"

static __device__ __forceinline__ real warp_max(real value)
{
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
        value = lk_euler_max(value, __shfl_xor_sync(0xffffffffU, value, distance));
    return value;
}

/* The whole block calls this, with whole warps. `d_slots` is shared memory for one value a warp
 * that nothing else is using. */
static __device__ __forceinline__ void store_block_max(real value, real *d_slots, real *d_result)
{
    value = warp_max(value);
    if (threadIdx.x % 32 == 0)
        d_slots[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32) {
        value = warp_max(threadIdx.x < blockDim.x / 32 ? d_slots[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            *d_result = value;
    }
}

/* Positive numbers order as their bit patterns do, so an integer atomic is exact. */
static __device__ __forceinline__ void raise_to(double *d_result, double value)
{
    atomicMax(reinterpret_cast<long long *>(d_result), __double_as_longlong(value));
}

#ifdef LK_EULER_SINGLE
static __device__ __forceinline__ void raise_to(float *d_result, float value)
{
    atomicMax(reinterpret_cast<int *>(d_result), __float_as_int(value));
}
#endif

/* The whole warp calls this. Lanes with the same `index` must be side by side, but for any whose
 * value is 0; each such run raises that result once. */
static __device__ __forceinline__ void raise_each(real *d_results, unsigned index, real value)
{
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        const real other = __shfl_down_sync(0xffffffffU, value, distance);
        if (__shfl_down_sync(0xffffffffU, index, distance) == index)
            value = lk_euler_max(value, other);
    }
    const bool leads = __shfl_up_sync(0xffffffffU, index, 1) != index || threadIdx.x % 32 == 0;
    if (leads && value > 0)
        raise_to(d_results + index, value);
}
