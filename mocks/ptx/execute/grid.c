/* Schedules blocks and their warps. A block normally runs to its end before the next starts. Only
 * when it waits for a value that another block must write do more become resident. */
#include "ptx/execute/divergence.h"
#include "ptx/execute/schedule.h"

enum { THREADS_PER_MULTIPROCESSOR = 2048, BLOCKS_PER_MULTIPROCESSOR = 32 };

static void start_shared_pages(const lk_attempt *attempt, lk_block *block)
{
    for (uint32_t slot = 0; slot < attempt->kernel->shared_slot_count; slot++) {
        const lk_shared_place place = shared_place(attempt, slot);
        lk_page *page = block->shared_pages + place.first_page;
        for (uint32_t at = 0; at < place.size; at += LK_PAGE_BYTES, page++) {
            lk_page_start(page, WINDOW_OF(SPACE_SHARED) + (slot << SHARED_SLOT_SHIFT) + at,
                          block->shared + place.offset + at, place.size - at);
            page->marks = page->data + attempt->shared_bytes;
            page->watch = attempt->final ? LK_WATCH_HISTORIES : attempt->kernel->hints.shared_watch;
        }
    }
}

static lk_block *new_block(lk_worker *worker)
{
    const lk_attempt *attempt = worker->attempt;
    lk_block *block = lk_arena_take_zeroed(worker->arena, sizeof *block);
    if (!block)
        return NULL;
    block->shared = lk_arena_take(worker->arena, (size_t)2 * attempt->shared_bytes);
    block->shared_pages =
        lk_arena_take(worker->arena, attempt->shared_page_count * sizeof(lk_page));
    block->warps = lk_arena_take(worker->arena, attempt->warps * sizeof(lk_warp));
    if (!block->shared || !block->shared_pages || !block->warps)
        return NULL;
    for (unsigned i = 0; i < attempt->warps; i++) {
        block->warps[i].stack = NULL;
        block->warps[i].stack_bytes = 0;
    }
    start_shared_pages(attempt, block);
    block->older = worker->newest_block;
    worker->newest_block = block;
    return block;
}

static void reset_block(const lk_attempt *attempt, lk_block *block, uint64_t index)
{
    block->next = NULL;
    block->flights = NULL;
    block->index = index;
    block->clock = block->busy_waits = 0;
    block->live_warps = attempt->warps;
    block->had_barrier = false;
    block->left = (lk_last_store){0};
    unravel(index, attempt->launch->grid, block->coordinates);
    block->order.block = (uint32_t)index;
    /* The values too: what an earlier block left must not show. */
    for (unsigned char *bytes = block->shared; bytes <= block->shared + attempt->shared_bytes;
         bytes += attempt->shared_bytes) {
        memset(bytes, LK_MARK_FRESH, attempt->reserved_shared.offset);
        memset(bytes + attempt->reserved_shared.offset, 0, attempt->reserved_shared.size);
    }
    for (unsigned i = 0; i < attempt->shared_page_count; i++) {
        lk_page *page = &block->shared_pages[i];
        lk_page_unmark(page);
        lk_histories_forget(&page->histories);
    }
    for (unsigned i = 0; i < attempt->warps; i++) {
        lk_warp *warp = &block->warps[i];
        memset(warp, 0, offsetof(lk_warp, stack));
        warp->block = block;
        warp->index = i;
        warp->live = (uint32_t)low_bits(attempt->threads - i * WARP_SIZE);
        warp->early =
            attempt->starts_early && attempt->kernel->traits & TRAIT_AWAITS_KERNEL ? UINT32_MAX : 0;
    }
}

/* As many as a GPU would hold at once: a kernel that needs more would hang there too. */
static uint64_t most_resident(const lk_attempt *attempt)
{
    const uint64_t each = THREADS_PER_MULTIPROCESSOR / (attempt->warps * WARP_SIZE);
    if (attempt->launch->cooperative)
        return attempt->block_count;
    return attempt->multiprocessors *
           (each < BLOCKS_PER_MULTIPROCESSOR ? each : BLOCKS_PER_MULTIPROCESSOR);
}

/* A GPU starts blocks in order, and kernels rely on that. Those that it holds at once may overtake
 * one another. */
static uint64_t block_at(const lk_attempt *attempt, uint64_t place)
{
    if (!attempt->launch->schedule)
        return place;
    const uint64_t wave = most_resident(attempt), first = place - place % wave;
    const uint64_t left = attempt->block_count - first;
    return first + lk_schedule_pick(attempt->launch->schedule, attempt->memory->launches + first,
                                    place - first, left < wave ? left : wave);
}

