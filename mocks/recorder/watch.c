#include "recorder/watch.h"

#include "recorder/callers.h"
#include "recorder/contexts.h"
#include "recorder/mirror.h"
#include "recorder/order.h"
#include "recorder/parity/parity.h"
#include "recorder/values.h"

static bool pack(const lk_ptx_signature *signature, void **values, void **extra,
                 unsigned char *packed)
{
    const void *buffer = NULL;
    size_t size = 0;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            size = *(const size_t *)extra[1];
    if (buffer) {
        memcpy(packed, buffer, size < signature->param_bytes ? size : signature->param_bytes);
        return true;
    }
    for (uint32_t i = 0; i < signature->param_count; i++) {
        if (!values || !values[i])
            return false;
        memcpy(packed + signature->params[i].offset, values[i], signature->params[i].size);
    }
    return true;
}

bool lk_gpu_describe_launch(const CUDA_KERNEL_NODE_PARAMS *params, lk_gpu_work *work)
{
    lk_gpu_kernel *kernel =
        lk_gpu_kernel_of(params->func ? (void *)params->func : (void *)params->kern);
    *work = (lk_gpu_work){.type = CU_GRAPH_NODE_TYPE_KERNEL,
                          .launch = {kernel,
                                     {params->gridDimX, params->gridDimY, params->gridDimZ},
                                     {params->blockDimX, params->blockDimY, params->blockDimZ},
                                     .shared_bytes = params->sharedMemBytes}};
    if (!kernel)
        return false;
    work->launch.params = lk_zeroed(kernel->signature.param_bytes + 1);
    return pack(&kernel->signature, params->kernelParams, params->extra, work->launch.params);
}

/* Without PTX nothing tells padding from data, so a structure shows only its pointers. */
static unsigned char *find_pointers(const lk_gpu_launch *launch)
{
    const uint32_t bytes = launch->kernel->signature.param_bytes;
    unsigned char *is_read = lk_zeroed(bytes + 1);
    uint64_t word = 0;
    for (uint32_t at = 0; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, launch->params + at, sizeof word);
        memset(is_read + at, lk_gpu_buffer_at(word) != NULL, sizeof word);
    }
    return is_read;
}

static void begin_launch_line(const lk_gpu_launch *launch, int stream)
{
    const lk_gpu_kernel *kernel = launch->kernel;
    const char *library = lk_calling_library();
    if (library) {
        lk_line_library_call(&lk_recorder.line, library, stream);
    } else if (lk_recorder.options.record) {
        unsigned char *pointers = kernel->code ? NULL : find_pointers(launch);
        lk_line_launch(&lk_recorder.line,
                       &(lk_traced_launch){kernel->traced, stream, launch->grid, launch->block,
                                           launch->shared_bytes, launch->cooperative,
                                           &kernel->signature, launch->params,
                                           pointers ? pointers : kernel->properties.param_is_read,
                                           lk_gpu_place, lk_gpu_place});
        free(pointers);
    }
}

typedef struct {
    uint64_t address, pitch, slice;
    const lk_gpu_buffer *buffer;
} side;

static side side_of(uint64_t base, const size_t at[3], size_t pitch, size_t height)
{
    const uint64_t address = base + at[0] + (at[1] + at[2] * height) * pitch;
    return (side){address, pitch, pitch * height, lk_gpu_buffer_at(address)};
}

