#include "ptx/shadow/arena.h"

#include "ptx/shadow/vectors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_BYTES = 2 << 20, /* a huge page */ HEADER_BYTES = 64 };

typedef struct lk_arena_chunk {
    struct lk_arena_chunk *next;
    size_t size; /* with this header */
} chunk;

static chunk *next_chunk(lk_arena *arena, size_t needed)
{
    chunk *next = arena->spare;
    if (next && needed <= next->size) {
        arena->spare = next->next;
        return next;
    }
    const size_t size = (needed + CHUNK_BYTES - 1) / CHUNK_BYTES * CHUNK_BYTES;
    next = aligned_alloc(CHUNK_BYTES, size);
    if (!next)
        return NULL;
    /* A small launch touches only a little of its first chunk. */
    if (arena->used)
        (void)madvise(next, size, MADV_HUGEPAGE);
    next->size = size;
    return next;
}

void *lk_arena_take(lk_arena *arena, size_t size)
{
    size = (size + 63) & ~(size_t)63;
    if (!arena->used || size > arena->used->size - arena->taken) {
        chunk *next = next_chunk(arena, HEADER_BYTES + size);
        if (!next)
            return NULL;
        next->next = arena->used;
        arena->used = next;
        arena->taken = HEADER_BYTES;
    }
    arena->taken += size;
    return (unsigned char *)arena->used + arena->taken - size;
}

/* For some thousand bytes, memset uses an instruction that is slow to start. */
LK_WIDEST_VECTORS static void *clear_lines(lk_chunk *lines, size_t size)
{
    for (size_t i = 0; i * sizeof *lines < size; i += 2) {
        lines[i] = lines[i + 1] = (lk_chunk){0};
        __asm__ volatile("" ::: "memory"); /* or the compiler makes a call of memset of the loop */
    }
    return lines;
}

void *lk_arena_take_zeroed(lk_arena *arena, size_t size)
{
    void *taken = lk_arena_take(arena, size);
    return taken ? clear_lines(taken, size) : NULL;
}

void lk_arena_reset(lk_arena *arena, size_t keep)
{
    chunk *const lists[] = {arena->spare, arena->used};
    *arena = (lk_arena){0};
    for (size_t list = 0; list < 2; list++) {
        for (chunk *at = lists[list], *next; at; at = next) {
            next = at->next;
            if (at->size != CHUNK_BYTES || keep < CHUNK_BYTES) {
                free(at);
                continue;
            }
            keep -= CHUNK_BYTES;
            at->next = arena->spare;
            arena->spare = at;
        }
    }
}
