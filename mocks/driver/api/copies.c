/* The copy and memset calls, and which of them make the host wait. */
#include "driver/api/enter.h"
#include "driver/state/capture.h"
#include "driver/state/counting.h"
#include "driver/work/queue.h"

/* In place of a stream: the call is the form without "Async". */
#define BLOCKING NULL

/* Whether a call without "Async" waits for a transfer to or from this buffer. */
static bool makes_host_wait(const lk_stream *stream, const lk_buffer *buffer)
{
    return stream->object.context->flags & CU_CTX_SYNC_MEMOPS ||
           lk_buffer_is_host_visible(buffer) || (buffer && buffer->syncs_transfers);
}

static CUresult submit_and_wait(lk_stream *stream, lk_work *work, bool async, bool wait)
{
    if (!async)
        LK_CHECK(lk_capture_check_outside(stream));
    work->outlasts_call = !async && !wait;
    work->blocking = wait && !stream->capture;
    LK_CHECK(lk_submit(stream, work));
    return work->blocking ? lk_stream_wait(stream) : CUDA_SUCCESS;
}

/* A copy on a legacy stream is also on that of any other context whose device memory it uses. */
static lk_stream *other_home(const lk_stream *stream, const lk_buffer *buffer)
{
    if (stream != stream->object.context->legacy || !buffer || lk_buffer_is_host_visible(buffer))
        return NULL;
    const lk_context *owner = buffer->object.context;
    return owner && owner->legacy != stream ? owner->legacy : NULL;
}

static void follow(lk_stream *later, lk_stream *earlier)
{
    lk_vclock_join(&later->timeline.clock, lk_timeline_share(&earlier->timeline));
}

static CUresult copy_box(const CUDA_MEMCPY3D *copy, const CUstream *async)
{
    lk_stream *stream = NULL;
    lk_work work;
    LK_CHECK(lk_stream_find(async ? *async : NULL, &stream));
    LK_VALID(copy);
    if (!copy->WidthInBytes || !copy->Height || !copy->Depth)
        return CUDA_SUCCESS;
    LK_CHECK(lk_copy_describe(copy, &work));
    const lk_buffer *from = lk_buffer_at(lk_copy_source(&work.copy));
    const lk_buffer *to = lk_buffer_at(lk_copy_target(&work.copy));
    const bool among_host = !lk_buffer_is_on_device(from) && !lk_buffer_is_on_device(to);
    const bool wait = !to || among_host ||
                      (!async && (makes_host_wait(stream, from) || makes_host_wait(stream, to)));
    if (stream->capture)
        lk_copy_keep_addresses(&work);
    else if (wait || (!async && !from))
        lk_count_call(LK_COST_BLOCKING_COPIES, 1);
    lk_stream *abroad[] = {other_home(stream, from), other_home(stream, to)};
    for (int i = 0; i < 2; i++)
        if (abroad[i]) {
            LK_CHECK(lk_stream_advance(abroad[i]));
            follow(stream, abroad[i]);
        }
    /* An upload from pageable memory waits for earlier work, but not for itself. */
    if (!async && !from && !wait) {
        LK_CHECK(lk_stream_advance(stream));
        LK_CHECK(lk_stream_wait(stream));
        LK_CHECK(lk_stream_find(NULL, &stream));
        return submit_and_wait(stream, &work, false, false);
    }
    LK_CHECK(submit_and_wait(stream, &work, async, wait));
    for (int i = 0; i < 2 && !wait; i++)
        if (abroad[i])
            follow(abroad[i], stream);
    return CUDA_SUCCESS;
}

static CUresult copy_flat(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from,
                          size_t bytes, const CUstream *async)
{
    return copy_box(&(CUDA_MEMCPY3D){.srcMemoryType = from_type,
                                     .srcHost = (void *)(uintptr_t)from,
                                     .srcDevice = from,
                                     .dstMemoryType = to_type,
                                     .dstHost = (void *)(uintptr_t)to,
                                     .dstDevice = to,
                                     .WidthInBytes = bytes,
                                     .Height = 1,
                                     .Depth = 1},
                    async);
}

/* The three structures name the members that they share alike. */
#define SHARED_MEMBERS(c)                                                                          \
    .srcXInBytes = (c)->srcXInBytes, .srcY = (c)->srcY, .srcMemoryType = (c)->srcMemoryType,       \
    .srcHost = (c)->srcHost, .srcDevice = (c)->srcDevice, .srcPitch = (c)->srcPitch,               \
    .dstXInBytes = (c)->dstXInBytes, .dstY = (c)->dstY, .dstMemoryType = (c)->dstMemoryType,       \
    .dstHost = (c)->dstHost, .dstDevice = (c)->dstDevice, .dstPitch = (c)->dstPitch,               \
    .srcArray = (c)->srcArray, .dstArray = (c)->dstArray, .WidthInBytes = (c)->WidthInBytes,       \
    .Height = (c)->Height

static CUresult copy_rows(const CUDA_MEMCPY2D *copy, const CUstream *async)
{
    LK_VALID(copy);
    return copy_box(&(CUDA_MEMCPY3D){SHARED_MEMBERS(copy), .Depth = 1}, async);
}

