/* Kernels whose blocks tell each other of their results, as libraries' reductions and scans do, and
 * one that copies unwritten bytes. */
#pragma once

#include "kernels.cuh"

#include <algorithm>
#include <cstring>
#include <type_traits>

constexpr int SHARE = 16, SCANNED = 4; /* elements for each thread */

KERNEL(histogram)
{
    __shared__ unsigned bins[THREADS];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = cell(); i < v.n; i += threads_in_grid())
        atomicAdd(&bins[v.index[i] % THREADS], 1);
    __syncthreads();
    atomicAdd(&v.out[threadIdx.x], static_cast<T>(bins[threadIdx.x]));
}

LOOP(histogram)
{
    unsigned bins[THREADS] = {};
    for (int i = 0; i < v.n; i++)
        bins[v.index[i] % THREADS]++;
    for (int bin = 0; bin < THREADS; bin++)
        v.out[bin] += static_cast<T>(bins[bin]);
}

/* For the first thread. */
template <class T> __device__ T sum_of_block(T own)
{
    __shared__ T part[THREADS];
    part[threadIdx.x] = own;
    for (unsigned gap = THREADS / 2; gap > 0; gap /= 2) {
        if (gap >= 32)
            __syncthreads();
        else
            __syncwarp();
        if (threadIdx.x < gap)
            part[threadIdx.x] = own += part[threadIdx.x + gap];
    }
    return own;
}

static __device__ unsigned blocks_done;

KERNEL(last_block)
{
    T *const partial = static_cast<T *>(v.work), sum = 0;
    for (int i = cell(); i < v.n; i += threads_in_grid())
        sum += v.a[i] * v.b[i];
    sum = sum_of_block(sum);
    bool is_last = false;
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(is_last))
        return;
    sum = 0;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += THREADS)
        sum += partial[block];
    sum = sum_of_block(sum);
    if (threadIdx.x == 0)
        v.out[0] = sum;
}

LOOP(last_block)
{
    v.out[0] = 0;
    for (int first = 0; first < v.n; first += THREADS * SHARE) {
        T sum = 0;
        for (int i = first; i < first + THREADS * SHARE; i++)
            sum += v.a[i] * v.b[i];
        v.out[0] += sum;
    }
}

KERNEL(swapped_max)
{
    using word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    const T speed = v.a[cell()] / v.b[cell()];
    word *const most = reinterpret_cast<word *>(v.out), seen = *most, wanted = 0;
    std::memcpy(&wanted, &speed, sizeof speed);
    for (;;) {
        T known = 0;
        std::memcpy(&known, &seen, sizeof known);
        const word assumed = seen;
        seen = known < speed ? atomicCAS(most, assumed, wanted) : seen;
        if (seen == assumed)
            return;
    }
}

LOOP(swapped_max)
{
    T most = v.out[0];
    for (int i = 0; i < v.n; i++)
        most = std::max(most, v.a[i] / v.b[i]);
    v.out[0] = most;
}

static __device__ inline int scan_warp(int own)
{
    for (unsigned gap = 1; gap < 32; gap *= 2) {
        const int before = __shfl_up_sync(~0U, own, gap);
        own += threadIdx.x % 32 >= gap ? before : 0;
    }
    return own;
}

/* In one pass: a block waits for the total of those before it, which is published plus one. */
KERNEL(scan)
{
    __shared__ int totals[THREADS / 32], start;
    volatile int *const published = static_cast<int *>(v.work);
    int sums[SCANNED], own = 0;
    for (int k = 0; k < SCANNED; k++)
        sums[k] = own += v.index[cell() * SCANNED + k] & 3;
    int before = scan_warp(own);
    if (threadIdx.x % 32 == 31)
        totals[threadIdx.x / 32] = before;
    __syncthreads();
    for (unsigned warp = 0; warp < THREADS / 32; warp++)
        before += warp < threadIdx.x / 32 ? totals[warp] : 0;
    if (threadIdx.x == THREADS - 1) {
        int earlier = blockIdx.x == 0;
        while (earlier == 0)
            earlier = published[blockIdx.x - 1];
        published[blockIdx.x] = earlier + before;
        start = earlier - 1;
    }
    __syncthreads();
    for (int k = 0; k < SCANNED; k++)
        v.out[cell() * SCANNED + k] = static_cast<T>(start + before - own + sums[k]);
}

template <class T> void launch_scan(const arrays<T> v)
{
    const int blocks = v.n / THREADS / SCANNED;
    cudaMemsetAsync(v.work, 0, blocks * sizeof(int));
    scan<<<blocks, THREADS>>>(v);
}

LOOP(scan)
{
    for (int i = 0, sum = 0; i < v.n; i++)
        v.out[i] = static_cast<T>(sum += v.index[i] & 3);
}

template <class T> struct alignas(2 * sizeof(T)) tagged {
    T value;
    short tag;
};

template <class T> __host__ __device__ tagged<T> *records(const arrays<T> &v)
{
    return static_cast<tagged<T> *>(v.work);
}

POINTWISE(fill_fields, v.n, records(v)[i].value = v.a[i]; records(v)[i].tag = 1)
POINTWISE(copy_records, v.n, records(v)[2 * v.n - 1 - i] = records(v)[i];
          v.out[i] = records(v)[i].value)

template <class T> void launch_padded_copy(const arrays<T> v)
{
    fill_fields<<<v.n / THREADS, THREADS>>>(v);
    copy_records<<<v.n / THREADS, THREADS>>>(v);
}

LOOP(padded_copy)
{
    fill_fields_loop(v);
    copy_records_loop(v);
}
