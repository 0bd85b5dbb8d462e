/* Kernels for the tests of findings. Most take a switch that plants their bug. */
#include <assert.h>
#include <stdio.h>

#define KERNEL extern "C" __global__ void

static __device__ unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

KERNEL copy(unsigned *to, const unsigned *from, int to_stride, int from_stride, int from_shift)
{
    const int i = static_cast<int>(thread_number());
    to[i * to_stride] = from[i * from_stride + from_shift];
}

KERNEL accumulate(unsigned *sums, const unsigned *terms, int repeats)
{
    for (int k = 0; k < repeats; k++)
        sums[thread_number()] += terms[thread_number()];
}

/* All threads update their own cell, and one then looks at another's. */
KERNEL update_then_peek(unsigned *cells, unsigned *seen, unsigned who, unsigned where)
{
    cells[thread_number()] += 1;
    if (thread_number() == who)
        *seen = cells[where];
}

KERNEL interleave(unsigned char *bytes, unsigned threads)
{
    bytes[thread_number() * 7 % threads] = static_cast<unsigned char>(threadIdx.x);
}

KERNEL flag(unsigned *word, bool different)
{
    *word = different ? blockIdx.x : 1;
}

KERNEL reverse(unsigned *out, bool first_barrier, bool second_barrier)
{
    __shared__ unsigned tile[64];
    for (unsigned round = 0; round < 2; round++) {
        tile[threadIdx.x] = thread_number() + round;
        if (first_barrier)
            __syncthreads();
        out[thread_number()] = tile[63 - threadIdx.x];
        if (second_barrier)
            __syncthreads();
    }
}

KERNEL exchange(unsigned *out, unsigned partner, unsigned members)
{
    __shared__ unsigned tile[64];
    tile[threadIdx.x] = threadIdx.x;
    if (members)
        __syncwarp(members << (threadIdx.x & 31 & ~(__popc(members) - 1)));
    out[threadIdx.x] = tile[threadIdx.x ^ partner];
}

KERNEL index_shared(unsigned *out, int first, int second, int dynamic)
{
    __shared__ unsigned before[8], after[8];
    extern __shared__ unsigned rest[];
    before[0] = after[0] = rest[0] = 0;
    before[first] = 1;
    after[second] = 2;
    rest[dynamic] = 3;
    *out = before[0] + after[0] + rest[0];
}

KERNEL index_local(unsigned *out, int at)
{
    volatile unsigned values[6] = {1, 2, 3, 4, 5, 6};
    *out = values[at];
}

KERNEL hand_over(unsigned *data, unsigned *ready, bool fence)
{
    if (blockIdx.x == 1) {
        data[0] = 42;
        if (fence)
            __threadfence();
        atomicExch(ready, 1);
    } else {
        while (atomicAdd(ready, 0) == 0) {
        }
        __threadfence();
        data[1] = data[0];
    }
}

KERNEL count(unsigned *counter, bool also_plainly)
{
    atomicAdd(counter, 1);
    if (also_plainly && thread_number() == 70)
        *counter = 0;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the misuse is what the tests look for */
KERNEL misuse_heap(unsigned *out, int at, int frees)
{
    auto *block = static_cast<unsigned *>(malloc(8));
    block[0] = 7;
    for (int k = 0; k < frees; k++)
        free(block);
    *out = *static_cast<volatile unsigned *>(block + at) + 1;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

KERNEL print(unsigned limit)
{
    printf("%u.%u %5.2f|%-4s|%lld|%#x|%c|%%\n", blockIdx.x, threadIdx.x, 1.5, "ab", -5000000000LL,
           255, 'z');
    assert(threadIdx.x < limit);
}
