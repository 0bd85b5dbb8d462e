#include "driver/work/backlog.h"

#include "driver/state/guard.h"
#include "driver/state/threads.h"
#include "driver/work/effects.h"
#include "driver/work/host_flags.h"
#include "driver/work/host_foresight.h"
#include "driver/work/joint.h"
#include "ptx/execute/schedule.h"

#include <lockstep/clock.h>
#include <unistd.h>

/* A call that finds the queue this long has it run, or waits, as it does on a GPU far sooner. */
enum { SHORT_QUEUE = 64, QUEUE_LIMIT = 16384 };

/* A host function starts after so many calls, or so much time on a processor without one. The mock
 * is patient in its first few runs. */
enum { PATIENT_RUNS = 4, MOST_CALLS = 64 };
static const double spin_seconds[2] = {0.0002, 0.03};
static const double look_seconds = 0.0002;

static const double settle_seconds = 0.05;
static const double gate_seconds = 1;
static const double exit_seconds = 2;
static const double long_wait = 60;

typedef struct lk_waiting {
    lk_job job;
    lk_work work;
    lk_vclock clock;
    lk_vclock before; /* a host function: the same, without itself */
    lk_call_stack stack;
    LK_LIST(void *) buffers; /* handles of those that it may use and the host may touch */
    int thread;              /* that submitted it */
    clockid_t thread_clock;
    uint64_t calls_then, calls_seen;
    double seconds_seen; /* by that clock, when a call was last seen */
    bool source_was_intact;
    TAILQ_ENTRY(lk_waiting) link;
} waiting;

#define EACH_WAITING(each)                                                                         \
    for (waiting * (each) = TAILQ_FIRST(&lk_driver.queue.entries); each;                           \
         (each) = TAILQ_NEXT(each, link))

static const waiting *running;

