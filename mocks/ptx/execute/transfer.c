/* Loads and stores: between registers and the bytes that each lane has in memory. */
#include "ptx/execute/access.h"

/* Polls that saw nothing new: two with no store between them, or many in a loop that also works. */
enum { PATIENCE = 512 };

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

static lk_scope scope_of(uint64_t address)
{
    return is_global_address(address) ? LK_SCOPE_DEVICE : LK_SCOPE_BLOCK;
}

void lk_after_strong_read(const lk_step *step, uint64_t address, uint64_t seen)
{
    lk_warp *warp = step->warp;
    lk_order_acquire(&step->worker->order, &warp->block->order, warp->index, scope_of(address));
    uint64_t *last = &warp->polls[step->op->site % POLL_SLOTS];
    seen = seen * 31 + address + step->op->site;
    if (*last != seen)
        warp->impatience = 0;
    else if (warp->impatience < PATIENCE)
        warp->impatience += warp->stored ? 1 : PATIENCE / 2;
    *last = seen;
    warp->stored = false;
    warp->polled = true;
    warp->gives_way = warp->impatience >= PATIENCE;
}

void lk_after_strong_write(const lk_step *step, uint64_t address)
{
    lk_worker *worker = step->worker;
    lk_block_order *block = &step->warp->block->order;

    if (step->op->flags & FLAG_RELEASE)
        lk_order_fence(&worker->order, block, step->warp->index,
                       step->op->flags & FLAG_BLOCK_SCOPE ? LK_SCOPE_BLOCK : LK_SCOPE_DEVICE);
    if (!lk_order_signal(&worker->order, block, scope_of(address)))
        lk_out_of_memory(worker);
}

LK_WIDEST_VECTORS static void load(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned size = op->elements * type_bytes(op->type);
    const bool direct = op->elements == 1 && is_memory_image(op, op->operand[0]);
    unsigned char *values =
        direct ? step->frame->registers + op->operand[0].at : step->worker->scratch;
    const bool polls = (op->flags & FLAG_STRONG) && op->space < SPACE_LOCAL;
    const uint64_t address = polls ? lk_first_address(step) : 0;
    if (op->space == SPACE_FRAME) {
        EACH_LANE (lane, step->mask)
            lk_copy_short(values + lane * size,
                          frame_memory(step->warp, step->frame, lane) + op->offset, size);
    } else {
        lk_gather(step, size, values);
    }
    if (!direct)
        unpack(step, values);
    if (polls) {
        uint64_t seen = 0;
        EACH_LANE (lane, step->mask)
            seen = seen * 31 + element_at(values + lane * size, type_bytes(op->type));
        lk_after_strong_read(step, address, seen);
    }
}

LK_WIDEST_VECTORS static void store(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned size = op->elements * type_bytes(op->type);
    unsigned char *values = step->worker->scratch;

    if (op->elements == 1 && is_memory_image(op, op->operand[1]))
        values = operand_lanes(step->frame, op->operand[1].at);
    else
        pack(step, values);
    if (op->space == SPACE_FRAME) {
        EACH_LANE (lane, step->mask)
            lk_copy_short(frame_memory(step->warp, step->frame, lane) + op->offset,
                          values + lane * size, size);
        return;
    }
    lk_scatter(step, size, values);
    step->warp->stored = true;
    if (op->flags & FLAG_STRONG)
        lk_after_strong_write(step, lk_first_address(step));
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
