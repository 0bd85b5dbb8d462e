#include "driver/state/guard.h"

#include "driver/state/edges.h"
#include "driver/state/fault.h"
#include "driver/state/report.h"

#include <limits.h>
#include <sys/mman.h>

enum { OPEN = PROT_READ | PROT_WRITE };

typedef struct {
    void *buffer;
    uint64_t tick;
} watcher;

/* The buffers that the unfinished work of one lane uses, oldest first. */
struct lk_watchers {
    LK_LIST(watcher) all;
    size_t first;
};

/* A host that uses atomics on a buffer shares it with those of kernels for the whole system, and an
 * atomic load looks like any other. Nor does setting a flag race with the kernel that polls it. */
static bool is_obstacle(const lk_actor *actor, lk_access_mode mode, const void *context)
{
    const lk_buffer *buffer = context;
    if (mode == LK_UPDATES_ATOMICALLY)
        return actor->scope != LK_SCOPE_SYSTEM || !buffer->guard.host_uses_atomics ||
               actor->releases;
    return mode == LK_WRITES || !actor->is_flag;
}

lk_search lk_guard_obstacles(const lk_buffer *buffer, bool host_writes)
{
    return (lk_search){&lk_host_clock, host_writes ? LK_ANY_ACCESS : LK_CHANGES, is_obstacle,
                       buffer};
}

static uint64_t page_of(const lk_buffer *buffer, uint64_t address)
{
    return address / lk_driver.guard.page_bytes -
           buffer->region.address / lk_driver.guard.page_bytes;
}

static uint64_t address_of(const lk_buffer *buffer, uint64_t page)
{
    return (buffer->region.address / lk_driver.guard.page_bytes + page) *
           lk_driver.guard.page_bytes;
}

/* The pages that hold nothing but this buffer. */
static lk_page_run own_pages(const lk_buffer *buffer)
{
    const uint64_t end = buffer->region.address + buffer->region.size;
    const uint64_t slack = lk_driver.guard.page_bytes - 1;
    if (buffer->kind == LK_BUFFER_PAGEABLE || buffer->guard.unwritable)
        return (lk_page_run){0};
    return buffer->guard.shares_edges
               ? (lk_page_run){page_of(buffer, buffer->region.address + slack),
                               page_of(buffer, end), OPEN}
               : (lk_page_run){0, page_of(buffer, end + slack), OPEN};
}

static void protect(const lk_buffer *buffer, uint64_t first, uint64_t end, int access)
{
    const lk_page_run own = own_pages(buffer);
    first = first > own.begin ? first : own.begin;
    end = end < own.end ? end : own.end;
    if (first < end &&
        mprotect((void *)(uintptr_t)address_of(buffer, first),
                 (end - first) * lk_driver.guard.page_bytes, access) != 0 &&
        access != OPEN)
        lk_cannot_judge("the host cannot protect the pages of %s, so host races on it cannot be "
                        "found; use a smaller case",
                        buffer->region.name);
}

/* glibc gives a large block pages of its own, and says so in the two words before it. */
__attribute__((no_sanitize_address)) static bool is_mapped_block(const lk_region *region)
{
    enum { HEADER_BYTES = 16, IS_MAPPED = 2 };
    const uint64_t page = lk_driver.guard.page_bytes;
    if (region->address % page != HEADER_BYTES)
        return false;
    const uint64_t *header = (const uint64_t *)(uintptr_t)(region->address - HEADER_BYTES);
    return header[0] == 0 && header[1] % page == IS_MAPPED &&
           header[1] - IS_MAPPED - HEADER_BYTES - region->size < page;
}

void lk_guard_adopt(lk_buffer *buffer)
{
    const bool said_to_be_writable =
        buffer->kind == LK_BUFFER_REGISTERED && !buffer->region.read_only;
    const bool writable = lk_page_is_writable(address_of(buffer, 0));
    lk_driver.guard.adopted++;
    buffer->guard.unwritable = !writable && !said_to_be_writable;
    buffer->guard.shares_edges = !writable || !is_mapped_block(&buffer->region);
}

lk_buffer *lk_guard_pageable(uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < lk_driver.guard.borrowers.count; i++) {
        lk_buffer *each = lk_driver.guard.borrowers.items[i];
        if (each->kind == LK_BUFFER_PAGEABLE && each->region.address == address &&
            each->region.size == size)
            return each;
    }
    if (lk_driver.guard.borrowers.count >= LK_MAX_BORROWED)
        return NULL;
    lk_buffer *buffer = lk_object_create(LK_BUFFER, sizeof *buffer, NULL, NULL);
    buffer->kind = LK_BUFFER_PAGEABLE;
    buffer->region = (lk_region){.address = address,
                                 .size = size,
                                 .data = (unsigned char *)(uintptr_t)address,
                                 .name = "pageable memory",
                                 .host_visible = true};
    buffer->guard.shares_edges = true;
    lk_driver.guard.adopted++;
    lk_guard_review(buffer);
    return buffer;
}

