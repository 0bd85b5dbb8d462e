#include "recorder/mirror.h"

#include "ptx/shadow/poison.h"
#include "recorder/contexts.h"

#include <lockstep/host.h>

enum { BLOCKS_AT_ONCE = LK_STAGING_BYTES / sizeof(uint64_t) };

/* Memory that the host backs may have been asked for in the hope that it is never touched. */
#define MOST_POISONED_ON_HOST (UINT64_C(1) << 30)

static bool succeeded(CUresult result)
{
    if (result != CUDA_SUCCESS)
        lk_recorder_cannot_judge("the recorder cannot read the GPU's memory: %s",
                                 lk_gpu_error_name(result));
    return result == CUDA_SUCCESS;
}

static void fill(const lk_gpu_buffer *buffer, CUstream stream)
{
    const uint64_t size = buffer->region.size;
    if (size >= 4)
        (void)cuMemsetD32Async(buffer->d_bytes, LK_POISON_WORD, size / 4, stream);
    for (uint64_t at = size / 4 * 4; at < size; at++)
        (void)cuMemsetD8Async(buffer->d_bytes + at, (unsigned char)(LK_POISON_WORD >> at % 4 * 8),
                              1, stream);
}

void lk_mirror_poison(const lk_gpu_buffer *buffer, CUstream stream)
{
    lk_toolbox box;
    if (buffer->kind == LK_MEMORY_STREAM_ORDERED) {
        fill(buffer, stream);
    } else if (buffer->kind == LK_MEMORY_PINNED || buffer->kind == LK_MEMORY_MANAGED) {
        if (buffer->region.size <= MOST_POISONED_ON_HOST)
            lk_poison_fill((void *)(uintptr_t)buffer->region.address, buffer->region.size);
    } else if (buffer->kind == LK_MEMORY_DEVICE && lk_toolbox_open(buffer->context, &box)) {
        fill(buffer, box.stream);
        (void)cuStreamSynchronize(box.stream);
        lk_toolbox_close();
    }
}

/* ---- Digests ---- */

typedef struct {
    lk_toolbox box;
    lk_digest_job job;
    uint64_t *targets[LK_DIGEST_SPANS];
    uint32_t blocks;
    CUresult result;
} digest_batch;

static void flush(digest_batch *batch)
{
    lk_digest_job *job = &batch->job;
    if (batch->blocks && !batch->result)
        batch->result = cuLaunchKernel(batch->box.digest, batch->blocks, 1, 1, LK_DIGEST_THREADS, 1,
                                       1, 0, batch->box.stream, (void *[]){job}, NULL)
                            ?: cuStreamSynchronize(batch->box.stream);
    for (uint32_t i = 0; i < job->span_count && !batch->result; i++) {
        const uint32_t first = job->spans[i].first_block;
        const uint32_t end =
            i + 1 < job->span_count ? job->spans[i + 1].first_block : batch->blocks;
        memcpy(batch->targets[i], job->digests + first, (end - first) * sizeof(uint64_t));
    }
    batch->blocks = job->span_count = 0;
}

static void add_chunks(digest_batch *batch, lk_gpu_buffer *buffer, uint64_t chunk, uint64_t end)
{
    lk_digest_job *job = &batch->job;
    while (chunk < end) {
        if (job->span_count == LK_DIGEST_SPANS || batch->blocks == BLOCKS_AT_ONCE)
            flush(batch);
        const uint64_t room = BLOCKS_AT_ONCE - batch->blocks;
        const uint64_t count = end - chunk < room ? end - chunk : room;
        job->spans[job->span_count].address = buffer->d_bytes + chunk * LK_CHUNK_BYTES;
        job->spans[job->span_count].bytes = buffer->region.size - chunk * LK_CHUNK_BYTES;
        job->spans[job->span_count].first_block = batch->blocks;
        batch->targets[job->span_count++] = buffer->digests + chunk;
        batch->blocks += (uint32_t)count;
        chunk += count;
    }
}

static void add_buffer(digest_batch *batch, lk_gpu_buffer *buffer)
{
    const uint64_t chunks = lk_chunk_count(buffer);
    if (!buffer->digests) {
        buffer->known_digests = lk_zeroed(2 * chunks * sizeof(uint64_t));
        buffer->digests = buffer->known_digests + chunks;
    }
    if (buffer->kind != LK_MEMORY_RESERVED)
        add_chunks(batch, buffer, 0, chunks);
    for (uint64_t end = 0, at; (at = lk_byte_set_next(&buffer->mapped, end, true)) < chunks;) {
        end = lk_byte_set_next(&buffer->mapped, at, false);
        add_chunks(batch, buffer, at, end);
    }
}

bool lk_mirror_digest(lk_gpu_buffer *const *buffers, size_t count)
{
    bool sound = true;
    for (size_t i = 0; i < count && sound;) {
        const CUcontext context = buffers[i]->context;
        digest_batch batch = {.job.blank = (uint64_t)LK_POISON_WORD << 32 | LK_POISON_WORD};
        if (!lk_toolbox_open(context, &batch.box))
            return succeeded(CUDA_ERROR_INVALID_CONTEXT);
        batch.job.digests = (uint64_t *)batch.box.staging;
        for (; i < count && buffers[i]->context == context; i++)
            add_buffer(&batch, buffers[i]);
        flush(&batch);
        lk_toolbox_close();
        sound = succeeded(batch.result);
    }
    return sound;
}

