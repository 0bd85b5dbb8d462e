/* Loads and stores. Lanes whose addresses stand side by side are checked and copied as one run, so
 * a coalesced access costs about as much as a single lane's. */
#include "ptx/execute/access.h"

/* Polls that saw nothing new: two with no store between them, or many in a loop that also works. */
enum { PATIENCE = 512 };

static inline void compute_addresses(const lk_step *step, uint64_t *addresses)
{
    const lk_op *op = step->op;
    const lk_operand base = op->operand[op->results];
    const void *lanes = operand_lanes(step->frame, base.at);
    const uint64_t offset = (uint64_t)op->offset;
    const uint64_t window = op->space >= SPACE_SHARED ? WINDOW_OF(op->space) : 0;
    const uint64_t kept = window ? UINT32_MAX : UINT64_MAX;
    if (base.wide) {
        ALL_LANES (lane)
            addresses[lane] = ((((const uint64_t *)lanes)[lane] + offset) & kept) | window;
    } else {
        ALL_LANES (lane)
            addresses[lane] = (((const uint32_t *)lanes)[lane] + (uint32_t)offset) | window;
    }
}

void lk_lane_addresses(const lk_step *step, uint64_t addresses[WARP_SIZE])
{
    compute_addresses(step, addresses);
}

/* Active lanes whose address is `distance` past that of the active lane before. */
static inline uint32_t followers(const uint64_t *addresses, uint32_t mask, uint64_t distance)
{
    uint32_t found = 0;
    ALL_LANES (lane)
        found |= addresses[lane] - addresses[(int)lane - 1] == distance ? lk_lane_bits[lane] : 0;
    return found & mask & mask << 1;
}

static inline unsigned run_length(uint32_t following, unsigned lane)
{
    return 1 + (unsigned)__builtin_ctzll(~((uint64_t)following >> lane >> 1));
}

static inline unsigned char *reach(const lk_request *request, uint64_t address, unsigned lane,
                                   unsigned count)
{
    const lk_step *step = request->step;
    unsigned char *data = NULL;
    if (!(address & (request->size - 1)) && !(step->op->flags & FLAG_STRONG))
        data = lk_reach_recent(step->worker->recent[step->op->site % RECENT_PAGES], request->kind,
                               address, count * request->size);
    return data ? data : lk_reach(request, address, lane, count);
}

static inline void repeat(unsigned char *values, unsigned lane, unsigned count, unsigned size)
{
    if (count == WARP_SIZE && size == 4) {
        const uint32_t value = *(uint32_t *)values;
        ALL_LANES (each)
            ((uint32_t *)values)[each] = value;
    } else if (count == WARP_SIZE && size == 8) {
        const uint64_t value = *(uint64_t *)values;
        ALL_LANES (each)
            ((uint64_t *)values)[each] = value;
    } else {
        for (unsigned i = 1; i < count; i++)
            lk_copy_short(values + (lane + i) * size, values + lane * size, size);
    }
}

/* Fills each active lane's part of `values`; with zeros if its access is wrong. */
static inline void gather(const lk_request *request, const uint64_t *addresses,
                          unsigned char *values)
{
    const lk_step *step = request->step;
    const unsigned size = request->size;
    uint32_t adjacent = followers(addresses, step->mask, size);
    const uint32_t same =
        (step->mask & step->mask << 1) == adjacent ? 0 : followers(addresses, step->mask, 0);
    for (uint32_t left = step->mask; left && step->worker->stop == STOP_NONE;) {
        const unsigned lane = first_lane(left);
        const uint64_t address = addresses[lane];
        unsigned count = run_length(adjacent, lane);
        const unsigned char *data = reach(request, address, lane, count);
        if (!data && count > 1) {
            adjacent &= ~(UINT32_C(2) << lane);
            continue;
        }
        if (data)
            lk_copy_short(values + lane * size, data, count * size);
        else
            memset(values + lane * size, 0, size);
        /* Of lanes that read one address, the first and last are enough to show any race. */
        if (count == 1 && (same >> lane & 2) && address >> 32 != WINDOW_OF(SPACE_LOCAL) >> 32) {
            count = run_length(same, lane);
            repeat(values, lane, count, size);
            if (data)
                reach(request, address, lane + count - 1, 1);
        }
        left &= ~(uint32_t)low_bits(lane + count);
    }
}