static void mark_dirty(lk_buffer *buffer)
{
    if (!buffer->guard.dirty)
        LK_PUSH(lk_driver.guard.dirty, buffer->object.handle);
    buffer->guard.dirty = true;
}

static void set_borrows(lk_buffer *buffer, bool borrows)
{
    if (buffer->guard.borrows == borrows)
        return;
    buffer->guard.borrows = borrows;
    if (borrows)
        LK_PUSH(lk_driver.guard.borrowers, buffer);
    for (size_t i = lk_driver.guard.borrowers.count; !borrows && i-- > 0;)
        if (lk_driver.guard.borrowers.items[i] == buffer)
            LK_REMOVE(lk_driver.guard.borrowers, i);
}

static void add_pages(const lk_buffer *buffer, lk_byte_set *pages, const lk_byte_set *bytes)
{
    const uint64_t base = buffer->region.address;
    for (uint64_t at = lk_byte_set_next(bytes, 0, true); at < LK_BYTE_SET_LIMIT;) {
        const uint64_t first = page_of(buffer, base + at);
        const uint64_t end = page_of(buffer, base + lk_byte_set_next(bytes, at, false) - 1) + 1;
        lk_must(lk_byte_set_add(pages, first, end - first));
        at = lk_byte_set_next(bytes, address_of(buffer, end) - base, true);
    }
}

void lk_guard_watch(lk_buffer *buffer, lk_moment moment, lk_access_mode mode,
                    const lk_byte_set *bytes)
{
    lk_guard_state *guard = &buffer->guard;
    add_pages(buffer, mode == LK_READS ? &guard->read : &guard->changed, bytes);
    mark_dirty(buffer);
    set_borrows(buffer, guard->shares_edges && !guard->unwritable);
    guard->stale |= guard->host_uses_atomics;
    if (guard->last_noted.tick == moment.tick)
        return;
    guard->last_noted = moment;
    while (lk_driver.guard.watchers.count <= moment.lane)
        LK_PUSH(lk_driver.guard.watchers, (struct lk_watchers){0});
    LK_PUSH(lk_driver.guard.watchers.items[moment.lane].all,
            (watcher){buffer->object.handle, moment.tick});
}

void lk_guard_review(lk_buffer *buffer)
{
    buffer->guard.stale = true;
    mark_dirty(buffer);
}

/* Where many lanes share a buffer, only the pages of this one need another look. */
static void review_pages_of(lk_buffer *buffer, size_t lane)
{
    const lk_extent extent = lk_accesses_extent(&buffer->history, lane);
    const uint64_t base = buffer->region.address;
    const uint64_t first = page_of(buffer, base + extent.begin);
    const uint64_t pages = page_of(buffer, base + extent.end) + 1 - first;
    if (!extent.end || pages > buffer->history.tracks.count || buffer->guard.dirty) {
        lk_guard_review(buffer);
        return;
    }
    mark_dirty(buffer);
    for (uint64_t page = first; page < first + pages; page++) {
        const uint64_t begin = page ? address_of(buffer, page) - base : 0;
        lk_byte_set bytes = {0};
        lk_must(lk_byte_set_add(&bytes, begin, address_of(buffer, page + 1) - base - begin));
        for (int changes = 0; changes < 2; changes++) {
            lk_search search = lk_guard_obstacles(buffer, true);
            lk_conflict found;
            search.modes = changes ? LK_CHANGES : LK_READS;
            if (!lk_accesses_find(&buffer->history, search, &bytes, &found))
                lk_must(lk_byte_set_remove(changes ? &buffer->guard.changed : &buffer->guard.read,
                                           page, 1));
        }
        lk_byte_set_clear(&bytes);
    }
}

void lk_guard_review_lane(size_t lane)
{
    if (lane >= lk_driver.guard.watchers.count)
        return;
    struct lk_watchers *list = &lk_driver.guard.watchers.items[lane];
    for (; list->first < list->all.count &&
           lk_vclock_covers(&lk_host_clock, (lk_moment){lane, list->all.items[list->first].tick});
         list->first++) {
        lk_buffer *buffer = lk_object_peek(list->all.items[list->first].buffer, LK_BUFFER);
        if (buffer)
            review_pages_of(buffer, lane);
    }
    if (list->first > list->all.count / 2) {
        list->all.count -= list->first;
        memmove(list->all.items, list->all.items + list->first, list->all.count * sizeof(watcher));
        list->first = 0;
    }
    lk_driver.guard.steps = 0;
}

