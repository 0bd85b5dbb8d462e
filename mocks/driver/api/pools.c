/* Stream-ordered memory and its pools. */
#include "driver/api/enter.h"
#include "driver/state/pool.h"

#include "driver/host/interposer.h"
#include "driver/state/capture.h"
#include "driver/state/device.h"
#include "driver/state/shutdown.h"
#include "driver/work/queue.h"

/* The host is one NUMA node. */
static CUresult find_place(const CUmemLocation *location, CUmemAllocationType type,
                           lk_pool_place *out)
{
    const bool managed = type == CU_MEM_ALLOCATION_TYPE_MANAGED;
    LK_VALID(location && (managed || type == CU_MEM_ALLOCATION_TYPE_PINNED));
    *out =
        (lk_pool_place){managed ? LK_BUFFER_MANAGED : LK_BUFFER_PINNED, {.type = location->type}};
    if (location->type == CU_MEM_LOCATION_TYPE_DEVICE) {
        out->kind = managed ? LK_BUFFER_MANAGED : LK_BUFFER_STREAM_ORDERED;
        out->location.id = location->id;
        return lk_device_check(location->id);
    }
    LK_VALID(location->type == CU_MEM_LOCATION_TYPE_HOST ||
             (location->type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location->id == 0) ||
             (location->type == CU_MEM_LOCATION_TYPE_INVALID && managed));
    return CUDA_SUCCESS;
}

static CUresult get_pool(CUmemoryPool *out, const CUmemLocation *location, CUmemAllocationType type,
                         lk_pool *(*which)(lk_pool_place))
{
    lk_pool_place place;
    LK_CHECK(find_place(location, type, &place));
    LK_VALID(out);
    *out = which(place)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *out, CUmemLocation *location,
                                CUmemAllocationType type)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    return get_pool(out, location, type, lk_pool_default);
}

CUresult cuMemGetMemPool(CUmemoryPool *out, CUmemLocation *location, CUmemAllocationType type)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    return get_pool(out, location, type, lk_pool_current);
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    lk_pool_place place;
    LK_CHECK(lk_pool_find(handle, &found));
    LK_CHECK(find_place(location, type, &place));
    return lk_pool_choose(found, place);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *out, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    const lk_pool_place place = lk_pool_place_on(device);
    return get_pool(out, &place.location, CU_MEM_ALLOCATION_TYPE_PINNED, lk_pool_default);
}

CUresult cuDeviceGetMemPool(CUmemoryPool *out, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    const lk_pool_place place = lk_pool_place_on(device);
    return get_pool(out, &place.location, CU_MEM_ALLOCATION_TYPE_PINNED, lk_pool_current);
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_CHECK(lk_pool_find(handle, &found));
    return lk_pool_choose(found, lk_pool_place_on(device));
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_pool_place place;
    LK_VALID(out && properties);
    LK_CHECK(find_place(&properties->location, properties->allocType, &place));
    lk_pool *created = lk_pool_create(place);
    created->limit = properties->maxSize;
    lk_object_entrust(&created->object);
    *out = created->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_CHECK(lk_pool_find(handle, &found));
    LK_VALID(!found->is_default);
    lk_object_free(&found->object);
    return lk_shutdown_check();
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t bytes)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_CHECK(lk_pool_find(handle, &found));
    lk_pool_trim(found, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *map, size_t count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_VALID(map || count == 0);
    LK_CHECK(lk_pool_find(handle, &found));
    uint32_t users = found->users;
    for (size_t i = 0; i < count; i++) {
        if (map[i].location.type != CU_MEM_LOCATION_TYPE_DEVICE)
            return lk_refuse_unsupported("access from the host");
        LK_CHECK(lk_device_check(map[i].location.id));
        const uint32_t bit = 1U << map[i].location.id;
        users = map[i].flags == CU_MEM_ACCESS_FLAGS_PROT_NONE ? users & ~bit : users | bit;
    }
    const bool has_owner = found->place.kind == LK_BUFFER_STREAM_ORDERED;
    found->users = users | (has_owner ? 1U << found->place.location.id : 0);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool handle, CUmemLocation *location)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_VALID(flags && location);
    LK_CHECK(lk_pool_find(handle, &found));
    const bool is_device = location->type == CU_MEM_LOCATION_TYPE_DEVICE;
    if (is_device)
        LK_CHECK(lk_device_check(location->id));
    const bool open = is_device ? found->users & 1U << location->id
                                : found->place.kind != LK_BUFFER_STREAM_ORDERED;
    *flags = open ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

