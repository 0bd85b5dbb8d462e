/* Memory that the program maps itself, and handles for other processes. */
#include "probe.h"

static const CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                              .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
static const CUmemAccessDesc full_access = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                            .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

static void ask_about_mapping(const probe *p, CUdeviceptr range, size_t unit)
{
    CUmemGenericAllocationHandle found = 0;
    CUdeviceptr base = 0;
    size_t size = 0;
    unsigned type = 0;
    unsigned long long flags = 0;
    ASK(cuMemGetAccess(&flags, &full_access.location, range));
    TELL(flags);
    ASK(cuMemSetAccess(range, 3 * unit, &full_access, 1));
    ASK(cuMemSetAccess(range, 2 * unit, &full_access, 1));
    ASK(cuMemGetAccess(&flags, &full_access.location, range));
    TELL(flags);
    ASK(cuMemsetD32(range + unit - 64, 5, 32));
    ASK(probe_add(p, NULL, range + unit - 64, 1));
    TELL(probe_word(range + unit));
    ASK(cuMemGetAddressRange(&base, &size, range + unit + 4));
    TELL((base - range) / unit);
    TELL(size / unit);
    ASK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, range));
    TELL(type);
    ASK(cuMemRetainAllocationHandle(&found, (void *)p->a));
    ASK(cuMemRetainAllocationHandle(&found, (void *)(range + 2 * unit)));
    ASK(cuMemRetainAllocationHandle(&found, (void *)(range + 4)));
    ASK(cuMemRelease(found));
    ASK(cuMemFree(range));
}

void probe_virtual_memory(void)
{
    const probe *p = probe_set_up();
    CUmemGenericAllocationHandle first = 0;
    CUmemGenericAllocationHandle second = 0;
    CUdeviceptr range = 0;
    size_t unit = 0;
    int file = -1;
    ASK(cuMemGetAllocationGranularity(&unit, &on_device, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    TELL(unit);
    ASK(cuMemAddressReserve(&range, 0, 0, 0, 0));
    ASK(cuMemAddressReserve(&range, 100, 0, 0, 0));
    ASK(cuMemAddressReserve(&range, unit, 3, 0, 0));
    ASK(cuMemAddressReserve(&range, 4 * unit, 0, 0, 0));
    TELL(range % unit);
    ASK(cuMemCreate(&first, unit / 2, &on_device, 0));
    ASK(cuMemCreate(&first, (size_t)1 << 40, &on_device, 0));
    ASK(cuMemCreate(&first, unit, &on_device, 0));
    ASK(cuMemCreate(&second, unit, &on_device, 0));
    ASK(cuMemExportToShareableHandle(&file, first, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    ASK(cuMemMap(range + 4096, unit, 0, first, 0));
    ASK(cuMemMap(range, 2 * unit, 0, first, 0));
    ASK(cuMemMap(range, unit, 0, first, 0));
    ASK(cuMemMap(range, unit, 0, second, 0));
    ASK(cuMemMap(range + unit, unit, 0, second, 0));
    ASK(cuMemRelease(second));
    ask_about_mapping(p, range, unit);
    ASK(cuMemAddressFree(range, 4 * unit));
    ASK(cuMemUnmap(range, 2 * unit));
    ASK(cuMemMap(range + 3 * unit, unit, 0, first, 0));
    ASK(cuMemSetAccess(range + 3 * unit, unit, &full_access, 1));
    TELL(probe_word(range + 4 * unit - 4));
    ASK(cuMemUnmap(range + 3 * unit, unit));
    ASK(cuMemRelease(first));
    ASK(cuMemAddressFree(range, unit));
    ASK(cuMemAddressFree(range, 4 * unit));
}

void probe_sharing(void)
{
    const probe *p = probe_set_up();
    CUipcMemHandle memory = {{0}};
    CUipcEventHandle handle = {{0}};
    CUdeviceptr other = 0;
    CUevent event = NULL;
    CUmemoryPool pool = NULL;
    CUmemAccess_flags flags = 0;
    unsigned capable = 0;
    ASK(cuIpcOpenMemHandle(&other, memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    ASK(cuIpcGetMemHandle(&memory, (CUdeviceptr)&capable));
    ASK(cuIpcGetMemHandle(&memory, p->a));
    ASK(cuIpcOpenMemHandle(&other, memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    ASK(cuIpcCloseMemHandle(p->a));
    ASK(probe_add(p, NULL, p->a, 3));
    TELL(probe_word(p->a));
    ASK(cuPointerGetAttribute(&capable, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, p->a));
    TELL(capable);
    MUST(cuMemAllocManaged(&other, 64, CU_MEM_ATTACH_GLOBAL));
    ASK(cuIpcGetMemHandle(&memory, other));
    ASK(cuIpcGetEventHandle(&handle, p->event));
    MUST(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    ASK(cuIpcGetEventHandle(&handle, event));
    ASK(cuIpcOpenEventHandle(&event, handle));
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    ASK(cuMemPoolGetAccess(&flags, pool, &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    TELL(flags);
}
