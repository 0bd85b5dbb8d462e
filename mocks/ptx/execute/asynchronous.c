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

static void take_off(const lk_step *step, lk_flight flight)
{
    lk_block *block = step->warp->block;
    lk_flight **list = flight.barrier ? &block->flights : &step->warp->flights;
    lk_flight *added = step->worker->spare_flights;
    if (added)
        step->worker->spare_flights = added->next;
    else
        added = lk_arena_take(step->worker->arena, sizeof *added);
    if (!added) {
        lk_out_of_memory(step->worker);
        return;
    }
    *added = flight;
    added->next = *list;
    *list = added;
}

/* Ends the copy at *link. If a barrier waits for it, that orders it as of its beginning. */
static void land(const lk_step *step, lk_flight **link)
{
    lk_worker *worker = step->worker;
    lk_flight *flight = *link;
    if (!lk_histories_land(&flight->page->histories, flight->begin, flight->size,
                           flight->barrier ? NULL : &worker->order.now, &worker->stamps))
        lk_out_of_memory(worker);
    *link = flight->next;
    flight->next = worker->spare_flights;
    worker->spare_flights = flight;
}

/* Copies `wanted` bytes and fills the rest of `flight.size` with zeros. */
static void copy_unit(const lk_step *step, uint64_t to, uint64_t from, unsigned wanted,
                      lk_flight flight)
{
    unsigned char bytes[BULK_UNIT] = {0};
    step->worker->read_unwritten = false;
    const lk_request read = {step, LK_READ, wanted == flight.size ? wanted : 1, NULL};
    for (unsigned done = 0; done < wanted && step->worker->stop == STOP_NONE; done += read.size) {
        const unsigned char *data = lk_reach(&read, from + done, flight.lane, 1);
        if (data)
            memcpy(bytes + done, data, read.size);
    }
    const lk_request write = {step, LK_WRITE, flight.size, NULL};
    to = WINDOW_OF(SPACE_SHARED) | (uint32_t)to;
    unsigned char *data = lk_reach(&write, to, flight.lane, 1);
    if (!data)
        return;
    memcpy(data, bytes, flight.size);
    if (step->worker->read_unwritten)
        lk_copy_marks(step, flight.lane, to, from, wanted);
    flight.page = *recent_page(step->worker, to);
    flight.begin = (uint32_t)(to - flight.page->address);
    take_off(step, flight);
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

/* Returns the barrier as it was. A barrier whose arrivals and bytes are all in starts its next
 * phase. */
static uint64_t update_barrier(const lk_step *step, unsigned lane, uint64_t address,
                               uint64_t arrivals, uint64_t bytes)
{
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
    if (step->op->mode != MODE_WAIT)
        lk_order_write(who, lane,
                       &(lk_signal){address, LK_SCOPE_BLOCK, .releases = true, .updates = true});
    if (barrier.pending == 0 && barrier.bytes_due == 0) {
        lk_block *block = step->warp->block;
        barrier.pending = barrier.expected;
        barrier.phase = !barrier.phase;
        lk_order_complete_phase(who, address);
        land_for_barrier(step, &block->flights, (uint32_t)address);
        for (unsigned i = 0; i < step->worker->attempt->warps; i++)
            land_for_barrier(step, &block->warps[i].flights, (uint32_t)address);
    }
    memcpy(data, &barrier, sizeof barrier);
    return before;
}

static void begin_copy(const lk_step *step, unsigned lane, uint64_t to)
{
    const lk_op *op = step->op;
    const uint64_t from = source(step, 1, lane) + source(step, 2, lane),
                   size = (uint32_t)source(step, 3, lane);
    lk_flight flight = {.lane = lane, .size = BULK_UNIT};
    if (op->kind == OP_COPY_BULK) {
        flight.barrier = (uint32_t)(source(step, 4, lane) + source(step, 5, lane));
        for (uint64_t done = 0; done < size && step->worker->stop == STOP_NONE; done += BULK_UNIT)
            copy_unit(step, to + done, from + done, BULK_UNIT, flight);
        update_barrier(step, lane, WINDOW_OF(SPACE_SHARED) | flight.barrier, 0, 0 - size);
        return;
    }
    uint64_t wanted = op->sources > 4 ? (uint32_t)source(step, 4, lane) : size;
    if (op->sources > 4 && op->operand[4].type == TYPE_PRED)
        wanted = wanted ? 0 : size;
    flight.size = (uint32_t)size;
    if ((size == 4 || size == 8 || size == BULK_UNIT) && wanted <= size)
        copy_unit(step, to, from, (unsigned)wanted, flight);
    else
        lk_fault(step, lane, LK_FAULT_TRAP, "starts a copy of an impossible size");
}

void lk_begin_copies(const lk_step *step)
{
    uint64_t addresses[WARP_SIZE];
    lk_lane_addresses(step, addresses);
    EACH_LANE (lane, lk_require_shared_histories(step->worker) ? step->mask : 0)
        begin_copy(step, lane, addresses[lane]);
}

/* A copy's age is the number of groups that its thread has closed since it began. */
void lk_group_copies(const lk_step *step)
{
    const lk_op *op = step->op;
    const bool commits = op->mode == MODE_COMMIT;
    const uint64_t least_age = op->sources ? source(step, 0, 0) + 1 : 0;
    for (lk_flight **link = &step->warp->flights; *link;) {
        const bool own = step->mask >> (*link)->lane & 1;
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
static uint64_t use_barrier(const lk_step *step, unsigned lane, uint64_t address)
{
    const lk_op *op = step->op;
    const uint64_t amount = op->sources > 1 ? source(step, 1, lane) : 1;
    const bool arrives = op->flags & FLAG_ARRIVE;
    switch (op->mode) {
    case MODE_INIT:
        initialize_barrier(step, lane, address);
        return 0;
    case MODE_WAIT: {
        const uint64_t awaited = op->flags & FLAG_PARITY ? amount & 1 : amount >> 63;
        if (update_barrier(step, lane, address, 0, 0) >> 63 == awaited)
            return 0;
        lk_order_read(actors_of(step->worker, step->warp, step->mask), lane,
                      &(lk_signal){address + 1, LK_SCOPE_BLOCK, .acquires = true});
        return UINT32_MAX;
    }
    case MODE_EXPECT:
        return update_barrier(step, lane, address, arrives, amount);
    case MODE_COMPLETE:
        return update_barrier(step, lane, address, 0, 0 - amount);
    default:
        return update_barrier(step, lane, address, arrives ? amount : 0, 0);
    }
}

void lk_phased_barrier(const lk_step *step)
{
    const lk_op *op = step->op;
    uint64_t addresses[WARP_SIZE], seen = 0;
    lk_lane_addresses(step, addresses);
    for (lk_flight *flight = step->warp->flights; op->kind == OP_COPY_ARRIVE && flight;
         flight = flight->next)
        if (step->mask >> flight->lane & 1 && !flight->barrier)
            flight->barrier = (uint32_t)addresses[flight->lane];
    EACH_LANE (lane, step->mask) {
        const uint64_t result = use_barrier(step, lane, addresses[lane]);
        if (op->results)
            write_lane(step->frame, op->operand[0], lane, result);
        seen |= result;
    }
    step->worker->changes += op->mode != MODE_WAIT;
    step->warp->gives_way |= op->mode == MODE_WAIT && !seen;
}
