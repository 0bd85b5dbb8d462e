#include "driver/state/buffer.h"

#include "driver/host/interposer.h"
#include "driver/state/context.h"
#include "driver/state/fault.h"
#include "driver/state/guard.h"
#include "driver/state/report.h"
#include "trace/lines.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GRANULE = 64 << 10,     /* alignment, and the least gap between buffers */
    MAX_GAP = 64 << 20,     /* the gap grows with the buffer, as the reach of a bad index does */
    SMALL_BYTES = 64 << 10, /* below this, device bytes come from the heap */
};

/* The upper half of an address is no round number, so two ints are seldom taken for one. */
#define ARENA_HINT (UINT64_C(11117) << 32)
#define ARENA_BYTES (UINT64_C(4) << 40)

const char *lk_buffer_kind_name(lk_buffer_kind kind)
{
    static const char *const names[] = {"device",  "stream-ordered", "reserved",   "imported",
                                        "managed", "pinned",         "registered", "pageable"};
    return names[kind];
}

static uint64_t round_up(uint64_t bytes)
{
    return (bytes + GRANULE - 1) / GRANULE * GRANULE;
}

static void *map_pages(uint64_t address, uint64_t bytes, int access, int flags)
{
    void *pages = mmap((void *)(uintptr_t)address, bytes, access,
                       flags | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* Settles for less under a limit on address space. */
static void reserve_arena(void)
{
    for (uint64_t bytes = ARENA_BYTES; !lk_driver.memory.arena.end; bytes /= 2) {
        lk_must(bytes > MAX_GAP);
        const uintptr_t begin = (uintptr_t)map_pages(ARENA_HINT, bytes, PROT_NONE, 0);
        if (!begin)
            continue;
        if (bytes < ARENA_BYTES) {
            bytes /= 2; /* and leaves half for the bytes themselves */
            munmap((void *)(begin + bytes), bytes);
        }
        lk_driver.memory.arena.begin = begin;
        lk_driver.memory.arena.end = begin + bytes;
        lk_driver.memory.arena.next = round_up(begin) + GRANULE;
    }
}

static void forget(lk_buffer *buffer)
{
    lk_memory_remove(&lk_driver.memory.space, &buffer->region);
    free((char *)buffer->region.name);
    free(buffer);
}

static void evict(size_t place)
{
    if (lk_driver.memory.quarantine[place])
        forget(lk_driver.memory.quarantine[place]);
    lk_driver.memory.quarantine[place] = NULL;
}

/* A buffer that overlaps the range; freed ones are forgotten to make room. */
static const lk_region *obstacle(uint64_t begin, uint64_t end)
{
    for (;;) {
        const lk_region *region =
            lk_memory_nearest(&lk_driver.memory.space, begin + (end - begin) / 2);
        if (!region || region->address >= end || region->address + region->size <= begin)
            return NULL;
        if (!lk_buffer_of(region)->retired)
            return region;
        for (size_t place = 0; place < LK_QUARANTINE_SIZE; place++)
            if (lk_driver.memory.quarantine[place] == lk_buffer_of(region)) {
                evict(place);
                break;
            }
    }
}

static uint64_t gap_beside(uint64_t size)
{
    return lk_trace_reach(size);
}

static uint64_t choose_address(uint64_t size, uint64_t alignment)
{
    const uint64_t span = round_up(size) + 2 * gap_beside(size) + alignment;
    reserve_arena();
    for (int wraps = 0; wraps < 2;) {
        if (lk_driver.memory.arena.next + span > lk_driver.memory.arena.end) {
            lk_driver.memory.arena.next = round_up(lk_driver.memory.arena.begin) + GRANULE;
            wraps++;
            continue;
        }
        const uint64_t address = lk_driver.memory.arena.next;
        const lk_region *taken = obstacle(address, address + span);
        lk_driver.memory.arena.next =
            taken ? round_up(taken->address + taken->size) + GRANULE : address + span;
        if (!taken)
            return address + gap_beside(size) +
                   (alignment ? -(address + gap_beside(size)) % alignment : 0);
    }
    return 0;
}

bool lk_arena_holds(uint64_t address)
{
    return address >= lk_driver.memory.arena.begin && address < lk_driver.memory.arena.end;
}

lk_buffer *lk_buffer_near(uint64_t address)
{
    if (!lk_arena_holds(address))
        return lk_buffer_at(address);
    const lk_region *region = lk_memory_nearest(&lk_driver.memory.space, address);
    if (!region)
        return NULL;
    const uint64_t gap = gap_beside(region->size);
    return address + gap - region->address < region->size + 2 * gap ? lk_buffer_of(region) : NULL;
}

lk_buffer *lk_buffer_live_at(uint64_t address)
{
    lk_buffer *buffer = lk_buffer_at(address);
    return buffer && !buffer->region.freed ? buffer : NULL;
}

size_t lk_mapping_place(const lk_buffer *buffer, uint64_t address)
{
    size_t place = buffer->mappings.count;
    while (place > 0 &&
           buffer->mappings.items[place - 1].address + buffer->mappings.items[place - 1].size >
               address)
        place--;
    return place;
}

const lk_mapping *lk_mapping_at(const lk_buffer *buffer, uint64_t address)
{
    const size_t place = buffer ? lk_mapping_place(buffer, address) : 0;
    return buffer && place < buffer->mappings.count &&
                   buffer->mappings.items[place].address <= address
               ? &buffer->mappings.items[place]
               : NULL;
}

/* Whether it takes up the device's memory. */
static bool is_on_device(lk_buffer_kind kind)
{
    return kind <= LK_BUFFER_STREAM_ORDERED || kind == LK_BUFFER_MANAGED;
}

static void destroy_object(lk_object *object)
{
    lk_buffer_destroy((lk_buffer *)object);
}

CUresult lk_buffer_reserve(lk_context *context, lk_buffer_kind kind, uint64_t size,
                           uint64_t address, lk_buffer **out)
{
    LK_REQUIRE(size <= lk_driver.settings.device_memory ||
                   (!is_on_device(kind) && size < ARENA_BYTES / 4),
               CUDA_ERROR_OUT_OF_MEMORY);
    if (kind == LK_BUFFER_REGISTERED)
        LK_REQUIRE(!obstacle(address, address + size), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    else
        address = address < ARENA_BYTES ? choose_address(size, address) : 0;
    LK_REQUIRE(address, CUDA_ERROR_OUT_OF_MEMORY);

    lk_buffer *buffer = lk_object_create(LK_BUFFER, sizeof *buffer, context, destroy_object);
    buffer->kind = kind;
    buffer->device = context ? context->device : 0;
    buffer->serial = ++lk_driver.memory.last_serial;
    buffer->region =
        (lk_region){.address = address,
                    .size = size,
                    .freed = true,
                    .host_visible = kind >= LK_BUFFER_MANAGED,
                    .written_unseen = kind == LK_BUFFER_RESERVED || kind == LK_BUFFER_IMPORTED};
    buffer->region.name = strdup("a new buffer");
    lk_must(buffer->region.name && lk_memory_insert(&lk_driver.memory.space, &buffer->region));
    lk_faults_catch();
    *out = buffer;
    return CUDA_SUCCESS;
}

void lk_device_charge(CUdevice device, uint64_t size, bool taken)
{
    lk_driver.memory.bytes_used[device] += taken ? size : -size;
    if (taken)
        lk_driver.counts->live_bytes += size;
    else /* what lived before a reset was not counted */
        lk_driver.counts->live_bytes -=
            size < lk_driver.counts->live_bytes ? size : lk_driver.counts->live_bytes;
    if (lk_driver.counts->peak_bytes < lk_driver.counts->live_bytes)
        lk_driver.counts->peak_bytes = lk_driver.counts->live_bytes;
}

static void count_bytes(const lk_buffer *buffer, bool taken)
{
    const uint64_t size = buffer->region.size;
    if (buffer->symbol)
        lk_driver.memory.bytes_used[buffer->device] += taken ? size : -size;
    else if (is_on_device(buffer->kind))
        lk_device_charge(buffer->device, size, taken);
}

/* No protection can cover the rest of a buffer's last page, so it holds a pattern. */
enum { MARGIN_PATTERN = 0xa5 };

static uint64_t margin_bytes(const lk_buffer *buffer)
{
    const bool ours = buffer->kind == LK_BUFFER_MANAGED || buffer->kind == LK_BUFFER_PINNED;
    return ours ? -buffer->region.size % (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

static void check_margin(const lk_buffer *buffer)
{
    const lk_region *region = &buffer->region;
    const uint64_t end = region->size + margin_bytes(buffer);
    uint64_t at = region->size;
    while (at < end && region->data[at] == MARGIN_PATTERN)
        at++;
    if (at < end)
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, region->name,
                   "host code wrote %s (%" PRIu64 " bytes) at offset %" PRIu64
                   ", but that is outside it",
                   region->name, region->size, at);
}

/* Huge pages are quicker to touch for the first time, and to walk down by columns. A larger buffer
 * is likely to be a pool, of which little may be used. */
static void *map_device_bytes(uint64_t bytes)
{
    enum { MOST_HUGE_BYTES = 512 << 20 };
    void *pages = map_pages(0, bytes, PROT_READ | PROT_WRITE, 0);
    if (pages && bytes <= MOST_HUGE_BYTES && !lk_driver.settings.no_exec)
        (void)madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

CUresult lk_buffer_map(lk_buffer *buffer)
{
    lk_region *region = &buffer->region;
    const int access = PROT_READ | PROT_WRITE;
    LK_REQUIRE(!is_on_device(buffer->kind) ||
                   lk_driver.memory.bytes_used[buffer->device] + region->size <=
                       lk_driver.settings.device_memory,
               CUDA_ERROR_OUT_OF_MEMORY);
    if (buffer->kind == LK_BUFFER_REGISTERED)
        region->data = (void *)(uintptr_t)region->address;
    else if (buffer->share.header)
        region->data = buffer->share.bytes;
    else if (lk_buffer_is_host_visible(buffer))
        region->data = map_pages(region->address, region->size, access, MAP_FIXED);
    else if (region->size < SMALL_BYTES)
        region->data = lk_zeroed(region->size);
    else
        region->data = map_device_bytes(region->size);
    if (!region->data) {
        lk_cannot_judge("the host cannot map %" PRIu64 " bytes for %s, which the device would have "
                        "had; use a smaller case",
                        region->size, lk_call.name);
        return lk_refuse(CUDA_ERROR_OUT_OF_MEMORY);
    }
    memset(region->data + region->size, MARGIN_PATTERN, margin_bytes(buffer));
    region->freed = false;
    buffer->freed_by = NULL;
    count_bytes(buffer, true);
    return CUDA_SUCCESS;
}

static void release_bytes(lk_buffer *buffer)
{
    const lk_region *region = &buffer->region;
    if (buffer->share.header)
        lk_share_close(&buffer->share);
    else if (!lk_buffer_is_host_visible(buffer) && region->size < SMALL_BYTES)
        free(region->data);
    else if (!lk_buffer_is_host_visible(buffer))
        munmap(region->data, region->size);
    else if (buffer->kind != LK_BUFFER_REGISTERED)
        map_pages(region->address, region->size, PROT_NONE, MAP_FIXED);
}

void lk_buffer_round_up_bits(lk_buffer *buffer)
{
    lk_region *region = &buffer->region;
    if (lk_byte_set_is_empty(&region->written_bits))
        return;
    for (uint64_t at = 0;
         (at = lk_byte_set_next(&region->written_bits, 8 * at, true) / 8) < region->size; at++)
        lk_must(lk_byte_set_add(&region->written, at, 1));
    lk_byte_set_clear(&region->written_bits);
}

CUresult lk_buffer_share(lk_buffer *buffer)
{
    lk_region *region = &buffer->region;
    lk_share share;
    LK_CHECK(lk_share_create(region->size, &share));
    lk_poison_fresh(share.bytes, region->size);
    lk_buffer_round_up_bits(buffer);
    for (uint64_t at = lk_byte_set_next(&region->written, 0, true); at < region->size;) {
        const uint64_t end = lk_byte_set_next(&region->written, at, false);
        memcpy(share.bytes + at, region->data + at, end - at);
        at = lk_byte_set_next(&region->written, end, true);
    }
    release_bytes(buffer);
    buffer->share = share;
    region->data = share.bytes;
    region->written_unseen = true;
    return CUDA_SUCCESS;
}

CUresult lk_buffer_import(lk_context *context, lk_share *share, lk_buffer **out)
{
    const CUresult result =
        share->size ? lk_buffer_reserve(context, LK_BUFFER_IMPORTED, share->size, 0, out)
                    : lk_refuse(CUDA_ERROR_INVALID_VALUE);
    if (result != CUDA_SUCCESS) {
        lk_share_close(share);
        return result;
    }
    (*out)->share = *share;
    return lk_buffer_map(*out);
}

void lk_buffer_drop_mirror(lk_buffer *buffer)
{
    if (buffer->mirror)
        munmap(buffer->mirror, buffer->region.size);
    buffer->mirror = NULL;
    lk_byte_set_clear(&buffer->unmirrored);
}

static void forget_flags(lk_flags *flags)
{
    lk_byte_set_clear(&flags->peeked);
    lk_byte_set_clear(&flags->polled);
    lk_vclock_free(&flags->released);
    free(flags->before);
    free(flags->peek);
    *flags = (lk_flags){0};
}

void lk_buffer_unmap(lk_buffer *buffer, const char *call)
{
    lk_region *region = &buffer->region;
    if (region->freed)
        return;
    if (region->host_visible)
        lk_guard_forget(buffer);
    check_margin(buffer);
    release_bytes(buffer);
    lk_buffer_drop_mirror(buffer);
    forget_flags(&buffer->flags_for_host);
    LK_LIST_FREE(buffer->mappings);
    region->data = NULL;
    region->freed = true;
    buffer->freed_by = call;
    lk_object_owe(&buffer->object, false);
    lk_byte_set_clear(&region->written);
    lk_byte_set_clear(&region->written_bits);
    lk_accesses_clear(&buffer->history);
    lk_blocks_clear(&buffer->blocks);
    count_bytes(buffer, false);
}

CUresult lk_buffer_create(lk_context *context, lk_buffer_kind kind, uint64_t size, uint64_t address,
                          lk_buffer **out)
{
    LK_CHECK(lk_buffer_reserve(context, kind, size, address, out));
    const CUresult result = lk_buffer_map(*out);
    if (result != CUDA_SUCCESS) {
        lk_object_retire(&(*out)->object);
        forget(*out);
        *out = NULL;
    }
    return result;
}

static void rename_buffer(lk_buffer *buffer, const lk_text *name)
{
    lk_must(!name->failed);
    free((char *)buffer->region.name);
    buffer->region.name = name->data;
}

void lk_buffer_hand_over(lk_buffer *buffer)
{
    lk_object_hand_over(&buffer->object);
    lk_text name = {0};
    lk_text_printf(&name, "buffer %u", buffer->object.number);
    rename_buffer(buffer, &name);
}

void lk_buffer_name_symbol(lk_buffer *buffer, const char *symbol)
{
    buffer->symbol = lk_intern(symbol);
    buffer->object.number = LK_MOCK_FIRST_SYMBOL + lk_driver.memory.symbols++;
    lk_text name = {0};
    lk_text_printf(&name, "variable %s", symbol);
    rename_buffer(buffer, &name);
}

void lk_buffer_label(lk_buffer *buffer, const char *label)
{
    if (buffer->symbol)
        return;
    buffer->object.label = lk_intern(label);
    lk_text name = {0};
    lk_text_printf(&name, "buffer %u \"%s\"", buffer->object.number, label);
    rename_buffer(buffer, &name);
}

void lk_buffer_destroy(lk_buffer *buffer)
{
    lk_buffer_unmap(buffer, lk_call.name);
    if (buffer->holders > 0)
        return;
    lk_object_retire(&buffer->object);
    if (buffer->kind == LK_BUFFER_REGISTERED) { /* the addresses are the program's again */
        lk_driver.guard.adopted--;
        forget(buffer);
        return;
    }
    const size_t place = lk_driver.memory.quarantined++ % LK_QUARANTINE_SIZE;
    evict(place);
    lk_driver.memory.quarantine[place] = buffer;
    buffer->retired = true;
}

void lk_buffer_let_go(lk_buffer *buffer)
{
    if (--buffer->holders == 0 && buffer->region.freed)
        lk_buffer_destroy(buffer);
}

CUresult lk_buffer_to_free(uint64_t address, unsigned kinds, lk_buffer **out)
{
    lk_buffer *buffer = lk_buffer_at(address);
    if (buffer && buffer->freed_by)
        lk_finding(LK_FINDING_DOUBLE_FREE, lk_call.name,
                   "%s frees %s (%" PRIu64 " bytes), which %s has already freed", lk_call.name,
                   buffer->region.name, buffer->region.size, buffer->freed_by);
    else if (!buffer && lk_arena_holds(address) && address % GRANULE == 0 &&
             lk_driver.memory.quarantined > LK_QUARANTINE_SIZE)
        lk_finding(LK_FINDING_DOUBLE_FREE, lk_call.name, "%s frees memory that was freed long ago",
                   lk_call.name);
    LK_VALID(buffer && !buffer->region.freed && !buffer->freed_by &&
             buffer->region.address == address && !buffer->symbol && kinds & 1U << buffer->kind);
    *out = buffer;
    return CUDA_SUCCESS;
}

void lk_buffers_reset(void)
{
    for (lk_buffer *each = lk_object_first(LK_BUFFER), *next; each; each = next) {
        next = lk_object_next(each);
        each->missed_launch = NULL;
        if (!each->pool)
            continue;
        each->object.destroy = destroy_object; /* nobody need free it after its context now */
        if (!each->object.context->active)
            lk_buffer_destroy(each);
    }
    for (size_t place = 0; place < LK_QUARANTINE_SIZE; place++)
        evict(place);
}

uint64_t lk_device_bytes_used(CUdevice device)
{
    return lk_driver.memory.bytes_used[device];
}
