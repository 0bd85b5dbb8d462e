#include "ptx/fast/batches.h"

#include "ptx/execute/threads.h"
#include "ptx/fast/turns.h"

enum {
    INSTRUCTIONS_PER_THREAD = 100000, /* of warps, that repay a host thread */
    BATCHES_PER_SHARE = 16,
    MOST_DISPLACEMENTS = 2
};

static const double seconds_per_thread = 75e-6, long_group_seconds = 20e-6, forgetting = 0.99;

/* What an instruction costs varies a hundredfold, so a kernel goes by its last launch if it can. */
unsigned lk_threads_for(const lk_attempt *attempt, const lk_plan *plan, unsigned lessons,
                        bool performs)
{
    const double seconds = plan->seconds_per_warp[performs];
    if ((lessons & LESSON_ONE_THREAD && !performs) || lessons & LESSON_GRID_BARRIER ||
        (lk_goes_singly(lessons) && plan->singly.alone < plan->singly.shared))
        return 1;
    return lk_threads_worth_starting(attempt, seconds > 0 ? seconds / seconds_per_thread
                                                          : lk_instructions_per_warp(attempt) /
                                                                INSTRUCTIONS_PER_THREAD);
}

/* Short groups that go singly may lose more by changing threads than they gain, which depends on
 * the processor. The way that was not taken looks a little better each time, until it is tried. */
void lk_note_times(lk_plan *plan, const lk_team *team)
{
    const double warps = (double)team->attempt->block_count * team->attempt->warps;
    const bool is_shared = team->runner_count > 1;
    double seconds = 0;
    for (unsigned i = 0; i < team->runner_count; i++)
        seconds += team->runners[i]->seconds;
    if (seconds <= 0 || team->runners[0]->gave_up)
        return;
    plan->seconds_per_warp[team->pass == PASS_PERFORMANCE] = seconds / warps;
    if (!lk_goes_singly(team->lessons))
        return;
    const double waited = team->runners[0]->seconds / warps;
    if (seconds > long_group_seconds * (double)team->tiling.groups)
        plan->singly.alone = plan->singly.shared = 0;
    else if (is_shared)
        plan->singly = (lk_singly){plan->singly.alone * forgetting, waited};
    else
        plan->singly = (lk_singly){waited, plan->singly.shared * forgetting};
}

void lk_share_out(lk_team *team)
{
    const uint64_t groups = team->tiling.groups, count = team->runner_count;
    for (uint64_t i = 0; i < count; i++) {
        lk_runner *runner = team->runners[i];
        runner->share.next = i * (groups / count) + (i < groups % count ? i : groups % count);
        runner->share.end = runner->share.next + groups / count + (i < groups % count);
    }
}

static uint64_t groups_in(const lk_share *share)
{
    const uint64_t next = share->next, end = share->end;
    return end > next ? end - next : 0;
}

static bool take_from_own(lk_runner *runner)
{
    lk_share *own = &runner->share;
    pthread_mutex_lock(&own->lock);
    const uint64_t left = groups_in(own);
    runner->batch_start = own->next;
    runner->batch_end = own->next += (left + BATCHES_PER_SHARE - 1) / BATCHES_PER_SHARE;
    pthread_mutex_unlock(&own->lock);
    return left > 0;
}

/* Makes the later half of the largest share the runner's. Returns whether there was any. */
static bool steal(lk_runner *runner)
{
    const lk_team *team = runner->team;
    lk_share *largest = &runner->share;
    for (unsigned i = 0; i < team->runner_count; i++)
        if (groups_in(&team->runners[i]->share) > groups_in(largest))
            largest = &team->runners[i]->share;
    if (largest == &runner->share)
        return false;
    pthread_mutex_lock(&largest->lock);
    const uint64_t end = largest->end, first = largest->end = end - (groups_in(largest) + 1) / 2;
    pthread_mutex_unlock(&largest->lock);
    pthread_mutex_lock(&runner->share.lock);
    runner->share.next = first;
    runner->share.end = end;
    pthread_mutex_unlock(&runner->share.lock);
    return true;
}

/* On a busy machine, threads that take turns keep waiting for each other's processor. All but one
 * then leave. */
static bool retires(lk_runner *runner)
{
    lk_team *team = runner->team;
    if (runner->displaced < MOST_DISPLACEMENTS)
        return false;
    runner->displaced = 0;
    const unsigned others = atomic_fetch_add(&team->retired, 1);
    return others + 1 < atomic_load(&team->started);
}

/* They take ever less, so as to end together. */
static bool take_next_in_turn(lk_runner *runner)
{
    lk_team *team = runner->team;
    const uint64_t groups = team->tiling.groups, most = lk_longest_batch(runner);
    uint64_t first = atomic_load_explicit(&team->next_group, memory_order_relaxed);
    do {
        const uint64_t share = (groups - first) / (UINT64_C(2) * team->runner_count) + 1;
        if (first == groups)
            return false;
        runner->batch_start = first;
        runner->batch_end = first + (share < most ? share : most);
    } while (!atomic_compare_exchange_weak(&team->next_group, &first, runner->batch_end));
    return true;
}

bool lk_take_batch(lk_runner *runner)
{
    const lk_team *team = runner->team;
    if (team->runner_count == 1) {
        runner->batch_start = runner->batch_end;
        runner->batch_end = team->tiling.groups;
        return runner->batch_start == 0;
    }
    if (team->takes_turns)
        return !retires(runner) && take_next_in_turn(runner);
    while (!take_from_own(runner))
        if (runner->rounds || !steal(runner)) /* its later rounds are work enough */
            return false;
    return true;
}
