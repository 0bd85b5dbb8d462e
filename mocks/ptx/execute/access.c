#include "ptx/execute/access.h"

#include "ptx/execute/announce.h"
#include "ptx/execute/threads.h"

#include <inttypes.h>
#include <stdio.h>

/* A GPU rounds its buffers up, so an access that misses by less than this seldom faults there. */
enum { NEAR_MISS_BYTES = 512 };

static const char *verb(lk_access_kind kind)
{
    return kind == LK_READ ? "reads" : kind == LK_WRITE ? "writes" : "atomically updates";
}

static void report(const lk_request *request, unsigned lane, const char *kind, const lk_target *at,
                   const char *remark)
{
    if (!lk_needs_report(request->step, kind, lk_target_key(at)))
        return;
    lk_point_at(lk_report(request->step, lane, kind, lk_target_key(at), "%s %u byte%s at %s%s",
                          verb(request->kind), request->size, request->size == 1 ? "" : "s",
                          lk_describe_target(request->step, at).text, remark),
                at);
}

static void fault(const lk_request *request, unsigned lane, uint64_t address, const char *why)
{
    lk_fault(request->step, lane, LK_FAULT_ILLEGAL_ADDRESS, "%s address 0x%" PRIx64 ", %s",
             verb(request->kind), address, why);
}

static const char *hint_for(unsigned either)
{
    return either & LK_STAMP_TEXEL
               ? "; a read of a texture or a surface may miss what the same launch writes"
           : either & LK_STAMP_NON_COHERENT ? "; a read through __ldg or a const __restrict__ "
                                              "pointer may miss what the same launch writes"
           : either & LK_STAMP_BLOCK_SCOPE
               ? "; an atomic operation of block scope is atomic only within its block"
           : either & LK_STAMP_VOLATILE ? "; volatile does not order them"
                                        : "";
}

/* `address` is that of lane 0, were it side by side with those that race. */
static void report_races(const lk_request *request, const lk_page *page, uint64_t address,
                         unsigned flags, const lk_races *races)
{
    const char *kind = page->region ? "global-race" : "shared-race";
    const unsigned lane = first_lane(races->lanes),
                   count = (unsigned)__builtin_popcount(races->lanes);
    const uint64_t key = /* as lk_target_key has it */
        page->region ? page->region->address : (uint32_t)page->address >> SHARED_SLOT_SHIFT;
    if (!lk_needs_reports(request->step, kind, key, count))
        return;
    const lk_stamp *rival = &races->rival;
    const unsigned either = flags | rival->flags;
    char remark[520];
    (void)snprintf(
        remark, sizeof remark, ", and %s %s there%s%s",
        lk_describe_thread(request->step->worker->attempt, races->thread / LK_BLOCK_THREADS,
                           races->thread % LK_BLOCK_THREADS, rival->site)
            .text,
        rival->flags & LK_STAMP_IN_FLIGHT ? "is still copying"
        : rival->flags & LK_STAMP_WRITES  ? "writes"
                                          : "reads",
        either & LK_STAMP_NON_COHERENT ? "" : ", with nothing to order the two", hint_for(either));
    const lk_target at = lk_locate(request->step, lane, address + lane * request->size);
    report(request, lane, kind, &at, remark);
    lk_needs_reports(request->step, kind, key, count - 1);
}

