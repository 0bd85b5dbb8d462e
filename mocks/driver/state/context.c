#include "driver/state/context.h"

#include "driver/state/report.h"

enum { MAX_STACK_DEPTH = 128 };

static _Thread_local struct {
    lk_context *contexts[MAX_STACK_DEPTH];
    size_t depth;
} stack;

lk_context *lk_context_current(void)
{
    return stack.depth ? stack.contexts[stack.depth - 1] : NULL;
}

CUresult lk_context_push(lk_context *context)
{
    if (stack.depth == MAX_STACK_DEPTH)
        return lk_refuse_unsupported("more than 128 contexts on one thread's stack");
    stack.contexts[stack.depth++] = context;
    return CUDA_SUCCESS;
}

lk_context *lk_context_pop(void)
{
    return stack.depth ? stack.contexts[--stack.depth] : NULL;
}

CUresult lk_context_find(CUcontext handle, lk_context **out)
{
    *out = handle ? lk_object_find(handle, LK_CONTEXT) : lk_context_current();
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_CONTEXT);
    return CUDA_SUCCESS;
}

lk_context *lk_context_create(CUdevice device, bool primary)
{
    lk_context *context = lk_object_create(LK_CONTEXT, sizeof *context, NULL, NULL);
    lk_object_number(&context->object);
    context->device = device;
    context->primary = primary;
    return context;
}

CUresult lk_context_may_start(CUdevice device)
{
    for (const lk_context *each = lk_object_first(LK_CONTEXT); each; each = lk_object_next(each)) {
        const CUresult fault = each->sticky ? each->sticky : each->ended_with;
        if (fault && each->device == device) {
            lk_explain("a kernel's fault lasts until the process ends");
            return lk_refuse(fault);
        }
    }
    return CUDA_SUCCESS;
}

void lk_context_fault(lk_context *context, CUresult fault, const char *unread)
{
    context->fault = fault;
    context->errors_seen_then = lk_driver.calls.errors_seen;
    if (unread) {
        lk_report_unread(unread);
        context->fault_origin = lk_call_origin();
    }
    free(context->unread);
    context->unread = unread ? lk_duplicate(unread, strlen(unread) + 1) : NULL;
}

CUresult lk_context_refuse(const lk_context *context)
{
    if (context->unread && context->errors_seen_then == lk_driver.calls.errors_seen &&
        (lk_call.type == LK_CALL_COPY || lk_call.type == LK_CALL_LAUNCH))
        lk_finding(LK_FINDING_IGNORED_ERROR, context->unread,
                   "%s, and the program went on to %s after a call had returned that error",
                   context->unread, lk_call.name);
    return lk_refuse(context->sticky);
}
