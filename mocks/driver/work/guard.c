#include "driver/work/guard.h"

#include "driver/report.h"
#include "driver/work/access.h"
#include "driver/work/fault.h"
#include "driver/work/queue.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A harmless access to a closed page is let through alone, which takes two signals. After this many
 * since work last touched the buffer, the process draws on its spare steps. With none left, the
 * page stays open. */
enum { STEP_LIMIT = 256 };
static unsigned spare_steps = 16384;

enum { OPEN = PROT_READ | PROT_WRITE };

static LK_LIST(lk_buffer *) watched;
static bool any_stale;
static uint64_t page_bytes;

/* A host that uses atomics on a buffer means to share it with a kernel's, and an atomic load looks
 * like any other. */
static unsigned changes_to(const lk_buffer *buffer)
{
    return buffer->host_uses_atomics ? LK_WRITES : LK_WRITES | LK_UPDATES_ATOMICALLY;
}

/* Registered memory shares its first and last page with whatever lies beside it. */
static bool protect(const lk_buffer *buffer, uint64_t begin, uint64_t end, int access)
{
    const lk_region *region = &buffer->region;
    begin -= begin % page_bytes;
    end += -end % page_bytes;
    if (buffer->kind == LK_MEMORY_REGISTERED) {
        begin += begin < region->address ? page_bytes : 0;
        end -= end > region->address + region->size ? page_bytes : 0;
    }
    return begin >= end || mprotect((void *)(uintptr_t)begin, end - begin, access) == 0;
}

static void open_pages(lk_buffer *buffer)
{
    if (buffer->guarded)
        protect(buffer, buffer->region.address, buffer->region.address + buffer->region.size, OPEN);
    buffer->guarded = false;
}

/* Closes the pages of unfinished accesses in `modes`, a run of pages at a time. */
static void close_pages(lk_buffer *buffer, unsigned modes, int access)
{
    const uint64_t base = buffer->region.address;
    lk_byte_set busy = {0};
    lk_history_collect(&buffer->history, lk_host_view(), modes, &busy);
    for (uint64_t next = lk_byte_set_next(&busy, 0, true); next < LK_BYTE_SET_LIMIT;) {
        const uint64_t begin = next;
        uint64_t end;
        do {
            end = lk_byte_set_next(&busy, next, false);
            end += -(base + end) % page_bytes;
            next = lk_byte_set_next(&busy, end, true);
        } while (next < end + page_bytes && next < LK_BYTE_SET_LIMIT);
        buffer->guarded = true;
        if (!protect(buffer, base + begin, base + end, access))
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
    open_pages(buffer);
    buffer->stale = any_stale = true;
}

void lk_guard_lift_all(void)
{
    for (size_t i = 0; i < watched.count; i++)
        lk_guard_lift(watched.items[i]);
}

void lk_guard_watch(lk_buffer *buffer)
{
    if (buffer->region.read_only)
        return;
    if (!buffer->watched)
        LK_PUSH(watched, buffer);
    buffer->watched = buffer->stale = any_stale = true;
    buffer->steps_taken = 0;
}

void lk_guard_review(void)
{
    for (size_t i = 0; i < watched.count; i++)
        watched.items[i]->stale = any_stale = true;
}

void lk_guard_settle(void)
{
    if (!any_stale)
        return;
    any_stale = false;
    lk_guard_install();
    for (size_t i = watched.count; i-- > 0;) {
        lk_buffer *buffer = watched.items[i];
        if (!buffer->stale)
            continue;
        buffer->stale = false;
        open_pages(buffer);
        close_pages(buffer, LK_READS, PROT_READ);
        close_pages(buffer, changes_to(buffer), PROT_NONE);
        buffer->watched = buffer->guarded;
        if (!buffer->watched)
            LK_REMOVE(watched, i);
    }
}

void lk_guard_forget(lk_buffer *buffer)
{
    open_pages(buffer);
    for (size_t i = 0; buffer->watched && i < watched.count; i++)
        if (watched.items[i] == buffer) {
            LK_REMOVE(watched, i);
            buffer->watched = false;
        }
}

void lk_guard_forget_all(void)
{
    while (watched.count > 0)
        lk_guard_forget(watched.items[0]);
}

static pthread_key_t thread_end;

static void check_at_thread_end(void *unused)
{
    (void)unused;
    lk_lock();
    lk_guard_check_errno();
    lk_unlock();
}

__attribute__((constructor)) static void watch_thread_ends(void)
{
    lk_must(pthread_key_create(&thread_end, check_at_thread_end) == 0);
}

void lk_guard_check_errno(void)
{
    static _Thread_local bool known;
    if (!known)
        known = pthread_setspecific(thread_end, &thread_end) == 0;
    if (errno != EFAULT)
        return;
    errno = 0;
    lk_text names = {0};
    for (size_t i = 0; i < watched.count; i++)
        lk_text_printf(&names, "%s%s", i ? " or " : "", watched.items[i]->region.name);
    if (watched.count > 0)
        lk_finding(
            LK_FINDING_HOST_RACE, "system call",
            "a system call, such as the write behind fwrite, was given a page of %.500s that "
            "unfinished work uses, or else device memory, and failed with EFAULT",
            lk_text_string(&names));
    else if (lk_counts->allocations > 0)
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, "system call",
                   "a system call, such as the write behind fwrite, failed with EFAULT, as it does "
                   "when given device memory, which only kernels and copies can reach");
    lk_text_free(&names);
}

