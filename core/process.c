#include <lockstep/process.h>

#include "process_child.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Output wakes the loop at once, and so does the end of a program that has a pidfd. Another's end
 * only closes the pipes, which a descendant may hold open, so the loop also looks at intervals that
 * grow while nothing happens. */
enum { SHORTEST_WAIT_MS = 1, LONGEST_WAIT_MS = 32, EVENTS_PER_SLOT = 3 };

typedef struct {
    lk_child child;
    size_t index;
    bool busy;
} slot;

typedef struct {
    const lk_process_batch *batch;
    slot *slots;
    struct pollfd *events;
    size_t slot_count, started, ended;
} pool;

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction displaced[LK_COUNT(interrupts)];
static bool deferring;
static volatile sig_atomic_t interrupt;

static void note_interrupt(int number)
{
    interrupt = number;
}

void lk_process_defer_interrupts(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    deferring = true;
    for (size_t i = 0; i < LK_COUNT(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &displaced[i]) == 0 &&
            displaced[i].sa_handler != SIG_IGN)
            sigaction(interrupts[i], &action, NULL);
}

void lk_process_deliver_interrupts(void)
{
    for (size_t i = 0; deferring && i < LK_COUNT(interrupts); i++)
        sigaction(interrupts[i], &displaced[i], NULL);
    deferring = false;
    const int number = interrupt;
    interrupt = 0;
    if (number)
        (void)raise(number);
}

static lk_status fill_slots(pool *p, lk_error *err)
{
    for (size_t i = 0; i < p->slot_count && p->started < p->batch->count; i++) {
        slot *s = &p->slots[i];
        if (s->busy)
            continue;
        lk_process process = {0};
        LK_TRY(p->batch->describe(p->batch->context, p->started, &process, err));
        LK_TRY(lk_child_start(&process, &s->child, err));
        s->index = p->started++;
        s->busy = true;
    }
    return LK_OK;
}

static bool wait_for_event(pool *p, int milliseconds)
{
    nfds_t count = 0;
    for (const slot *s = p->slots; s < p->slots + p->slot_count; s++) {
        const int fds[EVENTS_PER_SLOT] = {s->child.streams[0].fd, s->child.streams[1].fd,
                                          s->child.pidfd};
        for (size_t i = 0; s->busy && i < EVENTS_PER_SLOT; i++)
            if (fds[i] >= 0)
                p->events[count++] = (struct pollfd){.fd = fds[i], .events = POLLIN};
    }
    return poll(p->events, count, milliseconds) > 0;
}

static lk_status collect_ended(pool *p, lk_error *err)
{
    for (size_t i = 0; i < p->slot_count; i++) {
        slot *s = &p->slots[i];
        if (!s->busy || !lk_child_poll(&s->child))
            continue;
        s->busy = false;
        p->ended++;
        lk_process_outcome outcome;
        lk_status status = lk_child_finish(&s->child, &outcome, err);
        if (status == LK_OK)
            status = p->batch->finished(p->batch->context, s->index, &outcome, err);
        lk_process_outcome_free(&outcome);
        LK_TRY(status);
    }
    return LK_OK;
}

static lk_status run_pool(pool *p, lk_error *err)
{
    int wait_ms = SHORTEST_WAIT_MS;
    while (p->ended < p->batch->count) {
        LK_TRY(fill_slots(p, err));
        if (wait_for_event(p, wait_ms))
            wait_ms = SHORTEST_WAIT_MS;
        else if (wait_ms < LONGEST_WAIT_MS)
            wait_ms *= 2;
        if (interrupt)
            return lk_fail(err, LK_ERR_UNAVAILABLE, "interrupted by signal %d", interrupt);
        LK_TRY(collect_ended(p, err));
    }
    return LK_OK;
}

lk_status lk_process_run_batch(const lk_process_batch *batch, lk_error *err)
{
    if (batch->count == 0)
        return LK_OK;
    const size_t parallel = batch->parallel ? batch->parallel : lk_processor_count();
    pool p = {.batch = batch, .slot_count = parallel < batch->count ? parallel : batch->count};
    p.slots = calloc(p.slot_count, sizeof *p.slots);
    p.events = calloc(p.slot_count, EVENTS_PER_SLOT * sizeof *p.events);

    const lk_status status = p.slots && p.events
                                 ? run_pool(&p, err)
                                 : lk_fail(err, LK_ERR_MEMORY, "no memory to start programs");
    for (size_t i = 0; p.slots && i < p.slot_count; i++) {
        if (!p.slots[i].busy)
            continue;
        lk_process_outcome abandoned;
        (void)lk_child_finish(&p.slots[i].child, &abandoned, NULL);
        lk_process_outcome_free(&abandoned);
    }
    free(p.slots);
    free(p.events);
    return status;
}

typedef struct {
    const lk_process *process;
    lk_process_outcome *outcome;
} single_run;

static lk_status describe_single(void *context, size_t index, lk_process *process, lk_error *err)
{
    (void)index;
    (void)err;
    *process = *((const single_run *)context)->process;
    return LK_OK;
}

static lk_status keep_outcome(void *context, size_t index, const lk_process_outcome *outcome,
                              lk_error *err)
{
    (void)index;
    lk_process_outcome *kept = ((const single_run *)context)->outcome;
    *kept = *outcome;
    kept->out = strdup(outcome->out);
    kept->err = strdup(outcome->err);
    if (!kept->out || !kept->err)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a program's output");
    return LK_OK;
}

lk_status lk_process_run(const lk_process *process, lk_process_outcome *outcome, lk_error *err)
{
    *outcome = (lk_process_outcome){.exit_code = -1};
    single_run run = {process, outcome};
    const lk_process_batch batch = {.count = 1,
                                    .parallel = 1,
                                    .describe = describe_single,
                                    .finished = keep_outcome,
                                    .context = &run};
    return lk_process_run_batch(&batch, err);
}

void lk_process_outcome_free(lk_process_outcome *outcome)
{
    free(outcome->out);
    free(outcome->err);
    outcome->out = NULL;
    outcome->err = NULL;
}

size_t lk_processor_count(void)
{
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0 || CPU_COUNT(&usable) < 1)
        return 1;
    return (size_t)CPU_COUNT(&usable);
}
