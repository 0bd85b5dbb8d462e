/* Device, managed and pinned memory. */
#include "driver/api/enter.h"
#include "driver/host/interposer.h"
#include "driver/state/capture.h"
#include "driver/state/guard.h"
#include "driver/state/record.h"
#include "driver/work/contexts.h"
#include "driver/work/queue.h"

enum { PITCH_ALIGNMENT = 512 };

enum {
    HOST_ALLOC_FLAGS =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED,
    REGISTER_FLAGS = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                     CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY
};

/* `address` is in and out for registered memory. */
static CUresult allocate(lk_buffer_kind kind, uint64_t bytes, unsigned flags, CUdeviceptr *address)
{
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_capture_check_unsafe());
    LK_CHECK(lk_buffer_create(lk_context_current(), kind, bytes,
                              kind == LK_BUFFER_REGISTERED ? *address : 0, &buffer));
    buffer->flags = flags;
    buffer->region.read_only = kind == LK_BUFFER_REGISTERED && flags & CU_MEMHOSTREGISTER_READ_ONLY;
    if (kind == LK_BUFFER_REGISTERED)
        lk_guard_adopt(buffer);
    lk_buffer_hand_over(buffer);
    if ((kind == LK_BUFFER_MANAGED || kind == LK_BUFFER_PINNED) && !lk_driver.settings.no_exec)
        lk_poison_fresh(buffer->region.data, bytes);
    lk_record_memory(LK_OP_ALLOC, lk_record_reserve(), LK_MOCK_NO_STREAM, buffer);
    *address = buffer->region.address;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    const uint64_t used = lk_device_bytes_used(lk_context_current()->device);
    if (free_bytes)
        *free_bytes =
            used < lk_driver.settings.device_memory ? lk_driver.settings.device_memory - used : 0;
    if (total)
        *total = lk_driver.settings.device_memory;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t bytes)
{
    if (out) /* as the driver leaves it after any failure */
        *out = 0;
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    LK_VALID(out && bytes);
    return allocate(LK_BUFFER_DEVICE, bytes, 0, out);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *out, size_t *pitch, size_t width, size_t height,
                            unsigned element)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    LK_VALID(out && pitch && width && height && (element == 4 || element == 8 || element == 16));
    const size_t row = width + -width % PITCH_ALIGNMENT;
    LK_REQUIRE(row && height <= SIZE_MAX / row, CUDA_ERROR_OUT_OF_MEMORY);
    LK_CHECK(allocate(LK_BUFFER_DEVICE, row * height, 0, out));
    *pitch = row;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t bytes, unsigned flags)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    LK_VALID(out && bytes && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    return allocate(LK_BUFFER_MANAGED, bytes, flags, out);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    return lk_memory_release(address, 1U << LK_BUFFER_DEVICE | 1U << LK_BUFFER_STREAM_ORDERED |
                                          1U << LK_BUFFER_MANAGED);
}

CUresult cuMemHostAlloc(void **out, size_t bytes, unsigned flags)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    LK_VALID(out && !(flags & ~(unsigned)HOST_ALLOC_FLAGS));
    CUdeviceptr address = 0;
    if (bytes > 0)
        LK_CHECK(allocate(LK_BUFFER_PINNED, bytes, flags | CU_MEMHOSTALLOC_DEVICEMAP, &address));
    *out = (void *)(uintptr_t)address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **out, size_t bytes)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    return cuMemHostAlloc(out, bytes, 0);
}

CUresult cuMemFreeHost(void *pointer)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    return lk_memory_release((uintptr_t)pointer, 1U << LK_BUFFER_PINNED);
}

CUresult cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    CUdeviceptr address = (uintptr_t)pointer;
    LK_VALID(pointer && bytes && !(flags & ~(unsigned)REGISTER_FLAGS) && !lk_arena_holds(address));
    return allocate(LK_BUFFER_REGISTERED, bytes, flags, &address);
}

CUresult cuMemHostUnregister(void *pointer)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    LK_REQUIRE(lk_buffer_live_at((uintptr_t)pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    return lk_memory_release((uintptr_t)pointer, 1U << LK_BUFFER_REGISTERED);
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *out, void *pointer, unsigned flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    const lk_buffer *buffer = lk_buffer_live_at((uintptr_t)pointer);
    LK_VALID(out && flags == 0 && lk_buffer_is_host_visible(buffer));
    *out = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    const lk_buffer *buffer = lk_buffer_live_at((uintptr_t)pointer);
    LK_VALID(flags && buffer && !lk_buffer_is_on_device(buffer));
    *flags = buffer->flags;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    const lk_buffer *buffer = lk_buffer_live_at(address);
    LK_REQUIRE(buffer, CUDA_ERROR_NOT_FOUND);
    const lk_mapping *mapping = lk_mapping_at(buffer, address);
    LK_REQUIRE(mapping || buffer->kind != LK_BUFFER_RESERVED, CUDA_ERROR_NOT_FOUND);
    if (base)
        *base = mapping ? mapping->address : buffer->region.address;
    if (bytes)
        *bytes = mapping ? mapping->size : buffer->region.size;
    return CUDA_SUCCESS;
}
