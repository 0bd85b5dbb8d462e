#include "ptx/execute/access.h"

#include "ptx/execute/announce.h"
#include "ptx/shadow/heap.h"

#include <inttypes.h>
#include <stdio.h>

/* A GPU rounds its buffers up, so an access that misses by less than this seldom faults there. */
enum { NEAR_MISS_BYTES = 512 };

/* The buffer or variable that an access is in, or was meant to be in. */
typedef struct {
    const lk_region *region; /* global memory */
    uint32_t slot;           /* shared memory */
    const char *name;        /* any other */
    int64_t offset;          /* of the first lane */
    uint64_t size;
} target;

static const char *verb(lk_access_kind kind)
{
    return kind == LK_READ ? "reads" : kind == LK_WRITE ? "writes" : "atomically updates";
}

/* Returns the finding if it is a new one. */
static lk_ptx_finding *report(const lk_request *request, unsigned lane, const char *kind, target at,
                              const char *remark)
{
    const lk_step *step = request->step;
    lk_ptx_finding *finding = lk_new_finding(step, kind, at.region ? at.region->address : at.slot);
    if (!finding)
        return NULL;
    char name[120];
    if (at.slot)
        lk_module_shared_name(step->worker->attempt->kernel->module, at.slot, name, sizeof name);
    else
        (void)snprintf(name, sizeof name, "%s",
                       at.region && at.region->name ? at.region->name : at.name);
    finding->region = at.region && !at.region->internal ? at.region : NULL;
    finding->offset = at.offset;
    (void)snprintf(finding->message, sizeof finding->message,
                   "%s %s %u byte%s at offset %" PRId64 " of %s (%" PRIu64 " bytes)%s",
                   lk_describe_lane(step, lane).text, verb(request->kind), request->size,
                   request->size == 1 ? "" : "s", at.offset, name, at.size, remark);
    return finding;
}

static void fault(const lk_request *request, unsigned lane, uint64_t address, const char *why)
{
    lk_fault(request->step, lane, LK_FAULT_ILLEGAL_ADDRESS, "%s address 0x%" PRIx64 ", %s",
             verb(request->kind), address, why);
}

static void report_wild(const lk_request *request, unsigned lane, uint64_t address)
{
    lk_ptx_finding *finding = lk_new_finding(request->step, "out-of-bounds", UINT64_MAX);
    const char *why = address < LK_PAGE_BYTES ? "a null pointer" : "which is in no buffer";
    if (finding)
        (void)snprintf(finding->message, sizeof finding->message,
                       "%s %s %u bytes at address 0x%" PRIx64 ", %s",
                       lk_describe_lane(request->step, lane).text, verb(request->kind),
                       request->size, address, why);
    fault(request, lane, address, why);
}

static bool inside(target at, uint64_t bytes)
{
    return (uint64_t)at.offset < at.size && bytes <= at.size - (uint64_t)at.offset;
}

static void report_outside(const lk_request *request, unsigned lane, uint64_t address, target at)
{
    report(request, lane, "out-of-bounds", at, "");
    if (at.offset < -NEAR_MISS_BYTES || at.offset > (int64_t)at.size + NEAR_MISS_BYTES)
        fault(request, lane, address, "far outside its buffer");
}

static void report_race(const lk_request *request, unsigned lane, target at, lk_stamp rival)
{
    lk_ptx_finding *finding =
        report(request, lane, at.slot ? "shared-race" : "global-race", at, "");
    if (!finding)
        return;
    const size_t used = strlen(finding->message);
    (void)snprintf(finding->message + used, sizeof finding->message - used,
                   ", and %s %s there, with nothing to order the two",
                   lk_describe_thread(request->step->worker->attempt,
                                      rival.thread / LK_BLOCK_THREADS,
                                      rival.thread % LK_BLOCK_THREADS, rival.site)
                       .text,
                   rival.flags & LK_STAMP_IN_FLIGHT ? "is still copying"
                   : rival.flags & LK_STAMP_WRITES  ? "writes"
                                                    : "reads");
}

