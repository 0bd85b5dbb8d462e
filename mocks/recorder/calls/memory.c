/* Allocations and releases. */
#include "recorder/callers.h"
#include "recorder/calls/calls.h"
#include "recorder/contexts.h"
#include "recorder/mirror.h"
#include "recorder/order.h"

static lk_gpu_buffer *add(lk_memory_kind kind, uint64_t address, uint64_t size, CUstream stream)
{
    if (!address || !size)
        return NULL;
    const unsigned number = lk_find_calling_library() ? 0 : lk_gpu_buffer_next_number();
    lk_gpu_buffer *buffer = lk_gpu_buffer_add(kind, address, size, number, NULL);
    lk_gpu_buffer_trace(buffer, true,
                        kind == LK_MEMORY_STREAM_ORDERED ? lk_gpu_stream_number(stream)
                                                         : LK_MOCK_NO_STREAM);
    if (lk_recorder.watches && number)
        lk_mirror_poison(buffer, stream);
    return buffer;
}

/* The driver packs buffers so tightly that the end of one may be the start of the next. A pointer
 * there could be either's, so such a buffer is exchanged for one with some room behind it. */
static void add_spaced(CUdeviceptr *address, uint64_t size)
{
    enum { ALIGNMENT = 512 };
    CUdeviceptr larger = 0;
    if (-size % ALIGNMENT < ALIGNMENT / 2 && !lk_open_captures &&
        cuMemAlloc(&larger, size + LK_ROOM_BEHIND_BUFFER) == CUDA_SUCCESS) {
        (void)cuMemFree(*address);
        *address = larger;
    }
    add(LK_MEMORY_DEVICE, *address, size, NULL);
}

static void allocate(lk_api_call *call)
{
    PARAMS(cuMemAlloc_v2);
    add_spaced(p->dptr, p->bytesize);
}

static void allocate_pitched(lk_api_call *call)
{
    PARAMS(cuMemAllocPitch_v2);
    add_spaced(p->dptr, *p->pPitch * p->Height);
}

static void allocate_managed(lk_api_call *call)
{
    PARAMS(cuMemAllocManaged);
    add(LK_MEMORY_MANAGED, *p->dptr, p->bytesize, NULL);
}

static void add_host(lk_memory_kind kind, void *bytes, uint64_t size)
{
    lk_gpu_buffer *buffer = add(kind, (uintptr_t)bytes, size, NULL);
    if (buffer && lk_recorder.watches &&
        cuMemHostGetDevicePointer(&buffer->d_bytes, bytes, 0) != CUDA_SUCCESS)
        buffer->is_private = true;
}

static void allocate_pinned(lk_api_call *call)
{
    PARAMS(cuMemAllocHost_v2);
    add_host(LK_MEMORY_PINNED, *p->pp, p->bytesize);
}

static void pin(lk_api_call *call)
{
    PARAMS(cuMemHostRegister_v2);
    add_host(LK_MEMORY_REGISTERED, p->p, p->bytesize);
}

/* What is captured next would follow the new node alone. */
static void reserve_for_capture(CUstream stream)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *nodes = NULL;
    const CUgraphEdgeData *edges = NULL;
    size_t count = 0;
    if (cuStreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &nodes, &edges, &count) == 0 &&
        count)
        lk_gpu_graph_reserve(nodes[0]);
}

static void add_in_order(CUdeviceptr address, uint64_t size, CUstream stream)
{
    if (lk_is_captured(stream)) {
        reserve_for_capture(stream);
        return;
    }
    add(LK_MEMORY_STREAM_ORDERED, address, size, stream);
    lk_gpu_note_work();
    if (lk_recorder.watches && lk_open_captures)
        (void)lk_settle(stream);
}

static void allocate_in_order(lk_api_call *call)
{
    PARAMS(cuMemAllocAsync);
    add_in_order(*p->dptr, p->bytesize, lk_call_stream(call, p->hStream));
}

static void allocate_from_pool(lk_api_call *call)
{
    PARAMS(cuMemAllocFromPoolAsync);
    add_in_order(*p->dptr, p->bytesize, lk_call_stream(call, p->hStream));
}

