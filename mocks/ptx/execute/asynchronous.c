/* Asynchronous copies into shared memory, and the barriers in memory that wait for them. The bytes
 * move at once, but count as in flight until their wait: touching them before that is a race. */
#include "ptx/execute/access.h"
#include "ptx/execute/unwritten.h"

enum { BULK_UNIT = 16 };

/* The eight bytes of an mbarrier. They also serve as the token of an arrival. */
typedef struct {
    uint64_t expected : 20, pending : 20, bytes_due : 23, phase : 1;
} phased_barrier;

static uint64_t source(const lk_step *step, unsigned index, unsigned lane)
{
    return read_lane(step->frame, step->op->operand[step->op->results + index], lane);
}

static unsigned bytes_of(const lk_flight *flight)
{
    return (unsigned)__builtin_popcount(flight->lanes) * flight->size;
}

static void insert(lk_worker *worker, lk_flight **link, const lk_flight *flight)
{
    lk_flight *added = worker->spare_flights;
    if (added)
        worker->spare_flights = added->next;
    else
        added = lk_arena_take(worker->arena, sizeof *added);
    if (!added) {
        lk_out_of_memory(worker);
        return;
    }
    *added = *flight;
    added->next = *link;
    *link = added;
}

/* Whether a flight is of the step's lanes. If only part of it is, it is first cut where that
 * changes, and the rest comes next. */
static bool is_own(const lk_step *step, lk_flight *flight)
{
    const bool own = step->mask >> first_lane(flight->lanes) & 1;
    const uint32_t others = flight->lanes & (own ? ~step->mask : step->mask);
    if (others) {
        lk_flight rest = *flight;
        rest.lanes &= UINT32_MAX << first_lane(others);
        flight->lanes &= ~rest.lanes;
        rest.begin += bytes_of(flight);
        insert(step->worker, &flight->next, &rest);
    }
    return own;
}

/* Histories need no marks. Without them no two flights overlap, which bounds their number. */
static void mark_flights(const lk_flight *flight)
{
    for (; flight && flight->page->watch != LK_WATCH_HISTORIES; flight = flight->next) {
        lk_page_mark(flight->page, LK_WRITE, lk_span_of(flight->begin, bytes_of(flight)));
        if (flight->page->owners)
            lk_page_claim(flight->page, flight->begin, bytes_of(flight), UINT32_MAX, flight->size,
                          0);
    }
}

void lk_mark_flights(const lk_attempt *attempt, const lk_block *block)
{
    mark_flights(block->flights);
    for (unsigned i = 0; i < attempt->warps; i++)
        mark_flights(block->warps[i].flights);
}

/* Ends the copy at *link. If a barrier waits for it, that orders it as of its beginning. */
static void land(const lk_step *step, lk_flight **link)
{
    lk_worker *worker = step->worker;
    lk_flight *flight = *link;
    if (!lk_histories_land(&flight->page->histories, flight->begin, bytes_of(flight),
                           flight->barrier ? NULL : &worker->order.now, &worker->stamps))
        lk_out_of_memory(worker);
    *link = flight->next;
    flight->next = worker->spare_flights;
    worker->spare_flights = flight;
}

static uint64_t shared_address(uint64_t address)
{
    return WINDOW_OF(SPACE_SHARED) | (uint32_t)address;
}

/* Writes what the flight's lanes have read, `wanted` bytes each. */
static void take_off(const lk_step *step, uint64_t to, uint64_t from, unsigned wanted,
                     const unsigned char *bytes, lk_flight flight)
{
    lk_worker *worker = step->worker;
    const unsigned lane = first_lane(flight.lanes), count = bytes_of(&flight) / flight.size;
    unsigned char *data =
        lk_reach(&(lk_request){step, LK_WRITE, flight.size, NULL}, to, lane, count);
    if (!data)
        return;
    memcpy(data, bytes, bytes_of(&flight));
    for (unsigned i = 0; worker->read_unwritten && i < count; i++)
        lk_copy_marks(step, lane + i, to + i * flight.size, from + i * flight.size, wanted);
    flight.page = *recent_page(worker, to);
    flight.begin = (uint32_t)(to - flight.page->address);
    lk_flight *bulk = step->warp->block->flights;
    if (bulk && bulk->barrier == flight.barrier && bulk->page == flight.page &&
        bulk->begin + bulk->size == flight.begin)
        bulk->size += flight.size;
    else
        insert(worker, flight.barrier ? &step->warp->block->flights : &step->warp->flights,
               &flight);
    worker->has_copied = true;
}

/* One lane copies `wanted` bytes and fills the rest of `flight.size` with zeros. */
static void copy_unit(const lk_step *step, uint64_t to, uint64_t from, unsigned wanted,
                      lk_flight flight)
{
    unsigned char bytes[BULK_UNIT] = {0};
    step->worker->read_unwritten = false;
    const lk_request read = {step, LK_READ, wanted == flight.size ? wanted : 1, NULL};
    for (unsigned done = 0; done < wanted && step->worker->stop == STOP_NONE; done += read.size) {
        const unsigned char *data = lk_reach(&read, from + done, first_lane(flight.lanes), 1);
        if (data)
            memcpy(bytes + done, data, read.size);
    }
    take_off(step, shared_address(to), from, wanted, bytes, flight);
}