/* ---- Bytes ---- */

static const unsigned char *blank_chunk(void)
{
    static uint32_t words[LK_CHUNK_BYTES / 4];
    if (!words[0])
        lk_poison_fill(words, sizeof words);
    return (const unsigned char *)words;
}

const unsigned char *lk_mirror_known(const lk_gpu_buffer *buffer, uint64_t offset)
{
    return buffer->known_digests[offset / LK_CHUNK_BYTES] ? buffer->known + offset
                                                          : blank_chunk() + offset % LK_CHUNK_BYTES;
}

/* Into the staging memory of the buffer's context. NULL if that fails. */
static const unsigned char *download(const lk_gpu_buffer *buffer, uint64_t offset, uint64_t size)
{
    lk_toolbox box;
    if (!lk_toolbox_open(buffer->context, &box))
        return NULL;
    const CUresult result =
        cuMemcpyAsync((uintptr_t)box.staging, buffer->d_bytes + offset, size, box.stream)
            ?: cuStreamSynchronize(box.stream);
    lk_toolbox_close();
    return succeeded(result) ? box.staging : NULL;
}

static uint64_t at_most(uint64_t size, uint64_t most)
{
    return size < most ? size : most;
}

bool lk_mirror_read(const lk_gpu_buffer *buffer, uint64_t offset, uint64_t size, void *out)
{
    for (uint64_t done = 0; done < size; done += LK_STAGING_BYTES) {
        const uint64_t part = at_most(size - done, LK_STAGING_BYTES);
        const unsigned char *bytes = download(buffer, offset + done, part);
        if (!bytes)
            return false;
        memcpy((unsigned char *)out + done, bytes, part);
    }
    return true;
}

/* Parity keeps a second copy to run kernels on, and the program needs room too. */
static bool keep(const lk_chunk *chunk)
{
    lk_gpu_buffer *buffer = chunk->buffer;
    const uint64_t index = chunk->offset / LK_CHUNK_BYTES;
    if (!chunk->is_blank && !buffer->known_digests[index] &&
        buffer->known_bytes < buffer->region.size) {
        buffer->known_bytes += chunk->size;
        lk_known_bytes += chunk->size;
        if (lk_require_host_memory((lk_recorder.asked.parity ? 2.5 : 1.25) * (double)lk_known_bytes,
                                   "", NULL) != LK_OK) {
            lk_recorder_cannot_judge("the host has too little memory for a copy of the GPU's; "
                                     "run a smaller case");
            return false;
        }
    }
    if (!chunk->is_blank) {
        buffer->known = buffer->known ? buffer->known : lk_gpu_pages(buffer->region.size);
        memcpy(buffer->known + chunk->offset, chunk->present, chunk->size);
    }
    buffer->known_digests[index] = buffer->digests[index];
    return true;
}

static bool needs_download(const lk_gpu_buffer *buffer, uint64_t chunk)
{
    return buffer->digests[chunk] && buffer->digests[chunk] != buffer->known_digests[chunk];
}

bool lk_mirror_visit(lk_gpu_buffer *buffer, const lk_mirror_pass *pass)
{
    const uint64_t chunks = lk_chunk_count(buffer), size = buffer->region.size;
    const unsigned char *staged = NULL;
    uint64_t first = 0, end = 0; /* the chunks that are staged */
    uint64_t wanted = pass->also ? lk_byte_set_next(pass->also, 0, true) : UINT64_MAX;
    for (uint64_t i = 0; i < chunks; i++) {
        const uint64_t offset = i * LK_CHUNK_BYTES;
        const bool is_wanted = wanted < offset + LK_CHUNK_BYTES;
        if (is_wanted)
            wanted = lk_byte_set_next(pass->also, offset + LK_CHUNK_BYTES, true);
        else if (buffer->digests[i] == buffer->known_digests[i])
            continue;
        if (i >= end && needs_download(buffer, i)) {
            for (first = end = i; end < chunks && needs_download(buffer, end) &&
                                  end - first < LK_STAGING_BYTES / LK_CHUNK_BYTES;)
                end++;
            staged = download(buffer, offset, at_most(size, end * LK_CHUNK_BYTES) - offset);
            if (!staged)
                return false;
        }
        const unsigned char *known = lk_mirror_known(buffer, offset);
        const bool is_blank = !buffer->digests[i];
        const lk_chunk chunk = {buffer,
                                offset,
                                at_most(size - offset, LK_CHUNK_BYTES),
                                known,
                                i < end    ? staged + (i - first) * LK_CHUNK_BYTES
                                : is_blank ? blank_chunk()
                                           : known,
                                is_blank};
        if (pass->visit)
            pass->visit(pass->context, &chunk);
        if (pass->keeps && !keep(&chunk))
            return false;
    }
    return true;
}