static unsigned stamp_flags(const lk_request *request)
{
    const lk_op *op = request->step->op;
    if (request->kind == LK_WRITE && (op->kind == OP_COPY || op->kind == OP_COPY_BULK))
        return LK_STAMP_USED | LK_STAMP_WRITES | LK_STAMP_IN_FLIGHT;
    if (request->kind != LK_ATOMIC)
        return LK_STAMP_USED | (request->kind == LK_WRITE ? LK_STAMP_WRITES : 0) |
               (op->flags & FLAG_STRONG ? LK_STAMP_STRONG : 0);
    const bool counts = op->mode == MODE_ADD || op->mode == MODE_INC || op->mode == MODE_DEC ||
                        op->mode == MODE_XOR;
    return LK_STAMP_USED | LK_STAMP_WRITES | LK_STAMP_STRONG | (counts ? 0 : LK_STAMP_PEEKABLE);
}

/* The part of a run of lanes that lies in one page. */
typedef struct {
    lk_page *page;
    unsigned begin, bytes;     /* in the page */
    unsigned done;             /* bytes of the run before this part */
    unsigned lane;             /* the run's first */
    const unsigned char *data; /* the run's */
} piece;

static void record(const lk_request *request, const piece *part, target at)
{
    const lk_step *step = request->step;
    lk_worker *worker = step->worker;
    const lk_block_order *block = &step->warp->block->order;
    const unsigned size = request->size, shift = first_lane(size);
    lk_access access = {
        &worker->order, block, .shared = at.slot != 0,
        .stamp = {0, worker->order.now, step->op->site & 0x3ffffff, stamp_flags(request) & 63}};
    for (unsigned done = part->done, end = done + part->bytes; done < end;) {
        const unsigned lane = part->lane + (done >> shift);
        const unsigned next = (done | (size - 1)) < end ? (done | (size - 1)) + 1 : end;
        access.stamp.thread = lk_thread_number(block, step->warp->index, lane);
        access.same_value =
            request->values &&
            memcmp(part->data + done, request->values + part->lane * size + done, next - done) == 0;
        lk_stamp rival;
        const lk_race_verdict verdict =
            lk_page_record(part->page, &access, part->begin + done - part->done, next - done,
                           worker->arena, &rival);
        if (verdict == LK_RACE_NO_MEMORY) {
            lk_out_of_memory(worker);
        } else if (verdict == LK_RACE_FOUND) {
            target here = at;
            here.offset += done & ~(size - 1);
            report_race(request, lane, here, rival);
        }
        done = next;
    }
}

/* nvcc loads a whole float4 for the sake of its x, y and z. */
static bool is_discarded(const lk_request *request, unsigned byte)
{
    const lk_op *op = request->step->op;
    return op->kind == OP_LOAD && op->elements > 1 &&
           op->unused_results >> (byte % request->size / type_bytes(op->type)) & 1;
}

/* nvcc copies a structure in vectors and bytes, and its padding follows a field within 16 bytes. */
static bool may_be_padding(const lk_request *request, const lk_page *page, unsigned first_unwritten)
{
    return (request->step->op->elements > 1 || request->size == 1) && first_unwritten % 16 != 0 &&
           lk_page_initialized_bytes(page, first_unwritten - 1, 1) == 1;
}

static void check_initialized(const lk_request *request, const piece *part, target at)
{
    unsigned count = 0;
    for (; count < part->bytes; count++) {
        count += lk_page_initialized_bytes(part->page, part->begin + count, part->bytes - count);
        if (count == part->bytes || !is_discarded(request, part->done + count))
            break;
    }
    if (count == part->bytes)
        return;
    const unsigned element = (part->done + count) / request->size;
    at.offset += element * request->size;
    report(request, part->lane + element, "uninitialized", at,
           may_be_padding(request, part->page, part->begin + count)
               ? ", which nothing has written; if that is a structure's padding, clear the buffer "
                 "when it is allocated"
               : ", which nothing has written");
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
    return lk_page_claim(page, part->begin, part->bytes,
                         lk_thread_number(&step->warp->block->order, step->warp->index, part->lane),
                         request->size, part->done);
}

