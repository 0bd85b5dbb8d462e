/* Every whole kernel reads 4096 seeded words, and writes to 4096 that start as zero. */
#pragma once

using word = unsigned long long;

#define KERNEL(name) extern "C" __global__ void name(const word *in, word *out)

static __device__ inline unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/* In [0, 1). */
static __device__ inline double fraction(word seed)
{
    return static_cast<double>(seed >> 11) * 0x1p-53;
}

static __device__ inline word bits(double value)
{
    return __double_as_longlong(value);
}