static CUresult copy_peer_box(const CUDA_MEMCPY3D_PEER *copy, const CUstream *async)
{
    LK_VALID(copy);
    return copy_box(&(CUDA_MEMCPY3D){SHARED_MEMBERS(copy), .srcZ = copy->srcZ,
                                     .srcHeight = copy->srcHeight, .dstZ = copy->dstZ,
                                     .dstHeight = copy->dstHeight, .Depth = copy->Depth},
                    async);
}

static CUresult copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                          CUcontext from_context, size_t bytes, const CUstream *async)
{
    lk_context *context = NULL;
    LK_CHECK(lk_context_find(to_context, &context));
    LK_CHECK(lk_context_find(from_context, &context));
    return copy_flat(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, bytes, async);
}

static CUresult fill(CUdeviceptr to, size_t pitch, unsigned value, unsigned element, size_t width,
                     size_t height, const CUstream *async)
{
    lk_stream *stream = NULL;
    lk_work work;
    LK_CHECK(lk_stream_find(async ? *async : NULL, &stream));
    if (!width || !height)
        return CUDA_SUCCESS;
    LK_CHECK(lk_fill_describe(&(CUDA_MEMSET_NODE_PARAMS){to, pitch, value, element, width, height},
                              stream->capture, &work));
    return submit_and_wait(stream, &work, async,
                           !async && makes_host_wait(stream, lk_buffer_at(to)));
}

/* Part of an array's first row. */
#define TO_ARRAY .dstMemoryType = CU_MEMORYTYPE_ARRAY, .dstArray = to, .dstXInBytes = to_offset
#define FROM_ARRAY .srcMemoryType = CU_MEMORYTYPE_ARRAY, .srcArray = from, .srcXInBytes = offset
#define ROW(...) (&(CUDA_MEMCPY2D){__VA_ARGS__, .WidthInBytes = bytes, .Height = 1})

#define LIST(...) __VA_ARGS__

/* Defines a call and its Async form, as `body` with a last argument that tells them apart. */
#define BOTH_FORMS(name, async_name, parameters, body, arguments)                                  \
    CUresult name(LIST parameters)                                                                 \
    {                                                                                              \
        LK_ENTER(LK_CALL_COPY, LK_NEEDS_CONTEXT);                                                  \
        return body(LIST arguments, BLOCKING);                                                     \
    }                                                                                              \
    CUresult async_name(LIST parameters, CUstream stream)                                          \
    {                                                                                              \
        LK_ENTER(LK_CALL_COPY, LK_NEEDS_INIT);                                                     \
        return body(LIST arguments, &stream);                                                      \
    }

/* clang-format off */
BOTH_FORMS(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           copy_flat, (CU_MEMORYTYPE_UNIFIED, to, CU_MEMORYTYPE_UNIFIED, from, bytes))
BOTH_FORMS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t bytes),
           copy_flat, (CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_HOST, (uintptr_t)from, bytes))
BOTH_FORMS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes),
           copy_flat, (CU_MEMORYTYPE_HOST, (uintptr_t)to, CU_MEMORYTYPE_DEVICE, from, bytes))
BOTH_FORMS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           copy_flat, (CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, bytes))
BOTH_FORMS(cuMemcpyPeer, cuMemcpyPeerAsync,
           (CUdeviceptr to, CUcontext there, CUdeviceptr from, CUcontext here, size_t bytes),
           copy_peer, (to, there, from, here, bytes))
BOTH_FORMS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy), copy_rows, (copy))
BOTH_FORMS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *copy), copy_box, (copy))
BOTH_FORMS(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER *copy),
           copy_peer_box, (copy))
BOTH_FORMS(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2,
           (CUarray to, size_t to_offset, const void *from, size_t bytes),
           copy_rows, (ROW(TO_ARRAY, .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = from)))
BOTH_FORMS(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2,
           (void *to, CUarray from, size_t offset, size_t bytes),
           copy_rows, (ROW(FROM_ARRAY, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = to)))

#define MEMSETS(bits, type) \
    BOTH_FORMS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, \
               (CUdeviceptr to, type value, size_t count), \
               fill, (to, 0, value, sizeof value, count, 1)) \
    BOTH_FORMS(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, \
               (CUdeviceptr to, size_t pitch, type value, size_t width, size_t height), \
               fill, (to, pitch, value, sizeof value, width, height))

MEMSETS(8, unsigned char)
MEMSETS(16, unsigned short)
MEMSETS(32, unsigned)
/* clang-format on */

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *copy)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_CONTEXT);
    return copy_rows(copy, BLOCKING);
}

CUresult cuMemcpyDtoA_v2(CUarray to, size_t to_offset, CUdeviceptr from, size_t bytes)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_CONTEXT);
    return copy_rows(ROW(TO_ARRAY, .srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = from),
                     BLOCKING);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t bytes)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_CONTEXT);
    return copy_rows(ROW(FROM_ARRAY, .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = to),
                     BLOCKING);
}

CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t offset, size_t bytes)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_CONTEXT);
    return copy_rows(ROW(TO_ARRAY, FROM_ARRAY), BLOCKING);
}
