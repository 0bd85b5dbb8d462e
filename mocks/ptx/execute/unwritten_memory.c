/* Unwritten values on their way between registers and memory, where a byte's mark is the number of
 * its origin in the worker's list. */
#include "ptx/execute/access.h"
#include "ptx/execute/unwritten.h"
#include "ptx/shadow/poison.h"

static unsigned char number_of(lk_worker *worker, lk_mark mark)
{
    if (!worker->origins)
        worker->origins = lk_arena_take(worker->arena, ORIGINS * sizeof mark);
    unsigned at = worker->origin_count;
    while (at > 0 && (worker->origins[at - 1].site != mark.site ||
                      worker->origins[at - 1].computed != mark.computed))
        at--;
    if (at > 0)
        return (unsigned char)at;
    if (!worker->origins || worker->origin_count == ORIGINS)
        return mark.computed ? ORIGINS + 1 : LK_MARK_FRESH;
    worker->origins[worker->origin_count++] = mark;
    return (unsigned char)worker->origin_count;
}

static lk_mark mark_of_bytes(const lk_step *step, const unsigned char *marks, unsigned size,
                             uint64_t address)
{
    lk_mark mark = {0};
    uint64_t bits = 0;
    for (unsigned i = size; i-- > 0;) {
        bits = bits << 8 | (marks[i] ? 0xff : 0);
        if (!marks[i] || mark.computed)
            continue;
        mark = marks[i] == LK_MARK_FRESH
                   ? (lk_mark){0, address + i, step->op->site, ORIGIN_MEMORY, false}
               : marks[i] > ORIGINS ? (lk_mark){.origin = ORIGIN_FORGOTTEN, .computed = true}
                                    : step->worker->origins[marks[i] - 1];
    }
    mark.bits = bits;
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

/* A copied byte that is partly written, as by a bit field, counts as written. */
static void mark_bytes(lk_worker *worker, unsigned char *marks, unsigned size, lk_mark mark,
                       unsigned char *data)
{
    const unsigned char number = number_of(worker, mark);
    for (unsigned i = 0; i < size; i++) {
        const unsigned bits = mark.bits >> 8 * i & 0xff;
        marks[i] = bits == 0xff || (bits && mark.computed) ? number : 0;
        if (marks[i] && data)
            lk_poison_fill(data + i, 1);
    }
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
            if (global && mark.bits && mark.computed) {
                lk_report_use(step, lane, mark,
                              mark.origin == ORIGIN_SHUFFLE ? "stores what comes of"
                                                            : "stores what it computed from");
                continue;
            }
            unsigned char *marks = mark.bits ? marks_for(step, lane, addresses[lane]) : NULL;
            const lk_target at =
                marks && global ? lk_locate(step, lane, addresses[lane]) : (lk_target){0};
            const bool poisons =
                at.region && lk_region_goes_by_poison(at.region) && !at.region->read_only;
            if (marks)
                mark_bytes(step->worker, marks + i * bytes, bytes, mark,
                           poisons ? at.data + at.offset + i * bytes : NULL);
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
