/* Shares the groups out among host threads, and tries again with each new lesson. */
#include "ptx/fast/fast.h"

#include "ptx/execute/observer.h"
#include "ptx/execute/threads.h"
#include "ptx/fast/active.h"
#include "ptx/fast/batches.h"
#include "ptx/fast/clean_logs.h"
#include "ptx/fast/group.h"
#include "ptx/fast/lookup.h"
#include "ptx/fast/maps.h"
#include "ptx/fast/replay.h"
#include "ptx/fast/rounds.h"
#include "ptx/fast/turns.h"
#include "ptx/fast/undo.h"
#include "ptx/fast/verdict.h"
#include "ptx/shadow/spare_leaves.h"

#include <lockstep/clock.h>

enum { LEAST_TAPED_GROUPS = 6, TAPE_PAUSE = 32, LEAST_TIMED_WARPS = 32 };

/* One pass over a launch. */
typedef struct {
    lk_team *team;
    lk_runner *runners[LK_MAX_HOST_THREADS];
    unsigned count;
} crew;

/* A small launch has no time to look at the clock. */
static double seconds_now(const lk_attempt *attempt)
{
    return attempt->block_count * attempt->warps >= LEAST_TIMED_WARPS ? lk_clock_seconds() : 0;
}

static void run_batch(lk_runner *runner)
{
    const lk_team *team = runner->team;
    for (uint64_t group = runner->batch_start; group < runner->batch_end && !runner->gave_up;
         group++) {
        if (runner->backlog)
            lk_catch_up(runner);
        const uint64_t before = runner->instructions;
        lk_run_group(runner, group);
        runner->gave_up |=
            (runner->round.id && runner->pass != PASS_PERFORMANCE &&
             runner->round.spent + runner->instructions - before > team->attempt->budget) ||
            atomic_load_explicit(&team->attempt->abandoned, memory_order_relaxed);
    }
    if (team->takes_turns)
        lk_end_batch(runner);
}

static void *work(void *self)
{
    lk_runner *runner = self;
    lk_team *team = runner->team;
    const double start = seconds_now(team->attempt);
    atomic_fetch_add(&team->started, 1);
    atomic_fetch_add(&team->running, 1);
    if (lk_start_sets(runner))
        lk_add_variables(runner);
    while (!runner->gave_up &&
           ((!runner->round.id && lk_take_batch(runner)) || lk_take_round(runner)))
        run_batch(runner);
    lk_end_turns(runner);
    runner->has_turn = true; /* for good, if groups are left */
    lk_resume_groups(runner);
    if (runner->gave_up)
        atomic_store(&team->attempt->abandoned, true);
    lk_close_tapes(runner);
    lk_close_areas(runner);
    runner->seconds = seconds_now(team->attempt) - start;
    return NULL;
}

static lk_runner *make_runner(lk_team *team, lk_arena *arena)
{
    lk_runner *runner = lk_arena_take(arena, sizeof *runner);
    if (!runner)
        return NULL;
    const size_t threads = (size_t)team->tiling.warps * WARP_SIZE;
    memset(runner, 0, offsetof(lk_runner, prefetches.ranges));
    runner->share.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    runner->team = team;
    runner->tiling = &team->tiling;
    runner->attempt = team->attempt;
    runner->arena = arena;
    runner->round.end = team->tiling.flat_threads ? team->tiling.flat_threads : team->tiling.limit;
    runner->pass = team->pass;
    runner->lessons = team->lessons;
    runner->skips = team->pass == PASS_REHEARSAL && team->skips;
    runner->scratch = lk_runner_take(runner, threads * sizeof(uint64_t) + WIDE_BYTES, false);
    runner->list = lk_runner_take(runner, threads * sizeof *runner->list, false);
    runner->gave_up |= team->pass != PASS_PERFORMANCE &&
                       !lk_observations_start(team->attempt, arena, &runner->observations);
    return runner;
}