static lk_warp *warp_at(const lk_worker *worker, const lk_block *block, unsigned place,
                        uint64_t salt)
{
    const lk_attempt *attempt = worker->attempt;
    const uint64_t seed = attempt->launch->schedule;
    return &block->warps[seed ? lk_schedule_pick(seed, salt, place, attempt->warps) : place];
}

/* The next block of the grid, ready to run; or NULL. */
static lk_block *admit(lk_worker *worker)
{
    lk_attempt *attempt = worker->attempt;
    if (worker->next_block == worker->batch_end) {
        worker->next_block = atomic_fetch_add(&attempt->next_block, attempt->batch);
        worker->batch_end = worker->next_block + attempt->batch;
    }
    if (worker->next_block >= attempt->block_count)
        return NULL;
    lk_block *block = worker->spare_blocks;
    if (block)
        worker->spare_blocks = block->next;
    else
        block = new_block(worker);
    if (block)
        reset_block(attempt, block, block_at(attempt, worker->next_block++));
    else
        lk_out_of_memory(worker);
    return block;
}

/* Returns whether the warp had anything to run. A warp takes its registers only now, so that the
 * warps of a kernel without barriers all use the same ones, which stay in the cache. */
static bool resume_warp(lk_worker *worker, lk_warp *warp)
{
    if (!warp->started) {
        lk_frame *frame = lk_enter_frame(worker, warp, worker->attempt->kernel, NULL, warp->live);
        warp->paths[0] = (lk_lane_group){warp->live, 0, frame, PATH_READY};
        warp->path_count = frame != NULL;
        warp->started = true;
    }
    bool ready = false;
    for (lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->state == PATH_PARKED)
            path->state = PATH_READY;
        ready |= path->state == PATH_READY;
    }
    if (ready)
        lk_run_warp(worker, warp);
    return ready;
}

/* Returns whether the block finished. If not, it waits for another block, or the worker stopped. */
static bool run_block(lk_worker *worker, lk_block *block)
{
    for (unsigned i = 0; worker->recent_block != block && i < worker->attempt->shared_page_count;
         i++)
        *recent_page(worker, block->shared_pages[i].address) = &block->shared_pages[i];
    worker->recent_block = block;
    while (block->live_warps > 0) {
        const uint64_t changes = worker->changes;
        const uint64_t salt = worker->outcome.instructions + worker->attempt->memory->launches;
        bool ran = false;
        worker->waiting = false;
        for (unsigned i = 0; i < worker->attempt->warps && worker->stop == STOP_NONE; i++)
            ran |= resume_warp(worker, warp_at(worker, block, i, salt));
        if (!ran && worker->stop == STOP_NONE)
            lk_report_deadlock(worker, block);
        const bool stalled =
            worker->waiting && (worker->changes == changes || ++block->busy_waits % 64 == 0);
        if (worker->stop != STOP_NONE || (stalled && block->live_warps > 0))
            return false;
    }
    EACH_LANE (id, block->barriers_in_use) {
        lk_knowledge_clear(&worker->order, &block->barriers[id].knowledge);
        block->barriers[id] = (lk_barrier){0};
    }
    block->barriers_in_use = 0;
    lk_order_end_block(&worker->order, &block->order);
    block->next = worker->spare_blocks;
    worker->spare_blocks = block;
    worker->spent = 0;
    return true;
}

void lk_run_blocks(lk_worker *worker)
{
    const uint64_t limit = most_resident(worker->attempt);
    lk_block *resident = NULL;
    uint64_t count = 0;
    bool more = true;
    while ((more || resident) && worker->stop == STOP_NONE) {
        /* Each waiting block has a turn. New ones then join for as long as they wait too. */
        lk_block **link = &resident;
        bool any_finished = false;
        while (worker->stop == STOP_NONE) {
            if (!*link) {
                if (any_finished || count == limit)
                    break;
                *link = admit(worker);
                more = *link != NULL;
                if (!more)
                    break;
                count++;
            }
            lk_block *block = *link, *next = block->next;
            if (run_block(worker, block)) {
                *link = next;
                count--;
                any_finished = true;
            } else {
                link = &block->next;
            }
        }
    }
    for (lk_block *block = worker->newest_block; block; block = block->older)
        lk_order_end_block(&worker->order, &block->order);
    if (worker->order.pool.failed)
        lk_out_of_memory(worker);
}
