/* Queries of pointers, and hints about managed memory, which change nothing else. */
#include "driver/api/enter.h"
#include "driver/state/device.h"
#include "driver/state/stream.h"

/* The value of an attribute and its size, which is 0 for one that is unknown. Pageable memory has
 * no buffer. */
static size_t attribute_of(const lk_buffer *buffer, CUdeviceptr address,
                           CUpointer_attribute attribute, uint64_t *value)
{
    static const lk_buffer none = {.device = CU_DEVICE_INVALID};
    const lk_buffer *known = buffer ? buffer : &none;
    const lk_context *context = known->object.context;
    const struct {
        size_t size;
        uint64_t value;
    } answers[] = {
#define ANSWER(name, type, value) [CU_POINTER_ATTRIBUTE_##name] = {sizeof(type), (uint64_t)(value)}
        ANSWER(CONTEXT, void *, context ? (uintptr_t)context->object.handle : 0),
        ANSWER(MEMORY_TYPE, unsigned,
               !buffer                          ? 0
               : lk_buffer_is_on_device(buffer) ? CU_MEMORYTYPE_DEVICE
                                                : CU_MEMORYTYPE_HOST),
        ANSWER(DEVICE_POINTER, void *, buffer ? address : 0),
        ANSWER(HOST_POINTER, void *, !buffer || lk_buffer_is_host_visible(buffer) ? address : 0),
        ANSWER(SYNC_MEMOPS, unsigned, known->syncs_transfers),
        ANSWER(BUFFER_ID, uint64_t, known->serial),
        ANSWER(IS_MANAGED, unsigned, known->kind == LK_BUFFER_MANAGED),
        ANSWER(DEVICE_ORDINAL, int, known->device),
        ANSWER(IS_LEGACY_CUDA_IPC_CAPABLE, unsigned, buffer && buffer->kind == LK_BUFFER_DEVICE),
        ANSWER(RANGE_START_ADDR, void *, known->region.address),
        ANSWER(RANGE_SIZE, size_t, known->region.size),
        ANSWER(MAPPED, unsigned, buffer != NULL),
        ANSWER(ALLOWED_HANDLE_TYPES, uint64_t, 0),
        ANSWER(IS_GPU_DIRECT_RDMA_CAPABLE, unsigned, 0),
        ANSWER(ACCESS_FLAGS, unsigned, buffer ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0),
        ANSWER(MEMPOOL_HANDLE, void *, (uintptr_t)known->pool),
#undef ANSWER
    };
    if (attribute >= LK_COUNT(answers))
        return 0;
    *value = answers[attribute].value;
    return answers[attribute].size;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr address)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(attributes && data);
    for (unsigned i = 0; i < count; i++) {
        uint64_t value = 0;
        const size_t size =
            attribute_of(lk_buffer_live_at(address), address, attributes[i], &value);
        LK_VALID(size && data[i]);
        memcpy(data[i], &value, size);
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    const lk_buffer *buffer = lk_buffer_live_at(address);
    LK_VALID(buffer &&
             (attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || lk_buffer_is_host_visible(buffer)));
    return cuPointerGetAttributes(1, &attribute, &data, address);
}

CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute,
                               CUdeviceptr address)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_buffer *buffer = lk_buffer_live_at(address);
    LK_VALID(value && buffer && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    buffer->syncs_transfers = *(const unsigned char *)value;
    return CUDA_SUCCESS;
}

static CUresult check_managed(CUdeviceptr address, size_t bytes)
{
    const lk_buffer *buffer = lk_buffer_live_at(address);
    LK_VALID(buffer && buffer->kind == LK_BUFFER_MANAGED && bytes > 0 &&
             bytes <= buffer->region.address + buffer->region.size - address);
    return CUDA_SUCCESS;
}

static CUresult check_location(CUmemLocation location)
{
    LK_VALID(location.type > CU_MEM_LOCATION_TYPE_INVALID &&
             location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? lk_device_check(location.id)
                                                        : CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation location,
                               unsigned flags, CUstream handle)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_INIT);
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(handle, &stream));
    LK_VALID(flags == 0);
    LK_CHECK(check_managed(address, bytes));
    LK_CHECK(check_location(location));
    lk_buffer_at(address)->prefetched = location;
    return lk_stream_advance(stream);
}

static CUdevice device_at(CUmemLocation location)
{
    if (location.type == CU_MEM_LOCATION_TYPE_INVALID)
        return CU_DEVICE_INVALID;
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

static uint64_t accessor_bit(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? UINT64_C(2) << location.id : 1;
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                        CUmemLocation location)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    LK_CHECK(check_managed(address, bytes));
    if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY)
        LK_CHECK(check_location(location));
    lk_buffer *buffer = lk_buffer_at(address);
    if (advice <= CU_MEM_ADVISE_UNSET_READ_MOSTLY)
        buffer->read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
    else if (advice <= CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION)
        buffer->preferred =
            advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION ? location : (CUmemLocation){0};
    else if (advice == CU_MEM_ADVISE_SET_ACCESSED_BY)
        buffer->accessors |= accessor_bit(location);
    else
        buffer->accessors &= ~accessor_bit(location);
    return CUDA_SUCCESS;
}

static CUresult list_accessors(const lk_buffer *buffer, CUdevice *devices, size_t size)
{
    LK_VALID(devices && size > 0 && size % sizeof *devices == 0);
    uint64_t left = buffer->accessors;
    for (size_t i = 0; i < size / sizeof *devices; i++, left &= left - 1)
        devices[i] = left ? __builtin_ctzll(left) + CU_DEVICE_CPU : CU_DEVICE_INVALID;
    return CUDA_SUCCESS;
}

CUresult cuMemRangeGetAttribute(void *data, size_t size, CUmem_range_attribute attribute,
                                CUdeviceptr address, size_t bytes)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_CHECK(check_managed(address, bytes));
    const lk_buffer *buffer = lk_buffer_at(address);
    if (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY)
        return list_accessors(buffer, data, size);
    const int answers[] = {
        [CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY] = buffer->read_mostly,
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION] = device_at(buffer->preferred),
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE] = (int)buffer->preferred.type,
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID] = buffer->preferred.id,
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION] = device_at(buffer->prefetched),
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE] = (int)buffer->prefetched.type,
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID] = buffer->prefetched.id};
    LK_VALID(data && size == sizeof *answers && attribute > 0 && attribute < LK_COUNT(answers));
    memcpy(data, &answers[attribute], size);
    return CUDA_SUCCESS;
}

CUresult cuMemRangeGetAttributes(void **data, size_t *sizes, CUmem_range_attribute *attributes,
                                 size_t count, CUdeviceptr address, size_t bytes)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    LK_VALID(data && sizes && attributes && count > 0);
    for (size_t i = 0; i < count; i++)
        LK_CHECK(cuMemRangeGetAttribute(data[i], sizes[i], attributes[i], address, bytes));
    return CUDA_SUCCESS;
}

CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t bytes, unsigned flags)
{
    LK_ENTER(LK_CALL_SYNC, LK_NEEDS_INIT);
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(handle, &stream));
    LK_VALID(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
             (flags == CU_MEM_ATTACH_SINGLE && stream != stream->object.context->legacy));
    LK_CHECK(check_managed(address, bytes ? bytes : 1));
    return lk_stream_advance(stream);
}
