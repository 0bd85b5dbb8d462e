#include "driver/api/enter.h"
#include "driver/api/entry_points.h"
#include "driver/state/device.h"
#include "driver/state/guard.h"
#include "driver/state/injection.h"
#include "driver/state/record.h"
#include "driver/state/shutdown.h"
#include "driver/state/threads.h"
#include "driver/work/host_access.h"
#include "driver/work/overtaking.h"
#include "driver/work/queue.h"
#include "driver/work/values.h"

#include <stdio.h>

void lk_calls_reset(void)
{
    lk_table_clear(&lk_driver.calls.counts);
    lk_table_clear(&lk_driver.calls.stacks);
    memset(lk_driver.calls.last_failed, 0, sizeof lk_driver.calls.last_failed);
}

/* The child has no other thread, and a real driver is of no use to it either. */
static void after_fork_in_child(void)
{
    lk_driver.lock.changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    lk_driver.calls.forked = lk_driver.initialized;
    lk_report_forget_process();
    lk_threads_forget();
    lk_queue_forget_process();
    lk_shares_forget_process();
    lk_guard_forget_all();
    lk_calls_reset();
    lk_record_reset();
    lk_values_reset();
    lk_objects_reset();
    lk_unlock();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lk_lock, lk_unlock, after_fork_in_child);
}

static const char *public_name(const char *function)
{
    lk_table_entry *entry = lk_table_at(&lk_driver.calls.exported_names, function);
    if (!entry->value) {
        char name[LK_CALL_NAME_BYTES];
        (void)snprintf(name, sizeof name, "%s", function);
        lk_call_name_trim(name);
        entry->value = (uintptr_t)lk_intern(name);
    }
    return (const char *)(uintptr_t)entry->value;
}

/* Releases are left alone, since the child's exit handlers make them. */
static CUresult note_call_after_fork(void)
{
    if (lk_call.type == LK_CALL_LAUNCH || lk_call.type == LK_CALL_COPY)
        lk_cannot_judge("a child of fork called %s, but cannot use CUDA since its parent had; "
                        "fork before the first CUDA call, or start the child with exec",
                        lk_call.name);
    return CUDA_SUCCESS;
}

static void list_point(void)
{
    char key[128];
    lk_table_entry *stack = NULL;
    if (lk_driver.settings.fold && lk_call.type != LK_CALL_ALLOC) {
        (void)snprintf(key, sizeof key, "%" PRIx64 " %s", lk_call_stack_here().hash, lk_call.name);
        stack = lk_table_at(&lk_driver.calls.stacks, key);
        if (stack->value >> 32 >= lk_driver.settings.fold) {
            lk_report_repeat(stack->value & UINT32_MAX);
            return;
        }
    }
    (void)snprintf(key, sizeof key, "point %s:%" PRIu64, lk_call.name, lk_call.nth);
    char process[16];
    (void)snprintf(process, sizeof process, "%u", lk_driver.report.process);
    const size_t index = lk_report_entry(
        key, (lk_entry){LK_ENTRY_POINT, lk_call.type, lk_call.nth, 1, lk_call.name, process});
    if (stack)
        stack->value = ((stack->value >> 32) + 1) << 32 | index;
}

static CUresult count_fallible_call(void)
{
    lk_driver.counts->fallible[lk_call.type]++;
    lk_call.nth = ++lk_table_at(&lk_driver.calls.counts, lk_call.name)->value;
    if (lk_driver.settings.points)
        list_point();
    return lk_inject(NULL);
}

static void cross(bool entering)
{
    if (lk_call.depth == 0 && lk_driver.calls.cross)
        lk_driver.calls.cross(entering);
}

static bool may_wait(lk_call_class type, const char *name)
{
    if (type == LK_CALL_SYNC)
        return strstr(name, "Synchronize");
    if (type == LK_CALL_RELEASE)
        return strstr(name, "Free") && !strstr(name, "Async");
    return type == LK_CALL_COPY && !strstr(name, "Async") && !strstr(name, "Memset");
}

int lockstep_mock_enter(const char *call, lk_call_class type)
{
    cross(true);
    lk_lock();
    lk_call.result = CUDA_SUCCESS;
    if (lk_call.depth > 1)
        return CUDA_SUCCESS;
    lk_call.name = public_name(call);
    lk_call.type = type;
    lk_call.explained = false;
    if (lk_driver.calls.forked)
        return (int)note_call_after_fork();
    lk_guard_check_errno();
    lk_report_start();
    lk_driver.counts->calls++;
    if (type == LK_CALL_QUERY)
        return CUDA_SUCCESS;
    lk_call.refusal[0] = '\0';
    if (may_wait(type, lk_call.name))
        lk_let_others_overtake();
    return (int)count_fallible_call();
}

