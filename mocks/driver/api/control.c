/* The table that a test steers the mock by, and the end of the process. */
#include "driver/api/enter.h"
#include "driver/state/guard.h"
#include "driver/state/record.h"
#include "driver/state/section.h"
#include "driver/state/test_name.h"
#include "driver/work/contexts.h"
#include "driver/work/host_access.h"
#include "driver/work/host_flags.h"
#include "driver/work/queue.h"
#include "driver/work/values.h"

/* Under a launcher, the section that the last reset opened. */
static lk_section *since_reset;

static void check_runtime(void)
{
    if (lk_driver.calls.runtime_check)
        lk_driver.calls.runtime_check();
}

static void recover(void)
{
    LK_LOCKED;
    check_runtime();
    if (lk_driver.calls.runtime_forget)
        lk_driver.calls.runtime_forget();
    lk_contexts_recover();
    memset(lk_driver.calls.last_failed, 0, sizeof lk_driver.calls.last_failed);
}

static void finish_work(void)
{
    LK_LOCKED;
    for (lk_context *each = lk_object_first(LK_CONTEXT); each; each = lk_object_next(each)) {
        const CUresult sticky = each->sticky; /* the program has not been told of a new fault */
        if (each->active)
            (void)lk_context_wait(each);
        each->sticky = sticky;
    }
}

static bool fits_a_section(const lk_mock_options *o)
{
    return !(o->no_exec || o->allow || o->suppressions || o->instruction_budget ||
             o->device_memory || o->compute_capability || o->devices || o->multiprocessors);
}

static lk_status reset(const lk_mock_options *options, lk_error *err)
{
    const lk_mock_options wanted = options ? *options : (lk_mock_options){0};
    LK_TRY(lk_mock_options_check(&wanted, err));
    LK_LOCKED;
    lk_section_release(since_reset);
    since_reset = NULL;
    if (lk_report_is_launched() && fits_a_section(&wanted)) {
        recover();
        return lk_section_open(&wanted, &since_reset, err);
    }
    lk_contexts_reset();
    const lk_status status = lk_report_restart(&wanted, err);
    if (status == LK_OK) {
        lk_driver.calls.forked = false; /* as a real driver would not, but a test may need */
        lk_calls_reset();
        lk_buffers_reset();
        lk_objects_reset();
        lk_record_reset();
        lk_values_reset();
        if (lk_driver.calls.runtime_forget)
            lk_driver.calls.runtime_forget();
    }
    return status;
}

static lk_status inject(const char *calls, lk_error *err)
{
    LK_LOCKED;
    lk_report_start();
    if (!since_reset && lk_report_is_launched())
        LK_TRY(lk_section_open(&(lk_mock_options){0}, &since_reset, err));
    return since_reset ? lk_section_inject(since_reset, calls, err)
                       : lk_failure_plan_parse(calls, &lk_driver.calls.plan, err);
}

static void forget_ops(void)
{
    LK_LOCKED;
    if (since_reset)
        lk_section_forget_ops(since_reset);
    else if (!lk_report_is_launched())
        lk_record_forget();
}

static lk_mock_record record(void)
{
    LK_LOCKED;
    if (since_reset)
        return lk_section_view(since_reset);
    lk_mock_record view = lk_report_view();
    lk_record_view(&view);
    return view;
}

static size_t check_section(lk_section *section)
{
    LK_LOCKED;
    check_runtime();
    return lk_contexts_check() + lk_section_check_leaks(section);
}

static size_t check_leaks(void)
{
    LK_LOCKED;
    if (since_reset)
        return check_section(since_reset);
    check_runtime();
    return lk_contexts_check() + lk_objects_check_leaks();
}

static lk_mock_place locate(uint64_t address)
{
    lk_lock();
    const lk_mock_place place = lk_buffer_at(address) ? lk_place_of(address) : (lk_mock_place){0};
    lk_unlock();
    return place;
}

static bool peek(lk_mock_place from, size_t bytes, void *out)
{
    lk_lock();
    lk_buffer *buffer = lk_object_first(LK_BUFFER);
    while (buffer && buffer->object.number != from.buffer)
        buffer = lk_object_next(buffer);
    const bool within = buffer && !buffer->region.freed && from.offset <= buffer->region.size &&
                        bytes <= buffer->region.size - from.offset;
    if (within) {
        lk_guard_lift(buffer);
        memcpy(out, buffer->region.data + from.offset, bytes);
    }
    lk_unlock();
    return within;
}

__attribute__((visibility("default"))) const lk_mock lockstep_mock_control = {
    LK_MOCK_VERSION, reset, inject, forget_ops, record, check_leaks, locate, peek};

static lk_status open_section(const lk_mock_options *options, lk_section **out, lk_error *err)
{
    LK_LOCKED;
    return lk_section_open(options, out, err);
}

static lk_mock_record view_section(lk_section *section)
{
    LK_LOCKED;
    return lk_section_view(section);
}

#define LOCKED(name, function, type)                                                               \
    static void name(type argument)                                                                \
    {                                                                                              \
        LK_LOCKED;                                                                                 \
        function(argument);                                                                        \
    }

LOCKED(close_section, lk_section_close, lk_section *)
LOCKED(release_section, lk_section_release, lk_section *)
LOCKED(forget_section_ops, lk_section_forget_ops, lk_section *)
LOCKED(pause_sections, lk_sections_pause, bool)
LOCKED(name_test, lk_test_name_set, const char *)

__attribute__((visibility("default"))) const lk_sections lockstep_mock_sections = {
    open_section,  close_section,  release_section, view_section, forget_section_ops,
    check_section, pause_sections, recover,         finish_work,  name_test};

static void end_of_process(void *unused)
{
    (void)unused;
    lk_lock();
    if (lk_driver.report.started) {
        lk_guard_check_errno();
        lk_flags_check_peeks();
        lk_queue_finish();
        lk_guard_forget_all();
        lk_launch_flush_output();
        lk_sections_close();
        lk_section_release(since_reset);
        since_reset = NULL;
        check_leaks();
        lk_report_finish();
    }
    lk_unlock();
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __cxa_atexit(void (*handler)(void *), void *argument, void *library);

/* The program's exit handlers, and the destructors of every library, may still release things. A
 * handler that is added by one of those runs after them all. */
__attribute__((destructor)) static void come_last(void)
{
    if (__cxa_atexit(end_of_process, NULL, NULL) != 0)
        end_of_process(NULL);
}
