#include "driver/call.h"

#include "control/failure_plan.h"
#include "driver/record.h"
#include "driver/report.h"
#include "driver/state/capture.h"
#include "driver/work/guard.h"
#include "driver/work/queue.h"

#include <execinfo.h>
#include <stdio.h>
#include <time.h>

_Thread_local lk_call_state lk_call;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool forked; /* from a process that had initialised the driver */

typedef struct {
    const char *name;
    uint64_t nth;
} numbered_call;

static lk_table strings;
static lk_table exported_names; /* each to the interned name that programs write */
static lk_table call_counts;
static lk_table stacks; /* to the points listed (high half) and the last one's entry (low half) */
static lk_failure_plan plan;
static numbered_call last_failed[LK_CALL_CLASSES];
static uint64_t errors_seen;
static const char *(*name_runtime_error)(int);

const char *lk_intern(const char *text)
{
    return lk_table_at(&strings, text)->key;
}

/* The child has no other thread, and a real driver is of no use to it either. */
static void after_fork_in_child(void)
{
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    forked = lk_initialized;
    lk_report_forget_process();
    lk_queue_forget_process();
    lk_guard_forget_all();
    lk_calls_reset();
    lk_record_reset();
    lk_objects_reset();
    lk_unlock();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lk_lock, lk_unlock, after_fork_in_child);
}

void lk_lock(void)
{
    if (lk_call.depth++ == 0)
        pthread_mutex_lock(&mutex);
}

void lk_unlock(void)
{
    if (lk_call.depth == 1) {
        lk_guard_settle();
        pthread_mutex_unlock(&mutex);
    }
    lk_call.depth--;
}

bool lk_lock_wait(double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    lk_guard_settle();
    return pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &until) == 0;
}

void lk_lock_notify(void)
{
    pthread_cond_broadcast(&changed);
}

lk_call_stack lk_call_stack_here(void)
{
    void *frames[64] = {0};
    const int count = backtrace(frames, LK_COUNT(frames));
    lk_call_stack stack = {.hash = lk_hash((void *)frames, (size_t)count * sizeof *frames)};
    memcpy((void *)stack.frames, (void *)frames, sizeof stack.frames);
    return stack;
}

static const char *public_name(const char *function)
{
    lk_table_entry *entry = lk_table_at(&exported_names, function);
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
    if (lk_settings.fold && lk_call.type != LK_CALL_ALLOC) {
        (void)snprintf(key, sizeof key, "%" PRIx64 " %s", lk_call_stack_here().hash, lk_call.name);
        stack = lk_table_at(&stacks, key);
        if (stack->value >> 32 >= lk_settings.fold) {
            lk_report_repeat(stack->value & UINT32_MAX);
            return;
        }
    }
    (void)snprintf(key, sizeof key, "point %s:%" PRIu64, lk_call.name, lk_call.nth);
    char process[16];
    (void)snprintf(process, sizeof process, "%u", lk_process_number);
    const size_t index = lk_report_entry(
        key, (lk_entry){LK_ENTRY_POINT, lk_call.type, lk_call.nth, 1, lk_call.name, process});
    if (stack)
        stack->value = ((stack->value >> 32) + 1) << 32 | index;
}

static CUresult count_fallible_call(void)
{
    lk_counts->fallible[lk_call.type]++;
    lk_call.nth = ++lk_table_at(&call_counts, lk_call.name)->value;
    if (lk_settings.points)
        list_point();
    if (!lk_failure_plan_fails(&plan, lk_process_number, lk_call.name, lk_call.type))
        return CUDA_SUCCESS;
    if (lk_counts->injected++ == 0)
        (void)snprintf(lk_counts->first_injected, sizeof lk_counts->first_injected, "%s:%" PRIu64,
                       lk_call.name, lk_call.nth);
    if (strstr(lk_call.name, "StreamEndCapture")) /* which ends it even when it fails */
        lk_capture_abandon();
    lk_explain("the failure was injected");
    lk_call.explained = true;
    if (lk_call.type == LK_CALL_ALLOC || lk_call.type == LK_CALL_CREATE)
        return lk_refuse(CUDA_ERROR_OUT_OF_MEMORY);
    return lk_refuse(lk_call.type == LK_CALL_LAUNCH ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                                    : CUDA_ERROR_UNKNOWN);
}

