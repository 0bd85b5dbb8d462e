/* Batches of copies and of prefetches. The copies of one batch are in no order among themselves. */
#include "driver/api/enter.h"
#include "driver/work/queue.h"

typedef LK_LIST(lk_work) copies;

static CUresult add_copy(copies *batch, const CUDA_MEMCPY3D *box, CUmemcpySrcAccessOrder order)
{
    lk_work work;
    LK_VALID(order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY);
    LK_VALID(box->WidthInBytes && box->Height && box->Depth);
    LK_CHECK(lk_copy_describe(box, &work));
    LK_PUSH(*batch, work);
    return CUDA_SUCCESS;
}

static bool is_pageable(const lk_work *work)
{
    return !lk_buffer_at(lk_copy_source(&work->copy)) || !lk_buffer_at(lk_copy_target(&work->copy));
}

/* Each copy is a branch of the stream, but for those of pageable memory, which the host makes. */
static CUresult submit(const copies *batch, CUstream handle)
{
    lk_stream *stream = NULL;
    LK_CHECK(lk_stream_find(handle, &stream));
    LK_VALID(stream != stream->object.context->legacy);
    LK_REQUIRE(!stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    LK_CHECK(lk_stream_advance(stream));
    lk_vclock end = {0};
    for (size_t i = 0; i < batch->count; i++) {
        if (is_pageable(&batch->items[i]))
            continue;
        lk_timeline branch = {0};
        lk_vclock_join(&branch.clock, lk_timeline_share(&stream->timeline));
        lk_queue_add(stream, &branch, &batch->items[i]);
        lk_vclock_join(&end, lk_timeline_share(&branch));
        lk_vclock_free(&branch.clock);
    }
    lk_vclock_join(&stream->timeline.clock, &end);
    lk_vclock_free(&end);
    stream->timeline.last_launch = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (is_pageable(&batch->items[i]))
            LK_CHECK(cuMemcpy3DAsync_v2(&batch->items[i].copy, handle));
    return CUDA_SUCCESS;
}

static CUresult finish(copies *batch, CUresult described, CUstream stream)
{
    const CUresult result = described == CUDA_SUCCESS ? submit(batch, stream) : described;
    LK_LIST_FREE(*batch);
    return result;
}

/* A batch is cut into `runs` of items that share a setting. Each starts at one of `firsts`. */
static CUresult check_runs(const void *settings, const size_t *firsts, size_t runs, size_t count)
{
    LK_VALID(settings && firsts && runs > 0 && firsts[0] == 0 && firsts[runs - 1] < count);
    for (size_t run = 1; run < runs; run++)
        LK_VALID(firsts[run - 1] < firsts[run]);
    return CUDA_SUCCESS;
}

static size_t run_at(size_t item, size_t run_before, const size_t *firsts, size_t runs)
{
    return run_before + (run_before + 1 < runs && firsts[run_before + 1] == item);
}

CUresult cuMemcpyBatchAsync_v2(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                               CUmemcpyAttributes *attributes, size_t *firsts, size_t runs,
                               CUstream stream)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_INIT);
    LK_VALID(to && from && sizes);
    CUresult result = check_runs(attributes, firsts, runs, count);
    copies batch = {0};
    for (size_t i = 0, run = 0; i < count && result == CUDA_SUCCESS; i++) {
        run = run_at(i, run, firsts, runs);
        const CUDA_MEMCPY3D row = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                   .srcDevice = from[i],
                                   .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                   .dstDevice = to[i],
                                   .WidthInBytes = sizes[i],
                                   .Height = 1,
                                   .Depth = 1};
        result = add_copy(&batch, &row, attributes[run].srcAccessOrder);
    }
    return finish(&batch, result, stream);
}

static CUresult add_box(copies *batch, const CUDA_MEMCPY3D_BATCH_OP *copy)
{
    const CUmemcpy3DOperand *from = &copy->src, *to = &copy->dst;
    const CUextent3D extent = copy->extent;
    if (from->type == CU_MEMCPY_OPERAND_TYPE_ARRAY || to->type == CU_MEMCPY_OPERAND_TYPE_ARRAY)
        return lk_refuse_unsupported("CUDA arrays");
    LK_VALID(from->type == CU_MEMCPY_OPERAND_TYPE_POINTER && to->type == from->type);
    const CUDA_MEMCPY3D box = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                               .srcDevice = from->op.ptr.ptr,
                               .srcPitch = from->op.ptr.rowLength ?: extent.width,
                               .srcHeight = from->op.ptr.layerHeight ?: extent.height,
                               .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                               .dstDevice = to->op.ptr.ptr,
                               .dstPitch = to->op.ptr.rowLength ?: extent.width,
                               .dstHeight = to->op.ptr.layerHeight ?: extent.height,
                               .WidthInBytes = extent.width,
                               .Height = extent.height,
                               .Depth = extent.depth};
    return add_copy(batch, &box, copy->srcAccessOrder);
}

CUresult cuMemcpy3DBatchAsync_v2(size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes,
                                 unsigned long long flags, CUstream stream)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_INIT);
    LK_VALID(boxes && count > 0 && flags == 0);
    CUresult result = CUDA_SUCCESS;
    copies batch = {0};
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
        result = add_box(&batch, &boxes[i]);
    return finish(&batch, result, stream);
}

/* The forms of CUDA 12 can say which copy failed. SIZE_MAX names none. */
CUresult cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                            CUmemcpyAttributes *attributes, size_t *firsts, size_t runs,
                            size_t *failed, CUstream stream)
{
    if (failed)
        *failed = SIZE_MAX;
    return cuMemcpyBatchAsync_v2(to, from, sizes, count, attributes, firsts, runs, stream);
}

CUresult cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, size_t *failed,
                              unsigned long long flags, CUstream stream)
{
    if (failed)
        *failed = SIZE_MAX;
    return cuMemcpy3DBatchAsync_v2(count, boxes, flags, stream);
}

CUresult cuMemPrefetchBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count,
                                 CUmemLocation *locations, size_t *firsts, size_t runs,
                                 unsigned long long flags, CUstream stream)
{
    LK_ENTER(LK_CALL_COPY, LK_NEEDS_INIT);
    LK_VALID(addresses && sizes && flags == 0);
    LK_CHECK(check_runs(locations, firsts, runs, count));
    for (size_t i = 0, run = 0; i < count; i++) {
        run = run_at(i, run, firsts, runs);
        LK_CHECK(cuMemPrefetchAsync_v2(addresses[i], sizes[i], locations[run], 0, stream));
    }
    return CUDA_SUCCESS;
}
