/* A launch, as a series of attempts. The fast path comes first, which can only show that there is
 * nothing to report. The next runs warp by warp, and assumes the best: that blocks do not meet, so
 * that host threads can share them out, and that no byte needs a history. When an assumption fails,
 * memory is put back and the next attempt does without it. So every launch has the findings of one
 * host thread that watches every byte. */
#include "ptx/execute/observer.h"
#include "ptx/execute/threads.h"
#include "ptx/execute/unwritten.h"
#include "ptx/fast/fast.h"
#include "ptx/shadow/heap.h"

#include <fenv.h>
#include <stdlib.h>

enum {
    WORK_PER_THREAD = 20000, /* warp instructions that repay starting a host thread */
    BATCHES_PER_THREAD = 4,
    ATTEMPTS_BEFORE_FINAL = 16,
    WORKSPACE_BYTES = 64
};

static unsigned worker_count_for(const lk_attempt *attempt)
{
    return attempt->final || attempt->watchpoint_count || attempt->kernel->hints.needs_one_thread
               ? 1
               : lk_threads_worth_starting(attempt,
                                           lk_instructions_per_warp(attempt) / WORK_PER_THREAD);
}

static void lay_out_block(lk_attempt *attempt)
{
    const lk_ptx_launch *launch = attempt->launch;
    attempt->threads = launch->block[0] * launch->block[1] * launch->block[2];
    attempt->warps = (attempt->threads + WARP_SIZE - 1) / WARP_SIZE;
    attempt->dynamic_shared = attempt->kernel->shared[SHARED_SLOT_DYNAMIC];
    attempt->dynamic_shared.size = launch->dynamic_shared_bytes;
    attempt->reserved_shared = shared_place_after(attempt->dynamic_shared);
    attempt->reserved_shared.size = RESERVED_SHARED_BYTES;
    const lk_shared_place end = shared_place_after(attempt->reserved_shared);
    attempt->shared_bytes = end.offset;
    attempt->shared_page_count = end.first_page;
}

/* The lanes past the last thread get any coordinates. */
static void number_threads(lk_attempt *attempt)
{
    const uint32_t *shape = attempt->launch->block;
    for (unsigned axis = 0; axis < 3; axis++)
        lk_clear_bytes(attempt->thread_coordinates[axis] + (attempt->warps - 1) * WARP_SIZE,
                       NARROW_BYTES);
    for (uint32_t z = 0, first = 0; z < shape[2]; z++) {
        for (uint32_t y = 0; y < shape[1]; y++, first += shape[0]) {
            uint32_t *xs = attempt->thread_coordinates[0] + first,
                     *ys = attempt->thread_coordinates[1] + first,
                     *zs = attempt->thread_coordinates[2] + first;
            for (uint32_t x = 0, count = shape[0]; x < count; x++) {
                xs[x] = x;
                ys[x] = y;
                zs[x] = z;
            }
        }
    }
}

/* Clearing or copying all of its message would take a tenth of a small launch's time. */
enum { OUTCOME_REST = offsetof(lk_ptx_outcome, findings) };

static void copy_outcome(lk_ptx_outcome *to, const lk_ptx_outcome *from)
{
    to->fault = from->fault;
    memcpy(to->fault_message, from->fault_message, strlen(from->fault_message) + 1);
    memcpy((char *)to + OUTCOME_REST, (const char *)from + OUTCOME_REST, sizeof *to - OUTCOME_REST);
}

static void empty_outcome(lk_ptx_outcome *outcome)
{
    outcome->fault = LK_FAULT_NONE;
    outcome->fault_message[0] = '\0';
    lk_clear_bytes((char *)outcome + OUTCOME_REST, sizeof *outcome - OUTCOME_REST);
}

static void *work(void *self)
{
    lk_worker *worker = self;
    lk_run_blocks(worker);
    worker->has_footprint = lk_tracker_footprint(&worker->tracker, &worker->outcome.footprint);
    return NULL;
}

