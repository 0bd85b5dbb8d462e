#include "driver/work/host_access.h"
#include "driver/state/fault.h"
#include "driver/state/guard.h"
#include "driver/work/access.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A harmless access to a closed page is let through alone, which takes two signals. After this many
 * since work last touched the buffer, the process draws on its spare steps. With none left, the
 * page stays open. */
enum { STEP_LIMIT = 256, SPARE_STEPS = 16384 };

static void check_at_thread_end(void *unused)
{
    (void)unused;
    lk_lock();
    lk_guard_check_errno();
    lk_unlock();
}

void lk_guard_check_errno(void)
{
    static _Thread_local bool known;
    if (!known)
        known = pthread_setspecific(lk_driver.guard.thread_end, &lk_driver.guard.thread_end) == 0;
    if (errno != EFAULT)
        return;
    errno = 0;
    lk_text names = {0};
    for (size_t i = 0; i < lk_driver.guard.watched.count; i++)
        lk_text_printf(&names, "%s%s", i ? " or " : "",
                       lk_driver.guard.watched.items[i]->region.name);
    if (lk_driver.guard.watched.count > 0)
        lk_finding(
            LK_FINDING_HOST_RACE, "system call",
            "a system call, such as the write behind fwrite, was given a page of %.500s that "
            "unfinished work uses, or else device memory, and failed with EFAULT",
            lk_text_string(&names));
    else if (lk_driver.counts->allocations > 0)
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
    const bool races = lk_accesses_find(
        &buffer->history, &lk_driver.host_view,
        lk_guard_changes_to(buffer) | (fault->writes ? LK_READS : 0), &byte, &conflict);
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
           address - region->address < region->size + -region->size % lk_driver.guard.page_bytes;
}

static lk_fault_verdict judge_locked(const lk_fault *fault)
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
        lk_guard_open_pages(buffer);
        return LK_FAULT_IS_CURED;
    }
    lk_guard_protect(buffer, fault->address, fault->address + 1, LK_PAGES_OPEN);
    if (buffer->steps_taken < STEP_LIMIT)
        buffer->steps_taken++;
    else if (lk_driver.guard.spare_steps_taken < SPARE_STEPS)
        lk_driver.guard.spare_steps_taken++;
    else
        return LK_FAULT_IS_CURED;
    return LK_FAULT_NEEDS_A_STEP;
}

static void close_again(uint64_t address)
{
    lk_lock();
    lk_buffer *buffer = lk_buffer_near(address);
    if (buffer && buffer->watched)
        buffer->stale = lk_driver.guard.any_stale = true;
    lk_unlock();
}

static lk_fault_verdict judge(const lk_fault *fault)
{
    lk_lock();
    const lk_fault_verdict verdict = judge_locked(fault);
    lk_unlock();
    return verdict;
}

__attribute__((constructor)) static void watch_the_host(void)
{
    lk_driver.guard.page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    lk_faults_judge_with(judge, close_again);
    lk_must(pthread_key_create(&lk_driver.guard.thread_end, check_at_thread_end) == 0);
}
