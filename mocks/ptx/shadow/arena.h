/* Memory that lasts for one launch. Its chunks are kept for the next launch, because faulting in
 * fresh pages would cost as much as the checks that use them.
 *
 * Past its allowance, chunks are nameless files under $TMPDIR or /var/tmp, whose pages the system
 * can take back. Where no such file can be made, they are memory all the same. */
#pragma once

#include <stddef.h>

/* What the host threads of a launch are allowed between them. */
enum { LK_ARENA_ALLOWANCE = 64 << 20 };

/* Zero-initialised means empty. */
typedef struct {
    struct lk_arena_chunk *used, *spare;
    size_t taken;     /* of the newest chunk */
    unsigned sharers; /* of the allowance; 0 for 1 */
    size_t in_memory, in_files, in_files_at_rest;
} lk_arena;

/* Uninitialised bytes aligned to 64, or NULL. */
void *lk_arena_take(lk_arena *arena, size_t size);
void *lk_arena_take_zeroed(lk_arena *arena, size_t size);

/* Lets go of the files' pages, which come back when they are touched. */
void lk_arena_rest(const lk_arena *arena);

/* For each step of a walk over all that was taken, which would bring every page back. */
static inline void lk_arena_walk(const lk_arena *arena, size_t step)
{
    if (arena->in_files && step % 1024 == 0)
        lk_arena_rest(arena);
}

/* Both end the life of everything taken. The first keeps as much as it is allowed. */
void lk_arena_reset(lk_arena *arena);
void lk_arena_clear(lk_arena *arena);
