/* cudaDeviceProp, gathered from the driver's attributes. CUDA 12 and 13 lay it out differently, and
 * a toolkit's headers know only one of the two, so its fields are listed here in their order. */
#include "call.h"
#include "driver/texture_limits.h"

#include <string.h>

/* clang-format off */
#define INT(name)       {CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 0}
#define SIZE(name)      {CU_DEVICE_ATTRIBUTE_##name, sizeof(size_t), 0}
#define INT_OF_12(name) {CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 12}
#define INT_OF_13(name) {CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 13}
#define MAXIMUM(name, value)       INT(MAXIMUM_##name),
#define MAXIMUM_OF_12(name, value) INT_OF_12(MAXIMUM_##name),
/* clang-format on */

/* From sharedMemPerBlock on. */
static const struct {
    CUdevice_attribute attribute;
    size_t size;
    int only_in;
} fields[] = {
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK),
    INT(MAX_REGISTERS_PER_BLOCK),
    INT(WARP_SIZE),
    SIZE(MAX_PITCH),
    INT(MAX_THREADS_PER_BLOCK),
    INT(MAX_BLOCK_DIM_X),
    INT(MAX_BLOCK_DIM_Y),
    INT(MAX_BLOCK_DIM_Z),
    INT(MAX_GRID_DIM_X),
    INT(MAX_GRID_DIM_Y),
    INT(MAX_GRID_DIM_Z),
    INT_OF_12(CLOCK_RATE),
    SIZE(TOTAL_CONSTANT_MEMORY),
    INT(COMPUTE_CAPABILITY_MAJOR),
    INT(COMPUTE_CAPABILITY_MINOR),
    SIZE(TEXTURE_ALIGNMENT),
    SIZE(TEXTURE_PITCH_ALIGNMENT),
    INT_OF_12(GPU_OVERLAP),
    INT(MULTIPROCESSOR_COUNT),
    INT_OF_12(KERNEL_EXEC_TIMEOUT),
    INT(INTEGRATED),
    INT(CAN_MAP_HOST_MEMORY),
    INT_OF_12(COMPUTE_MODE),
    LK_TEXTURE_LIMITS(MAXIMUM, MAXIMUM_OF_12) /* from maxTexture1D on */
    SIZE(SURFACE_ALIGNMENT),
    INT(CONCURRENT_KERNELS),
    INT(ECC_ENABLED),
    INT(PCI_BUS_ID),
    INT(PCI_DEVICE_ID),
    INT(PCI_DOMAIN_ID),
    INT(TCC_DRIVER),
    INT(ASYNC_ENGINE_COUNT),
    INT(UNIFIED_ADDRESSING),
    INT_OF_12(MEMORY_CLOCK_RATE),
    INT(GLOBAL_MEMORY_BUS_WIDTH),
    INT(L2_CACHE_SIZE),
    INT(MAX_PERSISTING_L2_CACHE_SIZE),
    INT(MAX_THREADS_PER_MULTIPROCESSOR),
    INT(STREAM_PRIORITIES_SUPPORTED),
    INT(GLOBAL_L1_CACHE_SUPPORTED),
    INT(LOCAL_L1_CACHE_SUPPORTED),
    SIZE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    INT(MAX_REGISTERS_PER_MULTIPROCESSOR),
    INT(MANAGED_MEMORY),
    INT(MULTI_GPU_BOARD),
    INT(MULTI_GPU_BOARD_GROUP_ID),
    INT(HOST_NATIVE_ATOMIC_SUPPORTED),
    INT_OF_12(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
    INT(PAGEABLE_MEMORY_ACCESS),
    INT(CONCURRENT_MANAGED_ACCESS),
    INT(COMPUTE_PREEMPTION_SUPPORTED),
    INT(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
    INT(COOPERATIVE_LAUNCH),
    INT_OF_12(COOPERATIVE_MULTI_DEVICE_LAUNCH),
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    INT(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES),
    INT(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
    INT(MAX_BLOCKS_PER_MULTIPROCESSOR),
    INT(MAX_ACCESS_POLICY_WINDOW_SIZE),
    SIZE(RESERVED_SHARED_MEMORY_PER_BLOCK),
    INT(HOST_REGISTER_SUPPORTED),
    INT(SPARSE_CUDA_ARRAY_SUPPORTED),
    INT(READ_ONLY_HOST_REGISTER_SUPPORTED),
    INT(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED),
    INT(MEMORY_POOLS_SUPPORTED),
    INT(GPU_DIRECT_RDMA_SUPPORTED),
    INT(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS),
    INT(GPU_DIRECT_RDMA_WRITES_ORDERING),
    INT(MEMPOOL_SUPPORTED_HANDLE_TYPES),
    INT(DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED),
    INT(IPC_EVENT_SUPPORTED),
    INT(CLUSTER_LAUNCH),
    INT(UNIFIED_FUNCTION_POINTERS),
    INT_OF_13(NUMA_CONFIG),
    INT_OF_13(NUMA_ID),
    INT_OF_13(MPS_ENABLED),
    INT_OF_13(HOST_NUMA_ID),
};

enum { BYTES_IN_12 = 1032, BYTES_IN_13 = 1008 };
_Static_assert(sizeof(struct cudaDeviceProp) ==
                   (CUDART_VERSION < 13000 ? BYTES_IN_12 : BYTES_IN_13),
               "this toolkit's cudaDeviceProp has another layout");

static int gather(struct cudaDeviceProp *out, int device, int major)
{
    if (!out)
        return cudaErrorInvalidValue;
    memset(out, 0, major == 12 ? BYTES_IN_12 : BYTES_IN_13);
    TRY(cuDeviceGetName(out->name, sizeof out->name, device));
    TRY(cuDeviceGetUuid_v2(&out->uuid, device));
    TRY(cuDeviceTotalMem(&out->totalGlobalMem, device));
    size_t at = offsetof(struct cudaDeviceProp, sharedMemPerBlock);
    for (size_t i = 0; i < LK_COUNT(fields); i++) {
        const size_t size = fields[i].size;
        if (fields[i].only_in && fields[i].only_in != major)
            continue;
        int narrow = 0;
        TRY(cuDeviceGetAttribute(&narrow, fields[i].attribute, device));
        const size_t wide = (size_t)narrow;
        at = (at + size - 1) / size * size;
        memcpy((char *)out + at, size == sizeof wide ? (const void *)&wide : &narrow, size);
        at += size;
    }
    return cudaSuccess;
}

DEVICE_ENTRY(cudaGetDeviceProperties, (struct cudaDeviceProp * out, int device),
             gather(out, device, 13))

/* CUDA 12 has it under this name. */
EXPORTED cudaError_t cudaGetDeviceProperties_v2(struct cudaDeviceProp *out, int device)
{
    const int refusal = lk_runtime_enter("cudaGetDeviceProperties", LK_CALL_QUERY, false);
    return lk_runtime_leave(refusal ? refusal : gather(out, device, 12));
}
