#include "recorder/values.h"

#include "ptx/execute/store_watch.h"
#include "recorder/mirror.h"
#include "trace/values.h"

#include <errno.h>

static lk_value_buffer describe(const lk_gpu_buffer *buffer)
{
    lk_value_buffer described = {.address = buffer->region.address,
                                 .size = buffer->region.size,
                                 .host_visible = buffer->kind >= LK_MEMORY_MANAGED};
    if (buffer->symbol)
        (void)snprintf(described.name, sizeof described.name, "@%s", buffer->symbol);
    else
        (void)snprintf(described.name, sizeof described.name, "b%u", buffer->number);
    return described;
}

static bool locate(void *unused, uint64_t address, lk_value_buffer *out)
{
    (void)unused;
    const lk_gpu_buffer *buffer = lk_gpu_buffer_at(address);
    if (buffer)
        *out = describe(buffer);
    return buffer != NULL;
}

static uint64_t start_of(void *unused, size_t n)
{
    (void)unused;
    return n < lk_gpu_memory.count ? lk_gpu_memory.regions[n]->address : 0;
}

static bool read_bytes(void *unused, uint64_t address, uint64_t size, void *out)
{
    (void)unused;
    const lk_gpu_buffer *buffer = lk_gpu_buffer_at(address);
    return buffer && lk_mirror_read(buffer, address - buffer->region.address, size, out);
}

static lk_values *sums(void)
{
    static lk_value_source source = {.locate = locate, .start_of = start_of, .read = read_bytes};
    static lk_values *values;
    values = values ? values : lk_values_open(&source, lk_recorder.folder, lk_recorder.process);
    lk_must(values != NULL);
    if (lk_gpu_memory.count) {
        const lk_region *last = lk_gpu_memory.regions[lk_gpu_memory.count - 1];
        source.lowest = lk_gpu_memory.regions[0]->address;
        source.highest = last->address + last->size;
    }
    return values;
}

static void add_chunk(void *values, const lk_chunk *chunk)
{
    const lk_value_buffer described = describe(chunk->buffer);
    for (uint64_t at = 0; at < chunk->size; at += LK_PAGE_BYTES) {
        const uint64_t size = chunk->size - at < LK_PAGE_BYTES ? chunk->size - at : LK_PAGE_BYTES;
        if (memcmp(chunk->known + at, chunk->present + at, size) != 0)
            lk_values_add(values, &described,
                          (lk_value_stretch){chunk->offset + at, size, chunk->known + at,
                                             chunk->present + at, NULL});
    }
}

static void update(const lk_gpu_launch *launch, const lk_mirror_pass *pass)
{
    const lk_gpu_buffers *watched =
        lk_watched_buffers(launch->params, launch->kernel->signature.param_bytes);
    bool sound = lk_mirror_digest(watched->items, watched->count);
    for (size_t i = 0; i < watched->count && sound; i++)
        sound = lk_mirror_visit(watched->items[i], pass);
}

void lk_gpu_values_before(const lk_gpu_launch *launch)
{
    update(launch, &(lk_mirror_pass){.keeps = true});
}

static void end_event(const lk_value_event *event, lk_text *line)
{
    if (!lk_values_end(sums(), event, line))
        lk_recorder_cannot_judge("the history of values cannot be kept: %s", strerror(errno));
}

void lk_gpu_values_after(const lk_gpu_launch *launch)
{
    const lk_gpu_kernel *kernel = launch->kernel;
    update(launch, &(lk_mirror_pass){add_chunk, sums(), .keeps = true});
    const uint32_t count = kernel->signature.param_count;
    lk_mock_arg *args = lk_zeroed((count + 1) * sizeof *args);
    for (uint32_t i = 0; i < count; i++)
        args[i] = (lk_mock_arg){.size = kernel->signature.params[i].size,
                                .bytes = launch->params + kernel->signature.params[i].offset};
    const bool needs_type = kernel->code && lk_values_keep_history(sums());
    end_event(&(lk_value_event){LK_EVENT_LAUNCH, lk_recorder.operations + 1, kernel->name, args,
                                count,
                                needs_type ? lk_ptx_stored_type(kernel->code) : LK_DTYPE_COUNT},
              &lk_recorder.line);
    free(args);
}

bool lk_gpu_values_want_transfers(void)
{
    return lk_recorder.options.values && lk_values_keep_history(sums());
}

void lk_gpu_values_transfer(const char *name, const lk_gpu_buffer *buffer, const lk_byte_set *bytes)
{
    static _Alignas(8) unsigned char part[16 * LK_CHUNK_BYTES];
    const lk_value_buffer described = describe(buffer);
    const uint64_t size = buffer->region.size;
    for (uint64_t end = 0, start; (start = lk_byte_set_next(bytes, end, true)) < size;) {
        start = start / LK_PAGE_BYTES * LK_PAGE_BYTES;
        for (end = start; end < size && end - start < sizeof part &&
                          lk_byte_set_next(bytes, end, true) < end + LK_PAGE_BYTES;)
            end += LK_PAGE_BYTES;
        end = end < size ? end : size;
        if (!lk_mirror_read(buffer, start, end - start, part))
            return;
        for (uint64_t at = start; at < end; at += LK_PAGE_BYTES)
            lk_values_add(sums(), &described,
                          (lk_value_stretch){
                              at, end - at < LK_PAGE_BYTES ? end - at : LK_PAGE_BYTES, NULL,
                              part + (at - start), lk_byte_set_page(bytes, at / LK_PAGE_BYTES)});
    }
    end_event(&(lk_value_event){name ? LK_EVENT_TRANSFER : LK_EVENT_DOWNLOAD,
                                lk_recorder.operations, name, .stored_type = LK_DTYPE_COUNT},
              NULL);
}
