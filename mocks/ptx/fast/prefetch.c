#include "ptx/fast/prefetch.h"

#include "ptx/fast/tape.h"

#include <stdlib.h>

enum { LINE_BYTES = 64, LONGEST_ROW = 32 << 10, LEAST_THREADS = 64 };

static bool queue_rows(lk_runner *runner, const void *arguments)
{
    lk_prefetches *queue = &runner->prefetches;
    const lk_rows *rows = arguments;
    if (queue->end - queue->first < MOST_PREFETCHES) {
        queue->rows[queue->end++ % MOST_PREFETCHES] = *rows;
        queue->lines += rows->lines * rows->count;
    }
    return true;
}

static void add_rows(lk_runner *runner, lk_drift drift, uintptr_t start, uint64_t bytes,
                     uint64_t pitch, uint32_t count)
{
    if (bytes > LONGEST_ROW)
        return;
    const uint32_t lines = (uint32_t)((start % LINE_BYTES + bytes - 1) / LINE_BYTES) + 1;
    const lk_rows rows = {start, pitch, lines, count, 0};
    queue_rows(runner, &rows);
    if (runner->tape)
        LK_ADD_STEP(runner->tape, queue_rows, rows, {&rows.start, drift});
}

/* How far an access moves in the group that comes after the recorded one. */
static uint64_t step_on_tape(const lk_runner *runner, lk_drift drift)
{
    uint32_t origin[DIGITS], count[AXES];
    uint64_t place[WAYS + 1];
    int64_t distance[WAYS];
    lk_locate_group(runner->tiling, runner->group + 1, origin, count, place);
    for (unsigned way = 0; way < WAYS; way++)
        distance[way] = (int64_t)(place[way] - runner->place[way]);
    return lk_drift_by(&runner->tape->drifts[drift], distance);
}

void lk_forget_foreseen(lk_prefetches *queue)
{
    for (; (int32_t)(queue->first - queue->end_before) < 0; queue->first++) {
        const lk_rows *rows = &queue->rows[queue->first % MOST_PREFETCHES];
        queue->lines -= rows->lines * rows->count - rows->done;
    }
    queue->end_before = queue->end;
}

/* The neighbours in a stencil, and the fields of a structure, share their lines. */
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
    const bool is_dense = span <= 2 * row * active->count[1] * active->count[2];
    if (active->total < LEAST_THREADS || llabs(slope[0]) > LINE_BYTES || next >= area->size ||
        step + LINE_BYTES / 2 < LINE_BYTES ||
        (uint64_t)llabs((int64_t)(next - area->prefetched)) < (is_dense ? span : row) / 2)
        return;
    area->prefetched = next;
    if (is_dense)
        add_rows(runner, drift, (uintptr_t)area->data + next, span, 0, 1);
    for (uint32_t z = 0; !is_dense && z < active->count[2]; z++)
        add_rows(runner, drift, (uintptr_t)area->data + next + z * (uint64_t)llabs(slope[2]), row,
                 (uint64_t)llabs(slope[1]), slope[1] ? active->count[1] : 1);
}