void lk_guard_watch_holes(lk_buffer *buffer)
{
    lk_byte_set_clear(&buffer->guard.watched);
    add_pages(buffer, &buffer->guard.watched, &buffer->guard.holes);
    mark_dirty(buffer);
}

void lk_guard_reserve(lk_buffer *buffer, uint64_t address, uint64_t size)
{
    const uint64_t first = page_of(buffer, address);
    lk_must(lk_byte_set_add(&buffer->guard.reserved, first,
                            page_of(buffer, address + size - 1) + 1 - first));
    buffer->guard.reservations++;
    mark_dirty(buffer);
}

void lk_guard_unreserve(lk_buffer *buffer)
{
    if (--buffer->guard.reservations == 0)
        lk_byte_set_clear(&buffer->guard.reserved);
    mark_dirty(buffer);
}

static bool has_page_in(const lk_byte_set *pages, uint64_t first, uint64_t last)
{
    return lk_byte_set_find(pages, first, last + 1, true) <= last;
}

bool lk_guard_is_reserved(const lk_buffer *buffer, uint64_t address, uint64_t size)
{
    return !buffer->guard.waived && has_page_in(&buffer->guard.reserved, page_of(buffer, address),
                                                page_of(buffer, address + size - 1));
}

void lk_guard_waive(lk_buffer *buffer)
{
    buffer->guard.waived = true;
    LK_PUSH(lk_driver.guard.waived, buffer->object.handle);
    mark_dirty(buffer);
}

void lk_guard_end_waivers(void)
{
    while (lk_driver.guard.waived.count > 0) {
        lk_buffer *buffer =
            lk_object_peek(lk_driver.guard.waived.items[--lk_driver.guard.waived.count], LK_BUFFER);
        if (buffer) {
            buffer->guard.waived = false;
            mark_dirty(buffer);
        }
    }
}

static void open_pages(lk_buffer *buffer)
{
    if (!buffer->guard.closed)
        return;
    protect(buffer, 0, UINT64_MAX, OPEN);
    buffer->guard.closed = false;
}

static void check_edges(lk_buffer *buffer)
{
    if (!buffer->guard.edges)
        return;
    lk_edges_check(buffer, lk_guard_obstacles(buffer, true));
    mark_dirty(buffer);
}

void lk_guard_check_edges(void)
{
    for (size_t i = 0; i < lk_driver.guard.borrowers.count && i < LK_MAX_BORROWED; i++)
        check_edges(lk_driver.guard.borrowers.items[i]);
}

static void keep_edges(lk_buffer *buffer)
{
    const lk_page_run own = own_pages(buffer);
    const uint64_t base = buffer->region.address, size = buffer->region.size;
    if (!buffer->guard.borrows || buffer->kind != LK_BUFFER_REGISTERED)
        lk_edges_forget(buffer);
    else if (own.begin < own.end)
        lk_edges_keep(buffer, address_of(buffer, own.begin) - base,
                      address_of(buffer, own.end) - base);
    else
        lk_edges_keep(buffer, size, size);
}

void lk_guard_lift(lk_buffer *buffer)
{
    check_edges(buffer);
    if (buffer->guard.closed)
        mark_dirty(buffer);
    open_pages(buffer);
}

void lk_guard_hold(lk_buffer *buffer, bool held)
{
    buffer->guard.holds += held ? 1 : UINT_MAX;
    open_pages(buffer);
    mark_dirty(buffer);
}

static int access_to(const lk_buffer *buffer, uint64_t page)
{
    if (has_page_in(&buffer->guard.changed, page, page) ||
        has_page_in(&buffer->guard.watched, page, page) ||
        (!buffer->guard.waived && has_page_in(&buffer->guard.reserved, page, page)))
        return PROT_NONE;
    return has_page_in(&buffer->guard.read, page, page) ? PROT_READ : OPEN;
}

void lk_guard_open_page(const lk_buffer *buffer, uint64_t address, bool open)
{
    const uint64_t page = page_of(buffer, address);
    if (buffer->guard.closed)
        protect(buffer, page, page + 1, open ? OPEN : access_to(buffer, page));
}

void lk_guard_give_up(lk_buffer *buffer)
{
    lk_byte_set_clear(&buffer->guard.read);
    lk_byte_set_clear(&buffer->guard.changed);
    lk_byte_set_clear(&buffer->guard.watched);
    lk_byte_set_clear(&buffer->guard.holes);
    lk_edges_forget(buffer);
    open_pages(buffer);
    mark_dirty(buffer);
}