static void land_for_barrier(const lk_step *step, lk_flight **link, uint32_t barrier)
{
    while (*link) {
        if ((*link)->barrier == barrier)
            land(step, link);
        else
            link = &(*link)->next;
    }
}

/* Lanes of one instruction that have come to a barrier, and have yet to release to it. */
typedef struct {
    const lk_step *step;
    uint64_t address;
    uint32_t lanes;
} party;

/* Nothing sees a release before the phase ends, and the lanes do nothing more until it is made. */
static void release(party *group)
{
    if (group->lanes)
        lk_order_join_phase(actors_of(group->step->worker, group->step->warp, group->lanes),
                            group->address);
    group->lanes = 0;
}

/* Returns the barrier as it was. A barrier whose arrivals and bytes are all in starts its next
 * phase. */
static uint64_t update_barrier(party *group, unsigned lane, uint64_t address, uint64_t arrivals,
                               uint64_t bytes)
{
    const lk_step *step = group->step;
    unsigned char *data =
        lk_reach(&(lk_request){step, LK_ATOMIC, sizeof(phased_barrier), NULL}, address, lane, 1);
    if (!data)
        return 0;
    uint64_t before;
    phased_barrier barrier;
    memcpy(&before, data, sizeof before);
    memcpy(&barrier, data, sizeof barrier);
    barrier.expected = (barrier.expected - (step->op->flags & FLAG_DROP ? arrivals : 0)) & 0xfffff;
    barrier.pending = (barrier.pending - arrivals) & 0xfffff;
    barrier.bytes_due = (barrier.bytes_due + bytes) & 0x7fffff;
    const lk_actors who = actors_of(step->worker, step->warp, step->mask);
    who.order->now++;
    if (address != group->address)
        release(group);
    group->address = address;
    group->lanes |= step->op->mode != MODE_WAIT ? lk_lane_bits[lane] : 0;
    if (barrier.pending == 0 && barrier.bytes_due == 0) {
        lk_block *block = step->warp->block;
        barrier.pending = barrier.expected;
        barrier.phase = !barrier.phase;
        release(group);
        lk_order_complete_phase(who, address);
        land_for_barrier(step, &block->flights, (uint32_t)address);
        for (unsigned i = 0; i < step->worker->attempt->warps; i++)
            land_for_barrier(step, &block->warps[i].flights, (uint32_t)address);
    }
    memcpy(data, &barrier, sizeof barrier);
    return before;
}

static uint64_t origin_of(const lk_step *step, unsigned lane)
{
    return source(step, 1, lane) + source(step, 2, lane);
}

static uint64_t wanted_by(const lk_step *step, unsigned lane, uint64_t size)
{
    const uint64_t given = step->op->sources > 4 ? (uint32_t)source(step, 4, lane) : size;
    return step->op->sources > 4 && step->op->operand[4].type == TYPE_PRED ? given ? 0 : size
                                                                           : given;
}

/* Copies for `lane` and those beside it in both memories, if the bytes all go to one page. Returns
 * the lanes that it has served. */
static uint32_t copy_run(const lk_step *step, unsigned lane, const uint64_t *addresses,
                         unsigned size)
{
    const uint64_t to = shared_address(addresses[lane]), from = origin_of(step, lane);
    const lk_page *page = *recent_page(step->worker, to);
    if (!page || to - page->address >= page->size || to % size)
        return 0;
    unsigned count = 1;
    for (unsigned next = lane + 1, past = size;
         next < WARP_SIZE && step->mask >> next & 1 &&
         to - page->address + past + size <= page->size &&
         addresses[next] == addresses[lane] + past && origin_of(step, next) == from + past &&
         (uint32_t)source(step, 3, next) == size && wanted_by(step, next, size) == size;
         next++, past += size)
        count++;
    step->worker->read_unwritten = false;
    const unsigned char *bytes =
        count > 1 && is_global_address(from)
            ? lk_reach(&(lk_request){step, LK_READ, size, NULL}, from, lane, count)
            : NULL;
    if (!bytes)
        return 0;
    const uint32_t lanes = (uint32_t)low_bits(count) << lane;
    take_off(step, to, from, size, bytes, (lk_flight){.lanes = lanes, .size = size});
    return lanes;
}

