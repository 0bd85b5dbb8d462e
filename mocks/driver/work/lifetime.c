/* Allocation and release in stream order. Each counts as writing the whole buffer, so that a use
 * which is not ordered between the two is a race. */
#include "driver/work/access.h"

static void write_whole(const lk_job *job, lk_buffer *buffer)
{
    lk_byte_set whole = {0};
    lk_must(lk_byte_set_add(&whole, 0, buffer->region.size));
    lk_access_note(job, buffer, LK_WRITES, &whole);
}

void lk_alloc_perform(const lk_job *job)
{
    lk_buffer *buffer = lk_buffer_at(job->work->address);
    if (!buffer || buffer->retired) {
        lk_record_lost(job);
        return;
    }
    lk_record_memory(LK_OP_ALLOC, job->operation, job->stream, buffer);
    if (buffer->region.freed) { /* it is a graph's */
        const CUresult result = lk_call.result;
        if (lk_buffer_map(buffer) != CUDA_SUCCESS) {
            lk_context_fault(job->context, CUDA_ERROR_OUT_OF_MEMORY, "a graph ran out of memory");
            lk_call.result = result;
            return;
        }
        lk_object_owe(&buffer->object, true);
    }
    write_whole(job, buffer);
}

void lk_free_perform(const lk_job *job)
{
    lk_buffer *buffer = lk_buffer_live_at(job->work->address);
    if (!buffer) {
        lk_record_lost(job);
        if (!job->context->fault) /* or else its allocation may have failed */
            lk_finding(LK_FINDING_DOUBLE_FREE, job->work->call,
                       "a graph frees memory that is not allocated, in a node made by %s",
                       job->work->call);
        return;
    }
    lk_record_memory(LK_OP_FREE, job->operation, job->stream, buffer);
    write_whole(job, buffer);
    lk_buffer_unmap(buffer, job->work->call);
    lk_buffer_destroy(buffer);
}

CUresult lk_graph_alloc_describe(lk_context *context, size_t bytes, lk_work *out)
{
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_context_check(context));
    LK_VALID(bytes > 0);
    LK_CHECK(lk_buffer_reserve(context, LK_BUFFER_STREAM_ORDERED, bytes, 0, &buffer));
    lk_buffer_hand_over(buffer);
    lk_object_owe(&buffer->object, false); /* until a launch allocates it */
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                     .call = lk_call.name,
                     .address = buffer->region.address};
    return CUDA_SUCCESS;
}

CUresult lk_graph_free_describe(CUdeviceptr address, lk_work *out)
{
    const lk_buffer *buffer = lk_buffer_at(address);
    LK_VALID(buffer && !buffer->retired && buffer->region.address == address &&
             buffer->kind == LK_BUFFER_STREAM_ORDERED && !buffer->pool);
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .call = lk_call.name, .address = address};
    return CUDA_SUCCESS;
}