static void learn_to_watch(lk_launch_hints *hints, uint64_t address, lk_watch needed)
{
    uint8_t *watch = &hints->shared_watch;
    if (address) {
        unsigned at = 0;
        while (at < REMEMBERED_REGIONS && hints->regions[at].address != address)
            at++;
        if (at == REMEMBERED_REGIONS) {
            at = hints->regions_learned++ % REMEMBERED_REGIONS;
            hints->regions[at].address = address;
            hints->regions[at].watch = LK_WATCH_BYTES;
        }
        watch = &hints->regions[at].watch;
    }
    if (*watch < needed)
        *watch = (uint8_t)needed;
}

/* Changes the kernel's hints, or the attempt, to suit what stopped the workers. Returns whether
 * the launch must run again. */
static bool learn(lk_attempt *attempt, lk_worker *const *workers, const lk_tracker *const *trackers,
                  unsigned count)
{
    lk_launch_hints *hints = &attempt->launch->kernel->hints;
    bool again = false;
    for (unsigned i = 0; i < count; i++) {
        const lk_stop stop = workers[i]->stop;
        if (stop == STOP_TO_WATCH)
            learn_to_watch(hints, workers[i]->region_to_watch, workers[i]->watch_needed);
        hints->needs_one_thread |= stop == STOP_FOR_ONE_THREAD;
        attempt->final |= stop == STOP_FOR_FINAL;
        again |= stop >= STOP_FOR_ONE_THREAD;
    }
    if (again || !lk_trackers_conflict(trackers, count))
        return again;
    hints->needs_one_thread = true;
    return true;
}

static bool commit(const lk_attempt *attempt, lk_ptx_outcome *outcome)
{
    const bool all_early =
        attempt->starts_early && !(attempt->kernel->traits & TRAIT_AWAITS_KERNEL);
    return lk_footprint_commit(&outcome->footprint) &&
           (!all_early || lk_footprint_copy(&outcome->early, &outcome->footprint));
}

/* With more than one worker there is nothing to report, or the attempt would not have stood. */
static lk_status conclude(lk_worker *const *workers, unsigned count, lk_ptx_outcome *outcome,
                          lk_error *err)
{
    lk_worker *first = workers[0];
    copy_outcome(outcome, &first->outcome);
    outcome->output = first->output.data;
    outcome->output_size = first->output.length;
    outcome->assert_output = first->assert_output.data;
    bool complete = first->has_footprint && !first->output.failed && !first->assert_output.failed;
    empty_outcome(&first->outcome);
    first->output = first->assert_output = (lk_text){0};
    for (unsigned i = 1; complete && i < count; i++)
        complete = workers[i]->has_footprint &&
                   lk_footprint_absorb(&outcome->early, &workers[i]->outcome.early) &&
                   lk_footprint_absorb(&outcome->footprint, &workers[i]->outcome.footprint);
    if (!complete || !commit(first->attempt, outcome))
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the outcome of a launch");
    for (unsigned i = 0; i < count; i++) {
        outcome->instructions += workers[i]->outcome.instructions;
        lk_observations_collect(workers[i]->observations);
        if (workers[i]->stop == STOP_ERROR)
            return lk_fail(err, workers[i]->error.status, "%s", workers[i]->error.message);
    }
    return LK_OK;
}

/* A final attempt may have done what cannot be undone, such as malloc. */
static bool has_watchpoints(lk_attempt *attempt, const lk_ptx_outcome *outcome)
{
    const lk_ptx_launch *launch = attempt->launch;
    if (launch->set_watchpoints && !attempt->final)
        attempt->watchpoint_count =
            launch->set_watchpoints(launch->context, &outcome->footprint, launch->watchpoints);
    return attempt->watchpoint_count > 0;
}

/* All zeros, but for its scratch. Its recent pages have been forgotten already. */
static lk_worker *wake_worker(lk_memory *memory)
{
    lk_worker *worker = memory->resting_worker;
    if (!worker) {
        worker = memory->resting_worker = aligned_alloc(_Alignof(lk_worker), sizeof *worker);
        return worker ? memset(worker, 0, sizeof *worker) : NULL;
    }
    const size_t first = offsetof(lk_worker, addresses),
                 after = offsetof(lk_worker, recent) + sizeof worker->recent;
    lk_clear_bytes((char *)worker + first, offsetof(lk_worker, recent) - first);
    lk_clear_bytes((char *)worker + after, sizeof *worker - after);
    return worker;
}