int lockstep_mock_enter(const char *call, lk_call_class type)
{
    lk_lock();
    lk_call.result = CUDA_SUCCESS;
    if (lk_call.depth > 1)
        return CUDA_SUCCESS;
    lk_call.name = public_name(call);
    lk_call.type = type;
    lk_call.explained = false;
    if (forked)
        return (int)note_call_after_fork();
    lk_guard_check_errno();
    lk_report_start();
    lk_counts->calls++;
    if (type == LK_CALL_QUERY)
        return CUDA_SUCCESS;
    lk_call.refusal[0] = '\0';
    return (int)count_fallible_call();
}

static void note_error(int result)
{
    lk_mock_errors *errors = &lk_counts->errors;
    const char *name = strncmp(lk_call.name, "cuda", 4) == 0 && name_runtime_error
                           ? name_runtime_error(result)
                           : lk_error_name((CUresult)result);
    const char *why = lk_call.type == LK_CALL_QUERY ? "" : lk_call.refusal;
    char story[sizeof errors->first];
    (void)snprintf(story, sizeof story, "%.96s returned %.96s%s%s%s", lk_call.name,
                   name ? name : "an error", *why ? " (" : "", why, *why ? ")" : "");
    if (errors->count++ == 0)
        memcpy(errors->first, story, sizeof story);
    if (lk_call_must_succeed(lk_call.type))
        lk_report_unread(story);
}

int lockstep_mock_leave(int result)
{
    if (lk_call.depth == 1) {
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && !lk_call.explained)
            note_error(result);
        if (result != CUDA_SUCCESS && lk_call.type != LK_CALL_QUERY) {
            last_failed[lk_call.type] = (numbered_call){lk_call.name, lk_call.nth};
            lk_record_failure(result);
        }
        lk_queue_settle();
    }
    lk_unlock();
    return result;
}

CUresult lk_call_begin(const char *function, lk_call_class type, lk_needs needs)
{
    LK_CHECK((CUresult)lockstep_mock_enter(function, type));
    if (needs == LK_NEEDS_NOTHING)
        return CUDA_SUCCESS;
    LK_REQUIRE(lk_initialized && !forked, CUDA_ERROR_NOT_INITIALIZED);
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
    LK_REQUIRE(!forked, CUDA_ERROR_NOT_INITIALIZED);
    LK_VALID(flags == 0);
    lk_initialized = true;
    return CUDA_SUCCESS;
}

void lk_explain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(lk_call.refusal, sizeof lk_call.refusal, format, args);
    va_end(args);
}

const char *lockstep_mock_refusal(void)
{
    return lk_call.refusal;
}

void lk_note_unsupported_form(const char *what)
{
    lk_cannot_judge("the mock does not support %s%s%s; leave that part out of the test, or run it "
                    "on a GPU",
                    lk_call.name, *what ? " with " : "", what);
}

void lk_blame_failed_call(lk_call_class type, const char *symptom)
{
    const numbered_call *failed = &last_failed[type];
    if (failed->name)
        lk_finding(LK_FINDING_IGNORED_ERROR, failed->name,
                   "%s call %" PRIu64 " failed, but the program went on to use its result: %s",
                   failed->name, failed->nth, symptom);
}

void lockstep_mock_error_seen(int result)
{
    lk_lock();
    errors_seen += result != CUDA_SUCCESS;
    lockstep_mock_error_read(result);
    lk_unlock();
}

void lockstep_mock_error_read(int result)
{
    if (result != CUDA_SUCCESS)
        lk_counts->errors.unread[0] = '\0';
}

void lockstep_mock_name_errors(const char *(*name)(int))
{
    name_runtime_error = name;
}

uint64_t lk_errors_seen(void)
{
    return errors_seen;
}

lk_status lk_calls_plan_failures(const char *calls, lk_error *err)
{
    return lk_failure_plan_parse(calls, &plan, err);
}

void lk_calls_reset(void)
{
    lk_table_clear(&call_counts);
    lk_table_clear(&stacks);
    memset(last_failed, 0, sizeof last_failed);
}

void lk_calls_revive(void)
{
    forked = false;
}
