#include "ptx/fast/flights.h"

#include "ptx/fast/log.h"
#include "ptx/fast/patterns.h"

enum { MOST_FLIGHTS = 128 };

/* The copies of one instruction. */
typedef struct {
    lk_touch touch;
    lk_active threads;
    uint64_t age; /* groups that they have closed since */
    uint32_t list[LK_BLOCK_THREADS];
} flight;

typedef struct lk_flights {
    flight *all[MOST_FLIGHTS]; /* those in the air come first; the rest are spare, or NULL */
} flights;

typedef enum { LOOK, TAKE_OFF, LAND } action;

/* Returns whether any of the words was in flight. */
static bool visit_words(const lk_runner *runner, const lk_touch *touch, const lk_threads *threads,
                        action what)
{
    uint32_t room[LK_BLOCK_THREADS];
    const lk_pattern list = lk_as_list(runner, &touch->pattern, threads, room);
    bool any = false;
    EACH_THREAD(threads, warp, lane)
    {
        bool *words =
            touch->area->in_flight + (list.offset + list.list[warp * WARP_SIZE + lane]) / 4;
        for (unsigned i = 0; 4 * i < list.size; i++) {
            any |= words[i];
            words[i] = what == LOOK ? words[i] : what == TAKE_OFF;
        }
    }
    return any;
}

static void take_off(lk_runner *runner, const lk_touch *touch)
{
    static const lk_op store = {.kind = OP_STORE};
    lk_area *area = touch->area;
    const size_t words = (size_t)area->words * 16;
    runner->flights = lk_runner_part(runner, runner->flights, sizeof(flights), sizeof(flights));
    area->in_flight = lk_runner_part(runner, area->in_flight, words, words);
    runner->gave_up |= runner->flight_count == MOST_FLIGHTS;
    if (runner->gave_up)
        return;
    flight **place = &runner->flights->all[runner->flight_count],
           *added = *place = lk_runner_part(runner, *place, sizeof **place, 0);
    if (!added)
        return;
    runner->flight_count++;
    added->touch = *touch;
    added->touch.op = &store;
    added->threads = runner->active;
    added->age = 0;
    if (touch->pattern.list)
        added->touch.pattern.list =
            memcpy(added->list, touch->pattern.list, (size_t)runner->tiling->warps * NARROW_BYTES);
    runner->gave_up |= visit_words(runner, touch, &runner->active.threads, TAKE_OFF);
}

void lk_watch_flights(lk_runner *runner, const lk_touch *touch)
{
    if (runner->note->is_copy) {
        take_off(runner, touch);
        return;
    }
    bool is_near = false;
    for (unsigned i = 0; i < runner->flight_count; i++) {
        const lk_touch *other = &runner->flights->all[i]->touch;
        is_near |=
            other->area == touch->area && other->low < touch->high && touch->low < other->high;
    }
    runner->gave_up |= is_near && visit_words(runner, touch, &runner->active.threads, LOOK);
}

static void remove_flight(lk_runner *runner, unsigned i)
{
    flight **all = runner->flights->all, *gone = all[i];
    visit_words(runner, &gone->touch, &gone->threads.threads, LAND);
    all[i] = all[--runner->flight_count];
    all[runner->flight_count] = gone;
}

void lk_drop_flights(lk_runner *runner)
{
    while (runner->flight_count > 0)
        remove_flight(runner, 0);
}

void lk_fast_copy_group(lk_runner *runner, const lk_op *op)
{
    const lk_active active = runner->active;
    const lk_value *newer = op->sources ? value_at(runner, op->operand[0].at) : NULL;
    runner->gave_up |= newer && newer->shape != SHAPE_UNIFORM;
    for (unsigned i = runner->flight_count; i-- > 0 && !runner->gave_up;) {
        flight *each = runner->flights->all[i];
        if (!threads_meet(&active.threads, &each->threads.threads))
            continue;
        runner->gave_up |= !holds_threads(&active.threads, &each->threads.threads);
        each->age += op->mode == MODE_COMMIT;
        if (op->mode == MODE_COMMIT || (newer && each->age <= (uint32_t)newer->base))
            continue;
        runner->active = each->threads;
        if (runner->pass != PASS_PERFORMANCE)
            lk_log_access(runner, &each->touch);
        runner->active = active;
        remove_flight(runner, i);
    }
}
