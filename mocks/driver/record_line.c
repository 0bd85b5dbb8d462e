/* Each kind of operation as an lk_mock_op and as a line. A change here is a new trace version. */
#include "driver/record.h"
#include "driver/report.h"
#include "driver/spelling.h"

typedef struct {
    LK_LIST(const lk_buffer *) buffers;
    LK_LIST(unsigned) ids;
} buffer_list;

static lk_text line;

static lk_mock_op begin(lk_mock_op_kind kind, const char *verb, const char *call, int stream)
{
    line.length = 0;
    lk_spell(&line, verb);
    return (lk_mock_op){.kind = kind, .call = call, .name = "", .stream = stream};
}

static void end(uint64_t number, lk_mock_op *op)
{
    lk_must(!line.failed);
    op->line = line.data;
    lk_record_put(number, op, line.length);
}

static void spell_stream(int stream)
{
    if (stream == LK_MOCK_LEGACY_STREAM)
        lk_spell(&line, " stream=legacy");
    else if (stream != LK_MOCK_NO_STREAM)
        lk_spell_number(&line, " stream=s", (uint64_t)stream);
}

static void spell_triple(const char *key, uint64_t x, uint64_t y, uint64_t z)
{
    lk_spell_number(&line, key, x);
    lk_spell_number(&line, "x", y);
    lk_spell_number(&line, "x", z);
}

void lk_record_object(lk_mock_op_kind kind, const char *name, unsigned number)
{
    const uint64_t operation = lk_record_reserve();
    if (!lk_settings.record)
        return;
    lk_mock_op op =
        begin(kind, kind == LK_OP_CREATE ? "create " : "destroy ", lk_call.name, LK_MOCK_NO_STREAM);
    op.name = name;
    op.object = number;
    lk_text_printf(&line, "%s %c%u", name, strcmp(name, "graph-exec") == 0 ? 'x' : name[0], number);
    end(operation, &op);
}

void lk_record_order(lk_mock_op_kind kind, int stream, unsigned object)
{
    static const char *const verbs[] = {[LK_OP_HOST_FUNCTION] = "host-function",
                                        [LK_OP_GRAPH_LAUNCH] = "graph-launch",
                                        [LK_OP_EVENT_RECORD] = "record",
                                        [LK_OP_EVENT_WAIT] = "wait",
                                        [LK_OP_SYNC] = "sync"};
    const uint64_t operation = lk_record_reserve();
    if (!lk_settings.record)
        return;
    lk_mock_op op = begin(kind, verbs[kind], lk_call.name, stream);
    op.object = object;
    if (object)
        lk_spell_number(&line, kind == LK_OP_GRAPH_LAUNCH ? " x" : " e", object);
    spell_stream(stream);
    end(operation, &op);
}

void lk_record_profiler(const char *name)
{
    const uint64_t operation = lk_record_reserve();
    if (!lk_settings.record)
        return;
    lk_mock_op op = begin(LK_OP_PROFILER, "profiler ", lk_call.name, LK_MOCK_NO_STREAM);
    op.name = name;
    lk_spell(&line, name);
    end(operation, &op);
}

static void record_failure(uint64_t operation, const char *call, int result)
{
    if (!lk_settings.record)
        return;
    lk_mock_op op = begin(LK_OP_FAILED, "failed ", call, LK_MOCK_NO_STREAM);
    op.result = result;
    lk_text_printf(&line, "%s result=%d", call, result);
    end(operation, &op);
}

void lk_record_failure(int result)
{
    record_failure(lk_record_reserve(), lk_call.name, result);
}

void lk_record_lost(const lk_job *job)
{
    record_failure(job->operation, job->work->call, CUDA_ERROR_INVALID_HANDLE);
}

void lk_record_memory(lk_mock_op_kind kind, uint64_t number, int stream, const lk_buffer *buffer)
{
    const bool allocates = kind == LK_OP_ALLOC;
    ++*(allocates ? &lk_counts->allocations : &lk_counts->frees);
    if (!lk_settings.record)
        return;
    lk_mock_op op = begin(kind, allocates ? "alloc " : "free ", lk_call.name, stream);
    op.to.buffer = buffer->object.number;
    op.bytes = buffer->region.size;
    lk_spell_buffer(&line, buffer);
    if (allocates)
        lk_text_printf(&line, " kind=%s bytes=%" PRIu64, lk_memory_kind_name(buffer->kind),
                       op.bytes);
    spell_stream(stream);
    end(number, &op);
}

