/* Copies and memsets. Each is a box of rows, of which a flat one has a single row. */
#include "driver/state/guard.h"
#include "driver/work/access.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NO_EXEC_BYTES = 16 << 20, /* more is not moved into device memory when no kernel will read it */
    RELEASED_BYTES = 1 << 20, /* zeroing so much gives the pages back instead */
    NULL_PAGE = 4096
};

typedef struct {
    uint64_t width, height, depth;
} extent;

/* One side of a transfer. */
typedef struct {
    uint64_t address, pitch, slice;
    bool on_device;    /* so the driver must know the address */
    lk_buffer *buffer; /* NULL for pageable memory */
} side;

static side make_side(CUmemorytype type, const void *host, CUdeviceptr device, const size_t at[3],
                      size_t pitch, size_t height)
{
    const uint64_t base = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (side){base + at[0] + (at[1] + at[2] * height) * pitch, pitch, pitch * height,
                  type == CU_MEMORYTYPE_DEVICE, NULL};
}

static side source_of(const CUDA_MEMCPY3D *c)
{
    return make_side(c->srcMemoryType, c->srcHost, c->srcDevice,
                     (size_t[]){c->srcXInBytes, c->srcY, c->srcZ}, c->srcPitch, c->srcHeight);
}

static side target_of(const CUDA_MEMCPY3D *c)
{
    return make_side(c->dstMemoryType, c->dstHost, c->dstDevice,
                     (size_t[]){c->dstXInBytes, c->dstY, c->dstZ}, c->dstPitch, c->dstHeight);
}

uint64_t lk_copy_source(const CUDA_MEMCPY3D *copy)
{
    return source_of(copy).address;
}

uint64_t lk_copy_target(const CUDA_MEMCPY3D *copy)
{
    return target_of(copy).address;
}

static extent extent_of(const CUDA_MEMCPY3D *copy)
{
    return (extent){copy->WidthInBytes, copy->Height, copy->Depth};
}

static uint64_t row_address(const side *end, extent box, uint64_t row)
{
    return end->address + row % box.height * end->pitch + row / box.height * end->slice;
}

/* From the first byte to the last; UINT64_MAX if that overflows. */
static uint64_t span_of(const side *end, extent box)
{
    uint64_t rows, slices, span;
    const bool overflows = __builtin_mul_overflow(box.height - 1, end->pitch, &rows) ||
                           __builtin_mul_overflow(box.depth - 1, end->slice, &slices) ||
                           __builtin_add_overflow(rows, slices, &span) ||
                           __builtin_add_overflow(span, box.width, &span);
    return overflows ? UINT64_MAX : span;
}

/* Finds the buffer of one side, and makes a finding of a box that does not lie within it. */
static CUresult resolve(side *end, extent box, const char *call, const char *verb)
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
    const uint64_t span = span_of(end, box);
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
static CUresult check_side(side end, extent box, const char *verb)
{
    const lk_buffer *buffer = lk_buffer_at(end.address);
    if (buffer && buffer->holders > 0 && buffer->region.freed)
        return CUDA_SUCCESS;
    return resolve(&end, box, lk_call.name, verb);
}

static CUresult check_type(CUmemorytype type)
{
    if (type == CU_MEMORYTYPE_ARRAY)
        return lk_refuse_unsupported("CUDA arrays");
    LK_VALID(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE ||
             type == CU_MEMORYTYPE_UNIFIED);
    return CUDA_SUCCESS;
}

static bool is_flat(extent box)
{
    return box.height == 1 && box.depth == 1;
}

/* A single row may leave its pitch out. */
static bool fits_pitch(size_t x, extent box, size_t pitch)
{
    return x + box.width <= pitch || (pitch == 0 && is_flat(box));
}

CUresult lk_copy_describe(const CUDA_MEMCPY3D *copy, lk_work *out)
{
    LK_VALID(copy);
    LK_CHECK(check_type(copy->srcMemoryType));
    LK_CHECK(check_type(copy->dstMemoryType));
    const extent box = extent_of(copy);
    LK_VALID(box.width && box.height && box.depth);
    LK_VALID(fits_pitch(copy->srcXInBytes, box, copy->srcPitch) &&
             fits_pitch(copy->dstXInBytes, box, copy->dstPitch));
    if (box.depth > 1)
        LK_VALID(copy->srcY + box.height <= copy->srcHeight &&
                 copy->dstY + box.height <= copy->dstHeight);
    LK_CHECK(check_side(target_of(copy), box, "writes"));
    LK_CHECK(check_side(source_of(copy), box, "reads"));
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEMCPY, .call = lk_call.name, .copy = *copy};
    return CUDA_SUCCESS;
}