SPECIALISED unsigned stamp_flags(const lk_request *request)
{
    const lk_op *op = request->step->op;
    const unsigned scope = op->flags & FLAG_BLOCK_SCOPE ? LK_STAMP_BLOCK_SCOPE : 0;
    if ((op->kind == OP_COPY || op->kind == OP_COPY_BULK) && request->kind != LK_ATOMIC)
        return request->kind == LK_WRITE ? LK_STAMP_WRITES | LK_STAMP_IN_FLIGHT : 0;
    if (request->kind == LK_ATOMIC)
        return LK_STAMP_WRITES | LK_STAMP_ATOMIC | LK_STAMP_STRONG | scope |
               (op->mode == MODE_CAS || op->flags & FLAG_TESTS ? LK_STAMP_POLLS : 0);
    return (request->kind == LK_WRITE ? LK_STAMP_WRITES : 0) | scope |
           (op->flags & FLAG_VOLATILE ? LK_STAMP_VOLATILE : 0) |
           (op->flags & FLAG_STRONG && (op->flags & (FLAG_VOLATILE | FLAG_TESTS)) != FLAG_VOLATILE
                ? LK_STAMP_STRONG
                : 0) |
           (op->flags & FLAG_POLLS ? LK_STAMP_POLLS : 0) |
           (op->kind == OP_LOAD && op->texture.action ? LK_STAMP_TEXEL : 0) |
           (op->flags & FLAG_GUESS ? LK_STAMP_GUESS : 0) |
           (op->mode == MODE_CLAIM ? (op->compare + 1U) * LK_STAMP_CLAIM : 0) |
           (op->flags & FLAG_NON_COHERENT ? LK_STAMP_NON_COHERENT : 0);
}

/* The part of a run of lanes that lies in one page. */
typedef struct {
    lk_page *page;
    unsigned begin, bytes; /* in the page */
    unsigned done;         /* bytes of the run before this part */
    unsigned lane;         /* the run's first */
} piece;

SPECIALISED lk_access access_of(const lk_request *request, const piece *part)
{
    const lk_step *step = request->step;
    const lk_page *page = part->page;
    const unsigned size = request->size, traits = step->worker->attempt->kernel->traits;
    const int origin = (int)part->begin - (int)(part->done + part->lane * size);
    return (lk_access){actors_of(step->worker, step->warp, step->mask),
                       {lk_thread_number(&step->warp->block->order, step->warp->index, 0),
                        step->worker->order.now, step->op->site, stamp_flags(request),
                        (int16_t)origin, (uint16_t)first_lane(size), 0},
                       part->begin,
                       part->begin + part->bytes,
                       page->address,
                       page->data,
                       request->values,
                       .shared = !page->region,
                       .looks_back = traits & TRAIT_LOOKS_BACK,
                       .in_place = traits & TRAIT_OF_TOOLKIT,
                       .keeps_many = traits & TRAIT_ORDERS_FINELY};
}

SPECIALISED void record(const lk_request *request, const piece *part)
{
    const lk_step *step = request->step;
    lk_worker *worker = step->worker;
    lk_page *page = part->page;
    const lk_access access = access_of(request, part);
    const unsigned size = request->size;
    const int origin = access.stamp.origin;
    lk_races races;
    if (!lk_histories_add(&page->histories, &access, &worker->stamps, &races))
        lk_out_of_memory(worker);
    else if (races.lanes)
        report_races(request, page, page->address + (uint64_t)origin, access.stamp.flags, &races);
    worker->has_own_value |= races.has_own_value;
    const bool observes = access.stamp.flags & LK_STAMP_STRONG &&
                          step->op->kind != OP_PHASED_BARRIER &&
                          !(step->op->flags & FLAG_RESULT_UNUSED) &&
                          !(step->op->kind == OP_ATOMIC && step->op->flags & FLAG_GUESS);
    for (unsigned at = access.begin; observes && at < access.end;
         at += size - ((at - (unsigned)origin) & (size - 1)))
        lk_order_observe(access.who, page->address + at);
}

void lk_record(const lk_request *request, lk_page *page, unsigned begin, unsigned lane,
               unsigned count)
{
    record(request, &(piece){page, begin, count * request->size, 0, lane});
}

unsigned lk_reread(const lk_step *step, unsigned size, uint64_t address, unsigned lane,
                   unsigned count)
{
    lk_worker *worker = step->worker;
    lk_page *page = *recent_page(worker, address);
    if (!page || page->watch != LK_WATCH_HISTORIES || address - page->address >= page->size ||
        address - page->address + size > page->size || step->warp->early ||
        worker->stop != STOP_NONE || (!page->region && step->op->space == SPACE_GLOBAL))
        return 0;
    const lk_access access =
        access_of(&(lk_request){step, LK_READ, size, NULL},
                  &(piece){page, (unsigned)(address - page->address), size, 0, lane});
    return lk_histories_reread(&page->histories, &access, count, &worker->stamps);
}

