#include "ptx/fast/prefetch.h"

#include <stdlib.h>

enum { LINE_BYTES = 64, LONGEST_ROW = 32 << 10, LEAST_THREADS = 64 };

static void add_rows(lk_prefetches *queue, uintptr_t start, uint64_t bytes, uint64_t pitch,
                     uint32_t count)
{
    if (queue->end - queue->first == MOST_PREFETCHES || bytes > LONGEST_ROW)
        return;
    const uint32_t lines = (uint32_t)((start % LINE_BYTES + bytes - 1) / LINE_BYTES) + 1;
    queue->rows[queue->end++ % MOST_PREFETCHES] = (lk_rows){start, pitch, lines, count, 0};
    queue->lines += lines * count;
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
    const uint64_t step = touch->pattern.offset - touch->site->last_offset,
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
        add_rows(&runner->prefetches, (uintptr_t)area->data + next, span, 0, 1);
    for (uint32_t z = 0; !is_dense && z < active->count[2]; z++)
        add_rows(&runner->prefetches, (uintptr_t)area->data + next + z * (uint64_t)llabs(slope[2]),
                 row, (uint64_t)llabs(slope[1]), slope[1] ? active->count[1] : 1);
}
