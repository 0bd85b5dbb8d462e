#include "driver/state/device.h"

#include "driver/state/report.h"

/* What differs between architectures, from the CUDA Programming Guide's table of capabilities. */
typedef struct {
    unsigned from_capability;
    int threads, blocks, shared_kib; /* of one multiprocessor */
    int reserved_shared;             /* bytes of each block */
} architecture;

static const architecture *presented(void)
{
    static const architecture all[] = {{120, 1536, 24, 100, 1024}, {90, 2048, 32, 228, 1024},
                                       {89, 1536, 24, 100, 1024},  {86, 1536, 16, 100, 1024},
                                       {80, 2048, 32, 164, 1024},  {75, 1024, 16, 64, 0},
                                       {70, 2048, 32, 96, 0},      {0, 2048, 32, 48, 0}};
    const architecture *match = all;
    while (match->from_capability > lk_driver.settings.compute_capability)
        match++;
    return match;
}

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]
static const int fixed_attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    ATTRIBUTE(MAX_THREADS_PER_BLOCK) = LK_MAX_BLOCK_THREADS,
    ATTRIBUTE(MAX_BLOCK_DIM_X) = LK_MAX_BLOCK_THREADS,
    ATTRIBUTE(MAX_BLOCK_DIM_Y) = LK_MAX_BLOCK_THREADS,
    ATTRIBUTE(MAX_BLOCK_DIM_Z) = LK_MAX_BLOCK_DEPTH,
    ATTRIBUTE(MAX_GRID_DIM_X) = INT32_MAX,
    ATTRIBUTE(MAX_GRID_DIM_Y) = LK_MAX_GRID_HEIGHT,
    ATTRIBUTE(MAX_GRID_DIM_Z) = LK_MAX_GRID_HEIGHT,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = LK_DEFAULT_SHARED_BYTES,
    ATTRIBUTE(TOTAL_CONSTANT_MEMORY) = 65536,
    ATTRIBUTE(WARP_SIZE) = LK_WARP_THREADS,
    ATTRIBUTE(MAX_PITCH) = INT32_MAX,
    ATTRIBUTE(MAX_REGISTERS_PER_BLOCK) = 65536,
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
    ATTRIBUTE(CLOCK_RATE) = 1980000,
    ATTRIBUTE(MEMORY_CLOCK_RATE) = 2619000,
    ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH) = 5120,
    ATTRIBUTE(L2_CACHE_SIZE) = 50 << 20,
    ATTRIBUTE(TEXTURE_ALIGNMENT) = 512,
    ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT) = 32,
    ATTRIBUTE(SURFACE_ALIGNMENT) = 512,
    ATTRIBUTE(MULTIPROCESSOR_COUNT) = LK_MULTIPROCESSORS,
    ATTRIBUTE(ASYNC_ENGINE_COUNT) = 3,
    ATTRIBUTE(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) = 2,
    ATTRIBUTE(MEM_SYNC_DOMAIN_COUNT) = 4,
    ATTRIBUTE(NUMA_ID) = -1,
    ATTRIBUTE(GPU_OVERLAP) = 1,
    ATTRIBUTE(CAN_MAP_HOST_MEMORY) = 1,
    ATTRIBUTE(CONCURRENT_KERNELS) = 1,
    ATTRIBUTE(ECC_ENABLED) = 1,
    ATTRIBUTE(UNIFIED_ADDRESSING) = 1,
    ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED) = 1,
    ATTRIBUTE(GLOBAL_L1_CACHE_SUPPORTED) = 1,
    ATTRIBUTE(LOCAL_L1_CACHE_SUPPORTED) = 1,
    ATTRIBUTE(MANAGED_MEMORY) = 1,
    ATTRIBUTE(CONCURRENT_MANAGED_ACCESS) = 1,
    ATTRIBUTE(COMPUTE_PREEMPTION_SUPPORTED) = 1,
    ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) = 1,
    ATTRIBUTE(HOST_REGISTER_SUPPORTED) = 1,
    ATTRIBUTE(READ_ONLY_HOST_REGISTER_SUPPORTED) = 1,
    ATTRIBUTE(COOPERATIVE_LAUNCH) = 1,
    ATTRIBUTE(MEMORY_POOLS_SUPPORTED) = 1,
};
#undef ATTRIBUTE

CUresult lk_device_check(CUdevice device)
{
    LK_REQUIRE(device >= 0 && (unsigned)device < lk_driver.settings.devices,
               CUDA_ERROR_INVALID_DEVICE);
    return CUDA_SUCCESS;
}

int lk_device_attribute(CUdevice_attribute attribute, CUdevice device)
{
    const architecture *model = presented();
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return (int)lk_driver.settings.compute_capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return (int)lk_driver.settings.compute_capability % 10;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return model->threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
        return model->blocks;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return model->shared_kib << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return (model->shared_kib << 10) - model->reserved_shared;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
        return model->reserved_shared;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
        return device + 1;
    default:
        return fixed_attributes[attribute];
    }
}

unsigned lk_function_max_threads(const lk_function *function)
{
    const unsigned bound = function->signature->max_threads;
    return bound && bound < LK_MAX_BLOCK_THREADS ? bound : LK_MAX_BLOCK_THREADS;
}

unsigned lk_function_max_dynamic_shared(const lk_function *function)
{
    const unsigned fixed = function->properties.shared_bytes;
    if (function->own.max_dynamic_shared >= 0)
        return (unsigned)function->own.max_dynamic_shared;
    if (function->inherited && function->inherited->max_dynamic_shared >= 0)
        return (unsigned)function->inherited->max_dynamic_shared;
    return fixed < LK_DEFAULT_SHARED_BYTES ? LK_DEFAULT_SHARED_BYTES - fixed : 0;
}

int lk_function_resident_blocks(const lk_function *function, unsigned threads,
                                size_t dynamic_shared)
{
    enum { SHARED_GRANULE = 128 };
    if (threads > lk_function_max_threads(function) ||
        dynamic_shared > lk_function_max_dynamic_shared(function))
        return 0;
    const architecture *model = presented();
    const int warps = (int)(threads + LK_WARP_THREADS - 1) / LK_WARP_THREADS;
    const int shared =
        (int)(function->properties.shared_bytes + dynamic_shared) + model->reserved_shared;
    const int granules = (shared + SHARED_GRANULE - 1) / SHARED_GRANULE;
    const int by_threads = model->threads / LK_WARP_THREADS / warps;
    const int by_shared =
        granules ? (model->shared_kib << 10) / SHARED_GRANULE / granules : INT32_MAX;
    const int fewer = by_threads < by_shared ? by_threads : by_shared;
    return fewer < model->blocks ? fewer : model->blocks;
}
