#include "driver/state/device.h"

#include "driver/state/registers.h"
#include "driver/state/report.h"
#include "driver/texture_limits.h"

#include <ctype.h>
#include <stdio.h>

enum { DEFAULT_MULTIPROCESSORS = 132, REGISTERS = 65536 /* of a multiprocessor */ };

/* What differs between architectures, as in the toolkit's <cuda/__device/arch_traits.h>. */
typedef struct {
    unsigned from_capability;
    int threads, blocks, shared_kib; /* of one multiprocessor */
    int block_registers;
} architecture;

/* The number among all of each device that the process sees. */
static int places[LK_MAX_DEVICES];
static bool renumbered;

static const architecture *presented(void)
{
    static const architecture all[] = {
        {120, 1536, 24, 100, 65536}, {110, 1536, 24, 228, 65536}, {107, 1024, 16, 228, 65536},
        {90, 2048, 32, 228, 65536},  {89, 1536, 24, 100, 65536},  {88, 1536, 16, 100, 65536},
        {87, 1536, 16, 164, 65536},  {86, 1536, 16, 100, 65536},  {80, 2048, 32, 164, 65536},
        {75, 1024, 16, 64, 65536},   {70, 2048, 32, 96, 65536},   {62, 2048, 32, 64, 32768},
        {61, 2048, 32, 96, 65536},   {60, 2048, 32, 64, 65536},   {53, 2048, 32, 64, 32768},
        {52, 2048, 32, 96, 65536},   {0, 2048, 32, 64, 65536}};
    const architecture *match = all;
    while (match->from_capability > lk_driver.settings.compute_capability)
        match++;
    return match;
}

/* Bytes of each block. */
static int reserved_shared(void)
{
    return lk_driver.settings.compute_capability >= 80 ? 1024 : 0;
}

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]
#define MAXIMUM(name, value) ATTRIBUTE(MAXIMUM_##name) = (value),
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
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = REGISTERS,
    ATTRIBUTE(CLOCK_RATE) = 1980000,
    ATTRIBUTE(MEMORY_CLOCK_RATE) = 2619000,
    ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH) = 5120,
    ATTRIBUTE(L2_CACHE_SIZE) = 50 << 20,
    ATTRIBUTE(TEXTURE_ALIGNMENT) = 512,
    ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT) = 32,
    ATTRIBUTE(SURFACE_ALIGNMENT) = 512,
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
    ATTRIBUTE(HOST_NUMA_MEMORY_POOLS_SUPPORTED) = 1,
#if CUDA_VERSION >= 13000
    ATTRIBUTE(HOST_MEMORY_POOLS_SUPPORTED) = 1,
#endif
    ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) = 1,
    ATTRIBUTE(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) = 1,
    ATTRIBUTE(IPC_EVENT_SUPPORTED) = 1,
    LK_TEXTURE_LIMITS(MAXIMUM, MAXIMUM)};
#undef ATTRIBUTE

static CUuuid uuid_at(int place)
{
    CUuuid uuid = {"Lockstep mock"};
    uuid.bytes[sizeof uuid.bytes - 1] = (char)place;
    return uuid;
}

static int place_of(CUdevice device)
{
    return renumbered ? places[device] : device;
}

CUuuid lk_device_uuid(CUdevice device)
{
    return uuid_at(place_of(device));
}

static bool uuid_starts_with(int place, const char *start, size_t length)
{
    char text[48] = "GPU";
    const CUuuid uuid = uuid_at(place);
    for (size_t i = 0, at = 3; i < sizeof uuid.bytes; i++)
        at += (size_t)snprintf(text + at, sizeof text - at, "%s%02x",
                               i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                               (unsigned char)uuid.bytes[i]);
    return strncmp(text, start, length) == 0;
}

/* The device that an item of the list names, by its number or by the start of its UUID; or -1. */
static int device_named(const char *item, int count)
{
    item += strspn(item, " ");
    if (isdigit((unsigned char)*item)) {
        const long number = strtol(item, NULL, 10);
        return number < count ? (int)number : -1;
    }
    const size_t length = strcspn(item, ",");
    int found = -1, matches = 0;
    for (int place = 0; place < count && length > strlen("GPU-"); place++)
        if (uuid_starts_with(place, item, length) && ++matches)
            found = place;
    return matches == 1 ? found : -1;
}

