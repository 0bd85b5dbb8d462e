/* Each kind of work as an lk_mock_op and as a line. */
#include "driver/state/counting.h"
#include "driver/work/job.h"
#include "driver/work/trace_text.h"
#include "driver/work/values.h"

void lk_record_lost(const lk_job *job)
{
    lk_record_failure_at(job->operation, job->work->call, CUDA_ERROR_INVALID_HANDLE);
}

void lk_record_memory(lk_mock_op_kind kind, uint64_t number, int stream, const lk_buffer *buffer)
{
    const bool allocates = kind == LK_OP_ALLOC;
    ++*(allocates ? &lk_driver.counts->allocations : &lk_driver.counts->frees);
    if (allocates)
        lk_count_call(LK_COST_ALLOCATIONS, 1);
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(kind, lk_call.name, stream);
    op.to.buffer = buffer->object.number;
    op.bytes = buffer->region.size;
    lk_line_memory(&lk_driver.record.line, lk_traced_buffer(buffer).buffer,
                   allocates ? lk_buffer_kind_name(buffer->kind) : NULL, op.bytes, stream);
    lk_record_name_stream(stream);
    lk_record_end(number, &op);
}

static int by_number(const void *a, const void *b)
{
    const unsigned left = (*(const lk_buffer *const *)a)->object.number;
    const unsigned right = (*(const lk_buffer *const *)b)->object.number;
    return (left > right) - (left < right);
}

static lk_mock_buffers format_used(const lk_footprint *footprint, bool written)
{
    lk_buffer_list *list = &lk_driver.record.used[written];
    list->buffers.count = list->ids.count = 0;
    for (size_t i = 0; i < footprint->count; i++) {
        const lk_region_use *use = &footprint->uses[i];
        if (!lk_byte_set_is_empty(written ? &use->written : &use->read) ||
            !lk_byte_set_is_empty(&use->atomic))
            LK_PUSH(list->buffers, lk_buffer_of(use->region));
    }
    if (list->buffers.count > 1)
        qsort((void *)list->buffers.items, list->buffers.count, sizeof(const lk_buffer *),
              by_number);
    for (size_t i = 0; i < list->buffers.count; i++) {
        lk_line_words(&lk_driver.record.line, i > 0 ? "," : written ? " writes=" : " reads=");
        lk_line_place(&lk_driver.record.line, lk_traced_buffer(list->buffers.items[i]));
        LK_PUSH(list->ids, list->buffers.items[i]->object.number);
    }
    return (lk_mock_buffers){list->ids.items, list->ids.count};
}

void lk_record_kernel(const lk_job *job, const lk_function *function, const lk_footprint *footprint)
{
    if (!lk_driver.settings.record)
        return;
    const lk_launch *launch = &job->work->launch;
    lk_mock_op op = lk_record_begin(LK_OP_LAUNCH, job->work->call, job->stream);
    op.name = function->name;
    op.shared_bytes = launch->shared_bytes;
    memcpy(op.grid, launch->grid, sizeof op.grid);
    memcpy(op.block, launch->block, sizeof op.block);
    lk_record_name_stream(job->stream);
    lk_trace_launch(job, function, &op);
    op.read = format_used(footprint, false);
    op.written = format_used(footprint, true);
    if (lk_driver.settings.values)
        lk_values_note_launch(job, function, footprint, &op, &lk_driver.record.line);
    lk_record_end(job->operation, &op);
}

void lk_record_library_call(const lk_job *job, const lk_footprint *footprint)
{
    lk_count_call(LK_COST_LAUNCHES, 1);
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(LK_OP_LIBRARY, job->work->call, job->stream);
    op.name = job->work->call;
    lk_line_library_call(&lk_driver.record.line, op.name, job->stream);
    lk_record_name_stream(job->stream);
    op.read = format_used(footprint, false);
    op.written = format_used(footprint, true);
    if (lk_driver.settings.values)
        lk_values_note_launch(job, NULL, footprint, &op, &lk_driver.record.line);
    lk_record_end(job->operation, &op);
}

static void put_transfer(const lk_job *job, lk_mock_op *op, uint64_t source, uint64_t target,
                         lk_traced_transfer transfer)
{
    op->from = lk_place_of(source);
    op->to = lk_place_of(target);
    op->bytes = transfer.box[0] * transfer.box[1] * transfer.box[2];
    lk_record_name_stream(job->stream);
    transfer.op = op->kind;
    transfer.stream = job->stream;
    transfer.from = lk_traced_address(source);
    transfer.to = lk_traced_address(target);
    transfer.blocking = job->work->blocking;
    lk_line_transfer(&lk_driver.record.line, &transfer);
}

void lk_record_copy(const lk_job *job, uint64_t source, uint64_t target)
{
    lk_count_copy(&job->work->copy, source, target);
    if (!lk_driver.settings.record)
        return;
    const CUDA_MEMCPY3D *copy = &job->work->copy;
    const lk_buffer *from = lk_buffer_live_at(source);
    const lk_buffer *to = lk_buffer_live_at(target);
    lk_mock_op op =
        lk_record_begin(lk_copy_kind(lk_buffer_is_on_device(from), lk_buffer_is_on_device(to)),
                        job->work->call, job->stream);
    put_transfer(job, &op, source, target,
                 (lk_traced_transfer){.box = {copy->WidthInBytes, copy->Height, copy->Depth}});
    if (to && to->symbol)
        op.name = to->symbol;
    else if (from && from->symbol)
        op.name = from->symbol;
    if (to && to->symbol && op.kind == LK_OP_UPLOAD && op.to.offset + op.bytes <= to->region.size)
        op.data = to->region.data + op.to.offset;
    lk_record_end(job->operation, &op);
}

void lk_record_fill(const lk_job *job)
{
    lk_count_fill(&job->work->fill);
    if (!lk_driver.settings.record)
        return;
    const CUDA_MEMSET_NODE_PARAMS *fill = &job->work->fill;
    lk_mock_op op = lk_record_begin(LK_OP_MEMSET, job->work->call, job->stream);
    put_transfer(job, &op, 0, fill->dst,
                 (lk_traced_transfer){.box = {fill->width * fill->elementSize, fill->height, 1},
                                      .value = fill->value,
                                      .element_bytes = fill->elementSize});
    lk_record_end(job->operation, &op);
}