static size_t attribute_bytes(CUmemPool_attribute attribute)
{
    if (attribute == 0 || attribute > CU_MEMPOOL_ATTR_USED_MEM_HIGH)
        return 0;
    return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t);
}

static bool is_current_usage(CUmemPool_attribute attribute)
{
    return attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT ||
           attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_CHECK(lk_pool_find(handle, &found));
    LK_VALID(value && attribute_bytes(attribute));
    memcpy(value, &found->attributes[attribute], attribute_bytes(attribute));
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_CHECK(lk_pool_find(handle, &found));
    LK_VALID(value && attribute_bytes(attribute) && !is_current_usage(attribute));
    memcpy(&found->attributes[attribute], value, attribute_bytes(attribute));
    return CUDA_SUCCESS;
}

static CUresult allocate_from(lk_pool *source, lk_stream *stream, size_t bytes, lk_work *out)
{
    lk_buffer *buffer = NULL;
    const lk_buffer_kind kind = source->place.kind;
    const uint64_t used = source->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] + bytes;
    LK_CHECK(lk_capture_check_unsafe());
    LK_CHECK(lk_capture_check_outside(stream));
    LK_REQUIRE(!source->limit || used <= source->limit, CUDA_ERROR_OUT_OF_MEMORY);
    LK_CHECK(lk_buffer_create(stream->object.context, kind, bytes, 0, &buffer));
    if (kind == LK_BUFFER_STREAM_ORDERED) {
        lk_device_charge(buffer->device, bytes, false);
        buffer->device = source->place.location.id;
        lk_device_charge(buffer->device, bytes, true);
    } else if (!lk_driver.settings.no_exec) {
        lk_poison_fresh(buffer->region.data, bytes);
    }
    buffer->object.destroy = NULL; /* it is the pool's, and outlives the context */
    lk_buffer_hand_over(buffer);
    lk_pool_hand_out(source, buffer);
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                     .call = lk_call.name,
                     .address = buffer->region.address};
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t bytes, CUmemoryPool handle,
                                 CUstream stream_handle)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_INIT);
    lk_stream *stream = NULL;
    lk_pool *source = NULL;
    LK_CHECK(lk_stream_find(stream_handle, &stream));
    LK_CHECK(lk_pool_find(handle, &source));
    LK_VALID(out);
    if (stream->capture && source->place.kind != LK_BUFFER_STREAM_ORDERED)
        return lk_refuse_unsupported("a pool of host or managed memory in a capture");
    lk_work work = {0};
    if (bytes > 0) {
        LK_REQUIRE(!stream->capture || !stream->capture->invalid,
                   CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        LK_CHECK(stream->capture ? lk_graph_alloc_describe(stream->object.context, bytes, &work)
                                 : allocate_from(source, stream, bytes, &work));
        LK_CHECK(lk_submit(stream, &work));
    }
    *out = work.address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t bytes, CUstream handle)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_INIT);
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(handle, &stream));
    const lk_pool *source = lk_pool_current(lk_pool_place_on(stream->object.context->device));
    return cuMemAllocFromPoolAsync(out, bytes, source->object.handle, handle);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_stream *stream = NULL;
    lk_work work = {.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .call = lk_call.name, .address = address};
    LK_CHECK(lk_stream_find(handle, &stream));
    if (!address)
        return CUDA_SUCCESS;
    if (stream->capture) {
        LK_CHECK(lk_graph_free_describe(address, &work));
        return lk_submit(stream, &work);
    }
    lk_buffer *buffer = lk_buffer_at(address);
    const unsigned kinds = 1U << LK_BUFFER_STREAM_ORDERED | 1U << LK_BUFFER_DEVICE;
    LK_CHECK(lk_capture_check_outside(stream));
    LK_CHECK(lk_buffer_to_free(address, buffer && buffer->pool ? UINT32_MAX : kinds, &buffer));
    lk_pool_take_back(buffer);
    buffer->freed_by = lk_call.name;
    LK_CHECK(lk_submit(stream, &work));
    return lk_shutdown_check();
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_CHECK(lk_device_check(device));
    LK_VALID(value);
    if (attribute != CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT &&
        attribute != CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT)
        return lk_refuse_unsupported("high-water marks");
    const uint64_t bytes = lk_graph_bytes_in_use(device);
    memcpy(value, &bytes, sizeof bytes);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    return lk_device_check(device);
}
