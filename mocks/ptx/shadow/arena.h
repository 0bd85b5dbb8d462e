/* Memory that lasts for one launch. Its chunks are kept for the next launch, because faulting in
 * fresh pages would cost as much as the checks that use them. */
#pragma once

#include <stddef.h>

/* Zero-initialised means empty. */
typedef struct {
    struct lk_arena_chunk *used, *spare;
    size_t taken; /* of the newest chunk */
} lk_arena;

/* Uninitialised bytes aligned to 64, or NULL. */
void *lk_arena_take(lk_arena *arena, size_t size);
void *lk_arena_take_zeroed(lk_arena *arena, size_t size);

/* Ends the life of everything taken, and frees all but about `keep` bytes. */
void lk_arena_reset(lk_arena *arena, size_t keep);
