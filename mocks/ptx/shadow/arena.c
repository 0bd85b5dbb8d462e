#include "ptx/shadow/arena.h"

#include "ptx/shadow/vectors.h"

#include <fcntl.h>
#include <lockstep/file.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 2 << 20, /* a huge page */
    FILE_BYTES = 16 << 20,
    HEADER_BYTES = 64,
    GROWTH_BETWEEN_RESTS = 64 /* one part in so many, since what is in use must be fetched again */
};

typedef struct lk_arena_chunk {
    struct lk_arena_chunk *next;
    size_t size; /* with this header */
    bool is_file;
} chunk;

static size_t allowance_of(const lk_arena *arena)
{
    const size_t share = LK_ARENA_ALLOWANCE / (arena->sharers ? arena->sharers : 1);
    return share > (size_t)2 * CHUNK_BYTES ? share : (size_t)2 * CHUNK_BYTES;
}

/* Its blocks are set aside first, since a write to a full disk would be a signal. So would a size
 * past the limit. */
static chunk *map_file(size_t size)
{
    const char *folder = getenv("TMPDIR");
    lk_path name;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size ||
        lk_path_format(&name, NULL, "%s/lockstep-XXXXXX",
                       folder && *folder ? folder : "/var/tmp") != LK_OK)
        return NULL;
    const int file = mkostemp(name.text, O_CLOEXEC);
    if (file < 0)
        return NULL;
    (void)unlink(name.text);
    chunk *mapped = posix_fallocate(file, 0, (off_t)size) == 0
                        ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                        : MAP_FAILED;
    close(file);
    if (mapped == MAP_FAILED)
        return NULL;
    *mapped = (chunk){NULL, size, true};
    return mapped;
}

void lk_arena_rest(const lk_arena *arena)
{
    for (chunk *at = arena->used, *next; at; at = next) {
        next = at->next;
        if (at->is_file)
            (void)madvise(at, at->size, MADV_DONTNEED);
    }
}

static chunk *next_file(lk_arena *arena, size_t size)
{
    if (arena->in_files - arena->in_files_at_rest > arena->in_files / GROWTH_BETWEEN_RESTS) {
        lk_arena_rest(arena);
        arena->in_files_at_rest = arena->in_files;
    }
    chunk *next = map_file(size > FILE_BYTES ? size : FILE_BYTES);
    arena->in_files += next ? next->size : 0;
    return next;
}

static chunk *next_chunk(lk_arena *arena, size_t needed)
{
    const size_t size = (needed + CHUNK_BYTES - 1) / CHUNK_BYTES * CHUNK_BYTES;
    chunk *next = arena->in_memory >= allowance_of(arena) ? next_file(arena, size) : NULL;
    if (next)
        return next;
    arena->in_memory += size;
    for (chunk **link = &arena->spare; *link; link = &(*link)->next) {
        next = *link;
        if (next->size == size) {
            *link = next->next;
            return next;
        }
    }
    next = aligned_alloc(CHUNK_BYTES, size);
    if (!next)
        return NULL;
    /* A small launch touches only a little of its first chunk. */
    if (arena->used)
        (void)madvise(next, size, MADV_HUGEPAGE);
    *next = (chunk){NULL, size, false};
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

static void release(lk_arena *arena, size_t keep)
{
    chunk *const lists[] = {arena->used, arena->spare};
    *arena = (lk_arena){0};
    for (size_t list = 0; list < 2; list++) {
        for (chunk *at = lists[list], *next; at; at = next) {
            next = at->next;
            if (at->is_file) {
                munmap(at, at->size);
            } else if (keep < at->size) {
                free(at);
            } else {
                keep -= at->size;
                at->next = arena->spare;
                arena->spare = at;
            }
        }
    }
}

void lk_arena_reset(lk_arena *arena)
{
    release(arena, allowance_of(arena));
}

void lk_arena_clear(lk_arena *arena)
{
    release(arena, 0);
}