/* An instruction that only copies takes the marks along afterwards. Any other uses the value. */
static void read_unwritten(const lk_request *request, unsigned lane, const lk_target *at)
{
    const lk_op *op = request->step->op;
    if (op->kind == OP_LOAD || op->kind == OP_COPY || op->mode == MODE_EXCH ||
        (op->kind == OP_COPY_BULK && request->kind == LK_READ))
        request->step->worker->read_unwritten = true;
    else
        report(request, lane, "uninitialized", at, ", which nothing has written");
}

/* Whether no other thread has touched the piece, as far as the page can tell. */
static bool claim(const lk_request *request, const piece *part)
{
    const lk_step *step = request->step;
    lk_page *page = part->page;
    if (page->watch != LK_WATCH_OWNERS)
        return false;
    if (!page->owners)
        page->owners = lk_arena_take_zeroed(step->worker->arena, LK_PAGE_BYTES);
    if (!page->owners) {
        lk_out_of_memory(step->worker);
        return false;
    }
    /* A non-coherent read, or a write in flight, conflicts with its own thread too. */
    const uint32_t thread =
        stamp_flags(request) & (LK_STAMP_NON_COHERENT | LK_STAMP_IN_FLIGHT)
            ? UINT32_MAX
            : lk_thread_number(&step->warp->block->order, step->warp->index, part->lane);
    return lk_page_claim(page, part->begin, part->bytes, thread, request->size, part->done);
}

static void find_watchpoints(const lk_request *request, const piece *part, const lk_target *at)
{
    const lk_attempt *attempt = request->step->worker->attempt;
    for (size_t i = 0; at->region && i < attempt->watchpoint_count; i++) {
        lk_ptx_watchpoint *watchpoint = &attempt->launch->watchpoints[i];
        const uint64_t byte = watchpoint->address - at->region->address - (uint64_t)at->offset;
        if (watchpoint->thread[0] || byte - part->done >= part->bytes ||
            watchpoint->reads != (request->kind != LK_WRITE) ||
            watchpoint->writes != (request->kind != LK_READ))
            continue;
        (void)snprintf(
            watchpoint->thread, sizeof watchpoint->thread, "%s",
            lk_describe_lane(request->step, part->lane + (unsigned)byte / request->size).text);
    }
}

static void check_piece(const lk_request *request, const piece *part, const lk_target *at)
{
    const lk_op *op = request->step->op;
    lk_page *page = part->page;
    const lk_span span = lk_span_of(part->begin, part->bytes);
    if (request->kind == LK_ATOMIC && at->region && scope_of(op) < page->atomic_scope)
        page->atomic_scope = scope_of(op);
    const bool narrow = at->region && page->atomic_scope == LK_SCOPE_BLOCK;
    if (!claim(request, part) && page->watch < LK_WATCH_HISTORIES &&
        lk_page_overlaps(page, narrow && request->kind == LK_ATOMIC ? LK_WRITE : request->kind,
                         span)) {
        lk_stop_to_watch(request->step->worker, at->region, page->watch + 1);
        return;
    }
    if (request->kind != LK_WRITE && !lk_page_is_written(page, part->begin, part->bytes))
        read_unwritten(request, part->lane, at);
    lk_page_mark(page, request->kind, span);
    if (request->kind != LK_READ && page->marks)
        memset(page->marks + part->begin, 0, part->bytes);
    if (page->watch == LK_WATCH_HISTORIES) {
        find_watchpoints(request, part, at);
        record(request, part);
    }
}

static lk_watch watch_for(const lk_attempt *attempt, const lk_region *region, uint64_t offset)
{
    const lk_launch_hints *hints = &attempt->kernel->hints;
    for (size_t i = 0; i < attempt->watchpoint_count; i++)
        if ((attempt->launch->watchpoints[i].address - region->address) / LK_PAGE_BYTES ==
            offset / LK_PAGE_BYTES)
            return LK_WATCH_HISTORIES;
    if (attempt->final || region->internal)
        return LK_WATCH_HISTORIES;
    for (unsigned i = 0; i < REMEMBERED_REGIONS && i < hints->regions_learned; i++)
        if (hints->regions[i].address == region->address)
            return hints->regions[i].watch;
    return LK_WATCH_BYTES;
}

