/* Shares the blocks out among host threads, and holds what they touched against each other. */
#include "ptx/fast/fast.h"

#include "ptx/execute/threads.h"
#include "ptx/fast/access.h"
#include "ptx/fast/area.h"
#include "ptx/fast/block.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/visits.h"

enum {
    WORK_PER_THREAD = 40000, /* warp instructions that repay starting a host thread */
    BATCHES_PER_THREAD = 8,
    SHORT_KERNEL = 80, /* instructions */
    LONG_KERNEL = 200,
    LEAST_LAYERED_BLOCKS = 8,
    LAYERED_SHARED_BYTES = 8192,
    ATOMIC_BATCH_THREADS = 1 << 15
};

static bool takes_turns(const lk_attempt *attempt)
{
    return attempt->kernel->traits & TRAIT_GLOBAL_ATOMICS;
}

static void close_area(lk_runner *runner, lk_area *area)
{
    lk_close_boxes(runner, area);
    lk_close_maps(runner, area);
    lk_byte_set *const sets[] = {&area->read, &area->written, &area->reread, &area->atomic};
    for (size_t i = 0; i < LK_COUNT(sets); i++) {
        lk_byte_set_tidy(sets[i]);
        runner->gave_up |=
            area->region->blocks && !lk_byte_set_holds(area->region->blocks, sets[i]);
    }
    runner->gave_up = runner->gave_up || !lk_was_written(runner, area, &area->read) ||
                      !lk_was_written(runner, area, &area->atomic);
}

static void *work(void *self)
{
    lk_runner *runner = self;
    lk_attempt *attempt = runner->team->attempt;
    lk_add_variables(runner);
    while (!runner->gave_up) {
        const uint64_t first = runner->batch_start =
            atomic_fetch_add(&attempt->next_block, runner->team->batch);
        const uint64_t end = first + runner->team->batch;
        if (first >= runner->team->block_count)
            break;
        for (uint64_t block = first;
             block < end && block < runner->team->block_count && !runner->gave_up; block++) {
            lk_fast_block(runner, block);
            runner->gave_up |= atomic_load_explicit(&attempt->abandoned, memory_order_relaxed);
        }
        if (takes_turns(attempt))
            lk_end_batch(runner, end);
    }
    if (runner->gave_up)
        atomic_store(&attempt->abandoned, true);
    for (lk_area *area = runner->areas; area; area = area->next)
        close_area(runner, area);
    return NULL;
}

static lk_runner *make_runner(lk_team *team, lk_arena *arena)
{
    lk_runner *runner = lk_arena_take_zeroed(arena, sizeof *runner);
    if (!runner)
        return NULL;
    const size_t threads = (size_t)team->attempt->warps * team->layers * WARP_SIZE;
    runner->team = team;
    runner->attempt = team->attempt;
    runner->arena = arena;
    runner->warps = team->attempt->warps * team->layers;
    runner->threads = team->attempt->threads * team->layers;
    memcpy(runner->shape, team->all.count, sizeof runner->shape);
    runner->block = UINT64_MAX - 1;
    runner->scratch = lk_runner_take(runner, threads * sizeof(uint64_t) + WIDE_BYTES, false);
    runner->list = lk_runner_take(runner, threads * sizeof *runner->list, false);
    runner->visits = lk_runner_take(runner, MOST_VISITS * sizeof *runner->visits, false);
    runner->lists = lk_runner_take(runner, LIST_WORDS * sizeof *runner->lists, false);
    return runner;
}

static bool cooperates(const lk_attempt *attempt)
{
    return attempt->kernel->traits & TRAIT_HAS_BARRIER ||
           attempt->kernel->properties.shared_bytes || attempt->launch->dynamic_shared_bytes;
}

