/* Addresses and physical memory that the program joins itself. A range of addresses is one buffer,
 * whose blocks are the mappings that a device may access. */
#include "driver/api/enter.h"
#include "driver/host/interposer.h"
#include "driver/state/device.h"
#include "driver/work/access.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GRANULARITY = 2 << 20 };

typedef struct lk_allocation {
    lk_object object;
    CUmemAllocationProp properties;
    lk_share share;
    uint64_t charged; /* bytes of the device; none if it was imported */
    unsigned references, mappings;
} allocation;

static bool is_granular(uint64_t value)
{
    return value % GRANULARITY == 0;
}

static CUresult check_properties(const CUmemAllocationProp *properties)
{
    LK_VALID(properties && properties->type != CU_MEM_ALLOCATION_TYPE_INVALID &&
             properties->location.type != CU_MEM_LOCATION_TYPE_INVALID);
    if (properties->type != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return lk_refuse_unsupported("host or managed memory");
    return lk_device_check(properties->location.id);
}

CUresult cuMemGetAllocationGranularity(size_t *out, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(out && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    *out = GRANULARITY;
    return CUDA_SUCCESS;
}

/* A wish for an address is a hint, which the driver need not follow. */
CUresult cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID(out && size && is_granular(size) && is_granular(wish) &&
             !(alignment & (alignment - 1)) && flags == 0);
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_buffer_create(NULL, LK_BUFFER_RESERVED, size,
                              alignment > GRANULARITY ? alignment : GRANULARITY, &buffer));
    lk_buffer_hand_over(buffer);
    lk_blocks_begin_pool(&buffer->blocks, (lk_range){0, size, NULL}, true);
    lk_record_memory(LK_OP_ALLOC, lk_record_reserve(), LK_MOCK_NO_STREAM, buffer);
    *out = buffer->region.address;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_buffer_to_free(address, 1U << LK_BUFFER_RESERVED, &buffer));
    LK_VALID(size == buffer->region.size && buffer->mappings.count == 0);
    lk_record_memory(LK_OP_FREE, lk_record_reserve(), LK_MOCK_NO_STREAM, buffer);
    lk_buffer_destroy(buffer);
    return CUDA_SUCCESS;
}

static CUmemGenericAllocationHandle hand_out(CUmemAllocationProp properties, lk_share share,
                                             uint64_t charged)
{
    allocation *made = lk_object_create(LK_ALLOCATION, sizeof *made, NULL, NULL);
    made->properties = properties;
    made->share = share;
    made->charged = charged;
    made->references = 1;
    lk_device_charge(properties.location.id, charged, true);
    lk_object_entrust(&made->object);
    return (uintptr_t)made->object.handle;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *out, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_INIT);
    LK_VALID(out && size && is_granular(size) && flags == 0);
    LK_CHECK(check_properties(properties));
    LK_REQUIRE(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
               CUDA_ERROR_NOT_SUPPORTED);
    LK_REQUIRE(size <= lk_driver.settings.device_memory &&
                   lk_device_bytes_used(properties->location.id) + size <=
                       lk_driver.settings.device_memory,
               CUDA_ERROR_OUT_OF_MEMORY);
    lk_share share;
    LK_CHECK(lk_share_create(size, &share));
    lk_poison_fresh(share.bytes, size);
    if (!properties->requestedHandleTypes) { /* a process may open only so many files */
        close(share.file);
        share.file = -1;
    }
    *out = hand_out(*properties, share, size);
    return CUDA_SUCCESS;
}

static CUresult find_allocation(CUmemGenericAllocationHandle handle, allocation **out)
{
    *out = lk_object_find((void *)(uintptr_t)handle, LK_ALLOCATION);
    LK_VALID(*out);
    return CUDA_SUCCESS;
}

static void free_if_unused(allocation *memory)
{
    lk_object_owe(&memory->object, memory->references > 0 && memory->object.owed);
    if (memory->references || memory->mappings)
        return;
    lk_device_charge(memory->properties.location.id, memory->charged, false);
    lk_share_close(&memory->share);
    lk_object_free(&memory->object);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    allocation *memory = NULL;
    LK_CHECK(find_allocation(handle, &memory));
    LK_VALID(memory->references > 0);
    memory->references--;
    free_if_unused(memory);
    return CUDA_SUCCESS;
}

static CUresult find_reserved(CUdeviceptr address, size_t size, lk_buffer **out)
{
    *out = lk_buffer_live_at(address);
    LK_VALID(*out && (*out)->kind == LK_BUFFER_RESERVED && size && is_granular(address) &&
             is_granular(size) && size <= (*out)->region.address + (*out)->region.size - address);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_buffer *buffer = NULL;
    allocation *memory = NULL;
    LK_CHECK(find_reserved(address, size, &buffer));
    LK_CHECK(find_allocation(handle, &memory));
    LK_VALID(flags == 0);
    LK_REQUIRE(offset == 0 && size == memory->share.size, CUDA_ERROR_NOT_SUPPORTED);
    const size_t place = lk_mapping_place(buffer, address);
    LK_VALID(place == buffer->mappings.count ||
             buffer->mappings.items[place].address >= address + size);
    unsigned char *bytes = buffer->region.data + (address - buffer->region.address);
    LK_REQUIRE(mremap(memory->share.bytes, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, bytes) == bytes,
               CUDA_ERROR_OUT_OF_MEMORY);
    const lk_mapping mapping = {.address = address,
                                .size = size,
                                .memory = memory,
                                .share = memory->share.file >= 0 ? &memory->share : NULL};
    LK_PUSH(buffer->mappings, mapping);
    lk_mapping *at = buffer->mappings.items + place;
    memmove(at + 1, at, (buffer->mappings.count - 1 - place) * sizeof *at);
    *at = mapping;
    memory->mappings++;
    buffer->device = memory->properties.location.id;
    return CUDA_SUCCESS;
}