static side fill_target(const CUDA_MEMSET_NODE_PARAMS *fill, extent *box)
{
    *box = (extent){fill->width * fill->elementSize, fill->height, 1};
    return (side){.address = fill->dst, .pitch = fill->pitch, .on_device = true};
}

CUresult lk_fill_describe(const CUDA_MEMSET_NODE_PARAMS *fill, const struct lk_capture *capture,
                          lk_work *out)
{
    LK_VALID(fill && fill->width && fill->height && fill->width <= SIZE_MAX / 4);
    const unsigned element = fill->elementSize;
    LK_VALID((element == 1 || element == 2 || element == 4) && fill->dst % element == 0);
    extent box;
    const side to = fill_target(fill, &box);
    LK_VALID(box.height == 1 || (fill->pitch >= box.width && fill->pitch % element == 0));
    if (!capture || !lk_buffer_live_at(to.address))
        LK_CHECK(check_side(to, box, "writes"));
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_MEMSET, .call = lk_call.name, .fill = *fill};
    return CUDA_SUCCESS;
}

static bool is_same_side(side a, side b, extent box)
{
    return a.address == b.address && a.pitch == b.pitch && (box.depth == 1 || a.slice == b.slice);
}

bool lk_transfer_may_change(const lk_work *was, const lk_work *now)
{
    extent a = {1, 1, 1};
    extent b = a;
    bool same = true;
    if (now->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        same = fill_target(&was->fill, &a).pitch == fill_target(&now->fill, &b).pitch;
    } else if (now->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        a = extent_of(&was->copy);
        b = extent_of(&now->copy);
        same = is_same_side(source_of(&was->copy), source_of(&now->copy), a) &&
               is_same_side(target_of(&was->copy), target_of(&now->copy), a);
    }
    return (is_flat(a) && is_flat(b)) || (same && memcmp(&a, &b, sizeof a) == 0);
}

static unsigned char *bytes_at(const side *end, uint64_t address)
{
    const lk_buffer *buffer = end->buffer;
    return buffer ? buffer->region.data + (address - buffer->region.address)
                  : (unsigned char *)(uintptr_t)address;
}

void lk_copy_stage(lk_work *work)
{
    const side from = source_of(&work->copy);
    const extent box = extent_of(&work->copy);
    if (lk_buffer_at(from.address))
        return;
    work->payload_bytes = box.width * box.height * box.depth;
    unsigned char *staged = work->payload = lk_zeroed(work->payload_bytes);
    for (uint64_t row = 0; row < box.height * box.depth; row++)
        memcpy(staged + row * box.width, bytes_at(&from, row_address(&from, box, row)), box.width);
}

static lk_byte_set bytes_of(const side *end, extent box)
{
    lk_byte_set bytes = {0};
    for (uint64_t row = 0; row < box.height * box.depth; row++)
        lk_must(lk_byte_set_add(&bytes, row_address(end, box, row) - end->buffer->region.address,
                                box.width));
    return bytes;
}

static void note(const lk_job *job, const side *end, extent box, lk_access_mode mode)
{
    if (!end->buffer)
        return;
    lk_byte_set bytes = bytes_of(end, box);
    lk_access_note(job, end->buffer, mode, &bytes);
}

/* A GPU moves the bytes of a copy in any order. One onto itself changes none of them. */
static void check_overlap(const lk_job *job, const side *to, const side *from, extent box)
{
    if (!to->buffer || to->buffer != from->buffer ||
        (to->address == from->address && span_of(to, box) == span_of(from, box)))
        return;
    lk_byte_set written = bytes_of(to, box);
    lk_byte_set read = bytes_of(from, box);
    uint64_t offset = 0;
    if (lk_byte_set_first_common(&written, &read, &offset))
        lk_finding(LK_FINDING_GLOBAL_RACE, job->work->call,
                   "%s (operation %" PRIu64 ") both reads and writes %s at offset %" PRIu64
                   "; the two sides of a copy may not overlap",
                   job->work->call, job->operation, to->buffer->region.name, offset);
    lk_byte_set_clear(&written);
    lk_byte_set_clear(&read);
}

static bool is_device_only(const side *end)
{
    return end->buffer && !end->buffer->region.host_visible;
}

static bool moves_bytes(const side *to, extent box)
{
    return !lk_driver.settings.no_exec || !is_device_only(to) ||
           box.width * box.height * box.depth <= NO_EXEC_BYTES;
}

