#include "driver/work/host_access.h"

#include "driver/host/interposer.h"
#include "driver/state/guard.h"
#include "driver/state/instruction.h"
#include "driver/work/access.h"
#include "driver/work/backlog.h"
#include "driver/work/host_flags.h"
#include "driver/work/host_results.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A harmless access to a closed page is let through alone, which takes two signals. So many between
 * two waits take about a minute. */
enum { MOST_STEPS = 1 << 22 };

/* An access by an instruction, or on behalf of a call. */
typedef struct {
    uint64_t address, size;
    bool writes;
    const lk_fault *fault;
    const char *call;
} touch;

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
    for (const lk_buffer *each = lk_object_first(LK_BUFFER); each; each = lk_object_next(each))
        if (each->guard.closed)
            lk_text_printf(&names, "%s%s", names.length ? " or " : "", each->region.name);
    if (names.length > 0 && !lk_driver.guard.interposer)
        lk_finding(
            LK_FINDING_HOST_RACE, "system call",
            "a system call, such as the write behind fwrite, was given a page of %.500s that "
            "unfinished work uses, or else device memory, and failed with EFAULT",
            lk_text_string(&names));
    else if (names.length > 0)
        lk_cannot_judge(
            "a system call that the mock does not know failed with EFAULT, perhaps on a "
            "guarded page of %.500s; wait for the device first, or give that call "
            "ordinary memory",
            lk_text_string(&names));
    else if (lk_driver.counts->allocations > 0)
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, "system call",
                   "a system call, such as the write behind fwrite, failed with EFAULT, as it does "
                   "when given device memory, which only kernels and copies can reach");
    lk_text_free(&names);
}

static void describe(const touch *access, lk_text *text)
{
    Dl_info code;
    lk_text_printf(text, "host code");
    if (access->call)
        lk_text_printf(text, ", in %s,", access->call);
    else if (access->fault && dladdr(access->fault->code, &code) && code.dli_fname)
        lk_text_printf(text, " at %s+0x%tx", basename(code.dli_fname),
                       (const char *)access->fault->code - (const char *)code.dli_fbase);
    lk_text_printf(text, " %s ", access->writes ? "writes" : "reads");
}

/* False if it is a race, which it reports. */
static bool judge_order(lk_buffer *buffer, const touch *access)
{
    const lk_region *region = &buffer->region;
    const uint64_t begin = access->address > region->address ? access->address : region->address;
    if (begin >= region->address + region->size || begin - access->address >= access->size)
        return true;
    const uint64_t size = access->size - (begin - access->address);
    lk_byte_set bytes = {0};
    lk_must(lk_byte_set_add(&bytes, begin - region->address,
                            size < region->size ? size : region->size));
    lk_conflict conflict;
    bool races = lk_accesses_find(&buffer->history, lk_guard_obstacles(buffer, access->writes),
                                  &bytes, &conflict);
    lk_byte_set_clear(&bytes);
    if (!races)
        return true;
    lk_text message = {0};
    describe(access, &message);
    lk_text_printf(&message, "%s at offset %" PRIu64 ", which ", region->name, conflict.offset);
    lk_actor_describe(&conflict.actor, &message);
    lk_text_printf(&message, " %s, before it has waited for that",
                   lk_access_verb(&conflict.actor, conflict.mode));
    const bool is_flag = conflict.mode == LK_WRITES ? conflict.actor.is_flag
                                                    : conflict.mode == LK_UPDATES_ATOMICALLY &&
                                                          conflict.actor.scope == LK_SCOPE_SYSTEM;
    if (conflict.mode == LK_UPDATES_ATOMICALLY && !is_flag && access->fault &&
        access->fault->atomic)
        lk_text_printf(
            &message, "; only atomics for the whole system, as atomicAdd_system, take in the host");
    if (is_flag && access->fault && !access->call) {
        const bool reset = access->writes && buffer->flags_for_host.poller;
        if (reset || !access->writes || access->fault->atomic)
            races = !lk_flags_read(buffer, &conflict, access->fault, lk_text_string(&message));
    }
    char key[64];
    (void)snprintf(key, sizeof key, "%p %p", (const void *)conflict.actor.name,
                   access->fault ? access->fault->code : (const void *)access->call);
    if (races) {
        lk_finding(LK_FINDING_HOST_RACE, key, "%s", lk_text_string(&message));
        lk_guard_give_up(buffer);
    }
    lk_text_free(&message);
    return !races;
}

static void judge_pageable(const touch *access)
{
    for (size_t i = 0; i < lk_driver.guard.borrowers.count; i++)
        if (lk_driver.guard.borrowers.items[i]->kind == LK_BUFFER_PAGEABLE)
            judge_order(lk_driver.guard.borrowers.items[i], access);
}

/* Queued work that will use these bytes runs first, if it can. The lock is then let go, so this
 * returns the buffer, or NULL if it has gone. */
