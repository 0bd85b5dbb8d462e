/* NVTX loads this library as its tool. Ranges become labels, and the heaps and regions of its
 * memory extension become pools and blocks, with their permissions. */
#include "driver/api/annotations.h"
#include "driver/api/enter.h"
#include "driver/state/buffer.h"
#include "driver/state/record.h"
#include "driver/state/report.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    char text[256];
} words;

static words from_wide(const wchar_t *wide)
{
    words plain = {""};
    for (size_t i = 0; wide && wide[i] && i + 1 < sizeof plain.text; i++)
        plain.text[i] = (char)(wide[i] > 0 && wide[i] < 128 ? wide[i] : '?');
    return plain;
}

/* A registered string is the address of its interned text. */
static words from_message(uint32_t type, nvtxMessageValue_t message)
{
    words plain = {""};
    if (type == NVTX_MESSAGE_TYPE_UNICODE)
        return from_wide(message.unicode);
    if ((type == NVTX_MESSAGE_TYPE_ASCII || type == NVTX_MESSAGE_TYPE_REGISTERED) && message.ascii)
        (void)snprintf(plain.text, sizeof plain.text, "%s", message.ascii);
    return plain;
}

static const char *register_string(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    LK_LOCKED;
    return lk_intern(text ? text : "");
}

static const char *register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
    return register_string(domain, from_wide(text).text);
}

static const char *create_domain(const char *name)
{
    return register_string(NULL, name);
}

static int push_wide(const wchar_t *text)
{
    return lockstep_mock_push_label(from_wide(text).text);
}

static int push_event(const nvtxEventAttributes_t *event)
{
    return lockstep_mock_push_label(
        event ? from_message((uint32_t)event->messageType, event->message).text : "");
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    (void)domain;
    return push_event(event);
}

static int pop_in_domain(nvtxDomainHandle_t domain)
{
    (void)domain;
    return lockstep_mock_pop_label();
}

static nvtxRangeId_t start_wide(const wchar_t *text)
{
    return lk_label_start(from_wide(text).text);
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event)
{
    return lk_label_start(event ? from_message((uint32_t)event->messageType, event->message).text
                                : "");
}

static nvtxRangeId_t start_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    (void)domain;
    return start_event(event);
}

static void end_in_domain(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
    (void)domain;
    lk_label_end(range);
}

static void name_object(const void *handle, const char *name)
{
    LK_LOCKED;
    lk_object *object = lk_object_of_any_kind(handle);
    if (!object)
        return;
    object->label = lk_label_tidy(NULL, name);
    lk_record_keep_label(object);
}

static void name_object_wide(const void *handle, const wchar_t *name)
{
    name_object(handle, from_wide(name).text);
}

#define CALLBACK(module, id, function)                                                             \
    {NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##id, (NvtxFunctionPointer)(function)}

static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} callbacks[] = {
    CALLBACK(CORE, RangePushA, lockstep_mock_push_label),
    CALLBACK(CORE, RangePushW, push_wide),
    CALLBACK(CORE, RangePushEx, push_event),
    CALLBACK(CORE, RangePop, lockstep_mock_pop_label),
    CALLBACK(CORE, RangeStartA, lk_label_start),
    CALLBACK(CORE, RangeStartW, start_wide),
    CALLBACK(CORE, RangeStartEx, start_event),
    CALLBACK(CORE, RangeEnd, lk_label_end),
    CALLBACK(CORE2, DomainRangePushEx, push_in_domain),
    CALLBACK(CORE2, DomainRangePop, pop_in_domain),
    CALLBACK(CORE2, DomainRangeStartEx, start_in_domain),
    CALLBACK(CORE2, DomainRangeEnd, end_in_domain),
    CALLBACK(CORE2, DomainRegisterStringA, register_string),
    CALLBACK(CORE2, DomainRegisterStringW, register_wide),
    CALLBACK(CORE2, DomainCreateA, create_domain),
    CALLBACK(CUDA, NameCuStreamA, name_object),
    CALLBACK(CUDA, NameCuStreamW, name_object_wide),
    CALLBACK(CUDA, NameCuEventA, name_object),
    CALLBACK(CUDA, NameCuEventW, name_object_wide),
    CALLBACK(CUDART, NameCudaStreamA, name_object),
    CALLBACK(CUDART, NameCudaStreamW, name_object_wide),
    CALLBACK(CUDART, NameCudaEventA, name_object),
    CALLBACK(CUDART, NameCudaEventW, name_object_wide),
};

EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *modules = get_table(NVTX_ETID_CALLBACKS);
    for (size_t i = 0; modules && i < LK_COUNT(callbacks); i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (modules->GetModuleFunctionTable(callbacks[i].module, &table, &size) &&
            callbacks[i].id <= size && table[callbacks[i].id])
            *table[callbacks[i].id] = callbacks[i].function;
    }
    return modules != NULL;
}

/* CUDA 12 has no such header, and that of another toolkit on the path would not fit its NVTX. */
#if CUDA_VERSION >= 13000 && __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

/* The handle of a heap or a region is its address. */
static nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t domain, const nvtxMemHeapDesc_t *heap)
{
    (void)domain;
    if (!heap || heap->type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !heap->typeSpecificDesc)
        return NULL;
    const nvtxMemVirtualRangeDesc_t *range = heap->typeSpecificDesc;
    const words name = from_message(heap->messageType, heap->message);
    if (heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR)
        lockstep_mock_begin_pool((uintptr_t)range->ptr, range->size, true);
    if (name.text[0])
        lockstep_mock_name_buffer((uintptr_t)range->ptr, name.text);
    return (nvtxMemHeapHandle_t)range->ptr;
}

static void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    (void)domain;
    lockstep_mock_end_pool((uintptr_t)heap);
}

