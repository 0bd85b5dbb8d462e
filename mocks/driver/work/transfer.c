#include "driver/work/transfer.h"

#include "driver/state/array.h"

#include <stdio.h>

enum { NULL_PAGE = 4096 };

static lk_side make_side(CUmemorytype type, const void *host, CUdeviceptr device,
                         const size_t at[3], size_t pitch, size_t height)
{
    const uint64_t base = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (lk_side){base + at[0] + (at[1] + at[2] * height) * pitch, pitch, pitch * height,
                     type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_ARRAY, NULL};
}

lk_side lk_source_of(const CUDA_MEMCPY3D *c)
{
    return make_side(c->srcMemoryType, c->srcHost, c->srcDevice,
                     (size_t[]){c->srcXInBytes, c->srcY, c->srcZ}, c->srcPitch, c->srcHeight);
}

lk_side lk_target_of(const CUDA_MEMCPY3D *c)
{
    return make_side(c->dstMemoryType, c->dstHost, c->dstDevice,
                     (size_t[]){c->dstXInBytes, c->dstY, c->dstZ}, c->dstPitch, c->dstHeight);
}

uint64_t lk_copy_source(const CUDA_MEMCPY3D *copy)
{
    return lk_source_of(copy).address;
}

uint64_t lk_copy_target(const CUDA_MEMCPY3D *copy)
{
    return lk_target_of(copy).address;
}

uint64_t lk_span_of(const lk_side *end, lk_box box)
{
    uint64_t rows, slices, span;
    const bool overflows = __builtin_mul_overflow(box.height - 1, end->pitch, &rows) ||
                           __builtin_mul_overflow(box.depth - 1, end->slice, &slices) ||
                           __builtin_add_overflow(rows, slices, &span) ||
                           __builtin_add_overflow(span, box.width, &span);
    return overflows ? UINT64_MAX : span;
}

CUresult lk_side_resolve(lk_side *end, lk_box box, const char *call, const char *verb)
{
    lk_buffer *buffer = end->buffer = lk_buffer_near(end->address);
    if (!buffer) {
        if (!end->on_device && end->address >= NULL_PAGE && !lk_arena_holds(end->address))
            return CUDA_SUCCESS;
        char symptom[160];
        (void)snprintf(symptom, sizeof symptom, "%s %s through a pointer that is %s", call, verb,
                       end->address < NULL_PAGE ? "null" : "not to device memory");
        lk_explain("%s", symptom);
        lk_blame_failed_call(LK_CALL_ALLOC, symptom);
        return lk_refuse(CUDA_ERROR_INVALID_VALUE);
    }
    const lk_region *region = &buffer->region;
    const uint64_t offset = end->address - region->address;
    const uint64_t span = lk_span_of(end, box);
    if (!region->freed && offset < region->size && span <= region->size - offset)
        return CUDA_SUCCESS;
    char key[128];
    (void)snprintf(key, sizeof key, "%s %s %" PRIx64, call, verb, buffer->object.stack.hash);
    if (region->freed)
        lk_finding(LK_FINDING_USE_AFTER_FREE, key, "%s %s %s, which %s has %s", call, verb,
                   region->name, buffer->freed_by ? buffer->freed_by : "its graph",
                   buffer->freed_by ? "freed" : "yet to allocate");
    else
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, key,
                   "%s %s %" PRIu64 " bytes at offset %" PRId64 " of %s, which has %" PRIu64, call,
                   verb, span, (int64_t)offset, region->name, region->size);
    return lk_refuse(CUDA_ERROR_INVALID_VALUE);
}

/* Memory of a graph gets its bytes only when that is launched. */
static CUresult check_side(lk_side end, lk_box box, const char *verb)
{
    const lk_buffer *buffer = lk_buffer_at(end.address);
    if (buffer && buffer->holders > 0 && buffer->region.freed)
        return CUDA_SUCCESS;
    return lk_side_resolve(&end, box, lk_call.name, verb);
}