static void start_team(lk_team *team, lk_attempt *attempt, const lk_plan *plan, unsigned lessons,
                       bool performs, unsigned count)
{
    const bool has_atomics = attempt->kernel->traits & TRAIT_GLOBAL_ATOMICS;
    memset(team, 0, offsetof(lk_team, tiling));
    pthread_mutex_init(&team->map_lock, NULL);
    lk_tile_launch(&team->tiling, attempt, plan, lessons, count);
    team->attempt = attempt;
    team->lessons = lessons;
    team->may_rehearse =
        !(lessons & (LESSON_NO_REHEARSAL | LESSON_TURNS | LESSON_UNWRITTEN | LESSON_GRID_BARRIER));
    team->skips = !(lessons & LESSON_UNSET) && !attempt->launch->observers;
    team->rehearses_cheaply = team->skips && !plan->steers_by_memory &&
                              !team->tiling.whole_blocks && !has_atomics &&
                              !(lessons & LESSON_CELLS);
    team->pass = performs                                           ? PASS_PERFORMANCE
                 : team->may_rehearse && lessons & LESSON_REHEARSAL ? PASS_REHEARSAL
                                                                    : PASS_ONLY;
    team->takes_turns = (has_atomics || lessons & LESSON_TURNS) && team->pass != PASS_REHEARSAL;
    team->goes_singly = count > 1 && lk_goes_singly(lessons);
    team->uses_tapes = team->tiling.groups >= LEAST_TAPED_GROUPS && !plan->tape_pause &&
                       !attempt->launch->observers && !(lessons & LESSON_GRID_BARRIER);
    if (team->tiling.groups >= LEAST_TAPED_GROUPS)
        lk_refine_plan(&attempt->kernel->code);
    atomic_store(&attempt->abandoned, false);
    atomic_init(&attempt->record_bytes, 0);
    lk_find_pointers(team);
}

/* A performance has no footprint. False without memory. End the crew in any case. */
static bool run_pass(crew *all, lk_attempt *attempt, lk_plan *plan, unsigned lessons,
                     lk_footprint *footprint)
{
    const bool performs = !footprint;
    const unsigned wanted = lk_threads_for(attempt, plan, lessons, performs);
    all->count = 0;
    all->team = lk_arena_take(&attempt->memory->scratch[0], sizeof *all->team);
    if (!all->team)
        return false;
    start_team(all->team, attempt, plan, lessons, performs, wanted);
    all->team->footprint = footprint;
    while (
        all->count < wanted && all->count < all->team->tiling.groups &&
        (all->runners[all->count] = make_runner(all->team, &attempt->memory->scratch[all->count])))
        all->count++;
    for (unsigned i = 0; i < all->count; i++)
        all->runners[i]->arena->sharers = all->count;
    if (all->count == 0)
        return false;
    all->team->runners = all->runners;
    all->team->runner_count = all->count;
    lk_share_out(all->team);
    lk_run_on_threads(work, lk_merge_runners, (void *const *)all->runners, all->count);
    lk_note_times(plan, all->team);
    return true;
}

static void end_crew(const crew *all)
{
    if (all->team) {
        lk_free_maps(all->team);
        pthread_mutex_destroy(&all->team->map_lock);
    }
    for (unsigned i = all->count; i-- > 0;) {
        for (lk_area *area = all->runners[i]->areas; area; area = area->next) {
            for (lk_byte_set *set = area->sets; set < area->sets + USES; set++)
                if (set->root)
                    lk_byte_set_clear(set);
            lk_byte_set_clear(&area->saved);
        }
        if (all->runners[i]->spare_leaves)
            lk_spare_branch(all->runners[i]->spare_leaves);
        lk_arena_reset(all->runners[i]->arena);
    }
}

/* A buffer that was taken to be only written, has been, and was then read, cannot be put back. */
static lk_status check_misjudged(const crew *all, lk_error *err)
{
    for (unsigned i = 0; all->team->pass == PASS_ONLY && i < all->count; i++)
        for (unsigned other = 0; all->runners[i]->misjudged && other < all->count; other++)
            for (const lk_area *area = all->runners[other]->areas; area; area = area->next)
                if (area->region == all->runners[i]->misjudged && area->announced[true])
                    return lk_fail(
                        err, LK_ERR_UNAVAILABLE,
                        "it reads %s by way of a pointer to another buffer, which the mock "
                        "cannot follow; look for an index that is far out of range",
                        area->region->name);
    return LK_OK;
}

static lk_status perform(lk_attempt *attempt, lk_plan *plan, unsigned lessons, lk_error *err)
{
    crew all;
    bool done = run_pass(&all, attempt, plan, lessons, NULL);
    for (unsigned i = 0; i < all.count; i++)
        done &= !all.runners[i]->gave_up;
    end_crew(&all);
    return done
               ? LK_OK
               : lk_fail(err, LK_ERR_MEMORY,
                         "no host memory to run a kernel, or the host changed its input as it ran");
}