/* Returns the lanes that it has served. */
static uint32_t begin_copy(const lk_step *step, unsigned lane, const uint64_t *addresses)
{
    const uint64_t to = addresses[lane], from = origin_of(step, lane),
                   size = (uint32_t)source(step, 3, lane);
    lk_flight flight = {.lanes = lk_lane_bits[lane], .size = BULK_UNIT};
    if (step->op->kind == OP_COPY_BULK) {
        flight.barrier = (uint32_t)(source(step, 4, lane) + source(step, 5, lane));
        for (uint64_t done = 0; done < size && step->worker->stop == STOP_NONE; done += BULK_UNIT)
            copy_unit(step, to + done, from + done, BULK_UNIT, flight);
        party alone = {.step = step};
        update_barrier(&alone, lane, shared_address(flight.barrier), 0, 0 - size);
        release(&alone);
        return flight.lanes;
    }
    const uint64_t wanted = wanted_by(step, lane, size);
    if ((size != 4 && size != 8 && size != BULK_UNIT) || wanted > size) {
        lk_fault(step, lane, LK_FAULT_TRAP, "starts a copy of an impossible size");
        return flight.lanes;
    }
    flight.size = (uint32_t)size;
    const uint32_t run = wanted == size ? copy_run(step, lane, addresses, flight.size) : 0;
    if (!run)
        copy_unit(step, to, from, (unsigned)wanted, flight);
    return run | flight.lanes;
}

void lk_begin_copies(const lk_step *step)
{
    uint64_t addresses[WARP_SIZE];
    lk_lane_addresses(step, addresses);
    for (uint32_t left = step->mask; left && step->worker->stop == STOP_NONE;)
        left &= ~begin_copy(step, first_lane(left), addresses);
}

/* A copy's age is the number of groups that its thread has closed since it began. */
void lk_group_copies(const lk_step *step)
{
    const lk_op *op = step->op;
    const bool commits = op->mode == MODE_COMMIT;
    const uint64_t least_age = op->sources ? source(step, 0, 0) + 1 : 0;
    for (lk_flight **link = &step->warp->flights; *link;) {
        const bool own = is_own(step, *link);
        (*link)->age += own && commits;
        if (own && !commits && (*link)->age >= least_age)
            land(step, link);
        else
            link = &(*link)->next;
    }
}

static void initialize_barrier(const lk_step *step, unsigned lane, uint64_t address)
{
    const uint64_t count = source(step, 1, lane);
    const phased_barrier barrier = {.expected = count & 0xfffff, .pending = count & 0xfffff};
    unsigned char *data =
        lk_reach(&(lk_request){step, LK_WRITE, sizeof barrier, NULL}, address, lane, 1);
    if (data)
        memcpy(data, &barrier, sizeof barrier);
}

/* Returns what the instruction gives its lane. */
static uint64_t use_barrier(party *group, unsigned lane, uint64_t address)
{
    const lk_step *step = group->step;
    const lk_op *op = step->op;
    const uint64_t amount = op->sources > 1 ? source(step, 1, lane) : 1;
    const bool arrives = op->flags & FLAG_ARRIVE;
    switch (op->mode) {
    case MODE_INIT:
        initialize_barrier(step, lane, address);
        return 0;
    case MODE_WAIT: {
        const uint64_t awaited = op->flags & FLAG_PARITY ? amount & 1 : amount >> 63;
        if (update_barrier(group, lane, address, 0, 0) >> 63 == awaited)
            return 0;
        lk_order_read(actors_of(step->worker, step->warp, step->mask), lane,
                      &(lk_signal){address + 1, LK_SCOPE_BLOCK, .acquires = true});
        return UINT32_MAX;
    }
    case MODE_EXPECT:
        return update_barrier(group, lane, address, arrives, amount);
    case MODE_COMPLETE:
        return update_barrier(group, lane, address, 0, 0 - amount);
    default:
        return update_barrier(group, lane, address, arrives ? amount : 0, 0);
    }
}

/* Each lane's barrier waits for the copies that the lane has begun. */
static void entrust_copies(const lk_step *step, const uint64_t *barriers)
{
    lk_step part = *step;
    for (uint32_t left = step->mask; left; left &= ~part.mask) {
        const uint64_t barrier = barriers[first_lane(left)];
        part.mask = 0;
        EACH_LANE (lane, left)
            part.mask |= barriers[lane] == barrier ? lk_lane_bits[lane] : 0;
        for (lk_flight *flight = step->warp->flights; flight; flight = flight->next)
            if (!flight->barrier && is_own(&part, flight))
                flight->barrier = (uint32_t)barrier;
    }
}

void lk_phased_barrier(const lk_step *step)
{
    const lk_op *op = step->op;
    uint64_t addresses[WARP_SIZE], seen = 0;
    lk_lane_addresses(step, addresses);
    if (op->kind == OP_COPY_ARRIVE)
        entrust_copies(step, addresses);
    party group = {.step = step};
    EACH_LANE (lane, step->mask) {
        const uint64_t result = use_barrier(&group, lane, addresses[lane]);
        if (op->results)
            write_lane(step->frame, op->operand[0], lane, result);
        seen |= result;
    }
    release(&group);
    step->worker->changes += op->mode != MODE_WAIT;
    step->warp->gives_way |= op->mode == MODE_WAIT && !seen;
}