static CUresult check_type(CUmemorytype type)
{
    LK_VALID(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    return CUDA_SUCCESS;
}

static bool is_flat(lk_box box)
{
    return box.height == 1 && box.depth == 1;
}

/* A single row may leave its pitch out. */
static bool fits_pitch(size_t x, lk_box box, size_t pitch)
{
    return x + box.width <= pitch || (pitch == 0 && is_flat(box));
}

CUresult lk_copy_describe(const CUDA_MEMCPY3D *copy, lk_work *out)
{
    LK_VALID(copy);
    CUDA_MEMCPY3D resolved = *copy;
    LK_CHECK(check_type(copy->srcMemoryType));
    LK_CHECK(check_type(copy->dstMemoryType));
    const lk_box box = lk_box_of(copy);
    LK_VALID(box.width && box.height && box.depth);
    LK_CHECK(lk_array_resolve_copy(&resolved));
    copy = &resolved;
    LK_VALID(fits_pitch(copy->srcXInBytes, box, copy->srcPitch) &&
             fits_pitch(copy->dstXInBytes, box, copy->dstPitch));
    if (box.depth > 1)
        LK_VALID(copy->srcY + box.height <= copy->srcHeight &&
                 copy->dstY + box.height <= copy->dstHeight);
    LK_CHECK(check_side(lk_target_of(copy), box, "writes"));
    LK_CHECK(check_side(lk_source_of(copy), box, "reads"));
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEMCPY, .call = lk_call.name, .copy = *copy};
    return CUDA_SUCCESS;
}

lk_side lk_fill_target(const CUDA_MEMSET_NODE_PARAMS *fill, lk_box *box)
{
    *box = (lk_box){fill->width * fill->elementSize, fill->height, 1};
    return (lk_side){.address = fill->dst, .pitch = fill->pitch, .on_device = true};
}

CUresult lk_fill_describe(const CUDA_MEMSET_NODE_PARAMS *fill, const struct lk_capture *capture,
                          lk_work *out)
{
    LK_VALID(fill && fill->width && fill->height && fill->width <= SIZE_MAX / 4);
    const unsigned element = fill->elementSize;
    LK_VALID((element == 1 || element == 2 || element == 4) && fill->dst % element == 0);
    lk_box box;
    const lk_side to = lk_fill_target(fill, &box);
    LK_VALID(box.height == 1 || (fill->pitch >= box.width && fill->pitch % element == 0));
    if (!capture || !lk_buffer_live_at(to.address))
        LK_CHECK(check_side(to, box, "writes"));
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEMSET, .call = lk_call.name, .fill = *fill};
    return CUDA_SUCCESS;
}

static bool is_same_side(lk_side a, lk_side b, lk_box box)
{
    return a.address == b.address && a.pitch == b.pitch && (box.depth == 1 || a.slice == b.slice);
}

static bool moves_to_another_device(uint64_t was, uint64_t now)
{
    const lk_buffer *from = lk_buffer_at(was);
    const lk_buffer *to = lk_buffer_at(now);
    return lk_buffer_is_on_device(from) && lk_buffer_is_on_device(to) && from->device != to->device;
}

bool lk_transfer_may_change(const lk_work *was, const lk_work *now)
{
    lk_box a = {1, 1, 1};
    lk_box b = a;
    bool same = true;
    if (now->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        same = lk_fill_target(&was->fill, &a).pitch == lk_fill_target(&now->fill, &b).pitch;
    } else if (now->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        a = lk_box_of(&was->copy);
        b = lk_box_of(&now->copy);
        same = is_same_side(lk_source_of(&was->copy), lk_source_of(&now->copy), a) &&
               is_same_side(lk_target_of(&was->copy), lk_target_of(&now->copy), a);
    }
    if (now->type == CU_GRAPH_NODE_TYPE_MEMCPY &&
        (moves_to_another_device(lk_copy_source(&was->copy), lk_copy_source(&now->copy)) ||
         moves_to_another_device(lk_copy_target(&was->copy), lk_copy_target(&now->copy))))
        return false;
    return (is_flat(a) && is_flat(b)) || (same && memcmp(&a, &b, sizeof a) == 0);
}