/* Returns whether a strong store changed anything. */
static inline bool scatter(const lk_request *request, const uint64_t *addresses)
{
    const lk_step *step = request->step;
    const unsigned size = request->size;
    uint32_t adjacent = followers(addresses, step->mask, size);
    bool changed = false;
    for (uint32_t left = step->mask; left && step->worker->stop == STOP_NONE;) {
        const unsigned lane = first_lane(left), count = run_length(adjacent, lane);
        unsigned char *data = reach(request, addresses[lane], lane, count);
        if (!data && count > 1) {
            adjacent &= ~(UINT32_C(2) << lane);
            continue;
        }
        if (data && (step->op->flags & FLAG_STRONG))
            changed |= memcmp(data, request->values + lane * size, count * size) != 0;
        if (data)
            lk_copy_short(data, request->values + lane * size, count * size);
        left &= ~(uint32_t)low_bits(lane + count);
    }
    return changed;
}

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
    const bool whole = step->mask == step->frame->lanes,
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

void lk_after_strong_write(const lk_step *step, uint64_t address, bool changed)
{
    lk_worker *worker = step->worker;
    lk_block_order *block = &step->warp->block->order;
    worker->changes += changed;
    if (step->op->flags & FLAG_RELEASE)
        lk_order_fence(&worker->order, block, step->warp->index,
                       step->op->flags & FLAG_BLOCK_SCOPE ? LK_SCOPE_BLOCK : LK_SCOPE_DEVICE);
    if (!lk_order_signal(&worker->order, block, scope_of(address)))
        lk_out_of_memory(worker);
}

LK_WIDEST_VECTORS static void load(const lk_step *step)
{
    const lk_op *op = step->op;
    const lk_request request = {step, LK_READ, op->elements * type_bytes(op->type), NULL};
    const bool direct = op->elements == 1 && is_memory_image(op, op->operand[0]);
    unsigned char *values =
        direct ? step->frame->registers + op->operand[0].at : step->worker->scratch;
    uint64_t *addresses = step->worker->addresses + ADDRESS_MARGIN;
    if (op->space == SPACE_FRAME) {
        EACH_LANE (lane, step->mask)
            lk_copy_short(values + lane * request.size,
                          frame_memory(step->warp, step->frame, lane) + op->offset, request.size);
    } else {
        compute_addresses(step, addresses);
        gather(&request, addresses, values);
    }
    if (!direct)
        unpack(step, values);
    if ((op->flags & FLAG_STRONG) && op->space < SPACE_LOCAL) {
        uint64_t seen = 0;
        EACH_LANE (lane, step->mask)
            seen = seen * 31 + element_at(values + lane * request.size, type_bytes(op->type));
        lk_after_strong_read(step, addresses[first_lane(step->mask)], seen);
    }
}

LK_WIDEST_VECTORS static void store(const lk_step *step)
{
    const lk_op *op = step->op;
    lk_request request = {step, LK_WRITE, op->elements * type_bytes(op->type),
                          step->worker->scratch};
    uint64_t *addresses = step->worker->addresses + ADDRESS_MARGIN;
    if (op->elements == 1 && is_memory_image(op, op->operand[1]))
        request.values = operand_lanes(step->frame, op->operand[1].at);
    else
        pack(step, step->worker->scratch);
    if (op->space == SPACE_FRAME) {
        EACH_LANE (lane, step->mask)
            lk_copy_short(frame_memory(step->warp, step->frame, lane) + op->offset,
                          request.values + lane * request.size, request.size);
        return;
    }
    compute_addresses(step, addresses);
    const bool changed = scatter(&request, addresses);
    step->warp->stored = true;
    if (op->flags & FLAG_STRONG)
        lk_after_strong_write(step, addresses[first_lane(step->mask)], changed);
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
        if (step->mask != step->frame->lanes) {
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
