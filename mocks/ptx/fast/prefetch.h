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
    enum { LINE_BYTES = 64 };
    const uint32_t wanted = 12;
    if (!queue->lines)
        return;
    lk_rows *rows = &queue->rows[queue->first % MOST_PREFETCHES];
    uint32_t done = 0;
    while (done < wanted && rows->count > 0) {
        const uint32_t part =
            rows->lines - rows->done < wanted - done ? rows->lines - rows->done : wanted - done;
        for (size_t i = rows->done; i < rows->done + part; i++)
            __builtin_prefetch((const void *)(rows->start + i * LINE_BYTES), 0,
                               2); /* NOLINT(performance-no-int-to-ptr) */
        done += part;
        rows->done += part;
        if (rows->done == rows->lines)
            *rows =
                (lk_rows){rows->start + rows->pitch, rows->pitch, rows->lines, rows->count - 1, 0};
    }
    queue->lines -= done;
    queue->first += rows->count == 0;
}
