#include "driver/state/guard.h"

#include "driver/state/fault.h"
#include "driver/state/report.h"

/* A host that uses atomics on a buffer means to share it with a kernel's, and an atomic load looks
 * like any other. */
unsigned lk_guard_changes_to(const lk_buffer *buffer)
{
    return buffer->host_uses_atomics ? LK_WRITES : LK_WRITES | LK_UPDATES_ATOMICALLY;
}

/* Registered memory shares its first and last page with whatever lies beside it. */
bool lk_guard_protect(const lk_buffer *buffer, uint64_t begin, uint64_t end, int access)
{
    const lk_region *region = &buffer->region;
    begin -= begin % lk_driver.guard.page_bytes;
    end += -end % lk_driver.guard.page_bytes;
    if (buffer->kind == LK_BUFFER_REGISTERED) {
        begin += begin < region->address ? lk_driver.guard.page_bytes : 0;
        end -= end > region->address + region->size ? lk_driver.guard.page_bytes : 0;
    }
    return begin >= end || mprotect((void *)(uintptr_t)begin, end - begin, access) == 0;
}

void lk_guard_open_pages(lk_buffer *buffer)
{
    if (buffer->guarded)
        lk_guard_protect(buffer, buffer->region.address,
                         buffer->region.address + buffer->region.size, LK_PAGES_OPEN);
    buffer->guarded = false;
}

/* Closes the pages of unfinished accesses in `modes`, a run of pages at a time. */
static void close_pages(lk_buffer *buffer, unsigned modes, int access)
{
    const uint64_t base = buffer->region.address;
    lk_byte_set busy = {0};
    lk_accesses_collect(&buffer->history, &lk_driver.host_view, modes, &busy);
    for (uint64_t next = lk_byte_set_next(&busy, 0, true); next < LK_BYTE_SET_LIMIT;) {
        const uint64_t begin = next;
        uint64_t end;
        do {
            end = lk_byte_set_next(&busy, next, false);
            end += -(base + end) % lk_driver.guard.page_bytes;
            next = lk_byte_set_next(&busy, end, true);
        } while (next < end + lk_driver.guard.page_bytes && next < LK_BYTE_SET_LIMIT);
        buffer->guarded = true;
        if (!lk_guard_protect(buffer, base + begin, base + end, access))
            lk_cannot_judge(
                "the host cannot protect the pages of %s, so host races on it cannot be "
                "found; use a smaller case",
                buffer->region.name);
    }
    lk_byte_set_clear(&busy);
}

void lk_guard_lift(lk_buffer *buffer)
{
    if (!buffer->watched)
        return;
    lk_guard_open_pages(buffer);
    buffer->stale = lk_driver.guard.any_stale = true;
}

void lk_guard_lift_all(void)
{
    for (size_t i = 0; i < lk_driver.guard.watched.count; i++)
        lk_guard_lift(lk_driver.guard.watched.items[i]);
}

void lk_guard_watch(lk_buffer *buffer)
{
    if (buffer->region.read_only)
        return;
    if (!buffer->watched)
        LK_PUSH(lk_driver.guard.watched, buffer);
    buffer->watched = buffer->stale = lk_driver.guard.any_stale = true;
    buffer->steps_taken = 0;
}

void lk_guard_review(void)
{
    for (size_t i = 0; i < lk_driver.guard.watched.count; i++)
        lk_driver.guard.watched.items[i]->stale = lk_driver.guard.any_stale = true;
}

void lk_guard_settle(void)
{
    if (!lk_driver.guard.any_stale)
        return;
    lk_driver.guard.any_stale = false;
    lk_faults_catch();
    for (size_t i = lk_driver.guard.watched.count; i-- > 0;) {
        lk_buffer *buffer = lk_driver.guard.watched.items[i];
        if (!buffer->stale)
            continue;
        buffer->stale = false;
        lk_guard_open_pages(buffer);
        close_pages(buffer, LK_READS, PROT_READ);
        close_pages(buffer, lk_guard_changes_to(buffer), PROT_NONE);
        buffer->watched = buffer->guarded;
        if (!buffer->watched)
            LK_REMOVE(lk_driver.guard.watched, i);
    }
}

void lk_guard_forget(lk_buffer *buffer)
{
    lk_guard_open_pages(buffer);
    for (size_t i = 0; buffer->watched && i < lk_driver.guard.watched.count; i++)
        if (lk_driver.guard.watched.items[i] == buffer) {
            LK_REMOVE(lk_driver.guard.watched, i);
            buffer->watched = false;
        }
}

void lk_guard_forget_all(void)
{
    while (lk_driver.guard.watched.count > 0)
        lk_guard_forget(lk_driver.guard.watched.items[0]);
}
