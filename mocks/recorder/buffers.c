#include "recorder/buffers.h"

#include "recorder/contexts.h"

#include <execinfo.h>
#include <sys/mman.h>

enum { LARGE_HOST_BYTES = 64 << 20, SPARE_BYTES = 8 };

lk_memory lk_gpu_memory;
uint64_t lk_known_bytes;

void *lk_gpu_pages(uint64_t bytes)
{
    void *pages = mmap(NULL, bytes + SPARE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    lk_must(pages != MAP_FAILED);
    return pages;
}

unsigned lk_gpu_buffer_next_number(void)
{
    static unsigned last;
    return ++last;
}

void lk_gpu_buffer_free(lk_gpu_buffer *buffer)
{
    void *const copies[] = {buffer->region.data, buffer->known, buffer->stores};
    for (size_t i = 0; i < LK_COUNT(copies); i++)
        if (copies[i])
            munmap(copies[i], buffer->region.size + SPARE_BYTES);
    free(buffer->known_digests);
    lk_byte_set_clear(&buffer->region.written);
    lk_byte_set_clear(&buffer->mapped);
    lk_known_bytes -= buffer->known_bytes;
    buffer->known_bytes = 0;
    buffer->region.data = buffer->known = NULL;
    buffer->known_digests = buffer->digests = NULL;
    buffer->stores = NULL;
    buffer->region.freed = true;
}

static void make_room(uint64_t address, uint64_t size)
{
    for (;;) {
        lk_region *old = lk_memory_nearest(&lk_gpu_memory, address + size / 2);
        if (!old || old->address >= address + size || old->address + old->size <= address)
            old = lk_memory_find(&lk_gpu_memory, address)
                      ?: lk_memory_find(&lk_gpu_memory, address + size - 1);
        if (!old)
            return;
        lk_memory_remove(&lk_gpu_memory, old);
        lk_gpu_buffer_free(lk_gpu_buffer_of(old));
        free((void *)old->name);
        free(lk_gpu_buffer_of(old)->symbol);
        free(old);
    }
}

lk_gpu_buffer *lk_gpu_buffer_add(lk_memory_kind kind, uint64_t address, uint64_t size,
                                 unsigned number, const char *symbol)
{
    make_room(address, size);
    lk_text name = {0};
    if (symbol)
        lk_text_printf(&name, "variable %s", symbol);
    else
        lk_text_printf(&name, "buffer %u", number);
    lk_gpu_buffer *buffer = lk_zeroed(sizeof *buffer);
    *buffer = (lk_gpu_buffer){.region = {.address = address, .size = size, .name = name.data},
                              .kind = kind,
                              .number = number,
                              .symbol = symbol ? lk_duplicate(symbol, strlen(symbol) + 1) : NULL,
                              .context = lk_current_context(),
                              .d_bytes = address,
                              .is_shared = kind == LK_MEMORY_IMPORTED};
    if (lk_recorder.asked.parity) {
        buffer->region.data = lk_gpu_pages(size);
        backtrace(buffer->frames, LK_COUNT(buffer->frames));
    }
    lk_must(!name.failed && lk_memory_insert(&lk_gpu_memory, &buffer->region));
    return buffer;
}

lk_gpu_buffer *lk_gpu_variable(uint64_t address, uint64_t size, const char *name, bool managed)
{
    lk_gpu_buffer *known = lk_gpu_buffer_at(address);
    if (known && known->symbol && known->region.address == address &&
        strcmp(known->symbol, name) == 0)
        return known;
    return lk_gpu_buffer_add(managed ? LK_MEMORY_MANAGED : LK_MEMORY_DEVICE, address,
                             size ? size : 1, LK_MOCK_FIRST_SYMBOL, name);
}

/* A pool's memory, and reserved addresses, outlive the context. */
void lk_gpu_buffers_forget(CUcontext context)
{
    for (size_t i = 0; i < lk_gpu_memory.count; i++) {
        lk_gpu_buffer *buffer = lk_gpu_buffer_of(lk_gpu_memory.regions[i]);
        if (buffer->context != context)
            continue;
        buffer->context = NULL;
        if (buffer->kind != LK_MEMORY_STREAM_ORDERED && buffer->kind != LK_MEMORY_RESERVED)
            lk_gpu_buffer_free(buffer);
    }
}

lk_gpu_buffer *lk_gpu_buffer_at(uint64_t address)
{
    lk_region *region = lk_memory_find(&lk_gpu_memory, address);
    return region && !region->freed ? lk_gpu_buffer_of(region) : NULL;
}

/* The host's own memory may lie right beside the GPU's, whose addresses have no pages there. */
static bool is_beside(const lk_gpu_buffer *buffer, uint64_t address)
{
    const lk_region *region = &buffer->region;
    const uint64_t reach = lk_trace_reach(region->size);
    unsigned char is_resident;
    if (buffer->kind == LK_MEMORY_REGISTERED || region->freed ||
        address + reach - region->address >= region->size + 2 * reach)
        return false;
    return address - region->address == region->size ||
           mincore((void *)(uintptr_t)(address & -(uint64_t)LK_PAGE_BYTES), 1, &is_resident) != 0 ||
           !(is_resident & 1) || buffer->kind >= LK_MEMORY_MANAGED;
}

lk_trace_place lk_gpu_place(uint64_t address)
{
    const lk_gpu_buffer *buffer = lk_gpu_buffer_of(lk_memory_nearest(&lk_gpu_memory, address));
    if (!buffer)
        return (lk_trace_place){0};
    const uint64_t offset = address - buffer->region.address;
    if (offset < buffer->region.size ? buffer->region.freed && buffer->kind >= LK_MEMORY_MANAGED
                                     : !is_beside(buffer, address))
        return (lk_trace_place){0};
    return (lk_trace_place){buffer->number, buffer->symbol, (int64_t)offset};
}

void lk_gpu_buffer_trace(const lk_gpu_buffer *buffer, bool allocated, int stream)
{
    static const char *const kinds[] = {"device",  "stream-ordered", "reserved",  "imported",
                                        "managed", "pinned",         "registered"};
    if (!buffer->number)
        return;
    lk_line_memory(&lk_recorder.line, buffer->number, allocated ? kinds[buffer->kind] : NULL,
                   buffer->region.size, stream);
    lk_recorder_end_line();
}

static bool is_passed(const lk_region *region, const unsigned char *params, size_t bytes)
{
    uint64_t word = 0;
    for (size_t at = 0; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, params + at, sizeof word);
        if (word - region->address < region->size)
            return true;
    }
    return false;
}

const lk_gpu_buffers *lk_watched_buffers(const unsigned char *params, size_t bytes)
{
    static lk_gpu_buffers watched;
    watched.count = 0;
    for (size_t i = 0; i < lk_gpu_memory.count; i++) {
        lk_gpu_buffer *buffer = lk_gpu_buffer_of(lk_gpu_memory.regions[i]);
        const bool is_costly =
            buffer->kind == LK_MEMORY_REGISTERED ||
            (buffer->kind == LK_MEMORY_PINNED && buffer->region.size > LARGE_HOST_BYTES);
        if (buffer->number && !buffer->region.freed && !buffer->is_private &&
            (!is_costly || is_passed(&buffer->region, params, bytes)))
            LK_PUSH(watched, buffer);
    }
    return &watched;
}
