/* Unwritten values on their way between registers and memory, where a byte's mark is the number of
 * its origin in the worker's list. The origin also says which of the byte's bits are unwritten. */
#include "ptx/execute/access.h"
#include "ptx/execute/unwritten.h"
#include "ptx/shadow/poison.h"

enum { WHOLE_BYTE = 0xff, BYTES_IN_BITMAP = LK_PAGE_BYTES / 8 };

static unsigned char number_of(lk_worker *worker, lk_mark mark)
{
    if (!worker->origins)
        worker->origins = lk_arena_take(worker->arena, ORIGINS * sizeof mark);
    unsigned at = worker->origin_count;
    while (at > 0 && (worker->origins[at - 1].site != mark.site ||
                      worker->origins[at - 1].bits != mark.bits ||
                      worker->origins[at - 1].computed != mark.computed))
        at--;
    if (at > 0)
        return (unsigned char)at;
    if (!worker->origins || worker->origin_count == ORIGINS)
        return mark.computed ? ORIGINS + 1 : mark.bits == WHOLE_BYTE ? LK_MARK_FRESH : 0;
    worker->origins[worker->origin_count++] = mark;
    return (unsigned char)worker->origin_count;
}

/* Of a byte that is not among the written ones of its buffer. */
static unsigned unwritten_bits_at(const lk_step *step, uint64_t address)
{
    const lk_region *region =
        is_global_address(address) ? lk_nearest_region(step->worker->attempt, address) : NULL;
    if (!region || lk_byte_set_is_empty(&region->written_bits))
        return WHOLE_BYTE;
    const uint64_t offset = address - region->address;
    const unsigned char *bits =
        (const unsigned char *)lk_byte_set_page(&region->written_bits, offset / BYTES_IN_BITMAP);
    return bits ? WHOLE_BYTE ^ bits[offset % BYTES_IN_BITMAP] : 0;
}

static lk_mark mark_of_bytes(const lk_step *step, const unsigned char *marks, unsigned size,
                             uint64_t address)
{
    lk_mark mark = {0};
    uint64_t bits = 0;
    for (unsigned i = size; i-- > 0;) {
        bits <<= 8;
        if (!marks[i])
            continue;
        const lk_mark own =
            marks[i] == LK_MARK_FRESH ? (lk_mark){unwritten_bits_at(step, address + i), address + i,
                                                  step->op->site, .origin = ORIGIN_MEMORY}
            : marks[i] > ORIGINS
                ? (lk_mark){WHOLE_BYTE, .origin = ORIGIN_FORGOTTEN, .computed = true}
                : step->worker->origins[marks[i] - 1];
        bits |= own.bits;
        mark = mark.computed ? mark : own;
    }
    mark.bits = bits;
    mark.home =
        address >> 32 == WINDOW_OF(SPACE_LOCAL) >> 32 || bits != low_bits(8 * size) ? 0 : address;
    return mark;
}

static unsigned char *marks_for(const lk_step *step, unsigned lane, uint64_t address)
{
    const lk_op *op = step->op;
    return op->space == SPACE_FRAME
               ? frame_marks(step->warp, step->frame, lane) + op->offset
               : lk_marks_at(step, lane, address, op->elements * type_bytes(op->type));
}

void lk_load_marks(const lk_step *step, const uint64_t *addresses)
{
    const lk_op *op = step->op;
    const unsigned bytes = type_bytes(op->type);
    EACH_LANE (lane, step->worker->stop == STOP_NONE ? step->mask : 0) {
        const uint64_t address =
            op->space == SPACE_FRAME ? WINDOW_OF(SPACE_LOCAL) : addresses[lane];
        const unsigned char *marks = marks_for(step, lane, address);
        for (unsigned i = 0; marks && i < op->elements; i++) {
            lk_mark mark = mark_of_bytes(step, marks + i * bytes, bytes, address + i * bytes);
            mark.bits = extend(mark.bits, op->type);
            lk_set_mark(step->worker, step->frame, op->operand[i], lane, mark);
        }
    }
}

