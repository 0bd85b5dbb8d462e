/* Moves bytes between memory and the lanes of a warp. Lanes whose addresses stand side by side are
 * checked and copied as one run, so a coalesced access costs about as much as a single lane's. */
#include "ptx/execute/access.h"

SPECIALISED void compute_addresses(const lk_step *step, uint64_t *addresses)
{
    const lk_op op = {.offset = step->op->offset, .space = step->op->space};
    const lk_operand base = step->op->operand[step->op->results];
    const void *lanes = operand_lanes(step->frame, base.at);
    if (base.wide) {
        ALL_LANES (lane)
            addresses[lane] = generic_address(&op, ((const uint64_t *)lanes)[lane], true);
    } else {
        ALL_LANES (lane)
            addresses[lane] = generic_address(&op, ((const uint32_t *)lanes)[lane], false);
    }
}

void lk_lane_addresses(const lk_step *step, uint64_t addresses[WARP_SIZE])
{
    compute_addresses(step, addresses);
}

/* Whether every lane's address is `distance` past that of the lane before. */
SPECIALISED bool in_step(const void *lanes, bool wide, unsigned distance)
{
    if (wide) {
        const uint64_t *bases = lanes;
        uint64_t strays = bases[WARP_SIZE - 1] - bases[0] - (WARP_SIZE - 1) * distance;
        if (strays)
            return false;
        LK_INDEPENDENT for (uint64_t lane = 0; lane < WARP_SIZE; lane++) strays |=
            (bases[lane] - lane * distance) ^ bases[0];
        return !strays;
    }
    uint32_t strays = 0;
    ALL_LANES (lane)
        strays |= (((const uint32_t *)lanes)[lane] - lane * distance) ^ *(const uint32_t *)lanes;
    return !strays;
}

/* Active lanes whose address is `distance` past that of the active lane before. */
SPECIALISED uint32_t followers(const uint64_t *addresses, uint32_t mask, uint64_t distance)
{
    uint64_t found = 0;
    ALL_LANES (lane)
        found |=
            addresses[lane] - addresses[(int)lane - 1] == distance ? lk_wide_lane_bits[lane] : 0;
    return (uint32_t)found & mask & mask << 1;
}

SPECIALISED unsigned run_length(uint32_t following, unsigned lane)
{
    return 1 + (unsigned)__builtin_ctzll(~((uint64_t)following >> lane >> 1));
}

/* lk_reach for the usual cases, or NULL. It serves fewer than *count lanes at the end of a page. */
SPECIALISED unsigned char *reach_quickly(const lk_step *step, lk_access_kind kind, unsigned size,
                                         uint64_t address, unsigned lane, unsigned *count,
                                         const unsigned char *values)
{
    lk_page *page = *recent_page(step->worker, address);
    if (!page || address - page->address >= page->size)
        return NULL;
    const unsigned begin = (unsigned)(address - page->address), room = (page->size - begin) / size;
    if ((address | begin) & (size - 1) || room == 0 || (step->op->flags & FLAG_STRONG) ||
        step->warp->early || (!page->region && step->op->space == SPACE_GLOBAL))
        return NULL;
    if (*count > room)
        *count = room;
    return lk_admit(step, page, kind, begin, size, lane, *count, values) ? page->data + begin
                                                                         : NULL;
}

SPECIALISED void move(lk_access_kind kind, unsigned char *values, unsigned char *data,
                      unsigned bytes)
{
    lk_copy_short(kind == LK_READ ? values : data, kind == LK_READ ? data : values, bytes);
}

SPECIALISED void repeat(unsigned char *values, unsigned lane, unsigned count, unsigned size)
{
    uint64_t value[4];
    memcpy(value, values + lane * size, size < sizeof value ? size : sizeof value);
    for (size_t i = lane; i < lane + count; i++) {
        if (size == 4)
            ((uint32_t *)values)[i] = (uint32_t)value[0];
        else if (size == 8)
            ((uint64_t *)values)[i] = value[0];
        else
            memcpy(values + i * size, value, size < sizeof value ? size : sizeof value);
    }
}

/* A whole warp on one stretch of memory, or reading one value. Returns whether that was the case.
 */