static void forget_recent_pages(lk_worker *worker)
{
    const lk_tracker *tracker = &worker->tracker;
    if (tracker->pages.count) {
        memset((void *)worker->recent, 0, sizeof worker->recent);
        return;
    }
    for (const lk_page *page = tracker->newest; page; page = page->older)
        *recent_page(worker, page->address) =
            *recent_page(worker, page->address + LK_PAGE_BYTES - 1) = NULL;
    for (unsigned i = 0; worker->newest_block && i < worker->attempt->shared_page_count; i++)
        *recent_page(worker, worker->newest_block->shared_pages[i].address) = NULL;
}

static void release_worker(lk_worker *worker)
{
    forget_recent_pages(worker);
    lk_ptx_outcome_clear(&worker->outcome);
    lk_text_free(&worker->output);
    lk_text_free(&worker->assert_output);
    free(worker->finding_keys);
    lk_table_clear(&worker->order.released);
    lk_table_clear(&worker->tracker.pages);
    lk_arena_reset(worker->arena);
}

static lk_status try_launch(lk_attempt *attempt, bool *again, lk_ptx_outcome *outcome,
                            lk_error *err)
{
    lk_worker *workers[LK_MAX_HOST_THREADS];
    const lk_tracker *trackers[LK_MAX_HOST_THREADS];
    unsigned count = 0;
    for (const unsigned wanted = worker_count_for(attempt); count < wanted; count++) {
        lk_arena *arena = &attempt->memory->scratch[count];
        arena->sharers = wanted;
        lk_worker *worker =
            count ? lk_arena_take_zeroed(arena, sizeof *worker) : wake_worker(attempt->memory);
        if (!worker || !lk_observations_start(attempt, arena, &worker->observations))
            break;
        worker->attempt = attempt;
        worker->arena = worker->tracker.arena = worker->order.pool.arena = worker->stamps.arena =
            arena;
        worker->order.warps = attempt->warps;
        workers[count] = worker;
        trackers[count] = &worker->tracker;
    }
    if (count == 0)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory to run a kernel");
    attempt->worker_count = count;
    attempt->batch = attempt->block_count / ((uint64_t)BATCHES_PER_THREAD * count) + 1;
    atomic_init(&attempt->next_block, 0);
    atomic_init(&attempt->abandoned, false);
    atomic_init(&attempt->record_bytes, 0);

    lk_run_on_threads(work, NULL, (void *const *)workers, count);
    lk_status status = LK_OK;
    *again = learn(attempt, workers, trackers, count);
    if (!*again && attempt->watchpoint_count == 0) {
        status = conclude(workers, count, outcome, err);
        *again = status == LK_OK && has_watchpoints(attempt, outcome);
    }
    if (*again)
        lk_trackers_undo(trackers, count);
    for (unsigned i = 0; i < count; i++)
        release_worker(workers[i]);
    return status;
}

/* Reading the whole environment takes as long as a small launch. */
static bool has_default_arithmetic(void)
{
#ifdef __x86_64__
    enum { EXCEPTION_FLAGS = 0x3f, DEFAULT_CONTROL = 0x1f80 };
    return (__builtin_ia32_stmxcsr() & ~(unsigned)EXCEPTION_FLAGS) == DEFAULT_CONTROL &&
           fegetround() == FE_TONEAREST;
#else
    return false;
#endif
}

/* A kernel that the fast path gives up is likely to be given up again, so it waits ever longer for
 * its next try. */
static lk_status try_fast_path(lk_attempt *attempt, bool *again, lk_ptx_outcome *outcome,
                               lk_error *err)
{
    lk_launch_hints *hints = &attempt->launch->kernel->hints;
    if (attempt->final || attempt->block_count * attempt->warps < 2 || attempt->launch->schedule ||
        attempt->launch->keeps_plain_order || attempt->constant_marks ||
        lk_observers_need_lanes(attempt->launch))
        return LK_OK;
    if (hints->fast_pause > 0) {
        hints->fast_pause--;
        return LK_OK;
    }
    lk_status status = lk_fast_launch(attempt, has_watchpoints, again, outcome, err);
    const bool proved = outcome->took_fast_path;
    hints->fast_failures = proved ? 0 : hints->fast_failures + (hints->fast_failures < 8);
    hints->fast_pause = proved ? 0 : 1U << 2 * hints->fast_failures;
    if (proved && !commit(attempt, outcome))
        status = lk_fail(err, LK_ERR_MEMORY, "no host memory for the outcome of a launch");
    return status;
}

