#include "call.h"

#include "context.h"
#include "shutdown.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A thread's first launch failure since it last looked at its error slot. */
typedef struct unread_error {
    struct unread_error *next;
    unsigned long thread;
    void *origin;
    char kernel[256], message[1024];
} unread_error;

static _Thread_local cudaError_t last_error;
static _Thread_local unsigned long thread_number; /* 0 until one of its launches fails */

/* Guarded by the driver's lock. */
static unread_error *unread_errors;
static unsigned long threads_numbered;
static bool started;

static void drop_unread_errors(void)
{
    while (unread_errors) {
        unread_error *next = unread_errors->next;
        free(unread_errors->origin);
        free(unread_errors);
        unread_errors = next;
    }
}

static void report_unread_errors(void)
{
    for (const unread_error *error = unread_errors; error; error = error->next)
        lockstep_mock_finding_at(error->origin, LK_FINDING_IGNORED_ERROR, error->kernel,
                                 error->message);
    drop_unread_errors();
}

static void forget_errors(void)
{
    last_error = cudaSuccess;
    drop_unread_errors();
}

static unread_error **own_unread_error(void)
{
    unread_error **link = &unread_errors;
    while (*link && (*link)->thread != thread_number)
        link = &(*link)->next;
    return link;
}

/* These come back from every later call, or are already reported as unsupported. */
static bool is_told_elsewhere(int result)
{
    return result == cudaErrorIllegalAddress || result == cudaErrorAssert ||
           result == cudaErrorMisalignedAddress || result == cudaErrorLaunchFailure ||
           result == cudaErrorLaunchTimeout || result == cudaErrorIllegalInstruction ||
           result == cudaErrorNotSupported || result == cudaErrorNoKernelImageForDevice;
}

void lk_runtime_launch_failed(const char *kernel, int result)
{
    if (is_told_elsewhere(result))
        return;
    if (!thread_number)
        thread_number = ++threads_numbered;
    unread_error **link = own_unread_error();
    if (*link)
        return;
    unread_error *error = calloc(1, sizeof *error);
    if (!error) {
        lk_runtime_unsupported("the mock ran out of host memory");
        return;
    }
    const char *why = lockstep_mock_refusal();
    error->thread = thread_number;
    error->origin = lockstep_mock_origin();
    snprintf(error->kernel, sizeof error->kernel, "%s", kernel);
    snprintf(error->message, sizeof error->message,
             "the launch of %.256s failed with %s%s%.512s%s, so the kernel never ran, and the "
             "program did not call cudaGetLastError afterwards",
             kernel, lk_runtime_error_name(result), *why ? " (" : "", why, *why ? ")" : "");
    *link = error;
}

static cudaError_t read_last_error(const char *call, bool clear)
{
    lk_runtime_wake();
    lockstep_mock_enter(call, LK_CALL_QUERY);
    const cudaError_t error = last_error;
    unread_error **link = own_unread_error();
    if (*link) {
        unread_error *seen = *link;
        *link = seen->next;
        free(seen->origin);
        free(seen);
    }
    lockstep_mock_error_read((int)error);
    if (clear)
        last_error = cudaSuccess;
    lockstep_mock_leave(cudaSuccess);
    return error;
}

cudaError_t cudaGetLastError(void)
{
    return read_last_error("cudaGetLastError", true);
}

cudaError_t cudaPeekAtLastError(void)
{
    return read_last_error("cudaPeekAtLastError", false);
}

int lk_runtime_enter(const char *call, lk_call_class type, bool needs_context)
{
    lk_runtime_wake();
    const int injected = lockstep_mock_enter(call, type);
    /* A late release fails too, but only once it is done: the program has not lost the memory. */
    if (lk_runtime_has_shut_down() && type != LK_CALL_RELEASE)
        return cudaErrorCudartUnloading;
    if (!started) {
        lockstep_mock_name_errors(lk_runtime_error_name);
        TRY(cuInit(0));
        lockstep_mock_watch(report_unread_errors, forget_errors);
        started = true;
    }
    if (injected)
        return injected;
    return needs_context ? lk_runtime_use_some_context() : cudaSuccess;
}

cudaError_t lk_runtime_leave(int result)
{
    if (lk_runtime_has_shut_down()) {
        last_error = cudaErrorCudartUnloading;
        return (cudaError_t)lockstep_mock_leave_status(
            cudaErrorCudartUnloading, NULL,
            "the runtime shuts down before the destructors of objects that were made before the "
            "first CUDA call; release them in main");
    }
    if (result != cudaSuccess && result != cudaErrorNotReady)
        last_error = (cudaError_t)result;
    return (cudaError_t)lockstep_mock_leave(result);
}

int lk_runtime_unsupported(const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    lockstep_mock_unsupported(message);
    return cudaErrorNotSupported;
}

cudaError_t lk_runtime_missing(const char *call)
{
    lk_runtime_enter(call, LK_CALL_QUERY, false);
    return lk_runtime_leave(lk_runtime_unsupported(
        "%s is not supported by the mock; run the test that calls it on a GPU", call));
}