static void perform(const lk_job *job)
{
    switch (job->work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        (job->work->launch.routine ? lk_library_call_perform : lk_launch_perform)(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        lk_copy_perform(job);
        lk_effects_note_transfer(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        lk_fill_perform(job);
        lk_effects_note_transfer(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        lk_alloc_perform(job);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        lk_free_perform(job);
        break;
    default: {
        lk_event *event = lk_object_peek(job->work->event, LK_EVENT);
        if (event)
            event->seconds = lk_clock_seconds();
    }
    }
}

static bool is_held_up(const lk_vclock *clock, const waiting *end)
{
    for (const waiting *each = TAILQ_FIRST(&lk_driver.queue.entries); each != end;
         each = TAILQ_NEXT(each, link))
        if (each->job.moment.tick && lk_vclock_covers(clock, each->job.moment))
            return true;
    return false;
}

bool lk_queue_holds(const lk_vclock *clock)
{
    return is_held_up(clock, NULL);
}

static void drop(waiting *entry)
{
    TAILQ_REMOVE(&lk_driver.queue.entries, entry, link);
    lk_driver.queue.length--;
    for (size_t i = 0; i < entry->buffers.count; i++) {
        lk_buffer *buffer = lk_object_peek(entry->buffers.items[i], LK_BUFFER);
        if (buffer)
            lk_guard_unreserve(buffer);
    }
    LK_LIST_FREE(entry->buffers);
    lk_vclock_free(&entry->clock);
    lk_vclock_free(&entry->before);
    free(entry->work.payload);
    free(entry);
}

static void perform_waiting(waiting *entry)
{
    const char *name = lk_call.name, *labels = lk_call.labels;
    lk_call.name = entry->work.call;
    lk_call.labels = entry->work.labels;
    lk_call.origin = &entry->stack;
    perform(&entry->job);
    lk_call.name = name;
    lk_call.labels = labels;
    lk_call.origin = NULL;
    drop(entry);
}

/* Before the next host function starts, since that one may block. */
static void perform_what_is_ready(void)
{
    for (waiting *each = TAILQ_FIRST(&lk_driver.queue.entries), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->work.type == CU_GRAPH_NODE_TYPE_HOST || is_held_up(&each->clock, each))
            continue;
        perform_waiting(each);
    }
}

/* With `reorders`, launches are held back until something waits for one, so that those of different
 * streams can overtake one another. Other processes may wait for a library's call. */
static bool is_held_back(const lk_work *work)
{
    return lk_driver.settings.reorders && work->type == CU_GRAPH_NODE_TYPE_KERNEL &&
           !work->launch.routine && (lk_driver.queue.reorders || lk_driver.queue.length == 0) &&
           (lk_object_first(LK_STREAM) || lk_object_first(LK_GRAPH_EXEC));
}

static bool ends_reordering(const lk_work *work)
{
    return work->type == CU_GRAPH_NODE_TYPE_HOST || work->type == CU_GRAPH_NODE_TYPE_MEM_FREE ||
           (work->type == CU_GRAPH_NODE_TYPE_KERNEL && work->launch.routine);
}

static void perform_in_seeded_order(void)
{
    for (;;) {
        uint64_t ready = 0;
        EACH_WAITING (each)
            ready += !is_held_up(&each->clock, each);
        if (ready == 0)
            break;
        uint64_t place =
            lk_schedule_pick(lk_driver.settings.schedule, lk_driver.counts->launches, 0, ready);
        waiting *chosen = TAILQ_FIRST(&lk_driver.queue.entries);
        for (; is_held_up(&chosen->clock, chosen) || place > 0; chosen = TAILQ_NEXT(chosen, link))
            place -= !is_held_up(&chosen->clock, chosen);
        perform_waiting(chosen);
    }
    lk_joint_updates_end();
    lk_driver.queue.reorders = lk_driver.queue.hurries = false;
    lk_lock_notify();
}

static bool is_staged_behind(const waiting *copy, const waiting *function)
{
    return copy->work.type == CU_GRAPH_NODE_TYPE_MEMCPY && copy->work.payload &&
           lk_vclock_covers(&copy->clock, function->job.moment);
}

/* The source of an upload has changed while a host function ran. The thread that submitted it may
 * reuse it at once, so that says something only if it was waiting, or the function was given it. */
static void check_staged(const waiting *copy, const waiting *function, int waiter)
{
    const uint64_t given = (uintptr_t)function->work.host.plain.userData;
    if ((waiter == copy->thread ||
         given - lk_copy_source(&copy->work.copy) < copy->work.payload_bytes) &&
        !lk_copy_source_is_intact(&copy->work))
        lk_finding_at(
            &copy->stack, LK_FINDING_HOST_RACE, copy->work.call,
            "%s (operation %" PRIu64 ") reads pageable memory during the call, but a host "
            "function before it on the stream writes that memory later; use pinned memory",
            copy->work.call, copy->job.operation);
}

static lk_table_entry *entry_of(lk_table *table, const waiting *function)
{
    const lk_host_call *host = &function->work.host;
    const uintptr_t key = host->callback ? (uintptr_t)host->callback : (uintptr_t)host->plain.fn;
    return lk_table_at_bytes(table, &key, sizeof key);
}

static void call_host_function(waiting *entry)
{
    const lk_host_call *host = &entry->work.host;
    const CUresult fault = entry->job.context->fault;
    const int waiter = lk_driver.queue.waiter;
    entry_of(&lk_driver.queue.runs, entry)->value++;
    for (waiting *each = entry; each; each = TAILQ_NEXT(each, link))
        each->source_was_intact =
            is_staged_behind(each, entry) && lk_copy_source_is_intact(&each->work);
    lk_host_learns(&entry->before);
    lk_launch_flush_output();
    running = entry;
    lk_unlock();
    if (host->callback)
        host->callback(host->stream, fault, host->plain.userData);
    else if (fault == CUDA_SUCCESS)
        host->plain.fn(host->plain.userData);
    lk_lock();
    running = NULL;
    for (waiting *each = entry; each; each = TAILQ_NEXT(each, link))
        if (each->source_was_intact)
            check_staged(each, entry, waiter == lk_driver.queue.waiter ? waiter : 0);
}

/* Lets go of the lock, since a thread that waits for that seems to sleep. */
static bool is_due(waiting *entry)
{
    const uint64_t calls = lk_driver.counts->calls;
    if (calls - entry->calls_then > MOST_CALLS)
        return true;
    struct timespec used = {0};
    const bool ended = clock_gettime(entry->thread_clock, &used) != 0;
    const double seconds = (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
    if (calls != entry->calls_seen) {
        entry->calls_seen = calls;
        entry->seconds_seen = seconds;
        return false;
    }
    const bool patient = entry_of(&lk_driver.queue.runs, entry)->value < PATIENT_RUNS;
    if (ended || seconds - entry->seconds_seen > spin_seconds[patient])
        return true;
    lk_unlock();
    const bool sleeps = lk_thread_sleeps(entry->thread);
    lk_lock();
    return sleeps && calls == lk_driver.counts->calls && lk_driver.queue.waiter != entry->thread;
}

static bool can_start(const waiting *entry)
{
    return entry->work.type == CU_GRAPH_NODE_TYPE_HOST && !is_held_up(&entry->clock, entry);
}

static waiting *next_to_start(void)
{
    EACH_WAITING (each)
        if (can_start(each) && (lk_driver.queue.hurries || !each->job.moment.tick ||
                                lk_vclock_covers(&lk_driver.queue.wanted, each->job.moment)))
            return each;
    EACH_WAITING (each)
        if (can_start(each) && is_due(each))
            return each;
    return NULL;
}

static void *serve(void *unused)
{
    lk_call.in_host_function = true;
    lk_call.type = LK_CALL_QUERY;
    lk_lock();
    while (lk_driver.queue.has_thread) {
        if (lk_driver.queue.reorders && lk_driver.queue.hurries)
            perform_in_seeded_order();
        waiting *entry = next_to_start();
        if (!entry) {
            lk_lock_wait(lk_driver.queue.length ? look_seconds : long_wait);
            continue;
        }
        call_host_function(entry);
        drop(entry);
        lk_driver.queue.finished++;
        lk_driver.queue.stalls = false;
        lk_guard_end_waivers();
        perform_what_is_ready();
        lk_driver.queue.hurries &= lk_driver.queue.length > 0;
        lk_lock_notify();
    }
    lk_unlock();
    return unused;
}

static void reserve(waiting *entry, uint64_t address, uint64_t bytes)
{
    lk_buffer *buffer = lk_buffer_live_at(address);
    if (!lk_buffer_is_host_visible(buffer))
        return;
    lk_guard_reserve(buffer, bytes ? address : buffer->region.address,
                     bytes ? bytes : buffer->region.size);
    LK_PUSH(entry->buffers, buffer->object.handle);
}

static void reserve_whole(void *entry, const lk_buffer *buffer)
{
    reserve(entry, buffer->region.address, 0);
}

static void reserve_buffers(waiting *entry)
{
    const lk_work *work = &entry->work;
    if (work->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        const bool flat = work->copy.Height * work->copy.Depth == 1;
        reserve(entry, lk_copy_source(&work->copy), flat ? work->copy.WidthInBytes : 0);
        reserve(entry, lk_copy_target(&work->copy), flat ? work->copy.WidthInBytes : 0);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        reserve(entry, work->fill.dst, 0);
    } else if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        lk_foresee_buffers(work, reserve_whole, entry);
    }
}

void lk_queue_perform(const lk_job *job)
{
    if (lk_driver.queue.reorders && ends_reordering(job->work))
        perform_in_seeded_order();
    if (is_held_back(job->work)) {
        lk_driver.queue.reorders = true;
    } else if (job->work->type != CU_GRAPH_NODE_TYPE_HOST && !lk_queue_holds(job->clock)) {
        perform(job);
        return;
    }
    waiting *entry = lk_zeroed(sizeof *entry);
    *entry = (waiting){.job = *job,
                       .work = lk_work_clone(job->work),
                       .clock = lk_vclock_freeze(job->clock),
                       .stack = lk_call_stack_here(),
                       .thread = gettid(),
                       .calls_then = lk_driver.counts->calls};
    pthread_getcpuclockid(pthread_self(), &entry->thread_clock);
    entry->work.labels = lk_call.labels;
    entry->job.timeline = NULL;
    entry->job.work = &entry->work;
    entry->job.clock = entry->job.own_clock = &entry->clock;
    if (job->work->type == CU_GRAPH_NODE_TYPE_MEMCPY && !job->in_graph)
        lk_copy_stage(&entry->work);
    if (job->before)
        lk_vclock_assign(&entry->before, job->before);
    reserve_buffers(entry);
    TAILQ_INSERT_TAIL(&lk_driver.queue.entries, entry, link);
    if (!lk_driver.queue.has_thread) {
        pthread_t thread;
        lk_driver.queue.has_thread = true;
        lk_must(pthread_create(&thread, NULL, serve, NULL) == 0);
        pthread_detach(thread);
    }
    if (lk_driver.queue.length++ == 0)
        lk_lock_notify();
}

void lk_queue_want(const lk_vclock *clock)
{
    lk_vclock_join(&lk_driver.queue.wanted, clock);
    lk_driver.queue.hurries |= lk_driver.queue.reorders;
    lk_lock_notify();
    while (lk_driver.queue.reorders && lk_driver.queue.hurries)
        lk_lock_wait(long_wait);
}

void lk_queue_await(const lk_vclock *clock)
{
    lk_queue_want(clock);
    while (lk_queue_holds(clock)) {
        lk_driver.queue.waiter = gettid();
        lk_lock_wait(long_wait);
    }
    lk_driver.queue.waiter = 0;
}

static bool is_held_by_a_gate(void)
{
    return running && entry_of(&lk_driver.queue.gates, running)->value;
}

void lk_queue_catch_up(const lk_buffer *buffer)
{
    lk_vclock users = {0};
    EACH_WAITING (each)
        for (size_t i = 0; i < each->buffers.count; i++)
            if (each->buffers.items[i] == buffer->object.handle)
                lk_vclock_join(&users, &each->clock);
    lk_queue_want(&users);
    uint64_t finished = lk_driver.queue.finished;
    for (double since = lk_clock_seconds(); lk_queue_holds(&users) && !is_held_by_a_gate();) {
        lk_lock_wait(look_seconds);
        if (finished != lk_driver.queue.finished || !running)
            since = lk_clock_seconds();
        else if (lk_clock_seconds() - since > gate_seconds)
            entry_of(&lk_driver.queue.gates, running)->value = 1;
        finished = lk_driver.queue.finished;
    }
    lk_vclock_free(&users);
}

static void run_while_it_moves(double seconds)
{
    lk_driver.queue.hurries = lk_driver.queue.length > 0;
    lk_lock_notify();
    while (lk_driver.queue.length && !lk_call.in_host_function && !lk_driver.queue.stalls) {
        const uint64_t finished = lk_driver.queue.finished;
        if (!lk_lock_wait(seconds) && running && finished == lk_driver.queue.finished)
            lk_driver.queue.stalls = true;
    }
}

/* Each follows the queued work, which may be that of a graph that held its object. */
static void queue_destructors(void)
{
    static lk_context nowhere;
    lk_vclock after = {0};
    const bool was_empty = lk_driver.queue.length == 0;
    EACH_WAITING (each)
        lk_vclock_join(&after, &each->clock);
    for (size_t i = 0; i < lk_driver.queue.destructors.count; i++) {
        const lk_work work = {.type = CU_GRAPH_NODE_TYPE_HOST,
                              .call = lk_call.name,
                              .host.plain = lk_driver.queue.destructors.items[i]};
        lk_queue_perform(&(lk_job){.work = &work, .context = &nowhere, .clock = &after});
    }
    lk_driver.queue.destructors.count = 0;
    lk_vclock_free(&after);
    if (was_empty)
        run_while_it_moves(settle_seconds);
}

void lk_queue_settle(void)
{
    if (lk_driver.queue.destructors.count > 0)
        queue_destructors();
    if (lk_driver.queue.length > SHORT_QUEUE)
        run_while_it_moves(settle_seconds);
    while (lk_driver.queue.length > QUEUE_LIMIT && !lk_call.in_host_function)
        lk_lock_wait(long_wait);
}

void lk_queue_finish(void)
{
    lk_driver.queue.stalls = false;
    run_while_it_moves(exit_seconds);
    if (lk_driver.queue.length > 1)
        lk_cannot_judge("the program ended while work still waited for a host function, so that "
                        "work was not checked; synchronise before the end");
}

void lk_queue_forget_process(void)
{
    for (waiting *each = TAILQ_FIRST(&lk_driver.queue.entries), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        drop(each);
    }
    running = NULL;
    lk_driver.queue.has_thread = lk_driver.queue.reorders = false;
}
