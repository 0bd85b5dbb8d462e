#include "driver/work/contexts.h"
#include "driver/state/capture.h"
#include "driver/state/pool.h"
#include "driver/state/shutdown.h"
#include "driver/work/queue.h"

void lk_context_activate(lk_context *context)
{
    static const size_t limits[CU_LIMIT_MAX] = {[CU_LIMIT_STACK_SIZE] = 1024,
                                                [CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20,
                                                [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
                                                [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
                                                [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64};
    if (context->active)
        return;
    context->active = true;
    context->peers = 0;
    memcpy(context->limits, limits, sizeof limits);
    context->legacy = lk_stream_create(context, CU_STREAM_DEFAULT);
}

CUresult lk_context_wait(lk_context *context)
{
    return lk_host_wait(context, lk_streams_work(context, false));
}

static bool check_fault(lk_context *context)
{
    const bool ignored = context->unread && !context->sticky;
    if (ignored)
        lk_finding_at(&context->fault_origin, LK_FINDING_IGNORED_ERROR, context->unread,
                      "%s, and the program never synchronised to read that error", context->unread);
    lk_context_fault(context, context->fault, NULL);
    return ignored;
}

static bool check_heap(lk_context *context, const char *fate)
{
    const bool leaked = context->heap_bytes && !context->fault;
    if (leaked)
        lk_finding_at(&context->heap_origin, LK_FINDING_LEAK, context->heap_kernel,
                      "%" PRIu64
                      " bytes from malloc or new in kernels %s; %s was the last to add to them",
                      context->heap_bytes, fate, context->heap_kernel);
    context->heap_bytes = 0;
    return leaked;
}

/* Finishes the work without returning its fault to anybody. */
static void drain(lk_context *context)
{
    const CUresult sticky = context->sticky;
    const CUresult result = lk_call.result;
    (void)lk_context_wait(context);
    context->sticky = sticky;
    lk_call.result = result;
}

void lk_context_end(lk_context *context)
{
    if (!context->active)
        return;
    drain(context);
    check_fault(context);
    if (lk_driver.settings.strict)
        check_heap(context, "were only released by the end of their context");
    context->heap_bytes = 0;
    for (lk_buffer *each = lk_object_first(LK_BUFFER); each; each = lk_object_next(each))
        if (each->pool && each->object.context == context && context->sticky)
            lk_object_owe(&each->object, false);
    for (lk_context *each = lk_object_first(LK_CONTEXT); each && context->primary;
         each = lk_object_next(each))
        each->peers &= ~(1U << context->device);
    lk_captures_end_with(context);
    lk_objects_end_with(context);
    lk_object_owe(&context->object, false);
    lk_vclock_free(&context->work);
    lk_vclock_free(&context->blocking_work);
    LK_LIST_FREE(context->busy);
    context->heap_is_fixed = false;
    context->legacy = NULL;
    context->ended_with = context->fault;
    context->fault = context->sticky = CUDA_SUCCESS;
    context->active = false;
}

size_t lk_contexts_check(void)
{
    size_t found = 0;
    for (lk_context *each = lk_object_first(LK_CONTEXT); each; each = lk_object_next(each))
        found += (size_t)check_fault(each) + check_heap(each, "were never freed");
    return found;
}

void lk_contexts_reset(void)
{
    for (lk_context *each = lk_object_first(LK_CONTEXT); each; each = lk_object_next(each)) {
        drain(each);
        lk_captures_end_with(each);
        lk_context_fault(each, CUDA_SUCCESS, NULL);
        each->sticky = each->ended_with = CUDA_SUCCESS;
        each->heap_bytes = 0;
    }
}

void lk_contexts_recover(void)
{
    for (lk_context *each = lk_object_first(LK_CONTEXT); each; each = lk_object_next(each)) {
        check_fault(each);
        /* It has refused to release anything since. */
        for (lk_object_kind kind = 0; each->sticky && kind < LK_OBJECT_KINDS; kind++)
            for (lk_object *one = lk_object_first(kind); one; one = TAILQ_NEXT(one, link))
                lk_object_owe(one, one->owed && one->context != each);
        each->fault = each->sticky = each->ended_with = CUDA_SUCCESS;
    }
}

CUresult lk_module_close(lk_loaded_module *module)
{
    const void *handle = module->object.handle;
    LK_CHECK(lk_context_wait(module->object.context));
    LK_REQUIRE(lk_object_find(handle, LK_MODULE), CUDA_ERROR_INVALID_HANDLE);
    module->object.destroy(&module->object);
    return CUDA_SUCCESS;
}

CUresult lk_memory_release(CUdeviceptr address, unsigned kinds)
{
    if (!address) {
        if (lk_context_current())
            LK_CHECK(lk_context_check(lk_context_current()));
        return lk_capture_check_unsafe();
    }
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_buffer_to_free(address, kinds, &buffer));
    lk_context *context = buffer->object.context;
    if (buffer->pool && !context->active)
        context = lk_context_current();
    LK_CHECK(lk_context_check(context));
    LK_CHECK(lk_capture_check_unsafe());
    if (buffer->kind != LK_BUFFER_STREAM_ORDERED) {
        LK_CHECK(lk_context_wait(context));
        LK_CHECK(lk_buffer_to_free(address, kinds, &buffer));
    }
    lk_pool_take_back(buffer);
    const lk_work work = {
        .type = CU_GRAPH_NODE_TYPE_MEM_FREE, .call = lk_call.name, .address = address};
    lk_free_perform(&(lk_job){.work = &work,
                              .context = context,
                              .clock = &lk_host_clock,
                              .stream = LK_MOCK_NO_STREAM,
                              .operation = lk_record_reserve()});
    return lk_shutdown_check();
}
