/* Loads and stores: between registers and the bytes that each lane has in memory. */
#include "ptx/execute/access.h"
#include "ptx/execute/divergence.h"
#include "ptx/execute/unwritten.h"

#include <inttypes.h>

static inline uint64_t element_at(const unsigned char *from, unsigned bytes)
{
    uint64_t value = 0;
    switch (bytes) {
    case 1:
        return *from;
    case 2:
        memcpy(&value, from, 2);
        return value;
    case 4:
        memcpy(&value, from, 4);
        return value;
    default:
        memcpy(&value, from, 8);
        return value;
    }
}

/* Whether a register holds its lanes exactly as memory would. */
static inline bool is_memory_image(const lk_op *op, lk_operand operand)
{
    return type_bytes(op->type) == (operand.wide ? 8U : 4U);
}

#define TRANSPOSE(type, count, assignment)                                                         \
    for (unsigned element = 0; element < (count); element++) {                                     \
        __typeof__(type) *lanes = operand_lanes(step->frame, operands[element].at);                \
        __typeof__(type) *packed = (type *)values + element;                                       \
        ALL_LANES (lane)                                                                           \
            (assignment);                                                                          \
    }

static inline bool all_memory_images(const lk_op *op, const lk_operand *operands)
{
    bool all = true;
    for (unsigned i = 0; i < op->elements; i++)
        all &= is_memory_image(op, operands[i]);
    return all;
}

static inline void unpack(const lk_step *step, unsigned char *values)
{
    const lk_op *op = step->op;
    const lk_operand *operands = op->operand;
    const unsigned bytes = type_bytes(op->type), size = op->elements * bytes;
    const bool whole = may_write_all_lanes(op, step->mask, step->frame),
               plain = whole && all_memory_images(op, operands);
    if (plain && size == 16 && bytes == 4) {
        TRANSPOSE(uint32_t, 4, lanes[lane] = packed[(size_t)4 * lane])
    } else if (plain && size == 16) {
        TRANSPOSE(uint64_t, 2, lanes[lane] = packed[(size_t)2 * lane])
    } else if (plain && size == 8 && bytes == 4) {
        TRANSPOSE(uint32_t, 2, lanes[lane] = packed[(size_t)2 * lane])
    } else if (step->mask == UINT32_MAX && size == 1 && !type_is_signed(op->type) &&
               !operands->wide) {
        uint32_t *lanes = operand_lanes(step->frame, operands->at);
        ALL_LANES (lane)
            lanes[lane] = values[lane];
    } else {
        for (unsigned i = 0; i < op->elements; i++)
            EACH_LANE (lane, step->mask)
                write_lane(step->frame, operands[i], lane,
                           extend(element_at(values + lane * size + i * bytes, bytes), op->type));
    }
}

static inline void pack(const lk_step *step, unsigned char *values)
{
    const lk_op *op = step->op;
    const lk_operand *operands = op->operand + 1;
    const unsigned bytes = type_bytes(op->type), size = op->elements * bytes;
    const bool plain = all_memory_images(op, operands);
    if (plain && size == 16 && bytes == 4) {
        TRANSPOSE(uint32_t, 4, packed[(size_t)4 * lane] = lanes[lane])
    } else if (plain && size == 16) {
        TRANSPOSE(uint64_t, 2, packed[(size_t)2 * lane] = lanes[lane])
    } else if (plain && size == 8 && bytes == 4) {
        TRANSPOSE(uint32_t, 2, packed[(size_t)2 * lane] = lanes[lane])
    } else {
        /* Upwards, so that the surplus bytes of each value are overwritten by the next. */
        EACH_LANE (lane, step->mask) {
            for (unsigned i = 0; i < op->elements; i++) {
                const uint64_t value = read_lane(step->frame, operands[i], lane);
                memcpy(values + lane * size + i * bytes, &value, sizeof value);
            }
        }
    }
}

static void follow_strong_access(const lk_step *step, const uint64_t *addresses,
                                 const unsigned char *values)
{
    const unsigned bytes = type_bytes(step->op->type), size = step->op->elements * bytes;
    uint64_t seen = 0;
    EACH_LANE (lane, step->mask) {
        const uint64_t value = element_at(values + lane * size, bytes);
        lk_after_strong_access(step, lane, addresses[lane], value, value);
        seen = seen * 31 + value;
    }
    if (step->op->kind == OP_LOAD)
        lk_after_strong_read(step, addresses[first_lane(step->mask)], seen);
}