static bool report_host_race(const lk_buffer *buffer, const lk_fault *fault)
{
    const uint64_t offset = fault->address - buffer->region.address;
    lk_byte_set byte = {0};
    lk_must(lk_byte_set_add(&byte, offset, 1));
    lk_conflict conflict;
    const bool races =
        lk_history_find(&buffer->history, lk_host_view(),
                        changes_to(buffer) | (fault->writes ? LK_READS : 0), &byte, &conflict);
    lk_byte_set_clear(&byte);
    if (!races)
        return false;
    lk_text other = {0};
    lk_actor_describe(&conflict.actor, &other);
    char key[64];
    (void)snprintf(key, sizeof key, "%p %p", (const void *)conflict.actor.name, fault->code);
    lk_finding(LK_FINDING_HOST_RACE, key,
               "host code%s %s %s at offset %" PRIu64
               ", which %s %s, before it has waited for that",
               fault->place, fault->writes ? "writes" : "reads", buffer->region.name, offset,
               lk_text_string(&other), lk_access_verb(&conflict.actor, conflict.mode));
    lk_text_free(&other);
    return true;
}

static void report_forbidden(const lk_buffer *buffer, const lk_fault *fault)
{
    const lk_region *region = &buffer->region;
    const char *why = region->freed ? "it has been freed"
                      : region->host_visible
                          ? "that is outside it"
                          : "it is device memory, which only kernels and copies can reach";
    lk_finding(region->freed ? LK_FINDING_USE_AFTER_FREE : LK_FINDING_OUT_OF_BOUNDS, region->name,
               "host code%s %s %s (%" PRIu64 " bytes) at offset %" PRId64 ", but %s", fault->place,
               fault->writes ? "writes" : "reads", region->name, region->size,
               (int64_t)(fault->address - region->address), why);
}

static bool is_mapped_for_host(const lk_buffer *buffer, uint64_t address)
{
    const lk_region *region = &buffer->region;
    return region->host_visible && !region->freed &&
           address - region->address < region->size + -region->size % page_bytes;
}

static lk_fault_verdict judge(const lk_fault *fault)
{
    lk_buffer *buffer = lk_buffer_near(fault->address);
    if (!buffer)
        return LK_FAULT_IS_FATAL;
    if (!is_mapped_for_host(buffer, fault->address)) {
        report_forbidden(buffer, fault);
        return LK_FAULT_IS_FATAL;
    }
    if (!buffer->guarded) /* another thread was first to open it, or the page was never ours */
        return fault->repeated ? LK_FAULT_IS_FATAL : LK_FAULT_IS_CURED;
    buffer->host_uses_atomics |= fault->atomic;
    if (report_host_race(buffer, fault)) {
        open_pages(buffer);
        return LK_FAULT_IS_CURED;
    }
    protect(buffer, fault->address, fault->address + 1, OPEN);
    if (buffer->steps_taken < STEP_LIMIT)
        buffer->steps_taken++;
    else if (spare_steps > 0)
        spare_steps--;
    else
        return LK_FAULT_IS_CURED;
    return LK_FAULT_NEEDS_A_STEP;
}

static void close_again(uint64_t address)
{
    lk_buffer *buffer = lk_buffer_near(address);
    if (buffer && buffer->watched)
        buffer->stale = any_stale = true;
}

void lk_guard_install(void)
{
    page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    lk_faults_catch(judge, close_again);
}