static void weigh_tapes(const crew *all, lk_plan *plan, lk_ptx_outcome *outcome)
{
    uint64_t recorded = 0;
    outcome->replayed_groups = 0;
    for (unsigned i = 0; i < all->count; i++) {
        recorded += all->runners[i]->tapes.recorded;
        outcome->replayed_groups += all->runners[i]->tapes.replayed;
    }
    plan->tape_pause = outcome->replayed_groups < 2 * recorded
                           ? TAPE_PAUSE
                           : plan->tape_pause - (plan->tape_pause > 0);
}

/* What went wrong after tickets were foretold teaches nothing else. Where threads have met, a
 * constant is the cheaper explanation, and is tried first. */
static unsigned lessons_after(const crew *all, unsigned before, bool proved)
{
    unsigned lessons = before & ~(unsigned)LESSON_TICKETS, learned = 0;
    bool stores_constant = false, regrouped = false;
    bool foretells = proved && (before & (LESSON_TURNS | LESSON_GRID_BARRIER)) == LESSON_TURNS;
    for (unsigned i = 0; i < all->count; i++) {
        learned |= all->runners[i]->learned;
        foretells &= !all->runners[i]->needs_results;
        stores_constant |= all->runners[i]->stores_constant;
        regrouped |= all->runners[i]->rounds != NULL;
    }
    /* A group may have had more cells than are kept. */
    if (before & learned & LESSON_CELLS && all->team->tiling.layers > 1)
        learned |= LESSON_SINGLE_BLOCKS;
    lessons |= before & LESSON_TICKETS ? 0 : learned;
    if (lessons & LESSON_CELLS && !(before & LESSON_ALIKE))
        lessons = (lessons | LESSON_ALIKE) & ~(stores_constant ? (unsigned)LESSON_CELLS : 0);
    if (regrouped && !proved && (lessons == before || lessons & LESSON_CELLS))
        lessons = (lessons & ~(unsigned)LESSON_CELLS) | LESSON_SAME_GROUPS;
    return lessons | (foretells ? LESSON_TICKETS : 0);
}

static lk_status try_with(lk_attempt *attempt, lk_plan *plan, unsigned *lessons,
                          lk_second_thoughts *reconsider, bool *again, lk_ptx_outcome *outcome,
                          lk_error *err)
{
    crew all;
    const bool ran = run_pass(&all, attempt, plan, *lessons, &outcome->footprint),
               rehearsed = ran && all.team->pass == PASS_REHEARSAL;
    const bool proved = outcome->took_fast_path = ran && lk_judge(all.runners, all.count);
    if (proved) {
        weigh_tapes(&all, plan, outcome);
        lk_keep_clean_logs(all.runners, all.count);
    } else {
        lk_footprint_clear(&outcome->footprint);
    }
    for (unsigned i = 0; i < all.count; i++) {
        outcome->instructions += proved ? all.runners[i]->instructions : 0;
        lk_observations_collect(proved ? all.runners[i]->observations : NULL);
    }
    *lessons = lessons_after(&all, *lessons, proved);
    const lk_status status = ran ? check_misjudged(&all, err) : LK_OK;
    *again = !proved || reconsider(attempt, outcome);
    if (*again)
        lk_undo(all.runners, all.count);
    end_crew(&all);
    return rehearsed && !*again ? perform(attempt, plan, *lessons, err) : status;
}

/* What a launch with a finding teaches may depend on the host threads, so it is forgotten. */
lk_status lk_fast_launch(lk_attempt *attempt, lk_second_thoughts *reconsider, bool *again,
                         lk_ptx_outcome *outcome, lk_error *err)
{
    lk_plan *plan = lk_plan_for(attempt->kernel);
    if (!plan)
        return LK_OK;
    const uint64_t size = attempt->block_count * attempt->threads;
    const bool was_large = plan->rehearses_from && size >= plan->rehearses_from;
    unsigned lessons = plan->lessons | (was_large ? LESSON_REHEARSAL : 0);
    for (unsigned before = ~lessons; !outcome->took_fast_path && lessons != before;) {
        before = lessons;
        LK_TRY(try_with(attempt, plan, &lessons, reconsider, again, outcome, err));
    }
    if (outcome->took_fast_path) {
        plan->lessons = lessons & ~(unsigned)(LESSON_REHEARSAL | LESSON_ONE_THREAD);
        plan->rehearses_from =
            lessons & LESSON_REHEARSAL && !was_large ? size : plan->rehearses_from;
    }
    return LK_OK;
}