/* The more registers a kernel has, the fewer threads fit the cache. */
static uint32_t layers_for(const lk_attempt *attempt, unsigned axis)
{
    const lk_ptx_kernel *kernel = attempt->kernel;
    const uint32_t *block = attempt->launch->block;
    const uint32_t wanted = kernel->code.op_count <= SHORT_KERNEL  ? LK_BLOCK_THREADS
                            : kernel->code.op_count <= LONG_KERNEL ? LK_BLOCK_THREADS / 2
                                                                   : LK_BLOCK_THREADS / 4;
    if (block[2] > 1 || attempt->threads % WARP_SIZE || attempt->threads >= wanted ||
        attempt->block_count < LEAST_LAYERED_BLOCKS ||
        (cooperates(attempt) && (block[1] > 1 || kernel->hints.blocks_differ ||
                                 attempt->shared_bytes > LAYERED_SHARED_BYTES)))
        return 1;
    return wanted / attempt->threads < attempt->launch->grid[axis] ? wanted / attempt->threads
                                                                   : attempt->launch->grid[axis];
}

static bool start_team(lk_team *team, lk_attempt *attempt, unsigned count)
{
    const uint32_t *shape = attempt->launch->block, *grid = attempt->launch->grid;
    /* Rows side by side would meet a domain's edge in a shape that is no box. Atomics keep their
     * order. */
    const uint32_t axis = shape[1] == 1 || takes_turns(attempt) ? 0
                          : grid[2] > 1                         ? 2
                                                                : 1,
                   layers = layers_for(attempt, axis);
    const uint32_t threads = attempt->threads * layers, warps = attempt->warps * layers;
    team->attempt = attempt;
    team->layers = layers;
    team->axis = axis;
    memcpy(team->grid, grid, sizeof team->grid);
    team->grid[axis] = (grid[axis] + layers - 1) / layers;
    team->block_count = (uint64_t)team->grid[0] * team->grid[1] * team->grid[2];
    team->coordinates =
        layers == 1 ? attempt->thread_coordinates
                    : lk_arena_take(&attempt->memory->scratch[0], AXES * sizeof *team->coordinates);
    if (!team->coordinates)
        return false;
    for (uint32_t layer = 0, first = 0; layers > 1 && layer < layers;
         layer++, first += attempt->threads) {
        for (unsigned flat = 0; flat < 2; flat++)
            memcpy(team->coordinates[flat] + first, attempt->thread_coordinates[flat],
                   attempt->threads * sizeof(uint32_t));
        for (uint32_t thread = 0; thread < attempt->threads; thread++)
            team->coordinates[2][first + thread] = layer;
    }
    team->all = (lk_active){{(uint32_t)low_bits(warps), {0}},        true, true, {0, 0, 0},
                            {shape[0], shape[1], shape[2] * layers}, warps};
    for (unsigned warp = 0; warp < warps; warp++)
        team->all.threads.lanes[warp] = (uint32_t)low_bits(threads - warp * WARP_SIZE);
    team->rows_repeat = WARP_SIZE % shape[0] == 0;
    team->batch = team->block_count / (count == 1 ? 1 : (uint64_t)BATCHES_PER_THREAD * count) + 1;
    if (takes_turns(attempt) && count > 1 && team->batch > ATOMIC_BATCH_THREADS / threads)
        team->batch = ATOMIC_BATCH_THREADS / threads;
    atomic_init(&team->turn, 0);
    atomic_init(&team->copies, 0);
    atomic_store(&attempt->next_block, 0);
    atomic_store(&attempt->abandoned, false);
    lk_find_pointers(team);
    return true;
}

static bool meet(const lk_byte_set *a, const lk_byte_set *b)
{
    uint64_t offset = 0;
    return lk_byte_set_first_common(a, b, &offset);
}