#define SIDE(copy, end)                                                                            \
    side_of((copy)->end##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(copy)->end##Host           \
                                                          : (copy)->end##Device,                   \
            (size_t[]){(copy)->end##XInBytes, (copy)->end##Y, (copy)->end##Z}, (copy)->end##Pitch, \
            (copy)->end##Height)

static bool is_on_device(side end)
{
    return end.buffer && end.buffer->kind < LK_MEMORY_PINNED;
}

static bool is_host_visible(const lk_gpu_buffer *buffer)
{
    return buffer && buffer->kind >= LK_MEMORY_MANAGED;
}

static void tell_values(const char *name, side end, const size_t box[3], CUstream stream)
{
    if (!lk_gpu_values_want_transfers() || lk_settle(stream) != CUDA_SUCCESS)
        return;
    lk_byte_set bytes = {0};
    const uint64_t start = end.address - end.buffer->region.address;
    for (size_t row = 0; row < box[1] * box[2]; row++)
        lk_must(lk_byte_set_add(&bytes, start + row / box[1] * end.slice + row % box[1] * end.pitch,
                                box[0]));
    lk_gpu_values_transfer(name, end.buffer, &bytes);
    lk_byte_set_clear(&bytes);
}

/* What a library moves for itself is a part of its call. */
static bool trace_transfer(lk_traced_transfer *transfer, uint64_t from, uint64_t to)
{
    const char *library = lk_calling_library();
    if (!transfer->box[0] || !transfer->box[1] || !transfer->box[2] ||
        (library && !strstr(library, "etVector") && !strstr(library, "etMatrix")))
        return false;
    transfer->from = lk_gpu_buffer_at(from) ? lk_gpu_place(from) : (lk_trace_place){0};
    transfer->to = lk_gpu_buffer_at(to) ? lk_gpu_place(to) : (lk_trace_place){0};
    lk_line_transfer(&lk_recorder.line, transfer);
    lk_recorder_end_line();
    return true;
}

static void trace_copy(const lk_gpu_work *work, CUstream stream, bool watched)
{
    const CUDA_MEMCPY3D *copy = &work->copy;
    if (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY || copy->dstMemoryType == CU_MEMORYTYPE_ARRAY) {
        if (lk_recorder.options.record)
            lk_recorder_cannot_judge("a trace from a GPU cannot hold copies of CUDA arrays");
        return;
    }
    const side from = SIDE(copy, src), to = SIDE(copy, dst);
    const bool waits =
        !to.buffer || !(is_on_device(from) || is_on_device(to)) ||
        (work->blocks && (is_host_visible(from.buffer) || is_host_visible(to.buffer)));
    lk_traced_transfer transfer = {lk_copy_kind(is_on_device(from), is_on_device(to)),
                                   lk_gpu_stream_number(stream),
                                   .box = {copy->WidthInBytes, copy->Height, copy->Depth},
                                   .blocking = waits && !work->in_graph};
    if (!trace_transfer(&transfer, from.address, to.address) || !watched)
        return;
    if (transfer.op == LK_OP_DOWNLOAD)
        tell_values(NULL, from, transfer.box, stream);
    else if (to.buffer && to.buffer->kind == LK_MEMORY_MANAGED)
        tell_values(is_on_device(from) ? "copy" : "upload", to, transfer.box, stream);
}

static void trace_fill(const lk_gpu_work *work, CUstream stream, bool watched)
{
    const CUDA_MEMSET_NODE_PARAMS *fill = &work->fill;
    const side to = side_of(fill->dst, (size_t[3]){0}, fill->pitch, fill->height);
    lk_traced_transfer transfer = {LK_OP_MEMSET,
                                   lk_gpu_stream_number(stream),
                                   .box = {fill->width * fill->elementSize, fill->height, 1},
                                   fill->value,
                                   fill->elementSize,
                                   work->blocks && is_host_visible(to.buffer)};
    if (trace_transfer(&transfer, 0, fill->dst) && watched && is_host_visible(to.buffer))
        tell_values("memset", to, transfer.box, stream);
}

static void trace_graph_memory(const lk_gpu_work *work, CUstream stream, bool watched)
{
    const bool allocates = work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    lk_gpu_buffer *buffer = allocates
                                ? lk_gpu_buffer_add(LK_MEMORY_STREAM_ORDERED, work->memory.address,
                                                    work->memory.size, work->memory.number, NULL)
                                : lk_gpu_buffer_at(work->memory.address);
    if (buffer)
        lk_gpu_buffer_trace(buffer, allocates, lk_gpu_stream_number(stream));
    if (buffer && !allocates)
        lk_gpu_buffer_free(buffer);
    else if (buffer && watched && buffer->number)
        lk_mirror_poison(buffer, stream);
}

static void trace(const lk_gpu_work *work, CUstream stream, bool watched)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        lk_gpu_trace_order(LK_OP_EVENT_RECORD, stream, work->event);
        return;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        lk_gpu_trace_order(LK_OP_EVENT_WAIT, stream, work->event);
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
        lk_gpu_trace_order(LK_OP_HOST_FUNCTION, stream, NULL);
        break;
    case CU_GRAPH_NODE_TYPE_KERNEL:
        begin_launch_line(&work->launch, lk_gpu_stream_number(stream));
        if (watched && lk_recorder.options.values && lk_settle(stream) == CUDA_SUCCESS)
            lk_gpu_values_after(&work->launch);
        lk_recorder_end_line();
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        trace_copy(work, stream, watched);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        trace_fill(work, stream, watched);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        trace_graph_memory(work, stream, watched);
        break;
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_GRAPH:
        break;
    default:
        lk_recorder_cannot_judge("a graph has a conditional node, or another whose work the "
                                 "recorder cannot see");
    }
    lk_gpu_note_work();
}

void lk_gpu_before_work(const lk_gpu_work *work, CUstream stream)
{
    if (work->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    if (lk_recorder.asked.parity)
        lk_parity_before(&work->launch, stream);
    else if (lk_recorder.options.values && lk_settle(stream) == CUDA_SUCCESS)
        lk_gpu_values_before(&work->launch);
}

void lk_gpu_after_work(const lk_gpu_work *work, CUstream stream, bool submitted)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && lk_recorder.asked.parity)
        lk_parity_after(stream, submitted);
    if (submitted)
        trace(work, stream, true);
    if (submitted && lk_recorder.watches && lk_open_captures)
        (void)lk_settle(stream);
}

void lk_gpu_missed_work(const lk_gpu_work *work, CUstream stream, const char *why)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && lk_recorder.asked.parity)
        lk_parity_missed(work->launch.kernel, why);
    else if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && lk_recorder.options.values)
        lk_recorder_cannot_judge("what %s writes cannot be seen: %s", work->launch.kernel->title,
                                 why);
    trace(work, stream, false);
}
