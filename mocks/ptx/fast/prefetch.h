/* The next group is likely to go on where this one did. Its bytes are fetched a few at a time
 * between instructions, so that the wait for memory overlaps with the work in the cache. */
#pragma once

#include "ptx/fast/runner.h"

/* Drops what was foreseen for the group that has now ended. */
void lk_forget_foreseen(lk_prefetches *queue);

/* After a linear access to a buffer. */
void lk_foresee(lk_runner *runner, const lk_touch *touch);

/* Before each instruction. More lines would stall it. */
SPECIALISED void lk_prefetch_some(lk_prefetches *queue)
{
    enum { AT_ONCE = 12 };
    if (queue->first == queue->end)
        return;
    lk_lines *lines = &queue->ranges[queue->first % MOST_PREFETCHES];
    const uint32_t count = lines->count < AT_ONCE ? lines->count : AT_ONCE;
    for (size_t i = 0; i < count; i++)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the buffer */
        __builtin_prefetch((const void *)(lines->start + i * LINE_BYTES), 0, 2);
    *lines = (lk_lines){lines->start + (size_t)count * LINE_BYTES, lines->count - count};
    queue->first += lines->count == 0;
}