static lk_page *global_page(const lk_request *request, lk_region *region, uint64_t offset)
{
    lk_worker *worker = request->step->worker;
    bool added = false;
    lk_announce_use(worker->attempt->launch, worker->attempt->memory, region,
                    request->kind != LK_READ);
    lk_page *page = lk_tracker_page(&worker->tracker, region, offset, &added);
    const bool saves = page && request->kind != LK_READ && !page->saved;
    if (!page || (saves && !lk_tracker_save(&worker->tracker, page))) {
        lk_out_of_memory(worker);
        return NULL;
    }
    if (added)
        page->watch = watch_for(worker->attempt, region, offset);
    if (worker->attempt->worker_count > 1 &&
        lk_records_are_too_many(worker->attempt, &worker->record_bytes,
                                (added ? LK_PAGE_BYTES / 8 : 0) + (saves ? page->size : 0),
                                LK_PAGE_BYTES * 3 / 2))
        lk_require_one_thread(worker);
    return page;
}

/* What the caller needs for the order between launches. */
static void note_for_caller(const lk_request *request, const lk_target *at, unsigned bytes,
                            bool early)
{
    lk_worker *worker = request->step->worker;
    const uint64_t offset = (uint64_t)at->offset;
    const unsigned flags = stamp_flags(request);
    const bool reads = request->kind == LK_READ;
    bool done = true;
    if (early && !at->region->internal) {
        lk_region_use *use = lk_footprint_use(&worker->outcome.early, at->region);
        done = use && lk_byte_set_add(reads                       ? &use->read
                                      : request->kind == LK_WRITE ? &use->written
                                                                  : &use->atomic,
                                      offset, bytes);
    }
    const bool polls = flags & LK_STAMP_STRONG && !(request->step->op->flags & FLAG_RESULT_UNUSED);
    const bool signals =
        !reads && flags & (LK_STAMP_STRONG | LK_STAMP_VOLATILE) &&
        (request->kind == LK_WRITE || worker->attempt->kernel->traits & TRAIT_ORDERS_FINELY ||
         lk_region_goes_by_poison(at->region));
    if (polls || signals) {
        lk_region_use *use = lk_footprint_use(&worker->outcome.footprint, at->region);
        done = done && use && (!polls || lk_byte_set_add(&use->polled, offset, bytes)) &&
               (!signals || lk_byte_set_add(&use->signalled, offset, bytes));
    }
    if (!done)
        lk_out_of_memory(worker);
}

static void check_run(const lk_request *request, unsigned lane, unsigned bytes, const lk_target *at)
{
    const lk_step *step = request->step;
    lk_worker *worker = step->worker;
    for (piece part = {.lane = lane}; part.done < bytes && worker->stop == STOP_NONE;
         part.done += part.bytes) {
        const uint64_t offset = (uint64_t)at->offset + part.done;
        part.begin = offset % LK_PAGE_BYTES;
        part.bytes = bytes - part.done;
        if (part.bytes > LK_PAGE_BYTES - part.begin)
            part.bytes = LK_PAGE_BYTES - part.begin;
        part.page = at->region
                        ? global_page(request, at->region, offset)
                        : &step->warp->block
                               ->shared_pages[shared_place(worker->attempt, at->slot).first_page +
                                              offset / LK_PAGE_BYTES];
        if (part.page) {
            if (!part.page->has_gaps)
                *recent_page(worker, part.page->address + part.begin) = part.page;
            check_piece(request, &part, at);
        }
    }
    const bool early = step->warp->early >> lane & 1;
    if (at->region && (early || request->kind == LK_ATOMIC || step->op->flags & FLAG_STRONG))
        note_for_caller(request, at, bytes, early);
}

