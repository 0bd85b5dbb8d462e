#include "digest.h"

/* One to one in `word`, and 0 for 0. */
static __device__ uint64_t mix(uint64_t word, unsigned place)
{
    word *= (2 * place + 1) * 0x9e3779b97f4a7c15;
    word = (word ^ word >> 32) * 0xd6e8feb86659fd93;
    return word ^ word >> 29;
}

extern "C" __global__ void lockstep_digest(const __grid_constant__ lk_digest_job job)
{
    unsigned span = 0;
    for (unsigned step = LK_DIGEST_SPANS / 2; step > 0; step /= 2)
        if (span + step < job.span_count && job.spans[span + step].first_block <= blockIdx.x)
            span += step;
    const uint64_t offset = (uint64_t)(blockIdx.x - job.spans[span].first_block) * LK_CHUNK_BYTES;
    const uint64_t start = job.spans[span].address + offset;
    const unsigned bytes = (unsigned)min(job.spans[span].bytes - offset, (uint64_t)LK_CHUNK_BYTES);
    const unsigned words = start % 8 == 0 ? bytes / 8 : 0;

    uint64_t sum = 0;
    for (unsigned i = threadIdx.x; i < words; i += LK_DIGEST_THREADS)
        sum += mix(((const uint64_t *)start)[i] ^ job.blank, i);
    for (unsigned i = 8 * words + threadIdx.x; i < bytes; i += LK_DIGEST_THREADS)
        sum += mix(((const uint8_t *)start)[i] ^ (job.blank >> i % 8 * 8 & 0xff), i);

    __shared__ uint64_t of_warps[LK_DIGEST_THREADS / 32];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        sum += __shfl_xor_sync(~0U, sum, lanes);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < LK_DIGEST_THREADS / 32; warp++)
            sum += of_warps[warp];
        job.digests[blockIdx.x] = sum;
    }
}