static void close_pages(lk_buffer *buffer, const lk_byte_set *pages, int access)
{
    for (uint64_t first = lk_byte_set_next(pages, 0, true); first < LK_BYTE_SET_LIMIT;) {
        const uint64_t end = lk_byte_set_next(pages, first, false);
        buffer->guard.closed = true;
        protect(buffer, first, end, access);
        first = lk_byte_set_next(pages, end, true);
    }
}

static void recount(lk_buffer *buffer, lk_byte_set *pages, unsigned modes)
{
    lk_search search = lk_guard_obstacles(buffer, true);
    lk_byte_set bytes = {0};
    search.modes = modes;
    lk_accesses_collect(&buffer->history, search, &bytes);
    lk_byte_set_clear(pages);
    add_pages(buffer, pages, &bytes);
    lk_byte_set_clear(&bytes);
}

static void settle(lk_buffer *buffer)
{
    lk_guard_state *guard = &buffer->guard;
    if (guard->stale) {
        recount(buffer, &guard->read, LK_READS);
        recount(buffer, &guard->changed, LK_CHANGES);
    }
    guard->dirty = guard->stale = false;
    open_pages(buffer);
    if (guard->holds > 0)
        return;
    if (lk_byte_set_is_empty(&guard->read) && lk_byte_set_is_empty(&guard->changed)) {
        set_borrows(buffer, false);
        if (buffer->kind == LK_BUFFER_PAGEABLE) {
            lk_driver.guard.adopted--;
            lk_accesses_clear(&buffer->history);
            lk_object_free(&buffer->object);
            return;
        }
    }
    keep_edges(buffer);
    close_pages(buffer, &guard->read, PROT_READ);
    close_pages(buffer, &guard->changed, PROT_NONE);
    close_pages(buffer, &guard->watched, PROT_NONE);
    if (!guard->waived)
        close_pages(buffer, &guard->reserved, PROT_NONE);
}

void lk_guard_settle(void)
{
    if (lk_driver.guard.dirty.count == 0)
        return;
    lk_faults_catch();
    for (size_t i = 0; i < lk_driver.guard.dirty.count; i++) {
        lk_buffer *buffer = lk_object_peek(lk_driver.guard.dirty.items[i], LK_BUFFER);
        if (buffer)
            settle(buffer);
    }
    lk_driver.guard.dirty.count = 0;
}

/* The kernel itself writes beside a thread's descriptor, and a handler reads there. */
static bool may_be_borrowed(lk_page_run run)
{
    const uint64_t thread = (uintptr_t)pthread_self();
    const uint64_t page = lk_driver.guard.page_bytes;
    return (thread + page <= run.begin || thread - 2 * page >= run.end) &&
           lk_page_is_writable(run.begin);
}

static size_t list_borrowed(const lk_buffer *buffer, int access, lk_page_run *runs, size_t count)
{
    const lk_page_run own = own_pages(buffer);
    const uint64_t last = page_of(buffer, buffer->region.address + buffer->region.size - 1);
    const lk_byte_set *pages = access == PROT_READ ? &buffer->guard.read : &buffer->guard.changed;
    const lk_page_run parts[] = {{0, own.begin, access},
                                 {own.end > own.begin ? own.end : own.begin, last + 1, access}};
    for (size_t i = 0; i < LK_COUNT(parts) && count < LK_MAX_BORROWED; i++) {
        runs[count] = (lk_page_run){address_of(buffer, parts[i].begin),
                                    address_of(buffer, parts[i].end), access};
        count += parts[i].begin < parts[i].end &&
                 has_page_in(pages, parts[i].begin, parts[i].end - 1) &&
                 may_be_borrowed(runs[count]);
    }
    return count;
}

size_t lk_guard_list_borrowed(lk_page_run runs[LK_MAX_BORROWED])
{
    size_t count = 0;
    const size_t most = lk_driver.queue.length ? 0 : lk_driver.guard.borrowers.count;
    for (int access = PROT_READ; access >= PROT_NONE; access--)
        for (size_t i = 0; i < most && count < LK_MAX_BORROWED; i++)
            count = list_borrowed(lk_driver.guard.borrowers.items[i], access, runs, count);
    return count;
}

void lk_guard_forget(lk_buffer *buffer)
{
    lk_guard_give_up(buffer);
    lk_byte_set_clear(&buffer->guard.reserved);
    set_borrows(buffer, false);
}

void lk_guard_forget_all(void)
{
    for (lk_buffer *each = lk_object_first(LK_BUFFER); each; each = lk_object_next(each))
        if (each->guard.closed || each->guard.borrows)
            lk_guard_forget(each);
}