/* For later launches. */
static void keep_written_bits(lk_worker *worker, lk_region *region, uint64_t offset, unsigned bits)
{
    lk_byte_set *set = &region->written_bits;
    if ((!bits && lk_byte_set_is_empty(set)) || !lk_require_one_thread(worker))
        return;
    uint64_t *bitmap = bits ? lk_byte_set_open_page(set, offset / BYTES_IN_BITMAP) : NULL;
    if (bitmap)
        ((unsigned char *)bitmap)[offset % BYTES_IN_BITMAP] = (unsigned char)bits;
    else if (bits || !lk_byte_set_remove(set, 8 * offset, 8))
        lk_out_of_memory(worker);
}

/* Poison has no room for some bits of a byte, so there it counts as written. */
static void mark_bytes(lk_worker *worker, unsigned char *marks, unsigned size, lk_mark mark,
                       lk_region *region, uint64_t offset)
{
    const bool by_poison = region && lk_region_goes_by_poison(region);
    const uint64_t all = mark.bits;
    for (unsigned i = 0; i < size; i++) {
        mark.bits = all >> 8 * i & WHOLE_BYTE;
        marks[i] =
            mark.bits && (!by_poison || mark.bits == WHOLE_BYTE) ? number_of(worker, mark) : 0;
        if (marks[i] && by_poison && !region->read_only)
            lk_poison_fill(region->data + offset + i, 1);
        else if (marks[i] && region)
            keep_written_bits(worker, region, offset + i, (unsigned)mark.bits ^ WHOLE_BYTE);
    }
}

/* A value that has been masked, shifted or widened is no copy either, unless it goes back to where
 * it came from, as when a bit field is filled in. */
static bool is_result(lk_mark mark, uint64_t address, unsigned bytes)
{
    const uint64_t bits = mark.bits & low_bits(8 * bytes);
    return bits && (mark.computed || (bits != low_bits(8 * bytes) && mark.home &&
                                      (mark.home ^ address) >= sizeof address));
}

void lk_store_marks(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned bytes = type_bytes(op->type);
    uint64_t addresses[WARP_SIZE];
    for (unsigned i = 0; i < op->elements && step->worker->stop == STOP_NONE; i++) {
        const uint32_t lanes = lk_marked_lanes(step->frame, op->operand[1 + i].at) & step->mask;
        if (lanes)
            lk_lane_addresses(step, addresses);
        EACH_LANE (lane, lanes) {
            const lk_mark mark = lk_mark_of(step->frame, op->operand[1 + i], lane);
            const bool global = op->space != SPACE_FRAME && is_global_address(addresses[lane]);
            if (global && is_result(mark, addresses[lane] + i * bytes, bytes)) {
                lk_report_use(step, lane, mark,
                              mark.origin == ORIGIN_SHUFFLE ? "stores what comes of"
                                                            : "stores what it computed from");
                continue;
            }
            unsigned char *marks = mark.bits ? marks_for(step, lane, addresses[lane]) : NULL;
            const lk_target at =
                marks && global ? lk_locate(step, lane, addresses[lane]) : (lk_target){0};
            if (marks)
                mark_bytes(step->worker, marks + i * bytes, bytes, mark, at.region,
                           (uint64_t)at.offset + i * bytes);
        }
    }
}

void lk_copy_marks(const lk_step *step, unsigned lane, uint64_t to, uint64_t from, unsigned size)
{
    unsigned char *target = lk_marks_at(step, lane, to, size);
    const unsigned char *source = lk_marks_at(step, lane, from, size);
    for (unsigned i = 0; target && source && i < size; i++)
        target[i] =
            source[i] ? number_of(step->worker, mark_of_bytes(step, source + i, 1, from + i)) : 0;
}