static void find_watchpoints(const lk_request *request, const piece *part, target at)
{
    const lk_attempt *attempt = request->step->worker->attempt;
    for (size_t i = 0; at.region && i < attempt->watchpoint_count; i++) {
        lk_ptx_watchpoint *watchpoint = &attempt->launch->watchpoints[i];
        const uint64_t byte = watchpoint->address - at.region->address - (uint64_t)at.offset;
        if (watchpoint->thread[0] || byte - part->done >= part->bytes ||
            watchpoint->reads != (request->kind != LK_WRITE) ||
            watchpoint->writes != (request->kind != LK_READ))
            continue;
        (void)snprintf(
            watchpoint->thread, sizeof watchpoint->thread, "%s",
            lk_describe_lane(request->step, part->lane + (unsigned)byte / request->size).text);
    }
}

static void check_piece(const lk_request *request, const piece *part, target at)
{
    lk_worker *worker = request->step->worker;
    lk_page *page = part->page;
    const lk_span span = lk_span_of(part->begin, part->bytes);
    const bool owned = claim(request, part);
    if (!owned && page->watch < LK_WATCH_HISTORIES && lk_page_overlaps(page, request->kind, span)) {
        lk_stop_to_watch(worker, at.region, page->watch + 1);
        return;
    }
    if (request->kind != LK_WRITE && request->step->op->mode != MODE_EXCH)
        check_initialized(request, part, at);
    lk_page_mark(page, request->kind, span);
    if (page->watch == LK_WATCH_HISTORIES) {
        find_watchpoints(request, part, at);
        record(request, part, at);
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
    if (!page ||
        (request->kind != LK_READ && !page->saved && !lk_tracker_save(&worker->tracker, page))) {
        lk_out_of_memory(worker);
        return NULL;
    }
    if (added)
        page->watch = watch_for(worker->attempt, region, offset);
    return page;
}

/* The pages are those of `region`, or else the block's from `shared_pages` on. */
static unsigned char *check_run(const lk_request *request, piece part, unsigned bytes,
                                lk_region *region, lk_page *shared_pages, target at)
{
    lk_worker *worker = request->step->worker;
    for (; part.done < bytes && worker->stop == STOP_NONE; part.done += part.bytes) {
        const uint64_t offset = (uint64_t)at.offset + part.done;
        part.begin = offset % LK_PAGE_BYTES;
        part.bytes = bytes - part.done;
        if (part.bytes > LK_PAGE_BYTES - part.begin)
            part.bytes = LK_PAGE_BYTES - part.begin;
        part.page =
            region ? global_page(request, region, offset) : &shared_pages[offset / LK_PAGE_BYTES];
        if (part.page) {
            *recent_page(worker, part.page->address + part.begin) = part.page;
            check_piece(request, &part, at);
        }
    }
    return worker->stop == STOP_NONE ? (unsigned char *)part.data : NULL;
}

static lk_region *nearest_region(lk_attempt *attempt, uint64_t address)
{
    if (address >> 32 == GRID_WORKSPACE >> 32)
        return &attempt->workspace;
    if (address >= HEAP_WINDOW && attempt->memory->heap)
        return lk_memory_nearest(&attempt->memory->heap->allocations, address);
    return lk_memory_nearest(attempt->memory, address);
}

static unsigned char *reach_global(const lk_request *request, uint64_t address, unsigned lane,
                                   unsigned count)
{
    const uint64_t plausible = UINT64_C(1) << 32; /* the farthest that a bad index may lead */
    lk_region *region = nearest_region(request->step->worker->attempt, address);
    if (!region || address < LK_PAGE_BYTES ||
        address - region->address + plausible > region->size + 2 * plausible) {
        if (count == 1)
            report_wild(request, lane, address);
        return NULL;
    }
    const target at = {region, 0, "a buffer", (int64_t)(address - region->address), region->size};
    const bool fits = inside(at, count * request->size);
    if (fits && !region->freed && !(region->read_only && request->kind != LK_READ))
        return check_run(request, (piece){.lane = lane, .data = region->data + at.offset},
                         count * request->size, region, NULL, at);
    if (count > 1)
        return NULL;
    if (!fits) {
        report_outside(request, lane, address, at);
    } else if (region->freed) {
        report(request, lane, "use-after-free", at, ", which has been freed");
        fault(request, lane, address, "which has been freed");
    } else {
        report(request, lane, "out-of-bounds", at, ", which is read-only");
        fault(request, lane, address, "which is read-only");
    }
    return NULL;
}

static unsigned char *reach_shared(const lk_request *request, uint64_t address, unsigned lane,
                                   unsigned count)
{
    /* The top of a slot, which no variable reaches, counts as lying before the next. */
    const uint32_t slot = ((uint32_t)address + 16384) >> SHARED_SLOT_SHIFT;
    const lk_shared_place place = shared_place(request->step->worker->attempt, slot);
    const target at = {NULL, slot, NULL, (int32_t)((uint32_t)address - (slot << SHARED_SLOT_SHIFT)),
                       place.size};
    if (inside(at, count * request->size)) {
        const lk_block *block = request->step->warp->block;
        return check_run(request,
                         (piece){.lane = lane, .data = block->shared + place.offset + at.offset},
                         count * request->size, NULL, block->shared_pages + place.first_page, at);
    }
    if (count == 1 && place.size == 0 && slot != SHARED_SLOT_DYNAMIC)
        report_wild(request, lane, address);
    else if (count == 1)
        report_outside(request, lane, address, at);
    return NULL;
}

/* A lane may use the variables of its own frame and, through pointers, those of its callers. */
static unsigned char *reach_local(const lk_request *request, uint64_t address, unsigned lane)
{
    const lk_frame *frame = request->step->frame;
    const int64_t offset = (int32_t)((uint32_t)address - LOCAL_START);
    while (frame->parent && offset < frame->local_base)
        frame = frame->parent;
    const target at = {NULL, 0, "its function's local variables", offset - frame->local_base,
                       frame->function->code.addressable_bytes};
    if (inside(at, request->size))
        return frame_memory(request->step->warp, frame, lane) + at.offset;
    report_outside(request, lane, address, at);
    return NULL;
}

static unsigned char *reach_param(const lk_request *request, uint64_t address, unsigned lane)
{
    const lk_attempt *attempt = request->step->worker->attempt;
    const target at = {NULL, 0, "the kernel's parameters", (int32_t)(uint32_t)address,
                       attempt->kernel->signature.param_bytes};
    if (request->kind == LK_READ && inside(at, request->size))
        return (unsigned char *)attempt->launch->params + at.offset;
    report_outside(request, lane, address, at);
    return NULL;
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
    if (is_global_address(address) || step->op->space == SPACE_GLOBAL) {
        if ((request->kind == LK_ATOMIC || (step->op->flags & FLAG_STRONG)) &&
            !lk_require_one_thread(step->worker))
            return NULL;
        return reach_global(request, address, lane, count);
    }
    const uint64_t space = (address - WINDOW_BASE) >> 32;
    if (space == SPACE_SHARED)
        return reach_shared(request, address, lane, count);
    if (count > 1)
        return NULL;
    if (space == SPACE_LOCAL)
        return reach_local(request, address, lane);
    if (space == SPACE_PARAM)
        return reach_param(request, address, lane);
    report_wild(request, lane, address);
    return NULL;
}