/* Adds a runner's part to the footprint, unless it is in conflict with another's. */
static bool add_area(const lk_attempt *attempt, const lk_area *area, lk_footprint *footprint)
{
    lk_region_use *use = lk_footprint_use(footprint, area->region);
    if (!use || meet(&area->written, &use->written) || meet(&area->written, &use->read) ||
        meet(&area->read, &use->written) || (area->stores[0] && area->stores[1]))
        return false;
    use->atomic_scope =
        area->atomic_scope < use->atomic_scope ? area->atomic_scope : use->atomic_scope;
    const bool signals =
        attempt->kernel->traits & TRAIT_ORDERS_FINELY || lk_region_goes_by_poison(area->region);
    return lk_byte_set_unite(&use->read, &area->read) &&
           lk_byte_set_unite(&use->read, &area->reread) &&
           lk_byte_set_unite(&use->written, &area->written) &&
           lk_byte_set_unite(&use->atomic, &area->atomic) &&
           (!area->stores[1] || lk_byte_set_unite(&use->signalled, &area->written)) &&
           (!signals || lk_byte_set_unite(&use->signalled, &area->atomic)) &&
           (!area->polled || lk_byte_set_unite(&use->polled, &area->atomic));
}

static bool conclude(const lk_attempt *attempt, const lk_fast_run *run, lk_ptx_outcome *outcome)
{
    for (unsigned i = 0; i < run->count; i++) {
        if (run->runners[i]->gave_up)
            return false;
        outcome->instructions += run->runners[i]->instructions;
        for (const lk_area *area = run->runners[i]->areas; area; area = area->next)
            if (!add_area(attempt, area, &outcome->footprint))
                return false;
    }
    for (const lk_region_use *use = outcome->footprint.uses;
         use < outcome->footprint.uses + outcome->footprint.count; use++)
        if (meet(&use->atomic, &use->read) || meet(&use->atomic, &use->written))
            return false;
    return true;
}

static bool has_written(const lk_fast_run *run, const lk_region *region)
{
    for (unsigned i = 0; i < run->count; i++)
        for (const lk_area *area = run->runners[i]->areas; area; area = area->next)
            if (area->region == region && area->announced[true])
                return true;
    return false;
}

lk_status lk_fast_try(lk_attempt *attempt, lk_fast_run *run, lk_ptx_outcome *outcome, lk_error *err)
{
    const unsigned wanted = lk_threads_worth_starting(attempt, WORK_PER_THREAD);
    lk_team *team = lk_arena_take(&attempt->memory->scratch[0], sizeof *team);
    run->proved = run->joined_barriers = false;
    run->count = 0;
    if (!team || !start_team(team, attempt, wanted))
        return LK_OK;
    while (run->count < wanted &&
           (run->runners[run->count] = make_runner(team, &attempt->memory->scratch[run->count])))
        run->count++;
    if (run->count == 0)
        return LK_OK;
    run->joined_barriers = team->layers > 1 && cooperates(attempt);
    lk_run_on_threads(work, (void *const *)run->runners, run->count);
    run->proved = conclude(attempt, run, outcome);
    if (!run->proved) {
        lk_footprint_clear(&outcome->footprint);
        outcome->instructions = 0;
    }
    for (unsigned i = 0; i < run->count; i++)
        if (run->runners[i]->misjudged && has_written(run, run->runners[i]->misjudged))
            return lk_fail(err, LK_ERR_UNAVAILABLE,
                           "it reads %s by way of a pointer to another buffer, which the mock "
                           "cannot follow; look for an index that is far out of range",
                           run->runners[i]->misjudged->name);
    return LK_OK;
}

void lk_fast_end(lk_fast_run *run)
{
    for (unsigned i = run->count; i-- > 0;) {
        for (lk_area *area = run->runners[i]->areas; area; area = area->next) {
            lk_byte_set *const sets[] = {&area->read, &area->written, &area->reread, &area->atomic,
                                         &area->saved};
            for (size_t set = 0; set < LK_COUNT(sets); set++)
                lk_byte_set_clear(sets[set]);
        }
        lk_arena_reset(run->runners[i]->arena, LK_SCRATCH_KEPT / run->count);
    }
}
