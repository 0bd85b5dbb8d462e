/* Libraries are mostly built without line information, and have the user's functions inlined into
 * them. So a rule names no source line, but memory that the library never hands to the user. */
#include "frameworks/accepted.h"

#include "driver/state/driver.h"
#include "driver/state/object.h"
#include "frameworks/symbols.h"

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

/* The buffer that a finding is about, or NULL. */
static const lk_object *buffer_of(const char *message)
{
    static const char before[] = " of buffer ";
    const char *at = strstr(message, before);
    const unsigned long number = at ? strtoul(at + sizeof before - 1, NULL, 10) : 0;
    const lk_object *buffer = TAILQ_FIRST(&lk_driver.objects.lists[LK_BUFFER]);
    while (buffer && buffer->number != number)
        buffer = TAILQ_NEXT(buffer, link);
    return number ? buffer : NULL;
}

/* Blocks leave their sums for the last one in Kokkos's own scratch space, and take a ticket. A scan
 * takes it with no barrier after the lanes' stores, and the last block reads with no fence; but
 * the stores are of one warp and fenced, and the reads are the first of those bytes. That space is
 * known by who allocated it, since Kokkos does so before it loads a tool. A team's is another. */
static bool is_kokkos_block_sum(const char *message)
{
    enum { UNKNOWN, OTHER, SCRATCH_SPACE };
    static lk_table callers;
    if (!runs_kokkos(message, "ParallelReduce") && !runs_kokkos(message, "ParallelScan"))
        return false;
    const lk_object *buffer = buffer_of(message);
    for (size_t i = 0; buffer && i < LK_COUNT(buffer->stack.frames); i++) {
        void *const *frame = &buffer->stack.frames[i];
        lk_table_entry *caller =
            *frame ? lk_table_add(&callers, (const void *)frame, sizeof *frame) : NULL;
        if (caller && caller->value == UNKNOWN)
            caller->value = lk_caller_is_named(*frame, "6Kokkos4Impl12CudaInternal13scratch_space")
                                ? SCRATCH_SPACE
                                : OTHER;
        if (caller && caller->value == SCRATCH_SPACE)
            return true;
    }
    return false;
}

bool lk_framework_accepts(lk_finding_kind kind, const char *message)
{
    if (kind == LK_FINDING_SHARED_RACE)
        return is_kokkos_reduction(message) || is_kokkos_scan(message);
    return kind == LK_FINDING_GLOBAL_RACE && is_kokkos_block_sum(message);
}
