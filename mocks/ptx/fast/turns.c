#include "ptx/fast/turns.h"

#include "ptx/fast/tape.h"

#include <lockstep/clock.h>
#include <sched.h>

enum {
    BACKLOG_WORDS = 1 << 19,
    BACKLOG_OPERATIONS = 1 << 13,
    BACKLOG_BATCHES = 16,
    BATCH_UPDATES = 1 << 15,
    SPINS_BEFORE_YIELD = 2000
};

static const double displaced_seconds = 500e-6;

/* One that has ended before its turn. */
typedef struct {
    uint64_t start, end;
    size_t operations; /* in the backlog, up to its last */
} batch;

typedef struct lk_backlog {
    size_t applied, count, words;
    unsigned first_batch, batch_count;
    batch batches[BACKLOG_BATCHES]; /* a ring */
    lk_updates waiting[BACKLOG_OPERATIONS];
    _Alignas(8) uint32_t room[BACKLOG_WORDS];
} backlog;

static backlog *backlog_of(lk_runner *runner)
{
    return runner->backlog =
               lk_runner_part(runner, runner->backlog, sizeof(backlog), offsetof(backlog, batches));
}

static void *take_room(backlog *late, size_t words)
{
    late->words += words;
    return late->room + late->words - words;
}

lk_updates *lk_defer(lk_runner *runner, const lk_updates *all)
{
    backlog *late = backlog_of(runner);
    const size_t narrow = round_up(all->count, 2), words = all->wide ? 2 * narrow : narrow;
    if (!late || late->count == BACKLOG_OPERATIONS ||
        late->words + narrow + 2 * words > BACKLOG_WORDS)
        return NULL;
    lk_updates *added = &late->waiting[late->count++];
    *added = *all;
    added->offsets = take_room(late, narrow);
    added->operands[0] = take_room(late, words);
    added->results = all->results ? take_room(late, words) : NULL;
    return added;
}

static void apply_up_to(lk_runner *runner, backlog *late, size_t end)
{
    for (; late->applied < end && !runner->gave_up; late->applied++) {
        uint64_t results[LK_BLOCK_THREADS];
        lk_updates all = late->waiting[late->applied];
        const void *foretold = all.results;
        all.results = foretold ? results : NULL;
        lk_apply_updates(&all);
        runner->gave_up |=
            foretold && memcmp(results, foretold, all.count * (all.wide ? 8 : 4)) != 0;
    }
}

static bool is_turn_of(const lk_runner *runner, uint64_t group)
{
    return !runner->gave_up &&
           atomic_load_explicit(&runner->team->turn, memory_order_acquire) == group;
}

static void pass_turn(lk_runner *runner, uint64_t to)
{
    runner->team->tickets += runner->tickets;
    runner->tickets = 0;
    if (!runner->gave_up)
        atomic_store_explicit(&runner->team->turn, to, memory_order_release);
    runner->has_turn = false;
}

/* Returns whether none is left. */
static bool serve_ended_batches(lk_runner *runner)
{
    backlog *late = runner->backlog;
    for (; late && late->batch_count; late->batch_count--, late->first_batch++) {
        const batch *oldest = &late->batches[late->first_batch % BACKLOG_BATCHES];
        if (!is_turn_of(runner, oldest->start))
            return false;
        apply_up_to(runner, late, oldest->operations);
        pass_turn(runner, oldest->end);
    }
    if (late && late->applied == late->count)
        late->applied = late->count = late->words = 0;
    return true;
}

bool lk_catch_up(lk_runner *runner)
{
    if (runner->has_turn || !serve_ended_batches(runner) ||
        !is_turn_of(runner, runner->batch_start))
        return runner->has_turn;
    if (runner->backlog)
        apply_up_to(runner, runner->backlog, runner->backlog->count);
    return runner->has_turn = true;
}

static void wait_until(lk_runner *runner, bool (*is_over)(lk_runner *runner))
{
    for (unsigned spins = 0; !is_over(runner) && !runner->gave_up; spins++) {
        runner->gave_up |= atomic_load_explicit(&runner->attempt->abandoned, memory_order_relaxed);
        if (spins < SPINS_BEFORE_YIELD)
            continue;
        const double before = lk_clock_seconds();
        (void)sched_yield();
        runner->displaced += lk_clock_seconds() - before > displaced_seconds;
    }
}

void lk_await_turn(lk_runner *runner)
{
    runner->gave_up |= runner->passed_turn;
    wait_until(runner, lk_catch_up);
}

static bool run_taking(lk_runner *runner, const void *arguments)
{
    (void)arguments;
    lk_await_turn(runner);
    return !runner->gave_up;
}

void lk_take_turn(lk_runner *runner)
{
    lk_await_turn(runner);
    if (runner->tape)
        lk_add_step(runner->tape, run_taking, "", 0, NULL, 0);
}

static bool run_passing(lk_runner *runner, const void *arguments)
{
    (void)arguments;
    runner->passed_turn |= runner->has_turn;
    if (runner->has_turn)
        pass_turn(runner, runner->batch_end);
    return true;
}

void lk_pass_turn_early(lk_runner *runner)
{
    if (!runner->team->goes_singly || runner->note->ahead & AHEAD_TURN || runner->frame->caller ||
        runner->frame->waiting_count)
        return;
    run_passing(runner, NULL);
    if (runner->tape && runner->passed_turn) {
        runner->tape->has_effects = true;
        lk_add_step(runner->tape, run_passing, "", 0, NULL, 0);
    }
}

uint64_t lk_longest_batch(const lk_runner *runner)
{
    return runner->team->goes_singly
               ? 1
               : runner->groups_run * BATCH_UPDATES / (runner->updates + BATCH_UPDATES / 8) + 1;
}

void lk_end_batch(lk_runner *runner)
{
    backlog *late = runner->passed_turn || lk_catch_up(runner) ? NULL : backlog_of(runner);
    runner->groups_run += runner->batch_end - runner->batch_start;
    if (late && late->batch_count < BACKLOG_BATCHES)
        late->batches[(late->first_batch + late->batch_count++) % BACKLOG_BATCHES] =
            (batch){runner->batch_start, runner->batch_end, late->count};
    else if (late)
        lk_await_turn(runner);
    if (runner->has_turn)
        pass_turn(runner, runner->batch_end);
    runner->passed_turn = false;
}

void lk_end_turns(lk_runner *runner)
{
    wait_until(runner, serve_ended_batches);
}
