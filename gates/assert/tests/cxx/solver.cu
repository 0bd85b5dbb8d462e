#include "solver.hpp"

#include <cuda_runtime.h>
#include <utility>

__constant__ float scale[2];

__global__ void reverse(const float *now, float *next, bool waits)
{
    __shared__ float staged[64];
    staged[threadIdx.x] = scale[threadIdx.x % 2] + now[threadIdx.x];
    if (waits)
        __syncthreads();
    next[threadIdx.x] = staged[63 - threadIdx.x];
}

bool solve(int steps, flaw planted)
{
    const size_t bytes = 64 * sizeof(float);
    float *now = nullptr, *next = nullptr;
    bool sound = cudaMemcpyToSymbol(scale, scales.data(), sizeof scales) == cudaSuccess &&
                 cudaMalloc(&now, bytes) == cudaSuccess &&
                 cudaMalloc(&next, bytes) == cudaSuccess &&
                 cudaMemset(now, 0, bytes) == cudaSuccess;
    for (int step = 0; sound && step < steps; step++) {
        reverse<<<1, 64>>>(now, next, planted != flaw::race);
        sound = cudaGetLastError() == cudaSuccess;
        if (planted != flaw::missed_swap)
            std::swap(now, next);
    }
    if (planted != flaw::leak && (sound || planted != flaw::leak_on_failure))
        cudaFree(now);
    cudaFree(next);
    return cudaGetLastError() == cudaSuccess && sound;
}
