/* Stream-ordered memory. A pool keeps nothing back, so what it has reserved is what is in use. */
#include "driver/api/enter.h"
#include "driver/state/pool.h"

#include "driver/state/capture.h"
#include "driver/state/device.h"
#include "driver/work/queue.h"

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *out, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_CHECK(lk_device_check(device));
    LK_VALID(out);
    *out = lk_pool_default(device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *out, CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_CHECK(lk_device_check(device));
    LK_VALID(out);
    *out = lk_pool_current(device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_pool *found = NULL;
    LK_CHECK(lk_pool_find(handle, &found));
    LK_VALID(found->device == device);
    lk_driver.memory.chosen_pools[device] = handle;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID(out && properties && properties->allocType != CU_MEM_ALLOCATION_TYPE_INVALID);
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return lk_refuse_unsupported("a pool of host or managed memory");
    LK_CHECK(lk_device_check(properties->location.id));
    lk_pool *created = lk_pool_create(properties->location.id);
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
    LK_VALID(handle != lk_driver.memory.default_pools[found->device]);
    lk_object_free(&found->object);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t bytes)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    (void)bytes;
    lk_pool *found = NULL;
    return lk_pool_find(handle, &found);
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
    found->users = users | 1U << found->device;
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
    *flags = is_device && found->users & 1U << location->id ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                            : CU_MEM_ACCESS_FLAGS_PROT_NONE;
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
    if (is_current_usage(attribute))
        found->attributes[attribute] = found->bytes_in_use;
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
    const uint64_t used = source->bytes_in_use + bytes;
    LK_CHECK(lk_capture_check_unsafe());
    LK_CHECK(lk_capture_check_outside(stream));
    LK_REQUIRE(!source->limit || used <= source->limit, CUDA_ERROR_OUT_OF_MEMORY);
    LK_CHECK(lk_buffer_create(stream->object.context, LK_BUFFER_STREAM_ORDERED, bytes, 0, &buffer));
    lk_device_charge(buffer->device, bytes, false);
    buffer->device = source->device;
    lk_device_charge(buffer->device, bytes, true);
    buffer->object.destroy = NULL; /* it is the pool's, and outlives the context */
    source->bytes_in_use = used;
    lk_buffer_hand_over(buffer);
    buffer->pool = source->object.handle;
    if (source->attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH] < used)
        source->attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH] =
            source->attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = used;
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
    return cuMemAllocFromPoolAsync(out, bytes, lk_pool_current(stream->object.context->device),
                                   handle);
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
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_capture_check_outside(stream));
    LK_CHECK(lk_buffer_to_free(address, 1U << LK_BUFFER_STREAM_ORDERED | 1U << LK_BUFFER_DEVICE,
                               &buffer));
    lk_pool_take_back(buffer);
    buffer->freed_by = lk_call.name;
    return lk_submit(stream, &work);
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
