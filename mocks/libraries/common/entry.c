#include "libraries/common/handle.h"
#include "libraries/common/head.h"

#include <stdio.h>
#include <string.h>

static _Thread_local char refusal[256];

static const lk_status_name *find_status(const lk_library *library, int status)
{
    const lk_status_name *each = library->statuses;
    while (each->name && each->status != status)
        each++;
    return each;
}

const lk_status_name *lk_status_describe(const lk_library *library, int status)
{
    lockstep_mock_error_seen(status);
    return find_status(library, status);
}

void lk_explain_refusal(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(refusal, sizeof refusal, format, values);
    va_end(values);
}

void lk_note_lack(const lk_entry *entry, const char *format, ...)
{
    char what[256], message[512];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(what, sizeof what, format, values);
    va_end(values);
    (void)snprintf(message, sizeof message,
                   "%s%s%s is not supported by the mock's %s; run the test that calls it on a GPU",
                   entry->name, *what ? " " : "", what, entry->library->title);
    lockstep_mock_unsupported(message);
}

int lk_driver_outcome(int result)
{
    return result == CUDA_SUCCESS               ? 0
           : result == CUDA_ERROR_OUT_OF_MEMORY ? LK_NO_MEMORY
                                                : LK_FAILED;
}

int lk_primary_context(int device, CUcontext *context)
{
    LK_DRIVER(cuInit(0));
    LK_DRIVER(cuDevicePrimaryCtxRetain(context, device));
    lockstep_mock_keep((uintptr_t)*context);
    return 0;
}

/* A primary context that has been reset stays current, and retaining it brings it back. */
static int revive(CUcontext current)
{
    CUcontext primary;
    for (int device = 0; cuDevicePrimaryCtxRetain(&primary, device) == CUDA_SUCCESS; device++) {
        if (primary == current) {
            lockstep_mock_keep((uintptr_t)primary);
            return 0;
        }
        LK_DRIVER(cuDevicePrimaryCtxRelease(device));
    }
    return LK_FAILED;
}

int lk_use_context(void)
{
    CUcontext current = NULL;
    if (cuCtxGetCurrent(&current) == CUDA_SUCCESS && current)
        return cuCtxGetDevice(&(CUdevice){0}) == CUDA_ERROR_CONTEXT_IS_DESTROYED ? revive(current)
                                                                                 : 0;
    LK_PASS_ON(lk_primary_context(0, &current));
    return lk_driver_outcome(cuCtxSetCurrent(current));
}

bool lk_entry_takes(const lk_entry *entry, lk_argument argument)
{
    for (const lk_argument *each = entry->arguments; each && *each % 8 != LK_ARGUMENT_END; each++)
        if (*each == argument)
            return true;
    return false;
}

static int check_device(const lk_entry *entry, const lk_settings *settings)
{
    CUdevice current = 0;
    LK_PASS_ON(lk_use_context());
    LK_DRIVER(cuCtxGetDevice(&current));
    if (current == settings->device)
        return 0;
    char message[256];
    (void)snprintf(message, sizeof message,
                   "%s is called on device %d with a %s that was made on device %d; each device "
                   "needs its own",
                   entry->name, current, entry->library->handle->name, settings->device);
    lockstep_mock_finding(LK_FINDING_CONTRACT, entry->name, message);
    return 0;
}

static int resolve_and_call(lk_request *request)
{
    const lk_entry *entry = request->entry;
    if (request->handle || LK_TAKES(request, handle)) {
        request->object = lk_handle_find(entry, entry->library->handle, request->handle);
        if (!request->object)
            return lk_explain_refusal("it was given no %s", entry->library->handle->name),
                   LK_NO_HANDLE;
        request->stream = ((const lk_settings *)request->object)->stream;
        if (entry->library->keeps_device && entry->class == LK_CALL_LAUNCH)
            LK_PASS_ON(check_device(entry, request->object));
    }
    return entry->body(request);
}

int lk_entry_leave(const lk_entry *entry, int outcome)
{
    const lk_library *library = entry->library;
    const int statuses[] = {0,
                            library->no_handle,
                            library->bad_value,
                            library->no_memory,
                            library->failed,
                            library->refused};
    const int status = outcome < 0 ? statuses[-outcome] : outcome;
    (void)lockstep_mock_leave_status(status, find_status(library, status)->name,
                                     refusal[0] ? refusal : NULL);
    refusal[0] = '\0';
    return status;
}

int lk_entry_call(const lk_entry *entry, lk_request *request)
{
    request->entry = entry;
    const int injected = lockstep_mock_enter(entry->name, entry->class);
    return lk_entry_leave(entry,
                          injected ? lk_driver_outcome(injected) : resolve_and_call(request));
}

int lk_entry_fetch(const lk_entry *entry, void *first, va_list rest)
{
    _Alignas(max_align_t) char request[LK_MOST_REQUEST_BYTES];
    memset(request, 0, entry->request_bytes);
    for (const lk_argument *each = entry->arguments; *each % 8 != LK_ARGUMENT_END; each++) {
        int64_t word = (intptr_t)(each == entry->arguments ? first : va_arg(rest, void *));
        const int narrow = (int)word; /* the other half of its register holds anything */
        if (*each % 8 == LK_ARGUMENT_SIZE && !entry->wide)
            word = narrow;
        if (*each % 8 == LK_ARGUMENT_INT)
            memcpy(request + *each / 8, &narrow, sizeof narrow);
        else
            memcpy(request + *each / 8, &word, sizeof word);
    }
    return lk_entry_call(entry, (lk_request *)request);
}

int lk_entry_pass(const lk_entry *entry, void *first, ...)
{
    va_list rest;
    va_start(rest, first);
    const int status = lk_entry_fetch(entry, first, rest);
    va_end(rest);
    return status;
}

static int refuse(lk_request *request)
{
    return LK_LACKS(request, "%s", "");
}

int lk_entry_missing(const lk_library *library, const char *name)
{
    const lk_entry entry = {
        .library = library, .name = name, .class = LK_CALL_QUERY, .body = refuse};
    return lk_entry_call(&entry, &(lk_request){0});
}
