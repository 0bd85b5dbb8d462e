#include "recorder/calls/callback.h"

#include "control/failure_plan.h"
#include "recorder/callers.h"
#include "recorder/calls/calls.h"
#include "recorder/contexts.h"
#include "recorder/watch.h"

#include <errno.h>
#include <internal/convert.h>
#include <stdatomic.h>

static _Thread_local struct {
    const lk_call_handler *handler; /* of the driver's call in hand */
    lk_api_call call;
    bool has_work, holds_lock;
    unsigned runtime_depth;
    bool has_failed; /* within the runtime's call in hand */
} thread;

static const lk_call_handler *look_up(const char *function)
{
    static const lk_call_handler none = {0};
    const lk_call_handler *const tables[] = {lk_work_calls, lk_memory_calls, lk_order_calls,
                                             lk_graph_calls, lk_code_calls};
    char name[LK_CALL_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s", function);
    lk_call_name_trim(name);
    for (size_t i = 0; i < LK_COUNT(tables); i++)
        for (const lk_call_handler *handler = tables[i]; handler->name; handler++)
            if (strcmp(handler->name, name) == 0)
                return handler;
    return &none;
}

static const lk_call_handler *handler_of(CUpti_CallbackId id, const char *function)
{
    static _Atomic(const lk_call_handler *) known[4096];
    const lk_call_handler *handler = id < LK_COUNT(known) ? known[id] : NULL;
    if (!handler)
        handler = look_up(function);
    if (id < LK_COUNT(known))
        known[id] = handler;
    return handler->name ? handler : NULL;
}

/* While any stream is captured, the driver would refuse most of the recorder's calls. Returns the
 * mode to go back to. */
static CUstreamCaptureMode exchange_mode(CUstreamCaptureMode mode, bool needed)
{
    if (needed)
        (void)cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static void trace_failure(const char *function, int result)
{
    char name[LK_CALL_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s", function);
    lk_call_name_trim(name);
    if (lk_calling_library())
        return;
    lk_line_failure(&lk_recorder.line, name, result);
    lk_recorder_end_line();
}

static void before_call(const lk_call_handler *handler, const CUpti_CallbackData *data)
{
    lk_api_call *call = &thread.call;
    *call = (lk_api_call){.params = data->functionParams,
                          .per_thread = strstr(data->functionName, "_pt") != NULL,
                          .work.type = CU_GRAPH_NODE_TYPE_EMPTY};
    if (handler->before)
        handler->before(call);
    thread.has_work = handler->describe && handler->describe(call);
    if (thread.has_work && !lk_is_captured(call->stream))
        lk_gpu_before_work(&call->work, call->stream);
}

static void after_call(const lk_call_handler *handler, const CUpti_CallbackData *data)
{
    lk_api_call *call = &thread.call;
    const CUresult result = *(const CUresult *)data->functionReturnValue;
    call->succeeded = result == CUDA_SUCCESS;
    if (thread.has_work && !lk_is_captured(call->stream))
        lk_gpu_after_work(&call->work, call->stream, call->succeeded);
    else if (handler->describe && !thread.has_work && call->succeeded)
        lk_recorder_cannot_judge("the recorder cannot tell what %s does", handler->name);
    if (handler->after && (call->succeeded || handler->before))
        handler->after(call);
    lk_gpu_work_free(&call->work);
    if (!call->succeeded && !handler->asks && thread.runtime_depth)
        thread.has_failed = true;
    else if (!call->succeeded && !handler->asks)
        trace_failure(data->functionName, (int)result);
}

/* Where memory is watched, no other thread may change it until the call has been judged. */
static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    const lk_call_handler *handler = handler_of(id, data->functionName);
    const bool enters = data->callbackSite == CUPTI_API_ENTER;
    if (!handler || thread.handler != (enters ? NULL : handler) || !lk_recorder_is_running())
        return;
    if (!thread.holds_lock)
        lk_recorder_lock();
    const bool relaxes = lk_open_captures > 0;
    const CUstreamCaptureMode mode = exchange_mode(CU_STREAM_CAPTURE_MODE_RELAXED, relaxes);
    (enters ? before_call : after_call)(handler, data);
    exchange_mode(mode, relaxes);
    thread.handler = enters ? handler : NULL;
    thread.holds_lock = enters && lk_recorder.watches && !handler->waits;
    if (!thread.holds_lock)
        lk_recorder_unlock();
}

/* The runtime refuses some of these without asking the driver. */
static bool does_work(const char *function)
{
    static const char *const families[] = {"cudaMalloc", "cudaMemcpy", "cudaMemset", "cudaLaunch"};
    for (size_t i = 0; i < LK_COUNT(families); i++)
        if (lk_starts_with(function, families[i]))
            return true;
    return false;
}

/* A failure bears the name of the call that the program made. */
static void on_runtime_call(const CUpti_CallbackData *data)
{
    if (data->callbackSite == CUPTI_API_ENTER) {
        thread.runtime_depth++;
        return;
    }
    thread.runtime_depth -= thread.runtime_depth > 0;
    if (thread.runtime_depth || !(thread.has_failed || does_work(data->functionName)))
        return;
    thread.has_failed = false;
    const int result = *(const int *)data->functionReturnValue;
    if (!result || !lk_recorder_is_running())
        return;
    lk_recorder_lock();
    trace_failure(data->functionName, result);
    lk_recorder_unlock();
}

static void on_end_of_context(const CUpti_ResourceData *data)
{
    if (!thread.holds_lock)
        lk_recorder_lock();
    lk_gpu_modules_forget(data->context);
    lk_gpu_buffers_forget(data->context);
    lk_toolbox_forget(data->context);
    if (!thread.holds_lock)
        lk_recorder_unlock();
}

void CUPTIAPI lk_recorder_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *data)
{
    (void)unused;
    if (lk_in_recorder)
        return;
    const int program_errno = errno;
    lk_in_recorder = true;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_driver_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        on_runtime_call(data);
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        on_end_of_context(data);
    lk_in_recorder = false;
    errno = program_errno;
}