static const char *name_of_result(int result)
{
    return strncmp(lk_call.name, "cuda", 4) == 0 && lk_driver.calls.name_runtime_error
               ? lk_driver.calls.name_runtime_error(result)
               : lk_error_name((CUresult)result);
}

/* A bad pointer, device or handle. Programs learn what a pointer is by asking about it, so a
 * question that is refused is none; nor, since the Driver API keeps no last error, is any there. */
static bool is_misuse(int result)
{
    static const char *const questions[] = {"Get",       "Query",  "Can",
                                            "Occupancy", "Choose", "Elapsed"};
    if (lk_call.type == LK_CALL_QUERY && strncmp(lk_call.name, "cuda", 4) != 0)
        return false;
    for (size_t i = 0; i < LK_COUNT(questions) && result != CUDA_ERROR_INVALID_DEVICE; i++)
        if (strstr(lk_call.name, questions[i]))
            return false;
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_DEVICE ||
           result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

static void note_error(int result, const char *name, const char *why)
{
    lk_mock_errors *errors = &lk_driver.counts->errors;
    name = name ? name : name_of_result(result);
    why = why ? why : lk_call.type == LK_CALL_QUERY ? "" : lk_call.refusal;
    char story[sizeof errors->first];
    (void)snprintf(story, sizeof story, "%.96s returned %.96s%s%s%s", lk_call.name,
                   name ? name : "an error", *why ? " (" : "", why, *why ? ")" : "");
    if (errors->count++ == 0)
        memcpy(errors->first, story, sizeof story);
    if (lk_call_must_succeed(lk_call.type) || is_misuse(result))
        lk_report_unread(story);
}

int lockstep_mock_leave_status(int result, const char *name, const char *why)
{
    if (lk_call.depth == 1) {
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && !lk_call.explained)
            note_error(result, name, why);
        if (result != CUDA_SUCCESS && lk_call.type != LK_CALL_QUERY) {
            lk_driver.calls.last_failed[lk_call.type] =
                (lk_numbered_call){lk_call.name, lk_call.nth};
            lk_record_failure(result);
        }
        if (lk_driver.counts->injected && result == CUDA_SUCCESS)
            lk_driver.counts->went_on +=
                lk_call.type == LK_CALL_COPY || lk_call.type == LK_CALL_LAUNCH;
        lk_queue_settle();
        lk_poison_dead_stack();
    }
    lk_unlock();
    cross(false);
    return result;
}

int lockstep_mock_leave(int result)
{
    return lockstep_mock_leave_status(result, NULL, NULL);
}

CUresult lk_call_begin(const char *function, lk_call_class type, lk_needs needs)
{
    LK_CHECK((CUresult)lockstep_mock_enter(function, type));
    if (needs == LK_NEEDS_NOTHING)
        return CUDA_SUCCESS;
    if (!lk_driver.initialized || lk_driver.calls.forked) /* NVML needs no cuInit */
        LK_REQUIRE(strncmp(lk_call.name, "nvml", 4) == 0, CUDA_ERROR_NOT_INITIALIZED);
    if (type != LK_CALL_RELEASE)
        LK_CHECK(lk_shutdown_check());
    LK_REQUIRE(!lk_call.in_host_function, CUDA_ERROR_NOT_PERMITTED);
    return needs == LK_NEEDS_CONTEXT ? lk_context_check(lk_context_current()) : CUDA_SUCCESS;
}

void lk_call_end(const CUresult *entered)
{
    (void)entered;
    lockstep_mock_leave((int)lk_call.result);
}

CUresult cuInit(unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_NOTHING);
    LK_REQUIRE(!lk_driver.calls.forked, CUDA_ERROR_NOT_INITIALIZED);
    LK_VALID(flags == 0);
    LK_CHECK(lk_devices_select());
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    lk_driver.launches.block = blocking && strcmp(blocking, "1") == 0;
    lk_shutdown_schedule();
    lk_driver.initialized = true;
    return CUDA_SUCCESS;
}

int lk_unsupported_call(const char *function)
{
    lockstep_mock_enter(function, LK_CALL_QUERY);
    return lockstep_mock_leave((int)lk_refuse_unsupported(""));
}
