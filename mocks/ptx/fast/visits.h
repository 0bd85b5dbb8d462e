/* Accesses to memory that may be written, kept until the next barrier or the end of the block.
 * Those of one pattern are marked as one, since a thread does not race with itself. */
#pragma once

#include "ptx/fast/runner.h"

enum { LIST_WORDS = 128 * 1024 };

/* What a list is counted from, so that it reaches 2 GiB each way from one of its offsets. */
static inline uint64_t lk_list_start(uint64_t offset)
{
    return offset >> 31 ? (offset - (UINT64_C(1) << 31)) & ~UINT64_C(63) : 0;
}

/* By the active threads. */
void lk_visit_area(lk_runner *runner, lk_area *area, const lk_pattern *pattern, bool writes,
                   bool apart);

/* Marks them all. At a barrier, shared memory then starts afresh. */
void lk_settle_visits(lk_runner *runner, bool at_barrier);

/* The linear pattern as a list, in which idle lanes have the offset of an active one. */
void lk_list_pattern(const lk_runner *runner, lk_pattern *pattern, const lk_threads *threads,
                     uint32_t *list);