static void reset_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    (void)domain;
    LK_LOCKED;
    lk_buffer *buffer = lk_buffer_live_at((uintptr_t)heap);
    if (buffer)
        lk_blocks_empty_pool(&buffer->blocks, (uintptr_t)heap - buffer->region.address);
}

static const void *element(const void *first, size_t size, size_t index)
{
    return (const char *)first + index * size;
}

static lk_range *block_at(const void *pointer)
{
    const lk_buffer *buffer = lk_buffer_live_at((uintptr_t)pointer);
    return buffer ? lk_block_at(&buffer->blocks, (uintptr_t)pointer - buffer->region.address)
                  : NULL;
}

static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch)
{
    (void)domain;
    for (size_t i = 0; batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && i < batch->regionCount;
         i++) {
        const nvtxMemVirtualRangeDesc_t *range =
            element(batch->regionDescElements, batch->regionDescElementSize, i);
        lockstep_mock_begin_block((uintptr_t)range->ptr, range->size, NULL);
        if (batch->regionHandleElementsOut)
            batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)range->ptr;
    }
}

static void resize_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsResizeBatch_t *batch)
{
    (void)domain;
    LK_LOCKED;
    for (size_t i = 0;
         batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && i < batch->regionDescCount; i++) {
        const nvtxMemVirtualRangeDesc_t *range =
            element(batch->regionDescElements, batch->regionDescElementSize, i);
        const lk_range *old = block_at(range->ptr);
        const char *name = old ? old->name : NULL;
        lockstep_mock_end_block((uintptr_t)range->ptr);
        lockstep_mock_begin_block((uintptr_t)range->ptr, range->size, name);
    }
}

static void unregister_regions(nvtxDomainHandle_t domain,
                               const nvtxMemRegionsUnregisterBatch_t *batch)
{
    (void)domain;
    for (size_t i = 0; i < batch->refCount; i++) {
        const nvtxMemRegionRef_t *region = element(batch->refElements, batch->refElementSize, i);
        lockstep_mock_end_block((uintptr_t)region->pointer);
    }
}

static void name_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsNameBatch_t *batch)
{
    (void)domain;
    LK_LOCKED;
    for (size_t i = 0; i < batch->regionCount; i++) {
        const nvtxMemRegionNameDesc_t *each =
            element(batch->regionElements, batch->regionElementSize, i);
        const words name = from_message(each->nameType, each->name);
        lk_range *block = block_at(each->region.pointer);
        if (block)
            block->name = lk_label_tidy(NULL, name.text);
        else
            lockstep_mock_name_buffer((uintptr_t)each->region.pointer, name.text);
    }
}

static nvtxMemPermissionsHandle_t process_wide_permissions(void)
{
    return NULL;
}

static nvtxMemPermissionsHandle_t other_permissions(void)
{
    LK_LOCKED;
    lk_cannot_judge(
        "the program sets NVTX permissions for a device, stream or thread, and the mock "
        "checks only those of the process; set NVTX_INJECTION64_PATH to /dev/null to run without "
        "NVTX");
    return (nvtxMemPermissionsHandle_t)&lk_driver;
}

static void assign_permissions(nvtxDomainHandle_t domain,
                               const nvtxMemPermissionsAssignBatch_t *batch)
{
    _Static_assert(NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ == 1 << LK_MAY_READ &&
                       NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE == 1 << LK_MAY_WRITE &&
                       NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC == 1 << LK_MAY_USE_ATOMICS,
                   "the same bits");
    (void)domain;
    LK_LOCKED;
    for (size_t i = 0; !batch->permissions && i < batch->regionCount; i++) {
        const nvtxMemPermissionsAssignRegionDesc_t *each =
            element(batch->regionElements, batch->regionElementSize, i);
        lk_buffer *buffer = lk_buffer_live_at((uintptr_t)each->region.pointer);
        const lk_range *block = block_at(each->region.pointer);
        if (buffer)
            lk_blocks_permit(
                &buffer->blocks, block ? *block : (lk_range){0, buffer->region.size, NULL},
                each->flags & NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET ? ~0U : each->flags);
    }
}

static void reset_permissions(nvtxDomainHandle_t domain, nvtxMemPermissionsHandle_t permissions)
{
    (void)domain;
    LK_LOCKED;
    for (lk_buffer *each = lk_object_first(LK_BUFFER); each && !permissions;
         each = lk_object_next(each))
        lk_blocks_permit(&each->blocks, (lk_range){0, each->region.size, NULL}, ~0U);
}

EXPORTED int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);

int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    if (module->moduleId != NVTX_EXT_MODULEID_MEM || module->compatId != NVTX_EXT_COMPATID_MEM ||
        module->segmentsCount == 0)
        return 1;
    intptr_t *slots = module->segments->functionSlots;
    slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = (intptr_t)register_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = (intptr_t)unregister_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapReset] = (intptr_t)reset_heap;
    slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)register_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsResize] = (intptr_t)resize_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)unregister_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsName] = (intptr_t)name_regions;
    slots[NVTX3EXT_CBID_nvtxMemPermissionsAssign] = (intptr_t)assign_permissions;
    slots[NVTX3EXT_CBID_nvtxMemPermissionsReset] = (intptr_t)reset_permissions;
    slots[NVTX3EXT_CBID_nvtxMemPermissionsCreate] = (intptr_t)other_permissions;
    slots[NVTX3EXT_CBID_nvtxMemCudaGetDeviceWidePermissions] = (intptr_t)other_permissions;
    slots[NVTX3EXT_CBID_nvtxMemCudaGetProcessWidePermissions] = (intptr_t)process_wide_permissions;
    return 1;
}
#endif
#endif