static int by_number(const void *a, const void *b)
{
    const unsigned left = (*(const lk_buffer *const *)a)->object.number;
    const unsigned right = (*(const lk_buffer *const *)b)->object.number;
    return (left > right) - (left < right);
}

static lk_mock_buffers spell_used(const lk_footprint *footprint, bool written)
{
    static buffer_list lists[2];
    buffer_list *list = &lists[written];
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
        lk_spell(&line, i > 0 ? "," : written ? " writes=" : " reads=");
        lk_spell_buffer(&line, list->buffers.items[i]);
        LK_PUSH(list->ids, list->buffers.items[i]->object.number);
    }
    return (lk_mock_buffers){list->ids.items, list->ids.count};
}

void lk_record_launch(const lk_job *job, const lk_function *function, const lk_footprint *footprint)
{
    if (!lk_settings.record)
        return;
    const lk_launch *launch = &job->work->launch;
    lk_mock_op op = begin(LK_OP_LAUNCH, "launch", job->work->call, job->stream);
    op.name = function->name;
    op.shared_bytes = launch->shared_bytes;
    memcpy(op.grid, launch->grid, sizeof op.grid);
    memcpy(op.block, launch->block, sizeof op.block);
    lk_spell(&line, strchr(function->title, ' '));
    spell_stream(job->stream);
    spell_triple(" grid=", op.grid[0], op.grid[1], op.grid[2]);
    spell_triple(" block=", op.block[0], op.block[1], op.block[2]);
    if (launch->shared_bytes)
        lk_spell_number(&line, " shared=", launch->shared_bytes);
    lk_spell(&line, launch->cooperative ? " cooperative=yes args=(" : " args=(");
    lk_spell_arguments(&line, function, job->work->payload, &op);
    lk_spell(&line, ")");
    op.read = spell_used(footprint, false);
    op.written = spell_used(footprint, true);
    end(job->operation, &op);
}

static void spell_box(const lk_job *job, lk_mock_op *op, uint64_t target, const size_t box[3])
{
    op->to = lk_place_of(target);
    op->bytes = box[0] * box[1] * box[2];
    lk_spell(&line, " to=");
    lk_spell_address(&line, target);
    lk_spell_number(&line, " bytes=", op->bytes);
    if (op->bytes != box[0])
        spell_triple(" box=", box[0], box[1], box[2]);
    if (job->work->blocking)
        lk_spell(&line, " blocking=yes");
}

void lk_record_copy(const lk_job *job)
{
    if (!lk_settings.record)
        return;
    const CUDA_MEMCPY3D *copy = &job->work->copy;
    const uint64_t source = lk_copy_source(copy);
    const uint64_t target = lk_copy_target(copy);
    const lk_buffer *from = lk_buffer_live_at(source);
    const lk_buffer *to = lk_buffer_live_at(target);
    const bool from_device = lk_buffer_is_on_device(from);
    const bool to_device = lk_buffer_is_on_device(to);
    lk_mock_op op = from_device == to_device
                        ? begin(LK_OP_COPY, "copy", job->work->call, job->stream)
                    : to_device ? begin(LK_OP_UPLOAD, "upload", job->work->call, job->stream)
                                : begin(LK_OP_DOWNLOAD, "download", job->work->call, job->stream);
    op.from = lk_place_of(source);
    spell_stream(job->stream);
    lk_spell(&line, " from=");
    lk_spell_address(&line, source);
    spell_box(job, &op, target, (size_t[]){copy->WidthInBytes, copy->Height, copy->Depth});
    if (to && to->symbol)
        op.name = to->symbol;
    else if (from && from->symbol)
        op.name = from->symbol;
    if (to && to->symbol && op.kind == LK_OP_UPLOAD && op.to.offset + op.bytes <= to->region.size)
        op.data = to->region.data + op.to.offset;
    end(job->operation, &op);
}

void lk_record_fill(const lk_job *job)
{
    if (!lk_settings.record)
        return;
    const CUDA_MEMSET_NODE_PARAMS *fill = &job->work->fill;
    lk_mock_op op = begin(LK_OP_MEMSET, "memset", job->work->call, job->stream);
    spell_stream(job->stream);
    lk_text_printf(&line, " value=0x%0*x", 2 * (int)fill->elementSize,
                   fill->value & UINT32_MAX >> (32 - 8 * fill->elementSize));
    spell_box(job, &op, fill->dst, (size_t[]){fill->width * fill->elementSize, fill->height, 1});
    end(job->operation, &op);
}