/* Why a lane may not touch bytes that lie within their target, or NULL. */
static const char *objection(const lk_request *request, unsigned lane, const lk_target *at,
                             unsigned bytes)
{
    const lk_region *region = at->region;
    if (region && region->freed)
        return ", which has been freed";
    if (request->kind != LK_READ && (region ? region->read_only : at->space == SPACE_PARAM))
        return ", which is read-only";
    if (region && region->blocks &&
        lk_byte_set_next(region->blocks, (uint64_t)at->offset, false) <
            (uint64_t)at->offset + bytes)
        return ", which is in no block of its pool";
    if (at->space == SPACE_LOCAL &&
        at->slot != local_start(request->step->warp, lane) >> LOCAL_SLOT_SHIFT)
        return ", by a pointer that is another thread's; local memory is private";
    return NULL;
}

static void refuse(const lk_request *request, unsigned lane, uint64_t address, const lk_target *at)
{
    const char *why =
        lk_target_holds(at, request->size) ? objection(request, lane, at, request->size) : NULL;
    if (at->space == SPACE_GENERIC) {
        why = address < LK_PAGE_BYTES ? "a null pointer" : "which is in no buffer";
        lk_report(request->step, lane, "out-of-bounds", UINT64_MAX,
                  "%s %u bytes at address 0x%" PRIx64 ", %s", verb(request->kind), request->size,
                  address, why);
        fault(request, lane, address, why);
        return;
    }
    const bool freed = why && at->region && at->region->freed;
    report(request, lane, freed ? "use-after-free" : "out-of-bounds", at, why ? why : "");
    if (freed || (why && at->region && at->region->read_only))
        fault(request, lane, address, why + 2);
    else if (at->offset < -NEAR_MISS_BYTES || at->offset > (int64_t)at->size + NEAR_MISS_BYTES)
        fault(request, lane, address, "far outside its buffer");
}

static lk_target target_for(const lk_step *step, unsigned lane, uint64_t address)
{
    /* No buffer lies at 0. */
    const bool astray = step->op->space == SPACE_GLOBAL && !is_global_address(address);
    return lk_locate(step, lane, astray ? 0 : address);
}

unsigned char *lk_reach(const lk_request *request, uint64_t address, unsigned lane, unsigned count)
{
    const lk_step *step = request->step;
    if (address & (request->size - 1)) {
        lk_fault(step, lane, LK_FAULT_MISALIGNED,
                 "%s %u bytes at the misaligned address 0x%" PRIx64, verb(request->kind),
                 request->size, address);
        return NULL;
    }
    const lk_target at = target_for(step, lane, address);
    const unsigned bytes = count * request->size;
    if (at.region && (request->kind == LK_ATOMIC || (step->op->flags & FLAG_STRONG)) &&
        !lk_require_one_thread(step->worker))
        return NULL;
    if (!lk_target_holds(&at, bytes) || objection(request, lane, &at, bytes) ||
        (count > 1 && at.space >= SPACE_LOCAL)) {
        if (count == 1)
            refuse(request, lane, address, &at);
        return NULL;
    }
    if (at.space < SPACE_LOCAL)
        check_run(request, lane, bytes, &at);
    else if (at.marks && request->kind != LK_WRITE && lk_any_marked(at.marks + at.offset, bytes))
        read_unwritten(request, lane, &at);
    if (at.space == SPACE_LOCAL && request->kind != LK_READ)
        memset(at.marks + at.offset, 0, bytes);
    return step->worker->stop == STOP_NONE ? at.data + at.offset : NULL;
}

unsigned char *lk_marks_at(const lk_step *step, unsigned lane, uint64_t address, unsigned size)
{
    const lk_request request = {step, LK_READ, size, NULL};
    lk_page *page = *recent_page(step->worker, address);
    if (!page || !page->region || address - page->address >= page->size) {
        const lk_target at = target_for(step, lane, address);
        if (!lk_target_holds(&at, size) || objection(&request, lane, &at, size))
            return NULL;
        if (!at.region)
            return at.marks ? at.marks + at.offset : NULL;
        bool added = false;
        page = lk_tracker_page(&step->worker->tracker, at.region, (uint64_t)at.offset, &added);
    }
    if (!page || !lk_page_marks(page, step->worker->arena)) {
        lk_out_of_memory(step->worker);
        return NULL;
    }
    return address - page->address + size <= page->size ? page->marks + (address - page->address)
                                                        : NULL;
}