static lk_buffer *catch_up(lk_buffer *buffer, const touch *access)
{
    if (!lk_guard_is_reserved(buffer, access->address, access->size))
        return buffer;
    void *handle = buffer->object.handle;
    if (!lk_call.in_host_function && lk_call.depth == 1 && judge_order(buffer, access))
        lk_queue_catch_up(buffer);
    buffer = lk_object_peek(handle, LK_BUFFER);
    if (buffer && buffer->guard.reservations > 0)
        lk_guard_waive(buffer);
    lk_guard_settle();
    return buffer && !buffer->region.freed ? buffer : NULL;
}

static void report_forbidden(const lk_buffer *buffer, const touch *access)
{
    const lk_region *region = &buffer->region;
    const char *why = region->freed ? "it has been freed"
                      : region->host_visible
                          ? "that is outside it"
                          : "it is device memory, which only kernels and copies can reach";
    lk_text who = {0};
    describe(access, &who);
    lk_finding(region->freed ? LK_FINDING_USE_AFTER_FREE : LK_FINDING_OUT_OF_BOUNDS,
               access->call ? "system call" : region->name,
               "%s%s (%" PRIu64 " bytes) at offset %" PRId64 ", but %s", lk_text_string(&who),
               region->name, region->size, (int64_t)(access->address - region->address), why);
    lk_text_free(&who);
}

static void report_unwritten(const lk_buffer *buffer, const touch *access)
{
    lk_text who = {0};
    describe(access, &who);
    lk_finding(LK_FINDING_UNINITIALIZED, lk_text_string(&who),
               "%s%s (%" PRIu64 " bytes) at offset %" PRIu64 ", which nothing has written",
               lk_text_string(&who), buffer->region.name, buffer->region.size,
               access->address - buffer->region.address);
    lk_text_free(&who);
}

static bool is_mapped_for_host(const lk_buffer *buffer, uint64_t address)
{
    const lk_region *region = &buffer->region;
    const uint64_t page = lk_driver.guard.page_bytes;
    return region->host_visible && !region->freed && address / page >= region->address / page &&
           address / page <= (region->address + region->size - 1) / page;
}

/* Also finds registered memory by what lies beside it in a page of its own. */
static lk_buffer *buffer_by_page(uint64_t address)
{
    lk_buffer *buffer = lk_buffer_near(address);
    if (buffer)
        return buffer;
    buffer = lk_buffer_of(lk_memory_nearest(&lk_driver.memory.space, address));
    return buffer && is_mapped_for_host(buffer, address) ? buffer : NULL;
}

/* Keeps the pages of a range open. Returns the handle of its buffer, or NULL if it needs none. */
static void *hold(const touch *access, bool judges)
{
    if (judges)
        judge_pageable(access);
    lk_buffer *buffer = buffer_by_page(access->address);
    if (!buffer) /* it may begin before registered memory */
        buffer = lk_buffer_live_at(access->address + access->size - 1);
    else if (!is_mapped_for_host(buffer, access->address))
        report_forbidden(buffer, access);
    if (!buffer || !buffer->region.host_visible || buffer->region.freed)
        return NULL;
    if (access->address >= buffer->region.address)
        buffer = catch_up(buffer, access);
    if (!buffer)
        return NULL;
    if (judges)
        judge_order(buffer, access);
    lk_guard_hold(buffer, true);
    return buffer->object.handle;
}

static void let_go(void *handle, const touch *judged)
{
    lk_buffer *buffer = lk_object_peek(handle, LK_BUFFER);
    if (buffer && judged && judged->size > 0)
        judge_order(buffer, judged);
    if (buffer)
        lk_guard_hold(buffer, false);
}

static bool is_host_memory(const void *bytes, size_t count)
{
    const lk_buffer *buffer = lk_buffer_near((uintptr_t)bytes);
    return !buffer || (is_mapped_for_host(buffer, (uintptr_t)bytes) &&
                       is_mapped_for_host(buffer, (uintptr_t)bytes + count - 1));
}

/* Input is judged afterwards, since it may fill less than it was given. */
static void *begin_transfer(const char *call, const void *bytes, size_t size, bool writes)
{
    const touch access = {(uintptr_t)bytes, size, writes, NULL, call};
    /* An allocator may be the caller, and a thread's first use of its variables allocates. */
    if (size == 0 || ((!call || !lk_driver.guard.adopted) && !lk_arena_holds(access.address)) ||
        lk_call.depth > 0)
        return NULL;
    const int saved = errno;
    lk_lock();
    void *held = call || is_host_memory(bytes, size) ? hold(&access, !writes) : NULL;
    lk_unlock();
    errno = saved;
    return held;
}

static void end_transfer(void *held, const char *call, const void *bytes, size_t written)
{
    LK_LOCKED;
    let_go(held, &(touch){(uintptr_t)bytes, written, true, NULL, call});
}

