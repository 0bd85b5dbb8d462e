/* The table that a test steers the mock by, and the end of the process. */
#include "driver/api/enter.h"
#include "driver/state/guard.h"
#include "driver/state/record.h"
#include "driver/work/contexts.h"
#include "driver/work/host_access.h"
#include "driver/work/host_flags.h"
#include "driver/work/queue.h"
#include "driver/work/values.h"

static lk_status reset(const lk_mock_options *options, lk_error *err)
{
    const lk_mock_options wanted = options ? *options : (lk_mock_options){0};
    LK_TRY(lk_mock_options_check(&wanted, err));
    lk_lock();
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
    lk_unlock();
    return status;
}

static lk_status inject(const char *calls, lk_error *err)
{
    lk_lock();
    lk_report_start();
    const lk_status status = lk_failure_plan_parse(calls, &lk_driver.calls.plan, err);
    lk_unlock();
    return status;
}

static void forget_ops(void)
{
    lk_lock();
    lk_record_forget();
    lk_unlock();
}

static lk_mock_record record(void)
{
    lk_lock();
    lk_mock_record view = lk_report_view();
    lk_record_view(&view);
    lk_unlock();
    return view;
}

static size_t check_leaks(void)
{
    lk_lock();
    if (lk_driver.calls.runtime_check)
        lk_driver.calls.runtime_check();
    const size_t found = lk_contexts_check() + lk_objects_check_leaks();
    lk_unlock();
    return found;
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