CUresult lk_devices_select(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list || lk_driver.initialized || !lk_driver.report.reporting)
        return CUDA_SUCCESS;
    unsigned count = 0, taken = 0;
    for (int place; list && (place = device_named(list, (int)lk_driver.settings.devices)) >= 0;) {
        LK_REQUIRE(!(taken >> place & 1U), CUDA_ERROR_INVALID_DEVICE);
        taken |= 1U << place;
        places[count++] = place;
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    }
    if (count == 0) {
        lk_explain("CUDA_VISIBLE_DEVICES hides every device");
        return lk_refuse(CUDA_ERROR_NO_DEVICE);
    }
    lk_driver.settings.devices = count;
    renumbered = true;
    return CUDA_SUCCESS;
}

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
        return lk_driver.settings.compute_capability < 70
                   ? LK_DEFAULT_SHARED_BYTES
                   : (model->shared_kib << 10) - reserved_shared();
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
        return model->block_registers;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return (int)lk_driver.settings.multiprocessors ?: DEFAULT_MULTIPROCESSORS;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
        return reserved_shared();
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
        return place_of(device) + 1;
    default:
        return fixed_attributes[attribute];
    }
}

unsigned lk_function_max_threads(const lk_function *function)
{
    const unsigned bound = function->signature->max_threads;
    return bound && bound < LK_MAX_BLOCK_THREADS ? bound : LK_MAX_BLOCK_THREADS;
}

/* Registers are dealt to warps in units, from each quarter of a multiprocessor apart. */
static int warps_within(int registers, const lk_function *function)
{
    enum { UNIT = 256, PARTS = 4 };
    const int each = (int)lk_function_registers(function) * LK_WARP_THREADS;
    return each ? registers / PARTS / UNIT / ((each + UNIT - 1) / UNIT) * PARTS : REGISTERS;
}

static bool fits_any_kernel(unsigned threads)
{
    enum { MOST_OF_A_THREAD = 256 };
    return threads <= (unsigned)presented()->block_registers / MOST_OF_A_THREAD;
}

unsigned lk_function_fitting_threads(const lk_function *function, unsigned wanted)
{
    const int registers = presented()->block_registers;
    if (fits_any_kernel(wanted))
        return wanted;
    const unsigned fitting = (unsigned)warps_within(registers, function) * LK_WARP_THREADS;
    return wanted < fitting ? wanted : fitting;
}

CUresult lk_function_check_registers(const lk_function *function, unsigned threads)
{
    const unsigned fitting = lk_function_fitting_threads(function, threads);
    lk_mock_errors *errors = &lk_driver.counts->errors;
    if (!errors->unchecked[0] && !fits_any_kernel(threads) &&
        lk_function_may_lack_registers(function) && !lk_function_registers(function))
        (void)snprintf(errors->unchecked, sizeof errors->unchecked,
                       "%.200s with %u threads in a block", function->title, threads);
    if (fitting == threads)
        return CUDA_SUCCESS;
    lk_explain("%s takes %u registers for each thread, so a block may have %u threads, not %u; "
               "launch fewer, or give it __launch_bounds__(%u)",
               function->title, lk_function_registers(function), fitting, threads, threads);
    return lk_refuse(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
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
        (int)(function->properties.shared_bytes + dynamic_shared) + reserved_shared();
    const int granules = (shared + SHARED_GRANULE - 1) / SHARED_GRANULE;
    const int most = model->threads / LK_WARP_THREADS, fitting = warps_within(REGISTERS, function);
    const int by_threads = (fitting < most ? fitting : most) / warps;
    const int by_shared =
        granules ? (model->shared_kib << 10) / SHARED_GRANULE / granules : INT32_MAX;
    const int fewer = by_threads < by_shared ? by_threads : by_shared;
    return fewer < model->blocks ? fewer : model->blocks;
}