SPECIALISED bool move_together(const lk_step *step, lk_access_kind kind, unsigned size,
                               unsigned char *values)
{
    const lk_operand base = step->op->operand[step->op->results];
    const void *lanes = operand_lanes(step->frame, base.at);
    const uint64_t address = generic_address(step->op, read_lane(step->frame, base, 0), base.wide);
    const lk_page *page = *recent_page(step->worker, address);
    if (step->mask != UINT32_MAX || !page)
        return false;
    unsigned count = WARP_SIZE;
    unsigned char *data = NULL;
    if (address - page->address + WARP_SIZE * size <= page->size &&
        in_step(lanes, base.wide, size)) {
        data = reach_quickly(step, kind, size, address, 0, &count, values);
        if (data)
            move(kind, values, data, WARP_SIZE * size);
        /* The next warp is likely to go on from here. The line that it starts in is already in. */
        for (unsigned ahead = 0; data && kind == LK_READ && ahead < WARP_SIZE * size; ahead += 64)
            __builtin_prefetch(
                (const void *)((uintptr_t)data + (uintptr_t)WARP_SIZE * size + 63 + ahead));
    } else if (kind == LK_READ && page->watch == LK_WATCH_BYTES && in_step(lanes, base.wide, 0)) {
        count = 1;
        data = reach_quickly(step, kind, size, address, 0, &count, values);
        if (data) {
            move(kind, values, data, size);
            repeat(values, 0, WARP_SIZE, size);
        }
    }
    return data != NULL;
}

/* Serves lanes for as long as they stay in a page that has already had such an access, and all is
 * usual. Returns those that are left. */
SPECIALISED uint32_t move_within(lk_page *page, lk_access_kind kind, unsigned size,
                                 const uint64_t *addresses, uint32_t left, unsigned char *values)
{
    static const uint64_t none[LK_PAGE_WORDS];
    if (page->watch != LK_WATCH_BYTES || lk_page_has(page, LK_ATOMIC) || page->address & (size - 1))
        return left;
    const lk_access_kind opposite = kind == LK_READ ? LK_WRITE : LK_READ;
    const uint64_t *rivals = lk_page_has(page, opposite) ? page->bits[opposite] : none;
    const uint64_t *initialized = kind == LK_READ && !page->marks ? page->initialized : NULL;
    const uint64_t start = page->address, end = page->size & ~(size - 1);
    uint64_t *marks = page->bits[kind];
    unsigned char *data = page->data, *unwritten = page->marks;
    for (; left; left &= left - 1) {
        const unsigned lane = first_lane(left);
        const uint64_t begin = addresses[lane] - start;
        if (begin >= end || begin & (size - 1))
            break;
        const lk_span span = lk_span_in_word((unsigned)begin, size);
        const uint64_t unusual = rivals[span.first] | (kind == LK_WRITE ? marks[span.first] : 0) |
                                 (initialized ? ~initialized[span.first] : 0);
        if (unusual & span.head ||
            (kind == LK_READ && unwritten && lk_any_marked(unwritten + begin, size)))
            break;
        if (kind == LK_WRITE && unwritten)
            memset(unwritten + begin, 0, size);
        marks[span.first] |= span.head;
        move(kind, values + lane * size, data + begin, size);
    }
    return left;
}

/* Lanes with unrelated addresses, for as long as all is usual. Returns those that are left. */
SPECIALISED uint32_t move_singly(const lk_step *step, lk_access_kind kind, unsigned size,
                                 const uint64_t *addresses, uint32_t left, unsigned char *values)
{
    const uint64_t frame_start =
        WINDOW_OF(SPACE_LOCAL) + local_start(step->warp, 0) + step->frame->local_base;
    const uint64_t local_bytes = step->op->space == SPACE_GLOBAL
                                     ? 0
                                     : step->frame->function->code.addressable_bytes & ~(size - 1);
    while (left) {
        const unsigned lane = first_lane(left);
        const uint64_t address = addresses[lane];
        const uint64_t offset = address - frame_start - ((uint64_t)lane << LOCAL_SLOT_SHIFT);
        const bool local = offset < local_bytes && !(address & (size - 1));
        if (local && kind == LK_WRITE)
            memset(frame_marks(step->warp, step->frame, lane) + offset, 0, size);
        else if (local)
            step->worker->read_unwritten |=
                lk_any_marked(frame_marks(step->warp, step->frame, lane) + offset, size);
        const lk_page *page = *recent_page(step->worker, address);
        if (!local && page && page->watch == LK_WATCH_HISTORIES)
            break; /* there lanes are judged by runs, and not all of those that repeat */
        unsigned count = 1;
        unsigned char *data = local
                                  ? frame_memory(step->warp, step->frame, lane) + offset
                                  : reach_quickly(step, kind, size, address, lane, &count, values);
        if (!data)
            break;
        move(kind, values + lane * size, data, size);
        left &= left - 1;
        if (!local)
            left = move_within(*recent_page(step->worker, address), kind, size, addresses, left,
                               values);
    }
    return left;
}