/* The mappings from `first` up to `end`, which must make up the range exactly. */
static CUresult find_mappings(CUdeviceptr address, size_t size, lk_buffer **buffer, size_t *first,
                              size_t *end)
{
    LK_CHECK(find_reserved(address, size, buffer));
    uint64_t next = address;
    for (*end = *first = lk_mapping_place(*buffer, address);
         next < address + size && *end < (*buffer)->mappings.count &&
         (*buffer)->mappings.items[*end].address == next;
         ++*end)
        next += (*buffer)->mappings.items[*end].size;
    LK_VALID(next == address + size);
    return CUDA_SUCCESS;
}

/* It does not wait, so work that still uses the range races with it. */
CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_buffer *buffer = NULL;
    size_t first, end;
    LK_CHECK(find_mappings(address, size, &buffer, &first, &end));
    const uint64_t offset = address - buffer->region.address;
    lk_byte_set bytes = {0};
    lk_must(lk_byte_set_add(&bytes, offset, size));
    lk_access_note(
        &(lk_job){.work = &(lk_work){.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .call = lk_call.name},
                  .clock = &lk_host_clock,
                  .stream = LK_MOCK_NO_STREAM,
                  .operation = lk_driver.record.reserved},
        buffer, LK_WRITES, &bytes);
    lk_must(mmap(buffer->region.data + offset, size, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    while (end-- > first) {
        const lk_mapping mapping = buffer->mappings.items[end];
        LK_REMOVE(buffer->mappings, end);
        lk_blocks_end(&buffer->blocks, mapping.address - buffer->region.address);
        mapping.memory->mappings--;
        free_if_unused(mapping.memory);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_buffer *buffer = NULL;
    size_t first, end;
    LK_VALID(access && count);
    LK_CHECK(find_mappings(address, size, &buffer, &first, &end));
    for (size_t i = 0; i < count; i++) {
        if (access[i].location.type != CU_MEM_LOCATION_TYPE_DEVICE)
            return lk_refuse_unsupported("access from the host");
        LK_CHECK(lk_device_check(access[i].location.id));
    }
    for (lk_mapping *each = buffer->mappings.items + first; first < end; first++, each++) {
        for (size_t i = 0; i < count; i++)
            each->access[access[i].location.id] = (unsigned char)access[i].flags;
        const uint64_t offset = each->address - buffer->region.address;
        lk_blocks_end(&buffer->blocks, offset);
        if (memcmp(each->access, (unsigned char[LK_MAX_DEVICES]){0}, sizeof each->access) != 0)
            lk_blocks_begin(&buffer->blocks, (lk_range){offset, each->size, NULL});
    }
    return CUDA_SUCCESS;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    const lk_mapping *mapping = lk_mapping_at(lk_buffer_live_at(address), address);
    LK_VALID(flags && location && mapping);
    const bool is_device = location->type == CU_MEM_LOCATION_TYPE_DEVICE;
    if (is_device)
        LK_CHECK(lk_device_check(location->id));
    *flags = is_device ? mapping->access[location->id] : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

/* MPI asks this of every pointer, to learn what it is. */
CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *out, void *pointer)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    const lk_mapping *mapping =
        lk_mapping_at(lk_buffer_live_at((uintptr_t)pointer), (uintptr_t)pointer);
    LK_VALID(out && mapping);
    mapping->memory->references++;
    *out = (uintptr_t)mapping->memory->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *out,
                                                CUmemGenericAllocationHandle handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    allocation *memory = NULL;
    LK_VALID(out);
    LK_CHECK(find_allocation(handle, &memory));
    *out = memory->properties;
    return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *out, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    allocation *memory = NULL;
    LK_CHECK(find_allocation(handle, &memory));
    LK_VALID(out && flags == 0 && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
             memory->share.file >= 0);
    *(int *)out = fcntl(memory->share.file, F_DUPFD_CLOEXEC, 0);
    LK_REQUIRE(*(int *)out >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *out, void *file,
                                        CUmemAllocationHandleType type)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID(out && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    lk_share share;
    LK_CHECK(lk_share_open_file((int)(intptr_t)file, &share));
    *out = hand_out((CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .requestedHandleTypes = type,
                                          .location.type = CU_MEM_LOCATION_TYPE_DEVICE},
                    share, 0);
    return CUDA_SUCCESS;
}