/* Does the work of a string instruction at once, if it is a plain one. */
static bool do_string(const lk_fault *fault)
{
    const size_t count = fault->string.count;
    const unsigned char *from = fault->string.from;
    if (count == 0 || !is_host_memory(fault->string.to, count) ||
        (from &&
         (!is_host_memory(from, count) || (uintptr_t)fault->string.to - (uintptr_t)from < count)))
        return false;
    void *source =
        from ? hold(&(touch){(uintptr_t)from, count, false, fault, "memcpy"}, true) : NULL;
    void *target =
        hold(&(touch){(uintptr_t)fault->string.to, count, true, fault, from ? "memcpy" : "memset"},
             true);
    if (from)
        memmove(fault->string.to, from, count);
    else
        memset(fault->string.to, fault->string.value, count);
    let_go(source, NULL);
    let_go(target, NULL);
    return true;
}

static lk_fault_verdict judge(const lk_fault *fault)
{
    LK_LOCKED;
    const touch access = {fault->address, 1, fault->writes, fault, NULL};
    const bool borrowed = lk_borrowed_holds(fault->address);
    lk_buffer *buffer =
        borrowed ? lk_buffer_live_at(fault->address) : buffer_by_page(fault->address);
    if (!borrowed && (!buffer || !is_mapped_for_host(buffer, fault->address))) {
        if (buffer)
            report_forbidden(buffer, &access);
        return LK_FAULT_IS_FATAL;
    }
    if (!borrowed && !buffer->guard.closed) /* another thread was first, or the page is not ours */
        return fault->repeated ? LK_FAULT_IS_FATAL : LK_FAULT_IS_CURED;
    if (!borrowed && lk_results_lack(buffer, fault))
        report_unwritten(buffer, &access);
    if (lk_call.depth == 1 && do_string(fault))
        return LK_FAULT_IS_DONE;
    if (borrowed)
        judge_pageable(&access);
    buffer = buffer ? catch_up(buffer, &access) : NULL;
    if (!buffer)
        return LK_FAULT_NEEDS_A_STEP;
    if (fault->atomic && !buffer->guard.host_uses_atomics) {
        buffer->guard.host_uses_atomics = true;
        lk_guard_review(buffer);
    }
    lk_guard_settle();
    lk_guard_open_page(buffer, fault->address, true);
    judge_order(buffer, &access);
    if (fault->atomic && !borrowed && lk_instruction_is_in_libc(fault->code))
        lk_guard_give_up(buffer); /* a futex would fail there */
    if (lk_driver.guard.dirty.count > 0) {
        lk_guard_settle();
        lk_guard_open_page(buffer, fault->address, true);
    }
    if (++lk_driver.guard.steps <= MOST_STEPS)
        return LK_FAULT_NEEDS_A_STEP;
    lk_cannot_judge(
        "the host keeps touching pages of %s that it shares with unfinished work, too often "
        "to check each touch; give each side pages of its own, or use a smaller case",
        buffer->region.name);
    lk_guard_give_up(buffer);
    return LK_FAULT_NEEDS_A_STEP;
}

static void close_again(uint64_t address)
{
    LK_LOCKED;
    lk_flags_stepped();
    const lk_buffer *buffer = buffer_by_page(address);
    if (buffer)
        lk_guard_open_page(buffer, address, false);
}

/* An abort is for the parent to judge, which may expect it, as a death test does. */
static void note_abort(void)
{
    lk_report_crash();
    lk_driver.counts->owed = 0;
}

static void keep_catching(void)
{
    if (lk_driver.memory.arena.end || lk_driver.guard.adopted)
        lk_faults_catch();
}

void lk_poison_dead_stack(void)
{
    enum { FIRST_CALLS = 256, BYTES = 64 << 10 };
    static _Thread_local uint64_t calls;
    const bool chooses = lk_call.type != LK_CALL_QUERY && lk_call.type != LK_CALL_LAUNCH;
    calls += chooses;
    if (chooses && lk_driver.guard.interposer && (calls <= FIRST_CALLS || !(calls & (calls - 1))))
        lk_driver.guard.interposer->poison_stack(BYTES);
}

__attribute__((constructor)) static void watch_the_host(void)
{
    lk_driver.guard.page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    lk_faults_judge_with(judge, close_again);
    lk_interposer *interposer = dlsym(RTLD_DEFAULT, LK_INTERPOSER_SYMBOL);
    if (interposer) {
        interposer->end = end_transfer;
        interposer->aborting = note_abort;
        interposer->handler_changed = keep_catching;
        interposer->driver_begin = __ehdr_start;
        interposer->driver_end = __etext;
        lk_driver.guard.interposer = interposer;
        __atomic_store_n(&interposer->begin, begin_transfer, __ATOMIC_RELEASE);
    }
    lk_must(pthread_key_create(&lk_driver.guard.thread_end, check_at_thread_end) == 0);
}