static lk_status run_attempts(lk_attempt *attempt, lk_ptx_outcome *outcome, lk_error *err)
{
    /* The program may have changed its rounding, or turned on flush-to-zero with -ffast-math. New
     * threads inherit this one's setting. */
    fenv_t program_setting;
    const bool unusual = !has_default_arithmetic();
    if (unusual) {
        fegetenv(&program_setting);
        fesetenv(FE_DFL_ENV);
    }
    lk_run_hoisted(attempt);
    bool again = true;
    lk_status status = try_fast_path(attempt, &again, outcome, err);
    if (again)
        number_threads(attempt);
    for (unsigned tried = 0; again && status == LK_OK; tried++) {
        attempt->final |= tried == ATTEMPTS_BEFORE_FINAL;
        status = try_launch(attempt, &again, outcome, err);
    }
    if (unusual)
        fesetenv(&program_setting);
    return status;
}

lk_status lk_ptx_run(const lk_ptx_launch *launch, lk_memory *memory, lk_ptx_outcome *outcome,
                     lk_error *err)
{
    empty_outcome(outcome);
    lk_ptx_properties properties;
    LK_TRY(lk_ptx_kernel_properties(launch->kernel, &properties, err));
    if (launch->kernel->needs_clusters)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the mock does not support thread block clusters; run this kernel on a GPU, "
                       "or use --no-exec to check the calls alone");
    const double threads = (double)launch->block[0] * launch->block[1] * launch->block[2];
    const uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    if (threads < 1 || threads > LK_BLOCK_THREADS || blocks == 0 ||
        launch->dynamic_shared_bytes > MAX_SHARED_BYTES)
        return lk_fail(err, LK_ERR_ARGUMENT, "no GPU can launch this shape");

    unsigned char workspace[WORKSPACE_BYTES] = {0};
    uint32_t coordinates[3][LK_BLOCK_THREADS];
    lk_attempt attempt = {
        .thread_coordinates = coordinates,
        .launch = launch,
        .kernel = launch->kernel,
        .memory = memory,
        .block_count = blocks,
        /* CUB's merge reads before its wait, after a kernel that never lets it start early. */
        .starts_early = launch->starts_early && !(launch->kernel->traits & TRAIT_OF_TOOLKIT),
        .final = launch->checks_every_byte,
        .budget = launch->budget ? launch->budget : LK_PTX_DEFAULT_BUDGET,
        .multiprocessors = launch->multiprocessors ? launch->multiprocessors : 132,
        .workspace = {GRID_WORKSPACE, sizeof workspace, workspace, "the grid's barrier",
                      .host_visible = true, .internal = true}};
    lk_register_marks *marks = NULL;
    if (lk_has_unset_params(&attempt)) {
        const size_t places = launch->kernel->code.constant_bytes / NARROW_BYTES;
        marks = calloc(places + 1, sizeof *marks);
        if (!marks)
            return lk_fail(err, LK_ERR_MEMORY, "no host memory to run a kernel");
        attempt.constant_marks = marks + places;
    }
    lay_out_block(&attempt);
    lk_heap_prune(memory->heap);
    memory->launches++;
    const lk_status status = run_attempts(&attempt, outcome, err);
    free(marks);
    lk_byte_set_clear(&attempt.workspace.written);
    launch->kernel->hints.instructions_per_warp = outcome->instructions / blocks / attempt.warps;
    return status;
}

void lk_ptx_outcome_clear(lk_ptx_outcome *outcome)
{
    lk_footprint_clear(&outcome->footprint);
    lk_footprint_clear(&outcome->early);
    free(outcome->findings);
    free(outcome->output);
    free(outcome->assert_output);
    empty_outcome(outcome);
}