static void set_bytes(const side *to, unsigned char *bytes, int value, uint64_t count)
{
    if (value == 0 && count >= RELEASED_BYTES && is_device_only(to)) {
        const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
        const uint64_t head = -(uintptr_t)bytes % page;
        const uint64_t body = (count - head) / page * page;
        if (madvise(bytes + head, body, MADV_DONTNEED) == 0) {
            memset(bytes, 0, head);
            bytes += head + body;
            count -= head + body;
        }
    }
    memset(bytes, value, count);
}

static void copy_row(const side *to, uint64_t target, const side *from, uint64_t source,
                     uint64_t width, bool move)
{
    const lk_region *origin = is_device_only(from) ? &from->buffer->region : NULL;
    const uint64_t offset = origin ? source - origin->address : 0;
    const bool blank = origin && lk_byte_set_next(&origin->written, offset, true) >= offset + width;
    if (move && blank)
        set_bytes(to, bytes_at(to, target), 0, width);
    else if (move)
        memmove(bytes_at(to, target), bytes_at(from, source), width);
    if (!is_device_only(to))
        return;
    lk_region *region = &to->buffer->region;
    lk_must(origin ? lk_byte_set_copy(&region->written, target - region->address, &origin->written,
                                      offset, width)
                   : lk_byte_set_add(&region->written, target - region->address, width));
}

static void check_missed_launch(const lk_job *job, lk_buffer *buffer)
{
    if (buffer->missed_launch && buffer->errors_seen_then == lk_driver.calls.errors_seen)
        lk_finding(
            LK_FINDING_IGNORED_ERROR, buffer->missed_launch,
            "a launch of %s was refused, but the program went on to use its result: %s reads %s",
            buffer->missed_launch, job->work->call, buffer->region.name);
    buffer->missed_launch = NULL;
}

/* Work whose memory has gone since it was described faults, as it would on a GPU. */
static bool can_go_ahead(const lk_job *job, side *end, extent box, const char *verb)
{
    const CUresult result = lk_call.result;
    if (!job->context->fault && resolve(end, box, job->work->call, verb) != CUDA_SUCCESS)
        lk_context_fault(job->context, CUDA_ERROR_ILLEGAL_ADDRESS, NULL);
    lk_call.result = result;
    return !job->context->fault;
}

void lk_copy_perform(const lk_job *job)
{
    const lk_work *work = job->work;
    const extent box = extent_of(&work->copy);
    side to = target_of(&work->copy);
    side from = source_of(&work->copy);
    if (work->payload)
        from = (side){(uintptr_t)work->payload, box.width, box.width * box.height, false, NULL};
    const bool sound =
        can_go_ahead(job, &to, box, "writes") && can_go_ahead(job, &from, box, "reads");
    if (sound) {
        if (from.buffer) {
            lk_guard_lift(from.buffer);
            check_missed_launch(job, from.buffer);
        }
        if (to.buffer) {
            lk_access_prepare(job, to.buffer);
            to.buffer->missed_launch = NULL;
        }
        const bool move = moves_bytes(&to, box);
        for (uint64_t row = 0; row < box.height * box.depth; row++)
            copy_row(&to, row_address(&to, box, row), &from, row_address(&from, box, row),
                     box.width, move);
        check_overlap(job, &to, &from, box);
        note(job, &from, box, LK_READS);
        note(job, &to, box, LK_WRITES);
        lk_access_finish();
    }
    lk_record_copy(job, source_of(&work->copy).address, to.address);
}

static void fill_row(const side *to, unsigned char *bytes, uint64_t width,
                     const CUDA_MEMSET_NODE_PARAMS *fill)
{
    unsigned char element[sizeof fill->value];
    memcpy(element, &fill->value, sizeof element);
    if (memcmp(element, element + 1, fill->elementSize - 1) == 0) {
        set_bytes(to, bytes, element[0], width);
        return;
    }
    memcpy(bytes, element, fill->elementSize);
    for (uint64_t done = fill->elementSize; done < width; done *= 2)
        memcpy(bytes + done, bytes, done < width - done ? done : width - done);
}

void lk_fill_perform(const lk_job *job)
{
    extent box;
    side to = fill_target(&job->work->fill, &box);
    lk_record_fill(job);
    if (!can_go_ahead(job, &to, box, "writes"))
        return;
    lk_region *region = &to.buffer->region;
    to.buffer->missed_launch = NULL;
    lk_access_prepare(job, to.buffer);
    for (uint64_t row = 0; row < box.height; row++) {
        const uint64_t address = row_address(&to, box, row);
        if (moves_bytes(&to, box))
            fill_row(&to, bytes_at(&to, address), box.width, &job->work->fill);
        lk_must(lk_byte_set_add(&region->written, address - region->address, box.width));
    }
    note(job, &to, box, LK_WRITES);
    lk_access_finish();
}