/* An access that leaves the frame altogether is reported when it is made. */
static void check_variable(const lk_step *step, unsigned size)
{
    const lk_op *op = step->op;
    uint64_t addresses[WARP_SIZE];
    lk_lane_addresses(step, addresses);
    EACH_LANE (lane, step->mask) {
        const uint64_t offset = addresses[lane] - WINDOW_OF(SPACE_LOCAL) -
                                local_start(step->warp, lane) - step->frame->local_base;
        if (offset < step->frame->function->code.addressable_bytes &&
            (offset < op->variable_begin || offset + size > op->variable_end))
            lk_report(step, lane, "out-of-bounds", 0,
                      "%s %u byte%s at offset %" PRId64 " of a local variable (at most %u bytes), "
                      "and so in another",
                      op->kind == OP_LOAD ? "reads" : "writes", size, size == 1 ? "" : "s",
                      (int64_t)offset - op->variable_begin, op->variable_end - op->variable_begin);
    }
}

LK_WIDEST_VECTORS static void load(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned size = op->elements * type_bytes(op->type);
    const bool direct = op->elements == 1 && is_memory_image(op, op->operand[0]);
    unsigned char *values =
        direct ? step->frame->registers + op->operand[0].at : step->worker->scratch;
    const uint64_t *addresses = step->worker->addresses + ADDRESS_MARGIN;
    step->worker->read_unwritten = false;
    if (op->variable_end)
        check_variable(step, size);
    if (op->space == SPACE_FRAME) {
        EACH_LANE (lane, step->mask) {
            lk_copy_short(values + lane * size,
                          frame_memory(step->warp, step->frame, lane) + op->offset, size);
            step->worker->read_unwritten |=
                lk_any_marked(frame_marks(step->warp, step->frame, lane) + op->offset, size);
        }
    } else {
        lk_gather(step, size, values);
    }
    if (!direct)
        unpack(step, values);
    if (step->worker->read_unwritten)
        lk_load_marks(step, addresses);
    if ((op->flags & FLAG_STRONG) && op->space < SPACE_LOCAL)
        follow_strong_access(step, addresses, values);
}

LK_WIDEST_VECTORS static void store(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned size = op->elements * type_bytes(op->type);
    unsigned char *values = step->worker->scratch;
    if (op->variable_end)
        check_variable(step, size);
    if (op->elements == 1 && is_memory_image(op, op->operand[1]))
        values = operand_lanes(step->frame, op->operand[1].at);
    else
        pack(step, values);
    if (op->space == SPACE_FRAME) {
        EACH_LANE (lane, step->mask) {
            lk_copy_short(frame_memory(step->warp, step->frame, lane) + op->offset,
                          values + lane * size, size);
            memset(frame_marks(step->warp, step->frame, lane) + op->offset, 0, size);
        }
    } else {
        lk_scatter(step, size, values);
        step->warp->stored = true;
    }
    if (step->frame->marked)
        lk_store_marks(step);
    if (op->space >= SPACE_LOCAL || (op->space == SPACE_GENERIC &&
                                     lk_first_address(step) >> 32 == WINDOW_OF(SPACE_LOCAL) >> 32))
        return;
    if (op->flags & FLAG_STRONG)
        follow_strong_access(step, step->worker->addresses + ADDRESS_MARGIN, values);
    lk_note_store(step);
}

LK_WIDEST_VECTORS static void load_param(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned bytes = type_bytes(op->type);
    const unsigned char *param =
        (const unsigned char *)step->worker->attempt->launch->params + op->offset;
    for (unsigned i = 0; i < op->elements; i++) {
        const uint64_t value = extend(element_at(param + i * bytes, bytes), op->type);
        void *lanes = step->frame->registers + op->operand[i].at;
        if (!may_write_all_lanes(op, step->mask, step->frame)) {
            EACH_LANE (lane, step->mask)
                write_lane(step->frame, op->operand[i], lane, value);
        } else if (op->operand[i].wide) {
            ALL_LANES (lane)
                ((uint64_t *)lanes)[lane] = value;
        } else {
            ALL_LANES (lane)
                ((uint32_t *)lanes)[lane] = (uint32_t)value;
        }
    }
}

void lk_load(const lk_step *step)
{
    load(step);
}
void lk_store(const lk_step *step)
{
    store(step);
}
void lk_load_param(const lk_step *step)
{
    load_param(step);
}
