/* Kernels on the toolkit's libraries, which choose other instructions for newer GPUs. */
#include "kernel.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

enum { THREADS = 128 };

KERNEL(group_tiles)
{
    const unsigned i = thread_number(), value = in[i] % 1000;
    __shared__ cg::block_tile_memory<THREADS> scratch;
    const cg::thread_block block = cg::this_thread_block(scratch);
    const auto warp = cg::tiled_partition<32>(block);
    const auto eight = cg::tiled_partition<8>(warp);
    const auto pair_of_warps = cg::tiled_partition<64>(block);
    const auto alike = cg::labeled_partition(warp, value % 3);
    out[i] = cg::reduce(warp, value, cg::greater<unsigned>()) * 1000003ULL +
             cg::inclusive_scan(eight, value);
    out[i + 1024] = bits(cg::reduce(eight, fraction(in[i]), cg::plus<double>()));
    out[i + 2048] = cg::reduce(alike, value, cg::plus<unsigned>()) * 64ULL + alike.thread_rank();
    out[i + 3072] = cg::reduce(pair_of_warps, value, cg::plus<unsigned>());
}

KERNEL(grid_sync)
{
    const cg::grid_group grid = cg::this_grid();
    const unsigned i = thread_number(), count = grid.size();
    word *now = out, *next = out + count;
    now[i] = in[i];
    for (int step = 0; step < 5; step++) {
        grid.sync();
        next[i] = now[(i + 200) % count] * 3 + now[(i + count - 1) % count];
        word *const used = now;
        now = next;
        next = used;
    }
}

KERNEL(block_primitives)
{
    using load = cub::BlockLoad<word, THREADS, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using sort = cub::BlockRadixSort<unsigned, THREADS, 2>;
    using scan = cub::BlockScan<unsigned, THREADS>;
    using reduce = cub::BlockReduce<double, THREADS>;
    __shared__ union {
        load::TempStorage loading;
        sort::TempStorage sorting;
        scan::TempStorage scanning;
        reduce::TempStorage reducing;
    } storage;
    word items[2];
    load(storage.loading).Load(in + 2 * THREADS * blockIdx.x, items);
    unsigned keys[2] = {static_cast<unsigned>(items[0]), static_cast<unsigned>(items[1])};
    __syncthreads();
    sort(storage.sorting).Sort(keys);
    out[thread_number()] = static_cast<word>(keys[0]) << 32 | keys[1];
    __syncthreads();
    scan(storage.scanning).ExclusiveSum(keys, keys);
    out[thread_number() + 1024] = keys[1];
    __syncthreads();
    const double sum = reduce(storage.reducing).Sum(fraction(items[0]));
    if (threadIdx.x == 0)
        out[2048 + blockIdx.x] = bits(sum);
}

KERNEL(ordered_atomics)
{
    const cuda::atomic_ref<word, cuda::thread_scope_device> turn(out[0]), largest(out[1]);
    largest.fetch_max(in[thread_number()], cuda::memory_order_relaxed);
    if (threadIdx.x != 0)
        return;
    while (turn.load(cuda::memory_order_acquire) != gridDim.x - 1 - blockIdx.x) {
    }
    out[2] = out[2] * 31 + in[blockIdx.x];
    turn.store(gridDim.x - blockIdx.x, cuda::memory_order_release);
}

KERNEL(pipelined_copies)
{
    __shared__ word tiles[2][THREADS];
    const unsigned t = threadIdx.x;
    word sum = 0;
    __pipeline_memcpy_async(&tiles[0][t], in + thread_number(), sizeof(word));
    __pipeline_commit();
    for (unsigned stage = 0; stage < 4; stage++) {
        __pipeline_memcpy_async(&tiles[~stage & 1][t], in + thread_number() + 300 * (stage + 1),
                                sizeof(word), t % 2 ? 4 : 0);
        __pipeline_commit();
        __pipeline_wait_prior(1);
        __syncthreads();
        sum = sum * 31 + tiles[stage & 1][THREADS - 1 - t];
        __syncthreads();
    }
    __pipeline_wait_prior(0);
    const cg::thread_block block = cg::this_thread_block();
    block.sync();
    cg::memcpy_async(block, tiles[1], in + 2048, sizeof tiles[1]);
    cg::wait(block);
    out[thread_number()] = sum + tiles[1][t * 5 % THREADS];
}

KERNEL(split_barriers)
{
    using barrier = cuda::barrier<cuda::thread_scope_block>;
    __shared__ alignas(16) word tile[THREADS];
    __shared__ alignas(barrier) unsigned char storage[sizeof(barrier)];
    barrier &arrived = *reinterpret_cast<barrier *>(storage);
    const cg::thread_block block = cg::this_thread_block();
    const unsigned t = threadIdx.x;
    if (t == 0)
        init(&arrived, THREADS);
    block.sync();
    word sum = 0;
    for (unsigned stage = 0; stage < 3; stage++) {
        const word *source = in + THREADS * (blockIdx.x + stage);
        if (stage == 1)
            cuda::memcpy_async(tile + t, source + t, cuda::aligned_size_t<8>(sizeof(word)),
                               arrived);
        else
            cuda::memcpy_async(block, tile, source, cuda::aligned_size_t<16>(sizeof tile), arrived);
        arrived.arrive_and_wait();
        sum = sum * 31 + tile[(t + 37) % THREADS];
        auto token = arrived.arrive();
        sum += stage;
        arrived.wait(cuda::std::move(token));
    }
    out[thread_number()] = sum;
}