static void reserve(lk_api_call *call)
{
    PARAMS(cuMemAddressReserve);
    add(LK_MEMORY_RESERVED, *p->ptr, p->size, NULL);
}

/* Memory is mapped in pieces that are larger than a chunk, and perhaps across reservations. */
static void set_mapped(uint64_t address, uint64_t size, bool mapped)
{
    for (const uint64_t end = address + size; address < end; address += LK_CHUNK_BYTES) {
        lk_gpu_buffer *buffer = lk_gpu_buffer_at(address);
        if (!buffer || buffer->kind != LK_MEMORY_RESERVED)
            continue;
        const uint64_t chunk = (address - buffer->region.address) / LK_CHUNK_BYTES;
        lk_must((mapped ? lk_byte_set_add : lk_byte_set_remove)(&buffer->mapped, chunk, 1));
        if (mapped)
            buffer->context = lk_current_context();
        else if (buffer->digests)
            buffer->digests[chunk] = 0;
    }
}

static void grant_access(lk_api_call *call)
{
    PARAMS(cuMemSetAccess);
    CUdevice device = 0;
    (void)cuCtxGetDevice(&device);
    for (size_t i = 0; i < p->count; i++)
        if (p->desc[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
            p->desc[i].location.id == device)
            set_mapped(p->ptr, p->size, p->desc[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

static void unmap(lk_api_call *call)
{
    PARAMS(cuMemUnmap);
    set_mapped(p->ptr, p->size, false);
}

static void export(lk_api_call *call)
{
    PARAMS(cuIpcGetMemHandle);
    if (lk_gpu_buffer_at(p->dptr))
        lk_gpu_buffer_at(p->dptr)->is_shared = true;
}

static void import(lk_api_call *call)
{
    PARAMS(cuIpcOpenMemHandle_v2);
    CUdeviceptr base = 0;
    size_t size = 0;
    if (!lk_gpu_buffer_at(*p->pdptr) && cuMemGetAddressRange(&base, &size, *p->pdptr) == 0)
        add(LK_MEMORY_IMPORTED, base, size, NULL);
}

static void release_on(uint64_t address, int stream)
{
    lk_gpu_buffer *buffer = lk_gpu_buffer_at(address);
    if (!buffer)
        return;
    lk_gpu_buffer_trace(buffer, false, stream);
    lk_gpu_buffer_free(buffer);
}

static void release(lk_api_call *call)
{
    PARAMS(cuMemFree_v2);
    release_on(p->dptr, LK_MOCK_NO_STREAM);
}

static void release_in_order(lk_api_call *call)
{
    PARAMS(cuMemFreeAsync);
    const CUstream stream = lk_call_stream(call, p->hStream);
    if (!lk_is_captured(stream))
        release_on(p->dptr, lk_gpu_stream_number(stream));
    lk_gpu_note_work();
}

const lk_call_handler lk_memory_calls[] = {{"cuMemAlloc", .after = allocate},
                                           {"cuMemAllocPitch", .after = allocate_pitched},
                                           {"cuMemAllocManaged", .after = allocate_managed},
                                           {"cuMemAllocHost", .after = allocate_pinned},
                                           {"cuMemHostAlloc", .after = allocate_pinned},
                                           {"cuMemHostRegister", .after = pin},
                                           {"cuMemAllocAsync", .after = allocate_in_order},
                                           {"cuMemAllocFromPoolAsync", .after = allocate_from_pool},
                                           {"cuMemAddressReserve", .after = reserve},
                                           {"cuMemSetAccess", .after = grant_access},
                                           {"cuMemUnmap", .after = unmap},
                                           {"cuIpcGetMemHandle", .after = export},
                                           {"cuIpcOpenMemHandle", .after = import},
                                           {"cuMemFree", .after = release},
                                           {"cuMemFreeHost", .after = release},
                                           {"cuMemHostUnregister", .after = release},
                                           {"cuMemAddressFree", .after = release},
                                           {"cuIpcCloseMemHandle", .after = release},
                                           {"cuMemFreeAsync", .after = release_in_order},
                                           {0}};
