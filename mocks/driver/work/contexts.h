/* The start and the end of a context, and what else waits for all its work. */
#pragma once

#include "driver/state/context.h"
#include "driver/state/module.h"

void lk_context_activate(lk_context *context);

/* Waits for its work and releases all that it owns. */
void lk_context_end(lk_context *context);

/* Lets the host wait for all its work. */
CUresult lk_context_wait(lk_context *context);

/* Reports, once, the faults that no call has returned and what kernels have left on their heap.
 * Returns how many. */
size_t lk_contexts_check(void);

/* Finishes all work and clears every fault. */
void lk_contexts_reset(void);

/* Between two tests: reports the faults that no call has returned, and clears every fault. */
void lk_contexts_recover(void);

/* Waits for the work that may use it first. */
CUresult lk_module_close(lk_loaded_module *module);

/* Frees a buffer of one of the kinds in the bit set. Waits for the whole context first, unless the
 * memory is stream-ordered. */
CUresult lk_memory_release(CUdeviceptr address, unsigned kinds);
