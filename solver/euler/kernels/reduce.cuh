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
static __device__ __forceinline__ void raise_to(real *d_result, real value)
{
#ifdef LK_EULER_SINGLE
    atomicMax(reinterpret_cast<int *>(d_result), __float_as_int(value));
#else
    atomicMax(reinterpret_cast<long long *>(d_result), __double_as_longlong(value));
#endif
}
