/* Loads, stores and atomic operations on the fast path. */
#pragma once

#include "ptx/fast/values.h"

void lk_fast_access(lk_runner *runner, const lk_op *op);

/* move.c: between an area's bytes and the active threads' registers. */
void lk_load_pattern(lk_runner *runner, const lk_op *op, const lk_area *area,
                     const lk_pattern *pattern);
void lk_store_pattern(lk_runner *runner, const lk_op *op, const lk_area *area,
                      const lk_pattern *pattern);

/* local.c: an access at a generic address in local memory, or at none for a call's parameter. */
void lk_access_local(lk_runner *runner, const lk_op *op);
void lk_pass_words(lk_runner *runner, lk_fast_frame *to, lk_extent target,
                   const lk_fast_frame *from, lk_extent source);

/* atomic.c: the pattern is a list. Those on global memory take effect in the order of their blocks,
 * so each batch of blocks ends by waiting for its turn. */
void lk_update_pattern(lk_runner *runner, const lk_op *op, const lk_area *area,
                       const lk_pattern *pattern);
void lk_end_batch(lk_runner *runner, uint64_t end);
