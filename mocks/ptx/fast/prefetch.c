#include "ptx/fast/prefetch.h"

#include "ptx/fast/tape.h"

#include <stdlib.h>

enum { MOST_BYTES = 32 << 10, LEAST_THREADS = 64 };

static bool queue_lines(lk_runner *runner, const void *arguments)
{
    lk_prefetches *queue = &runner->prefetches;
    if (queue->end - queue->first < MOST_PREFETCHES)
        queue->ranges[queue->end++ % MOST_PREFETCHES] = *(const lk_lines *)arguments;
    return true;
}

/* How far an access moves in the group that comes after the recorded one. */
static uint64_t step_on_tape(const lk_runner *runner, lk_drift drift)
{
    uint32_t origin[DIGITS], count[AXES];
    uint64_t place[WAYS + 1];
    int64_t distance[WAYS];
    lk_locate_group(runner->tiling, runner->group + 1, origin, count, place);
    lk_drift_rule rule = runner->tape->drifts[drift];
    for (unsigned way = 0; way < WAYS; way++) {
        distance[way] = (int64_t)(place[way] - runner->place[way]);
        rule.gain[way] /= runner->tape->period[way];
    }
    return lk_drift_by(&rule, distance);
}

void lk_forget_foreseen(lk_prefetches *queue)
{
    if ((int32_t)(queue->first - queue->end_before) < 0)
        queue->first = queue->end_before;
    queue->end_before = queue->end;
}

/* The neighbours in a stencil, and the fields of a structure, share their lines. Rows that lie far
 * apart tend to meet in the cache, and would push each other out. */
void lk_foresee(lk_runner *runner, const lk_touch *touch)
{
    const lk_active *active = &runner->active;
    const int64_t *slope = touch->pattern.slope;
    lk_area *area = touch->area;
    const lk_drift drift = touch->pattern.drift;
    const uint64_t step = runner->tape ? step_on_tape(runner, drift)
                                       : touch->pattern.offset - touch->site->last_offset,
                   next = touch->low + step, span = touch->high - touch->low;
    touch->site->last_offset = touch->pattern.offset;
    const uint64_t row = (uint64_t)llabs(slope[0]) * (active->count[0] - 1U) + touch->pattern.size;
    if (active->total < LEAST_THREADS || llabs(slope[0]) > LINE_BYTES || next >= area->size ||
        span > 2 * row * active->count[1] * active->count[2] || span > MOST_BYTES ||
        step + LINE_BYTES / 2 < LINE_BYTES ||
        (uint64_t)llabs((int64_t)(next - area->prefetched)) < span / 2)
        return;
    area->prefetched = next;
    const uintptr_t start = (uintptr_t)area->data + next;
    const lk_lines lines = {start, (uint32_t)((start % LINE_BYTES + span - 1) / LINE_BYTES) + 1};
    queue_lines(runner, &lines);
    if (runner->tape)
        LK_ADD_STEP(runner->tape, queue_lines, lines, {&lines.start, drift});
}
