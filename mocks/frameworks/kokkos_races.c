/* Libraries are mostly built without line information, and have the user's functions inlined into
 * them. So a rule names no source line, but memory that the library never hands to the user. */
#include "frameworks/kokkos_races.h"

#include "frameworks/symbols.h"

#include <internal/table.h>
#include <stdlib.h>
#include <string.h>

/* Whether the finding's kernel is Kokkos's driver of this pattern, such as "ParallelScan". */
static bool runs_kokkos(const char *message, const char *pattern)
{
    static const char scope[] = "Kokkos::Impl::";
    const char *title = strstr(message, "kernel ");
    const char *launcher = title ? strstr(title, "cuda_parallel_launch_") : NULL;
    const char *argument = title ? strchr(title, '<') : NULL;
    if (!launcher || !argument || argument < launcher)
        return false;
    argument++;
    if (strncmp(argument, scope, sizeof scope - 1) == 0)
        argument += sizeof scope - 1;
    return strncmp(argument, pattern, strlen(pattern)) == 0;
}

/* The offset of a finding in dynamic shared memory, or -1 if it is elsewhere. */
static long dynamic_shared_offset(const char *message)
{
    static const char before[] = " at offset ";
    static const char after[] = " of dynamic shared memory";
    const char *at = strstr(message, before);
    char *end = NULL;
    const long offset = at ? strtol(at + sizeof before - 1, &end, 10) : -1;
    return at && strncmp(end, after, sizeof after - 1) == 0 ? offset : -1;
}

/* In the last step of a block's reduction, lanes with no part in it copy the first slot while lane
 * 0 joins into it, and nothing uses their copies. A slot has at most 16 bytes on that path, and a
 * team's scratch memory lies behind three slots or more. */
static bool is_kokkos_reduction(const char *message)
{
    const long offset = dynamic_shared_offset(message);
    return runs_kokkos(message, "ParallelReduce") && offset >= 0 && offset < 16;
}

/* A block's scan has thread 0 clear a slot that the other lanes of its warp then fill with the
 * carry. The warp has just left a barrier and runs as one, so the carry stays. A scan has no teams,
 * and so no scratch memory. */
static bool is_kokkos_scan(const char *message)
{
    return runs_kokkos(message, "ParallelScan") && dynamic_shared_offset(message) >= 0;
}

typedef enum { NOT_LOOKED_UP, PROGRAM, BLOCK_SUMS, TEAM_LOCKS, TEAM_SCRATCH } buffer_use;

static buffer_use use_by_caller(const void *address)
{
    static const char *const functions[] = {
        [BLOCK_SUMS] = "6Kokkos4Impl12CudaInternal13scratch_space",
        [TEAM_LOCKS] = "6Kokkos4Impl12CudaInternal10initialize",
        [TEAM_SCRATCH] = "6Kokkos4Impl12CudaInternal25resize_team_scratch_space"};
    for (buffer_use use = BLOCK_SUMS; use <= TEAM_SCRATCH; use++)
        if (lk_caller_is_named(address, functions[use]))
            return use;
    return PROGRAM;
}

/* Kokkos allocates its own buffers before it loads a tool, so they are known by who did. */
static buffer_use use_of(void *const *frames, size_t count)
{
    static lk_table callers;
    for (size_t i = 0; i < count; i++) {
        void *const *frame = &frames[i];
        lk_table_entry *caller =
            *frame ? lk_table_add(&callers, (const void *)frame, sizeof *frame) : NULL;
        if (caller && caller->value == NOT_LOOKED_UP)
            caller->value = use_by_caller(*frame);
        if (caller && caller->value != PROGRAM)
            return (buffer_use)caller->value;
    }
    return PROGRAM;
}

static bool is_between_blocks(const char *message)
{
    static const char before[] = " of block (";
    const char *first = strstr(message, before);
    const char *second = first ? strstr(first + 1, before) : NULL;
    return second && strncmp(first, second, strcspn(first, ")") + 1) != 0;
}

static bool is_kokkos_global_race(const char *message, void *const *frames, size_t count)
{
    switch (runs_kokkos(message, "Parallel") ? use_of(frames, count) : PROGRAM) {
    /* Blocks leave their sums for the last one, and take a ticket. A scan takes it with no barrier
     * after the lanes' stores, and the last block reads with no fence; but the stores are of one
     * warp and fenced, and the reads are the first of those bytes. */
    case BLOCK_SUMS:
    /* A team gives up the lock on its slot of scratch memory with a plain store. */
    case TEAM_LOCKS:
        return true;
    /* So nothing orders it with the next team in that slot, which reads nothing that it left. */
    case TEAM_SCRATCH:
        return is_between_blocks(message);
    default:
        return false;
    }
}

bool lk_kokkos_accepts(lk_finding_kind kind, const char *message, void *const *frames, size_t count)
{
    if (kind == LK_FINDING_SHARED_RACE)
        return is_kokkos_reduction(message) || is_kokkos_scan(message);
    return kind == LK_FINDING_GLOBAL_RACE && is_kokkos_global_race(message, frames, count);
}