/* Serves the first of `count` lanes, and as many more as it can, through all the checks. A wrong
 * access reads zeros and writes nothing. Returns how many it served. */
static __attribute__((noinline)) unsigned move_carefully(const lk_step *step, lk_access_kind kind,
                                                         unsigned size, uint64_t address,
                                                         unsigned lane, unsigned count,
                                                         unsigned char *values)
{
    const lk_request request = {step, kind, size, kind == LK_WRITE ? values : NULL};
    unsigned char *data = lk_reach(&request, address, lane, count);
    if (!data && count > 1 && step->worker->stop == STOP_NONE) {
        count = 1;
        data = lk_reach(&request, address, lane, count);
    }
    if (data && kind == LK_WRITE && (step->op->flags & FLAG_STRONG))
        step->worker->changes += memcmp(data, values + lane * size, count * size) != 0;
    if (data)
        move(kind, values + lane * size, data, count * size);
    else if (kind == LK_READ)
        memset(values + lane * size, 0, size);
    return count;
}

SPECIALISED unsigned move_run(const lk_step *step, lk_access_kind kind, unsigned size,
                              uint64_t address, unsigned lane, unsigned count,
                              unsigned char *values)
{
    unsigned char *data = reach_quickly(step, kind, size, address, lane, &count, values);
    if (!data)
        return move_carefully(step, kind, size, address, lane, count, values);
    move(kind, values + lane * size, data, count * size);
    return count;
}

SPECIALISED void move_lanes(const lk_step *step, lk_access_kind kind, unsigned size,
                            unsigned char *values)
{
    if (move_together(step, kind, size, values))
        return;
    uint64_t *addresses = step->worker->addresses + ADDRESS_MARGIN;
    compute_addresses(step, addresses);
    const uint32_t mask = step->mask, adjacent = followers(addresses, mask, size);
    const bool may_repeat =
        kind == LK_READ && adjacent != (mask & mask << 1) && step->op->space != SPACE_LOCAL;
    const bool each_counts = step->worker->attempt->kernel->traits & TRAIT_ORDERS_FINELY &&
                             !(step->op->flags & FLAG_STRONG);
    const uint32_t repeating = may_repeat ? followers(addresses, mask, 0) : 0,
                   same = each_counts ? 0 : repeating;
    const bool mostly_single =
        4 * __builtin_popcount(mask & ~(adjacent | same)) > __builtin_popcount(mask);
    for (uint32_t left = mask; left && step->worker->stop == STOP_NONE;) {
        if (mostly_single)
            left = move_singly(step, kind, size, addresses, left, values);
        if (!left)
            return;
        const unsigned lane = first_lane(left);
        const uint64_t address = addresses[lane];
        step->worker->has_own_value = false;
        unsigned count =
            move_run(step, kind, size, address, lane, run_length(adjacent, lane), values);
        /* Of lanes that read one address, the first and last show any race that barriers leave,
         * unless both may have written what they read. */
        if (same >> lane & 2 && !step->worker->has_own_value &&
            address >> 32 != WINDOW_OF(SPACE_LOCAL) >> 32) {
            count = run_length(same, lane);
            repeat(values, lane, count - 1, size);
            move_run(step, kind, size, address, lane + count - 1, 1, values);
        } else if (repeating >> lane & 2 && count == 1) {
            count += lk_reread(step, size, address, lane + 1, run_length(repeating, lane) - 1);
            repeat(values, lane, count, size);
        }
        left &= ~(uint32_t)low_bits(lane + count);
    }
}

SPECIALISED void move_any_size(const lk_step *step, lk_access_kind kind, unsigned size,
                               unsigned char *values)
{
    if (size == 4)
        move_lanes(step, kind, 4, values);
    else if (size == 8)
        move_lanes(step, kind, 8, values);
    else
        move_lanes(step, kind, 1U << first_lane(size), values);
}

LK_WIDEST_VECTORS static void gather(const lk_step *step, unsigned size, unsigned char *values)
{
    move_any_size(step, LK_READ, size, values);
}

LK_WIDEST_VECTORS static void scatter(const lk_step *step, unsigned size, unsigned char *values)
{
    move_any_size(step, LK_WRITE, size, values);
}

void lk_gather(const lk_step *step, unsigned size, unsigned char *values)
{
    gather(step, size, values);
}

void lk_scatter(const lk_step *step, unsigned size, unsigned char *values)
{
    scatter(step, size, values);
}

uint64_t lk_first_address(const lk_step *step)
{
    const lk_operand base = step->op->operand[step->op->results];
    return generic_address(step->op, read_lane(step->frame, base, first_lane(step->mask)),
                           base.wide);
}
