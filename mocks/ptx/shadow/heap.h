/* The heap behind malloc and free in kernels. Each allocation is a region of its own, with all the
 * checks of any other, and its address is never used again. */
#pragma once

#include "ptx/shadow/memory.h"

typedef struct lk_heap {
    lk_memory allocations;
    uint64_t next_offset, bytes_in_use;
    size_t freed_count;
} lk_heap;

/* Creates *heap if it is NULL. Gives an address from `base` on, or 0 if more than `limit` bytes
 * would be in use or the host has no memory. */
uint64_t lk_heap_allocate(lk_heap **heap, uint64_t base, uint64_t size, uint64_t limit);

/* `allocation` is live and the heap's. */
void lk_heap_release(lk_heap *heap, lk_region *allocation);

/* Between launches: forgets freed allocations once there are many. These two accept NULL. */
void lk_heap_prune(lk_heap *heap);
void lk_heap_destroy(lk_heap *heap);
