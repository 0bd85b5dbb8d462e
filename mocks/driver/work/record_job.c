/* Each kind of work as an lk_mock_op and as a line. A change here is a new trace version. */
#include "driver/work/job.h"
#include "driver/work/trace_text.h"
#include "driver/work/values.h"

static void format_triple(const char *key, uint64_t x, uint64_t y, uint64_t z)
{
    lk_format_number(&lk_driver.record.line, key, x);
    lk_format_number(&lk_driver.record.line, "x", y);
    lk_format_number(&lk_driver.record.line, "x", z);
}

void lk_record_lost(const lk_job *job)
{
    lk_record_failure_at(job->operation, job->work->call, CUDA_ERROR_INVALID_HANDLE);
}

void lk_record_memory(lk_mock_op_kind kind, uint64_t number, int stream, const lk_buffer *buffer)
{
    const bool allocates = kind == LK_OP_ALLOC;
    ++*(allocates ? &lk_driver.counts->allocations : &lk_driver.counts->frees);
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(kind, allocates ? "alloc " : "free ", lk_call.name, stream);
    op.to.buffer = buffer->object.number;
    op.bytes = buffer->region.size;
    lk_format_buffer(&lk_driver.record.line, buffer);
    if (allocates)
        lk_text_printf(&lk_driver.record.line, " kind=%s bytes=%" PRIu64,
                       lk_buffer_kind_name(buffer->kind), op.bytes);
    lk_format_stream(stream);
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
        lk_format_words(&lk_driver.record.line, i > 0 ? "," : written ? " writes=" : " reads=");
        lk_format_buffer(&lk_driver.record.line, list->buffers.items[i]);
        LK_PUSH(list->ids, list->buffers.items[i]->object.number);
    }
    return (lk_mock_buffers){list->ids.items, list->ids.count};
}

void lk_record_kernel(const lk_job *job, const lk_function *function, const lk_footprint *footprint)
{
    if (!lk_driver.settings.record)
        return;
    const lk_launch *launch = &job->work->launch;
    lk_mock_op op = lk_record_begin(LK_OP_LAUNCH, "launch", job->work->call, job->stream);
    op.name = function->name;
    op.shared_bytes = launch->shared_bytes;
    memcpy(op.grid, launch->grid, sizeof op.grid);
    memcpy(op.block, launch->block, sizeof op.block);
    lk_format_words(&lk_driver.record.line, function->traced);
    lk_format_stream(job->stream);
    format_triple(" grid=", op.grid[0], op.grid[1], op.grid[2]);
    format_triple(" block=", op.block[0], op.block[1], op.block[2]);
    if (launch->shared_bytes)
        lk_format_number(&lk_driver.record.line, " shared=", launch->shared_bytes);
    lk_format_words(&lk_driver.record.line,
                    launch->cooperative ? " cooperative=yes args=(" : " args=(");
    lk_format_arguments(&lk_driver.record.line, function, job->work->payload, &op);
    lk_format_words(&lk_driver.record.line, ")");
    op.read = format_used(footprint, false);
    op.written = format_used(footprint, true);
    if (lk_driver.settings.values)
        lk_values_note_launch(job, function, footprint, &op, &lk_driver.record.line);
    lk_record_end(job->operation, &op);
}

void lk_record_library_call(const lk_job *job, const lk_footprint *footprint)
{
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(LK_OP_LIBRARY, "call ", job->work->call, job->stream);
    op.name = job->work->call;
    lk_format_words(&lk_driver.record.line, op.name);
    lk_format_stream(job->stream);
    op.read = format_used(footprint, false);
    op.written = format_used(footprint, true);
    if (lk_driver.settings.values)
        lk_values_note_launch(job, NULL, footprint, &op, &lk_driver.record.line);
    lk_record_end(job->operation, &op);
}

static void format_box(const lk_job *job, lk_mock_op *op, uint64_t target, const size_t box[3])
{
    op->to = lk_place_of(target);
    op->bytes = box[0] * box[1] * box[2];
    lk_format_words(&lk_driver.record.line, " to=");
    lk_format_address(&lk_driver.record.line, target);
    lk_format_number(&lk_driver.record.line, " bytes=", op->bytes);
    if (op->bytes != box[0])
        format_triple(" box=", box[0], box[1], box[2]);
    if (job->work->blocking)
        lk_format_words(&lk_driver.record.line, " blocking=yes");
}

void lk_record_copy(const lk_job *job, uint64_t source, uint64_t target)
{
    if (!lk_driver.settings.record)
        return;
    const CUDA_MEMCPY3D *copy = &job->work->copy;
    const lk_buffer *from = lk_buffer_live_at(source);
    const lk_buffer *to = lk_buffer_live_at(target);
    const bool from_device = lk_buffer_is_on_device(from);
    const bool to_device = lk_buffer_is_on_device(to);
    lk_mock_op op =
        from_device == to_device ? lk_record_begin(LK_OP_COPY, "copy", job->work->call, job->stream)
        : to_device ? lk_record_begin(LK_OP_UPLOAD, "upload", job->work->call, job->stream)
                    : lk_record_begin(LK_OP_DOWNLOAD, "download", job->work->call, job->stream);
    op.from = lk_place_of(source);
    lk_format_stream(job->stream);
    lk_format_words(&lk_driver.record.line, " from=");
    lk_format_address(&lk_driver.record.line, source);
    format_box(job, &op, target, (size_t[]){copy->WidthInBytes, copy->Height, copy->Depth});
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
    if (!lk_driver.settings.record)
        return;
    const CUDA_MEMSET_NODE_PARAMS *fill = &job->work->fill;
    lk_mock_op op = lk_record_begin(LK_OP_MEMSET, "memset", job->work->call, job->stream);
    lk_format_stream(job->stream);
    lk_text_printf(&lk_driver.record.line, " value=0x%0*x", 2 * (int)fill->elementSize,
                   fill->value & UINT32_MAX >> (32 - 8 * fill->elementSize));
    format_box(job, &op, fill->dst, (size_t[]){fill->width * fill->elementSize, fill->height, 1});
    lk_record_end(job->operation, &op);
}
